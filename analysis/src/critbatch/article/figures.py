"""Formulas as lines, and simulations as points with two standard errors on each side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from critbatch.article.simulation import Estimate, Simulation, Simulations, error
from critbatch.node import column
from critbatch.plot import BLACK, BLUE, GREY, RED, Plot, style
from critbatch.words import number


def figures(simulations: Simulations) -> Iterator[Plot]:
    yield _one_step(simulations["one-step"])
    yield _gain(simulations["gain"])
    yield _critical_batch(simulations.spectra())
    yield _one_dimension(simulations["line"], simulations["line-full"])
    yield _held(simulations["held"])
    yield _heavy_tails(simulations["heavy"])


def _simulated(
    plot: Plot, x: ArrayLike, estimates: Sequence[Estimate], label: str, index: int
) -> None:
    values = np.array([each.value for each in estimates])
    spread = 2 * np.array([each.stderr for each in estimates])
    plot.points(x, values, label, **style(index))
    plot.intervals(x, values - spread, values + spread, style(index)["color"])


def _parabola(plot: Plot, own: Simulation, batch: float, index: int, full: bool = False) -> None:
    runs = own.runs[batch]
    alphas = column(runs, "alpha")
    _simulated(
        plot,
        alphas,
        [error(run) for run in runs],
        "full batch" if full else f"batch {batch:g}",
        index,
    )
    dense = np.linspace(0, alphas.max(), 200)
    formula = own.error_formula(1e15 if full else batch, dense)
    plot.line(dense, formula, color=style(index)["color"], linewidth=1)


def _one_step(own: Simulation) -> Plot:
    plot = Plot("one-step", "The error after one step against alpha")
    plot.frame("alpha", "error after one step", "linear", "linear")
    for index, batch in enumerate(own.runs):
        _parabola(plot, own, batch, index)
    dense = np.linspace(0, 0.05, 20)
    plot.line(
        dense,
        own.error_formula(4, dense, literal=True),
        "formula without 1/d",
        color=BLACK,
        linestyle="--",
        linewidth=1,
    )
    plot.key("formula with 1/d", linewidth=1)
    plot.axes.set_ylim(0.79, 1.09)
    return plot


def _gain(own: Simulation) -> Plot:
    plot = Plot("gain", "The gain against the batch").frame("batch", "gain", "doubling", "linear")
    batches = list(own.runs)
    plot.line(
        batches,
        [own.formula("gain", batch) for batch in batches],
        "formula",
        color=BLUE,
        linewidth=1,
    )
    _simulated(plot, batches, [own.gain(batch) for batch in batches], "simulated", 0)
    plot.level(own.stats.number("d_eff"), "d_eff", linestyle="--")
    plot.level(own.stats.number("d_eff") / 2, "d_eff / 2", color=RED, linestyle="-.", linewidth=0.8)
    for key, colour in (("b_half", RED), ("b_c", BLACK)):
        plot.mark(own.stats.number(key), f"{key} {number(own.stats.number(key))}", colour)
    plot.axes.set_ylim(bottom=0)
    return plot


def _critical_batch(spectra: list[Simulation]) -> Plot:
    plot = Plot("critical-batch", "b_c against d_eff for Gaussian rows").frame("d_eff", "b_c")
    d_eff = [own.population_d_eff() for own in spectra]
    dense = np.geomspace(1, max(d_eff, default=1) * 1.2, 60)
    plot.line(dense, dense + 3, "d_eff + 3", color=BLUE, linewidth=1)
    plot.line(dense, dense, "d_eff", color=GREY, linestyle="--", linewidth=1)
    _simulated(plot, d_eff, [own.critical_batch() for own in spectra], "simulated", 0)
    return plot


def _one_dimension(own: Simulation, full: Simulation) -> Plot:
    plot = Plot("one-dimension", "One step in one dimension")
    plot.frame("alpha", "error after one step", "linear", "linear")
    for index, batch in enumerate(own.runs):
        _parabola(plot, own, batch, index)
    _parabola(plot, full, full.largest_batch, len(own.runs), full=True)
    plot.mark(1 / 3, "1/3", BLUE)
    plot.mark(1, "1", style(len(own.runs))["color"])
    plot.axes.set_ylim(-0.05, 1.4)
    return plot


def _held(own: Simulation) -> Plot:
    plot = Plot("held-constant", "alpha_article and alpha_safe, held constant")
    plot.frame("full-batch steps", "error", "linear")
    for index, run in zip((1, 0), own.runs[own.largest_batch], strict=True):
        steps, alpha = run.numbers("step"), run.number("alpha")
        reach = number(alpha * own.stats.number("lambda_max"))
        label = f"alpha_{run.text('alpha_rule')}: αλ₁ = {reach}"
        _simulated(plot, steps, [error(run, point) for point in range(len(steps))], label, index)
        plot.line(
            steps, own.descent_formula(alpha, steps), color=style(index)["color"], linewidth=1
        )
    return plot


def _heavy_tails(own: Simulation) -> Plot:
    plot = Plot("heavy-tails", "The best alpha on heavy-tailed rows")
    plot.frame("batch", "best alpha for one step", "doubling")
    batches = list(own.runs)
    formula = [own.formula("alpha_article", batch) for batch in batches]
    plot.line(batches, formula, "formula", color=BLUE, linewidth=1)
    alphas = [own.best_alpha(batch) for batch in batches]
    _simulated(plot, batches, alphas, "simulated", 0)
    limit = own.stats.number("mean_norm2") / own.stats.number("trace_h2")
    plot.level(limit, "full-batch step", linestyle="--")
    plot.level(limit / own.dimension, "full-batch step / d", color=RED, linestyle="-.")
    return plot
