"""A belief rule base: one rule for each combination of reference values, each with a belief in every grade."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.compiled import across_cores
from gridwhy.errors import GridwhyError
from gridwhy.rules import inference
from gridwhy.rules.attribute import LARGEST, LEAST_WEIGHT, MOST_WEIGHT, Attribute
from gridwhy.rules.categories import category_codes, category_text
from gridwhy.rules.trace import FiredRule, Match, Trace
from gridwhy.rules.written import WrittenRule, decided
from gridwhy.words import counted

TOLERANCE = 1e-9
BATCH = 16_384  # rows scored at a time, so that memory does not grow with the table


def _few(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 6 else f"{', '.join(names[:5])} and {len(names) - 5} more"


@dataclass(frozen=True)
class Lattice:
    """One grid of rules: all of a single table, or one rule base of a set."""

    axes: tuple[int, ...]  # places in the rule base's `axes`
    attributes: tuple[Attribute, ...]
    rules: slice

    @property
    def name(self) -> str:
        return " and ".join(attribute.name for attribute in self.attributes) or "Before any input"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(attribute.references) for attribute in self.attributes)

    @property
    def numbers(self) -> Array:
        """The number of each of its rules, in the shape of the grid."""
        return np.arange(self.rules.start, self.rules.stop).reshape(self.shape)


@dataclass(frozen=True, eq=False, repr=False)
class RuleBase:
    attributes: tuple[Attribute, ...]
    grades: tuple[str, ...]
    utilities: tuple[float, ...]
    beliefs: Array  # (rules, grades), the last attribute changing fastest; a row may sum to less than 1
    rule_weights: Array  # (rules,)
    ordered: bool = True  # False when the grades are classes: the score then means nothing, and no shape is required
    written: tuple[WrittenRule, ...] = ()  # the rows of the sparse table that it came from; none for a full table

    def __post_init__(self) -> None:
        object.__setattr__(self, "utilities", tuple(map(float, self.utilities)))
        object.__setattr__(self, "beliefs", np.array(self.beliefs, dtype=float))
        object.__setattr__(self, "rule_weights", np.array(self.rule_weights, dtype=float))
        self._check_attributes()
        self._check_layout()
        self._check_rules()

    def _check_attributes(self) -> None:
        limits.ATTRIBUTES.check(len(self.attributes), "The rule base")
        if any(attribute.scale != "linear" for attribute in self.attributes):
            raise GridwhyError("Log scales and categories are for a set of small rule bases, not for a single table.")

    def _check_layout(self) -> None:
        limits.GRADES.check(len(self.grades), "The rule base")
        limits.RULES.check(len(self), "The rule base")
        if not self.attributes or len({attribute.name for attribute in self.attributes}) < len(self.attributes):
            raise GridwhyError("A rule base needs at least one attribute, each with a name of its own.")
        if not 2 <= len(set(self.grades)) == len(self.grades) == len(self.utilities):
            raise GridwhyError("A rule base needs two or more grades, each with its own name and a utility.")
        if not (np.abs(self.utilities) < LARGEST).all() or (np.diff(self.utilities) <= 0).any():
            raise GridwhyError("The grades' utilities must be finite and rise strictly. Put the grades in order.")
        if self.beliefs.shape != (len(self), len(self.grades)) or self.rule_weights.shape != (len(self),):
            raise GridwhyError(f"The rule base needs {len(self)} rules, each with a weight and a belief in each grade.")
        for rule in self.written:
            spans = zip(rule.ends, self.shape, strict=False)
            if (len(rule.spans), len(rule.beliefs)) != (len(self.shape), len(self.grades)) or not all(
                -1 <= first <= last <= size and last >= 0 and first < size for (first, last), size in spans
            ):
                raise GridwhyError("A written rule does not fit the rule base's attributes and grades.")

    def _check_rules(self) -> None:
        weights = self.rule_weights
        for wrong, remedy in (
            (~(self.beliefs >= 0).all(axis=1), "a belief is negative or missing. Give each a value from 0 to 1."),
            (self.beliefs.sum(axis=1) > 1 + TOLERANCE, "its beliefs sum to more than 1. Lower one."),
            (~((weights >= LEAST_WEIGHT) & (weights <= MOST_WEIGHT)), "its weight must be a number above 0."),
        ):
            if wrong.any():
                raise GridwhyError(f"The rule “{self.rule_name(int(wrong.argmax()))}”: {remedy}")

    def __len__(self) -> int:
        return prod(self.shape)

    def __repr__(self) -> str:
        inputs, grades = (_few(names) for names in ([each.name for each in self.attributes], self.grades))
        return (
            f"<{type(self).__name__}: {self.size}; inputs {inputs}; {'grades' if self.ordered else 'classes'} {grades}>"
        )

    def to_frame(self) -> Any:
        """A pandas frame with a row for each rule."""
        import pandas as pd

        rules = range(len(self))
        about = {
            "rule base": [self.lattice_of(rule).name for rule in rules],
            "if": list(map(self.condition, rules)),
            "weight": self.rule_weights,
        }
        beliefs = {f"belief in {grade}": own for grade, own in zip(self.grades, self.beliefs.T, strict=True)}
        return pd.DataFrame(about | beliefs, index=[f"R{rule + 1}" for rule in rules])

    @property
    def size(self) -> str:
        return counted(len(self.written) or len(self), "rule")

    @cached_property
    def axes(self) -> tuple[Attribute, ...]:
        """All that its rules can read."""
        return self.attributes

    @cached_property
    def lattices(self) -> tuple[Lattice, ...]:
        return (Lattice(tuple(range(len(self.attributes))), self.attributes, slice(0, len(self))),)

    def lattice_of(self, rule: int) -> Lattice:
        return next(lattice for lattice in self.lattices if rule < lattice.rules.stop)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(attribute.references) for attribute in self.attributes)

    @property
    def layout(self) -> tuple[Any, ...]:
        """Equal for rule bases whose rules and grades correspond one to one."""
        return self.grades, self.shape, tuple((lattice.axes, lattice.shape) for lattice in self.lattices)

    @property
    def attribute_weights(self) -> Array:
        return np.array([attribute.weight for attribute in self.attributes])

    @property
    def references(self) -> Array:
        """All attributes' reference values, end to end."""
        return np.concatenate([attribute.references for attribute in self.attributes])

    def position(self, rule: int) -> tuple[int, ...]:
        """Which reference value of each attribute the rule stands on."""
        lattice = self.lattice_of(rule)
        return tuple(map(int, np.unravel_index(rule - lattice.rules.start, lattice.shape)))

    def along(self, rule: int, attribute: int) -> range:
        """The rules that differ from this one in that attribute alone, itself among them."""
        shape = self.lattice_of(rule).shape
        stride = prod(shape[attribute + 1 :])
        first = rule - self.position(rule)[attribute] * stride
        return range(first, first + stride * shape[attribute], stride)

    def condition(self, rule: int) -> str:
        """The rule's "if" part, in words."""
        pairs = zip(self.lattice_of(rule).attributes, self.position(rule), strict=True)
        return " and ".join(f"{attribute.name} is {attribute.label(index)}" for attribute, index in pairs)

    def rule_name(self, rule: int) -> str:
        """What people know a rule by."""
        return f"If {self.condition(rule)}"

    def written_condition(self, rule: WrittenRule) -> str:
        pairs = ((each.name, each.within(span)) for each, span in zip(self.attributes, rule.spans, strict=True))
        return " and ".join(f"{name} is {words}" for name, words in pairs if words) or "no other rule speaks"

    @cached_property
    def decided(self) -> list[Array]:
        """For each written rule, the combinations that it decides."""
        return decided(self.written, self.shape) if self.written else []

    def authors(self, rule: int) -> list[int]:
        """The written rules that decide this combination."""
        return [at for at, own in enumerate(self.decided) if rule in own]

    @cached_property
    def open_ends(self) -> Array:
        """(rules, attributes, 2): whether a rule was written to hold however far below, or above, an input goes."""
        ends = np.zeros((len(self), len(self.shape), 2), dtype=bool)
        for rule, own in zip(self.written, self.decided, strict=True):
            ends[own] |= np.array(rule.ends) == [(-1, size) for size in self.shape]
        return ends

    def evaluate(self, x: Sequence[float]) -> tuple[list[float], float]:
        """One row's beliefs, and the ignorance that they leave, in microseconds.

        Where an input is NaN, the rules keep only the belief that they would give whatever its value.
        """
        fired = [(0, 1.0)]
        missing: tuple[int, ...] = ()
        for at, (value, (references, power)) in enumerate(zip(x, self._axes, strict=True)):
            size = len(references)
            if value != value:
                missing += (at,)
                continue
            lower = min(max(bisect_right(references, value) - 1, 0), size - 2)
            share = (value - references[lower]) / (references[lower + 1] - references[lower])
            if 0 < share < 1:
                share = 1 / (1 + ((1 - share) / share) ** power)
                sides = ((lower, 1 - share), (lower + 1, share))
                fired = [(rule * size + side, match * part) for rule, match in fired for side, part in sides]
            else:
                fired = [(rule * size + lower + int(share >= 1), match) for rule, match in fired]
        rules = self._listed.get(missing) or self._list(missing)
        return inference.combine_one([(match * rules[rule][0], *rules[rule][1:]) for rule, match in fired])

    @cached_property
    def _axes(self) -> list[tuple[tuple[float, ...], float]]:
        most = max(attribute.weight for attribute in self.attributes)
        return [(attribute.references, attribute.weight / most) for attribute in self.attributes]

    @cached_property
    def _listed(self) -> dict[tuple[int, ...], list[tuple[float, float, list[float]]]]:
        return {}

    def _list(self, missing: tuple[int, ...]) -> list[tuple[float, float, list[float]]]:
        """Each rule's weight, total belief and beliefs, in the rule base that is left without those attributes."""
        beliefs = self.beliefs.reshape(*self.shape, -1).min(axis=missing).reshape(-1, len(self.grades))
        weights = self.rule_weights.reshape(self.shape).mean(axis=missing).ravel()
        self._listed[missing] = list(zip(weights.tolist(), beliefs.sum(1).tolist(), beliefs.tolist(), strict=True))
        return self._listed[missing]

    def rows(self, X: ArrayLike) -> Array:
        """Inputs as (samples, attributes). A data frame's columns are taken by name, where it has all the names."""
        names = [attribute.name for attribute in self.attributes]
        if set(names) <= set(getattr(X, "columns", ())):
            X = cast(Any, X)[names]
        try:
            if any(attribute.scale == "category" for attribute in self.attributes):
                X = self._coded(X)
            rows = np.asarray(X, dtype=float)
        except (TypeError, ValueError) as error:
            raise GridwhyError(f"Inputs must be numbers: {', '.join(names)}.") from error
        if rows.ndim == 1 and (len(names) == 1 or len(rows) in (0, len(names))):
            rows = rows.reshape(-1, len(names))
        if rows.ndim != 2 or rows.shape[1] != len(names):
            raise GridwhyError(f"Each row needs {len(names)} inputs, in this order: {', '.join(names)}.")
        return rows

    def _coded(self, X: Any) -> Any:
        """Categories may come by name. An array or a list of nothing but floats holds their numbers already."""
        if not hasattr(X, "columns") and np.asarray(X).dtype.kind == "f":
            return X
        cells = np.array(X, dtype=object, ndmin=2)
        for column, attribute in zip(cells.T, self.attributes, strict=False):
            if attribute.scale == "category":
                column[:] = category_codes(attribute.labels, map(category_text, column))
        return cells

    def score(self, beliefs: Array) -> Array:
        """The score of beliefs (grades, samples). For classes it is the belief in the likeliest one."""
        return inference.score(beliefs, self.utilities) if self.ordered else beliefs.max(axis=-2)

    def predict(self, X: ArrayLike) -> Array:
        """Each row's score; NaN where an input is missing."""
        return self._combined(X, self.score)

    def predict_beliefs(self, X: ArrayLike) -> Array:
        """Each row's combined beliefs (samples, grades); NaN where an input is missing."""
        return self._combined(X, np.transpose)

    def reach(self, unassigned: Array | float) -> Array | float:
        """How far this much unassigned belief could move a score, either way."""
        return unassigned * (self.utilities[-1] - self.utilities[0]) / 2

    def interval(self, score: float, unassigned: float) -> tuple[float, float]:
        """The least and the most that the score could be, wherever the unassigned belief went."""
        reach = float(self.reach(unassigned))
        return (score - reach, score + reach) if self.ordered else (score, score + unassigned)

    def fire_counts(self, X: ArrayLike) -> Array:
        """How many of these complete rows give each rule any weight."""
        first, upper = inference.match(self.rows(X).T, self.references[None], self.shape)
        counts = np.zeros(len(self), dtype=np.int64)
        for sides in inference.corners(len(self.shape)):
            fires = (upper[0] != 1 - sides[:, None]).all(axis=0)
            counts += np.bincount(first[0, fires] + sides @ inference.strides(self.shape), minlength=len(self))
        return counts

    def nearest_rules(self, X: ArrayLike) -> Array:
        """The rule that each complete row matches best."""
        first, upper = inference.match(self.rows(X).T, self.references[None], self.shape)
        return first[0] + inference.strides(self.shape) @ (upper[0] > 0.5)

    def explain(self, x: ArrayLike) -> Trace:
        """The whole trace of one complete input."""
        rows = self.rows(x)
        if len(rows) != 1 or not np.isfinite(rows).all():
            raise GridwhyError(f"Give one number for each of: {', '.join(a.name for a in self.attributes)}.")
        first, upper = inference.match(rows.T, self.references[None], self.shape)
        share = inference.weigh(inference.log_odds(upper), self.attribute_weights[None])
        sides = inference.corners(len(self.shape))
        around = int(first[0, 0]) + sides @ inference.strides(self.shape)
        weights = np.where(sides, share[0, :, 0], 1 - share[0, :, 0]).prod(axis=1) * self.rule_weights[around]
        weights /= weights.sum()
        fired = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]

        # Candidate 0 is the rules around the input; each of the others leaves one fired rule out.
        kept = np.tile(self.rule_weights[around], (len(fired) + 1, 1))
        kept[np.arange(1, len(kept)), fired] = 0
        combined = inference.combine(
            np.zeros((1, 1), dtype=np.uint32),
            np.repeat(share, len(kept), axis=0),
            (2,) * len(self.shape),
            kept,
            np.tile(self.beliefs[around], (len(kept), 1, 1)),
        )
        scores, beliefs = self.score(combined)[:, 0].tolist(), combined[:, :, 0].tolist()
        unassigned = 1 - sum(beliefs[0]) if sum(beliefs[0]) < 1 - TOLERANCE else 0.0
        return Trace(
            matches=self._matches(rows[0].tolist(), int(first[0, 0]), upper[0, :, 0].tolist()),
            rules=tuple(
                FiredRule(
                    index=int(around[corner]),
                    weight=float(weights[corner]),
                    beliefs=tuple(self.beliefs[around[corner]].tolist()),
                    score_without=scores[candidate] if len(fired) > 1 else None,
                    beliefs_without=tuple(beliefs[candidate]) if len(fired) > 1 else None,
                )
                for candidate, corner in enumerate(fired, start=1)
            ),
            beliefs=tuple(beliefs[0]),
            unassigned=unassigned,
            interval=self.interval(scores[0], unassigned),
            score=scores[0],
        )

    def _matches(self, values: Sequence[float], first: int, shares: Sequence[float]) -> tuple[Match, ...]:
        return tuple(
            Match(value, lower, share, clamped=not attribute.references[0] <= value <= attribute.references[-1])
            for attribute, value, lower, share in zip(
                self.attributes, values, self.position(first), shares, strict=True
            )
        )

    def _combined(self, X: ArrayLike, finish: Callable[[Array], Array]) -> Array:
        """What `finish` makes of each batch's beliefs (grades, samples), joined up."""
        rows, references, weights = self.rows(X), self.references[None], self.attribute_weights[None]
        size = max(BATCH, len(self))

        def batch(start: int) -> Array:
            inputs = rows[start : start + size].T.copy()
            missing = np.flatnonzero(~np.isfinite(inputs).all(axis=0))
            inputs[:, missing] = 0
            first, share = inference.match(inputs, references, self.shape)
            if weights.min() < weights.max():
                share = inference.weigh(inference.log_odds(share), weights)
            combined = inference.combine(first, share, self.shape, self.rule_weights[None], self.beliefs[None])[0]
            combined[:, missing] = np.nan
            return finish(combined)

        return np.concatenate(across_cores(batch, range(0, max(len(rows), 1), size)))
