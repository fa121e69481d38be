# shellcheck shell=bash
# For the jobs that reproduce published results: they choose their own data and experiments.

# shellcheck source=jobs/lib/arguments.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/arguments.sh"

# start_reproduction NAME DEFAULT_REPEATS FEWEST_REPEATS ARGUMENT...: sets `folder` and `repeats`.
start_reproduction() {
    start_job
    read_arguments run "${@:4}"
    take_options --repeats && repeats=$value
    take_options --seed && seed=$value
    ((${#operands[@]} + ${#options[@]} == 0)) ||
        die 2 "this job chooses its own data and experiments"$'\n'"$(usage)"
    [[ ${repeats:=$2} =~ ^[1-9][0-9]{0,6}$ && $repeats -ge $3 ]] ||
        die 2 "--repeats takes a whole number from $3 to 9999999, not '$repeats'"
    [[ ${seed:=0} =~ ^[0-9]{1,9}$ ]] || die 2 "--seed takes a whole number of up to 9 digits, not '$seed'"
    seed=$((100 * 10#$seed))
    python=$(package_python) || die 2 "cannot find python3"
    "$python" -c 'import critbatch' 2>/dev/null ||
        die 2 "$python lacks the critbatch package: install the folder analysis with pip"
    choose_folder "critbatch-$1-$task_id"
}

# archive NAME COMMAND ARGUMENT...: the command's result, as NAME.h5.
archive() {
    launch "${@:2}" -o "$folder/$1.h5" "$(archive_mode "$folder/$1.h5")" >/dev/null
}

# simulate NAME GENERATOR REPEATS OPTION...: runs, as NAME.h5. Each archive has a seed of its own,
# so that their sampling errors are independent.
simulate() {
    archive "$1" run "$2" --repeats "$3" --seed $((seed++)) "${@:4}"
}

# draw_conclusions MODULE: the Python module that turns the archives into tables and figures.
draw_conclusions() {
    "$python" -m "$1" "$folder"
    say "the results, the figures and the archives are in $folder"
}
