"""What the benchmarks of SGD steps share. Every cost is in nanoseconds for one row."""

import gzip
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from bench.harness import printed_number, seconds_of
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


def script(name, path, *, batch, steps, ranks=None):
    """A contender: a program in peers/, which prints its own seconds."""
    command = [sys.executable, Path(__file__).parent / "peers" / name, path, ALPHA, batch, steps]
    return lambda: per_row(printed_number(*command, ranks=ranks), batch * steps)


def installed(package):
    found = find_spec(package) is not None
    if not found:
        print(f"  {package} is not installed in the build's environment, so it is left out")
    return found


def saved_fashion_mnist(folder):
    """The path of Fashion-MNIST's bytes as an .npy file."""
    with gzip.open(fashion_mnist()) as file:
        pixels = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    np.save(folder / "fashion.npy", pixels)
    return folder / "fashion.npy"


def saved_classes(folder):
    """The arguments for Fashion-MNIST's ten classes, centred, from .npy files."""
    with gzip.open(fashion_mnist("train-labels-idx1-ubyte.gz")) as file:
        np.save(folder / "labels.npy", np.frombuffer(file.read(), np.uint8, offset=8))
    files = [saved_fashion_mnist(folder), "--y-file", folder / "labels.npy"]
    return [*files, "--one-hot", "--divide", 255, "--center"]


def saved_doubles(folder):
    """The path of a 60000 × 784 matrix of random doubles."""
    np.save(folder / "doubles.npy", np.random.default_rng(0).standard_normal((60_000, 784)))
    return folder / "doubles.npy"
