#include "data/formats/text/sample.h"

#include "data/formats/text/cell.h"

enum {
    SAMPLE_BYTES = 1 << 16,
    FEW_RECORDS = 8, /* of words, which may all be titles and remarks */
    STRAY_ROWS = 2,  /* a title and a header, which may pass for rows when split wrongly */
    LINES_PAST_SAMPLE_BYTES = 4 /* so that a very wide table shows rows below its header */
};

static void measure_record(const cb_sample *sample, cb_sampled *record) {
    const char delimiter = sample->delimiter;
    cb_cells cells = cb_cells_of(record->text, delimiter);
    cb_span cell;
    while (cb_cells_next(&cells, &cell)) {
        record->cells++;
        record->filled = cell.at < cell.end ? record->cells : record->filled;
        const unsigned traits = record->cells <= CB_SAMPLE_COLUMNS ? cb_cell_traits(cell) : 0;
        const bool is_numeric = traits & (CB_CELL_NUMBER | CB_CELL_INFINITE) ||
                                (traits == CB_CELL_TEXT && cb_is_list_of_numbers(cell, true));
        record->numbers += is_numeric;
        /* With its delimiter, so that 1,5 weighs the same as one number and as two. */
        if (is_numeric || traits & CB_CELL_NA) {
            record->weight += CB_SAMPLE_RECORDS * (cb_span_size(cell) + 1);
        }
    }
    /* Less than any number adds: this only finds the columns of a table that is all text. */
    record->weight += record->cells > 1 && record->numbers == 0 &&
                      (delimiter != CB_BLANKS || sample->has_categories);
    /* A single column is left to the blanks, and 1,5 alone is two cells until shown otherwise. */
    if (record->cells == 1 &&
        (delimiter != CB_BLANKS || (cells.quote == '\0' && cb_span_has(record->text, ',')))) {
        record->weight = 0;
    }
}

static size_t weight_with(const cb_sample *sample, size_t cells) {
    size_t weight = 0;
    for (size_t i = 0; i < sample->count; i++) {
        weight += sample->records[i].cells == cells ? sample->records[i].weight : 0;
    }
    return weight;
}

static void find_width(cb_sample *sample) {
    size_t heaviest = 0;
    sample->cells = 1;
    for (size_t i = 0; i < sample->count; i++) {
        const size_t cells = sample->records[i].cells;
        const size_t weight = cells != sample->cells || i == 0 ? weight_with(sample, cells) : 0;
        if (weight > heaviest) {
            heaviest = weight;
            sample->cells = cells;
        }
    }
    size_t widths[2] = {0}; /* of the records without numbers, and of those with */
    size_t counts[2] = {0};
    for (size_t i = 0; i < sample->count; i++) {
        const cb_sampled *record = &sample->records[i];
        const bool has_numbers = record->numbers > 0;
        if (record->cells == sample->cells) {
            widths[has_numbers] = cb_larger(widths[has_numbers], record->filled);
            counts[has_numbers]++;
        }
    }
    /* Names may be numbers, as those of pandas are. */
    const bool only_first_has_numbers = counts[1] == 1 && sample->records[0].numbers > 0;
    sample->is_wordy = counts[1] == 0 || (sample->has_categories && counts[0] > counts[1] &&
                                          (counts[0] > FEW_RECORDS || only_first_has_numbers));
    sample->width = sample->is_wordy ? cb_larger(widths[0], widths[1]) : widths[1];
    sample->width = sample->width > 0 ? sample->width : sample->cells;
}

void cb_sample_split(cb_sample *sample, char delimiter) {
    sample->delimiter = delimiter;
    sample->count = 0;
    cb_lines lines = cb_lines_in(sample->text, sample->start);
    cb_sampled record = {.place = lines.next};
    while (sample->count < CB_SAMPLE_RECORDS && cb_lines_next(&lines)) {
        const cb_record_kind kind = cb_record_complete(&lines, delimiter);
        if (lines.status != CB_OK) {
            break; /* the sample ends inside quotes, or the first pass will refuse them */
        }
        if (kind == CB_RECORD_CELLS) {
            record.text = lines.line;
            measure_record(sample, &record);
            sample->records[sample->count++] = record;
            sample->end = lines.next;
            record = (cb_sampled){0};
        } else if (kind == CB_RECORD_EMPTY) {
            record.follows_gap = true;
        } else if (cb_is_comment(lines.line, delimiter)) {
            record.comment = lines.line;
        }
        record.place = lines.next;
    }
    find_width(sample);
}

typedef struct score {
    size_t weight;
    size_t rows;
    size_t records; /* of the typical length, with numbers or without */
    bool has_header;
    bool is_table_of_words;
} score;

static score score_of(const cb_sample *sample) {
    score found = {.weight = weight_with(sample, sample->cells),
                   .is_table_of_words = sample->has_categories && sample->is_wordy};
    for (size_t i = 0; i < sample->count; i++) {
        const cb_sampled *record = &sample->records[i];
        if (record->cells == sample->cells) {
            found.has_header |= found.rows == 0 && record->numbers == 0 && record->filled > 1;
            found.rows += record->numbers > 0;
            found.records++;
        }
    }
    return found;
}

