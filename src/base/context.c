#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void adopt(cb_context *context, MPI_Comm comm, cb_journal *journal) {
    *context = (cb_context){.comm = comm,
                            .node_comm = MPI_COMM_NULL,
                            .rank = 0,
                            .ranks = 1,
                            .journal = journal,
                            .node_tenants = 1};
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_rank(comm, &context->rank);
        MPI_Comm_size(comm, &context->ranks);
    }
}

void cb_context_open(cb_context *context, MPI_Comm comm, cb_journal *journal) {
    MPI_Comm own = MPI_COMM_NULL;
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_dup(comm, &own);
    }
    adopt(context, own, journal);
}

void cb_context_split(const cb_context *context, int colour, cb_context *part) {
    MPI_Comm own = MPI_COMM_NULL;
    if (context->comm != MPI_COMM_NULL) {
        MPI_Comm_split(context->comm, colour, context->rank, &own);
    }
    adopt(part, own, context->journal);
}

cb_context cb_ranks_on_node(cb_context *context) {
    if (context->ranks > 1 && context->node_comm == MPI_COMM_NULL) {
        MPI_Comm_split_type(context->comm, MPI_COMM_TYPE_SHARED, context->rank, MPI_INFO_NULL,
                            &context->node_comm);
    }
    cb_context node;
    adopt(&node, context->node_comm, context->journal);
    return node;
}

void cb_context_close(cb_context *context) {
    if (context->node_comm != MPI_COMM_NULL) {
        MPI_Comm_free(&context->node_comm);
    }
    if (context->comm != MPI_COMM_NULL) {
        MPI_Comm_free(&context->comm);
    }
}

void cb_journal_clear(cb_journal *journal) {
    cb_tree_free(&journal->warnings);
    cb_tree_free(&journal->told);
}

void cb_start_next_result(cb_journal *journal) {
    if (journal->told == NULL) {
        journal->told = cb_tree_new(CB_LIST);
    }
    for (size_t i = 0; i < cb_count(journal->warnings); i++) {
        cb_put_all(cb_append(journal->told), cb_item(journal->warnings, i));
    }
    cb_tree_free(&journal->warnings);
}

void cb_explain(cb_context *context, const char *format, ...) {
    /* Through a copy, so that a new message may quote the last one. */
    char message[CB_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(context->journal->message, message, strlen(message) + 1);
}

static bool has_warning(const cb_node *warnings, const char *message) {
    for (size_t i = 0; i < cb_count(warnings); i++) {
        if (strcmp(cb_get_text(cb_item(warnings, i), "message"), message) == 0) {
            return true;
        }
    }
    return false;
}

void cb_warn(cb_context *context, const char *code, const char *format, ...) {
    char message[CB_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    cb_journal *journal = context->journal;
    if (has_warning(journal->warnings, message)) {
        return;
    }
    if (journal->warnings == NULL) {
        journal->warnings = cb_tree_new(CB_LIST);
    }
    cb_node *warning = cb_append(journal->warnings);
    cb_put_text(warning, "code", code);
    cb_put_text(warning, "message", message);
    if (journal->listener.warning != NULL && !has_warning(journal->told, message)) {
        journal->listener.warning(journal->listener.user, code, message);
    }
}

void cb_warn_again(cb_context *context, const cb_node *warnings) {
    for (size_t i = 0; i < cb_count(warnings); i++) {
        const cb_node *warning = cb_item(warnings, i);
        cb_warn(context, cb_get_text(warning, "code"), "%s", cb_get_text(warning, "message"));
    }
}

void cb_notice(cb_context *context, const char *format, ...) {
    const cb_listener *listener = &context->journal->listener;
    if (listener->notice == NULL) {
        return;
    }
    char message[CB_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    listener->notice(listener->user, message);
}

void cb_progress(cb_context *context, const char *task, double done) {
    const cb_listener *listener = &context->journal->listener;
    if (listener->progress != NULL) {
        listener->progress(listener->user, task, done);
    }
}

bool cb_is_signalled(const cb_context *context) {
    const volatile sig_atomic_t *flag = context->journal->listener.stop_signal;
    return flag != NULL && *flag != 0;
}
