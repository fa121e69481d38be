"""Reports of several systems: what was varied, the common target, and large families."""

import html
import re
import shlex

import h5py
import numpy as np
import pytest

import critbatch
from critbatch.plot import house_style
from critbatch.report.command import main
from critbatch.report.figures import comparison
from critbatch.report.variation import Variation
from support.figures import clashes, drawn, side_by_side
from support.studies import shared_studies

pytestmark = pytest.mark.xdist_group("analysis")

BY_NOISE = {"quiet": 0.05, "middling": 0.2, "loud": 0.4}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    with house_style():
        yield shared_studies(tmp_path_factory)


@pytest.fixture
def family(studies):
    return [studies.path(name) for name in ("loud", "quiet", "middling")]


def knees(studies):
    """At the target that all have, by rising noise."""
    return [studies.json(name)["sweeps"][0]["b_knee"] for name in BY_NOISE]


def report(paths, folder, *options):
    return main([*map(str, paths), "-o", str(folder), *options])


def legend(plot):
    return plot.axes.get_legend_handles_labels()[1]


def columns_of(table):
    return dict(zip(table.headings, zip(*table.rows, strict=True), strict=True))


def test_systems_are_compared_at_the_target_that_they_share(family, studies):
    compared = side_by_side(family, "noise")
    table = columns_of(compared.table())
    assert table["system"] == ("noise=0.05 (B)", "noise=0.2 (C)", "noise=0.4 (A)")
    for cell, knee in zip(table["b_knee, measured"], knees(studies), strict=True):
        digits = 2 if cell.startswith("about ") else 3
        assert float(cell.removeprefix("about ").split()[0]) == float(f"{knee:.{digits}g}")
    assert compared.goal.target == 0.03 and "target" not in table
    knee, steps = comparison.figures(compared)  # b_c and the spectrum are the same in all
    np.testing.assert_array_equal(drawn(knee, "b_knee"), [[*BY_NOISE.values()], knees(studies)])
    assert legend(steps) == list(table["system"])
    points = studies.json("middling")["sweeps"][0]["points"]
    assert list(drawn(steps, "noise=0.2 (C)")[1]) == [point["steps"] for point in points]


def test_a_system_without_that_target_is_set_apart(family, studies):
    compared = side_by_side([*family[:2], studies.path("noisy")], "noise")
    table = columns_of(compared.table())
    assert list(table)[:3] == ["system", "b_knee, measured", "target"]  # for a narrow screen
    assert table["target"] == tuple(f"excess loss {target}" for target in (0.03, 0.01, 0.03))
    assert re.match(
        r"Nothing was run to that target for \S+ noise=0.1 \(C\)", next(compared.caveats())
    )
    knee = comparison.figures(compared)[0]
    assert list(drawn(knee, "rows=2000")[0]) == [0.05, 0.4]
    assert re.search(r"another target: \S+ noise=0.1 \(C\)", knee.caption)
    assert "None was found" not in knee.caption


def test_a_rough_knee_is_rough_in_a_family_too(studies, tmp_path):
    paths = [
        studies.altered(
            name, tmp_path / name, {"sweeps/0000/b_knee": knee, "sweeps/0000/fit_status": status}
        )
        for name, knee, status in (("quiet", 53.7, "ok"), ("loud", 6716.0, "too_few_steps"))
    ]
    compared = side_by_side(paths)
    assert compared.span().endswith("from 53.7 (noise=0.05) to about 6,700 (noise=0.4).")
    assert columns_of(compared.table())["b_knee, measured"][1].startswith("about 6,700 (")
    assert "b_knee is only rough for noise=0.4 (B); the warnings say why." in compared.caveats()


@pytest.mark.parametrize(
    ("key", "values", "names"),
    [
        ("options/y_column", ("Sales", "TV"), ("--y-column Sales", "--y-column TV")),
        ("options/encode", ("1", "2"), ("--encode 1", "--encode 2")),
        ("options/directory", "ab", ("gaussian, system A", "gaussian, system B")),
    ],
)
def test_systems_of_one_source_are_told_apart(key, values, names, studies, tmp_path):
    paths = [
        studies.altered(
            "centred", tmp_path / value, {key: value, "data/checksum": value, "stats/b_c": b_c}
        )
        for value, b_c in zip(values, (3.0, 4.0), strict=True)
    ]
    assert side_by_side(paths).span().endswith("from 3 ({}) to 4 ({}).".format(*names))


