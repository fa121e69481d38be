/* Delimited text: works out the layout from a sample, and indexes the rows. */
#include "base/collective.h"
#include "data/formats/text/layout.h"
#include "data/formats/text/table.h"

static bool recognise(const cb_source *source, const char *head, size_t size) {
    (void)source;
    (void)head;
    (void)size;
    return true;
}

static void copy_names(const cb_layout *layout, char delimiter, char **names, char *text) {
    /* The name of a single column may have anything in it. */
    cb_cells cells = cb_cells_of(
        layout->header,
        (char)(layout->columns == 1 && delimiter == CB_BLANKS ? CB_WHOLE_LINE : delimiter));
    for (size_t j = 0; j < layout->columns; j++) {
        cb_span cell = cb_span_of("");
        if (j > 0 || layout->header_kind != CB_HEADER_SHORT) {
            cb_cells_next(&cells, &cell);
        }
        names[j] = text;
        text = cb_copy_cell(cell, cells.quote, text);
    }
}

static cb_status keep_header(cb_context *context, cb_source *source, const cb_layout *layout,
                             cb_table *table) {
    table->header = cb_span_of("");
    if (layout->header_kind == CB_HEADER_NONE) {
        return CB_OK;
    }
    const size_t size = cb_span_size(layout->header);
    char *header = CB_TAKE(&source->pool, char, size);
    char *text = CB_TAKE(&source->pool, char, size + layout->columns);
    source->names = CB_TAKE(&source->pool, char *, layout->columns);
    CB_TRY(cb_pool_check(context, &source->pool, "the names of the columns"));
    copy_names(layout, table->delimiter, source->names, text);
    /* A row could be just like a header of numbers, unless that is long. */
    if (layout->header_kind != CB_HEADER_NUMBERS || layout->columns >= 3) {
        table->header = (cb_span){memcpy(header, layout->header.at, size), header + size};
    }
    return CB_OK;
}

/* A sheet whose table starts in column B or has a gap, or text that is aligned by double tabs.
 * Without a header, an empty column between commas is more likely one whose values were lost. */
static cb_status mark_blank_columns(cb_context *context, cb_source *source, const cb_layout *layout,
                                    char delimiter) {
    int64_t count = 0;
    for (size_t j = 0; j < layout->columns && j < CB_SAMPLE_COLUMNS; j++) {
        const bool may_be_blank = source->names != NULL ? source->names[j][0] == '\0'
                                                        : (size_t)count == j || delimiter == '\t';
        if (layout->is_filled[j] || !may_be_blank) {
            continue;
        }
        if (count++ == 0) {
            source->is_blank = CB_TAKE(&source->pool, bool, layout->columns);
            CB_TRY(cb_pool_check(context, &source->pool, "the list of columns"));
        }
        source->is_blank[j] = true;
    }
    cb_note_skipped(source, count, "empty column");
    return CB_OK;
}

/* pandas and R write an index without a name, and pandas reads it back as "Unnamed: 0". */
static void find_index(cb_source *source, size_t columns) {
    size_t count = 0;
    while (
        source->names != NULL && count < columns &&
        (source->names[count][0] == '\0' || strncmp(source->names[count], "Unnamed: 0", 10) == 0)) {
        count++;
    }
    source->index_columns = count < columns ? (int64_t)count : 0;
    for (int64_t j = 0; j < source->index_columns; j++) {
        if (source->is_blank == NULL || !source->is_blank[j]) {
            cb_text_append(source->note, CB_NOTE_SIZE, ", column %lld is an index",
                           (long long)j + 1);
        }
    }
}

/* What the classifier of lines needs from the sample. */
static void set_rules(const cb_sample *sample, const cb_layout *layout, cb_table *table) {
    table->delimiter = sample->delimiter;
    table->columns = layout->columns;
    table->starts_with_text = layout->is_text[0] || sample->is_wordy;
    table->index =
        (cb_row_index){.classify = cb_table_classify, .rules = table, .start = sample->start};
    if (layout->first_row < sample->count) {
        table->index.start = sample->records[layout->first_row].place;
    } else if (sample->count > 0) {
        table->index.start = sample->end;
    }
    if (layout->first_sure < sample->count && layout->header_kind == CB_HEADER_NONE) {
        table->sure_line = sample->records[layout->first_sure].place.lines_before + 1;
    }
    int64_t votes[CB_VOTES] = {0};
    bool has_total = false;
    for (size_t i = layout->first_row; i < sample->count; i++) {
        const cb_sampled *record = &sample->records[i];
        const bool is_labelled = cb_is_total_row(record->text, table->delimiter);
        if (cb_sample_fits(sample, record)) {
            cb_vote_on_mark(record->text, table->delimiter, votes);
            table->has_inner_totals |=
                has_total && !is_labelled && (record->numbers > 0 || sample->is_wordy);
        }
        has_total |= is_labelled;
    }
    table->needs_votes = !cb_mark_is_settled(votes);
    table->decimal = cb_choose_mark(votes, table->delimiter);
}

