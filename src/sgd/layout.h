/* The inside of a block, for the files of this folder. */
#ifndef CB_SGD_LAYOUT_H
#define CB_SGD_LAYOUT_H

#include "base/collective.h"
#include "data/scores.h"
#include "sgd/engine.h"
#include "sgd/feed.h"
#include "sgd/shape.h"

enum {
    CB_PANEL = 128, /* vectors that are measured at a time, unless one trajectory has more */
    CB_MOST_SLOTS = 3 + CB_MOST_RULE_VECTORS
};

typedef struct cb_wishes {
    bool pause;       /* after the step */
    bool may_abandon; /* a long step, on a signal */
} cb_wishes;

typedef enum cb_step_end {
    CB_STEP_TAKEN,
    CB_STEP_PAUSED,   /* taken, and some rank wants a pause */
    CB_STEP_ABANDONED /* all is as before it, but for the feed */
} cb_step_end;

/* How the ranks' sums become a step. */
typedef struct cb_exchange {
    /* Vectors that stay in flight from step to step. The block saves, drops and budgets them. */
    size_t vectors;
    /* It needs the sums of all repeats at once, and a word after them for the wish to pause. */
    bool sums_all_repeats;
    /* Collective. Takes the steps of one turn of the feed, which is a single step or a round if
     * it sums all repeats. */
    cb_step_end (*step)(cb_block *block, cb_wishes wishes);
    /* Collective, or NULL. Completes what the steps left under way, so that the slots hold all of
     * the state. Returns whether it brought a wish to pause. */
    bool (*land)(cb_block *block);
} cb_exchange;

extern const cb_exchange cb_delayed_exchange;
extern const cb_exchange cb_local_exchange;

/* When next to ask the caller for a pause. */
typedef struct cb_pause_timer {
    int64_t interval; /* steps */
    int64_t steps_left;
    double asked_at;
} cb_pause_timer;

/* Vectors are laid out as repeats × alphas × outputs, each of `stride` doubles. An intercept's
 * coordinate follows the stored columns. Under `local` the errors, `scaled` and `shifts` have one
 * repeat more, which is the copy of the worker whose turn it is. */
struct cb_block {
    const cb_engine *engine;
    const cb_method *method;
    const cb_preconditioner *preconditioner;
    const cb_exchange *exchange;
    cb_schedule schedule;
    int64_t batch; /* of the present step; under `local`, a worker's share */
    double alpha_factor;
    size_t repeats;
    size_t alpha_count;
    double *alphas;
    double *betas;
    double *rates; /* the weight of a row: −alpha / batch if the update is fused, else 1 / batch */
    int64_t step;

    /* All that is saved: the errors e, then the rule's vectors, the exchange's, and an average. */
    double *slots[CB_MOST_SLOTS];
    size_t slot_count;
    double *judged; /* the slot that is measured: the average, or else e */

    double *scaled; /* e ∘ scales; e itself where the view has no scales, or in place */
    double *shifts; /* offsets · scaled; zero in place */
    /* For each vector a weighted sum of stored rows, followed by the sum of their weights if the
     * view needs it. All zero between steps. */
    double *sums;
    double *other_sums; /* under `delay` those in flight, and under `local` a worker's */
    bool has_flight;    /* `other_sums` have yet to join the delayed gradient */
    cb_open_sum flight;
    double *gradients;   /* of one repeat, where the update is not fused; zero between steps */
    double *scratch;     /* one vector beside them */
    double *projections; /* scratch for the preconditioner */
    bool in_place;       /* rows are added straight to e, and there are no sums */
    bool views_rows;     /* in place, through a tile that holds them as the view shows them */
    bool takes_turns;    /* a repeat takes several steps before the next has its turn */

    cb_feed feed;
    double *products;
    double *tile;
    size_t *tile_numbers; /* 0, 1, 2 and so on, to pick its rows by */

    size_t panel;        /* trajectories measured at a time */
    double *coordinates; /* of their vectors, in the eigenbasis */
    double *gathered;    /* a copy of those vectors, */
    double *images;      /* and their gradients, for the noise scale */
    cb_pass pass;        /* over the shard, for that or where there is no eigenbasis */
    cb_scorer scorer;    /* over the held-out rows */

    cb_pause_timer pause_timer;
    bool time_waiting;
    cb_step_times times;
    cb_pool pool;
};

/* The vectors of one repeat. They share its rows. */
static inline size_t cb_block_width(const cb_block *block) {
    return block->alpha_count * block->engine->outputs;
}

/* The doubles of one repeat in a slot. */
static inline size_t cb_repeat_size(const cb_block *block) {
    return cb_block_width(block) * block->engine->stride;
}

/* Of any step, and of one worker. */
static inline int64_t cb_largest_batch(const cb_block *block) {
    return block->method->grow > 0 ? block->schedule.most_batch
                                   : block->schedule.first_batch / cb_batch_unit(block->method);
}

/* Those of this rank; 0 without `local`. */
static inline size_t cb_own_workers(const cb_block *block) {
    return (size_t)(block->method->workers / block->engine->context->ranks);
}

/* Vector number `vector` of the errors. */
static inline double *cb_error_at(const cb_block *block, size_t vector) {
    return block->slots[0] + vector * block->engine->stride;
}

#endif
