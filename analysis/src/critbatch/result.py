"""What a function returns. It holds its archives in memory, and so needs no file."""

from __future__ import annotations

import base64
import html
import io
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from critbatch.archive import AnyPath, Archive, ArchiveError, read_archives
from critbatch.errors import Error
from critbatch.frames import Tables, tables_of
from critbatch.metrics import rises

if TYPE_CHECKING:  # Matplotlib is slow to import, so it waits until something is drawn
    from matplotlib.figure import Figure

    from critbatch.plot import Plot

SCREEN_DOTS_PER_INCH = 110


@dataclass(frozen=True, eq=False)
class Part:
    """What one command gave."""

    file: str  # the archive's name in a study's folder
    content: bytes
    archive: Archive
    json: dict[str, Any]
    text: str
    has_temporary_data: bool


class Result:
    """Prints as the program's tables, and shows its answer and main figure in a notebook."""

    def __init__(self, parts: Sequence[Part], is_study: bool = False) -> None:
        self._parts = list(parts)
        self._archives = [part.archive for part in parts]
        self._is_study = is_study

    @property
    def json(self) -> dict[str, Any]:
        """The dictionary that --json prints."""
        return self._parts[-1].json

    @cached_property
    def frames(self) -> Tables:
        """The tables of `critbatch.load`, whose method `model` gives the trained weights."""
        return tables_of(self._archives)

    @property
    def b_knee(self) -> float | None:
        """Of the first method, at the tightest target. None without a sweep or without a fit."""
        sweeps = self._parts[0].json.get("sweeps") or []
        own = [s for s in sweeps if all(s[key] == sweeps[0][key] for key in ("method", "metric"))]
        if not own:
            return None
        sign = -1 if rises(own[0]["metric"]) else 1
        knee: float | None = min(own, key=lambda sweep: sign * (sweep["target"] or 0))["b_knee"]
        return knee

    def plot(self, name: str | None = None) -> Figure:
        """A new Matplotlib figure: the main one, or one that is named as in the report."""
        plots = self._plots()
        plot = self._main(plots) if name is None else plots.get(name)
        if plot is None:
            wanted = "figure" if name is None else f"figure called {name!r}"
            raise Error(f"this result has no {wanted}; it has {', '.join(plots) or 'none'}")
        return _finished(plot)

    def save(self, path: AnyPath) -> Path:
        """Writes the archive, or a study's three in a folder. Only archives are replaced."""
        path = Path(path)
        files = {path / part.file if self._is_study else path: part for part in self._parts}
        for file in filter(Path.exists, files):
            try:
                read_archives([file])
            except ArchiveError as error:
                raise Error(f"{error}; it is left as it is, so choose another name") from None
        for file, part in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".critbatch-", dir=file.parent) as draft:
                Path(draft, "archive").write_bytes(part.content)
                os.replace(Path(draft, "archive"), file)
        return path

    def report(
        self,
        folder: AnyPath,
        *others: Result,
        against: str | None = None,
        all_figures: bool = False,
    ) -> Path:
        """Writes what `critbatch-report` would, and returns the path of its page.

        `others` join this result in the report. The keywords are the command's options.
        """
        from critbatch.report.command import publish

        results = list(dict.fromkeys([self, *others]))
        archives = [
            # Results call their archives alike, so each gets its number.
            replace(each, name=f"{number}/{each.name}", path=f"{number}/{each.name}")
            if len(results) > 1
            else each
            for number, result in enumerate(results, start=1)
            for each in result._archives
        ]
        publish(archives, Path(folder), against, all_figures, in_memory=True)
        return Path(folder, "index.html")

    def __repr__(self) -> str:
        return self._parts[-1].text.rstrip("\n")

    def _repr_html_(self) -> str:
        from critbatch.report.answer import answer
        from critbatch.report.series import series_of
        from critbatch.report.systems import systems_of

        system = systems_of(self._archives)[0]
        said = answer(system, series_of(system))
        advice = [sentences for sentences, _ in said.advice]
        findings = [] if self.json["command"] == "scale" else said.findings
        pieces = [f"<p>{html.escape(text)}</p>" for text in (*findings, *advice, *said.caveats)]
        if plot := self._main(self._plots()):
            png = base64.b64encode(_png(_finished(plot))).decode()
            pieces.append(
                f'<img src="data:image/png;base64,{png}" alt="{html.escape(plot.title)}">'
            )
            if footnotes := str(plot.footnotes):
                pieces.append(f"<p>{html.escape(footnotes)}</p>")
        tables = f"<summary>The program's tables</summary><pre>{html.escape(str(self))}</pre>"
        return "\n".join([*pieces, f"<details>{tables}</details>"])

    def _plots(self) -> dict[str, Plot]:
        from critbatch.plot import house_style
        from critbatch.report.series import series_of
        from critbatch.report.systems import systems_of
        from critbatch.report.topics import topics_of

        system = systems_of(self._archives)[0]
        with house_style():
            topics = topics_of(system, series_of(system))
        return {plot.name: plot for plots in topics.values() for plot in plots}

    def _main(self, plots: dict[str, Plot]) -> Plot | None:
        first = self._archives[0]
        if first.command == "plan":
            starts = ["speedup", "time-to-target"]
        elif first.root.items("runs") and not first.root.items("sweeps"):
            starts = [f"{first.options.text('metric')}-against-steps"]
        else:
            starts = ["steps-against-batch", "gain-against-batch", "step-time"]
        found = (
            plot for start in [*starts, ""] for n, plot in plots.items() if n.startswith(start)
        )
        return next(found, None)


def _finished(plot: Plot) -> Figure:
    from critbatch.plot import house_style

    with house_style():
        plot.finish()
    # A notebook knows how to show a figure only once pyplot has made one.
    vars(plot.figure)["_repr_png_"] = partial(_png, plot.figure)
    return plot.figure


def _png(figure: Figure) -> bytes:
    from critbatch.plot import house_style

    image = io.BytesIO()
    with house_style():
        figure.savefig(image, format="png", dpi=SCREEN_DOTS_PER_INCH)
    return image.getvalue()
