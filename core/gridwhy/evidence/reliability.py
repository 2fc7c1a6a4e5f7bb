"""How far to trust each source, learned from its out-of-fold predictions."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.masses import dempster, discount, pignistic

SMALLEST = 1e-12  # the floor under a probability whose logarithm is taken
TEMPERATURES = np.geomspace(0.25, 16.0, 121)


def temper(posteriors: Array, temperature: Array | float) -> Array:
    """Soften (above 1) or sharpen (below 1) posteriors, with one temperature for each source. NaN stays NaN."""
    posteriors = np.asarray(posteriors, dtype=float)
    heat = np.asarray(temperature, dtype=float)
    powers = np.maximum(posteriors, SMALLEST) ** (1 / heat.reshape(heat.shape + (1,) * (posteriors.ndim - heat.ndim)))
    return powers / powers.sum(axis=-1, keepdims=True)


def log_loss(probabilities: Array, labels: Array, weights: Array | None = None) -> float:
    """The mean of −ln p(true class), for probabilities (cases, classes) and class indices (cases)."""
    return float(np.average(-np.log(probabilities[np.arange(len(labels)), labels].clip(SMALLEST)), weights=weights))


def fit_temperature(posteriors: Array, labels: Array) -> float:
    """The temperature at which one source's posteriors (cases, classes) have the least log-loss."""
    spoke = ~np.isnan(posteriors).any(axis=-1)
    if not spoke.any():
        return 1.0
    losses = [log_loss(temper(posteriors[spoke], heat), labels[spoke]) for heat in TEMPERATURES]
    return float(TEMPERATURES[np.argmin(losses)])


def fit_reliabilities(posteriors: Array, labels: Array, weights: Array | None = None, restraint: float = 0.0) -> Array:
    """The reliabilities (sources) that together give tempered posteriors (sources, cases, classes) the least
    pignistic log-loss when fused.

    Fitting them together discounts a source that only repeats another. None exceeds (n + 1)/(n + 2), which is as much
    as n right answers can show. `restraint` draws each towards 1 − 1/e, so that a few cases, each counted by its
    weight, cannot hang the verdict on one source.
    """
    from scipy.optimize import minimize

    count, cases = len(posteriors), len(labels) if weights is None else weights.sum()

    def loss(doubt: Array) -> float:
        fused = pignistic(dempster(discount(posteriors, -np.expm1(-doubt))).masses)
        return log_loss(fused, labels, weights) + restraint * ((doubt - 1) ** 2).sum() / cases

    # The search runs on −ln(1 − r), in which the loss is as smooth near r = 1 as near 0.
    most = np.log(len(labels) + 2)
    alone = most * np.eye(count)
    starts = [np.ones(count), min(alone, key=loss)]
    fits = [minimize(loss, start, method="L-BFGS-B", bounds=[(0.0, most)] * count) for start in starts]
    return -np.expm1(-min(fits, key=lambda fit: fit.fun).x)
