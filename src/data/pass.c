/* Many vectors share dense tiles and GEMM. Few vectors, and sparse rows always, go over the rows as
 * they are stored, with the preprocessing moved to the vectors. */
#include "data/pass.h"

#include "data/sparse_products.h"
#include "kernels/registry.h"

#include <cblas.h>
#include <string.h>

enum {
    CACHED_VALUES = 32768, /* doubles that stay in L2 between their two products */
    MOST_TILE_ROWS = 512,
    STRIP_COLUMNS = 256,
    KERNEL_ROWS = 8,
    GEMM_VECTORS = 32,          /* with fewer, products alone do not repay the making of a tile */
    GEMM_PAIRS = 11,            /* the same for products with their images */
    SPARSE_PRODUCTS = 1 << 17,  /* so many at a time that one wide vector has the cache to itself */
    MOST_INTERLEAVED = 1 << 22, /* values, in each of two copies */
    AHEAD = 4,
    CACHE_LINE = 64,
    PAST_THE_END = 2 * AHEAD /* row numbers that the kernels read in order to prefetch */
};

static const double HARMLESS_MEAN2 = 100; /* in mean squared norms: it costs one digit */

static const cb_row_functions *fastest_functions(cb_row_type type) {
    size_t best = 0;
    for (size_t i = 1; cb_kernel_at(i) != NULL; i++) {
        best = cb_kernel_runs_here(i) ? i : best;
    }
    return &cb_kernel_at(best)->for_rows[type];
}

/* A float's mean can dwarf its spread, and products with the stored rows would then lose digits. */
static bool needs_centring_outright(const cb_system *system) {
    if (system->stored.type != CB_ROWS_FLOAT || system->offsets == NULL) {
        return false;
    }
    double mean2 = 0;
    for (size_t j = 0; j < system->stored.columns; j++) {
        mean2 += cb_shared_entry(system, j) * cb_shared_entry(system, j);
    }
    double norms2 = 0;
    for (size_t i = 0; system->norms2 != NULL && i < system->stored.count; i++) {
        norms2 += system->norms2[i] / (cb_row_scale(system, i) * cb_row_scale(system, i));
    }
    return !(mean2 * (double)system->stored.count < HARMLESS_MEAN2 * norms2);
}

static bool suits_kernels(const cb_pass *pass, size_t width, bool with_images) {
    const bool are_few = width < (with_images ? GEMM_PAIRS : GEMM_VECTORS);
    return pass->system->stored.type == CB_ROWS_SPARSE || (are_few && !pass->centres_outright);
}

static size_t padded(size_t width) {
    return (width + CB_SPARSE_LANES - 1) / CB_SPARSE_LANES * CB_SPARSE_LANES;
}

cb_pass cb_pass_take(cb_pool *pool, const cb_system *system, size_t width) {
    const size_t n = system->columns;
    cb_pass pass = {.system = system,
                    .spacing = n,
                    .stored_rows = KERNEL_ROWS,
                    .centres_outright = needs_centring_outright(system)};
    if (system->stored.type == CB_ROWS_SPARSE) {
        pass.stored_rows = cb_between(1, SPARSE_PRODUCTS / width, system->stored.count + 1);
        if (width > 1 && padded(width) * n <= MOST_INTERLEAVED) {
            pass.interleaved = CB_TAKE(pool, double, 2 * padded(width) * n);
        }
    } else if (!suits_kernels(&pass, width, true)) {
        /* GEMM copies all the vectors for each tile, so many of them want a taller one. */
        pass.tile_rows =
            cb_between(1, CACHED_VALUES * cb_smaller(width, GEMM_VECTORS) / n, MOST_TILE_ROWS);
        pass.tile = CB_TAKE(pool, double,
                            cb_larger(pass.tile_rows * n, (size_t)MOST_TILE_ROWS * STRIP_COLUMNS));
    }
    pass.functions = fastest_functions(system->stored.type);
    pass.raw = CB_TAKE(pool, double, (pass.stored_rows * padded(width)));
    pass.scaled = CB_TAKE(pool, double, (system->scales == NULL ? 0 : width) * n);
    pass.shifts = CB_TAKE(pool, double, width);
    pass.totals = CB_TAKE(pool, double, width);
    const size_t tile_rows = pass.tile_rows > 0 ? MOST_TILE_ROWS : 0;
    pass.products = CB_TAKE(pool, double, (cb_larger(tile_rows, pass.stored_rows) * width));
    return pass;
}

typedef struct job {
    const double *vectors;
    size_t spacing;
    cb_visitor *visit;
    void *user;
    double *images;
    size_t lanes; /* of vectors and images that are interleaved, or else 0 */
} job;

