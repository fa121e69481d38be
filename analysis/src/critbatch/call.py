"""One call of a function: its temporary folder, its data, and the commands that it starts."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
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

    def on_ranks(
        self,
        command: str,
        ranks: Ranks,
        withheld: Collection[str] = (),
        output: Path | None = None,
        file: str = "",
    ) -> Part:
        """A command on the data. A file that the program refuses is converted, if it says so."""
        size, counts = _launch_size(ranks)
        while True:
            if "sbatch" in withheld and self._options.get("sbatch") and self._store.has_written:
                raise Error(NO_JOB)
            options = {key: value for key, value in self._options.items() if key not in withheld}
            options |= given({"output": output, "ranks": counts if command == "scale" else None})
            try:
                return self._execute(command, self._operands, options, size, file)
            except Error as error:
                if self._has_converted or not CONVERT_COMMAND.search(str(error)):
                    raise
            self._has_converted = True
            self._operands, self._options = hand_over(*self._given, self._store, converts=True)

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
        part = self._execute("plan", operands, given(options), 1, "")
        return replace(part, has_temporary_data=is_temporary)

    def check_plan(self, options: Options) -> None:
        """The program checks the options before it misses the archive."""
        try:
            self.plan([self._folder / "no-archive-yet"], options | {"sbatch": None})
        except Error as error:
            if "no-archive-yet" not in str(error):
                raise

    def _execute(
        self, command: str, operands: list[str], options: Options, ranks: int, file: str
    ) -> Part:
        file = file or f"{command}.h5"
        path = os.fspath(options.get("output", self._folder / file))
        arguments = [command, *arguments_of(options | {"output": path, "json": True})]
        printed = launch(
            self.program, [*arguments, "--", *operands], ranks, self._folder, self._console
        )
        (archive,) = read_archives([path])
        if not archive.finished:
            warn(f"{command} stopped early, so its figures are not complete")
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
