#include "experiment/runner/memory.h"

#include "base/capacity.h"

#include <math.h>

enum {
    FIRST_STEPS = 15
};

size_t cb_expected_points(const cb_run_rules *rules, double predicted_steps) {
    const double steps = isnan(rules->goal.target) ? INFINITY
                         : isnan(predicted_steps)  ? FIRST_STEPS
                                                   : predicted_steps;
    return cb_list_logged_steps(&rules->log, steps, NULL);
}

cb_status cb_check_run_memory(cb_experiment *experiment, cb_run_needs needs) {
    const cb_options *options = experiment->options;
    const cb_problem *problem = experiment->problem;
    cb_block_shape shape =
        cb_shape_of_group(experiment, needs.method, needs.batch, options->repeats);
    shape.alpha_count = needs.at_once;
    const cb_block_needs block = cb_block_needs_of(problem->engine, &shape);
    const double log = cb_log_bytes(cb_metrics_of(&problem->system, &problem->stats),
                                    (size_t)options->repeats, needs.points);

    /* The result keeps the logs, and for a commit the iterates of every group. */
    const bool commits = options->output != NULL;
    const double weights =
        options->weights ? 8.0 * (double)problem->system.columns * (double)problem->system.outputs
                         : 0;
    const double kept = (double)needs.in_all * (log + weights) +
                        (commits ? (double)options->repeats * block.state_bytes : 0);
    /* A commit builds its file in memory, and the last result travels to the ranks as a copy. */
    const bool copies = experiment->context->ranks > 1 || commits;
    const double copy = copies ? kept + cb_tree_bytes(experiment->session->result) : 0;
    const double met = problem->groups > 1 ? (double)shape.repeats * block.state_bytes : 0;
    const double running = (needs.has_block ? 0 : block.bytes + met) + (double)needs.at_once * log;

    char purpose[160] = "";
    cb_text_append(purpose, sizeof purpose,
                   "the trajectories and their logs (--repeats %s, with %s logged points each)",
                   cb_phrase_count((double)options->repeats).text,
                   cb_phrase_count((double)needs.points).text);
    return cb_check_capacity(experiment->context, running + kept + copy, purpose);
}

cb_status cb_check_memory_ahead(cb_experiment *experiment, size_t at_once, size_t runs_per_batch) {
    const cb_options *options = experiment->options;
    const int64_t first = options->batches.count > 0 ? options->batches.items[0] : 1;
    const size_t runs =
        options->methods.count * cb_larger(options->batches.count, 1) * runs_per_batch;
    for (size_t i = 0; !experiment->session->resumed && i < options->methods.count; i++) {
        const cb_method *method = &options->methods.items[i];
        const int64_t batch = first % cb_batch_unit(method) == 0 ? first : cb_batch_unit(method);
        const cb_run_rules rules = cb_rules_of(experiment, method, batch, cb_only_goal(experiment));
        const cb_run_needs needs = {.method = method,
                                    .batch = batch,
                                    .at_once = at_once,
                                    .in_all = cb_larger(runs, at_once),
                                    .points = cb_expected_points(&rules, NAN)};
        CB_TRY(cb_check_run_memory(experiment, needs));
    }
    return CB_OK;
}
