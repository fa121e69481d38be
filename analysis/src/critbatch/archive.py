"""Reads an archive whole, or says why it cannot."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from critbatch.errors import warn
from critbatch.heaps import heaps_are_sound
from critbatch.node import Node, Scalar

FORMAT_VERSION = 1
METRICS = ("error", "loss", "train_loss", "test_loss", "test_accuracy")
CURVES = (
    *("error", "loss", "predicted_error", "predicted_loss", "train_loss", "test_loss"),
    *("test_accuracy", "predicted_train_loss", "predicted_test_loss", "b_simple"),
)

AnyPath = str | os.PathLike[str]


class ArchiveError(ValueError):
    """A file is missing, damaged, not a critbatch archive, or of a newer format."""


class ForeignFile(ArchiveError):
    """It is there, and was never an archive."""


@dataclass(frozen=True, eq=False)
class Archive:
    path: str  # as the user gave it
    name: str  # the shortest end of the path that tells it from those read with it
    root: Node

    @property
    def command(self) -> str:
        return self.root.text("command")

    @property
    def finished(self) -> bool:
        return self.root.text("status") == "complete"

    @property
    def options(self) -> Node:
        return self.root.child("options")

    @property
    def data(self) -> Node:
        return self.root.child("data")

    @property
    def machine(self) -> Node:
        return self.root.child("machine")


def read_archives(paths: Iterable[AnyPath], skip_foreign: bool = False) -> list[Archive]:
    """A file that is named twice is read once."""
    unique: dict[str, str] = {}
    for each in paths:
        unique.setdefault(os.path.realpath(each), os.fspath(each))
    roots = {}
    for path in unique.values():
        try:
            roots[path] = _read(path)
        except ForeignFile as error:
            if not skip_foreign:
                raise
            warn(f"skipped {error}")
    return [
        Archive(_clean(path), _clean(name), roots[path])
        for path, name in zip(roots, _short_names(list(roots)), strict=True)
    ]


def _short_names(paths: list[str]) -> list[str]:
    parts = [Path(path).parts for path in paths]
    for depth in range(1, max(map(len, parts), default=0)):
        names = [str(Path(*each[-depth:])) for each in parts]
        if len(set(names)) == len(names):
            return names
    return paths


def _read(path: str) -> Node:
    try:
        _check_file(path)
    except OSError as error:
        raise ArchiveError(f"{path}: {error.strerror}") from None
    try:
        # The program replaces an archive by renaming, so a reader needs no lock.
        with h5py.File(path, "r", locking=False) as file:
            if "format" in file.attrs and not heaps_are_sound(path):
                raise ValueError("its texts cannot be read")
            _check_format(path, Node(_scalars(file) if "format" in file.attrs else {}))
            root = _read_group(file, skip=("resume", "outline"))
        _check_shapes(root)
    except ArchiveError:
        raise
    except (OSError, LookupError, RuntimeError, TypeError, ValueError, MemoryError) as error:
        # h5py turns the library's complaints about a broken file into any of these.
        raise ArchiveError(f"{path}: the archive is damaged or cut short ({error})") from None
    return root


def _check_file(path: str) -> None:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise ForeignFile(f"{path}: not a file; name the archives that `critbatch -o` wrote")
    open(path, "rb").close()  # says plainly that it may not be read, which HDF5 does not
    if not h5py.is_hdf5(path):
        raise ForeignFile(f"{path}: not a critbatch archive (it is not an HDF5 file)")


def _check_format(path: str, root: Node) -> None:
    if root.text("format") != "critbatch":
        raise ForeignFile(f"{path}: an HDF5 file, but not a critbatch archive")
    version = root.number("format_version")
    if version > FORMAT_VERSION:
        raise ArchiveError(
            f"{path}: archive format version {version:g} is newer than this package reads "
            f"({FORMAT_VERSION}); upgrade the critbatch package"
        )
    if not (root.has("format_version") and root.text("command") and root.text("status")):
        raise ValueError("it lacks its format_version, command or status")


def _check_shapes(root: Node) -> None:
    for index, run in enumerate(root.items("runs")):
        steps = run.numbers("step")
        for key in (*CURVES, *(f"{metric}_each" for metric in METRICS), "rows_seen"):
            if run.numbers(key).size and run.numbers(key).shape[-1:] != steps.shape:
                raise ValueError(f"{key} and step of run {index} differ in length")
    for owner in (root.child("plan"), *root.child("plan").items("methods")):
        grid = owner.child("grid")
        shape = grid.numbers("ranks").shape + grid.numbers("batch").shape
        if any(m.size and m.shape != shape for m in map(grid.numbers, ("seconds", "extrapolated"))):
            raise ValueError("the plan's grid does not have a time for each rank count and batch")


def _read_group(group: h5py.Group, skip: tuple[str, ...] = ()) -> Node:
    node = Node(_scalars(group))
    for key in group:
        if key in skip:
            continue
        member = group[key]
        if isinstance(member, h5py.Group):
            node.children[_clean(key)] = _read_group(member)
        elif isinstance(member, h5py.Dataset):
            node.arrays[_clean(key)] = _array(member)
    return node


def _array(dataset: h5py.Dataset) -> np.ndarray[Any, Any]:
    is_text = h5py.check_string_dtype(dataset.dtype)
    return np.atleast_1d((dataset.asstr("utf-8", "replace") if is_text else dataset)[()])


def _scalars(group: h5py.Group) -> dict[str, Scalar]:
    scalars: dict[str, Scalar] = {}
    for key, stored in group.attrs.items():
        value = stored.item() if isinstance(stored, np.generic) else stored
        if isinstance(value, str | bytes):
            scalars[_clean(key)] = _clean(value)
        elif isinstance(value, int | float):
            scalars[_clean(key)] = value
    return scalars


def _clean(text: str | bytes) -> str:
    """Valid Unicode, even from a file name that is not."""
    return os.fsencode(text).decode("utf-8", "replace")
