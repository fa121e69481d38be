"""Fashion-MNIST at batch 256 on 2 ranks, against mpi4py with NumPy, and PyTorch DDP."""

import sys
from importlib.util import find_spec
from pathlib import Path

from bench.harness import printed_number
from bench.steps import ALPHA, UNIT, critbatch, per_row, saved_fashion_mnist

BATCH = 256
PEERS = Path(__file__).parents[1] / "peers"


def script(name, path, steps, ranks=None):
    command = [sys.executable, PEERS / name, path, ALPHA, BATCH, steps]
    return lambda: per_row(printed_number(*command, ranks=ranks), BATCH * steps)


def measure(bench):
    path = saved_fashion_mnist(bench.folder)
    contenders = {
        "critbatch": critbatch(path, "--divide", 255, batch=BATCH, steps=25_000, ranks=2),
        "mpi4py": script("mpi4py_loop.py", path, 5000, ranks=2),
    }
    if find_spec("torch"):
        contenders["PyTorch DDP"] = script("torch_ddp.py", path, 1000)
    else:
        print("  PyTorch is not installed in the build's environment, so DDP is left out")
    costs = bench.race(contenders, UNIT)
    for name, goal in {"mpi4py": 3.5, "PyTorch DDP": None}.items():
        if name in costs:
            bench.ratio(f"against {name}", costs[name] / costs["critbatch"], at_least=goal)
