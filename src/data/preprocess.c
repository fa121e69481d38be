#include "data/preprocess.h"

#include "base/collective.h"
#include "data/column_range.h"
#include "data/limits.h"
#include "data/norms.h"
#include "data/pace.h"

#include <math.h>
#include <string.h>

static double divisor_of(const cb_data_options *options) {
    return options->divide != 0 ? options->divide : 1;
}

/* In the units that --divide leaves, and with an entry for the intercept, like the solution. */
static void describe_columns(const cb_data_options *options, const cb_column_summary *columns,
                             const cb_raw_system *raw) {
    const double divisor = divisor_of(options);
    const size_t stored = raw->x.rows.columns;
    const size_t count = stored + options->intercept;
    cb_node *means = cb_put_reals(raw->description, "column_means", NULL, count,
                                  "the mean that was subtracted from each column");
    for (size_t j = 0; means != NULL && j < stored; j++) {
        means->reals[j] = columns->means[j] / divisor;
    }
    if (columns->deviations == NULL) {
        return;
    }
    cb_node *scales = cb_put_reals(raw->description, "column_scales", NULL, count,
                                   "the deviation that each column was divided by; 0 if constant");
    for (size_t j = 0; scales != NULL && j < count; j++) {
        scales->reals[j] = j < stored ? columns->deviations[j] / fabs(divisor) : 1;
    }
}

static cb_status fit_x(cb_context *context, const cb_data_options *options,
                       const cb_raw_system *raw, cb_preprocessing *fit) {
    const size_t columns = raw->x.rows.columns;
    fit->divisors = CB_TAKE(&fit->pool, double, columns);
    CB_TRY(cb_pool_agree(context, &fit->pool, "preprocessing"));
    if (options->center || options->standardize) {
        CB_TRY(cb_summarise_columns(context, &raw->x, options->standardize, &fit->pool, &fit->x));
        cb_flatten_rounding(context, options, raw, &fit->x);
        describe_columns(options, &fit->x, raw);
    }
    const double *deviations = fit->x.deviations;
    for (size_t j = 0; j < columns; j++) {
        fit->divisors[j] = deviations != NULL && deviations[j] > 0
                               ? copysign(deviations[j], divisor_of(options))
                               : divisor_of(options);
        if (fit->x.means != NULL && fit->x.max_distances[j] == 0) {
            fit->divisors[j] = INFINITY; /* so that it is zero in held-out rows too */
        }
    }
    return CB_OK;
}

static cb_status fit_y(cb_context *context, const cb_raw_system *raw, cb_preprocessing *fit) {
    const size_t outputs = raw->y.rows.columns;
    CB_TRY(cb_summarise_columns(context, &raw->y, false, &fit->pool, &fit->y));
    double sum = 0;
    for (size_t k = 0; k < outputs; k++) {
        sum += fit->y.means[k];
    }
    cb_put_real(raw->description, "y_mean", sum / (double)outputs);
    cb_put_reals(raw->description, "y_means", fit->y.means, outputs,
                 "the mean of each output, before centring");
    return CB_OK;
}

cb_status cb_preprocessing_fit(cb_context *context, const cb_data_options *options,
                               const cb_raw_system *raw, cb_preprocessing *fit) {
    *fit = (cb_preprocessing){0};
    if (options->center || options->standardize || divisor_of(options) != 1) {
        CB_TRY(fit_x(context, options, raw, fit));
    }
    return raw->y.rows.columns == 0 ? CB_OK : fit_y(context, raw, fit);
}

static double centred(const cb_column_summary *columns, size_t j, double value) {
    return value - columns->means[j] - columns->residues[j];
}

static void map_doubles(cb_context *context, const cb_preprocessing *fit, const cb_rows *rows) {
    cb_pace pace = cb_pace_over(context, "preprocessing", rows);
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        double *row = (double *)rows->values + i * rows->columns;
        for (size_t j = 0; j < rows->columns; j++) {
            const double value = fit->x.means == NULL ? row[j] : centred(&fit->x, j, row[j]);
            row[j] = value / fit->divisors[j];
        }
    }
}

