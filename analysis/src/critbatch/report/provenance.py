"""How each archive came about, and the command that repeats it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from critbatch.archive import Archive
from critbatch.node import Node, Scalar
from critbatch.report.plans import timed_ranks
from critbatch.report.systems import timings
from critbatch.words import counted, duration


def command_line(archive: Archive) -> str:
    """What repeats it."""
    line = archive.options.text("command_line") or f"critbatch {archive.command}"
    return _launched(line, archive.command, archive.machine.text("launcher"))


def _launched(line: str, command: str, launcher: str) -> str:
    """On a simulated cluster, the launcher stands for `critbatch COMMAND`."""
    return f"{launcher} {line.partition(f' {command} ')[2]}" if launcher else line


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
    """For a plan whose simulated timings are in no other archive here, the line that made them."""
    scale = archive.root.child("scale")
    launcher, line = scale.text("launcher"), scale.text("command_line")
    scales = (each.root.child("scale") for each in among if each.command == "scale")
    is_told = any(
        (each.text("launcher"), each.text("command_line")) == (launcher, line) for each in scales
    )
    return "" if is_told or not launcher else _launched(line, "scale", launcher)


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
