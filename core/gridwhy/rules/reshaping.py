"""Adding and removing inputs, reference values, grades and rule bases. What the rules say elsewhere stays as it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import fold
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.carrying import with_grades, with_rules
from gridwhy.rules.constraints import RuleBounds
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.inputs import derive, derived_name
from gridwhy.rules.sets.rule_set import Derived, RuleSet, beliefs_of
from gridwhy.rules.written import Span, WrittenRule

NEW = -1
DRAWN_CASES = 500  # that place a new ratio's reference values, where the model has no cases of its own
NEW_REFERENCES = 5  # of a new ratio


@dataclass(frozen=True, eq=False)
class _Grid:
    axes: tuple[int, ...]
    values: Array  # (*shape, grades + 2): each rule's beliefs, its weight, and its number before the change


@dataclass(eq=False)
class _Pieces:
    """A rule base taken apart."""

    base: RuleBase
    axes: list[Attribute]
    grids: list[_Grid]
    terms: list[tuple[int, tuple[int, ...]]]  # the top and the bottom of each derived input
    written: list[WrittenRule]
    fused: bool

    @classmethod
    def of(cls, base: RuleBase) -> "_Pieces":
        values = np.column_stack([base.beliefs, base.rule_weights, np.arange(len(base))])
        grids = [_Grid(each.axes, values[each.numbers]) for each in base.lattices]
        terms = [(each.top, each.bottom) for each in base.derived] if isinstance(base, RuleSet) else []
        return cls(base, list(base.axes), grids, terms, list(base.written), isinstance(base, RuleSet))

    @property
    def measured(self) -> int:
        return len(self.axes) - len(self.terms)

    def fuse(self) -> None:
        if not self.fused:
            self.fused, self.written = True, []
            self.grids.insert(0, self.blank(()))

    def blank(self, axes: tuple[int, ...]) -> _Grid:
        shape = [len(self.axes[at].references) for at in axes]
        limits.RULES.check(float(prod(shape)), "The rule base")
        return _Grid(axes, np.tile([*[0.0] * len(self.base.grades), 1, NEW], (*shape, 1)))

    def renumber(self, order: Sequence[int], axes: list[Attribute]) -> None:
        """Keep the inputs that were at these places, in this order."""
        places = {old: new for new, old in enumerate(order)}
        derived = enumerate(self.terms, self.measured)
        self.terms = [
            (places[top], tuple(map(places.__getitem__, under))) for at, (top, under) in derived if at in places
        ]
        self.grids = [replace(grid, axes=tuple(map(places.__getitem__, grid.axes))) for grid in self.grids]
        self.axes = axes

    def joined(self) -> tuple[RuleBase, Array]:
        """The rule base, and each rule's number before the change."""
        old, values = self.base, np.vstack([grid.values.reshape(-1, grid.values.shape[-1]) for grid in self.grids])
        shared = (
            tuple(self.axes[: self.measured]),
            old.grades,
            old.utilities,
            values[:, :-2],
            values[:, -2],
            old.ordered,
        )
        if not self.fused:
            return RuleBase(*shared, tuple(self.written)), values[:, -1]
        derived = tuple(Derived(axis, *each) for axis, each in zip(self.axes[self.measured :], self.terms, strict=True))
        return RuleSet(*shared, parts=tuple(grid.axes for grid in self.grids), derived=derived), values[:, -1]


def _reshaped(model: RuleModel, change: Callable[[_Pieces], None]) -> RuleModel:
    made = []
    for base in (model.base, model.expert):
        pieces = _Pieces.of(base)
        change(pieces)
        made.append(pieces.joined())
    (base, origin), (expert, _) = made
    locked, bounds = set(model.constraints.locked), {own.rule: own for own in model.constraints.bounds}
    numbered = list(enumerate(origin.astype(int).tolist()))
    constraints = replace(
        model.constraints,
        locked=tuple(new for new, old in numbered if old in locked),
        bounds=tuple(replace(bounds[old], rule=new) for new, old in numbered if old in bounds),
    )
    return with_rules(model, base, expert, constraints, model.threshold)


def blank_model(attributes: Sequence[Attribute], grades: Sequence[str], utilities: Sequence[float] = ()) -> RuleModel:
    """Rules that say nothing yet. Without utilities, the grades are classes."""
    count = prod(len(attribute.references) for attribute in attributes)
    limits.RULES.check(float(count), "The rule base")
    levels = tuple(utilities or range(len(grades)))
    fused = any(attribute.scale != "linear" for attribute in attributes)
    rules = (np.zeros((count + fused, len(grades))), np.ones(count + fused))
    shared = (tuple(attributes), tuple(grades), levels, *rules, bool(utilities))
    base = RuleSet(*shared, parts=((), tuple(range(len(attributes))))) if fused else RuleBase(*shared)
    return RuleModel(base, base)


