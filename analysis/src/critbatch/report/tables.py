"""The tables that the page shows, as text."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from critbatch.methods import PLAIN, by_method, method_of, prediction_word, rows_along
from critbatch.metrics import metric_name
from critbatch.node import Array, Node
from critbatch.report.answer import compared_methods
from critbatch.report.plans import at_limit, choice_on, is_same, stops_paying, ties
from critbatch.report.series import Series
from critbatch.report.systems import System, origin, plan_origin
from critbatch.words import (
    ABSENT,
    counted,
    duration,
    fraction,
    memory,
    number,
    percent,
    steps,
    whole,
)

Cell = Callable[[Node], str]

STATS = {
    "dimension": "the number of independent columns",
    "d_eff": "the effective dimension, A²/C",
    "b_c": "the article's critical batch, B/C + 1",
    "b_half": "the batch at which one step has half its greatest gain",
    "b_jain": "1 + radius2 / lambda_max, after Jain and others",
    "b_ma": "1 + max_norm2 / lambda_max, after Ma, Bassily and Belkin",
    "b_simple": "McCandlish's simple noise scale, at w = 0",
    "b_noise": "McCandlish's noise scale, at w = 0",
    "mean_norm2": "A, the mean of ‖x‖²",
    "mean_norm4": "B, the mean of ‖x‖⁴",
    "trace_h2": "C, the trace of H²",
    "max_norm2": "the largest ‖x‖²",
    "lambda_max": "the largest eigenvalue of H",
    "radius2": "the least R² with E[‖x‖² xxᵀ] ⪯ R² H",
    "optimum_loss": "half the mean squared residual of the exact solution, plus any ridge term",
    "test_loss": "half the mean squared residual of the exact solution on the held-out rows",
    "test_accuracy": "the share of the held-out rows whose class the exact solution names",
}


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    prose: tuple[int, ...] = ()  # the columns that hold words, not numbers


def _shown(key: str, form: Callable[[float], str] = number) -> Cell:
    return lambda node: form(node.number(key))


def _outcome(node: Node) -> str:
    return node.text("outcome") or ABSENT


def _interval(key: str, form: Callable[[float], str]) -> Cell:
    def cell(node: Node) -> str:
        low, high = node.number(f"{key}_low"), node.number(f"{key}_high")
        return ABSENT if math.isnan(low) or low == high else f"{form(low)} to {form(high)}"

    return cell


def of_columns(title: str, columns: dict[str, list[str]], prose: tuple[str, ...]) -> Table:
    """Leaves out the columns that are empty."""
    kept = {heading: texts for heading, texts in columns.items() if set(texts) - {ABSENT}}
    rows = [list(row) for row in zip(*kept.values(), strict=True)]
    return Table(title, list(kept), rows, tuple(i for i, key in enumerate(kept) if key in prose))


def _table(title: str, nodes: list[Node], cells: dict[str, Cell]) -> Table:
    columns = {heading: [cell(node) for node in nodes] for heading, cell in cells.items()}
    return of_columns(title, columns, prose=("method", "extrapolated", "note"))


BATCH = {"batch": _shown("batch", whole)}
RANKS = {"ranks": _shown("ranks", whole), "nodes": _shown("nodes", whole)}
BATCHES = BATCH | {key: _shown(key) for key in ("gain", "alpha_article", "alpha_safe", "alpha_max")}
ALPHA = {"alpha": _shown("alpha"), "beta": _shown("beta", fraction)}
TRIED = BATCH | ALPHA | {"alpha_max": _shown("alpha_max"), "outcome": _outcome}
TIMINGS = (
    RANKS
    | BATCH
    | {
        "step": _shown("step_seconds", duration),
        "compute": _shown("compute_seconds", duration),
        "waiting": _shown("wait_seconds", duration),
        "allreduce": _shown("allreduce_seconds", duration),
        "model": _shown("model_seconds", duration),
    }
)
CHOICES = (
    RANKS
    | BATCH
    | ALPHA
    | {
        "steps": _shown("steps", steps),
        "time": _shown("seconds", duration),
        "interval": _interval("seconds", duration),
        "speed-up": _shown("speedup"),
        "efficiency": _shown("efficiency", percent),
        "core-hours": _shown("core_hours"),
        "charged, with setup": _shown("charged_core_hours"),
        "memory a rank": _shown("memory_per_rank", memory),
        "extrapolated": lambda choice: "yes" if choice.flag("extrapolated") else ABSENT,
    }
)


def _last(values: Array) -> float:
    return float(values[-1]) if values.size else math.nan


def _at_end(key: str, digits: int = 3) -> Cell:
    return lambda run: number(_last(run.numbers(key)), digits)


def _point_cells(series: Series, rows: float) -> dict[str, Cell]:
    return TRIED | {
        "steps": _shown("steps", steps),
        "95% interval": _interval("steps", steps),
        f"{series.prediction_word} steps": _shown("predicted_steps", steps),
        "rows seen": _shown("rows_seen"),
        "epochs": lambda point: number(point.number("rows_seen") / rows),
    }


def _run_cells(rows: float) -> dict[str, Cell]:
    return TRIED | {
        "steps to the target": _shown("steps_to_target", steps),
        "last step": lambda run: whole(_last(run.numbers("step"))),
        "rows seen": lambda run: whole(_last(rows_along(run))),
        "epochs": lambda run: number(_last(rows_along(run)) / rows),
        "last excess loss": _at_end("loss"),
        "last error": _at_end("error"),
        "last training loss": _at_end("train_loss", 4),
        "last test loss": _at_end("test_loss", 4),
        "last test accuracy": _at_end("test_accuracy", 4),
        "last b_simple": _at_end("b_simple"),
        "time": _shown("seconds", duration),
    }


def data_table(system: System) -> Table:
    if system.table:
        return Table("The system", [], [["training runs", system.table]], prose=(0, 1))
    data = system.data
    rows = [
        ["sources", ", ".join(data.texts("sources"))],
        ["read as", ", ".join(dict.fromkeys(data.texts("formats")))],
        ["rows × columns", system.shape],
        ["y", data.text("y_source")],
        ["held-out rows", whole(data.number("test_rows")) if data.has("test_rows") else ""],
        ["ridge", number(system.ridge, 6) if system.ridge else ""],
        ["options", " ".join(system.treatments)],
        ["checksum", data.text("checksum")],
    ]
    if names := data.texts("column_names"):
        more = f" and {len(names) - 50} more" if len(names) > 50 else ""
        rows.append(["column names", ", ".join(names[:50]) + more])
    return Table("The system", [], [row for row in rows if row[1]], prose=(0, 1))


def result_tables(system: System, series: list[Series]) -> Iterator[Table]:
    named: dict[str, Cell] = {} if system.plain else {"method": method_of}
    whose = "" if system.plain else " of plain SGD"
    if stats := system.stats:
        rows = [
            [key, number(stats.number(key), 4), text]
            for key, text in STATS.items()
            if stats.has(key)
        ]
        estimated = "" if stats.flag("exact") else " (estimated: too many columns to form H)"
        yield Table(
            f"Moments and formulas{whose}{estimated}",
            ["quantity", "value", "meaning"],
            rows,
            (0, 2),
        )
    for archive in (plans := system.plans()):
        plan, note = archive.root.child("plan"), plan_origin(archive, plans)
        cells = named | CHOICES | {"note": partial(_standing, plan)}
        yield _table(f"The best choice for each rank count{note}", plan.items("choices"), cells)
        if tied := ties(plan):
            yield _table(f"The choices that might be the best instead{note}", tied, named | CHOICES)
    if tuned := [each for each in series if each.fit]:
        yield _fits("Fits of steps against the batch", system, tuned)
    epoch = system.data.number("rows")
    for each in tuned:
        title = f"Tuned for bringing {each.goal}: {each.label(tuned, not system.plain)}"
        yield _table(title, each.points, _point_cells(each, epoch))
    for archive in system.archives:
        if archive.command != "sweep" and (runs := archive.root.items("runs")):
            guesses = "Estimates" if prediction_word(*runs) == "estimated" else "Predictions"
            kind = guesses if archive.command == "predict" else "Runs"
            title = f"{kind} in {archive.name}{origin(archive, [])}"
            yield _table(title, runs, named | _run_cells(epoch))
    if batches := system.batches():
        yield _table(
            f"Step sizes{whose}{' (estimated, but for alpha_safe)' if system.wide else ''}",
            batches,
            BATCHES,
        )
    for archive in (scales := system.scales()):
        title = f"The time of a step{origin(archive, scales, 'scale')}"
        points = archive.root.child("scale").items("points")
        timed = named if list(by_method(points)) == [PLAIN] else {"method": method_of}
        yield _table(title, points, timed | TIMINGS)


def _standing(plan: Node, choice: Node) -> str:
    notes = {
        "to use": is_same(choice, plan),
        "might be best": any(is_same(choice, tie) for tie in plan.items("ties")),
        "ranks stop paying": stops_paying(plan) and is_same(choice, at_limit(plan)),
    }
    return "; ".join(note for note, holds in notes.items() if holds) or ABSENT


def rival_tables(system: System) -> Iterator[Table]:
    """For each plan that compares methods, what each of them can do."""
    for archive in (plans := system.plans()):
        plan = archive.root.child("plan")
        if len(plan.items("methods")) > 1:
            title = f"Each method at its fastest{plan_origin(archive, plans)}"
            yield _table(title, plan.items("methods"), _rival_cells(plan.number("ranks")))


def _rival_cells(ranks: float) -> dict[str, Cell]:
    def fastest(heading: str) -> Cell:
        return lambda rival: CHOICES[heading](at_limit(rival))

    def best_ranks(rival: Node) -> str:
        if not rival.items("choices"):
            return "none"
        return fastest("ranks")(rival) + ("" if stops_paying(rival) else ", the most considered")

    shown = ("batch", "time", "interval", "speed-up", "efficiency", "extrapolated")
    return {
        "method": method_of,
        f"time on {counted(ranks, 'rank')}": lambda rival: CHOICES["time"](choice_on(rival, ranks)),
        "best ranks": best_ranks,
        **{heading: fastest(heading) for heading in shown},
    }


def methods_table(system: System, series: list[Series]) -> Table | None:
    fits = compared_methods(system, series)
    if not fits:
        return None
    return _fits(f"The methods, side by side, for bringing {fits[0].goal}", system, fits, False)


def _fits(title: str, system: System, tuned: list[Series], with_goals: bool = True) -> Table:
    def figure(key: str, form: Callable[[float], str] = number) -> list[str]:
        return [form(each.fit.number(key)) for each in tuned]

    with_goals &= not system.table
    columns = {
        "method": [ABSENT if system.plain else each.method for each in tuned],
        "metric": [metric_name(each.goal.metric) if with_goals else ABSENT for each in tuned],
        "target": [each.goal.amount if with_goals else ABSENT for each in tuned],
        "source": [each.source(tuned) for each in tuned],
        "b_knee": [each.knee() for each in tuned],
        "steps_min": figure("steps_min"),
        "rows at batch 1": figure("rows_at_batch_1"),
        "preconditioned b_c": figure("b_c"),
        "misfit": figure("misfit", percent),
        "fit": [_verdict(each) for each in tuned],
    }
    return of_columns(title, columns, prose=("method", "metric", "source", "fit"))


def _verdict(series: Series) -> str:
    status = series.fit.text("fit_status") or ABSENT
    return f"{status}; does not follow the form".removeprefix("ok; ") if series.strays else status
