#include "data/formats/text/census.h"

#include "data/formats/text/cell.h"
#include "data/formats/text/number.h"

enum {
    FIRST_YEAR = 1800,
    LAST_YEAR = 2100,
    LONG_RUN = 8, /* of counting numbers: no row starts a table with these by chance */
    ROWS_COMPARED = 32
};

bool cb_has_letter(cb_span text) {
    for (const char *at = text.at; at < text.end; at++) {
        if ((*at & 0x80) != 0 || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z')) {
            return true;
        }
    }
    return false;
}

void cb_census_columns(const cb_sample *sample, size_t first, cb_layout *layout) {
    int lead_of_text[CB_SAMPLE_COLUMNS] = {0};
    memset(layout->is_filled, 0, sizeof layout->is_filled);
    for (size_t i = first; i < sample->count; i++) {
        const cb_sampled *record = &sample->records[i];
        const bool votes = record->numbers > 0 && cb_sample_fits(sample, record);
        cb_cells cells = cb_cells_of(record->text, sample->delimiter);
        cb_span cell;
        for (size_t j = 0; j < CB_SAMPLE_COLUMNS && cb_cells_next(&cells, &cell); j++) {
            const unsigned traits = cb_cell_traits(cell);
            layout->is_filled[j] |= traits != CB_CELL_EMPTY;
            lead_of_text[j] += votes * (traits & CB_CELL_NUMBER ? -1 : traits == CB_CELL_TEXT);
        }
    }
    for (size_t j = 0; j < CB_SAMPLE_COLUMNS; j++) {
        layout->is_text[j] = lead_of_text[j] > 0;
    }
}

static void count_number(cb_census *census, cb_span cell) {
    const bool is_negative = cb_span_take_prefix(&cell, "-");
    int64_t size = 0;
    census->wholes += cb_scan_count(cell.at, cell.end, &size) == cell.end;
    const double value = (double)(is_negative ? -size : size);
    const double step = value - census->last;
    census->numbers++;
    if (census->numbers == 1) {
        census->first = value;
    } else {
        const bool is_even = census->numbers == 2 || step == census->step;
        census->step = is_even && step > 0 && census->wholes == census->numbers ? step : 0;
    }
    census->last = value;
}

cb_census cb_census_of(const cb_sample *sample, const cb_layout *layout, size_t record) {
    cb_census census = {0};
    cb_cells cells = cb_cells_of(sample->records[record].text, sample->delimiter);
    cb_span cell;
    for (size_t j = 0; j < CB_SAMPLE_COLUMNS && cb_cells_next(&cells, &cell); j++) {
        const unsigned traits = layout->is_text[j] ? 0 : cb_cell_traits(cell);
        if (traits & (CB_CELL_NUMBER | CB_CELL_INFINITE)) {
            count_number(&census, cell);
            census.quoted_numbers += cells.was_quoted;
        }
        census.texts += traits == CB_CELL_TEXT;
        census.words += traits == CB_CELL_TEXT && cb_has_letter(cell);
        census.nas += traits == CB_CELL_NA;
        census.empties += traits == CB_CELL_EMPTY && j > 0 && layout->is_filled[j];
    }
    return census;
}

static bool are_years(const cb_census *census) {
    return census->first >= FIRST_YEAR && census->last <= LAST_YEAR &&
           census->last >= census->first && census->wholes == census->numbers;
}

/* The rows below a record, taken together. */
typedef struct body {
    size_t rows;
    size_t numbers;
    size_t wholes;
    size_t quoted_numbers;
    size_t runs;
    size_t years;
} body;

static body body_below(const cb_sample *sample, const cb_layout *layout, size_t record) {
    body below = {0};
    for (size_t i = record + 1; i < sample->count && below.rows < ROWS_COMPARED; i++) {
        const cb_census row = cb_census_of(sample, layout, i);
        below.rows++;
        below.numbers += row.numbers;
        below.wholes += row.wholes;
        below.quoted_numbers += row.quoted_numbers;
        below.runs += row.step > 0;
        below.years += are_years(&row);
    }
    return below;
}

static cb_verdict judge_counting(const cb_census *top, const body *below, bool has_index) {
    const bool are_fractions_below = 2 * below->wholes < below->numbers;
    const bool is_long = top->numbers >= LONG_RUN && below->runs == 0;
    if (top->first == 0 && (has_index || top->words > 0)) {
        return CB_IS_HEADER;
    }
    if (top->first == 0 && (top->numbers >= 3 ? are_fractions_below || is_long
                                              : below->wholes == 0 && below->rows >= 3)) {
        return CB_LIKELY_HEADER;
    }
    if (is_long) {
        return CB_LIKELY_HEADER;
    }
    const bool stands_out = are_fractions_below || (top->first == 0 && below->runs == 0);
    return top->numbers >= 2 && stands_out ? CB_LIKELY_ROW : CB_IS_ROW;
}

cb_verdict cb_judge_numbered(const cb_sample *sample, const cb_layout *layout, size_t record) {
    const cb_census top = cb_census_of(sample, layout, record);
    const body below = body_below(sample, layout, record);
    if (top.words > top.numbers) {
        return CB_IS_HEADER;
    }
    if (below.rows == 0 || top.nas > 0 || top.empties > 0) {
        return CB_IS_ROW;
    }
    if (top.quoted_numbers == top.numbers && below.quoted_numbers == 0 &&
        top.wholes == top.numbers) {
        return CB_LIKELY_HEADER;
    }
    const bool is_counting = top.numbers == 1 ? top.wholes == 1 && top.first == 0 : top.step == 1;
    if (is_counting && (top.first == 0 || top.first == 1)) {
        const char lead = *sample->records[record].text.at;
        const bool has_index =
            lead == sample->delimiter && lead != CB_BLANKS && layout->is_filled[0];
        return judge_counting(&top, &below, has_index);
    }
    if (top.step == 0) {
        return CB_IS_ROW;
    }
    const bool stands_out = are_years(&top)
                                ? below.years == 0
                                : below.runs == 0 && top.numbers >= (top.words > 0 ? 3 : LONG_RUN);
    return stands_out ? CB_LIKELY_HEADER : CB_IS_ROW;
}
