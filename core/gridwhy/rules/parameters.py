"""A rule base's numbers as one vector: beliefs, rule weights, attribute weights, reference values."""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.base import RuleBase


@dataclass(frozen=True)
class Layout:
    """Where each kind of parameter lies in the vector."""

    grades: int
    beliefs: slice
    rule_weights: slice
    attribute_weights: slice
    references: slice

    @classmethod
    def of(cls, base: RuleBase) -> "Layout":
        ends = accumulate((0, base.beliefs.size, len(base), len(base.attributes), sum(base.shape)))
        return cls(len(base.grades), *(slice(start, end) for start, end in pairwise(ends)))

    def rule(self, rule: int) -> list[int]:
        """The places of one rule's beliefs, then of its weight."""
        return [*range(rule * self.grades, (rule + 1) * self.grades), self.rule_weights.start + rule]

    def rule_beliefs(self, vectors: Array) -> Array:
        """The beliefs of one vector or of many, as (..., rules, grades)."""
        return vectors[..., self.beliefs].reshape(*vectors.shape[:-1], -1, self.grades)


def flatten(base: RuleBase) -> Array:
    return np.concatenate([base.beliefs.ravel(), base.rule_weights, base.attribute_weights, base.references])


def rebuild(like: RuleBase, vector: Array) -> RuleBase:
    """The rule base with the names of `like` and the numbers of `vector`."""
    layout = Layout.of(like)
    references = np.split(vector[layout.references], np.cumsum(like.shape)[:-1])
    attributes = tuple(
        replace(attribute, references=tuple(values), weight=float(weight))
        for attribute, values, weight in zip(like.attributes, references, vector[layout.attribute_weights], strict=True)
    )
    beliefs = layout.rule_beliefs(vector)
    return replace(like, attributes=attributes, beliefs=beliefs, rule_weights=vector[layout.rule_weights])


def describe(base: RuleBase, parameter: int) -> str:
    """One parameter's name, as people say it."""
    layout = Layout.of(base)
    if parameter < layout.beliefs.stop:
        return f"{base.rule_name(parameter // layout.grades)}: belief in {base.grades[parameter % layout.grades]}"
    if parameter < layout.rule_weights.stop:
        return f"{base.rule_name(parameter - layout.rule_weights.start)}: rule weight"
    names = [f"{attribute.name}: attribute weight" for attribute in base.attributes]
    names += [f"{a.name}: reference value {a.label(i)}" for a in base.attributes for i in range(len(a.references))]
    return names[parameter - layout.attribute_weights.start]
