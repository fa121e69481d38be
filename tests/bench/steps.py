"""What the benchmarks of SGD steps share. Every cost is in nanoseconds for one row."""

import gzip

import numpy as np

from bench.harness import seconds_of
from support.datasets import fashion_mnist
from support.program import result

UNIT = "ns a row"
ALPHA = 1e-4  # stable for every system here, and too small to reach subnormal numbers


def per_row(seconds, rows):
    return 1e9 * seconds / rows


def critbatch(*data, batch, steps, repeats=1, alphas=ALPHA, ranks=1):
    """A contender: the program, logging only the first and the last step."""

    def contender():
        options = ["--batch", batch, "--steps", steps, "--log-every", steps, "--repeats", repeats]
        runs = result("run", *data, *options, "--alpha", alphas, ranks=ranks)["runs"]
        assert all(run["outcome"] == "finished" for run in runs)
        return per_row(sum(run["seconds"] for run in runs), batch * steps * repeats)

    return contender


def peer(loop, x, *, batch, steps):
    """A contender: loop(x, alpha, batch, steps), in this process."""
    return lambda: per_row(seconds_of(loop, x, ALPHA, batch, steps), batch * steps)


def saved_fashion_mnist(folder):
    """The path of Fashion-MNIST's bytes as an .npy file."""
    with gzip.open(fashion_mnist()) as file:
        pixels = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    np.save(folder / "fashion.npy", pixels)
    return folder / "fashion.npy"


def saved_doubles(folder):
    """The path of a 60000 × 784 matrix of random doubles."""
    np.save(folder / "doubles.npy", np.random.default_rng(0).standard_normal((60_000, 784)))
    return folder / "doubles.npy"
