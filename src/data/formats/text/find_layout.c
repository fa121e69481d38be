/* Finds the first row of a table, and with it the layout. */
#include "data/formats/text/cell.h"
#include "data/formats/text/header.h"
#include "data/formats/text/layout.h"

/* How far down a title may end, and a row of words be known for one. */
enum {
    TITLE_REACH = 5,
    WORDS_REACH = 32
};

/* Whether the nearest record above that has no numbers is a full header. */
static bool has_header_above(const cb_search *s, size_t record) {
    while (record > 0 && s->sample->records[record - 1].numbers > 0) {
        record--;
    }
    return record > 0 && cb_names_every_column(s, record - 1);
}

/* The first record that is a row beyond doubt, or failing that the best there is. */
static size_t find_sure_row(const cb_search *s) {
    const cb_sample *sample = s->sample;
    size_t first = 0;
    while (first < sample->count &&
           !(cb_search_fits(s, first) && sample->records[first].numbers > 0)) {
        first++;
    }
    /* That one may be a header with numbers for names, so it has no vote unless it is alone. */
    cb_classify_columns(sample, first + (first + 1 < sample->count), s->layout);
    for (size_t i = first; i < sample->count; i++) {
        const cb_header_evidence seen = cb_evidence_at(s, i);
        const bool is_detail = /* "Year,2020,,," */
            s->layout->is_text[0] && sample->records[i].filled <= 2 && sample->width > 2;
        if (cb_search_fits(s, i) && seen.numbers > 0 && seen.texts == 0 && !is_detail) {
            return i;
        }
    }
    if (first < sample->count) {
        return first;
    }
    for (first = 0; first < sample->count && !cb_search_fits(s, first); first++) {
    }
    return first + (first < sample->count);
}

/* By an empty line, as a title such as "Report 2024" is, where the rows below are not. */
static bool is_set_apart(const cb_search *s, size_t record) {
    const cb_sampled *records = s->sample->records;
    return record + 2 < s->sample->count && records[record + 1].follows_gap &&
           !records[record + 2].follows_gap && cb_evidence_at(s, record).words > 0;
}

/* Whether a record just above the rows is one of them, only faulty or incomplete. In doubt it is,
 * for then it is refused by its line, where a title would be passed over. */
static bool is_row(const cb_search *s, size_t record) {
    const cb_sampled *sampled = &s->sample->records[record];
    if (!cb_search_fits(s, record)) {
        return cb_looks_like_data(sampled->text) ||
               (sampled->numbers > 0 && has_header_above(s, record));
    }
    const cb_header_evidence seen = cb_evidence_at(s, record);
    if (seen.numbers > 0) {
        return seen.texts == 0 || has_header_above(s, record) ||
               (!is_set_apart(s, record) &&
                cb_guess_header(s->sample, s->layout, record) < CB_LIKELY_HEADER);
    }
    if (seen.texts == 0) {
        return seen.nas > 0 || has_header_above(s, record);
    }
    const char lead = *cb_span_trim(sampled->text).at;
    return s->sample->width == 1 && (cb_is_digit(lead) || lead == '-');
}

/* Lines such as 1,5 are two cells, unless something hints at one column with decimal commas: a
 * single name above them, or a spelling that no whole number has. Says whether that is certain, and
 * refuses the file where it is only possible. */
