"""Error, loss and test scores along the runs, measured and predicted."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from critbatch import words
from critbatch.archive import Archive
from critbatch.methods import by_method, grows, prediction_word, rows_along
from critbatch.metrics import ABSOLUTE, HELD_OUT, curve_key, metric_name, rises
from critbatch.node import Array, Node
from critbatch.plot import BLACK, Plot, Property
from critbatch.report.families import Family, families_of
from critbatch.report.series import Goal, Series
from critbatch.report.systems import System, origin

# A diverging run leaves the figure at this multiple of its start, or it would flatten the others.
CEILING = 100
LOW_CEILING = 3  # for the absolute losses, which seldom fall by a power of ten
FARTHEST_TARGET = 1e12  # below the curves, by this factor


def figures(system: System, series: list[Series]) -> Iterator[Plot]:
    archives = [archive for archive in system.archives if archive.root.items("runs")]
    for archive in archives:
        note = origin(archive, archives)
        for family in families_of(system, archive, series):
            for metric in _metrics(archive, family):
                yield _figure(system, family, archive, metric, note, in_rows=False)
                if family.varied == "batch" or any(map(grows, by_method(family.runs))):
                    yield _figure(system, family, archive, metric, note, in_rows=True)


def _metrics(archive: Archive, family: Family) -> list[str]:
    def logged(*metrics: str) -> list[str]:
        return [each for each in metrics if any(_curve(run, each).size for run in family.runs)]

    own = [family.goal.metric] if family.goal else []
    if archive.command == "sweep":
        # Its runs were chosen for one metric. The test scores show which target is worth reaching.
        shown = logged(*own, *(HELD_OUT if family.tightest else ()))
    else:
        # The training loss is the excess loss plus a constant.
        shown = (logged("loss", "error") or logged("train-loss")) + logged(*own, *HELD_OUT)
    return list(dict.fromkeys(shown))


def _keys(metric: str) -> tuple[str, str]:
    return curve_key(metric), f"predicted_{curve_key(metric)}"


def _curve(run: Node, metric: str) -> Array:
    """The measured one, or else the predicted."""
    measured, predicted = map(run.numbers, _keys(metric))
    return measured if measured.size else predicted


def _figure(
    system: System, family: Family, archive: Archive, metric: str, note: str, in_rows: bool
) -> Plot:
    name, across = metric_name(metric), "rows seen" if in_rows else "steps"
    plot = Plot(
        f"{metric}-against-{'rows' if in_rows else 'steps'}",
        f"{name.capitalize()} against {across}, {family.title}{note}",
    )
    plot.leads = family.tightest and (not family.goal or family.goal.metric == metric)
    runs = [run for run in family.runs if _curve(run, metric).size]
    _frame(plot, runs, metric, across + ("" if archive.finished else " (unfinished)"))
    plot.epoch = system.epoch("x") if in_rows else {}
    for run, look in zip(runs, family.looks(len(runs)), strict=True):
        x = rows_along(run) if in_rows else run.numbers("step")
        _draw_run(plot, run, metric, x, family.label(run), look)
    measured, predicted = (any(run.numbers(key).size for run in runs) for key in _keys(metric))
    word = prediction_word(*runs)
    if predicted and (measured or word == "estimated"):
        plot.key(word, linestyle="--", linewidth=1)
    plot.legend_title = family.legend_title
    plot.caption = _caption(family, runs, metric, in_rows, measured, predicted)
    if family.goal and family.goal.metric == metric:
        _draw_target(plot, family.goal, float(_curve(runs[0], metric)[0]))
    if metric in ABSOLUTE and system.stats.has(ABSOLUTE[metric]):
        _draw_solution(plot, metric, system.stats.number(ABSOLUTE[metric]))
    return plot


def _frame(plot: Plot, runs: list[Node], metric: str, across: str) -> None:
    """Logarithmic, unless step 0 or a value of 0, which that cannot show, is most of the story."""
    is_exact = not any(_curve(run, metric)[1:].any() for run in runs)
    is_short = is_exact or max(run.numbers("step").size for run in runs) <= 5
    is_linear = is_exact or rises(metric)
    name = metric_name(metric)
    plot.frame(across, name, "linear" if is_short else "log", "linear" if is_linear else "log")
    if is_short:
        plot.axes.locator_params("x", integer=True, nbins=6)


def _draw_run(
    plot: Plot, run: Node, metric: str, x: Array, label: str, look: dict[str, Property]
) -> None:
    diverged = run.text("outcome") == "diverged"
    for key, dashes in zip(_keys(metric), ({}, {"linestyle": "--", "linewidth": 1.1}), strict=True):
        y = run.numbers(key)
        if not y.size:
            continue
        factor = LOW_CEILING if diverged and metric in ABSOLUTE else CEILING
        ceiling = math.nan if rises(metric) else y[0] * factor
        beyond = np.flatnonzero(np.isnan(y) | (y > ceiling))
        end = int(beyond[0]) + 1 if beyond.size else len(y)
        shown = np.fmin(y[:end], ceiling)
        plot.line(x[:end], shown, label, **{"marker": "." if end <= 5 else ""} | look | dashes)
        if label and diverged:
            plot.points(x[end - 1], shown[-1], color=look["color"], marker="x", markersize=7)
        label, look = "", {"color": look["color"]}


def _draw_target(plot: Plot, goal: Goal, start: float) -> None:
    level = goal.target * (1 if goal.metric in ABSOLUTE else start)
    if plot.can_show("y", level) and level > plot.axes.dataLim.y0 / FARTHEST_TARGET:
        plot.level(level, "target")
    else:
        plot.caption += f" The target, {goal.amount}, is far outside the figure."


def _draw_solution(plot: Plot, metric: str, score: float) -> None:
    """A loss far from the curves, such as a perfect fit's, would flatten them."""
    low, high = plot.axes.dataLim.intervaly
    amount = words.number(score, 4)
    if rises(metric) or low / CEILING < score < high * CEILING:
        plot.level(score, f"exact solution {amount}", color=BLACK, linestyle="-.")
        plot.axes.autoscale_view()  # or a line within the margin can lie on the frame
    else:
        plot.caption += f" The exact solution's is {amount}, far outside the figure."


