#include "theory/predictor/row_sample.h"

#include "base/collective.h"
#include "base/random.h"
#include "data/pass.h"

#include <math.h>

enum {
    SKETCH = 16
};

/* Gaussian vectors times H^(-1/4). Drawn in the columns' coordinates, which rounding cannot turn.
 */
static void draw_sketch(const cb_eigenbasis *eigenbasis, double *scratch, double *sketch) {
    const size_t n = eigenbasis->system->columns;
    const int d = (int)eigenbasis->dimension;
    for (size_t k = 0; k < SKETCH; k++) {
        cb_random_gaussians(cb_random_key(0, CB_RANDOM_PROBES, 2), k, sketch + k * n, n);
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, SKETCH, d, (int)n,
                1 / sqrt(eigenbasis->unit), sketch, (int)n, eigenbasis->axes, (int)n, 0, scratch,
                d);
    for (int j = 0; j < d; j++) {
        cblas_dscal(SKETCH, sqrt(eigenbasis->factors[j] / sqrt(eigenbasis->lambda[j])), scratch + j,
                    d);
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SKETCH, (int)n, d, 1, scratch, d,
                eigenbasis->axes, (int)n, 0, sketch, (int)n);
}

static void keep_squares(void *chances, const cb_products *products) {
    for (size_t i = 0; i < products->rows; i++) {
        const double *row = products->values + i * products->width;
        ((double *)chances)[products->first + i] = cb_dot(row, row, products->width);
    }
}

/* A row's own term in L⁻¹T is about (xᵀH^(-1/2)x)², so that sets its chance. Rows that could
 * threaten stability alone are then sure to be picked. */
static cb_status find_chances(cb_context *context, const cb_eigenbasis *eigenbasis, size_t wanted,
                              double *chances) {
    const cb_system *system = eigenbasis->system;
    cb_pool pool = {0};
    const cb_pass pass = cb_pass_take(&pool, system, SKETCH);
    double *sketch = CB_TAKE(&pool, double, (SKETCH * system->columns));
    double *scratch = CB_TAKE(&pool, double, (SKETCH * eigenbasis->dimension));
    const cb_status status = cb_pool_agree(context, &pool, "the predictor's sample");
    if (status == CB_OK) {
        draw_sketch(eigenbasis, scratch, sketch);
        cb_pass_run(&pass, sketch, SKETCH, keep_squares, chances, NULL);
        for (size_t i = 0; i < system->stored.count; i++) {
            chances[i] *= chances[i] * cb_eigenbasis_weight(eigenbasis, i);
        }
    }
    cb_pool_release(&pool);
    /* Sure rows use up less than their share, so the rest is shared out again a few times. */
    for (int round = 0; status == CB_OK && round < 4; round++) {
        double total = 0;
        for (size_t i = 0; i < system->stored.count; i++) {
            total += round == 0 ? chances[i] : fmin(chances[i], 1);
        }
        cb_sum(context, &total, 1);
        for (size_t i = 0; i < system->stored.count; i++) {
            chances[i] *= (double)wanted / total;
        }
    }
    return status;
}

static bool is_picked(const cb_system *system, const double *chances, size_t row) {
    const uint64_t place = (uint64_t)system->first_row + row;
    return chances == NULL ||
           cb_uniform(cb_philox(cb_random_key(0, CB_RANDOM_PROBES, 3), place, 0).low) <
               chances[row];
}

static void gather(const cb_building *building, const double *chances,
                   const cb_row_sample *sample) {
    const cb_eigenbasis *eigenbasis = building->eigenbasis;
    size_t row = 0;
    for (cb_tiles tiles = cb_building_tiles(building, CB_STAGE_SAMPLE, sample->rows);
         cb_next_tile(&tiles);) {
        cb_building_report(building, CB_STAGE_SAMPLE, tiles.done);
        for (size_t place = 0; place < tiles.rows; row++) {
            if (is_picked(eigenbasis->system, chances, row)) {
                const double weight = cb_eigenbasis_weight(eigenbasis, row) /
                                      (chances == NULL ? 1 : fmin(chances[row], 1));
                cb_eigenbasis_load(eigenbasis, eigenbasis->system, row, sqrt(sqrt(weight)),
                                   place++);
            }
        }
        cb_eigenbasis_rotate(eigenbasis, tiles.rows,
                             cb_reals_at(sample->z, tiles.first * eigenbasis->dimension));
    }
}

cb_status cb_row_sample_draw(const cb_building *building, cb_pool *pool, cb_row_sample *sample) {
    cb_context *context = building->context;
    const cb_eigenbasis *eigenbasis = building->eigenbasis;
    const cb_system *system = eigenbasis->system;
    const size_t wanted = cb_row_sample_size(system, eigenbasis->dimension);
    double *chances = NULL;
    if (wanted < (size_t)system->rows) {
        chances = CB_TAKE(pool, double, system->stored.count);
        CB_TRY(cb_pool_agree(context, pool, "the predictor's sample"));
        CB_TRY(find_chances(context, eigenbasis, wanted, chances));
    }
    sample->rows = 0;
    for (size_t i = 0; i < system->stored.count; i++) {
        sample->rows += is_picked(system, chances, i);
    }
    sample->z = cb_reals_take(pool, eigenbasis->is_single, sample->rows * eigenbasis->dimension);
    CB_TRY(cb_pool_agree(context, pool, "the predictor's sample"));
    gather(building, chances, sample);
    return cb_stop_if_signalled(context);
}
