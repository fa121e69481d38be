"""Sorts an archive's runs into those that share a figure."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from critbatch import words
from critbatch.archive import Archive
from critbatch.methods import by_method, method_of
from critbatch.node import Node, grouped
from critbatch.plot import Property, shades, style
from critbatch.report.series import Goal, Series, goal_of, runs_by_alpha
from critbatch.report.systems import System


@dataclass(frozen=True)
class Family:
    shared: str  # what its runs have in common
    varied: str  # the key that tells them apart
    runs: list[Node]
    goal: Goal | None
    method: str = ""  # to be named, where all the runs share it
    tightest: bool = True  # false for a sweep's runs to its looser targets

    @property
    def tuned(self) -> bool:
        """Whether each batch has its best alpha, without which no curve shows a batch's worth."""
        return self.shared.startswith(("alpha tuned", "alpha best"))

    @property
    def _alphas_differ(self) -> bool:
        """Or hide behind the name of a rule."""
        alphas = {f"alpha {words.number(run.number('alpha'))}" for run in self.runs}
        return self.varied != "alpha" and not all(map(self.shared.endswith, alphas))

    @property
    def title(self) -> str:
        return f"{self.method}, {self.shared}".removeprefix(", ")

    @property
    def legend_title(self) -> str:
        varied = f"{self.varied} (alpha)" if self._alphas_differ else self.varied
        return f"{self.title}: {varied}"

    def label(self, run: Node) -> str:
        value = run.number(self.varied)
        names = {
            "method": method_of(run),
            "batch": words.whole(value),
            "alpha": words.number(value),
        }
        alpha = f" ({words.number(run.number('alpha'))})" if self._alphas_differ else ""
        return (
            names[self.varied] + alpha + (" diverged" if run.text("outcome") == "diverged" else "")
        )

    def looks(self, count: int) -> list[dict[str, Property]]:
        """Methods have no order, so they differ by colour and marker, not by shade."""
        if self.varied == "method":
            return [style(index) | {"markevery": 0.2} for index in range(count)]
        return [{"color": shade} for shade in shades(count)]


def families_of(system: System, archive: Archive, series: list[Series]) -> list[Family]:
    goal = next((each.goal for each in series if each.archive is archive), None)
    runs = archive.root.items("runs")
    methods = by_method(runs)
    if archive.command == "sweep":
        found = []
        for method, sweeps in by_method(archive.root.items("sweeps")).items():
            tightest = max(sweeps, key=lambda sweep: goal_of(sweep).tightness)
            # Figures for every method and every target would swamp the page.
            for sweep in sweeps if len(methods) == 1 else [tightest]:
                found.append((method, _chosen(sweep, runs, sweep is tightest)))
    elif len(methods) > 1 and len(runs) <= len(methods) ** 2:
        return _across_methods(methods.values(), goal)
    else:
        found = [(method, each) for method, own in methods.items() for each in _of_one(own, goal)]
    return [each if system.plain else replace(each, method=method) for method, each in found]


def _across_methods(methods: Iterable[list[Node]], goal: Goal | None) -> list[Family]:
    alike: dict[str, list[Node]] = {}
    for own in methods:
        for alpha, runs in runs_by_alpha(own):
            for run in runs:
                title = f"batch {words.whole(run.number('batch'))}, alpha {alpha}"
                alike.setdefault(title, []).append(run)
    return [Family(title, "method", runs, goal) for title, runs in alike.items()]


def _of_one(runs: list[Node], goal: Goal | None) -> list[Family]:
    by_alpha, by_batch = runs_by_alpha(runs), grouped(runs, "batch")
    if len(by_alpha) <= max(len(by_batch), 1) or (len(by_alpha) <= 3 and len(by_batch) > 1):
        return [Family(f"alpha {name}", "batch", each, goal) for name, each in by_alpha]
    return [Family(f"batch {words.whole(b)}", "alpha", each, goal) for b, each in by_batch.items()]


def _chosen(sweep: Node, runs: list[Node], tightest: bool) -> Family:
    goal = goal_of(sweep)
    chosen = {point.number("run") for point in sweep.items("points")}
    own = [run for index, run in enumerate(runs) if index in chosen]
    own.sort(key=lambda run: run.number("batch"))
    return Family(f"alpha tuned for {goal.amount}", "batch", own, goal, tightest=tightest)
