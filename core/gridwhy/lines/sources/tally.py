"""The record analysis as a source: which classes the training records had in which it found the same thing."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import finite, require
from gridwhy.lines.sources.common import record_weights

UNSEEN = 0.5  # the events' worth with which every class starts


@dataclass(frozen=True)
class Tally:
    findings: tuple[str, ...]
    shares: Array  # findings x classes
    kind: Literal["tally"] = "tally"

    def __post_init__(self) -> None:
        require(self.shares.ndim == 2 and finite(self.shares, len(self.findings), self.classes), "tally of findings")

    @property
    def width(self) -> int:
        return 1

    @property
    def classes(self) -> int:
        return self.shares.shape[1]

    def probabilities(self, findings: Array) -> Array:
        """NaN where the analysis can't tell, or finds what it found in no training record."""
        known, silence = dict(zip(self.findings, self.shares, strict=True)), np.full(self.classes, np.nan)
        return np.array([known.get(finding, silence) for finding in findings[:, 0].tolist()])


def fit_tally(findings: Array, labels: Array, groups: Array, classes: int) -> Tally:
    weights = record_weights(labels, groups) * len(np.unique(groups)) / len(groups)
    seen = sorted(set(findings[:, 0].tolist()) - {""})
    counts = [np.bincount(labels, weights * (findings[:, 0] == finding), classes) + UNSEEN for finding in seen]
    return Tally(tuple(seen), np.reshape([own / own.sum() for own in counts], (len(seen), classes)))