static cb_status check_single_column(const cb_search *s, bool *is_single) {
    const cb_sample *sample = s->sample;
    const size_t top = s->layout->first_row;
    if (sample->delimiter != ',' || sample->is_declared || sample->cells != 2 ||
        top == sample->count) {
        return CB_OK;
    }
    const bool has_one_name =
        top > 0 && sample->records[top - 1].cells == 1 && !sample->records[top].follows_gap;
    const bool has_two_names = top > 0 && sample->records[top - 1].filled == 2;
    bool has_minus_zero = false;
    bool has_leading_zero = false;
    bool has_whole = false;
    for (size_t i = top; i < sample->count; i++) {
        cb_span text = sample->records[i].text;
        const char *comma = memchr(text.at, ',', cb_span_size(text));
        const bool is_number = cb_cell_traits(text) & CB_CELL_NUMBER;
        if (comma != NULL && !is_number) {
            return CB_OK;
        }
        has_whole |= comma == NULL && is_number;
        has_leading_zero |=
            comma != NULL && text.end - comma > 2 && comma[1] == '0' && cb_is_digit(comma[2]);
        has_minus_zero |= cb_span_take_prefix(&text, "-0,");
    }
    *is_single =
        !has_two_names && (has_minus_zero || (has_one_name && (has_whole || has_leading_zero)));
    if (*is_single || has_two_names || !(has_one_name || has_leading_zero)) {
        return CB_OK;
    }
    return cb_fail(
        s->context, CB_ERROR_INPUT,
        "%s, line %lld: '%s' is ambiguous: it may be two cells, or one with a decimal comma. "
        "Start the file with the line 'sep=,' for two, or 'sep=;' for one",
        s->path, cb_search_line(s, top), cb_span_excerpt(sample->records[top].text).text);
}

/* Where no numbers show the way, the first full line below any title is the header. */
static size_t find_row_of_words(const cb_search *s) {
    const cb_sample *sample = s->sample;
    const cb_sampled *records = sample->records;
    size_t first = 0;
    for (size_t i = 1; i <= TITLE_REACH && i + 1 < sample->count; i++) {
        first = records[i].follows_gap && !records[i + 1].follows_gap ? i : first;
    }
    while (first < sample->count &&
           !(cb_search_fits(s, first) && (records[first].filled > 1 || sample->width == 1))) {
        first++;
    }
    cb_classify_columns(sample, first, s->layout);
    memset(s->layout->is_text, 0, sizeof s->layout->is_text); /* so that all words are evidence */
    return first + (first < sample->count && !s->lacks_header);
}

static void find_rows(const cb_search *s) {
    cb_layout *layout = s->layout;
    const bool is_wordy = s->sample->is_wordy;
    *layout = (cb_layout){.starts_with_words = is_wordy};
    layout->first_sure = layout->first_row = is_wordy ? find_row_of_words(s) : find_sure_row(s);
    for (size_t i = 0; i < layout->first_row && i < WORDS_REACH; i++) {
        if ((is_wordy || s->sample->has_categories) && cb_search_fits(s, i) &&
            cb_has_words_of_rows(s->sample, layout, i)) {
            layout->first_sure = layout->first_row = i;
            layout->starts_with_words = true;
        }
    }
    while (!is_wordy && layout->first_row > 0 && is_row(s, layout->first_row - 1)) {
        layout->first_row--;
    }
}

static void count_columns(const cb_search *s) {
    const cb_sample *sample = s->sample;
    cb_layout *layout = s->layout;
    layout->columns = sample->width;
    for (size_t i = 0; i < sample->count; i++) {
        const bool counts = i >= layout->first_row || cb_search_line(s, i) == layout->header_line;
        if (counts && cb_search_fits(s, i) && sample->records[i].filled > layout->columns) {
            layout->columns = sample->records[i].filled;
        }
    }
}

cb_status cb_layout_find(cb_context *context, const cb_source *source, cb_sample *sample,
                         cb_layout *layout) {
    const cb_search s = {context, source->path, source->lacks_header, sample, layout};
    find_rows(&s);
    bool is_single = false;
    CB_TRY(check_single_column(&s, &is_single));
    if (is_single) {
        cb_sample_split(sample, '\t'); /* not semicolons, which would vouch for the decimal comma */
        find_rows(&s);
    }
    CB_TRY(cb_find_header(&s));
    count_columns(&s);
    cb_classify_columns(sample, layout->first_row, layout);
    return CB_OK;
}
