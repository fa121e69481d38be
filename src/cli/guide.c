#include "cli/guide.h"

#include "util/slurm_plugin.h"

#include <string.h>

const char cb_program_summary[] =
    "the batch size, step size and number of MPI ranks for SGD on least squares";

const cb_paragraph cb_exit_status_guide[] = {
    {"0", "done; divergence is a result, with a warning"},
    {"1", "the machine failed: disk or memory"},
    {"2", "bad input or options"},
    {"3", "diff found a difference"},
    {"75", "stopped early by a signal or --time-limit, and resumable"},
    {0}};

const cb_paragraph cb_value_guide[] = {
    {"DATA",
     "Files, recognised by content and stacked in the order given: delimited text, .npy, IDX, "
     ".npz, safetensors, HDF5, MATLAB v7.3, LIBSVM or MatrixMarket. Or one generator, such as "
     "gaussian:rows=100000,columns=256,decay=1; the others are sphere: and student: (with dof=), "
     "and each takes spectrum=FILE, noise=, signal= and seed=. For stats and predict, "
     "gaussian:rows=inf is "
     "the endless stream itself."},
    {"METHOD",
     "NAME or NAME:FIELD=VALUE,... The names are sgd; momentum and nesterov, with beta= a number "
     "or best; and adam, with beta=, beta2= and epsilon=. The other fields are top=K or power=P to "
     "precondition; average=Q or ema=D to judge an average; warmup=N and schedule=linear|cosine; "
     "drop=F or grow=F with every=ROWS, and most=B; delay=1 to overlap each allreduce with the "
     "next batch; and local=K for K steps between allreduces, with workers=W (default: the ranks) "
     "and outer=S. A whole number may be a range of doublings, as in local=1..16."},
    {"LIST", "Items parted by commas, such as 1,8,100. Among batches or ranks, 1..1024 stands for "
             "the doublings from 1 up to 1024. A count may be written 1e6."},
    {"TIME", "A number with a unit (0.5s, 10m, 4h, 2d), or 04:00:00, or 1-12:00:00 with days."},
    {0}};

