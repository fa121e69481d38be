/* The loop of steps: the allreduce, pauses and timing. */
#include "base/collective.h"
#include "kernels/subnormals.h"
#include "sgd/internal.h"

static const double SECONDS_BETWEEN_ASKING = 1e-3;

/* A step can be shorter than a reading of the clock, so the timer counts steps, and learns how many
 * make a millisecond. */
static bool wants_pause(cb_block *block, const cb_pause *pause) {
    cb_pause_timer *timer = &block->pause_timer;
    if (pause == NULL || --timer->steps_left > 0) {
        return false;
    }
    const double now = cb_clock();
    const double took = now - timer->asked_at;
    if (took < SECONDS_BETWEEN_ASKING / 2) {
        timer->interval *= 2;
    } else if (took > SECONDS_BETWEEN_ASKING) {
        timer->interval = 1 + (int64_t)((double)timer->interval * SECONDS_BETWEEN_ASKING / took);
    }
    timer->steps_left = timer->interval;
    timer->asked_at = now;
    return pause->wanted(pause->user, block->step + 1);
}

/* With no other rank to hear from, each repeat moves while its sums are still in cache. */
static bool step_alone(cb_block *block, const cb_pause *pause) {
    const size_t width = cb_block_width(block);
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        if (block->in_place) {
            cb_add_step(block, repeat, block->vectors + repeat * width * block->engine->stride);
        } else {
            cb_add_step(block, repeat, block->sums);
            cb_apply_sums(block, repeat * width, width, block->sums);
        }
    }
    return wants_pause(block, pause);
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

static bool step_together(cb_block *block, const cb_pause *pause) {
    const size_t width = cb_block_width(block);
    const size_t repeat_size = width * block->engine->stride;
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_add_step(block, repeat, block->sums + repeat * repeat_size);
    }
    double *wishes = block->sums + block->repeats * repeat_size;
    *wishes = wants_pause(block, pause);
    sum_over_ranks(block, block->repeats * repeat_size + 1);
    const bool paused = *wishes > 0;
    *wishes = 0;
    cb_apply_sums(block, 0, block->repeats * width, block->sums);
    return paused;
}

bool cb_block_advance(cb_block *block, int64_t until, const cb_pause *pause) {
    const bool alone = block->engine->context->ranks == 1;
    const cb_step_times before = block->times;
    const double start = cb_clock();
    const unsigned mode = cb_flush_subnormals();
    bool paused = false;
    while (block->step < until && !paused) {
        paused = alone ? step_alone(block, pause) : step_together(block, pause);
        block->step++;
    }
    cb_restore_subnormals(mode);
    const double in_mpi = (block->times.wait_seconds - before.wait_seconds) +
                          (block->times.allreduce_seconds - before.allreduce_seconds);
    block->times.compute_seconds += cb_clock() - start - in_mpi;
    return paused;
}

void cb_block_time_waiting(cb_block *block, bool on) {
    block->time_waiting = on;
}

cb_step_times cb_block_take_times(cb_block *block) {
    const cb_step_times times = block->times;
    block->times = (cb_step_times){0};
    return times;
}
