/* What a command line asks for. Nothing here is collective. */
#ifndef CB_CLI_OPTIONS_REQUEST_H
#define CB_CLI_OPTIONS_REQUEST_H

#include "base/context.h"
#include "cli/options/table.h"

typedef enum cb_action {
    CB_ACTION_COMMAND,
    CB_ACTION_COMMAND_HELP,
    CB_ACTION_HELP,
    CB_ACTION_VERSION
} cb_action;

/* The values live in the trees and `options` points into them, so that what a result records is
 * what took effect. */
typedef struct cb_request {
    cb_action action;
    cb_options options;
    bool json;

    cb_node *settings;
    cb_node *circumstances;
    cb_node *tags;
    cb_node *idle; /* options that were given and mean nothing to this command */
    cb_alpha_choice alphas[CB_MOST_LIST_ITEMS];
} cb_request;

/* The request must be freed even after a failure. */
cb_status cb_request_parse(cb_context *context, int argc, const char **argv, cb_request *request);

void cb_request_free(cb_request *request);

/* The last stage of parsing: refuses options that contradict each other, adds the defaults that
 * depend on other options, and fills `options` and `json` from the trees. */
cb_status cb_request_settle(cb_context *context, cb_request *request);

/* Refuses an output that is also an input. For the rank that will write it. */
cb_status cb_request_protect_inputs(cb_context *context, const cb_request *request);

#endif
