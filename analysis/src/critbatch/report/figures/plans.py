"""From steps to seconds: which figures a system's plans get, and what each must say it rests on."""

from __future__ import annotations

from collections.abc import Iterator

from critbatch.archive import Archive
from critbatch.node import column
from critbatch.plot import Plot
from critbatch.report.figures import ranks
from critbatch.report.figures.scaling import labelled
from critbatch.report.figures.time_grid import time_to_target
from critbatch.report.plans import projected, timed_ranks
from critbatch.report.series import Goal, goal_of
from critbatch.report.systems import System, estimate_note, timing_caveat
from critbatch.words import counted

MOST_PANELS = 4


def figures(system: System) -> Iterator[Plot]:
    archives = system.plans()
    on_ranks = [each for each in archives if len(each.root.child("plan").items("choices")) > 1]
    for group in _side_by_side([each for each in on_ranks if not _is_part(each, on_ranks)]):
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
        for plot in plots:
            plot.leads = archive is system.widest_plan()
            _with_estimates(plot, [archive])
            if projected(archive) and timed_ranks(archive):
                _as_projection(plot, archive)
        yield from labelled(plots, archive, archives, "plan")


def _is_part(archive: Archive, among: list[Archive]) -> bool:
    """Whether another plan has the same times and goes on to more ranks."""
    own, *others = (
        column(each.root.child("plan").items("choices"), "seconds").tolist()
        for each in (archive, *among)
    )
    return any(len(other) > len(own) and other[: len(own)] == own for other in others)


def _as_projection(plot: Plot, archive: Archive) -> None:
    beyond = f"projected beyond {counted(timed_ranks(archive), 'rank')}"
    plot.legend_title = f"{beyond}; {plot.legend_title}".removesuffix("; ")
    plot.title += ", projected"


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
        plot.title += (
            ", from estimated steps" if note == "estimated steps" else ", partly estimated"
        )
        plot.legend_title = f"{note}; {plot.legend_title}".removesuffix("; ")
    return plot
