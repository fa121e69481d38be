#include "theory/predictor/test_loss.h"

#include "base/collective.h"

typedef struct work {
    const cb_eigenbasis *eigenbasis;
    const cb_mean *mean;
    const double *x; /* a tile of rows, and for each of them: */
    double *z;
    double *misfits; /* zᵀē for each shape, and r */
    double *vectors; /* (shapes + 1) × dimension */
} work;

/* One output's share of the terms: the sum of z times each misfit, carried back to amplitudes. */
static void add_output(const work *w, const double *start, size_t output, size_t first,
                       size_t rows) {
    const cb_system *test = w->eigenbasis->system->test;
    const size_t n = test->columns;
    const size_t d = w->mean->dimension;
    const size_t shapes = w->mean->count;
    cb_mean_vectors(w->mean, start, w->vectors);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, (int)shapes, (int)d, 1, w->z,
                (int)d, w->vectors, (int)d, 0, w->misfits, (int)shapes + 1);
    for (size_t i = 0; i < rows; i++) {
        const double fitted = cb_dot(w->x + i * n, w->eigenbasis->stats->solution + output * n, n);
        w->misfits[i * (shapes + 1) + shapes] =
            (fitted - test->y[(first + i) * test->outputs + output]) / sqrt(w->eigenbasis->unit);
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)shapes + 1, (int)d, (int)rows,
                1 / (double)test->rows, w->misfits, (int)shapes + 1, w->z, (int)d, 0, w->vectors,
                (int)d);
    for (size_t k = 0; k < (shapes + 1) * d; k++) {
        w->mean->test_terms[k] += start[k % d] * w->vectors[k];
    }
}

cb_status cb_measure_test_loss(const cb_building *building, const cb_forms *forms,
                               const double *starts, const cb_mean *mean, const cb_model *model) {
    cb_context *context = building->context;
    const cb_eigenbasis *eigenbasis = building->eigenbasis;
    const cb_system *test = eigenbasis->system->test;
    const size_t d = mean->dimension;
    const size_t terms = (mean->count + 1) * d;
    cb_pool pool = {0};
    work w = {.eigenbasis = eigenbasis, .mean = mean};
    w.z = CB_TAKE(&pool, double, (CB_ROTATED_ROWS * d));
    w.misfits = CB_TAKE(&pool, double, (CB_ROTATED_ROWS * (mean->count + 1)));
    w.vectors = CB_TAKE(&pool, double, terms);
    double *tile = CB_TAKE(&pool, double, (CB_ROTATED_ROWS * test->columns));
    const cb_status status = cb_pool_agree(context, &pool, "the predictor's test loss");
    if (status != CB_OK) {
        cb_pool_release(&pool);
        return status;
    }
    for (cb_tiles tiles = cb_building_tiles(building, CB_STAGE_HELD_OUT_ROWS, test->stored.count);
         cb_next_tile(&tiles);) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_building_report(building, CB_STAGE_HELD_OUT_ROWS, tiles.done);
        w.x = cb_system_tile(test, first, rows, tile);
        for (size_t i = 0; i < rows; i++) {
            cb_eigenbasis_load(eigenbasis, test, first + i, 1, i);
        }
        cb_forms_find(forms, rows);
        cb_reals_get(forms->z, rows * d, w.z);
        for (size_t i = 0; i < rows; i++) {
            cblas_daxpy((int)model->order, 0.5 / (double)test->rows,
                        forms->values + i * model->order, 1, model->test_losses, 1);
        }
        for (size_t output = 0; output < test->outputs; output++) {
            add_output(&w, starts + output * d, output, first, rows);
        }
    }
    cb_pool_release(&pool);
    cb_sum(context, model->test_losses, model->order);
    cb_sum(context, mean->test_terms, terms);
    for (size_t j = 0; j < d; j++) {
        mean->test_terms[terms + j] = 2 * model->test_losses[j] / mean->lambda[j];
    }
    return cb_stop_if_signalled(context);
}
