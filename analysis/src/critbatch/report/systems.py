"""Sorts archives by the data that they describe. Nothing is ever combined across systems."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from critbatch import words
from critbatch.archive import Archive
from critbatch.methods import PLAIN, method_of, prediction_word
from critbatch.node import Node, column
from critbatch.report.plans import most_ranks, rivals

PLANTED = "planted (no y: each run starts from a random error, and shrinks it)"


@dataclass(frozen=True)
class System:
    """Archives of the same data."""

    letter: str  # empty when it is the report's only system
    archives: list[Archive]

    @property
    def data(self) -> Node:
        return Node() if self.table else self.archives[0].data

    @property
    def table(self) -> str:
        """The file of someone's training runs, if these and not data are what was planned for."""
        return table_of(self.archives[0])

    @property
    def stats(self) -> Node:
        found = (archive.root.child("stats") for archive in self.archives)
        known = (stats for stats in found if stats.has("b_c") and not self.table)
        # A wide system is not solved under every metric.
        return max(known, key=lambda stats: stats.has("optimum_loss"), default=Node())

    @property
    def methods(self) -> list[str]:
        """Of all runs and sweeps, in the order in which they first appear."""
        roots = [archive.root for archive in self.archives]
        nodes = (node for root in roots for key in ("sweeps", "runs") for node in root.items(key))
        return list(dict.fromkeys(map(method_of, nodes)))

    @property
    def plain(self) -> bool:
        """With plain SGD alone, no method needs naming."""
        return set(self.methods) <= {PLAIN}

    @property
    def sampling(self) -> str:
        return _sampling(self.archives[0])

    @property
    def ridge(self) -> float:
        return _ridge(self.archives[0])

    @property
    def held_out(self) -> str:
        """The option that gives the held-out rows."""
        options = self.archives[0].options
        if options.has("holdout"):
            return f"--holdout {options.number('holdout'):g}"
        files = options.texts("test") or [options.text("test")]
        if dataset := options.text("test_dataset"):
            return f"--test-dataset {dataset}"
        return f"--test {PurePath(files[0]).name}" if files[0] else ""

    @property
    def wide(self) -> bool:
        """Too wide for H, so that its stats and predictions are estimates."""
        return self.stats.number("exact") == 0

    def epoch(self, axis: str) -> dict[str, float]:
        """For a figure with rows seen along that axis. An endless stream has no epochs."""
        return {axis: self.data.number("rows")} if self.data.number("rows") > 0 else {}

    @property
    def endless(self) -> bool:
        return bool(self.data.child("generator")) and not self.data.has("rows")

    @property
    def planted(self) -> bool:
        return not self.data.number("outputs") > 0

    @property
    def treatments(self) -> list[str]:
        """The options that make this system of its sources."""
        if self.table:
            return []
        steps = self.data.child("preprocessing")
        flags = [
            key for key in steps.scalars if key not in ("divide", "planted") and steps.flag(key)
        ]
        if "standardize" in flags and "center" in flags:
            flags.remove("center")
        if self.archives[0].options.flag("planted"):
            flags.append("planted")
        given = [f"--divide {steps.number('divide'):g}"] if steps.has("divide") else []
        given += ["--" + flag.replace("_", "-") for flag in flags]
        given += [f"--sampling {self.sampling}"] if self.sampling != "iid" else []
        given += [f"--ridge {self.ridge:g}"] if self.ridge else []
        return [*given, self.held_out] if self.held_out else given

    @property
    def finished(self) -> bool:
        return all(archive.finished for archive in self.archives)

    @property
    def source(self) -> str:
        if self.table:
            return PurePath(self.table).name
        sources = self.data.texts("sources") or [self.archives[0].name]
        first = sources[0] if self.data.child("generator") else PurePath(sources[0]).name
        more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        return first + more

    @property
    def name(self) -> str:
        return " ".join([self.source, *self.treatments])

    @property
    def shape(self) -> str:
        if self.table:
            return "a table of training runs"
        rows, columns = (words.whole(self.data.number(key)) for key in ("rows", "columns"))
        size = f"{'endless rows' if self.endless else rows} × {columns}"
        outputs = self.data.number("outputs")
        return f"{size}, {PLANTED if self.planted else words.counted(outputs, 'output')}"

    def batches(self) -> list[Node]:
        """The step sizes of each batch in any archive, with alpha_max if any has it."""
        entries = [entry for archive in self.archives for entry in archive.root.items("batches")]
        entries.sort(key=lambda entry: entry.has("alpha_max"))
        by_batch = {entry.number("batch"): entry for entry in entries if entry.has("batch")}
        return [by_batch[batch] for batch in sorted(by_batch)]

    def plans(self) -> list[Archive]:
        return [archive for archive in self.archives if archive.root.child("plan").has("ranks")]

    def widest_plan(self) -> Archive | None:
        """The first of those that consider the most ranks."""
        return max(self.plans(), key=lambda each: most_ranks(each.root.child("plan")), default=None)

    def scales(self) -> list[Archive]:
        """The archives with timings, less plans whose copy of them is already there."""
        distinct: dict[bytes, Archive] = {}
        for archive in sorted(self.archives, key=lambda archive: archive.command != "scale"):
            if points := archive.root.child("scale").items("points"):
                distinct.setdefault(column(points, "step_seconds").tobytes(), archive)
        return list(distinct.values())