/* clang-format off */
const cb_command_guide cb_command_guides[] = {
    {"stats",
        "DATA...", "moments, effective dimension, critical batch sizes and step sizes",
        "Computes the moments and the spectrum of a system, its critical batch size by several "
        "formulas, and step sizes for each batch. Runs no SGD.",
        {{"A table whose last column is y",
          "critbatch stats table.csv --y-column -1 --standardize"},
         {"Where the article's step size diverges",
          "critbatch stats gaussian:rows=5000,columns=256,decay=1 --predict"}}},
    {"run",
        "DATA...", "synchronous SGD for each batch and alpha; logs the trajectories",
        "Runs synchronous mini-batch SGD over the shards of all ranks, for each method, batch and "
        "alpha, and logs the error and the excess loss.",
        {{"Steps to a hundredth of the loss, for eleven batches",
          "mpirun -n 2 critbatch run x.npy --center --batch 1..1024 --target 1e-2 -o run.h5"},
         {"Two step sizes, beside their expected curves",
          "critbatch run gaussian:rows=5000,columns=64 --batch 8 --alpha safe,0.01 --predict"}}},
    {"predict",
        "DATA...", "what run or sweep will give on average, without running SGD",
        "With --alpha, gives the expected curves of run. Without it, gives what sweep will find: "
        "the best alpha and its steps for each batch and target, and b_knee.",
        {{"The critical batch for two targets",
          "critbatch predict table.csv --y-column -1 --standardize --target 1e-1,1e-2"},
         {"How far momentum raises it",
          "critbatch predict gaussian:rows=inf,columns=1000,decay=1 --method sgd --method nesterov"}}},
    {"sweep",
        "DATA...", "tunes alpha for each batch, measures steps to the target, fits b_knee",
        "Tunes the step size for each method and batch, measures the steps to each target on fresh "
        "repeats, and fits the critical batch size b_knee.",
        {{"Measure the critical batch",
          "critbatch sweep gaussian:rows=5000,columns=64,decay=1 --batch 1..512 -o sweep.h5"},
         {"One command line for the first try and for each requeue",
          "mpirun -n 2 critbatch sweep x.npy --groups 2 --time-limit 4h -o long.h5 --resume"}}},
    {"scale",
        "DATA...", "seconds per step for each batch on 1, 2, 4 ... ranks; fits the cost model",
        "Times one unlogged trajectory for each method and batch on several rank counts within one "
        "launch, splits a step into compute, waiting and allreduce, and fits a cost model.",
        {{"Time a step on 1 and 2 ranks",
          "mpirun -n 2 critbatch scale gaussian:rows=5000,columns=64,decay=1 -o scale.h5"},
         {"Chosen rank counts and batches, in a Slurm job",
          CB_SRUN " critbatch scale x.npy --ranks 1,8,64 --batch 64..4096 -o nodes.h5"}}},
    {"plan",
        "ARCHIVE...", "merges sweeps and refits; with a scale, gives the method, ranks and batch",
        "Merges sweeps or predictions of the same data, and refits b_knee. Given a scale too, or "
        "--row-seconds, finds the best method, batch and alpha for each rank count, and recommends "
        "one choice. In place of an archive it takes a text table of anyone's training runs, with "
        "the columns batch and steps, and perhaps alpha and method.",
        {{"What to ask Slurm for, and the job that runs it",
          "critbatch plan sweep.h5 scale.h5 --sbatch job.sbatch"},
         {"A larger machine than was timed",
          "critbatch plan sweep.h5 scale.h5 --max-ranks 256 --latency 2e-6 --bandwidth 1e10"}}},
    {"study",
        "DATA... -o DIR", "sweep, scale and plan in one launch: the whole answer",
        "Runs sweep, scale and plan, into sweep.h5, scale.h5 and plan.h5 in the folder DIR, and "
        "prints the plan. It takes the options of all three, and checks them before any work. "
        "--steps, --repeats, --target and --metric go to the sweep alone.",
        {{"From a table to the method, ranks, batch and alpha",
          "mpirun -n 2 critbatch study table.csv --y-column -1 --standardize -o study"},
         {"Two methods, predicted and not run",
          "critbatch study x.npy --predicted --method sgd --method nesterov -o compared"}}},
    {"show",
        "ARCHIVE", "prints what the command that wrote an archive printed",
        "Prints what the command that wrote the archive printed. While that command is running, "
        "prints what it has committed so far.",
        {{"The tables", "critbatch show sweep.h5"},
         {"The line that repeats it", "critbatch show sweep.h5 --command"}}},
    {"list",
        "[PATH...]", "a line for each archive in some files and folders",
        "Prints the date, command, status, data, methods, answer and tags of each archive, the "
        "oldest first. It looks through folders and their subfolders; the default is the current "
        "one. It passes over other files and damaged archives, with a note.",
        {{"All archives here and below", "critbatch list"},
         {"Those with a tag", "critbatch list . --tag project=spectra"}}},
    {"diff",
        "ARCHIVE ARCHIVE", "what differs between two archives",
        "Prints what differs in the data, the options and the results, apart from timings, dates, "
        "tags and the machine. Numbers that agree to a millionth are the same. The exit status is "
        "0 if nothing differs, and 3 if something does.",
        {{"Whether two archives hold the same experiment", "critbatch diff sweep.h5 sweep.h5"},
         {"Every difference", "critbatch diff sweep.h5 sweep.h5 --json"}}},
    {0}};
/* clang-format on */

const cb_command_guide *cb_guide_to(const char *command) {
    const cb_command_guide *guide = cb_command_guides;
    while (guide->name != NULL && strcmp(guide->name, command) != 0) {
        guide++;
    }
    return guide->name != NULL ? guide : NULL;
}

bool cb_next_option(const char *command, size_t *index, cb_option_info *option) {
    while (cb_describe_option(command, (*index)++, option)) {
        if (!option->is_ignored) {
            return true;
        }
    }
    return false;
}
