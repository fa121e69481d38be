/* `delay=1`: the sums of one step cross the network while the next batch is computed. */
#include "sgd/sums.h"
#include "sgd/update.h"

/* No bit depends on whether the next step does this, or the end of a call. */
static bool land(cb_block *block) {
    if (!block->has_flight) {
        return false;
    }
    if (block->flight.is_open) {
        const double start = cb_clock();
        cb_end_sum(&block->flight);
        block->times.allreduce_seconds += cb_clock() - start;
    }
    block->has_flight = false;
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_add_to_delayed(block, repeat, block->other_sums + repeat * cb_repeat_size(block));
    }
    double *pauses = block->other_sums + block->repeats * cb_repeat_size(block);
    const bool paused = *pauses > 0;
    *pauses = 0;
    return paused;
}

static void send_off(cb_block *block, bool wants_pause) {
    const cb_context *context = block->engine->context;
    const size_t count = block->repeats * cb_repeat_size(block);
    double *sums = block->sums;
    block->sums = block->other_sums;
    block->other_sums = sums;
    block->has_flight = true;
    sums[count] = wants_pause;
    if (context->ranks > 1) {
        const double start = cb_clock();
        cb_begin_sum(context, sums, count + 1, &block->flight);
        block->times.allreduce_seconds += cb_clock() - start;
    }
}

static cb_step_end step(cb_block *block, cb_wishes wishes) {
    if (!cb_add_batches(block, wishes.may_abandon)) {
        return CB_STEP_ABANDONED;
    }
    const bool paused = land(block);
    send_off(block, wishes.pause);
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_update_by_delayed(block, repeat, block->sums);
    }
    return paused ? CB_STEP_PAUSED : CB_STEP_TAKEN;
}

const cb_exchange cb_delayed_exchange = {
    .vectors = 1, .sums_all_repeats = true, .step = step, .land = land};
