"""A criterion: something measured, and a small expert rule base that turns it into beliefs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.rules.base import Attribute, RuleBase
from gridwhy.rules.model import RuleModel
from gridwhy.words import listed


@dataclass(frozen=True, eq=False)
class Criterion:
    id: str  # stable: edited rules are stored under it
    title: str
    question: str  # its id
    witness: str  # criteria that read the same quantity share one
    reason: str  # the physics behind the reference values
    attributes: tuple[Attribute, ...]
    grades: tuple[str, ...]
    rules: Sequence[Mapping[str, float]]  # each rule's beliefs, the last attribute changing fastest

    @cached_property
    def model(self) -> RuleModel:
        """The shipped rules."""
        beliefs = np.array([[rule.get(grade, 0.0) for grade in self.grades] for rule in self.rules])
        utilities = tuple(range(len(self.grades)))
        base = RuleBase(self.attributes, self.grades, utilities, beliefs, np.ones(len(beliefs)), ordered=False)
        return RuleModel(base, base, target=self.title)

    def check(self, model: RuleModel) -> None:
        """Refuse rules that read other inputs, or give other grades. Any reference values and beliefs will do."""
        for kind, wanted, found in (
            ("inputs", [a.title for a in self.attributes], [a.title for a in model.base.attributes]),
            ("grades", list(self.grades), list(model.base.grades)),
        ):
            if wanted != found:
                raise GridwhyError(
                    f"These rules don't fit the criterion “{self.title}”. "
                    f"Give them the {kind} {listed([f'“{name}”' for name in wanted])}, in that order."
                )
