#include "sgd/engine.h"

#include "base/collective.h"
#include "kernels/registry.h"

#include <string.h>

enum {
    CACHED_BYTES =
        8 << 10, /* leaves the first-level cache room for a vector, a sum and more rows */
    TILE_BYTES = 256 << 10, /* within the second level */
    SPARSE_AHEAD = 8,
    LINE_OF_DOUBLES = 8
};

static cb_status refuse_kernel(cb_context *context, const char *name) {
    char names[64] = "";
    for (size_t i = 0; cb_kernel_at(i) != NULL; i++) {
        cb_text_append(names, sizeof names, "%s%s", i > 0 ? ", " : "", cb_kernel_at(i)->name);
    }
    return cb_fail(context, CB_ERROR_INPUT, "--kernel: this build has no kernel '%s'; it has %s",
                   name, names);
}

cb_status cb_choose_kernel(cb_context *context, const char *name, const cb_kernel **kernel) {
    const cb_kernel *best = cb_kernel_at(0);
    const cb_kernel *named = NULL;
    bool named_runs = false;
    for (size_t i = 0; cb_kernel_at(i) != NULL; i++) {
        const bool runs = !cb_any(context, !cb_kernel_runs_here(i));
        best = runs ? cb_kernel_at(i) : best;
        if (name != NULL && strcmp(name, cb_kernel_at(i)->name) == 0) {
            named = cb_kernel_at(i);
            named_runs = runs;
        }
    }
    if (name != NULL && named == NULL) {
        return refuse_kernel(context, name);
    }
    if (name != NULL && !named_runs) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--kernel %s: %s lacks those instructions; the best here is %s", name,
                       context->ranks > 1 ? "the processor of some rank" : "this processor",
                       best->name);
    }
    *kernel = name != NULL ? named : best;
    return CB_OK;
}

static void take_view(cb_engine *engine) {
    const cb_system *system = engine->system;
    engine->view = (cb_column_view){system->stored.columns, system->offsets, system->scales};
    engine->scale = 1;
    if (system->scales == NULL) {
        return;
    }
    for (size_t j = 1; j < system->stored.columns; j++) {
        if (system->scales[j] != system->scales[0]) {
            return;
        }
    }
    engine->scale = system->scales[0];
    engine->view.scales = NULL;
}

/* Long vectors start on a cache line. Padding short ones would swell the allreduce. */
static size_t stride_for(const cb_system *system) {
    const size_t length = system->stored.columns + (system->intercept || system->offsets != NULL);
    const size_t lines = (length + LINE_OF_DOUBLES - 1) / LINE_OF_DOUBLES;
    return lines > LINE_OF_DOUBLES ? lines * LINE_OF_DOUBLES : length;
}

/* How many rows fit in `bytes`, as a multiple of `least` that is at most `most`. */
static size_t rows_within(size_t bytes, size_t row_bytes, size_t least, size_t most) {
    const size_t rows = bytes / (row_bytes > 0 ? row_bytes : 1) / least * least;
    return rows < least ? least : cb_smaller(rows, most);
}

static void fit_to_caches(cb_engine *engine) {
    const cb_rows *rows = &engine->system->stored;
    if (rows->type == CB_ROWS_SPARSE) {
        engine->cache_rows = 64;
        engine->ahead = SPARSE_AHEAD;
        return;
    }
    const size_t row_bytes = rows->columns * cb_row_value_size(rows->type);
    /* Bytes wait on their widening even in the second level, and more of them share each sum. */
    engine->cache_rows =
        rows_within(CACHED_BYTES, row_bytes, rows->type == CB_ROWS_BYTE ? 16 : 4, 32);
    engine->tile_rows = rows_within(TILE_BYTES, rows->columns * sizeof(double), 16, 256);
    engine->ahead = engine->cache_rows;
}

static cb_status set_up(cb_engine *engine, cb_sampling sampling) {
    const cb_system *system = engine->system;
    engine->outputs = system->outputs > 0 ? system->outputs : 1;
    engine->stride = stride_for(system);
    take_view(engine);
    fit_to_caches(engine);
    engine->sampler = cb_sampler_uniform(system->rows, system->first_row, system->stored.count,
                                         sampling == CB_SAMPLING_STRATIFIED);
    engine->sampler.shuffled = sampling == CB_SAMPLING_SHUFFLE;
    if (sampling != CB_SAMPLING_ROW_NORM) {
        return CB_OK;
    }
    return cb_sampler_weigh(engine->context, system->norms2, engine->stats->max_norm2,
                            &engine->pool, &engine->sampler);
}

cb_status cb_engine_create(cb_context *context, const cb_system *system, const cb_stats *stats,
                           cb_sampling sampling, const cb_kernel *kernel, cb_engine **engine) {
    cb_pool pool = {0};
    *engine = CB_TAKE(&pool, cb_engine, 1);
    cb_status status = cb_pool_agree(context, &pool, "the sampler");
    if (*engine == NULL) {
        return status;
    }
    **engine = (cb_engine){
        .context = context, .system = system, .stats = stats, .kernel = kernel, .pool = pool};
    if (status == CB_OK) {
        status = set_up(*engine, sampling);
    }
    if (status != CB_OK) {
        cb_engine_free(engine);
    }
    return status;
}

void cb_engine_free(cb_engine **engine) {
    if (*engine != NULL) {
        cb_pool pool = (*engine)->pool; /* holds the engine itself */
        cb_pool_release(&pool);
        *engine = NULL;
    }
}
