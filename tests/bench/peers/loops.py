"""SGD on a planted system, as the users of NumPy, SciPy and scikit-learn would write it."""

import numpy as np
import sklearn
from sklearn.linear_model import SGDRegressor


def numpy_loop(x, alpha, batch, steps):
    rng = np.random.default_rng(0)
    e = rng.standard_normal(x.shape[1])
    for _ in range(steps):
        rows = x[rng.integers(len(x), size=batch)]
        e -= alpha / batch * (rows @ e) @ rows
    return e


def numpy_single_rows(x, alpha, batch, steps):
    """For batch 1 alone: all rows are drawn beforehand, and none is copied."""
    rng = np.random.default_rng(0)
    e = rng.standard_normal(x.shape[1])
    for i in rng.integers(len(x), size=batch * steps).tolist():
        row = x[i]
        e -= alpha * (row @ e) * row
    return e


def numpy_repeats(x, alpha, repeats, steps):
    """Batch 1, vectorised over the repeats."""
    rng = np.random.default_rng(0)
    e = rng.standard_normal((repeats, x.shape[1]))
    for _ in range(steps):
        rows = x[rng.integers(len(x), size=repeats)]
        e -= (alpha * np.einsum("ij,ij->i", rows, e))[:, None] * rows
    return e


def scipy_loop(x, alpha, batch, steps):
    rng = np.random.default_rng(0)
    e = rng.standard_normal(x.shape[1])
    for _ in range(steps):
        rows = x[rng.integers(x.shape[0], size=batch)]
        e -= rows.T @ (alpha / batch * (rows @ e))
    return e


def sgd_regressor(x, y, alpha, epochs):
    """Batch 1, with everything off that the other loops do not do."""
    model = SGDRegressor(
        penalty=None,
        fit_intercept=False,
        learning_rate="constant",
        eta0=alpha,
        max_iter=epochs,
        tol=None,
        random_state=0,
    )
    with sklearn.config_context(assume_finite=True):
        return model.fit(x, y)
