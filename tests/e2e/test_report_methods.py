"""The frames and the report keep methods apart."""

import numpy as np
import pytest

import critbatch
from critbatch import words
from critbatch.plot import house_style
from critbatch.report.answer import answer
from critbatch.report.command import main as report
from critbatch.report.figures import batches, plans, theory, trajectories
from critbatch.report.tables import methods_table
from support.figures import drawn, system_of, values, verticals
from support.program import ROOT, result
from support.studies import GROWING, METHODS, PLANTED, shared_studies

pytestmark = pytest.mark.xdist_group("analysis")


@pytest.fixture
def studies(tmp_path_factory):
    with house_style():
        yield shared_studies(tmp_path_factory)


def test_frames_name_the_method_and_count_the_rows_of_a_growing_batch(studies):
    tables = critbatch.load(studies.path("methods"))
    for name in ("runs", "trajectories", "repeats", "sweeps", "sweep_points"):
        assert list(tables[name]["method"].unique()) == METHODS, name
    for name in ("trajectories", "repeats"):
        own = tables[name].query(f"method == '{GROWING}' and batch == 1")
        seen = [0]
        while len(seen) <= own["step"].max():
            seen.append(seen[-1] + min(2 ** (seen[-1] // 50), 256))
        np.testing.assert_array_equal(own["rows_seen"], np.array(seen)[own["step"]])
        assert (own["rows_seen"] > own["step"]).any()
    points = [point for sweep in studies.json("methods")["sweeps"] for point in sweep["points"]]
    np.testing.assert_array_equal(tables["sweep_points"]["rows_seen"], values(points, "rows_seen"))


def test_an_archive_without_methods_is_of_plain_sgd():
    tables = critbatch.load(ROOT / "tests" / "releases" / "format1-sweep.h5")
    for name in ("runs", "trajectories", "sweeps", "sweep_points"):
        assert set(tables[name]["method"]) == {"sgd"}, name
    for name, key in (("trajectories", "step"), ("sweep_points", "steps")):
        frame = tables[name]
        np.testing.assert_array_equal(frame["rows_seen"], frame[key] * frame["batch"])


def test_each_method_has_its_own_curve_and_its_own_row(studies):
    output = studies.json("methods")
    system, series = system_of(studies.path("methods"))
    steps, rows, *_ = batches.figures(system, series)
    trade_off, _ = batches.trade_offs(system, series)
    table = methods_table(system, series)
    tightest = [sweep for sweep in output["sweeps"] if sweep["target"] == 1e-3]
    for sweep, row in zip(tightest, table.rows, strict=True):
        label = f"{sweep['method']}, measured"
        batch, taken, seen = (values(sweep["points"], k) for k in ("batch", "steps", "rows_seen"))
        np.testing.assert_array_equal(drawn(steps, label), [batch, taken])
        np.testing.assert_array_equal(drawn(rows, label), [batch, seen])
        np.testing.assert_array_equal(drawn(trade_off, label), [seen, taken])
        cells = dict(zip(table.headings, row, strict=True))
        assert cells["method"] == sweep["method"]
        assert cells["rows at batch 1"] == words.number(sweep["rows_at_batch_1"])
    assert verticals(steps) == [sweep["b_knee"] for sweep in tightest]
    titles = [plot.title for plot in trajectories.figures(system, series)]
    assert [sum(f", {method}, " in title for title in titles) for method in METHODS] == [2, 2, 2]


def test_runs_of_different_methods_are_not_taken_for_different_alphas(studies, tmp_path):
    options = ["--method", "sgd", "--method", "momentum", "--batch", 4, "--alpha", 0.5]
    output = result("run", PLANTED, *options, "--target", 0.01, "-o", tmp_path / "run.h5")
    assert [run["outcome"] for run in output["runs"]] == ["reached", "diverged"]
    system, series = system_of(tmp_path / "run.h5")
    loss = next(trajectories.figures(system, series))
    np.testing.assert_array_equal(drawn(loss, "sgd")[1], output["runs"][0]["loss"])
    assert "momentum diverged" in loss.axes.get_legend_handles_labels()[1]
    assert answer(system, series).caveats == [
        "Of the runs with momentum in run.h5 (1 in all), 1 diverged."
    ]
    alphas = next(theory.figures(system, None))
    assert alphas.legend_title == "plain SGD"
    assert "a run diverged" not in alphas.axes.get_legend_handles_labels()[1]


def test_a_plan_for_momentum_is_not_set_against_the_formula(studies, tmp_path):
    paths = studies.path("methods"), studies.path("scale")
    plan = result("plan", *paths, "--method", "momentum", "-o", tmp_path / "plan.h5")["plan"]
    system, series = system_of(tmp_path / "plan.h5", *paths)
    speedup, _, time, _ = plans.figures(system)
    assert verticals(time) == [plan["b_knee"]]
    assert not any("b_c" in label for label in speedup.axes.get_legend_handles_labels()[1])
    findings = " ".join(answer(system, series).findings)
    assert "with momentum, the measurement" in findings
    assert "times b_c" not in findings
    assert set(critbatch.load(tmp_path / "plan.h5")["plan_grid"]["method"]) == {"momentum"}


def test_steps_that_do_not_follow_the_form_get_a_caveat_and_no_curve(studies, tmp_path):
    for follows in (True, False):
        changes = {"sweeps/0000/follows_form": follows}
        system, series = system_of(studies.altered("noisy", tmp_path / "sweep.h5", changes))
        lines = next(batches.figures(system, series)).axes.lines
        assert any(len(line.get_xdata()) > len(series[0].points) for line in lines) == follows
        assert any("do not follow" in text for text in answer(system, series).caveats) != follows


def test_an_endless_stream_is_reported_with_the_interval_of_the_fit_alone(tmp_path):
    archive = tmp_path / "endless.h5"
    result("predict", "gaussian:rows=inf,columns=20,decay=1", "--batch", "1..1024", "-o", archive)
    tables = critbatch.load(archive)
    assert np.isnan(tables["archives"]["rows"].item())
    assert tables["eigenvalues"].empty
    assert report([str(archive), "-o", str(tmp_path / "report")]) == 0
    page = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert "endless rows × 20" in page
    assert "the fit alone allows" in page
    assert "95% interval" not in page
