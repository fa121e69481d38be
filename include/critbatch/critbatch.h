/* libcritbatch: the critical batch size of a least-squares system that is sharded over MPI ranks.
 * It does all that the program does: make options, execute them, and read the result.
 *
 * A function marked collective must be called by every rank of the communicator, with the same
 * arguments apart from the shard; all ranks then get the same status and the same results. The
 * others are local. The library never prints or exits, keeps no global state, and leaves starting
 * and ending MPI to its caller. */
#ifndef CRITBATCH_CRITBATCH_H
#define CRITBATCH_CRITBATCH_H

#include <critbatch/listener.h>
#include <critbatch/options.h>
#include <critbatch/problem.h>
#include <critbatch/result.h>

#include <mpi.h>

/* The library's version, such as "0.1.0". */
CB_API const char *cb_version(void);

/* Collective over `comm`, which may be MPI_COMM_NULL for one process that has not started MPI.
 * Runs the command of `options`. If they hold a failure on any rank, all ranks return it.
 * `listener` may be NULL, and may differ from rank to rank.
 *
 * Destroy the result whatever the status. After CB_STOPPED it has the results so far, and after a
 * failure the message and perhaps cb_result_unsaved_tree. */
CB_API cb_status cb_execute(MPI_Comm comm, const cb_options *options, const cb_listener *listener,
                            cb_result **result);

#endif
