"""pandas' HDF stores, by h5py. pandas and PyTables would unpickle their attributes and objects."""

from __future__ import annotations

import contextlib
import importlib
import pickletools
from typing import Any

import h5py
import numpy as np
import pandas as pd

from critbatch.convert.request import Request
from critbatch.convert.table import Table, Unreadable, Values
from critbatch.errors import MACHINE_FAILED, Error

PICKLED = Unreadable(
    "is stored as a pickle, which is never read; save it with to_parquet, or with format='table'"
)
# The instructions of a pickle that is only lists and tuples of words and numbers.
LITERALS = ("UNICODE", "STRING", "INT", "LONG", "FLOAT")
FRAMING = ("MARK", "LIST", "TUPLE", "APPEND", "PUT", "STOP")


def is_store(path: str) -> bool:
    with contextlib.suppress(OSError, RuntimeError, KeyError), _open(path) as file:
        return bool(_keys(file))
    return False


def read_store(request: Request) -> Table:
    with _open(request.path) as file:
        key = request.choose("pandas table", _keys(file), _keys(file, "frame"))
        group, source = file[key], f"{request.path} ({key})"
        kind = _text(group, "pandas_type")
        readers = {"frame": _fixed_frame, "series": _fixed_series}
        frame = readers.get(kind, _appendable)(group)
        return Table(source, frame)


def _open(path: str) -> h5py.File:
    return h5py.File(path, "r", locking=False)


def _keys(file: h5py.File, kind: str = "") -> list[str]:
    """A table's categories are stored within it as tables of their own."""
    keys: list[str] = []

    def note(key: str, member: h5py.HLObject) -> None:
        is_inner = any(key.startswith(f"{outer}/meta/") for outer in keys)
        if "pandas_type" in member.attrs and not is_inner:
            keys.append(key)

    file.visititems(note)
    return [key for key in keys if _text(file[key], "pandas_type").startswith(kind)]


def _text(member: h5py.HLObject, key: str) -> str:
    value = member.attrs.get(key)
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


def _literals(member: h5py.HLObject, key: str) -> list[str]:
    """The words and numbers in a pickled list. Its instructions are listed, and none is run."""
    literals = []
    for instruction, argument, _ in pickletools.genops(bytes(member.attrs[key])):
        if instruction.name in LITERALS:
            literals.append(str(argument))
        elif instruction.name not in FRAMING:
            raise ValueError("the names of its columns are pickled objects, which are never read")
    return literals


def _read(dataset: h5py.Dataset) -> Values:
    properties = dataset.id.get_create_plist()
    for number, _, _, name in map(properties.get_filter, range(properties.get_nfilters())):
        if not h5py.h5z.filter_avail(number):
            with contextlib.suppress(ImportError):
                importlib.import_module("hdf5plugin")
        if not h5py.h5z.filter_avail(number):
            raise Error(
                f"{dataset.file.filename} is compressed with {name.decode()}; for all but lzo, "
                "pip install hdf5plugin",
                MACHINE_FAILED,
            )
    values = _room_for(dataset.id)
    dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values, mtype=dataset.id.get_type())
    return values


def _flag(member: h5py.HLObject, key: str) -> bool:
    if key not in member.attrs:
        return False
    attribute = member.attrs.get_id(key)
    values = _room_for(attribute)
    attribute.read(values, mtype=attribute.get_type())
    return bool(values)


def _room_for(stored: h5py.h5d.DatasetID | h5py.h5a.AttrID) -> Values:
    """To read it in its own type: PyTables' booleans are of one bit, which h5py cannot convert."""
    if stored.dtype.hasobject or stored.dtype.itemsize != stored.get_type().get_size():
        raise ValueError("it has values of a type that pandas does not write")
    return np.empty(stored.shape, stored.dtype)


def _typed(values: Values, kind: str, group: h5py.Group) -> Values:
    """Times are stored as whole numbers, and words as bytes."""
    if kind.startswith(("datetime64", "timedelta64")):
        return values.view("M8[ns]")
    if values.dtype.kind == "S":
        encoding = _text(group, "encoding").replace("N.", "") or "utf-8"
        return np.char.decode(values, encoding, "replace").astype(object)
    return values


def _labels(group: h5py.Group, key: str) -> list[str]:
    """Of an axis, or of the columns in a block."""
    if _text(group, f"{key}_variety") == "multi":
        levels = [
            np.array(_labels(group, f"{key}_level{k}"))[_read(group[f"{key}_label{k}"])]
            for k in range(group.attrs[f"{key}_nlevels"])
        ]
        return [" ".join(parts).strip() for parts in zip(*levels, strict=True)]
    if group[key].dtype == object:
        raise ValueError("the names of its columns are pickled objects, which are never read")
    return [str(label) for label in _typed(_read(group[key]), "", group)]


def _block(group: h5py.Group, key: str, rows: int, width: int) -> Values:
    dataset = group[key]
    if dataset.dtype == object:
        return np.full((rows, width), PICKLED)
    if "shape" in dataset.attrs:  # a stand-in for an empty array
        return np.empty((0, width))
    values = _typed(_read(dataset), _text(dataset, "value_type"), group)
    return (values if _flag(dataset, "transposed") else values.T).reshape(rows, width)


def _rows(group: h5py.Group, count: int) -> int:
    """An index may be pickled, so any array of values tells best."""
    keys = [*(f"block{k}_values" for k in range(count)), "values", "axis1", "axis1_label0", "index"]
    return next((len(group[k]) for k in keys if k in group and group[k].dtype != object), 1)


def _fixed_frame(group: h5py.Group) -> pd.DataFrame:
    count = group.attrs["nblocks"]
    rows = _rows(group, count)
    columns: dict[str, Any] = {}
    for k in range(count):
        names = _labels(group, f"block{k}_items")
        columns |= zip(names, _block(group, f"block{k}_values", rows, len(names)).T, strict=True)
    return pd.DataFrame({name: columns[name] for name in _labels(group, "axis0")})


def _fixed_series(group: h5py.Group) -> pd.DataFrame:
    return pd.DataFrame(_block(group, "values", _rows(group, 0), 1), columns=[_text(group, "name")])


def _appendable(group: h5py.Group) -> pd.DataFrame:
    """What format='table' writes: records, with a field for each block of columns."""
    table = group["table"]
    records = _read(table)
    columns: dict[str, Any] = {}
    for field in _literals(group, "values_cols"):
        values = _typed(records[field], _text(table, f"{field}_dtype"), group)
        if _text(table, f"{field}_meta") == "category":
            categories = _appendable(group[f"meta/{field}/meta"]).iloc[:, 0]
            values = np.array([*categories, None], object)[values]  # -1 is a missing value
        elif values.dtype == object:
            own = _text(table, f"{field}_nan_rep") or _text(group, "nan_rep")
            values[values == (own if own not in ("", "N.") else "nan")] = None
        names = _literals(table, f"{field}_kind")
        columns |= zip(names, values.reshape(len(records), len(names)).T, strict=True)
    index = _literals(group, "levels") if isinstance(group.attrs["levels"], bytes) else []
    _, *names = _literals(group, "non_index_axes")  # after the number of their axis
    return pd.DataFrame({name: columns[name] for name in names if name not in index})
