"""Weights, test scores, epochs and the noise scale in Python, against NumPy on the raw rows."""

import pickle
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

import critbatch
from critbatch.archive import read_archives
from critbatch.plot import house_style
from critbatch.report import tables
from critbatch.report.answer import answer, main_goal
from critbatch.report.command import main
from critbatch.report.figures import batches, noise, plans, trajectories
from critbatch.report.systems import systems_of
from support.datasets import saved
from support.figures import drawn, system_of
from support.program import result
from support.studies import shared_studies

pytestmark = pytest.mark.xdist_group("analysis")

ROWS, CLASSES, TARGETS = 400, np.array([-1.0, 3.0, 7.0]), [0.8, 0.85]


@pytest.fixture(autouse=True)
def styled():
    with house_style():
        yield


class Probe:
    """Three classes in uncentred columns, with a run and a sweep that are judged on a test file."""

    def __init__(self, folder):
        random = np.random.default_rng(3)
        z = random.normal(size=(ROWS + 300, 8))
        x = 5 + z * np.geomspace(1, 0.1, 8)
        labels = CLASSES[(z @ random.normal(size=(8, 3))).argmax(axis=1)]
        y = (labels[:, None] == CLASSES).astype(float)
        self.x, self.y, self.test_x, self.test_y = x[:ROWS], y[:ROWS], x[ROWS:], y[ROWS:]
        np.save(folder / "tx.npy", self.test_x)
        np.save(folder / "ty.npy", labels[ROWS:])
        self.data = [*saved(folder, self.x, labels[:ROWS]), "--one-hot", "--center", "--divide=2"]
        self.held_out = ["--test", folder / "tx.npy", "--test-y-file", folder / "ty.npy"]
        self.run, self.sweep = folder / "run.h5", folder / "sweep.h5"
        given = [*self.data, *self.held_out, "--noise-scale"]
        self.ran = result(
            "run", *given, "--batch=8,40", "--epochs=3", "--repeats=1", "--weights", "-o", self.run
        )
        goal = ["--metric=test-accuracy", "--target", ",".join(map(str, TARGETS))]
        search = ["--batch=4,16,64,256,1024", "--steps=2000", "--repeats=4"]
        self.swept = result("sweep", *given, *goal, *search, "-o", self.sweep)

    def exact(self):
        fit = np.linalg.lstsq(np.c_[self.x, np.ones(ROWS)], self.y, rcond=None)[0]
        return fit[:-1], fit[-1]

    def scores(self, weights, bias):
        found = self.test_x @ weights + bias
        loss = ((found - self.test_y) ** 2).sum(axis=1).mean() / 2
        return loss, (found.argmax(axis=1) == self.test_y.argmax(axis=1)).mean()

    def b_simple(self, weights, bias):
        residuals = self.x @ weights + bias - self.y
        gradients = (self.x - self.x.mean(axis=0))[:, :, None] * residuals[:, None, :]
        return gradients.var(axis=0).sum() / (gradients.mean(axis=0) ** 2).sum()


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return Probe(tmp_path_factory.mktemp("probe"))


def named(plots):
    """The last of each name, which in a sweep is the tightest target's."""
    return {plot.name: plot for plot in plots}


def labels_of(plot):
    return plot.axes.get_legend_handles_labels()[1]


def level(plot, start):
    (label,) = [each for each in labels_of(plot) if each.startswith(start)]
    return drawn(plot, label)[1, 0]


def as_estimate(path, copy):
    shutil.copy(path, copy)
    with h5py.File(copy, "r+") as file:
        del file.attrs["text_checksum"]  # as the program asks of an edited archive
        for key in ("runs", "sweeps"):
            for each in file.get(key, {}).values():
                each.attrs["predictor"] = "estimated"
    return copy


