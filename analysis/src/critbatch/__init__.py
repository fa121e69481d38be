"""Starts the critbatch program on data in memory or in files, and reads its archives."""

from critbatch.archive import ArchiveError
from critbatch.commands import plan, predict, run, scale, stats, study, sweep
from critbatch.errors import Error, Warning
from critbatch.frames import load
from critbatch.result import Result

__all__ = [
    "ArchiveError",
    "Error",
    "Result",
    "Warning",
    "load",
    "plan",
    "predict",
    "run",
    "scale",
    "stats",
    "study",
    "sweep",
]
__version__ = "0.1.0"
