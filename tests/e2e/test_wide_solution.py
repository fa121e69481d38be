"""Each way to the solution of a wide system, against LAPACK's least squares."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

from support.datasets import saved
from support.program import result, warnings_of
from support.systems import saved_sparse


def least_norm(x, y, ridge=0):
    u, singular, vt = scipy.linalg.svd(x, full_matrices=False)
    gains = np.where(singular > 1e-12 * singular[0], singular / (singular**2 + len(x) * ridge), 0)
    return (vt.T * gains) @ (u.T @ y)


def assert_solution(output, expected, tolerance):
    error = np.array(output["stats"]["solution"]) - expected
    assert np.linalg.norm(error) < tolerance * np.linalg.norm(expected)
    assert not [w for w in output["warnings"] if w["code"].startswith("solution")]


def spread(rng, rows, columns, smallest):
    """Singular values that fall evenly in the logarithm, which is LSQR's worst case."""
    rank = min(rows, columns)
    left, right = (np.linalg.qr(rng.normal(size=(size, rank)))[0] for size in (rows, columns))
    return (left * np.geomspace(1, smallest, rank)) @ right.T


def chain(links):
    """Second differences: three entries a row, and a condition number of about links²."""
    return scipy.sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], (links, links + 2)).toarray()


@pytest.mark.parametrize(
    ("dtype", "options", "ridge", "ranks"),
    [
        ("f8", [], 0, 1),
        ("f4", ["--center"], 0, 3),
        ("f4", ["--intercept", "--normalize-rows"], 1e-10, 2),
    ],
)
def test_few_dense_rows_with_repeats(tmp_path, dtype, options, ridge, ranks):
    rng = np.random.default_rng(1)
    x, y = spread(rng, 540, 4100, 1e-4).astype(dtype), rng.normal(size=(540, 2))
    x[[3, 300, 530]] = x[7]
    output = result("stats", *saved(tmp_path, x, y), *options, "--ridge", ridge, ranks=ranks)
    x = x.astype(float)
    if "--center" in options:
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    if "--intercept" in options:
        x = np.column_stack([x, np.ones(len(x))])
        norms = np.linalg.norm(x, axis=1, keepdims=True)
        x, y = x / norms, y / norms
    assert_solution(output, least_norm(x, y, ridge), 1e-7)


@pytest.mark.parametrize("ranks", [1, 3])
def test_few_sparse_rows_with_repeats(tmp_path, ranks):
    rng = np.random.default_rng(2)
    links = chain(400)
    links = np.vstack([links, links[:5], np.zeros(402)])
    y = rng.normal(size=(len(links), 2))
    x = np.hstack([np.zeros((len(links), 3800)), links])
    output = result("stats", *saved_sparse(tmp_path, x, y), "--center", ranks=ranks)
    assert_solution(output, least_norm(x - x.mean(axis=0), y - y.mean(axis=0)), 1e-7)


@pytest.mark.parametrize(("dense", "ridge", "ranks"), [(True, 1e-9, 1), (False, 0, 2)])
def test_many_rows_with_columns_that_repeat_or_are_zero(tmp_path, dense, ridge, ranks):
    rng = np.random.default_rng(3)
    links = chain(400).T
    used = np.tile(
        np.column_stack([links, 3 * links[:, :20], links[:, 50:52].sum(axis=1)]), (11, 1)
    )
    y = rng.normal(size=(len(used), 2))
    places = rng.choice(4100, used.shape[1], replace=False)
    x = np.zeros((len(used), 4100), "f4" if dense else "f8")
    x[:, places] = used
    data = (saved if dense else saved_sparse)(tmp_path, x, y)
    expected = np.zeros((4100, 2))
    expected[places] = least_norm(used, y, ridge)
    assert_solution(result("stats", *data, "--ridge", ridge, ranks=ranks), expected, 1e-7)


@pytest.mark.parametrize(("smallest", "ranks"), [(1e-7, 1), (1e-9, 3)])
def test_singular_values_at_and_below_what_a_gram_matrix_resolves(tmp_path, smallest, ranks):
    """Those below it take LSQR with a sketch."""
    rng = np.random.default_rng(4)
    left, right = (np.linalg.qr(rng.normal(size=(size, 300)))[0] for size in (600, 4100))
    singular = np.r_[np.geomspace(1, 1e-3, 50), np.geomspace(1e-4, 1e-5, 247), [smallest] * 3]
    x, y = (left * singular) @ right.T, rng.normal(size=(600, 2))
    output = result("stats", *saved(tmp_path, x, y), ranks=ranks)
    assert_solution(output, (right / singular) @ (left.T @ y), 1e-5)


def test_a_solution_that_did_not_converge_is_flagged(tmp_path):
    rng = np.random.default_rng(5)
    x = np.hstack([spread(rng, 100, 100, 1e-10), np.zeros((100, 4000))])
    output = result("stats", *saved_sparse(tmp_path, x, rng.normal(size=100)))
    assert "LSQR" in warnings_of(output, "solution_unconverged")[0]


@pytest.mark.parametrize(("options", "ranks"), [([], 1), (["--center", "--normalize-rows"], 2)])
def test_very_wide_sparse_rows_have_the_figures_of_their_gram_matrix(tmp_path, options, ranks):
    rng = np.random.default_rng(6)
    rows, columns = 300, 270_000
    used = rng.exponential(size=(rows, 900)) * (rng.random((rows, 900)) < 0.03)
    y = rng.normal(size=(rows, 1))
    places = np.sort(rng.choice(columns, 900, replace=False))
    entries = scipy.sparse.coo_matrix(used)
    x = scipy.sparse.coo_matrix((entries.data, (entries.row, places[entries.col])), (rows, columns))
    stats = result("stats", *saved_sparse(tmp_path, x, y), *options, ranks=ranks)["stats"]
    if options:
        used, y = used - used.mean(axis=0), y - y.mean()
        norms = np.linalg.norm(used, axis=1, keepdims=True)
        used, y = used / norms, y / norms
    h, gradient = used.T @ used / rows, used.T @ y[:, 0] / rows
    noise = np.mean(y[:, 0] ** 2 * np.sum(used @ h * used, axis=1))
    expected = {"trace_h2": np.sum(h * h), "b_noise": noise / (gradient @ h @ gradient) - 1}
    assert stats["lambda_max"] == pytest.approx(np.linalg.eigvalsh(h)[-1], rel=1e-10)
    for key, value in expected.items():
        assert abs(stats[key] - value) < 4 * stats[f"{key}_stderr"] < 0.06 * value
    solution = np.array(stats["solution"])[places]
    assert solution == pytest.approx(least_norm(used, y)[:, 0], abs=1e-10)
