"""Parquet, Feather and Arrow streams, by PyArrow."""

from __future__ import annotations

from typing import Any

from critbatch.convert.request import Request
from critbatch.convert.table import Table, library
from critbatch.errors import MACHINE_FAILED, Error, warn

FIRST_SAFE = (14, 0, 1)  # earlier ones unpickle a type that a file may name


def read_parquet(request: Request) -> Table:
    with request.open() as file:
        return _table(request, _pyarrow("parquet", request).ParquetFile(file).read())


def read_feather(request: Request) -> Table:
    with request.open() as file:
        return _table(request, _pyarrow("feather", request).read_table(file))


def read_arrow_stream(request: Request) -> Table:
    with request.open() as file:
        return _table(request, _pyarrow("ipc", request).open_stream(file).read_all())


def _pyarrow(module: str, request: Request) -> Any:  # noqa: ANN401
    version = library("pyarrow", f"reading {request.path}").__version__
    if tuple(map(int, version.split(".")[:3])) < FIRST_SAFE:
        raise Error(f"PyArrow {version} can be made to unpickle; upgrade it", MACHINE_FAILED)
    return library(f"pyarrow.{module}", f"reading {request.path}")


def _table(request: Request, table: Any) -> Table:  # noqa: ANN401
    frame = table.flatten().to_pandas()  # a struct gives a column for each field
    if labels := [str(name) for name in frame.index.names if name in table.column_names]:
        warn(f"{request.path}: pandas saved {', '.join(labels)} as the index, which is left out")
    return Table(request.path, frame)