def systems_of(archives: Iterable[Archive]) -> list[System]:
    groups: dict[Hashable, list[Archive]] = {}
    for archive in archives:
        groups.setdefault(_identity(archive), []).append(archive)
    return [
        System(_letter(index) if len(groups) > 1 else "", group)
        for index, group in enumerate(groups.values())
    ]


def timings(archive: Archive, part: str = "scale") -> str:
    """Of its `scale` or `plan`: `measured`, `shared_cores`, `simulated` or `by_hand`."""
    return archive.root.child(part).text("timings") or archive.machine.text("timings")


def timing_caveat(archive: Archive, part: str = "scale") -> str:
    return {
        "simulated": "The timings are simulated, not measured on a real cluster.",
        "shared_cores": "The ranks shared cores, so the timings are unfit for planning.",
        "by_hand": "The cost of a step was given by hand, so every time is a projection.",
    }.get(timings(archive, part), "")


def origin(archive: Archive, among: Sequence[Archive], timed: str = "") -> str:
    """What a title must add, in brackets, so that the reader knows what it rests on.

    `timed` is the part of the archive whose times are shown.
    """
    notes = [archive.name] if len(set(among)) > 1 else []
    notes += [] if archive.finished else ["unfinished"]
    if timed and timing_caveat(archive, timed):
        notes.append(timings(archive, timed).replace("by_hand", "costs by hand").replace("_", " "))
    return f" ({', '.join(notes)})" if notes else ""


def plan_origin(archive: Archive, among: Sequence[Archive]) -> str:
    note = estimate_note(archive)
    return origin(archive, among, "plan") + (f" ({note})" if note else "")


def estimate_note(*archives: Archive, only_chosen: bool = False) -> str:
    """Which methods of these plans have steps that were only estimated."""
    estimated, exact = {}, False
    for archive in archives:
        plan = archive.root.child("plan")
        for method, rival in ({method_of(plan): plan} if only_chosen else rivals(plan)).items():
            used = [
                sweep
                for sweep in archive.root.items("sweeps")
                if method_of(sweep) == method
                if all(sweep.scalars.get(k) == plan.scalars.get(k) for k in ("metric", "target"))
                if any(choice.flag("steps_predicted") for choice in rival.items("choices"))
            ]
            if prediction_word(*used) == "estimated":
                estimated[method] = True
            else:
                exact = True
    if not estimated:
        return ""
    whose = words.listing(estimated) if len(estimated) == 1 else f"{len(estimated)} methods"
    return f"estimated steps for {whose}" if exact else "estimated steps"


def table_of(archive: Archive) -> str:
    return next((sweep.text("table") for sweep in archive.root.items("sweeps")), "")


def _identity(archive: Archive) -> Hashable:
    data = archive.data
    if table_of(archive):
        return frozenset(
            (method_of(sweep), point.number("batch"), point.scalars.get("steps"))
            for sweep in archive.root.items("sweeps")
            for point in sweep.items("points")
        )
    if not data.text("checksum"):
        return archive
    keys = ("checksum", "rows", "columns", "outputs", "test_checksum")
    figures = (*map(data.scalars.get, keys), _ridge(archive))
    return figures, frozenset(data.child("preprocessing").scalars.items()), _sampling(archive)


def _ridge(archive: Archive) -> float:
    return archive.options.number("ridge") if archive.options.has("ridge") else 0


def _sampling(archive: Archive) -> str:
    return archive.options.text("sampling") or "iid"


def _letter(index: int) -> str:
    """A to Z, then AA, AB and so on."""
    turn, place = divmod(index, 26)
    return (_letter(turn - 1) if turn else "") + chr(ord("A") + place)
