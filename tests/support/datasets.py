"""Public data that is not kept in the repository. A test that needs an absent file is skipped."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest

from support.program import ROOT

SHARED = os.pathsep.join(str(ROOT.parent / "shared" / name) for name in ("data", "data-2"))
PUBLIC_DATA = [*map(Path, os.environ.get("CRITBATCH_TEST_DATA", SHARED).split(os.pathsep))]
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def present(path):
    if not path.exists():
        pytest.skip(f"{path} is not on this machine")
    return path


def public_file(name):
    paths = [folder / name for folder in PUBLIC_DATA]
    return present(next((path for path in paths if path.exists()), paths[0]))


def fashion_mnist(name="train-images-idx3-ubyte.gz"):
    return present(FASHION_MNIST / name)


def labelled_fashion_mnist():
    """The arguments that name its four files, and their pixels and labels: training, then test."""
    paths = [
        fashion_mnist(f"{part}-{what}-ubyte.gz")
        for part in ("train", "t10k")
        for what in ("images-idx3", "labels-idx1")
    ]
    x, y, test_x, test_y = (
        np.frombuffer(gzip.decompress(path.read_bytes()), "u1", offset=offset)
        for path, offset in zip(paths, (16, 8, 16, 8), strict=True)
    )
    files = [paths[0], "--y-file", paths[1], "--test", paths[2], "--test-y-file", paths[3]]
    return files, (x.reshape(-1, 784), y, test_x.reshape(-1, 784), test_y)


def digits():
    """The pixels and the labels of the UCI optical digits."""
    table = np.loadtxt(public_file("digits.csv.gz"), delimiter=",")
    return table[:, :-1], table[:, -1]


def saved(folder, x, y=None):
    """Writes a system as .npy files, and returns the arguments that name it."""
    np.save(folder / "x.npy", x)
    if y is None:
        return [folder / "x.npy"]
    np.save(folder / "y.npy", y)
    return [folder / "x.npy", "--y-file", folder / "y.npy"]
