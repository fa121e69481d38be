""".npz, zip, zstd and safetensors files, and sparse matrices that are stored as three arrays."""

import gzip
import io
import struct
import zipfile

import h5py
import numpy as np
import pytest
import scipy.sparse

from support.files import (
    assert_describes,
    pack_zstd,
    safetensors_bytes,
    write_npy,
    write_sparse_group,
    write_zip,
)
from support.program import refusal, result

X = np.random.default_rng(0).normal(size=(12, 3))
Y = X @ [1, -2, 3]
CSR = scipy.sparse.csr_matrix(X)
TABLE = "".join(",".join(map(repr, row)) + "\n" for row in X.tolist())


def assert_reads_as(tmp_path, paths, x, *options, ranks=3):
    """The checksum tells where each value is, which the moments do not."""
    output = result("stats", *paths, *options, ranks=ranks)
    clean = result("stats", write_npy(tmp_path / "clean.npy", x), *options)
    assert output["data"]["checksum"] == clean["data"]["checksum"]
    return output


def saved(writer, *arguments, **keywords):
    buffer = io.BytesIO()
    writer(buffer, *arguments, **keywords)
    return buffer.getvalue()


def written(tmp_path, contents):
    paths = [tmp_path / f"part{i}" for i in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


def untidy_csr(rng, rows, columns):
    """Unsorted, with duplicates and empty rows, and nothing in the last column."""
    starts = np.cumsum([0, *rng.integers(0, 5, rows)])
    parts = rng.integers(-9, 9, starts[-1]), rng.integers(0, columns - 1, starts[-1]), starts
    return scipy.sparse.csr_matrix(parts, (rows, columns), rng.choice(["f8", "f4", "i8", "i2"]))


def as_group(matrix, dialect, name):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        write_sparse_group(file.require_group(name), matrix, dialect)
    return buffer.getvalue()


def sparse_files(matrix):
    kinds = [matrix, matrix.tocsc(), matrix.tocoo(), matrix.copy().todia()]
    kinds += [matrix.copy().tobsr((2, 3)), scipy.sparse.csr_array(matrix)]
    files = [
        saved(scipy.sparse.save_npz, kind, compressed=i % 2 == 0) for i, kind in enumerate(kinds)
    ]
    for kind in kinds[:2]:
        parts = {key: getattr(kind, key) for key in ("data", "indices", "indptr", "shape")}
        files.append(saved(np.savez, **parts))
        files += [
            as_group(kind, *form) for form in [("anndata", "a/b"), ("h5sparse", "/"), ("", "m")]
        ]
    return files


@pytest.mark.parametrize("seed", range(4))
def test_every_sparse_layout_reads_as_scipy_has_it(tmp_path, seed):
    rng = np.random.default_rng(seed)
    matrix = untidy_csr(rng, 2 * rng.integers(5, 9), 3 * rng.integers(2, 4))
    files = sparse_files(matrix)
    x = np.tile(matrix.toarray(), (len(files), 1))
    options = ["--y-column", 2] * (seed % 2)
    output = assert_reads_as(tmp_path, written(tmp_path, files), x, *options, ranks=seed + 1)
    assert output["data"]["row_type"] == "sparse"


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_sparse_arrays_longer_than_a_window(tmp_path, layout):
    rng = np.random.default_rng(1)
    x = rng.integers(-1, 2, (300_000, 3), "i1")
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.csr_matrix(x).asformat(layout), False)
    assert_reads_as(tmp_path, [tmp_path / "x.npz"], x, ranks=2)


def test_a_sparse_row_longer_than_a_chunk_of_entries(tmp_path):
    x = np.random.default_rng(2).integers(0, 3, (2, 250_000), "u1")
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.csr_matrix(x), False)
    assert_reads_as(tmp_path, [tmp_path / "x.npz"], x, ranks=1)


def test_tables_and_arrays_in_any_container(tmp_path):
    table = TABLE.encode()
    from_macos = {
        "d/": "",
        "__MACOSX/d/._größe.csv": "\0\5",
        "d/größe.csv": TABLE,
        ".DS_Store": "x",
    }
    files = [
        saved(write_zip, {"a.csv": TABLE}, zipfile.ZIP_STORED),
        saved(write_zip, from_macos),
        pack_zstd(table[:99]) + pack_zstd(table[99:]),
        pack_zstd(saved(np.save, X)),
        saved(np.savez, X),
        saved(
            np.savez_compressed, n=3, names=["a", "b"], größe=np.asfortranarray(X), ids=range(12)
        ),
        gzip.compress(safetensors_bytes(y=("F64", Y), x=("F64", X), z=("F64", Y))),
    ]
    assert_reads_as(tmp_path, written(tmp_path, files), np.tile(X, (len(files), 1)))


