"""Small seeded systems that are hard in different ways."""

import numpy as np
import scipy.io
import scipy.sparse


def standardized(x):
    deviations = x.std(axis=0)
    return (x - x.mean(axis=0)) / np.where(deviations > 0, deviations, 1)


def light_tailed(rng):
    return rng.normal(size=(300, 24)) / np.sqrt(np.arange(1, 25))


def heavy_tailed(rng):
    return light_tailed(rng) / np.sqrt(rng.chisquare(3, size=(300, 1)))


def rank_deficient(rng):
    mixed = (rng.exponential(size=(200, 12)) ** 2) @ rng.normal(size=(12, 20))
    return np.column_stack([mixed[:, :7], np.zeros(200), mixed[:, 7:], mixed[:, 0]])


def fewer_rows_than_columns(rng):
    return rng.normal(size=(15, 40)) + 0.5


def rare_features(rng):
    return standardized(1.0 * (rng.random((300, 30)) < np.geomspace(0.5, 0.005, 30)))


def graph_edges(rng):
    """Two ones in a row, as in a survey network: nothing like Gaussian, with no outlier either."""
    x = np.zeros((90, 36))
    for row in x:
        row[rng.choice(36, size=2, replace=False)] = 1
    return x


KINDS = [
    light_tailed,
    heavy_tailed,
    rank_deficient,
    fewer_rows_than_columns,
    rare_features,
    graph_edges,
]


def noisy_outputs(rng, x, outputs, noise=0.3):
    y = x @ rng.normal(size=(x.shape[1], outputs))
    return y + noise * y.std() * rng.normal(size=y.shape)


def saved_sparse(folder, x, y):
    """Like datasets.saved, in a format whose rows stay sparse."""
    scipy.io.mmwrite(folder / "x.mtx", scipy.sparse.coo_matrix(x), precision=17)
    np.save(folder / "y.npy", y)
    return [folder / "x.mtx", "--y-file", folder / "y.npy"]
