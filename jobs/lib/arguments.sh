# shellcheck shell=bash
# Picks out of a command's arguments the few that a script must know. The program checks the rest.

# shellcheck source=jobs/lib/job.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/job.sh"

operands=() options=() taken=()
output='' force=''
# shellcheck disable=SC2034 # for the scripts that source this file
job_id=${SLURM_ARRAY_JOB_ID:-${SLURM_JOB_ID:-$$}} task_id=$job_id${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}

# read_arguments COMMAND ARGUMENT...: sets `output` and `force`, and adds the rest to `operands` and
# `options`, where each is one word: --name or --name=value.
read_arguments() {
    local help word
    help=$("$program" "$1" --help) || die 1 "cannot run $program"
    shift
    while (($# > 0)); do
        word=$1
        shift
        case $word in
        --) operands+=("$@") && break ;;
        -o) word=--output ;;
        -o=*) word=--output=${word#-o=} ;;
        -o*) word=--output=${word#-o} ;;
        -?*) ;;
        *) operands+=("$word") && continue ;;
        esac
        if [[ $help =~ $'\n  '(-o,\ )?"$word "[^\ ] ]]; then
            (($# > 0)) || die 2 "$word needs a value"
            word+="=$1"
            shift
        fi
        case $word in
        --output=*) output=${word#*=} ;;
        --force) force=yes ;;
        --resume) ;; # a job always does
        -h | --help) usage && exit 0 ;;
        *) options+=("$word") ;;
        esac
    done
}

require_data() {
    ((${#operands[@]} > 0)) || die 2 "no DATA was given"$'\n'"$(usage)"
}

# take_options NAME...: moves these from `options` to `taken`, and sets `value` to the last one's.
take_options() {
    local word others=()
    taken=() value=''
    for word in "${options[@]}"; do
        if [[ " $* " == *" ${word%%=*} "* ]]; then
            # shellcheck disable=SC2034 # for the caller
            taken+=("$word") value=${word#*=}
        else
            others+=("$word")
        fi
    done
    options=("${others[@]}")
}

# archive_mode ARCHIVE: prints --force or --resume. A requeued job must keep its own work, but not
# take for its own what an earlier job left.
archive_mode() {
    local own="\"slurm_job_id\": \"${SLURM_JOB_ID-}\""
    if [[ -n $force ]] && { first_try || ! grep -qF "$own" <("$program" show --json -- "$1" 2>/dev/null); }; then
        echo --force
    else
        echo --resume
    fi
}

# choose_output DEFAULT: sets `output`, unless -o did.
choose_output() {
    [[ -n $output ]] || output=$1 chosen_output=$1
}

# choose_folder DEFAULT: for a script whose -o is a folder. Makes it, and sets `folder`.
choose_folder() {
    choose_output "$1"
    folder=$(realpath -ms -- "$output")
    mkdir -p -- "$folder" || die 2 "cannot make the folder $folder"
}
