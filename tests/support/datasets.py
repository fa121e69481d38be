"""Public data that is not kept in the repository. A test that needs an absent file is skipped."""

import os
from pathlib import Path

import numpy as np
import pytest

from support.program import ROOT

PUBLIC_DATA = Path(os.environ.get("CRITBATCH_TEST_DATA", ROOT.parent / "shared" / "data"))
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def present(path):
    if not path.exists():
        pytest.skip(f"{path} is not on this machine")
    return path


def public_file(name):
    return present(PUBLIC_DATA / name)


def fashion_mnist(name="train-images-idx3-ubyte.gz"):
    return present(FASHION_MNIST / name)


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
