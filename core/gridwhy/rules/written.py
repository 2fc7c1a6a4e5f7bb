"""The rules of a sparse table as their author wrote them, and the combinations that each one decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from gridwhy.arrays import Array


@dataclass(frozen=True)
class Span:
    """A run of one attribute's reference values, by their indices. An index past either end leaves that side open."""

    first: int
    last: int
    strict: bool = False  # it was written with < or >, against the reference value just outside it


@dataclass(frozen=True)
class WrittenRule:
    spans: tuple[Span, ...]  # one for each attribute
    beliefs: tuple[float, ...]
    weight: float = 1.0

    @property
    def ends(self) -> tuple[tuple[int, int], ...]:
        return tuple((span.first, span.last) for span in self.spans)

    @property
    def block(self) -> tuple[slice, ...]:
        return tuple(slice(max(span.first, 0), span.last + 1) for span in self.spans)

    @property
    def single(self) -> bool:
        """Whether it names one reference value of every attribute, as a rule of a full table does."""
        return all(span.first == span.last for span in self.spans)


def decided(rules: Sequence[WrittenRule], shape: Sequence[int]) -> list[Array]:
    """The combinations that each rule decides: those that it covers, less those of any rule wholly inside it."""
    numbers = np.arange(prod(shape)).reshape(shape)
    ends = np.array([rule.ends for rule in rules])
    found = []
    for rule, own in zip(rules, ends, strict=True):
        if rule.single:
            found.append(numbers[rule.block].ravel())
            continue
        inside = ((ends[..., 0] >= own[:, 0]) & (ends[..., 1] <= own[:, 1])).all(axis=1)
        covered = np.zeros(shape, dtype=bool)
        covered[rule.block] = True
        for other in np.flatnonzero(inside & (ends != own).any(axis=(1, 2))).tolist():
            covered[rules[other].block] = False
        found.append(numbers[covered])
    return found


def spread(rules: Sequence[WrittenRule], shape: Sequence[int]) -> tuple[Array, Array]:
    """Every combination's beliefs and weight. Rules that share one are averaged by weight; none is ignorance."""
    beliefs = np.zeros((prod(shape), len(rules[0].beliefs)))
    weights, counts = np.zeros((2, prod(shape)))
    places = decided(rules, shape)
    for rule, combinations in zip(rules, places, strict=True):
        weights[combinations] += rule.weight
        counts[combinations] += 1
    for rule, combinations in zip(rules, places, strict=True):
        beliefs[combinations] += (rule.weight / weights[combinations])[:, None] * np.array(rule.beliefs)
    return beliefs, np.where(counts, weights / np.maximum(counts, 1), 1.0)
