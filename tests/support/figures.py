"""Reads back what the report's figures hold."""

import numpy as np

from critbatch.archive import read_archives
from critbatch.report.series import series_of
from critbatch.report.systems import systems_of


def system_of(*paths):
    (system,) = systems_of(read_archives(paths))
    return system, series_of(system)


def drawn(plot, label):
    (line,) = [line for line in plot.axes.lines if line.get_label() == label]
    return np.array(line.get_xydata()).T


def verticals(plot):
    return [line.get_xdata()[0] for line in plot.axes.lines if list(line.get_ydata()) == [0, 1]]


def values(objects, key):
    return np.array([each[key] for each in objects], dtype=float)


def curve(axes, label):
    """Its points, and for each whether the dashed line alone reaches it."""
    (solid,) = [line for line in axes.lines if line.get_label() == label]
    beyond = np.isnan(solid.get_ydata())
    whole = axes.lines[axes.lines.index(solid) - 1] if beyond.any() else solid
    assert whole.get_linestyle() == ("--" if beyond.any() else "-")
    return np.array(whole.get_xydata()).T, list(beyond)
