"""The predictor's accuracy, against the exact recursion, closed forms and simulation."""

from decimal import Decimal, localcontext

import h5py
import numpy as np
import pytest

from support.datasets import public_file, saved
from support.exact import ExactSGD
from support.program import listed, result
from support.systems import KINDS, heavy_tailed, light_tailed, noisy_outputs


def limits(*data, batches):
    output = result("stats", *data, "--predict", "--batch", listed(batches))
    return [entry["alpha_max"] for entry in output["batches"]]


def predicted_run(*data, batch, alpha, steps, **keywords):
    options = ["--batch", batch, "--alpha", repr(float(alpha)), "--steps", steps]
    return result("predict", *data, *options, "--target", "1e-200", **keywords)["runs"][0]


def assert_curves(run, errors, losses, tolerance):
    for key, exact in (("predicted_error", errors), ("predicted_loss", losses)):
        shown = exact >= 1e-3 * exact[0]
        np.testing.assert_allclose(np.array(run[key])[shown], exact[shown], tolerance, err_msg=key)


def assert_matches_recursion(data, exact, batches, steps=400):
    for batch, limit in zip(batches, limits(*data, batches=batches), strict=True):
        assert limit == pytest.approx(exact.alpha_max(batch), rel=0.005)
        run = predicted_run(*data, batch=batch, alpha=limit / 2, steps=steps)
        assert_curves(run, *exact.curves(batch, limit / 2, run["step"]), tolerance=0.015)


@pytest.mark.parametrize("outputs", [0, 2], ids=["planted", "with y"])
@pytest.mark.parametrize("kind", KINDS)
def test_limits_and_curves_match_the_exact_recursion(tmp_path, kind, outputs):
    rng = np.random.default_rng(1)
    x = kind(rng)
    y = noisy_outputs(rng, x, outputs) if outputs else None
    assert_matches_recursion(saved(tmp_path, x, y), ExactSGD(x, y), [1, 6, 100])


def test_row_norm_sampling_with_a_zero_row(tmp_path):
    rng = np.random.default_rng(2)
    x = heavy_tailed(rng)
    x[5] = 0
    y = noisy_outputs(rng, x, 1)
    data = [*saved(tmp_path, x, y), "--sampling", "row-norm"]
    assert_matches_recursion(data, ExactSGD(x, y, row_norm=True), [1, 16])


def test_a_basis_chosen_from_a_sample_finds_the_one_row_that_sets_the_limit(tmp_path):
    x = np.random.default_rng(3).normal(size=(100_000, 6)) / np.arange(1, 7)
    x[77_777] = [0, 0, 9, -9, 9, 9]
    assert_matches_recursion(saved(tmp_path, x), ExactSGD(x), [1, 64], steps=40)


@pytest.mark.parametrize("noise", [None, 0, 0.5], ids=["planted", "consistent", "noisy"])
@pytest.mark.parametrize("kind", [light_tailed, heavy_tailed])
def test_no_step_size_is_much_sooner_than_the_chosen_one(tmp_path, kind, noise):
    rng = np.random.default_rng(4)
    x = kind(rng)[:, :8]
    y = None if noise is None else noisy_outputs(rng, x, 1, noise)
    exact = ExactSGD(x, y)
    sweep = result("predict", *saved(tmp_path, x, y), "--batch", "6,32,512")["sweeps"][0]
    for point in sweep["points"]:
        batch, steps = point["batch"], point["predicted_steps"]
        most = int(1.1 * steps) + 2
        assert exact.steps_to(batch, point["alpha"], 1e-2, most=most) == pytest.approx(steps, 0.03)
        rivals = exact.alpha_max(batch) * np.geomspace(0.01, 0.99, 25)
        assert min(exact.steps_to(batch, alpha, 1e-2, most=most) for alpha in rivals) > 0.95 * steps


def test_a_tight_target_with_noise_takes_an_alpha_far_below_the_limit(tmp_path):
    # With x = ±1, the mean of e² nears α/(2 − α) of its start by (1 − α)² a step.
    data = saved(tmp_path, np.array([[1.0], [-1.0]]), np.array([2.0, 0.0]))
    point = result("predict", *data, "--batch", 1, "--target", 1e-9)["sweeps"][0]["points"][0]
    alphas = np.append(np.linspace(1e-9, 1.999e-9, 1000), point["alpha"])
    stall = alphas / (2 - alphas)
    steps = np.log((1e-9 - stall) / (1 - stall)) / (2 * np.log1p(-alphas))
    assert point["predicted_steps"] == pytest.approx(steps[-1], rel=1e-4)
    assert steps[-1] < 1.01 * steps.min()


def planted_error_in_high_precision(x, batch, alpha, steps):
    """By squaring the operator on M, in the columns' own coordinates and 60 digits."""
    with localcontext() as context:
        context.prec = 60
        x, alpha = np.vectorize(Decimal)(x), Decimal(alpha)
        one = np.vectorize(Decimal)(np.eye(x.shape[1]))
        h = x.T @ x / len(x)
        squares = np.array([np.kron(row, row) for row in x])
        growth = ((batch - 1) * np.kron(h, h) + squares.T @ squares / len(x)) / batch
        step = np.kron(one, one) - alpha * (np.kron(h, one) + np.kron(one, h)) + alpha**2 * growth
        moments = np.array([one.ravel()] * len(steps))
        for bit in range(max(steps).bit_length()):
            odd = np.array([count >> bit & 1 == 1 for count in steps])
            moments[odd] = moments[odd] @ step
            step = step @ step
        return (moments @ one.ravel()).astype(float) / x.shape[1]


