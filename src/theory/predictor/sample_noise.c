#include "theory/predictor/sample_noise.h"

#include "base/collective.h"

#include <string.h>

enum {
    TILE_ROWS = 1024 /* BLAS copies the triangle for each tile */
};

cb_status cb_sample_noise_open(const cb_building *building, const cb_couplings *layout,
                               size_t length, cb_pool *pool, cb_sample_noise *noise) {
    const size_t d = building->eigenbasis->dimension;
    const bool is_single = building->eigenbasis->is_single;
    *noise = (cb_sample_noise){.building = building, .layout = layout, .length = length};
    CB_TRY(cb_row_sample_draw(building, pool, &noise->sample));
    noise->triangle = cb_reals_take(pool, is_single, d * d);
    noise->tile = cb_reals_take(pool, is_single, TILE_ROWS * d);
    noise->row = CB_TAKE(pool, double, d);
    noise->diagonal = CB_TAKE(pool, double, d);
    return cb_pool_agree(building->context, pool, "the predictor's basis");
}

/* cb_entry_scale, under the damping. `lambda` starts at the entry's row. */
static double entry_scale(const cb_sample_noise *noise, const double *lambda, size_t k) {
    const double scale = cb_entry_scale(lambda, 0, k);
    if (noise->damping.of_gap == 0) {
        return scale;
    }
    const double rate = lambda[0] + lambda[k];
    return scale * sqrt(rate / cb_damped_rate(noise->damping, rate, cb_gap(lambda[0], lambda[k])));
}

static cb_tiles sample_tiles(const cb_sample_noise *noise) {
    const cb_eigenbasis *eigenbasis = noise->building->eigenbasis;
    const size_t d = eigenbasis->dimension;
    return cb_tiles_of(noise->building->context, noise->sample.rows, TILE_ROWS,
                       (double)cb_row_sample_size(eigenbasis->system, d) * (double)(d * d));
}

void cb_sample_forms(cb_sample_noise *noise, const double *snapshot, double *forms) {
    const size_t d = noise->building->eigenbasis->dimension;
    const double *lambda = noise->building->eigenbasis->lambda;
    for (cb_band_row at = cb_first_row(noise->layout); at.row < d; cb_next_row(&at)) {
        for (size_t k = 0; k < d - at.row; k++) {
            noise->row[k] = snapshot[at.diagonal + k] * entry_scale(noise, lambda + at.row, k);
        }
        cb_reals_set(cb_reals_at(noise->triangle, at.row * (d + 1)), 2, noise->row, d - at.row);
    }
    for (cb_tiles tiles = sample_tiles(noise); cb_next_tile(&tiles);) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_building_report(noise->building, CB_STAGE_SNAPSHOTS,
                           noise->done + noise->share * tiles.done);
        const cb_reals z = cb_reals_at(noise->sample.z, first * d);
        cb_reals_copy(noise->tile, z, rows * d);
        cb_reals_times_triangle(noise->tile, rows, noise->triangle, d);
        for (size_t i = 0; i < rows; i++) {
            forms[first + i] =
                cb_reals_dot(cb_reals_at(noise->tile, i * d), cb_reals_at(z, i * d), d);
        }
    }
    noise->done += noise->share;
}

void cb_sample_diagonal_forms(const cb_sample_noise *noise, const double *snapshot, double *forms) {
    const size_t d = noise->building->eigenbasis->dimension;
    const double *lambda = noise->building->eigenbasis->lambda;
    for (cb_band_row at = cb_first_row(noise->layout); at.row < d; cb_next_row(&at)) {
        noise->diagonal[at.row] =
            2 * snapshot[at.diagonal] * entry_scale(noise, lambda + at.row, 0);
    }
    for (size_t i = 0; i < noise->sample.rows; i++) {
        cb_reals_get(cb_reals_at(noise->sample.z, i * d), d, noise->row);
        for (size_t j = 0; j < d; j++) {
            noise->row[j] *= noise->row[j];
        }
        forms[i] = cb_dot(noise->row, noise->diagonal, d);
    }
}

static void clear_triangle(const cb_sample_noise *noise) {
    const size_t d = noise->building->eigenbasis->dimension;
    memset(noise->row, 0, d * sizeof *noise->row);
    for (size_t j = 0; j < d; j++) {
        cb_reals_set(cb_reals_at(noise->triangle, j * (d + 1)), 1, noise->row, d - j);
    }
}

/* L⁻¹ of the sum of the ranks' triangles. */
static void sum_triangles(const cb_sample_noise *noise, double *snapshot) {
    const size_t d = noise->building->eigenbasis->dimension;
    const double *lambda = noise->building->eigenbasis->lambda;
    for (cb_band_row at = cb_first_row(noise->layout); at.row < d; cb_next_row(&at)) {
        double *entries = snapshot + at.diagonal;
        cb_reals_get(cb_reals_at(noise->triangle, at.row * (d + 1)), d - at.row, entries);
        for (size_t k = 0; k < d - at.row; k++) {
            entries[k] *= 2 * entry_scale(noise, lambda + at.row, k);
        }
    }
    cb_sum(noise->building->context, snapshot, noise->length);
}

void cb_sample_image(cb_sample_noise *noise, const double *forms, double *snapshot) {
    const size_t d = noise->building->eigenbasis->dimension;
    clear_triangle(noise);
    for (cb_tiles tiles = sample_tiles(noise); cb_next_tile(&tiles);) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_building_report(noise->building, CB_STAGE_SNAPSHOTS,
                           noise->done + noise->share * tiles.done);
        /* Rows of a positive form fill the tile from its start, and the others from its end. */
        size_t positive = 0;
        size_t others = rows;
        for (size_t i = first; i < first + rows; i++) {
            const size_t place = forms[i] > 0 ? positive++ : --others;
            const cb_reals row = cb_reals_at(noise->tile, place * d);
            cb_reals_copy(row, cb_reals_at(noise->sample.z, i * d), d);
            cb_reals_scale(row, sqrt(fabs(forms[i])), d, 1);
        }
        cb_reals_add_squares(noise->tile, positive, 1, noise->triangle, d);
        cb_reals_add_squares(cb_reals_at(noise->tile, others * d), rows - others, -1,
                             noise->triangle, d);
    }
    noise->done += noise->share;
    sum_triangles(noise, snapshot);
}

void cb_held_out_image(const cb_sample_noise *noise, double *snapshot) {
    const cb_eigenbasis *eigenbasis = noise->building->eigenbasis;
    const cb_system *test = eigenbasis->system->test;
    clear_triangle(noise);
    for (cb_tiles tiles =
             cb_building_tiles(noise->building, CB_STAGE_HELD_OUT_SNAPSHOT, test->stored.count);
         cb_next_tile(&tiles);) {
        const size_t first = tiles.first;
        const size_t rows = tiles.rows;
        cb_building_report(noise->building, CB_STAGE_HELD_OUT_SNAPSHOT, tiles.done);
        for (size_t i = 0; i < rows; i++) {
            cb_eigenbasis_load(eigenbasis, test, first + i, 1, i);
        }
        cb_eigenbasis_rotate(eigenbasis, rows, noise->tile);
        cb_reals_add_squares(noise->tile, rows, 1, noise->triangle, eigenbasis->dimension);
    }
    sum_triangles(noise, snapshot);
}
