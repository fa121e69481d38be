#!/bin/bash
# Usage: sbatch [Slurm options] study.sbatch DATA [options of critbatch study]
#
# Sweeps the batch, times the step on 1, 2, 4 ... of the job's tasks, plans, and writes the report.
# Before the time limit it checkpoints and requeues itself.
# The results go in the folder -o DIR, or critbatch-study-JOBID; a study that is there is resumed.
#SBATCH --job-name=critbatch-study
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm runs a copy of this script, so ask it where the original is.
script=$0
[[ $0 != */slurm_script ]] ||
    script=$(scontrol show job "$SLURM_JOB_ID" | sed -n '/^ *Command=/{s///; s/\.sbatch .*/.sbatch/; p; q}')
# shellcheck source=jobs/lib/study.sh
source "${CRITBATCH_JOBS:-$(dirname -- "$(realpath -- "$script")")}/lib/study.sh" || exit 2

start_job
read_arguments study "$@"
require_data
choose_output "critbatch-study-$task_id"
study_and_report "$output"
