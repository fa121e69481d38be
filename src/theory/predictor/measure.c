#include "theory/predictor/measure.h"

#include "base/collective.h"
#include "theory/predictor/couplings.h"
#include "theory/predictor/test_loss.h"

#include <string.h>

enum {
    OUTPUTS_AT_ONCE =
        CB_SNAPSHOTS * CB_BAND_ROWS / CB_MOST_SHAPES /* that the forms have room for */
};

typedef struct work {
    const cb_eigenbasis *eigenbasis;
    const cb_mean *mean;
    cb_model *model;
    cb_couplings couplings;
    double *starts;                 /* as cb_mean_find gives them */
    double *vectors;                /* (shapes + 1) × dimension: one output's ē for each shape */
    cb_reals stacked;               /* those of several outputs */
    cb_forms forms;                 /* of a tile of rows, and for each of them: */
    double scales[CB_ROTATED_ROWS]; /* the fourth root of its weight */
    double *pairs;                  /* the products two by two of its misfits */
    double *products;               /* of the vectors with a band */
} work;

/* L and HMH need no rows. */
static void fill_known_parts(const work *w) {
    cb_model *model = w->model;
    const size_t order = model->order;
    size_t at = 0;
    for (; at < w->eigenbasis->dimension; at++) {
        cb_model_set_axis(model, w->mean, at, 1);
    }
    for (size_t b = 0; b < w->couplings.band_count; b++) {
        const cb_band *band = &w->couplings.bands[b];
        for (size_t k = 0; k < band->count; k++) {
            model->rates[at + k] = band->rates[k];
            model->gaps[at + k] = band->gaps[k];
            memcpy(model->curvature + (at + k) * order + at, band->curvature + k * band->count,
                   band->count * sizeof *band->curvature);
        }
        at += band->count;
    }
}

/* A ridge has no noise. So of HMH, only the rows' part is taken off T, and T makes up the rest. */
static void add_ridge(const work *w) {
    const double *lambda = w->eigenbasis->lambda;
    const double *row_lambda = w->eigenbasis->row_lambda;
    const size_t order = w->model->order;
    double *noise = w->model->noise;
    for (size_t j = 0; j < w->eigenbasis->dimension; j++, noise += order + 1) {
        *noise += lambda[j] * lambda[j] - row_lambda[j] * row_lambda[j];
    }
    for (size_t b = 0; b < w->couplings.band_count; b++) {
        const cb_band *band = &w->couplings.bands[b];
        const size_t size = cb_band_size(band);
        const int count = (int)band->count;
        const int width = (int)band->width;
        double *scaled = w->forms.values; /* one row of each matrix */
        for (size_t j = band->first; count > 0 && j < band->first + band->rows; j++) {
            const double *rows = band->matrices + (j - band->first) * band->width;
            for (size_t at = 0; at < band->count * band->width; at++) {
                const size_t k = band->column + at % band->width;
                scaled[at] = rows[at / band->width * size + at % band->width] *
                             (lambda[j] * lambda[k] - row_lambda[j] * row_lambda[k]);
            }
            cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, count, width, 2, scaled,
                        width, rows, (int)size, 1, noise, (int)order);
        }
        noise += band->count * (order + 1);
    }
}

static void find_vectors(const work *w, size_t output) {
    cb_mean_vectors(w->mean, w->starts + output * w->mean->dimension, w->vectors);
}

/* A row's misfits are zᵀē for each shape, and r. */
static void add_pairs(const work *w, size_t first, size_t rows, size_t first_output,
                      size_t outputs) {
    const size_t shapes = w->mean->count;
    const size_t d = w->eigenbasis->dimension;
    const size_t spacing = w->eigenbasis->system->outputs;
    const double *residuals = w->eigenbasis->stats->residuals + first * spacing + first_output;
    const double unit = 1 / sqrt(w->eigenbasis->unit);
    for (size_t k = 0; k < outputs; k++) {
        find_vectors(w, first_output + k);
        cb_reals_set(cb_reals_at(w->stacked, k * shapes * d), 1, w->vectors, shapes * d);
    }
    cb_reals_multiply(w->forms.z, rows, d, w->stacked, outputs * shapes, d, w->forms.products);
    for (size_t i = 0; i < rows; i++) {
        for (size_t k = 0; k < outputs; k++) {
            double misfits[CB_MOST_SHAPES + 1];
            cb_reals_get(cb_reals_at(w->forms.products, (i * outputs + k) * shapes), shapes,
                         misfits);
            misfits[shapes] = w->scales[i] * unit * residuals[i * spacing + k];
            double *pair = w->pairs + i * w->model->pairs;
            for (size_t p = 0; p <= shapes; p++) {
                for (size_t q = 0; q <= p; q++) {
                    *pair++ += misfits[p] * misfits[q];
                }
            }
        }
    }
}

/* The sums over the rows are always in double, so that their order, and hence the rank count, does
 * not show. */
static void add_tile(work *w, size_t first, size_t rows) {
    const cb_system *system = w->eigenbasis->system;
    const size_t order = w->model->order;
    const size_t pairs = w->model->pairs;
    for (size_t i = 0; i < rows; i++) {
        w->scales[i] = sqrt(sqrt(cb_eigenbasis_weight(w->eigenbasis, first + i)));
        cb_eigenbasis_load(w->eigenbasis, system, first + i, w->scales[i], i);
    }
    cb_forms_find(&w->forms, rows);
    memset(w->pairs, 0, rows * pairs * sizeof *w->pairs);
    for (size_t k = 0; k < system->outputs; k += OUTPUTS_AT_ONCE) {
        add_pairs(w, first, rows, k, cb_smaller(system->outputs - k, OUTPUTS_AT_ONCE));
    }
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)order, (int)rows, 1, w->forms.values,
                (int)order, 1, w->model->noise, (int)order);
    if (pairs > 0) {
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)pairs, (int)order, (int)rows, 1,
                    w->pairs, (int)pairs, w->forms.values, (int)order, 1, w->model->source,
                    (int)order);
    }
}

