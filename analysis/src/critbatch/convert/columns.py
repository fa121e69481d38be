"""Tables as matrices: which columns are X and y, and what becomes of each.

The functions take a list of tables: the training rows, and then any held-out rows.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from critbatch.convert import cells
from critbatch.convert.categories import Categories, encode
from critbatch.convert.table import Matrix, Table, Values, check_alike, is_sparse, library
from critbatch.errors import Error, warn
from critbatch.options import Options, flag_of, words_of

COLUMN_OPTIONS = ("y_column", "drop_columns", "encode")
NAMES_SHOWN = 40


@dataclass(frozen=True)
class Choice:
    """Positions in a table, from 0."""

    table: Table
    kept: list[int]
    y: list[int]
    encoded: list[int]

    def kept_names(self) -> list[str]:
        names = self.table.names
        return [names[j] for j in self.kept]

    def kept_columns(self) -> list[cells.Column]:
        return [self.table.frame.iloc[:, j] for j in self.kept]

    def y_table(self) -> Table:
        return replace(self.table, frame=self.table.frame.iloc[:, self.y], spare=frozenset())


def choose(table: Table, options: Options) -> Choice:
    y, dropped, encoded = (_positions(table, key, options.get(key, [])) for key in COLUMN_OPTIONS)
    for others, key in ((dropped, "drop_columns"), (encoded, "encode")):
        for j in set(y).intersection(others):
            raise Error(f"{table.source}: y, {table.label(j)}, is among {flag_of(key)} too")
    index = [j for j in table.index_columns if j not in (*y, *dropped, *encoded)]
    for j in index:
        warn(
            f"{table.source}: column {j + 1} has no name, so it is taken for the index and left out"
        )
    left_out = {*y, *dropped, *index, *table.spare.difference(encoded)}
    kept = [j for j in range(table.frame.shape[1]) if j not in left_out]
    if not kept or not len(table.frame):
        raise Error(f"{table.source} has no {'rows' if kept else 'column left'}")
    return Choice(table, kept, y, encoded)


def features(choices: Sequence[Choice], y: Matrix | None) -> list[Matrix]:
    """X. As in the program, only training rows without a missing value give categories."""
    first, names = choices[0], [each.kept_names() for each in choices]
    for choice, own in zip(choices[1:], names[1:], strict=True):
        check_alike(first.table, names[0], choice.table, own)
    columns = [each.kept_columns() for each in choices]
    encoded = {
        place: Categories(first.table, j, [own[place] for own in columns], j in first.encoded)
        for place, j in enumerate(first.kept)
        if j in first.encoded or (not first.table.is_file and _is_categorical(columns[0][place]))
    }
    blocks = [_numbers(*each, set(encoded)) for each in zip(choices, columns, strict=True)]
    if encoded:
        encode(encoded, blocks, [y.values] if y else [])

    labels = []
    for place, j in enumerate(first.kept):
        name = (first.table.is_named and names[0][place]) or f"column {j + 1}"
        if place in encoded:
            labels += [f"{name}={value}" for value in encoded[place].kept]
        else:
            width = blocks[0][place].shape[1]
            labels += [name] if width == 1 else [f"{name}[{k}]" for k in range(width)]
    labels = labels if first.table.is_named or encoded else []
    matrices = [_side_by_side([each[place] for place in sorted(each)]) for each in blocks]
    return [
        Matrix(choice.table.source, values, labels if values.shape[1] == len(labels) else [])
        for choice, values in zip(choices, matrices, strict=True)
    ]


def outputs(tables: Sequence[Table]) -> list[Matrix]:
    """y. One column of text is taken for class names, and gives the numbers of those."""
    choices = [choose(table, {}) for table in tables]
    columns = [each.kept_columns() for each in choices]
    if all(len(each) == 1 for each in columns) and cells.holds_text(columns[0][0]):
        classes = Categories(tables[0], choices[0].kept[0], [each[0] for each in columns])
        if not all(map(cells.is_number, classes.values)):
            return [
                Matrix(table.source, np.where(codes < 0, np.nan, codes), classes=classes.values)
                for table, codes in zip(tables, classes.codes, strict=True)
            ]
    matrices = []
    for choice, own in zip(choices, columns, strict=True):
        blocks = _numbers(choice, own, set(), is_y=True).values()
        y = _side_by_side([each.toarray() if is_sparse(each) else each for each in blocks])
        matrices.append(Matrix(choice.table.source, y[:, 0] if y.shape[1] == 1 else y))
    return matrices


def _positions(table: Table, key: str, value: object) -> list[int]:
    """Commas part several columns, unless the whole text names one."""
    texts = words_of(value)
    names = table.names if table.is_named and texts else []
    words = [word for text in texts for word in ([text] if text in names else text.split(","))]
    return list(dict.fromkeys(_position(table, names, flag_of(key), word) for word in words))


def _position(table: Table, names: list[str], flag: str, word: str) -> int:
    count = table.frame.shape[1]
    matches = [j for j, name in enumerate(names) if name == word]
    if re.fullmatch(r"[-+]?[0-9]{1,18}", word) and 0 < abs(int(word)) <= count:
        position = int(word) - 1 if int(word) > 0 else count + int(word)
        if len(matches) == 1 and matches != [position]:
            warn(
                f"{flag} {word} is taken as a position; the column of {table.source} that is named "
                f"'{word}' is number {matches[0] + 1}"
            )
        return position
    if len(matches) == 1:
        return matches[0]
    if matches:
        fault = f"names {len(matches)} columns, so give a number (the first is {matches[0] + 1})"
    else:
        fault = f"is no column: they count from 1 to {count}, or back from -1"
        shown = ", ".join(f"'{name[:40]}'" for name in names[:NAMES_SHOWN])
        fault += f", and are named {shown}{' …' * (count > NAMES_SHOWN)}" if names else ""
    raise Error(f"{table.source}: {flag} {word} {fault}")


def _is_categorical(column: cells.Column) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) or cells.holds_text(column)


def _numbers(
    choice: Choice, columns: list[cells.Column], encoded: set[int], is_y: bool = False
) -> dict[int, Values]:
    """By place among the kept columns. One refusal lists all that are not numbers."""
    blocks: dict[int, Values] = {}
    faults: dict[int, cells.NotNumbers] = {}
    for place, column in enumerate(columns):
        try:
            blocks |= {} if place in encoded else {place: cells.numbers_of(column)}
        except cells.NotNumbers as fault:
            faults[choice.kept[place]] = fault
    if not faults:
        return blocks
    table = choice.table
    lines = [f"\n  {table.label(j)} {faults[j]}" for j in list(faults)[:NAMES_SHOWN]]
    if is_y:
        raise Error(f"{table.source}: y must be numbers, or one column of classes:{''.join(lines)}")
    words = {j: _word_for(table, j) for j in faults}
    texts = ",".join(words[j] for j in faults if isinstance(faults[j], cells.IsText))
    raise Error(
        f"{table.source}: some columns cannot be used as they are:{''.join(lines)}\n"
        f"Leave them out with --drop-columns {','.join(words.values())}"
        + (f", or make 0/1 columns of the text with --encode {texts}" if texts else "")
    )


def _word_for(table: Table, j: int) -> str:
    """The column's name where that can be typed as it is, and else its number."""
    name = str(table.frame.columns[j])
    is_plain = table.is_named and table.frame.columns.is_unique and name.isidentifier()
    return name if is_plain else str(j + 1)


def _side_by_side(blocks: list[Values]) -> Values:
    if len(blocks) == 1:
        return blocks[0]
    if any(map(is_sparse, blocks)):
        sparse = library("scipy.sparse", "a sparse column")
        return sparse.hstack([sparse.csc_matrix(block, dtype=float) for block in blocks])
    # In column order, which is many times quicker to fill.
    shape = (len(blocks[0]), sum(block.shape[1] for block in blocks))
    matrix = np.empty(shape, np.result_type(*{block.dtype for block in blocks}), order="F")
    return np.concatenate(blocks, axis=1, out=matrix)
