#include "options/table.h"

#include "methods/label.h"
#include "methods/schedule.h"

#include <math.h>
#include <string.h>

enum {
    STATS = 1 << CB_COMMAND_STATS,
    RUN = 1 << CB_COMMAND_RUN,
    PREDICT = 1 << CB_COMMAND_PREDICT,
    SWEEP = 1 << CB_COMMAND_SWEEP,
    SCALE = 1 << CB_COMMAND_SCALE,
    PLAN = 1 << CB_COMMAND_PLAN,
    STUDY = 1 << CB_COMMAND_STUDY,
    SHOW = 1 << CB_COMMAND_SHOW,
    LIST = 1 << CB_COMMAND_LIST,
    DIFF = 1 << CB_COMMAND_DIFF,
    RESUMABLE = RUN | PREDICT | SWEEP | SCALE | STUDY,
    LOADING = STATS | RESUMABLE,
    WRITING = LOADING | PLAN
};

#define MOST_STEPS INT64_C(1000000000000000)
#define MOST_EPOCHS 1000000000
#define MOST_REPEATS 10000000
#define MOST_RANKS (1 << 24)

#define METRICS "loss|error|train-loss|test-loss|test-accuracy"
#define UNBOUNDED_STEPS 0x1p61

/* The start of a row: its section and role, and then the option's name, the word for its value,
 * its kind, the member of cb_options that it fills, and the commands that take it. */
#define ROW(section_, role_, name_, value_, kind_, member, commands_)                              \
    .section = (section_), .role = CB_ROLE_##role_, .name = (name_), .value = (value_),            \
    .kind = CB_VALUE_##kind_, .offset = offsetof(cb_options, member), .commands = (commands_)
#define SETTING(...) ROW("Experiment", SETTING, __VA_ARGS__)
#define CHOOSING(...) ROW("Plan", SETTING, __VA_ARGS__, PLAN)
#define PLANNING(...) ROW("Plan", SETTING, __VA_ARGS__, PLAN | STUDY)
#define DATA(...) ROW("Data", DATA, __VA_ARGS__, LOADING)
#define PREPROCESSING(...) ROW("Preprocessing, in this order", DATA, __VA_ARGS__, LOADING)
#define HELD_OUT(...) ROW("Held-out rows", DATA, __VA_ARGS__, LOADING)
#define OUTPUT(...) ROW("Output", ENVIRONMENT, __VA_ARGS__)

