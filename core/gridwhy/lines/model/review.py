"""When a line verdict may be accepted without a person looking at it."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.fusion import Fusion
from gridwhy.lines.checks import require
from gridwhy.lines.sources.common import event_weights

ERROR_RATE = 0.02  # the most that accepted verdicts may be wrong, out of fold
LEAST_THRESHOLD = 0.8
FEWEST_RIGHT = 3  # held-out records of a class that were found, before a verdict of that class is accepted

SIMULATED_MODEL = "The model learned from simulated records, and this one was recorded. Train on your own records."


@dataclass(frozen=True)
class Acceptance:
    """What held out of fold."""

    threshold: float | None  # the least probability that is accepted; None when no probability could be trusted
    proven: tuple[bool, ...]  # for each class, whether the model has found it in records that it had not seen

    def __post_init__(self) -> None:
        require(self.threshold is None or 0 < self.threshold <= 1, "threshold")

    def passes(self, probabilities: Array) -> Array:
        """For fused probabilities (records x classes), which verdicts are sure enough."""
        sure = probabilities.max(axis=-1) >= (self.threshold or np.inf)
        return sure & np.array(self.proven)[probabilities.argmax(axis=-1)]

    def reasons(self, fusion: Fusion) -> tuple[str, ...]:
        if not fusion.combinable:
            return ("The sources contradict each other outright, so they cannot be combined.",)
        if self.passes(fusion.probabilities):
            return ()
        if self.threshold is None:
            return (
                "No probability was reliable enough on held-out records. Train on more records, or by method best.",
            )
        if fusion.probability < self.threshold:
            gap = min(self.threshold - fusion.probability, 1 - self.threshold)
            digits = 0 if gap > 0.01 else 1 if gap > 0.001 else 3
            return (
                f"The probability, {fusion.probability:.{digits}%}, is below the {self.threshold:.{digits}%} "
                "that held on records the model had not seen.",
            )
        return (f"The model has seen too few events of the class {fusion.label} to be trusted on it.",)


def fit_acceptance(probabilities: Array, labels: Array, groups: Array, familiar: Array) -> Acceptance:
    """The lowest threshold above which out-of-fold verdicts on familiar records kept to the error rate.

    Half an error is added to the count, so that a handful of right answers proves nothing.
    """
    right = probabilities.argmax(axis=1) == labels
    found = np.bincount(labels[right], minlength=probabilities.shape[1])
    top, weights = probabilities.max(axis=1)[familiar], event_weights(groups)[familiar]
    levels, level = np.unique(top, return_inverse=True)
    above, errors = (np.bincount(level, own)[::-1].cumsum()[::-1] for own in (weights, weights * ~right[familiar]))
    held = levels[(levels >= LEAST_THRESHOLD) & ((errors + 0.5) / (above + 1) <= ERROR_RATE)].clip(max=1.0)
    return Acceptance(float(held[0]) if held.size else None, tuple((found >= FEWEST_RIGHT).tolist()))


def unfamiliar(novelty: float) -> str:
    return (
        "The record is unlike those the model learned from, and may be no fault that it knows: "
        f"it lies {novelty:.2f} times as far from them as the limit."
    )
