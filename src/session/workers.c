#include "session/workers.h"

#include "methods/label.h"
#include "methods/schedule.h"
#include "records/record.h"

#include <string.h>

static const char KEY[] = "workers";

static cb_status fix_workers(cb_session *session, int64_t *workers) {
    *workers = cb_default_workers(session->context->ranks, session->options->groups);
    cb_node *state = cb_session_state(session);
    if (!session->resumed) {
        cb_put_int(state, KEY, *workers);
        return CB_OK;
    }
    *workers = cb_get_int(state, KEY);
    return *workers >= 1 && *workers <= CB_MOST_BATCH
               ? CB_OK
               : cb_refuse_record(session->context, state, KEY, "is not a number of workers");
}

cb_status cb_fill_in_workers(cb_session *session, cb_method *methods) {
    const cb_methods given = session->options->methods;
    const bool has_work = cb_takes_data(session->options->command) && !session->already_complete;
    for (size_t i = 0; i < given.count; i++) {
        cb_method *method = &methods[i];
        *method = given.items[i];
        if (has_work && method->local > 0 && method->workers == 0) {
            CB_TRY(cb_session_check_state(session, fix_workers(session, &method->workers)));
            method->workers_follow_ranks = true;
            cb_label_method(method);
        }
        for (size_t k = 0; k < i; k++) {
            if (strcmp(methods[k].label, method->label) == 0) {
                return cb_fail(session->context, CB_ERROR_INPUT,
                               "--method: %s and %s are both %s here; give one of them",
                               given.items[k].label, given.items[i].label, method->label);
            }
        }
    }
    return CB_OK;
}
