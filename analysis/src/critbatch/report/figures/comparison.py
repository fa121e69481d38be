"""Several systems in one figure, at their common target."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from critbatch import words
from critbatch.methods import PLAIN
from critbatch.node import column
from critbatch.plot import BLACK, GREY, Plot, shades, style
from critbatch.report.series import Series
from critbatch.report.side_by_side import FEW_SYSTEMS, Member, SideBySide, named

LESSONS = {
    "b_c": "On the line, the formula is right about the whole run; above it, the run can use a "
    "larger batch than the formula says.",
    "d_eff": "d_eff depends on the spectrum alone, so what lifts a point above the line is a "
    "tight target, noise in y, or rows of uneven size.",
}
MOST_SHADES_NAMED = 12


def figures(compared: SideBySide) -> list[Plot]:
    """The one that says most comes first."""
    plots = [*_knee(compared), *_steps(compared), *_against_formulas(compared), *_spectra(compared)]
    return [plot for plot in plots if not plot.is_bare]


def _knee(compared: SideBySide) -> Iterator[Plot]:
    name = compared.variation.against
    placed = [each for each in compared.members if math.isfinite(each.value)]
    if not placed:
        return
    low, high = placed[0].value, placed[-1].value
    plot = Plot("knee", f"The critical batch against {name}")
    plot.frame(name, "critical batch", "log" if 0 < 8 * low <= high else "linear")
    groups: dict[str, list[Member]] = {}
    for member in placed:
        groups.setdefault(compared.variation.curve(member.system), []).append(member)
    if len(groups) > FEW_SYSTEMS:
        groups = {"": placed}
    _draw_knees(plot, compared, groups)
    if plot.is_bare or len(groups) == 1:
        _draw_formula(plot, compared, groups)
    if along := compared.variation.confounded:
        plot.caption += f" Along with {name}, the systems differ in {words.listing(along)}."
    if lacking := [m for m in compared.members if math.isnan(m.value)]:
        plot.caption += f" There is no number for {name} in {named(lacking)}."
    plot.caption = plot.caption.strip()
    yield plot


def _draw_knees(plot: Plot, compared: SideBySide, groups: dict[str, list[Member]]) -> None:
    curves: dict[tuple[str, str], dict[str, list[tuple[float, Series]]]] = {}
    for method in compared.methods:
        for group, members in groups.items():
            for member in (each for each in members if each.goal == compared.goal):
                for fit in (member.fit(method, predicted) for predicted in (False, True)):
                    if fit and fit.fit.has("b_knee"):
                        own = curves.setdefault((method, group), {})
                        own.setdefault(fit.how, []).append((member.value, fit))
    if not curves or not compared.goal:
        return
    kinds = sorted({how for own in curves.values() for how in own})
    methods = list(dict.fromkeys(method for method, _ in curves))
    for index, ((method, group), own) in enumerate(curves.items()):
        for how, points in own.items():
            x, fits = [value for value, _ in points], [series.fit for _, series in points]
            names = [method * (len(methods) > 1), group, how * (len(kinds) > 1)]
            look = _joined(style(index), x, dashed=how != "measured")
            plot.line(x, column(fits, "b_knee"), ", ".join(filter(None, names)) or "b_knee", **look)
            ends = column(fits, "b_knee_low"), column(fits, "b_knee_high")
            plot.intervals(x, *ends, look["color"])
    shared = [each[0] for each in ([] if compared.plain else methods, kinds) if len(each) == 1]
    plot.legend_title = ", ".join([*shared, _target(compared)])
    plot.caption = f"b_knee for bringing {compared.goal}."
    drawn = {series.archive for own in curves.values() for ps in own.values() for _, series in ps}
    absent = [m for own in groups.values() for m in own if drawn.isdisjoint(m.system.archives)]
    if apart := [each for each in absent if each.goal not in (None, compared.goal)]:
        plot.caption += f" Left out for having another target: {named(apart)}."
    if unfound := [each for each in absent if each.goal in (None, compared.goal)]:
        plot.caption += f" None was found for {named(unfound)}."
    plot.caption += _bars(kinds)


def _draw_formula(plot: Plot, compared: SideBySide, groups: dict[str, list[Member]]) -> None:
    if compared.methods and PLAIN not in compared.methods:
        return
    name = "b_c" if compared.plain else "b_c of plain SGD"
    for index, (group, members) in enumerate(groups.items()):
        x = [each.value for each in members]
        look = {"color": BLACK, "marker": "."} if len(groups) == 1 else style(index)
        b_c = column([each.system.stats for each in members], "b_c")
        if np.isfinite(b_c).any():
            plot.line(
                x, b_c, f"{name}, {group}".removesuffix(", "), linewidth=1, **_joined(look, x)
            )
    if any(each.system.stats for each in compared.members):
        plot.caption += " b_c is the formula for a single step, which knows of no target."


def _joined(look: dict[str, Any], x: list[float], dashed: bool = False) -> dict[str, Any]:
    """Points are joined only where each has its own place along the axis."""
    line = "none" if len(set(x)) < len(x) else "--" if dashed else "-"
    return look | {"linestyle": line} | ({"markerfacecolor": "none"} if dashed else {})


def _bars(kinds: list[str]) -> str:
    measured = " A measurement's bar is its 95% interval." if "measured" in kinds else ""
    others = [how for how in kinds if how != "measured"]
    hollow = (
        f" Hollow points are {' or '.join(others)}, and their bars show only what the fit allows."
    )
    return measured + (hollow if others else "")


def _target(compared: SideBySide) -> str:
    return f"target: {compared.goal.brief}" if compared.goal else ""


def _keys(compared: SideBySide, plot: Plot, notes: dict[str, str]) -> dict[str, dict[str, Any]]:
    """The label and look of each system that has a note, by its letter.

    A large family has a shade for each value, and its legend names those.
    """
    members = [each for each in compared.members if each.system.letter in notes]
    values = sorted({each.value for each in compared.members if math.isfinite(each.value)})
    shaded = compared.is_large and bool(values)
    colours = dict(zip(values, shades(len(values)), strict=True)) if shaded else {}
    keys = {}
    for member in members:
        letter = member.system.letter
        if shaded:
            colour = colours.get(member.value, GREY)
            keys[letter] = {"color": colour, "marker": "o", "markersize": 3, "linewidth": 1}
        else:
            label = (letter if compared.is_large else member.label) + notes[letter]
            keys[letter] = style(compared.members.index(member)) | {"label": label}
    if shaded:
        stride = math.ceil(len(values) / MOST_SHADES_NAMED)
        for value, colour in list(colours.items())[::stride]:
            plot.key(words.number(value, 6), color=colour, linewidth=3)
        plot.legend_title = f"{plot.legend_title}; by {compared.variation.against}".lstrip("; ")
    return keys


def _comparable(compared: SideBySide) -> list[Member]:
    """A large family's legend cannot tell which system has another target."""
    return [m for m in compared.members if m.goal == compared.goal or not compared.is_large]


