"""MATLAB files before v7.3, by SciPy."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from critbatch.convert.request import Request
from critbatch.convert.table import Matrix, Table, Values, checked, is_sparse, library


def read_matlab(request: Request) -> Table | Matrix:
    io = library("scipy.io", f"reading {request.path}")
    with request.open() as file:
        saved = io.loadmat(file)
    variables = {
        name: value
        for top, whole in saved.items()
        if not top.startswith("__")
        for name, value in _arrays(top, whole)
    }
    numeric = [name for name, value in variables.items() if value.dtype.kind != "U"]
    matrices = [name for name in numeric if _long_sides(variables[name]) > 1]
    name = request.choose("array", variables, matrices or numeric)
    source, value = f"{request.path} ({name})", variables[name]
    if value.dtype.kind == "U":
        return Table(source, pd.DataFrame(np.char.strip(value)), is_named=False)
    if _long_sides(value) == 1 and request.is_y:
        value = (value.toarray() if is_sparse(value) else value).ravel()
    elif value.ndim > 2:
        value = value.reshape(len(value), -1, order="F")  # X(:, :)
    return checked(Matrix(source, value))


def _long_sides(value: Values) -> int:
    return sum(side > 1 for side in value.shape)


def _arrays(name: str, value: Values) -> Iterator[tuple[str, Values]]:
    """Those of several numbers or words, a struct's as NAME.FIELD."""
    if not hasattr(value, "dtype") or 0 in value.shape:
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _arrays(f"{name}.{field}", value[field].item())
    elif value.dtype == object and _long_sides(value) == 1:
        if all(cell.dtype.kind == "U" and cell.size == 1 for cell in value.flat):
            yield name, np.concatenate(value.ravel())
    elif value.dtype.kind in "biufcU" and _long_sides(value) > 0:
        yield name, value
