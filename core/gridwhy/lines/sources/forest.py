"""Extremely randomised trees. A class such as "permanent" is an either-or of signs, which no single plane separates."""

# ruff: noqa: NPY002  (inside a kernel, np.random is numba's own generator, which numpy never sees)

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel
from gridwhy.lines.checks import finite, indices, require
from gridwhy.lines.sources.common import Scaler, fit_scaler, record_weights

TREES = 150
MOST_LEAVES = 128
TRIED = 0.3  # the share of the features that each split chooses from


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


@kernel
def _grow(
    columns: Array, labels: Array, weights: Array, classes: int, trees: int, seed: int
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Each tree splits its least pure leaf, by the best of some features, each cut at random (Geurts and others)."""
    np.random.seed(seed)
    width, count = columns.shape
    room = trees * (2 * min(MOST_LEAVES, count) - 1)
    roots, feature, threshold = np.zeros(trees, np.int64), np.zeros(room, np.int64), np.zeros(room)
    children, totals = np.zeros((room, 2), np.int64), np.zeros((room, classes))
    first, last, impurity = np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room)
    gains, rows, order, left = np.zeros(width), np.arange(count), np.arange(width), np.zeros(classes)
    nodes = 0
    for tree in range(trees):
        roots[tree] = summed = nodes
        last[nodes] = count
        nodes += 1
        while True:
            for node in range(summed, nodes):
                children[node, 0] = children[node, 1] = node
                for at in range(first[node], last[node]):
                    totals[node, labels[rows[at]]] += weights[rows[at]]
                whole = squares = 0.0
                for label in range(classes):
                    whole += totals[node, label]
                    squares += totals[node, label] ** 2
                impurity[node] = whole - squares / whole
            summed, node = nodes, roots[tree]
            for other in range(roots[tree], nodes):
                if impurity[other] > impurity[node]:
                    node = other
            if impurity[node] < 1e-9 or nodes - roots[tree] >= 2 * MOST_LEAVES - 1:
                break
            best, tried = -1.0, 0
            for turn in range(width):
                pick = turn + int(np.random.random() * (width - turn))
                order[turn], order[pick] = order[pick], order[turn]
                column, low, high = columns[order[turn]], np.inf, -np.inf
                for at in range(first[node], last[node]):
                    low, high = min(low, column[rows[at]]), max(high, column[rows[at]])
                if high - low < 1e-6:
                    continue
                cut = low + np.random.random() * (high - low)
                for label in range(classes):
                    left[label] = 0.0
                for at in range(first[node], last[node]):
                    left[labels[rows[at]]] += weights[rows[at]] * (column[rows[at]] <= cut)
                below = above = below_squares = above_squares = 0.0
                for label in range(classes):
                    right = totals[node, label] - left[label]
                    below, below_squares = below + left[label], below_squares + left[label] ** 2
                    above, above_squares = above + right, above_squares + right**2
                gain = impurity[node] - (below - below_squares / below) - (above - above_squares / above)
                if gain > best:
                    best, feature[node], threshold[node] = gain, order[turn], cut
                tried += 1
                if tried >= TRIED * width:
                    break
            impurity[node] = 0.0
            if not tried:  # records alike in every feature, yet of different classes
                continue
            gains[feature[node]] += max(best, 0.0)
            middle = first[node]
            for at in range(first[node], last[node]):
                if columns[feature[node], rows[at]] <= threshold[node]:
                    rows[at], rows[middle] = rows[middle], rows[at]
                    middle += 1
            first[nodes], last[nodes], first[nodes + 1], last[nodes + 1] = first[node], middle, middle, last[node]
            children[node, 0], children[node, 1] = nodes, nodes + 1
            nodes += 2
    return roots, feature[:nodes], threshold[:nodes], children[:nodes], totals[:nodes], gains


def _grown(scaled: Array, labels: Array, groups: Array, classes: int, seed: int) -> tuple[Array, ...]:
    columns = np.ascontiguousarray(scaled.T, dtype=np.float32)
    return _grow(columns, labels.astype(np.int64), record_weights(labels, groups), classes, TREES, seed)


def importances(scaled: Array, labels: Array, groups: Array, seed: int) -> Array:
    """How much each feature does to part the classes."""
    return _grown(scaled, labels, groups, int(labels.max()) + 1, seed)[-1]


def fit_forest(features: Array, labels: Array, groups: Array, classes: int, *, seed: int = 0) -> Forest:
    scaler = fit_scaler(features, labels)
    roots, feature, threshold, children, totals, _ = _grown(scaler(features), labels, groups, classes, seed)
    shares = (totals / totals.sum(axis=1, keepdims=True)).astype(np.float32)
    return Forest(scaler, roots, feature, threshold, children, shares)
