"""A minute on Fashion-MNIST with the default logging and checkpoints, against one without."""

import time

import numpy as np

from bench.steps import ALPHA, saved_fashion_mnist
from support.program import result

SECONDS = 70  # long enough for a checkpoint


def measure(bench):
    command = ["run", saved_fashion_mnist(bench.folder), "--divide", 255, "--batch", 256]
    command += ["--alpha", ALPHA]
    trial = result(*command, "--steps", 2000, "--log-every", 2000)["runs"][0]
    steps = round(2000 * SECONDS / trial["seconds"])
    stepping = []

    # The steps themselves are the same work in both, and vary by more than is to be measured.
    def outside_the_steps(*options):
        start = time.perf_counter()
        stepping.append(result(*command, "--steps", steps, *options)["runs"][0]["compute_seconds"])
        return time.perf_counter() - start - stepping[-1]

    archive = ["-o", bench.folder / "run.h5", "--force"]
    logged, bare = bench.race(
        {
            "outside the steps, logged and archived": lambda: outside_the_steps(*archive),
            "outside the steps, neither": lambda: outside_the_steps("--log-every", steps),
        }
    ).values()
    bench.ratio("the steps", stepping, unit="s")
    bench.ratio("extra time", 100 * (logged - bare) / np.mean(stepping), at_most=3, unit="%")
