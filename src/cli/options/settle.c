/* From the request's trees to the library's options. */
#include "cli/options/request.h"
#include "cli/options/values.h"

#include <math.h>
#include <sys/stat.h>

enum {
    STEPS_WITHOUT_TARGET = 1000,
    STEPS_WITH_TARGET = 1000000
};

static const double PREDICTED_TARGET = 1e-2;
static const int64_t UNBOUNDED_STEPS = INT64_MAX / 4;

static bool is_given(const cb_node *record, const char *key) {
    return !cb_tree_equal(cb_get(record, key), NULL);
}

static const char *text_or_null(const cb_node *record, const char *key) {
    return is_given(record, key) ? cb_get_text(record, key) : NULL;
}

static double real_or(const cb_node *record, const char *key, double otherwise) {
    return is_given(record, key) ? cb_get_real(record, key) : otherwise;
}

static cb_names names_of(const cb_node *record, const char *key) {
    const cb_node *node = cb_get(record, key);
    if (node == NULL || node->kind != CB_TEXTS) {
        return (cb_names){0};
    }
    return (cb_names){(const char *const *)node->texts, node->count};
}

static cb_integers integers_of(const cb_node *record, const char *key) {
    const size_t count = cb_count(cb_get(record, key));
    return (cb_integers){cb_get_ints(record, key, count), count};
}

/* `run`, and `predict` when it stands in for one. */
static bool follows_trajectories(const cb_request *request) {
    return request->options.command == CB_COMMAND_RUN || is_given(request->settings, "alpha");
}

static void add_dependent_defaults(cb_request *request) {
    cb_node *settings = request->settings;
    /* `predict --alpha --steps` asks for a curve of that length, as `run` would give it. */
    const bool has_length = follows_trajectories(request) && is_given(settings, "steps");
    if (request->options.command == CB_COMMAND_PREDICT && !has_length &&
        !is_given(settings, "target")) {
        cb_put_reals(settings, "target", &PREDICTED_TARGET, 1,
                     "Shares of the start to get down to.");
    }
    if (follows_trajectories(request) && !has_length) {
        cb_put_int(settings, "steps",
                   is_given(settings, "target") ? STEPS_WITH_TARGET : STEPS_WITHOUT_TARGET);
    }
}

static cb_data_options data_options(const cb_node *given) {
    return (cb_data_options){.sources = names_of(given, "sources"),
                             .dataset = text_or_null(given, "dataset"),
                             .y_column = text_or_null(given, "y_column"),
                             .y_files = names_of(given, "y_file"),
                             .y_dataset = text_or_null(given, "y_dataset"),
                             .one_hot = cb_get_bool(given, "one_hot"),
                             .planted = cb_get_bool(given, "planted"),
                             .drop_columns = names_of(given, "drop_columns"),
                             .skip_lines = cb_get_int(given, "skip_lines"),
                             .drop_missing_rows = cb_has_text(given, "missing", "drop-row"),
                             .divide = real_or(given, "divide", 0),
                             .center = cb_get_bool(given, "center"),
                             .standardize = cb_get_bool(given, "standardize"),
                             .intercept = cb_get_bool(given, "intercept"),
                             .normalize_rows = cb_get_bool(given, "normalize_rows")};
}

static cb_plan_options plan_options(const cb_node *given) {
    return (cb_plan_options){.max_ranks = cb_get_int(given, "max_ranks"),
                             .ranks_per_node = cb_get_int(given, "ranks_per_node"),
                             .min_efficiency = real_or(given, "min_efficiency", 0),
                             .deadline = real_or(given, "deadline", 0),
                             .latency = real_or(given, "latency", NAN),
                             .bandwidth = real_or(given, "bandwidth", 0),
                             .sbatch_path = text_or_null(given, "sbatch")};
}

static cb_sampling sampling_of(const cb_node *settings) {
    cb_sampling sampling = CB_SAMPLING_ROW_NORM;
    while (sampling > CB_SAMPLING_IID &&
           !cb_has_text(settings, "sampling", cb_sampling_name(sampling))) {
        sampling--;
    }
    return sampling;
}

