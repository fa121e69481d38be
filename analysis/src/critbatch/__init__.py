"""Reports and pandas frames from the archives of the critbatch program."""

from critbatch.archive import ArchiveError
from critbatch.frames import load

__all__ = ["ArchiveError", "load"]
__version__ = "0.1.0"
