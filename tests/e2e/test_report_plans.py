"""The figures, tables and frames of plans, against the JSON of the same commands."""

import gzip
import html

import h5py
import numpy as np
import pytest

import critbatch
from critbatch import words
from critbatch.plot import house_style
from critbatch.report import provenance, tables
from critbatch.report.answer import answer
from critbatch.report.command import main as report
from critbatch.report.figures import plans, scaling, theory
from support.figures import curve, drawn, system_of, values, verticals
from support.program import ROOT, result
from support.studies import PLANTED, shared_studies

pytestmark = pytest.mark.xdist_group("analysis")

ODD = "_<b>$x^$</b>"
STEPS = {64: 46000, 256: 13282, 1024: 3840, 4096: 1800, 16384: 1600}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    with house_style():
        yield shared_studies(tmp_path_factory)


@pytest.fixture(scope="module")
def compared(studies, tmp_path_factory):
    """Three methods on up to 64 ranks, of which 2 were timed."""
    path = tmp_path_factory.mktemp("compared") / "plan.h5"
    sources = studies.path("methods"), studies.path("scale")
    return path, result("plan", *sources, "--max-ranks", 64, "-o", path)["plan"]


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    """Plans of one table of training runs, by their paths."""
    folder = tmp_path_factory.mktemp("networks")
    methods = {ODD: 1, "slower": 1.5}
    lines = [f"{b},{k * steps},{m}" for m, k in methods.items() for b, steps in STEPS.items()]
    (folder / "runs.csv").write_text("\n".join(["batch,steps,method", *lines]))
    costs = ["--row-seconds", 1e-3, "--message-bytes", 1e8, "--max-ranks", 256]
    return {
        path: result("plan", folder / "runs.csv", *costs, "--bandwidth", rate, "-o", path)["plan"]
        for path, rate in ((folder / "slow.h5", 1e8), (folder / "fast.h5", 1e11))
    }


def figures_of(*paths):
    return {plot.name: plot for plot in plans.figures(system_of(*paths)[0])}


def columns_of(table):
    return dict(zip(table.headings, zip(*table.rows, strict=True), strict=True))


def test_each_method_has_its_curves_dashed_where_extrapolated(compared):
    path, plan = compared
    plots = figures_of(path)
    axes = {
        "speedup": ("ranks", "speedup"),
        "time-against-core-hours": ("charged_core_hours", "seconds"),
    }
    for name, keys in axes.items():
        for method in plan["methods"]:
            points, dashed = curve(plots[name].axes, method["method"])
            np.testing.assert_array_equal(points, [values(method["choices"], key) for key in keys])
            assert dashed == [choice["extrapolated"] for choice in method["choices"]]
        best = drawn(plots[name], "best method and batch")
        np.testing.assert_array_equal(best, [values(plan["choices"], key) for key in keys])
        np.testing.assert_array_equal(drawn(plots[name], "to use"), [[plan[key]] for key in keys])
    assert set(curve(plots["speedup"].axes, "sgd")[1]) == {True, False}


@pytest.mark.parametrize("name", ["b_c", "b_knee"])
def test_the_curves_at_fixed_batches_are_plain_sgds(name, compared):
    path, plan = compared
    fixed = [choice[f"at_{name}"] for choice in plan["methods"][0]["choices"]]
    label = f"sgd, b = {name} = {fixed[0]['batch']}"
    points, dashed = curve(figures_of(path)["speedup"].axes, label)
    np.testing.assert_array_equal(points[1], values(fixed, "speedup"))
    assert dashed == [each["extrapolated"] for each in fixed]


def test_many_rank_counts_make_a_heat_map(compared):
    path, plan = compared
    plot, grid = figures_of(path)["time-to-target"], plan["grid"]
    (cells,) = plot.axes.collections
    np.testing.assert_array_equal(cells.get_array(), grid["seconds"])
    rows, columns = np.nonzero(grid["extrapolated"])
    marked = [np.take(grid["batch"], columns), np.take(grid["ranks"], rows)]
    np.testing.assert_array_equal(drawn(plot, "extrapolated"), marked)
    np.testing.assert_array_equal(drawn(plot, "to use"), [[plan["batch"]], [plan["ranks"]]])


