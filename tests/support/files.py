"""Writers for the binary formats, after their published layouts, and what a matrix should give."""

import bz2
import gzip
import itertools
import json
import lzma
import zipfile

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


def write_sparse_group(group, matrix, dialect="anndata"):
    for part in ("data", "indices", "indptr"):
        group.create_dataset(part, data=getattr(matrix, part), compression="gzip")
    if dialect == "anndata":
        group.attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": matrix.shape})
    elif dialect == "h5sparse":
        group.attrs.update(h5sparse_format=np.bytes_(matrix.format), h5sparse_shape=matrix.shape)
    else:
        group["shape"] = matrix.shape


def safetensors_bytes(**tensors):
    """Each tensor is the name of its type and an array."""
    header, values = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, array) in tensors.items():
        span = [len(values), len(values) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": span}
        values += array.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + values


def write_zip(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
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


def pack_zstd(content):
    """One frame of one block that is stored as it is, after RFC 8878."""
    header = b"\x28\xb5\x2f\xfd\xa0" + len(content).to_bytes(4, "little")
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


def assert_describes(output, x, tolerance=1e-11):
    """Checks that the result of `stats` is that of the matrix x."""
    x = np.asarray(x, dtype=float)
    norms2 = (x**2).sum(axis=1)
    assert (output["data"]["rows"], output["data"]["columns"]) == x.shape
    moments = [output["stats"][key] for key in ("mean_norm2", "mean_norm4", "trace_h2")]
    expected = [norms2.mean(), (norms2**2).mean(), ((x.T @ x / len(x)) ** 2).sum()]
    assert moments == pytest.approx(expected, rel=tolerance, abs=0)
