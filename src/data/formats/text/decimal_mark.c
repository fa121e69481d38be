#include "data/formats/text/decimal_mark.h"

#include "data/formats/text/cell.h"

/* The cell's vote, or CB_VOTES if it has none. */
static int vote_of(cb_span cell) {
    double with_point = 0;
    double with_comma = 0;
    const bool takes_point = cb_read_cell(cell, '.', &with_point) & CB_CELL_NUMBER;
    const bool takes_comma = cb_read_cell(cell, ',', &with_comma) & CB_CELL_NUMBER;
    if (!takes_point || !takes_comma) {
        return takes_point ? CB_VOTE_POINT : takes_comma ? CB_VOTE_COMMA : CB_VOTES;
    }
    if (with_point == with_comma) {
        return CB_VOTE_WHOLE;
    }
    return cb_span_has(cell, ',') ? CB_VOTE_UNSURE_COMMA : CB_VOTE_UNSURE_POINT;
}

void cb_vote_on_mark(cb_span record, char delimiter, int64_t votes[CB_VOTES]) {
    const bool may_have_comma = cb_span_has(record, delimiter == ',' ? '"' : ',');
    if (!may_have_comma && !cb_span_has(record, '.')) {
        votes[CB_VOTE_WHOLE]++;
        return;
    }
    cb_cells cells = cb_cells_of(record, delimiter);
    cb_span cell;
    while (cb_cells_next(&cells, &cell)) {
        /* Most cells of a table with words have no say, and one whole number is as good as many. */
        if (votes[CB_VOTE_WHOLE] > 0 && !cb_span_has(cell, '.') && !cb_span_has(cell, ',')) {
            continue;
        }
        const int vote = vote_of(cell);
        /* Without semicolons around it, 192.168.100.200 is more likely an address. */
        const bool is_void = vote == CB_VOTE_COMMA && delimiter != ';' && !cb_span_has(cell, ',');
        if (vote != CB_VOTES && !is_void) {
            votes[vote]++;
        }
    }
}

bool cb_mark_is_settled(const int64_t votes[CB_VOTES]) {
    return votes[CB_VOTE_POINT] > 0 || votes[CB_VOTE_COMMA] > 0;
}

cb_decimal_mark cb_choose_mark(const int64_t votes[CB_VOTES], char delimiter) {
    if (cb_mark_is_settled(votes)) {
        return (cb_decimal_mark){votes[CB_VOTE_COMMA] > votes[CB_VOTE_POINT] ? ',' : '.',
                                 CB_MARK_SURE};
    }
    const bool has_points = votes[CB_VOTE_UNSURE_POINT] > 0;
    const bool has_commas = votes[CB_VOTE_UNSURE_COMMA] > 0;
    if (delimiter != ';') {
        return (cb_decimal_mark){'.', has_commas ? CB_MARK_UNKNOWN : CB_MARK_SURE};
    }
    /* Semicolons are what spreadsheets write where the comma is the decimal mark. There 1.234 is a
     * count, unless every number has three places. */
    if (!has_points) {
        return has_commas ? (cb_decimal_mark){',', CB_MARK_LIKELY}
                          : (cb_decimal_mark){'.', CB_MARK_SURE};
    }
    return (cb_decimal_mark){'.', has_commas || votes[CB_VOTE_WHOLE] > 0 ? CB_MARK_UNKNOWN
                                                                         : CB_MARK_LIKELY};
}

bool cb_depends_on_mark(cb_span cell) {
    const int vote = vote_of(cell);
    return vote == CB_VOTE_UNSURE_POINT || vote == CB_VOTE_UNSURE_COMMA;
}
