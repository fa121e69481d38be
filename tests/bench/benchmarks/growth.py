"""The time and memory of `stats` for ten times the rows, in each format."""

from functools import partial

import numpy as np
import scipy.io
import scipy.sparse

from bench.harness import seconds_of
from bench.memory import peak_megabytes
from support.files import pack, write_hdf5, write_idx, write_matlab, write_npy
from support.program import call

ROWS, COLUMNS = 30_000, 20


def write_text(path, x, fmt):
    np.savetxt(path, x, fmt=fmt, delimiter=",")
    return path


def write_matrix_market(path, matrix):
    with path.open("wb") as file:
        scipy.io.mmwrite(file, matrix)
    return path


LIBSVM_LINE = "%d" + "".join(f" {j}:%d" for j in range(1, COLUMNS))
WRITERS = {
    ".npy": write_npy,
    ".npy, Fortran order": lambda path, x: write_npy(path, np.asfortranarray(x)),
    "IDX under gzip": lambda path, x: pack(write_idx(path, x.astype("u1")), "gzip"),
    "HDF5, compressed": lambda path, x: write_hdf5(path, {"compression": "gzip"}, x=x),
    "MATLAB": lambda path, x: write_matlab(path, x=x),
    "MATLAB, sparse": lambda path, x: write_matlab(path, x=scipy.sparse.csc_matrix(x)),
    "CSV": lambda path, x: write_text(path, x, "%d"),
    "LIBSVM": lambda path, x: write_text(path, x, LIBSVM_LINE),
    "MatrixMarket, array": write_matrix_market,
    "MatrixMarket": lambda path, x: write_matrix_market(path, scipy.sparse.csc_matrix(x)),
}


def measure(bench):
    x = np.random.default_rng(0).integers(0, 256, (10 * ROWS, COLUMNS)).astype(float)
    for name, write in WRITERS.items():
        paths = {
            f"{name}, {rows:,} rows": write(bench.folder / f"{rows}", x[:rows])
            for rows in (ROWS, 10 * ROWS)
        }
        for quantity, unit, cost in (
            ("time", "s", partial(seconds_of, call)),
            ("memory", "MB", peak_megabytes),
        ):
            contenders = {label: partial(cost, "stats", path) for label, path in paths.items()}
            small, large = bench.race(contenders, unit).values()
            bench.ratio(quantity, large / small, at_most=11)
