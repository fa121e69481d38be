"""Fashion-MNIST at batch 1 on one rank, against scikit-learn and NumPy."""

import numpy as np

from bench.harness import seconds_of
from bench.peers.loops import numpy_loop, numpy_single_rows, sgd_regressor
from bench.steps import ALPHA, UNIT, critbatch, peer, per_row, saved_fashion_mnist

EPOCHS = 6


def measure(bench):
    path = saved_fashion_mnist(bench.folder)
    x = np.load(path) / 255
    y = x @ np.random.default_rng(0).standard_normal(x.shape[1])

    def scikit_learn():
        return per_row(seconds_of(sgd_regressor, x, y, ALPHA, EPOCHS), EPOCHS * len(x))

    costs = bench.race(
        {
            "critbatch": critbatch(path, "--divide", 255, batch=1, steps=3_000_000),
            "SGDRegressor": scikit_learn,
            "NumPy": peer(numpy_loop, x, batch=1, steps=50_000),
            "NumPy for batch 1 alone": peer(numpy_single_rows, x, batch=1, steps=100_000),
        },
        UNIT,
    )
    for name, goal in {"SGDRegressor": 3, "NumPy": 20, "NumPy for batch 1 alone": None}.items():
        bench.ratio(f"against {name}", costs[name] / costs["critbatch"], at_least=goal)
