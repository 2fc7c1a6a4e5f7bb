"""Mass functions over single classes and ignorance, and the rules that combine them.

A mass function is an array (..., classes + 1) that sums to 1: one mass for each class, then the mass on "any of
them". Several sources are stacked on a first axis, (sources, ..., classes + 1).
"""

from typing import NamedTuple

import numpy as np

from gridwhy.arrays import Array


class Combined(NamedTuple):
    masses: Array  # (..., classes + 1)
    conflict: Array  # (...), K


def discount(posteriors: Array, reliability: Array | float = 1.0) -> Array:
    """m({c}) = r p(c) and m(all) = 1 − r, with one r for each source. A posterior that holds NaN is all ignorance."""
    posteriors = np.asarray(posteriors, dtype=float)
    trust = np.asarray(reliability, dtype=float)
    trust = trust.reshape(trust.shape + (1,) * (posteriors.ndim - trust.ndim))
    silent = np.isnan(posteriors).any(axis=-1, keepdims=True)
    return np.concatenate([np.where(silent, 0.0, trust * posteriors), np.where(silent, 1.0, 1.0 - trust)], axis=-1)


def belief(masses: Array) -> Array:
    """The mass committed to each class: a lower bound on its probability."""
    return masses[..., :-1]


def ignorance(masses: Array) -> Array:
    return masses[..., -1]


def plausibility(masses: Array) -> Array:
    """The mass that does not rule each class out: an upper bound on its probability."""
    return masses[..., :-1] + masses[..., -1:]


def pignistic(masses: Array) -> Array:
    """The probabilities to bet on: ignorance is shared equally among the classes."""
    return masses[..., :-1] + masses[..., -1:] / (masses.shape[-1] - 1)


def conjunctive(sources: Array) -> Array:
    """The products on which all the sources agree. They sum to 1 − K."""
    # Commonalities multiply. With the classes on the second axis, every operation runs along the cases.
    commonality = np.array(np.moveaxis(np.asarray(sources, dtype=float), -1, 1), order="C")
    commonality[:, :-1] += commonality[:, -1:]
    agreed = commonality.prod(axis=0)
    agreed[:-1] -= agreed[-1:]
    return np.moveaxis(agreed, 0, -1)


def dempster(sources: Array) -> Combined:
    """Dempster's rule: drop the conflict and rescale. Where K = 1 nothing is left, and the result is all ignorance."""
    agreed = conjunctive(sources)
    agreement = agreed.sum(axis=-1, keepdims=True)
    conflict = np.maximum(1.0 - agreement, 0.0)
    total = conflict == 1.0
    if total.any():
        agreed = np.where(total, np.eye(agreed.shape[-1])[-1], agreed)
        agreement = np.where(total, 1.0, agreement)
    return Combined(agreed / agreement, conflict[..., 0])


def yager(sources: Array) -> Combined:
    """Yager's rule: the conflict becomes ignorance."""
    agreed = conjunctive(sources)
    conflict = np.maximum(1.0 - agreed.sum(axis=-1), 0.0)
    agreed[..., -1] += conflict
    return Combined(agreed, conflict)


def murphy(sources: Array) -> Combined:
    """Murphy's rule: average the sources, then combine as many copies of the average by Dempster's rule."""
    sources = np.asarray(sources, dtype=float)
    return dempster(np.broadcast_to(sources.mean(axis=0), sources.shape))
