"""Systems with enough columns for the predictor's products to be in single precision."""

import numpy as np
import pytest

from support.datasets import saved
from support.exact_methods import ExactMethod
from support.files import write_npy
from support.program import result
from support.systems import noisy_outputs

COLUMNS = 256


def mixed_rows(rng, rows, spread):
    """Heavy-tailed, with eigenvalues from 1 to about `spread` along no column."""
    axes = np.linalg.qr(rng.normal(size=(COLUMNS, COLUMNS)))[0]
    z = rng.standard_t(5, size=(rows, COLUMNS)) / np.sqrt(rng.chisquare(6, size=(rows, 1)))
    return z * np.geomspace(1, np.sqrt(spread), COLUMNS) @ axes


@pytest.mark.parametrize(
    ("method", "outputs", "units"), [("sgd", 30, 1e-25), ("nesterov:beta=0.8", 1, 1e25)]
)
def test_curves_match_the_recursion_in_units_beyond_a_float(tmp_path, method, outputs, units):
    rng = np.random.default_rng(1)
    x = units * mixed_rows(rng, 700, 1e-4)
    y = noisy_outputs(rng, x, outputs)
    test = [write_npy(tmp_path / "tx.npy", x[600:]), write_npy(tmp_path / "ty.npy", y[600:])]
    data = [*saved(tmp_path, x[:600], y[:600]), "--test", test[0], "--test-y-file", test[1]]
    ridge, alpha = 0.01 * units**2, 0.02 / units**2
    options = ["--ridge", ridge, "--method", method, "--batch", 4, "--alpha", alpha, "--steps", 40]
    run = result("predict", *data, *options)["runs"][0]
    exact = ExactMethod(method, x[:600], y[:600], ridge=ridge)
    errors, losses = exact.curves(4, alpha, run["step"])
    test_losses = exact.test_losses(4, alpha, 40, x[600:], y[600:])[run["step"]]
    np.testing.assert_allclose(run["predicted_error"], errors, 0.005)
    np.testing.assert_allclose(run["predicted_loss"], losses, 0.005)
    np.testing.assert_allclose(run["predicted_test_loss"], test_losses, 0.005)


@pytest.mark.parametrize("spread", [1e-8, 1e-16])
def test_the_slowest_axes_survive_rounding(tmp_path, spread):
    # Whitened, they weigh as much as the others, and the limit is that of orthonormal columns.
    x = mixed_rows(np.random.default_rng(2), 600, spread)
    options = ["--method", "sgd:power=1", "--batch", 1, "--steps", 1, "--alpha", "safe"]
    run = result("predict", *saved(tmp_path, x), *options)["runs"][0]
    white = np.linalg.qr(x)[0] * np.linalg.norm(x, 2)
    noise = (white @ white.T) ** 2 / len(x) / (2 * np.linalg.norm(x, 2) ** 2 / len(x))
    assert run["alpha_max"] == pytest.approx(1 / np.linalg.eigvalsh(noise)[-1], rel=0.005)


def test_the_ranks_move_predictions_only_by_the_rounding_of_a_float(tmp_path):
    rng = np.random.default_rng(3)
    x = mixed_rows(rng, 1000, 1e-3)
    data = saved(tmp_path, x, noisy_outputs(rng, x, 2))
    one, two = (
        result("predict", *data, "--batch", "1..64", "--target", 0.1, ranks=n) for n in (1, 2)
    )
    for key in ("alpha", "alpha_max", "predicted_steps"):
        values = [[point[key] for point in each["sweeps"][0]["points"]] for each in (one, two)]
        np.testing.assert_allclose(*values, rtol=1e-12 if key == "alpha" else 2e-6, err_msg=key)
