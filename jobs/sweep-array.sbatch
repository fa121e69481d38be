#!/bin/bash
# Usage: sbatch [Slurm options] sweep-array.sbatch DATA [options of critbatch sweep]
#
# Sweeps one batch size in each array task: task i takes 2^i, so the default is 1 to 1024.
# With --batch LIST the tasks share out that list instead.
# Before the time limit a task checkpoints and requeues itself.
# The archives are batch-N.h5 in the folder -o DIR, or critbatch-sweep-JOBID. Merge them with
#   critbatch plan DIR/batch-*.h5 -o sweep.h5
#SBATCH --job-name=critbatch-sweep
#SBATCH --array=0-10
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm runs a copy of this script, so ask it where the original is.
script=$0
[[ $0 != */slurm_script ]] ||
    script=$(scontrol show job "$SLURM_JOB_ID" | sed -n '/^ *Command=/{s///; s/\.sbatch .*/.sbatch/; p; q}')
# shellcheck source=jobs/lib/arguments.sh
source "${CRITBATCH_JOBS:-$(dirname -- "$(realpath -- "$script")")}/lib/arguments.sh" || exit 2
# shellcheck source=jobs/lib/array.sh
source "$jobs_dir/lib/array.sh"

# Prints the batches of a LIST, one a line and each once.
expand_batches() {
    local items item batch last
    IFS=, read -ra items <<<"${1// /}"
    for item in "${items[@]}"; do
        batch=$(whole_number "${item%%..*}") && last=$(whole_number "${item#*..}") || exit
        ((batch <= last)) || die 2 "--batch: $item runs backwards"
        for (( ; batch <= last; batch *= 2)); do
            echo "$batch"
        done
    done | sort -nu
}

whole_number() {
    awk 'BEGIN {
        if (ARGV[1] !~ /^[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?$/) exit 1
        n = ARGV[1] + 0
        if (n < 1 || n > 2^53 || n != int(n)) exit 1
        printf "%.0f", n
    }' "$1" || die 2 "--batch: '$1' is not a whole number above 0"
}

# own_batches [LIST]: prints the batches of this array task.
own_batches() {
    local task=${SLURM_ARRAY_TASK_ID:-0}
    if [[ -n $1 ]]; then
        expand_batches "$1" | own_lines
        return
    fi
    ((task <= 40)) || die 2 "task $task would take a batch of 2^$task; list batches with --batch"
    echo $((1 << task))
}

start_job
read_arguments sweep "$@"
require_data
take_options --batch
batches=$(own_batches "$value")
choose_folder "critbatch-sweep-$job_id"
for batch in $batches; do
    archive=$folder/batch-$batch.h5
    launch sweep "${options[@]}" --batch "$batch" -o "$archive" "$(archive_mode "$archive")" -- "${operands[@]}"
done
say "once all tasks have ended: critbatch plan $(quoted "$folder")/batch-*.h5 -o sweep.h5"
