"""What `run` logs, when it stops, and what it warns of."""

import os

import numpy as np
import pytest

from support.datasets import fashion_mnist, public_file, saved
from support.exact import ExactSGD
from support.program import call, refusal, result, warnings_of

SMALL = "gaussian:rows=300,columns=6,decay=1"
NOISY = SMALL + ",noise=0.5"


def noisy_system(seed=1):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(200, 5)) * [1, 0.8, 0.6, 0.5, 0.4]
    return x, x @ rng.normal(size=5) + rng.normal(size=200)


def test_runs_come_batch_by_batch_and_log_the_first_and_last_step():
    output = result("run", SMALL, "--batch", "4,1", "--alpha", "safe,0.01,article", "--steps", 777)
    expected = [
        (entry["batch"], alpha)
        for entry in output["batches"]
        for alpha in (entry["alpha_safe"], 0.01, entry["alpha_article"])
    ]
    assert [(run["batch"], run["alpha"]) for run in output["runs"]] == expected
    assert expected[0][0] == 4
    run = output["runs"][0]
    assert run["step"][:20] == list(range(20))
    assert run["step"][-1] == 777
    assert (run["outcome"], run["steps_to_target"], run["repeats"]) == ("finished", None, 8)
    assert run["error"][0] == pytest.approx(1, rel=1e-14)


def test_logging_does_not_change_the_trajectory():
    options = ["run", NOISY, "--batch", 3, "--steps", 25]
    every, sparse = (result(*options, "--log-every", gap)["runs"][0] for gap in (1, 10))
    assert sparse["step"] == [0, 10, 20, 25]
    assert sparse["loss"] == [every["loss"][step] for step in sparse["step"]]


@pytest.mark.parametrize("metric", ["loss", "error"])
def test_a_run_ends_at_the_first_logged_step_past_its_target(metric):
    run = result("run", SMALL, "--batch", 2, "--target", 1e-6, "--metric", metric)["runs"][0]
    share = np.array(run[metric]) / run[metric][0]
    assert run["outcome"] == "reached"
    assert share[-1] <= 1e-6 < share[:-1].min()
    crossing = np.interp(-np.log(1e-6), -np.log(share[-2:]), run["step"][-2:])
    assert run["steps_to_target"] == pytest.approx(crossing, rel=1e-12)


def test_a_step_that_lands_on_the_solution_counts_as_one_step(tmp_path):
    data = saved(tmp_path, np.ones((4, 1)))
    run = result("run", *data, "--batch", 1, "--alpha", 1, "--target", 1e-3)["runs"][0]
    assert run["steps_to_target"] == 1


def test_a_diverging_run_ends_early_and_the_others_go_on():
    output = result("run", SMALL, "--batch", 8, "--alpha", "50,safe", "--steps", 200, ranks=2)
    wild, safe = output["runs"]
    assert (wild["outcome"], safe["outcome"]) == ("diverged", "finished")
    assert wild["error"][-2] < 1e12 <= wild["error"][-1]
    alone = result("run", SMALL, "--batch", 8, "--steps", 200)["runs"][0]
    np.testing.assert_allclose(safe["error"], alone["error"], rtol=1e-9)
    (warning,) = warnings_of(output, "diverged")
    assert f"alpha_safe = {safe['alpha']:.4g}" in warning


def test_the_articles_step_diverges_on_fashion_mnist_and_the_safe_one_converges():
    options = ["--divide", 255, "--center", "--batch", 1024, "--repeats", 1, "--target", 1e-2]
    output = result("run", fashion_mnist(), *options, "--alpha", "article,safe")
    assert [run["outcome"] for run in output["runs"]] == ["diverged", "reached"]


def test_a_missed_target_is_marked_and_warned_of():
    output = result("run", SMALL, "--batch", 1, "--alpha", 1e-4, "--target", 1e-2, "--steps", 50)
    (run,) = output["runs"]
    assert (run["outcome"], run["steps_to_target"]) == ("unreached", None)
    assert "--alpha best" in warnings_of(output, "unreached")[0]


@pytest.mark.parametrize(("ranks", "groups", "repeats"), [(4, 2, 5), (3, 2, 8), (3, 3, 2)])
def test_groups_do_not_change_the_answer(ranks, groups, repeats):
    options = ["run", NOISY, "--batch", "1,16", "--target", 0.05, "--repeats", repeats, "--predict"]
    alone = result(*options)
    grouped = result(*options, "--groups", groups, ranks=ranks)
    for one, other in zip(alone["runs"], grouped["runs"], strict=True):
        assert one["step"] == other["step"]
        for key in ("alpha", "error", "loss", "predicted_loss", "steps_to_target"):
            np.testing.assert_allclose(other[key], one[key], rtol=1e-9)


