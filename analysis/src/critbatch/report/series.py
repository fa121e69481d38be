"""Steps to a target against the batch, in one form whichever command found them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from critbatch import words
from critbatch.archive import Archive
from critbatch.methods import PLAIN, by_method, method_of, prediction_word, rows_to_target
from critbatch.metrics import ABSOLUTE, metric_name, rises
from critbatch.node import Array, Node, column, grouped
from critbatch.report.systems import System, origin


class Goal(NamedTuple):
    metric: str
    target: float

    @property
    def amount(self) -> str:
        """Absolute targets lie close together, so they keep more digits."""
        if self == OF_TABLE:
            return "of the table"
        return words.number(self.target, 6 if self.metric in ABSOLUTE else 3)

    @property
    def tightness(self) -> float:
        """Greater for the goal of a metric that is reached later."""
        return self.target if rises(self.metric) else -self.target

    @property
    def brief(self) -> str:
        return (
            "that of the table" if self == OF_TABLE else f"{metric_name(self.metric)} {self.amount}"
        )

    def __str__(self) -> str:
        return goals_in_words([self])


# A table of training runs does not say what they reached.
OF_TABLE = Goal("", 0)


def goal_of(node: Node) -> Goal:
    """Of a sweep or a plan."""
    return Goal(node.text("metric"), node.number("target")) if node.has("target") else OF_TABLE


def goals_in_words(goals: Sequence[Goal]) -> str:
    """What follows "bringing", for goals of one metric."""
    if goals[0] == OF_TABLE:
        return "the model to its goal"
    metric, amounts = goals[0].metric, words.listing(goal.amount for goal in goals)
    return f"the {metric_name(metric)} to {amounts}{'' if metric in ABSOLUTE else ' of its start'}"


@dataclass(frozen=True, eq=False)
class Series:
    archive: Archive
    method: str
    goal: Goal
    points: list[Node]  # by rising batch
    key: str  # of the steps in each point
    predicted: bool
    fit: Node = field(default_factory=Node)  # the item of `sweeps`, where alpha was tuned
    alpha: str = ""  # how alpha was chosen, where it was not tuned

    @property
    def batches(self) -> Array:
        return column(self.points, "batch")

    @property
    def steps(self) -> Array:
        return column(self.points, self.key)

    @property
    def rows(self) -> Array:
        """Seen on the way to the target."""
        return np.array([rows_to_target(p, self.method, p.number(self.key)) for p in self.points])

    @property
    def strays(self) -> bool:
        """Whether the program found that the steps do not follow the fitted form."""
        return self.fit.number("follows_form") == 0

    @property
    def is_rough(self) -> bool:
        """Whether its b_knee says little."""
        return self.strays or self.fit.text("fit_status") == "too_few_steps"

    @property
    def reached(self) -> list[Node]:
        return [point for point in self.points if point.has(self.key)]

    @property
    def prediction_word(self) -> str:
        """For its own steps, or for those that stand beside the measured ones."""
        return prediction_word(self.fit, *self.points)

    @property
    def how(self) -> str:
        """`measured`, `predicted` or `estimated`."""
        return self.prediction_word if self.predicted else "measured"

    def source(self, among: Iterable[Series]) -> str:
        """Names its archive only where another series could be taken for it."""
        alike = [each.archive for each in among if each.kind == self.kind]
        alpha = f", alpha {self.alpha}" if self.alpha else ""
        return self.how + alpha + origin(self.archive, alike)

    def label(self, among: Sequence[Series], named: bool) -> str:
        return f"{self.method}, {self.source(among)}" if named else self.source(among)

    @property
    def kind(self) -> tuple[str, Goal, bool, str]:
        return self.method, self.goal, self.predicted, self.alpha

    def b_c(self, system: System) -> float:
        """The formula is plain SGD's, but the program applies it to preconditioned rows too."""
        return (system.stats if self.method == PLAIN else self.fit).number("b_c")

    def knee_amount(self) -> str:
        knee = self.fit.number("b_knee")
        if self.is_rough and self.fit.has("b_knee"):
            return f"about {words.number(float(f'{knee:.2g}'))}"
        return words.number(knee)

    def knee(self) -> str:
        """b_knee, with its interval if measured, as in "21 (19 to 24)"."""
        low, high = self.fit.number("b_knee_low"), self.fit.number("b_knee_high")
        if self.predicted or not low < high:
            return self.knee_amount()
        return f"{self.knee_amount()} ({words.number(low)} to {words.number(high)})"


def series_of(system: System) -> list[Series]:
    """Loosest target first. A plan's merged sweep stands for the sweeps that went into it."""
    tuned = [series for archive in system.archives for series in _tuned(archive)]
    tuned.sort(key=lambda series: (-len(series.points), series.archive.command == "plan"))
    found: list[Series] = []
    for series in tuned:
        if not any(_covers(kept, series) for kept in found):
            found.append(series)
    found += [series for archive in system.archives for series in _untuned(archive)]
    place = system.methods.index
    return sorted(
        found,
        key=lambda s: (
            s.goal.metric != "loss",
            s.goal.metric,
            s.goal.tightness,
            place(s.method),
            s.predicted,
        ),
    )


def goals_of(series: Iterable[Series]) -> list[Goal]:
    return list(dict.fromkeys(each.goal for each in series))


def methods_of(series: Iterable[Series]) -> list[str]:
    return list(dict.fromkeys(each.method for each in series))


def best_fit(series: Iterable[Series], method: str, goal: Goal, predicted: bool) -> Series | None:
    """The tuned series to quote: one with a knee, then a finished one, then the fullest."""
    return max(
        (each for each in series if each.fit and each.kind == (method, goal, predicted, "")),
        key=lambda each: (each.fit.has("b_knee"), each.archive.finished, len(each.reached)),
        default=None,
    )


def runs_by_alpha(runs_of_method: list[Node]) -> list[tuple[str, list[Node]]]:
    """For each entry of --alpha, its name and its runs by rising batch."""
    by_batch = grouped(runs_of_method, "batch").values()
    families = [
        [runs[place] for runs in by_batch if place < len(runs)]
        for place in range(max(map(len, by_batch), default=0))
    ]
    return [(_alpha_name(runs[0]), runs) for runs in families]


def _alpha_name(run: Node) -> str:
    rule = run.text("alpha_rule")
    return words.number(run.number("alpha")) if rule in ("", "number") else rule


def _tuned(archive: Archive) -> Iterator[Series]:
    for sweep in archive.root.items("sweeps"):
        points = [each[0] for each in grouped(sweep.items("points"), "batch").values()]
        if not points or not (sweep.has("target") or sweep.text("table")):
            continue
        predicted = not sweep.flag("measured")
        key = "predicted_steps" if predicted else "steps"
        yield Series(archive, method_of(sweep), goal_of(sweep), points, key, predicted, fit=sweep)


def _untuned(archive: Archive) -> Iterator[Series]:
    goal_metric, predicted = archive.options.text("metric") or "loss", archive.command == "predict"
    all_runs = archive.root.items("runs") if archive.command != "sweep" else []
    for method, own in by_method(all_runs).items():
        for alpha, runs in runs_by_alpha(own):
            if runs[0].has("target"):
                goal = Goal(goal_metric, runs[0].number("target"))
                yield Series(archive, method, goal, runs, "steps_to_target", predicted, alpha=alpha)


def _covers(whole: Series, part: Series) -> bool:
    def values(series: Series) -> set[tuple[object, object]]:
        return {(each.scalars["batch"], each.scalars.get(series.key)) for each in series.points}

    return whole.kind == part.kind and values(part) <= values(whole)
