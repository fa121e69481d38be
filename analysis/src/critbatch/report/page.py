"""Puts the report together."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from critbatch import __version__, words
from critbatch.archive import Archive
from critbatch.metrics import MEANINGS
from critbatch.report import opening, provenance, tables
from critbatch.report.answer import ARTICLE, Answer, answer, goal_shown
from critbatch.report.export import write_tables
from critbatch.report.figures import comparison
from critbatch.report.gallery import Gallery, Picture, open_gallery
from critbatch.report.series import OF_TABLE, Goal, Series, series_of
from critbatch.report.side_by_side import FEW_SYSTEMS, SideBySide
from critbatch.report.systems import PLANTED, System, systems_of
from critbatch.report.topics import leading, topics_of
from critbatch.report.variation import Variation

LONG_WORD = 24  # letters


@dataclass(frozen=True)
class Chapter:
    """All that the page says of one system."""

    system: System
    label: str
    goal: Goal | None
    recommendations: list[opening.Recommendation]
    key_figures: list[opening.KeyFigure]
    answer: Answer
    methods: tables.Table | None
    rivals: list[tables.Table]
    leading: list[Picture]
    pictures: dict[str, list[Picture]]  # the others, by heading
    tables: list[tables.Table]


class Report:
    def __init__(
        self, archives: Sequence[Archive], against: str | None, all_figures: bool, in_memory: bool
    ) -> None:
        """Raises Error for a name that the systems cannot be plotted against."""
        self._archives = archives
        self._in_memory = in_memory
        systems = systems_of(archives)
        self._compared = SideBySide(
            [(system, series_of(system)) for system in systems], Variation(systems, against)
        )
        self._draws_each = all_figures or not self._compared.is_large

    def write(self, folder: Path) -> None:
        """Fills an empty folder with index.html, figures/ and tables/."""
        archives, compared = self._archives, self._compared
        several = len(compared.members) > 1
        with open_gallery(folder / "figures") as gallery:
            plots = comparison.figures(compared) if several else []
            page = _template().render(
                version=__version__,
                compared=compared if several else None,
                compared_pictures=[gallery.add(plot, "compared") for plot in plots],
                chapters=[
                    self._chapter(each.system, each.series, each.label, gallery)
                    for each in compared.members
                ],
                draws_each=self._draws_each,
                in_memory=self._in_memory,
                archives=archives,
                warnings=_warnings(archives),
                csv_files=[path.name for path in write_tables(archives, folder / "tables")],
                simulated=any(archive.machine.child("cluster") for archive in archives),
            )
        (folder / "index.html").write_text(page, encoding="utf-8")

    def _chapter(
        self, system: System, series: list[Series], label: str, gallery: Gallery
    ) -> Chapter:
        topics = topics_of(system, series) if self._draws_each else {}
        first = leading([plot for plots in topics.values() for plot in plots])
        pictures = {
            topic: [gallery.add(plot, system.letter) for plot in plots if plot not in first]
            for topic, plots in topics.items()
        }
        return Chapter(
            system,
            label,
            goal_shown(system, series),
            opening.recommendations(system, series),
            opening.key_figures(system, series),
            answer(system, series),
            tables.methods_table(system, series),
            list(tables.rival_tables(system)),
            [gallery.add(plot, system.letter) for plot in first],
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
    environment.filters |= {"counted": words.counted, "pieces": _pieces, "quoted": shlex.quote}
    environment.globals |= {
        "article": ARTICLE,
        "few_systems": FEW_SYSTEMS,
        "meanings": MEANINGS,
        "of_table": OF_TABLE,
        "planted": PLANTED,
        "provenance": provenance,
    }
    return environment.get_template("index.html")


def _pieces(text: str) -> list[str]:
    """Between which a line may break: the fields of a long method or generator, or a path's."""
    pieces = [""]
    for word in re.split("( )", text):
        first, *rest = re.split(r"(?<=[,:/])(?=[^\W\d])", word) if len(word) > LONG_WORD else [word]
        pieces[-1] += first
        pieces += rest
    return pieces


def _printable(value: object) -> object:
    """Leaves alone the subclass of str in which Jinja passes its own markup."""
    return words.printable(value) if type(value) is str else value