static void fill_options(cb_request *request) {
    const cb_node *settings = request->settings;
    const cb_node *given = request->circumstances;
    const cb_names alphas = names_of(settings, "alpha");
    for (size_t i = 0; i < alphas.count; i++) {
        cb_word_as_alpha(alphas.items[i], &request->alphas[i]);
    }
    const size_t targets = cb_count(cb_get(settings, "target"));
    request->json = cb_get_bool(given, "json");
    request->options = (cb_options){
        .command = request->options.command,
        .data = data_options(given),
        .batches = integers_of(settings, "batch"),
        .alphas = {request->alphas, alphas.count},
        .targets = {cb_get_reals(settings, "target", targets), targets},
        .metric = cb_has_text(settings, "metric", "error") ? CB_METRIC_ERROR : CB_METRIC_LOSS,
        .steps = is_given(settings, "steps") ? cb_get_int(settings, "steps") : UNBOUNDED_STEPS,
        .repeats = (int64_t)real_or(settings, "repeats", 1),
        .seed = cb_get_int(settings, "seed"),
        .sampling = sampling_of(settings),
        .log_every = cb_get_int(settings, "log_every"),
        .predict = cb_get_bool(settings, "predict"),
        .groups = (int64_t)real_or(given, "groups", 1),
        .rank_counts = integers_of(settings, "ranks"),
        .kernel = text_or_null(given, "kernel"),
        .plan = plan_options(given),
        .output = text_or_null(given, "output"),
        .force = cb_get_bool(given, "force"),
        .resume = cb_get_bool(given, "resume"),
        .time_limit = real_or(given, "time_limit", INFINITY),
        .checkpoint_every = real_or(given, "checkpoint_every", INFINITY),
        .settings = settings,
        .circumstances = given,
        .tags = request->tags};
}

static bool asks_for_best_alpha(const cb_options *options) {
    bool asks = false;
    for (size_t i = 0; i < options->alphas.count; i++) {
        asks |= options->alphas.items[i].rule == CB_ALPHA_BEST;
    }
    return asks;
}

/* What is wrong with the options taken together, or NULL. */
static const char *contradiction(const cb_request *request) {
    const cb_options *options = &request->options;
    if (options->data.sources.count == 0) {
        return cb_takes_data(options->command)
                   ? "no DATA was given: name a file, or a generator such as "
                     "gaussian:rows=10000,columns=64"
                   : "no ARCHIVE was given: name a file that -o has written";
    }
    if (options->command == CB_COMMAND_SHOW && options->data.sources.count > 1) {
        return "show takes one archive; plan merges several";
    }
    if (options->targets.count > 1 && follows_trajectories(request)) {
        return "--target: a run has one target. Use sweep for several, or predict without --alpha";
    }
    if (options->targets.count > 1 && options->command == CB_COMMAND_PLAN) {
        return "--target: a plan is for one target";
    }
    if (options->targets.count == 0 && asks_for_best_alpha(options)) {
        return "--alpha best needs a --target to be best for";
    }
    if (options->resume && options->output == NULL) {
        return "--resume needs the archive to go on from: add -o FILE";
    }
    if (options->resume && options->force) {
        return "--force replaces the archive and --resume goes on from it: give one of them";
    }
    if (cb_get_real(request->circumstances, "deadline") == 0) {
        return "--deadline: the time must be above 0";
    }
    return NULL;
}

cb_status cb_request_settle(cb_context *context, cb_request *request) {
    add_dependent_defaults(request);
    fill_options(request);
    const char *fault = contradiction(request);
    return fault == NULL ? CB_OK : cb_fail(context, CB_ERROR_INPUT, "%s", fault);
}

static bool is_among(const char *path, cb_names inputs) {
    struct stat output;
    if (path == NULL || stat(path, &output) != 0) {
        return false;
    }
    for (size_t i = 0; i < inputs.count; i++) {
        struct stat input;
        if (stat(inputs.items[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino) {
            return true;
        }
    }
    return false;
}

cb_status cb_request_protect_inputs(cb_context *context, const cb_request *request) {
    const cb_options *options = &request->options;
    const char *outputs[] = {options->output, options->plan.sbatch_path};
    for (size_t i = 0; i < CB_LENGTH(outputs); i++) {
        if (is_among(outputs[i], options->data.sources) ||
            is_among(outputs[i], options->data.y_files)) {
            return cb_fail(context, CB_ERROR_INPUT,
                           "%s already exists and is an input of this command, so not even --force "
                           "replaces it. Choose another output",
                           outputs[i]);
        }
    }
    return CB_OK;
}
