#include "cli/options/table.h"

enum {
    STATS = 1 << CB_COMMAND_STATS,
    RUN = 1 << CB_COMMAND_RUN,
    PREDICT = 1 << CB_COMMAND_PREDICT,
    SWEEP = 1 << CB_COMMAND_SWEEP,
    SCALE = 1 << CB_COMMAND_SCALE,
    PLAN = 1 << CB_COMMAND_PLAN,
    SHOW = 1 << CB_COMMAND_SHOW,
    RESUMABLE = RUN | PREDICT | SWEEP | SCALE,
    LOADING = STATS | RESUMABLE,
    WRITING = LOADING | PLAN
};

#define MOST_BATCH (INT64_C(1) << 30)
#define MOST_STEPS INT64_C(1000000000000000)
#define MOST_REPEATS 10000000
#define MOST_RANKS (1 << 24)

const char *const cb_section_titles[CB_SECTIONS] = {[CB_SECTION_EXPERIMENT] = "Experiment",
                                                    [CB_SECTION_PLAN] = "Plan",
                                                    [CB_SECTION_DATA] = "Data",
                                                    [CB_SECTION_PREPROCESSING] =
                                                        "Preprocessing, in this order",
                                                    [CB_SECTION_OUTPUT] = "Output"};

/* The start of a row in each section. */
#define ROW(section_, name_, value_, kind_, commands_)                                             \
    .section = CB_SECTION_##section_, .name = (name_), .value = (value_),                          \
    .kind = CB_VALUE_##kind_, .commands = (commands_)
#define SETTING(...) ROW(EXPERIMENT, __VA_ARGS__), .is_setting = true
#define PLANNING(...) ROW(PLAN, __VA_ARGS__, PLAN)
#define DATA(...) ROW(DATA, __VA_ARGS__, LOADING)
#define PREPROCESSING(...) ROW(PREPROCESSING, __VA_ARGS__, LOADING)
#define OUTPUT(...) ROW(OUTPUT, __VA_ARGS__)

