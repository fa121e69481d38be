# shellcheck shell=bash
# Converts the quickstart's data, if the program says that it must be. It needs setup.sh.

# shellcheck source=jobs/lib/study.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/study.sh"

# The options that critbatch-convert takes in, and gives back as they are after the conversion.
data_options=(--dataset --y-column --y-file --y-dataset --drop-columns --encode --skip-lines
    --one-hot --planted --test --test-dataset --test-y-file --test-y-dataset)

# The shortest scale is the quickest command that reads the data: it computes no stats.
needs_conversion() {
    local refusal
    [[ -f ${operands[0]} ]] || return 1
    ! refusal=$("$program" scale "${taken[@]}" --ranks 1 --batch 1 --steps 1 --repeats 1 \
        -- "${operands[@]}" 2>&1 >/dev/null) && [[ $refusal == *$'\n  critbatch-convert '* ]]
}

provide_converter() {
    local python=$build_dir/venv/bin/python
    ! "$python" -c 'import arff, openpyxl, pyarrow, scipy' 2>/dev/null || return 0
    say "installing with pip into $build_dir/venv: the libraries of critbatch-convert"
    logged pip "$python" -m pip install --prefer-binary --editable "$source_dir/analysis[convert]" ||
        say "warning: pip could not install them, and most formats need one"
}

# convert_if_needed FOLDER: leaves `operands` and `options` naming the converted data there.
convert_if_needed() {
    local converted
    take_options "${data_options[@]}"
    if ! needs_conversion; then
        options+=("${taken[@]}")
        return
    fi
    choose_folder "$1"
    provide_converter
    local command=(critbatch-convert "${taken[@]}" -o "$folder/data.h5" -- "${operands[@]}")
    say "$(quoted "${command[@]}")"
    "${command[0]}" --null "${command[@]:1}" | mapfile -d '' converted || exit
    operands=()
    read_arguments study "${converted[@]}"
}
