"""One figure in the house style, for the report and for the checks of published results."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike
from PIL import Image

from critbatch.lettering import FONT, Footnotes, fitted, place_log_ticks, width_of

# Okabe and Ito's colours, which the colour-blind can tell apart, with grey for their faint yellow.
BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK, SILVER = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#222222",
    "#a0a0a0",
)
GREY = "#666666"
MARKERS = "osD^vP*X"
CHOSEN: dict[str, Any] = {
    "marker": "*",
    "markersize": 15,
    "color": "#ffd700",
    "markeredgecolor": BLACK,
    "markeredgewidth": 0.8,
    "zorder": 5,
}

# In inches. Fixed margins spare the trial drawing that a layout engine makes, and line figures up.
WIDTH, AXES_HEIGHT = 5.4, 2.9
LEFT, RIGHT, TOP, BELOW = 0.85, 0.32, 0.3, 0.55
PANEL, PANEL_GAP = 3.6, 0.25
LEGEND_ROW, LEGEND_HANDLE, NAME_GAP = 0.19, 0.45, 0.12
DOTS_PER_INCH = 180

Property = Any  # whatever Matplotlib takes as a property of a line
Item = TypeVar("Item")
Scale = Literal["linear", "log", "doubling"]


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are made and saved inside this. It sets the user's own matplotlibrc aside."""
    settings = {
        "text.parse_math": False,  # a $ in a name is a $
        "font.family": FONT,
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.titley": 1,  # a fixed place spares the search for one
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#ececec",
        "lines.linewidth": 1.5,
        "lines.markersize": 5,
        "legend.fontsize": 9,
        "legend.frameon": False,
    }
    with matplotlib.style.context(["default", settings]):
        yield


def shades(count: int) -> list[Any]:
    """Colours for an ordered family, from dark to light."""
    if count <= 3:
        return [BLUE, GREEN, ORANGE][:count]
    return list(matplotlib.colormaps["viridis"](np.linspace(0, 0.88, count)))


def style(index: int) -> dict[str, Any]:
    """Colour and marker for a member of an unordered family; 64 of them differ."""
    turn, place = divmod(index, len(COLOURS))
    return {"color": COLOURS[place], "marker": MARKERS[(place + turn) % len(MARKERS)]}