def test_the_exact_model_is_numpys(probe):
    loaded = critbatch.load(probe.run)
    model, (weights, bias) = loaded.model(), probe.exact()
    np.testing.assert_allclose(model.weights, weights, atol=1e-9)
    np.testing.assert_allclose(model.bias, bias, atol=1e-9)
    np.testing.assert_array_equal(model.classes, CLASSES)
    np.testing.assert_allclose(model.y_means, probe.y.mean(axis=0))
    np.testing.assert_allclose(loaded["outputs"][["class", "mean"]].T, [CLASSES, model.y_means])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(loaded)).model().bias, model.bias)


def test_a_runs_model_gives_its_last_logged_values(probe):
    loaded = critbatch.load(probe.sweep, probe.run)
    curves, repeats = (loaded[key].query("command == 'run'") for key in ("trajectories", "repeats"))
    for run in (0, 1):
        model, last = loaded.model(run, probe.run), curves[curves["run"] == run].iloc[-1]
        fit = model.weights, model.bias
        assert (last["test_loss"], last["test_accuracy"]) == pytest.approx(probe.scores(*fit))
        residuals = probe.x @ model.weights + model.bias - probe.y
        assert last["train_loss"] == pytest.approx((residuals**2).sum() / ROWS / 2)
        assert last["b_simple"] == pytest.approx(probe.b_simple(*fit))
        assert last["epochs"] == 3
    np.testing.assert_array_equal(repeats["test_accuracy"], curves["test_accuracy"])


def test_one_output_has_a_vector_of_weights_and_no_classes(tmp_path):
    x = np.random.default_rng(0).normal(size=(30, 3))
    y = x @ [1, 2, 3] + 4
    result("stats", *saved(tmp_path, x, y), "--intercept", "--weights", "-o", tmp_path / "a.h5")
    model = critbatch.load(tmp_path / "a.h5").model()
    np.testing.assert_allclose(x @ model.weights + model.bias, y)
    assert model.classes is None


def test_a_model_that_is_not_there_is_refused_with_a_hint(probe):
    with pytest.raises(LookupError, match="--weights keeps them"):
        critbatch.load(probe.sweep).model(0)
    with pytest.raises(LookupError, match="of run 2; it has those of run=None, run=0, run=1"):
        critbatch.load(probe.run).model(2)
    with pytest.raises(LookupError, match="archive= must name one of"):
        critbatch.load(probe.run, probe.sweep).model()


def test_test_scores_are_drawn_with_the_exact_solutions_and_with_epochs(probe, tmp_path):
    plots = named(trajectories.figures(*system_of(probe.run)))
    run = probe.ran["runs"][1]
    for metric, exact in zip(("loss", "accuracy"), probe.scores(*probe.exact()), strict=True):
        plot = plots[f"test-{metric}-against-rows"]
        curve = np.array([run["rows_seen"], run[f"test_{metric}"]])
        np.testing.assert_array_equal(drawn(plot, f"40 ({run['alpha']:.3g})")[:, 1:], curve[:, 1:])
        assert level(plot, "exact solution") == pytest.approx(exact)
    plot.save(tmp_path)
    rows, epochs = plot.figure.axes
    np.testing.assert_allclose(np.array(epochs.get_xlim()) * ROWS, rows.get_xlim())


def test_an_accuracy_is_an_absolute_target_that_tightens_upwards(probe):
    system, series = system_of(probe.sweep)
    assert [each.goal.target for each in series] == TARGETS
    assert main_goal(system, series).target == TARGETS[-1]
    finding = answer(system, series).findings[0]
    assert f"bringing the test accuracy to {TARGETS[-1]}, the measurement" in finding
    curves = named(trajectories.figures(system, series))["test-accuracy-against-steps"]
    assert level(curves, "target") == TARGETS[-1]
    left, right = named(batches.figures(system, series))[
        "knee-against-target-test-accuracy"
    ].axes.get_xlim()
    assert left < TARGETS[0] < TARGETS[-1] < right < 1


