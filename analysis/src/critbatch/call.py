"""One call of a function: its temporary folder, its data, and the commands that it starts."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from critbatch.archive import AnyPath, read_archives
from critbatch.console import Console
from critbatch.convert.handover import hand_over
from critbatch.convert.writing import Folder
from critbatch.errors import MACHINE_FAILED, Error, warn
from critbatch.options import Options, arguments_of, given, words_of
from critbatch.program import ask, find_program, launch
from critbatch.result import Part, Result

Data = Any  # an array, a SciPy sparse matrix, a pandas object, paths, or a generator's text
Ranks = int | str | Iterable[int]

CONVERT_COMMAND = re.compile(r"\n *critbatch-convert ")  # the last line of such a refusal
NO_JOB = (
    "sbatch: the data was in memory or was converted for one call, so no job can read it; "
    "give a file that the program reads"
)


@contextmanager
def calling(X: Data, y: Data, options: Options) -> Iterator[Call]:
    program = find_program()
    try:
        with tempfile.TemporaryDirectory(prefix="critbatch-") as folder:
            yield Call(program, Path(folder), X, y, options)
    except OSError as error:
        raise Error(str(error), MACHINE_FAILED) from error


class Call:
    def __init__(self, program: Path, folder: Path, X: Data, y: Data, options: Options) -> None:
        self.program = program
        self._folder = folder
        self._hidden = f"{folder}/"
        self._console = Console(self._hidden)
        self._store = Folder(folder)
        self._given = (X, y, given(options))
        self._has_converted = False
        self._operands, self._options = hand_over(*self._given, self._store, converts=False)

    def on_ranks(self, command: str, ranks: Ranks) -> Part:
        file = f"{command}.h5"
        path = os.fspath(self._options.get("output", self._folder / file))
        return self._part(file, path, self._on_data(command, ranks, path))

    def study(self, ranks: Ranks) -> list[Part]:
        """Its archives, up to the one in which it stopped."""
        folder = os.fspath(self._options.get("output", self._folder))
        self._on_data("study", ranks, folder)
        parts: list[Part] = []
        for file in ("sweep.h5", "scale.h5", "plan.h5"):
            path = os.path.join(folder, file)
            if parts and not (parts[-1].archive.finished and os.path.exists(path)):
                break
            parts.append(self._part(file, path, ask(self.program, "show", "--json", "--", path)))
        return parts

    def plan(self, sources: Sequence[Result | AnyPath], options: Options) -> Part:
        operands: list[str] = []
        is_temporary = False
        for source in sources:
            if not isinstance(source, Result):
                operands.append(os.fspath(source))
                continue
            for part in source._parts[:2]:  # a study's plan only repeats its first two
                is_temporary |= part.has_temporary_data
                operands.append(f"{self._hidden}{len(operands) + 1}-{part.file}")
                Path(operands[-1]).write_bytes(part.content)
        if is_temporary and options.get("sbatch"):
            raise Error(NO_JOB)
        options = given(options)
        path = os.fspath(options.get("output", self._folder / "plan.h5"))
        printed = self._launch("plan", operands, options | {"output": path}, 1)
        return replace(self._part("plan.h5", path, printed), has_temporary_data=is_temporary)

    def _on_data(self, command: str, ranks: Ranks, output: str) -> str:
        """A file that the program refuses is converted, if it says so."""
        size, counts = _launch_size(ranks)
        while True:
            if command == "study" and self._options.get("sbatch") and self._store.has_written:
                raise Error(NO_JOB)
            options = self._options | {"output": output, "ranks": counts}
            try:
                return self._launch(command, self._operands, options, size)
            except Error as error:
                if self._has_converted or not CONVERT_COMMAND.search(str(error)):
                    raise
            self._has_converted = True
            self._operands, self._options = hand_over(*self._given, self._store, converts=True)

    def _launch(self, command: str, operands: list[str], options: Options, ranks: int) -> str:
        arguments = [command, *arguments_of(options | {"json": True}), "--", *operands]
        return launch(self.program, arguments, ranks, self._folder, self._console)

    def _part(self, file: str, path: str, printed: str) -> Part:
        (archive,) = read_archives([path])
        if not archive.finished:
            warn(f"{archive.command} stopped early, so its figures are not complete")
        return Part(
            file=file,
            content=Path(path).read_bytes(),
            archive=replace(archive, path=archive.path.removeprefix(self._hidden)),
            json=json.loads(printed),
            text=ask(self.program, "show", "--", path).replace(self._hidden, ""),
            has_temporary_data=self._store.has_written,
        )


def _launch_size(ranks: Ranks) -> tuple[int, str | None]:
    """The largest of the rank counts, and their text if they are a list."""
    text = ",".join(words_of(ranks))
    counts = []
    for item in text.split(","):
        if not (ends := re.fullmatch(r"([1-9]\d*)(?:\.\.([1-9]\d*))?", item)):
            raise Error(f"ranks must be whole numbers from 1, not {ranks!r}")
        low, high = int(ends[1]), int(ends[2] or ends[1])
        counts.append(low << max(0, (high // low).bit_length() - 1))  # the last doubling
    return max(counts), text if isinstance(ranks, Iterable) else None