@pytest.mark.parametrize(
    ("field", "tags", "against"),
    [
        ("decay", {"job": "719"}, "decay"),
        ("decay", {"system": "123"}, "decay"),
        ("seed", {"system": "123"}, "seed"),
        ("", {"system": "123", "width": "448"}, "width"),
    ],
)
def test_a_counter_does_not_take_the_axis(field, tags, against, studies, tmp_path):
    paths = []
    for place in range(3):
        changes = {f"tags/{tag}": values[place] for tag, values in tags.items()}
        changes |= {f"data/generator/{field}": place} if field else {}
        changes["data/checksum"] = str(place)
        paths.append(studies.altered("centred", tmp_path / str(place), changes))
    assert side_by_side(paths).variation.against == against


def test_a_tag_can_be_what_was_varied(family, studies):
    compared = side_by_side(family, "depth")
    knee = comparison.figures(compared)[0]
    assert knee.axes.get_xlabel() == "depth"
    np.testing.assert_array_equal(drawn(knee, "b_knee"), [[1, 2, 3], knees(studies)[::-1]])
    assert "Along with depth, the systems differ in noise." in knee.caption
    systems = [member.system for member in compared.members]
    assert [Variation(systems, name).against for name in ("tag_depth", None)] == ["depth", "noise"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nois", "no system has a generator field or a tag of that name"),
        ("site", "it must be a number, and “east” is not one"),
        ("decay", "it does not take two values in these systems"),
    ],
)
def test_a_name_that_gives_no_axis_is_refused_with_those_that_do(
    name, cause, family, tmp_path, capfd
):
    assert report(family, tmp_path / "report", "--against", name) == 2
    assert capfd.readouterr().err == (
        f"critbatch-report: error: --against {name}: {cause}. "
        "The numbers that differ: noise, depth\n"
    )
    assert not (tmp_path / "report").exists()


def test_results_in_python_join_in_one_report(tmp_path, monkeypatch):
    monkeypatch.setattr("critbatch.report.side_by_side.FEW_SYSTEMS", 1)
    first, *others = (
        critbatch.stats(f"gaussian:rows=50,columns=4,decay={decay}", batch=1) for decay in (0, 1)
    )
    with pytest.raises(critbatch.Error, match=r"all of one system, and it compares several$"):
        first.report(tmp_path, against="decay")
    page = first.report(tmp_path, *others, against="decay").read_text()
    assert "The critical batch against decay" in page and "2/stats.h5" in page
    assert not list(tmp_path.glob("figures/?-*"))
    assert "all_figures=True" in page and "critbatch-report -o" not in page
    assert "All data here is planted" in page


@pytest.fixture(scope="module")
def grid(studies, tmp_path_factory):
    """Ten systems, of five decays and two widths."""
    folder, paths = tmp_path_factory.mktemp("grid"), []
    for width in (16, 8):
        for decay in range(5):
            knee = 10.0 * width + decay
            changes = {
                "data/checksum": f"{knee}",
                "sweeps/0000/b_knee": knee,
                "stats/b_c": knee / 9,
            }
            changes |= {"data/generator/decay": decay, "data/generator/columns": width}
            path = studies.altered("quiet", folder / f"{width} {decay}.h5", changes)
            with h5py.File(path, "r+") as file:
                del file["runs"], file["batches"]  # which are slow to read
            paths.append(path)
    return paths


def test_a_second_field_gives_a_curve_for_each_of_its_values(grid):
    plots = comparison.figures(side_by_side(grid))
    assert legend(plots[0]) == ["columns=8", "columns=16"]
    np.testing.assert_array_equal(drawn(plots[0], "columns=8"), [range(5), range(80, 85)])
    assert legend(plots[1]) == ["0", "1", "2", "3", "4"]
    assert [clash for plot in plots for clash in clashes(plot)] == []
    across = comparison.figures(side_by_side(grid, "columns"))[0]
    np.testing.assert_array_equal(drawn(across, "decay=3"), [[8, 16], [83, 163]])


def test_a_large_family_says_how_to_get_each_systems_figures(grid, tmp_path):
    assert report(grid, tmp_path) == 0
    assert {path.name.split("-")[0] for path in tmp_path.glob("figures/*")} == {"compared"}
    page = html.unescape((tmp_path / "index.html").read_text())
    lines = re.findall("<code>critbatch-report (.*)</code>", page)
    assert sorted(shlex.split(line)[-1] for line in lines) == sorted(map(str, grid))


def test_all_figures_draws_them_for_a_large_family_too(studies, tmp_path, monkeypatch):
    monkeypatch.setattr("critbatch.report.side_by_side.FEW_SYSTEMS", 1)
    paths = [studies.altered("stats", tmp_path / f"{x}.h5", {"data/checksum": x}) for x in "ab"]
    for path in paths:
        with h5py.File(path, "r+") as file:
            del file["batches"]  # so that only the spectrum is drawn
    assert report(paths, tmp_path, "--all-figures") == 0
    assert len(list(tmp_path.glob("figures/?-spectrum.pdf"))) == 2
