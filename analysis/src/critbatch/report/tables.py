"""The tables that the page shows, as text."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from critbatch.archive import Archive
from critbatch.node import Node
from critbatch.report.answer import main_goal
from critbatch.report.series import Series, best_fit
from critbatch.report.systems import System, origin, timings
from critbatch.words import ABSENT, duration, memory, metric_name, number, percent, whole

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
    "optimum_loss": "half the mean squared residual of the least-squares fit",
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


def _interval(key: str) -> Cell:
    def cell(node: Node) -> str:
        low, high = node.number(f"{key}_low"), node.number(f"{key}_high")
        return ABSENT if math.isnan(low) else f"{number(low)} to {number(high)}"

    return cell


def _table(title: str, nodes: list[Node], cells: dict[str, Cell]) -> Table:
    """Leaves out the columns that are empty."""
    columns = {heading: [cell(node) for node in nodes] for heading, cell in cells.items()}
    kept = {heading: texts for heading, texts in columns.items() if set(texts) - {ABSENT}}
    return Table(title, list(kept), [list(row) for row in zip(*kept.values(), strict=True)])


BATCH = {"batch": _shown("batch", whole)}
RANKS = {"ranks": _shown("ranks", whole), "nodes": _shown("nodes", whole)}
BATCHES = BATCH | {key: _shown(key) for key in ("gain", "alpha_article", "alpha_safe", "alpha_max")}
POINTS = BATCH | {
    "alpha": _shown("alpha"),
    "outcome": _outcome,
    "steps": _shown("steps"),
    "95% interval": _interval("steps"),
    "predicted steps": _shown("predicted_steps"),
}
RUNS = BATCH | {
    "alpha": _shown("alpha"),
    "outcome": _outcome,
    "steps to the target": _shown("steps_to_target"),
    "last step": lambda run: whole(_last(run, "step")),
    "last excess loss": lambda run: number(_last(run, "loss")),
    "last error": lambda run: number(_last(run, "error")),
    "time": _shown("seconds", duration),
}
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
    | {
        "alpha": _shown("alpha"),
        "steps": _shown("steps"),
        "time": _shown("seconds", duration),
        "speed-up": _shown("speedup"),
        "efficiency": _shown("efficiency", percent),
        "core-hours": _shown("core_hours"),
        "memory a rank": _shown("memory_per_rank", memory),
        "extrapolated": lambda choice: "yes" if choice.flag("extrapolated") else ABSENT,
    }
)


def _last(run: Node, key: str) -> float:
    values = run.numbers(key)
    return float(values[-1]) if values.size else math.nan


def data_table(system: System) -> Table:
    data = system.data
    rows = [
        ["sources", ", ".join(data.texts("sources"))],
        ["read as", ", ".join(dict.fromkeys(data.texts("formats")))],
        ["rows × columns", system.shape],
        ["y", data.text("y_source")],
        ["options", system.treatment],
        ["checksum", data.text("checksum")],
    ]
    if names := data.texts("column_names"):
        more = f" and {len(names) - 50} more" if len(names) > 50 else ""
        rows.append(["column names", ", ".join(names[:50]) + more])
    return Table("The system", [], [row for row in rows if row[1]], prose=(0, 1))


def result_tables(system: System, series: list[Series]) -> Iterator[Table]:
    if stats := system.stats:
        rows = [
            [key, number(stats.number(key), 4), text]
            for key, text in STATS.items()
            if stats.has(key)
        ]
        estimated = "" if stats.flag("exact") else " (estimated: too many columns to form H)"
        yield Table(
            f"Moments and formulas{estimated}", ["quantity", "value", "meaning"], rows, (0, 2)
        )
    for archive in (plans := system.plans()):
        title = f"The best choice for each rank count{origin(archive, plans, timed=True)}"
        yield _table(title, archive.root.child("plan").items("choices"), CHOICES)
    if tuned := [each for each in series if each.fit]:
        yield _fits(tuned)
    for each in tuned:
        yield _table(f"Tuned for bringing {each.goal}: {each.label(tuned)}", each.points, POINTS)
    for archive in system.archives:
        if archive.command != "sweep" and (runs := archive.root.items("runs")):
            kind = "Predictions" if archive.command == "predict" else "Runs"
            yield _table(f"{kind} in {archive.name}{origin(archive, [])}", runs, RUNS)
    if batches := system.batches():
        yield _table("Step sizes", batches, BATCHES)
    for archive in (scales := system.scales()):
        title = f"The time of a step{origin(archive, scales, timed=True)}"
        yield _table(title, archive.root.child("scale").items("points"), TIMINGS)


def _fits(tuned: list[Series]) -> Table:
    rows = [
        [
            metric_name(each.goal.metric),
            number(each.goal.target),
            each.label(tuned),
            each.knee(),
            number(each.fit.number("steps_min")),
            percent(each.fit.number("misfit")),
            each.fit.text("fit_status") or ABSENT,
        ]
        for each in tuned
    ]
    headings = ["metric", "target", "source", "b_knee", "steps_min", "misfit", "fit"]
    return Table("Fits of steps against the batch", headings, rows, prose=(0, 2, 6))


def side_by_side(studied: Iterable[tuple[System, list[Series]]]) -> Table:
    rows = []
    for system, series in studied:
        goal = main_goal(system, series)
        fits = [best_fit(series, goal, predicted) if goal else None for predicted in (True, False)]
        plans = system.plans()
        unfinished = (
            "" if all(each.finished for each in system.archives) else " (with unfinished work)"
        )
        rows.append(
            [
                system.label + unfinished,
                number(system.stats.number("d_eff")),
                number(system.stats.number("b_c")),
                goal.brief if goal else ABSENT,
                *(fit.knee() if fit else ABSENT for fit in fits),
                whole(plans[0].root.child("plan").number("ranks"))
                + origin(plans[0], [], timed=True)
                if plans
                else ABSENT,
            ]
        )
    headings = [
        "system",
        "d_eff",
        "b_c",
        "target",
        "b_knee, predicted",
        "b_knee, measured",
        "ranks",
    ]
    return Table("The systems, side by side", headings, rows, prose=(0,))


def provenance(archive: Archive) -> list[tuple[str, str]]:
    """What ran the command, and the user's tags."""
    machine = archive.machine
    facts = {
        key: str(machine.scalars.get(key, ""))
        for key in ("version", "ranks", "kernel", "mpi", "blas")
    }
    facts |= {
        "hosts": ", ".join(dict.fromkeys(machine.texts("hosts"))) or machine.text("hosts"),
        "Slurm job": str(machine.scalars.get("slurm_job_id", "")),
        "timings": timings(archive).replace("_", " "),
        "directory": archive.options.text("directory"),
    }
    tags = [(f"tag {key}", str(value)) for key, value in archive.root.child("tags").flat()]
    return [(key, value) for key, value in facts.items() if value] + tags
