"""`sweep` against exact and published step counts."""

import numpy as np
import pytest

from support.datasets import public_file, saved
from support.exact import ExactSGD
from support.program import call, listed, result, warnings_of

SMALL = "gaussian:rows=400,columns=8,decay=1"
# One repeat has no interval, and often strays from the mean.
HEAVY_TAILS = ["student:rows=2000,columns=8,dof=3", "--target", 1e-3, "--repeats", 1]


def column(sweep, key):
    return [point[key] for point in sweep["points"]]


@pytest.mark.parametrize(
    ("options", "exact_steps", "knee"),
    [
        (["--planted", "--target", 1e-2], [612, 170, 63, 37, 30, 28], 21),
        (["--target", 1e-1], [1131, 289, 76, 24, 11, 8], 164),
    ],
)
def test_digits_give_the_steps_of_the_exact_recursion(options, exact_steps, knee):
    digits = [public_file("digits.csv.gz"), "--y-column", -1, "--divide", 16, "--center"]
    output = result("sweep", *digits, *options, "--batch", "1,4,16,64,256,1024", "--repeats", 64)
    (sweep,) = output["sweeps"]
    assert column(sweep, "steps") == pytest.approx(exact_steps, rel=0.2, abs=2)
    assert sweep["b_knee"] == pytest.approx(knee, rel=0.35)
    assert sweep["b_knee_low"] < sweep["b_knee"] < sweep["b_knee_high"]


@pytest.mark.parametrize(
    ("batch", "relaxation", "steps"),
    [(1, 1, 2808), (2, 1.99057, 1445), (8, 7.74327, 383), (64, 22.1038, 100)],
)
def test_row_norm_sampling_gives_the_published_kaczmarz_steps(batch, relaxation, steps):
    """Ferreira, Acebrón and Monteiro, arXiv:2401.17474; they stop at an error of 1e-8."""
    x, y = public_file("kaczmarz_2000x100_X.npy"), public_file("kaczmarz_2000x100_y.npy")
    alpha = relaxation / (np.load(x) ** 2).sum(axis=1).mean()
    options = ["--batch", batch, "--alpha", alpha, "--sampling", "row-norm", "--repeats", 10]
    goal = ["--metric", "error", "--target", 1e-8 / 2584.254221]
    run = result("run", x, "--y-file", y, *options, *goal)["runs"][0]
    assert run["steps_to_target"] == pytest.approx(steps, rel=0.08)


def test_the_intervals_cover_the_exact_steps_and_are_not_too_wide(tmp_path):
    x = np.random.default_rng(3).normal(size=(1000, 16)) / np.sqrt(np.arange(1, 17))
    exact, batches = ExactSGD(x), [1, 2, 4, 8, 16, 64]
    options = ["sweep", *saved(tmp_path, x), "--batch", listed(batches), "--seed"]
    covered, errors, half_widths = [], [], []
    for seed in range(40):
        for point in result(*options, seed)["sweeps"][0]["points"]:
            steps = exact.steps_to(point["batch"], point["alpha"], 1e-2)
            covered.append(point["steps_low"] <= steps <= point["steps_high"])
            errors.append(np.log(point["steps"] / steps))
            half_widths.append(np.log(point["steps_high"] / point["steps_low"]) / 2)
    assert np.mean(covered) >= 0.85
    spread = np.reshape(errors, (-1, len(batches))).std(axis=0, ddof=1)
    assert np.all(np.reshape(half_widths, (-1, len(batches))).mean(axis=0) <= 2 * 1.96 * spread)


@pytest.mark.parametrize("sampling", ["iid", "stratified", "row-norm"])
def test_ranks_and_groups_do_not_change_a_sweep(sampling):
    options = ["sweep", SMALL + ",noise=0.3", "--batch", "1,8,64", "--target", "0.1,0.02"]
    options += ["--sampling", sampling]
    alone = result(*options)
    for other in (result(*options, ranks=3), result(*options, "--groups", 2, ranks=4)):
        for one, two in zip(alone["sweeps"], other["sweeps"], strict=True):
            for key in ("alpha", "steps", "steps_low", "predicted_steps"):
                expected = np.array(column(one, key), dtype=float)
                np.testing.assert_allclose(np.array(column(two, key), float), expected, rtol=1e-9)


