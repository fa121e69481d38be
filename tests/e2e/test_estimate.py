"""The predictor's estimate for systems too wide for H."""

import numpy as np
import pytest

from support.archives import assert_agree
from support.datasets import saved
from support.program import call, refusal, result

WIDE = 4100


def decaying(rows, decay=1):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, WIDE)) * np.arange(1, WIDE + 1) ** (-decay / 2)
    return x, x @ rng.normal(size=(WIDE, 2)) + 0.3 * rng.normal(size=(rows, 2))


def recursion(x, y, batch, alpha, steps, ridge=0, top=0):
    """The loss under N = κ (tr(HM) + mean r²) H / b, from the exact spectrum."""
    _, singular, basis = np.linalg.svd(x, full_matrices=False)
    rows, curvature = singular**2 / len(x), singular**2 / len(x) + ridge
    factors = np.minimum(1, curvature[top] / curvature)
    solution = basis @ x.T @ y / len(x) / curvature[:, None]
    residual = np.mean(np.sum((x @ basis.T @ solution - y) ** 2, axis=1))
    norms = (x @ basis.T) ** 2 @ factors
    kappa = np.mean(norms**2) / np.mean(norms) ** 2
    moment, losses = np.sum(solution**2, axis=1), []
    for _ in range(steps + 1):
        losses.append(curvature @ moment / 2)
        noise = kappa * (rows @ moment + residual) * rows / batch
        moment = (1 - alpha * factors * curvature) ** 2 * moment + (alpha * factors) ** 2 * noise
    return np.array(losses)


@pytest.mark.sanitized
@pytest.mark.parametrize(("ridge", "top"), [(0, 0), (0.02, 0), (0, 3)])
def test_curves_follow_the_model_on_the_exact_spectrum(tmp_path, ridge, top):
    x, y = decaying(150)
    options = ["--batch", 4, "--alpha", 0.2, "--steps", 600, "--ridge", ridge]
    method = ["--method", f"sgd:top={top}"] if top else []
    (run,) = result("predict", *saved(tmp_path, x, y), *options, *method)["runs"]
    expected = recursion(x, y, 4, 0.2, 600, ridge, top)[run["step"]]
    assert run["predictor"] == "estimated"
    # One probe counts the eigenvalues that it cannot tell apart to about a tenth.
    np.testing.assert_allclose(run["predicted_loss"], expected, rtol=0.15)


def relu_features(folder):
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(80, 12)) / np.arange(1, 13)
    features = np.maximum(inputs @ rng.normal(size=(12, WIDE)), 0).astype(np.float32)
    return [*saved(folder, features, np.sign(inputs[:, 0])), "--center"]


def bags_of_words(folder):
    rng = np.random.default_rng(2)
    frequencies = 1 / np.arange(1, 9001)
    with open(folder / "text.svm", "w") as file:
        for _ in range(300):
            drawn = rng.choice(9000, rng.integers(10, 80), p=frequencies / frequencies.sum())
            words, counts = np.unique(drawn, return_counts=True)
            entries = (f"{w + 1}:{c:.3f}" for w, c in zip(words, np.log1p(counts), strict=True))
            print(rng.choice([-1, 1]), *entries, file=file)
    return [folder / "text.svm"]


@pytest.mark.parametrize("system", [relu_features, bags_of_words])
def test_the_best_steps_are_within_a_factor_of_2_of_a_sweep(tmp_path, system):
    options = [*system(tmp_path), "--batch", "1,16", "--target", 0.2, "--repeats", 4]
    (estimate,), (sweep,) = (result(name, *options)["sweeps"] for name in ("predict", "sweep"))
    assert estimate["predictor"] == sweep["predictor"] == "estimated"
    for estimated, measured in zip(estimate["points"], sweep["points"], strict=True):
        assert 0.5 < estimated["predicted_steps"] / measured["steps"] < 2