def _note(compared: SideBySide, series: Series, method: str) -> str:
    """What sets a system's curve apart from what the legend's title says."""
    notes = [
        series.method * (series.method != method),
        series.goal.brief * (series.goal != compared.goal),
        f"alpha {series.alpha}" * bool(series.alpha),
        "estimated" * (series.how == "estimated"),
    ]
    return "".join(f", {note}" for note in notes if note)


def _against_formulas(compared: SideBySide) -> Iterator[Plot]:
    knees = [(m, k) for m in _comparable(compared) if (k := m.knee(PLAIN)) and m.system.stats]
    for key, lesson in LESSONS.items():
        x = column([member.system.stats for member, _ in knees], key)
        if len(set(map(words.number, x))) < 2:
            continue
        bars = _bars(sorted({knee.how for _, knee in knees}))
        plot = Plot(
            f"knee-against-{key}",
            f"b_knee against {key}",
            f"One point for each system.{bars} {lesson}",
        ).frame(key, "b_knee" if compared.plain else "b_knee of plain SGD")
        plot.legend_title = _target(compared)
        keys = _keys(compared, plot, {m.system.letter: _note(compared, k, PLAIN) for m, k in knees})
        for at, (member, knee) in zip(x, knees, strict=True):
            look = _joined(keys[member.system.letter], [], dashed=knee.predicted)
            look |= {"linestyle": "none", "markersize": 4 if compared.is_large else 7}
            plot.points(at, knee.fit.number("b_knee"), **look)
            ends = knee.fit.number("b_knee_low"), knee.fit.number("b_knee_high")
            plot.intervals(at, *ends, look["color"])
        span = np.array(plot.axes.get_xlim()) * [1 / 1.3, 1.6]
        plot.line(span, span, f"b_knee = {key}", color=GREY, linestyle="--", linewidth=1)
        plot.axes.set_xlim(*span)
        for at, (member, knee) in zip(x, knees, strict=True):
            if not compared.is_large:
                plot.name_points(at, knee.fit.number("b_knee"), [member.system.letter])
        yield plot


def _steps(compared: SideBySide) -> Iterator[Plot]:
    # Systems are best compared under one method, so take the one that most of them have.
    uses = Counter(method for each in compared.members for method in each.system.methods)
    method = max(uses, key=uses.__getitem__, default=PLAIN)
    curves = {}
    for member in _comparable(compared):
        own = [each for each in member.series if len(each.reached) > 1 and each.goal == member.goal]
        if own := [s for s in own if not (compared.is_large and (s.method != method or s.alpha))]:
            best = max(own, key=lambda s: (bool(s.fit), s.method == method, not s.predicted))
            curves[member.system.letter] = best
    if len(curves) < 2:
        return
    plot = Plot(
        "steps-against-batch",
        "Steps against the batch, side by side",
        "A curve for each system. The later it levels off, the larger the batch that the system "
        "can use." + " Dashed curves are predicted." * any(s.predicted for s in curves.values()),
    ).frame("batch", "steps to the target", "doubling")
    plot.legend_title = ("" if compared.plain else f"{method}, ") + _target(compared)
    notes = {letter: _note(compared, each, method) for letter, each in curves.items()}
    for letter, look in _keys(compared, plot, notes).items():
        each = curves[letter]
        plot.line(each.batches, each.steps, **_joined(look, [], dashed=each.predicted))
    yield plot


def _spectra(compared: SideBySide) -> Iterator[Plot]:
    spectra = {
        each.system.letter: values / values[0]
        for each in compared.members
        if (values := each.system.stats.numbers("eigenvalues")).size
    }
    if len({values.tobytes() for values in spectra.values()}) < 2:
        return
    plot = Plot(
        "spectrum",
        "Spectra, side by side",
        "Eigenvalues of H over the largest. A flatter spectrum has a larger d_eff, and so a "
        "larger b_c.",
    ).frame("position, largest first", "eigenvalue over the largest")
    for letter, look in _keys(compared, plot, dict.fromkeys(spectra, "")).items():
        plot.line(np.arange(1, len(spectra[letter]) + 1), spectra[letter], markevery=0.15, **look)
    yield plot