def test_slow_modes_are_not_lost_to_rounding(tmp_path):
    x = (np.random.default_rng(5).exponential(size=(40, 4)) + 1) * [1e-3, 1e4, 1e-4, 1]
    data = saved(tmp_path, x)
    alpha = limits(*data, batches=[4])[0] / 2
    run = predicted_run(*data, batch=4, alpha=alpha, steps="1e15")
    steps, errors = run["step"][::20], run["predicted_error"][::20]
    exact = planted_error_in_high_precision(x, 4, alpha, steps)
    np.testing.assert_allclose(errors, exact, rtol=1e-3)
    assert exact[-1] < 0.45


def test_gaussian_rows_have_the_known_limit(tmp_path):
    # A product of three-point rules has a Gaussian's moments up to the fifth.
    points = np.sqrt(3) * np.array([-1, 0, 0, 0, 0, 1])
    x = np.array([[a, np.sqrt(2) * b] for a in points for b in points])
    assert limits(*saved(tmp_path, x), batches=[1]) == pytest.approx([4 / (9 + np.sqrt(17))], 1e-9)


@pytest.mark.parametrize("whitened", [False, True])
def test_predictions_do_not_depend_on_the_ranks(tmp_path, whitened):
    rng = np.random.default_rng(6)
    x = heavy_tailed(rng)
    if whitened:  # rounding alone then decides the eigenvectors
        x = np.linalg.qr(x)[0]
    data = saved(tmp_path, x, noisy_outputs(rng, x, 4))
    one, three = (result("predict", *data, "--batch", "1..64", ranks=n) for n in (1, 3))
    for key, entries in (
        ("alpha_max", lambda output: output["batches"]),
        ("alpha", lambda output: output["sweeps"][0]["points"]),
        ("predicted_steps", lambda output: output["sweeps"][0]["points"]),
    ):
        values = [[entry[key] for entry in entries(output)] for output in (one, three)]
        np.testing.assert_allclose(*values, rtol=1e-12 if key == "alpha" else 1e-9, err_msg=key)


def digits(*options):
    return [public_file("digits.csv.gz"), "--y-column", -1, *options]


@pytest.mark.parametrize(
    ("options", "batches", "alpha_max", "steps"),
    [
        (["--divide", 16], [1, 8, 64], [0.13017019, 0.18869712, 0.19111182], [850, 377, 334]),
        (["--standardize"], [8, 64, 256], [0.0078548308, 0.060607841, 0.21488695], [1519, 197, 55]),
    ],
)
def test_digits_limits_and_steps(options, batches, alpha_max, steps):
    data = digits("--planted", *options)
    assert limits(*data, batches=batches) == pytest.approx(alpha_max, rel=1e-3)
    for batch, limit, expected in zip(batches, alpha_max, steps, strict=True):
        choices = ["--batch", batch, "--alpha", limit / 2, "--target", 1e-2]
        run = result("predict", *data, *choices)["runs"][0]
        assert abs(np.ceil(run["steps_to_target"]) - expected) <= 1


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        (["--planted"], [612, 170, 63, 37, 30, 28]),
        (["--target", 0.1], [1131, 289, 76, 24, 11, 8]),
    ],
)
def test_digits_tuned_steps(options, steps):
    data = digits("--divide", 16, "--center", *options)
    points = result("predict", *data, "--batch", "1,4,16,64,256,1024")["sweeps"][0]["points"]
    whole = [np.ceil(point["predicted_steps"]) for point in points]
    assert whole == pytest.approx(steps, rel=0.05, abs=1)


def test_digits_curve_with_the_label():
    data = digits("--divide", 16, "--center", "--log-every", 10)
    losses = np.array(predicted_run(*data, batch=8, alpha=0.1, steps=1000)["predicted_loss"])
    expected = [2.4548932, 1.7935540, 0.43676248, 0.090205829]
    np.testing.assert_allclose(losses[[0, 1, 10, 100]], expected, rtol=0.005)


@pytest.mark.parametrize("batch", [1, 8, 64])
def test_the_mean_of_many_runs_follows_the_prediction(tmp_path, batch):
    data = digits("--planted", "--divide", 16, "--center")
    alpha = limits(*data, batches=[batch])[0] / 2
    options = ["--batch", batch, "--alpha", alpha, "--steps", 300, "--repeats", 400, "--predict"]
    result("run", *data, *options, "-o", tmp_path / "runs.h5")
    with h5py.File(tmp_path / "runs.h5") as archive:
        run = archive["runs/0000"]
        assert run["step"][-1] == 300
        for metric in ("error", "loss"):
            each = run[f"{metric}_each"][:]
            gap = np.abs(each.mean(axis=0) - run[f"predicted_{metric}"][:])
            assert np.all(gap <= 5 * each.std(axis=0, ddof=1) / np.sqrt(400) + 1e-9)
