"""What training may not change: the bounds around the expert's values (C1) and the shape of each rule (C2)."""

from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules.base import TOLERANCE, RuleBase
from gridwhy.rules.parameters import Layout, flatten

LOWEST_RULE_WEIGHT = 0.5
LOWEST_ATTRIBUTE_WEIGHT = 0.7
REFERENCE_REACH = 0.49  # of the gap to a neighbour, so that two reference values can never meet


@dataclass(frozen=True)
class RuleBounds:
    """One rule's own bounds on its beliefs, in place of those that `freedom` gives. None leaves one to the freedom."""

    rule: int
    low: tuple[float | None, ...]
    high: tuple[float | None, ...]


@dataclass(frozen=True)
class Constraints:
    freedom: float = 0.3  # how far each belief may move from the expert's
    reference_freedom: float = 0.0  # 0 holds the reference values; 1 lets each go almost half way to its neighbours
    locked: tuple[int, ...] = ()  # rules whose beliefs and weight stay as they are
    bounds: tuple[RuleBounds, ...] = ()

    def __post_init__(self) -> None:
        for name, value in (("Freedom", self.freedom), ("Reference freedom", self.reference_freedom)):
            if not 0 <= value <= 1:
                raise GridwhyError(f"{name} is {value:g}. Give a value from 0 to 1.")

    def with_freedom(self, freedom: float, reference_freedom: float | None = None) -> "Constraints":
        """The same locks and bounds with another freedom, which the reference values share unless given their own."""
        return replace(
            self, freedom=freedom, reference_freedom=freedom if reference_freedom is None else reference_freedom
        )

    def check(self, expert: RuleBase) -> None:
        """Refuse locks and bounds that don't fit this rule base, or that shut out the expert's own beliefs."""
        if any(not 0 <= rule < len(expert) for rule in (*self.locked, *(own.rule for own in self.bounds))):
            raise GridwhyError(f"A lock or a bound names a rule that is not among these {len(expert)}.")
        for own in self.bounds:
            name = f"The rule “{expert.rule_name(own.rule)}”"
            if not len(own.low) == len(own.high) == len(expert.grades):
                raise GridwhyError(f"{name}: give a lower and an upper bound for each grade.")
            for grade, low, belief, high in zip(
                expert.grades, own.low, expert.beliefs[own.rule], own.high, strict=True
            ):
                low, high = 0 if low is None else low, 1 if high is None else high
                if not (low >= 0 and high <= 1 and low - TOLERANCE <= belief <= high + TOLERANCE):
                    raise GridwhyError(
                        f"{name}: the bounds on {grade}, {low:g} to {high:g}, must lie within 0 to 1 "
                        f"and hold its belief, {belief:g}."
                    )

    def belief_box(self, expert: RuleBase) -> tuple[Array, Array]:
        """Each belief's lowest and highest value (rules, grades), locks aside."""
        low, high = np.maximum(expert.beliefs - self.freedom, 0), np.minimum(expert.beliefs + self.freedom, 1)
        high[~expert.beliefs.any(axis=1)] = 1  # where no one has said anything, there is nothing to stay near
        for own in self.bounds:
            for ends, given in ((low[own.rule], own.low), (high[own.rule], own.high)):
                ends[:] = [end if bound is None else bound for end, bound in zip(ends, given, strict=True)]
        return np.minimum(low, expert.beliefs), np.maximum(high, expert.beliefs)

    def box(self, expert: RuleBase) -> tuple[Array, Array]:
        """The lowest and highest value of every parameter, in the order of `parameters.flatten`."""
        layout, start = Layout.of(expert), flatten(expert)
        low, high = start.copy(), start.copy()
        low[layout.beliefs], high[layout.beliefs] = (ends.ravel() for ends in self.belief_box(expert))
        low[layout.rule_weights], low[layout.attribute_weights] = LOWEST_RULE_WEIGHT, LOWEST_ATTRIBUTE_WEIGHT
        high[layout.rule_weights] = high[layout.attribute_weights] = 1
        gaps = [np.diff(attribute.references) for attribute in expert.attributes]
        reach = REFERENCE_REACH * self.reference_freedom
        low[layout.references] -= reach * np.concatenate([np.r_[gap[0], gap] for gap in gaps])
        high[layout.references] += reach * np.concatenate([np.r_[gap, gap[-1]] for gap in gaps])
        for rule in self.locked:
            low[layout.rule(rule)] = high[layout.rule(rule)] = start[layout.rule(rule)]
        return np.minimum(low, start), np.maximum(high, start)


def has_dip(beliefs: Array) -> Array:
    """For each rule, whether its beliefs fall and then rise again, which breaks C2."""
    steps = np.diff(beliefs, axis=-1)
    fell = np.logical_or.accumulate(steps < -TOLERANCE, axis=-1)
    return np.asarray((fell & (steps > TOLERANCE)).any(axis=-1))
