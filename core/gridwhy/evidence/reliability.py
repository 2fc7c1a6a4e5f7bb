"""How far to trust each source, learned from its out-of-fold predictions."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.masses import by_witness, dempster, discount, pignistic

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


def fit_temperature(posteriors: Array, labels: Array, weights: Array | None = None) -> float:
    """The temperature at which one source's posteriors (cases, classes) have the least log-loss."""
    spoke = ~np.isnan(posteriors).any(axis=-1)
    if not spoke.any():
        return 1.0
    tempered = temper(np.broadcast_to(posteriors[spoke], (len(TEMPERATURES), *posteriors[spoke].shape)), TEMPERATURES)
    losses = [log_loss(own, labels[spoke], None if weights is None else weights[spoke]) for own in tempered]
    return float(TEMPERATURES[np.argmin(losses)])


def fit_reliabilities(
    posteriors: Array,
    labels: Array,
    weights: Array | None = None,
    restraint: float = 0.0,
    witnesses: tuple[str, ...] | None = None,
) -> Array:
    """The reliabilities (sources) that together give tempered posteriors (sources, cases, classes) the least
    pignistic log-loss when fused.

    Fitting them together discounts a source that only repeats another. None exceeds (n + 1)/(n + 2), which is as much
    as n right answers can show. `restraint` draws each towards 1 − 1/e, so that a few cases, each counted by its
    weight, cannot hang the verdict on one source. Sources of one witness share a reliability, since the cases can
    hardly tell theirs apart.
    """
    from scipy.optimize import minimize

    named = witnesses or tuple(map(str, range(len(posteriors))))
    witness = np.unique(named, return_inverse=True)[1]
    count, cases = witness.max() + 1, len(labels) if weights is None else weights.sum()

    def loss(doubt: Array) -> float:
        masses = discount(posteriors, -np.expm1(-doubt[witness]))
        fused = pignistic(dempster(by_witness(masses, named)).masses)
        return log_loss(fused, labels, weights) + restraint * ((doubt - 1) ** 2).sum() / cases

    # The search runs on −ln(1 − r), in which the loss is as smooth near r = 1 as near 0.
    most = np.log(len(labels) + 2)
    alone = most * np.eye(count)
    starts = [np.ones(count), min(alone, key=loss)]
    fits = [minimize(loss, start, method="L-BFGS-B", bounds=[(0.0, most)] * count) for start in starts]
    return -np.expm1(-min(fits, key=lambda fit: fit.fun).x[witness])
