"""What a system's archives say, in plain sentences."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from critbatch.archive import Archive
from critbatch.methods import PLAIN, by_method, method_of, prediction_word
from critbatch.metrics import ABSOLUTE, HELD_OUT, metric_name
from critbatch.node import column
from critbatch.report.series import Goal, Series, best_fit, goal_of, goals_of, methods_of
from critbatch.report.systems import System, plan_origin, timing_caveat
from critbatch.words import counted, counted_steps, listing, number, percent, steps, whole

FAILURES = {
    "diverged": "diverged",
    "unreached": "did not reach the target",
    "skipped": "would need far more steps than were allowed, and went untried",
}
FIT_FAILURES = {
    "too_few_batches": "too few batches reached the target",
    "not_saturated": "no batch was large enough for the steps to level off",
    "flat": "the steps do not fall with the batch",
}
ARTICLE = (
    "Yaroslav Bulatov's article “Critical batch-size and effective dimension in Ordinary Least "
    "Squares”"
)
NOUNS = {"measured": "measurement", "predicted": "prediction", "estimated": "estimate"}
WIDE = " For a system this wide, the steps may be off by about a factor of 2 either way."
ROUGH_TIMINGS = {
    "noisy_timings": "the timings are noisy",
    "poor_cost_fit": "the cost model fits poorly",
}
ABOVE_ROWS = "batch_above_rows"
WORST_MISFIT = 0.3  # for released plans, which have no such warnings


@dataclass(frozen=True)
class Answer:
    findings: list[str]  # paragraphs
    advice: list[tuple[str, str]]  # of each plan: its own sentences, and the options for sbatch
    caveats: list[str]


def answer(system: System, series: list[Series]) -> Answer:
    tuned = main_fits(system, series)
    findings = [
        " ".join([*_by_fit(system, tuned), *_own_predictions(tuned)]),
        " ".join(untuned(system, series) if not tuned else ()),
        " ".join(_best_methods(compared_methods(system, series))),
        " ".join([_by_formula(system), *_why(system, tuned, series)]),
        _exact_scores(system),
    ]
    advice = [_plan(system, archive) for archive in system.plans()]
    caveats = list(unfinished(system))
    caveats += [caveat for archive in system.archives for caveat in _caveats(system, archive)]
    caveats += [*_estimates(system), *_warned(system), *_strays(system, series)]
    return Answer([text for text in findings if text], advice, list(dict.fromkeys(caveats)))


def main_goal(system: System, series: list[Series]) -> Goal | None:
    """The plan's; else the tightest of those that are best known."""
    tuned = [each for each in series if each.fit]
    for archive in system.plans():
        if (goal := goal_of(archive.root.child("plan"))) in goals_of(tuned):
            return goal
    if not tuned:
        return None
    return max(tuned, key=lambda s: (s.fit.has("b_knee"), not s.predicted, s.goal.tightness)).goal


def swept_goal(system: System, series: list[Series]) -> Goal | None:
    """The main goal, or else that of the last series."""
    return main_goal(system, series) or (series[-1].goal if series else None)


def goal_shown(system: System, series: list[Series]) -> Goal | None:
    """What the first screen calls the target, whether or not alpha was tuned for it."""
    planned = [goal_of(archive.root.child("plan")) for archive in system.plans()]
    return next(filter(None, planned), None) or swept_goal(system, series)


def fits_of(series: list[Series], method: str, goal: Goal | None) -> list[Series]:
    """The prediction and then the measurement, where there are such."""
    fits = [best_fit(series, method, goal, each) for each in (True, False)] if goal else []
    return [each for each in fits if each]


def main_fits(system: System, series: list[Series]) -> list[Series]:
    """At the main goal: of the plan's method, or else of the first that has a knee."""
    goal = main_goal(system, series)
    planned = [method_of(archive.root.child("plan")) for archive in system.plans()]
    found = (fits_of(series, method, goal) for method in system.methods)
    return max(
        filter(None, found),
        key=lambda fits: (fits[0].method in planned[:1], any(f.fit.has("b_knee") for f in fits)),
        default=[],
    )


def compared_methods(system: System, series: list[Series]) -> list[Series]:
    """The fits of all methods at the main goal, if it has several."""
    goal = main_goal(system, series)
    fits = [each for method in system.methods for each in fits_of(series, method, goal)]
    return fits if len(methods_of(fits)) > 1 else []


def _with(system: System, method: str) -> str:
    return "" if system.plain else f" with {method}"


