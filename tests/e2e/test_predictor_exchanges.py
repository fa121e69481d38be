"""The predictor and the safe alpha for delayed gradients and for local steps."""

from itertools import product

import numpy as np
import pytest

from support.datasets import saved
from support.exact_methods import ExactLocal, ExactMethod
from support.program import result
from support.systems import KINDS, heavy_tailed, light_tailed, noisy_outputs, rank_deficient


def modelled(method, x, y=None, ridge=0):
    """The recursion that the predictor stands for."""
    if "local" in method:
        return ExactLocal(method, x, y, ridge, alike=True)
    return ExactMethod(method, x, y, ridge=ridge)


def predicted_run(data, method, batch, alpha, steps, every):
    options = ["--method", method, "--batch", batch, "--alpha", alpha, "--steps", steps]
    return result("predict", *data, *options, "--log-every", every, "--target", "1e-200")["runs"][0]


def assert_curves_match(run, exact, tolerance):
    curves = exact.curves(run["batch"], run["alpha"], run["step"])
    for key, curve in zip(("predicted_error", "predicted_loss"), curves, strict=True):
        shown = curve >= 1e-3 * curve[0]
        assert shown.sum() > 1
        np.testing.assert_allclose(np.array(run[key])[shown], curve[shown], tolerance, err_msg=key)


def assert_matches_recursion(data, method, exact, batch, steps):
    limit = predicted_run(data, method, batch, "safe", exact.round, exact.round)["alpha_max"]
    assert exact.feedback(batch, 0.98 * limit) < 1 < exact.feedback(batch, 1.02 * limit)
    run = predicted_run(data, method, batch, limit / 2, steps, exact.round)
    assert_curves_match(run, exact, 0.02)
    return run


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_system_matches_the_exact_recursion(tmp_path, kind):
    case = KINDS.index(kind)
    rng = np.random.default_rng(1)
    x = kind(rng)
    y = noisy_outputs(rng, x, 2) if case % 3 else None
    method = ["nesterov:beta=0.9,delay=1", "nesterov:beta=0.8,local=3,workers=2,outer=0.7"][
        case % 2
    ]
    assert_matches_recursion(saved(tmp_path, x, y), method, modelled(method, x, y), 8, 150)


@pytest.mark.parametrize(
    ("method", "outputs", "steps"),
    [
        ("sgd:delay=1,schedule=cosine,warmup=20", 1, 200),
        ("momentum:beta=0.8,delay=1,top=2,average=3", 2, 200),
        ("sgd:local=5,workers=4,power=0.5,average=3", 1, 600),
        ("momentum:beta=0.9,local=6,workers=8,outer=0.3,top=3,ema=0.9", 0, 600),
        ("sgd:local=100,workers=4,schedule=linear,warmup=130", 2, 300),
        ("momentum:beta=0.5,local=7,workers=2,drop=0.5,every=700", 1, 350),
        ("sgd:local=2,workers=8,outer=4", 0, 200),
    ],
)
def test_every_field_matches_the_exact_recursion(tmp_path, method, outputs, steps):
    rng = np.random.default_rng(2)
    x = rank_deficient(rng)
    y = noisy_outputs(rng, x, outputs) if outputs else None
    assert_matches_recursion(saved(tmp_path, x, y), method, modelled(method, x, y), 8, steps)


def test_a_ridge_and_held_out_rows_under_local_steps(tmp_path):
    rng = np.random.default_rng(3)
    x = heavy_tailed(rng)[:, :8]
    y = noisy_outputs(rng, x, 1)
    (tmp_path / "test").mkdir()
    test_x, _, test_y = saved(tmp_path / "test", x[200:], y[200:])
    data = [*saved(tmp_path, x[:200], y[:200]), "--test", test_x, "--test-y-file", test_y]
    method = "nesterov:beta=0.5,local=20,workers=4"
    exact = modelled(method, x[:200], y[:200], 0.1)
    run = assert_matches_recursion([*data, "--ridge", 0.1], method, exact, 8, 200)
    losses = exact.test_losses(8, run["alpha"], 200, x[200:], y[200:])
    np.testing.assert_allclose(run["predicted_test_loss"], losses, 0.02)


