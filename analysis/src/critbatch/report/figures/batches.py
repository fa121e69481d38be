"""What a larger batch buys: steps, rows seen, and the knee."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from critbatch import words
from critbatch.methods import PLAIN, grows, prediction_word
from critbatch.metrics import ABSOLUTE, metric_name, rises
from critbatch.node import Array, Node, column
from critbatch.plot import BLACK, COLOURS, Plot, style
from critbatch.report.answer import goal_shown
from critbatch.report.series import Series, goals_in_words, goals_of, methods_of
from critbatch.report.systems import System

FAILURE_MARKERS = {"diverged": "x", "unreached": "^", "skipped": "2", "stopped": "4"}
HOLLOW: dict[str, Any] = {"markerfacecolor": "none", "markersize": 7}
# With more methods than this, marks of their knees and predictions hide the curves.
FEW_METHODS = 3
FORMULAS = {
    "b_c": "-",
    "b_half": ":",
    "b_jain": "--",
    "b_ma": "-.",
    "b_simple": (0, (6, 3)),
    "b_noise": (0, (3, 1, 1, 1, 1, 1)),
}


def figures(system: System, series: list[Series]) -> Iterator[Plot]:
    for suffix, shown in _groups(series):
        plots = [_steps(system, shown, suffix)]
        if any(each.reached for each in shown):
            plots.append(_rows(system, shown, suffix))
        for plot in plots:
            plot.leads = goal_shown(system, series) in goals_of(shown)
            yield plot
    for metric in dict.fromkeys(each.goal.metric for each in series):
        fitted = [s for s in series if s.goal.metric == metric and s.fit.has("b_knee")]
        if fitted and not system.table:
            yield _knee_against_target(system, fitted, _suffix(metric))


def trade_offs(system: System, series: list[Series]) -> Iterator[Plot]:
    for suffix, shown in _groups(series):
        if any(each.reached for each in shown):
            yield _trade_off(system, shown, suffix)


def _suffix(metric: str) -> str:
    return f"-{metric}" if metric in ("error", *ABSOLUTE) else ""


def _groups(series: list[Series]) -> Iterator[tuple[str, list[Series]]]:
    """One method's targets share a figure. Several methods get one a target, tightest first."""
    for metric in dict.fromkeys(each.goal.metric for each in series):
        shown = [each for each in series if each.goal.metric == metric]
        if len(methods_of(shown)) == 1:
            yield _suffix(metric), shown
        else:
            for goal in reversed(goals_of(shown)):
                yield _suffix(metric), [each for each in shown if each.goal == goal]


def _steps(system: System, series: list[Series], suffix: str) -> Plot:
    caption = f"Steps that bring {_goals(series)}. " + _lesson(
        series,
        "While the points fall in a straight line, twice the batch takes half the steps; where "
        "they level off, more rows buy little.",
    )
    if any(_has_curve(each, power=0) for each in series):
        tuning = (
            "Each batch has its fewest steps" if system.table else "Alpha is tuned for each batch"
        )
        caption += (
            f" {tuning}, and the curve is the fit steps_min · (1 + b_knee / batch): at b_knee a "
            "run takes twice the fewest steps."
        )
    if strays := methods_of(each for each in series if each.strays):
        whose = "" if system.plain else f" of {words.listing(strays)}"
        caption += f" Where the steps{whose} do not follow the fitted form, they are only joined."
    if any(point.has("steps_low") for each in series for point in each.points):
        caption += " Bars are 95% intervals."
    plot = Plot(f"steps-against-batch{suffix}", "Steps to the target against the batch", caption)
    return _draw(plot.frame("batch", "steps to the target", "doubling"), system, series, power=0)


def _rows(system: System, series: list[Series], suffix: str) -> Plot:
    plot = Plot(
        f"rows-against-batch{suffix}",
        "Rows seen against the batch",
        "The same runs by their work, which is the rows of all their steps. "
        + _lesson(
            series,
            "Where the points lie level, a larger batch wastes nothing and can be spread over "
            "ranks; where they climb, the extra rows are mostly wasted.",
        ),
    )
    plot.epoch = system.epoch("y")
    return _draw(
        plot.frame("batch", "rows seen to the target", "doubling"), system, series, power=1
    )


