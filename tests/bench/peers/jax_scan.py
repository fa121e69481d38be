"""jax_scan.py PIXELS.npy ALPHA BATCH STEPS: prints the seconds of SGD on the bytes, in JAX."""

import os
import sys
import time

import jax
import numpy as np


def descend(x, e, batches, rate):
    def step(e, batch):
        rows = x.at[batch].get(mode="promise_in_bounds").astype(e.dtype)
        return e - rate * ((rows @ e) @ rows), None

    return jax.lax.scan(step, e, batches)[0]


def main(path, alpha, batch, steps):
    # XLA sizes its pool of threads by the cores that it may use when it starts.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    x = jax.device_put(np.load(path))
    rng = np.random.default_rng(0)
    e = rng.standard_normal(x.shape[1])
    rate = alpha / batch / 255**2
    compiled = jax.jit(descend).lower(x, e, np.zeros((steps, batch), np.int64), rate).compile()
    start = time.perf_counter()
    compiled(x, e, rng.integers(len(x), size=(steps, batch)), rate).block_until_ready()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
