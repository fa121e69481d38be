"""How each archive came about, and the command that repeats it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from critbatch.archive import Archive
from critbatch.methods import PLAIN, by_method
from critbatch.node import Node, Scalar, grouped
from critbatch.report.plans import timed_ranks
from critbatch.report.systems import timings
from critbatch.words import counted, duration

# The options of the data, which a plan's archive copies, and the values that need no saying.
DATA_OPTIONS = (
    "dataset y_column y_file y_dataset one_hot planted drop_columns encode skip_lines missing "
    "test test_y_file test_dataset test_y_dataset holdout "
    "divide center standardize intercept normalize_rows sampling ridge"
)
REPEATED = ("y_file", "test", "test_y_file")
DEFAULTS: dict[str, Scalar] = {"skip_lines": 0, "missing": "refuse", "sampling": "iid", "ridge": 0}


def command_line(archive: Archive) -> str:
    """What repeats it. On a simulated cluster, the launcher stands for `critbatch COMMAND`."""
    line = archive.options.text("command_line") or f"critbatch {archive.command}"
    if launcher := archive.machine.text("launcher"):
        return f"{launcher} {line.partition(f' {archive.command} ')[2]}"
    return line


def by_command(archives: Sequence[Archive]) -> list[list[Archive]]:
    """A study's archives belong together. Any other stands alone."""
    groups: dict[object, list[Archive]] = {}
    for each in archives:
        study = command_line(each), PurePath(each.path).parent
        groups.setdefault(study if study_ranks([each]) else each, []).append(each)
    return list(groups.values())


def study_ranks(group: Sequence[Archive]) -> float:
    """0 unless `critbatch study` wrote them. Its plan is made on one rank, whatever it had."""
    if command_line(group[0]).split()[1:2] != ["study"]:
        return 0
    return max(max(timed_ranks(each), each.machine.number("ranks")) for each in group)


def simulation_line(archive: Archive, among: Sequence[Archive]) -> str:
    """For a plan whose simulated timings are in no other archive here, what times them again.

    A plan keeps the cluster and the timed points, but not the line that made them.
    """
    scale = archive.root.child("scale")
    cluster, points = scale.child("cluster"), scale.items("points")
    scales = (each.root.child("scale") for each in among if each.command == "scale")
    is_told = any(each.child("cluster").scalars == cluster.scalars for each in scales)
    if is_told or not cluster or not points:
        return ""
    ranks, batches = ([f"{x:.0f}" for x in grouped(points, key)] for key in ("ranks", "batch"))
    line = ["jobs/simulate", "--allreduce", cluster.text("allreduce"), "--command", "scale"]
    line += [cluster.text("name"), ranks[-1], *archive.options.texts("sources")]
    line += _data_options(archive.options)
    if (methods := list(by_method(points))) != [PLAIN]:
        line += [f"--method={method}" for method in methods]
    line += [f"--ranks={','.join(ranks)}", f"--batch={','.join(batches)}"]
    return shlex.join([*line, "-o", "scale.h5"])


def _data_options(options: Node) -> Iterator[str]:
    for key in DATA_OPTIONS.split():
        name, value, listed = (
            f"--{key}".replace("_", "-"),
            options.scalars.get(key),
            options.texts(key),
        )
        if listed:
            yield from (f"{name}={x}" for x in (listed if key in REPEATED else [",".join(listed)]))
        elif value is True:
            yield name
        elif value is not None and value is not False and value != DEFAULTS.get(key):
            yield f"{name}={_exactly(value)}"


def _exactly(value: Scalar) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def provenance(archive: Archive) -> list[tuple[str, str]]:
    """When and on what the command ran, and the user's tags."""
    machine, tries = archive.machine, archive.root.items("attempts")
    created, updated = (_date(archive.root.text(key)) for key in ("created", "updated"))
    facts = {"created": created, "last written": updated if updated != created else ""}
    if len(tries) > 1:
        facts |= {f"try {place}": _attempt(each) for place, each in enumerate(tries, start=1)}
    else:
        facts |= {
            "ranks": str(machine.scalars.get("ranks", "")),
            "time": duration(tries[0].number("seconds")) if tries else "",
            "hosts": _hosts(machine),
            "Slurm job": str(machine.scalars.get("slurm_job_id", "")),
        }
    for key in ("version", "revision", "cpu", "kernel", "mpi", "blas"):
        facts[key] = str(machine.scalars.get(key, ""))
    part = "plan" if archive.command == "plan" else "scale"
    facts["timings"] = timings(archive, part).replace("_", " ")
    facts["directory"] = archive.options.text("directory")
    facts |= {f"cluster {key}": _exactly(value) for key, value in machine.child("cluster").flat()}
    tags = [(f"tag {key}", str(value)) for key, value in archive.root.child("tags").flat()]
    return [(key, value) for key, value in facts.items() if value] + tags


def _date(text: str) -> str:
    """ISO 8601 in UTC, to the minute."""
    return f"{text[:16].replace('T', ' ')} UTC" if text else ""


def _hosts(node: Node) -> str:
    return ", ".join(dict.fromkeys(node.texts("hosts"))) or node.text("hosts")


def _attempt(attempt: Node) -> str:
    parts = [
        counted(attempt.number("ranks"), "rank"),
        f"for {duration(attempt.number('seconds'))}" * attempt.has("seconds"),
        f"from {_date(attempt.text('started'))}" * bool(attempt.text("started")),
        f"on {_hosts(attempt)}" * bool(_hosts(attempt)),
        f"in Slurm job {job}" if (job := attempt.scalars.get("slurm_job_id")) else "",
    ]
    return " ".join(filter(None, parts))