def test_every_type_of_tensor(tmp_path):
    small = np.random.default_rng(3).integers(0, 100, (5, 2, 3))
    arrays = {
        f"{code.upper()}{8 * size}": (small - 50 * (code != "u")).astype(f"<{code}{size}")
        for code in "uif"
        for size in (1, 2, 4, 8)
        if (code, size) != ("f", 1)
    }
    arrays["BOOL"] = small > 50
    files = [safetensors_bytes(x=tensor) for tensor in arrays.items()]
    halves = ((small / -7).astype("f4").view("u4") >> 16).astype("<u2")
    files += [safetensors_bytes(x=("BF16", halves)), saved(np.save, halves.view("V2"))]
    x = np.vstack([*arrays.values(), *[(halves.astype("u4") << 16).view("f4")] * 2])
    output = assert_reads_as(tmp_path, written(tmp_path, files), x)
    assert all("bfloat16" in note for note in output["data"]["formats"][-2:])


NAMED = {
    "npz": saved(np.savez, other=X[:5], größe=X, y=Y),
    "safetensors": safetensors_bytes(other=("F64", X[:5]), größe=("F64", X), y=("F64", Y)),
}


@pytest.mark.parametrize("kind", NAMED)
def test_arrays_are_chosen_by_name(tmp_path, kind):
    (path,) = written(tmp_path, [NAMED[kind]])
    output = result("stats", path, "--dataset", "größe", "--y-dataset", "y", ranks=3)
    assert_describes(output, X)
    assert output["stats"]["solution"] == pytest.approx([1, -2, 3])
    assert "--dataset among other (5 x 3), größe (12 x 3)" in refusal("stats", path)
    assert "'x' is not there" in refusal("stats", path, "--dataset", "x")


def test_a_pickle_is_neither_run_nor_passed_over(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    np.savez(tmp_path / "a.npz", x=Touch(), y=Y)
    assert "pickled" in refusal("stats", tmp_path / "a.npz")
    assert not (tmp_path / "touched").exists()


def csr_with(**changes):
    parts = {key: getattr(CSR, key) for key in ("data", "indices", "indptr", "shape")}
    return saved(np.savez, **parts | changes)


def declaring(size, archive):
    """The archive, with another length for its only member."""
    changed = bytearray(archive)
    for at in (22, archive.rindex(b"PK\1\2") + 24):
        struct.pack_into("<I", changed, at, size)
    return bytes(changed)


def with_a_flipped_bit(content):
    at = content.index(X[-1, -1].tobytes())
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


ZIPPED = saved(write_zip, {"a.csv": TABLE})
TENSOR = safetensors_bytes(x=("F64", X))
REFUSED = {
    "2 files ('a.csv', 'b.csv')": saved(write_zip, {"a.csv": TABLE, "b.csv": TABLE}),
    "PyTorch": saved(write_zip, {"m/data.pkl": b"\x80\2", "m/data/0": X.tobytes()}),
    "with unzip": saved(write_zip, {"a.h5": as_group(CSR, "anndata", "X")}),
    "zip stream is damaged": ZIPPED[:-30],
    "zstd stream is damaged": pack_zstd(TABLE.encode())[:-5],
    "the limit for a zip archive": declaring(2**31, ZIPPED),
    "longer than it declares|larger than the declared": declaring(
        100, saved(write_zip, {"a.csv": TABLE * 999})
    ),
    "too large": csr_with(shape=(12, 10**9)),
    "CRC": with_a_flipped_bit(saved(np.savez, np.vstack([np.ones((9999, 3)), X]))),
    "bad CRC": with_a_flipped_bit(csr_with()),
    "outside": csr_with(indices=CSR.indices + 1),
    "out of order": csr_with(indptr=CSR.indptr[[0, 2, 1, *range(3, 13)]]),
    "do not fit": csr_with(data=CSR.data[1:]),
    "'data' is missing, damaged or not of real": csr_with(data=CSR.data * 1j),
    "must say csr or csc": as_group(CSR[:3], "", "square"),
    "is truncated": TENSOR[:-1],
    "goes on after": TENSOR + b"\0",
    "header is damaged at: x": TENSOR.replace(b"F64", b"F32"),
    "F8_E4M3": safetensors_bytes(x=("F8_E4M3", X.astype("u1"))),
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusal_names_the_cause(tmp_path, words):
    (tmp_path / "data").write_bytes(REFUSED[words])
    ranks = 3 if words in ("CRC", "outside", "out of order") else 1
    message = refusal("stats", "data", cwd=tmp_path, ranks=ranks)
    assert message.startswith("data")
    assert any(each in message for each in words.split("|"))  # a newer libarchive has its own
