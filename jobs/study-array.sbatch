#!/bin/bash
# Usage: sbatch --array=1-N [Slurm options] study-array.sbatch SYSTEMS [options of critbatch study]
#
# Studies many systems. SYSTEMS is a text file with one on each line: its DATA and any options of
# its own, with quotes around a word that has blanks. Empty lines and lines that start with # do
# not count. The tasks take the systems in turn, so with N systems each task has one.
# Before the time limit a task checkpoints and requeues itself.
# The study of the Kth system, with its report, is system-K in the folder -o DIR, or
# critbatch-study-JOBID. Its archives have the tag system=K. A --sbatch NAME is written there too.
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
# shellcheck source=jobs/lib/array.sh
source "$jobs_dir/lib/array.sh"

# Prints "K LINE_NUMBER:TEXT" for each system, without what Windows adds to a text file.
list_systems() {
    LC_ALL=C sed '1s/^\xEF\xBB\xBF//; s/\r$//' <"$systems" | grep -anvE '^\s*(#|$)' | nl -w1 -s' '
}

# read_system LINE_NUMBER:TEXT: sets `operands` and `options`. xargs splits the words as a shell
# would, but runs and expands nothing.
read_system() {
    local words output='' force='' place="$systems, line ${1%%:*}"
    xargs printf '%s\0' <<<"${1#*:}" 2>/dev/null | mapfile -d '' words ||
        die 2 "$place: a quote is not closed"
    operands=() options=("${shared_options[@]}")
    read_arguments study "${words[@]}"
    ((${#operands[@]} > 0)) || die 2 "$place: there is no DATA"
    [[ -z $output$force ]] || die 2 "$place: -o and --force belong on the command line"
}

start_job
read_arguments study "$@"
((${#operands[@]} > 0)) || die 2 "no list of systems was given"$'\n'"$(usage)"
((${#operands[@]} == 1)) ||
    die 2 "only one word may name the list of systems, not: $(quoted "${operands[@]}"). Is an option misspelt?"
take_options --sbatch
systems=${operands[0]} shared_options=("${options[@]}") job_name=${value##*/}
[[ -f $systems && -r $systems ]] || die 2 "cannot read the list of systems $systems"
all=$(grep -qI '' -- "$systems" && list_systems) || die 2 "$systems lists no systems, or is not UTF-8 text"
own_lines <<<"$all" | mapfile -t own
for system in "${own[@]}"; do
    read_system "${system#* }"
done

choose_folder "critbatch-study-$job_id"
status=0
for system in "${own[@]}"; do
    read_system "${system#* }"
    number=${system%% *}
    options=("--tag=system=$number" ${job_name:+"--sbatch=$folder/system-$number/$job_name"} "${options[@]}")
    study_and_report "$folder/system-$number" || status=$?
done
say "once all tasks have ended: critbatch-report $(quoted "$folder")/system-*/sweep.h5 -o report"
exit "$status"
