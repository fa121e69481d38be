"""Random matrices, written by other libraries in each text format, come back to the last bit."""

import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from support.program import result
from support.texts import identity, identity_of, written


def random_matrix(rng, square=False):
    rows = int(rng.choice([3, 17, 400]))
    shape = (
        (rows, rows) if square and rows < 400 else (9, 9) if square else (rows, rng.integers(2, 20))
    )
    x = rng.standard_normal(shape) * 10.0 ** rng.integers(-30, 30, shape)
    x[rng.random(shape) < 0.4] = 0
    x[-1, 0] = x[0, -1] = 0.1  # LIBSVM shows its base and its width only by entries
    return x


def read_back(rng, folder, content, *options):
    pack = rng.choice([bytes, bytes, bytes, gzip.compress, bz2.compress, lzma.compress])
    path = written(folder, pack(content))
    return identity(result("stats", path, *options, ranks=int(rng.integers(1, 6))))


@pytest.mark.parametrize("seed", range(8))
def test_delimited(tmp_path, seed):
    rng = np.random.default_rng([1, seed])
    x = random_matrix(rng)
    y = rng.standard_normal(len(x))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    remarks = rng.choice(["plain", 'a "b", c;\td', "two\n1,2\nlines"], len(x))
    place = int(rng.integers(x.shape[1] + 1))
    frame.insert(place, "remark", remarks)
    text = frame.to_csv(
        index=False,
        header=bool(rng.integers(2)),
        sep=",;\t "[seed % 4],
        decimal=".,"[seed // 4],
        lineterminator=str(rng.choice(["\n", "\r\n"])),
        quoting=[csv.QUOTE_MINIMAL, csv.QUOTE_ALL][rng.integers(2)],
    )
    options = ["--drop-columns", place + 1, "--y-column", -1]
    assert read_back(rng, tmp_path, text.encode(), *options) == identity_of(x, y)


@pytest.mark.parametrize("seed", range(4))
def test_libsvm(tmp_path, seed):
    rng = np.random.default_rng([2, seed])
    x = random_matrix(rng)
    y = rng.standard_normal(len(x))
    lines = []
    for label, row in zip(y, x, strict=True):
        entries = (f"{j + seed % 2}:{row[j]:.17g}" for j in rng.permutation(np.flatnonzero(row)))
        lines.append(" ".join([f"{label:.17g}", *entries]))
    assert read_back(rng, tmp_path, "\n".join(lines).encode()) == identity_of(x, y)


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("layout", ["array", "coordinate", "pattern"])
def test_matrix_market(tmp_path, layout, symmetry):
    rng = np.random.default_rng([3, len(layout), len(symmetry)])
    x = random_matrix(rng, square=symmetry != "general")
    if layout == "pattern":
        x = (x != 0).astype(float)
    if symmetry != "general":
        lower = np.tril(x, -1)
        x = lower + lower.T + np.diag(np.diag(x)) if symmetry == "symmetric" else lower - lower.T
    content = io.BytesIO()
    scipy.io.mmwrite(
        content,
        x if layout == "array" else scipy.sparse.coo_matrix(x),
        field="pattern" if layout == "pattern" else "real",
        precision=17,
        symmetry=symmetry,
    )
    assert read_back(rng, tmp_path, content.getvalue()) == identity_of(x)
