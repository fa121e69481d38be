"""Ten steps on 10,000 × 8,000 ReLU features of Fashion-MNIST on 2 ranks, in products X @ M."""

import numpy as np

from bench.harness import seconds_of
from bench.steps import saved_fashion_mnist
from bench.systems import saved_relu_features
from support.program import result


def measure(bench):
    x = np.load(saved_fashion_mnist(bench.folder)) / 255
    square = np.random.default_rng(0).normal(size=(784, 784))
    data = [*saved_relu_features(bench.folder), "--one-hot", "--center"]
    run = ["run", *data, "--steps", 10]
    costs = bench.race(
        {
            "X @ M": lambda: seconds_of(np.matmul, x, square),
            "stats alone": lambda: seconds_of(result, "stats", *data, ranks=2),
            "run": lambda: seconds_of(result, *run, ranks=2),
            "run, unsolved": lambda: seconds_of(result, *run, "--metric", "train-loss", ranks=2),
        }
    )
    bench.ratio("stats alone, in products", costs["stats alone"] / costs["X @ M"])
    bench.ratio("run, in products", costs["run"] / costs["X @ M"], at_most=20)
    bench.ratio("unsolved, in products", costs["run, unsolved"] / costs["X @ M"], at_most=8)
