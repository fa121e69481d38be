"""What a system's archives say, in plain sentences."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from critbatch.archive import Archive
from critbatch.node import column
from critbatch.report.series import Goal, Series, best_fit, goals_of
from critbatch.report.systems import System, origin, timing_caveat
from critbatch.words import counted, listing, number, percent, whole

FAILURES = {
    "diverged": "diverged",
    "unreached": "did not reach the target",
    "skipped": "would need far more steps than were allowed, and went untried",
}
FIT_FAILURES = {
    "too_few_batches": "too few batches reached the target",
    "not_saturated": "no batch was large enough for the steps to level off",
}
WORST_MISFIT = 0.3


@dataclass(frozen=True)
class Answer:
    findings: list[str]  # paragraphs
    advice: list[tuple[str, str]]  # sentences, and the options for sbatch if there is a plan
    caveats: list[str]


def answer(system: System, series: list[Series]) -> Answer:
    goal = main_goal(system, series)
    fits = [best_fit(series, goal, predicted) for predicted in (True, False)] if goal else []
    tuned = [each for each in fits if each]
    findings = [
        " ".join([_by_formula(system), *_by_fit(tuned), *_own_predictions(tuned)]),
        " ".join(_why(system, tuned, series)),
        " ".join(_untuned(series) if not tuned else ()),
    ]
    plans = system.plans()
    advice = [_plan(archive, plans) for archive in plans] or [(_without_plan(system, tuned), "")]
    caveats = [caveat for archive in system.archives for caveat in _caveats(archive)]
    return Answer([text for text in findings if text], advice, list(dict.fromkeys(caveats)))


def overview(systems: list[System]) -> str:
    """The opening of a report on several systems."""
    opening = f"These archives describe {len(systems)} different systems, and nothing is pooled."
    known = sorted((each.stats.number("b_c"), each.letter) for each in systems if each.stats)
    if len(known) < 2 or number(known[0][0]) == number(known[-1][0]):
        return opening
    ends = [f"{number(b_c)} for {letter}" for b_c, letter in (known[0], known[-1])]
    return f"{opening} By the article's formula, the critical batch runs from {' to '.join(ends)}."


def main_goal(system: System, series: list[Series]) -> Goal | None:
    """The plan's; else the tightest of those that are best known."""
    tuned = [each for each in series if each.fit]
    for archive in system.plans():
        plan = archive.root.child("plan")
        if (goal := Goal(plan.text("metric"), plan.number("target"))) in goals_of(tuned):
            return goal
    if not tuned:
        return None
    return max(tuned, key=lambda s: (s.fit.has("b_knee"), not s.predicted, -s.goal.target)).goal


def _by_formula(system: System) -> str:
    if not system.stats:
        return "These archives do not hold the critical batch; “critbatch stats” computes it."
    uniform = " under uniform sampling" if system.sampling == "row-norm" else ""
    return (
        f"By the article's formula, the critical batch{uniform} is "
        f"b_c = {number(system.stats.number('b_c'))}."
    )


def _by_fit(tuned: list[Series]) -> Iterator[str]:
    for place, series in enumerate(tuned):
        who = "the prediction" if series.predicted else "the measurement"
        opening = who.capitalize() if place else f"For bringing {series.goal}, {who}"
        fit = series.fit
        if not fit.has("b_knee"):
            reason = FIT_FAILURES.get(fit.text("fit_status"), "it is unfinished")
            yield f"{opening} gives no critical batch: {reason}."
            continue
        low, high = fit.number("b_knee_low"), fit.number("b_knee_high")
        interval = f" (95% interval {number(low)} to {number(high)})" if low < high else ""
        knee = number(fit.number("b_knee")) + ("" if series.predicted else interval)
        yield f"{opening} puts it at b_knee = {knee}."
        if fit.text("fit_status") == "too_few_steps":
            yield "That figure is rough, since large batches need fewer than five steps."


def _own_predictions(tuned: list[Series]) -> Iterator[str]:
    """A sweep predicts its own steps, though not the knee."""
    if [series.predicted for series in tuned] != [False]:
        return
    ratios = tuned[0].steps / column(tuned[0].points, "predicted_steps")
    if gaps := [abs(ratio - 1) for ratio in ratios if math.isfinite(ratio)]:
        yield (
            f"The measured steps typically lie {percent(statistics.median(gaps))} from the "
            "predicted ones; “critbatch predict” gives the predicted b_knee."
        )


