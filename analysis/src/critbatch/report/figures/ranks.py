"""What more ranks buy on the way to the target, and what they cost. A plan is one panel."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from critbatch import words
from critbatch.archive import Archive
from critbatch.methods import PLAIN, method_of
from critbatch.node import Array, Node, column
from critbatch.plot import BLACK, CHOSEN, GREEN, GREY, RED, Plot, Property, style
from critbatch.report.figures.scaling import ideal
from critbatch.report.plans import at_limit, rivals, stops_paying, ties
from critbatch.report.series import goal_of
from critbatch.report.systems import System, origin

# Where some choices stand in a figure.
Place = Callable[[list[Node]], tuple[Array, Array]]

BEST: dict[str, Property] = {
    "color": "#f7e8a0",
    "linewidth": 8,
    "solid_capstyle": "butt",
    "zorder": 1.7,
}
TIED: dict[str, Property] = {
    "color": BLACK,
    "markerfacecolor": "none",
    "markersize": 10,
    "markeredgewidth": 0.8,
}


def speedup(system: System, archives: list[Archive]) -> Plot:
    first = archives[0].root.child("plan")
    plot = Plot(
        "speedup",
        "Speed-up against ranks",
        f"How much sooner ranks bring {goal_of(first)}, against the best choice on the fewest "
        "ranks. Ranks stop paying at the fastest choice among the batches that were tried. The "
        "star is the recommendation, which weighs the cost as well.",
    ).frame("ranks", "speed-up to the target", "doubling")
    for plan in _panels(plot, archives):
        _draw_choices(
            plot, system, plan, lambda own: (column(own, "ranks"), column(own, "speedup"))
        )
        _draw_intervals(plot, system, plan)
        _draw_fixed_batches(plot, plan)
        _mark_limit(plot, plan)
    # The ideal line may leave the figure, or it would flatten the curves.
    low = min(axes.dataLim.y0 for axes in plot.panels)
    high = max(axes.dataLim.y1 for axes in plot.panels)
    for archive in plot.each_panel(archives):
        ideal(plot, archive.root.child("plan").items("choices"))
    margin = max(1.2, (high / low) ** 0.05)
    plot.axes.set_ylim(low / margin, high * margin**2)
    if first.has("seconds_low"):
        plot.caption += " Shading in a curve's colour is the interval of its times."
    return plot


def core_hours(system: System, archives: list[Archive]) -> Plot:
    is_charged = all(each.root.child("plan").has("charged_core_hours") for each in archives)
    key = "charged_core_hours" if is_charged else "core_hours"
    plot = Plot(
        "time-against-core-hours",
        "Time against core-hours",
        "What each rank count costs, at its best batch; the numbers are ranks. While a curve falls "
        "straight down, more ranks are free, and once it turns right they buy little. "
        + (
            "Core-hours include the setup, and seconds do not."
            if is_charged
            else "Setup is left out."
        ),
    ).frame("charged core-hours" if is_charged else "core-hours", "seconds to the target")

    def place(choices: list[Node]) -> tuple[Array, Array]:
        return column(choices, key), column(choices, "seconds")

    plans = []
    for plan in _panels(plot, archives):
        _draw_choices(plot, system, plan, place)
        plans.append(plan)
    for axes in plot.panels:
        axes.margins(0.12)
    for plan in plot.each_panel(plans):
        ranks = column(plan.items("choices"), "ranks").tolist()
        first = [ranks.index(each.number("ranks")) for each in (plan, at_limit(plan))]
        plot.name_points(*place(plan.items("choices")), list(map(words.whole, ranks)), first)
    return plot


def efficiency(system: System, archive: Archive) -> Plot:
    plot = Plot(
        "efficiency",
        "Efficiency against ranks",
        "The speed-up for each rank used: at 50%, the steps cost twice the core-hours of the best "
        "choice on the fewest ranks.",
    ).frame("ranks", "efficiency, %", "doubling", "linear")
    plan = archive.root.child("plan")
    _draw_choices(
        plot, system, plan, lambda own: (column(own, "ranks"), 100 * column(own, "efficiency"))
    )
    if not archive.options.number("deadline") > 0:
        plot.level(100 * archive.options.number("min_efficiency"), "least accepted")
    _mark_limit(plot, plan)
    plot.axes.set_ylim(0, max(108, plot.axes.get_ylim()[1]))
    return plot


def _panels(plot: Plot, archives: list[Archive]) -> Iterator[Node]:
    """Each plan, with its panel ready to draw in."""
    networks = [_network(archive) for archive in archives]
    for archive, network in zip(archives, networks, strict=True):
        if len(archives) > 1:
            is_plain = network and networks.count(network) == 1
            name = network if is_plain else f"{archive.name}: {network}".removesuffix(": ")
            plot.panel(name, origin(archive, [], "plan"))
        yield archive.root.child("plan")


def _network(archive: Archive) -> str:
    """Nothing for a plan that stays on one node, and so uses none."""
    plan = archive.root.child("plan")
    network = plan.child("network")
    if not network or not (column(plan.items("choices"), "nodes") > 1).any():
        return ""
    source = network.text("source")
    parts = [network.text("name"), network.text("allreduce")]
    return ", ".join(filter(None, parts)) + (
        f" ({source})" if source in ("given", "assumed") else ""
    )


def _look(system: System, method: str) -> dict[str, Property]:
    """As in the figures of steps."""
    return style(system.methods.index(method) if method in system.methods else 0)


def _beyond(nodes: list[Node]) -> NDArray[np.bool_]:
    return np.array([node.flag("extrapolated") for node in nodes])


def _draw_choices(plot: Plot, system: System, plan: Node, place: Place) -> None:
    """Each method at its best batch, with the recommendation and its ties."""
    methods = rivals(plan)
    if len(methods) > 1:
        best = place(plan.items("choices"))
        plot.line(*best, "best method and batch", **BEST)
    for method, rival in methods.items():
        choices = rival.items("choices")
        label = "best batch" if system.plain else f"{method}, best batch"
        look = _look(system, method) | {"markersize": 4.5, "zorder": 2.5}
        plot.curve(*place(choices), _beyond(choices), method if len(methods) > 1 else label, **look)
    plot.points(*place([plan]), "to use", **CHOSEN)
    if tied := ties(plan):
        plot.points(*place(tied), "might be best", **TIED)


def _draw_intervals(plot: Plot, system: System, plan: Node) -> None:
    for method, rival in rivals(plan).items():
        choices = rival.items("choices")
        baseline = column(choices, "speedup") * column(choices, "seconds")
        low, high = (baseline / column(choices, f"seconds_{end}") for end in ("high", "low"))
        colour = _look(system, method)["color"]
        plot.axes.fill_between(
            column(choices, "ranks"), low, high, color=colour, alpha=0.15, linewidth=0
        )


def _draw_fixed_batches(plot: Plot, plan: Node) -> None:
    """Of plain SGD, the only method that b_c speaks of; without it, of the plan's method."""
    methods = rivals(plan)
    method = PLAIN if PLAIN in methods else method_of(plan)
    choices = methods.get(method, plan).items("choices")
    colours = (GREEN, RED) if list(methods) == [PLAIN] else (GREY, BLACK)
    names = ("b_knee", "b_c") if method == PLAIN else ("b_knee",)
    for name, colour, marker in zip(names, colours, "<>", strict=False):
        fixed = [choice.child(f"at_{name}") for choice in choices]
        if any(each.has("speedup") for each in fixed):
            whose = "" if list(methods) == [PLAIN] else f"{method}, "
            label = f"{whose}b = {name} = {words.whole(fixed[0].number('batch'))}"
            look = {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.1}
            plot.curve(
                column(choices, "ranks"), column(fixed, "speedup"), _beyond(fixed), label, **look
            )


def _mark_limit(plot: Plot, plan: Node) -> None:
    if stops_paying(plan):
        ranks = at_limit(plan).number("ranks")
        plot.mark(ranks, f"ranks stop paying at {words.whole(ranks)}", BLACK)
