"""Reads back what the report's figures hold."""

import itertools

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg

from critbatch.archive import read_archives
from critbatch.report.series import series_of
from critbatch.report.side_by_side import SideBySide
from critbatch.report.systems import systems_of
from critbatch.report.variation import Variation


def system_of(*paths):
    (system,) = systems_of(read_archives(paths))
    return system, series_of(system)


def side_by_side(paths, against=None):
    systems = systems_of(read_archives(paths))
    return SideBySide([(each, series_of(each)) for each in systems], Variation(systems, against))


def clashes(plot):
    """Finishes and draws it. Gives the texts that touch another, or that leave the image."""
    plot.finish()
    figure = plot.figure
    renderer = RendererAgg(*figure.canvas.get_width_height(), figure.dpi)
    texts = []
    renderer.draw_text = lambda *_, mtext=None, **__: texts.append(mtext)
    figure.draw(renderer)
    assert texts
    # Two words with less than a space between them read as one.
    boxes = [(each.get_text(), each.get_window_extent(renderer).padded(3, -1)) for each in texts]
    return [
        (text, "the edge") for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4
    ] + [
        (text, other)
        for (text, box), (other, its) in itertools.combinations(boxes, 2)
        if box.overlaps(its)
    ]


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