static void run_tile(const cb_pass *pass, const job *j, const cb_products *products) {
    const int n = (int)pass->system->columns;
    const int rows = (int)products->rows;
    const int width = (int)products->width;
    const double *tile = cb_system_tile(pass->system, products->first, products->rows, pass->tile);
    if (width == 1) { /* GEMM would copy the tile first */
        cblas_dgemv(CblasRowMajor, CblasNoTrans, rows, n, 1, tile, n, j->vectors, 1, 0,
                    products->values, 1);
    } else {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, width, n, 1, tile, n, j->vectors,
                    (int)j->spacing, 0, products->values, width);
    }
    if (j->visit != NULL) {
        j->visit(j->user, products);
    }
    if (j->images != NULL && width == 1) {
        cblas_dgemv(CblasRowMajor, CblasTrans, rows, n, 1, tile, n, products->values, 1, 1,
                    j->images, 1);
    } else if (j->images != NULL) {
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, n, rows, 1, products->values,
                    width, tile, n, 1, j->images, n);
    }
}

static void widen_strip(const cb_system *system, size_t row, size_t first, size_t count,
                        double *restrict strip) {
    const size_t at = row * system->stored.columns + first;
    const float *floats = (const float *)system->stored.values + at;
    const uint8_t *bytes = (const uint8_t *)system->stored.values + at;
    const bool is_float = system->stored.type == CB_ROWS_FLOAT;
    const size_t size = cb_row_value_size(system->stored.type);
    const size_t ahead = cb_smaller(row + AHEAD, system->stored.count - 1) * system->stored.columns;
    for (size_t k = 0; k < count * size; k += CACHE_LINE) {
        __builtin_prefetch((const char *)system->stored.values + (ahead + first) * size + k);
    }
    for (size_t k = 0; k < count; k++) {
        strip[k] = (is_float ? (double)floats[k] : bytes[k]) -
                   (system->offsets != NULL ? system->offsets[first + k] : 0);
    }
    for (size_t k = 0; system->scales != NULL && k < count; k++) {
        strip[k] *= system->scales[first + k];
    }
}

/* Products alone need no whole rows, so a tile of long ones is made in strips that stay in cache.
 */
static void run_strips(const cb_pass *pass, const job *j, const cb_products *products) {
    const cb_system *system = pass->system;
    const size_t stored = system->stored.columns;
    const size_t width = products->width;
    for (size_t k = 0; k < products->rows * width; k++) {
        products->values[k] = system->intercept ? j->vectors[k % width * j->spacing + stored] : 0;
    }
    for (size_t first = 0; first < stored; first += STRIP_COLUMNS) {
        const size_t count = cb_smaller(stored - first, STRIP_COLUMNS);
        for (size_t i = 0; i < products->rows; i++) {
            widen_strip(system, products->first + i, first, count, pass->tile + i * count);
        }
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)products->rows, (int)width,
                    (int)count, 1, pass->tile, (int)count, j->vectors + first, (int)j->spacing, 1,
                    products->values, (int)width);
    }
    for (size_t k = 0; system->row_scales != NULL && k < products->rows * width; k++) {
        products->values[k] *= system->row_scales[products->first + k / width];
    }
    if (j->visit != NULL) {
        j->visit(j->user, products);
    }
}

static void multiply(const cb_pass *pass, const job *j, const cb_picks *picks, size_t width) {
    const size_t first = picks->numbers[0];
    if (j->lanes > 0) {
        cb_multiply_sparse(picks->rows, first, picks->count, j->vectors, j->lanes, pass->raw);
    } else if (picks->rows->type == CB_ROWS_SPARSE) {
        for (size_t k = 0; k < width; k++) {
            cb_multiply_sparse(picks->rows, first, picks->count, j->vectors + k * j->spacing, 1,
                               pass->raw + k * picks->count);
        }
    } else {
        pass->functions->dot(picks, j->vectors, width, j->spacing, pass->raw);
    }
}

static void accumulate(const cb_pass *pass, const job *j, const cb_picks *picks, size_t width) {
    const size_t first = picks->numbers[0];
    const size_t n = pass->system->columns;
    if (j->lanes > 0) {
        cb_accumulate_sparse(picks->rows, first, picks->count, pass->raw, j->lanes, j->images);
    } else if (picks->rows->type == CB_ROWS_SPARSE) {
        for (size_t k = 0; k < width; k++) {
            cb_accumulate_sparse(picks->rows, first, picks->count, pass->raw + k * picks->count, 1,
                                 j->images + k * n);
        }
    } else {
        pass->functions->add(picks, pass->raw, width, n, j->images);
    }
}

static void run_stored(const cb_pass *pass, const job *j, const cb_products *products) {
    const cb_system *system = pass->system;
    const size_t width = products->width;
    size_t numbers[KERNEL_ROWS + PAST_THE_END]; /* of sparse rows, only the first counts */
    for (size_t i = 0; i < CB_LENGTH(numbers); i++) {
        numbers[i] = cb_smaller(products->first + i, system->stored.count - 1);
    }
    const cb_picks picks = {&system->stored, numbers, products->rows, AHEAD};
    const size_t next_row = j->lanes > 0 ? j->lanes : 1;
    const size_t next_vector = j->lanes > 0 ? 1 : picks.count;
    multiply(pass, j, &picks, width);
    for (size_t i = 0; i < picks.count; i++) {
        const double scale = cb_row_scale(system, products->first + i);
        for (size_t k = 0; k < width; k++) {
            products->values[i * width + k] =
                (pass->raw[i * next_row + k * next_vector] + pass->shifts[k]) * scale;
        }
    }
    if (j->visit != NULL) {
        j->visit(j->user, products);
    }
    if (j->images == NULL) {
        return;
    }
    for (size_t i = 0; i < picks.count; i++) {
        const double scale = cb_row_scale(system, products->first + i);
        for (size_t k = 0; k < width; k++) {
            const double factor = products->values[i * width + k] * scale;
            pass->raw[i * next_row + k * next_vector] = factor;
            pass->totals[k] += factor;
        }
    }
    accumulate(pass, j, &picks, width);
}

