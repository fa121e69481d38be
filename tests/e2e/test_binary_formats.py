""".npy, IDX, HDF5 and MATLAB files, compressed streams, and the formats that are refused."""

import gzip
import io
import os
import pickle
import shlex
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from support.files import (
    IDX_CODES,
    PACKERS,
    assert_describes,
    pack,
    write_hdf5,
    write_idx,
    write_matlab,
    write_npy,
)
from support.program import refusal, result

NPY_TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g"]
X = np.random.default_rng(0).normal(size=(12, 3))


def random_array(rng, code, shape):
    """Spans the range of an integer type. A third of the values are zero."""
    dtype = np.dtype(code)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    else:
        values = (rng.normal(size=shape) * 10.0 ** rng.integers(-6, 3, shape)).astype(dtype)
    return values * (rng.random(shape) < 2 / 3)


def maybe_packed(rng, path):
    packer = rng.choice([None, *PACKERS])
    cuts = rng.integers(1, path.stat().st_size, rng.integers(3))
    return path if packer is None else pack(path, packer, cuts)


def as_npy(rng, path, array):
    dtype = array.dtype.newbyteorder(rng.choice(["<", ">"]))
    return maybe_packed(rng, write_npy(path, array.astype(dtype, order=rng.choice(["C", "F"]))))


def as_idx(rng, path, array):
    return maybe_packed(rng, write_idx(path, array))


def as_hdf5(rng, path, array):
    chunks = tuple(int(rng.integers(1, size + 1)) for size in array.shape)
    storage = {"chunks": chunks, "compression": "gzip"} if rng.random() < 0.5 else {}
    return write_hdf5(
        path, storage, x=array.astype(array.dtype.newbyteorder(rng.choice(["<", ">"])))
    )


def as_matlab(_, path, array):
    """MATLAB's X(:, :) has the second index running fastest."""
    return write_matlab(path, x=array.reshape(len(array), -1).reshape(array.shape, order="F"))


def as_sparse_matlab(_, path, array):
    return write_matlab(path, x=scipy.sparse.csc_matrix(array.reshape(len(array), -1)))


WRITERS = {
    "npy": [(as_npy, code) for code in NPY_TYPES * 3],
    "idx": [(as_idx, code) for code in [*IDX_CODES] * 2],
    "hdf5": [(as_hdf5, code) for code in NPY_TYPES],
    "matlab": [(as_matlab, code) for code in ["?", "u1", "i2", "u4", "i8", "f4", "f8"]],
    "sparse": [(as_sparse_matlab, "f8")] * 4,
    "bytes": [(writer, "u1") for writer in (as_npy, as_idx, as_hdf5, as_matlab)],
    "floats": [(as_npy, "f2"), (as_idx, "u1"), (as_hdf5, "i2"), (as_matlab, "f4")],
    "mixed": [(as_npy, "f4"), (as_sparse_matlab, "f8"), (as_matlab, "f8"), (as_npy, "u1")] * 2,
}
ROW_TYPES = {"sparse": "sparse", "mixed": "sparse", "bytes": "byte", "floats": "float"}


