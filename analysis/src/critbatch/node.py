"""An object of an archive's result tree."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Scalar = bool | int | float | str


@dataclass(frozen=True, eq=False)
class Node:
    """A key that is missing, or of another kind, reads as NaN, False or empty.

    Archives leave out what is null, and an unfinished one may lack any part.
    """

    scalars: dict[str, Scalar] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    children: dict[str, Node] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.scalars or self.arrays or self.children)

    def child(self, key: str) -> Node:
        return self.children.get(key, Node())

    def items(self, key: str) -> list[Node]:
        """The objects of a list, in order. Their names outgrow four digits after 9999."""
        items = self.child(key).children
        return [items[name] for name in sorted(items, key=lambda name: (len(name), name))]

    def has(self, key: str) -> bool:
        return math.isfinite(self.number(key))

    def number(self, key: str) -> float:
        value = self.scalars.get(key)
        return float(value) if isinstance(value, int | float) else math.nan

    def flag(self, key: str) -> bool:
        return self.number(key) == 1

    def text(self, key: str) -> str:
        value = self.scalars.get(key)
        return value if isinstance(value, str) else ""

    def numbers(self, key: str) -> Array:
        array = self.arrays.get(key)
        if array is None or array.dtype.kind not in "iuf":
            return np.empty(0)
        return np.asarray(array, dtype=np.float64)

    def texts(self, key: str) -> list[str]:
        return [str(value) for value in self.arrays.get(key, ())]

    def flat(self, prefix: str = "") -> Iterator[tuple[str, Scalar]]:
        """The scalars, with those of inner objects as OBJECT_KEY. Lists are left out."""
        for key, value in self.scalars.items():
            yield prefix + key, value
        for key, child in self.children.items():
            if not key.isdigit():
                yield from child.flat(f"{prefix}{key}_")


def column(nodes: Iterable[Node], key: str) -> Array:
    """One number from each of the objects."""
    return np.array([node.number(key) for node in nodes], dtype=np.float64)


def grouped(nodes: Iterable[Node], key: str) -> dict[float, list[Node]]:
    """The objects by their value of one number, rising."""
    groups: dict[float, list[Node]] = {}
    for node in nodes:
        if node.has(key):
            groups.setdefault(node.number(key), []).append(node)
    return dict(sorted(groups.items()))
