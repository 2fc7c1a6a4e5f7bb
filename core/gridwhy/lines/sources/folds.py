"""Cross-validation folds that keep the records of one event together."""

import warnings
from typing import TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError

Fold: TypeAlias = tuple[Array, Array]
"""The rows to train on, and the rows held out."""


def grouped_folds(labels: Array, groups: Array, count: int, seed: int) -> list[Fold]:
    """Up to `count` folds, with the classes spread as evenly as whole groups allow. Each row is held out once."""
    from sklearn.model_selection import StratifiedGroupKFold

    count = min(count, len(np.unique(groups)), int(np.unique(labels, return_counts=True)[1].max()))
    if count < 2:
        raise GridwhyError(
            "The labelled records cannot be split to check the model. Give at least two records of a class, "
            "from different groups."
        )
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed % 2**32)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return [(train, test) for train, test in splitter.split(labels, labels, groups) if len(train) and len(test)]


def at_most(labels: Array, most: int, seed: int) -> Array:
    """The rows of a sample of `most` or fewer, taken from the classes in turn so that rare ones stay whole."""
    order = np.random.default_rng(seed).permutation(len(labels))
    turn = np.empty(len(labels), dtype=int)
    for label in np.unique(labels):
        rows = labels[order] == label
        turn[rows] = np.arange(rows.sum())
    return np.sort(order[np.argsort(turn, kind="stable")[:most]])
