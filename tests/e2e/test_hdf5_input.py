"""HDF5 files whose datasets are not simply the data: AnnData, pandas, NetCDF, and gaps."""

import os

import h5py
import numpy as np
import pytest
import scipy.sparse

from support.files import assert_describes, write_hdf5, write_sparse_group
from support.program import BUILD, refusal, result, warnings_of

X = np.random.default_rng(0).normal(size=(12, 3))
COUNTS = np.random.default_rng(1).integers(-99, 99, (12, 3))


def write_virtual(path, *spans):
    """Each span of rows comes from part.h5."""
    layout = h5py.VirtualLayout(X.shape, "f8")
    for start, end in spans:
        layout[start:end] = h5py.VirtualSource("part.h5", "x", X.shape)[start:end]
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout)
    return path


def test_anndata_gives_x_and_not_an_embedding(tmp_path):
    path = write_hdf5(tmp_path / "a.h5ad", **{"obsm/X_umap": X[:, :2], "obs/age": X[:, 0]})
    with h5py.File(path, "r+") as file:
        file.attrs["encoding-type"] = "anndata"
    assert "'X' is not there" in refusal("stats", path)
    with h5py.File(path, "r+") as file:
        write_sparse_group(file.create_group("X"), scipy.sparse.csr_matrix(X))
    assert_describes(result("stats", path, "--y-dataset", "obs/age", ranks=3), X)
    assert_describes(result("stats", path, "--dataset", "obsm/X_umap"), X[:, :2])


def write_store(path, *blocks):
    """The layout of DataFrame.to_hdf, which itself needs PyTables."""
    write_hdf5(path, **{f"df/block{i}_values": block for i, block in enumerate(blocks)})
    with h5py.File(path, "r+") as file:
        file["df/axis1"] = np.arange(len(X))
        file["df"].attrs.update(pandas_type=np.bytes_("frame"), nblocks=len(blocks))
    return path.name


def test_a_pandas_store_is_converted_unless_it_is_a_plain_matrix(tmp_path):
    mixed = write_store(tmp_path / "mixed.h5", X, COUNTS[:, :1])
    plain = write_store(tmp_path / "plain.h5", X)
    by_name = [(plain, option, "b") for option in ("--y-column", "--encode")]
    for name, *options in [(mixed,), (mixed, "--dataset", "df"), *by_name]:
        command = refusal("stats", name, *options, cwd=tmp_path).splitlines()[-1]
        assert command.split() == ["critbatch-convert", name, "-o", f"{name}.h5", *options]
    assert_describes(result("stats", plain, "--y-column", -1, cwd=tmp_path), X[:, :2])
    with h5py.File(tmp_path / plain, "r+") as file:
        file["df/block0_values"].attrs["value_type"] = np.bytes_("datetime64[ns]")
    assert "critbatch-convert" in refusal("stats", plain, cwd=tmp_path)


def test_netcdf_values_are_unpacked_and_its_gaps_are_missing(tmp_path):
    variables = [  # the type, the attributes, what marks a gap, and the values that are meant
        (
            "i2",
            {"scale_factor": [0.01], "add_offset": [280], "_FillValue": [-999]},
            -999,
            COUNTS * 0.01 + 280,
        ),
        ("i1", {"_Unsigned": "true", "_FillValue": -128}, -128, COUNTS % 256),
        ("u1", {"_FillValue": 128}, 128, COUNTS % 256),
        ("f4", {"_FillValue": np.nan, "missing_value": [-1e20, 1e20]}, 1e20, COUNTS),
        ("i2", {"_Netcdf4Coordinates": [0, 1]}, -32767, COUNTS),
    ]
    paths = [tmp_path / f"{i}.nc" for i in range(len(variables))]
    for path, (dtype, attributes, mark, _) in zip(paths, variables, strict=True):
        stored = COUNTS.astype(dtype)
        stored[4, 1] = mark
        fill = mark if "_Netcdf4Coordinates" in attributes else None
        with h5py.File(path, "w") as file:
            file.create_dataset("t", data=stored, fillvalue=fill).attrs.update(attributes)
    x = np.vstack([np.delete(meant, 4, axis=0) for *_, meant in variables])
    assert_describes(result("stats", *paths, "--missing", "drop-row", ranks=3), x)
    assert "row 5, column 2 is NaN" in refusal("stats", paths[0])