static void subtract_from_couplings(const work *w, const cb_band *band, double *source) {
    const size_t d = w->eigenbasis->dimension;
    cb_reals_multiply((cb_reals){w->vectors + band->column, false}, w->mean->count + 1, d,
                      (cb_reals){band->matrices, false}, band->count * band->rows, band->width,
                      (cb_reals){w->products, false});
    for (size_t p = 0; p <= w->mean->count; p++) {
        for (size_t q = 0; q <= p; q++, source += w->model->order) {
            for (size_t k = 0; k < band->count; k++) {
                const double *of_p = w->products + (p * band->count + k) * band->rows;
                const double *of_q = w->products + (q * band->count + k) * band->rows;
                source[k] -= cb_dot(of_p, w->vectors + q * d + band->first, band->rows) +
                             cb_dot(of_q, w->vectors + p * d + band->first, band->rows);
            }
        }
    }
}

/* The rows' mean gradient moves the mean, and so is no part of the covariance. It is Hē and, at the
 * optimum, what balances the ridge. */
static void subtract_mean_gradient(const work *w, size_t output) {
    const size_t d = w->eigenbasis->dimension;
    double *source = w->model->source;
    find_vectors(w, output);
    for (size_t j = 0; j < d; j++) {
        const double row_lambda = w->eigenbasis->row_lambda[j];
        cblas_dscal((int)w->mean->count, row_lambda, w->vectors + j, (int)d);
        w->vectors[w->mean->count * d + j] = (w->eigenbasis->lambda[j] - row_lambda) *
                                             w->mean->amplitudes[j] * w->starts[output * d + j];
    }
    for (size_t p = 0; p <= w->mean->count; p++) {
        for (size_t q = 0; q <= p; q++, source += w->model->order) {
            for (size_t j = 0; j < d; j++) {
                source[j] -= w->vectors[p * d + j] * w->vectors[q * d + j];
            }
        }
    }
    source = w->model->source + d;
    for (size_t b = 0; b < w->couplings.band_count; b++) {
        const cb_band *band = &w->couplings.bands[b];
        subtract_from_couplings(w, band, source);
        source += band->count;
    }
}

static cb_status measure(const cb_building *building, work *w, cb_pool *scratch) {
    cb_context *context = building->context;
    const cb_system *system = w->eigenbasis->system;
    const size_t d = w->eigenbasis->dimension;
    const size_t order = d + w->couplings.count;
    cb_model *model = w->model;
    cb_model_take(model, order, cb_mean_pairs(w->mean), 0);
    CB_TRY(cb_pool_agree(context, &model->pool, "the predictor's model"));
    w->vectors = CB_TAKE(scratch, double, (w->mean->count + 1) * d);
    w->stacked = cb_reals_take(scratch, w->eigenbasis->is_single,
                               cb_smaller(system->outputs, OUTPUTS_AT_ONCE) * w->mean->count * d);
    w->forms = cb_forms_take(scratch, w->eigenbasis, &w->couplings);
    w->pairs = CB_TAKE(scratch, double, (CB_ROTATED_ROWS * model->pairs));
    w->products = CB_TAKE(scratch, double, (w->mean->count + 1) * CB_SNAPSHOTS * CB_BAND_ROWS);
    CB_TRY(cb_pool_agree(context, scratch, "the predictor's model"));

    for (cb_tiles tiles = cb_building_tiles(building, CB_STAGE_ROWS, system->stored.count);
         cb_next_tile(&tiles);) {
        cb_building_report(building, CB_STAGE_ROWS, tiles.done);
        add_tile(w, tiles.first, tiles.rows);
    }
    CB_TRY(cb_stop_if_signalled(context));
    for (size_t k = (size_t)context->rank; k < system->outputs && !cb_is_signalled(context);
         k += (size_t)context->ranks) {
        subtract_mean_gradient(w, k);
    }
    CB_TRY(cb_stop_if_signalled(context));
    cb_sum(context, model->noise, (order + model->pairs) * order); /* and the source after it */
    for (size_t i = 0; i < order; i++) {
        cblas_dcopy((int)i, model->noise + i * order, 1, model->noise + i, (int)order);
    }
    fill_known_parts(w);
    if (system->ridge > 0) {
        add_ridge(w);
    }
    return cb_stop_if_signalled(context);
}

cb_status cb_model_measure(cb_context *context, const cb_eigenbasis *eigenbasis,
                           const cb_snapshots *snapshots, bool general, cb_mean *mean,
                           cb_model *model) {
    const cb_building building = {context, eigenbasis, general};
    cb_pool scratch = {0};
    work w = {.eigenbasis = eigenbasis, .mean = mean, .model = model};
    w.starts = CB_TAKE(&scratch, double, (eigenbasis->system->outputs * eigenbasis->dimension));
    cb_status status = cb_couplings_choose(&building, snapshots, &scratch, &w.couplings);
    if (status == CB_OK) {
        status = cb_mean_find(context, eigenbasis, general, w.starts, mean);
    }
    if (status == CB_OK) {
        status = measure(&building, &w, &scratch);
    }
    if (status == CB_OK && eigenbasis->system->test != NULL) {
        status = cb_measure_test_loss(&building, &w.forms, w.starts, mean, model);
    }
    cb_pool_release(&scratch);
    return status;
}
