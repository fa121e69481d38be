"""The figures of `stats`, against an SVD, exact arithmetic and published values."""

from fractions import Fraction

import numpy as np
import pytest

from support.datasets import fashion_mnist, public_file, saved
from support.program import result, warnings_of
from support.systems import KINDS, noisy_outputs, saved_sparse, standardized


def figures_by_svd(x, y):
    rows = len(x)
    u, singular, vt = np.linalg.svd(x, full_matrices=False)
    kept = singular > 1e-11 * singular[0]
    u, singular, vt = u[:, kept], singular[kept], vt[kept]
    eigenvalues = singular**2 / rows
    norms2, y2 = (x**2).sum(axis=1), (y**2).sum(axis=1)
    a, b, c = norms2.mean(), (norms2**2).mean(), (eigenvalues**2).sum()
    radius2 = np.linalg.eigvalsh(u.T @ (u * norms2[:, None]))[-1]
    solution = vt.T @ (u.T @ y / singular[:, None])
    gradient = x.T @ y / rows
    curved = ((u * singular) ** 2 @ eigenvalues) @ y2
    return {
        "dimension": kept.sum(),
        "mean_norm2": a,
        "mean_norm4": b,
        "trace_h2": c,
        "max_norm2": norms2.max(),
        "lambda_max": eigenvalues[0],
        "radius2": radius2,
        "d_eff": a * a / c,
        "b_c": b / c + 1,
        "b_half": b / c - 1,
        "b_jain": 1 + radius2 / eigenvalues[0],
        "b_ma": 1 + norms2.max() / eigenvalues[0],
        "eigenvalues": eigenvalues,
        "solution": solution,
        "optimum_loss": ((x @ solution - y) ** 2).sum() / rows / 2,
        "b_simple": norms2 @ y2 / rows / (gradient**2).sum() - 1,
        "b_noise": curved / ((x @ gradient) ** 2).sum() - 1,
    }


def assert_figures(stats, expected, keys=None, tolerance=1e-9):
    for key in keys or expected:
        floor = {"solution": np.abs(expected["solution"]).max(), "optimum_loss": 1e-9}.get(key, 0)
        actual = np.reshape(stats[key], np.shape(expected[key]))
        np.testing.assert_allclose(actual, expected[key], tolerance, tolerance * floor, err_msg=key)


@pytest.mark.parametrize("kind", KINDS)
def test_every_figure_matches_an_svd(tmp_path, kind):
    rng = np.random.default_rng(1)
    x = kind(rng)
    y = noisy_outputs(rng, x, 3)
    stats = result("stats", *saved(tmp_path, x, y))["stats"]
    assert stats["exact"]
    assert stats["trace_h2_stderr"] is None
    assert np.shape(stats["solution"]) == (x.shape[1], 3)
    assert_figures(stats, figures_by_svd(x, y))


@pytest.mark.parametrize("repeated", [0, 5], ids=["full rank", "repeated columns"])
def test_larger_systems_match_an_svd_on_any_ranks(tmp_path, repeated):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(700, 130)) * rng.exponential(size=(700, 1)) + 0.2
    x = np.column_stack([x, np.zeros(700), x[:, :repeated]])
    y = np.sign(noisy_outputs(rng, x, 1))
    one, three = (result("stats", *saved(tmp_path, x, y), ranks=n)["stats"] for n in (1, 3))
    expected = figures_by_svd(x, y)
    assert_figures(one, expected)
    assert_figures(three, one, keys=expected, tolerance=1e-12)


def preprocessed(x, y, options):
    if "--center" in options or "--standardize" in options:
        x = standardized(x) if "--standardize" in options else x - x.mean(axis=0)
        y = y - y.mean(axis=0)
    if "--intercept" in options:
        x = np.column_stack([x, np.ones(len(x))])
    if "--normalize-rows" in options:
        norms = np.linalg.norm(x, axis=1, keepdims=True)
        x, y = x / norms, y / norms
    return x, y


@pytest.mark.parametrize(
    ("options", "mean"),
    [
        ([], 0),
        (["--center"], 0),
        (["--center"], 1e6),
        (["--standardize", "--intercept", "--normalize-rows"], 0),
    ],
)
def test_sparse_rows_give_the_figures_of_dense_ones(tmp_path, options, mean):
    rng = np.random.default_rng(3)
    x = rng.exponential(size=(400, 40)) * (rng.random((400, 40)) < 0.08)
    x[:, 3] += mean
    y = rng.normal(size=(400, 2))
    stats = result("stats", *saved_sparse(tmp_path, x, y), *options)["stats"]
    assert_figures(stats, figures_by_svd(*preprocessed(x, y, options)), tolerance=1e-8)


