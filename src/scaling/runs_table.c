#include "scaling/runs_table.h"

#include "data/formats/source.h"
#include "data/formats/text/cell.h"
#include "data/formats/text/table.h"
#include "methods/label.h"
#include "methods/schedule.h"
#include "records/outcome.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH,
    STEPS,
    ALPHA,
    METHOD,
    COLUMNS
};

enum {
    SPELLINGS = 3
};

/* A column has the first of its names that the table uses. */
static const char *const NAMES[COLUMNS][SPELLINGS] = {{"batch", "batch_size", "batch size"},
                                                      {"steps"},
                                                      {"alpha", "lr", "learning_rate"},
                                                      {"method", "optimizer"}};

typedef struct table_reader {
    cb_context *context;
    cb_source source;
    size_t places[COLUMNS]; /* SIZE_MAX for a column that is absent */
    cb_cursor cursor;
    cb_node *sweeps;
} table_reader;

typedef struct training_run {
    double numbers[METHOD]; /* NAN for an empty cell */
    char method[CB_LABEL_SIZE];
} training_run;

bool cb_may_be_table(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size == 0 ||
        access(path, R_OK) != 0) {
        return false;
    }
    cb_journal unheard = {0};
    cb_context alone;
    cb_context_open(&alone, MPI_COMM_NULL, &unheard);
    cb_source source = {.path = path};
    cb_source_open(&alone, &source);
    const bool is_hdf5 = source.format == &cb_format_hdf5;
    cb_source_close(&source);
    cb_journal_clear(&unheard);
    return !is_hdf5;
}

static cb_status find_column(table_reader *self, const char *name, size_t *place) {
    const cb_source *source = &self->source;
    for (size_t j = 0; name != NULL && source->names != NULL && j < (size_t)source->columns; j++) {
        if (!cb_span_is(cb_span_of(source->names[j]), name)) {
            continue;
        }
        if (*place != SIZE_MAX) {
            return cb_fail(self->context, CB_ERROR_INPUT,
                           "%s: columns %zu and %zu are both named %s", source->path, *place + 1,
                           j + 1, name);
        }
        *place = j;
    }
    return CB_OK;
}

static cb_status find_columns(table_reader *self) {
    for (size_t k = 0; k < COLUMNS; k++) {
        self->places[k] = SIZE_MAX;
        for (size_t i = 0; i < SPELLINGS && self->places[k] == SIZE_MAX; i++) {
            CB_TRY(find_column(self, NAMES[k][i], &self->places[k]));
        }
        if (k <= STEPS && self->places[k] == SIZE_MAX) {
            return cb_fail(self->context, CB_ERROR_INPUT, "%s has no column named %s",
                           self->source.path, NAMES[k][0]);
        }
    }
    return CB_OK;
}

static bool read_number(table_reader *self, size_t column, cb_span cell, double *value) {
    static const char *const wanted[METHOD] = {"a whole number from 1 to 2^30",
                                               "a number above 0, or empty for a run that failed",
                                               "a number above 0"};
    const cb_decimal_mark decimal = ((const cb_table *)self->source.state)->decimal;
    const unsigned traits = cb_read_cell(cell, decimal.mark, value);
    if (decimal.certainty == CB_MARK_UNKNOWN && cb_depends_on_mark(cell)) {
        return cb_lines_refuse(&self->cursor.lines,
                               "'%s' may have a decimal mark or a thousands separator; save the "
                               "file without thousands separators",
                               cb_span_excerpt(cell).text);
    }
    if (column != BATCH && traits & (CB_CELL_MISSING | (column == STEPS ? CB_CELL_INFINITE : 0))) {
        return true;
    }
    const bool is_batch = *value == floor(*value) && *value <= (double)CB_MOST_BATCH;
    return (traits & CB_CELL_UNITLESS && *value > 0 && (column != BATCH || is_batch)) ||
           cb_lines_refuse(&self->cursor.lines, "%s must be %s, not '%s'", NAMES[column][0],
                           wanted[column], cb_span_excerpt(cell).text);
}

static bool read_method(table_reader *self, cb_span cell, char quote, char *method) {
    if (cb_span_size(cell) >= CB_LABEL_SIZE) {
        return cb_lines_refuse(&self->cursor.lines, "the method '%s' has more than %d bytes",
                               cb_span_excerpt(cell).text, CB_LABEL_SIZE - 1);
    }
    cb_copy_cell(cell, quote, method);
    return true;
}

