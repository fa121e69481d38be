# shellcheck shell=bash
# The whole study: sweep, scale, plan and report. Each part goes on from what an earlier try left.

# shellcheck source=jobs/lib/arguments.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/arguments.sh"

# run_study DEFAULT_FOLDER: once read_arguments has been called for the three commands.
run_study() {
    local folder
    choose_folder "$1"
    if starts_afresh; then
        rm -f -- "$folder/scale.h5" "$folder/plan.h5"
    fi

    options_for sweep
    launch sweep "${selected[@]}" -o "$folder/sweep.h5" "$(archive_mode)" -- "${operands[@]}"

    # To scale, these two would mean the length and the number of its timings.
    options_for scale --steps --repeats
    launch scale "${selected[@]}" -o "$folder/scale.h5" --resume -- "${operands[@]}"

    # The plan is for the sweep's tightest target, and chooses among all its methods.
    options_for plan --target --metric --method
    local archives=("$folder"/{sweep,scale}.h5) status=0
    "$program" plan "${selected[@]}" -o "$folder/plan.h5" --force "${archives[@]}" || status=$?
    # Where there is nothing to plan, the report of the rest shows why.
    ((status != 0)) || archives+=("$folder/plan.h5")

    local report=(critbatch-report "${archives[@]}" -o "$folder/report")
    if have critbatch-report; then
        "${report[@]}" >/dev/null
        echo "The report is $folder/report/index.html"
    else
        say "warning: critbatch-report is not on PATH. Install the analysis package, and run:" \
            "$(quoted "${report[@]}")"
    fi
    return "$status"
}
