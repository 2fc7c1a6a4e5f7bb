"""Repeated cross-validation by group."""

import numpy as np
from numpy.typing import ArrayLike

from gridwhy.lines.sources.folds import Fold, grouped_folds


def repeated_folds(
    labels: ArrayLike, groups: ArrayLike, folds: int = 5, repeats: int = 3, seed: int = 0
) -> list[list[Fold]]:
    """For each repeat, stratified folds in which no group is both trained on and held out."""
    return [grouped_folds(np.array(labels), np.array(groups), folds, seed + repeat) for repeat in range(repeats)]
