# shellcheck shell=bash
# Gets a checkout ready: system packages, the build, and a Python environment in the build folder.

# shellcheck source=jobs/lib/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

# What the build and the report need, by Debian's names. environment.yml has conda-forge's.
build_packages=(gcc libc6-dev cmake ninja-build pkg-config libopenmpi-dev openmpi-bin
    libopenblas-dev liblapacke-dev libhdf5-dev zlib1g-dev libarchive-dev libxxhash-dev libpopt-dev
    libjansson-dev python3 python3-venv ca-certificates)

# CRITBATCH_INSTALL is apt, conda or none to settle where missing software comes from.
install_from=${CRITBATCH_INSTALL:-auto}
[[ $install_from =~ ^(auto|apt|conda|none)$ ]] ||
    die 2 "CRITBATCH_INSTALL is '$install_from', but must be auto, apt, conda or none"

read -ra cmake_options <<<"${CRITBATCH_CMAKE_OPTIONS-}"

# Prints those of the Debian packages that are not installed.
absent_packages() {
    local package installed
    installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' 2>/dev/null) || true
    for package; do
        [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || echo "$package"
    done
}

may_use_apt() {
    [[ $install_from == auto || $install_from == apt ]] && have apt-get || return 1
    ((EUID != 0)) || return 0
    have sudo || return 1
    # Ask sudo without trying it, since a refused command is reported to the administrators.
    sudo -n -l apt-get &>/dev/null || [[ -t 0 && " $(id -Gn) " == *" sudo "* ]]
}

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@"
}

# logged NAME COMMAND...: keeps the command's output in the build folder, and shows it on failure.
logged() {
    local log=$build_dir/$1.log
    mkdir -p -- "$build_dir"
    "${@:2}" &>"$log" && return
    tail -n 40 -- "$log" >&2
    say "the whole log is in $log"
    return 1
}

