"""Inputs with known answers, to train on or to test with."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules.base import RuleBase


@dataclass(frozen=True, eq=False)
class Cases:
    inputs: Array  # (cases, attributes)
    targets: Array  # (cases,): the right score or, where the grades are classes, the right grade's index

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", np.array(self.inputs, dtype=float))
        object.__setattr__(self, "targets", np.array(self.targets, dtype=float))
        if self.inputs.ndim != 2 or self.targets.shape != self.inputs.shape[:1] or not self.inputs.size:
            raise GridwhyError("There must be at least one case, each with a row of inputs and one target.")
        if not ((np.abs(self.inputs) < 1e100).all() and (np.abs(self.targets) < 1e100).all()):
            raise GridwhyError("A case has a missing or infinite value. Fill it in, or drop the case.")

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def ranges(self) -> Array:
        """(attributes, 2): the lowest and highest inputs."""
        return np.column_stack([self.inputs.min(axis=0), self.inputs.max(axis=0)])

    def take(self, rows: Array | slice) -> "Cases":
        return Cases(self.inputs[rows], self.targets[rows])

    def check(self, base: RuleBase) -> None:
        """Refuse cases that are not this rule base's."""
        base.rows(self.inputs)
        if not base.ordered and not np.isin(self.targets, range(len(base.grades))).all():
            raise GridwhyError(f"Each target must be a class number from 0 to {len(base.grades) - 1}.")

    def errors(self, base: RuleBase) -> Array:
        """Each case's squared error: of the score or, for classes, of the beliefs (the Brier score)."""
        if base.ordered:
            return (base.predict(self.inputs) - self.targets) ** 2
        right = self.targets[:, None] == np.arange(len(base.grades))
        return ((base.predict_beliefs(self.inputs) - right) ** 2).sum(axis=1)

    def error(self, base: RuleBase) -> float:
        return float(self.errors(base).mean())
