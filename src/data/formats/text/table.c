/* Delimited text: which lines below the header are rows. */
#include "data/formats/text/table.h"

#include "data/formats/text/cell.h"
#include "data/formats/text/sample.h"

static cb_span first_filled_cell(cb_span record, char delimiter) {
    cb_cells cells = cb_cells_of(record, delimiter);
    cb_span cell = {record.at, record.at};
    while (cell.at == cell.end && cb_cells_next(&cells, &cell)) {
    }
    return cell;
}

static size_t count_cells(cb_span record, char delimiter) {
    cb_cells cells = cb_cells_of(record, delimiter);
    cb_span cell;
    size_t count = 0;
    while (cb_cells_next(&cells, &cell)) {
        count++;
    }
    return count;
}

bool cb_is_total_row(cb_span record, char delimiter) {
    static const char *const labels[] = {"total", "totals",  "grand total", "subtotal", "sum",
                                         "mean",  "average", "summe",       "gesamt"};
    cb_span label = first_filled_cell(record, delimiter);
    cb_span_take_suffix(&label, ":");
    return cb_span_is_among(label, labels, CB_LENGTH(labels));
}

/* Whether a record, if it ends the file, is a remark such as "Source: ..." or "(14 rows)". Where a
 * value could be meant, it is a faulty row instead. */
static bool is_remark(const cb_table *table, cb_span record) {
    const bool is_prose =
        table->delimiter == CB_BLANKS && count_cells(record, CB_BLANKS) != table->columns;

    cb_cells cells = cb_cells_of(record, table->delimiter);
    cb_span cell;
    size_t count = 0;
    size_t filled = 0;
    for (; cb_cells_next(&cells, &cell); count++) {
        filled += cell.at < cell.end;
        const bool is_free = count == 0 ? table->starts_with_text : is_prose;
        if ((!is_free && !(cb_cell_traits(cell) & (CB_CELL_TEXT | CB_CELL_EMPTY))) ||
            cb_is_list_of_numbers(cell, true)) {
            return false;
        }
    }
    if (table->has_rows_of_words && !is_prose && count >= table->columns &&
        2 * filled > table->columns) {
        return false;
    }
    return (table->columns > 1 || count > 1) && cb_has_letter(record) &&
           !cb_looks_like_data(record);
}

static cb_line_kind tally_row(const cb_table *table, cb_span record, cb_tally *tally) {
    if (table->needs_votes) {
        cb_vote_on_mark(record, table->delimiter, tally->counts);
    }
    if (cb_is_digit(*record.at) || *record.at == '-' || table->delimiter == CB_WHOLE_LINE) {
        return CB_LINE_ROW;
    }
    if (cb_is_total_row(record, table->delimiter)) {
        tally->counts[CB_TABLE_TOTALS]++;
        return table->has_inner_totals ? CB_LINE_ROW : CB_LINE_FOOTER;
    }
    return is_remark(table, record) ? CB_LINE_FOOTER : CB_LINE_ROW;
}

cb_line_kind cb_table_classify(const void *rules, cb_lines *lines, cb_tally *tally) {
    const cb_table *table = rules;
    const cb_record_kind kind = cb_record_complete(lines, table->delimiter);
    if (lines->status != CB_OK) {
        return CB_LINE_SKIPPED;
    }
    if (kind == CB_RECORD_CELLS && !cb_span_equal(lines->line, table->header)) {
        return tally != NULL ? tally_row(table, lines->line, tally) : CB_LINE_ROW;
    }
    if (tally != NULL) {
        tally->counts[kind == CB_RECORD_CELLS   ? CB_TABLE_HEADERS
                      : kind == CB_RECORD_EMPTY ? CB_TABLE_EMPTY_ROWS
                                                : CB_TABLE_COMMENTS]++;
        tally->counts[CB_TABLE_COMMENTS_LIKE_ROWS] +=
            kind == CB_RECORD_COMMENT && table->starts_with_text &&
            count_cells(lines->line, table->delimiter) == table->columns &&
            cb_is_comment(lines->line, table->delimiter);
    }
    return CB_LINE_SKIPPED;
}
