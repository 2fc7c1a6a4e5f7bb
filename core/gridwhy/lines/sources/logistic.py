"""Multinomial logistic regression."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.sources.common import Scaler, class_weights, finite, fit_scaler, require, softmax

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


def fit_logistic(features: Array, labels: Array, classes: int, *, c: float = 1.0) -> Logistic:
    from sklearn.linear_model import LogisticRegression

    scaler = fit_scaler(features, labels)
    seen = np.unique(labels)
    weights, bias = np.zeros((scaler.kept.size, classes)), np.full(classes, UNSEEN_LOGIT)
    bias[seen] = 0.0
    if len(seen) > 1:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            fitted = LogisticRegression(C=c, max_iter=1000).fit(scaler(features), labels, class_weights(labels))
        scored = seen[-len(fitted.intercept_) :]  # of two classes, only the second has coefficients
        weights[:, scored], bias[scored] = fitted.coef_.T, fitted.intercept_
    return Logistic(scaler, weights, bias)
