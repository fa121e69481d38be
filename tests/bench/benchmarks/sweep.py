"""Default sweeps of labelled Fashion-MNIST and of a wide system on 2 ranks, in products X @ M."""

import numpy as np

from bench.harness import seconds_of
from support.datasets import labelled_fashion_mnist
from support.program import result


def measure(bench):
    files, (pixels, *_) = labelled_fashion_mnist()
    x, square = pixels / 255, np.random.default_rng(0).normal(size=(784, 784))
    fashion = ["sweep", *files[:3], "--one-hot", "--divide", 255, "--center", "--target", 0.03]
    wide = ["sweep", "gaussian:rows=10000,columns=4100,decay=1"]
    costs = bench.race(
        {
            "X @ M": lambda: seconds_of(np.matmul, x, square),
            "Fashion-MNIST": lambda: seconds_of(result, *fashion, ranks=2),
            "4100 columns": lambda: seconds_of(result, *wide, ranks=2),
        }
    )
    bench.ratio("Fashion-MNIST, in products", costs["Fashion-MNIST"] / costs["X @ M"], at_most=40)
    bench.ratio("4100 columns, in products", costs["4100 columns"] / costs["X @ M"], at_most=100)
