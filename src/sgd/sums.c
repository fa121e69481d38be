#include "sgd/sums.h"

#include "sgd/gradient.h"

#include <string.h>

/* An entry takes from 0.1 to 1 ns. */
static const double LONG_STEP = 0x1p30;
static const double BETWEEN_LISTENING = 0x1p28;

/* The constants stand for drawing and weighing the row. */
double cb_work_of_row(const cb_block *block) {
    const cb_rows *rows = &block->engine->system->stored;
    const size_t entries =
        rows->type == CB_ROWS_SPARSE ? cb_smaller(rows->columns, 4096) : rows->columns;
    return (double)cb_block_width(block) * (double)(entries + 16) + 128;
}

bool cb_is_long(const cb_block *block, double work) {
    return work * (double)block->repeats > LONG_STEP * block->engine->context->ranks;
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

/* Returns whether any rank is busy. A signal counts only then, so finished work is never lost. */
static bool ask_ranks(cb_block *block, bool is_busy, bool *is_signalled) {
    double busy_and_signalled[] = {is_busy, cb_is_signalled(block->engine->context)};
    sum_over_ranks(block, busy_and_signalled, 2);
    *is_signalled = busy_and_signalled[0] > 0 && busy_and_signalled[1] > 0;
    return busy_and_signalled[0] > 0;
}

bool cb_hears_signal(cb_block *block, double *unheard, double work) {
    bool is_signalled = false;
    *unheard += work;
    if (*unheard >= BETWEEN_LISTENING) {
        *unheard = 0;
        ask_ranks(block, true, &is_signalled);
    }
    return is_signalled;
}

bool cb_hears_signal_at_end(cb_block *block) {
    bool is_signalled = false;
    while (ask_ranks(block, false, &is_signalled) && !is_signalled) {
    }
    return is_signalled;
}

static bool add_long_batches(cb_block *block) {
    double unheard = 0;
    for (size_t repeat = 0; repeat < block->repeats;) {
        const cb_piece piece =
            cb_add_piece(block, repeat, block->sums + repeat * cb_repeat_size(block));
        repeat += piece.ends_batch;
        if (cb_hears_signal(block, &unheard, (double)(piece.count + 1) * cb_work_of_row(block))) {
            return false;
        }
    }
    return !cb_hears_signal_at_end(block);
}

bool cb_add_batches(cb_block *block, bool may_abandon) {
    const size_t repeat_size = cb_repeat_size(block);
    if (!may_abandon || !cb_is_long(block, (double)block->batch * cb_work_of_row(block))) {
        for (size_t repeat = 0; repeat < block->repeats; repeat++) {
            cb_add_batch(block, repeat, block->sums + repeat * repeat_size);
        }
    } else if (!add_long_batches(block)) {
        memset(block->sums, 0, block->repeats * repeat_size * sizeof *block->sums);
        return false;
    }
    return true;
}

bool cb_sum_repeats(cb_block *block, bool wants_pause) {
    const size_t count = block->repeats * cb_repeat_size(block);
    block->sums[count] = wants_pause;
    sum_over_ranks(block, block->sums, count + 1);
    const bool paused = block->sums[count] > 0;
    block->sums[count] = 0;
    return paused;
}
