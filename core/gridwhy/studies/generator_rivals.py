"""What the first paper compares its rule base with: three neural networks and a fault-tree rule base."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.grid.rulebooks import level_table
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.history import Settings
from gridwhy.rules.training import train

Scorer: TypeAlias = Callable[[Array], Array]
"""Fault scores, on which 0.5 is the threshold."""

FOLDS = 4  # unshuffled: the cases come run by run, so no run is split
RIDGES = [1e-3, 1e-1, 10]


def back_propagation(cases: Cases, seed: int) -> Scorer:
    from sklearn.neural_network import MLPRegressor

    network = MLPRegressor(activation="tanh", solver="lbfgs", max_iter=80, random_state=seed)
    return _tuned(network, {"hidden_layer_sizes": [(4,), (12,)], "alpha": [1e-3, 0.3]}, cases)


def extreme_learning(cases: Cases, seed: int) -> Scorer:
    """A fixed random hidden layer."""
    weights = np.random.default_rng(seed).standard_normal((cases.inputs.shape[1] + 1, 80))
    layers = [lambda x, w=scale * weights[:, :size]: np.tanh(x @ w[1:] + w[0]) for size in (20, 80) for scale in (1, 3)]
    return _tuned_read_out(layers, cases)


def radial_basis(cases: Cases, seed: int) -> Scorer:
    """Gaussian units on k-means centres."""
    from sklearn.cluster import KMeans
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.preprocessing import scale

    centres = [KMeans(size, n_init=1, random_state=seed).fit(scale(cases.inputs)).cluster_centers_ for size in (15, 40)]
    return _tuned_read_out([lambda x, c=c, g=g: rbf_kernel(x, c, gamma=g) for c in centres for g in (0.5, 3)], cases)


def fault_tree(table: RuleBase, cases: Cases, seed: int) -> Scorer:
    """A rule base for each basic event, abnormal angle and abnormal speed, under one that starts as an OR gate."""
    settings = Settings("unconstrained", seed=seed)
    angle, speed = table.attributes
    events = (
        level_table((angle,), np.linspace(0, 1, len(angle.references))),
        level_table((speed,), np.abs(np.linspace(-1, 1, len(speed.references)))),
    )
    leaves = [train(event, Cases(cases.inputs[:, [i]], cases.targets), settings).base for i, event in enumerate(events)]

    def event_scores(inputs: Array) -> Array:
        return np.column_stack([leaf.predict(inputs[:, [i]]) for i, leaf in enumerate(leaves)])

    levels = np.linspace(0, 1, 4)
    gate = level_table(
        tuple(Attribute(f"abnormal {attribute.name}", tuple(levels)) for attribute in table.attributes),
        np.maximum.outer(levels, levels),
    )
    top = train(gate, Cases(event_scores(cases.inputs), cases.targets), settings).base
    return lambda inputs: top.predict(event_scores(inputs))


def _tuned_read_out(layers: list[Any], cases: Cases) -> Scorer:
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    network = Pipeline([("hidden", FunctionTransformer()), ("out", Ridge())])
    return _tuned(network, {"hidden__func": layers, "out__alpha": RIDGES}, cases)


def _tuned(network: Any, choices: dict[str, list[Any]], cases: Cases) -> Scorer:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    search = GridSearchCV(
        Pipeline([("scale", StandardScaler()), ("network", network)]),
        {f"network__{name}": values for name, values in choices.items()},
        scoring="neg_mean_squared_error",
        cv=FOLDS,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        scorer: Scorer = search.fit(cases.inputs, cases.targets).predict
    return scorer
