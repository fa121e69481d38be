"""numba_loop.py PIXELS.npy ALPHA BATCH STEPS: prints the seconds of SGD on the bytes, in Numba."""

import sys
import time

import numba
import numpy as np


@numba.njit(fastmath=True)
def descend(x, e, batches, rate):
    gradient = np.empty_like(e)
    for batch in batches:
        gradient[:] = 0
        for i in batch:
            row = x[i]
            product = 0.0
            for j in range(len(row)):
                product += row[j] * e[j]
            for j in range(len(row)):
                gradient[j] += product * row[j]
        for j in range(len(e)):
            e[j] -= rate * gradient[j]
    return e


def main(path, alpha, batch, steps):
    x = np.load(path)
    rng = np.random.default_rng(0)
    e = rng.standard_normal(x.shape[1])
    for count in (1, steps):  # the first compiles
        start = time.perf_counter()
        descend(x, e, rng.integers(len(x), size=(count, batch)), alpha / batch / 255**2)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
