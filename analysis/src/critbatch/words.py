"""Numbers and names as people read them."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence

ABSENT = "–"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 3) -> str:
    """Rounded to `digits` significant digits, but never within a whole part under ten million."""
    if not math.isfinite(value):
        return ABSENT
    if 10**digits - 0.5 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    if value == 0 or 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits}g}"
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    return f"{float(mantissa):g}e{int(exponent)}"


def whole(value: float) -> str:
    return f"{value:,.0f}" if math.isfinite(value) else ABSENT


def steps(count: float) -> str:
    """Rounded up, as the program's plan does: a run takes whole steps."""
    return whole(math.ceil(count)) if abs(count) < 1e12 else number(count)


def counted_steps(count: float) -> str:
    return f"{steps(count)} step{'' if steps(count) == '1' else 's'}"


def fraction(value: float) -> str:
    """With digits enough that a beta near 1 does not read as 1."""
    return number(value, 2 + math.ceil(-math.log10(1 - value))) if 0 < value < 1 else number(value)


def ticks(values: Sequence[float]) -> list[str]:
    """Labels for a logarithmic axis: all in plain digits, or all with powers of ten."""
    powers = [f"{value:e}".partition("e") for value in values]
    round_ones = all(len(mantissa.rstrip("0")) <= 3 for mantissa, _, _ in powers)
    if not round_ones or all(1e-4 <= value < 1e5 for value in values):
        return [f"{value:.7g}" for value in values]
    return [
        f"{float(mantissa):g}×10".removeprefix("1×") + str(int(exponent)).translate(SUPERSCRIPTS)
        for mantissa, _, exponent in powers
    ]


def counted(count: float, noun: str, plural: str = "") -> str:
    amount = whole(count) if float(count).is_integer() else number(count)
    return f"{amount} {noun if amount == '1' else plural or noun + 's'}"


def percent(share: float) -> str:
    return f"{number(100 * share, 2)}%" if math.isfinite(share) else ABSENT


def duration(seconds: float) -> str:
    units = (
        (172800, 86400, "days"),
        (7200, 3600, "h"),
        (120, 60, "min"),
        (1, 1, "s"),
        (1e-3, 1e-3, "ms"),
        (1e-6, 1e-6, "µs"),
        (0, 1e-9, "ns"),
    )
    for least, size, unit in units:
        if seconds >= least:
            return f"{number(seconds / size)}\N{NO-BREAK SPACE}{unit}"
    return ABSENT


def memory(size: float) -> str:
    if not math.isfinite(size):
        return ABSENT
    scaled, unit = (size / 2**30, "GiB") if size >= 2**30 else (size / 2**20, "MiB")
    return f"{number(scaled)}\N{NO-BREAK SPACE}{unit}"


def listing(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def printable(text: str) -> str:
    """With control characters spelt out, so that a name cannot steer a terminal or a page."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in text
    )


def shortened(text: str, most: int) -> str:
    """Keeps both ends, which is where names differ."""
    kept = (most - 1) // 2
    return text if len(text) <= most else f"{text[:kept]}…{text[-kept:]}"
