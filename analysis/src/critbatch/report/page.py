"""Puts the report together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from critbatch import __version__, words
from critbatch.archive import Archive
from critbatch.methods import PLAIN
from critbatch.plot import Plot
from critbatch.report import tables
from critbatch.report.answer import Answer, answer, fits_of, main_goal, overview
from critbatch.report.export import write_tables
from critbatch.report.figures import (
    batches,
    comparison,
    noise,
    plans,
    scaling,
    theory,
    trajectories,
)
from critbatch.report.gallery import Gallery, Picture, open_gallery
from critbatch.report.series import Series, series_of
from critbatch.report.systems import System, systems_of


@dataclass(frozen=True)
class Chapter:
    """All that the page says of one system."""

    system: System
    answer: Answer
    methods: tables.Table | None
    rivals: list[tables.Table]
    pictures: dict[str, list[Picture]]  # by heading
    tables: list[tables.Table]


def write_report(archives: Sequence[Archive], folder: Path) -> None:
    """Fills an empty folder with index.html, figures/ and tables/."""
    studied = [(system, series_of(system)) for system in systems_of(archives)]
    with open_gallery(folder / "figures") as gallery:
        page = _template().render(
            version=__version__,
            compared=gallery.add(comparison.figures(studied), "compared"),
            chapters=[_chapter(system, series, gallery) for system, series in studied],
            side_by_side=tables.side_by_side(studied) if len(studied) > 1 else None,
            overview=overview([system for system, _ in studied]),
            archives=archives,
            warnings=_warnings(archives),
            csv_files=[path.name for path in write_tables(archives, folder / "tables")],
            simulated=any(archive.machine.text("launcher") for archive in archives),
            command_line=tables.command_line,
            provenance=tables.provenance,
        )
    (folder / "index.html").write_text(page, encoding="utf-8")


def topics_of(system: System, series: list[Series]) -> dict[str, Iterable[Plot]]:
    """A system's figures, by heading."""
    plain = fits_of(series, PLAIN, main_goal(system, series))
    return {
        "What a larger batch buys": [
            *batches.figures(system, series),
            *batches.trade_offs(system, series),
        ],
        "From batch size to ranks": plans.figures(system),
        "The cost of a step": scaling.figures(system),
        "Step sizes and theory": theory.figures(system, plain[-1] if plain else None),
        "The noise scale": noise.figures(system, series),
        "Trajectories": trajectories.figures(system, series),
    }


def _chapter(system: System, series: list[Series], gallery: Gallery) -> Chapter:
    topics = topics_of(system, series)
    pictures = {topic: gallery.add(plots, system.letter) for topic, plots in topics.items()}
    return Chapter(
        system,
        answer(system, series),
        tables.methods_table(system, series),
        list(tables.rival_tables(system)),
        {topic: each for topic, each in pictures.items() if each},
        [tables.data_table(system), *tables.result_tables(system, series)],
    )


def _warnings(archives: Sequence[Archive]) -> dict[str, list[str]]:
    """Each message once, with the archives that carry it."""
    found: dict[str, list[str]] = {}
    for archive in archives:
        for message in dict.fromkeys(
            each.text("message") for each in archive.root.items("warnings")
        ):
            found.setdefault(message, []).append(archive.name)
    return found


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("critbatch.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = words.counted
    return environment.get_template("index.html")


def _printable(value: object) -> object:
    """Leaves alone the subclass of str in which Jinja passes its own markup."""
    return words.printable(value) if type(value) is str else value
