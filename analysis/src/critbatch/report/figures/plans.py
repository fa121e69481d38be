"""From steps to seconds: which figures a system's plans get, and what each must say it rests on."""

from __future__ import annotations

from collections.abc import Iterator

from critbatch.archive import Archive
from critbatch.plot import Plot
from critbatch.report.figures import ranks
from critbatch.report.figures.scaling import labelled
from critbatch.report.figures.time_grid import time_to_target
from critbatch.report.series import Goal, goal_of
from critbatch.report.systems import System, estimate_note, timing_caveat

MOST_PANELS = 4


def figures(system: System) -> Iterator[Plot]:
    archives = system.plans()
    on_ranks = [each for each in archives if len(each.root.child("plan").items("choices")) > 1]
    for group in _side_by_side(on_ranks):
        for plot in (ranks.speedup(system, group), ranks.core_hours(system, group)):
            plot.name += "-by-network"
            plot.title += ", on each network"
            caveats = (timing_caveat(archive, "plan") for archive in group)
            plot.caption = " ".join([plot.caption, *filter(None, dict.fromkeys(caveats))])
            yield _with_estimates(plot, group)
    for archive in archives:
        plan, plots = archive.root.child("plan"), []
        if archive in on_ranks:
            plots += [ranks.speedup(system, [archive]), ranks.core_hours(system, [archive])]
        if plan.child("grid").numbers("seconds").size:
            plots.append(time_to_target(plan, named=not system.plain))
        if archive in on_ranks:
            plots.append(ranks.efficiency(system, archive))
        plots = [_with_estimates(plot, [archive]) for plot in plots]
        yield from labelled(plots, archive, archives, "plan")


def _side_by_side(archives: list[Archive]) -> Iterator[list[Archive]]:
    """Plans for one goal, in groups of even size."""
    by_goal: dict[Goal, list[Archive]] = {}
    for archive in archives:
        by_goal.setdefault(goal_of(archive.root.child("plan")), []).append(archive)
    for alike in by_goal.values():
        count = len(alike)
        groups = -(-count // MOST_PANELS) if count > 1 else 0
        yield from (alike[i * count // groups : (i + 1) * count // groups] for i in range(groups))


def _with_estimates(plot: Plot, archives: list[Archive]) -> Plot:
    # The grid of times is of the plan's own method.
    if note := estimate_note(*archives, only_chosen=plot.name == "time-to-target"):
        plot.title += f", from {note}"
        plot.legend_title = f"{note}; {plot.legend_title}".removesuffix("; ")
    return plot
