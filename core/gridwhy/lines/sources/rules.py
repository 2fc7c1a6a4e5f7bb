"""A belief rule base on the few measures that separate the classes best: the source that can say why in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import indices, require
from gridwhy.lines.sources.common import record_weights
from gridwhy.lines.sources.folds import at_most
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.drafting import draft

ATTRIBUTES = 3
REFERENCES = 5
REACH = 0.12  # how near in rank, 0 to 1, a record must be to vote on another
MOST_VOTERS = 250


@dataclass(frozen=True)
class Rules:
    width: int
    columns: Array  # which measure each attribute is
    base: RuleBase
    kind: Literal["rules"] = "rules"

    def __post_init__(self) -> None:
        require(self.columns.shape == (len(self.base.attributes),) and indices(self.columns, self.width), "rule base")

    @property
    def classes(self) -> int:
        return len(self.base.grades)

    def probabilities(self, measures: Array) -> Array:
        """NaN for a record that lacks one of the attributes."""
        beliefs = self.base.predict_beliefs(measures[:, self.columns]) + 1e-3
        return beliefs / beliefs.sum(axis=1, keepdims=True)


def fit_rules(
    measures: Array, labels: Array, groups: Array, *, classes: Sequence[str], names: Sequence[str], units: Sequence[str]
) -> Rules | None:
    """None where there is nothing to draft rules from: one class, or no measure that varies."""
    whole = np.flatnonzero(~np.isnan(measures).any(axis=1))
    if len(set(labels[whole])) < 2:
        return None
    voters = whole[at_most(labels[whole], MOST_VOTERS, seed=0)]
    columns = _choose(measures[voters], labels[voters], groups[voters])
    if not columns:
        return None
    base = draft(
        Cases(measures[whole][:, columns], labels[whole]),
        [names[column] for column in columns],
        classes=classes,
        units=[units[column] for column in columns],
        references=REFERENCES,
    )
    return Rules(measures.shape[1], np.array(columns), base)


def _choose(measures: Array, labels: Array, groups: Array) -> list[int]:
    """Add the measure by which records of other groups best predict each record's class, one at a time."""
    usable = np.flatnonzero(np.ptp(measures, axis=0) > 1e-6)
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in measures.T[usable]], dtype=np.float32)
    ranks = ranks.reshape(len(usable), len(labels)) / (REACH * len(labels))
    nearness = np.exp(-0.5 * np.minimum((ranks[:, :, None] - ranks[:, None, :]) ** 2, 40))
    voice = (groups[:, None] != groups).astype(np.float32)
    alike = labels[:, None] == labels
    chosen: list[int] = []
    for _ in range(min(ATTRIBUTES, len(usable))):
        agreeing = np.einsum("mij,ij->mi", nearness, voice * alike) + 0.05
        votes = np.einsum("mij,ij->mi", nearness, voice) + 0.05 * len(set(labels))
        loss = -np.log(agreeing / votes) @ record_weights(labels, groups)
        loss[chosen] = np.inf
        chosen.append(int(loss.argmin()))
        voice = voice * nearness[chosen[-1]]
    return usable[chosen].tolist()
