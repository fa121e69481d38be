"""The quantities that runs log and that targets refer to, by their names in `--metric`."""

from __future__ import annotations

HELD_OUT = ("test-loss", "test-accuracy")
# Their targets are values, not shares of the start. Each has its key for the exact solution.
ABSOLUTE = {
    "train-loss": "optimum_loss",
    "test-loss": "test_loss",
    "test-accuracy": "test_accuracy",
}
NAMES = {
    "error": "error",
    "train-loss": "training loss",
    "test-loss": "test loss",
    "test-accuracy": "test accuracy",
}
MEANINGS = {
    "loss": "Excess loss is the training loss above the least that is possible.",
    "error": "The error is the squared distance of the weights from the exact solution.",
}


def metric_name(metric: str) -> str:
    return NAMES.get(metric, "excess loss")


def curve_key(metric: str) -> str:
    return metric.replace("-", "_")


def rises(metric: str) -> bool:
    return metric == "test-accuracy"