/* clang-format off */
const cb_option cb_option_table[] = {
    {SETTING("method", "METHOD", METHODS, methods, RUN | PREDICT | SWEEP | STUDY),
     .words = "sgd|momentum|nesterov|adam", .fallback = CB_DEFAULT_METHOD,
     .help = "The optimiser. Repeat it to compare several."},
    {SETTING("method", "METHOD", METHODS, methods, SCALE),
     .words = "sgd|momentum|nesterov|adam", .fallback = CB_DEFAULT_METHOD,
     .help = "The optimiser whose step is timed. Repeat it to time several."},
    {SETTING("batch", "LIST", COUNTS, batches, LOADING), .least = 1, .most = CB_MOST_BATCH,
     .help = "Rows per step, over all ranks together. May exceed the rows. Default: doublings to "
             "well past the critical batch."},
    {SETTING("alpha", "LIST", ALPHAS, alphas, RUN), .words = "safe|article|best",
     .help = "Step sizes: numbers, safe, article, or best (predicted for the target). Default: "
             "best where there is a target and a prediction, else safe."},
    {SETTING("alpha", "LIST", ALPHAS, alphas, PREDICT), .words = "safe|article|best",
     .help = "Predict the curves of these step sizes: numbers, safe, article or best. Without it, "
             "find the best for each batch and target."},
    {SETTING("steps", "N", COUNT, steps, RUN), .least = 1, .most = MOST_STEPS,
     .help = "Steps to run (default 1000); with a target, the most (default 1e6)."},
    {SETTING("steps", "N", COUNT, steps, PREDICT), .least = 1, .most = MOST_STEPS,
     .unset = UNBOUNDED_STEPS,
     .help = "The most steps. Default: as for run with --alpha, and no bound without."},
    {SETTING("steps", "N", COUNT, steps, SWEEP | STUDY), .least = 1, .most = MOST_STEPS,
     .fallback = "1e6",
     .help = "The most steps of any run."},
    {SETTING("steps", "N", COUNT, steps, SCALE), .least = 1, .most = MOST_STEPS,
     .fallback = "1e6",
     .help = "The most steps in one timed sample."},
    {SETTING("epochs", "E", POSITIVE, epochs, RUN | PREDICT | SWEEP | STUDY), .most = MOST_EPOCHS,
     .help = "In place of --steps: go on until E times the rows have been seen."},
    {SETTING("target", "VALUE", TARGETS, targets, RUN),
     .help = "Stop once the mean over repeats has got to this; see --metric."},
    {SETTING("target", "LIST", TARGETS, targets, PREDICT),
     .help = "What to get to; see --metric. Default: a share of 1e-2; none with --alpha and --steps."},
    {SETTING("target", "LIST", TARGETS, targets, SWEEP | STUDY), .fallback = "1e-2",
     .help = "What the mean over repeats must get to; see --metric."},
    {SETTING("metric", METRICS, CHOICE, metric, RUN | PREDICT | SWEEP | STUDY), .fallback = "loss",
     .help = "What the target applies to. A target of the excess loss or the squared error is a "
             "share of its start; one of the other three is a value."},
    {SETTING("repeats", "K", COUNT, repeats, RUN | SWEEP | STUDY), .ignored_by = PREDICT,
     .least = 1, .most = MOST_REPEATS, .fallback = "8",
     .help = "Independent trajectories to average over."},
    {SETTING("repeats", "K", COUNT, repeats, SCALE), .least = 1, .most = MOST_REPEATS,
     .fallback = "8",
     .help = "Timed samples for each rank count and batch."},
    {SETTING("seed", "S", COUNT, seed, RUN | SWEEP | SCALE | STUDY), .ignored_by = STATS | PREDICT,
     .most = INT64_MAX, .fallback = "0",
     .help = "Seed of the starting points and the batches."},
    {ROW("Experiment", PROBLEM, "sampling", "iid|stratified|row-norm|shuffle", CHOICE, sampling,
         LOADING),
     .fallback = "iid",
     .help = "How rows are drawn: uniformly with replacement, one from each equal part of the "
             "system, in proportion to their squared norms, or each once an epoch."},
    {ROW("Experiment", PROBLEM, "ridge", "L", NUMBER, data.ridge, LOADING), .fallback = "0",
     .help = "Add L/2 times the squared norm of w to the objective."},
    {SETTING("log-every", "N", COUNT, log_every, RUN | PREDICT | SWEEP | STUDY),
     .least = 1, .most = MOST_STEPS,
     .help = "Log every Nth step. Default: every early step, then up to 50 points a decade."},
    {SETTING("predict", NULL, FLAG, predict, STATS),
     .help = "Add alpha_max, the step size above which SGD diverges."},
    {SETTING("predict", NULL, FLAG, predict, RUN),
     .help = "Add the expected curves, and warn of a step size that will diverge or stall."},
    {SETTING("predicted", NULL, FLAG, predicted, STUDY),
     .help = "Predict the steps to the target, in place of measuring them with a sweep."},
    {SETTING("race", NULL, FLAG, race, SWEEP | STUDY), .ignored_by = PREDICT,
     .help = "Race step sizes at every batch, even where the prediction of the best is exact."},
    {SETTING("weights", NULL, FLAG, weights, STATS | RUN | SWEEP | STUDY), .ignored_by = PREDICT,
     .help = "Keep the exact solution and each run's trained model, in the units of the file."},
    {SETTING("noise-scale", NULL, FLAG, noise_scale, RUN | SWEEP | STUDY), .ignored_by = PREDICT,
     .help = "Log McCandlish's simple noise scale along each run."},
    {SETTING("ranks", "LIST", COUNTS, rank_counts, SCALE | STUDY), .least = 1, .most = MOST_RANKS,
     .help = "Rank counts to time. Default: doublings, up to all the ranks of the launch."},
    {ROW("Experiment", ENVIRONMENT, "groups", "G", COUNT, groups, RUN),
     .ignored_by = PREDICT, .least = 1, .most = MOST_RANKS, .fallback = "1",
     .help = "Split the ranks into G groups that each hold the whole system and share out the "
             "repeats."},
    {ROW("Experiment", ENVIRONMENT, "groups", "G", COUNT, groups, SWEEP | STUDY),
     .least = 1, .most = MOST_RANKS,
     .help = "Split the ranks into G groups that each hold the whole system and share out the "
             "repeats. Default: up to one for each repeat, with 512 MiB of rows a rank at most."},
    {ROW("Experiment", ENVIRONMENT, "kernel", "portable|avx2|avx512", WORD, kernel,
         RUN | SWEEP | SCALE | STUDY),
     .ignored_by = STATS | PREDICT,
     .help = "The gradient kernel. Default: the best that every rank has."},

    {CHOOSING("target", "VALUE", TARGETS, targets),
     .help = "Which of the archives' targets to plan for. Default: the tightest."},
    {CHOOSING("metric", METRICS, WORD, plan.metric),
     .help = "Which of the archives' metrics to plan for, where they have several."},
    {CHOOSING("method", "METHOD", METHODS, methods),
     .help = "Which of the archives' methods to choose among; may be repeated. Default: all."},
    {PLANNING("max-ranks", "N", COUNT, plan.max_ranks), .least = 1, .most = MOST_RANKS,
     .help = "Consider up to N ranks. Default: as many as were timed, or else 1024."},
    {PLANNING("consider-ranks", "LIST", COUNTS, plan.considered_ranks),
     .least = 1, .most = MOST_RANKS,
     .help = "The rank counts to choose among. Default: doublings, in whole nodes."},
    {PLANNING("ranks-per-node", "N", COUNT, plan.ranks_per_node),
     .least = 1, .most = MOST_RANKS,
     .help = "Ranks that fit on a node. Default: as when they were timed."},
    {PLANNING("min-efficiency", "SHARE", NUMBER, plan.min_efficiency),
     .most = 1, .fallback = "0.5",
     .help = "Take the fastest choice whose speed-up per rank is at least this."},
    {PLANNING("deadline", "TIME", TIME, plan.deadline),
     .help = "Take instead the cheapest choice that ends within this time."},
    {PLANNING("latency", "SECONDS", NUMBER, plan.latency), .unset = NAN,
     .help = "The latency of a network that was not measured, such as 2e-6."},
    {PLANNING("bandwidth", "BYTES", POSITIVE, plan.bandwidth),
     .help = "The bytes a second of a network that was not measured, such as 12.5e9."},
    {PLANNING("allreduce", "doubling|ring|hierarchical", WORD, plan.allreduce),
     .help = "The form of the allreduce's cost. Default: the one that fits the timings best, or "
             "without timings the cheapest."},
    {PLANNING("row-seconds", "S", POSITIVE, plan.row_seconds), .most = 1000000,
     .help = "In place of a scale: the seconds that one rank takes for one row of a batch."},
    {PLANNING("message-bytes", "N", POSITIVE, plan.message_bytes), .most = MOST_STEPS,
     .help = "With --row-seconds: the bytes of a step's allreduce. Default: 8 for each column and "
             "output."},
    {ROW("Plan", ENVIRONMENT, "sbatch", "FILE", FILE, plan.sbatch_path, PLAN | STUDY),
     .help = "Write a Slurm job that runs the recommendation."},

    {DATA("dataset", "NAME", TEXT, data.dataset),
     .help = "The array that is X, in an HDF5, MATLAB, .npz or safetensors file."},
    {DATA("y-column", "LIST", TEXT, data.y_column),
     .if_repeated = "for several outputs, list them as a,b or put them in a --y-file",
     .help = "y is this column, or these, by name or number: 1 is the file's first, -1 its last."},
    {DATA("y-file", "FILE", FILES, data.y_files),
     .help = "y is the vector or matrix in this file. Repeat it to stack files."},
    {DATA("y-dataset", "NAME", TEXT, data.y_dataset),
     .help = "y is this array of the data's files, or of the --y-file."},
    {DATA("one-hot", NULL, FLAG, data.one_hot),
     .help = "y holds classes, as numbers or names: make one output for each."},
    {DATA("planted", NULL, FLAG, data.planted),
     .help = "Ignore y, and start each repeat from a random error of norm 1."},
    {DATA("drop-columns", "LIST", NAMES, data.drop_columns),
     .help = "Leave out these columns, by name or number."},
    {DATA("encode", "LIST", NAMES, data.encode),
     .help = "Replace each of these columns by one 0/1 column for each of its values."},
    {DATA("skip-lines", "N", COUNT, data.skip_lines), .most = MOST_STEPS, .fallback = "0",
     .help = "Leave out the first N lines of each text file."},
    {DATA("missing", "refuse|drop-row", SWITCH, data.drop_missing_rows), .fallback = "refuse",
     .help = "What to do about empty, NA and NaN cells."},

    {HELD_OUT("test", "FILE", FILES, data.test.files),
     .help = "Score models on these rows, to which nothing is fitted. Repeat it to stack files."},
    {HELD_OUT("test-y-file", "FILE", FILES, data.test.y_files),
     .help = "Their y is in this file. Default: where the options for y find it in theirs."},
    {HELD_OUT("test-dataset", "NAME", TEXT, data.test.dataset),
     .help = "Their array; without --test, in the data's own files."},
    {HELD_OUT("test-y-dataset", "NAME", TEXT, data.test.y_dataset),
     .help = "Their y is this array."},
    {HELD_OUT("holdout", "SHARE", POSITIVE, data.test.share),
     .help = "Or hold out this share of the rows, spread evenly over the data."},

    {PREPROCESSING("divide", "V", POSITIVE, data.divide),
     .help = "Divide X by V."},
    {PREPROCESSING("center", NULL, FLAG, data.center),
     .help = "Subtract the means of X and y."},
    {PREPROCESSING("standardize", NULL, FLAG, data.standardize),
     .help = "Center, and divide each column of X by its standard deviation."},
    {PREPROCESSING("intercept", NULL, FLAG, data.intercept),
     .help = "Append a column of ones."},
    {PREPROCESSING("normalize-rows", NULL, FLAG, data.normalize_rows),
     .help = "Divide each equation by the norm of its row."},

    {OUTPUT("json", NULL, FLAG, json, WRITING | SHOW | LIST | DIFF),
     .help = "Print one JSON object in place of the tables."},
    {OUTPUT("brief", NULL, FLAG, brief, PLAN | STUDY | SHOW),
     .help = "Of a plan, print only the recommendation."},
    {OUTPUT("output", "FILE", FILE, output, WRITING & ~STUDY), .letter = 'o',
     .help = "Write the result to an HDF5 archive. An existing file is refused."},
    {OUTPUT("output", "DIR", FILE, output, STUDY), .letter = 'o',
     .help = "The folder for sweep.h5, scale.h5 and plan.h5. Existing archives are refused."},
    {OUTPUT("command", NULL, FLAG, shows_command, SHOW),
     .help = "Print the shell line that repeats the work, in place of the result."},
    {OUTPUT("tag", "KEY=VALUE", TAG, tags, LIST),
     .help = "List only the archives with this tag. If it is repeated, they must have all."},
    {OUTPUT("tag", "KEY=VALUE", TAG, tags, WRITING),
     .help = "Keep a label of your own with the result. May be repeated."},
    {OUTPUT("force", NULL, FLAG, force, WRITING),
     .help = "Replace an existing output."},
    {OUTPUT("resume", NULL, FLAG, resume, RESUMABLE),
     .help = "Go on from the archive, or start where there is none."},
    {OUTPUT("time-limit", "TIME", TIME, time_limit, RESUMABLE), .unset = INFINITY,
     .help = "Stop in good order after this time, with exit status 75."},
    {OUTPUT("checkpoint-every", "TIME", TIME, checkpoint_every, RESUMABLE), .fallback = "60s",
     .unset = INFINITY,
     .help = "Commit the archive this often."},
    {0}};
/* clang-format on */

const cb_option *cb_find_option(cb_command command, const char *name) {
    for (const cb_option *option = cb_option_table; option->name != NULL; option++) {
        if (cb_accepts(command, option) && strcmp(option->name, name) == 0) {
            return option;
        }
    }
    return NULL;
}

cb_phrase cb_option_key(const cb_option *option) {
    cb_phrase key = cb_phrase_of("%s", option->name);
    for (char *dash = key.text; (dash = strchr(dash, '-')) != NULL;) {
        *dash = '_';
    }
    return key;
}
