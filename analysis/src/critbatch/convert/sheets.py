"""Grids of cells that do not say where their names are: xlsx sheets and delimited text."""

from __future__ import annotations

import contextlib

import pandas as pd

from critbatch.convert.cells import LIST, is_number
from critbatch.convert.request import Request
from critbatch.convert.table import Table, library
from critbatch.errors import Error, warn

MISSING = ["?", ".", "None", "\\N", "#DIV/0!"]  # beside pandas' own
DELIMITERS = "\t;|,"  # the comma last, since the lists have their own
TOTALS = ("total", "grand total", "sum", "mean", "average")
YEARS = range(1800, 2200)
LINES_TRIED = 20


def read_xlsx(request: Request) -> Table:
    library("openpyxl", f"reading {request.path}")
    with request.open() as file, pd.ExcelFile(file, engine="openpyxl") as book:
        names = [str(name) for name in book.sheet_names]
        filled = [name for name in names if any(any(row) for row in book.book[name].values)]
        grid = pd.read_excel(
            book,
            request.choose("sheet", names, filled),
            header=None,
            dtype=object,
            na_values=MISSING,
            skiprows=request.skip_lines,
        )
    return _table(request.path, grid)


def read_text(request: Request) -> Table:
    def grid(delimiter: str, rows: int | None) -> pd.DataFrame:
        with request.open() as file:
            return pd.read_csv(
                file,
                sep=delimiter,
                header=None,
                dtype=object,
                na_values=MISSING,
                skiprows=request.skip_lines,
                nrows=rows,
                skipinitialspace=True,
                encoding_errors="replace",
            )

    def parts_the_lines(delimiter: str) -> bool:
        with contextlib.suppress(pd.errors.ParserError):
            return bool(grid(delimiter, LINES_TRIED).notna().sum(axis=1).median() > 1)
        return False

    try:
        whole = grid(next(filter(parts_the_lines, DELIMITERS), ","), None)
    except pd.errors.ParserError as error:
        fault = str(error).rpartition("error: ")[2].strip()
        raise Error(f"{request.path}: {fault}; skip any title with --skip-lines") from None
    return _table(request.path, whole)


def _is_value(cell: object) -> bool:
    return not isinstance(cell, str) or is_number(cell) or LIST.match(cell) is not None


def _is_header(path: str, grid: pd.DataFrame) -> bool:
    """Of the first row. Warns where that took judgement."""
    first, below = grid.iloc[0].dropna(), grid.iloc[1:]
    words = [j for j, cell in first.items() if not _is_value(cell)]
    samples = (below[j].dropna().head(LINES_TRIED) for j in words)
    if len(words) == len(first) or any(len(s) and all(map(_is_value, s)) for s in samples):
        return True
    counts = [int(cell) if str(cell).isdecimal() else -1 for cell in first.drop(words)]
    rises = len(counts) > 1 and counts == list(range(counts[0], counts[0] + len(counts)))
    if rises and (counts[0] == 0 or counts[0] in YEARS):
        warn(f"{path}: the first row counts from {counts[0]}, so it is read as names")
        return True
    if any((below[j] != cell).all() for j, cell in first.items() if j in words):
        warn(f"{path}: the first row has numbers, so it is read as data; else give --skip-lines")
    return False


def _table(path: str, grid: pd.DataFrame) -> Table:
    grid = grid.dropna(how="all")
    if grid.empty:
        raise Error(f"{path} has no rows")
    filled = grid.notna().sum(axis=1)
    while len(grid) > 1 and filled.iloc[0] == 1 and filled.median() > 2:
        if _is_value(title := grid.iloc[0].dropna().iloc[0]):
            break
        warn(f"{path}: '{title[:40]}' is taken for a title, and skipped")
        grid, filled = grid.iloc[1:], filled.iloc[1:]
    label = grid.iloc[-1].dropna().iloc[0]
    if str(label).lower().strip(" :") in TOTALS and (grid.iloc[:-1] != label).all(axis=None):
        warn(f"{path}: the last row is labelled '{label}', and is skipped")
        grid = grid.iloc[:-1]
    spare = {j for j, is_empty in enumerate(grid.isna().all()) if is_empty}
    if not _is_header(path, grid):
        return Table(path, grid, is_named=False, spare=frozenset(spare))
    names = ["" if pd.isna(cell) else str(cell).strip() for cell in grid.iloc[0]]
    return Table(path, grid.iloc[1:].set_axis(names, axis=1), spare=frozenset(spare))
