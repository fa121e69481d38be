"""One figure in the house style, for the report and for the checks of published results."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from PIL import Image

from critbatch import words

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
LEFT, RIGHT, TOP, BELOW = 0.85, 0.2, 0.3, 0.55
PANEL, PANEL_GAP = 3.6, 0.25
LEGEND_ROW, LEGEND_LETTER, LEGEND_HANDLE = 0.19, 0.072, 0.5
DOTS_PER_INCH = 180

Property = Any  # whatever Matplotlib takes as a property of a line
Item = TypeVar("Item")
Scale = Literal["linear", "log", "doubling"]


@contextmanager
def house_style() -> Iterator[None]:
    """Figures are made and saved inside this. It sets the user's own matplotlibrc aside."""
    settings = {
        "text.parse_math": False,  # a $ in a name is a $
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
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes, and in full in the page's text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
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
        self._marks: list[tuple[Axes, float, str, Any]] = []
        self._headings: list[str] = []
        self._last_keys: dict[str, Line2D] = {}
        self._has_bar = False
        self._xlabel = ""
        self._scales: dict[str, Scale] = {}
        self.epoch: dict[str, float] = {}  # its rows, for "x" or "y" if that axis counts rows seen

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
        self._headings.append(words.shortened(words.printable(heading), 42))

    def each_panel(self, items: Iterable[Item]) -> Iterator[Item]:
        """Goes back through the panels, with one item for each."""
        for axes, item in zip(self.panels, items, strict=True):
            self.axes = axes
            yield item

    def line(self, x: ArrayLike, y: ArrayLike, label: str = "", **style: Property) -> None:
        self.axes.plot(self._shown("x", x), self._shown("y", y), label=_label(label), **style)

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
        another is left out, but for those in `first`. Call it when all else is drawn."""
        self.axes.get_xlim()  # settles the limits
        points = np.column_stack([self._shown("x", x), self._shown("y", y)])
        places = (self.axes.transScale + self.axes.transLimits).transform(points)
        ahead = np.gradient(places, axis=0) if len(places) > 1 else np.ones_like(places)
        angles = np.arctan2(-ahead[:, 0], ahead[:, 1])
        taken: list[Any] = []
        for i in [*first, *range(len(names))]:
            side = np.array([math.cos(angles[i]), math.sin(angles[i])])
            offset = side * (11 + 2.5 * len(names[i]), 13)  # in points
            place = places[i] * (PANEL, AXES_HEIGHT) * 72 + offset
            if np.isfinite(place).all() and all(
                (abs(place - other) > (22, 9)).any() for other in taken
            ):
                taken.append(place)
                self.axes.annotate(
                    names[i],
                    points[i],
                    offset,
                    textcoords="offset points",
                    fontsize=8,
                    ha="center",
                    va="center",
                )

    def colour_bar(self, colours: ScalarMappable, labels: dict[float, str]) -> None:
        bar = self.figure.colorbar(colours, cax=self.axes.inset_axes((1.03, 0, 0.04, 1)))
        bar.set_ticks(list(labels), labels=list(labels.values()), fontsize=9)
        bar.minorticks_off()
        self._has_bar = True

    def mark(self, x: float, label: str, colour: Property = GREY) -> None:
        """A vertical line, named above the axes."""
        if 0 < x < math.inf:
            self._marks.append((self.axes, x, label, colour))
            self.axes.axvline(x, color=colour, linestyle=":", linewidth=1.2, zorder=1.8)

    def level(self, y: float, label: str, **style: Property) -> None:
        """A horizontal line, named in the legend."""
        if 0 < y < math.inf:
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

    def finish(self) -> None:
        """Lays the figure out, once all is drawn."""
        self._place_ticks()
        self._lay_out()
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

    def _place_ticks(self) -> None:
        first, last = self.axes.dataLim.intervalx
        if self._scales["x"] == "doubling" and first == last:
            self.axes.set_xlim(first / 1.9, first * 1.9)
        for name, axis in (("x", self.axes.xaxis), ("y", self.axes.yaxis)):
            if self._scales[name] != "linear":
                _place_log_ticks(axis, doubling=self._scales[name] == "doubling")

    def _lay_out(self) -> None:
        keys: dict[tuple[str, int], Any] = {}
        for axes in self.panels:
            handles, names = axes.get_legend_handles_labels()
            # Panels share their keys, but within one a name may come twice.
            keys |= {(name, names[:i].count(name)): handles[i] for i, name in enumerate(names)}
        labels = [name for name, _ in keys] + list(self._last_keys)
        count = len(self.panels)
        width = WIDTH if count == 1 else LEFT + RIGHT + count * (PANEL + PANEL_GAP) - PANEL_GAP
        widest = LEGEND_HANDLE + LEGEND_LETTER * max(map(len, labels), default=0)
        rows = math.ceil(len(labels) / max(1, int((width - 0.2) / widest)))
        legend = LEGEND_ROW * (rows + bool(self.legend_title and labels)) + 0.08
        top = TOP + 0.16 * max(map(self._name_marks, self.panels)) + 0.25 * ("x" in self.epoch)
        for axes, heading in zip(self.panels, self._headings, strict=False):
            axes.set_title(heading, y=1 + (top - 0.08) / AXES_HEIGHT, pad=0, size=10, weight="bold")
        height = top + 0.15 * bool(self._headings) + AXES_HEIGHT + BELOW + legend
        self.figure.set_size_inches(width, height)
        first = self.panels[0]
        digits = max((len(label.get_text()) for label in first.get_yticklabels()), default=0)
        labels_width = 0.17 + 0.085 * digits
        left = max(LEFT, labels_width + 0.2)
        right = RIGHT + 0.6 * ("y" in self.epoch) + 0.8 * self._has_bar
        inner = (width - left - right + PANEL_GAP) / count - PANEL_GAP
        for place, axes in enumerate(self.panels):
            start = left + place * (inner + PANEL_GAP)
            axes.set_position(
                (start / width, (BELOW + legend) / height, inner / width, AXES_HEIGHT / height)
            )
            axes.xaxis.set_label_coords(0.5, -0.28 / AXES_HEIGHT)
        first.yaxis.set_label_coords(-labels_width / inner, 0.5)
        if labels:
            self.figure.legend(
                [*keys.values(), *self._last_keys.values()],
                labels,
                loc="upper center",
                bbox_to_anchor=(0.52, legend / height),
                ncols=math.ceil(len(labels) / rows),
                title=_label(self.legend_title),
                title_fontsize=9,
                borderaxespad=0,
                borderpad=0,
                columnspacing=1.2,
                handlelength=1.8,
                handletextpad=0.5,
                labelspacing=0.4,
            )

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
                _place_log_ticks(twin.xaxis if name == "x" else twin.yaxis, doubling=False)

    def _name_marks(self, axes: Axes) -> int:
        """Stacks names that would collide. Returns the number of rows beyond the first."""
        ends: list[float] = []
        to_axes = axes.transScale + axes.transLimits
        axes.get_xlim()  # settles the limits
        width = PANEL if self._headings else WIDTH - LEFT - RIGHT - 0.8 * self._has_bar
        own = [mark[1:] for mark in self._marks if mark[0] is axes]
        for x, label, colour in sorted(own, key=lambda mark: mark[0]):
            half = LEGEND_LETTER * len(label) / width / 2
            centre = min(max(float(to_axes.transform((x, 1))[0]), half - 0.05), 1.03 - half)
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
    text = words.shortened(words.printable(label), 60)
    return (f" {text}" if text.startswith("_") else text) or None


def _place_log_ticks(axis: Axis, doubling: bool) -> None:
    """At most nine ticks, at round numbers however narrow the range, and in plain text."""
    low, high = sorted(axis.get_view_interval())
    base, multiples = (2, [(1,)]) if doubling else (10, [(1,), (1, 2, 5), (1, 1.5, 2, 3, 4, 5, 7)])
    powers = range(math.floor(math.log(low, base)), math.ceil(math.log(high, base)) + 1)
    stride = math.ceil(math.log(high / low, base) / (7 if high > 2000 and doubling else 9))
    for each in multiples:
        ticks = [m * float(base) ** p for p in powers if p % stride == 0 for m in each]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) >= 3:
            break
    if doubling:
        ticks = [tick for tick in ticks if tick >= 1]  # these axes count rows or ranks
    if len(ticks) < (1 if doubling else 3):
        even = ticker.MaxNLocator(
            5, steps=[1, 2, 5, 10], integer=doubling, min_n_ticks=1
        ).tick_values(low, high)
        ticks = [tick for tick in even if low <= tick <= high]
    axis.set_ticks(ticks, words.ticks(ticks))


def _write_png(figure: Figure, path: Path) -> None:
    """A palette loses nothing that shows in a line drawing, and is smaller and quicker to write."""
    pixels = io.BytesIO()
    figure.savefig(pixels, format="rgba")
    image = Image.frombytes("RGBA", figure.canvas.get_width_height(), pixels.getvalue())
    image = image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # The background was averaged with its nearest greys.
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or []])
    image.save(path, dpi=(figure.dpi, figure.dpi))
