"""Several small rule bases that speak together.

Every rule that fires is a piece of evidence, and counts as far as it matches: its plausibilities are raised to its
match times its weight. Dempster's rule then multiplies them all. A rule base whose input is missing fires no rule.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence.fusion import Fusion, fuse
from gridwhy.files import bundles
from gridwhy.rules import inference
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import BATCH, TOLERANCE, Lattice, RuleBase
from gridwhy.rules.trace import FiredRule, Match, Trace
from gridwhy.words import counted

LEAST = 1e-100  # stands in for a plausibility of 0, whose logarithm is taken


@dataclass(frozen=True)
class Derived:
    """An input that is worked out from others: one over another (a ratio), or over a sum that holds it (a share)."""

    attribute: Attribute
    top: int
    bottom: tuple[int, ...]

    def values(self, rows: Array) -> Array:
        return quotient(rows, self.top, self.bottom)


def quotient(rows: Array, top: int, bottom: Sequence[int]) -> Array:
    """NaN where a term is missing or negative, or where all are 0."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        values = np.minimum(rows[:, top] / np.abs(rows[:, list(bottom)].sum(axis=1)), 1 / LEAST)
    return np.where((rows[:, [top, *bottom]] >= 0).all(axis=1), values, np.nan)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RuleSet(RuleBase):
    """`attributes` are the measured inputs. The rules of all the parts lie end to end in `beliefs`."""

    parts: tuple[tuple[int, ...], ...]  # what each rule base reads, as places in `axes`; the first reads nothing
    derived: tuple[Derived, ...] = ()

    def _check_attributes(self) -> None:
        limits.COLUMNS.check(len(self.axes), "The rule bases")
        limits.RULE_BASES.check(len(self.parts) - 1, "The model")
        if len({axis.name for axis in self.axes}) < len(self.axes):
            raise GridwhyError("Each input needs a name of its own.")
        for each in self.derived:
            terms = (each.top, *each.bottom)
            if not all(0 <= at < len(self.attributes) and self.attributes[at].scale != "category" for at in terms):
                raise GridwhyError(f"{each.attribute.name}: a ratio or a share is made of measured numbers.")
        if self.parts[:1] != ((),) or len(set(map(frozenset, self.parts))) < len(self.parts):
            raise GridwhyError("Two rule bases read the same inputs. Keep one.")
        for part in self.parts:
            limits.ATTRIBUTES.check(len(part), "A rule base")
            if len(set(part)) < len(part) or not all(0 <= at < len(self.axes) for at in part):
                raise GridwhyError("A rule base reads an input twice, or one that the model does not have.")

    @property
    def size(self) -> str:
        return f"{counted(len(self.parts) - 1, 'small rule base')} of {len(self) - 1:,} rules in all"

    @cached_property
    def axes(self) -> tuple[Attribute, ...]:
        """The measured inputs, then the derived ones."""
        return (*self.attributes, *(each.attribute for each in self.derived))

    @cached_property
    def spans(self) -> tuple[slice, ...]:
        """Each part's rules."""
        ends = accumulate((prod(len(self.axes[at].references) for at in part) for part in self.parts), initial=0)
        return tuple(slice(*pair) for pair in pairwise(ends))

    def __len__(self) -> int:
        return self.spans[-1].stop

    def measured(self, part: int) -> set[int]:
        """The measured inputs that a part depends on."""
        count = len(self.attributes)
        own = [self.derived[at - count] for at in self.parts[part] if at >= count]
        return {at for at in self.parts[part] if at < count} | {at for each in own for at in (each.top, *each.bottom)}

    @cached_property
    def lattices(self) -> tuple[Lattice, ...]:
        return tuple(
            Lattice(part, tuple(self.axes[at] for at in part), span)
            for part, span in zip(self.parts, self.spans, strict=True)
        )

    def condition(self, rule: int) -> str:
        return super().condition(rule) or "nothing is known yet"

    def values(self, rows: Array) -> Array:
        """(samples, axes): the measured inputs, and the derived ones."""
        rows = np.where(np.isfinite(rows), rows, np.nan)
        return np.column_stack([rows, *(each.values(rows) for each in self.derived)])

    def firing(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """For each part, the rules around each row and their matches, both (corners, samples)."""
        values, read = self.values(rows), {at for part in self.parts for at in part}
        sides = {at: around(self.axes[at], values[:, at]) for at in read}
        for part, span in zip(self.parts, self.spans, strict=True):
            rules, matches = np.zeros((1, len(rows)), dtype=int), np.ones((1, len(rows)))
            for at in part:
                steps, shares = sides[at]
                shape = (2 * len(rules), len(rows))
                rules = (rules[:, None] * len(self.axes[at].references) + steps).reshape(shape)
                matches = (matches[:, None] * shares).reshape(shape)
            yield rules + span.start, matches

    @cached_property
    def evidence(self) -> Array:
        """(rules, grades + 1): the log of each grade's plausibility and of the ignorance, times the rule's weight."""
        ignorance = 1 - self.beliefs.sum(axis=1, keepdims=True)
        ignorance[ignorance < TOLERANCE] = 0
        logs = np.log(np.maximum(np.hstack([self.beliefs + ignorance, ignorance]), LEAST))
        logs[:, -1:][ignorance == 0] = -1 / LEAST  # however slight its match, such a rule leaves no ignorance
        return logs * self.rule_weights[:, None]

    def terms(self, rows: Array) -> Iterator[Array]:
        """Each part's evidence (samples, grades + 1). Dempster's rule is their sum."""
        for rules, matches in self.firing(rows):
            yield np.einsum("cs,csg->sg", matches, self.evidence[rules])

    def predict_beliefs(self, X: ArrayLike) -> Array:
        """Each row's fused beliefs (samples, grades), from the rule bases whose inputs are there."""
        rows = self.rows(X)
        batches = (rows[start : start + BATCH] for start in range(0, max(len(rows), 1), BATCH))
        return np.concatenate([beliefs_of(np.asarray(sum(self.terms(batch)))) for batch in batches])

    def predict(self, X: ArrayLike) -> Array:
        rows = self.rows(X)
        return np.where(np.isfinite(rows).all(axis=1), self.score(self.predict_beliefs(rows).T), np.nan)

    def evaluate(self, x: Sequence[float]) -> tuple[list[float], float]:
        beliefs = self.predict_beliefs(np.array([x], dtype=float))[0]
        return beliefs.tolist(), max(1 - float(beliefs.sum()), 0.0)

    def fire_counts(self, X: ArrayLike) -> Array:
        fired = self.firing(self.rows(X))
        return np.sum([np.bincount(rules[matches > 0], minlength=len(self)) for rules, matches in fired], axis=0)

    def nearest_rules(self, X: ArrayLike) -> Array:
        """(parts, samples): the rule of each part that a row matches best; −1 where the part is silent."""
        return np.array(
            [
                np.where(matches.any(axis=0), np.take_along_axis(rules, matches.argmax(axis=0)[None], 0)[0], -1)
                for rules, matches in self.firing(self.rows(X))
            ]
        )

    def contradicts(self, rows: Array) -> Array:
        """Whether every grade is ruled out by some rule that fires, which leaves Dempster's rule nothing to go on."""
        vetoes = self.evidence[:, :-1] <= np.log(LEAST) * self.rule_weights[:, None]
        if not vetoes.any():
            return np.zeros(len(rows), dtype=bool)
        # Within a part, a grade stands if any of the rules around the row allows it.
        out = [
            (vetoes[rules] | (matches == 0)[:, :, None]).all(axis=0) & (matches.sum(axis=0) > 0)[:, None]
            for rules, matches in self.firing(rows)
        ]
        return np.asarray(np.any(out, axis=0).all(axis=1))

    def clash(self, rows: Array) -> Array:
        """How much the rule bases pull against each other: the evidence for their own favourites that the verdict
        overrules, in log odds."""
        own, together = np.zeros(len(rows)), np.zeros((len(rows), len(self.grades)))
        for term in self.terms(rows):
            own, together = own + term[:, :-1].max(axis=1), together + term[:, :-1]
        return own - together.max(axis=1)

    def contrast(self, beliefs: Array) -> Array:
        """(samples, grades): what to weigh evidence by, to see how far it speaks for each row's verdict.

        For classes it is the verdict against the runner-up. For ordered grades it is a step up, or a step down where
        the score lies below what is expected before any input.
        """
        if not self.ordered:
            order, grades = np.argsort(-beliefs, axis=1, kind="stable"), np.eye(len(self.grades))
            return grades[order[:, 0]] - grades[order[:, 1]]
        usual = self.score(self.beliefs[:1].T) if len(self.grades) > 2 else np.mean(self.utilities)
        return np.where(self.score(beliefs.T) >= usual, 1, -1)[:, None] * self.step_up

    @property
    def step_up(self) -> Array:
        """Weighs evidence (grades) into its slope: the log of the odds of each grade against the one below."""
        steps = np.arange(len(self.grades)) - (len(self.grades) - 1) / 2
        return steps / (steps @ steps)

    def shares(self, rows: Array, beliefs: Array) -> Array:
        """(parts, samples): each rule base's term in the log odds of the verdict. They add up to it exactly."""
        contrast = self.contrast(beliefs)
        return np.array([np.einsum("sg,sg->s", term[:, :-1], contrast) for term in self.terms(rows)])

    def weightiest(self, rows: Array, beliefs: Array) -> Array:
        """(samples, 2): the inputs whose rule bases speak most for each verdict; −1 where there is none."""
        weights = np.zeros((len(rows), max(len(self.axes), 2)))
        for part, share in zip(self.parts[1:], self.shares(rows, beliefs)[1:], strict=True):
            weights[:, part] += share[:, None] / len(part)
        order = np.argsort(-weights.round(9), axis=1, kind="stable")[:, :2]
        return np.where(np.take_along_axis(weights, order, 1) > TOLERANCE, order, -1)

    def fusion(self, x: ArrayLike) -> Fusion:
        """One row's fusion, with each rule base as a witness."""
        opinions = [beliefs_of(term)[0] for term in self.terms(self._one_row(x))]
        return fuse(self.grades, [lattice.name for lattice in self.lattices], opinions)

    def explain(self, x: ArrayLike) -> Trace:
        """The whole trace of one input, which may have gaps. A fired rule's weight is its match in its own part."""
        rows = self._one_row(x)
        rules, matches = (np.concatenate(own)[:, 0] for own in zip(*self.firing(rows), strict=True))
        rules, matches = rules[matches > 0], matches[matches > 0]
        terms = matches[:, None] * self.evidence[rules]
        beliefs, without = beliefs_of(terms.sum(axis=0)[None]), beliefs_of((1 - np.eye(len(terms))) @ terms)
        score, scores = float(self.score(beliefs.T)[0]), self.score(without.T)
        unassigned = 1 - float(beliefs.sum()) if beliefs.sum() < 1 - TOLERANCE else 0.0
        fired = [
            FiredRule(
                int(rules[at]),
                float(matches[at]),
                tuple(self.beliefs[rules[at]].tolist()),
                float(scores[at]),
                tuple(without[at].tolist()),
            )
            for at in np.argsort(-np.abs(without - beliefs).sum(axis=1), kind="stable")
        ]
        found = tuple(map(_match, self.axes, self.values(rows)[0].tolist()))
        interval = self.interval(score, unassigned)
        return Trace(found, tuple(fired), tuple(beliefs[0].tolist()), unassigned, interval, score)

    def _one_row(self, x: ArrayLike) -> Array:
        rows = self.rows(x)
        if len(rows) != 1:
            raise GridwhyError("A decision is explained one row at a time.")
        return rows


bundles.stands_in(RuleSet, RuleBase, "parts")


def around(attribute: Attribute, values: Array) -> tuple[Array, Array]:
    """The two reference values around each value, and its match to each (2, samples). A gap matches neither."""
    places = attribute.place(values)
    known = ~np.isnan(places)
    places = np.where(known, places, 0)
    lower = np.minimum(places.astype(int), len(attribute.references) - 2)
    return lower + inference.corners(1), np.array([lower + 1 - places, places - lower]) * known


def beliefs_of(evidence: Array) -> Array:
    """The beliefs (samples, grades) in summed evidence (samples, grades + 1)."""
    commonality = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    masses = np.maximum(commonality[:, :-1] - commonality[:, -1:], 0)
    return masses / (masses.sum(axis=1, keepdims=True) + commonality[:, -1:])


def _match(attribute: Attribute, value: float) -> Match:
    steps, shares = around(attribute, np.array([value]))
    outside = value < attribute.references[0] or value > attribute.references[-1]
    return Match(value, int(steps[0, 0]), float(shares[1, 0]), outside)
