"""Which sources earn a place in the fusion, and how far each is trusted. All of it is fitted out of fold."""

from collections.abc import Sequence

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.confidence import event_shares
from gridwhy.evidence.reliability import fit_reliabilities, fit_temperature, log_loss, temper
from gridwhy.lines.recipes import Ingredient

RESTRAINT = 0.5  # holds the reliabilities together, or a few events would hang everything on one source
EARNED = 0.75  # of the best source's skill


def weigh(sources: Sequence[Ingredient], predictions: Array, labels: Array, groups: Array) -> tuple[Array, Array]:
    """Each source's temperature and reliability, from its predictions (sources x records x classes).

    A source's skill is how much less its log-loss is than that of knowing only how common each class is.
    """
    weights = event_shares(groups)
    temperatures = np.array([fit_temperature(posteriors, labels, weights) for posteriors in predictions])
    tempered = temper(predictions, temperatures)
    common = np.tile(np.bincount(labels, weights, predictions.shape[2]) / weights.sum(), (len(labels), 1))
    losses = np.array([log_loss(np.where(np.isnan(own), common, own), labels, weights) for own in tempered])
    skills = log_loss(common, labels, weights) - losses
    kept = np.array([one.needed for one in sources]) | (skills >= EARNED * skills.max())
    witness_of = tuple(one.witness for one, own in zip(sources, kept, strict=True) if own)
    reliabilities = np.zeros(len(sources))
    reliabilities[kept] = fit_reliabilities(tempered[kept], labels, weights, RESTRAINT, witness_of)
    return temperatures, reliabilities
