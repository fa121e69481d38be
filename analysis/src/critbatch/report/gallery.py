"""Saves the figures on several cores, since drawing them is most of a report's time."""

from __future__ import annotations

import base64
import os
import signal
from collections import Counter
from collections.abc import Iterable, Iterator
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
    caption: str
    is_wide: bool
    png: Future[Path]

    def in_base_64(self) -> str:
        return base64.b64encode(self.png.result().read_bytes()).decode("ascii")


class Gallery:
    def __init__(self, folder: Path, workers: Executor) -> None:
        self._folder = folder
        self._workers = workers
        self._uses: Counter[str] = Counter()

    def add(self, plots: Iterable[Plot], prefix: str) -> list[Picture]:
        """Gives each a name of its own, and starts to save it."""
        pictures = []
        for plot in plots:
            name = f"{prefix}-{plot.name}" if prefix else plot.name
            self._uses[name] += 1
            plot.name = name if self._uses[name] == 1 else f"{name}-{self._uses[name]}"
            png = self._workers.submit(_save, plot, self._folder)
            pictures.append(Picture(plot.name, plot.title, plot.caption, len(plot.panels) > 1, png))
        return pictures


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


def _save(plot: Plot, folder: Path) -> Path:
    with house_style():
        return plot.save(folder)
