"""200,000 sparse rows of 40 entries at batch 256: against SciPy, and as the columns grow."""

import numpy as np
import scipy.io
import scipy.sparse

from bench.peers.loops import scipy_loop
from bench.steps import UNIT, critbatch, peer

ROWS, ENTRIES, COLUMNS = 200_000, 40, 50_000
WIDE = 2_000_000


def random_rows():
    rng = np.random.default_rng(0)
    # Rising within a row, and never the same twice.
    columns = np.sort(rng.integers(COLUMNS - ENTRIES, size=(ROWS, ENTRIES))) + np.arange(ENTRIES)
    values = rng.integers(1, 100, ROWS * ENTRIES) / 100
    starts = ENTRIES * np.arange(ROWS + 1)
    return scipy.sparse.csr_matrix((values, columns.ravel(), starts), shape=(ROWS, COLUMNS))


def measure(bench):
    x = random_rows()
    # The same entries, so that only the number of columns differs and not what is in cache.
    padded = scipy.sparse.csr_matrix((x.data, x.indices, x.indptr), shape=(ROWS, WIDE))
    scipy.io.mmwrite(bench.folder / "x.mtx", x)
    scipy.io.mmwrite(bench.folder / "padded.mtx", padded)
    wide = f"critbatch, padded to {WIDE:,} columns"
    costs = bench.race(
        {
            "SciPy CSR": peer(scipy_loop, x, batch=256, steps=3000),
            "critbatch": critbatch(bench.folder / "x.mtx", batch=256, steps=40_000),
            wide: critbatch(bench.folder / "padded.mtx", batch=256, steps=40_000),
        },
        UNIT,
    )
    bench.ratio("against SciPy", costs["SciPy CSR"] / costs["critbatch"], at_least=5)
    growth = costs[wide] / costs["critbatch"]
    bench.ratio(f"the cost of {WIDE // COLUMNS} times the columns", growth, at_most=1.2)
