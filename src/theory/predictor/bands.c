#include "theory/predictor/bands.h"

static const double BAND_RATIO = 3.9; /* of the largest eigenvalue in a band to the least */

cb_forms cb_forms_take(cb_pool *pool, const cb_eigenbasis *eigenbasis,
                       const cb_couplings *couplings) {
    const size_t rows = CB_ROTATED_ROWS;
    cb_forms forms = {.eigenbasis = eigenbasis, .couplings = couplings};
    forms.z = cb_reals_take(pool, eigenbasis->is_single, rows * eigenbasis->dimension);
    forms.values = CB_TAKE(pool, double, (rows * (eigenbasis->dimension + couplings->count)));
    forms.products = cb_reals_take(pool, eigenbasis->is_single, rows * CB_SNAPSHOTS * CB_BAND_ROWS);
    return forms;
}

void cb_forms_find(const cb_forms *forms, size_t rows) {
    const size_t d = forms->eigenbasis->dimension;
    const size_t order = d + forms->couplings->count;
    cb_eigenbasis_rotate(forms->eigenbasis, rows, forms->z);
    for (size_t i = 0; i < rows; i++) {
        double *squares = forms->values + i * order;
        cb_reals_get(cb_reals_at(forms->z, i * d), d, squares);
        for (size_t j = 0; j < d; j++) {
            squares[j] *= squares[j];
        }
    }
    double *values = forms->values + d;
    for (size_t b = 0; b < forms->couplings->band_count; b++) {
        const cb_band *band = &forms->couplings->bands[b];
        cb_reals_multiply(cb_reals_at(forms->z, band->column), rows, d, band->rounded,
                          band->count * band->rows, band->width, forms->products);
        for (size_t i = 0; i < rows; i++) {
            const cb_reals z = cb_reals_at(forms->z, i * d + band->first);
            for (size_t k = 0; k < band->count; k++) {
                const cb_reals product =
                    cb_reals_at(forms->products, (i * band->count + k) * band->rows);
                values[i * order + k] = 2 * cb_reals_dot(product, z, band->rows);
            }
        }
        values += band->count;
    }
}

size_t cb_bands_cut(const cb_eigenbasis *eigenbasis, cb_couplings *couplings) {
    const size_t d = eigenbasis->dimension;
    size_t length = 0;
    for (size_t first = 0, end = 1; first < d; first = end++) {
        while (end < cb_smaller(d, first + CB_BAND_ROWS) &&
               eigenbasis->lambda[end] * BAND_RATIO > eigenbasis->lambda[first]) {
            end++;
        }
        cb_band *band = &couplings->bands[couplings->band_count++];
        *band = (cb_band){.first = first,
                          .rows = end - first,
                          .column = first,
                          .width = d - first,
                          .offset = length};
        length += cb_band_size(band);
    }
    return length;
}
