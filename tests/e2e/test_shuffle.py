"""--sampling shuffle and --epochs, and the warning against iid batches above the rows."""

import numpy as np
import pytest

from support.program import refusal, result, warnings_of
from support.runs import TYPES_AND_VIEWS, VIEWS, curves, preprocessed, small_system, written

SHUFFLE = ["--sampling", "shuffle"]
FEW_ROWS = "gaussian:rows=30,columns=8,decay=1,noise=0.1"


@pytest.mark.parametrize(("batch", "ranks"), [(1, 1), (7, 3), (5, 7)])
def test_each_row_comes_once_an_epoch(tmp_path, batch, ranks):
    """On the identity, each visit halves the gap between a row's weight and its y."""
    data = [*written(tmp_path, "sparse", np.eye(35), np.ones(35)), *SHUFFLE, "--weights"]
    options = ["--batch", batch, "--alpha", batch / 2, "--epochs", 3.2]
    (run,) = result("run", *data, *options, ranks=ranks)["runs"]
    visits = -np.log2(1 - np.array(run["weights"]))
    beyond = -(-7 // batch) * batch
    np.testing.assert_allclose(np.sort(visits), [3] * (35 - beyond) + [4] * beyond, rtol=1e-12)
    assert run["rows_seen"][-1] == 3 * 35 + beyond


@pytest.mark.parametrize(("row_type", "view"), TYPES_AND_VIEWS)
def test_a_batch_of_all_rows_is_gradient_descent(tmp_path, row_type, view):
    x, y = small_system(outputs=2)
    data = [*written(tmp_path, row_type, x, y), *VIEWS[view], "--ridge", 0.1, *SHUFFLE]
    options = ["--batch", 23, "--alpha", 0.01, "--epochs", 40, "--log-every", 1]
    (run,) = result("run", *data, *options, ranks=1 + 2 * (row_type == "sparse"))["runs"]
    x, y = preprocessed(x, y, VIEWS[view])
    w, losses = np.zeros((x.shape[1], 2)), []
    for _ in range(41):
        losses.append(((x @ w - y) ** 2).sum() / 46 + 0.05 * (w**2).sum())
        w = w - 0.01 * (x.T @ (x @ w - y) / 23 + 0.1 * w)
    np.testing.assert_allclose(run["train_loss"], losses, rtol=1e-9)


def test_the_ranks_make_no_difference():
    line = [FEW_ROWS, *SHUFFLE, "--batch", "1,4,29", "--alpha", 0.05, "--steps", 70, "--repeats", 2]
    line += ["--method", "sgd", "--method", "momentum:grow=2,every=40"]
    alone = curves(*line)
    np.testing.assert_allclose(curves(*line, ranks=7), alone, rtol=1e-9)
    np.testing.assert_allclose(curves(*line, "--groups", 2, ranks=4), alone, rtol=1e-9)


def test_epochs_count_the_rows_of_a_growing_batch():
    options = ["--batch", 2, "--epochs", 2.5, "--log-every", 1, "--method", "sgd:grow=2,every=20"]
    (run,) = result("run", FEW_ROWS, *options)["runs"]
    assert run["rows_seen"][-2] < 75 <= run["rows_seen"][-1]


def test_default_batches_end_at_the_rows():
    (sweep,) = result("sweep", FEW_ROWS, *SHUFFLE, "--target", 0.01)["sweeps"]
    assert max(point["batch"] for point in sweep["points"]) <= 30


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"run {FEW_ROWS} --sampling shuffle --batch 31", "may not exceed the 30 rows"),
        (f"scale {FEW_ROWS} --sampling shuffle --batch 64", "may not exceed the 30 rows"),
        (f"run {FEW_ROWS} --epochs 2 --steps 3", "give one of them"),
        (f"run {FEW_ROWS} --epochs 0", "--epochs"),
        ("predict gaussian:rows=inf,columns=9 --sampling shuffle", "rows=inf has none"),
    ],
)
def test_refusals(line, words):
    assert words in refusal(*line.split(), ranks=2)


@pytest.mark.parametrize("command", ["run", "sweep", "predict"])
def test_an_iid_batch_above_the_rows_is_warned_of(command):
    line = [command, FEW_ROWS, "--target", 1e-4, "--batch"]
    above, within = ("64", "16") if command == "run" else ("4..4096", "1..16")
    (message,) = warnings_of(result(*line, above), "batch_above_rows")
    assert "above the 30 rows" in message
    assert not warnings_of(result(*line, within, "--target", 0.1), "batch_above_rows")


@pytest.mark.parametrize(
    ("batches", "words"),
    [
        ("1..16,30", "is gradient descent"),
        ("1..16", "add 30 to --batch"),
        ("2,4", "add 8..30 to --batch"),
    ],
)
def test_no_batch_above_the_rows_is_advised(tmp_path, batches, words):
    line = [FEW_ROWS, *SHUFFLE, "--target", 1e-5, "--batch", batches, "-o", tmp_path / "a.h5"]
    for output in (result("predict", *line), result("plan", tmp_path / "a.h5")):
        assert output["sweeps"][0]["fit_message"].split(". Also")[0].endswith(words)


def test_a_run_is_not_told_that_it_will_stall_by_an_estimate():
    line = [
        "run",
        FEW_ROWS,
        "--target",
        1e-6,
        "--batch",
        4,
        "--alpha",
        0.2,
        "--steps",
        9,
        "--predict",
    ]
    assert warnings_of(result(*line), "will_stall")
    assert not warnings_of(result(*line, *SHUFFLE), "will_stall")


def test_a_race_without_a_limit_gets_to_the_predicted_alpha():
    line = [
        FEW_ROWS,
        *SHUFFLE,
        "--target",
        0.2,
        "--batch",
        30,
        "--method",
        "nesterov:beta=0.999999",
    ]
    predicted, measured = (result(c, *line)["sweeps"][0]["points"][0] for c in ("predict", "sweep"))
    assert max(measured["tried_alphas"]) > predicted["alpha"]