def test_a_heat_map_is_kept_though_one_batch_is_best_on_all_ranks(tmp_path):
    (tmp_path / "runs.csv").write_text("batch,steps\n64,1000\n128,100\n256,200\n512,300\n")
    costs = ["--row-seconds=1e-3", "--message-bytes=8", "--max-ranks=32"]
    plan = result("plan", tmp_path / "runs.csv", *costs, "-o", tmp_path / "plan.h5")["plan"]
    assert [choice["batch"] for choice in plan["choices"]] == [128] * 6
    assert not figures_of(tmp_path / "plan.h5")["time-to-target"].is_bare


def test_each_rank_count_is_named_beside_its_own_point_and_within_the_axes(compared, networks):
    for paths in ([compared[0]], list(networks)):
        plot = next(p for p in plans.figures(system_of(*paths)[0]) if "core-hours" in p.name)
        plot.finish()
        for axes in plot.panels:
            (best,) = (line for line in axes.lines if line.get_label() == "best method and batch")
            points = axes.transData.transform(best.get_xydata())
            assert len(axes.texts) > 2
            for name in axes.texts:
                box = name.get_window_extent()
                assert axes.bbox.count_contains(box.corners()) == 4
                assert box.count_contains(points) == 0


def test_a_rivals_estimate_is_not_ascribed_to_the_heat_map(compared, tmp_path):
    path, plan = compared
    (tmp_path / "plan.h5").write_bytes(path.read_bytes())
    with h5py.File(tmp_path / "plan.h5", "r+") as file:
        for sweep in file["sweeps"].values():
            if sweep.attrs["method"] != plan["method"]:
                sweep.attrs["predictor"] = "estimated"
        for method in file["plan/methods"].values():
            for choice in method["choices"].values():
                choice.attrs["steps_predicted"] = True
    plots = figures_of(tmp_path / "plan.h5")
    assert "estimated" in plots["speedup"].title
    assert "estimated" not in plots["time-to-target"].title


def test_networks_share_a_figure_and_one_limit_serves_figure_and_table(networks):
    system, series = system_of(*networks)
    plot = next(plans.figures(system))
    assert plot.name == "speedup-by-network"
    choices = [t for t in tables.result_tables(system, series) if "each rank count" in t.title]
    assert {plan["ranks_limit_reached"] for plan in networks.values()} == {True, False}
    for table, plan in plot.each_panel(zip(choices, networks.values(), strict=True)):
        speedups = values(plan["methods"][1]["choices"], "speedup")
        np.testing.assert_array_equal(curve(plot.axes, "slower")[0][1], speedups)
        assert "by hand" in plot.axes.get_xlabel()
        limit = [plan["ranks_limit"]] if plan["ranks_limit_reached"] else []
        assert verticals(plot) == limit
        notes = zip(columns_of(table)["ranks"], columns_of(table)["note"], strict=True)
        assert [int(ranks) for ranks, note in notes if "stop paying" in note] == limit


def test_a_table_of_runs_gives_a_whole_report_with_its_names_as_text(networks, tmp_path):
    path, plan = next(iter(networks.items()))
    assert report([str(path), "-o", str(tmp_path)]) == 0
    page = (tmp_path / "index.html").read_text()
    assert ODD not in page
    text = html.unescape(page)
    assert plan["recommendation"] in text and ODD in plan["recommendation"]
    assert f"b_knee = {words.number(plan['b_knee'])}" in text
    assert "excess loss" not in text and "critbatch stats" not in text
    assert (tmp_path / "figures" / "steps-against-batch.png").exists()


def test_the_tables_have_each_methods_best_the_intervals_and_the_ties(compared):
    path, plan = compared
    system, series = system_of(path)
    (rivals,) = map(columns_of, tables.rival_tables(system))
    for index, method in enumerate(plan["methods"]):
        best = min(method["choices"], key=lambda choice: choice["seconds"])
        assert rivals["method"][index] == method["method"]
        assert rivals["best ranks"][index].split(",")[0] == str(best["ranks"])
        assert rivals["time"][index] == words.duration(best["seconds"])
    choices = next(t for t in tables.result_tables(system, series) if "each rank count" in t.title)
    shown, first = {k: v[0] for k, v in columns_of(choices).items()}, plan["choices"][0]
    ends = [words.duration(first[f"seconds_{end}"]) for end in ("low", "high")]
    assert shown["interval"] == " to ".join(ends)
    assert shown["charged, with setup"] == words.number(first["charged_core_hours"])


