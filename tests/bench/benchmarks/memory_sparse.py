"""The peak memory of one rank on a LIBSVM file of 200,000 × 1,000,000, with 40 entries a row."""

from functools import partial

import numpy as np

from bench.memory import peak_megabytes

ROWS, COLUMNS, ENTRIES = 200_000, 1_000_000, 40
RUN = ["run", "--batch", 256, "--steps", 200]
COMMANDS = {"stats": ["stats"], "run": RUN}


def write_libsvm(path):
    """A row has one entry in each of 40 bands of columns."""
    rng = np.random.default_rng(0)
    band = COLUMNS // ENTRIES
    table = rng.normal(size=(ROWS, 1 + 2 * ENTRIES))
    table[:, 1::2] = rng.integers(1, band + 1, (ROWS, ENTRIES)) + band * np.arange(ENTRIES)
    table[-1, -2] = COLUMNS
    np.savetxt(path, table, fmt="%.4f" + " %d:%.4f" * ENTRIES)
    return path


def measure(bench):
    path = write_libsvm(bench.folder / "wide.svm")
    contenders = {name: partial(peak_megabytes, *words, path) for name, words in COMMANDS.items()}
    peaks = np.max([*bench.race(contenders, "MB").values()], axis=0)
    bench.ratio("the most", peaks, at_most=600, unit="MB")
