/* The life of a command: its result tree, its archive, and stopping and resuming.
 *
 * cb_dispatch opens the session, hands it to the command and closes it. Closing sets the result's
 * status from the command's and commits it, so a command that returns CB_STOPPED has only to leave
 * its results in `result` and its private state in cb_session_state. */
#ifndef CB_SESSION_SESSION_H
#define CB_SESSION_SESSION_H

#include "archive/archive.h"
#include "options/options.h"

typedef struct cb_session {
    cb_context *context;
    const cb_options *options;
    /* Starts with command, status, tags, warnings, machine, the dates and options. After --resume
     * every rank has all that the archive held, with `machine` and `options` renewed and one more
     * attempt. Only rank 0's is kept. */
    cb_node *result;
    bool resumed;
    bool already_complete; /* the archive was; once the data is checked there is nothing to do */
    bool is_unsaved;       /* the result is whole, though a file could not be written */
    cb_names outdated;     /* files that the first commit makes stale, and so removes */

    bool has_data;
    cb_archive_writer *writer; /* on rank 0, if there is an output */
    double opened_at;
    double stop_at;
    double checkpoint_at;
} cb_session;

/* Collective. Claims the output, and takes up what it holds under --resume. */
cb_status cb_session_open(cb_context *context, const cb_options *options, cb_session *session);

/* Local. Refuses what cb_session_open would, and keeps no claim. */
cb_status cb_try_output(cb_context *context, const cb_options *options);

/* Collective. Records the `data` object of the loaded system, or refuses it if the resumed archive
 * is of other data. */
cb_status cb_session_take_data(cb_session *session, const cb_node *data);

/* Collective. cb_session_take_data, then the first commit. Refuse bad input before this, so that it
 * leaves no archive behind and replaces none. */
cb_status cb_session_begin(cb_session *session, const cb_node *data);

/* Collective. Fails on all ranks if any ran out of memory for its result. Ranks steer by the
 * result, so call this between adding to it and acting on what was added. */
cb_status cb_session_check_result(cb_session *session);

/* Local. */
void cb_session_record_kernel(cb_session *session, const char *kernel);

/* Local. Whether the work was begun by a version that did not have the option with this key, and so
 * must go on as that version did. */
static inline bool cb_began_without(const cb_session *session, const char *key) {
    return cb_get(cb_get(session->result, "options"), key) == NULL;
}

/* Collective. Ends the loading of records from the result. Where `mine` refuses one, the archive
 * is named as damaged. */
cb_status cb_session_check_state(cb_session *session, cb_status mine);

/* Local. The object that is archived for --resume alone and removed on completion. */
cb_node *cb_session_state(cb_session *session);

/* Local and cheap. Whether this rank has a reason for cb_session_checkpoint. */
bool cb_session_wants_checkpoint(const cb_session *session);

/* Collective. For a point from which the result and the state suffice to go on. Gives CB_STOPPED if
 * any rank was signalled or is out of time, and otherwise commits if the timer says so. */
cb_status cb_session_checkpoint(cb_session *session);

/* Collective. For a command whose result is complete, but which could not write a file of its own.
 * Returns `status`. */
cb_status cb_session_fail_unsaved(cb_session *session, cb_status status);

/* Collective. Returns `status`, or the failure of the last commit. */
cb_status cb_session_close(cb_session *session, cb_status status);

#endif
