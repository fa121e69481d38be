"""Saves the figures on several cores, since drawing them is most of a report's time."""

from __future__ import annotations

import base64
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from critbatch.plot import Plot, house_style

MOST_WORKERS = 6


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    is_wide: bool
    saved: Future[tuple[Path, str]]

    @property
    def caption(self) -> str:
        return self.saved.result()[1]

    def in_base_64(self) -> str:
        return base64.b64encode(self.saved.result()[0].read_bytes()).decode("ascii")


class Gallery:
    def __init__(self, folder: Path, workers: Executor) -> None:
        self._folder = folder
        self._workers = workers

    def add(self, plot: Plot, prefix: str) -> Picture:
        """Starts to save it."""
        plot.name = f"{prefix}-{plot.name}" if prefix else plot.name
        saved = self._workers.submit(_save, plot, self._folder)
        return Picture(plot.name, plot.title, len(plot.panels) > 1, saved)


@contextmanager
def open_gallery(folder: Path) -> Iterator[Gallery]:
    folder.mkdir()
    workers = ProcessPoolExecutor(
        min(os.cpu_count() or 1, MOST_WORKERS), initializer=_ignore_interrupts
    )
    try:
        with house_style():
            yield Gallery(folder, workers)
    finally:
        workers.shutdown(cancel_futures=True)


def _ignore_interrupts() -> None:
    """Ctrl-C is the parent's to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _save(plot: Plot, folder: Path) -> tuple[Path, str]:
    """Returns the PNG and the whole caption."""
    with house_style():
        return plot.save(folder), f"{plot.caption} {plot.footnotes}".strip()
