/* A whole kernel, written once. A kernel's file sets its vector width (see vector.h), includes
 * this, and is compiled for its instruction set:
 *
 *     const cb_kernel cb_some_kernel = CB_KERNEL_CALLED("some");
 */
#ifndef CB_KERNELS_TEMPLATE_H
#define CB_KERNELS_TEMPLATE_H

#include "kernels/dense.h"
#include "kernels/sparse.h"

/* Each is a function of its own, since GCC gives out the registers of a larger one badly. */
#define DEFINE_PASS(which, name, type, depth)                                                      \
    __attribute__((noinline)) static void which##_##name##_##depth(                                \
        const cb_picks *picks, part fetched, const double *in, size_t stride, double *out) {       \
        which##_rows(type, depth, picks, fetched, in, stride, out);                                \
    }
#define NAME_PASS(which, name, type, depth) which##_##name##_##depth,

#define UP_TO_3(each, ...) each(__VA_ARGS__, 1) each(__VA_ARGS__, 2) each(__VA_ARGS__, 3)
#define UP_TO_5(each, ...) UP_TO_3(each, __VA_ARGS__) each(__VA_ARGS__, 4) each(__VA_ARGS__, 5)

#define DEFINE_PASSES(which, adds, name, type, depths)                                             \
    depths(DEFINE_PASS, which, name, type) static void which##_##name(                             \
        const cb_picks *picks, const double *in, size_t count, size_t stride, double *out) {       \
        static pass *const passes[] = {depths(NAME_PASS, which, name, type)};                      \
        over_vectors(adds, passes, sizeof passes / sizeof *passes, picks, in, count, stride, out); \
    }

#define DEFINE_ROW_FUNCTIONS(name, type, depths)                                                   \
    DEFINE_PASSES(dot, false, name, type, depths)                                                  \
    DEFINE_PASSES(add, true, name, type, depths)                                                   \
    static void gather_##name(const cb_picks *picks, const cb_column_view *view, double *tile) {   \
        gather_rows(type, picks, view, tile);                                                      \
    }

DEFINE_ROW_FUNCTIONS(bytes, CB_ROWS_BYTE, UP_TO_5)
DEFINE_ROW_FUNCTIONS(floats, CB_ROWS_FLOAT, UP_TO_3)
DEFINE_ROW_FUNCTIONS(doubles, CB_ROWS_DOUBLE, UP_TO_3)

/* The first `count` values at an address, then zeros. */
SPECIALISED lanes load_some(const double *values, size_t count) {
    lanes loaded = {0};
    UNROLLED for (size_t lane = 0; lane < LANES; lane++) {
        loaded[lane] = lane < count ? values[lane] : 0;
    }
    return count == LANES ? load(values) : loaded;
}

SPECIALISED void store_some(double *values, lanes stored, size_t count) {
    if (count == LANES) {
        store(values, stored);
        return;
    }
    for (size_t lane = 0; lane < count; lane++) {
        values[lane] = stored[lane];
    }
}

/* `apply` for `count` columns from column `j`; gives the terms of offsets · scaled. */
SPECIALISED lanes apply_lanes(cb_column_view view, double total, size_t j, size_t count,
                              double *sum, double *vector, double *scaled) {
    const lanes zero = {0};
    const lanes offsets = view.offsets != NULL ? load_some(view.offsets + j, count) : zero;
    const lanes scales = view.scales != NULL ? load_some(view.scales + j, count) : zero + 1;
    lanes change = load_some(sum + j, count);
    if (view.offsets != NULL) {
        change -= total * offsets;
    }
    const lanes moved = load_some(vector + j, count) + change * scales;
    store_some(sum + j, zero, count);
    store_some(vector + j, moved, count);
    if (view.scales != NULL) {
        store_some(scaled + j, moved * scales, count);
    }
    return view.offsets != NULL ? offsets * (moved * scales) : zero;
}

static double apply(const cb_column_view *shared_view, double total, double *sum, double *vector,
                    double *scaled) {
    const cb_column_view view = *shared_view; /* so that its tests leave the loop */
    lanes shift = {0};
    size_t j = 0;
    for (; j + LANES <= view.columns; j += LANES) {
        shift += apply_lanes(view, total, j, LANES, sum, vector, scaled);
    }
    if (j < view.columns) {
        shift += apply_lanes(view, total, j, view.columns - j, sum, vector, scaled);
    }
    return sum_of_lanes(shift);
}

#define CB_KERNEL_CALLED(its_name)                                                                 \
    {                                                                                              \
        .name = (its_name),                                                                        \
        .for_rows = {[CB_ROWS_BYTE] = {dot_bytes, add_bytes, gather_bytes},                        \
                     [CB_ROWS_FLOAT] = {dot_floats, add_floats, gather_floats},                    \
                     [CB_ROWS_DOUBLE] = {dot_doubles, add_doubles, gather_doubles},                \
                     [CB_ROWS_SPARSE] = {cb_sparse_dot, cb_sparse_add, NULL}},                     \
        .apply = apply,                                                                            \
    }

#endif
