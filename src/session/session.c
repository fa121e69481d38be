#include "session/session.h"

#include "base/collective.h"
#include "session/attempts.h"
#include "session/machine.h"
#include "session/outputs.h"
#include "session/resume.h"
#include "session/same_experiment.h"

#include <math.h>
#include <unistd.h>

/* Rank 0's part of opening: the lock comes first, so that what is read cannot change. */
static cb_status claim_output(cb_session *session) {
    const cb_options *options = session->options;
    CB_TRY(cb_protect_inputs(session->context, options));
    CB_TRY(cb_check_job_path(session->context, options,
                             (cb_names){&options->output, options->output != NULL}));
    if (options->output == NULL) {
        return CB_OK;
    }
    CB_TRY(cb_archive_claim(session->context, options->output, options->force || options->resume,
                            &session->writer));
    if (!options->resume || access(options->output, F_OK) != 0) {
        return CB_OK;
    }
    CB_TRY(cb_archive_read(session->context, options->output, &session->result));
    return cb_check_resumed_options(session->context, options, session->result);
}

cb_status cb_try_output(cb_context *context, const cb_options *options) {
    cb_session trial = {.context = context, .options = options};
    const cb_status status = claim_output(&trial);
    cb_archive_release(&trial.writer);
    cb_tree_free(&trial.result);
    return status;
}

static cb_status describe_command(cb_session *session) {
    const cb_options *options = session->options;
    cb_node *result = session->result;
    cb_put_text(result, "command", cb_command_name(options->command));
    cb_put_text(result, "status", "running");
    cb_put_all(cb_get(result, "tags") != NULL ? cb_get(result, "tags")
                                              : cb_put_object(result, "tags"),
               options->tags);
    cb_put_list(result, "warnings");
    CB_TRY(cb_describe_machine(session->context, cb_put_object(result, "machine")));
    cb_begin_attempt(result);
    if (session->resumed) {
        cb_renew_options(options, cb_get(result, "options"));
    } else {
        cb_record_options(options, cb_put_object(result, "options"));
    }
    return CB_OK;
}

cb_status cb_session_open(cb_context *context, const cb_options *options, cb_session *session) {
    *session = (cb_session){.context = context,
                            .options = options,
                            .opened_at = cb_clock(),
                            .stop_at = cb_clock() + options->time_limit,
                            .checkpoint_at = INFINITY};
    CB_TRY(cb_agree(context, context->rank == 0 ? claim_output(session) : CB_OK));
    CB_TRY(cb_broadcast_tree(context, &session->result));
    session->resumed = session->result != NULL;
    session->already_complete = cb_has_text(session->result, "status", "complete");
    if (session->already_complete) {
        return CB_OK;
    }
    if (session->resumed) {
        cb_warn_again(context, cb_get(session->result, "warnings"));
        cb_keep_earlier_attempt(session->result);
    } else {
        session->result = cb_tree_new(CB_OBJECT);
    }
    return describe_command(session);
}

cb_status cb_session_take_data(cb_session *session, const cb_node *data) {
    if (session->has_data) {
        return CB_OK;
    }
    cb_context *context = session->context;
    if (session->resumed) {
        CB_TRY(cb_agree(context,
                        cb_check_resumed_data(context, session->options, session->result, data)));
    } else {
        cb_put_copy(session->result, "data", data);
    }
    if (session->already_complete) {
        const cb_node *tags = session->options->tags;
        const bool retags =
            cb_count(tags) > 0 && !cb_tree_equal(tags, cb_get(session->result, "tags"));
        cb_notice(context, "%s is already complete%s", session->options->output,
                  retags ? ", and keeps the tags that it has" : "");
    }
    session->has_data = true;
    return CB_OK;
}

void cb_session_record_kernel(cb_session *session, const char *kernel) {
    cb_put_text(cb_get(session->result, "machine"), "kernel", kernel);
    if (cb_get(session->options->record, "kernel") != NULL) {
        cb_put_text(cb_get(session->result, "options"), "kernel", kernel);
    }
}

cb_node *cb_session_state(cb_session *session) {
    cb_node *state = cb_get(session->result, "resume");
    if (state == NULL || state->kind != CB_OBJECT) {
        state = cb_put_object(session->result, "resume");
        cb_mark_archive_only(state);
        cb_put_int(state, "version", CB_RESUME_VERSION);
    }
    return state;
}

