"""Archives as tidy pandas frames."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from critbatch.archive import CURVES, METRICS, AnyPath, Archive, read_archives
from critbatch.frame_columns import COLUMNS, ORIGIN
from critbatch.methods import method_of, rows_along, rows_to_target
from critbatch.models import Model, classes_of, models_of
from critbatch.node import Array, Node, Scalar

# A part of a table: one row if all its values are scalars, else one for each element of the arrays.
Part = dict[str, Any]
Table = Callable[[Node], Iterable[Part]]


class Tables(dict[str, pd.DataFrame]):
    """Frames by name, and the models that the same archives keep."""

    _models: dict[str, dict[int | None, Model]]  # by the archive's path, and then by run

    def model(self, run: int | None = None, archive: AnyPath | None = None) -> Model:
        """The weights at the end of a run's first repeat, or without `run` the exact solution's.

        `run` and `archive` are as in the frames. Raises LookupError if there are no such weights.
        """
        paths = [path for path in self._models if archive is None or Path(path) == Path(archive)]
        if len(paths) != 1:
            raise LookupError(f"archive= must name one of {', '.join(self._models)}")
        models = self._models[paths[0]]
        if run not in models:
            whose = "the exact solution" if run is None else f"run {run}"
            kept = ", ".join(f"run={each}" for each in models)
            hint = f"it has those of {kept}" if kept else "--weights keeps them"
            raise LookupError(f"{paths[0]} has no weights of {whose}; {hint}")
        return models[run]


def load(*paths: AnyPath | Iterable[AnyPath], skip_foreign: bool = False) -> Tables:
    """The tables of one archive, or of several stacked, by name.

    Every table is always there with its main columns, and is empty where no archive has its part:

        archives, warnings, columns, stats, eigenvalues, solution, batches, runs, trajectories,
        repeats, sweeps, sweep_points, scale, scale_points, scale_weak_points, plan, plan_choices,
        plan_grid, outputs, scale_updates, plan_ties, plan_methods, plan_method_choices,
        plan_method_grid

    Columns are named as in the program's JSON. Each row also says where it came from: `archive`,
    `command`, `status`, `source`, `generator_FIELD` and `tag_KEY`. Rows of runs, sweeps, timings
    and plans have `method`; `stats` and `batches` are about plain SGD. The method `model` of the
    result gives trained weights as arrays.

    Raises ArchiveError for a file that is missing, damaged, foreign or of a newer format. With
    `skip_foreign`, what is no archive at all is passed over with a warning.
    """
    listed = [
        path
        for given in paths
        for path in ([given] if isinstance(given, str | os.PathLike) else given)
    ]
    if not listed:
        raise ValueError("load() needs the path of at least one archive")
    return tables_of(read_archives(listed, skip_foreign))


def tables_of(archives: Sequence[Archive]) -> Tables:
    tables = Tables({name: frame(archives, name) for name in TABLES})
    tables._models = {archive.path: dict(models_of(archive.root)) for archive in archives}
    return tables


def frame(archives: Sequence[Archive], name: str) -> pd.DataFrame:
    """One of TABLES, stacked over the archives."""
    origins = [_origin(archive) for archive in archives]
    parts = [
        origin | part
        for archive, origin in zip(archives, origins, strict=True)
        for part in TABLES[name](archive.root)
    ]
    first = [*ORIGIN, *(key for origin in origins for key in origin)]
    promised = COLUMNS[name].split()
    if not parts:
        return pd.DataFrame(columns=list(dict.fromkeys([*first, *promised])))
    if any(isinstance(value, np.ndarray) for value in parts[0].values()):
        stacked = pd.concat([pd.DataFrame(part) for part in parts], ignore_index=True)
    else:
        stacked = pd.DataFrame(parts)
    keys = dict.fromkeys([*first, *stacked.columns])
    # These come last, so that the columns of a released archive keep their places.
    ordered = sorted(keys, key=lambda key: key in ("predictor", "epochs"))
    return stacked.reindex(columns=list(dict.fromkeys([*ordered, *promised])))


def _origin(archive: Archive) -> dict[str, Scalar]:
    return {
        "archive": archive.path,
        "command": archive.command,
        "status": archive.root.text("status"),
        "source": " ".join(archive.data.texts("sources")),
        **dict(archive.data.child("generator").flat("generator_")),
        **dict(archive.root.child("tags").flat("tag_")),
    }


def _row(node: Node, *always: str) -> Part:
    """An archive leaves out nulls, so `always` names the columns that must exist even so."""
    return dict.fromkeys(always, np.nan) | dict(node.flat())


def _archives(root: Node) -> Iterator[Part]:
    row: Part = {"rows": np.nan, **root.child("data").scalars}
    for prefix, node in (("machine_", root.child("machine")), ("option_", root.child("options"))):
        row |= dict(node.flat(prefix))
        row |= {prefix + key: ",".join(node.texts(key)) for key in node.arrays}
    yield row


def _method_row(node: Node, *always: str) -> Part:
    return _row(node, "method", *always) | {"method": method_of(node)}


def _object(key: str, *always: str, row: Callable[..., Part] = _row) -> Table:
    return lambda root: [row(root.child(key), *always)] if root.child(key) else []


def _list(path: str, *always: str, row: Callable[..., Part] = _row) -> Table:
    parent, _, key = path.rpartition("/")
    return lambda root: [
        row(item, *always) for item in (root.child(parent) if parent else root).items(key)
    ]


def _columns(root: Node) -> Iterator[Part]:
    arrays = root.child("data").arrays
    found = {
        key: arrays[f"column_{key}s"]
        for key in ("name", "mean", "scale")
        if f"column_{key}s" in arrays
    }
    count = max(map(len, found.values()), default=0)
    if count:
        yield {"column": np.arange(1, count + 1)} | {k: pd.Series(v) for k, v in found.items()}


def _outputs(root: Node) -> Iterator[Part]:
    means, classes = root.child("data").numbers("y_means"), classes_of(root.child("data"))
    if means.size:
        labels = classes if classes.shape == means.shape else np.nan
        yield {"output": np.arange(1, len(means) + 1), "class": labels, "mean": means}


def _with_epochs(table: Table) -> Table:
    def parts(root: Node) -> Iterator[Part]:
        rows = root.child("data").number("rows")
        return (part | {"epochs": part["rows_seen"] / rows} for part in table(root))

    return parts


def _predictor(node: Node) -> Part:
    return {"predictor": node.scalars.get("predictor", np.nan)}


def _eigenvalues(root: Node) -> Iterator[Part]:
    values = root.child("stats").numbers("eigenvalues")
    if values.size:
        yield {"position": np.arange(1, len(values) + 1), "eigenvalue": values}


def _solution(root: Node) -> Iterator[Part]:
    solution = root.child("stats").numbers("solution")
    if not solution.size:
        return
    names = root.child("data").texts("column_names")
    named = {"name": names} if len(names) == len(solution) else {}
    for output, weights in enumerate(solution.reshape(len(solution), -1).T, start=1):
        columns = np.arange(1, len(weights) + 1)
        yield {"output": output, "column": columns, **named, "weight": weights}


def _logged_runs(root: Node) -> Iterator[tuple[Node, Part]]:
    for index, run in enumerate(root.items("runs")):
        if run.numbers("step").size:
            names = ("batch", "alpha", "beta", "outcome")
            keys = {key: run.scalars.get(key, np.nan) for key in names}
            yield run, {"run": index, "method": method_of(run)} | keys


def _runs(root: Node) -> Iterator[Part]:
    always = ("batch", "alpha", "beta", "alpha_max", "outcome", "steps_to_target")
    for index, run in enumerate(root.items("runs")):
        rows = {
            "rows_to_target": rows_to_target(run, method_of(run), run.number("steps_to_target")),
            "rows_seen": max(rows_along(run), default=np.nan),
        }
        yield {"run": index} | _method_row(run, *always) | rows


def _values(run: Node, key: str) -> Array | float:
    return run.numbers(key).ravel() if run.numbers(key).size else np.nan


def _trajectories(root: Node) -> Iterator[Part]:
    for run, keys in _logged_runs(root):
        steps = run.arrays["step"]
        curves = {key: _values(run, key) for key in CURVES}
        yield keys | {"step": steps, "rows_seen": rows_along(run)} | curves | _predictor(run)


def _repeats(root: Node) -> Iterator[Part]:
    for run, keys in _logged_runs(root):
        steps = run.arrays["step"]
        sizes = {run.numbers(f"{metric}_each").size for metric in METRICS} - {0}
        if len(sizes) == 1:
            size = sizes.pop()
            yield keys | {
                "repeat": np.arange(size) // len(steps),
                "step": np.resize(steps, size),
                "rows_seen": np.resize(rows_along(run), size),
                **{metric: _values(run, f"{metric}_each") for metric in METRICS},
            }


def _sweep_points(root: Node) -> Iterator[Part]:
    always = ("batch", "alpha", "outcome", "steps", "steps_low", "steps_high", "predicted_steps")
    for sweep in root.items("sweeps"):
        method = method_of(sweep)
        goal = {"method": method, "target": sweep.number("target"), "metric": sweep.text("metric")}
        key = "steps" if sweep.flag("measured") else "predicted_steps"
        for point in sweep.items("points"):
            rows = {"rows_seen": rows_to_target(point, method, point.number(key))}
            yield goal | _row(point, *always, "beta", "alpha_max") | rows | _predictor(sweep)


def _grid(owner: Node) -> Iterator[Part]:
    """Of a plan, or of one of its methods."""
    grid = owner.child("grid")
    if grid.numbers("seconds").size:
        ranks, batches = np.meshgrid(grid.arrays["ranks"], grid.arrays["batch"], indexing="ij")
        beyond = grid.numbers("extrapolated").ravel()
        yield {
            "method": method_of(owner),
            "ranks": ranks.ravel(),
            "batch": batches.ravel(),
            "seconds": grid.numbers("seconds").ravel(),
            "extrapolated": beyond == 1 if beyond.size else np.nan,
        }


def _of_each_method(table: Table) -> Table:
    return lambda root: [
        part for each in root.child("plan").items("methods") for part in table(each)
    ]


TIMED = ("ranks", "nodes", "batch", "step_seconds")
CHOSEN = ("ranks", "nodes", "batch", "alpha", "beta")
TABLES: dict[str, Table] = {
    "archives": _archives,
    "warnings": _list("warnings"),
    "columns": _columns,
    "stats": _object(
        "stats", "dimension", "d_eff", "b_c", "b_half", "b_jain", "b_ma", "b_simple", "b_noise"
    ),
    "eigenvalues": _eigenvalues,
    "solution": _solution,
    "batches": _list("batches", "batch", "alpha_article", "gain", "alpha_safe", "alpha_max"),
    "runs": _with_epochs(_runs),
    "trajectories": _with_epochs(_trajectories),
    "repeats": _with_epochs(_repeats),
    "sweeps": _list(
        "sweeps",
        "target",
        "metric",
        "fit_status",
        "b_knee",
        "b_knee_low",
        "b_knee_high",
        "steps_min",
        "misfit",
        "follows_form",
        "rows_at_batch_1",
        row=_method_row,
    ),
    "sweep_points": _with_epochs(_sweep_points),
    "scale": _object("scale"),
    "scale_points": _list("scale/points", *TIMED, row=_method_row),
    "scale_weak_points": _list("scale/weak_points", *TIMED, row=_method_row),
    "plan": _object("plan", *CHOSEN, row=_method_row),
    "plan_choices": _list("plan/choices", *CHOSEN, row=_method_row),
    "plan_grid": lambda root: _grid(root.child("plan")),
    "outputs": _outputs,
    "scale_updates": lambda root: map(_row, root.child("scale").child("model").items("updates")),
    "plan_ties": _list("plan/ties"),
    "plan_methods": _list("plan/methods", "method", "b_knee", "ranks_limit"),
    "plan_method_choices": _of_each_method(_list("choices", *CHOSEN, row=_method_row)),
    "plan_method_grid": _of_each_method(_grid),
}