def _why(system: System, tuned: list[Series], series: list[Series]) -> Iterator[str]:
    knees = [each for each in tuned if each.fit.has("b_knee")]
    if not knees:
        if system.stats:
            yield (
                "b_c describes one step from an error that is alike in all directions; over a "
                "whole run the critical batch can be many times larger."
            )
        return
    knee = knees[-1].fit.number("b_knee")
    if system.stats and knee > 0:
        yield _against_formula(knee / system.stats.number("b_c"), system.planted)
    expected = knees[0].fit.number("b_knee")
    if not expected / 1.5 <= knee <= expected * 1.5:
        yield (
            "The prediction is a mean over all possible runs and the measurement over a few, "
            "which sets them apart where rare runs carry the mean, as with heavy-tailed rows."
        )
    goal = knees[-1].goal
    others = [
        f"{number(fit.fit.number('b_knee'))} at {number(other.target)}"
        for other in goals_of(series)
        if other != goal and other.metric == goal.metric
        if (fit := best_fit(series, other, knees[-1].predicted)) and fit.fit.has("b_knee")
    ]
    if others:
        yield f"It depends on the target: b_knee is {listing(others)}."


def _against_formula(ratio: float, planted: bool) -> str:
    if 1 / 1.5 < ratio < 1.5:
        return (
            f"b_knee is close to b_c here ({number(ratio, 2)} times), though b_c describes only "
            "the first step and b_knee the whole run."
        )
    opening = (
        f"b_knee is {number(ratio, 2)} times b_c, because b_c describes one step from an error "
        "that is alike in all directions, while a whole run"
    )
    if ratio < 1:
        return f"{opening} must keep one alpha stable, and the largest eigenvalue caps that sooner."
    if planted:
        return f"{opening} must keep one alpha stable and remove the slow directions too."
    return f"{opening} must also average out the noise in y and remove the slow directions."


def _untuned(series: list[Series]) -> Iterator[str]:
    for each in [each for each in series if each.reached][:3]:
        first = each.reached[0]
        fewest = min(each.reached, key=lambda point: point.number(each.key))
        amounts = [
            f"{counted(point.number(each.key), 'step')} at batch {whole(point.number('batch'))}"
            for point in dict.fromkeys((first, fewest))
        ]
        verb = "is predicted to take" if each.predicted else "took"
        yield f"With alpha {each.alpha}, bringing {each.goal} {verb} {listing(amounts)}."


def _plan(archive: Archive, plans: list[Archive]) -> tuple[str, str]:
    plan, note = archive.root.child("plan"), origin(archive, plans, timed=True)
    opening = f"Plan{note}: " if note else ""
    return opening + plan.text("recommendation"), plan.child("slurm").text("options")


def _without_plan(system: System, tuned: list[Series]) -> str:
    needed = [] if any(each.archive.finished for each in tuned) else ["“critbatch sweep”"]
    needed += [] if system.scales() else ["“critbatch scale”"]
    needed.append("“critbatch plan”")
    knees = [each for each in tuned if each.fit.has("b_knee") and each.reached]
    if not knees:
        return f"For the ranks, batch and alpha to use, run {listing(needed)} on this data."
    series = knees[-1]
    knee = series.fit.number("b_knee")
    point = min(
        series.reached, key=lambda p: abs(p.number("batch") - knee) / (p.number("batch") + knee)
    )
    return (
        f"Batch {whole(point.number('batch'))} with alpha {number(point.number('alpha'))} is "
        f"nearest the knee, where steps and rows are in balance; it "
        f"{'is predicted to take' if series.predicted else 'takes'} "
        f"{counted(point.number(series.key), 'step')}. For the number of ranks, and the batch "
        f"that is fastest on them, run {listing(needed)}."
    )


def _caveats(archive: Archive) -> Iterator[str]:
    if archive.root.text("status") == "stopped":
        yield f"{archive.name} is unfinished: it was stopped, and --resume goes on with it."
    elif not archive.finished:
        yield f"{archive.name} is unfinished: its command is still running, or was killed."
    sweeps = archive.root.items("sweeps")
    tried = [point for sweep in sweeps for point in sweep.items("points")]
    noun = "batches tried" if tried else "runs"
    tried = tried or archive.root.items("runs")
    outcomes = Counter(each.text("outcome") for each in tried)
    failures = [f"{outcomes[key]} {text}" for key, text in FAILURES.items() if outcomes[key]]
    if failures and archive.command != "plan":
        kind = "predictions" if archive.command == "predict" else noun
        yield f"Of the {kind} in {archive.name} ({len(tried)} in all), {listing(failures)}."
    if archive.root.child("scale") and timing_caveat(archive):
        yield timing_caveat(archive)
    misfit = archive.root.child("scale").child("model").number("misfit")
    if archive.command == "plan" and misfit > WORST_MISFIT:
        yield (
            f"The cost model behind {archive.name} misses the timings by {percent(misfit)}, so "
            "the plan is rough. Were other jobs using the nodes?"
        )
