"""Fashion-MNIST at batch 256 on one rank, against NumPy, Numba and JAX, all in double."""

import numpy as np

from bench.peers.loops import numpy_loop
from bench.steps import UNIT, critbatch, installed, peer, saved_fashion_mnist, script
from support.program import result

BATCH = 256
GOALS = {"avx2": 6.5, "avx512": 11}  # against NumPy, by kernel


def measure(bench):
    path = saved_fashion_mnist(bench.folder)
    contenders = {
        "critbatch": critbatch(path, "--divide", 255, batch=BATCH, steps=15_000),
        "NumPy": peer(numpy_loop, np.load(path) / 255, batch=BATCH, steps=2000),
    }
    if installed("numba"):
        contenders["Numba"] = script("numba_loop.py", path, batch=BATCH, steps=5000)
    if installed("jax"):
        contenders["JAX's scan"] = script("jax_scan.py", path, batch=BATCH, steps=4000)
    costs = bench.race(contenders, UNIT)
    kernel = result("run", "gaussian:rows=100,columns=4", "--steps", 1)["machine"]["kernel"]
    ours = costs.pop("critbatch")
    for name, cost in costs.items():
        goal = GOALS.get(kernel) if name == "NumPy" else None
        bench.ratio(f"{kernel} against {name}", cost / ours, at_least=goal)
