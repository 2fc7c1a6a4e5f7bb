"""Scores of class probabilities (records x classes) against the true class numbers."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.reliability import log_loss


@dataclass(frozen=True)
class Scores:
    accuracy: float
    macro_f1: float
    log_loss: float


def confusion(truth: Array, predicted: Array, classes: int) -> Array:
    """Counts, with a row for each true class and a column for each predicted one."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_f1(counts: Array) -> Array:
    """Each class's F1 from a confusion matrix; NaN for a class that is neither present nor predicted."""
    total = counts.sum(axis=0) + counts.sum(axis=1)
    return np.where(total > 0, 2 * np.diag(counts) / np.maximum(total, 1), np.nan)


def score(truth: Array, probabilities: Array) -> Scores:
    counts = confusion(truth, probabilities.argmax(axis=1), probabilities.shape[1])
    return Scores(
        float(np.trace(counts) / len(truth)), float(np.nanmean(class_f1(counts))), log_loss(probabilities, truth)
    )