static bool read_run(table_reader *self, training_run *run) {
    const cb_table *table = self->source.state;
    cb_lines *lines = &self->cursor.lines;
    *run = (training_run){.numbers = {NAN, NAN, NAN}};
    cb_cells cells = cb_cells_of(lines->line, table->delimiter);
    size_t count = 0;
    bool has_surplus = false;
    for (cb_span cell; cb_cells_next(&cells, &cell); count++) {
        has_surplus |= count >= table->columns && cell.at < cell.end;
        for (size_t k = 0; k < COLUMNS; k++) {
            if (self->places[k] == count &&
                !(k == METHOD ? read_method(self, cell, cells.quote, run->method)
                              : read_number(self, k, cell, &run->numbers[k]))) {
                return false;
            }
        }
    }
    return (count >= table->columns && !has_surplus) ||
           cb_lines_refuse(lines, "'%s' does not have the %zu cells of the other rows",
                           cb_span_excerpt(lines->line).text, table->columns);
}

static cb_node *points_of(table_reader *self, const char *method) {
    for (size_t i = 0; i < cb_count(self->sweeps); i++) {
        if (cb_has_text(cb_item(self->sweeps, i), "method", method)) {
            return cb_get(cb_item(self->sweeps, i), "points");
        }
    }
    cb_node *sweep = cb_append(self->sweeps);
    cb_put_text(sweep, "method", method);
    cb_put_text(sweep, "table", self->source.path);
    return cb_put_list(sweep, "points");
}

static void take_run(table_reader *self, const training_run *run) {
    cb_node *points = points_of(self, run->method[0] != '\0' ? run->method : CB_DEFAULT_METHOD);
    const int64_t batch = (int64_t)run->numbers[BATCH];
    const double steps = run->numbers[STEPS];
    cb_node *point = NULL;
    for (size_t i = 0; point == NULL && i < cb_count(points); i++) {
        point = cb_get_int(cb_item(points, i), "batch") == batch ? cb_item(points, i) : NULL;
    }
    if (point != NULL && (isnan(steps) || cb_get_real(point, "steps") <= steps)) {
        return;
    }
    point = point != NULL ? point : cb_append(points);
    cb_put_int(point, "batch", batch);
    cb_put_real(point, "alpha", run->numbers[ALPHA]);
    cb_put_text(point, "outcome",
                cb_outcome_names[isnan(steps) ? CB_OUTCOME_UNREACHED : CB_OUTCOME_REACHED]);
    cb_put_real(point, "steps", steps);
    cb_put_real(point, "rows_seen", steps * (double)batch);
}

static cb_status read_table(table_reader *self) {
    cb_source *source = &self->source;
    cb_status status = cb_source_open(self->context, source);
    if (source->format != &cb_format_delimited) {
        return cb_fail(self->context, CB_ERROR_INPUT,
                       "%s is not a critbatch archive, or is damaged: it is not an HDF5 file. Nor "
                       "is it a table of training runs, which is UTF-8 text such as CSV",
                       source->path);
    }
    status = status == CB_OK ? find_columns(self) : status;
    if (status != CB_OK) {
        return cb_fail(self->context, status,
                       "%s, so it is no table of training runs; and it is not a critbatch archive, "
                       "since it is not an HDF5 file",
                       self->context->journal->message);
    }
    CB_TRY(cb_stream_open(self->context, source->path, &source->stream));
    const cb_table *table = source->state;
    cb_cursor_open(&self->cursor, self->context, source, &table->index, 0, source->rows);
    for (training_run run; cb_cursor_next(&self->cursor) && read_run(self, &run);) {
        take_run(self, &run);
    }
    status = cb_lines_close(&self->cursor.lines);
    cb_stream_close(&source->stream);
    return status;
}

cb_status cb_read_runs_table(cb_context *context, const char *path, cb_node *sweeps) {
    cb_context alone;
    cb_context_open(&alone, MPI_COMM_NULL, context->journal);
    table_reader self = {.context = &alone, .source = {.path = path}, .sweeps = sweeps};
    const cb_status status = read_table(&self);
    cb_source_close(&self.source);
    if (status == CB_OK && (sweeps == NULL || cb_tree_failed(sweeps))) {
        return cb_fail(context, CB_ERROR_MACHINE, "out of memory for the runs of %s", path);
    }
    return status;
}
