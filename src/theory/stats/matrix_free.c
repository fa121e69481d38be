/* The route that only multiplies by X. Lanczos gives λ₁. Its first vectors nearly span the leading
 * eigenvectors, so traces are summed exactly over them, and random probes need only estimate the
 * flat remainder, where they do well. Very wide sparse rows take XXᵀ/m in place of H. */
#include "base/capacity.h"
#include "base/collective.h"
#include "base/random.h"
#include "data/pass.h"
#include "theory/stats/forecast.h"
#include "theory/stats/parts.h"
#include "theory/stats/row_gram.h"

#include <math.h>
#include <string.h>

enum {
    KEPT_VALUES = 12 << 20, /* room for the Lanczos vectors that are kept: 100 MB */
    LEAST_KEPT = 4,
    MOST_KEPT = 48,
    LEAST_STEP_LIMIT = 64,
    MOST_LANCZOS_STEPS = 300,
    BLOCK = CB_ROW_GRAM_WIDTH, /* probes that share a pass */
    COLUMNS_PER_ROW = 4,       /* from which XXᵀ takes less memory than H */
    LEAST_PROBES = 32,
    MOST_PROBES = 1024
};

/* On a flat spectrum the last digits of λ₁ take hundreds of steps, which only small systems get. */
static const double LANCZOS_VISITS = 5e8;

static const double SETTLED = 1e-12;        /* the last relative change of λ₁ */
static const double EXHAUSTED = 1e-10;      /* a Lanczos residual, against λ₁ */
static const double WANTED_STDERR = 0.004;  /* of tr H²: 2% is then five standard errors */
static const double ROUNDING_ERROR = 1e-12; /* of a trace, however little is left to probe */

typedef struct work {
    const cb_system *system;
    size_t length;    /* of a vector */
    double *row_gram; /* its room, where it stands in for H and the passes */
    cb_pass single;   /* for one vector */
    cb_pass pass;
    size_t block;  /* vectors probed in one pass */
    size_t copies; /* of each: with y, the second is weighted by ‖y‖² */
    size_t room;
    size_t kept;
    double *basis;       /* room × columns, orthonormal */
    const double *known; /* eigenvectors that are left out, and their count */
    size_t known_count;
    double *parts;
    double *vectors;
    double *images;
    double *previous;
    double of_basis[2]; /* the sums of its samples, which Lanczos finds but for second copies */
    bool settled;       /* λ₁, before the steps ran out */
} work;

static void project_out(const work *w, const double *basis, size_t count, double *vector) {
    const int n = (int)w->length;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)count, n, 1, basis, n, vector, 1, 0, w->parts, 1);
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)count, n, -1, basis, n, w->parts, 1, 1, vector, 1);
}

/* Takes out of `vector` its part in the span of the basis and of the known eigenvectors. */
static void deflate(const work *w, double *vector) {
    project_out(w, w->basis, w->kept, vector);
    project_out(w, w->known, w->known_count, vector);
}

static void multiply(const cb_context *context, work *w, size_t count, cb_visitor *visit) {
    if (w->row_gram != NULL) {
        cb_row_gram_multiply(context, w->system, w->vectors, count, w->row_gram, w->images);
    } else {
        cb_pass_run(count == 1 ? &w->single : &w->pass, w->vectors, count, visit, w, w->images);
    }
    cb_sum(context, w->images, count * w->length);
}

/* This rank's term of the sample for the curved noise, from an image under XXᵀ/m. */
static double weigh_rows(const cb_system *system, const double *image) {
    const double *own = image + system->first_row;
    double sum = 0;
    for (size_t i = 0; i < system->stored.count; i++) {
        sum += cb_y_norm2(system, i) * own[i] * own[i];
    }
    return sum;
}

static double largest_ritz_value(const double *diagonal, const double *beside, size_t order) {
    double values[MOST_LANCZOS_STEPS];
    double scratch[MOST_LANCZOS_STEPS];
    memcpy(values, diagonal, order * sizeof *values);
    memcpy(scratch, beside, order * sizeof *scratch);
    LAPACKE_dsterf_work((lapack_int)order, values, scratch);
    return values[order - 1];
}

/* Once the basis is full, the plain three-term recurrence goes on: losing orthogonality only
 * repeats Ritz values that have converged. */