def test_the_noise_scale_stands_beside_each_targets_knee(probe):
    of_run, of_sweep = noise.figures(*system_of(probe.run, probe.sweep))
    np.testing.assert_array_equal(
        of_run.axes.lines[0].get_ydata(), probe.ran["runs"][0]["b_simple"]
    )
    assert level(of_run, "at step 0") == pytest.approx(
        probe.b_simple(np.zeros((8, 3)), probe.y.mean(axis=0))
    )
    for plot in (of_run, of_sweep):
        knees = [drawn(plot, each)[1, 0] for each in labels_of(plot) if each.startswith("b_knee")]
        assert knees == [sweep["b_knee"] for sweep in probe.swept["sweeps"]]


def test_a_ridge_or_other_held_out_rows_make_another_system(probe, tmp_path):
    result("stats", *probe.data, *probe.held_out, "--ridge=0.5", "-o", tmp_path / "ridge.h5")
    result("stats", *probe.data, "-o", tmp_path / "plain.h5")
    paths = [probe.run, probe.sweep, tmp_path / "ridge.h5", tmp_path / "plain.h5"]
    systems = systems_of(read_archives(paths))
    assert len({system.name for system in systems}) == len(systems) == 3
    summary = dict(tables.data_table(systems[1]).rows)
    assert (summary["held-out rows"], summary["ridge"]) == ("300", "0.5")


def test_an_unsolved_wide_system_is_reported_by_its_losses(tmp_path):
    wide = ["gaussian:rows=40,columns=4100,noise=0.1", "--holdout=0.25", "--metric=test-loss"]
    path = tmp_path / "wide.h5"
    (run,) = result("run", *wide, "--batch=4", "--steps=30", "--noise-scale", "-o", path)["runs"]
    assert run["loss"] is None
    assert main([str(path), "-o", str(tmp_path / "report")]) == 0
    figures = {each.stem for each in (tmp_path / "report/figures").iterdir()}
    assert {"train-loss-against-steps", "test-loss-against-rows", "noise-scale"} <= figures
    written = pd.read_csv(tmp_path / "report/tables/trajectories.csv")
    for key in ("train_loss", "test_loss", "b_simple"):
        np.testing.assert_allclose(written[key], np.array(run[key], dtype=float))
    np.testing.assert_allclose(written["epochs"], np.array(run["step"]) * 4 / 30)
    means = critbatch.load(path)["repeats"].groupby("step")["test_loss"].mean()
    np.testing.assert_allclose(means, run["test_loss"])


@pytest.mark.parametrize("name", ["predict", "sweep", "run", "curves"])
def test_an_estimate_is_never_called_a_prediction(name, tmp_path_factory, tmp_path):
    path = as_estimate(shared_studies(tmp_path_factory).path(name), tmp_path / "a.h5")
    system, series = system_of(path)
    said = answer(system, series)
    plots = [*batches.figures(system, series), *trajectories.figures(system, series)]
    legends = " ".join(label for plot in plots for label in labels_of(plot))
    shown = [[t.title, t.headings, t.rows] for t in tables.result_tables(system, series)]
    assert "estimated" in legends
    assert "predicted" not in f"{legends} {said.findings} {said.advice} {shown}"
    assert any("only an estimate" in caveat for caveat in said.caveats)
    frame = critbatch.load(path)["sweep_points" if name == "predict" else "trajectories"]
    assert set(frame["predictor"]) == {"estimated"}


def test_a_plan_says_when_its_steps_are_estimated(tmp_path_factory, tmp_path):
    studies = shared_studies(tmp_path_factory)
    estimate = as_estimate(studies.path("predict"), tmp_path / "estimate.h5")
    for source, is_estimate in ((estimate, True), (studies.path("predict"), False)):
        result("plan", source, studies.path("scale"), "-o", tmp_path / "plan.h5", "--force")
        system, series = system_of(tmp_path / "plan.h5")
        texts = [answer(system, series).advice[0][0], *(p.title for p in plans.figures(system))]
        assert {"estimated steps" in text for text in texts} == {is_estimate}