/* Sparse values are doubles, so they are divided outright. A column without a zero is centred
 * outright too, which fills in nothing. Only there can a mean dwarf the spread, so what is left to
 * the offsets loses few digits. */
static void map_sparse(cb_context *context, const cb_preprocessing *fit, cb_system *system) {
    const cb_rows *rows = &system->stored;
    const double full = (double)system->rows;
    double *counts = system->offsets; /* until the offsets replace them */
    if (counts != NULL) {
        cb_count_entries(context, rows, counts);
    }
    double *values = rows->values;
    cb_pace pace = cb_pace_over(context, "preprocessing", rows);
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        for (size_t k = rows->starts[i]; k < rows->starts[i + 1]; k++) {
            const size_t j = rows->indices[k];
            const bool is_outright = counts != NULL && counts[j] == full;
            values[k] =
                (is_outright ? centred(&fit->x, j, values[k]) : values[k]) / fit->divisors[j];
        }
    }
    for (size_t j = 0; counts != NULL && j < rows->columns; j++) {
        system->offsets[j] = counts[j] == full ? 0 : fit->x.means[j] / fit->divisors[j];
    }
}

static void map_by_view(const cb_preprocessing *fit, cb_system *system) {
    for (size_t j = 0; j < system->stored.columns; j++) {
        system->scales[j] = 1 / fit->divisors[j];
        if (fit->x.means != NULL) {
            system->offsets[j] = fit->x.means[j];
        }
    }
}

static cb_status map_columns(cb_context *context, const cb_preprocessing *fit, cb_system *system) {
    const cb_row_type type = system->stored.type;
    if (fit->x.means != NULL && type != CB_ROWS_DOUBLE) {
        system->offsets = CB_TAKE(&system->pool, double, system->stored.columns);
    }
    if (type == CB_ROWS_BYTE || type == CB_ROWS_FLOAT) {
        system->scales = CB_TAKE(&system->pool, double, system->stored.columns);
    }
    CB_TRY(cb_pool_agree(context, &system->pool, "preprocessing"));
    if (type == CB_ROWS_DOUBLE) {
        map_doubles(context, fit, &system->stored);
    } else if (type == CB_ROWS_SPARSE) {
        map_sparse(context, fit, system);
    } else {
        map_by_view(fit, system);
    }
    return cb_stop_if_signalled(context);
}

/* Spreads the rows into their spare column, the last row first. */
static void append_ones(cb_rows *rows) {
    double *values = rows->values;
    const size_t columns = rows->columns++;
    for (size_t i = rows->count; i-- > 0;) {
        memmove(values + i * rows->columns, values + i * columns, columns * sizeof *values);
        values[i * rows->columns + columns] = 1;
    }
}

/* `divisors` are those of --normalize-rows, or NULL. */
static cb_status map_y(cb_context *context, const cb_data_options *options,
                       const cb_preprocessing *fit, const double *divisors, cb_system *system) {
    const size_t outputs = system->outputs;
    const bool is_centred = fit->x.means != NULL;
    double loss = 0;
    double largest = 0;
    for (size_t i = 0; i < system->stored.count; i++) {
        const double divisor = divisors == NULL ? 1 : divisors[i];
        double *row = system->y + i * outputs;
        for (size_t k = 0; k < outputs; k++) {
            const double deviation = centred(&fit->y, k, row[k]) / divisor;
            loss += 0.5 * deviation * deviation;
            if (is_centred || divisors != NULL) {
                row[k] = is_centred ? deviation : row[k] / divisor;
            }
            largest = isnan(row[k]) ? INFINITY : fmax(largest, fabs(row[k]));
        }
    }
    cb_sum(context, &loss, 1);
    cb_allreduce(context, &largest, 1, MPI_DOUBLE, MPI_MAX);
    if (largest > CB_MAX_MAGNITUDE ||
        (largest > 0 && largest < CB_MIN_MAGNITUDE && !options->is_test)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the %svalues of y are too %s: the largest is %.3g in size, and must lie "
                       "between %g and %g for its powers to be summed; save y in other units",
                       options->is_test ? "held-out " : "", largest < 1 ? "small" : "large",
                       largest, CB_MIN_MAGNITUDE, CB_MAX_MAGNITUDE);
    }
    system->constant_fit_loss = loss / (double)system->rows;
    return CB_OK;
}

