"""Class names in the files whose numbers the program reads itself: .npy, .npz and HDF5."""

from __future__ import annotations

from contextlib import suppress

import h5py
import numpy as np
import pandas as pd

from critbatch.convert.request import Request
from critbatch.convert.table import Table, Values


def read_labels(request: Request) -> Table | None:
    """None for anything else, which is left to the program to read or refuse."""
    with suppress(Exception):  # the libraries have errors of every class
        names = (_in_hdf5 if h5py.is_hdf5(request.path) else _in_numpy)(request)
        return Table(request.path, pd.DataFrame(names), is_named=False)
    return None


def _in_numpy(request: Request) -> Values:
    with open(request.path, "rb") as file:
        saved = np.load(file, allow_pickle=False)
        names = saved if isinstance(saved, np.ndarray) else saved[request.choose("array", saved)]
    if names.dtype.kind not in "SU":
        raise TypeError(names.dtype)
    return names.astype(object)


def _in_hdf5(request: Request) -> Values:
    with h5py.File(request.path, "r", locking=False) as file:
        member = file[
            request.choose("dataset", file) if request.dataset is None else request.dataset
        ]
        if isinstance(member, h5py.Group):  # a categorical column of AnnData; -1 is a missing value
            return np.array([*member["categories"][()], None], object)[member["codes"][()]]
        return member.asstr(errors="replace")[()]
