"""--method: its labels and refusals, and what sweep, predict and plan do with several."""

import shlex

import numpy as np
import pytest

from support.datasets import saved
from support.exact_methods import ExactMethod
from support.program import PROGRAM, call, refusal, result, warnings_of
from support.scripts import shell
from support.systems import light_tailed

DATA = "gaussian:rows=300,columns=24,decay=1"
WIDE = "gaussian:rows=40,columns=4100,decay=1"


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("line", "must_say"),
    [
        ("run DATA --method lion", "'lion' is not a method"),
        ("run DATA --method sgd,momentum", "'sgd,momentum' is not a method"),
        ("run DATA --method sgd:beta=0.9", "sgd has no field 'beta'"),
        ("run DATA --method momentum:beta2=0.9", "momentum has no field 'beta2'"),
        ("run DATA --method momentum:beta", "beta needs a value"),
        ("run DATA --method momentum:beta=1", "beta must be"),
        ("run DATA --method momentum:beta=nan", "not 'nan'"),
        ("run DATA --method sgd:top=1,top=2", "top is given twice"),
        ("run DATA --method sgd:top=1.5", "top must be"),
        ("run DATA --method sgd:top=8..2", "must rise"),
        ("run DATA --method sgd:ema=1..2", "ema must be"),
        ("run DATA --method sgd:warmup=1..1e9,top=1..8", "at most 64 methods"),
        ("run DATA --method sgd:schedule=step", "linear or cosine"),
        ("run DATA --method sgd:top=2,power=0.5", "top and power"),
        ("run DATA --method sgd:average=0,ema=0.5", "average and ema"),
        ("run DATA --method sgd:drop=0.5,grow=2,every=9", "drop and grow"),
        ("run DATA --method sgd:grow=2", "every=ROWS"),
        ("run DATA --method sgd:every=9", "every needs"),
        ("run DATA --method sgd:most=9", "needs grow"),
        ("run DATA --method sgd:schedule=cosine --alpha 0.1 --target 0.1", "give --steps"),
        ("run DATA --method adam:top=2 --alpha 0.1", "neither top nor power"),
        ("run DATA --method adam:beta=best --alpha 0.1", "beta=best is for momentum"),
        ("run DATA --method adam", "give --alpha a number"),
        ("run DATA --method adam --alpha safe", "give --alpha a number"),
        ("run DATA --method adam --target 0.1", "give --alpha a number"),
        ("predict DATA --method sgd --method adam", "adam: it is not linear"),
        ("sweep DATA --method sgd:schedule=cosine", "needs the run's length"),
        ("predict DATA --method sgd:schedule=linear", "needs the run's length"),
        ("run DATA --method momentum:beta=best --alpha 0.1", "needs a --target"),
        ("run DATA --method momentum:beta=best --alpha safe --target 0.1", "depends on beta"),
        ("sweep DATA --method momentum --method momentum:beta=best", "the same label"),
        ("run DATA --method sgd:top=24", "top must be below the dimension"),
        ("run WIDE --method sgd:power=0.5", "power needs every eigenvector"),
        ("run WIDE --method sgd:top=40", "top must be below the dimension"),
        ("run gaussian:rows=inf,columns=9", "for stats and predict"),
        ("sweep gaussian:rows=inf,columns=9", "for stats and predict"),
        ("scale gaussian:rows=inf,columns=9", "for stats and predict"),
        ("predict gaussian:rows=inf,columns=9 --sampling row-norm", "row-norm"),
    ],
)
def test_a_bad_method_is_refused_by_name(line, must_say, tmp_path):
    words = shlex.split(line.replace("DATA", DATA).replace("WIDE", WIDE))
    assert must_say in refusal(*words, "-o", "a.h5", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_labels_are_canonical_and_ranges_are_doublings():
    typed = {
        "sgd:schedule=cosine,warmup=2e1": ["sgd:warmup=20,schedule=cosine"],
        "momentum:average=3,beta=.90": ["momentum:beta=0.9,average=3"],
        "adam:beta2=0.999,epsilon=1e-8": ["adam"],
        "sgd:top=2..8": ["sgd:top=2", "sgd:top=4", "sgd:top=8"],
        "sgd:top=4": [],
        "nesterov": ["nesterov"],
    }
    methods = [word for text in typed for word in ("--method", text)]
    runs = result("run", DATA, "--batch", 1, "--alpha", 0.01, "--steps", 1, *methods)["runs"]
    assert [run["method"] for run in runs] == [label for each in typed.values() for label in each]
    assert [run["beta"] for run in runs] == [None, 0.9, 0.9, None, None, None, 0.9]


def test_beta_is_tuned_where_alpha_is_or_where_it_is_asked_for(tmp_path):
    x = light_tailed(np.random.default_rng(0))
    line = ["run", *saved(tmp_path, x), "--batch", 64, "--target", 1e-3, "--repeats", 1]
    fixed, best = result(*line, "--method", "momentum", "--alpha", "0.2,best")["runs"]
    (alone,) = result(*line, "--method", "momentum:beta=best", "--alpha", 0.2)["runs"]
    assert (fixed["beta"], alone["alpha"], alone["method"]) == (0.9, 0.2, "momentum")

    def steps(alpha, beta):
        return ExactMethod(f"momentum:beta={beta}", x).steps_to(64, alpha, 1e-3)

    fewest = min(steps(0.2, beta) for beta in np.arange(0.5, 0.95, 0.05))
    assert steps(best["alpha"], best["beta"]) < steps(0.2, alone["beta"]) < 1.03 * fewest


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("methods")
    x = light_tailed(np.random.default_rng(0))
    data = saved(folder, x)
    methods = [
        "--method",
        "sgd",
        "--method",
        "momentum",
        "--method",
        "sgd:top=6",
        "--method",
        "adam",
    ]
    options = ["--batch", "1..512", "--target", "0.01,0.001", "--repeats", 16]
    swept = result("sweep", *data, *methods, *options, "-o", folder / "sweep.h5")
    call(
        "scale", *data, "--batch", "1,64", "--repeats", 2, "--steps", 20, "-o", folder / "scale.h5"
    )
    return folder, x, swept


@pytest.mark.xdist_group("methods")
def test_a_sweep_measures_each_method_at_its_own_alpha_and_beta(study):
    _, x, swept = study
    assert [(sweep["method"], sweep["target"]) for sweep in swept["sweeps"]] == [
        (method, target)
        for method in ("sgd", "momentum", "sgd:top=6", "adam")
        for target in (0.01, 0.001)
    ]
    sgd, momentum, top, adam = swept["sweeps"][1::2]
    for sweep in (momentum, top):
        assert sweep["b_knee"] > 1.5 * sgd["b_knee"] and sweep["predictor"] == "rows"
        for point in sweep["points"][::3]:
            run = swept["runs"][point["run"]]
            assert (run["method"], run["beta"]) == (sweep["method"], point["beta"])
            method = "sgd:top=6" if sweep is top else f"momentum:beta={point['beta']}"
            exact = ExactMethod(method, x)
            expected = exact.steps_to(point["batch"], point["alpha"], 0.001)
            assert point["predicted_steps"] == pytest.approx(expected, rel=0.03)
            assert point["alpha_max"] == pytest.approx(exact.alpha_max(point["batch"]), rel=0.02)
            # Twice the 95% interval's width is about four standard errors.
            assert abs(point["steps"] - expected) < point["steps_high"] - point["steps_low"] + 1

    lam = np.linalg.eigvalsh(x.T @ x / len(x))[::-1]
    damped = np.minimum(lam, lam[6])
    assert top["d_eff"] == pytest.approx(damped.sum() ** 2 / (damped**2).sum(), rel=1e-9)
    assert "d_eff" not in sgd and (adam["predictor"], adam["fit_status"]) == (None, "ok")
    for point in adam["points"]:
        assert (point["alpha_max"], point["predicted_steps"]) == (None, None)
        assert min(point["tried_alphas"]) < point["alpha"] < max(point["tried_alphas"])


@pytest.mark.xdist_group("methods")
def test_the_table_ends_with_the_methods_side_by_side(study):
    folder, _, swept = study
    lines = call("show", folder / "sweep.h5").stdout.splitlines()[-8:]
    for line, sweep in zip(lines, swept["sweeps"], strict=True):
        method, _, *figures = line.replace(",", "").split()[:5]
        expected = [sweep["b_knee"], sweep["steps_min"], sweep["points"][0]["steps"]]
        assert method == sweep["method"]
        assert [float(text) for text in figures] == pytest.approx(expected, abs=0.51)


@pytest.mark.xdist_group("methods")
def test_plan_keeps_methods_apart_and_its_job_runs_the_planned_one(study, tmp_path):
    folder, _, swept = study
    archives = [folder / "sweep.h5", folder / "sweep.h5", folder / "scale.h5"]
    compared = result("plan", *archives)["plan"]["methods"]
    assert [m["method"] for m in compared] == [s["method"] for s in swept["sweeps"][1::2]]
    assert "sgd to 0.001 (loss); momentum to 0.01" in refusal(
        "plan", *archives, "--method", "nesterov"
    )
    assert warnings_of(result("plan", *archives, "--method", "sgd:top=6"), "method_not_timed")
    output = result("plan", *archives, "--method", "momentum", "--sbatch", tmp_path / "job")
    assert [sweep["b_knee"] for sweep in output["sweeps"]] == [s["b_knee"] for s in swept["sweeps"]]

    own = {"CRITBATCH": PROGRAM, "CRITBATCH_LAUNCHER": "mpirun"}
    shell("bash", tmp_path / "job", "-o", "run.h5", cwd=tmp_path, env=own)
    (run,), plan = result("show", tmp_path / "run.h5")["runs"], output["plan"]
    assert (run["method"], run["alpha"]) == (f"momentum:beta={plan['beta']}", plan["alpha"])
    assert run["outcome"] == "reached"


def test_without_a_prediction_beta_races_too():
    line = ["sweep", f"{WIDE},noise=0", "--batch", 512, "--repeats", 2]
    line += ["--metric", "train-loss", "--target", 1e-6]
    sgd, momentum = result(*line, "--method", "sgd", "--method", "momentum")["sweeps"]
    point = momentum["points"][0]
    assert min(point["tried_betas"]) < point["beta"] < max(point["tried_betas"])
    assert point["steps"] < 0.8 * sgd["points"][0]["steps"]


def test_the_estimated_beta_of_a_wide_system_beats_those_that_a_race_would_try():
    line = ["sweep", WIDE, "--batch", 512, "--target", 1e-4, "--repeats", 2]
    methods = ["momentum", "sgd", "momentum:beta=0.5", "momentum:beta=0.75"]
    sweeps = result(*line, *(f"--method={method}" for method in methods))["sweeps"]
    tuned, *others = (sweep["points"][0] for sweep in sweeps)
    assert set(tuned["tried_betas"]) == {tuned["beta"]}
    assert tuned["steps"] < min(point["steps"] for point in others)


def test_steps_that_do_not_follow_the_form_are_named_and_a_prediction_has_no_interval():
    line = ["predict", "gaussian:rows=inf,columns=1000,decay=2", "--target", 1e-4]
    plain, sharp = result(*line, "--method", "sgd", "--method", "nesterov")["sweeps"]
    assert (plain["follows_form"], plain["predictor"]) == (True, "gaussian")
    assert sharp["follows_form"] is False and sharp["misfit"] > 0.15
    done = call(*line, "--method", "nesterov")
    assert "do not follow" in done.stderr and "poor_fit" in done.stdout
    assert "the fit alone" in done.stdout and "95%" not in done.stdout


NOISY = "gaussian:rows=600,columns=12,decay=1.5,noise=0.1"


def best_point(method, batch, target):
    options = ["--method", method, "--batch", batch, "--target", target]
    return result("predict", NOISY, *options)["sweeps"][0]["points"][0]


def test_a_run_whose_alpha_drops_may_start_above_the_limit():
    method = "sgd:drop=0.5,every=2000"
    point = best_point(method, 400, 0.01)
    options = ["--method", method, "--batch", 400, "--target", 0.01, "--alpha", 2.5]
    (given,) = result("predict", NOISY, *options)["runs"]
    assert point["alpha"] > point["alpha_max"]
    assert point["predicted_steps"] <= given["predicted_steps"]


def test_no_fixed_beta_beats_the_tuned_one_under_drop():
    steps = [
        best_point(f"momentum:{beta}drop=0.5,every=4000", 256, 1e-3)["predicted_steps"]
        for beta in ("", "beta=0.5,", "beta=0.6,", "beta=0.7,")
    ]
    assert steps[0] <= 1.05 * min(steps[1:])


def test_the_fit_gives_no_rows_for_a_batch_that_grows():
    methods = ["--method", "sgd", "--method", "sgd:grow=2,every=5000"]
    plain, growing = result("predict", NOISY, *methods, "--batch", "2..4096")["sweeps"]
    assert plain["rows_at_batch_1"] > 0 and growing["b_knee"] > 0
    assert growing["rows_at_batch_1"] is None


def test_batches_that_missed_the_target_are_not_advised():
    options = ["--method", "sgd:drop=0.5,every=200", "--batch", "1..256", "--target", 0.01]
    (sweep,) = result("predict", NOISY, *options)["sweeps"]
    assert sweep["fit_status"] == "not_saturated" and "within reach" in sweep["fit_message"]


@pytest.mark.parametrize(("warmup", "warnings"), [(10000, 0), (100, 1)])
def test_only_an_alpha_that_the_warmup_gets_to_is_too_large(warmup, warnings):
    options = ["--method", f"sgd:warmup={warmup}", "--alpha", 3, "--batch", 64, "--steps", 1000]
    assert len(warnings_of(result("predict", NOISY, *options), "above_alpha_max")) == warnings
