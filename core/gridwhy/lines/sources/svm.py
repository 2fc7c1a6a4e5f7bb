"""The one-against-one support vector machine: its c-g search, Platt scaling and pairwise coupling."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import finite, require
from gridwhy.lines.sources.common import Scaler, fit_scaler, sigmoid, squared_distances
from gridwhy.lines.sources.folds import Fold
from gridwhy.progress import Progress, silent

Kernel: TypeAlias = Literal["rbf", "linear"]

PAPER_POWERS = tuple(range(-10, 11))
CERTAINTY = 1 - 1e-7  # the most that one pair may claim, as in libsvm
UNSCALED = (2.0, 0.0)  # Platt's slope and offset for a pair with no held-out scores: 88% on the margin


@dataclass(frozen=True)
class GridSearch:
    """Mean held-out accuracy for each c (rows) and g (columns), both given as powers of two."""

    c_powers: tuple[int, ...]
    g_powers: tuple[int, ...]
    accuracy: Array

    def __post_init__(self) -> None:
        require(self.accuracy.size and finite(self.accuracy, len(self.c_powers), len(self.g_powers)), "c-g search")

    @property
    def best(self) -> tuple[int, int]:
        """The powers of the best cell; among equals the smallest c, then the smallest g."""
        row, column = np.unravel_index(self.accuracy.round(12).argmax(), self.accuracy.shape)
        return self.c_powers[row], self.g_powers[column]


@dataclass(frozen=True)
class Svm:
    scaler: Scaler
    classes: int
    kernel: Kernel
    g: float  # the kernel is exp(-g x mean squared difference), so one range of g suits any number of features
    support: Array  # support vectors x kept features
    coefficients: Array  # support vectors x pairs; a positive score favours the pair's first class
    intercepts: Array
    platt: Array  # pairs x (slope, offset)
    kind: Literal["svm"] = "svm"

    def __post_init__(self) -> None:
        pairs, vectors = self.classes * (self.classes - 1) // 2, self.support.size // self.scaler.kept.size
        shaped = finite(self.support, vectors, self.scaler.kept.size) and finite(self.coefficients, vectors, pairs)
        require(shaped and finite(self.intercepts, pairs) and finite(self.platt, pairs, 2) and self.g > 0, "SVM")

    def scores(self, features: Array) -> Array:
        return self.scores_from(proximity(self.kernel, self.scaler(features), self.support))

    def scores_from(self, proximities: Array) -> Array:
        return _gram(self.kernel, proximities, self.g) @ self.coefficients + self.intercepts

    def between(self, first: int, second: int) -> "Svm":
        """The one machine that tells two classes apart, with a positive score for `first`."""
        pair = list(combinations(range(self.classes), 2)).index((min(first, second), max(first, second)))
        sign, used = 1 if first < second else -1, self.coefficients[:, pair] != 0
        coefficients, intercepts = sign * self.coefficients[used][:, [pair]], sign * self.intercepts[[pair]]
        platt = self.platt[[pair]] * (1, sign)
        return Svm(self.scaler, 2, self.kernel, self.g, self.support[used], coefficients, intercepts, platt)

    def couple(self, scores: Array) -> Array:
        """Class probabilities from the pairs' scores: the second method of Wu, Lin and Weng (2004)."""
        count = self.classes
        first, second = np.triu_indices(count, 1)
        wins = np.zeros((len(scores), count, count))
        wins[:, first, second] = sigmoid(scores * self.platt[:, 0] + self.platt[:, 1]).clip(1 - CERTAINTY, CERTAINTY)
        wins[:, second, first] = 1 - wins[:, first, second]
        system = np.ones((len(scores), count + 1, count + 1))
        system[:, :count, :count] = -wins * wins.transpose(0, 2, 1)
        system[:, range(count), range(count)] = (wins**2).sum(axis=1)
        system[:, count, count] = 0.0
        shares = np.linalg.solve(system, np.eye(count + 1)[count])[:, :count].clip(1e-12, None)
        return shares / shares.sum(axis=1, keepdims=True)

    def probabilities(self, features: Array) -> Array:
        return self.couple(self.scores(features))


def proximity(kernel: Kernel, rows: Array, others: Array) -> Array:
    """What the kernel is a function of. It is a mean over the features, so it adds up over groups of them."""
    return (squared_distances(rows, others) if kernel == "rbf" else rows @ others.T) / rows.shape[1]


def _gram(kernel: Kernel, proximities: Array, g: float) -> Array:
    return np.exp(-g * proximities) if kernel == "rbf" else proximities


@contextmanager
def _solver() -> Iterator[Any]:
    """scikit-learn's SVC without the checks that cost more than a small fit does."""
    import sklearn
    from sklearn.svm import SVC

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield SVC(kernel="precomputed", random_state=0)


