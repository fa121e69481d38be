"""What a larger batch buys: steps, rows seen, and the knee."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from critbatch import words
from critbatch.node import Node, column
from critbatch.plot import BLACK, COLOURS, Plot, style
from critbatch.report.series import Series, goals_of
from critbatch.report.systems import System

FAILURE_MARKERS = {"diverged": "x", "unreached": "^", "skipped": "2", "stopped": "4"}
FORMULAS = {
    "b_c": "-",
    "b_half": ":",
    "b_jain": "--",
    "b_ma": "-.",
    "b_simple": (0, (6, 3)),
    "b_noise": (0, (3, 1, 1, 1, 1, 1)),
}


def figures(system: System, series: list[Series]) -> Iterator[Plot]:
    for metric in dict.fromkeys(each.goal.metric for each in series):
        shown = [each for each in series if each.goal.metric == metric]
        suffix = "-error" if metric == "error" else ""
        yield _steps(system, shown, suffix)
        if any(each.reached for each in shown):
            yield _rows(system, shown, suffix)
        if any(each.fit.has("b_knee") for each in shown):
            yield _knee_against_target(system, shown, suffix)


def _steps(system: System, series: list[Series], suffix: str) -> Plot:
    caption = (
        f"Steps that bring {_goals(series)}. While the points fall in a straight line, twice the "
        "batch takes half the steps; where they level off, more rows buy little."
    )
    if any(each.fit.has("b_knee") for each in series):
        caption += (
            " Alpha is tuned for each batch, and the curve is the fit steps_min · (1 + b_knee / "
            "batch): at b_knee a run takes twice the fewest steps."
        )
    if any(point.has("steps_low") for each in series for point in each.points):
        caption += " Bars are 95% intervals."
    if any(len(each.reached) < len(each.points) for each in series):
        caption += " Batches marked along the top did not get there."
    plot = Plot(f"steps-against-batch{suffix}", "Steps to the target against the batch", caption)
    return _draw(plot.frame("batch", "steps to the target", "doubling"), system, series, power=0)


def _rows(system: System, series: list[Series], suffix: str) -> Plot:
    plot = Plot(
        f"rows-against-batch{suffix}",
        "Rows seen against the batch",
        "The same runs by their work, which is steps × batch. Where the points lie level, a larger "
        "batch wastes nothing and can be spread over ranks; where they climb, the extra rows are "
        "mostly wasted.",
    )
    return _draw(
        plot.frame("batch", "rows seen to the target", "doubling"), system, series, power=1
    )


def _goals(series: list[Series]) -> str:
    targets = words.listing(words.number(goal.target) for goal in goals_of(series))
    return f"the {words.metric_name(series[0].goal.metric)} to {targets} of its start"


def _draw(plot: Plot, system: System, series: list[Series], power: int) -> Plot:
    """Steps times the batch to the `power`."""
    goals = goals_of(series)
    looks = _looks(series)
    for each, look in zip(series, looks, strict=True):
        label = each.label(series)
        label = f"target {words.number(each.goal.target)}, {label}" if len(goals) > 1 else label
        factor = each.batches**power
        joined = (
            {}
            if each.fit.has("b_knee")
            else {"linestyle": "--" if each.predicted else "-", "linewidth": 1}
        )
        plot.points(each.batches, each.steps * factor, label, **look | joined)
        low, high = (column(each.points, key) * factor for key in ("steps_low", "steps_high"))
        plot.intervals(each.batches, low, high, look["color"])
        if each.fit.has("b_knee"):
            _draw_fit(plot, each, look["color"], power)
        rivals = [other for other in series if other.goal == each.goal and other.fit.has("b_knee")]
        if rivals[:1] == [each]:
            plot.mark(
                each.fit.number("b_knee"),
                f"b_knee {words.number(each.fit.number('b_knee'))}",
                look["color"],
            )
    plot.mark(system.stats.number("b_c"), f"b_c {words.number(system.stats.number('b_c'))}", BLACK)
    _draw_expected(plot, series, looks, power)
    _draw_failures(plot, series, looks)
    return plot


def _looks(series: list[Series]) -> list[dict[str, Any]]:
    """A colour for each target or, with one target, for each series. Predictions are hollow."""
    goals = goals_of(series)
    looks = []
    for index, each in enumerate(series):
        look = style(index)
        if len(goals) > 1:
            place = [other for other in series if other.goal == each.goal].index(each)
            look = style(goals.index(each.goal)) | {"marker": style(place)["marker"]}
        looks.append(
            look | ({"markerfacecolor": "none", "markersize": 7} if each.predicted else {})
        )
    return looks


def _draw_fit(plot: Plot, series: Series, colour: str, power: int) -> None:
    batch = np.geomspace(series.batches[0], series.batches[-1], 80)
    steps = series.fit.number("steps_min") * (1 + series.fit.number("b_knee") / batch)
    linestyle = "--" if series.predicted else "-"
    plot.line(batch, steps * batch**power, color=colour, linestyle=linestyle, linewidth=1.1)


def _draw_expected(
    plot: Plot, series: list[Series], looks: list[dict[str, Any]], power: int
) -> None:
    """A sweep's own predictions, where no archive of `predict` shows any."""
    predicted = goals_of(each for each in series if each.predicted and each.fit)
    hollow: dict[str, Any] = {
        "marker": "s",
        "markersize": 7.5,
        "markerfacecolor": "none",
        "markeredgewidth": 0.7,
        "linestyle": "none",
    }
    drawn = False
    for each, look in zip(series, looks, strict=True):
        expected = column(each.points, "predicted_steps")
        if each.fit and each.goal not in predicted and np.isfinite(expected).any():
            plot.line(each.batches, expected * each.batches**power, color=look["color"], **hollow)
            drawn = True
    if drawn:
        plot.key("predicted at that alpha", **hollow)