@pytest.mark.parametrize(("columns", "decades"), [(8, 14), (120, 7), (120, 14)])
def test_the_units_of_the_columns_cost_no_digits(tmp_path, columns, decades):
    rng = np.random.default_rng(4)
    plain = rng.normal(size=(400, columns)) + 0.5
    units = rng.permutation(np.logspace(-decades / 2, decades / 2, columns))
    y = noisy_outputs(rng, plain, 1)
    stats = result("stats", *saved(tmp_path, plain * units, y))["stats"]

    gram = plain.T @ plain / len(plain)
    inverse = np.linalg.inv(gram) / np.outer(units, units)
    assert stats["dimension"] == columns
    assert 1 / stats["eigenvalues"][-1] == pytest.approx(np.linalg.eigvalsh(inverse)[-1], rel=1e-7)
    log_determinant = np.linalg.slogdet(gram)[1] + 2 * np.log(units).sum()
    assert np.log(stats["eigenvalues"]).sum() == pytest.approx(log_determinant, abs=1e-6)
    solution = np.linalg.lstsq(plain, y[:, 0], rcond=None)[0] / units
    np.testing.assert_allclose(stats["solution"], solution, rtol=1e-9)


def solved_exactly(x, y):
    """The normal equations, in rational arithmetic."""
    table = np.vectorize(Fraction)(np.column_stack([x, y]))
    system = table[:, :-1].T @ table
    for pivot in range(len(system)):
        row = system[pivot] / system[pivot, pivot]
        system -= np.outer(system[:, pivot], row)
        system[pivot] = row
    return system[:, -1].astype(float)


@pytest.mark.parametrize("ranks", [1, 3])
def test_columns_too_close_for_the_gram_matrix_are_told_apart(tmp_path, ranks):
    powers = np.vander(np.linspace(1, 3, 60), 9)  # the scaled H has a condition number of 1e16
    y = np.random.default_rng(5).normal(size=60)
    x = np.column_stack([powers, powers[:, -1]])
    stats = result("stats", *saved(tmp_path, x, y), ranks=ranks)["stats"]
    assert stats["dimension"] == 9
    *others, constant = solved_exactly(powers, y)
    np.testing.assert_allclose(stats["solution"], [*others, constant / 2, constant / 2], rtol=1e-5)
    assert_figures(stats, figures_by_svd(x, y[:, None]), ["radius2", "optimum_loss"], 1e-6)


def test_more_ranks_than_rows(tmp_path):
    x, y = np.array([[1.0, 2, 2], [2, 4, 4.5]]), np.array([[1.0], [3]])
    assert_figures(result("stats", *saved(tmp_path, x, y), ranks=3)["stats"], figures_by_svd(x, y))