def test_a_tie_is_ringed_and_listed(compared, tmp_path):
    path, plan = compared
    tie = plan["methods"][1]["choices"][-1]
    (tmp_path / "plan.h5").write_bytes(path.read_bytes())
    with h5py.File(tmp_path / "plan.h5", "r+") as file:
        file["plan"].pop("ties", None)
        file.create_group("plan/ties/0000").attrs.update(method=tie["method"], ranks=tie["ranks"])
    ringed = drawn(figures_of(tmp_path / "plan.h5")["speedup"], "might be best")
    np.testing.assert_array_equal(ringed, [[tie["ranks"]], [tie["speedup"]]])
    (table,) = [
        t for t in tables.result_tables(*system_of(tmp_path / "plan.h5")) if "instead" in t.title
    ]
    assert columns_of(table)["time"] == (words.duration(tie["seconds"]),)
    assert list(critbatch.load(tmp_path / "plan.h5")["plan_ties"]["ranks"]) == [tie["ranks"]]


def test_load_has_every_methods_choices_and_grid(compared):
    path, plan = compared
    frames = critbatch.load(path)
    assert list(frames["plan_methods"]["ranks_limit"]) == [
        m["ranks_limit"] for m in plan["methods"]
    ]
    for method in plan["methods"]:
        choices, grid = (
            frames[name][frames[name]["method"] == method["method"]]
            for name in ("plan_method_choices", "plan_method_grid")
        )
        for key in ("ranks", "seconds_high", "charged_core_hours"):
            assert list(choices[key]) == [choice[key] for choice in method["choices"]]
        for key in ("seconds", "extrapolated"):
            np.testing.assert_array_equal(grid[key], np.ravel(method["grid"][key]))


def test_a_released_plan_has_every_figure_and_whole_steps(tmp_path):
    packed = ROOT / "tests/releases/e9fa874/plan.h5.gz"
    (tmp_path / "plan.h5").write_bytes(gzip.decompress(packed.read_bytes()))
    plots = figures_of(tmp_path / "plan.h5")
    assert list(plots) == ["speedup", "time-against-core-hours", "time-to-target", "efficiency"]
    assert plots["time-against-core-hours"].axes.get_xlabel() == "core-hours"
    assert verticals(plots["speedup"]) == [1]
    system, series = system_of(tmp_path / "plan.h5")
    assert "in 9 steps" in answer(system, series).advice[0][0]
    table = next(t for t in tables.result_tables(system, series) if "each rank count" in t.title)
    assert columns_of(table)["steps"][0] == "9"


def test_timings_of_two_methods_are_never_one_curve(studies, tmp_path):
    options = ["--method", "sgd", "--method", "momentum", "--batch", "1,64", "--steps", 20]
    scale = result("scale", PLANTED, *options, "--repeats", 2, "-o", tmp_path / "scale.h5")["scale"]
    plots = [
        p for p in scaling.figures(system_of(tmp_path / "scale.h5")[0]) if p.name == "step-time"
    ]
    for plot, method in zip(plots, ("sgd", "momentum"), strict=True):
        own = [point for point in scale["points"] if point["method"] == method]
        assert plot.legend_title == f"{method}: ranks"
        np.testing.assert_array_equal(drawn(plot, "1")[1], values(own, "step_seconds"))


def test_a_simulated_archive_is_repeated_by_its_launcher(studies, tmp_path):
    launcher = "jobs/simulate --allreduce ring --command scale ethernet 2"
    path = studies.altered("scale", tmp_path / "scale.h5", {"machine/launcher": launcher})
    with h5py.File(path, "r+") as file:
        file.create_group("machine/cluster").attrs["latency"] = 5e-5
    (archive,) = system_of(path)[0].archives
    line = studies.json("scale")["options"]["command_line"]
    assert provenance.command_line(archive) == line.replace("critbatch scale", launcher, 1) != line
    assert ("cluster latency", "5e-05") in provenance.provenance(archive)


def test_the_limit_of_a_wide_system_is_called_an_estimate(studies, tmp_path):
    changes = {"stats/exact": False, "sweeps/0000/predictor": "estimated"}
    system, series = system_of(studies.altered("predict", tmp_path / "wide.h5", changes))
    assert drawn(next(theory.figures(system, None)), "alpha_max, estimated").size
    assert any("a factor of 2 either way" in text for text in answer(system, series).caveats)
