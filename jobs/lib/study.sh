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

# study_and_report FOLDER: of `operands` and `options`.
study_and_report() {
    local folder status=0 before
    folder=$(realpath -ms -- "$1")
    before=$(stat --format=%i,%y -- "$folder/scale.h5" 2>/dev/null) || true
    launch study "${options[@]}" -o "$folder" "$(archive_mode)" -- "${operands[@]}" || status=$?
    if ((status == 0)); then
        write_report "$folder" "$folder"/{sweep,scale,plan}.h5
    elif ((status == 2)) && [[ $(stat --format=%i,%y -- "$folder/scale.h5" 2>/dev/null) != "$before" ]]; then
        # It did its work and had nothing to plan. The report of the rest shows why.
        write_report "$folder" "$folder"/{sweep,scale}.h5
    fi || return
    return "$status"
}