static void interleave(const cb_pass *pass, size_t width, job *j) {
    const size_t n = pass->system->columns;
    j->lanes = padded(width);
    for (size_t column = 0; column < n; column++) {
        for (size_t k = 0; k < j->lanes; k++) {
            pass->interleaved[column * j->lanes + k] =
                k < width ? j->vectors[k * j->spacing + column] : 0;
        }
    }
    j->vectors = pass->interleaved;
    j->images = j->images == NULL ? NULL : pass->interleaved + n * j->lanes;
}

static void separate(const job *j, size_t width, size_t n, double *images) {
    for (size_t column = 0; column < n; column++) {
        for (size_t k = 0; k < width; k++) {
            images[k * n + column] = j->images[column * j->lanes + k];
        }
    }
}

/* Moves the preprocessing from the rows to the vectors, and returns those to multiply by. */
static const double *enter_view(const cb_pass *pass, const double *vectors, size_t width) {
    const cb_system *system = pass->system;
    const size_t n = system->columns;
    for (size_t k = 0; k < width; k++) {
        const double *vector = vectors + k * pass->spacing;
        double shift = 0;
        for (size_t j = 0; cb_has_shared_row(system) && j < n; j++) {
            shift += cb_shared_entry(system, j) * vector[j];
        }
        for (size_t j = 0; system->scales != NULL && j < system->stored.columns; j++) {
            pass->scaled[k * n + j] = system->scales[j] * vector[j];
        }
        pass->shifts[k] = shift;
        pass->totals[k] = 0;
    }
    return system->scales == NULL ? vectors : pass->scaled;
}

/* Applies to the images the preprocessing that the stored rows lack. */
static void leave_view(const cb_pass *pass, size_t width, double *images) {
    const cb_system *system = pass->system;
    for (size_t k = 0; k < width; k++) {
        double *image = images + k * system->columns;
        for (size_t j = 0; system->scales != NULL && j < system->stored.columns; j++) {
            image[j] *= system->scales[j];
        }
        for (size_t j = 0; cb_has_shared_row(system) && j < system->columns; j++) {
            image[j] += pass->totals[k] * cb_shared_entry(system, j);
        }
    }
}

void cb_pass_run(const cb_pass *pass, const double *vectors, size_t width, cb_visitor *visit,
                 void *user, double *images) {
    const cb_system *system = pass->system;
    const size_t n = system->columns;
    const bool stored = suits_kernels(pass, width, images != NULL);
    const bool in_strips = images == NULL && width >= GEMM_VECTORS && n / 4 > STRIP_COLUMNS &&
                           system->stored.type != CB_ROWS_DOUBLE;
    const size_t at_a_time = stored      ? pass->stored_rows
                             : in_strips ? MOST_TILE_ROWS
                                         : pass->tile_rows;
    const double *operands = stored ? enter_view(pass, vectors, width) : vectors;
    job j = {operands, operands == vectors ? pass->spacing : n, visit, user, images, 0};
    if (pass->interleaved != NULL && width > 1) {
        interleave(pass, width, &j);
    }
    if (images != NULL) {
        memset(j.images, 0, cb_larger(width, j.lanes) * n * sizeof *images);
    }
    for (size_t first = 0; first < system->stored.count; first += at_a_time) {
        const size_t rows = cb_smaller(system->stored.count - first, at_a_time);
        const cb_products products = {first, rows, width, pass->products};
        (stored ? run_stored : in_strips ? run_strips : run_tile)(pass, &j, &products);
    }
    if (images != NULL && j.lanes > 0) {
        separate(&j, width, n, images);
    }
    if (images != NULL && stored) {
        leave_view(pass, width, images);
    }
    for (size_t k = 0; images != NULL && k < width; k++) {
        cblas_dscal((int)n, 1 / (double)system->rows, images + k * n, 1);
    }
}

void cb_add_squares(void *sum, const cb_products *products) {
    const int count = (int)(products->rows * products->width);
    *(double *)sum += cblas_ddot(count, products->values, 1, products->values, 1);
}

void cb_subtract_y(void *system, const cb_products *products) {
    const double *y = ((const cb_system *)system)->y + products->first * products->width;
    for (size_t k = 0; k < products->rows * products->width; k++) {
        products->values[k] -= y[k];
    }
}