# apt_install PACKAGE...: installs those that are absent. Fails where that is not ours to do.
apt_install() {
    local absent
    mapfile -t absent < <(absent_packages "$@")
    ((${#absent[@]} > 0)) || return 0
    may_use_apt || return 1
    say "installing with apt: ${absent[*]}"
    if [[ -z ${apt_updated-} ]]; then
        # One broken third-party source fails the update, and need not stop us.
        logged apt apt_get update || true
        apt_updated=yes
    fi
    logged apt apt_get install --no-install-recommends "${absent[@]}"
}

# mark_of FOLDER RECIPE: prints the name of the file that says the one was made from the other.
mark_of() {
    echo "$1/.has-$(cksum <"$2" | tr ' ' -)"
}

find_conda() {
    local tool
    for tool in micromamba "${MAMBA_EXE-}" mamba conda "${CONDA_EXE-}"; do
        [[ -n $tool ]] && type -P -- "$tool" && return
    done
    return 1
}

use_conda() {
    local prefix=$build_dir/conda recipe=$build_dir/environment.yml conda
    # A build folder may have a recipe of its own, as that of tests/mpich has.
    [[ -f $recipe ]] || recipe=$source_dir/environment.yml
    if [[ ! -f $(mark_of "$prefix" "$recipe") ]]; then
        conda=$(find_conda) || die 1 "neither micromamba nor conda is on PATH"
        say "installing from conda-forge into $prefix:" \
            "$(sed -n '/^dependencies:/,$s/^  - \([^ ]*\).*/\1/p' "$recipe" | paste -sd ' ')"
        # What was configured or made with other tools would now be wrong.
        rm -rf -- "$prefix" "$build_dir"/{venv,CMakeCache.txt,CMakeFiles}
        logged conda env CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
            "$conda" env create --prefix "$prefix" --file "$recipe" ||
            die 1 "could not create the conda environment"
        touch -- "$(mark_of "$prefix" "$recipe")"
    fi
    export PATH=$prefix/bin:$PATH CONDA_PREFIX=$prefix CMAKE_PREFIX_PATH=$prefix CC=$prefix/bin/cc
}

configure() {
    local generator=()
    if [[ ! -f $build_dir/CMakeCache.txt && -z ${CMAKE_GENERATOR-} ]] && have ninja; then
        generator=(-G Ninja)
    fi
    cmake -S "$source_dir" -B "$build_dir" "${generator[@]}" "${cmake_options[@]}"
}

# Prints what this machine lacks, whoever installed the rest: modules, say, or another Linux.
shortfall() {
    local tool
    for tool in "${CC:-cc}" cmake pkg-config mpirun; do
        have "${tool%% *}" || echo "  $tool is not on PATH"
    done
    python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' &>/dev/null ||
        echo "  python3 is not on PATH, is older than 3.10 or cannot make a virtual environment"
    if [[ " $* " == *" check "* ]] && ! pkg-config --exists check &>/dev/null; then
        echo "  the check library, for the C tests, was not found"
    fi
    if have cmake && ! configure &>"$build_dir/configure.log"; then
        sed -n '/^CMake Error/,/^Call Stack/{/^  /p}' "$build_dir/configure.log"
        echo "  CMake failed; its log is $build_dir/configure.log"
        rm -f -- "$build_dir/CMakeCache.txt"
    fi
}

# provide_software [PACKAGE...]: the build's packages and these, from the first source that can.
provide_software() {
    local packages=("${build_packages[@]}" "$@") lacking
    mkdir -p -- "$build_dir" || die 1 "cannot write $build_dir; name another folder in CRITBATCH_BUILD"
    if [[ $install_from == conda || -d $build_dir/conda ]]; then
        use_conda
        return
    fi
    apt_install "${packages[@]}" && return
    lacking=$(shortfall "$@")
    [[ -n $lacking ]] || return 0
    if [[ $install_from == auto ]] && find_conda >/dev/null; then
        use_conda
        return
    fi
    die 1 "software is missing:
$lacking
Load your cluster's modules in $site_file, or put micromamba or conda on PATH, or have this run:
  sudo apt-get install $(absent_packages "${packages[@]}" | paste -sd ' ')"
}

# provide_python [REQUIREMENTS...]: the analysis package and what these files list, in build/venv.
provide_python() {
    local venv=$build_dir/venv package=$source_dir/analysis file wanted=() stale=''
    local recipes=("$package/pyproject.toml" "$@")
    for file in "${recipes[@]}"; do
        [[ -f $(mark_of "$venv" "$file") ]] || stale=yes
    done
    [[ -n $stale ]] || return 0
    for file; do
        wanted+=(--requirement "$file")
    done
    say "installing with pip into $venv: the analysis package${*:+ and ${*#"$source_dir/"}}"
    [[ -x $venv/bin/pip ]] || logged pip python3 -m venv "$venv" || die 1 "could not make $venv"
    logged pip "$venv/bin/python" -m pip install --prefer-binary --editable "$package" \
        "${wanted[@]}" || die 1 "pip could not install the Python packages"
    for file in "${recipes[@]}"; do
        touch -- "$(mark_of "$venv" "$file")"
    done
}

compile() {
    # CMake writes the list of compile commands only when it has configured without error. `all`
    # has the tests, whose library may have been installed since then.
    if [[ ! -f $build_dir/CMakeCache.txt || ! -f $build_dir/compile_commands.json || $1 == all ]] ||
        ((${#cmake_options[@]} > 0)); then
        logged configure configure || return
    fi
    logged build cmake --build "$build_dir" --parallel "$(count_cores)" --target "$1"
}

# build_project TARGET [REQUIREMENTS...]: compiles while pip installs, and puts both on PATH.
build_project() {
    local pip built=yes
    provide_python "${@:2}" &
    pip=$!
    say "building in $build_dir"
    compile "$1" || built=''
    wait "$pip" || exit
    [[ -n $built ]] || die 1 "the build failed"
    use_tools_of "$build_dir"
}
