"""Columns of categories as 0/1 columns, by the rules of the program's --encode."""

from __future__ import annotations

import importlib.util

import numpy as np

from critbatch.convert import cells
from critbatch.convert.table import Table, Values, is_sparse, library
from critbatch.errors import Error, warn

MOST_VALUES = 10_000
FEW_VALUES = 20
# X becomes sparse if it grows so many times, and to so many columns.
SPARSE_GROWTH, SPARSE_COLUMNS = 8, 256


class Categories:
    """One column, in the training rows and then in any held-out rows."""

    def __init__(
        self, table: Table, j: int, columns: list[cells.Column], was_asked_for: bool = True
    ) -> None:
        self._where = f"{table.source}: {table.label(j)}"
        self._was_asked_for = was_asked_for
        try:
            codes, self.values = cells.categories_of(columns)
        except cells.NotNumbers as fault:
            raise Error(f"{self._where} {fault}") from None
        self.codes = np.split(codes, [len(columns[0])])[: len(columns)]
        self.kept: list[str] = []  # the values that get a column
        self._places = np.full(len(self.values), -1)

    def keep_values_of(self, rows: Values) -> None:
        levels = np.unique(self.codes[0][rows])
        self._places[levels] = np.arange(len(levels))
        self.kept = [self.values[level] for level in levels]
        if not self.kept:
            raise Error(f"{self._where} cannot be encoded, since every row has a missing value")
        if len(self.kept) > MOST_VALUES:
            raise Error(
                f"{self._where} has {len(self.kept)} different values, and at most {MOST_VALUES} "
                "can be encoded; leave it out with --drop-columns"
            )
        self._warn_if_unlike_categories()
        for codes in self.codes[1:]:
            if len(unseen := codes[(codes >= 0) & (self._places[codes] < 0)]):
                warn(
                    f"{self._where} lacks the value of {len(unseen)} of the held-out rows, such as "
                    f"'{self.values[unseen[0]][:40]}'; such a row has 0 in all of its columns"
                )

    def block(self, part: int, sparse: bool) -> Values:
        """A missing value gives a NaN in the first column."""
        codes = self.codes[part]
        places = np.where(codes < 0, 0, self._places[codes])
        rows = np.flatnonzero(places >= 0)
        is_missing = codes[rows] < 0
        ones = np.where(is_missing, np.nan, 1).astype(np.float32 if is_missing.any() else bool)
        shape = (len(codes), len(self.kept))
        if sparse:
            scipy = library("scipy.sparse", "a sparse matrix")
            return scipy.csc_matrix((ones, (rows, places[rows])), shape=shape)
        block = np.zeros(shape, ones.dtype)
        block[rows, places[rows]] = ones
        return block

    def _warn_if_unlike_categories(self) -> None:
        count = len(self.kept)
        is_odd = 2 * count > len(self.codes[0]) or 2 * sum(map(cells.is_number, self.kept)) > count
        if is_odd and count > FEW_VALUES and not self._was_asked_for:
            warn(
                f"{self._where} is encoded as {count} columns, such as '{self.kept[-1][:40]}'; "
                "leave it out if it names the rows, and use pandas.to_numeric if it holds amounts"
            )


def encode(
    encoded: dict[int, Categories], blocks: list[dict[int, Values]], y: list[Values]
) -> None:
    """Adds the columns to each table's blocks of numbers, at their places."""
    complete = np.all([column.codes[0] >= 0 for column in encoded.values()], axis=0)
    for block in (*blocks[0].values(), *y):
        if not is_sparse(block) and len(block) == len(complete):
            complete &= ~np.isnan(block).reshape(len(block), -1).any(axis=1)
    for column in encoded.values():
        column.keep_values_of(complete)
    numbers = sum(block.shape[1] for block in blocks[0].values())
    width = numbers + sum(len(column.kept) for column in encoded.values())
    grows = width >= max(SPARSE_COLUMNS, SPARSE_GROWTH * (numbers + len(encoded)))
    sparse = grows and importlib.util.find_spec("scipy") is not None
    for part, own in enumerate(blocks):
        own |= {place: column.block(part, sparse) for place, column in encoded.items()}