static void describe_layout(cb_source *source, const cb_sample *sample, const cb_layout *layout,
                            const cb_table *table) {
    char *note = source->note;
    cb_text_append(note, CB_NOTE_SIZE, "%s",
                   layout->columns == 1 ? "one column" : cb_delimiter_name(table->delimiter));
    if (layout->header_kind == CB_HEADER_NONE || layout->header_kind == CB_HEADER_COMMENT) {
        cb_text_append(note, CB_NOTE_SIZE,
                       layout->header_kind == CB_HEADER_NONE ? ", no header"
                                                             : ", header in a comment");
    } else {
        cb_text_append(
            note, CB_NOTE_SIZE, ", header on line %lld%s", (long long)layout->header_line,
            layout->header_kind == CB_HEADER_SHORT ? " without a name for column 1" : "");
    }
    if (sample->cells > layout->columns) {
        cb_text_append(note, CB_NOTE_SIZE, ", spare delimiters at line ends");
    }
    const int64_t above = table->index.start.lines_before - (layout->header_kind != CB_HEADER_NONE);
    cb_note_skipped(source, above, "leading line");
}

static cb_status lay_out(cb_lines *top, cb_source *source, cb_sample *sample, cb_table *table) {
    cb_context *context = top->context;
    cb_sample_take(top, sample);
    CB_TRY(top->status);
    if (sample->width > CB_MAX_COLUMNS) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "%s: the rows have %s cells, above the limit of %s columns", source->path,
                       cb_phrase_count((double)sample->width).text,
                       cb_phrase_count(CB_MAX_COLUMNS).text);
    }
    cb_layout layout;
    CB_TRY(cb_layout_find(context, source, sample, &layout));
    set_rules(sample, &layout, table);
    table->has_rows_of_words = sample->is_wordy || (!source->is_y && source->options != NULL &&
                                                    source->options->encode.count > 0);
    describe_layout(source, sample, &layout, table);
    CB_TRY(keep_header(context, source, &layout, table));
    CB_TRY(mark_blank_columns(context, source, &layout, table->delimiter));
    find_index(source, layout.columns);
    return CB_OK;
}

static void describe_rows(cb_context *context, cb_source *source, const cb_table *table) {
    const cb_row_index *index = &table->index;
    const int64_t *counts = index->tally.counts;
    cb_note_skipped(source, counts[CB_TABLE_COMMENTS], "comment line");
    cb_note_skipped(source, counts[CB_TABLE_EMPTY_ROWS], "empty row");
    cb_note_skipped(source, counts[CB_TABLE_HEADERS], "repeated header");
    cb_note_skipped(source, index->footers, "closing line");
    if (table->decimal.mark == ',') {
        cb_text_append(source->note, CB_NOTE_SIZE, ", decimal commas");
    }
    if (table->decimal.certainty == CB_MARK_LIKELY) {
        cb_warn(context, "decimal_mark_in_doubt",
                "%s: '%c' is read as the decimal mark, though three digits always follow it; if it "
                "parts thousands, save the file without it",
                source->path, table->decimal.mark);
    }
    if (index->footers > 0 && index->rows > 0) {
        cb_warn(context, "skipped_lines",
                "%s: what follows line %lld is taken for totals or remarks, and is not read",
                source->path, (long long)index->last_line);
    }
    if (counts[CB_TABLE_TOTALS] > index->footers) {
        cb_warn(context, "total_row",
                "%s: rows that are labelled as totals or means stand among the others, and are "
                "read as data",
                source->path);
    }
    if (counts[CB_TABLE_COMMENTS_LIKE_ROWS] > 0) {
        cb_warn(context, "skipped_lines",
                "%s: %lld of the lines skipped as comments have the shape of a row; if they are "
                "rows, put their first cell in quotes",
                source->path, (long long)counts[CB_TABLE_COMMENTS_LIKE_ROWS]);
    }
}

static cb_status open_delimited(cb_context *context, cb_source *source) {
    cb_pool scratch = {0};
    cb_sample *sample = CB_TAKE(&scratch, cb_sample, 1);
    cb_table *table = source->state = CB_TAKE(&source->pool, cb_table, 1);
    cb_status status =
        cb_pool_check(context, sample == NULL ? &scratch : &source->pool, "reading a table");
    if (status == CB_OK) {
        cb_lines top;
        cb_lines_open_top(&top, context, source);
        status = lay_out(&top, source, sample, table);
        cb_lines_close(&top);
    }
    cb_pool_release(&scratch);
    CB_TRY(cb_agree(context, status));

    CB_TRY(cb_row_index_build(context, source, &table->index));
    if (table->needs_votes) {
        table->decimal = cb_choose_mark(table->index.tally.counts, table->delimiter);
    }
    describe_rows(context, source, table);
    source->rows = table->index.rows;
    source->columns = (int64_t)table->columns;
    source->type = CB_ROWS_DOUBLE;
    source->is_table = true;
    return CB_OK;
}

const cb_format cb_format_delimited = {.name = "delimited text",
                                       .is_text = true,
                                       .recognise = recognise,
                                       .open = open_delimited,
                                       .read = cb_table_read};
