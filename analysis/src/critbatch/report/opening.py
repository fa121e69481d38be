"""A system's first screen: what to use, and a few key figures."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from critbatch.archive import Archive
from critbatch.methods import method_of, prediction_word
from critbatch.metrics import HELD_OUT, curve_key, metric_name
from critbatch.node import Node
from critbatch.report import answer
from critbatch.report.answer import goal_shown
from critbatch.report.plans import (
    at_limit,
    choice_on,
    is_same,
    most_ranks,
    projected,
    stops_paying,
    timed_ranks,
)
from critbatch.report.series import Goal, Series, goal_of
from critbatch.report.systems import System, estimate_note, timing_caveat, timings
from critbatch.words import (
    counted,
    counted_steps,
    duration,
    fraction,
    listing,
    number,
    percent,
    steps,
    whole,
)

MOST_KEY_FIGURES = 4
TIMINGS = {"simulated": "simulated timings", "shared_cores": "timings on shared cores"}


@dataclass(frozen=True)
class Recommendation:
    kind: str  # `advice`, `projection` or `pending`
    basis: str
    headline: str
    detail: str
    doubt: str = ""
    archive: str = ""  # named where there are several plans


@dataclass(frozen=True)
class KeyFigure:
    name: str
    value: str
    note: str


def recommendations(system: System, series: list[Series]) -> list[Recommendation]:
    """What was measured comes before what is projected. Plans that agree are told once."""
    if not (plans := system.plans()):
        return [_without_plan(system, series)]
    found: dict[Recommendation, str] = {}
    for archive in sorted(plans, key=projected):
        for each in _of_plan(system, archive, goal_shown(system, series)):
            found.setdefault(each, archive.name if len(plans) > 1 else "")
    named = [replace(each, archive=name) for each, name in found.items()]
    return sorted(named, key=lambda each: each.kind == "projection")


def _of_plan(system: System, archive: Archive, shown: Goal | None) -> Iterator[Recommendation]:
    plan = archive.root.child("plan")
    ranks, fastest = plan.number("ranks"), at_limit(plan)
    method = "" if system.plain else f", {method_of(plan)}"
    headline = f"Use {counted(ranks, 'rank')}{method} and batch {whole(plan.number('batch'))}."
    task = "Reaching the target" if goal_of(plan) == shown else f"Bringing {goal_of(plan)}"
    detail = (
        f"{_settings(plan)}{task} takes {counted_steps(plan.number('steps'))} and "
        f"{duration(plan.number('seconds'))}{_gain(plan)}."
    )
    if archive.options.number("deadline") > 0:
        deadline = duration(archive.options.number("deadline"))
        detail += (
            f" That {'meets' if plan.flag('deadline_met') else 'misses'} the {deadline} deadline."
        )
    detail += _ties(plan)
    doubt = _doubt(archive)
    is_beyond = ranks > timed_ranks(archive)
    if not is_beyond:
        yield Recommendation("advice", _basis(archive), headline, detail, doubt)
    if not projected(archive):
        return
    basis = "Projection, not measured"
    if note := estimate_note(archive, only_chosen=True):
        basis += f", from {note}"
    if not is_beyond:
        verdict = "be no faster" if is_same(fastest, plan) else "buy little for their cost"
        if archive.options.number("deadline") > 0:
            verdict = "not be needed" if plan.flag("deadline_met") else verdict
        headline = f"More than {counted(ranks, 'rank')} would {verdict}."
        detail = ""
    if not is_same(fastest, plan):
        detail += (
            f" The fastest is {_other(plan, fastest)}: "
            f"{duration(fastest.number('seconds'))}, at {percent(fastest.number('efficiency'))} "
            "efficiency."
        )
    elif is_beyond and stops_paying(plan):
        detail += " At the batches that were tried, more ranks would be slower."
    detail = f"{detail} {_reach(archive)}".strip()
    yield Recommendation("projection", basis, headline, detail, doubt if is_beyond else "")


def _reach(archive: Archive) -> str:
    plan, timed = archive.root.child("plan"), timed_ranks(archive)
    has_nodes = any(choice.number("nodes") > 1 for choice in plan.items("choices"))
    network = plan.child("network").text("name") if has_nodes else ""
    return (
        f"Modelled up to {counted(most_ranks(plan), 'rank')}"
        + f" (network: {network})" * bool(network)
        + f" from timings on {counted(timed, 'rank')}" * bool(timed)
        + "."
    )


def _settings(choice: Node) -> str:
    """With a space after it. A table of training runs may have none."""
    if not choice.has("alpha"):
        return ""
    beta = f" and momentum (beta) {fraction(choice.number('beta'))}" * choice.has("beta")
    return f"Take learning rate (alpha) {number(choice.number('alpha'), 4)}{beta}. "


def _fewest_ranks(plan: Node) -> float:
    return min((choice.number("ranks") for choice in plan.items("choices")), default=1)


def _other(plan: Node, choice: Node) -> str:
    """Its ranks, and its method where that is not the plan's."""
    method = f" with {method_of(choice)}" * (method_of(choice) != method_of(plan))
    return counted(choice.number("ranks"), "rank") + method


def _gain(plan: Node) -> str:
    if plan.number("ranks") == _fewest_ranks(plan):
        return ""
    baseline = _other(plan, choice_on(plan, _fewest_ranks(plan)))
    return f", {number(plan.number('speedup'))} times as fast as on {baseline}"