/* The delimiter under which most of the text is numbers in rows of one length. Of equals the first
 * wins, so that 1,5;2,5 is two cells, and two tabs enclose an empty one. */
static void choose_delimiter(cb_sample *sample) {
    static const char candidates[] = {';', '\t', '|', ',', CB_BLANKS};
    char chosen = CB_BLANKS;
    score best = {0};
    for (size_t i = 0; i < CB_LENGTH(candidates); i++) {
        if (candidates[i] != CB_BLANKS && !cb_span_has(sample->text, candidates[i])) {
            continue;
        }
        cb_sample_split(sample, candidates[i]);
        const score found = score_of(sample);
        /* A header of the right length, or more rows of words, outweighs numbers that only stand
         * inside a text cell. */
        const bool is_outweighed = (best.has_header && !found.has_header && best.rows > 0 &&
                                    best.rows + STRAY_ROWS >= found.rows) ||
                                   (best.is_table_of_words && best.records > found.records);
        const bool breaks_tie = found.weight == best.weight && found.has_header && !best.has_header;
        if ((found.weight > best.weight && !is_outweighed) || breaks_tie) {
            best = found;
            chosen = candidates[i];
        }
    }
    if (chosen != sample->delimiter) {
        cb_sample_split(sample, chosen);
    }
}

/* Whether each line is one class name, whatever blanks or commas it has. In a table, the lines
 * below the header would be split alike, and between blanks an index would tell them apart. */
static bool is_list_of_names(const cb_sample *sample) {
    size_t names = 0;
    bool are_split_alike = sample->cells > 1;
    bool has_repeat = false;
    for (size_t i = 0; i < sample->count; i++) {
        const cb_sampled *record = &sample->records[i];
        names += !cb_looks_like_data(record->text);
        are_split_alike &= i == 0 || record->cells == sample->cells;
        for (size_t before = 0; before < i && !has_repeat; before++) {
            has_repeat = cb_span_equal(record->text, sample->records[before].text);
        }
    }
    return 2 * names > sample->count &&
           (sample->delimiter == CB_BLANKS ? has_repeat || !are_split_alike
                                           : has_repeat && !are_split_alike);
}

/* Excel's first line, "sep=;". Gives the delimiter, or 0. */
static char declared_delimiter(cb_span line) {
    if (cb_span_take_prefix(&line, "\"")) {
        cb_span_take_suffix(&line, "\"");
    }
    const bool is_declaration = cb_span_take_prefix(&line, "sep=") && cb_span_size(line) == 1;
    return (char)(is_declaration && strchr(",;\t| :~^", *line.at) != NULL ? *line.at : '\0');
}

void cb_sample_take(cb_lines *lines, cb_sample *sample) {
    sample->has_categories = lines->source->has_categories;
    sample->start = lines->next;
    cb_lines_next(lines);
    const char declared = declared_delimiter(lines->line);
    sample->is_declared = declared != '\0';
    if (sample->is_declared) {
        sample->start = lines->next;
        cb_lines_next(lines);
    }
    /* A byte order mark has been dropped from the line, and the offsets must allow for it. */
    sample->start.offset = lines->next.offset - (lines->unread.at - lines->line.at);

    size_t count = 1;
    size_t bytes = cb_span_size(lines->line);
    size_t spare = LINES_PAST_SAMPLE_BYTES;
    cb_span added;
    while (count < CB_SAMPLE_RECORDS && spare > 0 &&
           cb_span_size(lines->line) < CB_MAX_LINE_BYTES && cb_lines_extend(lines, &added)) {
        if (added.at < added.end && !cb_is_comment(added, CB_BLANKS)) {
            count++;
            bytes += cb_span_size(added);
            spare -= bytes > SAMPLE_BYTES;
        }
    }
    sample->text = (cb_span){lines->line.at, lines->unread.at};
    if (sample->is_declared) {
        cb_sample_split(sample, declared);
        return;
    }
    choose_delimiter(sample);
    if (lines->source->is_y && sample->has_categories && is_list_of_names(sample)) {
        cb_sample_split(sample, CB_WHOLE_LINE);
    }
}

bool cb_looks_like_data(cb_span line) {
    int lead = 0;
    int seen = 0;
    for (const char *at = line.at; at < line.end && seen < CB_SAMPLE_COLUMNS; at += at < line.end) {
        const char *start = at;
        while (at < line.end && strchr(" \t,;|\"", *at) == NULL) {
            at++;
        }
        if (at > start) {
            const unsigned traits = cb_cell_traits((cb_span){start, at});
            lead += traits & CB_CELL_NUMBER ? 1 : -(traits == CB_CELL_TEXT);
            seen++;
        }
    }
    return lead > 0;
}