static cb_status run_lanczos(cb_context *context, work *w, double *lambda_max) {
    const size_t n = w->length;
    double diagonal[MOST_LANCZOS_STEPS];
    double beside[MOST_LANCZOS_STEPS];
    cb_random_gaussians(cb_random_key(0, CB_RANDOM_LANCZOS, 0), 0, w->images, n);
    deflate(w, w->images);
    double norm = cblas_dnrm2((int)n, w->images, 1);
    const size_t affordable = cb_between(
        LEAST_STEP_LIMIT, cb_passes_within(context, w->system, LANCZOS_VISITS), MOST_LANCZOS_STEPS);
    /* Known eigenvectors are kept out only while the basis grows. */
    const size_t limit = w->known_count > 0 ? w->room : affordable;
    *lambda_max = 0;
    cb_forecast forecast = {0};
    for (size_t step = 0; step < limit && !w->settled; step++) {
        cb_progress(context, "finding the largest eigenvalue",
                    fmin(forecast.done, (double)step / (double)w->room));
        memcpy(w->previous, w->vectors, n * sizeof *w->previous);
        for (size_t j = 0; j < n; j++) {
            w->vectors[j] = w->images[j] / norm;
        }
        cb_broadcast(context, w->vectors, n * sizeof *w->vectors);
        multiply(context, w, 1, NULL);
        if (w->kept < w->room) {
            w->of_basis[0] += cb_dot(w->images, w->images, n);
            w->of_basis[1] += w->row_gram != NULL ? weigh_rows(w->system, w->images) : 0;
        }
        diagonal[step] = cb_dot(w->vectors, w->images, n);
        cblas_daxpy((int)n, -diagonal[step], w->vectors, 1, w->images, 1);
        cblas_daxpy((int)n, -norm, w->previous, 1, w->images, 1);
        if (w->kept < w->room) {
            memcpy(w->basis + w->kept++ * n, w->vectors, n * sizeof *w->basis);
            deflate(w, w->images);
        }
        norm = beside[step] = cblas_dnrm2((int)n, w->images, 1);

        const double before = *lambda_max;
        *lambda_max = largest_ritz_value(diagonal, beside, step + 1);
        cb_forecast_steps(&forecast, (double)step + 1, 1 - before / *lambda_max, SETTLED,
                          (double)limit);
        const bool settled = w->kept == w->room && *lambda_max - before <= SETTLED * *lambda_max;
        CB_TRY(cb_stop_if_signalled(context));
        w->settled = cb_any(context, settled || norm <= EXHAUSTED * *lambda_max);
    }
    return CB_OK;
}

/* Sums over probes v of ‖Hv‖², whose mean is tr H², and of its like for the curved noise. */
typedef struct tally {
    double exact;
    double count;
    double mean;
    double squares; /* of the deviations from the mean */
} tally;

static void add_sample(tally *t, double sample) {
    const double deviation = sample - t->mean;
    t->count++;
    t->mean += deviation / t->count;
    t->squares += deviation * (sample - t->mean);
}

static double standard_error(const tally *t) {
    return fmax(sqrt(t->squares / (t->count - 1) / t->count),
                ROUNDING_ERROR * fabs(t->exact + t->mean));
}

static void weigh_second_copies(void *user, const cb_products *products) {
    const cb_system *system = ((const work *)user)->system;
    for (size_t i = 0; i < products->rows; i++) {
        const double weight = cb_y_norm2(system, products->first + i);
        for (size_t k = products->width / 2; k < products->width; k++) {
            products->values[i * products->width + k] *= weight;
        }
    }
}

/* Adds the first `count` vectors to the tallies, in units of λ₁² so that no square overflows. */
static cb_status measure(cb_context *context, work *w, size_t count, bool random, double unit,
                         tally *tallies) {
    const size_t n = w->length;
    const bool doubled = w->copies == 2;
    if (doubled) {
        memcpy(w->vectors + count * n, w->vectors, count * n * sizeof *w->vectors);
    }
    multiply(context, w, count * w->copies, doubled ? weigh_second_copies : NULL);
    double samples[2][BLOCK] = {{0}};
    for (size_t k = 0; k < count; k++) {
        const double *image = w->images + k * n;
        samples[0][k] = cb_dot(image, image, n);
        samples[1][k] = w->row_gram != NULL ? weigh_rows(w->system, image)
                        : doubled           ? cb_dot(image, image + count * n, n)
                                            : 0;
    }
    cb_sum(context, samples[1], w->row_gram != NULL ? count : 0);
    for (size_t which = 0; which < 2; which++) {
        for (size_t k = 0; k < count; k++) {
            if (random) {
                add_sample(&tallies[which], samples[which][k] / unit);
            } else {
                tallies[which].exact += samples[which][k] / unit;
            }
        }
    }
    return cb_stop_if_signalled(context);
}

