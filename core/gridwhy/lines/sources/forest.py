"""Extremely randomised trees. A class such as "permanent" is an either-or of signs, which no single plane separates."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import finite, indices, require
from gridwhy.lines.sources.common import Scaler, fit_scaler, record_weights

TREES = 150
MOST_LEAVES = 128


@dataclass(frozen=True)
class Forest:
    """All the trees' nodes in one list. A leaf is its own child, and every other node comes before its children."""

    scaler: Scaler
    roots: Array
    feature: Array
    threshold: Array
    children: Array  # nodes x (at or below the threshold, above it)
    shares: Array  # nodes x classes
    kind: Literal["forest"] = "forest"

    def __post_init__(self) -> None:
        nodes = self.feature.size
        require(self.shares.ndim == 2 and self.roots.ndim == 1 and self.roots.size, "forest")
        shaped = finite(self.feature, nodes) and finite(self.threshold, nodes) and finite(self.children, nodes, 2)
        inside = indices(self.feature, self.scaler.kept.size) and indices(self.children, nodes)
        require(shaped and inside and indices(self.roots, nodes) and finite(self.shares, nodes, self.classes), "forest")
        require((self.children >= np.arange(nodes)[:, None]).all() and (self.shares >= 0).all(), "forest")

    @property
    def classes(self) -> int:
        return self.shares.shape[1]

    def probabilities(self, features: Array) -> Array:
        scaled = self.scaler(features).astype(np.float32)  # the precision that the trees were grown in
        rows = np.arange(len(scaled))[:, None]
        nodes = np.tile(self.roots, (len(scaled), 1))
        while True:
            above = scaled[rows, self.feature[nodes]] > self.threshold[nodes]
            nodes, before = self.children[nodes, above.astype(int)], nodes
            if np.array_equal(nodes, before):
                votes = self.shares[nodes].sum(axis=1, dtype=float) + 0.5  # no vote is not proof of no chance
                return votes / votes.sum(axis=1, keepdims=True)


def _grow(count: int, scaled: Array, labels: Array, groups: Array, seed: int) -> Any:
    import sklearn
    from sklearn.ensemble import ExtraTreesClassifier

    grower = ExtraTreesClassifier(count, max_features=0.3, max_leaf_nodes=MOST_LEAVES, random_state=seed)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return grower.fit(scaled, labels, record_weights(labels, groups))


def importances(scaled: Array, labels: Array, groups: Array, seed: int) -> Array:
    """How much each feature does to part the classes."""
    return _grow(TREES // 2, scaled, labels, groups, seed).feature_importances_


def fit_forest(features: Array, labels: Array, groups: Array, classes: int, *, seed: int = 0) -> Forest:
    scaler = fit_scaler(features, labels)
    grower = _grow(TREES, scaler(features), labels, groups, seed)
    trees = [tree.tree_ for tree in grower.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
    children = np.where(children < 0, np.arange(len(children))[:, None], children + np.repeat(roots, sizes)[:, None])
    shares = np.zeros((len(children), classes), np.float32)
    shares[:, grower.classes_] = np.vstack([tree.value[:, 0] for tree in trees])
    feature = np.concatenate([tree.feature for tree in trees]).clip(0)
    return Forest(scaler, roots, feature, np.concatenate([tree.threshold for tree in trees]), children, shares)