# NIST's certified values, with the intercept last.
CERTIFIED = {
    "Norris.dat": [1.00211681802045, -0.262323073774029],
    "Longley.dat": [
        15.0618722713733,
        -0.358191792925910e-01,
        -2.02022980381683,
        -1.03322686717359,
        -0.511041056535807e-01,
        1829.15146461355,
        -3482258.63459582,
    ],
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", CERTIFIED)
def test_nist_certified_coefficients(name, ranks):
    options = ["--skip-lines", 60, "--y-column", 1, "--intercept"]
    stats = result("stats", public_file(name), *options, ranks=ranks)["stats"]
    assert stats["dimension"] == len(CERTIFIED[name])
    np.testing.assert_allclose(stats["solution"], CERTIFIED[name], rtol=1e-9)


def assert_reference(stats, moments, others):
    np.testing.assert_allclose(
        [stats[key] for key in ("mean_norm2", "mean_norm4", "trace_h2")], moments, rtol=1e-10
    )
    np.testing.assert_allclose([stats["lambda_max"], stats["radius2"]], others, rtol=1e-7)


FASHION = [161.853146827, 34760.2501296, 12405.5304631], [110.283922, 341.81369]
CENTRED_FASHION = [68.2162609945, 5299.99116013, 589.267964313], [19.8094755, 136.45993]


@pytest.mark.parametrize(
    ("options", "ranks", "values"),
    [([], 1, FASHION), (["--center"], 2, CENTRED_FASHION), ([], 3, FASHION)],
)
def test_fashion_mnist(options, ranks, values):
    output = result("stats", fashion_mnist(), "--divide", 255, *options, ranks=ranks)
    assert_reference(output["stats"], *values)
    assert output["stats"]["dimension"] == 784
    assert not warnings_of(output, "one_direction")


@pytest.mark.parametrize(
    ("options", "moments", "others"),
    [
        (["--divide", 16], [15.0141990122, 230.527933145, 110.960574951], [10.4552997, 17.767056]),
        (["--standardize"], [61, 15159.2405387, 183.957645242], [7.34068882, 2292.2270]),
    ],
)
def test_digits(options, moments, others):
    digits = [public_file("digits.csv.gz"), "--y-column", -1, "--planted"]
    stats = result("stats", *digits, *options)["stats"]
    assert_reference(stats, moments, others)
    assert stats["dimension"] == 61
    assert stats["solution"] is None


@pytest.mark.parametrize(
    ("sparse", "options", "ranks"),
    [(False, [], 1), (True, [], 2), (True, ["--standardize", "--intercept"], 1)],
)
def test_wide_systems_are_estimated_within_their_stated_error(tmp_path, sparse, options, ranks):
    rng = np.random.default_rng(6)
    x = rng.exponential(size=(150, 4200)) * (rng.random((150, 4200)) < 0.02)
    y = rng.normal(size=(150, 2))
    x[:10] = x[10:20]  # so that no solution fits exactly
    files = (saved_sparse if sparse else saved)(tmp_path, x, y)
    output = result("stats", *files, *options, ranks=ranks)
    stats, expected = output["stats"], figures_by_svd(*preprocessed(x, y, options))

    assert (stats["exact"], stats["dimension"], stats["eigenvalues"]) == (False, None, None)
    assert stats["radius2"] == stats["max_norm2"]
    exact = ["mean_norm2", "mean_norm4", "lambda_max", "solution", "optimum_loss", "b_simple"]
    assert_figures(stats, expected, exact)
    for key in ("trace_h2", "b_noise"):
        assert abs(stats[key] - expected[key]) < 4 * stats[f"{key}_stderr"] < 0.04 * expected[key]
    assert "trace_h2 is an estimate" in warnings_of(output, "estimated")[0]
    assert not warnings_of(output, "solution_unconverged")


def test_a_wide_system_of_low_rank_leaves_nothing_to_estimate(tmp_path):
    x = np.random.default_rng(7).random((6, 5000))
    stats = result("stats", *saved(tmp_path, x))["stats"]
    error = abs(stats["trace_h2"] - ((x @ x.T / 6) ** 2).sum())
    assert error <= stats["trace_h2_stderr"] < 1e-9 * stats["trace_h2"]


@pytest.mark.parametrize(
    ("change", "options", "warns"),
    [
        (lambda x: x * [1, 1, 1000], [], True),
        (lambda x: x + 100, [], True),
        (lambda x: x[:, :1] + 100, ["--intercept"], True),
        (lambda x: x + 100, ["--standardize"], False),
        (lambda x: x[:, :1] + 100, [], False),
        (lambda x: x[:, :1] + 0.01 * x, [], False),
    ],
    ids=["units", "mean", "intercept", "standardized", "one column", "collinear"],
)
@pytest.mark.parametrize("save", [saved, saved_sparse])
def test_standardizing_is_suggested_only_where_it_helps(tmp_path, save, change, options, warns):
    rng = np.random.default_rng(8)
    files = save(tmp_path, change(rng.normal(size=(50, 3))), rng.normal(size=50))
    messages = warnings_of(result("stats", *files, *options), "one_direction")
    assert ["--standardize" in message for message in messages] == [True] * warns


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("spread", [1, 0], ids=["norms apart", "norms alike"])
def test_narrow_rows_give_the_figures_of_doubles(tmp_path, dtype, spread):
    rng = np.random.default_rng(9)
    x = (rng.integers(0, 256, size=(900, 480)) * rng.random((900, 1)) ** spread).astype(dtype)
    y = rng.normal(size=(900, 1))
    options = ["--center", "--intercept"]
    stats = result("stats", *saved(tmp_path, x, y), *options)["stats"]
    expected = figures_by_svd(*preprocessed(x.astype(float), y, options))
    assert_figures(stats, expected)
    assert_figures(stats, expected, ["radius2"], tolerance=1e-12)
