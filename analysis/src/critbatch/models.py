"""The trained weights that `--weights` keeps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from critbatch.node import Array, Node


@dataclass(frozen=True, eq=False)
class Model:
    """`X @ weights + bias` predicts y, where X has the file's own units."""

    weights: Array  # columns, or columns × outputs
    bias: Array  # of no dimension, or one for each output
    classes: Array | NDArray[np.str_] | None  # the label of each output, under --one-hot
    y_means: Array  # of each output, over the training rows


def classes_of(data: Node) -> Array | NDArray[np.str_]:
    """The numbers or the names of the classes. Empty without --one-hot."""
    numbers = data.numbers("classes")
    return numbers if numbers.size else np.array(data.texts("classes"), dtype=np.str_)


def models_of(root: Node) -> Iterator[tuple[int | None, Model]]:
    """With the number of each one's run, or None for the exact solution."""
    data = root.child("data")
    classes = classes_of(data) if classes_of(data).size else None
    for run, node in [(None, root.child("stats")), *enumerate(root.items("runs"))]:
        if (weights := node.numbers("weights")).size:
            bias = node.numbers("bias") if weights.ndim > 1 else np.array(node.number("bias"))
            yield run, Model(weights, bias, classes, data.numbers("y_means"))
