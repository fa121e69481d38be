/* One direction can hold nearly all of tr H because of a large mean or a column in small units, or
 * because the columns truly move together. Only the first is worth a warning, so a few steps of the
 * power method look at the system as --standardize would leave it. */
#include "base/collective.h"
#include "base/random.h"
#include "data/pass.h"
#include "theory/stats/parts.h"

#include <math.h>

static const double NEARLY_ALL = 0.9;

/* A variance this far below the squared mean is only the rounding of that mean. */
static const double CONSTANT = 1e-24;

enum {
    POWER_STEPS = 6 /* enough, since a direction that holds nearly all is far ahead of the next */
};

typedef struct work {
    const cb_system *system;
    cb_pass pass;
    double *means;
    double *scales; /* the variances at first, then what standardizing multiplies by */
    double *vector;
    double *image;
    double shift;
} work;

static void shift_products(void *user, const cb_products *products) {
    for (size_t i = 0; i < products->rows; i++) {
        products->values[i] += ((const work *)user)->shift;
    }
}

/* Sets `trace` to tr H after standardizing, with an intercept in place of any constant columns. */
static cb_status find_scales(cb_context *context, work *w, double *trace) {
    const size_t n = w->system->columns;
    const bool sparse = w->system->stored.type == CB_ROWS_SPARSE;
    w->shift = 1;
    cb_pass_run(&w->pass, w->vector, 1, shift_products, w, w->means);
    cb_sum(context, w->means, n);
    CB_TRY(cb_mean_squares(context, w->system, w->means, w->image, w->scales));
    double varying = 0;
    bool intercept = false;
    for (size_t j = 0; j < n; j++) {
        const double variance = w->scales[j];
        const bool varies =
            variance > (sparse ? sqrt(CONSTANT) : CONSTANT) * w->means[j] * w->means[j];
        w->scales[j] = varies ? 1 / sqrt(variance) : 0;
        varying += varies;
        intercept |= !varies && w->means[j] != 0;
    }
    *trace = varying + intercept;
    return CB_OK;
}

static cb_status try_standardizing(cb_context *context, work *w, bool *helps) {
    const size_t n = w->system->columns;
    double trace = 0;
    CB_TRY(find_scales(context, w, &trace));
    cb_random_gaussians(cb_random_key(0, CB_RANDOM_LANCZOS, 1), 0, w->image, n);
    double largest = cblas_dnrm2((int)n, w->image, 1);
    for (int step = 0; step < POWER_STEPS; step++) {
        cb_progress(context, "trying other units", (double)step / POWER_STEPS);
        CB_TRY(cb_stop_if_signalled(context));
        for (size_t j = 0; j < n; j++) {
            w->vector[j] = largest > 0 ? w->scales[j] * w->image[j] / largest : 0;
        }
        w->shift = -cb_dot(w->means, w->vector, n);
        cb_pass_run(&w->pass, w->vector, 1, shift_products, w, w->image);
        cb_sum(context, w->image, n);
        for (size_t j = 0; j < n; j++) {
            w->image[j] *= w->scales[j];
        }
        largest = cblas_dnrm2((int)n, w->image, 1);
    }
    *helps = largest > 0 && largest < NEARLY_ALL * trace;
    return CB_OK;
}

cb_status cb_warn_of_units(cb_context *context, const cb_system *system, const cb_stats *stats) {
    const double share = stats->lambda_max / stats->mean_norm2;
    if (share < NEARLY_ALL || stats->dimension == 1) {
        return CB_OK;
    }
    cb_pool pool = {0};
    work w = {.system = system, .pass = cb_pass_take(&pool, system, 1)};
    w.means = CB_TAKE(&pool, double, system->columns);
    w.scales = CB_TAKE(&pool, double, system->columns);
    w.vector = CB_TAKE(&pool, double, system->columns);
    w.image = CB_TAKE(&pool, double, system->columns);
    cb_status status = cb_pool_agree(context, &pool, "the column variances");
    bool helps = false;
    if (status == CB_OK) {
        status = try_standardizing(context, &w, &helps);
    }
    if (helps) {
        cb_warn(context, "one_direction",
                "one direction holds %.4g%% of tr H, so these figures describe the units and means "
                "of the columns more than the data; try --standardize",
                100 * share);
    }
    cb_pool_release(&pool);
    return status;
}