def _trade_off(system: System, series: list[Series], suffix: str) -> Plot:
    plot = Plot(
        f"steps-against-rows{suffix}",
        "Steps against rows seen",
        f"McCandlish's trade-off between time and work, for bringing {_goals(series)}. Each point "
        "is a batch. "
        + _lesson(
            series,
            "The smallest is at the top left, and the corner is the critical batch. A curve that "
            "lies below and to the left of another is better on both counts.",
        ),
    ).frame("rows seen to the target", "steps to the target")
    plot.epoch = system.epoch("x")
    for each, look in zip(series, _looks(system, series), strict=True):
        if each.reached:
            plot.points(each.rows, each.steps, _label(system, each, series), **look | _joined(each))
    _name_target(plot, series)
    return plot


def _lesson(series: list[Series], of_tuned: str) -> str:
    """Only with its best alpha does a batch show what it is worth."""
    alphas = dict.fromkeys(each.alpha for each in series if each.alpha not in ("", "best"))
    if not alphas:
        return of_tuned
    doubt = (
        f"Alpha {words.listing(alphas)} {'is' if len(alphas) == 1 else 'are'} not tuned for each "
        "batch, so a batch that does poorly there may only need another alpha."
    )
    return f"{of_tuned} {doubt}" if any(each.fit for each in series) else doubt


def _goals(series: list[Series]) -> str:
    return goals_in_words(goals_of(series))


def _name_target(plot: Plot, series: list[Series]) -> None:
    if len(methods_of(series)) > 1:
        plot.legend_title = f"target {series[0].goal.amount}"
        plot.title += f", {plot.legend_title}"
    if (metric := series[0].goal.metric) in ABSOLUTE:
        plot.legend_title = f"{metric_name(metric)}, {plot.legend_title}".removesuffix(", ")


def _label(system: System, one: Series, series: list[Series]) -> str:
    label = one.label(series, not system.plain)
    several = len(goals_of(series)) > 1
    return f"target {one.goal.amount}, {label}" if several else label


def _joined(series: Series) -> dict[str, Any]:
    return {"linestyle": "--" if series.predicted else "-", "linewidth": 1}


def _has_curve(series: Series, power: int) -> bool:
    return series.fit.has("b_knee") and not series.strays and not (power and grows(series.method))


def _factor(series: Series, power: int) -> Array:
    """From steps to what is drawn. No factor gives the rows of a growing batch."""
    return series.batches**power * (np.nan if power and grows(series.method) else 1)


def _draw(plot: Plot, system: System, series: list[Series], power: int) -> Plot:
    """Steps at a `power` of 0, and rows seen at 1."""
    looks = _looks(system, series)
    for each, look in zip(series, looks, strict=True):
        line = {} if _has_curve(each, power) else _joined(each)
        values = each.rows if power else each.steps
        plot.points(each.batches, values, _label(system, each, series), **look | line)
        low, high = (column(each.points, f"steps_{end}") for end in ("low", "high"))
        factor = _factor(each, power)
        plot.intervals(each.batches, low * factor, high * factor, look["color"])
        if _has_curve(each, power):
            _draw_fit(plot, each, look["color"], power)
    if len(methods_of(series)) <= FEW_METHODS:
        _mark_critical_batches(plot, system, series, looks)
        _draw_expected(plot, series, looks, power)
    _draw_failures(plot, series, looks)
    _name_target(plot, series)
    if any(grows(each.method) for each in series):
        plot.caption += " A batch that grows stands at its first size."
    return plot


def _mark_critical_batches(
    plot: Plot, system: System, series: list[Series], looks: list[dict[str, Any]]
) -> None:
    methods = methods_of(series)
    marked = set()
    for each, look in zip(series, looks, strict=True):
        if each.fit.has("b_knee") and (each.method, each.goal) not in marked:
            marked.add((each.method, each.goal))
            knee = each.fit.number("b_knee")
            name = "estimated b_knee" if each.how == "estimated" else "b_knee"
            plot.mark(knee, f"{name} {each.knee_amount()}", look["color"])
    if len(methods) == 1:
        b_c = series[0].b_c(system)
        name = "b_c" if methods == [PLAIN] else "preconditioned b_c"
        plot.mark(b_c, f"{name} {words.number(b_c)}", BLACK)


