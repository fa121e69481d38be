"""What the report's figures and sentences hold, against the JSON of the same commands."""

import math

import h5py
import numpy as np
import pytest

from critbatch import words
from critbatch.archive import read_archives
from critbatch.plot import Plot, house_style
from critbatch.report import tables
from critbatch.report.answer import answer
from critbatch.report.figures import batches, plans, scaling, theory, trajectories
from critbatch.report.systems import systems_of
from critbatch.report.topics import topics_of
from support.figures import curve, drawn, system_of, values, verticals
from support.program import call
from support.studies import PLANTED, shared_studies

pytestmark = pytest.mark.xdist_group("analysis")


@pytest.fixture
def studies(tmp_path_factory):
    with house_style():
        yield shared_studies(tmp_path_factory)


def test_only_archives_of_the_same_data_are_one_system(studies, tmp_path):
    paths = [studies.path(name) for name in ("stats", "centred", "sweep", "noisy", "scale", "plan")]
    paths.append(studies.altered("stats", tmp_path / "other.h5", {"data/checksum": "0" * 16}))
    paths.append(studies.altered("stats", tmp_path / "drawn.h5", {"options/sampling": "row-norm"}))
    found = [[each.name[:-3] for each in s.archives] for s in systems_of(read_archives(paths))]
    assert found == [
        ["stats", "sweep", "scale", "plan"],
        ["centred"],
        ["noisy"],
        ["other"],
        ["drawn"],
    ]


def test_a_plan_does_not_show_its_sweep_and_timings_twice(studies):
    system, series = system_of(*map(studies.path, ("plan", "sweep", "scale")))
    assert [each.archive.name for each in series] == ["sweep.h5", "sweep.h5"]
    assert [archive.name for archive in system.scales()] == ["scale.h5"]


def test_steps_and_rows_are_the_sweeps_own(studies):
    output = studies.json("noisy")
    (sweep,) = output["sweeps"]
    steps, rows, knees = batches.figures(*system_of(studies.path("noisy")))
    batch, measured = values(sweep["points"], "batch"), values(sweep["points"], "steps")
    np.testing.assert_array_equal(drawn(steps, "measured"), [batch, measured])
    np.testing.assert_array_equal(drawn(rows, "measured"), [batch, batch * measured])
    np.testing.assert_array_equal(drawn(knees, "measured"), [[sweep["target"]], [sweep["b_knee"]]])
    assert verticals(steps) == [sweep["b_knee"], output["stats"]["b_c"]]
    x, fit = max((line.get_xydata().T for line in steps.axes.lines), key=np.size)
    np.testing.assert_allclose(fit, sweep["steps_min"] * (1 + sweep["b_knee"] / x))


def test_a_batch_that_failed_is_marked_and_no_knee_is_made_up(studies):
    (sweep,) = studies.json("short")["sweeps"]
    outcome = sweep["points"][0]["outcome"]
    assert outcome in ("skipped", "unreached")
    system, series = system_of(studies.path("short"))
    steps, _ = batches.figures(system, series)
    assert outcome in steps.axes.get_legend_handles_labels()[1]
    assert np.isnan(drawn(steps, "measured")[1, 0])
    assert "gives no critical batch: too few batches" in answer(system, series).findings[0]


def test_the_region_above_alpha_max_is_shaded(studies):
    entries = studies.json("stats")["batches"]
    plot = next(theory.figures(system_of(studies.path("stats"))[0], None))
    for key in ("alpha_article", "alpha_safe", "alpha_max"):
        np.testing.assert_array_equal(drawn(plot, key)[1], values(entries, key))
    (region,) = plot.axes.collections[0].get_paths()
    middle = entries[3]
    assert region.contains_point((middle["batch"], 1.02 * middle["alpha_max"]))
    assert not region.contains_point((middle["batch"], 0.98 * middle["alpha_max"]))


def test_trajectories_show_predictions_and_divergence(studies, tmp_path):
    system, series = system_of(studies.path("run"))
    plots = {plot.title: plot for plot in trajectories.figures(system, series)}
    assert len(plots) == 8
    run = studies.json("run")["runs"][2]
    plot = plots["Excess loss against rows seen, alpha safe"]
    np.testing.assert_array_equal(
        drawn(plot, f"8 ({run['alpha']:.3g})")[:, 1:],
        [8 * np.array(run["step"][1:]), run["loss"][1:]],
    )
    dashed = [list(line.get_ydata()) for line in plot.axes.lines if line.get_linestyle() == "--"]
    assert run["predicted_loss"] in dashed

    diverging = plots["Error against steps, alpha 5"]
    assert drawn(diverging, "64 diverged")[1].max() <= 101
    diverging.save(tmp_path)
    assert "(6 in all), 3 diverged" in answer(system, series).caveats[0]


def test_predictions_alone_are_not_called_measured(studies):
    system, series = system_of(studies.path("predict"), studies.path("curves"))
    assert all(each.predicted for each in series)
    assert "measurement" not in " ".join(answer(system, series).findings)
    plots = list(trajectories.figures(system, series))
    assert [plot.legend_title for plot in plots] == ["batch 4: alpha"] * 2
    assert all("no SGD was run" in plot.caption for plot in plots)


def test_the_plan_is_drawn_as_the_program_made_it(studies):
    plan = studies.json("plan")["plan"]
    speedup, _, time, efficiency = plans.figures(system_of(studies.path("plan"))[0])
    np.testing.assert_array_equal(drawn(time, "to use"), [[plan["batch"]], [plan["seconds"]]])
    np.testing.assert_array_equal(curve(time.axes, "8")[0][1], plan["grid"]["seconds"][-1])
    for plot, key, factor in ((speedup, "speedup", 1), (efficiency, "efficiency", 100)):
        points, _ = curve(plot.axes, "best batch")
        np.testing.assert_allclose(points[1], factor * values(plan["choices"], key))


