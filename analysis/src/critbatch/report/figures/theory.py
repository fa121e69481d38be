"""What follows from the data alone: step sizes, the gain of one step, and the spectrum."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from critbatch import words
from critbatch.methods import PLAIN, method_of
from critbatch.node import Node, column
from critbatch.plot import BLACK, BLUE, GREEN, GREY, ORANGE, RED, Plot
from critbatch.report.series import Series
from critbatch.report.systems import System


def figures(system: System, tuned: Series | None) -> Iterator[Plot]:
    if batches := system.batches():
        for plot in (_alphas(system, batches, tuned), _gain(system, batches)):
            if not system.plain:
                plot.title += ", for plain SGD"
                plot.legend_title = "plain SGD"
            yield plot
    if system.stats.numbers("eigenvalues").size:
        yield _spectrum(system.stats)


def _alphas(system: System, batches: list[Node], tuned: Series | None) -> Plot:
    plot = Plot(
        "alpha-against-batch",
        "Step sizes against the batch",
        "alpha_article is best for the first step only, and alpha_safe never diverges. ",
    ).frame("batch", "alpha", "doubling")
    batch = column(batches, "batch")
    plot.line(
        batch,
        column(batches, "alpha_article"),
        "alpha_article",
        color=ORANGE,
        marker="^",
        markersize=4,
    )
    plot.line(
        batch, column(batches, "alpha_safe"), "alpha_safe", color=GREEN, marker="v", markersize=4
    )
    if tuned and tuned.reached:
        label = f"tuned for {tuned.goal.amount}"
        label += ", estimated" if tuned.how == "estimated" else ""
        plot.points(
            column(tuned.reached, "batch"), column(tuned.reached, "alpha"), label, color=BLUE
        )
    runs = [
        run
        for archive in system.archives
        if archive.command == "run"
        for run in archive.root.items("runs")
        if method_of(run) == PLAIN
    ]
    if diverged := [run for run in runs if run.text("outcome") == "diverged"]:
        plot.points(
            column(diverged, "batch"),
            column(diverged, "alpha"),
            "a run diverged",
            color=BLACK,
            marker="x",
            markersize=8,
        )
    if limited := [entry for entry in batches if entry.has("alpha_max")]:
        _shade_unstable(plot, limited, system.wide)
    elif system.plain:
        plot.caption += "--predict adds the stability limit alpha_max."
    if system.sampling in ("stratified", "shuffle"):
        plot.caption += (
            f" These are the figures of iid sampling, which stand in for {system.sampling}."
        )
    return plot


def _shade_unstable(plot: Plot, batches: list[Node], is_estimate: bool) -> None:
    batch, limit = column(batches, "batch"), column(batches, "alpha_max")
    label = "alpha_max, estimated" if is_estimate else "alpha_max"
    plot.line(batch, limit, label, color=RED, marker="s", markersize=3)
    bottom, top = plot.axes.get_ylim()
    top *= (top / bottom) ** 0.08
    x = batch if len(batch) > 1 else batch[0] * np.array([0.9, 1.1])
    plot.axes.fill_between(x, limit, top, color=RED, alpha=0.13, linewidth=0, label="unstable")
    plot.axes.set_ylim(bottom, top)
    over = int((column(batches, "alpha_article") > limit).sum())
    plot.caption += "Held constant, any alpha in the shaded region diverges; alpha_article " + (
        f"lies there for {over} of {words.counted(len(batches), 'batch', 'batches')}."
        if over
        else "stays clear of it here."
    )
    if is_estimate:
        plot.caption += " On a system this wide, the region's edge is only an estimate."


def _gain(system: System, batches: list[Node]) -> Plot:
    plot = Plot(
        "gain-against-batch",
        "The gain of one step",
        "The best single step removes the share gain / dimension of an error that is alike in all "
        "directions. The gain grows with the batch at first, and levels off at d_eff; under "
        "uniform sampling it is halfway there at b_half, two rows short of b_c.",
    ).frame("batch", "gain", "doubling", "linear")
    plot.line(
        column(batches, "batch"),
        column(batches, "gain"),
        "gain",
        color=BLUE,
        marker="o",
        markersize=4,
    )
    stats = system.stats
    plot.level(
        stats.number("d_eff"), f"d_eff {words.number(stats.number('d_eff'))}", linestyle="--"
    )
    if system.sampling != "row-norm":
        plot.mark(stats.number("b_c"), f"b_c {words.number(stats.number('b_c'))}", BLACK)
        plot.mark(stats.number("b_half"), f"b_half {words.number(stats.number('b_half'))}", GREY)
    plot.axes.set_ylim(0, plot.axes.get_ylim()[1] * 1.03)
    return plot


def _spectrum(stats: Node) -> Plot:
    values = stats.numbers("eigenvalues")
    plot = Plot(
        "spectrum",
        "The spectrum of H",
        "The steeper the fall, the fewer directions count: here d_eff = "
        f"{words.number(stats.number('d_eff'))} of {words.whole(len(values))}. The largest "
        "eigenvalue caps alpha, and the small ones set how long a tight target takes.",
    ).frame(
        "position, largest first",
        "eigenvalue of H = XᵀX / rows",
        "log" if len(values) > 20 else "doubling",
    )
    plot.line(
        np.arange(1, len(values) + 1),
        values,
        color=BLUE,
        marker="o" if len(values) <= 100 else "",
        markersize=3,
    )
    plot.mark(stats.number("d_eff"), f"d_eff {words.number(stats.number('d_eff'))}", BLACK)
    return plot