def _by_formula(system: System) -> str:
    if system.table:
        return "These are training runs from a table, so there is no data for the formula of b_c."
    if not system.stats:
        return "These archives do not hold the critical batch; “critbatch stats” computes it."
    uniform = " under uniform sampling" if system.sampling == "row-norm" else ""
    whose = "" if system.plain else " of plain SGD"
    return (
        f"{ARTICLE} gives a formula for the critical batch of one step{whose}{uniform}: "
        f"b_c = {number(system.stats.number('b_c'))}."
    )


def _exact_scores(system: System) -> str:
    scores = [
        f"a {metric_name(metric)} of {number(system.stats.number(ABSOLUTE[metric]), 4)}"
        for metric in HELD_OUT
        if system.stats.has(ABSOLUTE[metric])
    ]
    rows = counted(system.data.number("test_rows"), "held-out row")
    return f"On the {rows}, the exact solution has {listing(scores)}." if scores else ""


def fit_failure(series: Series) -> str:
    return FIT_FAILURES.get(series.fit.text("fit_status"), "it is unfinished")


def knee_interval(system: System, series: Series) -> str:
    """In brackets, if there is one."""
    low, high = series.fit.number("b_knee_low"), series.fit.number("b_knee_high")
    is_bare = series.predicted or system.table  # without repeats
    kind = "the fit alone allows" if is_bare else "95% interval"
    return f" ({kind} {number(low)} to {number(high)})" if low < high else ""


def _by_fit(system: System, tuned: list[Series]) -> Iterator[str]:
    for place, series in enumerate(tuned):
        who = f"the {NOUNS[series.how]}"
        task = f"For bringing {series.goal}{_with(system, series.method)}"
        opening = who.capitalize() if place else f"{task}, {who}"
        fit = series.fit
        if not fit.has("b_knee"):
            yield f"{opening} gives no critical batch: {fit_failure(series)}."
            continue
        interval = knee_interval(system, series)
        whose = "the" if system.plain or system.table else "that method's"
        it = "it" if place else f"{whose} critical batch"
        yield f"{opening} puts {it} at b_knee = {number(fit.number('b_knee'))}{interval}."
        if fit.text("fit_status") == "too_few_steps":
            yield "That figure is rough, since the fit levels off below five steps."


