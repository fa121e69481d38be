"""The tidy frames as CSV files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from critbatch.archive import Archive
from critbatch.frames import TABLES, frame

# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@")


def write_tables(archives: Sequence[Archive], folder: Path) -> list[Path]:
    """Every table that has rows, but for `repeats`, which is large and of use only in a program."""
    folder.mkdir()
    paths = []
    for name in TABLES:
        if name != "repeats" and not (table := frame(archives, name)).empty:
            for key in table.columns:
                if not pd.api.types.is_numeric_dtype(table[key]):
                    table[key] = table[key].map(_plain)
            paths.append(folder / f"{name}.csv")
            # With this ending, a carriage return inside a cell is quoted too.
            table.to_csv(paths[-1], index=False, lineterminator="\r\n")
    return paths


def _plain(cell: object) -> object:
    if isinstance(cell, str) and (
        cell.lstrip().startswith(FORMULA_STARTS) or cell[:1] in ("\t", "\r")
    ):
        return "'" + cell
    return cell
