"""64 repeats of a 2000 × 16 system at batch 1, against NumPy vectorised over the repeats."""

import numpy as np

from bench.peers.loops import numpy_repeats
from bench.steps import UNIT, critbatch, peer
from support.datasets import saved

REPEATS = 64


def measure(bench):
    x = np.random.default_rng(0).standard_normal((2000, 16))
    costs = bench.race(
        {
            "critbatch": critbatch(
                *saved(bench.folder, x), batch=1, steps=200_000, repeats=REPEATS
            ),
            "NumPy": peer(numpy_repeats, x, batch=REPEATS, steps=40_000),
        },
        UNIT,
    )
    bench.ratio("against NumPy", costs["NumPy"] / costs["critbatch"], at_least=3)
