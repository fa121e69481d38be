#include "data/encode.h"

#include "base/collective.h"
#include "data/levels.h"
#include "data/limits.h"
#include "data/pace.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Dense rows become sparse where they would grow this many times, and to at least this width. */
enum {
    SPARSE_GROWTH = 8,
    SPARSE_WIDTH = 256
};

typedef struct encoder {
    cb_context *context;
    const cb_data_options *options;
    const cb_categories *categories; /* of the training rows */
    cb_levels *levels;               /* of each encoded column */
    size_t columns;                  /* of X as it was read */
    size_t width;                    /* of X once encoded */
    double *unseen;                  /* cells without a level, in each encoded column */
    double *lowest_unseen;
    cb_pool pool;
} encoder;

static cb_status find_levels(encoder *self, const cb_shard *x) {
    const cb_categories *categories = self->categories;
    const char *source = cb_data_name(self->options);
    self->levels = CB_TAKE(&self->pool, cb_levels, categories->count);
    self->unseen = CB_TAKE(&self->pool, double, categories->count);
    self->lowest_unseen = CB_TAKE(&self->pool, double, categories->count);
    CB_TRY(cb_pool_agree(self->context, &self->pool, "the columns of --encode"));
    self->width = self->columns = x->rows.columns;
    for (size_t k = 0; k < categories->count; k++) {
        const size_t place = categories->places[k];
        cb_levels *levels = &self->levels[k];
        levels->words = &categories->words[k];
        self->lowest_unseen[k] = INFINITY;
        CB_TRY(
            cb_find_levels(self->context, &x->rows, place, CB_MAX_CATEGORIES, &self->pool, levels));
        if (levels->count > CB_MAX_CATEGORIES) {
            return cb_refuse_many_values(self->context, source, categories->names[place]);
        }
        self->width += levels->count - 1;
    }
    if (self->width > CB_MAX_COLUMNS) {
        return cb_fail(self->context, CB_ERROR_INPUT,
                       "%s: --encode gives %s columns, and the limit is %s", source,
                       cb_phrase_count((double)self->width).text,
                       cb_phrase_count(CB_MAX_COLUMNS).text);
    }
    return CB_OK;
}

static void encode_row(const encoder *self, const cb_raw_system *raw, size_t row, cb_shard *wide) {
    const cb_categories *own = raw->categories;
    const cb_rows *rows = &raw->x.rows;
    const size_t start = cb_row_start(rows, row);
    const size_t length = cb_row_length(rows, row);
    size_t entry = 0;
    size_t shift = 0;
    for (size_t k = 0; k <= own->count; k++) {
        const size_t place = k < own->count ? own->places[k] : rows->columns;
        double cell = 0; /* where a sparse row stores none */
        for (; entry < length && cb_row_column(rows, row, entry) <= place; entry++) {
            const size_t column = cb_row_column(rows, row, entry);
            const double value = cb_value_at(rows->type, rows->values, start + entry);
            if (column < place) {
                cb_shard_put(wide, row, column + shift, value);
            } else {
                cell = value;
            }
        }
        if (k == own->count) {
            return;
        }
        const size_t level = cb_level_of(&self->levels[k], &own->words[k], cell);
        if (level < self->levels[k].count) {
            cb_shard_put(wide, row, place + shift + level, 1);
        } else {
            self->unseen[k]++;
            self->lowest_unseen[k] = fmin(self->lowest_unseen[k], cell);
        }
        shift += self->levels[k].count - 1;
    }
}

static cb_status fill(const encoder *self, const cb_raw_system *raw, cb_shard *wide) {
    CB_TRY(cb_shard_allocate(self->context, wide, 0, "the columns of --encode"));
    cb_pace pace = cb_pace_over(self->context, "encoding", &raw->x.rows);
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        encode_row(self, raw, i, wide);
        if (wide->rows.type == CB_ROWS_SPARSE) {
            cb_shard_close_rows(wide, i + 1);
        }
    }
    return cb_stop_if_signalled(self->context);
}

