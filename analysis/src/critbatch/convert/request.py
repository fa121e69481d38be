"""What a reader is asked for."""

from __future__ import annotations

import bz2
import gzip
import lzma
from collections.abc import Collection
from dataclasses import dataclass
from typing import IO

from critbatch.errors import Error

UNPACKERS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
NAMES_SHOWN = 40


@dataclass(frozen=True)
class Request:
    path: str
    dataset: str | None = None
    y_dataset: str | None = None  # which is no candidate for X
    skip_lines: int = 0
    is_y: bool = False

    def open(self) -> IO[bytes]:
        """Unpacked, if it is compressed."""
        with open(self.path, "rb") as file:
            start = file.read(8)
        opener = next((each for magic, each in UNPACKERS.items() if start.startswith(magic)), open)
        stream: IO[bytes] = opener(self.path, "rb")  # type: ignore[operator]
        return stream

    def choose(self, noun: str, names: Collection[str], likely: Collection[str] = ()) -> str:
        """The name that was asked for, or else the only one that can be meant."""
        listing = ", ".join(list(names)[:NAMES_SHOWN]) + " …" * (len(names) > NAMES_SHOWN)
        if not names:
            raise Error(f"{self.path} has no {noun}")
        if self.dataset is not None:
            for name in (self.dataset, self.dataset.strip("/"), self.dataset.replace("/", ".")):
                if name in names:
                    return name
            raise Error(f"{self.path} has no {noun} called '{self.dataset}'; it has {listing}")
        for group in (names, () if self.is_y else likely):
            if len(others := set(group) - {(self.y_dataset or "").strip("/")}) == 1:
                return others.pop()
        option = "--y-dataset" if self.is_y else "--dataset"
        raise Error(f"{self.path} has more than one {noun}; choose with {option} among {listing}")