def _caption(
    family: Family, runs: list[Node], metric: str, in_rows: bool, measured: bool, predicted: bool
) -> str:
    repeats = words.counted(runs[0].number("repeats"), "repeat")
    name, is_estimate = metric_name(metric), prediction_word(*runs) == "estimated"
    expected = f"{'An estimate of the' if is_estimate else 'The'} expected {name}; no SGD was run."
    sentences = [f"The mean {name} over {repeats}." if measured else expected]
    if family.varied == "alpha":
        sentences.append(
            "A larger alpha rises sooner, until it stalls lower or diverges."
            if rises(metric)
            else "A larger alpha falls sooner, until it stalls higher or diverges."
        )
    elif family.varied == "method":
        sentences.append("The table of runs has each method's alpha and beta.")
    elif len(runs) < 2:
        sentences.append("The legend gives its batch and its learning rate, alpha.")
    elif not family.tuned:
        sentences.append(
            "Alpha is not tuned for each batch here, so a curve that lags may only need another "
            "alpha. “critbatch sweep” tunes it."
        )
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
    if any(map(grows, by_method(runs))):
        sentences.append("A batch that grows is named by its first size.")
    if measured and predicted:
        sentences.append(
            "Dashed curves are only an estimate, from which the solid ones may stray."
            if is_estimate
            else "Dashed curves are the prediction, which the solid ones should scatter around."
        )
    if any(run.text("outcome") == "diverged" for run in runs):
        sentences.append("A cross ends a run that diverged.")
    return " ".join(sentences)