/* clang-format off */
const cb_option cb_option_table[] = {
    {SETTING("batch", "LIST", COUNTS, LOADING), .least = 1, .most = MOST_BATCH,
     .help = "Rows per step, over all ranks together. May exceed the rows. Default: doublings to "
             "well past the critical batch."},
    {SETTING("alpha", "LIST", ALPHAS, RUN),
     .help = "Step sizes: numbers, safe, article, or best (predicted for the target). Default: "
             "best where there is a target and a prediction, else safe."},
    {SETTING("alpha", "LIST", ALPHAS, PREDICT),
     .help = "Predict the curves of these step sizes: numbers, safe, article or best. Without it, "
             "find the best for each batch and target."},
    {SETTING("steps", "N", COUNT, RUN), .least = 1, .most = MOST_STEPS,
     .help = "Steps to run (default 1000); with a target, the most (default 1e6)."},
    {SETTING("steps", "N", COUNT, PREDICT), .least = 1, .most = MOST_STEPS,
     .help = "The most steps. Default: as for run with --alpha, and no bound without."},
    {SETTING("steps", "N", COUNT, SWEEP), .least = 1, .most = MOST_STEPS, .fallback = "1e6",
     .help = "The most steps of any run."},
    {SETTING("steps", "N", COUNT, SCALE), .least = 1, .most = MOST_STEPS, .fallback = "1e6",
     .help = "The most steps in one timed sample."},
    {SETTING("target", "SHARE", TARGETS, RUN),
     .help = "Stop once the mean over repeats is down to this share of its start."},
    {SETTING("target", "LIST", TARGETS, PREDICT),
     .help = "Shares of the start to get down to. Default: 1e-2; none with --alpha and --steps."},
    {SETTING("target", "LIST", TARGETS, SWEEP), .fallback = "1e-2",
     .help = "Shares of its start that the mean over repeats must get down to."},
    {SETTING("metric", "loss|error", CHOICE, RUN | PREDICT | SWEEP), .fallback = "loss",
     .help = "What the target applies to: the excess loss, or the squared error."},
    {SETTING("repeats", "K", COUNT, RUN | SWEEP), .idle_in = PREDICT,
     .least = 1, .most = MOST_REPEATS, .fallback = "8",
     .help = "Independent trajectories to average over."},
    {SETTING("repeats", "K", COUNT, SCALE), .least = 1, .most = MOST_REPEATS, .fallback = "8",
     .help = "Timed samples for each rank count and batch."},
    {SETTING("seed", "S", COUNT, RUN | SWEEP | SCALE), .idle_in = STATS | PREDICT,
     .most = INT64_MAX, .fallback = "0",
     .help = "Seed of the starting points and the batches."},
    {SETTING("sampling", "iid|stratified|row-norm", CHOICE, LOADING), .fallback = "iid",
     .help = "How rows are drawn: uniformly with replacement, one from each equal part of the "
             "system, or in proportion to their squared norms."},
    {SETTING("log-every", "N", COUNT, RUN | PREDICT | SWEEP), .least = 1, .most = MOST_STEPS,
     .help = "Log every Nth step. Default: every early step, then up to 50 points a decade."},
    {SETTING("predict", NULL, NONE, STATS),
     .help = "Add alpha_max, the step size above which SGD diverges."},
    {SETTING("predict", NULL, NONE, RUN),
     .help = "Add the expected curves, and warn of a step size that will diverge or stall."},
    {SETTING("ranks", "LIST", COUNTS, SCALE), .least = 1, .most = MOST_RANKS,
     .help = "Rank counts to time. Default: doublings, up to all the ranks of the launch."},
    {ROW(EXPERIMENT, "groups", "G", COUNT, RUN | SWEEP), .idle_in = PREDICT,
     .least = 1, .most = MOST_RANKS, .fallback = "1",
     .help = "Split the ranks into G groups that each hold the whole system and share out the "
             "repeats."},
    {ROW(EXPERIMENT, "kernel", "portable|avx2|avx512", CHOICE, RUN | SWEEP | SCALE),
     .idle_in = STATS | PREDICT,
     .help = "The gradient kernel. Default: the best that every rank has."},

    {PLANNING("target", "SHARE", TARGETS), .is_setting = true,
     .help = "Which of the archives' targets to plan for. Default: the tightest."},
    {PLANNING("metric", "loss|error", CHOICE), .is_setting = true,
     .help = "Which of the archives' metrics to plan for, where they have both."},
    {PLANNING("max-ranks", "N", COUNT), .least = 1, .most = MOST_RANKS,
     .help = "Consider up to N ranks. Default: as many as were timed."},
    {PLANNING("ranks-per-node", "N", COUNT), .least = 1, .most = MOST_RANKS,
     .help = "Ranks that fit on a node. Default: as when they were timed."},
    {PLANNING("min-efficiency", "SHARE", NUMBER), .most = 1, .fallback = "0.5",
     .help = "Take the fastest choice whose speed-up per rank is at least this."},
    {PLANNING("deadline", "TIME", TIME),
     .help = "Take instead the cheapest choice that ends within this time."},
    {PLANNING("latency", "SECONDS", NUMBER),
     .help = "The latency of a network that was not measured, such as 2e-6."},
    {PLANNING("bandwidth", "BYTES", POSITIVE),
     .help = "The bytes a second of a network that was not measured, such as 12.5e9."},
    {PLANNING("sbatch", "FILE", FILE),
     .help = "Write a Slurm job that runs the recommendation."},

    {DATA("dataset", "NAME", TEXT),
     .help = "The HDF5 dataset or MATLAB variable, where a file has several matrices."},
    {DATA("y-column", "NAME|N", TEXT),
     .help = "y is this column, counted from 1 in the file as it stands; -1 is the last."},
    {DATA("y-file", "FILE", FILES),
     .help = "y is the vector or matrix in this file. Repeat it to stack files."},
    {DATA("y-dataset", "NAME", TEXT),
     .help = "y is this HDF5 dataset or MATLAB variable."},
    {DATA("one-hot", NULL, NONE),
     .help = "y holds classes: make one output for each."},
    {DATA("planted", NULL, NONE),
     .help = "Ignore y, and start each repeat from a random error of norm 1."},
    {DATA("drop-columns", "LIST", NAMES),
     .help = "Leave out these columns, by name or number."},
    {DATA("skip-lines", "N", COUNT), .most = MOST_STEPS, .fallback = "0",
     .help = "Leave out the first N lines of each text file."},
    {DATA("missing", "refuse|drop-row", CHOICE), .fallback = "refuse",
     .help = "What to do about empty, NA and NaN cells."},

    {PREPROCESSING("divide", "V", POSITIVE),
     .help = "Divide X by V."},
    {PREPROCESSING("center", NULL, NONE),
     .help = "Subtract the means of X and y."},
    {PREPROCESSING("standardize", NULL, NONE),
     .help = "Center, and divide each column of X by its standard deviation."},
    {PREPROCESSING("intercept", NULL, NONE),
     .help = "Append a column of ones."},
    {PREPROCESSING("normalize-rows", NULL, NONE),
     .help = "Divide each equation by the norm of its row."},

    {OUTPUT("json", NULL, NONE, WRITING | SHOW),
     .help = "Print one JSON object in place of the tables."},
    {OUTPUT("output", "FILE", FILE, WRITING), .letter = 'o',
     .help = "Write the result to an HDF5 archive. An existing file is refused."},
    {OUTPUT("tag", "KEY=VALUE", TAG, WRITING),
     .help = "Keep a label of your own with the result. May be repeated."},
    {OUTPUT("force", NULL, NONE, WRITING),
     .help = "Replace an existing output."},
    {OUTPUT("resume", NULL, NONE, RESUMABLE),
     .help = "Go on from the archive, or start where there is none."},
    {OUTPUT("time-limit", "TIME", TIME, RESUMABLE),
     .help = "Stop in good order after this time, with exit status 75."},
    {OUTPUT("checkpoint-every", "TIME", TIME, RESUMABLE), .fallback = "60s",
     .help = "Commit the archive this often."},
    {0}};
/* clang-format on */
