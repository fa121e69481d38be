# shellcheck shell=bash
# `critbatch study`, and then its report.

# shellcheck source=jobs/lib/arguments.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/arguments.sh"

# write_report FOLDER ARCHIVE...
write_report() {
    local report=(critbatch-report "${@:2}" -o "$1/report")
    if have critbatch-report; then
        "${report[@]}" >/dev/null && echo "The report is $1/report/index.html"
    else
        say "warning: critbatch-report is not on PATH. Install the analysis package, and run:" \
            "$(quoted "${report[@]}")"
    fi
}

# run_study FOLDER: of `operands` and `options`. If it did its work and then had nothing to plan, the
# report of the rest shows why.
run_study() {
    local status=0 before
    before=$(stat --format=%i,%y -- "$1/scale.h5" 2>&1) || true
    launch study "${options[@]}" -o "$1" "$(archive_mode "$1/sweep.h5")" -- "${operands[@]}" || status=$?
    if ((status == 2)) && [[ $(stat --format=%i,%y -- "$1/scale.h5" 2>&1) != "$before" ]]; then
        write_report "$1" "$1"/{sweep,scale}.h5 >&2
    fi
    return "$status"
}

# study_and_report FOLDER
study_and_report() {
    local folder
    folder=$(realpath -ms -- "$1")
    run_study "$folder" && write_report "$folder" "$folder"/{sweep,scale,plan}.h5
}
