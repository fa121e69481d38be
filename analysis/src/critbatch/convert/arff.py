"""Weka's ARFF, dense and sparse, by liac-arff."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from critbatch.convert.request import Request
from critbatch.convert.table import Table, library

DECLARATION = r"""(?im)^[ \t]*(@attribute)\s+("[^"\n]*"|'[^'\n]*'|[^\s{]+)[ \t]*"""


def read_arff(request: Request) -> Table:
    arff = library("arff", f"reading {request.path}")
    with request.open() as file:
        text = file.read().decode("utf-8-sig", "replace")
    header, rows = re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1)
    # Weka keeps the fraction of an "integer", which the library cuts off. Nor does it know dates.
    header = re.sub(DECLARATION + r"(integer|real|numeric)\b.*", r"\1 \2 numeric", header)
    header = re.sub(DECLARATION + r"date\b.*", r"\1 \2 string", header)
    header = re.sub(
        r"(?im)^[ \t]*@relation\s.*", "@relation r", re.sub(DECLARATION, r"\1 \2 ", header)
    )
    is_sparse = re.match(r"(\s|%.*)*\{", rows) is not None
    saved = arff.loads(f"{header}@data{rows}", return_type=arff.LOD if is_sparse else arff.DENSE)
    names, kinds = zip(*saved["attributes"], strict=True)
    if is_sparse:
        frame = _sparse_frame(saved["data"], kinds)
    else:
        frame = pd.DataFrame(saved["data"], columns=range(len(names)))
    return Table(request.path, frame.set_axis(list(names), axis=1))


def _sparse_frame(rows: list[dict[int, Any]], kinds: tuple[Any, ...]) -> pd.DataFrame:
    """A cell that a row leaves out is 0, or the first of a nominal column's values."""
    entries: list[dict[int, Any]] = [{} for _ in kinds]
    for i, row in enumerate(rows):
        for j, value in row.items():
            entries[j][i] = value
    columns: dict[int, Any] = {}
    for j, kind in enumerate(kinds):
        absent = 0.0 if kind == "NUMERIC" else kind[0] if isinstance(kind, list) else None
        cells = np.full(len(rows), absent, float if kind == "NUMERIC" else object)
        cells[list(entries[j])] = list(entries[j].values())
        columns[j] = pd.arrays.SparseArray(cells, fill_value=0.0) if kind == "NUMERIC" else cells
    return pd.DataFrame(columns)
