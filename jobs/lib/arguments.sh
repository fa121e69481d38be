# shellcheck shell=bash
# Shares out one list of arguments among several commands. What each command takes is read from
# its --help, so that the program's option table stays the only one.

# shellcheck source=jobs/lib/job.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/job.sh"

declare -A takes_value=() accepts=()
operands=() option_names=() option_values=() selected=()
output='' force=''
# shellcheck disable=SC2034 # for the scripts that source this file
job_id=${SLURM_ARRAY_JOB_ID:-${SLURM_JOB_ID:-$$}}

learn_options_of() {
    local help line pattern='^ {1,6}(-[a-z], )?(--[a-z][a-z-]*)([ =][^ ])?'
    help=$("$program" "$1" --help) || die 1 "cannot run $program"
    while IFS= read -r line; do
        if [[ $line =~ $pattern ]]; then
            accepts[$1 ${BASH_REMATCH[2]}]=yes
            takes_value[${BASH_REMATCH[2]}]=${BASH_REMATCH[3]:+yes}
        fi
    done <<<"$help"
}

note_option() {
    case $1 in
    --output) output=$2 ;;
    --force) force=yes ;;
    --resume) ;; # a job always does
    --help) usage && exit 0 ;;
    *) option_names+=("$1") option_values+=("$2") ;;
    esac
}

# read_arguments COMMAND... -- ARGUMENT...: sets `operands`, `output` and `force`, and keeps the
# other options for options_for. Refuses one that none of the commands takes.
read_arguments() {
    local commands=() word name
    while [[ $1 != -- ]]; do
        commands+=("$1")
        learn_options_of "$1"
        shift
    done
    shift
    while (($# > 0)); do
        word=$1
        shift
        case $word in
        --) operands+=("$@") && break ;;
        -h) word=--help ;;
        -o) word=--output ;;
        -o=*) word=--output=${word#-o=} ;;
        -o*) word=--output=${word#-o} ;;
        -?*) ;;
        *) operands+=("$word") && continue ;;
        esac
        name=${word%%=*}
        if [[ -z ${takes_value[$name]+known} ]]; then
            die 2 "$name is not an option of: ${commands[*]}"
        elif [[ -z ${takes_value[$name]} ]]; then
            [[ $word == "$name" ]] || die 2 "$name takes no value"
            note_option "$name" ''
        elif [[ $word != "$name" ]]; then
            note_option "$name" "${word#*=}"
        else
            (($# > 0)) || die 2 "$name needs a value"
            note_option "$name" "$1"
            shift
        fi
    done
}

require_data() {
    ((${#operands[@]} > 0)) || die 2 "no DATA was given"$'\n'"$(usage)"
}

# Prints the last value given to an option, if any.
value_of() {
    local i value=''
    for i in "${!option_names[@]}"; do
        [[ ${option_names[i]} != "$1" ]] || value=${option_values[i]}
    done
    printf '%s' "$value"
}

# options_for COMMAND [OPTION...]: sets `selected` to the options that it takes, less those named.
options_for() {
    local i name
    selected=()
    for i in "${!option_names[@]}"; do
        name=${option_names[i]}
        if [[ -n ${accepts[$1 $name]-} && " ${*:2} " != *" $name "* ]]; then
            selected+=("$name")
            [[ -z ${takes_value[$name]} ]] || selected+=("${option_values[i]}")
        fi
    done
}

# Whether to replace what an earlier job left. A requeued job must keep its own work.
starts_afresh() {
    [[ -n $force ]] && first_try
}

archive_mode() {
    if starts_afresh; then echo --force; else echo --resume; fi
}

# choose_folder DEFAULT: for a script whose -o is a folder. Makes it, and sets `folder`.
choose_folder() {
    folder=$(realpath -ms -- "${output:-$1}")
    mkdir -p -- "$folder" || die 2 "cannot make the folder $folder"
}
