"""Loading a 100 MB CSV of 50 columns on two ranks, against pandas.read_csv."""

import io
from functools import partial

import numpy as np
import pandas as pd

from bench.harness import printed_number, program, seconds_of

SIZE = 100_000_000
SPELLINGS = {"17 digits": "%.17g", "4 places": "%.4f", "whole numbers": "%d"}


def write_table(path, spelling):
    block = io.StringIO()
    np.savetxt(block, np.random.default_rng(0).normal(0, 100, (2000, 50)), spelling, ",")
    header = ",".join(f"x{j}" for j in range(50))
    path.write_text(f"{header}\n{block.getvalue() * round(SIZE / block.tell())}")


def measure(bench):
    """Neither side is charged for starting up, and the file is in the page cache for both."""
    path = bench.folder / "table.csv"
    for name, spelling in SPELLINGS.items():
        write_table(path, spelling)
        ours, theirs = bench.race(
            {
                f"critbatch, {name}": partial(
                    printed_number, program("load_seconds"), path, ranks=2
                ),
                f"pandas, {name}": partial(seconds_of, pd.read_csv, path),
            }
        ).values()
        bench.ratio(f"against pandas, {name}", theirs / ours, at_least=1)