def add_reference(model: RuleModel, axis: int, value: float, name: str = "") -> RuleModel:
    """The new rules say what their neighbours say between them. A new category starts out ignorant."""
    shown = model.base.axes[axis]
    category = shown.scale == "category"
    at = len(shown.references) if category else int(np.searchsorted(shown.references, value))
    if not category and value in shown.references:
        raise GridwhyError(f"{shown.name} already has the reference value {value:g}.")
    below, above = max(at - 1, 0), min(at, len(shown.references) - 1)
    share = 0.0 if category else float(shown.place(value)) - below

    def change(pieces: _Pieces) -> None:
        old = pieces.axes[axis]
        labels = list(old.labels or [""] * len(old.references))
        labels.insert(at, name)
        references = (*old.references[:at], at if category else value, *old.references[at:])
        if (np.diff(references) <= 0).any():  # training has moved the expert's values past it
            references = (*shown.references[:at], value, *shown.references[at:])
        pieces.axes[axis] = replace(old, references=references, labels=tuple(labels) if any(labels) else ())
        for number, grid in enumerate(pieces.grids):
            if axis in grid.axes:
                along = grid.axes.index(axis)
                new = _between(grid.values.take(below, along), grid.values.take(above, along), share, pieces.fused)
                new[..., :-2] *= not category
                pieces.grids[number] = replace(grid, values=np.insert(grid.values, at, new, axis=along))
        _respan(pieces, axis, lambda span: Span(span.first + (span.first >= at), span.last + (span.last >= at)))

    return _reshaped(model, change)


def _between(low: Array, high: Array, share: float, fused: bool) -> Array:
    new = (1 - share) * low + share * high
    if fused:
        logs = []
        for side in (low, high):
            ignorance = np.maximum(1 - side[..., :-2].sum(axis=-1, keepdims=True), 0).round(9)
            logs.append(np.log(np.maximum(np.concatenate([side[..., :-2] + ignorance, ignorance], axis=-1), 1e-300)))
        mixed = (1 - share) * logs[0] + share * logs[1]
        new[..., :-2] = beliefs_of(mixed.reshape(-1, mixed.shape[-1])).reshape(new[..., :-2].shape)
    new[..., -1] = NEW
    return new


def _respan(pieces: _Pieces, axis: int, moved: Callable[[Span], Span]) -> None:
    """Move the written rules' ends. One that no longer covers a reference value, or repeats another, goes."""
    kept: dict[object, WrittenRule] = {}
    for rule in pieces.written:
        span = moved(rule.spans[axis])
        if max(span.first, 0) <= min(span.last, len(pieces.axes[axis].references) - 1):
            changed = replace(rule, spans=(*rule.spans[:axis], span, *rule.spans[axis + 1 :]))
            kept.setdefault(changed.ends, changed)
    pieces.written = list(kept.values())


def remove_reference(model: RuleModel, axis: int, at: int) -> RuleModel:
    def change(pieces: _Pieces) -> None:
        old = pieces.axes[axis]
        references = old.references[:-1] if old.scale == "category" else old.references[:at] + old.references[at + 1 :]
        pieces.axes[axis] = replace(old, references=references, labels=old.labels[:at] + old.labels[at + 1 :])
        pieces.grids = [
            replace(grid, values=np.delete(grid.values, at, grid.axes.index(axis))) if axis in grid.axes else grid
            for grid in pieces.grids
        ]
        _respan(pieces, axis, lambda span: Span(span.first - (span.first > at), span.last - (span.last >= at)))

    return _reshaped(model, change)


def add_input(model: RuleModel, attribute: Attribute) -> RuleModel:
    """A single table repeats its rules at each of the new values. A set, or a category, gets an ignorant rule base."""
    _check_new(attribute.name, [axis.name for axis in model.base.axes])

    def change(pieces: _Pieces) -> None:
        at, size = pieces.measured, len(attribute.references)
        if pieces.fused or attribute.scale != "linear":
            pieces.fuse()
            order = [*range(at), NEW, *range(at, len(pieces.axes))]
            pieces.renumber(order, [*pieces.axes[:at], attribute, *pieces.axes[at:]])
            pieces.grids.append(pieces.blank((at,)))
            return
        limits.RULES.check(len(pieces.base) * size, "The rule base")
        (grid,) = pieces.grids
        pieces.axes.append(replace(attribute, weight=max(each.weight for each in pieces.axes)))
        pieces.grids = [_Grid((*grid.axes, at), np.repeat(grid.values[..., None, :], size, axis=-2))]
        pieces.written = [replace(rule, spans=(*rule.spans, Span(-1, size))) for rule in pieces.written]

    return _reshaped(model, change)


