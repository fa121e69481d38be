#include "data/formats/text/header_evidence.h"

#include "data/formats/text/cell.h"
#include "data/formats/text/number.h"

enum {
    FIRST_YEAR = 1800,
    LAST_YEAR = 2100,
    DECADE = 10,
    /* Of numbers that rise evenly: a row is seldom the first by chance, and never the second. */
    SHORT_RUN = 4,
    LONG_RUN = 8,
    ROWS_COMPARED = 32,
    WORDS_COMPARED = 8
};

void cb_classify_columns(const cb_sample *sample, size_t first, cb_layout *layout) {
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

static void count_number(cb_header_evidence *seen, cb_span cell) {
    const bool is_negative = cb_span_take_prefix(&cell, "-");
    int64_t size = 0;
    seen->wholes += cb_scan_count(cell.at, cell.end, &size) == cell.end;
    const double value = (double)(is_negative ? -size : size);
    const double step = value - seen->last;
    seen->numbers++;
    if (seen->numbers == 1) {
        seen->first = value;
    } else {
        const bool is_even = seen->numbers == 2 || step == seen->step;
        seen->step = is_even && step > 0 && seen->wholes == seen->numbers ? step : 0;
    }
    seen->last = value;
    seen->highest = value > seen->highest ? value : seen->highest;
}

cb_header_evidence cb_evidence_of(const cb_sample *sample, const cb_layout *layout, size_t record) {
    cb_header_evidence seen = {0};
    cb_cells cells = cb_cells_of(sample->records[record].text, sample->delimiter);
    cb_span cell;
    for (size_t j = 0; j < CB_SAMPLE_COLUMNS && cb_cells_next(&cells, &cell); j++) {
        const unsigned traits = layout->is_text[j] ? 0 : cb_cell_traits(cell);
        if (traits & (CB_CELL_NUMBER | CB_CELL_INFINITE)) {
            count_number(&seen, cell);
            seen.quoted_numbers += cells.quote != '\0';
        }
        seen.texts += traits == CB_CELL_TEXT;
        seen.words += traits == CB_CELL_TEXT && cb_has_letter(cell);
        seen.nas += traits == CB_CELL_NA;
        seen.empties += traits == CB_CELL_EMPTY && j > 0 && layout->is_filled[j];
    }
    return seen;
}

/* Empty if the record is too short. */
static cb_span cell_at(const cb_sample *sample, size_t record, size_t column) {
    cb_cells cells = cb_cells_of(sample->records[record].text, sample->delimiter);
    cb_span cell;
    for (size_t j = 0; j <= column; j++) {
        if (!cb_cells_next(&cells, &cell)) {
            return (cb_span){sample->records[record].text.end, sample->records[record].text.end};
        }
    }
    return cell;
}

/* Whether a later record has the same cell in this column. A header may come again as a whole,
 * so such a record counts only in a list of words. */
static bool recurs(const cb_sample *sample, size_t record, size_t column) {
    const bool is_list = sample->is_wordy && sample->width == 1;
    const cb_span word = cell_at(sample, record, column);
    for (size_t i = record + 1; i < sample->count; i++) {
        if (cb_span_equal(cell_at(sample, i, column), word) &&
            (is_list || !cb_span_equal(sample->records[i].text, sample->records[record].text))) {
            return true;
        }
    }
    return false;
}

bool cb_has_words_of_rows(const cb_sample *sample, const cb_layout *layout, size_t record) {
    cb_cells cells = cb_cells_of(sample->records[record].text, sample->delimiter);
    cb_span cell;
    size_t words = 0;
    size_t recurring = 0;
    for (size_t j = 0;
         j < CB_SAMPLE_COLUMNS && words < WORDS_COMPARED && cb_cells_next(&cells, &cell); j++) {
        if (!layout->is_text[j] && cb_cell_traits(cell) == CB_CELL_TEXT) {
            words++;
            recurring += recurs(sample, record, j);
        }
    }
    return recurring > 0 && 2 * recurring >= words;
}

/* Whether a record has a word that never comes again, in a column where those below it do: the name
 * of the classes, say, beside wavelengths. */
static bool has_lone_word(const cb_sample *sample, const cb_layout *layout, size_t record) {
    for (size_t j = 0; sample->has_categories && j < CB_SAMPLE_COLUMNS; j++) {
        bool is_lone = layout->is_text[j] && record + WORDS_COMPARED < sample->count;
        for (size_t i = record; is_lone && i < record + WORDS_COMPARED / 2; i++) {
            is_lone = recurs(sample, i, j) == (i > record);
        }
        if (is_lone) {
            return true;
        }
    }
    return false;
}

static bool are_years(const cb_header_evidence *seen) {
    return seen->first >= FIRST_YEAR && seen->last <= LAST_YEAR && seen->last >= seen->first &&
           seen->wholes == seen->numbers;
}

/* The rows below a record, taken together. */
typedef struct body {
    size_t rows;
    size_t numbers;
    size_t wholes;
    size_t quoted_numbers;
    size_t runs;
    size_t years;
    double highest;
} body;

static body body_below(const cb_sample *sample, const cb_layout *layout, size_t record) {
    body below = {0};
    for (size_t i = record + 1; i < sample->count && below.rows < ROWS_COMPARED; i++) {
        const cb_header_evidence row = cb_evidence_of(sample, layout, i);
        below.rows++;
        below.numbers += row.numbers;
        below.wholes += row.wholes;
        below.quoted_numbers += row.quoted_numbers;
        below.runs += row.step > 0;
        below.years += are_years(&row);
        below.highest = row.highest > below.highest ? row.highest : below.highest;
    }
    return below;
}

/* Of 0, 1, 2 and of 1, 2, 3. `is_all` if the record has nothing else. */
static cb_header_guess classify_counting(const cb_header_evidence *top, const body *below,
                                         bool is_all) {
    const bool is_from_zero = top->first == 0;
    const bool are_fractions_below = 2 * below->wholes < below->numbers;
    if (top->numbers <= 2) {
        const bool stands_alone = is_from_zero && below->wholes == 0 && below->rows >= 3;
        return !stands_alone ? CB_IS_ROW : is_all ? CB_LIKELY_HEADER : CB_LIKELY_ROW;
    }
    if (are_fractions_below && (is_from_zero || top->numbers >= LONG_RUN)) {
        return CB_LIKELY_HEADER;
    }
    if (below->runs > 0 && !are_fractions_below) {
        return CB_IS_ROW;
    }
    if (top->numbers >= LONG_RUN && top->last > 2 * below->highest) {
        return CB_LIKELY_HEADER;
    }
    if (is_from_zero || are_fractions_below) {
        return top->numbers >= SHORT_RUN ? CB_UNDECIDED : CB_LIKELY_ROW;
    }
    return top->numbers >= LONG_RUN ? CB_UNDECIDED : CB_IS_ROW;
}

/* Of other numbers that rise evenly. */
static cb_header_guess classify_run(const cb_header_evidence *top, const body *below) {
    if (are_years(top) && top->step <= DECADE) {
        return below->years == 0 ? CB_LIKELY_HEADER : CB_IS_ROW;
    }
    if (below->runs > 0 || top->numbers < (top->words > 0 ? 3 : LONG_RUN)) {
        return CB_IS_ROW;
    }
    return top->words > 0 || below->wholes < below->numbers ? CB_LIKELY_HEADER : CB_UNDECIDED;
}

cb_header_guess cb_guess_header(const cb_sample *sample, const cb_layout *layout, size_t record) {
    const cb_header_evidence top = cb_evidence_of(sample, layout, record);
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
        const cb_sampled *sampled = &sample->records[record];
        const bool has_index = sample->delimiter != CB_BLANKS &&
                               *sampled->text.at == sample->delimiter && layout->is_filled[0];
        if (top.first == 0 && (has_index || top.words > 0)) {
            return layout->is_text[0] ? CB_LIKELY_HEADER : CB_IS_HEADER;
        }
        return classify_counting(&top, &below, top.numbers == sampled->cells);
    }
    const cb_header_guess guess = top.step > 0 ? classify_run(&top, &below) : CB_IS_ROW;
    return guess == CB_IS_ROW && has_lone_word(sample, layout, record) ? CB_LIKELY_ROW : guess;
}
