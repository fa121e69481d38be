#include <critbatch/critbatch.h>

#include "base/collective.h"
#include "commands/dispatch.h"

#include <stdlib.h>

struct cb_result {
    cb_node *tree;
    bool failed;
    char message[CB_MESSAGE_SIZE];
};

const char *cb_version(void) {
    return CB_VERSION;
}

static cb_status execute(cb_context *context, const cb_options *options, bool has_result,
                         cb_node **tree) {
    const cb_status mine = options != NULL && has_result ? options->status : CB_ERROR_MACHINE;
    if (mine != CB_OK) {
        cb_explain(context, "%s",
                   has_result ? cb_options_message(options) : cb_result_message(NULL));
    }
    CB_TRY(cb_agree(context, mine));
    const cb_status status = cb_dispatch(context, options, tree);
    const cb_status shared = cb_broadcast_tree(context, tree);
    if (shared != CB_OK) {
        cb_tree_free(tree);
        return shared;
    }
    return status;
}

cb_status cb_execute(MPI_Comm comm, const cb_options *options, const cb_listener *listener,
                     cb_result **result) {
    cb_journal journal = {.listener = listener != NULL ? *listener : (cb_listener){0}};
    cb_context context;
    cb_context_open(&context, comm, &journal);
    cb_node *tree = NULL;
    *result = calloc(1, sizeof **result);
    const cb_status status = execute(&context, options, *result != NULL, &tree);
    cb_context_close(&context);
    cb_journal_clear(&journal);
    if (*result != NULL) {
        (*result)->tree = tree;
        (*result)->failed = status != CB_OK && status != CB_STOPPED;
        cb_text_append((*result)->message, CB_MESSAGE_SIZE, "%s",
                       status == CB_OK ? "" : journal.message);
    }
    return status;
}

const cb_node *cb_result_tree(const cb_result *result) {
    return result != NULL && !result->failed ? result->tree : NULL;
}

const cb_node *cb_result_unsaved_tree(const cb_result *result) {
    return result != NULL && result->failed ? result->tree : NULL;
}

const char *cb_result_message(const cb_result *result) {
    return result != NULL ? result->message : "out of memory for a result";
}

void cb_result_destroy(cb_result **result) {
    if (*result != NULL) {
        cb_tree_free(&(*result)->tree);
        free(*result);
        *result = NULL;
    }
}
