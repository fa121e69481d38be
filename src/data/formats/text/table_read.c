/* Delimited text: reads the rows of a table that has been opened. */
#include "base/collective.h"
#include "data/formats/text/bad_cells.h"
#include "data/formats/text/number.h"
#include "data/formats/text/table.h"

#include <math.h>

/* With fewer, a row may well be the sum of the others by chance. */
enum {
    FEWEST_ROWS_WITH_TOTAL = 5
};

typedef struct row_reader {
    const cb_table *table;
    cb_sink *sink;
    cb_bad_cells bad_cells;
    uint32_t *runs;        /* how many columns from each one on may be read as bare numbers */
    cb_vocabulary **words; /* of each column; NULL unless it holds categories */
    double *values;
    double *sums; /* of each column, with the file's last row taken negatively */
    cb_cursor cursor;
    bool has_too_many_words;
} row_reader;

/* Nearly every cell is a bare number, which needs no search for its end. Reads those from `column`
 * on, and gives the first column that is left. */
static size_t read_bare_numbers(row_reader *reader, cb_cells *cells, size_t column) {
    const size_t end =
        column + cb_scan_numbers(&cells->rest, reader->table->decimal.mark, cells->delimiter,
                                 reader->values + column, reader->runs[column]);
    uint32_t *traits = reader->bad_cells.traits;
    for (size_t j = column; j < end; j++) {
        traits[j] |= CB_CELL_UNITLESS;
    }
    return end;
}

static void find_runs(const row_reader *reader) {
    const cb_table *table = reader->table;
    /* A mark that is the delimiter too stands only in quotes. */
    if (table->decimal.certainty == CB_MARK_UNKNOWN || table->decimal.mark == table->delimiter) {
        return;
    }
    for (size_t j = table->columns; j-- > 0;) {
        const bool is_number = cb_sink_wants(reader->sink, j) && reader->words[j] == NULL;
        reader->runs[j] = is_number ? reader->runs[j + 1] + 1 : 0;
    }
}

static unsigned read_number(const cb_table *table, cb_span cell, double *value) {
    const unsigned traits = cb_read_cell(cell, table->decimal.mark, value);
    const bool is_ambiguous =
        table->decimal.certainty == CB_MARK_UNKNOWN && cb_depends_on_mark(cell);
    return traits | (is_ambiguous ? CB_CELL_AMBIGUOUS : 0);
}

/* A category's value is its code, which counts as a plain number. */
static unsigned read_category(const cb_table *table, cb_vocabulary *words, cb_span cell, char quote,
                              double *value) {
    if (cb_span_size(cell) > CB_MAX_WORD_BYTES) {
        return CB_CELL_TEXT | CB_CELL_TOO_LONG;
    }
    char text[CB_MAX_WORD_BYTES + 1];
    cb_copy_cell(cell, quote, text);
    const double known = cb_vocabulary_find(words, text);
    if (known >= 0) {
        *value = words->words[(size_t)known].code;
        return CB_CELL_UNITLESS;
    }
    const unsigned traits = read_number(table, cell, value);
    if (traits & (CB_CELL_EMPTY | CB_CELL_AMBIGUOUS) ||
        (traits == CB_CELL_NA && cb_is_missing_word(cell))) {
        return traits;
    }
    /* Whole numbers that a double would round, such as hashes, must stay apart. */
    const bool is_name = traits == CB_CELL_TEXT || fabs(*value) >= 0x1p53;
    const double number = traits == CB_CELL_INFINITE ? INFINITY : *value;
    *value =
        cb_vocabulary_add(words, (cb_word){.text = text, .number = number, .is_name = is_name});
    return CB_CELL_UNITLESS;
}

static bool read_cell(row_reader *reader, size_t column, cb_span cell, char quote) {
    cb_lines *lines = &reader->cursor.lines;
    const bool *is_blank = lines->source->is_blank;
    if (!cb_sink_wants(reader->sink, column)) {
        return is_blank == NULL || !is_blank[column] || cell.at == cell.end ||
               cb_lines_refuse(lines,
                               "'%s' stands in column %zu, which has no name and is empty at the "
                               "top; give the column a name",
                               cb_span_excerpt(cell).text, column + 1);
    }
    cb_vocabulary *words = reader->words[column];
    double *value = &reader->values[column];
    const unsigned traits = words == NULL ? read_number(reader->table, cell, value)
                                          : read_category(reader->table, words, cell, quote, value);
    reader->has_too_many_words |= words != NULL && words->count > CB_MAX_CATEGORIES;
    cb_bad_cells_add(&reader->bad_cells, column, traits, cell, lines->number);
    return true;
}