class Plot:
    """One pair of axes, or a row of them, with the legend below and the words that go with it."""

    def __init__(self, name: str, title: str, caption: str = "") -> None:
        self.name = name
        self.title = title
        self.caption = caption
        self.figure = Figure(dpi=DOTS_PER_INCH)
        self.axes = self.figure.add_axes((0, 0, 1, 1))  # the panel that is drawn in
        self.panels = [self.axes]
        self.legend_title = ""
        self.leads = True  # false if a sibling is nearer to what the report's answer speaks of
        self.footnotes = Footnotes()  # known once it is finished
        self._marks: list[tuple[Axes, float, str, Any]] = []
        self._names: list[tuple[Axes, Any, float, str]] = []  # each with its point and direction
        self._places: set[float] = set()
        self._headings: list[str] = []
        self._last_keys: dict[str, Line2D] = {}
        self._has_bar = False
        self._xlabel = ""
        self._scales: dict[str, Scale] = {}
        self.epoch: dict[str, float] = {}  # its rows, for "x" or "y" if that axis counts rows seen

    @property
    def is_bare(self) -> bool:
        """Whether all that it shows stands at one place along the horizontal axis."""
        return len(self._places) < 2 and not self.axes.patches and not self._has_bar

    def frame(self, x: str, y: str, xscale: Scale = "log", yscale: Scale = "log") -> Plot:
        """Labels the axes. A `doubling` scale is logarithmic with ticks at powers of two."""
        self.axes.set(xlabel=x, ylabel=y)
        self._xlabel = x
        self._scales = {"x": xscale, "y": yscale}
        for name, scale in self._scales.items():
            if scale != "linear":
                self.axes.set(**{f"{name}scale": "log"})
        self.axes.minorticks_off()
        return self

    def panel(self, heading: str, note: str = "") -> None:
        """Goes on in a new panel on the right, with the same scales; or names the first panel."""
        if self._headings:
            first = self.panels[0]
            self.axes = self.figure.add_axes((0, 0, 1, 1), sharex=first, sharey=first)
            self.axes.tick_params(labelleft=False)
            self.panels.append(self.axes)
        self.axes.set_xlabel(self._xlabel + note)
        self._headings.append(heading)

    def each_panel(self, items: Iterable[Item]) -> Iterator[Item]:
        """Goes back through the panels, with one item for each."""
        for axes, item in zip(self.panels, items, strict=True):
            self.axes = axes
            yield item

    def line(self, x: ArrayLike, y: ArrayLike, label: str = "", **style: Property) -> None:
        x, y = self._shown("x", x), self._shown("y", y)
        self._places.update(x[np.isfinite(x + y)])
        self.axes.plot(x, y, label=_label(label), **style)

    def points(self, x: ArrayLike, y: ArrayLike, label: str = "", **style: Property) -> None:
        self.line(x, y, label, **{"linestyle": "none", "marker": "o", "zorder": 3} | style)

    def curve(
        self, x: ArrayLike, y: ArrayLike, beyond: ArrayLike, label: str, **style: Property
    ) -> None:
        """Solid between points that were timed, and dashed and hollow for those `beyond` that."""
        if np.any(beyond):
            self.line(x, y, linestyle="--", markerfacecolor="white", **style)
            self._last_keys["extrapolated"] = Line2D([], [], color=GREY, linestyle="--")
        self.line(x, np.where(beyond, np.nan, y), label, **style)

    def intervals(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: Property) -> None:
        """Bars from low to high. One that has no end on a side runs off the figure."""
        for at, bottom, top in zip(
            np.ravel(x), self._shown("y", low), self._shown("y", high), strict=True
        ):
            if not math.isnan(bottom + top):
                self.line([at, at], [bottom, top], color=colour, marker="_", linewidth=1)

    def key(self, label: str, **style: Property) -> None:
        """A legend entry for marks that are drawn in several colours."""
        self.line([], [], label, **{"color": GREY} | style)

    def name_points(
        self, x: ArrayLike, y: ArrayLike, names: Sequence[str], first: Sequence[int] = ()
    ) -> None:
        """Names the points of a curve, on its right as one walks along it. A name that would touch
        another is left out; those in `first` choose first. Call it when all else is drawn."""
        self.axes.get_xlim()  # settles the limits
        points = np.column_stack([self._shown("x", x), self._shown("y", y)])
        places = (self.axes.transScale + self.axes.transLimits).transform(points)
        ahead = np.gradient(places, axis=0) if len(places) > 1 else [(0, 1)]
        for i in dict.fromkeys([*first, *range(len(names))]):
            if np.isfinite([points[i], ahead[i]]).all():
                angle = math.atan2(-ahead[i][0], ahead[i][1])
                self._names.append((self.axes, points[i], angle, names[i]))

    def colour_bar(self, colours: ScalarMappable, labels: dict[float, str]) -> None:
        bar = self.figure.colorbar(colours, cax=self.axes.inset_axes((1.03, 0, 0.04, 1)))
        bar.set_ticks(list(labels), labels=list(labels.values()), fontsize=9)
        bar.minorticks_off()
        self._has_bar = True

    def mark(self, x: float, label: str, colour: Property = GREY) -> None:
        """A vertical line, named above the axes."""
        if x > 0 and self.can_show("x", x):
            self._marks.append((self.axes, x, label, colour))
            self.axes.axvline(x, color=colour, linestyle=":", linewidth=1.2, zorder=1.8)

    def level(self, y: float, label: str, **style: Property) -> None:
        """A horizontal line, named in the legend."""
        if y > 0 and self.can_show("y", y):
            plain: dict[str, Property] = {
                "color": GREY,
                "linestyle": ":",
                "linewidth": 1.2,
                "zorder": 1.8,
            }
            self.axes.axhline(y, label=_label(label), **plain | style)

    def above(self, x: Sequence[float], label: str, row: int = 0, **style: Property) -> None:
        """Markers along the top edge, for what has no value to stand at."""
        self.axes.plot(
            x,
            [0.97 - 0.05 * row] * len(x),
            label=_label(label),
            linestyle="none",
            transform=self.axes.get_xaxis_transform(),
            scaley=False,
            **style,
        )

    def can_show(self, axis: str, value: float) -> bool:
        return not np.isnan(self._shown(axis, value)[0])

    def finish(self) -> None:
        """Lays the figure out, once all is drawn."""
        self._settle_limits()
        self._lay_out()
        self._draw_names()
        self._draw_epochs()

    def save(self, folder: Path) -> Path:
        """Finishes it, and writes NAME.png, whose path is returned, and NAME.pdf."""
        self.finish()
        path = folder / f"{self.name}.png"
        _write_png(self.figure, path)
        metadata = {"Title": self.title, "CreationDate": None}
        self.figure.savefig(path.with_suffix(".pdf"), metadata=metadata)
        return path

    def _shown(self, axis: str, values: ArrayLike) -> np.ndarray[Any, Any]:
        """With gaps for what the axis cannot show."""
        array = np.atleast_1d(np.asarray(values, dtype=np.float64))
        least = -1e200 if self._scales[axis] == "linear" else 1e-200
        return np.where((array > least) & (array < 1e200), array, np.nan)

    def _settle_limits(self) -> None:
        first, last = self.axes.dataLim.intervalx
        if self._scales["x"] == "doubling" and first == last:
            self.axes.set_xlim(first / 1.9, first * 1.9)
        self.axes.get_xlim()

    def _place_ticks(self, name: str, inches: float = math.inf) -> None:
        if self._scales[name] != "linear":
            axis = self.axes.xaxis if name == "x" else self.axes.yaxis
            place_log_ticks(axis, self._scales[name] == "doubling", inches)

    def _lay_out(self) -> None:
        count, first = len(self.panels), self.panels[0]
        width = WIDTH if count == 1 else LEFT + RIGHT + count * (PANEL + PANEL_GAP) - PANEL_GAP
        self._place_ticks("y")
        ticks = [width_of(label.get_text(), 10) for label in first.get_yticklabels()]
        labels_width = 0.17 + max(ticks, default=0)
        left = max(LEFT, labels_width + 0.2)
        right = RIGHT + 0.6 * ("y" in self.epoch) + 0.8 * self._has_bar
        inner = (width - left - right + PANEL_GAP) / count - PANEL_GAP
        self._place_ticks("x", inner)
        legend = self._draw_legend(width)
        marks = max(self._name_marks(axes, inner) for axes in self.panels)
        top = TOP + 0.16 * marks + 0.25 * ("x" in self.epoch)
        for axes, heading in zip(self.panels, self._headings, strict=False):
            text = fitted(self.footnotes.spelt(heading), inner, 10, "bold")
            axes.set_title(text, y=1 + (top - 0.08) / AXES_HEIGHT, pad=0, size=10, weight="bold")
        height = top + 0.15 * bool(self._headings) + AXES_HEIGHT + BELOW + legend
        self.figure.set_size_inches(width, height)
        for place, axes in enumerate(self.panels):
            start = left + place * (inner + PANEL_GAP)
            axes.set_position(
                (start / width, (BELOW + legend) / height, inner / width, AXES_HEIGHT / height)
            )
            axes.set_xlabel(fitted(self.footnotes.spelt(axes.get_xlabel()), inner + PANEL_GAP, 10))
            axes.xaxis.set_label_coords(0.5, -0.28 / AXES_HEIGHT)
        first.yaxis.set_label_coords(-labels_width / inner, 0.5)

    def _draw_legend(self, width: float) -> float:
        """At the foot of the figure. Returns its height."""
        keys: dict[tuple[str, int], Any] = {}
        for axes in self.panels:
            handles, names = axes.get_legend_handles_labels()
            # Panels share their keys, but within one a name may come twice.
            keys |= {(name, names[:i].count(name)): handles[i] for i, name in enumerate(names)}
        keys |= {(name, 0): handle for name, handle in self._last_keys.items()}
        if not keys:
            return 0.08
        room = width - 0.2
        labels = [fitted(self.footnotes.spelt(name), room - LEGEND_HANDLE) for name, _ in keys]
        widths = np.array([LEGEND_HANDLE + width_of(label) for label in labels])
        rows, columns = min(
            (math.ceil(len(labels) / count), count)
            for count in range(1, len(labels) + 1)
            if count == 1 or sum(map(np.max, np.array_split(widths, count))) <= room
        )
        height = LEGEND_ROW * (rows + bool(self.legend_title)) + 0.08
        self.figure.legend(
            keys.values(),
            labels,
            loc="upper center",
            bbox_to_anchor=(width / 2, height),
            bbox_transform=self.figure.dpi_scale_trans,
            ncols=columns,
            title=fitted(self.footnotes.spelt(self.legend_title), room) or None,
            title_fontsize=9,
            borderaxespad=0,
            borderpad=0,
            columnspacing=1.2,
            handlelength=1.8,
            handletextpad=0.5,
            labelspacing=0.4,
        )
        return height

    def _draw_names(self) -> None:
        """Each on its own side of its point, or else on the other, where there is room."""
        taken: list[Bbox] = []
        dpi = self.figure.dpi
        for axes, point, angle, name in self._names:
            half = np.array([width_of(name, 8) / 2 + 0.02, 0.07])
            for side in (angle, angle + math.pi):
                offset = np.array([math.cos(side), math.sin(side)]) * (half + 0.1)
                centre = axes.transData.transform(point) + offset * dpi
                box = Bbox([centre - half * dpi, centre + half * dpi])
                if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                    taken.append(box)
                    look: dict[str, Any] = {"fontsize": 8, "ha": "center", "va": "center"}
                    axes.annotate(name, point, offset * 72, textcoords="offset points", **look)
                    break

    def _draw_epochs(self) -> None:
        """A second scale, opposite the one that counts rows."""
        for name, rows in self.epoch.items():
            own = self.axes.xaxis if name == "x" else self.axes.yaxis
            twin = self.axes.twiny() if name == "x" else self.axes.twinx()
            scale, limits = own.get_scale(), np.divide(own.get_view_interval(), rows)
            twin.set(**{f"{name}scale": scale, f"{name}lim": limits, f"{name}label": "epochs"})
            twin.grid(False)
            twin.minorticks_off()
            twin.spines["top" if name == "x" else "right"].set_visible(True)
            if scale == "log":
                inches = self.axes.bbox.width / self.figure.dpi if name == "x" else math.inf
                place_log_ticks(twin.xaxis if name == "x" else twin.yaxis, False, inches)

    def _name_marks(self, axes: Axes, width: float) -> int:
        """Stacks names that would collide. Returns the number of rows beyond the first."""
        ends: list[float] = []
        to_axes = axes.transScale + axes.transLimits
        own = [mark[1:] for mark in self._marks if mark[0] is axes]
        for x, label, colour in sorted(own, key=lambda mark: mark[0]):
            half = (width_of(label) + NAME_GAP) / width / 2
            centre = min(max(float(to_axes.transform((x, 1))[0]), half - 0.03), 1.03 - half)
            row = next((i for i, end in enumerate(ends) if end < centre - half), len(ends))
            ends[row : row + 1] = [centre + half]
            axes.text(
                centre,
                1.015 + 0.055 * row,
                label,
                transform=axes.transAxes,
                color=colour,
                fontsize=9,
                ha="center",
                va="bottom",
            )
        return max(0, len(ends) - 1)


def _label(label: str) -> str | None:
    # Matplotlib hides a label that starts with an underscore.
    return (f" {label}" if label.startswith("_") else label) or None


def _write_png(figure: Figure, path: Path) -> None:
    """A palette loses nothing that shows in a line drawing, and is smaller and quicker to write."""
    pixels = io.BytesIO()
    figure.savefig(pixels, format="rgba")
    image = Image.frombytes("RGBA", figure.canvas.get_width_height(), pixels.getvalue())
    image = image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # The background was averaged with its nearest greys.
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or []])
    image.save(path, dpi=(figure.dpi, figure.dpi))
