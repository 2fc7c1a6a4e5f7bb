"""Inputs with known answers, to train on or to test with."""

from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules.base import RuleBase
from gridwhy.rules.sets.rule_set import RuleSet

NO_READING = (999, 999.9, 9999, 9999.9, 99999, 999999, 32767, 32768, 65535)  # of either sign, as loggers write it
_INCOMPLETE = "A case has a missing or infinite value. Fill it in, or drop the case."


@dataclass(frozen=True, eq=False, repr=False)
class Cases:
    inputs: Array  # (cases, attributes)
    targets: Array  # (cases,): the right score or, where the grades are classes, the right grade's index
    weights: Array | None = None  # (cases,): how much each counts in training
    groups: Array | None = None  # (cases,): cases of one event share a number, and are never split

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", np.array(self.inputs, dtype=float))
        object.__setattr__(self, "targets", np.array(self.targets, dtype=float))
        if self.inputs.ndim != 2 or self.targets.shape != self.inputs.shape[:1] or not self.inputs.size:
            raise GridwhyError("There must be at least one case, each with a row of inputs and one target.")
        if (np.abs(self.inputs) >= 1e100).any() or not (np.abs(self.targets) < 1e100).all():
            raise GridwhyError(_INCOMPLETE)
        if any(own is not None and own.shape != self.targets.shape for own in (self.weights, self.groups)):
            raise GridwhyError("Weights and groups need one value for each case.")

    def __repr__(self) -> str:
        return f"<Cases: {len(self):,} of {self.inputs.shape[1]} inputs>"

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def ranges(self) -> Array:
        """(attributes, 2): the lowest and highest inputs."""
        inputs = self.without_codes().inputs
        return np.nan_to_num(np.column_stack([np.fmin.reduce(inputs), np.fmax.reduce(inputs)]))

    def without_codes(self) -> "Cases":
        """With a gap for each code such as −999 that lies further from the readings than those are wide."""
        coded = np.isin(np.abs(self.inputs), NO_READING)
        if not coded.any():
            return self
        readings = np.where(coded, np.nan, self.inputs)
        low, high = np.fmin.reduce(readings), np.fmax.reduce(readings)
        far = (self.inputs < 2 * low - high) | (self.inputs > 2 * high - low) | ((self.inputs < 0) & (low >= 0))
        return replace(self, inputs=np.where(coded & far & (high > low), np.nan, self.inputs))

    @property
    def complete(self) -> Array:
        return np.asarray(~np.isnan(self.inputs).any(axis=1))

    def take(self, rows: Array | slice) -> "Cases":
        weights, groups = (None if own is None else own[rows] for own in (self.weights, self.groups))
        return Cases(self.inputs[rows], self.targets[rows], weights, groups)

    def weighted(self, factors: Array) -> "Cases":
        weights = factors * (1 if self.weights is None else self.weights)
        return replace(self, weights=weights / weights.mean())

    def check(self, base: RuleBase) -> None:
        """Refuse cases that are not this rule base's."""
        base.rows(self.inputs)
        if not isinstance(base, RuleSet) and not self.complete.all():
            raise GridwhyError(_INCOMPLETE)
        if not base.ordered and not np.isin(self.targets, range(len(base.grades))).all():
            raise GridwhyError(f"Each target must be a class number from 0 to {len(base.grades) - 1}.")

    def errors(self, base: RuleBase) -> Array:
        """Each case's squared error: of the score or, for classes, of the beliefs (the Brier score)."""
        beliefs = base.predict_beliefs(self.inputs)
        if base.ordered:
            return (base.score(beliefs.T) - self.targets) ** 2
        return ((beliefs - (self.targets[:, None] == np.arange(len(base.grades)))) ** 2).sum(axis=1)

    def error(self, base: RuleBase) -> float:
        return float(np.average(self.errors(base), weights=self.weights))
