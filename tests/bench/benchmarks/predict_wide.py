"""`predict` for 10,000 rows of 2000 and 4000 columns on 2 ranks, in NumPy products X @ M."""

import numpy as np

from bench.harness import seconds_of
from support.program import result


def predict(columns):
    source = f"gaussian:rows=10000,columns={columns},decay=1"
    return lambda: seconds_of(result, "predict", source, ranks=2)


def measure(bench):
    rng = np.random.default_rng(0)
    x, square = rng.normal(size=(60_000, 784)), rng.normal(size=(784, 784))
    costs = bench.race(
        {
            "X @ M": lambda: seconds_of(np.matmul, x, square),
            "2000 columns": predict(2000),
            "4000 columns": predict(4000),
        }
    )
    bench.ratio("2000 columns, in products", costs["2000 columns"] / costs["X @ M"], at_most=12)
    bench.ratio("4000 against 2000", costs["4000 columns"] / costs["2000 columns"], at_most=8)
