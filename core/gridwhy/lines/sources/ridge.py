"""Ridge regression on the thousands of shapes: with them, the source that needs no measure designed for its classes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import finite, require
from gridwhy.lines.sources.common import record_weights, softmax

LEAST_DEVIATION = 0.05  # keeps a shape that hardly varies from being blown up
PENALTY = 0.3  # of a record's mean squared distance from the centre
SHARPNESS = 8.0  # from scores of about 0 to 1, to log odds; the temperature that is fitted later corrects it


@dataclass(frozen=True)
class Ridge:
    centre: Array
    weights: Array  # features x classes
    bias: Array
    kind: Literal["ridge"] = "ridge"

    def __post_init__(self) -> None:
        shaped = finite(self.centre, self.width) and finite(self.weights, self.width, self.classes)
        require(shaped and finite(self.bias, self.classes), "ridge regression")

    @property
    def width(self) -> int:
        return self.centre.size

    @property
    def classes(self) -> int:
        return self.bias.size

    def scores(self, features: Array) -> Array:
        """A feature that could not be measured (NaN) reads as the training mean."""
        moved = features - self.centre.astype(float)
        moved[np.isnan(moved)] = 0.0
        return moved @ self.weights + self.bias

    def probabilities(self, features: Array) -> Array:
        return softmax(SHARPNESS * self.scores(features))


def fit_ridge(features: Array, labels: Array, groups: Array, classes: int) -> Ridge:
    """Solved in the dual, since there are far fewer records than features."""
    weights, scaled = record_weights(labels, groups), features.astype(np.float32)
    if (unknown := np.isnan(scaled)).any():
        scaled = np.where(unknown, np.nansum(scaled, axis=0) / np.maximum((~unknown).sum(axis=0), 1), scaled)
    centre = (weights / weights.sum()).astype(np.float32) @ scaled
    scaled -= centre
    deviation = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled)) + LEAST_DEVIATION
    scaled /= deviation
    targets = np.eye(classes)[labels]
    bias = np.average(targets, axis=0, weights=weights)
    gram = scaled @ scaled.T
    duals = np.linalg.solve(gram + np.diag((PENALTY * gram.diagonal().mean() + 1e-9) / weights), targets - bias)
    slopes = scaled.T @ duals.astype(scaled.dtype) / deviation[:, None]
    return Ridge(centre.astype(np.float32), slopes.astype(np.float32), np.where(bias > 0, bias, -2.0))
