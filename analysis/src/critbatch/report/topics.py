"""Which figures a system gets, under which names, and which of them lead."""

from __future__ import annotations

import itertools
import re
from collections import Counter

from critbatch.methods import PLAIN
from critbatch.plot import Plot
from critbatch.report.answer import fits_of, main_goal
from critbatch.report.figures import batches, noise, plans, scaling, theory, trajectories
from critbatch.report.series import Series
from critbatch.report.systems import System

# The starts of names, best first.
LEADING = (
    "speedup",
    "steps-against-batch",
    "rows-against-batch",
    ".*-against-steps",
    "gain-against-batch",
    "spectrum",
    "step-time",
)


def topics_of(system: System, series: list[Series]) -> dict[str, list[Plot]]:
    """By heading, each with a name of its own. Those with nothing to show are left out."""
    plain = fits_of(series, PLAIN, main_goal(system, series))
    topics = {
        "What a larger batch buys": [
            *batches.figures(system, series),
            *batches.trade_offs(system, series),
        ],
        "From batch size to ranks": [*plans.figures(system)],
        "The cost of a step": [*scaling.figures(system)],
        "Step sizes and theory": [*theory.figures(system, plain[-1] if plain else None)],
        "The noise scale": [*noise.figures(system, series)],
        "Trajectories": [*trajectories.figures(system, series)],
    }
    # Numbered first, so that a figure's name does not depend on whether another is left out.
    uses: Counter[str] = Counter()
    for plots in topics.values():
        for plot in plots:
            uses[plot.name] += 1
            plot.name += f"-{uses[plot.name]}" if uses[plot.name] > 1 else ""
    return {topic: [p for p in plots if not p.is_bare] for topic, plots in topics.items()}


def leading(plots: list[Plot]) -> list[Plot]:
    """Those for the first screen. A row of panels fills it alone."""
    chosen: list[Plot] = []
    for kind in LEADING:
        found = (plot for plot in plots if re.match(kind, plot.name) and plot.leads)
        chosen += itertools.islice(found, 1)
    if chosen and len(chosen[0].panels) > 1:
        return chosen[:1]
    return chosen[:2]
