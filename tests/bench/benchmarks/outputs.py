"""Fashion-MNIST's ten classes on one rank: batch 256 against dgemm's flops, and small batches."""

import numpy as np

from bench.harness import seconds_of
from bench.steps import UNIT, critbatch, per_row, saved_classes

OUTPUTS = 10
PRODUCTS = 10


def measure(bench):
    data = saved_classes(bench.folder)
    x = np.load(data[0])[:6000] / 255
    square = np.random.default_rng(0).normal(size=(784, 784))
    product = x @ square

    def dgemm():
        """A row of a step takes the flops of 2 × OUTPUTS columns of a large product."""
        seconds = sum(seconds_of(np.matmul, x, square, out=product) for _ in range(PRODUCTS))
        return per_row(seconds / PRODUCTS, len(x)) * 2 * OUTPUTS / len(square)

    contenders = {
        "the same flops in dgemm": dgemm,
        "batch 256": critbatch(*data, batch=256, steps=6000),
    }
    for batch in (1, 4, 16):
        contenders[f"batch {batch}, 8 repeats"] = critbatch(
            *data, batch=batch, steps=64_000 // batch, repeats=8
        )
    costs = bench.race(contenders, UNIT)
    share = 100 * costs["the same flops in dgemm"] / costs["batch 256"]
    bench.ratio("of dgemm's flops", share, at_least=75, unit="%")
    bench.ratio("a row at batch 1 against 256", costs["batch 1, 8 repeats"] / costs["batch 256"])