@pytest.mark.sanitized
def test_the_chosen_alpha_won_its_race_and_is_measured_on_fresh_repeats():
    output = result("sweep", SMALL, "--batch", "2,32", "--target", 1e-4, "--seed", 9, "--race")
    for point, entry in zip(output["sweeps"][0]["points"], output["batches"], strict=True):
        alphas, steps = np.array(point["tried_alphas"]), np.array(point["tried_steps"], dtype=float)
        places = 8 * np.log2(alphas / entry["alpha_safe"])
        np.testing.assert_allclose(places, places.round(), atol=1e-9)
        assert alphas.max() < entry["alpha_max"]
        assert point["alpha"] == alphas[np.nanargmin(steps)]
        assert point["steps"] != np.nanmin(steps)

        again = ["--batch", point["batch"], "--alpha", repr(point["alpha"]), "--seed", 9]
        run = result("run", SMALL, *again, "--target", 1e-4)["runs"][0]
        assert run["steps_to_target"] == point["steps"]
        assert output["runs"][point["run"]]["loss"][: len(run["loss"])] == run["loss"]


def test_an_exact_prediction_spares_the_race_and_gives_its_knee():
    options = [SMALL + ",noise=0.3", "--target", 0.01, "--batch", "1..1024"]
    (predicted,) = result("predict", *options)["sweeps"]
    (sweep,), (raced,) = (
        result("sweep", *options, "--repeats", 64, *race)["sweeps"] for race in ([], ["--race"])
    )
    assert column(sweep, "alpha") == column(predicted, "alpha")
    assert column(sweep, "tried_alphas") == [[alpha] for alpha in column(sweep, "alpha")]
    assert column(sweep, "tried_steps") == [[steps] for steps in column(sweep, "steps")]
    assert all(len(alphas) >= 3 for alphas in column(raced, "tried_alphas"))
    assert sweep["b_knee"] == pytest.approx(raced["b_knee"], rel=0.15)


@pytest.mark.sanitized
def test_a_measurement_that_disagrees_is_followed_by_a_race():
    options = [*HEAVY_TAILS, "--batch", "1..8", "--seed", 3]
    (predicted,) = result("predict", *options)["sweeps"]
    output = result("sweep", *options)
    points = output["sweeps"][0]["points"]
    assert [point["run"] for point in points] == list(range(len(output["runs"])))
    assert {len(point["tried_alphas"]) > 1 for point in points} == {False, True}
    for point, best in zip(points, predicted["points"], strict=True):
        assert point["tried_alphas"][0] == best["alpha"]
        assert output["runs"][point["run"]]["alpha"] == point["alpha"]
        agrees = abs(np.log(point["tried_steps"][0] / best["predicted_steps"])) < np.log(1.25)
        assert agrees == (len(point["tried_alphas"]) == 1)


@pytest.mark.parametrize(
    ("ranks", "repeats", "groups"), [(1, 8, 1), (3, 8, 3), (4, 2, 2), (2, 1, 1)]
)
def test_a_small_system_gets_a_group_for_each_repeat(ranks, repeats, groups):
    options = ["sweep", SMALL, "--batch", 8, "--target", 0.5, "--repeats", repeats]
    assert result(*options, ranks=ranks)["options"]["groups"] == groups


