#include "data/column_range.h"

#include "base/capacity.h"
#include "base/collective.h"
#include "data/limits.h"
#include "data/pace.h"

#include <float.h>
#include <math.h>

/* Values this many epsilons apart differ by no more than a few roundings. */
static const double ROUNDINGS = 4;

/* Before --normalize-rows, a value need only keep its digits. */
static const double LEAST_TO_NORMALISE = 1e-290;

/* No byte or float falls out of range when it is divided by less. */
static const double SAFE_DIVISOR = 1e50;

static cb_phrase label_column(const cb_node *description, size_t j) {
    const cb_node *names = cb_get(description, "column_names");
    return j < cb_count(names) && names->texts[j][0] != '\0'
               ? cb_phrase_of("column %zu ('%.48s')", j + 1, names->texts[j])
               : cb_phrase_of("column %zu", j + 1);
}

void cb_flatten_rounding(cb_context *context, const cb_data_options *options,
                         const cb_raw_system *raw, cb_column_summary *columns) {
    const double epsilon = raw->x.rows.type == CB_ROWS_FLOAT ? FLT_EPSILON : DBL_EPSILON;
    size_t count = 0;
    size_t first = 0;
    for (size_t j = 0; j < raw->x.rows.columns; j++) {
        const double spread = columns->max_distances[j];
        if (spread > 0 && isfinite(spread) &&
            spread <= ROUNDINGS * epsilon * fabs(columns->means[j])) {
            first = count++ == 0 ? j : first;
            columns->max_distances[j] = 0;
            if (columns->deviations != NULL) {
                columns->deviations[j] = 0;
            }
        }
    }
    if (count > 0) {
        cb_warn(
            context, "nearly_constant_column",
            "%s of X from %s%s varies only in its last bits, which is taken for rounding, so "
            "centring makes it zero; if the differences are real, subtract its mean in the file",
            label_column(raw->description, first).text, cb_data_name(options),
            count > 1 ? cb_phrase_of(", like %zu more,", count - 1).text : "");
    }
}

static cb_status find_largest(cb_context *context, const cb_rows *rows, const double *row_scales,
                              cb_pool *pool, const double **found) {
    const size_t columns = rows->columns;
    CB_TRY(cb_check_capacity(context, (double)(columns * sizeof(double)), "the column sizes"));
    double *largest = CB_TAKE(pool, double, columns);
    double *buffer = CB_TAKE(pool, double, rows->type == CB_ROWS_SPARSE ? 0 : columns);
    CB_TRY(cb_pool_agree(context, pool, "the column sizes"));
    cb_pace pace = cb_pace_over(context, "checking the columns", rows);
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        const double *values = cb_row_doubles(rows, i, buffer);
        const double scale = row_scales == NULL ? 1 : row_scales[i];
        const size_t length = cb_row_length(rows, i);
        for (size_t k = 0; k < length; k++) {
            const size_t j = cb_row_column(rows, i, k);
            const double size = scale * fabs(values[k]);
            largest[j] = size > largest[j] ? size : largest[j];
        }
    }
    cb_allreduce(context, largest, columns, MPI_DOUBLE, MPI_MAX);
    *found = largest;
    return cb_stop_if_signalled(context);
}

static cb_status refuse(cb_context *context, const cb_data_options *options, cb_phrase column,
                        double size, double limit, const char *when) {
    const bool is_small = size < limit;
    return cb_fail(context, CB_ERROR_INPUT,
                   "the values in %s of X from %s are too %s: they reach %.3g in size%s, and must "
                   "%s %g lest their powers %s; rescale with --divide or --standardize, or leave "
                   "the column out",
                   column.text, cb_data_name(options), is_small ? "small" : "large", size, when,
                   is_small ? "reach" : "stay below", limit, is_small ? "underflow" : "overflow");
}

cb_status cb_check_columns(cb_context *context, const cb_data_options *options,
                           const cb_raw_system *raw, const double *spreads, const double *divisors,
                           cb_pool *pool, bool **is_used) {
    const cb_rows *rows = &raw->x.rows;
    *is_used = NULL;
    if ((rows->type == CB_ROWS_BYTE || rows->type == CB_ROWS_FLOAT) &&
        options->divide < SAFE_DIVISOR) {
        return CB_OK;
    }
    *is_used = CB_TAKE(pool, bool, rows->columns);
    CB_TRY(cb_pool_agree(context, pool, "the column sizes"));
    const double *sizes = spreads;
    CB_TRY(sizes == NULL ? find_largest(context, rows, NULL, pool, &sizes) : CB_OK);
    const double least = options->normalize_rows ? LEAST_TO_NORMALISE : CB_MIN_COLUMN_MAGNITUDE;
    const double most = options->normalize_rows ? DBL_MAX : CB_MAX_MAGNITUDE;
    for (size_t j = 0; j < rows->columns; j++) {
        const double size = divisors == NULL ? sizes[j] : sizes[j] / fabs(divisors[j]);
        (*is_used)[j] = sizes[j] > 0;
        if (sizes[j] > 0 && !(size >= least && size <= most)) {
            return refuse(context, options, label_column(raw->description, j), size,
                          size < least ? least : most, divisors == NULL ? "" : " as preprocessed");
        }
    }
    return CB_OK;
}

cb_status cb_check_normalised_columns(cb_context *context, const cb_data_options *options,
                                      const cb_system *system, const bool *is_used, cb_pool *pool) {
    const double *sizes = NULL;
    CB_TRY(find_largest(context, &system->stored, system->row_scales, pool, &sizes));
    for (size_t j = 0; j < system->columns - options->intercept; j++) {
        const double size = sizes[j] * (system->scales == NULL ? 1 : fabs(system->scales[j]));
        if (is_used[j] && size < CB_MIN_COLUMN_MAGNITUDE) {
            return refuse(context, options, label_column(system->description, j), size,
                          CB_MIN_COLUMN_MAGNITUDE, " once the rows are normalized");
        }
    }
    return CB_OK;
}