static cb_status own_what_changes(cb_context *context, const cb_data_options *options,
                                  const cb_preprocessing *fit, cb_raw_system *raw) {
    const cb_row_type type = raw->x.rows.type;
    const bool is_mapped = fit->divisors != NULL;
    if (type == CB_ROWS_DOUBLE ? is_mapped || options->intercept || options->normalize_rows
                               : is_mapped && type == CB_ROWS_SPARSE) {
        CB_TRY(cb_shard_own(context, &raw->x, "a copy of X to preprocess"));
    }
    if (fit->x.means != NULL || options->normalize_rows) {
        CB_TRY(cb_shard_own(context, &raw->y, "a copy of y to preprocess"));
    }
    return CB_OK;
}

static cb_status map_rows(cb_context *context, const cb_data_options *options,
                          const cb_preprocessing *fit, cb_system *system, cb_pool *pool) {
    cb_pool *home = options->one_hot ? &system->pool : pool;
    double *divisors = options->normalize_rows ? CB_TAKE(home, double, system->stored.count) : NULL;
    CB_TRY(cb_pool_agree(context, home, "the norms of the rows"));
    system->row_divisors = options->one_hot ? divisors : NULL;
    CB_TRY(cb_measure_rows(context, options, system, divisors));
    return system->outputs == 0 ? CB_OK : map_y(context, options, fit, divisors, system);
}

cb_status cb_preprocessing_apply(cb_context *context, const cb_data_options *options,
                                 const cb_preprocessing *fit, cb_raw_system *raw,
                                 cb_system *system) {
    CB_TRY(own_what_changes(context, options, fit, raw));
    system->rows = raw->x.total_rows;
    system->columns = raw->x.rows.columns + options->intercept;
    system->outputs = raw->y.rows.columns;
    system->first_row = raw->x.first_row;
    system->stored = raw->x.rows;
    system->y = raw->y.rows.values;
    system->is_one_hot = options->one_hot;
    if (fit->divisors != NULL) {
        CB_TRY(map_columns(context, fit, system));
    }
    if (raw->x.has_spare_column) {
        append_ones(&system->stored);
    } else {
        system->intercept = options->intercept;
    }
    cb_pool pool = {0};
    const cb_status status = map_rows(context, options, fit, system, &pool);
    cb_pool_release(&pool);
    return status;
}

static double *copy_of(cb_pool *pool, const double *values, size_t count) {
    double *copy = values == NULL ? NULL : CB_TAKE(pool, double, count);
    return copy == NULL ? NULL : memcpy(copy, values, count * sizeof *values);
}

cb_status cb_preprocessing_keep(cb_context *context, const cb_data_options *options,
                                const cb_preprocessing *fit, cb_system *system) {
    const size_t columns = system->columns - options->intercept;
    cb_units *units = &system->units;
    units->has_intercept = options->intercept;
    units->means = copy_of(&system->pool, fit->x.means, columns);
    units->divisors = copy_of(&system->pool, fit->divisors, columns);
    if (fit->x.means != NULL) {
        units->y_means = copy_of(&system->pool, fit->y.means, system->outputs);
    }
    CB_TRY(cb_pool_agree(context, &system->pool, "the means and scales"));
    /* Classes of one size must tie exactly, however the ranks rounded their sums. */
    const double rows = (double)system->rows;
    for (size_t k = 0; options->one_hot && units->y_means != NULL && k < system->outputs; k++) {
        units->y_means[k] = round(units->y_means[k] * rows) / rows;
    }
    return CB_OK;
}
