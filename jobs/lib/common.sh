# shellcheck shell=bash
# What every script shares: strict mode, messages, where things are, and the site's settings.

[[ -z ${jobs_dir-} ]] || return 0
jobs_dir=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")/..")
source_dir=$(dirname -- "$jobs_dir")
# shellcheck disable=SC2034 # for the scripts that source this file
build_dir=$(realpath -m -- "${CRITBATCH_BUILD:-$source_dir/build}")

say() {
    printf 'critbatch: %s\n' "$*" >&2
}

# die STATUS MESSAGE: as in the program, 1 is the machine's fault and 2 is bad input.
die() {
    say "error: ${*:2}"
    exit "$1"
}

have() {
    command -v -- "$1" >/dev/null
}

# Prints the words so that they can be pasted into a shell.
quoted() {
    local word line=''
    for word; do
        # printf would escape every comma too.
        [[ $word =~ ^[[:alnum:]+,./:=@_-]+$ ]] || printf -v word %q "$word"
        line+="$word "
    done
    printf '%s' "${line% }"
}

# Prints the comment that opens the running script, less Slurm's directives.
usage() {
    sed -n '1d; /^#SBATCH/d; /^#/!q; s/^# \?//p' "$0"
}

# answer_help ARGUMENT...: ends the script with its usage, if that is what is asked for.
answer_help() {
    if [[ ${1-} == -h || ${1-} == --help ]]; then
        usage
        exit 0
    fi
}

# nproc alone would obey OMP_NUM_THREADS, which clusters often set to 1.
count_cores() {
    env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc
}

# use_tools_of BUILD_FOLDER: puts first on PATH the environments that set-up made there.
use_tools_of() {
    local environment
    [[ -f $1/CMakeCache.txt ]] || return 0
    for environment in "$1/conda" "$1/venv"; do
        [[ ! -d $environment ]] || PATH=$environment/bin:$PATH
    done
}

# The site's file comes before strict mode, which many module systems do not survive.
set +eu
site_file=${CRITBATCH_SITE:-$jobs_dir/site.sh}
[[ -r $site_file ]] || die 2 "cannot read the site settings in $site_file"
# shellcheck source=jobs/site.sh
source "$site_file"
set -euo pipefail
# These may be inherited. One would turn lastpipe off, and the other forbid a second wait.
set +o monitor +o posix
# So that `command | mapfile` fills an array and has the command's status. Waiting for a process
# substitution would not do: bash 5.2 now and then loses its status.
shopt -s lastpipe

if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
