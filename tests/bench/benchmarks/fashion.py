"""Fashion-MNIST at batch 256 on one rank, against NumPy in double."""

import numpy as np

from bench.peers.loops import numpy_loop
from bench.steps import UNIT, critbatch, peer, saved_fashion_mnist


def measure(bench):
    path = saved_fashion_mnist(bench.folder)
    costs = bench.race(
        {
            "critbatch": critbatch(path, "--divide", 255, batch=256, steps=15_000),
            "NumPy": peer(numpy_loop, np.load(path) / 255, batch=256, steps=2000),
        },
        UNIT,
    )
    bench.ratio("against NumPy", costs["NumPy"] / costs["critbatch"], at_least=4.5)
