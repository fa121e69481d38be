"""The text in a figure: how wide it is, what its font can spell, and the ticks of an axis."""

from __future__ import annotations

import math
import re
from functools import cache

from matplotlib import font_manager, ticker
from matplotlib.axis import Axis
from matplotlib.textpath import text_to_path

from critbatch import words

FONT = "DejaVu Sans"  # Matplotlib's own, so figures are alike on every machine


@cache
def width_of(text: str, size: float = 9, weight: str = "normal") -> float:
    """In inches, with a little to spare for the rounding of letters to pixels."""
    font = font_manager.FontProperties(family=[FONT], size=size, weight=weight)
    return 1.02 * float(text_to_path.get_text_width_height_descent(text, font, False)[0]) / 72


def fitted(text: str, inches: float, size: float = 9, weight: str = "normal") -> str:
    """With as much of its middle left out as that width asks."""
    shorter = (words.shortened(text, most) for most in range(min(len(text), 200), 3, -1))
    return next((each for each in shorter if width_of(each, size, weight) <= inches), text[:3])


@cache
def _letters() -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[FONT]))
    return frozenset(font_manager.get_font(path).get_charmap())


class Footnotes:
    """Numbers that stand for what the font cannot spell. The page spells it, in its own fonts."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def spelt(self, text: str) -> str:
        text = words.printable(text)
        if not (lacking := "".join(each for each in set(text) if ord(each) not in _letters())):
            return text
        run = f"[{re.escape(lacking)}]+"
        return re.sub(f"{run}( {run})*", self._mark, text)

    def _mark(self, found: re.Match[str]) -> str:
        return self._marks.setdefault(found[0], f"[{len(self._marks) + 1}]")

    def __str__(self) -> str:
        meanings = [f"{mark} is {text}" for text, mark in self._marks.items()]
        return f"In the figure, {words.listing(meanings)}." if meanings else ""


def place_log_ticks(axis: Axis, doubling: bool, inches: float = math.inf) -> None:
    """At most nine ticks, at round numbers however narrow the range, and in plain text.

    `inches` is the length of an axis whose labels stand side by side.
    """
    low, high = sorted(axis.get_view_interval())
    for most in range(7 if high > 2000 and doubling else 9, 1, -1):
        ticks = _log_ticks(low, high, doubling, most)
        labels = words.ticks(ticks)
        places = [math.log(tick) / (math.log(high) - math.log(low)) for tick in ticks]
        if all(
            (places[i + 1] - places[i]) * inches
            > width_of(labels[i] + labels[i + 1], 10) / 2 + 0.06
            for i in range(len(ticks) - 1)
        ):
            break
    axis.set_ticks(ticks, labels)


def _log_ticks(low: float, high: float, doubling: bool, most: int) -> list[float]:
    base, multiples = (2, [(1,)]) if doubling else (10, [(1,), (1, 2, 5), (1, 1.5, 2, 3, 4, 5, 7)])
    first, last = math.log(low, base), math.log(high, base)
    stride = max(1, math.ceil((last - first) / most))
    powers = [p for p in range(math.floor(first), math.ceil(last) + 1) if p % stride == 0]
    for each in multiples if stride == 1 else [(1,)]:
        ticks = [
            tick for p in powers for m in each if low <= (tick := m * float(base) ** p) <= high
        ]
        if len(ticks) >= 3:
            break
    if doubling:
        ticks = [tick for tick in ticks if tick >= 1]  # these axes count rows or ranks
    if len(ticks) < (1 if doubling or stride > 1 else 3):
        even = ticker.MaxNLocator(
            min(5, most), steps=[1, 2, 5, 10], integer=doubling, min_n_ticks=1
        ).tick_values(low, high)
        ticks = [tick for tick in even if low <= tick <= high]
    return ticks
