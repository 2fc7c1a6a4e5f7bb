"""The shapes that a small rule base's evidence can take, the smoothest first, and their values in the cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.sets.rule_set import around

Part: TypeAlias = tuple[int, ...]
"""The inputs that a rule base reads."""

FADING = 1.0  # each further bend is expected to be smaller, as this power of its order
START, SLOPE, BEND, PAIR = range(4)


@dataclass(frozen=True, eq=False)
class Shapes:
    """Each averages 0 over the cases, so that a rule base which falls silent takes no side."""

    rules: Array  # (shapes, rules)
    cases: Array  # (shapes, cases); 0 where an input is missing
    sizes: Array  # (shapes,): how large each is expected to be, against the first of its kind
    kinds: Array  # (shapes,): each kind in a rule base has one penalty
    known: Array  # (cases,)


class Library:
    """The shapes of any rule base on these inputs, each worked out once."""

    def __init__(self, axes: Sequence[Attribute], values: Array, cases: int) -> None:
        self.axes, self.values = axes, values
        self.most = int(np.clip(cases // 100, 6, 36))  # shapes of one pair
        everywhere = np.ones(len(values), dtype=bool)
        start = Shapes(np.ones((1, 1)), everywhere[None] * 1.0, np.ones(1), np.array([START]), everywhere)
        self._made: dict[Part, Shapes] = {(): start}

    def __getitem__(self, part: Part) -> Shapes:
        if part not in self._made:
            made = _pair(self[part[:1]], self[part[1:]], self.most) if part[1:] else self._single(part[0])
            self._made[part] = made
        return self._made[part]

    def _single(self, at: int) -> Shapes:
        attribute, count = self.axes[at], len(self.axes[at].references)
        steps, shares = around(attribute, self.values[:, at])
        matches, known = np.zeros((count, len(self.values))), shares.sum(axis=0) > 0
        np.put_along_axis(matches, steps, shares, axis=0)
        if attribute.scale == "category":
            rules = np.eye(count) - matches.sum(axis=1, keepdims=True) / max(known.sum(), 1)
            rules = rules[np.argsort(-matches.sum(axis=1), kind="stable")] * (matches.any(axis=1).sum() > 1)
            return Shapes(rules, rules @ matches, np.ones(count), np.full(count, SLOPE), known)
        line = np.log(attribute.references) if attribute.scale == "log" else np.array(attribute.references)
        line = (line - line[0]) / np.ptp(line)
        waves = np.cos(np.outer([2, 1, *range(3, count)], np.linspace(0, np.pi, count)))  # a bow first, then an S
        products, kept = matches @ matches.T / max(known.sum(), 1), [np.ones(count)]
        for shape in (line, *waves):  # Gram-Schmidt, over the cases
            for earlier in kept:
                shape = shape - (shape @ products @ earlier) * earlier
            size = shape @ products @ shape
            if size > 1e-6:
                kept.append(shape / np.sqrt(size))
        rules = np.array(kept[1:]).reshape(-1, count)
        order = np.arange(len(rules))
        return Shapes(rules, rules @ matches, np.maximum(order, 1.0) ** -FADING, np.where(order, BEND, SLOPE), known)


def fineness(shapes: Shapes) -> Array:
    """How much each shape is expected to count in a pair."""
    return np.where(shapes.kinds == BEND, (1.0 + np.arange(len(shapes.kinds))) ** -FADING, 1.0)


def _pair(first: Shapes, second: Shapes, most: int) -> Shapes:
    sizes = np.outer(fineness(first), fineness(second))
    most = max(most, min(int((sizes == 1).sum()), 64))
    one, other = np.unravel_index(np.argsort(-sizes, axis=None, kind="stable")[:most], sizes.shape)
    cases, known = first.cases[one] * second.cases[other], first.known & second.known
    means = cases.sum(axis=1, keepdims=True) / max(known.sum(), 1)
    rules = (first.rules[one, :, None] * second.rules[other, None, :]).reshape(len(one), -1)
    return Shapes(rules - means, cases - means * known, sizes[one, other], np.full(len(one), PAIR), known)
