"""The steps that `run` takes: right on average, and the same on any ranks and kernel."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.archives import archived, leaves
from support.background import last_step, started
from support.exact import ExactSGD
from support.program import BUILD, command_line, listed, refusal, result
from support.runs import (
    ROW_TYPES,
    VIEWS,
    assert_mean_is,
    curves,
    preprocessed,
    small_system,
    with_each_repeat,
    written,
)


@pytest.mark.parametrize("sampling", ["iid", "row-norm"])
def test_one_step_removes_the_gain_over_the_dimension(tmp_path, sampling):
    options = ["--batch", "1,4,32,200", "--alpha", "article", "--steps", 1, "--repeats", 20_000]
    data = "gaussian:rows=500,columns=32,decay=1"
    output = with_each_repeat(tmp_path, data, *options, "--sampling", sampling)
    for batch, run in zip(output["batches"], output["runs"], strict=True):
        removed = run["error_each"][:, 0] - run["error_each"][:, 1]
        assert_mean_is(batch["gain"] / output["stats"]["dimension"], removed)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("row_type", ROW_TYPES)
def test_mean_trajectories_follow_the_exact_recursion(tmp_path, row_type, view):
    # Every row type, and every view, meets each sampling and each kind of y.
    case = list(VIEWS).index(view) + ROW_TYPES.index(row_type)
    sampling, outputs = ["iid", "row-norm"][case % 2], [0, 1, 3][case % 3]
    x, y = small_system(outputs)
    exact = ExactSGD(*preprocessed(x, y, VIEWS[view]), row_norm=sampling == "row-norm")
    alphas = np.array([0.1, 0.3]) * exact.alpha_max(1)
    output = with_each_repeat(
        tmp_path,
        *written(tmp_path, row_type, x, y),
        *VIEWS[view],
        *["--batch", "1,3,70", "--alpha", listed(alphas), "--sampling", sampling],
        *["--steps", 12, "--log-every", 4, "--repeats", 3000],
    )
    assert len(output["runs"]) == 6
    for run in output["runs"]:
        error, loss = exact.curves(run["batch"], run["alpha"], run["step"])
        assert_mean_is(error, run["error_each"])
        assert_mean_is(loss, run["loss_each"])


@pytest.mark.parametrize("batch", [1, 5, 30])
def test_stratified_trajectories_follow_their_own_recursion(tmp_path, batch):
    x, _ = small_system(outputs=0)
    exact = ExactSGD(x)
    z, alpha = exact.z, 0.3 * exact.alpha_max(1)
    # The chance of each row in each stratum goes by the length that the two share.
    strata, rows = np.linspace(0, 1, batch + 1)[:, None], np.linspace(0, 1, len(z) + 1)
    shared = np.minimum(strata[1:], rows[1:]) - np.maximum(strata[:-1], rows[:-1])
    means = np.einsum("si,ij,ik->sjk", batch * shared.clip(0), z, z)
    shrink = np.eye(exact.dimension) - alpha * means.mean(axis=0)
    moment, errors = np.eye(exact.dimension) / exact.dimension, [1.0]
    for _ in range(10):
        squares = (z.T * ((z @ moment) * z).sum(axis=1)) @ z / len(z)
        variance = (squares - (means @ moment @ means).mean(axis=0)) / batch
        moment = shrink @ moment @ shrink + alpha**2 * variance
        errors.append(np.trace(moment))

    options = ["--batch", batch, "--alpha", alpha, "--steps", 10, "--repeats", 20_000]
    data = written(tmp_path, "uint8", x)
    output = with_each_repeat(tmp_path, *data, *options, "--sampling", "stratified")
    assert_mean_is(np.array(errors), output["runs"][0]["error_each"])


def test_a_stratified_batch_of_all_rows_is_gradient_descent(tmp_path):
    x, y = small_system(outputs=40)  # enough for GEMM
    solution = np.linalg.lstsq(x, y, rcond=None)[0]
    error = np.linalg.matrix_power(np.eye(7) - 0.01 * x.T @ x / len(x), 20) @ solution
    options = ["--batch", 3 * len(x), "--alpha", 0.01, "--steps", 20, "--sampling", "stratified"]
    found = curves(*written(tmp_path, "float32", x, y), *options)[0, :, -1]
    assert found == pytest.approx([(error**2).sum(), ((x @ error) ** 2).sum() / 2 / len(x)], 1e-10)


@pytest.mark.parametrize(
    ("row_type", "view", "sampling", "outputs", "rows"),
    [
        ("float64", "plain", "iid", 0, 5),  # more ranks than rows
        ("uint8", "standardized", "row-norm", 1, 23),
        ("sparse", "normalized", "stratified", 3, 23),
    ],
)
def test_the_ranks_do_not_change_a_trajectory(tmp_path, row_type, view, sampling, outputs, rows):
    data = [*written(tmp_path, row_type, *small_system(outputs, rows)), *VIEWS[view]]
    options = ["--batch", "1,6,100,3000", "--alpha", "safe,0.001", "--sampling", sampling]
    options += ["--steps", 12, "--log-every", 6, "--repeats", 3, "--seed", 5]
    alone = curves(*data, *options)
    for ranks in (2, 3, 7):
        np.testing.assert_allclose(curves(*data, *options, ranks=ranks), alone, rtol=1e-9)


def test_a_system_too_wide_for_a_basis_is_measured_over_its_rows(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(1, 9, (12, 5000)) * (rng.random((12, 5000)) < 0.01)
    y = rng.standard_normal((12, 1))
    options = ["--center", "--batch", "1,50", "--alpha", 1e-4, "--steps", 30, "--log-every", 10]
    # The same rows, turned into 12 columns, take the exact route.
    turned = x @ np.linalg.svd(x, full_matrices=False)[2].T
    exact = curves(*written(tmp_path, "float64", turned, y), *options)
    for row_type, ranks in [("sparse", 3), ("uint8", 1)]:
        found = curves(*written(tmp_path, row_type, x, y), *options, ranks=ranks)
        np.testing.assert_allclose(found, exact, rtol=1e-6)


@pytest.mark.sanitized
@pytest.mark.parametrize("row_type", ["float32", "uint8"])
def test_many_wide_trajectories_have_the_losses_of_their_rows_as_doubles(tmp_path, row_type):
    rng = np.random.default_rng(0)
    x, y = rng.integers(1, 9, (12, 4100)), rng.standard_normal((12, 1))
    options = ["--standardize", "--intercept", "--normalize-rows", "--batch", 2, "--alpha", 0.3]
    options += ["--steps", 3, "--repeats", 33]
    expected = curves(*written(tmp_path, "float64", x, y), *options)
    np.testing.assert_allclose(curves(*written(tmp_path, row_type, x, y), *options), expected, 1e-8)


def kernels_of_this_machine():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {
        "portable": set(),
        "avx2": {"avx2", "fma"},
        "avx512": {"avx512f", "avx512dq", "avx512vl"},
    }
    return [kernel for kernel in needs if needs[kernel] <= flags]


@pytest.mark.parametrize("row_type", ROW_TYPES)
def test_the_kernel_and_the_row_type_do_not_change_a_trajectory(tmp_path, row_type):
    x = np.random.default_rng(1).integers(256, size=(90, 77))
    options = ["--standardize", "--batch", "1,7,64", "--alpha", "safe,0.001", "--steps", 30]
    plain = curves(*written(tmp_path, "float64", x), *options, "--kernel", "portable")
    for kernel in kernels_of_this_machine():
        found = curves(*written(tmp_path, row_type, x), *options, "--kernel", kernel)
        np.testing.assert_allclose(found, plain, rtol=1e-9)


def test_the_best_kernel_is_chosen_and_one_that_cannot_run_is_refused():
    command = ["run", "gaussian:rows=10,columns=2", "--batch", 1, "--steps", 1]
    kernels = kernels_of_this_machine()
    assert result(*command)["machine"]["kernel"] == kernels[-1]
    if platform.machine() == "x86_64" and "avx512" not in kernels:
        assert f"the best here is {kernels[-1]}" in refusal(*command, "--kernel", "avx512", ranks=2)


CONVERGING = ["gaussian:rows=100,columns=2", "--batch", 8, "--alpha", 0.1, "--repeats", 1]
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 flushes subnormals")


def subnormals(tree):
    numbers = {path: leaf for path, leaf in leaves(tree).items() if isinstance(leaf, float)}
    return [path for path, number in numbers.items() if 0 < abs(number) < sys.float_info.min]


def test_a_run_that_converges_past_the_smallest_double_ends_at_zero():
    options = ["--batch", 8, "--alpha", 0.5, "--steps", 20_000, "--log-every", 20_000]
    assert curves("gaussian:rows=100,columns=2", *options)[0, :, -1].tolist() == [0, 0]


@on_x86
def test_a_measurement_is_flushed_to_zero():
    (run,) = result("run", *CONVERGING, "--steps", 6000, "--log-every", 10)["runs"]
    assert min(filter(None, run["error"])) < 1e-300 and run["error"][-1] == 0
    assert subnormals(run["error"]) == []


@on_x86
def test_an_iterate_is_flushed_to_zero(tmp_path):
    """Else it stays among the subnormals, where every step is slow. Its square cannot show that."""
    archive = tmp_path / "a.h5"
    options = ["--steps", "1e15", "-o", archive, "--checkpoint-every", "0.02s"]
    with started("run", *CONVERGING, *options) as command:
        command.wait_until(lambda: last_step(archive) > 20_000)
        state = archived(archive)["resume"]
    assert any(isinstance(leaf, float) for leaf in leaves(state).values())
    assert subnormals(state) == []


@pytest.mark.parametrize(
    ("method", "blocking", "overlapped"),
    [("sgd", 200, 0), ("nesterov:local=10,workers=4", 20, 0), ("adam:delay=1", 0, 200)],
)
def test_a_step_or_round_is_one_allreduce_however_much_advances_together(
    tmp_path, method, blocking, overlapped
):
    data = [*written(tmp_path, "uint8", *small_system(outputs=3)), "--method", method]
    preloading = [
        "env",
        f"LD_PRELOAD={BUILD / 'tests' / 'libcount_collectives.so'}",
        "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
    ]

    def collectives(steps):
        options = ["--batch", 8, "--alpha", "0.001,0.002", "--steps", steps, "--log-every", steps]
        launch, ranks, *program = command_line("run", *data, "--standardize", *options, ranks=2)
        command = [launch, ranks, *preloading, *program]
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
        return np.array(re.search(r"collectives: (.*)", done.stderr)[1].split(), int)

    longer = collectives(300)
    assert (longer - collectives(100))[:3].tolist() == [blocking, 0, overlapped]
    assert longer[3] >= overlapped  # calls of MPI_Test
