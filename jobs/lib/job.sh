# shellcheck shell=bash
# Runs the program on a job's ranks, passes on the warning of the time limit, and requeues.
# Outside Slurm the same functions use mpirun, and a stop ends the script with status 75.

# shellcheck source=jobs/lib/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

readonly STOPPED=75
stop_requested=''
launched=''

# Sets `program` to CRITBATCH, or the one on PATH, or the one that came with these scripts.
find_program() {
    program=$(PATH=$PATH:$build_dir/bin:$jobs_dir/../../../bin type -P -- "${CRITBATCH:-critbatch}") ||
        die 2 "cannot find the program ${CRITBATCH:-critbatch}: put it on PATH, or its path in CRITBATCH"
    program=$(realpath -- "$program")
    use_tools_of "$(dirname -- "$(dirname -- "$program")")"
}

# Prints the Python that has the critbatch package.
package_python() {
    local report
    if report=$(type -P critbatch-report); then
        PATH=$(dirname -- "$(realpath -- "$report")"):$PATH type -P python3
    else
        type -P python3
    fi
}

# Sets `launcher` to the words that start a program on all of the job's ranks.
find_launcher() {
    read -ra launcher <<<"${CRITBATCH_LAUNCHER:-srun --mpi=pmix}"
    if [[ -z ${SLURM_JOB_ID-} && ${launcher[0]} == srun ]]; then
        launcher=(mpirun)
    elif [[ -n ${SLURM_NTASKS-} && ! " ${launcher[*]} " =~ \ (-np?|--ntasks)[\ =] ]]; then
        launcher+=(-n "$SLURM_NTASKS")
    fi
}

request_stop() {
    stop_requested=yes
    [[ -z $launched ]] || kill -USR1 "$launched" 2>/dev/null || true
}

# Sets `program` and `launcher`, and starts to listen for Slurm's signals.
start_job() {
    trap request_stop USR1 TERM INT
    find_program
    find_launcher
}

first_try() {
    ((${SLURM_RESTART_COUNT:-0} == 0))
}

# Ends the script after a stop, and puts the job back in the queue if it may go there.
requeue() {
    local most=${CRITBATCH_MAX_REQUEUES:-10} restarts=${SLURM_RESTART_COUNT:-0} job=${SLURM_JOB_ID-}
    # The first id of an array names all of its tasks.
    [[ -z ${SLURM_ARRAY_TASK_ID-} ]] || job=${SLURM_ARRAY_JOB_ID-}_$SLURM_ARRAY_TASK_ID
    # A job that is no longer running was cancelled, or Slurm has already requeued it.
    if [[ -z $job || $(squeue --noheader --format=%T --jobs="$job") != RUNNING ]]; then
        say "stopped; the same command with the same -o goes on from here"
    elif ((restarts >= most)); then
        say "stopped after $restarts requeues, the most that CRITBATCH_MAX_REQUEUES allows;" \
            "submit it again with the same -o to go on"
    else
        say "stopped; requeueing job $job ($((restarts + 1)) of at most $most)"
        scontrol requeue "$job" || say "Slurm refused; submit it again with the same -o to go on"
    fi
    exit "$STOPPED"
}

# resumable COMMAND...: runs a command that stops on USR1 with status 75, and returns once it is
# complete. If it stops the job is requeued, and if it fails the script ends with its status.
resumable() {
    local status
    [[ -z $stop_requested ]] || requeue
    # In the background, since bash holds back a trap until a foreground command ends. In a process
    # group of its own, since mpirun answers a terminal's Ctrl-C by killing the ranks.
    set -m
    "$@" </dev/null &
    launched=$!
    set +m
    [[ -z $stop_requested ]] || request_stop
    while true; do
        wait "$launched" && status=0 || status=$?
        kill -0 "$launched" 2>/dev/null || break
    done
    # A signal may have cut the last wait short just as the command ended.
    wait "$launched" && status=0 || status=$?
    launched=''
    ((status != 0)) || return 0
    # A signal that comes before the ranks listen kills them, but leaves the archive whole.
    if ((status == STOPPED)) || [[ -n $stop_requested && $status != 2 ]]; then
        requeue
    fi
    exit "$status"
}

# launch ARGUMENT...: the program on all of the job's ranks, as a resumable command.
launch() {
    say "$(quoted "${launcher[@]}" "$program" "$@")"
    resumable "${launcher[@]}" "$program" "$@"
}
