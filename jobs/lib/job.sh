# shellcheck shell=bash
# Runs the program on a job's ranks, passes on the warning of the time limit, and requeues.
# Outside Slurm the same functions use mpirun, and a stop ends the script with status 75.

# shellcheck source=jobs/lib/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

readonly STOPPED=75
stop_requested=''
launched=''
chosen_output='' # by the script, which would choose another the next time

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

# Prints srun with the plugin that the program's MPI needs, if Slurm has that, and else mpirun.
default_launcher() {
    local usage offered
    usage=$("$program" --help)
    offered=$(srun --mpi=list 2>&1) || true
    if [[ $usage =~ srun\ --mpi=([a-z0-9_]+) ]] && grep -qw -- "${BASH_REMATCH[1]}" <<<"$offered"; then
        echo "${BASH_REMATCH[0]}"
    else
        echo mpirun
    fi
}

# Sets `launcher` to the words that start a program on all of the job's ranks.
find_launcher() {
    local ranks=${SLURM_NTASKS:-${CRITBATCH_RANKS-}}
    read -ra launcher <<<"${CRITBATCH_LAUNCHER:-${SLURM_JOB_ID:+$(default_launcher)}}"
    if [[ -z ${SLURM_JOB_ID-} && ${launcher[0]-srun} == srun ]]; then
        launcher=(mpirun)
    fi
    if [[ -n $ranks && ! " ${launcher[*]} " =~ \ (-np?|--ntasks)[\ =] ]]; then
        launcher+=(-n "$ranks")
    fi
}

# A job that is submitted from an allocation inherits its memory. srun refuses to start where that
# is for each CPU and the job's own is for each node, or the other way round.
drop_inherited_memory() {
    [[ -n ${SLURM_MEM_PER_CPU-} && -n ${SLURM_MEM_PER_NODE-} ]] || return 0
    if [[ $(scontrol show job "$SLURM_JOB_ID") == *' MinMemoryCPU='* ]]; then
        unset SLURM_MEM_PER_NODE
    else
        unset SLURM_MEM_PER_CPU
    fi
}

request_stop() {
    stop_requested=yes
    [[ -z $launched ]] || kill -USR1 "$launched" 2>/dev/null || true
}

# Returns when the launched command has ended. After a request to stop it asks again every 3 s,
# since a launcher that has no ranks yet swallows the signal.
await_launched() {
    local tenths=0
    while kill -0 "$launched" 2>/dev/null; do
        if [[ -z $stop_requested ]]; then
            wait "$launched" || true
        else
            sleep 0.1 || true
            ((++tenths % 30 > 0)) || request_stop
        fi
    done
}

# Sets `program` and `launcher`, and starts to listen for Slurm's signals.
start_job() {
    trap request_stop USR1 TERM INT
    find_program
    find_launcher
    drop_inherited_memory
    # If a rank dies before MPI has started, srun would let the others wait for it for ever.
    export SLURM_WAIT=${SLURM_WAIT:-30}
    export CRITBATCH_JOBS=$jobs_dir # for the job that a plan writes
}

first_try() {
    ((${SLURM_RESTART_COUNT:-0} == 0))
}

# Ends the script after a stop, and puts the job back in the queue if it may go there.
requeue() {
    local most=${CRITBATCH_MAX_REQUEUES:-10} restarts=${SLURM_RESTART_COUNT:-0} job=${SLURM_JOB_ID-}
    local again="run it again with the same -o"
    [[ -z $chosen_output ]] || again="run it again with -o $(quoted "$(realpath -ms -- "$chosen_output")")"
    again+=${force:+ and without --force}
    # The first id of an array names all of its tasks.
    [[ -z ${SLURM_ARRAY_TASK_ID-} ]] || job=${SLURM_ARRAY_JOB_ID-}_$SLURM_ARRAY_TASK_ID
    # A job that is no longer running was cancelled, or Slurm has already requeued it.
    if [[ -z $job || $(squeue --noheader --format=%T --jobs="$job") != RUNNING ]]; then
        say "stopped; to go on, $again"
    elif ((restarts >= most)); then
        say "stopped after $restarts requeues, the most that CRITBATCH_MAX_REQUEUES allows; to go on, $again"
    else
        say "stopped; requeueing job $job ($((restarts + 1)) of at most $most)"
        scontrol requeue "$job" || say "Slurm refused; to go on, $again"
    fi
    exit "$STOPPED"
}

# resumable COMMAND...: runs a command that stops on USR1 with status 75, and returns its status.
# If it stops, the job is requeued and the script ends.
resumable() {
    local status=0
    [[ -z $stop_requested ]] || requeue
    # In the background, since bash holds back a trap until a foreground command ends. In a process
    # group of its own, since mpirun answers a terminal's Ctrl-C by killing the ranks.
    set -m
    "$@" </dev/null &
    launched=$!
    set +m
    [[ -z $stop_requested ]] || request_stop
    await_launched
    wait "$launched" || status=$?
    launched=''
    ((status != 0)) || return 0
    # A signal that comes before the ranks listen kills them, but leaves the archive whole.
    if ((status == STOPPED)) || [[ -n $stop_requested && $status != 2 ]]; then
        requeue
    fi
    return "$status"
}

# launch ARGUMENT...: the program on all of the job's ranks, as a resumable command.
launch() {
    say "$(quoted "${launcher[@]}" "$program" "$@")"
    resumable "${launcher[@]}" "$program" "$@"
}
