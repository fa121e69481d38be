/* A block of trajectories that advance together, with one allreduce a step, or under `local` a
 * round.
 *
 * A block has one trajectory for each repeat and alpha. The alphas of a repeat share its start and
 * its rows, and both are functions of (seed, repeat, step) alone. How the steps are cut up into
 * calls changes no bit of the result, and nor does a cb_block_get_state, cb_block_set_state round
 * trip. */
#ifndef CB_SGD_BLOCK_H
#define CB_SGD_BLOCK_H

#include "sgd/engine.h"
#include "sgd/observables.h"

/* Local. What a block of this shape would take; it does not read the alphas. */
cb_block_needs cb_block_needs_of(const cb_engine *engine, const cb_block_shape *shape);

/* Collective. The block starts at step 0: from −w* with y, else from a random unit vector.
 * A method's workers must divide the batch, be a multiple of the ranks, and be at most the rows. */
cb_status cb_block_create(const cb_engine *engine, const cb_block_shape *shape, cb_block **block);

/* Local. */
void cb_block_free(cb_block **block);

/* Collective. Steps on to step `until`. If `pause` is given and any rank wants one, the wish rides
 * in the allreduce and all return true after the same step, having taken at least one
 * unless it was abandoned. Under `delay` the wish arrives a step late, and under `local` the block
 * moves by whole rounds. Nothing is in flight once it returns. */
bool cb_block_advance(cb_block *block, int64_t until, const cb_pause *pause);

/* Local. */
int64_t cb_block_step(const cb_block *block);

/* Local, but every rank must do the same. Removes one alpha; the later ones move up. */
void cb_block_drop_alpha(cb_block *block, size_t alpha);

/* Local. The doubles that hold one repeat's state. They mean the same on any number of ranks. */
size_t cb_block_state_size(const cb_block *block);

/* Local. `state` is repeats × cb_block_state_size. */
void cb_block_get_state(const cb_block *block, double *state);
void cb_block_set_state(cb_block *block, int64_t step, const double *state);

/* Local, but every rank must do the same. Puts a barrier before each allreduce, which tells waiting
 * from communicating at the price of a slower step. A delayed allreduce gets none. */
void cb_block_time_waiting(cb_block *block, bool on);

/* Local. The times since the last call. */
cb_step_times cb_block_take_times(cb_block *block);

#endif
