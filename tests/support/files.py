"""Writers for the binary formats, after their published layouts, and what a matrix should give."""

import bz2
import gzip
import itertools
import lzma

import h5py
import numpy as np
import pytest
import scipy.sparse

PACKERS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress}
IDX_CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
MATLAB_CLASSES = {"float64": "double", "float32": "single", "bool": "logical"}


def write_npy(path, array):
    with path.open("wb") as file:
        np.save(file, array)
    return path


def write_idx(path, array):
    code = array.dtype.str[1:]
    header = bytes([0, 0, IDX_CODES[code], array.ndim]) + np.array(array.shape, ">u4").tobytes()
    path.write_bytes(header + array.astype(">" + code).tobytes())
    return path


def write_hdf5(path, storage=None, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, **(storage or {}))
    return path


def _add_matlab_variable(file, name, value):
    if isinstance(value, str):
        node = file.create_dataset(name, data=np.array([[ord(c)] for c in value], "u2"))
        node.attrs["MATLAB_class"] = np.bytes_("char")
        return
    if scipy.sparse.issparse(value):
        value = value.tocsc()
        node = file.create_group(name)
        node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        node["jc"] = value.indptr.astype("u8")
        if value.nnz:
            node["data"], node["ir"] = value.data, value.indices.astype("u8")
    else:
        stored = value.astype("u1") if value.dtype == bool else value
        node = file.create_dataset(name, data=stored.T, compression="gzip")
    node.attrs["MATLAB_class"] = np.bytes_(MATLAB_CLASSES.get(value.dtype.name, value.dtype.name))


def write_matlab(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            _add_matlab_variable(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(124) + b"\0\2IM")
    return path


def pack(path, packer, cuts=()):
    """Compresses a file in place, as one stream for each piece between the cuts."""
    content = path.read_bytes()
    edges = [0, *sorted(cuts), len(content)]
    pieces = (content[start:end] for start, end in itertools.pairwise(edges))
    path.write_bytes(b"".join(PACKERS[packer](piece) for piece in pieces))
    return path


def assert_describes(output, x, tolerance=1e-11):
    """Checks that the result of `stats` is that of the matrix x."""
    x = np.asarray(x, dtype=float)
    norms2 = (x**2).sum(axis=1)
    assert (output["data"]["rows"], output["data"]["columns"]) == x.shape
    moments = [output["stats"][key] for key in ("mean_norm2", "mean_norm4", "trace_h2")]
    expected = [norms2.mean(), (norms2**2).mean(), ((x.T @ x / len(x)) ** 2).sum()]
    assert moments == pytest.approx(expected, rel=tolerance, abs=0)
