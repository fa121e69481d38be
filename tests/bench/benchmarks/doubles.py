"""60000 × 784 doubles at batch 256 on one rank, against NumPy, OpenBLAS and the memory itself."""

import numpy as np

from bench.harness import printed_number, program
from bench.peers.loops import numpy_loop
from bench.steps import ALPHA, UNIT, critbatch, peer, per_row, saved_doubles

BATCH = 256


def measure(bench):
    path = saved_doubles(bench.folder)
    x = np.load(path)

    def blas_loop(steps=4000):
        seconds = printed_number(program("blas_loop"), path, ALPHA, BATCH, steps)
        return per_row(seconds, BATCH * steps)

    def reading(order):
        return lambda: per_row(x[0].nbytes / printed_number(program("bandwidth"), order), 1)

    costs = bench.race(
        {
            "NumPy": peer(numpy_loop, x, batch=BATCH, steps=2000),
            "ddot and daxpy": blas_loop,
            "critbatch": critbatch(path, batch=BATCH, steps=6000),
            "reading the rows in order": reading("ordered"),
            "only touching scattered rows": reading("scattered"),
        },
        UNIT,
    )
    ours = costs["critbatch"]
    bench.ratio("against NumPy", costs["NumPy"] / ours, at_least=2.5)
    bench.ratio("against ddot and daxpy", costs["ddot and daxpy"] / ours, at_least=1.5)
    share = 100 * costs["reading the rows in order"] / ours
    bench.ratio("of the streaming bandwidth", share, at_least=80, unit="%")
    share = 100 * costs["only touching scattered rows"] / ours
    bench.ratio("of the bandwidth for scattered rows", share, unit="%")