cb_status cb_session_check_state(cb_session *session, cb_status mine) {
    cb_context *context = session->context;
    if (mine == CB_ERROR_INPUT && session->resumed) {
        cb_explain(
            context,
            "%s: cannot resume, since its saved state is damaged: %s. `critbatch show` still "
            "reads its results; to start again, choose another -o",
            session->options->output, context->journal->message);
    }
    return cb_agree(context, mine);
}

cb_status cb_session_check_result(cb_session *session) {
    if (cb_any(session->context, cb_tree_failed(session->result))) {
        return cb_fail(session->context, CB_ERROR_MACHINE, "out of memory for the results");
    }
    return CB_OK;
}

static cb_status bring_up_to_date(cb_session *session) {
    const cb_node *warnings = session->context->journal->warnings;
    if (warnings != NULL) {
        cb_put_copy(session->result, "warnings", warnings);
    }
    cb_update_attempt(session->result, cb_clock() - session->opened_at);
    return cb_session_check_result(session);
}

static cb_status write_result(cb_session *session) {
    cb_context *context = session->context;
    if (session->options->output == NULL) {
        return CB_OK;
    }
    /* A plan from a table of training runs has sweeps and no data. */
    const bool writes = session->writer != NULL && (cb_get(session->result, "data") != NULL ||
                                                    cb_get(session->result, "sweeps") != NULL);
    for (; writes && session->outdated.count > 0; session->outdated.count--) {
        cb_remove_file(session->outdated.items[session->outdated.count - 1]);
    }
    CB_TRY(cb_agree(context,
                    writes ? cb_archive_commit(context, session->writer, session->result) : CB_OK));
    session->checkpoint_at = cb_clock() + session->options->checkpoint_every;
    return CB_OK;
}

static cb_status commit(cb_session *session) {
    CB_TRY(bring_up_to_date(session));
    return write_result(session);
}

cb_status cb_session_begin(cb_session *session, const cb_node *data) {
    CB_TRY(cb_session_take_data(session, data));
    if (session->already_complete) {
        return CB_OK;
    }
    cb_session_state(session);
    if (session->resumed) {
        /* At the first checkpoint: an archive whose state proves damaged must stay as it is. */
        session->checkpoint_at = 0;
        return CB_OK;
    }
    return commit(session);
}

bool cb_session_wants_checkpoint(const cb_session *session) {
    return cb_is_signalled(session->context) ||
           cb_clock() >= fmin(session->stop_at, session->checkpoint_at);
}

cb_status cb_session_checkpoint(cb_session *session) {
    enum {
        NOTHING,
        COMMIT,
        OUT_OF_TIME,
        SIGNALLED
    };
    const double now = cb_clock();
    int due = cb_is_signalled(session->context) ? SIGNALLED
              : now >= session->stop_at         ? OUT_OF_TIME
              : now >= session->checkpoint_at   ? COMMIT
                                                : NOTHING;
    cb_allreduce(session->context, &due, 1, MPI_INT, MPI_MAX);
    if (due >= OUT_OF_TIME) {
        return cb_fail(session->context, CB_STOPPED, "stopped %s",
                       due == SIGNALLED ? "by a signal" : "at the time limit");
    }
    return due == COMMIT ? commit(session) : CB_OK;
}

static cb_status conclude(cb_session *session, cb_status status) {
    cb_put_text(session->result, "status", status == CB_OK ? "complete" : "stopped");
    if (status == CB_OK) {
        cb_remove(session->result, "resume");
    } else {
        cb_session_state(session);
    }
    return bring_up_to_date(session);
}

cb_status cb_session_fail_unsaved(cb_session *session, cb_status status) {
    CB_TRY(conclude(session, CB_OK));
    session->is_unsaved = true;
    return status;
}

static cb_status commit_outcome(cb_session *session, cb_status status) {
    CB_TRY(conclude(session, status));
    const cb_status committed = write_result(session);
    session->is_unsaved = committed != CB_OK;
    return session->is_unsaved ? committed : status;
}

cb_status cb_session_close(cb_session *session, cb_status status) {
    /* A resumed archive whose data was never checked must stay as it is. */
    const bool untouched = session->already_complete || (session->resumed && !session->has_data);
    /* A stopped `stats` has no figures and cannot be resumed, so it must not replace an archive. */
    const bool goes_on = status == CB_STOPPED && session->options->command != CB_COMMAND_STATS;
    if (!untouched && (status == CB_OK || goes_on)) {
        status = commit_outcome(session, status);
    }
    cb_archive_release(&session->writer);
    return status;
}