static cb_status estimate_traces(cb_context *context, work *w, double known, cb_stats *stats,
                                 cb_curved_noise *noise) {
    static const char *const task = "estimating tr H^2";
    const size_t n = w->length;
    const double unit = stats->lambda_max * stats->lambda_max;
    tally tallies[2] = {{.exact = known / unit}};
    const size_t again = w->copies == 2 ? w->kept : 0;
    if (again == 0) {
        cb_sum(context, &w->of_basis[1], 1);
        tallies[0].exact += w->of_basis[0] / unit;
        tallies[1].exact += w->of_basis[1] / unit;
    }
    for (size_t first = 0; first < again; first += w->block) {
        cb_progress(context, task, (double)first / (double)(again + LEAST_PROBES));
        const size_t count = cb_smaller(w->kept - first, w->block);
        memcpy(w->vectors, w->basis + first * n, count * n * sizeof *w->vectors);
        CB_TRY(measure(context, w, count, false, unit, tallies));
    }
    double needed = LEAST_PROBES;
    for (size_t probes = 0; probes < MOST_PROBES;) {
        cb_progress(context, task, (double)(again + probes) / ((double)again + needed));
        for (size_t k = 0; k < w->block; k++) {
            cb_draw_signs(probes++, w->vectors + k * n, n);
            deflate(w, w->vectors + k * n);
        }
        CB_TRY(measure(context, w, w->block, true, unit, tallies));
        /* At the same counts for any block, so that dense and sparse rows agree. */
        if (probes % BLOCK != 0) {
            continue;
        }
        const double excess =
            standard_error(&tallies[0]) / (WANTED_STDERR * (tallies[0].exact + tallies[0].mean));
        if (probes >= LEAST_PROBES && cb_any(context, excess <= 1)) {
            break;
        }
        needed = fmin(fmax(LEAST_PROBES, (double)probes * excess * excess + BLOCK), MOST_PROBES);
    }
    stats->trace_h2 = unit * (tallies[0].exact + tallies[0].mean);
    stats->trace_h2_stderr = unit * standard_error(&tallies[0]);
    noise->value = unit * (tallies[1].exact + tallies[1].mean);
    noise->stderr_of_value = unit * standard_error(&tallies[1]);
    return CB_OK;
}

/* Sets lambda_max and the traces. `w` has its system, copies and known eigenvectors. */
static cb_status estimate(cb_context *context, work *w, double known, cb_stats *stats,
                          cb_curved_noise *noise) {
    const cb_system *system = w->system;
    w->room = cb_between(LEAST_KEPT, KEPT_VALUES / system->columns, MOST_KEPT);
    const bool is_very_wide = w->room < MOST_KEPT;
    const bool by_rows = is_very_wide && w->known_count == 0 &&
                         system->stored.type == CB_ROWS_SPARSE &&
                         (size_t)system->rows <= system->columns / COLUMNS_PER_ROW;
    const size_t n = w->length = by_rows ? (size_t)system->rows : system->columns;
    w->block = !is_very_wide || (by_rows && w->room >= BLOCK) ? BLOCK : 1;
    cb_pool pool = {0};
    if (by_rows) {
        w->copies = 1;
        w->row_gram = cb_row_gram_take(&pool, system, w->block);
    } else {
        w->single = cb_pass_take(&pool, system, 1);
        w->pass = cb_pass_take(&pool, system, w->block * w->copies);
    }
    w->basis = CB_TAKE(&pool, double, (w->room * n));
    w->parts = CB_TAKE(&pool, double, cb_larger(w->room, w->known_count));
    const size_t values = w->block * w->copies * n;
    w->vectors = CB_TAKE(&pool, double, 2 * values); /* one block, to earn huge pages sooner */
    w->previous = CB_TAKE(&pool, double, n);
    cb_status status = cb_check_capacity(context, pool.wanted_bytes, "the Lanczos vectors");
    if (status == CB_OK) {
        status = cb_pool_agree(context, &pool, "the Lanczos vectors");
    }
    if (status == CB_OK) {
        w->images = w->vectors + values;
        status = run_lanczos(context, w, &stats->lambda_max);
    }
    if (status == CB_OK) {
        status = estimate_traces(context, w, known, stats, noise);
    }
    cb_pool_release(&pool);
    return status;
}

cb_status cb_trace_beyond(cb_context *context, const cb_system *system, const double *eigenvectors,
                          size_t count, double known, double *trace_h2) {
    work w = {.system = system, .copies = 1, .known = eigenvectors, .known_count = count};
    cb_stats rest = {0};
    cb_curved_noise none;
    CB_TRY(estimate(context, &w, known, &rest, &none));
    *trace_h2 = rest.trace_h2;
    return CB_OK;
}

cb_status cb_stats_matrix_free(cb_context *context, const cb_system *system, cb_stats *stats,
                               cb_curved_noise *noise) {
    const size_t n = system->columns;
    work w = {.system = system, .copies = system->outputs > 0 ? 2 : 1};
    CB_TRY(estimate(context, &w, 0, stats, noise));
    cb_warn(context, "estimated",
            "with %s columns (more than %d), H is not formed: trace_h2 is an estimate with a "
            "standard error of %.2g%%, and so are d_eff, b_c, b_half, alpha_article%s; max_norm2 "
            "stands in for radius2, so alpha_safe is cautious and b_jain is an upper bound%s",
            cb_phrase_count((double)n).text, CB_MOST_EXACT_COLUMNS,
            100 * stats->trace_h2_stderr / stats->trace_h2,
            system->outputs > 0 ? ", gain and b_noise" : " and gain",
            w.settled ? "" : "; lambda_max had not settled, and may be slightly low");
    return CB_OK;
}
