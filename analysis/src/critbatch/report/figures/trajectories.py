"""Error and loss along the runs, measured and predicted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from critbatch import words
from critbatch.archive import Archive
from critbatch.node import Array, Node, grouped
from critbatch.plot import Plot, shades
from critbatch.report.series import Goal, Series, runs_by_alpha
from critbatch.report.systems import System, origin

# A diverging run leaves the figure at this multiple of its start, or it would flatten the others.
CEILING = 100


@dataclass(frozen=True)
class Family:
    """Runs that share a figure."""

    title: str
    varied: str  # the key that tells them apart
    runs: list[Node]
    goal: Goal | None


def figures(system: System, series: list[Series]) -> Iterator[Plot]:
    archives = [archive for archive in system.archives if archive.root.items("runs")]
    for archive in archives:
        goals = [each.goal for each in series if each.archive is archive]
        note = origin(archive, archives)
        for family in _families(archive, goals[0] if goals else None):
            # A sweep's runs were chosen for one metric, and say little of the other.
            only = family.goal.metric if family.goal and archive.command == "sweep" else None
            for metric in [only] if only else ["loss", "error"]:
                if any(_curve(run, metric).size for run in family.runs):
                    yield _figure(family, archive, metric, note, in_rows=False)
                    if family.varied == "batch":
                        yield _figure(family, archive, metric, note, in_rows=True)


def _families(archive: Archive, goal: Goal | None) -> list[Family]:
    runs = archive.root.items("runs")
    if archive.command == "sweep":
        return [_chosen(sweep, runs) for sweep in archive.root.items("sweeps")]
    by_alpha, by_batch = runs_by_alpha(archive), grouped(runs, "batch")
    if len(by_alpha) <= max(len(by_batch), 1) or (len(by_alpha) <= 3 and len(by_batch) > 1):
        return [Family(f"alpha {name}", "batch", each, goal) for name, each in by_alpha]
    return [Family(f"batch {words.whole(b)}", "alpha", each, goal) for b, each in by_batch.items()]


def _chosen(sweep: Node, runs: list[Node]) -> Family:
    goal = Goal(sweep.text("metric"), sweep.number("target"))
    chosen = {point.number("run") for point in sweep.items("points")}
    own = [run for index, run in enumerate(runs) if index in chosen]
    own.sort(key=lambda run: run.number("batch"))
    return Family(f"alpha tuned for {words.number(goal.target)}", "batch", own, goal)


def _curve(run: Node, metric: str) -> Array:
    """The measured one, or else the predicted."""
    return run.numbers(metric) if run.numbers(metric).size else run.numbers(f"predicted_{metric}")


def _figure(family: Family, archive: Archive, metric: str, note: str, in_rows: bool) -> Plot:
    name, across = words.metric_name(metric), "rows seen" if in_rows else "steps"
    plot = Plot(
        f"{metric}-against-{'rows' if in_rows else 'steps'}",
        f"{name.capitalize()} against {across}, {family.title}{note}",
    )
    runs = [run for run in family.runs if _curve(run, metric).size]
    _frame(plot, runs, metric, across + ("" if archive.finished else " (unfinished)"))
    start = float(_curve(runs[0], metric)[0])
    for run, colour in zip(runs, shades(len(runs)), strict=True):
        _draw_run(
            plot,
            run,
            metric,
            run.number("batch") if in_rows else 1,
            _label(run, family.varied),
            colour,
        )
    measured, predicted = (
        any(run.numbers(key).size for run in runs) for key in (metric, f"predicted_{metric}")
    )
    if measured and predicted:
        plot.key("predicted", linestyle="--", linewidth=1)
    if family.goal and family.goal.metric == metric:
        plot.level(start * family.goal.target, "target")
    plot.legend_title = family.varied
    plot.caption = _caption(family, runs, name, in_rows, measured, predicted)
    return plot


def _frame(plot: Plot, runs: list[Node], metric: str, across: str) -> None:
    """Logarithmic, unless step 0 or a value of 0, which that cannot show, is most of the story."""
    is_exact = not any(_curve(run, metric)[1:].any() for run in runs)
    is_short = is_exact or max(run.numbers("step").size for run in runs) <= 5
    name = words.metric_name(metric)
    plot.frame(across, name, "linear" if is_short else "log", "linear" if is_exact else "log")
    if is_short:
        plot.axes.locator_params("x", integer=True, nbins=6)


def _draw_run(plot: Plot, run: Node, metric: str, rows: float, label: str, colour: object) -> None:
    x = run.numbers("step") * rows
    for key, look in ((metric, {}), (f"predicted_{metric}", {"linestyle": "--", "linewidth": 1.1})):
        y = run.numbers(key)
        if not y.size:
            continue
        beyond = np.flatnonzero(~(y <= y[0] * CEILING))
        end = int(beyond[0]) + 1 if beyond.size else len(y)
        shown = np.fmin(y[:end], y[0] * CEILING)
        plot.line(x[:end], shown, label, color=colour, marker="." if end <= 5 else "", **look)
        if label and run.text("outcome") == "diverged":
            plot.points(x[end - 1], shown[-1], color=colour, marker="x", markersize=7)
        label = ""


def _label(run: Node, varied: str) -> str:
    value = run.number(varied)
    text = words.whole(value) if varied == "batch" else words.number(value)
    return f"{text} diverged" if run.text("outcome") == "diverged" else text


def _caption(
    family: Family, runs: list[Node], name: str, in_rows: bool, measured: bool, predicted: bool
) -> str:
    repeats = words.counted(runs[0].number("repeats"), "repeat")
    sentences = [
        f"The mean {name} over {repeats}." if measured else f"The expected {name}; no SGD was run."
    ]
    if family.varied == "alpha":
        sentences.append("A larger alpha falls sooner, until it stalls higher or diverges.")
    elif in_rows:
        sentences.append(
            "Curves that lie together make equal use of each row; a batch whose curve lies to "
            "their right wastes rows."
        )
    else:
        sentences.append(
            "Each larger batch that pays moves the curve left; the curves bunch up past the "
            "critical batch."
        )
    if measured and predicted:
        sentences.append(
            "Dashed curves are the prediction, which the solid ones should scatter around."
        )
    if any(run.text("outcome") == "diverged" for run in runs):
        sentences.append("A cross ends a run that diverged.")
    return " ".join(sentences)
