"""Fashion-MNIST's ten classes on one core: a direct solve, beside SGD's time to a target."""

import numpy as np
import scipy.linalg

from bench.harness import seconds_of
from bench.steps import saved_classes
from support.program import result

TARGET = 0.03


def normal_equations(pixels_path, labels_path):
    x = np.load(pixels_path) / 255
    x -= x.mean(axis=0)
    y = np.eye(10)[np.load(labels_path)]
    return scipy.linalg.solve(x.T @ x, x.T @ (y - y.mean(axis=0)), assume_a="pos")


def measure(bench):
    data = saved_classes(bench.folder)
    command = ["run", *data, "--batch", 16, "--target", TARGET, "--repeats", 1]
    stepping = []

    def descend():
        (run,) = result(*command)["runs"]
        assert run["outcome"] == "reached"
        stepping.append(run["seconds"])

    costs = bench.race(
        {
            "the normal equations, to the solution": lambda: seconds_of(
                normal_equations, data[0], data[2]
            ),
            f"critbatch run, to {TARGET} of the excess loss": lambda: seconds_of(descend),
        }
    )
    direct, whole = costs.values()
    bench.ratio("critbatch's steps alone", stepping, unit="s")
    bench.ratio("its steps, in direct solves", stepping / direct)
    bench.ratio("its whole command, in direct solves", whole / direct)
