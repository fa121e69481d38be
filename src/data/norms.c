#include "data/norms.h"

#include "base/collective.h"
#include "data/limits.h"
#include "data/pace.h"
#include "data/raw.h"

#include <math.h>

enum {
    LANES = 8
};

/* A centred row this much shorter than the longest is the mean itself, but for rounding. */
static const double ROUNDING = 0x1p-50;

/* The lanes fix the order of the sum, so it is the same on every machine and yet vectorises. */
static double sum_of_squares(const double *values, size_t count) {
    double lanes[LANES] = {0};
    size_t k = 0;
    for (; k + LANES <= count; k += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            lanes[lane] += values[k + lane] * values[k + lane];
        }
    }
    double sum = 0;
    for (; k < count; k++) {
        sum += values[k] * values[k];
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        sum += lanes[lane];
    }
    return sum;
}

/* A row's length, also where its square is out of range. */
typedef struct length {
    double norm;
    double square;
} length;

/* Whether a sum of squares is far from underflow and overflow. */
static bool is_safe(double square) {
    return square > 0x1p-900 && square < 0x1p900;
}

static length length_of(const double *values, size_t count, double more_square) {
    const double square = sum_of_squares(values, count) + more_square;
    if (is_safe(square)) {
        return (length){sqrt(square), square};
    }
    double norm = sqrt(more_square);
    for (size_t k = 0; k < count; k++) {
        norm = values[k] == 0 ? norm : hypot(norm, values[k]);
    }
    return (length){norm, square};
}

/* A sum that keeps what rounding takes from it (Knuth's two-sum), so terms can be taken out again.
 */
typedef struct wide_sum {
    double high;
    double low;
} wide_sum;

static void add_to(wide_sum *sum, double term) {
    const double high = sum->high + term;
    const double from_term = high - sum->high;
    sum->low += (sum->high - (high - from_term)) + (term - from_term);
    sum->high = high;
}

/* A centred sparse row is the offsets, negated, but for its few entries. `offsets` is the sum of
 * their squares. */
static length row_length(const cb_system *system, size_t i, wide_sum offsets, double *buffer) {
    const cb_rows *rows = &system->stored;
    if (rows->type == CB_ROWS_SPARSE) {
        const double *values = cb_row_doubles(rows, i, NULL);
        const size_t count = cb_row_length(rows, i);
        if (system->offsets == NULL) {
            return length_of(values, count, system->intercept);
        }
        double own = system->intercept;
        wide_sum rest = offsets;
        for (size_t k = 0; k < count; k++) {
            const double offset = system->offsets[cb_row_column(rows, i, k)];
            own += (values[k] - offset) * (values[k] - offset);
            add_to(&rest, -(offset * offset));
        }
        const double square = own + (rest.high + rest.low);
        if (square > 0x1p-48 * offsets.high && is_safe(square)) {
            return (length){sqrt(square), square};
        }
    }
    return length_of(cb_system_tile(system, i, 1, buffer), system->columns, 0);
}

static cb_status check_range(cb_context *context, const cb_data_options *options, double longest) {
    const char *name = cb_data_name(options);
    if (options->is_test && longest <= CB_MAX_MAGNITUDE) { /* nothing is fitted to them */
        return CB_OK;
    }
    if (longest == 0) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "X from %s is all zero%s, so there is nothing to fit", name,
                       options->center || options->standardize
                           ? " once it is centred (every column is constant)"
                           : "");
    }
    const bool is_in_range = longest >= CB_MIN_MAGNITUDE && longest <= CB_MAX_MAGNITUDE;
    if (!isfinite(longest) || (!is_in_range && !options->normalize_rows)) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "the values from %s are too %s: the longest row of X has the norm %.3g, and "
                       "its fourth power would %s unless that lies between %g and %g; rescale with "
                       "--divide or --standardize",
                       name, longest < 1 ? "small" : "large", longest,
                       longest < 1 ? "underflow" : "overflow", CB_MIN_MAGNITUDE, CB_MAX_MAGNITUDE);
    }
    return CB_OK;
}

/* `norms` become the divisors. A zero row stays as it is. */
static void normalise(cb_context *context, cb_system *system, double *norms, double negligible,
                      double *row_scales) {
    const size_t columns = system->columns;
    cb_pace pace = cb_pace_over(context, "normalizing the rows", &system->stored);
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        const bool is_zero = norms[i] <= negligible;
        norms[i] = is_zero ? 1 : norms[i];
        system->norms2[i] = is_zero ? 0 : 1;
        if (row_scales != NULL) {
            row_scales[i] = is_zero ? 0 : 1 / norms[i];
            continue;
        }
        double *row = (double *)system->stored.values + i * columns;
        for (size_t j = 0; j < columns; j++) {
            row[j] = is_zero ? 0 : row[j] / norms[i];
        }
    }
    system->row_scales = row_scales;
}

static cb_status measure(cb_context *context, const cb_data_options *options, cb_system *system,
                         double *divisors, cb_pool *pool) {
    const cb_rows *rows = &system->stored;
    const bool has_row_scales = options->normalize_rows && rows->type != CB_ROWS_DOUBLE;
    double *row_scales = has_row_scales ? CB_TAKE(&system->pool, double, rows->count) : NULL;
    system->norms2 = CB_TAKE(&system->pool, double, rows->count);
    double *buffer = CB_TAKE(pool, double, system->columns);
    CB_TRY(cb_pool_agree(context, &system->pool, "the norms of the rows"));
    CB_TRY(cb_pool_agree(context, pool, "a row"));

    wide_sum offsets = {0};
    for (size_t j = 0; system->offsets != NULL && j < rows->columns; j++) {
        add_to(&offsets, system->offsets[j] * system->offsets[j]);
    }
    double longest = 0;
    cb_pace pace = cb_pace_over(context, "measuring the rows", rows);
    for (size_t i = 0; cb_goes_on(&pace, i); i++) {
        const length row = row_length(system, i, offsets, buffer);
        system->norms2[i] = row.square;
        longest = isnan(row.norm) ? INFINITY : fmax(longest, row.norm);
        if (options->normalize_rows) {
            divisors[i] = row.norm;
        }
    }
    CB_TRY(cb_stop_if_signalled(context));
    cb_allreduce(context, &longest, 1, MPI_DOUBLE, MPI_MAX);
    CB_TRY(check_range(context, options, longest));
    if (options->normalize_rows) {
        const bool can_cancel = (options->center || options->standardize) && !options->intercept;
        normalise(context, system, divisors, can_cancel ? ROUNDING * longest : 0x1p-1022,
                  row_scales);
    }
    return cb_stop_if_signalled(context);
}

cb_status cb_measure_rows(cb_context *context, const cb_data_options *options, cb_system *system,
                          double *divisors) {
    cb_pool pool = {0};
    const cb_status status = measure(context, options, system, divisors, &pool);
    cb_pool_release(&pool);
    return status;
}
