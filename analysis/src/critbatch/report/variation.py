"""What differs between the systems of a report, and which number to plot them against."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from critbatch import words
from critbatch.errors import Error
from critbatch.report.systems import System

# A system's source, generator fields, options and tags. The keys are as in the frames.
Traits = dict[str, float | str]
SOURCE, FIELD, TAG = "source", "generator_", "tag_"
RIDGE = "ridge"
UNSAID: Traits = {f"{FIELD}seed": 0, RIDGE: 0}  # where all systems have them
# The options that choose X and y from the files.
CHOICES = ("--dataset", "--y-column", "--y-file", "--y-dataset", "--drop-columns", "--encode")
JOB_ARRAY_TAG = f"{TAG}system"  # jobs/study-array.sbatch numbers its systems with this


class Variation:
    def __init__(self, systems: Sequence[System], against: str | None = None) -> None:
        """Raises Error if `against` is not the name of a number that differs."""
        self._traits = {system.letter: _traits_of(system) for system in systems}
        self._keys = list(dict.fromkeys(key for own in self._traits.values() for key in own))
        self._varied = [key for key in self._keys if len(self._values(key)) > 1]
        self._against = self._likeliest() if against is None else self._called(against)
        # Choices are long, and tags are often notes, such as a date. So they name systems only
        # where nothing else does.
        untagged = [k for k in self._varied if k == self._against or not k.startswith(TAG)]
        self._naming = max(
            ([key for key in untagged if key not in CHOICES], untagged, self._varied),
            key=lambda keys: len({self._told(own, keys) for own in self._traits.values()}),
        )
        self._along = [key for key in self._naming if self._follows(key)]

    @property
    def against(self) -> str:
        """Empty if no number differs."""
        return self._name(self._against)

    @property
    def shared(self) -> str:
        first, *rest = self._traits.values()
        keys = [key for key in first if all(own.get(key) == first[key] for own in rest)]
        keys = [key for key in keys if key not in CHOICES]
        return self._told(first, (key for key in keys if first[key] != UNSAID.get(key)))

    @property
    def names(self) -> list[str]:
        """Of all that tells the systems apart."""
        names = ("options" if key.startswith("--") else self._name(key) for key in self._naming)
        return list(dict.fromkeys(names))

    @property
    def confounded(self) -> list[str]:
        """The generator's fields that change together with `against`."""
        return [self._name(k) for k in self._along if k != self._against and k.startswith(FIELD)]

    def value(self, system: System) -> float:
        return _number(self._traits[system.letter].get(self._against))

    def order(self, system: System) -> list[float]:
        """A key to sort by: `against`, then the other numbers that differ, with gaps last."""
        keys = [self._against, *self._naming] if self._against else []
        values = (_number(self._traits[system.letter].get(key)) for key in keys)
        return [math.inf if math.isnan(value) else value for value in values]

    def name(self, system: System) -> str:
        own = self._traits[system.letter]
        return self._told(own, self._naming) or str(own[SOURCE])

    def curve(self, system: System) -> str:
        """The same for systems that differ only along `against`."""
        apart = (key for key in self._naming if key not in self._along)
        return self._told(self._traits[system.letter], apart)

    def _values(self, key: str) -> set[float | str | None]:
        """A file is not unlike a generated system in each of that one's fields."""
        return {
            own.get(key)
            for own in self._traits.values()
            if not key.startswith(FIELD) or f"{FIELD}rows" in own
        }

    def _numbers(self, key: str) -> list[float]:
        return [x for own in self._traits.values() if math.isfinite(x := _number(own.get(key)))]

    def _axes(self) -> list[str]:
        return [key for key in self._varied if len(set(self._numbers(key))) > 1]

    def _follows(self, key: str) -> bool:
        """Whether each value of `against` has its own value of this."""
        placed = [own for own in self._traits.values() if self._against in own]
        pairs = {(own[self._against], own.get(key)) for own in placed}
        return len(pairs) == len(dict(pairs)) == len({value for _, value in pairs})

    def _likeliest(self) -> str:
        """The number with the most values. A tag loses a tie, and mere counters come last."""
        least = min(3, len(self._traits))
        return max(
            (key for key in self._axes() if len(self._numbers(key)) >= least),
            key=lambda key: (
                key != JOB_ARRAY_TAG,
                not key.endswith("_seed"),
                len(set(self._numbers(key))),
                not key.startswith(TAG),
            ),
            default="",
        )

    def _called(self, name: str) -> str:
        known = [key for key in self._keys if name in (key, self._name(key))]
        if known and known[0] in self._axes():
            return known[0]
        if len(self._traits) == 1:
            raise Error(
                f"--against {name}: these archives are all of one system, and it compares several"
            )
        if not known:
            cause = "no system has a generator field or a tag of that name"
        elif texts := [v for v in self._values(known[0]) if isinstance(v, str)]:
            cause = f"it must be a number, and “{min(texts)}” is not one"
        else:
            cause = "it does not take two values in these systems"
        if axes := [self._name(key) for key in self._axes()]:
            raise Error(f"--against {name}: {cause}. The numbers that differ: {', '.join(axes)}")
        raise Error(
            f"--against {name}: {cause}. No number differs here; "
            "--tag NAME=NUMBER gives an archive one"
        )

    def _name(self, key: str) -> str:
        """A tag keeps its prefix where the bare name is taken."""
        bare = key.removeprefix(TAG)
        if key.startswith(TAG):
            return key if {bare, FIELD + bare} & set(self._keys) else bare
        return key.removeprefix(FIELD)

    def _told(self, own: Traits, keys: Iterable[str]) -> str:
        def told(key: str, value: float | str) -> str:
            text = value if isinstance(value, str) else f"{value:.10g}"
            return text if key == SOURCE or key.startswith("--") else f"{self._name(key)}={text}"

        return words.printable(", ".join(told(key, own[key]) for key in keys if key in own))


def _traits_of(system: System) -> Traits:
    traits: Traits = {SOURCE: system.source}
    if generator := system.data.child("generator"):
        traits = {SOURCE: generator.text("name"), f"{FIELD}rows": "inf"}
        traits |= {key: value for key, value in generator.flat(FIELD) if key != f"{FIELD}name"}
    traits |= {option.split()[0]: option for option in system.treatments}
    options = system.archives[0].options
    for option in CHOICES:
        key = option.removeprefix("--").replace("-", "_")
        given = options.texts(key) or [options.text(key)]
        if text := ",".join(PurePath(each).name if key == "y_file" else each for each in given):
            traits[option] = f"{option} {text}"
    traits.pop("--ridge", None)
    traits[RIDGE] = system.ridge
    tags: dict[str, dict[float | str, None]] = {}
    for archive in system.archives:
        for key, value in archive.root.child("tags").flat(TAG):
            tags.setdefault(key, {})[_parsed(str(value))] = None
    for key, (first, *others) in tags.items():
        traits[key] = " or ".join(map(str, tags[key])) if others else first
    return traits


def _parsed(text: str) -> float | str:
    try:
        return float(text) if math.isfinite(float(text)) else text
    except ValueError:
        return text


def _number(value: float | str | None) -> float:
    return math.nan if value is None or isinstance(value, str) else float(value)