def test_alike_shards_stand_for_real_ones_of_30_rows_a_column(tmp_path):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(30 * 8 * 4, 8)) / np.sqrt(np.arange(1, 9))
    y = noisy_outputs(rng, x, 1)
    method = "sgd:local=10,workers=4"
    run = predicted_run(saved(tmp_path, x, y), method, 8, 0.1, 300, 10)
    assert_curves_match(run, ExactLocal(method, x, y), 0.05)


@pytest.mark.parametrize("method", ["sgd:delay=1", "momentum:beta=0.5,local=6,workers=2"])
def test_endless_rows_match_rows_with_the_moments_of_a_gaussian(method):
    points = np.sqrt(3) * np.array([-1, 0, 0, 0, 0, 1])
    x = np.array(list(product(points, repeat=3)) * 2) / np.sqrt([1, 2, 3])
    y = x.sum(axis=1) / np.sqrt(3) + 0.5 * np.repeat([1, -1], len(x) // 2)
    data = ["gaussian:rows=inf,columns=3,decay=1,noise=0.5"]
    assert_matches_recursion(data, method, modelled(method, x, y), 4, 120)


def test_rounds_of_a_billion_steps_reach_the_closed_form(tmp_path):
    # With x = ±1 each worker settles at alpha/(2 − alpha), and a round's end averages four of them.
    data = saved(tmp_path, np.tile([[1.0], [-1.0]], (4, 1)), np.tile([2.0, 0.0], 4))
    method = "sgd:local=1e9,workers=4,schedule=linear"
    run = predicted_run(data, method, 4, 0.1, "1e11", "1e10")
    alphas = 0.1 * (1 - np.array(run["step"][1:-1]) / 1e11)
    np.testing.assert_allclose(run["predicted_error"][1:-1], alphas / (2 - alphas) / 4, 0.02)


def test_the_estimate_for_a_wide_system_takes_rounds_of_one_step_for_steps():
    methods = ["momentum:beta=0.5", "momentum:beta=0.5,local=1,workers=4"]
    options = [word for method in methods for word in ("--method", method)]
    options += ["--batch", 8, "--alpha", 0.05, "--steps", 100]
    whole, local = result("predict", "gaussian:rows=60,columns=4200,decay=1", *options)["runs"]
    assert local["alpha_max"] == pytest.approx(whole["alpha_max"], rel=1e-6)
    np.testing.assert_allclose(local["predicted_loss"], whole["predicted_loss"], 1e-6)


@pytest.mark.parametrize("fields", ["delay=1", "local=4,workers=4"])
def test_no_alpha_and_beta_are_much_sooner_than_the_chosen_ones(tmp_path, fields):
    x = light_tailed(np.random.default_rng(5))[:120, :4] / np.arange(1, 5) ** 1.5
    options = ["--method", f"nesterov:{fields}", "--batch", 32, "--target", 1e-3]
    [point] = result("predict", *saved(tmp_path, x), *options)["sweeps"][0]["points"]
    steps = point["predicted_steps"]
    chosen = modelled(f"nesterov:beta={point['beta']},{fields}", x)
    assert chosen.steps_to(32, point["alpha"], 1e-3) == pytest.approx(steps, rel=0.02)
    for beta in 1 - np.geomspace(1, 0.05, 6):
        rival = modelled(f"nesterov:beta={beta},{fields}", x)
        for alpha in rival.alpha_max(32) * np.geomspace(0.1, 0.98, 7):
            assert rival.steps_to(32, alpha, 1e-3, most=int(steps) + 1) > 0.95 * steps


@pytest.mark.parametrize(
    "method",
    [
        "nesterov:beta=0.9,delay=1",
        "sgd:local=16,workers=8",
        "sgd:local=16,workers=8,outer=5",
        "nesterov:beta=0.9,local=4,workers=8,power=0.5",
    ],
)
def test_the_safe_alpha_is_stable_on_sorted_rows(tmp_path, method):
    # Each worker has a class of its own, and so an eigenvalue eight times the whole system's.
    x = np.repeat(np.eye(8), 5, axis=0) + 0.05 * np.random.default_rng(6).normal(size=(40, 8))
    options = ["--method", method, "--alpha", "safe", "--batch", "8,4096", "--steps", 16]
    runs = result("predict", *saved(tmp_path, x), *options)["runs"]
    exact = (ExactLocal if "local" in method else ExactMethod)(method, x)
    assert [exact.feedback(run["batch"], run["alpha"]) < 1 for run in runs] == [True] * 2
