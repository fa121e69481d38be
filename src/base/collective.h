/* Collective operations over a context. All work in place, take counts beyond an int, and make no
 * MPI call on a single rank. Every function here is collective. */
#ifndef CB_BASE_COLLECTIVE_H
#define CB_BASE_COLLECTIVE_H

#include "base/context.h"

#include <stddef.h>
#include <stdint.h>

/* The work of cb_agree. */
cb_status cb_first_failure(cb_context *context, cb_status mine);

/* Makes ranks fail together: all get the status and the message of the lowest rank that failed. */
static inline cb_status cb_agree(cb_context *context, cb_status mine) {
    const cb_status first = cb_first_failure(context, mine);
    /* The same as `first`, but lets an analyser see that this rank's failure is never lost. */
    return first != CB_OK ? first : mine;
}

/* CB_STOPPED on all ranks if a signal has reached any. For the gaps in long work. */
cb_status cb_stop_if_signalled(cb_context *context);

bool cb_any(const cb_context *context, bool mine);

void cb_allreduce(const cb_context *context, void *values, size_t count, MPI_Datatype type,
                  MPI_Op operation);

void cb_sum(const cb_context *context, double *values, size_t count);

/* A sum that goes on while the rank computes. All zeros is none. */
typedef struct cb_open_sum {
    bool is_open;
    MPI_Request request;
} cb_open_sum;

/* cb_sum, but `values` must be left alone until cb_end_sum. */
void cb_begin_sum(const cb_context *context, double *values, size_t count, cb_open_sum *sum);

/* Local. Most MPI libraries move a sum on only while they are being called. */
void cb_drive_sum(cb_open_sum *sum);

void cb_end_sum(cb_open_sum *sum);

/* `start`, reduced with `mine` of each lower rank. */
int64_t cb_reduce_before(const cb_context *context, int64_t start, int64_t mine, MPI_Op operation);

/* The sum of `mine` over the lower ranks. */
int64_t cb_sum_before(const cb_context *context, int64_t mine);

void cb_broadcast_from(const cb_context *context, int root, void *bytes, size_t size);

/* From rank 0. */
void cb_broadcast(const cb_context *context, void *bytes, size_t size);

/* Gives every other rank its own copy of rank 0's tree, or NULL where that is NULL. */
cb_status cb_broadcast_tree(cb_context *context, cb_node **tree);

/* Where part `part` of `parts` begins when `total` things are shared out: ⌊total·part/parts⌋.
 * Local. */
static inline int64_t cb_share_start(int64_t total, int part, int parts) {
    return total / parts * part + total % parts * part / parts;
}

#endif
