"""The time to the target over batches and ranks, for the plan's method."""

from __future__ import annotations

import math

import matplotlib
import numpy as np
from matplotlib.colors import BoundaryNorm
from matplotlib.patheffects import withStroke

from critbatch import words
from critbatch.methods import PLAIN, method_of
from critbatch.node import Array, Node, column
from critbatch.plot import BLACK, BLUE, CHOSEN, GREY, RED, Plot, shades
from critbatch.report.figures.scaling import name_method
from critbatch.report.plans import rivals
from critbatch.report.series import goal_of

# More lines than this pile up where the batch is small, and their colours run together.
MOST_LINES = 5
# Of the heat map, as multiples of the least time. They lie closest where the choice is made.
LEVELS = (1, 1.2, 1.5, 2, 3, 5, 10, 30, 100, 1000)


def time_to_target(plan: Node, named: bool) -> Plot:
    plot = Plot(
        "time-to-target",
        "Time to the target over batch and ranks",
        f"The planned time that brings {goal_of(plan)}: steps × the time of a step. Each rank "
        "count has a best batch, between too many steps and too many wasted rows. The star is the "
        "recommendation, which weighs the cost as well.",
    )
    grid, method = plan.child("grid"), method_of(plan)
    is_map = len(grid.numbers("ranks")) > MOST_LINES
    (_heat_map if is_map else _lines)(plot, grid)
    height = "ranks" if is_map else "seconds"
    choices = rivals(plan).get(method, plan).items("choices")
    look = {"color": BLACK, "markerfacecolor": "white", "markersize": 4.5}
    plot.points(column(choices, "batch"), column(choices, height), "best batch", **look)
    plot.points(plan.number("batch"), plan.number(height), "to use", **CHOSEN)
    # The formula says nothing of a method other than plain SGD.
    marks = {"b_c": BLACK} if method == PLAIN else {}
    for name, colour in (marks | {"b_knee": RED if is_map else BLUE}).items():
        plot.mark(plan.number(name), f"{name} {words.number(plan.number(name))}", colour)
    if named:
        name_method(plot, method)
    return plot


def _extrapolated(grid: Node) -> Array:
    """1 or 0 for each cell. A released plan does not say."""
    marks = grid.numbers("extrapolated")
    return marks if marks.size else np.zeros_like(grid.numbers("seconds"))


def _lines(plot: Plot, grid: Node) -> None:
    plot.frame("batch", "seconds to the target", "doubling")
    plot.legend_title = "ranks"
    counts, batches = grid.numbers("ranks"), grid.numbers("batch")
    for ranks, seconds, beyond, colour in zip(
        counts, grid.numbers("seconds"), _extrapolated(grid), shades(len(counts)), strict=True
    ):
        plot.curve(batches, seconds, beyond == 1, words.whole(ranks), color=colour)


def _heat_map(plot: Plot, grid: Node) -> None:
    plot.frame("batch", "ranks", "doubling", "doubling")
    seconds, beyond = grid.numbers("seconds"), _extrapolated(grid) == 1
    x, y = _edges(grid.numbers("batch")), _edges(grid.numbers("ranks"))
    levels = np.nanmin(seconds) * np.array(LEVELS)
    levels = levels[: max(2, np.searchsorted(levels, np.nanmax(seconds)) + 1)]
    colours = matplotlib.colormaps["viridis_r"]
    norm = BoundaryNorm(
        levels, colours.N, extend="max" if np.nanmax(seconds) > levels[-1] else "neither"
    )
    cells = plot.axes.pcolormesh(x, y, seconds, cmap=colours, norm=norm)
    plot.colour_bar(cells, {level: words.duration(level) for level in levels})
    plot.axes.grid(False)
    if beyond.any():
        rows, columns = np.nonzero(beyond)
        look = {"marker": (2, 0, -45), "markersize": 6, "markeredgewidth": 0.7, "zorder": 2}
        batches, ranks = grid.numbers("batch")[columns], grid.numbers("ranks")[rows]
        rim = [withStroke(linewidth=2, foreground="white")]  # for the dark cells
        plot.points(batches, ranks, "extrapolated", color=GREY, path_effects=rim, **look)


def _edges(centres: Array) -> Array:
    """Of the cells around them, on a logarithmic axis."""
    outer = math.sqrt(2)
    return np.array([centres[0] / outer, *np.sqrt(centres[1:] * centres[:-1]), centres[-1] * outer])
