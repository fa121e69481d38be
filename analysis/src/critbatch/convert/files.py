"""Recognises a file by its content, and reads it. No reader ever unpickles."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from zipfile import BadZipFile

from critbatch.convert.arff import read_arff
from critbatch.convert.arrow import read_arrow_stream, read_feather, read_parquet
from critbatch.convert.matlab import read_matlab
from critbatch.convert.request import Request
from critbatch.convert.sheets import read_text, read_xlsx
from critbatch.convert.stores import is_store, read_store
from critbatch.convert.table import Matrix, Table
from critbatch.errors import Error

Reader = Callable[[Request], Table | Matrix]

HEAD_BYTES = 1 << 16
SIGNATURES: list[tuple[bytes, str, Reader]] = [
    (rb"PAR1.*\0", "Parquet", read_parquet),
    (rb"(ARROW1|FEA1)\0", "Feather", read_feather),
    (rb"\xff\xff\xff\xff..\0\0", "an Arrow stream", read_arrow_stream),
    (rb"MATLAB.{118}(\0\x01IM|\x01\0MI)", "MATLAB", read_matlab),
    (rb"PK\x03\x04.*(xl/|\[Content_Types\]\.xml)", "xlsx", read_xlsx),
    (rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*@relation\s", "ARFF", read_arff),
]
# A cell that opens a list of numbers.
LIST_CELL = re.compile(rb"""(?m)(^|[,;|\t"]) ?(\w+\()?[\[{][\s\[]*(np\.\w+\()?[-+.]?\d""")


def needs_conversion(path: str) -> bool:
    head = _head(path)
    return _recognise(path, head) is not None or (is_text(path) and bool(LIST_CELL.search(head)))


def is_text(path: str) -> bool:
    head = _head(path)
    return head != b"" and b"\0" not in head


def read(request: Request) -> Table | Matrix:
    path = request.path
    try:
        request.open().close()
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None
    except BadZipFile as error:
        raise Error(f"{path} is a damaged zip archive: {error}") from None
    found = _recognise(path, _head(path)) or (
        ("a text table", read_text) if is_text(path) else None
    )
    if found is None:
        raise Error(
            f"{path} is in none of the formats that are converted: Parquet, Feather, MATLAB before "
            "v7.3, ARFF, xlsx, a pandas HDF store, or a text table"
        )
    name, reader = found
    if request.dataset is not None and reader not in (read_matlab, read_store, read_xlsx):
        option = "--y-dataset" if request.is_y else "--dataset"
        raise Error(f"{option} is for a file of several arrays or sheets, and {path} is {name}")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles and the like
            return reader(request)
    except (Error, MemoryError, Warning):
        raise
    except Exception as error:  # the libraries have errors of every class for a damaged file
        raise Error(f"{path} cannot be read as {name}: {error}") from None


def _head(path: str) -> bytes:
    """Empty for what cannot be read, such as a generator."""
    with suppress(Exception):  # each unpacker has its own
        if os.path.isfile(path):
            with Request(path).open() as file:
                return file.read(HEAD_BYTES)
    return b""


def _recognise(path: str, head: bytes) -> tuple[str, Reader] | None:
    for signature, name, reader in SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            return name, reader
    if head and is_store(path):
        return "a pandas HDF store", read_store
    # Version 4 has no signature, but starts with a small whole number.
    return ("MATLAB", read_matlab) if path.endswith(".mat") and 0 in head[:4] else None
