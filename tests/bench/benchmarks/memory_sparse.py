"""The peak memory of one rank on a LIBSVM file of 200,000 × 1,000,000, with 40 entries a row."""

from functools import partial

import numpy as np

from bench.memory import peak_megabytes
from bench.systems import saved_libsvm

RUN = ["run", "--batch", 256, "--steps", 200]
COMMANDS = {"stats": ["stats"], "run": RUN}


def measure(bench):
    path = saved_libsvm(bench.folder)
    contenders = {name: partial(peak_megabytes, *words, path) for name, words in COMMANDS.items()}
    peaks = np.max([*bench.race(contenders, "MB").values()], axis=0)
    bench.ratio("the most", peaks, at_most=600, unit="MB")
