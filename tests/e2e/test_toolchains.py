"""Other centres' compiler flags and MPIs, tried on small programs in place of a second build."""

import re

import pytest

from support.program import BUILD, ROOT
from support.scripts import shell

FAST_MATH = "-Ofast -ffast-math -ffinite-math-only -funsafe-math-optimizations"
ARITHMETIC = """
#include <float.h>
#include <math.h>
#include <stdio.h>
int main(void) {
    volatile double unknown = NAN, least = DBL_MIN, large = 1e20;
    const double copy = large;
    printf("%d %g %g", isnan(unknown) != 0, least / 2, (copy + 1) - copy);
}
"""
MPI_HEADER = (
    "#pragma once\nstatic inline int MPI_Init(int *argc, char ***argv) { return !argc || !argv; }"
)
STARTER = """
#include "cli/launch.h"
#include <stdio.h>
void cb_say(const char *label, const char *message) { printf("%s%s", label, message); }
void cb_start_blas_threads(void) {}
bool cb_is_address_space_limited(void) { return false; }
void cb_require_address_space(size_t mebibytes, size_t threads, const char *purpose) {}
int main(int argc, char **argv) { cb_start_mpi(&argc, &argv); }
"""


def test_fast_math_is_turned_off(tmp_path):
    source, addition = tmp_path / "arithmetic.c", tmp_path / "addition.cmake"
    source.write_text(ARITHMETIC)
    addition.write_text(f'cmake_language(DEFER CALL add_executable arithmetic "{source}")')
    cache = (BUILD / "CMakeCache.txt").read_text()
    # What the build has found need not be looked for again.
    found = re.findall(r"^(?:\w+:(?:FILE)?PATH|CMAKE_GENERATOR:INTERNAL)=.*", cache, re.MULTILINE)
    options = ["-DCMAKE_BUILD_TYPE=None", "-DCRITBATCH_TESTS=OFF", *(f"-D{line}" for line in found)]
    options.append(f"-DCMAKE_PROJECT_critbatch_INCLUDE={addition}")
    flags = {"CFLAGS": FAST_MATH, "LDFLAGS": FAST_MATH}
    shell("cmake", "-S", ROOT, "-B", tmp_path / "build", *options, env=flags)
    shell("cmake", "--build", tmp_path / "build", "--target", "arithmetic")
    assert shell(tmp_path / "build/bin/arithmetic").stdout == "1 1.11254e-308 0"


@pytest.mark.parametrize(
    ("macros", "plugin", "its_variable"),
    [
        (["OPEN_MPI"], "pmix", "PMIX_RANK"),
        (["MPICH_VERSION"], "pmi2", "PMI_RANK"),
        (["MPICH_VERSION", "I_MPI_VERSION"], "pmi2", "PMI_RANK"),
        (["MPICH_VERSION", "CRAY_MPICH_VERSION"], "cray_shasta", "PALS_RANKID"),
    ],
)
def test_the_hint_names_the_plugin_for_the_mpi(macros, plugin, its_variable, tmp_path):
    (tmp_path / "mpi.h").write_text(MPI_HEADER)
    (tmp_path / "start.c").write_text(STARTER)
    flags = [f"-I{tmp_path}", f"-I{ROOT}/src", f"-I{ROOT}/include", *(f"-D{m}" for m in macros)]
    sources = [tmp_path / "start.c", ROOT / "src/cli/launch.c"]
    shell("cc", *flags, *sources, "-o", tmp_path / "start")

    task = {"SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": 0}
    hint = shell(tmp_path / "start", env=task).stdout
    assert re.findall(r"srun --mpi=(\w+)", hint) == [plugin, "list"]
    assert shell(tmp_path / "start", env=task | {its_variable: 0}).stdout == ""
    another = "PMI_RANK" if plugin == "pmix" else "PMIX_RANK"
    assert shell(tmp_path / "start", env=task | {another: 0}).stdout == hint
