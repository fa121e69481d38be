#include "scaling/step_work.h"

#include "methods/label.h"

#include <string.h>

cb_step_work cb_step_work_of(const cb_method *method) {
    return (cb_step_work){.rule = method->rule,
                          .directions = method->power > 0 ? INT64_MAX : method->top,
                          .averages = cb_is_averaged(method),
                          .delays = method->delay,
                          .is_local = method->local > 0,
                          .round = cb_round_steps(method),
                          .workers = method->workers};
}

cb_step_work cb_labelled_work(const char *label) {
    cb_journal unheard = {0};
    cb_context alone;
    cb_context_open(&alone, MPI_COMM_NULL, &unheard);
    cb_method method;
    if (cb_parse_method(&alone, label, &method) == CB_OK) {
        return cb_step_work_of(&method);
    }
    char plain[CB_LABEL_SIZE + sizeof CB_DEFAULT_METHOD] = CB_DEFAULT_METHOD;
    cb_text_append(plain, sizeof plain, "%s", label + strcspn(label, ":"));
    return cb_step_work_of(cb_parse_method(&alone, plain, &method) == CB_OK ? &method
                                                                            : &cb_plain_sgd);
}

bool cb_is_like_work(cb_step_work first, cb_step_work second) {
    return first.rule == second.rule && first.directions == second.directions &&
           first.averages == second.averages && first.delays == second.delays &&
           first.is_local == second.is_local && first.round == second.round;
}

bool cb_is_plain_work(cb_step_work work) {
    return cb_is_like_work(work, cb_step_work_of(&cb_plain_sgd));
}

/* A row is two passes over the iterate: its product and its sum. */
double cb_update_rows(cb_step_work work, int64_t ranks, double columns) {
    const bool forms_gradient =
        !work.rule->can_fuse || work.directions > 0 || work.delays || work.is_local;
    const double roots = work.rule->linear_form == NULL ? 16 : 0;
    const double copies = work.is_local ? 2 * (double)cb_workers_per_rank(work, ranks) : 0;
    const double passes = (forms_gradient ? 4 + (double)work.rule->vectors : 0) + roots + copies +
                          2 * fmin((double)work.directions, columns) + work.averages;
    return passes / 2;
}
