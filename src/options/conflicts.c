#include "options/conflicts.h"

#include "data/generator_spec.h"
#include "options/study.h"

static const char *conflict_in_sources(const cb_options *options) {
    const size_t sources = options->data.sources.count;
    if (options->command == CB_COMMAND_LIST) {
        return NULL;
    }
    if (options->command == CB_COMMAND_DIFF && sources != 2) {
        return "diff compares two archives: critbatch diff A B";
    }
    if (!cb_takes_data(options->command) && sources == 0) {
        return "no ARCHIVE was given: name a file that -o has written";
    }
    if (sources == 0 && !options->data.arrays.given) {
        return "no DATA was given: name a file, or a generator such as "
               "gaussian:rows=10000,columns=64";
    }
    if (options->command == CB_COMMAND_SHOW && sources > 1) {
        return "show takes one archive; plan merges several";
    }
    const bool needs_rows = options->command == CB_COMMAND_RUN ||
                            options->command == CB_COMMAND_SWEEP ||
                            options->command == CB_COMMAND_SCALE;
    if (needs_rows && cb_is_endless(&options->data)) {
        return "rows=inf stores no rows to run on: it is for stats and predict. Give a number of "
               "rows to run, sweep or scale";
    }
    if (options->sampling >= CB_SAMPLING_ROW_NORM && cb_is_endless(&options->data)) {
        return "--sampling row-norm and shuffle draw among stored rows, and rows=inf has none";
    }
    if (options->epochs > 0 && cb_is_endless(&options->data)) {
        return "--epochs: an epoch of rows=inf never ends; give --steps";
    }
    return NULL;
}

static const char *conflict_in_goal(const cb_options *options) {
    const cb_metric metric = options->metric;
    const bool is_accuracy = metric == CB_METRIC_TEST_ACCURACY;
    for (size_t i = 0; cb_takes_data(options->command) && i < options->targets.count; i++) {
        const double target = options->targets.items[i];
        if (!cb_is_absolute(metric) && target >= 1) {
            return "--target: under this --metric it is a share of the start, between 0 and 1";
        }
        if (is_accuracy && target > 1) {
            return "--target: an accuracy lies between 0 and 1, so write 80% as 0.8";
        }
    }
    if (is_accuracy &&
        (options->command == CB_COMMAND_PREDICT ||
         cb_asks_for_alpha(options->alphas, CB_ALPHA_BEST) ||
         (options->command == CB_COMMAND_RUN && cb_asks_for_best_beta(options->methods)))) {
        return "--metric test-accuracy cannot be predicted, only measured: sweep finds its best "
               "alpha, and test-loss can be predicted";
    }
    if (cb_is_absolute(metric) && options->targets.count > 0 && !cb_get(options->given, "target")) {
        return "this --metric needs a --target, which is a value and so has no default";
    }
    return NULL;
}

static bool considers_some_ranks(const cb_plan_options *plan) {
    bool found = plan->max_ranks == 0 || plan->considered_ranks.count == 0;
    for (size_t i = 0; i < plan->considered_ranks.count; i++) {
        found |= plan->considered_ranks.items[i] <= plan->max_ranks;
    }
    return found;
}

static const char *conflict_in(const cb_options *options) {
    if (options->targets.count > 1 &&
        (options->command == CB_COMMAND_RUN || options->alphas.count > 0)) {
        return "--target: a run has one target. Use sweep for several, or predict without --alpha";
    }
    if (options->targets.count > 1 && options->command == CB_COMMAND_PLAN) {
        return "--target: a plan is for one target";
    }
    if (options->plan.message_bytes > 0 && options->plan.row_seconds == 0) {
        return "--message-bytes is part of a step's cost by hand, so it needs --row-seconds";
    }
    if (!considers_some_ranks(&options->plan)) {
        return "every count of --consider-ranks is above --max-ranks";
    }
    if (options->targets.count == 0 && cb_asks_for_alpha(options->alphas, CB_ALPHA_BEST)) {
        return "--alpha best needs a --target to be best for";
    }
    if (options->epochs > 0 && cb_get(options->given, "steps") != NULL) {
        return "--epochs and --steps both give the length of a run: give one of them";
    }
    if (options->resume && options->output == NULL) {
        return "--resume needs the archive to go on from: add -o FILE";
    }
    if (options->resume && options->force) {
        return "--force replaces the archive and --resume goes on from it: give one of them";
    }
    if (cb_get_real(options->record, "deadline") == 0) {
        return "--deadline: the time must be above 0";
    }
    return NULL;
}

