"""mpi4py_loop.py PIXELS.npy ALPHA BATCH STEPS: prints the seconds of sharded SGD in NumPy."""

import sys

import numpy as np
from mpi4py import MPI


def main(path, alpha, batch, steps):
    world = MPI.COMM_WORLD
    x = np.array_split(np.load(path), world.size)[world.rank] / 255
    e = np.random.default_rng(0).standard_normal(x.shape[1])
    rng = np.random.default_rng(1 + world.rank)
    world.Barrier()
    start = MPI.Wtime()
    for _ in range(steps):
        rows = x[rng.integers(len(x), size=batch // world.size)]
        gradient = (rows @ e) @ rows
        world.Allreduce(MPI.IN_PLACE, gradient)
        e -= alpha / batch * gradient
    if world.rank == 0:
        print(MPI.Wtime() - start)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
