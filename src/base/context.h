/* The ranks that work together, and how the library speaks to its caller without printing. */
#ifndef CB_BASE_CONTEXT_H
#define CB_BASE_CONTEXT_H

#include <critbatch/listener.h>
#include <critbatch/status.h>

#include "base/tree.h"
#include "util/clock.h"
#include "util/text.h"

#include <mpi.h>
#include <stdbool.h>

/* Returns from the calling function unless `call` gives CB_OK. */
#define CB_TRY(call)                                                                               \
    do {                                                                                           \
        const cb_status cb_try_status = (call);                                                    \
        if (cb_try_status != CB_OK) {                                                              \
            return cb_try_status;                                                                  \
        }                                                                                          \
    } while (0)

enum {
    CB_MESSAGE_SIZE = 4096
};

/* What a context shares with the contexts split from it. */
typedef struct cb_journal {
    char message[CB_MESSAGE_SIZE]; /* of the last failure */
    cb_node *warnings;             /* a list of {code, message} */
    cb_node *told;                 /* those of earlier results, which the listener has heard */
    cb_listener listener;
} cb_journal;

typedef struct cb_context {
    MPI_Comm comm;      /* owned; MPI_COMM_NULL for a lone process that never started MPI */
    MPI_Comm node_comm; /* owned; split off when first needed */
    int rank;
    int ranks;
    cb_journal *journal;
    /* How many contexts like this one are filling this rank's node at the same time. */
    double node_tenants;
} cb_context;

/* Collective over `comm`, which is duplicated. `journal` must outlive the context. */
void cb_context_open(cb_context *context, MPI_Comm comm, cb_journal *journal);

/* Collective. Ranks of one colour form `part`, in their present order. */
void cb_context_split(const cb_context *context, int colour, cb_context *part);

/* Collective. The ranks that share memory with this one, in their present order. It lives as long
 * as `context`, and is not closed by itself. */
cb_context cb_ranks_on_node(cb_context *context);

/* Collective. */
void cb_context_close(cb_context *context);

/* Frees the warnings. */
void cb_journal_clear(cb_journal *journal);

/* Empties the warnings. The listener will not hear the same ones again. */
void cb_start_next_result(cb_journal *journal);

/* Records why this rank failed, as a sentence without capital or full stop. */
void cb_explain(cb_context *context, const char *format, ...) CB_PRINTF(2, 3);

/* `return cb_fail(context, status, format, ...)`. Local: cb_agree must follow before the next
 * collective call, unless all ranks fail alike. A macro, so that analysers see the status. */
#define cb_fail(context, status, ...) (cb_explain((context), __VA_ARGS__), (status))

/* Keeps a warning for the result and tells the listener; a repeated one is dropped. Local, and
 * only rank 0's reach the user. `code` is a stable snake_case name. */
void cb_warn(cb_context *context, const char *code, const char *format, ...) CB_PRINTF(3, 4);

/* cb_warn for each item of an earlier result's `warnings`. Local. */
void cb_warn_again(cb_context *context, const cb_node *warnings);

/* Tells the listener something that is not kept. Local. */
void cb_notice(cb_context *context, const char *format, ...) CB_PRINTF(2, 3);

/* Local and cheap: the listener limits how often it draws. */
void cb_progress(cb_context *context, const char *task, double done);

/* Local. */
bool cb_is_signalled(const cb_context *context);

/* Local, like cb_fail. */
static inline cb_status cb_fail_as_signalled(cb_context *context) {
    return cb_fail(context, CB_STOPPED, "stopped by a signal");
}

#endif
