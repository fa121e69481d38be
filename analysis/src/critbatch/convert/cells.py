"""The cells of one column, as numbers or as categories."""

from __future__ import annotations

import contextlib
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from critbatch.convert.table import Unreadable, Values, library

Column = Any  # a pandas Series, of any type

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# As JSON, Python, NumPy, PyTorch and PostgreSQL print a list; or five numbers or more, bare.
LIST = re.compile(
    rf"\s*(?:(?:\w+\()?[\[{{][\s\[]*(?:np\.\w+\()?(?:{NUMBER}|nan|NaN|null)\s*[\s,;)\]}}]"
    rf"|\(\s*{NUMBER}\s*,|(?:{NUMBER}[\s,;]+){{4}}{NUMBER})"
)
WRAPPING = re.compile(r"\b[A-Za-z_][\w.]*\(|\b(?:dtype|device|shape)=(?:\([^)]*\)|[^,)]*)")
PUNCTUATION = str.maketrans("[](){},;", " " * 8)
TRUTHS = {"true": 1.0, "false": 0.0}


class NotNumbers(Exception):
    """Its text follows the column's name."""


class IsText(NotNumbers):
    """The column could be encoded."""


def holds_lists(column: Column) -> bool:
    cell = _first(column)
    return isinstance(cell, list | tuple | np.ndarray) or (
        isinstance(cell, str) and LIST.match(cell) is not None
    )


def holds_text(column: Column) -> bool:
    if column.dtype.kind not in "OSU" or holds_lists(column):
        return False
    return any(isinstance(cell, str | bytes) for cell in column.to_numpy(object))


def numbers_of(column: Column) -> Values:
    """A matrix with a row for each cell, of the column's own type. What is missing is NaN."""
    if isinstance(column.dtype, pd.SparseDtype):
        if column.dtype.fill_value == 0 and column.dtype.kind in "biuf":
            rows = column.array.sp_index.to_int_index().indices
            entries = (column.array.sp_values, rows, [0, len(rows)])
            sparse = library("scipy.sparse", "a sparse column")
            return sparse.csc_matrix(entries, shape=(len(column), 1))
        column = column.sparse.to_dense()
    if column.dtype.kind in "mM":
        raise NotNumbers("holds dates or times")
    if column.dtype.kind == "c":
        raise NotNumbers("holds complex numbers")
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return column.to_numpy()[:, None]
        if column.hasnans:
            wide = np.result_type(column.dtype.numpy_dtype, np.float32)
            return column.to_numpy(wide, na_value=np.nan)[:, None]
        return column.to_numpy(column.dtype.numpy_dtype)[:, None]
    _check_readable(column)
    return _lists(column) if holds_lists(column) else _scalars(column)[:, None]


def categories_of(columns: list[Column]) -> tuple[NDArray[np.intp], list[str]]:
    """For the cells of all the columns in turn, a place among their sorted values, or -1 where one
    is missing; and those values. They are sorted as numbers if all are numbers."""
    for column in columns:
        _check_readable(column)
    joined = pd.concat([column.astype(object) for column in columns], ignore_index=True)
    with contextlib.suppress(NotNumbers):
        codes, numbers = pd.factorize(_scalars(joined), sort=True)
        if (abs(numbers) < 2**53).all():  # else hashes that differ might be one double
            values = numbers.tolist()
            return codes, [str(int(each)) if each.is_integer() else repr(each) for each in values]
    codes, words = pd.factorize(joined.map(_word, na_action="ignore"), sort=True)
    return codes, list(words)


def is_number(cell: object) -> bool:
    try:
        return not np.isnan(_number(cell))
    except (TypeError, ValueError):
        return False


def _first(column: Column) -> object:
    present = column.dropna() if column.dtype.kind not in "biufcmM" else ()
    return next(iter(present), None)


def _check_readable(column: Column) -> None:
    if isinstance(cell := _first(column), Unreadable):
        raise NotNumbers(cell.reason)


def _word(cell: object) -> str:
    return (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip()


def _number(cell: Any) -> float:  # noqa: ANN401
    if isinstance(cell, str) and (word := cell.strip().lower()) in TRUTHS:
        return TRUTHS[word]
    if isinstance(cell, str) and "_" in cell:  # Python takes 2024_01 for a number
        raise ValueError(cell)
    return float(cell)


def _scalars(column: Column) -> NDArray[np.float64]:
    numbers = np.full(len(column), np.nan)
    cells = column.to_numpy(object)
    for row in np.flatnonzero(column.notna()).tolist():
        try:
            numbers[row] = _number(cells[row])
        except (TypeError, ValueError, OverflowError):
            shown = f"'{_word(cells[row])[:40]}' in row {row + 1} is not a number"
            if isinstance(cells[row], str | bytes):
                raise IsText(f"is text: {shown}") from None
            raise NotNumbers(f"holds {type(cells[row]).__name__} objects: {shown}") from None
    return numbers


def _lists(column: Column) -> Values:
    cells = column.to_numpy(object)
    rows: dict[int, Values] = {}
    for row in np.flatnonzero(column.notna()).tolist():
        try:
            rows[row] = _list(cells[row])
        except (TypeError, ValueError) as error:
            if isinstance(cells[row], str) and "..." in cells[row]:
                raise NotNumbers(
                    f"has a list in row {row + 1} that was cut short by '...'"
                ) from None
            raise NotNumbers(f"has no list of numbers in row {row + 1} ({error})") from None
        first = next(iter(rows))
        if len(rows[row]) != len(rows[first]):
            raise NotNumbers(
                f"has lists of different lengths: {len(rows[first])} in row {first + 1}, and "
                f"{len(rows[row])} in row {row + 1}"
            )
    present = np.stack(list(rows.values()))
    if len(present) == len(cells):
        return present
    matrix = np.full((len(cells), present.shape[1]), np.nan, np.result_type(present, np.float32))
    matrix[list(rows)] = present
    return matrix


def _list(cell: Any) -> Values:  # noqa: ANN401
    if isinstance(cell, str):
        bare = WRAPPING.sub(" ", cell) if "(" in cell else cell
        words = bare.translate(PUNCTUATION).replace("null", "nan").replace("None", "nan").split()
        return np.array(words, np.float64)
    array = np.asarray(cell)
    if array.dtype == object:  # Arrow's lists of lists, or a list with None
        array = np.array(array.tolist(), np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"it holds {array.dtype}")
    return array.ravel()
