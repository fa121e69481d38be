"""The wide systems that benchmarks share."""

import gzip

import numpy as np

from support.datasets import fashion_mnist


def _fashion_bytes(name, header):
    with gzip.open(fashion_mnist(name)) as file:
        return np.frombuffer(file.read(), np.uint8, offset=header)


def saved_relu_features(folder, rows=10_000, columns=8_000):
    """The words that name random ReLU features of Fashion-MNIST, as floats, and their labels."""
    pixels = _fashion_bytes("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)[:rows]
    weights = np.random.default_rng(0).normal(size=(784, columns)) / 28
    features = (pixels / 255).astype(np.float32) @ weights.astype(np.float32)
    np.save(folder / "relu.npy", np.maximum(features, 0))
    np.save(folder / "labels.npy", _fashion_bytes("train-labels-idx1-ubyte.gz", 8)[:rows])
    return [folder / "relu.npy", "--y-file", folder / "labels.npy"]


def saved_libsvm(folder, rows=200_000, columns=1_000_000, entries=40):
    """The path of a LIBSVM file. A row has one entry in each of `entries` bands of columns."""
    rng = np.random.default_rng(0)
    band = columns // entries
    table = rng.normal(size=(rows, 1 + 2 * entries))
    table[:, 1::2] = rng.integers(1, band + 1, (rows, entries)) + band * np.arange(entries)
    table[-1, -2] = columns
    np.savetxt(folder / "wide.svm", table, fmt="%.4f" + " %d:%.4f" * entries)
    return folder / "wide.svm"


def saved_bags_of_words(folder, rows=5000, words=20_000):
    """The path of a LIBSVM file of generated texts: log counts of words whose frequencies follow
    Zipf's law, in rows of very unlike lengths, and a label that mostly follows from them."""
    rng = np.random.default_rng(0)
    frequencies = np.arange(1, words + 1) ** -1.05
    weights = rng.normal(size=words)
    with open(folder / "text.svm", "w") as file:
        for length in rng.lognormal(3.8, 0.6, rows).astype(int) + 3:
            drawn = rng.choice(words, length, p=frequencies / frequencies.sum())
            columns, counts = np.unique(drawn, return_counts=True)
            values = np.log1p(counts)
            entries = (f"{j + 1}:{value:.4g}" for j, value in zip(columns, values, strict=True))
            print(int(np.sign(values @ weights[columns] + rng.normal())), *entries, file=file)
    return folder / "text.svm"