static const char *conflict_in_method(const cb_options *options, const cb_method *method) {
    const bool has_alphas = options->alphas.count > 0;
    const bool has_target = options->targets.count > 0;
    const bool tunes_alpha =
        cb_asks_for_alpha(options->alphas, CB_ALPHA_BEST) || (!has_alphas && has_target);
    const bool has_formula = cb_asks_for_alpha(options->alphas, CB_ALPHA_SAFE) ||
                             cb_asks_for_alpha(options->alphas, CB_ALPHA_ARTICLE);
    if (!cb_is_linear(method) && options->command == CB_COMMAND_PREDICT) {
        return "it is not linear, so it cannot be predicted, only measured: use run or sweep";
    }
    if (!cb_is_linear(method) && options->command == CB_COMMAND_RUN &&
        (!has_alphas || tunes_alpha || has_formula)) {
        return "it has no safe or predicted alpha: give --alpha a number, or let sweep find one";
    }
    /* A step costs the same at any beta, so `scale` tunes none. */
    const bool tunes_beta = method->wants_best_beta && options->command != CB_COMMAND_SCALE;
    if (method->schedule != CB_DECAY_NONE && (tunes_alpha || tunes_beta)) {
        return "a schedule needs the run's length, so the steps to a target cannot be tuned: give "
               "run or predict an --alpha and --steps, or use drop= and every=";
    }
    if (method->schedule != CB_DECAY_NONE && has_target && !cb_get(options->given, "steps") &&
        !(options->epochs > 0)) {
        return "a schedule needs the run's length, which a target leaves open: give --steps or "
               "--epochs";
    }
    if (method->local > 0 && options->sampling != CB_SAMPLING_IID &&
        options->sampling != CB_SAMPLING_SHUFFLE) {
        return "each worker draws an equal share of the batch from its own rows, so --sampling "
               "must be iid or shuffle";
    }
    if (tunes_beta && !has_target) {
        return "beta=best needs a --target to be best for";
    }
    if (method->wants_best_beta && cb_asks_for_alpha(options->alphas, CB_ALPHA_SAFE)) {
        return "--alpha safe depends on beta, so beta must be a number and not best";
    }
    return NULL;
}

static cb_status check_command(cb_context *context, const cb_options *options) {
    const char *conflict = conflict_in_sources(options);
    conflict = conflict != NULL ? conflict : conflict_in_goal(options);
    conflict = conflict != NULL ? conflict : conflict_in(options);
    if (conflict != NULL) {
        return cb_fail(context, CB_ERROR_INPUT, "%s", conflict);
    }
    for (size_t i = 0; cb_takes_data(options->command) && i < options->methods.count; i++) {
        const cb_method *method = &options->methods.items[i];
        if ((conflict = conflict_in_method(options, method)) != NULL) {
            return cb_fail(context, CB_ERROR_INPUT, "--method %s: %s", method->label, conflict);
        }
    }
    return CB_OK;
}

cb_status cb_check_conflicts(cb_context *context, const cb_options *options) {
    if (options->command != CB_COMMAND_STUDY) {
        return check_command(context, options);
    }
    if (options->output == NULL) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "a study needs a folder for its three archives: add -o DIR");
    }
    if (options->plan.sbatch_path != NULL && options->data.arrays.given) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--sbatch: the data is in a program's memory, so no job can read it");
    }
    cb_study study;
    cb_status status = cb_split_study(context, options, &study);
    for (cb_study_part i = 0; status == CB_OK && i < CB_STUDY_PARTS; i++) {
        status = check_command(context, &study.parts[i]);
    }
    cb_release_study(&study);
    return status;
}

cb_status cb_check_batches_fit(cb_context *context, const cb_options *options, int64_t rows) {
    int64_t largest = 0;
    for (size_t i = 0; i < options->batches.count; i++) {
        largest = options->batches.items[i] > largest ? options->batches.items[i] : largest;
    }
    for (size_t i = 0; i < options->methods.count; i++) {
        largest =
            options->methods.items[i].most > largest ? options->methods.items[i].most : largest;
    }
    if (options->sampling == CB_SAMPLING_SHUFFLE && largest > rows) {
        return cb_fail(context, CB_ERROR_INPUT,
                       "--sampling shuffle takes each row once an epoch, so a batch may not exceed "
                       "the %s rows, and %s does",
                       cb_phrase_count((double)rows).text, cb_phrase_count((double)largest).text);
    }
    return CB_OK;
}
