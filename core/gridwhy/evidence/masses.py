"""Mass functions over single classes and ignorance, and the rules that combine them.

A mass function is an array (..., classes + 1) that sums to 1: one mass for each class, then the mass on "any of
them". Several sources are stacked on a first axis, (sources, ..., classes + 1).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gridwhy.arrays import Array

ROUNDING = 1e-4  # an opinion that sums to within this of 1 is whole


class Combined(NamedTuple):
    masses: Array  # (..., classes + 1)
    conflict: Array  # (...), K


def discount(opinions: Array, reliability: Array | float = 1.0) -> Array:
    """m({c}) = r p(c), and the rest is ignorance, with one r for each source.

    An opinion p is a posterior, or beliefs that sum to less than 1. One that holds NaN is all ignorance.
    """
    opinions = np.asarray(opinions, dtype=float)
    trust = np.asarray(reliability, dtype=float)
    trust = trust.reshape(trust.shape + (1,) * (opinions.ndim - trust.ndim))
    total = opinions.sum(axis=-1, keepdims=True)
    if (silent := np.isnan(total)).any():
        opinions, total = np.where(silent, 0.0, opinions), np.where(silent, 0.0, total)
    whole = total > 1 - ROUNDING
    shares = opinions * (trust / np.where(whole, total, 1.0))
    return np.concatenate([shares, 1.0 - trust * np.where(whole, 1.0, total)], axis=-1)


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
    commonality = np.array(np.asarray(sources, dtype=float).swapaxes(-1, 1), order="C")
    commonality[:, :-1] += commonality[:, -1:]
    agreed = commonality.prod(axis=0)
    agreed[:-1] -= agreed[-1:]
    return agreed.swapaxes(0, -1)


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


def cautious(sources: Array) -> Array:
    """The rule for sources that may all rest on the same evidence, where repeating a thing makes it no truer.

    Each class takes the most that any source gives it, ignorance takes the least, and the result is rescaled. So a
    copy of a source, or a wholly ignorant one, changes nothing. On sources of equal ignorance this is Denœux's
    cautious rule. That rule divides by the ignorance, so a source that has none would silence all the others.
    """
    most = sources.max(axis=0)
    most[..., -1] = sources[..., -1].min(axis=0)
    return most / most.sum(axis=-1, keepdims=True)


def by_witness(sources: Array, witness_of: tuple[str, ...]) -> Array:
    """The masses (witnesses, ..., classes + 1) of the witnesses, in the order in which they are first named."""
    members = _members(witness_of)
    return sources if len(members) == 1 else cautious(sources[members])


@lru_cache(maxsize=256)
def _members(witness_of: tuple[str, ...]) -> Array:
    """Each witness's sources, as a column. Short columns are filled with repeats, which the rule ignores."""
    columns = [[i for i, own in enumerate(witness_of) if own == name] for name in dict.fromkeys(witness_of)]
    return np.array([np.resize(column, max(map(len, columns))) for column in columns]).T


def dissent(voices: Array, verdict: Array | int) -> Array:
    """How much more mass each voice (voices, ..., classes + 1) gives its favourite class than the verdict (...)."""
    held = belief(voices)
    chosen = np.arange(held.shape[-1]) == np.asarray(verdict)[..., None]
    return held.max(axis=-1) - (held * chosen).sum(axis=-1)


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