def test_the_copies_of_all_groups_must_fit_the_node():
    options = ["run", "gaussian:rows=400000,columns=32", "--batch", 1, "--steps", 1]
    job = {"ranks": 2, "env": os.environ | {"SLURM_MEM_PER_NODE": "190"}}  # one copy is 102 MB
    call(*options, **job)
    assert "memory" in refusal(*options, "--groups", 2, status=1, **job)


def test_with_a_target_the_default_alpha_is_the_best_and_is_announced(tmp_path):
    x, y = noisy_system()
    options = ["run", *saved(tmp_path, x, y), "--batch", 4, "--target", 1e-2]
    assert "steps expected" in call(*options).stderr
    output = result(*options)
    run = output["runs"][0]
    assert output["options"]["alpha"] == ["best"]
    exact = ExactSGD(x, y)
    steps = exact.steps_to(4, run["alpha"], 1e-2)
    assert run["predicted_steps"] == pytest.approx(steps, rel=0.1)
    for factor in (0.7, 1.4):
        assert exact.steps_to(4, factor * run["alpha"], 1e-2, most=2000) > steps


def test_hopeless_batches_are_skipped_with_advice():
    housing = [public_file("housing.csv"), "--y-column", "median_house_value", "--intercept"]
    housing += ["--drop-columns", "ocean_proximity", "--missing", "drop-row", "--target", 1e-2]
    output = result("run", *housing, "--batch", "1,64")
    assert [(run["outcome"], run["step"]) for run in output["runs"]] == [("skipped", [])] * 2
    (warning,) = warnings_of(output, "skipped")
    assert "--standardize" in warning
    assert f"{round(output['runs'][1]['predicted_steps']):,}" in warning
    mended = result("run", *housing, "--batch", 64, "--standardize")
    assert mended["runs"][0]["outcome"] == "reached"


def test_predict_warns_of_an_unstable_alpha_and_of_one_that_stalls(tmp_path):
    x, y = noisy_system()
    exact = ExactSGD(x, y)
    limit = exact.alpha_max(2)
    options = ["--batch", 2, "--alpha", f"{1.1 * limit},{limit / 2}", "--steps", 30]
    output = result("run", *saved(tmp_path, x, y), *options, "--target", 1e-2, "--predict")
    assert len(warnings_of(output, "above_alpha_max")) == 1
    (stall,) = warnings_of(output, "will_stall")
    suggested = float(stall.split("; alpha ")[1].split()[0])
    assert exact.steps_to(2, suggested, 1e-2, most=5000) < np.inf
    run = output["runs"][1]
    np.testing.assert_allclose(
        run["predicted_loss"], exact.curves(2, limit / 2, run["step"])[1], rtol=0.05
    )


@pytest.mark.parametrize("metric", ["loss", "error"])
def test_a_target_that_fits_worse_than_the_mean_is_warned_of(tmp_path, metric):
    x, y = noisy_system()
    options = ["run", *saved(tmp_path, x, y + 300), "--intercept", "--batch", 32]
    options += ["--metric", metric, "--target"]
    assert "mean of y" in warnings_of(result(*options, 1e-2), "worse_than_mean")[0]
    assert not warnings_of(result(*options, 2e-6), "worse_than_mean")


def test_a_sweep_warns_of_a_poor_fit_too(tmp_path):
    x, y = noisy_system()
    options = ["--intercept", "--batch", 32, "--metric", "error"]
    assert warnings_of(result("sweep", *saved(tmp_path, x, y + 300), *options), "worse_than_mean")


def test_a_second_y_column_is_refused():
    assert "--y-file" in refusal("run", "table.csv", "--y-column", "a", "--y-column", "b")


def test_a_wide_system_runs_at_the_safe_alpha_and_says_so():
    wide = ["run", "gaussian:rows=20,columns=5000", "--batch", 8, "--target", 0.1, "--steps", 100]
    output = result(*wide, "--metric", "error")
    assert output["runs"][0]["alpha"] == output["batches"][0]["alpha_safe"]
    assert warnings_of(output, "no_prediction")
    assert warnings_of(output, "error_may_not_move")
    (best,) = result(*wide[:-4], "--target", 0.1, "--alpha", "best")["runs"]
    assert (best["predictor"], best["outcome"]) == ("estimated", "reached")


def test_a_refused_experiment_leaves_the_old_archive_alone(tmp_path):
    archive = tmp_path / "old.h5"
    call("run", SMALL, "--batch", 1, "--steps", 5, "-o", archive)
    before = archive.read_bytes()
    output = ["-o", archive, "--force"]
    assert "--target" in refusal("run", SMALL, "--alpha", "best", *output)
    assert "--groups 3" in refusal("run", SMALL, "--groups", 3, *output, ranks=2)
    orthogonal = saved(tmp_path, np.array([[1.0], [0.0]]), np.array([0.0, 1.5]))
    assert "solution for this y is zero" in refusal("run", *orthogonal, *output)
    assert archive.read_bytes() == before
