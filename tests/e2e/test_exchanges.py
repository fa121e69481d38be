"""Delayed gradients and local steps: their trajectories, their workers, and what is refused."""

import numpy as np
import pytest

from support.archives import archived
from support.datasets import public_file
from support.exact_methods import ExactLocal, ExactMethod
from support.plain_loop import iterates
from support.program import call, refusal, result, warnings_of
from support.runs import (
    TYPES_AND_VIEWS,
    VIEWS,
    assert_mean_is,
    curves,
    preprocessed,
    small_system,
    with_each_repeat,
    written,
)

DATA = "gaussian:rows=600,columns=4,decay=1"
LINEAR = [
    "sgd:delay=1",
    "nesterov:beta=0.5,top=2,average=3,warmup=5,delay=1",
    "sgd:local=4,workers=2",
    "nesterov:beta=0.5,average=1,schedule=cosine,local=8,workers=6,outer=0.7",
    "momentum:beta=0.3,power=0.25,drop=0.5,every=100,local=2,workers=2",
]


def named(*methods):
    return [word for method in methods for word in ("--method", method)]


def listed_runs(output):
    return [(run["method"], run["batch"]) for run in output["runs"]]


@pytest.mark.parametrize(("row_type", "view"), TYPES_AND_VIEWS)
def test_both_follow_a_plain_loop(tmp_path, row_type, view):
    case = list(VIEWS).index(view)
    x, y = small_system(outputs=[1, 3][case % 2])
    ridge = [0, 0.3, 0, 0.3, 0][case]
    methods = named(*LINEAR, "adam:ema=0.5,grow=2,every=99,delay=1")
    options = ["--batch", 6, "--alpha", 0.001, "--steps", 48, "--repeats", 1, "--ridge", ridge]
    data = [*written(tmp_path, row_type, x, y), *VIEWS[view]]
    runs = result("run", *data, *options, *methods, ranks=[1, 2, 2, 1, 1][case])["runs"]
    x, y = preprocessed(x, y, VIEWS[view])
    solution = np.linalg.pinv(x.T @ x / len(x) + ridge * np.eye(x.shape[1]), 1e-12) @ x.T @ y
    assert len(runs) == len(methods) // 2
    for run in runs:
        walk = list(iterates(run["method"], x, y, 6, 0.001, 48, ridge))
        errors = [((walk[step][0] - solution / len(x)) ** 2).sum() for step in run["step"]]
        assert run["rows_seen"] == [walk[step][1] for step in run["step"]]
        np.testing.assert_allclose(run["error"], errors, rtol=1e-9, err_msg=run["method"])


@pytest.mark.parametrize(("outputs", "ridge"), [(0, 0), (2, 0.5)])
def test_mean_trajectories_follow_the_exact_recursion(tmp_path, outputs, ridge):
    x, y = small_system(outputs)
    output = with_each_repeat(
        tmp_path,
        *written(tmp_path, "uint8", x, y),
        *["--center", "--ridge", ridge, "--batch", 6, "--alpha", 0.005, *named(*LINEAR)],
        *["--steps", 24, "--log-every", 8, "--repeats", 3000],
    )
    assert [run["method"] for run in output["runs"]] == LINEAR
    for run in output["runs"]:
        model = ExactLocal if "local" in run["method"] else ExactMethod
        exact = model(run["method"], *preprocessed(x, y, ["--center"]), ridge=ridge)
        error, loss = exact.curves(run["batch"], run["alpha"], run["step"])
        assert_mean_is(error, run["error_each"])
        assert_mean_is(loss, run["loss_each"])


def test_the_reference_values_on_digits(tmp_path):
    expected = {
        "sgd:delay=1": [1.494765, 0.3236985, 0.1630678],
        "sgd:local=10,workers=4": [1.450457, 0.3224593, 0.1595168],
    }
    output = with_each_repeat(
        tmp_path,
        *[
            public_file("digits.csv.gz"),
            "--y-column",
            -1,
            "--divide",
            16,
            "--center",
            *named(*expected),
        ],
        *["--batch", 8, "--alpha", 0.2, "--steps", 400, "--log-every", 10, "--repeats", 1500],
    )
    for run, values in zip(output["runs"], expected.values(), strict=True):
        assert_mean_is(np.array(values), run["loss_each"][:, [1, 10, 40]])


@pytest.mark.sanitized
@pytest.mark.parametrize("sampling", ["iid", "shuffle"])
def test_any_ranks_give_the_same_trajectories(tmp_path, sampling):
    data = [*written(tmp_path, "float32", *small_system(2, rows=41)), "--standardize"]
    methods = named("sgd:local=5,workers=12", "nesterov:local=2,workers=12", "momentum:delay=1")
    options = ["--batch", 24, "--alpha", "0.002,0.004", "--steps", 20, "--log-every", 10]
    line = [*data, *options, "--repeats", 3, "--sampling", sampling, *methods]
    alone = curves(*line)
    np.testing.assert_allclose(curves(*line, ranks=3), alone, rtol=1e-9)
    groups = ["--groups", 3] if sampling == "shuffle" else []
    np.testing.assert_allclose(curves(*line, *groups, ranks=4), alone, rtol=1e-9)


def test_each_worker_shuffles_its_own_rows(tmp_path):
    """On orthogonal rows, a step that takes a row removes a fixed share of that row's error."""
    data = written(tmp_path, "float64", np.eye(12), np.ones((12, 1)))
    options = ["--batch", 3, "--alpha", 0.75, "--steps", 12, "--sampling", "shuffle"]
    (run,) = result("run", *data, *options, *named("sgd:local=4,workers=3"))["runs"]
    np.testing.assert_allclose(run["error"], 12 * (1 - 0.75 / 3) ** (2 * np.arange(4)))