@pytest.mark.parametrize("seed", range(2 * len(WRITERS)))
def test_a_stack_of_random_files_reads_back_on_any_ranks(tmp_path, seed):
    rng = np.random.default_rng(seed)
    kind = [*WRITERS][seed // 2]
    row_shape = (int(rng.integers(2, 4)), *rng.integers(2, 4, rng.integers(3)))
    arrays = [
        random_array(rng, code, (rng.integers(1, 9), *row_shape)) for _, code in WRITERS[kind]
    ]
    paths = [
        writer(rng, tmp_path / f"part{i}", array)
        for i, ((writer, _), array) in enumerate(zip(WRITERS[kind], arrays, strict=True))
    ]
    x = np.vstack([array.reshape(len(array), -1).astype(float) for array in arrays])
    options, plain = [], []
    if seed % 2:
        y_at, dropped = (int(j) for j in rng.permutation(x.shape[1])[:2])
        gone = [y_at, dropped] if x.shape[1] > 2 else [y_at]
        options = ["--y-column", y_at + 1]
        options += [f"--drop-columns={dropped - x.shape[1]}"] * (len(gone) - 1)
        plain = ["--y-file", write_npy(tmp_path / "y", x[:, y_at])]
        x = np.delete(x, gone, axis=1)

    output = result("stats", *paths, *options, ranks=int(rng.integers(1, 5)))
    assert_describes(output, x)
    assert output["data"]["row_type"] == ROW_TYPES.get(kind, "double")
    clean = result("stats", write_npy(tmp_path / "x", x), *plain)
    assert output["data"]["checksum"] == clean["data"]["checksum"]


def test_files_longer_than_a_tile(tmp_path):
    x = np.random.default_rng(1).integers(-99, 99, (700_000, 2), dtype="i2")
    gzipped = write_npy(tmp_path / "gzipped", np.asfortranarray(x))
    gzipped.write_bytes(gzip.compress(gzipped.read_bytes(), 1))
    paths = [
        gzipped,
        write_npy(tmp_path / "fortran", np.asfortranarray(x)),
        write_idx(tmp_path / "idx", x),
        write_hdf5(tmp_path / "hdf5", {"chunks": (999, 1)}, x=x.astype("f8")),
        write_matlab(tmp_path / "sparse", x=scipy.sparse.csc_matrix(x.astype("f8"))),
    ]
    clean = result("stats", write_npy(tmp_path / "x", np.tile(x.astype("f4"), (len(paths), 1))))
    assert result("stats", *paths, ranks=2)["data"]["checksum"] == clean["data"]["checksum"]


def test_the_checksum_sees_every_change(tmp_path):
    nudged = X.copy()
    nudged[5, 1] = np.nextafter(nudged[5, 1], 9)
    variants = [X, X[::-1], X[:, ::-1], -X, nudged]
    outputs = [result("stats", write_npy(tmp_path / "x", x)) for x in variants]
    outputs.append(result("stats", write_npy(tmp_path / "x", X), "--y-column", 3))
    assert len({output["data"]["checksum"] for output in outputs}) == len(outputs)


def test_hdf5_takes_the_only_matrix_and_lists_several(tmp_path):
    arrays = {"train/x": X, "ids": np.arange(12), "names": np.array([b"a", b"b"]), "scalar": 3.0}
    path = write_hdf5(tmp_path / "one.h5", **arrays)
    assert_describes(result("stats", path), X)
    assert "--y-dataset" in refusal("stats", path, "--y-file", path)
    assert "'names' is text" in refusal("stats", path, "--dataset", "names")

    path = write_hdf5(tmp_path / "two.h5", **arrays, targets=X[:, :2])
    message = refusal("stats", path, ranks=2)
    assert all(part in message for part in ("--dataset", "train/x (12 x 3)", "targets (12 x 2)"))
    assert "train/x (12 x 3)" in refusal("stats", path, "--dataset", "x")
    output = result("stats", path, "--y-dataset", "/targets")
    assert_describes(output, X)
    assert output["data"]["y_means"] == pytest.approx(X[:, :2].mean(axis=0))


def test_a_virtual_dataset_needs_all_its_sources(tmp_path):
    layout = h5py.VirtualLayout(X.shape, "f8")
    for i in range(2):
        write_hdf5(tmp_path / f"part{i}.h5", x=X[6 * i : 6 * i + 6])
        layout[6 * i : 6 * i + 6] = h5py.VirtualSource(f"part{i}.h5", "x", (6, 3))
    with h5py.File(tmp_path / "whole.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    assert_describes(result("stats", tmp_path / "whole.h5", ranks=2), X)
    write_hdf5(tmp_path / "part1.h5", renamed=X[6:])
    assert "part1.h5" in refusal("stats", tmp_path / "whole.h5")


def test_a_broken_link_stops_the_guess(tmp_path):
    path = write_hdf5(tmp_path / "data.h5", y=X[:, 0])
    with h5py.File(path, "r+") as file:
        file["x"] = h5py.ExternalLink("gone.h5", "x")
    assert "'x' is a link" in refusal("stats", path)


def test_matlab_text_is_no_candidate_and_a_row_vector_is_y(tmp_path):
    path = write_matlab(tmp_path / "data.mat", title="twelve chars", X=X, y=X[:, :1].T * 2)
    output = result("stats", path, "--y-dataset", "y", ranks=3)
    assert_describes(output, X)
    assert output["stats"]["solution"] == pytest.approx([2, 0, 0], abs=1e-12)
    assert "text" in refusal("stats", path, "--dataset", "title")


@pytest.mark.parametrize(("part", "value"), [("ir", 12), ("jc", 30)])
def test_a_damaged_sparse_variable_is_refused(tmp_path, part, value):
    path = write_matlab(tmp_path / "data.mat", S=scipy.sparse.csc_matrix(X))
    with h5py.File(path, "r+") as file:
        file["S"][part][-3] = value
    assert "damaged" in refusal("stats", path, ranks=2)


def saved_by(writer, *arguments):
    buffer = io.BytesIO()
    writer(buffer, *arguments)
    return buffer.getvalue()


def write_workbook(buffer):
    with zipfile.ZipFile(buffer, "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")


def write_plain_hdf5(buffer):
    write_hdf5(buffer, x=X)


def as_harwell_boeing():
    text = io.StringIO()
    scipy.io.hb_write(text, scipy.sparse.csc_matrix(X))
    return text.getvalue().encode()


NPY = saved_by(np.save, X)
OCTAVE = "# Created by Octave\n# name: A\n# type: {}\n# rows: 2\n# columns: 3\n1 1 .5\n2 3 7\n\n\n"
REFUSED = {
    "is empty": b"",
    "Parquet": b"PAR1\x15\x04\0\0PAR1",
    "xlsx": saved_by(write_workbook),
    "older than v7.3": saved_by(scipy.io.savemat, {"X": X}),
    "PETSc binary matrix": np.array([1211216, 2, 2, 0, 0, 0], ">i4").tobytes(),
    "PETSc binary vector": np.array([1211214, 1, 0, 0], ">i4").tobytes(),
    "Harwell-Boeing": as_harwell_boeing(),
    "Vowpal Wabbit": b"1.5 | 1:2 3:-0.5\n-1 | 2:1\n",
    "Wabbit's": b"-1 0.5 'tag|user age:31 pro |item red\n1 |user age:20\n",
    "in Vowpal": b"1 |words good film\n-1 |words dull\n",
    "Octave": OCTAVE.format("sparse matrix\n# nnz: 2").encode(),
    "Octave's text": OCTAVE.format("matrix").encode() * 2,
    "iconv -f UTF-16 ": "1,2\n3,4\n".encode("utf-16"),
    "UTF-16LE": "1,2\n3,4\n".encode("utf-16-le"),
    "pickle": pickle.dumps(X),
    "not text": X.round().tobytes(),
    "gzip -d": gzip.compress(saved_by(write_plain_hdf5)),
    "truncated file": saved_by(write_plain_hdf5)[:-40],
    "complex": saved_by(np.save, X * 1j),
    "named fields": saved_by(np.save, np.zeros(3, "f8,i4")),
    "single number": saved_by(np.save, 1.0),
    "no rows": saved_by(np.save, X[:0]),
    "inside its NumPy .npy header": NPY[:50],
    "goes on after": NPY + NPY,
    "promises 12 rows": gzip.compress(NPY[:-8]),
    "gzip stream is damaged": gzip.compress(b"1,2\n3,4,5\n" * 9999)[:-8] + bytes(8),
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusal_names_the_cause(tmp_path, words):
    (tmp_path / "data").write_bytes(REFUSED[words])
    message = refusal("stats", "data", cwd=tmp_path)
    assert message.startswith("data")
    assert words in message


def test_texts_that_only_resemble_a_refused_format_are_read(tmp_path):
    texts = {
        "octave": OCTAVE.format("matrix"),
        "bars": "1 | 1 | 0.5\n2 | 3 | 7\n",
        "packed": "1|1|0.5\n2|3|7\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert_describes(result("stats", *texts, cwd=tmp_path), [[1, 1, 0.5], [2, 3, 7]] * 3)
    (tmp_path / "notes").write_text("1 | at 12:30 | 4\n2 | all is well | 3\n")
    assert_describes(result("stats", tmp_path / "notes", "--drop-columns", 2), [[1, 4], [2, 3]])


CONVERTED = {
    "parquet": REFUSED["Parquet"],
    "feather": b"ARROW1\0\0",
    "xlsx": REFUSED["xlsx"],
    "v7": REFUSED["older than v7.3"],
    "v4": saved_by(lambda buffer: scipy.io.savemat(buffer, {"X": X}, format="4")),
    "arff": b"% remark\r\n\r\n@RELATION r\r\n@attribute a real\r\n@data\r\n1\r\n",
}


@pytest.mark.parametrize("kind", CONVERTED)
def test_the_refusal_ends_with_the_command_that_converts(tmp_path, kind):
    name = f"it's $a.{kind}"
    (tmp_path / name).write_bytes(CONVERTED[kind])
    options = ["--dataset", "a b", "--y-column", "-1", "--drop-columns=-2,c;d"]
    command = refusal("stats", name, *options, "--center", cwd=tmp_path).splitlines()[-1]
    assert shlex.split(command) == ["critbatch-convert", name, "-o", f"{name}.h5", *options]


def test_a_command_too_long_for_the_message_is_not_cut_short(tmp_path):
    (tmp_path / "data").write_bytes(REFUSED["Parquet"])
    message = refusal("stats", "data", "--drop-columns", "name," * 999 + "last", cwd=tmp_path)
    assert message.endswith("critbatch-convert --help")


def test_an_early_matlab_file_is_not_transposed(tmp_path):
    path = write_matlab(tmp_path / "early.mat", X=X)
    path.write_bytes(path.read_bytes().replace(b"MATLAB 7.3", b"MATLAB 7.0"))
    assert_describes(result("stats", path), X)


def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert "pipe" in refusal("stats", tmp_path / "fifo", ranks=2)
    assert "directory" in refusal("stats", tmp_path)


def test_a_column_may_be_named_like_a_magic_number(tmp_path):
    for name in ("PAR1", "BZh9", "CDF"):
        np.savetxt(tmp_path / "table", X, delimiter=",", header=f"{name},b,c", comments="")
        assert_describes(result("stats", tmp_path / "table"), X)
