#include "experiment/runner/task.h"

#include "base/collective.h"
#include "experiment/goals.h"

/* Multiplications for one trajectory's scores, above which they are logged less often. */
static const double COSTLY_SCORES = 1e7;

cb_run_rules cb_rules_of(const cb_experiment *experiment, const cb_method *method, int64_t batch,
                         cb_goal goal) {
    const cb_options *options = experiment->options;
    const cb_system *system = &experiment->problem->system;
    const cb_stats *stats = &experiment->problem->stats;
    const double test_rows = system->test != NULL ? (double)system->test->rows : 0;
    const bool has_costly_scores =
        test_rows * (double)system->columns * (double)system->outputs > COSTLY_SCORES;
    const cb_metric_set metrics = cb_metrics_of(system, stats);
    const bool has_error = cb_has_metric(metrics, CB_METRIC_ERROR);
    return (cb_run_rules){.log = {.last_step = cb_most_steps(experiment, method, batch),
                                  .round = cb_round_steps(method),
                                  .every = cb_whole_rounds(method, options->log_every),
                                  .costly_loss = !stats->exact || has_costly_scores},
                          .repeats = options->repeats,
                          .metrics = metrics,
                          .watched = has_error ? CB_METRIC_ERROR : CB_METRIC_TRAIN_LOSS,
                          /* The error of weights that would fit the noise of y. */
                          .noise_floor = has_error && system->outputs > 0
                                             ? 2 * stats->optimum_loss / stats->mean_norm2
                                             : 0,
                          .optimum_loss = stats->optimum_loss,
                          .goal = goal,
                          .ends_when_stuck = cb_is_long_shot(experiment->problem, options, goal),
                          .with_noise_scale = options->noise_scale,
                          .with_weights = options->weights};
}

size_t cb_first_repeat_of(const cb_experiment *experiment, int64_t repeats, int group) {
    return (size_t)cb_share_start(repeats, group, experiment->problem->groups);
}

cb_block_shape cb_shape_of_group(const cb_experiment *experiment, const cb_method *method,
                                 int64_t batch, int64_t repeats) {
    const cb_problem *problem = experiment->problem;
    const size_t first = cb_first_repeat_of(experiment, repeats, problem->group_index);
    const cb_conditioning *rows = cb_conditioning_of(problem, method);
    return (cb_block_shape){
        .method = method,
        .preconditioner = cb_is_preconditioned(method) ? &rows->preconditioner : NULL,
        .length = cb_most_steps(experiment, method, batch),
        .batch = batch,
        .with_noise_scale = experiment->options->noise_scale,
        .seed = (uint64_t)experiment->options->seed,
        .first_repeat = (int64_t)first,
        .repeats = cb_first_repeat_of(experiment, repeats, problem->group_index + 1) - first};
}
