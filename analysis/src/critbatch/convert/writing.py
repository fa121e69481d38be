"""Puts matrices where the program can read them."""

from __future__ import annotations

import mmap
from pathlib import Path
from typing import Protocol

import h5py
import numpy as np

from critbatch.convert.table import Matrix, Values, is_sparse

SLAB_BYTES = 16 << 20
ROWS_COMPARED = 64


class Store(Protocol):
    implies_one_hot: bool  # by a y of class names

    def put(self, role: str, matrix: Matrix) -> tuple[str, str | None]:
        """Returns the path and the dataset. The role is X, y, test_X or test_y."""


class OneFile:
    """A dataset for each role, for critbatch-convert."""

    implies_one_hot = True

    def __init__(self, draft: Path, path: str) -> None:
        self._draft = draft
        self._path = path

    def put(self, role: str, matrix: Matrix) -> tuple[str, str | None]:
        _write_hdf5(self._draft, "a", role, matrix)
        return self._path, role


class Folder:
    """A file for each role, unless the matrix has one already."""

    implies_one_hot = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.has_written = False

    def put(self, role: str, matrix: Matrix) -> tuple[str, str | None]:
        is_plain = not (is_sparse(matrix.values) or matrix.names or matrix.classes)
        if is_plain and (mapped := _file_behind(matrix.values)):
            return mapped, None
        self.has_written = True
        path = self._folder / f"{role}.{'npy' if is_plain else 'h5'}"
        if is_plain:
            np.save(path, matrix.values, allow_pickle=False)
            return str(path), None
        _write_hdf5(path, "w", role, matrix)
        return str(path), role


def _file_behind(array: Values) -> str | None:
    """The .npy file that the array maps, if it is the whole of that."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    # What is written to a copy-on-write map never reaches its file.
    if (
        not (isinstance(owner, np.memmap) and isinstance(owner.base, mmap.mmap))
        or owner.mode == "c"
    ):
        return None
    owner.flush()
    try:
        saved = np.load(str(owner.filename), mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError):
        return None
    start = owner.offset + array.ctypes.data - owner.ctypes.data
    if not isinstance(saved, np.memmap) or saved.offset != start:
        return None
    if (saved.shape, saved.strides, saved.dtype) != (array.shape, array.strides, array.dtype):
        return None
    # Another file may have taken the name since.
    some = slice(None, None, 1 + len(array) // ROWS_COMPARED)
    return str(owner.filename) if saved[some].tobytes() == array[some].tobytes() else None


def _write_hdf5(path: Path, mode: str, name: str, matrix: Matrix) -> None:
    # From the format of 1.8 on, an attribute may be of any size.
    with h5py.File(path, mode, libver=("v108", "v110"), locking=False) as file:
        write = _write_sparse if is_sparse(matrix.values) else _write_dense
        written = write(file, name, matrix.values)
        for key, texts in (("column_names", matrix.names), ("class_names", matrix.classes)):
            if texts:
                written.attrs[key] = np.array([text.encode(errors="replace") for text in texts])


def _write_dense(file: h5py.File, name: str, array: Values) -> h5py.Dataset:
    dataset = file.create_dataset(name, array.shape, array.dtype)
    rows = 1 + SLAB_BYTES // max(1, array[0].nbytes)  # h5py copies what is not in row order
    for start in range(0, len(array), rows):
        dataset[start : start + rows] = array[start : start + rows]
    return dataset


def _write_sparse(file: h5py.File, name: str, matrix: Values) -> h5py.Group:
    """As AnnData does."""
    rows = (matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix).tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    group = file.create_group(name)
    group.attrs.update({"encoding-type": "csr_matrix", "shape": rows.shape})
    group.update(data=rows.data[: rows.nnz], indices=rows.indices[: rows.nnz], indptr=rows.indptr)
    return group
