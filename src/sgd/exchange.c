#include "sgd/exchange.h"

#include "sgd/gradient.h"
#include "sgd/sums.h"
#include "sgd/update.h"

/* With no other rank to hear from, each repeat moves while its vectors are still in cache. */
static cb_step_end step_alone(cb_block *block, cb_wishes wishes) {
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        double *sums =
            block->in_place ? cb_error_at(block, repeat * cb_block_width(block)) : block->sums;
        for (int64_t step = block->step; step < block->step + block->feed.turn; step++) {
            cb_add_batch(block, repeat, sums);
            cb_update_repeat(block, repeat, step, sums);
        }
    }
    return wishes.pause ? CB_STEP_PAUSED : CB_STEP_TAKEN;
}

static cb_step_end step_together(cb_block *block, cb_wishes wishes) {
    if (!cb_add_batches(block, wishes.may_abandon)) {
        return CB_STEP_ABANDONED;
    }
    const bool paused = cb_sum_repeats(block, wishes.pause);
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_update_repeat(block, repeat, block->step, block->sums + repeat * cb_repeat_size(block));
    }
    return paused ? CB_STEP_PAUSED : CB_STEP_TAKEN;
}

/* A long step may be abandoned, so even on a lone rank no repeat moves before all have their sums.
 * That changes no bit. */
const cb_exchange *cb_choose_exchange(const cb_block *block) {
    static const cb_exchange none = {.step = step_alone};
    static const cb_exchange synchronous = {.sums_all_repeats = true, .step = step_together};
    if (block->method->delay || block->method->local > 0) {
        return block->method->delay ? &cb_delayed_exchange : &cb_local_exchange;
    }
    const bool is_short = block->in_place || !cb_is_long(block, (double)cb_largest_batch(block) *
                                                                    cb_work_of_row(block));
    return block->engine->context->ranks == 1 && is_short ? &none : &synchronous;
}