@pytest.mark.parametrize("command", ["run", "predict"])
def test_runs_are_logged_and_end_with_whole_rounds(command):
    line = [command, DATA, "--batch", 6, "--alpha", 0.01, *named("sgd:local=7,workers=2")]
    assert result(*line, "--steps", 30, "--log-every", 10)["runs"][0]["step"] == [0, 14, 28, 35]
    assert "--steps 30 becomes 35" in call(*line, "--steps", 30).stderr
    steps = np.array(result(*line, "--epochs", 10)["runs"][0]["step"])
    assert steps[-1] == 1001 and not (steps % 7).any()


@pytest.mark.sanitized
def test_batches_that_the_workers_do_not_divide_are_left_out():
    line = [DATA, "--batch", "2,3,6", *named("sgd:local=2,workers=3", "sgd")]
    kept = [("sgd:local=2,workers=3", 3), ("sgd:local=2,workers=3", 6)]
    kept += [("sgd", 2), ("sgd", 3), ("sgd", 6)]
    assert "batch 2: left out" in call("run", *line, "--steps", 4).stderr
    assert listed_runs(result("run", *line, "--steps", 4)) == kept
    assert listed_runs(result("predict", *line, "--steps", 4, "--alpha", 0.1)) == kept
    assert listed_runs(result("sweep", *line, "--target", 0.1, "--repeats", 2)) == kept


def test_a_sweep_doubles_from_the_workers_and_its_groups_hold_whole_workers():
    output = result("sweep", DATA, "--target", 0.01, "--repeats", 2, *named("sgd:local=3"), ranks=3)
    (sweep,) = output["sweeps"]
    batches = [point["batch"] for point in sweep["points"]]
    assert sweep["method"] == "sgd:local=3,workers=3"
    assert output["options"]["groups"] == 1
    assert batches == [3 << k for k in range(len(batches))] and batches[-1] > 4 * sweep["b_knee"]
    assert all(step % 3 == 0 for run in output["runs"] for step in run["step"])


def test_five_ranks_are_not_split_into_groups_of_two_and_three():
    line = ["sweep", DATA, "--batch", 30, "--target", 0.3, "--repeats", 3]
    assert result(*line, *named("sgd:local=2"), ranks=5)["options"]["groups"] == 1
    assert result(*line, *named("sgd:local=2,workers=30"), ranks=5)["options"]["groups"] == 2


def test_the_first_try_fixes_the_workers(tmp_path):
    line = [DATA, "--batch", 6, "--alpha", 0.1, "--steps", 12]
    resumed = ["run", *line, *named("sgd:local=4"), "-o", tmp_path / "a.h5", "--resume"]
    call(*resumed, "--time-limit", "0s", "--groups", 2, ranks=4, status=75)
    assert archived(tmp_path / "a.h5")["resume"]["trial"]["step"] == 4
    assert "first try" in refusal(*resumed, ranks=3)
    (run,) = result(*resumed)["runs"]
    assert run["method"] == "sgd:local=4,workers=2"
    np.testing.assert_allclose(run["loss"], curves(*line, *named(run["method"]))[0, 1], rtol=1e-9)


@pytest.mark.parametrize("method", ["sgd:delay=1", "sgd:local=5"])
def test_a_wish_to_pause_gets_through_between_logged_steps(tmp_path, method):
    line = ["run", DATA, "--batch", 2, "--steps", 1e9, "--log-every", 1e9, *named(method)]
    call(*line, "-o", tmp_path / "a.h5", "--time-limit", "0s", ranks=2, status=75)
    assert archived(tmp_path / "a.h5")["resume"]["trial"]["step"] == (2 if "delay" in method else 5)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("options", "ranks", "reason"),
    [
        ("--method sgd:local=2,workers=3", 2, "multiple of the ranks"),
        ("--method sgd:local=2,workers=601", 1, "only 600"),
        ("--method sgd:local=2,workers=4 --batch 2,6", 1, "multiple of 4"),
        ("--method sgd:local=2 --sampling stratified", 1, "iid or shuffle"),
        ("--method sgd:local=2 --method sgd:local=2,workers=1", 1, "give one of them"),
    ],
)
def test_refusals_leave_no_archive(tmp_path, options, ranks, reason):
    assert reason in refusal("run", DATA, *options.split(), "-o", tmp_path / "a.h5", ranks=ranks)
    assert not (tmp_path / "a.h5").exists()


def test_small_shards_make_the_prediction_an_estimate_and_the_sweep_race():
    methods = named("sgd:local=2,workers=5", "sgd:local=2,workers=6")  # 30 and 25 rows a column
    sweeps = result("sweep", DATA, "--batch", 30, "--target", 0.001, *methods)["sweeps"]
    assert [sweep["predictor"] for sweep in sweeps] == ["rows", "estimated"]
    assert len(sweeps[1]["points"][0]["tried_alphas"]) > 1


@pytest.mark.parametrize(
    ("command", "ranks", "with_y"), [("run", 2, False), ("predict", 3, True), ("sweep", 1, True)]
)
def test_rows_sorted_by_class_are_warned_of(tmp_path, command, ranks, with_y):
    """With y it is the labels that tell, and without it the columns."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(4), 150)
    x = rng.normal(size=(600, 5)) + (0 if with_y else rng.normal(size=(4, 5))[labels])
    y = (labels + x[:, 0])[:, None]
    options = ["--batch", 4, "--target", 0.5, "--steps", 40, *named("sgd:local=4,workers=4")]
    for order, count in [(np.arange(600), 1), (rng.permutation(600), 0)]:
        data = written(tmp_path, "float64", x[order], y[order] if with_y else None)
        output = result(command, *data, *options, ranks=ranks)
        assert len(warnings_of(output, "unlike_shards")) == count