def test_a_planted_start_and_its_limit(tmp_path):
    """Equal eigenvalues, which one probe sees as one, and rows of one length."""
    x = np.zeros((400, WIDE), dtype=np.float32)
    x[np.arange(400), np.arange(400)] = 1
    output = result("predict", *saved(tmp_path, x), "--batch", 1, "--alpha", 1, "--steps", 800)
    (run,) = output["runs"]
    assert run["predicted_loss"][0] == pytest.approx(1 / WIDE / 2)
    assert run["predicted_error"][0] == pytest.approx(1)
    assert run["predicted_error"][-1] > 1 - 400 / WIDE
    assert run["predicted_loss"][-1] / run["predicted_loss"][0] == pytest.approx(
        np.exp(-2), rel=0.02
    )
    assert run["alpha_max"] == pytest.approx(2, rel=0.01)


def test_the_ranks_do_not_move_it(tmp_path):
    options = [
        "predict",
        *saved(tmp_path, *decaying(60)),
        "--batch",
        "1,16",
        "--method",
        "nesterov",
    ]
    assert_agree(result(*options)["sweeps"], result(*options, ranks=3)["sweeps"], tolerance=1e-6)


@pytest.mark.parametrize("line", ["predict", "stats --predict", "run --predict --steps 3"])
def test_it_is_labelled_wherever_it_is_printed(line):
    printed = call(*line.split(), "gaussian:rows=4,columns=4097", "--batch", 2).stdout
    assert "only estimates" in " ".join(printed.split())


@pytest.mark.parametrize("command", ["predict", "sweep"])
def test_a_plan_is_called_an_estimate_only_if_it_rests_on_one(tmp_path, command):
    call(command, "gaussian:rows=4,columns=4097", "--batch", 2, "-o", tmp_path / "steps.h5")
    printed = call("plan", tmp_path / "steps.h5", "--row-seconds", 1e-6).stdout
    assert ("only estimates" in " ".join(printed.split())) == (command == "predict")


def test_it_has_no_test_loss():
    source = ["gaussian:rows=20,columns=4097,noise=0.1", "--holdout", 0.2, "--batch", 2]
    (run,) = result("run", *source, "--steps", 3, "--predict")["runs"]
    assert run["predicted_train_loss"] and not run.get("predicted_test_loss")
    done = call("predict", *source, "--metric", "test-loss", "--target", 0.1, status=2)
    assert "not predicted" in done.stderr and "trace_h2" not in done.stderr  # before the stats


def test_a_training_loss_is_estimated_as_the_same_share_of_the_excess_loss():
    line = ["predict", "gaussian:rows=20,columns=4097,noise=0.1", "--batch", 2]
    (start,) = result("run", *line[1:], "--steps", 1)["runs"]  # the rows are met exactly
    by_value = result(*line, "--metric", "train-loss", "--target", 0.1 * start["loss"][0])
    by_share = result(*line, "--target", 0.1)
    steps = [each["sweeps"][0]["points"][0]["predicted_steps"] for each in (by_value, by_share)]
    assert steps[0] == pytest.approx(steps[1], rel=1e-6)


def test_a_top_that_the_shape_rules_out_is_refused_before_the_stats():
    message = refusal("run", "gaussian:rows=50,columns=8", "--method", "sgd:top=8")
    assert "the rank of X, which is at most 8" in message


def test_trajectories_that_cannot_fit_are_refused_before_the_stats():
    message = refusal("run", "gaussian:rows=2,columns=2000000", "--repeats", "1e6", status=1)
    assert "the trajectories (--repeats 1,000,000)" in message


def test_a_planted_error_never_falls_below_its_share_outside_the_row_space():
    system = [f"gaussian:rows={WIDE // 10},columns={WIDE}", "--metric", "error", "--batch", 16]
    sweeps = result("predict", *system, "--target", "0.95,0.85")["sweeps"]
    above, below = (sweep["points"][0] for sweep in sweeps)
    assert above["predicted_steps"] < 100
    assert below["predicted_steps"] is None
