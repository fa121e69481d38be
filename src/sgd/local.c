/* `local=K`: a round of K steps that each worker takes alone, and one allreduce.
 *
 * A rank's workers take their rounds one after another, on one copy of the errors. No repeat moves
 * before the allreduce, so a long round can be abandoned. */
#include "sgd/gradient.h"
#include "sgd/sums.h"
#include "sgd/update.h"

#include <string.h>

/* How a round listens for a signal. */
typedef struct listening {
    bool is_on;
    double of_row; /* the work */
    double of_update;
    double of_start;
    double unheard;
} listening;

static listening listening_for(const cb_block *block, bool may_abandon) {
    const cb_method *method = block->method;
    const double pass = (double)cb_repeat_size(block);
    const size_t directions = block->preconditioner != NULL ? block->preconditioner->count : 0;
    listening ear = {.of_row = cb_work_of_row(block),
                     .of_update = block->in_place ? 0 : pass * (double)(4 + directions),
                     .of_start = 4 * pass};
    const double of_step = (double)block->batch * ear.of_row + ear.of_update;
    ear.is_on =
        may_abandon && cb_is_long(block, (double)method->workers *
                                             (ear.of_start + (double)method->local * of_step));
    return ear;
}

/* Returns false if a signal ends the steps. */
static bool take_local_steps(cb_block *block, listening *ear) {
    const size_t copy = block->repeats;
    double *sums =
        block->in_place ? cb_error_at(block, copy * cb_block_width(block)) : block->other_sums;
    const bool is_scheduled = cb_is_scheduled(block->method);
    ear->unheard += ear->of_start;
    for (int64_t step = block->step; step < block->step + block->method->local; step++) {
        if (is_scheduled) {
            cb_set_rates(block, step);
        }
        ear->unheard += ear->of_update;
        for (cb_piece piece = {0}; !piece.ends_batch;) {
            piece = cb_add_piece(block, copy, sums);
            if (ear->is_on &&
                cb_hears_signal(block, &ear->unheard, (double)piece.count * ear->of_row)) {
                memset(sums, 0, cb_repeat_size(block) * sizeof *sums);
                return false;
            }
        }
        cb_update_worker(block, step, sums);
    }
    return true;
}

/* Adds the worker's part of minus the mean displacement to the repeat's sums. */
static void add_displacement(cb_block *block, size_t repeat) {
    const size_t count = cb_repeat_size(block);
    const double share = 1 / (double)block->method->workers;
    const double *restrict start = block->slots[0] + repeat * count;
    const double *restrict end = block->slots[0] + block->repeats * count;
    double *restrict sums = block->sums + repeat * count;
    for (size_t j = 0; j < count; j++) {
        sums[j] += share * (start[j] - end[j]);
    }
}

static bool add_displacements(cb_block *block, bool may_abandon) {
    listening ear = listening_for(block, may_abandon);
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        for (size_t worker = 0; worker < block->feed.shape.own_workers; worker++) {
            cb_start_worker(block, repeat);
            if (!take_local_steps(block, &ear)) {
                return false;
            }
            add_displacement(block, repeat);
        }
    }
    return !ear.is_on || !cb_hears_signal_at_end(block);
}

static cb_step_end take_round(cb_block *block, cb_wishes wishes) {
    const size_t repeat_size = cb_repeat_size(block);
    if (!add_displacements(block, wishes.may_abandon)) {
        memset(block->sums, 0, block->repeats * repeat_size * sizeof *block->sums);
        return CB_STEP_ABANDONED;
    }
    const bool paused = cb_sum_repeats(block, wishes.pause);
    for (size_t repeat = 0; repeat < block->repeats; repeat++) {
        cb_end_round(block, repeat, block->sums + repeat * repeat_size);
    }
    return paused ? CB_STEP_PAUSED : CB_STEP_TAKEN;
}

const cb_exchange cb_local_exchange = {.sums_all_repeats = true, .step = take_round};
