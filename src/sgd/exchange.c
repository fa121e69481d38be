#include "sgd/exchange.h"

#include "base/collective.h"
#include "sgd/gradient.h"
#include "sgd/update.h"

/* With no other rank to hear from, each repeat moves while its vectors are still in cache. */
static bool step_alone(cb_block *block, bool wants_pause) {
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        double *sums =
            block->in_place ? cb_error_at(block, repeat * cb_block_width(block)) : block->sums;
        for (int64_t step = block->step; step < block->step + block->feed.turn; step++) {
            cb_add_batch(block, repeat, sums);
            cb_update_repeat(block, repeat, step, sums);
        }
    }
    return wants_pause;
}

static void sum_over_ranks(cb_block *block, size_t count) {
    const cb_context *context = block->engine->context;
    double start = cb_clock();
    if (block->time_waiting) {
        MPI_Barrier(context->comm);
        const double all_here = cb_clock();
        block->times.wait_seconds += all_here - start;
        start = all_here;
    }
    cb_sum(context, block->sums, count);
    block->times.allreduce_seconds += cb_clock() - start;
}

static bool step_together(cb_block *block, bool wants_pause) {
    const size_t repeat_size = cb_block_width(block) * block->engine->stride;
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_add_batch(block, repeat, block->sums + repeat * repeat_size);
    }
    double *wishes = block->sums + block->repeats * repeat_size;
    *wishes = wants_pause;
    sum_over_ranks(block, block->repeats * repeat_size + 1);
    const bool paused = *wishes > 0;
    *wishes = 0;
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_update_repeat(block, repeat, block->step, block->sums + repeat * repeat_size);
    }
    return paused;
}

const cb_exchange *cb_choose_exchange(const cb_engine *engine) {
    static const cb_exchange none = {.step = step_alone};
    static const cb_exchange synchronous = {.sums_all_repeats = true, .step = step_together};
    return engine->context->ranks == 1 ? &none : &synchronous;
}