static cb_status widen(const encoder *self, cb_raw_system *raw) {
    const cb_rows *rows = &raw->x.rows;
    const bool is_mostly_zero =
        self->width >= SPARSE_WIDTH && self->width >= SPARSE_GROWTH * self->columns;
    const cb_row_type type = is_mostly_zero ? CB_ROWS_SPARSE : rows->type;
    const size_t unstored = rows->type == CB_ROWS_SPARSE ? self->categories->count : 0;
    cb_shard wide = {.total_rows = raw->x.total_rows,
                     .first_row = raw->x.first_row,
                     .rows = {.type = type, .count = rows->count, .columns = self->width},
                     .has_spare_column = cb_needs_spare_column(self->options, type),
                     .capacity = cb_row_start(rows, rows->count) + rows->count * unstored};
    const cb_status status = fill(self, raw, &wide);
    cb_pool_release(&raw->x.pool);
    raw->x = wide;
    CB_TRY(status);
    bool is_finite = false;
    return cb_raw_checksum(self->context, raw, &is_finite);
}

static const char *name_level(cb_pool *pool, const char *column, const cb_levels *levels,
                              size_t level) {
    cb_phrase room;
    const char *value = cb_cell_name(levels->words, levels->values[level], &room);
    const size_t size = strlen(column) + strlen(value) + sizeof "=";
    char *name = CB_TAKE(pool, char, size);
    if (name != NULL) {
        snprintf(name, size, "%s=%s", column, value);
    }
    return name;
}

static cb_status rename_columns(encoder *self, cb_node *description) {
    const cb_categories *categories = self->categories;
    const char **names = CB_TAKE(&self->pool, const char *, self->width + 1);
    size_t count = 0;
    for (size_t j = 0, k = 0; names != NULL && j < self->columns; j++) {
        if (k == categories->count || categories->places[k] != j) {
            names[count++] = categories->names[j];
            continue;
        }
        const cb_levels *levels = &self->levels[k++];
        for (size_t level = 0; level < levels->count; level++) {
            names[count++] = name_level(&self->pool, categories->names[j], levels, level);
        }
    }
    CB_TRY(cb_pool_agree(self->context, &self->pool, "the names of the columns"));
    cb_raw_name_columns(self->options, names, count, description);
    return CB_OK;
}

static cb_status encode_test(const encoder *self, const char *name, cb_raw_system *test) {
    const cb_categories *categories = self->categories;
    const cb_vocabulary *words = test->categories->words;
    for (size_t k = 0; k < categories->count; k++) {
        if (categories->words[k].count > 0 && words[k].count == 0) {
            return cb_fail(self->context, CB_ERROR_INPUT,
                           "the training rows have names in '%.200s', and %s has only numbers",
                           categories->names[categories->places[k]], name);
        }
    }
    CB_TRY(widen(self, test));
    cb_sum(self->context, self->unseen, categories->count);
    cb_allreduce(self->context, self->lowest_unseen, categories->count, MPI_DOUBLE, MPI_MIN);
    for (size_t k = 0; k < categories->count; k++) {
        cb_phrase room;
        if (self->unseen[k] > 0) {
            cb_warn(self->context, "test_value_unseen",
                    "the training rows lack the value of '%.200s' in %s from %s, such as '%.200s'; "
                    "such a row has 0 in all the columns that encode it",
                    categories->names[categories->places[k]],
                    cb_phrase_counted(self->unseen[k], "held-out row").text, name,
                    cb_cell_name(&words[k], self->lowest_unseen[k], &room));
        }
    }
    return CB_OK;
}

static cb_status encode(encoder *self, cb_raw_system *training, const char *test_name,
                        cb_raw_system *test) {
    CB_TRY(find_levels(self, &training->x));
    CB_TRY(rename_columns(self, training->description));
    CB_TRY(widen(self, training));
    return test == NULL ? CB_OK : encode_test(self, test_name, test);
}

cb_status cb_encode_columns(cb_context *context, const cb_data_options *options,
                            cb_raw_system *training, const char *test_name, cb_raw_system *test) {
    if (training->categories->count == 0) {
        return CB_OK;
    }
    encoder self = {.context = context, .options = options, .categories = training->categories};
    const cb_status status = encode(&self, training, test_name, test);
    cb_pool_release(&self.pool);
    return status;
}