def add_quotient(model: RuleModel, top: int, bottom: Sequence[int]) -> RuleModel:
    """A ratio, or a share of a sum that holds its top, with an ignorant rule base of its own."""
    attributes, cases = model.base.attributes, model.training
    if not set(bottom) - {top} or any(attributes[at].scale == "category" for at in (top, *bottom)):
        raise GridwhyError("A ratio or a share needs two or more different inputs that are numbers.")
    _check_new(derived_name(attributes, top, bottom), [axis.name for axis in model.base.axes])
    spread = np.random.default_rng(0).random((len(attributes), DRAWN_CASES))
    anywhere = np.column_stack(
        [a.value_at(own * (len(a.references) - 1)) for a, own in zip(attributes, spread, strict=True)]
    )
    derived = derive(attributes, top, bottom, anywhere if cases is None else cases.inputs, NEW_REFERENCES)

    def change(pieces: _Pieces) -> None:
        pieces.fuse()
        pieces.axes.append(derived.attribute)
        pieces.terms.append((top, tuple(bottom)))
        pieces.grids.append(pieces.blank((len(pieces.axes) - 1,)))

    return _reshaped(model, change)


def remove_input(model: RuleModel, axis: int) -> RuleModel:
    """A single table averages its rules over the input. A set loses every rule base that depends on it."""
    if len(model.base.attributes) == 1 and axis == 0:
        raise GridwhyError("The rules need at least one input. Add another first.")

    def change(pieces: _Pieces) -> None:
        gone = {axis} | {at for at, (top, under) in enumerate(pieces.terms, pieces.measured) if axis in (top, *under)}
        if pieces.fused:
            pieces.grids = [grid for grid in pieces.grids if not gone & set(grid.axes)]
        else:
            values = pieces.grids[0].values.mean(axis=axis)
            values[..., -1] = NEW
            pieces.grids, pieces.written = (
                [_Grid(tuple(at for at in range(len(pieces.axes)) if at != axis), values)],
                [],
            )
        order = [at for at in range(len(pieces.axes)) if at not in gone]
        pieces.renumber(order, [pieces.axes[at] for at in order])

    return _reshaped(model, change)


def add_rule_base(model: RuleModel, axes: Sequence[int]) -> RuleModel:
    """An ignorant one, which changes nothing until it is filled in or trained. A single table becomes a set."""

    def change(pieces: _Pieces) -> None:
        pieces.fuse()
        pieces.grids.append(pieces.blank(tuple(dict.fromkeys(axes))))

    return _reshaped(model, change)


def remove_rule_base(model: RuleModel, part: int) -> RuleModel:
    if not isinstance(model.base, RuleSet) or part < 1 or len(model.base.parts) < 3:
        raise GridwhyError("The last rule base can't be removed. Add another first.")
    return _reshaped(model, lambda pieces: pieces.grids.__delitem__(part))


def add_grade(model: RuleModel, name: str, utility: float | None = None) -> RuleModel:
    """No rule believes in it yet."""
    base, count = model.base, len(model.base.grades)
    _check_new(name, base.grades)
    if base.ordered and (utility is None or utility in base.utilities):
        raise GridwhyError("Give the grade a utility of its own: the score when all belief is in it.")
    utilities = [*base.utilities, utility if base.ordered and utility is not None else count]
    at = sorted(utilities).index(utilities[-1])

    def grown(values: Sequence[float | None], new: float | None) -> tuple:
        return (*values[:at], new, *values[at:])

    def changed(own: RuleBase) -> RuleBase:
        written = tuple(replace(rule, beliefs=grown(rule.beliefs, 0.0)) for rule in own.written)
        grades, beliefs = (*own.grades[:at], name, *own.grades[at:]), np.insert(own.beliefs, at, 0, axis=1)
        return replace(own, grades=grades, utilities=tuple(sorted(utilities)), beliefs=beliefs, written=written)

    bounds = tuple(RuleBounds(b.rule, grown(b.low, None), grown(b.high, None)) for b in model.constraints.bounds)
    constraints = replace(model.constraints, bounds=bounds)
    return with_rules(model, changed(base), changed(model.expert), constraints, model.threshold)


def remove_grade(model: RuleModel, at: int) -> RuleModel:
    """In a single table its belief becomes unassigned. In a set, the other grades share it as they stand."""
    order = [other for other in range(len(model.base.grades)) if other != at]
    if len(order) < 2:
        raise GridwhyError("The rules need two or more grades. Add another first.")

    def changed(own: RuleBase) -> RuleBase:
        kept = with_grades(own, model.constraints, order)[0]
        if not isinstance(own, RuleSet):
            return kept
        left = kept.beliefs.sum(axis=1) + np.maximum(1 - own.beliefs.sum(axis=1), 0).round(9)
        return replace(kept, beliefs=kept.beliefs / np.maximum(left, 1e-300)[:, None])

    constraints = with_grades(model.base, model.constraints, order)[1]
    if isinstance(model.base, RuleSet):
        constraints = replace(constraints, bounds=())
    return with_rules(model, changed(model.base), changed(model.expert), constraints, model.threshold)


def _check_new(name: str, taken: Sequence[str]) -> None:
    limits.LABEL.check(len(name), "The name")
    if not fold(name) or fold(name) in map(fold, taken):
        raise GridwhyError(f"The name {name!r} is blank or taken. Choose another.")
