"""The range of each measure in each class's training records.

A record can be near the training records on the whole, and still have a few measures that its class never had.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.model.training_index import TrainingIndex

FURTHEST = 3  # the measures that count
SHARED_SPREAD = 0.3  # of a measure's spread over all classes, added to that in one class, which a few events understate
USUAL_PERCENTILE = 90
LEAST_LIMIT = 1.0  # spreads


@dataclass(frozen=True, eq=False)
class ClassRange:
    values: Array  # versions x the class's records x measures, in standard deviations of all the records
    groups: Array

    @cached_property
    def _spread(self) -> Array:
        return self.values.std(axis=(0, 1)) + SHARED_SPREAD

    @cached_property
    def _edges(self) -> tuple[Array, Array]:
        return self.values.min(axis=(0, 1)), self.values.max(axis=(0, 1))

    def beyond(self, scaled: Array) -> Array:
        """How many spreads each measure of a record lies outside the range."""
        low, high = self._edges
        return np.nan_to_num(np.maximum(low - scaled, scaled - high).clip(0)) / self._spread

    def held_out(self, scaled: Array, groups: Array) -> Array:
        """The stray of training records (records x measures), from the range of the class's other events."""
        far = []
        for values in (self.values.max(axis=0), -self.values.min(axis=0)):
            holder = self.groups[values.argmax(axis=0)]
            second = np.where(self.groups[:, None] == holder, -np.inf, values).max(axis=0)
            far.append(np.where(groups[:, None] == holder, second, values.max(axis=0)))
        return _stray(np.maximum(scaled - far[0], -scaled - far[1]).clip(0, 1e6) / self._spread)

    @cached_property
    def limit(self) -> float:
        return max(float(np.percentile(self.held_out(self.values[0], self.groups), USUAL_PERCENTILE)), LEAST_LIMIT)

    def excludes(self, scaled: Array) -> bool:
        return bool(_stray(self.beyond(scaled)) > self.limit)


def _stray(beyond: Array) -> Array:
    return np.sort(beyond)[..., -FURTHEST:].mean(axis=-1)


def class_ranges(index: TrainingIndex, left_out: Array) -> tuple[ClassRange, ...]:
    """The records that are `left_out` widen no range, unless their class has no others."""
    rows = [index.labels == label for label in np.unique(index.labels)]
    rows = [own & ~left_out if (own & ~left_out).any() else own for own in rows]
    return tuple(ClassRange(index.scaled[:, own], index.groups[own]) for own in rows)


def within_own(index: TrainingIndex, ranges: tuple[ClassRange, ...], verdicts: Array) -> Array:
    """For each training record, whether it lies within the range that this class has without the record's event."""
    within = np.ones(len(verdicts), bool)
    for label, own in enumerate(ranges):
        rows = verdicts == label
        within[rows] = own.held_out(index.scaled[0, rows], index.groups[rows]) <= own.limit
    return within