def test_simulated_timings_are_labelled_inside_every_image(studies, tmp_path):
    changes = {f"{part}/timings": "simulated" for part in ("scale", "plan", "machine")}
    system, series = system_of(studies.altered("plan", tmp_path / "plan.h5", changes))
    plots = [*scaling.figures(system), *plans.figures(system)]
    assert len(plots) >= 6
    assert all(
        "simulated" in plot.axes.get_xlabel() and "simulated" in plot.caption for plot in plots
    )
    assert any("simulated" in caveat for caveat in answer(system, series).caveats)


@pytest.mark.parametrize(
    "options",
    [
        ["--alpha", 1],
        ["--alpha", 1e200],
        ["--alpha", 0.9, "--steps", 400],
        ["--alpha", 0.5, "--steps", 1],
    ],
    ids=["exact at once", "overflow", "underflow", "one step"],
)
def test_an_extreme_run_still_has_a_curve_to_see(options, studies, tmp_path):
    call("run", "sphere:rows=9,columns=1", "--batch", 1, *options, "-o", tmp_path / "run.h5")
    plot = next(trajectories.figures(*system_of(tmp_path / "run.h5")))
    plot.save(tmp_path)
    assert np.isfinite(plot.axes.lines[0].get_xydata()).all(axis=1).sum() >= 2


def test_a_target_beyond_any_axis_is_told_in_words(studies, tmp_path):
    options = ["--batch=4", "--alpha=0.5", "--target=1e-300", "--steps=200"]
    call("run", PLANTED, *options, "-o", tmp_path / "far.h5")
    plot = next(trajectories.figures(*system_of(tmp_path / "far.h5")))
    plot.save(tmp_path)
    assert "The target, 1e-300, is far outside the figure" in plot.caption


def test_a_curve_across_all_that_a_double_holds_is_drawn(studies, tmp_path):
    plot = Plot("far", "Far").frame("steps", "loss")
    plot.line([1, 2, 3, 4], [1e300, 1e190, 1e-190, 1e-320])
    plot.level(1e-300, "target")
    plot.save(tmp_path)
    assert plot.axes.get_ylim()[0] < 1e-190 < 1e190 < plot.axes.get_ylim()[1]


def test_only_a_tuned_alpha_shows_that_a_batch_wastes_rows(studies):
    def plots(name):
        system, series = system_of(studies.path(name))
        return [*batches.figures(system, series), *trajectories.figures(system, series)]

    assert sum("wastes" in plot.caption for plot in plots("noisy")) == 2
    for plot in plots("run"):
        assert "not tuned" in plot.caption
        assert "waste" not in plot.caption


def test_a_trajectory_names_its_alpha_inside_the_image(studies):
    *_, fixed = trajectories.figures(*system_of(studies.path("run")))
    assert fixed.legend_title == "alpha 5: batch"
    tuned = next(trajectories.figures(*system_of(studies.path("noisy"))))
    assert tuned.legend_title.endswith("batch (alpha)")
    labels = [f"{run['batch']} ({run['alpha']:.3g})" for run in studies.json("noisy")["runs"]]
    assert tuned.axes.get_legend_handles_labels()[1] == [*labels, "target"]


def test_figures_with_nothing_to_show_are_left_out(studies, tmp_path):
    def names(path):
        return {plot.name for plots in topics_of(*system_of(path)).values() for plot in plots}

    assert "knee-against-target" in names(studies.path("sweep"))
    assert "knee-against-target" not in names(studies.path("noisy"))
    call("run", PLANTED, "--batch=4", "--target=0.1", "-o", tmp_path / "run.h5")
    curves = {f"{y}-against-{x}" for y in ("loss", "error") for x in ("steps", "rows")}
    assert names(tmp_path / "run.h5") == {"spectrum", *curves}
    call("scale", PLANTED, "--batch=1,16", "--repeats=2", "--steps=5", "-o", tmp_path / "scale.h5")
    assert names(tmp_path / "scale.h5") == {"step-time"}


def test_a_stopped_sweep_shows_the_predictions_of_its_finished_batches(studies, tmp_path):
    changes = {"status": "stopped", "sweeps/0000/points/0008/outcome": "stopped"}
    path = studies.altered("noisy", tmp_path / "a.h5", changes)
    with h5py.File(path, "r+") as file:
        for key in ("b_knee", "fit_status", "steps_min"):
            del file["sweeps/0000"].attrs[key]
        del file["sweeps/0000/points/0008"].attrs["steps"]
    (table,) = (t for t in tables.result_tables(*system_of(path)) if t.title.startswith("Tuned"))
    assert "unfinished" in table.title
    steps = next(batches.figures(*system_of(path)))
    assert "marked along the top are unfinished." in steps.caption
    place = table.headings.index("predicted steps")
    points = studies.json("noisy")["sweeps"][0]["points"]
    assert [row[place] for row in table.rows] == [
        f"{math.ceil(point['predicted_steps']):,}" for point in points
    ]


def test_rounded_numbers_read_back_within_their_digits():
    scattered = np.random.default_rng(0).normal(size=500) * np.logspace(-20, 20, 500)
    for value in [999.4, 999.6, 9999999.7, *scattered]:
        assert float(words.number(value).replace(",", "")) == pytest.approx(value, rel=5e-3, abs=0)
