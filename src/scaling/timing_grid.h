/* The rank counts, methods and batches that the scale command times. Nothing here is collective. */
#ifndef CB_SCALING_TIMING_GRID_H
#define CB_SCALING_TIMING_GRID_H

#include "scaling/timing.h"
#include "session/session.h"

enum {
    CB_MOST_DOUBLINGS = 64,
    CB_WEAK_SERIES = 3
};

/* Starts zeroed, and must not move. */
typedef struct cb_timing_grid {
    cb_integers rank_counts;
    int64_t most_ranks;
    cb_methods methods;
    bool is_simulated;
    cb_integers batches; /* none until the data is known */
    bool batches_given;
    double rows;
    int64_t weak_shares[CB_WEAK_SERIES];
    int64_t default_ranks[CB_MOST_DOUBLINGS];
    int64_t default_batches[CB_MOST_DOUBLINGS];
} cb_timing_grid;

/* Points of one rank count and method that are to be timed together. */
typedef struct cb_timing_task {
    cb_method method;
    cb_timing_group group;
    int64_t rows_per_rank; /* of a point of weak scaling, which comes alone; else 0 */
    double done;           /* the share of this rank count's points that come before them */
} cb_timing_task;

/* Refuses what a new scale would of its ranks, methods and batches. It needs no data. */
cb_status cb_check_timed_grid(cb_context *context, const cb_options *options);

/* Both record their choice in the result's options. */
cb_status cb_choose_timed_ranks(cb_timing_grid *grid, cb_session *session);
void cb_choose_timed_batches(cb_timing_grid *grid, cb_session *session, const cb_node *data);

/* Tells of the methods, rank counts and batches that do not go together, once the batches are
 * chosen. Fails alike on all ranks if that leaves nothing to time. */
cb_status cb_note_left_out(const cb_timing_grid *grid, cb_context *context);

/* Finds the first points of this rank count that `scale` lacks, if there are any. */
bool cb_next_timing(const cb_timing_grid *grid, const cb_node *scale, int64_t ranks,
                    cb_timing_task *next);

#endif
