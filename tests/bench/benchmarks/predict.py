"""`predict` for 13 batches of Fashion-MNIST on 2 ranks, in NumPy products X @ M."""

import numpy as np

from bench.harness import seconds_of
from bench.steps import saved_fashion_mnist
from support.datasets import fashion_mnist
from support.program import result


def measure(bench):
    path = saved_fashion_mnist(bench.folder)
    x = np.load(path) / 255
    square = np.random.default_rng(0).normal(size=(784, 784))
    command = ["predict", path, "--divide", 255, "--batch", "1..4096", "--target", 1e-2]
    labels = ["--y-file", fashion_mnist("train-labels-idx1-ubyte.gz")]
    costs = bench.race(
        {
            "X @ M": lambda: seconds_of(np.matmul, x, square),
            "planted": lambda: seconds_of(result, *command, ranks=2),
            "with y": lambda: seconds_of(result, *command, *labels, ranks=2),
        }
    )
    bench.ratio("planted, in products", costs["planted"] / costs["X @ M"], at_most=40)
    bench.ratio("with y, in products", costs["with y"] / costs["X @ M"], at_most=100)