def _by_pair(solved: Any) -> tuple[Array, Array]:
    """libsvm's packed coefficients as support vectors x pairs of the classes it saw, and the intercepts."""
    count = len(solved.classes_)
    if count == 2:  # scikit-learn turns the signs round for two classes
        return -solved.dual_coef_.T, -solved.intercept_
    edges = [0, *np.cumsum(solved.n_support_)]
    coefficients = np.zeros((edges[-1], len(solved.intercept_)))
    for pair, (first, second) in enumerate(combinations(range(count), 2)):
        for own, row in ((first, second - 1), (second, first)):
            coefficients[edges[own] : edges[own + 1], pair] = solved.dual_coef_[row, edges[own] : edges[own + 1]]
    return coefficients, solved.intercept_


def _vote(solved: Any, gram: Array) -> Array:
    coefficients, intercepts = _by_pair(solved)
    pairs = np.array(list(combinations(range(len(solved.classes_)), 2)))
    winners = np.where(gram[:, solved.support_] @ coefficients + intercepts > 0, pairs[:, 0], pairs[:, 1])
    votes = (winners[:, :, None] == np.arange(len(solved.classes_))).sum(axis=1)
    return solved.classes_[votes.argmax(axis=1)]


def search(
    features: Array,
    labels: Array,
    folds: Sequence[Fold],
    *,
    c_powers: tuple[int, ...] = PAPER_POWERS,
    g_powers: tuple[int, ...] = PAPER_POWERS,
    kernel: Kernel = "rbf",
    select: int | None = None,
    progress: Progress = silent,
) -> GridSearch:
    """Cross-validate every cell, from one distance matrix a fold. `c_powers` must rise."""
    g_powers = g_powers if kernel == "rbf" else (0,)
    accuracy = np.zeros((len(folds), len(c_powers), len(g_powers)))
    with _solver() as solver:
        for number, (train, test) in enumerate(folds):
            progress(number / len(folds), f"SVM: searching c and g, fold {number + 1} of {len(folds)}")
            known, truth = labels[train], labels[test]
            if np.ptp(known) == 0:
                accuracy[number] = np.mean(truth == known[0])
                continue
            scaled = fit_scaler(features[train], known, select)(features)
            proximities = proximity(kernel, scaled, scaled[train])
            for column, g_power in enumerate(g_powers):
                gram = _gram(kernel, proximities, 2.0**g_power)
                among, against = gram[train], gram[test]
                for row, c_power in enumerate(c_powers):
                    solver.C = 2.0**c_power
                    accuracy[number, row:, column] = np.mean(_vote(solver.fit(among, known), against) == truth)
                    if np.abs(solver.dual_coef_).max() < solver.C / 2:
                        break  # c binds no coefficient, so every larger c has this solution too
    return GridSearch(c_powers, g_powers, accuracy.mean(axis=0))


def fit_svm(
    features: Array, labels: Array, classes: int, *, c: float, g: float, kernel: Kernel, select: int | None = None
) -> Svm:
    """The machine before Platt scaling. A class with no record loses every one of its pairs."""
    scaler = fit_scaler(features, labels, select)
    scaled = scaler(features)
    seen = np.isin(np.arange(classes), labels)
    first, second = np.triu_indices(classes, 1)
    intercepts = 3.0 * (seen[first].astype(float) - seen[second])
    support, coefficients = scaled[:1], np.zeros((1, len(first)))
    if seen.sum() > 1:
        with _solver() as solver:
            solver.C = c
            solver.fit(_gram(kernel, proximity(kernel, scaled, scaled), g), labels)
        support, trained = scaled[solver.support_], seen[first] & seen[second]
        coefficients = np.zeros((len(support), len(first)))
        coefficients[:, trained], intercepts[trained] = _by_pair(solver)
    return Svm(scaler, classes, kernel, g, support, coefficients, intercepts, np.tile(UNSCALED, (len(first), 1)))


def platt_scaled(machine: Svm, scores: Array, labels: Array) -> Svm:
    """Fit each pair's sigmoid to scores that were made out of fold, with Platt's softened targets."""
    from scipy.optimize import minimize

    def loss(line: Array, score: Array, target: Array) -> tuple[float, Array]:
        logit = line[0] * score + line[1]
        error = sigmoid(logit) - target
        return float((np.logaddexp(0, logit) - target * logit).sum()), np.array([error @ score, error.sum()])

    platt = machine.platt.copy()
    for pair, (first, second) in enumerate(combinations(range(machine.classes), 2)):
        rows = (labels == first) | (labels == second)
        wins, losses = (labels == first).sum(), (labels == second).sum()
        if wins and losses:
            target = np.where(labels[rows] == first, (wins + 1) / (wins + 2), 1 / (losses + 2))
            bounds = [(0.0, None), (None, None)]
            platt[pair] = minimize(loss, UNSCALED, (scores[rows, pair], target), jac=True, bounds=bounds).x
    return replace(machine, platt=platt)
