"""Data that Python holds: a table with columns of any kind, or a matrix of numbers."""

from __future__ import annotations

import importlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from critbatch.errors import MACHINE_FAILED, Error

Values = Any  # a NumPy array, or a SciPy sparse matrix

UNNAMED = re.compile(r"(Unnamed: [0-9.]+)?")


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # for messages: a file, or an argument such as X
    frame: pd.DataFrame
    is_named: bool = True
    is_file: bool = True  # then text is encoded only on request, as the program does it
    spare: frozenset[int] = frozenset()  # columns that are left out, but keep their numbers

    @property
    def names(self) -> list[str]:
        return [
            " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
            for name in self.frame.columns
        ]

    @property
    def index_columns(self) -> list[int]:
        """The leading ones without a name, as pandas writes and reads an index."""
        named = (j for j, name in enumerate(self.names) if not UNNAMED.fullmatch(name))
        return [j for j in range(next(named, 0)) if j not in self.spare]

    def label(self, j: int) -> str:
        return f"column {j + 1}" + (f" ({self.names[j]})" if self.is_named else "")


@dataclass(frozen=True, eq=False)
class Matrix:
    source: str
    values: Values
    names: list[str] = field(default_factory=list)  # of the columns
    classes: list[str] = field(default_factory=list)  # the names that the values 0, 1 … stand for
    is_file: bool = True


@dataclass(frozen=True)
class Unreadable:
    """Every cell of a column that a reader had to pass over."""

    reason: str


def library(name: str, purpose: str) -> Any:  # noqa: ANN401
    """A module of the package's optional extra."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise Error(
            f"{purpose} needs {name.partition('.')[0]}, which cannot be imported ({error}). "
            "Install the package with its extra: in a checkout, pip install './analysis[convert]'",
            MACHINE_FAILED,
        ) from None


def is_sparse(values: object) -> bool:
    """Whoever has a sparse matrix has imported SciPy."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(values)


def in_memory(source: str, data: Any) -> Table | Matrix:  # noqa: ANN401
    if is_sparse(data):
        return checked(Matrix(source, data, is_file=False))
    if hasattr(data, "to_pandas"):  # Arrow, Polars and xarray
        data = data.to_pandas()
    if isinstance(data, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        series = pd.Series(data)
        return Table(source, series.to_frame(), series.name is not None, is_file=False)
    if isinstance(data, pd.DataFrame | dict):
        return Table(source, pd.DataFrame(data), is_file=False)
    if np.ma.isMaskedArray(data) and not data.dtype.names:
        data = np.ma.filled(data.astype(np.result_type(data.dtype, np.float32)), np.nan)
    try:
        array = np.asarray(data)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"{source} cannot be made an array: {error}") from None
    if array.ndim == 0:
        raise Error(f"{source} is a single {type(data).__name__}, and must have rows")
    if array.dtype.names:
        cells = {name: list(array[name]) for name in array.dtype.names}
        return Table(source, pd.DataFrame(cells), is_file=False)
    if array.dtype.kind in "OSUT" and array.size:
        frame = pd.DataFrame(np.asarray(data, object).reshape(len(array), -1))
        return Table(source, frame, is_named=False, is_file=False)
    return checked(Matrix(source, array, is_file=False))


def checked(matrix: Matrix) -> Matrix:
    if 0 in matrix.values.shape:
        raise Error(f"{matrix.source} is empty: its shape is {matrix.values.shape}")
    if matrix.values.dtype.kind not in "biuf":
        raise Error(f"{matrix.source} holds {matrix.values.dtype}, and not real numbers")
    return matrix


def as_table(data: Table | Matrix) -> Table:
    if isinstance(data, Table):
        return data
    if is_sparse(data.values):
        columns = data.values.tocsc()
        sparse = pd.arrays.SparseArray.from_spmatrix  # type: ignore[attr-defined]
        frame = pd.DataFrame({j: sparse(columns[:, [j]]) for j in range(columns.shape[1])})
    else:
        frame = pd.DataFrame(data.values.reshape(len(data.values), -1))
    return Table(data.source, frame, is_named=False, is_file=data.is_file)


def stacked(parts: Sequence[Table | Matrix]) -> Table | Matrix:
    if len(parts) == 1:
        return parts[0]
    first, *others = tables = [as_table(part) for part in parts]
    for table in others:
        check_alike(first, first.names, table, table.names)
    frames = [table.frame.set_axis(first.frame.columns, axis=1) for table in tables]
    return replace(
        first,
        source=f"{first.source} and {len(others)} more",
        frame=pd.concat([each for each in frames if len(each)] or frames, ignore_index=True),
        spare=frozenset.intersection(*(table.spare for table in tables)),
    )


def check_alike(first: Table, expected: list[str], other: Table, names: list[str]) -> None:
    """`expected` and `names` are those of the columns that the two must share."""
    if len(names) != len(expected):
        raise Error(
            f"{other.source} gives {len(names)} columns, and {first.source} gives {len(expected)}"
        )
    for name, wanted in zip(names, expected, strict=True):
        if name != wanted and first.is_named and other.is_named:
            raise Error(
                f"{other.source} has the column '{name}' where {first.source} has '{wanted}'; "
                "give all the same names, in one order"
            )