def _draw_failures(plot: Plot, series: list[Series], looks: list[dict[str, Any]]) -> None:
    rows = 0
    seen: set[str] = set()
    for each, look in zip(series, looks, strict=True):
        failed = [point for point in each.points if not point.has(each.key)]
        for outcome, marker in FAILURE_MARKERS.items():
            batches = [point.number("batch") for point in failed if _failure(point) == outcome]
            if batches:
                plot.above(batches, "", rows, color=look["color"], marker=marker, markersize=7)
                seen.add(outcome)
        rows += bool(failed)
    for outcome, marker in FAILURE_MARKERS.items():
        if outcome in seen:
            label = "unfinished" if outcome == "stopped" else outcome
            plot.key(label, marker=marker, markersize=7, linestyle="none")
    expected = (
        point.has("predicted_steps") for each in series if each.fit for point in each.points
    )
    if not any(each.reached for each in series) and not any(expected):
        plot.axes.yaxis.set_visible(False)
        plot.axes.text(
            0.5, 0.45, "no batch reached the target", transform=plot.axes.transAxes, ha="center"
        )
    elif rows:
        low, high = plot.axes.get_ylim()
        plot.axes.set_ylim(top=high * (high / low) ** min(0.07 * rows, 0.7))


def _failure(point: Node) -> str:
    return point.text("outcome") if point.text("outcome") in FAILURE_MARKERS else "stopped"


def _knee_against_target(system: System, series: list[Series], suffix: str) -> Plot:
    metric = words.metric_name(series[0].goal.metric)
    plot = Plot(
        f"knee-against-target{suffix}",
        "The critical batch against the target",
        "b_knee for each target, tighter to the right, beside the formulas, which know of no "
        "target. Where b_knee climbs, a longer run can use a larger batch and so more ranks. Bars "
        "are 95% intervals.",
    ).frame(f"target (share of the starting {metric})", "critical batch")
    fitted = [each for each in series if each.fit.has("b_knee")]
    families: dict[str, list[Series]] = {}
    for each in fitted:
        families.setdefault(each.label(fitted), []).append(each)
    for index, (label, family) in enumerate(families.items()):
        fits = [each.fit for each in family]
        targets, look = column(fits, "target"), style(index)
        hollow = (
            {"markerfacecolor": "none", "markersize": 7, "linestyle": "--"}
            if family[0].predicted
            else {}
        )
        plot.line(targets, column(fits, "b_knee"), label, zorder=3, **look | hollow)
        plot.intervals(
            targets, column(fits, "b_knee_low"), column(fits, "b_knee_high"), look["color"]
        )
    for index, (key, dashes) in enumerate(FORMULAS.items()):
        value = system.stats.number(key)
        colour = COLOURS[2 + index % 4] if index else BLACK
        plot.level(
            value, f"{key} {words.number(value)}", color=colour, linestyle=dashes, linewidth=1
        )
    targets = column([each.fit for each in fitted], "target")
    plot.axes.set_xlim(targets.max() * 2.2, targets.min() / 2.2)
    return plot