static bool refuse_length(row_reader *reader, size_t count) {
    const cb_table *table = reader->table;
    cb_lines *lines = &reader->cursor.lines;
    char advice[96] = "";
    if (lines->number < table->sure_line && !lines->source->is_y) {
        cb_text_append(advice, sizeof advice,
                       "; if the table only starts below, give --skip-lines %lld",
                       (long long)lines->number);
    }
    return cb_lines_refuse(lines, "'%s' has %zu %s between %s, where the other rows have %zu%s",
                           cb_span_excerpt(lines->line).text, count, count == 1 ? "cell" : "cells",
                           cb_delimiter_name(table->delimiter), table->columns, advice);
}

static bool read_row(row_reader *reader) {
    const cb_table *table = reader->table;
    cb_cells cells = cb_cells_of(reader->cursor.lines.line, table->delimiter);
    cb_span cell;
    size_t count = read_bare_numbers(reader, &cells, 0);
    while (count < table->columns && cb_cells_next(&cells, &cell)) {
        if (!read_cell(reader, count, cell, cells.quote)) {
            return false;
        }
        count = read_bare_numbers(reader, &cells, count + 1);
    }
    bool has_surplus = false;
    for (; cb_cells_next(&cells, &cell); count++) {
        has_surplus |= cell.at < cell.end;
    }
    return (count >= table->columns && !has_surplus) || refuse_length(reader, count);
}

static void add_to_sums(row_reader *reader, bool is_last) {
    const size_t columns = reader->table->columns;
    const double sign = is_last ? -1 : 1;
    for (size_t j = 0; j < columns; j++) {
        reader->sums[j] += sign * reader->values[j];
    }
}

/* Collective. A spreadsheet's row of sums need not have a label. */
static void warn_of_total(cb_context *context, const cb_source *source, row_reader *reader) {
    const size_t columns = reader->table->columns;
    const bool holds_last =
        reader->sink->end_row == source->rows && reader->sink->first_row < source->rows;
    cb_sum(context, reader->sums, columns);
    size_t matches = 0;
    size_t others = 0;
    for (size_t j = 0; holds_last && j < columns; j++) {
        if (reader->words[j] != NULL) {
            continue;
        }
        const double last = fabs(reader->values[j]);
        matches += last > 0 && fabs(reader->sums[j]) <= 1e-9 * last;
        others += fabs(reader->sums[j]) > 1e-9 * last;
    }
    if (cb_any(context, matches > 1 && others == 0 && source->rows >= FEWEST_ROWS_WITH_TOTAL)) {
        cb_warn(context, "total_row",
                "%s: line %lld is the sum of the rows above it, and is read as one more row; "
                "delete it if it is a total",
                source->path, (long long)reader->table->index.last_line);
    }
}

static cb_status read_rows(cb_context *context, cb_source *source, row_reader *reader) {
    for (size_t j = 0; j < reader->table->columns; j++) {
        reader->words[j] = cb_sink_words(reader->sink, j);
    }
    find_runs(reader);
    cb_cursor *cursor = &reader->cursor;
    cb_cursor_open(cursor, context, source, &reader->table->index, reader->sink->first_row,
                   reader->sink->end_row);
    while (!reader->has_too_many_words && cb_cursor_next(cursor) && read_row(reader)) {
        add_to_sums(reader, cursor->row + 1 == source->rows);
        cursor->lines.status = cb_sink_dense_row(reader->sink, cursor->row, reader->values);
    }
    CB_TRY(cb_agree(context, cb_lines_close(&cursor->lines)));
    if (cb_any(context, reader->has_too_many_words)) {
        return CB_OK; /* for cb_settle_categories to refuse */
    }
    CB_TRY(cb_bad_cells_report(context, source, reader->sink, &reader->bad_cells,
                               reader->table->sure_line));
    warn_of_total(context, source, reader);
    return CB_OK;
}

cb_status cb_table_read(cb_context *context, cb_source *source, cb_sink *sink) {
    const cb_table *table = source->state;
    cb_pool pool = {0};
    row_reader reader = {.table = table, .sink = sink};
    reader.bad_cells = cb_bad_cells_take(&pool, table->columns);
    reader.runs = CB_TAKE(&pool, uint32_t, table->columns + 1);
    reader.words = CB_TAKE(&pool, cb_vocabulary *, table->columns);
    reader.values = CB_TAKE(&pool, double, table->columns);
    reader.sums = CB_TAKE(&pool, double, table->columns);
    cb_status status = cb_pool_agree(context, &pool, "a row of a table");
    if (status == CB_OK) {
        status = read_rows(context, source, &reader);
    }
    cb_pool_release(&pool);
    return status;
}