def _ties(plan: Node) -> str:
    """With a space before it. Of several, the one on the fewest ranks is named."""
    if not (ties := plan.items("ties")):
        return ""
    least = min(ties, key=lambda tie: tie.number("ranks"))
    more = {1: "", 2: " or one other choice"}.get(len(ties), f" or one of {len(ties) - 1} others")
    return f" Within the intervals, the best might instead be {_other(plan, least)}{more}."


def _basis(archive: Archive) -> str:
    plan = archive.root.child("plan")
    word = prediction_word(plan) if plan.flag("steps_predicted") else "measured"
    timed = TIMINGS.get(timings(archive, "plan"), "measured timings")
    if plan.flag("extrapolated"):
        timed = "extrapolated timings"
    if (word, timed) == ("measured", "measured timings"):
        return "Recommendation, measured"
    return f"Recommendation, from {word} steps and {timed}"


def _doubt(archive: Archive) -> str:
    codes = answer.warning_codes(archive)
    doubts = [timing_caveat(archive, "plan")]
    causes = [cause for code, cause in answer.ROUGH_TIMINGS.items() if code in codes]
    if causes and not doubts[0]:
        doubts.append(f"This is rough: {listing(causes)}.")
    if "unfinished_archive" in codes:
        doubts.append("It rests on unfinished work.")
    return " ".join(filter(None, doubts))


def _without_plan(system: System, series: list[Series]) -> Recommendation:
    tuned = answer.main_fits(system, series)
    knees = [each for each in tuned if each.fit.has("b_knee") and each.reached]
    unfinished = [archive.name for archive in system.archives if not archive.finished]
    doubt = f"Unfinished: {listing(unfinished)}." if unfinished else ""
    further = answer.next_step(system, tuned)
    if knees:
        fit = knees[-1]
        knee = fit.fit.number("b_knee")
        point = min(
            fit.reached, key=lambda p: abs(p.number("batch") - knee) / (p.number("batch") + knee)
        )
        opening = "Use" if system.plain else f"With {fit.method}, use"
        detail = (
            f"{_settings(point)}That is the batch nearest the critical one, where time and work "
            "are in balance. It "
            f"{f'is {fit.how} to take' if fit.predicted else 'takes'} "
            f"{counted_steps(point.number(fit.key))}. {further}"
        )
        headline = f"{opening} batch {whole(point.number('batch'))}."
        return Recommendation("advice", f"Recommendation, {fit.how}", headline, detail, doubt)
    if unfinished:
        headline = "This page shows the work so far."
        further = " ".join(answer.unfinished(system))
    elif tuned:
        headline = f"No critical batch was found: {answer.fit_failure(tuned[-1])}."
        further = "The warnings at the foot of this page say what to change."
    else:
        unknown = "The critical batch of a whole run is not known yet."
        headline = next(answer.untuned(system, series), unknown)
    return Recommendation("pending", "No recommendation yet", headline, further)


def key_figures(system: System, series: list[Series]) -> list[KeyFigure]:
    """The most useful first."""
    found = [*_of_fit(system, series), *_of_ranks(system), *_of_stats(system)]
    return found[:MOST_KEY_FIGURES]


def _of_fit(system: System, series: list[Series]) -> Iterator[KeyFigure]:
    for each in answer.main_fits(system, series)[-1:]:
        if each.fit.has("b_knee"):
            whose = "" if system.plain else f" for {each.method}"
            note = f"{each.how}{whose}{answer.knee_interval(system, each)}"
            if each.fit.number("b_knee") > (rows := system.data.number("rows")):
                note += f", above the {counted(rows, 'row')}"
            yield KeyFigure("Critical batch, b_knee", each.knee_amount(), note)
    goal = goal_shown(system, series)
    reached = [each for each in series if each.goal == goal and each.reached]
    rivals = [each for each in reached if not each.predicted] or reached
    if points := [(each, point) for each in rivals for point in each.reached]:
        each, point = min(points, key=lambda pair: pair[1].number(pair[0].key))
        whose = "" if system.plain else f" with {each.method}"
        yield KeyFigure(
            "Fewest steps" + ("" if each.archive.finished else " so far"),
            steps(point.number(each.key)),
            f"{each.how} at batch {whole(point.number('batch'))}{whose}",
        )


def _of_ranks(system: System) -> Iterator[KeyFigure]:
    if archive := system.widest_plan():
        plan = archive.root.child("plan")
        fastest = at_limit(plan)
        if fastest.number("ranks") > _fewest_ranks(plan):
            how = TIMINGS.get(timings(archive, "plan"), "")
            note = "projected " * fastest.flag("extrapolated")
            note += f"on {counted(fastest.number('ranks'), 'rank')}" + f", from {how}" * bool(how)
            yield KeyFigure("Best speed-up", f"{number(fastest.number('speedup'))}×", note)


def _of_stats(system: System) -> Iterator[KeyFigure]:
    if not (stats := system.stats):
        return
    whose = "SGD" if system.plain else "plain SGD"
    yield KeyFigure("By formula, b_c", number(stats.number("b_c")), f"for a single step of {whose}")
    for metric in reversed(HELD_OUT):
        if stats.has(curve_key(metric)):
            score = number(stats.number(curve_key(metric)), 4)
            yield KeyFigure(metric_name(metric).capitalize(), score, "of the exact solution")
    dimension = (
        counted(stats.number("dimension"), "independent column")
        if stats.has("dimension")
        else counted(system.data.number("columns"), "column")
    )
    yield KeyFigure("Effective dimension", number(stats.number("d_eff")), f"d_eff, of {dimension}")
