"""Multinomial logistic regression."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import finite, require
from gridwhy.lines.sources.common import Scaler, fit_scaler, record_weights, softmax
from gridwhy.lines.sources.forest import importances

FEW_FEATURES = 10
EMPHASIS = 60.0  # the sum of the features' squared emphases
UNSEEN_LOGIT = -12.0


@dataclass(frozen=True)
class Logistic:
    scaler: Scaler
    weights: Array  # kept features x classes
    bias: Array
    kind: Literal["logistic"] = "logistic"

    def __post_init__(self) -> None:
        shaped = finite(self.weights, self.scaler.kept.size, self.classes) and finite(self.bias, self.classes)
        require(shaped, "logistic regression")

    @property
    def classes(self) -> int:
        return self.bias.size

    def probabilities(self, features: Array) -> Array:
        return softmax(self.scaler(features) @ self.weights + self.bias)


def fit_logistic(features: Array, labels: Array, groups: Array, classes: int, *, seed: int = 0) -> Logistic:
    """Many features on few events fit accidents, so each is held back by how little use trees find for it."""
    from sklearn.linear_model import LogisticRegression

    scaler = fit_scaler(features, labels)
    scaled, seen = scaler(features), np.unique(labels)
    weights, bias = np.zeros((scaler.kept.size, classes)), np.full(classes, UNSEEN_LOGIT)
    bias[seen] = 0.0
    if len(seen) > 1:
        emphasis = np.ones(scaled.shape[1])
        if emphasis.size > FEW_FEATURES:
            emphasis = importances(scaled, labels, groups, seed) + 1e-12
            emphasis *= EMPHASIS**0.5 / np.linalg.norm(emphasis)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            fitted = LogisticRegression(max_iter=1000).fit(scaled * emphasis, labels, record_weights(labels, groups))
        scored = seen[-len(fitted.intercept_) :]  # of two classes, only the second has coefficients
        weights[:, scored], bias[scored] = (fitted.coef_ * emphasis).T, fitted.intercept_
    return Logistic(scaler, weights, bias)
