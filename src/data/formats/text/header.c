#include "data/formats/text/header.h"

#include "data/formats/text/cell.h"
#include "data/formats/text/number.h"

/* The names may have a row of units below them, and a heading below that. */
enum {
    HEADER_REACH = 3
};

static void set_header(const cb_search *s, size_t record, cb_header_kind kind) {
    s->layout->header_kind = kind;
    s->layout->header = s->sample->records[record].text;
    s->layout->header_line = cb_search_line(s, record);
}

static cb_status check_numbered_header(const cb_search *s) {
    const size_t top = s->layout->first_row;
    if (top == s->sample->count || !cb_search_fits(s, top) || cb_evidence_at(s, top).numbers == 0) {
        return CB_OK;
    }
    const cb_excerpt text = cb_span_excerpt(s->sample->records[top].text);
    const cb_header_guess guess = cb_guess_header(s->sample, s->layout, top);
    if (guess == CB_UNDECIDED) {
        return cb_fail(
            s->context, CB_ERROR_INPUT,
            "%s, line %lld: '%s' is ambiguous. If it is a header that numbers the columns, give "
            "--skip-lines %lld; if it is a row, put a line of names above it",
            s->path, cb_search_line(s, top), text.text, cb_search_line(s, top));
    }
    if (guess == CB_LIKELY_ROW) {
        cb_warn(s->context, "header_in_doubt",
                "%s: line %lld ('%s') is read as a row; if it numbers the columns, give "
                "--skip-lines %lld",
                s->path, cb_search_line(s, top), text.text, cb_search_line(s, top));
    } else if (guess == CB_LIKELY_HEADER) {
        cb_warn(s->context, "header_in_doubt",
                "%s: line %lld ('%s') is read as the names of the columns; if it is a row, put a "
                "line of names above it",
                s->path, cb_search_line(s, top), text.text);
    }
    if (guess >= CB_LIKELY_HEADER) {
        set_header(s, top, CB_HEADER_NUMBERS);
        s->layout->first_row++;
    }
    return CB_OK;
}

static bool is_among(int64_t number, const int64_t *numbers, size_t count) {
    while (count > 0 && numbers[count - 1] != number) {
        count--;
    }
    return count > 0;
}

/* Whether the first column holds what R would call row names: text, quoted numbers, or the numbers
 * of rows. Those may be shuffled, unless a decimal comma could explain them as well. */
static bool has_row_names(const cb_search *s) {
    int64_t numbers[CB_SAMPLE_RECORDS];
    size_t count = 0;
    bool are_quoted = true;
    bool are_row_numbers = true;
    for (size_t i = s->layout->first_row; i < s->sample->count; i++) {
        cb_cells cells = cb_cells_of(s->sample->records[i].text, s->sample->delimiter);
        cb_span cell;
        int64_t number = 0;
        if (cb_search_fits(s, i) && cb_cells_next(&cells, &cell)) {
            are_quoted &= cells.quote != '\0';
            are_row_numbers &=
                cb_scan_count(cell.at, cell.end, &number) == cell.end &&
                !is_among(number, numbers, count) &&
                (s->sample->delimiter != ',' || count == 0 || number > numbers[count - 1]);
            numbers[count++] = number;
        }
    }
    /* One word over two columns is more often a title. */
    return are_quoted || (s->sample->width > 2 && (s->layout->is_text[0] || are_row_numbers));
}

/* Whether a record stands right below one that could be the header just as well. */
static bool has_names_above(const cb_search *s, size_t record) {
    return record > 0 && !s->sample->records[record].follows_gap &&
           cb_names_every_column(s, record - 1);
}

/* Whether the line above is the header. A title may match by chance, but only in words or in two
 * cells. */
static bool looks_like_units(const cb_search *s, size_t record) {
    const cb_sampled *sampled = &s->sample->records[record];
    const cb_header_evidence seen = cb_evidence_at(s, record);
    const bool is_terse = cb_span_size(sampled->text) < cb_span_size(sampled[-1].text);
    return seen.words < seen.texts || seen.empties > 0 || cb_span_has(sampled->text, '[') ||
           (s->sample->delimiter != CB_BLANKS && (s->sample->width > 2 || is_terse));
}

/* As in NIST's files: "Data: y x1 x2". */
static void try_labelled_header(const cb_search *s, size_t record) {
    cb_span names = s->sample->records[record].text;
    cb_span label = cb_span_take_word(&names);
    if (s->sample->records[record].cells == s->sample->width + 1 &&
        cb_span_take_suffix(&label, ":")) {
        set_header(s, record, CB_HEADER_NAMES);
        s->layout->header = names;
    }
}