@pytest.mark.sanitized
def test_each_group_gets_all_that_belongs_to_a_row(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.integers(0, 9, (90, 5)) * (rng.random((90, 5)) < 0.6) + np.eye(5)[np.arange(90) % 5]
    lines = [
        f"{i % 3} " + " ".join(f"{j + 1}:{v}" for j, v in enumerate(x[i]) if v) for i in range(90)
    ]
    (tmp_path / "x.svm").write_text("\n".join(lines) + "\n")
    options = ["sweep", tmp_path / "x.svm", "--one-hot", "--center", "--normalize-rows"]
    options += ["--holdout", 0.2, "--batch", 4, "--target", 0.3, "--repeats", 2]
    alone, grouped = result(*options), result(*options, ranks=4)
    assert grouped["options"]["groups"] == 2
    for key in ("loss", "train_loss", "test_loss", "test_accuracy"):
        np.testing.assert_allclose(grouped["runs"][0][key], alone["runs"][0][key], rtol=1e-9)


@pytest.mark.parametrize("noise", [None, 0.3])
def test_a_race_from_an_estimate_finds_the_best_alpha(tmp_path, noise):
    rng = np.random.default_rng(5)
    x = rng.normal(size=(60, 4)) * [1, 0.8, 0.6, 0.5]
    y = None if noise is None else x @ rng.normal(size=4) + noise * rng.normal(size=60)
    wide = np.zeros((60, 4200), dtype=np.float32)
    wide[:, :4] = x
    options = ["--batch", 4, "--target", 1e-3, "--repeats", 32]
    output = result("sweep", *saved(tmp_path, wide, y), *options)
    assert output["sweeps"][0]["predictor"] == "estimated"
    (point,) = output["sweeps"][0]["points"]
    exact = ExactSGD(x, y)
    grid = exact.alpha_max(4) * 2.0 ** (-np.arange(1, 40) / 4)
    best = min(exact.steps_to(4, alpha, 1e-3, most=1000) for alpha in grid)
    assert len(point["tried_alphas"]) >= 5
    assert point["steps"] == pytest.approx(best, rel=0.3)


@pytest.mark.sanitized
def test_failures_stay_in_the_table_and_the_fit_says_what_to_add():
    options = [SMALL + ",noise=1", "--batch", "1,64,4096", "--target", 1e-2]
    needed = column(result("predict", *options)["sweeps"][0], "predicted_steps")
    output = result("sweep", *options, "--steps", round(needed[1] / 1.6), "--repeats", 64)
    (sweep,) = output["sweeps"]
    assert column(sweep, "outcome") == ["skipped", "unreached", "reached"]
    assert column(sweep, "steps")[:2] == [None, None]
    assert (sweep["fit_status"], sweep["b_knee"]) == ("too_few_batches", None)
    assert "add 8192..65536 to --batch" in sweep["fit_message"]
    assert warnings_of(output, "skipped")
    assert warnings_of(output, "unreached")


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_a_long_run_that_is_predicted_to_fall_just_short_is_not_tried(command):
    options = ["gaussian:rows=200,columns=4,decay=5", "--batch", 2**20, "--target", 1e-6]
    (needed,) = column(result("predict", *options)["sweeps"][0], "predicted_steps")
    steps = round(needed / 1.2)
    assert steps * 2**20 > 1e8
    (warning,) = warnings_of(result(command, *options, "--steps", steps), "skipped")
    assert "the predicted need is" in warning


def test_heavy_tails_set_measured_and_predicted_steps_apart():
    options = ["--batch", 1, "--target", 1e-3, "--race"]
    output = result("sweep", "student:rows=20000,columns=16,dof=3", *options)
    (point,) = output["sweeps"][0]["points"]
    assert point["predicted_steps"] > 2 * point["steps"]
    assert "heavy tails" in warnings_of(output, "far_from_prediction")[0]


def test_sparse_logging_does_not_change_a_sweep():
    options = ["sweep", SMALL + ",noise=0.3", "--batch", "1,64"]
    assert result(*options, "--log-every", 100)["sweeps"] == result(*options)["sweeps"]


def test_an_interval_that_the_step_limit_cuts_short_is_marked():
    options = ["sweep", SMALL, "--batch", 1, "--target", 1e-4]
    (point,) = result(*options)["sweeps"][0]["points"]
    limit = int(point["steps_high"]) - 1
    (cut,) = result(*options, "--steps", limit)["sweeps"][0]["points"]
    assert (point["interval_open"], cut["interval_open"]) == (False, True)
    assert cut["steps_high"] == limit


def test_a_stopped_sweep_shows_the_predicted_steps_of_its_finished_batches(tmp_path):
    line = ["sweep", SMALL, "--batch=64,256,1024", "--target=0.3", "-o", tmp_path / "a.h5"]
    for _ in range(50):
        printed = call(*line, "--resume", "--time-limit=0s", status=75).stdout
        first = result("show", tmp_path / "a.h5")["sweeps"][0]["points"][0]
        if first["outcome"] == "reached":
            break
    (row,) = [row.split() for row in printed.splitlines() if row.split()[:1] == ["64"]]
    assert first["outcome"] == "reached" and f"{first['predicted_steps']:.1f}" == row[-2]