def _looks(system: System, series: list[Series]) -> list[dict[str, Any]]:
    """A colour for each method, else each target, else each series. Predictions are hollow."""
    goals, looks = goals_of(series), []
    for index, each in enumerate(series):
        look = style(index)
        if len(methods_of(series)) > 1:
            kin = [s for s in series if (s.method, s.predicted) == (each.method, each.predicted)]
            place = system.methods.index(each.method)
            look = style(place) | {"marker": style(place + 2 * kin.index(each))["marker"]}
        elif len(goals) > 1:
            place = [other for other in series if other.goal == each.goal].index(each)
            look = style(goals.index(each.goal)) | {"marker": style(place)["marker"]}
        looks.append(look | (HOLLOW if each.predicted else {}))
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
    predicted = {(each.method, each.goal) for each in series if each.predicted and each.fit}
    hollow: dict[str, Any] = {
        "marker": "s",
        "markersize": 7.5,
        "markerfacecolor": "none",
        "markeredgewidth": 0.7,
        "linestyle": "none",
    }
    drawn = []
    for each, look in zip(series, looks, strict=True):
        expected = column(each.points, "predicted_steps") * _factor(each, power)
        if each.fit and (each.method, each.goal) not in predicted and np.isfinite(expected).any():
            plot.line(each.batches, expected, color=look["color"], **hollow)
            drawn.append(each.fit)
    if drawn:
        plot.key(f"{prediction_word(*drawn)} at that alpha", **hollow)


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
    if rows:
        fates = {"are unfinished" if each == "stopped" else "did not get there" for each in seen}
        plot.caption += f" Batches marked along the top {' or '.join(sorted(fates))}."
        low, high = plot.axes.get_ylim()
        plot.axes.set_ylim(top=high * (high / low) ** min(0.07 * rows, 0.7))


def _failure(point: Node) -> str:
    return point.text("outcome") if point.text("outcome") in FAILURE_MARKERS else "stopped"


def _knee_against_target(system: System, fitted: list[Series], suffix: str) -> Plot:
    metric = fitted[0].goal.metric
    meaning = "" if metric in ABSOLUTE else "share of the starting "
    plot = Plot(
        f"knee-against-target{suffix}",
        "The critical batch against the target",
        "b_knee for each target, tighter to the right. Where it climbs, a longer run can use a "
        "larger batch and so more ranks.",
    ).frame(
        f"target ({meaning}{metric_name(metric)})",
        "critical batch",
        "linear" if rises(metric) else "log",
    )
    if not all(each.predicted for each in fitted):
        plot.caption += " A measurement's bar is its 95% interval."
    if any(each.predicted for each in fitted):
        plot.caption += " A prediction's bar shows only what the fit allows."
    families: dict[str, list[Series]] = {}
    for each in fitted:
        families.setdefault(each.label(fitted, not system.plain), []).append(each)
    firsts = [family[0] for family in families.values()]
    looks = _looks(system, [replace(each, goal=fitted[0].goal) for each in firsts])
    for (label, family), look in zip(families.items(), looks, strict=True):
        fits = [each.fit for each in family]
        targets, dashes = column(fits, "target"), "--" if family[0].predicted else "-"
        plot.line(targets, column(fits, "b_knee"), label, zorder=3, linestyle=dashes, **look)
        plot.intervals(
            targets, column(fits, "b_knee_low"), column(fits, "b_knee_high"), look["color"]
        )
    if methods_of(fitted) == [PLAIN]:
        _draw_formulas(plot, system.stats)
    if plot.is_bare:
        return plot
    low, high = plot.axes.dataLim.intervalx
    if rises(metric):
        margin = 0.15 * (high - low) or 0.02
        plot.axes.set_xlim(low - margin, high + margin)
    else:
        margin = max((high / low) ** 0.15, 1.02) if metric in ABSOLUTE else 2.2
        plot.axes.set_xlim(high * margin, low / margin)
    return plot


def _draw_formulas(plot: Plot, stats: Node) -> None:
    plot.caption += " The level lines are the formulas, which know of no target."
    for index, (key, dashes) in enumerate(FORMULAS.items()):
        value = stats.number(key)
        colour = COLOURS[2 + index % 4] if index else BLACK
        plot.level(
            value, f"{key} {words.number(value)}", color=colour, linestyle=dashes, linewidth=1
        )
