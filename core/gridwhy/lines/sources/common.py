"""What the sources share: input scaling, feature selection and the weights of records."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.confidence import event_shares
from gridwhy.lines.checks import finite, indices, require

MOST_DEVIATIONS = 6.0  # one wild feature must not outvote the rest


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def squared_distances(rows: Array, others: Array) -> Array:
    """Exactly 0 between equal rows: a sharp kernel would magnify the rounding."""
    lengths = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
    squares = lengths - 2 * rows @ others.T
    return np.where(squares > 1e-12 * lengths, squares, 0.0)


def record_weights(labels: Array, groups: Array) -> Array:
    """Weights of mean 1. Each event counts once, and a rare class is lifted halfway, in ratio, to an equal say."""
    weights = event_shares(groups)
    weights /= np.sqrt(np.bincount(labels, weights))[labels]
    return weights / weights.mean()


@dataclass(frozen=True)
class Scaler:
    """Standardises the kept features. One that could not be measured (NaN) reads as the training mean."""

    width: int
    kept: Array
    mean: Array
    deviation: Array

    def __post_init__(self) -> None:
        count = self.kept.size
        shaped = self.kept.ndim == 1 and finite(self.mean, count) and finite(self.deviation, count)
        require(shaped and count and indices(self.kept, self.width) and (self.deviation > 0).all(), "scaler")

    def __call__(self, features: Array, most: float = MOST_DEVIATIONS) -> Array:
        scores = (features[..., self.kept] - self.mean) / self.deviation
        return np.where(np.isnan(scores), 0.0, scores).clip(-most, most)


def fit_scaler(features: Array, labels: Array, select: int | None = None) -> Scaler:
    """With `select`, keep only that many features: those with the largest ANOVA F between the classes."""
    known = ~np.isnan(features)
    mean = np.where(known, features, 0.0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, features - mean, 0.0)
    deviation = centred.std(axis=0)
    deviation[deviation < 1e-9] = 1.0
    kept = np.arange(features.shape[1])
    if select is not None:
        # On standardised features F rises with the between-class sum of squares, so that ranks them alike.
        members = labels == np.unique(labels)[:, None]
        between = ((members @ (centred / deviation)) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
        kept = np.sort(np.argsort(-between, kind="stable")[:select])
    return Scaler(features.shape[1], kept, mean[kept], deviation[kept])
