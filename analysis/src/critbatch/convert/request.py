"""What a reader is asked for."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from typing import IO

from critbatch.convert.table import library
from critbatch.errors import Error

UNPACKERS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
ZSTD, ZIP = b"\x28\xb5\x2f\xfd", b"PK\x03\x04"
MOST_ZIP_BYTES = 4 << 30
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
        if start.startswith(ZSTD):
            pyarrow = library("pyarrow", f"unpacking {self.path}")
            return io.BufferedReader(pyarrow.input_stream(self.path, compression="zstd"))
        if start.startswith(ZIP):
            with zipfile.ZipFile(self.path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_ZIP_BYTES:
                    raise Error(f"{self.path} unpacks to more than 4 GiB, the limit for a zip")
                # Folders and hidden files do not count.
                names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
                if len(names) == 1:
                    return archive.open(names[0])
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