static void find_header(const cb_search *s) {
    const cb_sample *sample = s->sample;
    const size_t top = s->layout->first_row;
    for (size_t i = top; i-- > 0 && top - i <= HEADER_REACH;) {
        const cb_sampled *record = &sample->records[i];
        const bool is_padded_title = record->filled == 1 && sample->width > 1;
        if (sample->width == 1 && i + 1 == top) {
            set_header(s, i, CB_HEADER_NAMES);
            return;
        }
        if (cb_search_fits(s, i) && !is_padded_title) {
            set_header(s, i - (has_names_above(s, i) && looks_like_units(s, i)), CB_HEADER_NAMES);
            return;
        }
        if (i + 1 == top && record->cells + 1 == sample->width && has_row_names(s)) {
            set_header(s, i, CB_HEADER_SHORT);
            return;
        }
        if (sample->delimiter == CB_BLANKS) {
            try_labelled_header(s, i);
            return;
        }
        if (record->follows_gap) {
            return;
        }
    }
}

/* As NumPy's savetxt writes it. */
static void find_commented_header(const cb_search *s) {
    const cb_sample *sample = s->sample;
    if (s->layout->first_row == sample->count) {
        return;
    }
    cb_span names = sample->records[s->layout->first_row].comment;
    if (names.at == NULL) {
        return;
    }
    names = cb_span_trim(names);
    while (names.at < names.end && strchr("#%/", *names.at) != NULL) {
        names.at++;
    }
    cb_cells cells = cb_cells_of(names, sample->delimiter);
    cb_span cell;
    size_t count = 0;
    while (cb_cells_next(&cells, &cell)) {
        if (cb_cell_traits(cell) & CB_CELL_NUMBER || cb_span_take_suffix(&cell, ":")) {
            return;
        }
        count++;
    }
    if (count == sample->width && cb_has_letter(names)) {
        s->layout->header_kind = CB_HEADER_COMMENT;
        s->layout->header = names;
    }
}

/* Names of another length than the rows are the sign of a wrong split, as of 1,5,2,5 under a,b. */
static cb_status check_line_above(const cb_search *s) {
    const cb_sample *sample = s->sample;
    const size_t top = s->layout->first_row;
    if (top == 0 || top == sample->count || sample->delimiter == CB_BLANKS) {
        return CB_OK;
    }
    const cb_sampled *above = &sample->records[top - 1];
    const char as_in_prose[] = {sample->delimiter, ' '};
    const bool is_prose =
        memmem(above->text.at, cb_span_size(above->text), as_in_prose, 2) != NULL &&
        memmem(above[1].text.at, cb_span_size(above[1].text), as_in_prose, 2) == NULL;
    if (above->filled < 2 || above->numbers > 0 || is_prose) {
        return CB_OK;
    }
    return cb_fail(
        s->context, CB_ERROR_INPUT,
        "%s, line %lld: the header has %zu names, but the rows have %zu cells%s; mend it, or "
        "leave it out with --skip-lines %lld",
        s->path, cb_search_line(s, top - 1), above->filled, sample->width,
        sample->delimiter == ',' && above->filled < sample->width
            ? " (decimal commas and thousands commas need quotes here)"
            : "",
        cb_search_line(s, top - 1));
}

/* Lines that are passed over, but might have been meant as rows. */
static void warn_of_skipped(const cb_search *s) {
    const int64_t header_line = s->layout->header_line;
    for (size_t i = 0; i < s->layout->first_row; i++) {
        const cb_span text = s->sample->records[i].text;
        const bool is_header = cb_search_line(s, i) == header_line;
        const bool is_below_header = header_line > 0 && cb_search_line(s, i) > header_line;
        if (is_header ? has_names_above(s, i) : is_below_header || cb_looks_like_data(text)) {
            cb_warn(s->context, "skipped_lines", "%s: line %lld ('%s') is %s", s->path,
                    cb_search_line(s, i), cb_span_excerpt(cb_span_trim(text)).text,
                    is_header ? "read as the header, and the line above it as a title"
                              : "not read as a row of the table");
            return;
        }
    }
}

cb_status cb_find_header(const cb_search *s) {
    const cb_layout *layout = s->layout;
    find_header(s);
    if (layout->header_kind == CB_HEADER_NONE && !layout->starts_with_words) {
        CB_TRY(check_numbered_header(s));
    }
    if (layout->header_kind == CB_HEADER_NONE) {
        find_commented_header(s);
    }
    if (layout->header_kind == CB_HEADER_NONE) {
        CB_TRY(check_line_above(s));
    }
    warn_of_skipped(s);
    return CB_OK;
}
