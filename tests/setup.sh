# shellcheck shell=bash
# What the tests need on top of the build.

# shellcheck source=jobs/lib/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../jobs/lib/setup.sh"

# The tests that need one of these are skipped without it. Slurm is not among them, since its
# packages start daemons; its tests run where it is installed already.
test_extras=(dataset-fashion-mnist chromium libsimgrid-dev dpkg-dev file)

# No test needs a network card or a GPU, and looking for them takes almost half of MPI's start.
# With conda's Open MPI, ofi adds a second to each start.
export HWLOC_COMPONENTS=-linuxio,-pci HWLOC_PLUGINS_PATH=/nonexistent OMPI_MCA_btl=^ofi,openib,uct

set_up_tests() {
    provide_software check
    # Debian's SimGrid and packaging tools are of no use to a build on conda's libraries.
    if [[ ! -d $build_dir/conda ]] && ! apt_install "${test_extras[@]}"; then
        say "tests that need these may be skipped: $(absent_packages "${test_extras[@]}" | paste -sd ' ')"
    fi
    build_project all "$source_dir/tests/requirements.txt" "$@"
}