@pytest.mark.parametrize(
    ("storage", "rows", "words"),
    [
        ({"chunks": (3, 3), "dtype": "i4"}, slice(3, None), "25% of '/x'"),
        ({"chunks": (4, 2), "dtype": "i4", "compression": "gzip"}, slice(4), "66.7% of '/x'"),
        ({"dtype": "i4", "fillvalue": 1}, slice(0), "100% of '/x'"),
        ({"dtype": "f4"}, slice(7), "last rows"),
        ({"chunks": (5, 2), "dtype": "f4", "compression": "gzip"}, slice(None), None),
    ],
)
def test_rows_that_were_never_written_get_a_warning(tmp_path, storage, rows, words):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", X.shape, **storage)[rows] = COUNTS[rows]
    messages = warnings_of(result("stats", tmp_path / "x.h5", ranks=2), "unwritten_values")
    assert [words in message for message in messages] == [True] * (words is not None)


def test_rows_that_a_virtual_dataset_does_not_map_get_a_warning(tmp_path):
    write_hdf5(tmp_path / "part.h5", x=X)
    overlapping = write_virtual(tmp_path / "gap.h5", (0, 6), (3, 6), (9, 12))
    (message,) = warnings_of(result("stats", overlapping), "unwritten_values")
    assert "25% of '/x' was never written or mapped" in message
    for spans in ([(0, 7), (5, 12)], [(0, 12)]):
        whole = write_virtual(tmp_path / "whole.h5", *spans)
        assert not warnings_of(result("stats", whole), "unwritten_values")


@pytest.mark.parametrize("prefix", ["{0}/none:{0}/parts", "${{ORIGIN}}/parts"])
def test_virtual_sources_are_found_under_the_prefix(tmp_path, prefix):
    (tmp_path / "parts").mkdir()
    write_hdf5(tmp_path / "parts" / "part.h5", x=X)
    path = write_virtual(tmp_path / "whole.h5", (0, 12))
    environment = os.environ | {"HDF5_VDS_PREFIX": prefix.format(tmp_path)}
    assert_describes(result("stats", path, env=environment), X)


def test_no_file_is_locked(tmp_path):
    paths = [write_hdf5(tmp_path / "part.h5", x=X), write_virtual(tmp_path / "whole.h5", (0, 12))]
    paths.append(tmp_path / "link.h5")
    with h5py.File(paths[-1], "w") as file:
        file["x"] = h5py.ExternalLink("part.h5", "x")
    lockless = os.environ | {"LD_PRELOAD": str(BUILD / "tests" / "libno_locks.so")}
    lockless.pop("HDF5_USE_FILE_LOCKING", None)
    assert_describes(result("stats", *paths, env=lockless), np.tile(X, (3, 1)))


def test_a_file_of_a_later_hdf5_is_not_called_damaged(tmp_path):
    path = write_hdf5(tmp_path / "x.h5", x=X)
    content = bytearray(path.read_bytes())
    content[8] = 9  # the superblock's version
    path.write_bytes(content)
    assert "newer HDF5" in refusal("stats", path)


def test_a_transposed_matrix_is_named(tmp_path):
    path = write_hdf5(tmp_path / "x.h5", x=X.T, y=X[:, 0], z=X[:, :2], wide=X[:, :2].T, tall=X)
    for x, y in [("x", "y"), ("x", "z"), ("tall", "wide")]:
        assert "transposed" in refusal("stats", path, "--dataset", x, "--y-dataset", y)
