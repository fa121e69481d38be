/* The loop of steps, with its pauses and its timing. */
#include "kernels/subnormals.h"
#include "sgd/block.h"
#include "sgd/update.h"

static const double SECONDS_BETWEEN_ASKING = 1e-3;

/* A step can be shorter than a reading of the clock, so the timer counts steps, and learns how many
 * make a millisecond. */
static bool wants_pause(cb_block *block, const cb_pause *pause, int64_t steps) {
    cb_pause_timer *timer = &block->pause_timer;
    timer->steps_left -= pause != NULL ? steps : 0;
    if (pause == NULL || timer->steps_left > 0) {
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
    return pause->wanted(pause->user, block->step + steps);
}

/* A turn ends where the caller is next asked for a pause, since all repeats must be level there. */
static int64_t next_turn(cb_block *block, int64_t until, const cb_pause *pause) {
    int64_t steps = block->takes_turns ? until - block->step : cb_round_steps(block->method);
    if (block->takes_turns && pause != NULL && steps > block->pause_timer.steps_left) {
        steps = block->pause_timer.steps_left;
    }
    if (steps != block->feed.turn) {
        cb_feed_seek(&block->feed, block->step, steps);
    }
    return steps;
}

bool cb_block_advance(cb_block *block, int64_t until, const cb_pause *pause) {
    const cb_step_times before = block->times;
    const double start = cb_clock();
    const unsigned mode = cb_flush_subnormals();
    const bool is_scheduled = cb_is_scheduled(block->method);
    bool paused = false;
    while (block->step < until && !paused) {
        const int64_t steps = next_turn(block, until, pause);
        const cb_wishes wishes = {wants_pause(block, pause, steps),
                                  pause != NULL && pause->may_abandon};
        const cb_step_end end = block->exchange->step(block, wishes);
        paused = end != CB_STEP_TAKEN;
        if (end == CB_STEP_ABANDONED) {
            cb_feed_seek(&block->feed, block->step, steps);
            break;
        }
        block->step += steps;
        if (is_scheduled) {
            cb_set_rates(block, block->step);
        }
    }
    if (block->exchange->land != NULL) {
        paused |= block->exchange->land(block);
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
