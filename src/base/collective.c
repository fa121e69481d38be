#include "base/collective.h"

/* MPI counts are ints. */
static const size_t PIECE = (size_t)1 << 27;

static int piece_at(size_t done, size_t count) {
    return (int)(count - done < PIECE ? count - done : PIECE);
}

cb_status cb_first_failure(cb_context *context, cb_status mine) {
    int first = mine == CB_OK ? context->ranks : context->rank;
    cb_allreduce(context, &first, 1, MPI_INT, MPI_MIN);
    if (first == context->ranks) {
        return CB_OK;
    }
    cb_broadcast_from(context, first, &mine, sizeof mine);
    cb_broadcast_from(context, first, context->journal->message, CB_MESSAGE_SIZE);
    return mine;
}

cb_status cb_stop_if_signalled(cb_context *context) {
    return cb_any(context, cb_is_signalled(context)) ? cb_fail_as_signalled(context) : CB_OK;
}

bool cb_any(const cb_context *context, bool mine) {
    int any = mine;
    cb_allreduce(context, &any, 1, MPI_INT, MPI_MAX);
    return any != 0;
}

void cb_allreduce(const cb_context *context, void *values, size_t count, MPI_Datatype type,
                  MPI_Op operation) {
    if (context->ranks == 1) {
        return;
    }
    int size = 0;
    MPI_Type_size(type, &size);
    for (size_t done = 0; done < count; done += PIECE) {
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * (size_t)size, piece_at(done, count),
                      type, operation, context->comm);
    }
}

void cb_sum(const cb_context *context, double *values, size_t count) {
    cb_allreduce(context, values, count, MPI_DOUBLE, MPI_SUM);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request between calls */
void cb_begin_sum(const cb_context *context, double *values, size_t count, cb_open_sum *sum) {
    const size_t last = (size_t)piece_at(0, count);
    cb_sum(context, values, count - last);
    sum->is_open = context->ranks > 1;
    if (sum->is_open) {
        MPI_Iallreduce(MPI_IN_PLACE, values + count - last, (int)last, MPI_DOUBLE, MPI_SUM,
                       context->comm, &sum->request);
    }
}

void cb_drive_sum(cb_open_sum *sum) {
    int is_done = 1;
    if (sum->is_open) {
        MPI_Test(&sum->request, &is_done, MPI_STATUS_IGNORE);
    }
    sum->is_open = !is_done;
}

void cb_end_sum(cb_open_sum *sum) {
    if (sum->is_open) {
        MPI_Wait(&sum->request, MPI_STATUS_IGNORE);
    }
    sum->is_open = false;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* MPI_Exscan by doubling. SimGrid's own sends ranks² messages, which takes minutes on 256. */
int64_t cb_reduce_before(const cb_context *context, int64_t start, int64_t mine, MPI_Op operation) {
    const int rank = context->rank;
    for (int reach = 1; reach < context->ranks; reach *= 2) {
        const int to = rank + reach < context->ranks ? rank + reach : MPI_PROC_NULL;
        const int from = rank >= reach ? rank - reach : MPI_PROC_NULL;
        int64_t lower = 0;
        MPI_Sendrecv(&mine, 1, MPI_INT64_T, to, 0, &lower, 1, MPI_INT64_T, from, 0, context->comm,
                     MPI_STATUS_IGNORE);
        if (from != MPI_PROC_NULL) {
            MPI_Reduce_local(&lower, &mine, 1, MPI_INT64_T, operation);
            MPI_Reduce_local(&lower, &start, 1, MPI_INT64_T, operation);
        }
    }
    return start;
}

int64_t cb_sum_before(const cb_context *context, int64_t mine) {
    return cb_reduce_before(context, 0, mine, MPI_SUM);
}

void cb_broadcast_from(const cb_context *context, int root, void *bytes, size_t size) {
    for (size_t done = 0; context->ranks > 1 && done < size; done += PIECE) {
        MPI_Bcast((char *)bytes + done, piece_at(done, size), MPI_BYTE, root, context->comm);
    }
}

void cb_broadcast(const cb_context *context, void *bytes, size_t size) {
    cb_broadcast_from(context, 0, bytes, size);
}
