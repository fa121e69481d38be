"""No label of a figure touches another, leaves the image, or shows as boxes."""

import pytest

from critbatch.plot import Plot, house_style
from critbatch.report.command import main as report
from critbatch.report.figures import comparison
from critbatch.report.topics import topics_of
from support.browser import view
from support.figures import clashes, side_by_side, system_of
from support.program import result
from support.studies import shared_studies

# Matplotlib warns of each letter that it draws as a box.
pytestmark = [pytest.mark.xdist_group("analysis"), pytest.mark.filterwarnings("error:Glyph")]

NAMES = ["优化器 甲", "W" * 70, "AdamW:local=8,workers=256,schedule=cosine"]
STEPS = {64: 46000, 256: 13282, 1024: 3840, 4096: 1800, 16384: 1600}


@pytest.fixture(scope="module", autouse=True)
def studies(tmp_path_factory):
    with house_style():
        yield shared_studies(tmp_path_factory)


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """Plans on two networks, for methods with awkward names."""
    folder = tmp_path_factory.mktemp("named")
    lines = [
        f'{batch},{steps + 300 * place},"{name}"'
        for place, name in enumerate(NAMES)
        for batch, steps in STEPS.items()
    ]
    (folder / "runs.csv").write_text("\n".join(["batch,steps,method", *lines]), "utf-8")
    costs = ["--row-seconds=1e-3", "--message-bytes=1e8", "--max-ranks=4096"]
    for name, rate in (("慢", 1e8), ("快", 1e11)):
        result(
            "plan", folder / "runs.csv", *costs, "--bandwidth", rate, "-o", folder / f"{name}.h5"
        )
    return sorted(folder.glob("*.h5"))


def clashes_of(plots):
    assert plots
    return {plot.name: found for plot in plots if (found := clashes(plot))}


def figures_of(*paths):
    """One of each kind."""
    plots = [plot for plots in topics_of(*system_of(*paths)).values() for plot in plots]
    return [plot for plot in plots if not plot.name[-1].isdigit()]


def test_labels_that_touch_or_leave_the_image_are_found():
    plot = Plot("spoilt", "Spoilt").frame("x", "y", "linear", "linear")
    plot.line([0, 1], [0, 1])
    plot.axes.text(0.5, 0.5, "b_knee 297", ha="right")
    plot.axes.text(0.5, 0.5, "b_knee 2,515")
    plot.axes.text(1, 0.2, "far too long for the margin")
    assert clashes(plot) == [
        ("far too long for the margin", "the edge"),
        ("b_knee 297", "b_knee 2,515"),
    ]


def test_the_labels_of_a_study_stand_clear(studies):
    assert clashes_of(figures_of(*map(studies.path, ("methods", "scale")))) == {}


def test_the_labels_of_systems_side_by_side_stand_clear(studies):
    names = ("quiet", "middling", "loud", "sweep", "noisy", "named")
    assert clashes_of(comparison.figures(side_by_side(map(studies.path, names)))) == {}


def test_long_and_foreign_names_stand_clear(named):
    assert clashes_of(figures_of(*named)) == {}


@pytest.mark.parametrize("second", [1500, 2515, 3500])
def test_the_names_of_two_knees_keep_apart_beside_an_axis_of_epochs(second):
    plot = Plot("knees", "Knees").frame("batch", "rows", "doubling")
    plot.epoch = {"y": 1000}
    plot.line([1, 65536], [1e4, 1e6])
    plot.mark(297, "b_knee 297")
    plot.mark(second, f"b_knee {second:,}")
    assert clashes(plot) == []


def test_the_page_spells_what_a_figure_cannot_and_breaks_no_name(named, tmp_path):
    result("plan", named[0].with_name("runs.csv"), "-o", tmp_path / "fit.h5")
    assert report([str(tmp_path / "fit.h5"), "-o", str(tmp_path)]) == 0
    (seen,) = view([tmp_path / "index.html"], tmp_path, (400,))
    assert f"In the figure, [1] is {NAMES[0]}." in seen["figures"][0]["caption"]
    assert NAMES[2] in seen["sections"]["data"]
    assert seen["overflows"] == seen["broken_words"] == []
