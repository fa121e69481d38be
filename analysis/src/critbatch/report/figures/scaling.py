"""What a step costs on each number of ranks."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from critbatch import words
from critbatch.archive import Archive
from critbatch.methods import PLAIN, by_method
from critbatch.node import Node, column, grouped
from critbatch.plot import BLUE, ORANGE, PURPLE, Plot, shades, style
from critbatch.report.systems import System, origin, timing_caveat

PARTS = {
    "compute_seconds": ("compute", BLUE),
    "wait_seconds": ("waiting for the slowest rank", ORANGE),
    "allreduce_seconds": ("allreduce", PURPLE),
}
MOST_BARS = 16


def figures(system: System) -> Iterator[Plot]:
    archives = system.scales()
    for archive in archives:
        scale = archive.root.child("scale")
        methods, weak = by_method(scale.items("points")), by_method(scale.items("weak_points"))
        for method, points in methods.items():
            plots = [_step_time(points, scale.child("model"))]
            if any(point.number("ranks") > 1 for point in points):  # one rank only computes
                plots.append(_time_split(points))
            if len(grouped(points, "ranks")) > 1:
                plots.append(_strong(points))
            if len(grouped(weak.get(method, []), "ranks")) > 1:
                plots.append(_weak(weak[method]))
            for plot in plots if list(methods) != [PLAIN] or not system.plain else []:
                name_method(plot, method)
            yield from labelled(plots, archive, archives, "scale")


def name_method(plot: Plot, method: str) -> None:
    plot.title += f", with {method}"
    plot.legend_title = f"{method}: {plot.legend_title}".removesuffix(": ")


def labelled(plots: list[Plot], archive: Archive, among: list[Archive], part: str) -> list[Plot]:
    """Says where timings come from, inside the image too, since it may travel without the page."""
    for plot in plots:
        plot.title += origin(archive, among, part)
        if caveat := timing_caveat(archive, part):
            plot.caption += f" {caveat}"
            plot.axes.set_xlabel(plot.axes.get_xlabel() + origin(archive, [], part))
    return plots


def _step_time(timed: list[Node], model: Node) -> Plot:
    plot = Plot(
        "step-time",
        "The time of a step",
        "On the level part a step costs the same whatever the batch, so rows are free; on the "
        "slope it costs by the row, and only there can more ranks help. Points are medians, with "
        "bars between the quartiles.",
    ).frame("batch", "seconds for a step", "doubling")
    by_ranks = grouped(timed, "ranks")
    colours = shades(len(by_ranks))
    for (ranks, points), colour in zip(by_ranks.items(), colours, strict=True):
        points.sort(key=lambda point: point.number("batch"))
        batch = column(points, "batch")
        plot.points(
            batch, column(points, "step_seconds"), words.whole(ranks), color=colour, markersize=4
        )
        plot.intervals(
            batch, column(points, "step_seconds_low"), column(points, "step_seconds_high"), colour
        )
        plot.line(batch, column(points, "model_seconds"), color=colour, linewidth=1)
    if model.has("misfit"):
        misfit = words.percent(model.number("misfit"))
        plot.caption += f" Lines are the cost model, whose typical misfit is {misfit}."
    plot.legend_title = "ranks"
    return plot


def _spread(values: list[float], most: int) -> list[float]:
    """At most `most` of the values, evenly spaced, with the last among them."""
    stride = max(1, math.ceil(len(values) / most))
    return values[::-stride][::-1]


def _time_split(points: list[Node]) -> Plot:
    plot = Plot(
        "time-split",
        "Where a step's time goes",
        "Only the compute shrinks as ranks are added. Once waiting and the allreduce take most of "
        "a bar, that batch is too small for that many ranks.",
    ).frame("ranks", "share of a step, %", "linear", "linear")
    ranks = _spread(list(grouped(points, "ranks")), 5)
    by_batch = grouped(points, "batch")
    batches = _spread(list(by_batch), min(4, MOST_BARS // max(len(ranks), 1)))
    places, shown = [], []
    for group, batch in enumerate(batches):
        left = group * (len(ranks) + 0.7)
        bars = [point for point in by_batch[batch] if point.number("ranks") in ranks]
        places += [left + ranks.index(point.number("ranks")) for point in bars]
        shown += bars
        plot.axes.text(
            left + (len(ranks) - 1) / 2, 102, f"batch {batch:.0f}", ha="center", fontsize=8
        )
    bottom = np.zeros(len(shown))
    for key, (label, colour) in PARTS.items():
        share = np.nan_to_num(100 * column(shown, key) / column(shown, "step_seconds"))
        plot.axes.bar(
            places, share, 0.85, bottom, label=label, color=colour, edgecolor="white", linewidth=0.5
        )
        bottom += share
    plot.axes.set_xticks(places, [f"{point.number('ranks'):.0f}" for point in shown], fontsize=8)
    plot.axes.set_ylim(0, 100)
    plot.axes.margins(x=max(0.03, 1 / len(points) ** 2))  # or a lone bar fills the figure
    plot.axes.grid(False)
    return plot


def _strong(points: list[Node]) -> Plot:
    plot = Plot(
        "strong-scaling",
        "Strong scaling of a step",
        "The speed-up of one step at a fixed batch. The larger the batch, the longer it follows "
        "the ideal line; below 1, the added ranks slow the step down.",
    ).frame("ranks", "speed-up of a step", "doubling")
    by_batch = grouped(points, "batch")
    batches = _spread(list(by_batch), 6)
    for batch, colour in zip(batches, shades(len(batches)), strict=True):
        own = by_batch[batch]
        plot.line(
            column(own, "ranks"),
            column(own, "speedup"),
            words.whole(batch),
            color=colour,
            marker="o",
        )
    ideal(plot, points)
    plot.legend_title = "batch"
    return plot


def ideal(plot: Plot, points: list[Node]) -> None:
    """The line of a speed-up in proportion to the ranks."""
    ranks = np.array(list(grouped(points, "ranks")))
    plot.line(ranks, ranks / ranks[0], "ideal", color="#b5b5b5", linewidth=0.9, zorder=1.9)


def _weak(points: list[Node]) -> Plot:
    plot = Plot(
        "weak-scaling",
        "Weak scaling of a step",
        "The batch grows with the ranks, so each keeps the same work. What is lost from 100% goes "
        "to the allreduce, to uneven shares and to ranks that compete for memory.",
    ).frame("ranks", "efficiency of a step, %", "doubling", "linear")
    for index, (rows, own) in enumerate(grouped(points, "rows_per_rank").items()):
        plot.line(
            column(own, "ranks"), 100 * column(own, "efficiency"), words.whole(rows), **style(index)
        )
    plot.axes.set_ylim(bottom=0)
    plot.legend_title = "rows for each rank"
    return plot
