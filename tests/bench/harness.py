"""Interleaved measurements, and ratios with their spread."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support.program import BUILD, ROOT


def seconds_of(function, *arguments, **keywords):
    """The wall time of one call."""
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def printed_number(*command, ranks=None):
    """The number that a command prints. With `ranks`, it is started as MPI programs are."""
    launcher = [] if ranks is None else [ROOT / "tests" / "launch", ranks]
    words = [str(word) for word in (*launcher, *command)]
    return float(subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout)


def program(name):
    """What CMake built from programs/NAME.c."""
    return BUILD / "tests" / "bench" / name


def _rounded(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _print_line(label, values, unit, remark=""):
    median = _rounded(np.median(values))
    spread = f"({_rounded(np.min(values))} to {_rounded(np.max(values))})"
    print(f"  {label:<52}{median:>9} {unit:<9}{spread:<22}{remark}".rstrip(), flush=True)


@dataclass
class Bench:
    folder: Path  # empty, and removed afterwards
    rounds: int

    def race(self, contenders, unit="s"):
        """Calls each of {name: function} once a round, and gives {name: array of its results}.

        A function returns a cost in `unit`. The order is reversed each round, so that a drift in
        the machine's speed favours nobody.
        """
        costs = {name: [] for name in contenders}
        for number in range(self.rounds):
            for name in reversed(contenders) if number % 2 else contenders:
                costs[name].append(contenders[name]())
        for name, values in costs.items():
            _print_line(name, values, unit)
        return {name: np.array(values) for name, values in costs.items()}

    def ratio(self, label, values, *, at_least=None, at_most=None, unit="×"):
        """Prints a figure from each round, such as costs["peer"] / costs["ours"], and its goal."""
        median, remark = np.median(values), ""
        if at_least is not None:
            remark = f"goal ≥ {at_least:g}: {'met' if median >= at_least else 'MISSED'}"
        if at_most is not None:
            remark = f"goal ≤ {at_most:g}: {'met' if median <= at_most else 'MISSED'}"
        _print_line(f"→ {label}", values, unit, remark)
