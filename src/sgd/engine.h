/* The engine: what all blocks on one system share, which is the kernel and the sampler's tables. */
#ifndef CB_SGD_ENGINE_H
#define CB_SGD_ENGINE_H

#include "kernels/kernel.h"
#include "sgd/sampler.h"
#include "theory/stats.h"

typedef struct cb_engine {
    cb_context *context;
    const cb_system *system;
    const cb_stats *stats;
    const cb_kernel *kernel;
    cb_sampler sampler;

    /* The system's view of its columns. Scales that are all alike become `scale`, which costs a
     * step nothing. */
    cb_column_view view;
    double scale;

    size_t outputs;    /* 1 when planted */
    size_t stride;     /* from one vector of a block to the next */
    size_t cache_rows; /* rows that stay in cache between their products and their sum */
    size_t tile_rows;  /* rows that go through one GEMM; 0 for sparse rows */
    size_t ahead;      /* rows between the one in use and the one being prefetched */
    cb_pool pool;
} cb_engine;

static inline bool cb_has_column_view(const cb_engine *engine) {
    return engine->view.offsets != NULL || engine->view.scales != NULL;
}

/* w = e + this, and a row's residual is xᵀe + the next. Both are 0 when planted. */
static inline double cb_solution_at(const cb_engine *engine, size_t output, size_t column) {
    const cb_system *system = engine->system;
    return system->outputs > 0 ? engine->stats->solution[output * system->columns + column] : 0;
}

static inline double cb_residual_at(const cb_engine *engine, size_t row, size_t output) {
    return engine->system->outputs > 0 ? engine->stats->residuals[row * engine->outputs + output]
                                       : 0;
}

/* Collective. The kernel called `name`, or for NULL the best that every rank can run. */
cb_status cb_choose_kernel(cb_context *context, const char *name, const cb_kernel **kernel);

/* Collective. The context, the system and the stats must outlive the engine. */
cb_status cb_engine_create(cb_context *context, const cb_system *system, const cb_stats *stats,
                           cb_sampling sampling, const cb_kernel *kernel, cb_engine **engine);

/* Local. */
void cb_engine_free(cb_engine **engine);

#endif
