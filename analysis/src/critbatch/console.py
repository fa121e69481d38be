"""Passes on what the program says on standard error, as it says it."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from critbatch.errors import warn

# A progress line that the next will be drawn over, or a whole line.
PIECE = re.compile(rb"\r([^\r\n]*?)\x1b\[K|([^\n]*?)\r?\n")
NOTICE, WARNING, ERROR, MORE = "critbatch: ", "critbatch: warning: ", "critbatch: error: ", "  "


class Console:
    """For the commands of one call. One that is tried again gives no warning twice."""

    def __init__(self, hidden: str) -> None:
        self.error = ""  # the message of the last command's failure
        self.others = ""  # what MPI and the system said during it
        self._hidden = hidden  # the temporary folder, which tells the user nothing
        self._warned: set[str] = set()
        self._drawn = 0
        self._in_error = False

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The stream to give a command, which redraws its progress if that is a terminal."""
        self.error = self.others = ""
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._source, sink = os.openpty() if is_watched else os.pipe()
        try:
            with open(sink, "wb") as stream:
                yield stream
        finally:
            os.close(self._source)
            self._draw("")

    def relay(self) -> None:
        """Until the command has closed its stream."""
        pending = b""
        while chunk := self._read():
            pending += chunk
            while piece := PIECE.match(pending):
                pending = pending[piece.end() :]
                text = piece[piece.lastindex or 0].decode(errors="replace")
                (self._draw if piece.lastindex == 1 else self._say)(text.replace(self._hidden, ""))

    def _read(self) -> bytes:
        try:
            return os.read(self._source, 1 << 16)
        except OSError as error:
            if error.errno != errno.EIO:  # which is how a terminal ends
                raise
            return b""

    def _draw(self, progress: str) -> None:
        # With blanks, since a notebook knows no code that clears a line.
        if progress or self._drawn:
            end = "" if progress else "\r"
            print(f"\r{progress:{self._drawn}}", end=end, file=sys.stderr, flush=True)
        self._drawn = len(progress)

    def _say(self, line: str) -> None:
        self._in_error = line.startswith(ERROR) or (self._in_error and line.startswith(MORE))
        if self._in_error:
            self.error = f"{self.error}\n{line.removeprefix(ERROR)}".lstrip()
        elif line.startswith(WARNING):
            if line not in self._warned:
                self._warned.add(line)
                warn(line.removeprefix(WARNING))
        elif line.startswith(NOTICE):
            print(line, file=sys.stderr, flush=True)
        else:
            self.others += line + "\n"
