"""What the package raises and warns of."""

from __future__ import annotations

import sys
import warnings
from types import FrameType

MACHINE_FAILED, BAD_INPUT, STOPPED, INTERRUPTED = 1, 2, 75, 130


class Error(Exception):
    """A command failed. `status` is the program's: 1 for the machine's fault, 2 for bad input."""

    def __init__(self, message: str, status: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.status = status


class Warning(UserWarning):
    """A warning of the program, or one about the data that is handed to it."""


def warn(message: str) -> None:
    """Points at the line that called the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    inner = (__package__, "contextlib")
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in inner:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Warning, stacklevel=level)
