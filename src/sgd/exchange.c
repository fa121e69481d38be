#include "sgd/exchange.h"

#include "base/collective.h"
#include "sgd/gradient.h"
#include "sgd/update.h"

#include <string.h>

/* In entries of a row against one vector, which take from 0.1 to 1 ns each. */
static const double LONG_STEP = 0x1p30;
static const double BETWEEN_LISTENING = 0x1p28;

/* The same on every rank. The constants stand for drawing and weighing the row. */
static double work_of_row(const cb_block *block) {
    const cb_rows *rows = &block->engine->system->stored;
    const size_t entries =
        rows->type == CB_ROWS_SPARSE ? cb_smaller(rows->columns, 4096) : rows->columns;
    return (double)cb_block_width(block) * (double)(entries + 16) + 128;
}

static bool is_long(const cb_block *block, int64_t batch) {
    return (double)batch * (double)block->repeats * work_of_row(block) >
           LONG_STEP * block->engine->context->ranks;
}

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

static void sum_over_ranks(cb_block *block, double *values, size_t count) {
    const cb_context *context = block->engine->context;
    if (context->ranks == 1) {
        return;
    }
    double start = cb_clock();
    if (block->time_waiting) {
        MPI_Barrier(context->comm);
        const double all_here = cb_clock();
        block->times.wait_seconds += all_here - start;
        start = all_here;
    }
    cb_sum(context, values, count);
    block->times.allreduce_seconds += cb_clock() - start;
}

/* Adds the batches of all repeats, and stops now and then to hear whether any rank has a signal.
 * If so it clears the sums and returns false. A rank that is done listens on until all are. */
static bool add_long_batches(cb_block *block, size_t repeat_size) {
    const double rows_between = BETWEEN_LISTENING / work_of_row(block);
    for (size_t repeat = 0;;) {
        for (double rows = 0; repeat < block->repeats && rows < rows_between;) {
            const cb_piece piece = cb_add_piece(block, repeat, block->sums + repeat * repeat_size);
            rows += (double)piece.count + 1;
            repeat += piece.ends_batch;
        }
        double busy_and_signalled[] = {repeat < block->repeats,
                                       cb_is_signalled(block->engine->context)};
        sum_over_ranks(block, busy_and_signalled, 2);
        if (busy_and_signalled[0] == 0) {
            return true;
        }
        if (busy_and_signalled[1] > 0) {
            memset(block->sums, 0, block->repeats * repeat_size * sizeof *block->sums);
            return false;
        }
    }
}

static cb_step_end step_together(cb_block *block, cb_wishes wishes) {
    const size_t repeat_size = cb_block_width(block) * block->engine->stride;
    if (!wishes.may_abandon || !is_long(block, block->batch)) {
        for (size_t repeat = 0; repeat < block->repeats; repeat++) {
            cb_add_batch(block, repeat, block->sums + repeat * repeat_size);
        }
    } else if (!add_long_batches(block, repeat_size)) {
        return CB_STEP_ABANDONED;
    }
    double *pauses = block->sums + block->repeats * repeat_size;
    *pauses = wishes.pause;
    sum_over_ranks(block, block->sums, block->repeats * repeat_size + 1);
    const bool paused = *pauses > 0;
    *pauses = 0;
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_update_repeat(block, repeat, block->step, block->sums + repeat * repeat_size);
    }
    return paused ? CB_STEP_PAUSED : CB_STEP_TAKEN;
}

/* A long step may be abandoned, so even on a lone rank no repeat moves before all have their sums.
 * That changes no bit. */
const cb_exchange *cb_choose_exchange(const cb_block *block) {
    static const cb_exchange none = {.step = step_alone};
    static const cb_exchange synchronous = {.sums_all_repeats = true, .step = step_together};
    const bool is_short = block->in_place || !is_long(block, cb_largest_batch(block));
    return block->engine->context->ranks == 1 && is_short ? &none : &synchronous;
}
