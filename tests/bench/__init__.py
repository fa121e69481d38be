"""Benchmarks of critbatch against its peers. Run them with tests/bench/run."""

import os

# One thread for each rank, here and in every child. The libraries read these as they load.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
