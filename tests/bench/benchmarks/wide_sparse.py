"""`stats` on a LIBSVM file of 200,000 × 1,000,000, against the same figures from SciPy."""

import numpy as np
import scipy.linalg
import scipy.sparse.linalg
from sklearn.datasets import load_svmlight_file

from bench.harness import seconds_of
from bench.systems import saved_libsvm
from support.program import call, result

LANCZOS_STEPS, PROBES = 64, 32  # as many as critbatch takes here


def figures_by_scipy(path):
    x, y = load_svmlight_file(str(path))
    rows = x.shape[0]
    rng = np.random.default_rng(0)
    vector, previous, diagonal, beside = rng.normal(size=rows), 0, [], [0]
    vector /= np.linalg.norm(vector)
    for _ in range(LANCZOS_STEPS):
        image = x @ (x.T @ vector) / rows
        diagonal.append(vector @ image)
        image -= diagonal[-1] * vector + beside[-1] * previous
        beside.append(np.linalg.norm(image))
        vector, previous = image / beside[-1], vector
    signs = rng.choice([-1.0, 1.0], (rows, PROBES))
    return {
        "lambda_max": scipy.linalg.eigvalsh_tridiagonal(diagonal, beside[1:-1])[-1],
        "trace_h2": np.sum((x @ (x.T @ signs) / rows) ** 2) / PROBES,
        "solution": scipy.sparse.linalg.lsqr(x, y, atol=1e-14, btol=1e-14)[0],
    }


def measure(bench):
    path = saved_libsvm(bench.folder)
    ours, theirs = result("stats", path, ranks=2)["stats"], figures_by_scipy(path)
    np.testing.assert_allclose(ours["solution"], theirs["solution"], atol=1e-10)
    for key in ("lambda_max", "trace_h2"):
        np.testing.assert_allclose(ours[key], theirs[key], rtol=4e-3)
    costs = bench.race(
        {
            "critbatch on 1 rank": lambda: seconds_of(call, "stats", path),
            "critbatch on 2 ranks": lambda: seconds_of(call, "stats", path, ranks=2),
            "scikit-learn's reader and SciPy": lambda: seconds_of(figures_by_scipy, path),
        }
    )
    one, two, peer = costs.values()
    bench.ratio("1 rank against SciPy", peer / one)
    bench.ratio("2 ranks against SciPy", peer / two, at_least=3)
