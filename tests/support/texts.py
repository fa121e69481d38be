"""Writes text files, and holds what the program reads from them against a plain array."""

import functools
import tempfile
from pathlib import Path

import numpy as np

from support.datasets import saved
from support.program import result


def written(folder, text, name="table.txt"):
    """The path of a file with exactly these bytes, or these characters in UTF-8."""
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def identity(output):
    return {key: output["data"][key] for key in ("rows", "columns", "outputs", "checksum")}


@functools.cache
def _identity_of(x, y):
    with tempfile.TemporaryDirectory() as folder:
        arrays = np.array(x, dtype=float), None if y is None else np.array(y, dtype=float)
        return identity(result("stats", *saved(Path(folder), *arrays)))


def identity_of(x, y=None):
    """The shape and checksum of the same system, read from .npy files."""
    return _identity_of(tuple(map(tuple, x)), None if y is None else tuple(y))


def codes(output):
    return {warning["code"] for warning in output["warnings"]}
