#!/bin/bash
# Usage: sbatch [Slurm options] run.sbatch DATA [options of critbatch run]
#
# Runs SGD on the job's tasks. Before the time limit it checkpoints and requeues itself.
# The archive is -o FILE, or critbatch-run-JOBID.h5; one that exists is resumed.
#SBATCH --job-name=critbatch-run
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm runs a copy of this script, so ask it where the original is.
script=$0
[[ $0 != */slurm_script ]] ||
    script=$(scontrol show job "$SLURM_JOB_ID" | sed -n '/^ *Command=/{s///; s/\.sbatch .*/.sbatch/; p; q}')
# shellcheck source=jobs/lib/arguments.sh
source "${CRITBATCH_JOBS:-$(dirname -- "$(realpath -- "$script")")}/lib/arguments.sh" || exit 2

start_job
read_arguments run "$@"
require_data
choose_output "critbatch-run-$task_id.h5"
launch run "${options[@]}" -o "$output" "$(archive_mode "$output")" -- "${operands[@]}"
