"""`stats` on Fashion-MNIST on 2 ranks, against the same figures from NumPy and SciPy."""

import numpy as np
import scipy.linalg

from bench.harness import seconds_of
from bench.steps import saved_fashion_mnist
from support.program import result


def figures_by_numpy(path):
    x = np.load(path) / 255
    norms2 = np.einsum("ij,ij->i", x, x)
    h = x.T @ x / len(x)
    x *= np.sqrt(norms2)[:, None]
    weighted = x.T @ x / len(x)
    last = [len(h) - 1] * 2
    return {
        "mean_norm2": norms2.mean(),
        "mean_norm4": (norms2**2).mean(),
        "trace_h2": (h * h).sum(),
        "lambda_max": scipy.linalg.eigvalsh(h)[-1],
        "radius2": scipy.linalg.eigvalsh(weighted, h, subset_by_index=last)[0],
    }


def measure(bench):
    path = saved_fashion_mnist(bench.folder)
    command = ["stats", path, "--divide", 255]
    ours = result(*command, ranks=2)["stats"]
    for key, value in figures_by_numpy(path).items():
        np.testing.assert_allclose(ours[key], value, rtol=1e-8)
    costs = bench.race(
        {
            "critbatch, with mpirun's start": lambda: seconds_of(result, *command, ranks=2),
            "NumPy, without Python's start": lambda: seconds_of(figures_by_numpy, path),
        }
    )
    ours, peer = costs.values()
    bench.ratio("against NumPy and SciPy", peer / ours, at_least=1.5)
