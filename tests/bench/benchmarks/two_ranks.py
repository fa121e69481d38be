"""Fashion-MNIST at batch 256 on 2 ranks, against mpi4py with NumPy, and PyTorch DDP."""

from bench.steps import UNIT, critbatch, installed, saved_fashion_mnist, script

BATCH = 256


def measure(bench):
    path = saved_fashion_mnist(bench.folder)
    contenders = {
        "critbatch": critbatch(path, "--divide", 255, batch=BATCH, steps=25_000, ranks=2),
        "mpi4py": script("mpi4py_loop.py", path, batch=BATCH, steps=5000, ranks=2),
    }
    if installed("torch"):
        contenders["PyTorch DDP"] = script("torch_ddp.py", path, batch=BATCH, steps=1000)
    costs = bench.race(contenders, UNIT)
    for name, goal in {"mpi4py": 3.5, "PyTorch DDP": None}.items():
        if name in costs:
            bench.ratio(f"against {name}", costs[name] / costs["critbatch"], at_least=goal)
