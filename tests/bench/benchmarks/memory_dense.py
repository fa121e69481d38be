"""The peak memory of a rank, of 4, on 1 GB .npy files of 100 columns."""

from functools import partial

import numpy as np

from bench.memory import MB, peak_megabytes

RANKS = 4
FILE_BYTES = 10**9
COMMANDS = {
    "stats": ["stats", "--y-column", 1, "--standardize", "--intercept"],
    "run": ["run", "--center", "--batch", 256, "--steps", 200],
}


def write_gigabyte(path, dtype, fortran_order):
    shape = (FILE_BYTES // (100 * np.dtype(dtype).itemsize), 100)
    array = np.lib.format.open_memmap(path, "w+", dtype, shape, fortran_order)
    rng = np.random.default_rng(0)
    for piece in np.array_split(array.ravel(order="K"), 100):
        piece[:] = rng.integers(0, 256, len(piece), dtype="u1")
    array.flush()


def measure(bench):
    path = bench.folder / "x.npy"
    allowed = 1.3 * FILE_BYTES / RANKS / MB + 150
    for dtype, order in (("float64", "C"), ("float32", "F"), ("uint8", "C")):
        write_gigabyte(path, dtype, order == "F")
        contenders = {
            f"{name}, {dtype}, {order} order": partial(peak_megabytes, *words, path, ranks=RANKS)
            for name, words in COMMANDS.items()
        }
        peaks = np.max([*bench.race(contenders, "MB").values()], axis=0)
        bench.ratio("of 1.3 shards plus 150 MB", peaks / allowed, at_most=1)
