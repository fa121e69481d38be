"""Several systems at one target: their table, and the sentences above it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from critbatch.methods import PLAIN, method_of
from critbatch.report.answer import ABOVE_ROWS, fits_of, swept_goal, warning_codes
from critbatch.report.series import Goal, Series, best_fit, goal_of, goals_of
from critbatch.report.systems import System, plan_origin
from critbatch.report.tables import Table, of_columns
from critbatch.report.variation import Variation
from critbatch.words import ABSENT, counted, listing, number, steps, whole

# Beyond this, colours repeat, and each system's own figures are drawn only on request.
FEW_SYSTEMS = 8
MOST_NAMED = 3  # in a sentence; more go by their letters


@dataclass(frozen=True)
class Member:
    system: System
    series: list[Series]
    name: str  # what sets it apart
    value: float  # of what the systems are plotted against
    goal: Goal | None  # the common one, or its own if it lacks that

    @property
    def label(self) -> str:
        """The letter comes last, since it follows the order of the archives, not of the rows."""
        return f"{self.name} ({self.system.letter})"

    def fit(self, method: str, predicted: bool) -> Series | None:
        return best_fit(self.series, method, self.goal, predicted) if self.goal else None

    def knee(self, method: str) -> Series | None:
        """The measured one, or else the predicted."""
        fits = (self.fit(method, predicted) for predicted in (False, True))
        return next((each for each in fits if each and each.fit.has("b_knee")), None)

    @property
    def is_rough(self) -> bool:
        """Whether any b_knee that the table gives of it is."""
        fits = (fits_of(self.series, method, self.goal) for method in self.system.methods)
        return any(each.is_rough and each.fit.has("b_knee") for own in fits for each in own)


def named(members: Sequence[Member]) -> str:
    if len(members) <= MOST_NAMED:
        return listing(each.label for each in members)
    return listing(sorted((each.system.letter for each in members), key=lambda x: (len(x), x)))


class SideBySide:
    def __init__(
        self, studied: Sequence[tuple[System, list[Series]]], variation: Variation
    ) -> None:
        self.variation = variation
        self.goal = _common_goal([series for _, series in studied])
        self.members = [
            Member(
                system,
                series,
                variation.name(system),
                variation.value(system),
                self.goal if self.goal in goals_of(series) else swept_goal(system, series),
            )
            for system, series in studied
        ]
        self.members.sort(key=lambda each: variation.order(each.system))
        self.plain = all(system.plain for system, _ in studied)
        self.methods = list(dict.fromkeys(m for system, _ in studied for m in system.methods))
        self.is_large = len(studied) > FEW_SYSTEMS

    def overview(self) -> str:
        names = self.variation.names
        count = len(self.members)
        differ = f"differ in {listing(names)}" if names else "hold different data"
        return f"These {count} systems {differ}. Nothing is pooled across them."

    def span(self) -> str:
        alike = [each for each in self.members if each.goal == self.goal]
        for method in self.methods:
            fits = [(fit, m) for m in alike if (fit := m.knee(method))]
            knees = [(fit.fit.number("b_knee"), fit.knee_amount(), m) for fit, m in fits]
            if len(knees) > 1:
                whose = "" if self.plain else f" of {method}"
                return f"The critical batch{whose}, b_knee, {self._range(knees)}."
        formulas = [(m.system.stats.number("b_c"), m) for m in self.members if m.system.stats]
        known = [(b_c, number(b_c), m) for b_c, m in formulas]
        if len(known) > 1:
            return f"By formula, the critical batch of a single step, b_c, {self._range(known)}."
        return "There are no critical batches to compare."

    def _range(self, values: list[tuple[float, str, Member]]) -> str:
        """Each value comes with its words."""
        values = sorted(values, key=lambda each: each[0])
        if values[0][1] == values[-1][1]:
            return f"is {values[0][1]} throughout"
        names = [each.name for each in self.members]
        return "runs from " + " to ".join(
            f"{amount} ({m.name}{f', system {m.system.letter}' * (names.count(m.name) > 1)})"
            for _, amount, m in (values[0], values[-1])
        )

    def caveats(self) -> Iterator[str]:
        if apart := [m for m in self.members if m.goal not in (None, self.goal)]:
            yield (
                f"Nothing was run to that target for {named(apart)}. The table gives another "
                "target there, and b_knee depends on the target."
            )
        if left := [m for m in self.members if not m.system.finished]:
            yield f"The work on {named(left)} is unfinished."
        if rough := [m for m in self.members if m.is_rough]:
            yield f"b_knee is only rough for {named(rough)}; the warnings say why."
        if above := [m for m in self.members if ABOVE_ROWS in warning_codes(*m.system.archives)]:
            yield f"For {named(above)}, the answer is a batch above the rows; see the warnings."

    def table(self) -> Table:
        """A row for each system and method."""
        rows = [
            self._row(m, method) for m in self.members for method in m.system.methods or [PLAIN]
        ]
        columns = {heading: [row[heading] for row in rows] for heading in rows[0]}
        return of_columns("The systems, side by side", columns, ("system", "method", "plan"))

    def _row(self, member: Member, method: str) -> dict[str, str]:
        system, goal = member.system, member.goal
        measured, predicted = (member.fit(method, each) for each in (False, True))
        shown = measured or predicted
        is_mixed = any(each.goal not in (None, self.goal) for each in self.members)
        return {
            "system": member.label + ("" if system.finished else " (unfinished)"),
            "method": ABSENT if self.plain else method,
            "b_knee, measured": _knee(measured),
            "b_knee, predicted": _knee(predicted),
            "target": goal.brief if goal and is_mixed else ABSENT,
            "fewest steps": _fewest(shown) if shown and shown.reached else ABSENT,
            "b_c" if self.plain else "b_c of plain SGD": number(system.stats.number("b_c")),
            "d_eff": number(system.stats.number("d_eff")),
            "plan": next(_plans(member, method), ABSENT),
        }


def _common_goal(all_series: Sequence[list[Series]]) -> Goal | None:
    """The one that the most systems were tuned for, and of those the tightest with most knees."""

    def merit(goal: Goal) -> tuple[float, ...]:
        found = [[each for each in series if each.goal == goal] for series in all_series]
        return (
            sum(any(each.fit for each in own) for own in found),
            sum(map(bool, found)),
            sum(any(each.fit.has("b_knee") for each in own) for own in found),
            goal.tightness,
        )

    return max(goals_of(each for series in all_series for each in series), key=merit, default=None)


def _knee(series: Series | None) -> str:
    if not series:
        return ABSENT
    if not series.fit.has("b_knee"):
        return "not found"
    return series.knee() + (" (estimated)" if series.how == "estimated" else "")


def _fewest(series: Series) -> str:
    return steps(float(np.nanmin(series.steps))) + (f" ({series.how})" if series.predicted else "")


def _plans(member: Member, method: str) -> Iterator[str]:
    for archive in member.system.plans():
        if method_of(plan := archive.root.child("plan")) == method:
            goal = "" if goal_of(plan) == member.goal else f", for {goal_of(plan).brief}"
            beyond = ", extrapolated" if plan.flag("extrapolated") else ""
            yield (
                f"{counted(plan.number('ranks'), 'rank')}, batch {whole(plan.number('batch'))}"
                f"{goal}{beyond}{plan_origin(archive, [])}"
            )
