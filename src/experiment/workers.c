#include "experiment/workers.h"

#include "base/collective.h"
#include "session/workers.h"

#include <inttypes.h>

const cb_method *cb_method_against_groups(cb_methods methods, int ranks, int64_t groups) {
    for (size_t i = 0; i < methods.count; i++) {
        if (methods.items[i].workers % cb_fewest_workers(ranks, groups) != 0) {
            return &methods.items[i];
        }
    }
    return NULL;
}

static cb_status check_ranks(cb_context *context, const cb_options *options) {
    const int64_t groups = options->groups > 0 ? options->groups : 1;
    const cb_method *method = cb_method_against_groups(options->methods, context->ranks, groups);
    if (method == NULL || options->command == CB_COMMAND_PREDICT) {
        return CB_OK;
    }
    return cb_fail(
        context, CB_ERROR_INPUT,
        "--method %s: a rank holds whole workers, so they must be a multiple of the ranks "
        "of %s, and so of %" PRId64 ". %s",
        method->label, groups > 1 ? "every group" : "the launch",
        cb_fewest_workers(context->ranks, groups),
        method->workers_follow_ranks
            ? "The first try fixed their number: resume on ranks that divide it"
            : "Change workers or the ranks");
}

static cb_status check_batches(cb_context *context, const cb_method *method, cb_integers batches) {
    char left_out[CB_MESSAGE_SIZE / 4] = "";
    size_t count = 0;
    for (size_t i = 0; i < batches.count; i++) {
        if (batches.items[i] % cb_batch_unit(method) != 0) {
            cb_text_append(left_out, sizeof left_out, "%s%" PRId64, count++ > 0 ? ", " : "",
                           batches.items[i]);
        }
    }
    if (count > 0 && count == batches.count) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--method %s: the workers take equal shares of a batch, so --batch needs a "
                       "multiple of %" PRId64 ", and has only %s",
                       method->label, method->workers, left_out);
    }
    if (count > 0) {
        cb_notice(context, "%s: batch %s: left out, since the workers cannot take equal shares",
                  method->label, left_out);
    }
    return CB_OK;
}

cb_status cb_check_workers(cb_context *context, const cb_options *options) {
    CB_TRY(check_ranks(context, options));
    for (size_t i = 0; i < options->methods.count; i++) {
        const cb_method *method = &options->methods.items[i];
        CB_TRY(check_batches(context, method, options->batches));
        const int64_t steps = cb_whole_rounds(method, options->steps);
        if (steps != options->steps &&
            (cb_get(options->given, "steps") != NULL || options->targets.count == 0)) {
            cb_notice(context, "%s: --steps %" PRId64 " becomes %" PRId64 ", to end with a round",
                      method->label, options->steps, steps);
        }
    }
    return CB_OK;
}

cb_status cb_check_workers_rows(cb_problem *problem, const cb_options *options) {
    const cb_system *system = &problem->system;
    const cb_context *group = &problem->group;
    const bool is_uneven =
        system->first_row != cb_share_start(system->rows, group->rank, group->ranks);
    for (size_t i = 0; system->bins.count == 0 && i < options->methods.count; i++) {
        const cb_method *method = &options->methods.items[i];
        if (method->workers > system->rows) {
            return cb_fail(problem->context, CB_ERROR_INPUT,
                           "--method %s: each worker needs a row of its own, and there are only %s",
                           method->label, cb_phrase_count((double)system->rows).text);
        }
        if (method->workers > 0 && options->command != CB_COMMAND_PREDICT &&
            cb_any(problem->context, is_uneven)) {
            return cb_fail(problem->context, CB_ERROR_INPUT,
                           "--method %s: a rank holds whole workers, so of m rows on P ranks the "
                           "arrays of rank r must start at row floor(m r / P)",
                           method->label);
        }
    }
    return CB_OK;
}