def _own_predictions(tuned: list[Series]) -> Iterator[str]:
    """A sweep predicts its own steps, though not the knee."""
    if [series.predicted for series in tuned] != [False]:
        return
    ratios = tuned[0].steps / column(tuned[0].points, "predicted_steps")
    word = tuned[0].prediction_word
    if gaps := [abs(ratio - 1) for ratio in ratios if math.isfinite(ratio)]:
        yield (
            f"The measured steps typically lie {percent(statistics.median(gaps))} from the "
            f"{word} ones; “critbatch predict” gives the {word} b_knee."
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
    method = knees[-1].method
    if system.stats and knee > 0 and method == PLAIN:
        yield _against_formula(knee / system.stats.number("b_c"), system.planted)
    expected = knees[0].fit.number("b_knee")
    if knees[0].how == "predicted" and not expected / 1.5 <= knee <= expected * 1.5:
        yield (
            "The prediction is a mean over all possible runs and the measurement over a few, "
            "which sets them apart where rare runs carry the mean, as with heavy-tailed rows."
        )
    goal = knees[-1].goal
    others = [
        f"{fit.knee_amount()} at {other.amount}"
        for other in goals_of(series)
        if other != goal and other.metric == goal.metric
        if (fit := best_fit(series, method, other, knees[-1].predicted)) and fit.fit.has("b_knee")
    ]
    if others:
        name = "the estimated b_knee" if knees[-1].how == "estimated" else "b_knee"
        yield f"It depends on the target: {name}{_with(system, method)} is {listing(others)}."


def _best_methods(fits: list[Series]) -> Iterator[str]:
    """Measurements are set against measurements, or else predictions against predictions."""
    for predicted in (False, True):
        rivals = [each for each in fits if each.predicted == predicted and each.reached]
        if len(rivals) > 1:
            fastest, leanest = (_least(rivals, key) for key in ("steps", "rows"))
            word = prediction_word(*(each.fit for each in rivals))
            yield (
                f"Of the {len(rivals)} methods that {f'are {word} to ' if predicted else ''}"
                f"reach that target, the fewest steps are those of {fastest}, and the fewest rows "
                f"those of {leanest}."
            )
            return


def _least(rivals: list[Series], key: str) -> str:
    amounts = [
        (amount, batch, each.method)
        for each in rivals
        for amount, batch in zip(getattr(each, key), each.batches, strict=True)
        if math.isfinite(amount)
    ]
    amount, batch, method = min(amounts, key=lambda each: each[0])
    return (
        f"{method} ({steps(amount) if key == 'steps' else number(amount)} at batch {whole(batch)})"
    )


def _strays(system: System, series: list[Series]) -> Iterator[str]:
    for each in series:
        if each.strays:
            yield (
                f"For bringing {each.goal}{_with(system, each.method)}, the "
                f"{each.how} steps do not follow steps_min · "
                f"(1 + b_knee / batch): they miss it by {percent(each.fit.number('misfit'))}"
                + (", so b_knee is only a rough summary." if each.fit.has("b_knee") else ".")
            )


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


def untuned(system: System, series: list[Series]) -> Iterator[str]:
    reached = [each for each in series if each.reached]
    methods = methods_of(reached)
    firsts = [next(each for each in reached if each.method == method) for method in methods]
    for each in firsts if len(methods) > 1 else reached[:3]:
        first = each.reached[0]
        fewest = min(each.reached, key=lambda point: point.number(each.key))
        amounts = [
            f"{counted_steps(point.number(each.key))} at batch {whole(point.number('batch'))}"
            for point in dict.fromkeys((first, fewest))
        ]
        verb = f"is {each.how} to take" if each.predicted else "took"
        how = f"alpha {each.alpha}" if system.plain else f"{each.method} and alpha {each.alpha}"
        yield f"With {how}, bringing {each.goal} {verb} {listing(amounts)}."


def _plan(system: System, archive: Archive) -> tuple[str, str]:
    plan = archive.root.child("plan")
    note = _with(system, method_of(plan)) + plan_origin(archive, system.plans())
    opening = f"Plan{note}: " if note else ""
    return opening + plan.text("recommendation"), plan.child("slurm").text("options")


def next_step(system: System, tuned: list[Series]) -> str:
    """The commands that lead to a plan."""
    if system.table:
        return "For ranks and a batch, give “critbatch plan” --row-seconds and --message-bytes."
    is_swept = any(each.archive.finished for each in tuned) and not system.endless
    needed = [] if is_swept else ["“critbatch sweep”"]
    needed += [] if system.scales() else ["“critbatch scale”"]
    needed.append("“critbatch plan”")
    where = " on a finite number of rows" if system.endless else ""
    return f"For the number of ranks, and the fastest batch on them, run {listing(needed)}{where}."


def _failures(system: System, archive: Archive) -> Iterator[str]:
    tried = {
        method: [point for sweep in sweeps for point in sweep.items("points")]
        for method, sweeps in by_method(archive.root.items("sweeps")).items()
    }
    kind = "predictions" if archive.command == "predict" else "batches tried" if tried else "runs"
    for method, own in (tried or by_method(archive.root.items("runs"))).items():
        outcomes = Counter(each.text("outcome") for each in own)
        if failed := [f"{outcomes[key]} {text}" for key, text in FAILURES.items() if outcomes[key]]:
            yield (
                f"Of the {kind}{_with(system, method)} in {archive.name} ({len(own)} in all), "
                f"{listing(failed)}."
            )


def _estimates(system: System) -> Iterator[str]:
    if names := [
        each.name
        for each in system.archives
        if prediction_word(*each.root.items("sweeps"), *each.root.items("runs")) == "estimated"
    ]:
        yield (
            f"What is predicted in {listing(names)} is only an estimate: the predictor is not "
            "exact for this system, sampling or method." + (WIDE if system.wide else "")
        )


def warning_codes(*archives: Archive) -> set[str]:
    return {each.text("code") for archive in archives for each in archive.root.items("warnings")}


def _warned(system: System) -> Iterator[str]:
    """The warnings that bear on the answer: once, though each plan repeats those of its scale."""
    names: dict[str, list[str]] = {}
    for archive in system.archives:
        for warning in archive.root.items("warnings"):
            if warning.text("code") in (ABOVE_ROWS, *ROUGH_TIMINGS):
                names.setdefault(warning.text("message"), []).append(archive.name)
    return (f"In {listing(own)}, {message}." for message, own in names.items())


def unfinished(system: System) -> Iterator[str]:
    for archive in system.archives:
        if archive.root.text("status") == "stopped":
            yield f"{archive.name} is unfinished: it was stopped, and --resume goes on with it."
        elif not archive.finished:
            yield f"{archive.name} is unfinished: its command is still running, or was killed."


def _caveats(system: System, archive: Archive) -> Iterator[str]:
    if archive.command != "plan":
        yield from _failures(system, archive)
    for part in ("scale", "plan"):
        if archive.root.child(part) and timing_caveat(archive, part):
            yield timing_caveat(archive, part)
    misfit = archive.root.child("scale").child("model").number("misfit")
    plan = archive.root.child("plan")
    if plan and not plan.items("methods") and misfit > WORST_MISFIT:
        yield (
            f"The cost model behind {archive.name} misses the timings by {percent(misfit)}, so "
            "the plan is rough. Were other jobs using the nodes?"
        )
