"""What a model keeps when its rules are replaced by others: all that still applies, matched by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.categories import UNKNOWN, category_codes
from gridwhy.rules.constraints import Constraints, RuleBounds
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet


def carried_cases(cases: Cases | None, old: RuleBase, new: RuleBase, *, lacking: bool = False) -> Cases | None:
    """The cases as the new rules count inputs, categories and classes; None if those need what the cases lack.

    With `lacking`, a set's new inputs are missing from each case instead.
    """
    places = {attribute.name: at for at, attribute in enumerate(old.attributes)}
    added = any(each.name not in places for each in new.attributes)
    if cases is None or old.ordered != new.ordered or (added and not (lacking and isinstance(new, RuleSet))):
        return None
    if _coding(old) == _coding(new) and (isinstance(new, RuleSet) or cases.complete.all()):
        return cases
    inputs = np.column_stack([cases.inputs, np.full(len(cases), np.nan)])
    inputs = inputs[:, [places.get(attribute.name, -1) for attribute in new.attributes]]
    for values, now in zip(inputs.T, new.attributes, strict=True):
        was = old.attributes[places[now.name]] if now.name in places else now
        if (was.scale == "category") != (now.scale == "category"):
            return None
        if now.scale == "category" and was.labels != now.labels:
            known = ~np.isnan(values)
            values[known] = np.append(category_codes(now.labels, was.labels), UNKNOWN)[values[known].astype(int)]
    targets = cases.targets
    if not new.ordered:
        targets = category_codes(new.grades, old.grades)[targets.astype(int)]
    kept = (new.ordered | (targets >= 0)) & (isinstance(new, RuleSet) | ~np.isnan(inputs).any(axis=1))
    return replace(cases, inputs=inputs, targets=np.nan_to_num(targets)).take(kept) if kept.any() else None


def _coding(base: RuleBase) -> tuple[Any, ...]:
    inputs = [(each.name, each.scale == "category" and each.labels) for each in base.attributes]
    return inputs, base.ordered or base.grades


def with_grades(base: RuleBase, constraints: Constraints, order: Sequence[int]) -> tuple[RuleBase, Constraints]:
    """With these of its grades, in this order. The belief in one that is left out becomes unassigned."""

    def picked(values: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(values[at] for at in order)

    changed = replace(
        base,
        grades=picked(base.grades),
        utilities=picked(base.utilities) if base.ordered else tuple(range(len(order))),
        beliefs=base.beliefs[:, order],
        written=tuple(replace(rule, beliefs=picked(rule.beliefs)) for rule in base.written),
    )
    bounds = tuple(RuleBounds(own.rule, picked(own.low), picked(own.high)) for own in constraints.bounds)
    return changed, replace(constraints, bounds=bounds)


def with_rules(
    model: RuleModel, base: RuleBase, expert: RuleBase, constraints: Constraints, threshold: float | None
) -> RuleModel:
    """The model with other rules. It keeps its cases, its known ranges and its confidence, but not its training run."""
    training, held_out = (carried_cases(cases, model.base, base) for cases in (model.training, model.held_out))
    ranges = None
    if model.ranges is not None:
        known = {attribute.name: ends for attribute, ends in zip(model.base.attributes, model.ranges, strict=True)}
        ranges = np.array([known.get(a.name, (a.references[0], a.references[-1])) for a in base.attributes])
    fired = None if training is None else base.fire_counts(training.inputs)
    carried = RuleModel(base, expert, constraints, threshold, model.verdicts, model.target, model.drafted)
    carried = replace(carried, simulated=model.simulated, training=training, held_out=held_out, fired=fired)
    clash = model.most_clash if isinstance(base, RuleSet) else None
    carried = replace(
        carried, ranges=ranges, tuned=model.tuned, margin=model.margin, most_clash=clash, earned=model.earned
    )
    return with_confidence_of(carried, model)


def with_confidence_of(model: RuleModel, other: RuleModel) -> RuleModel:
    """A verdict that the other did not have is not proven."""
    if other.confidence is None or (model.base.ordered and model.threshold is None and len(model.base.grades) > 2):
        return replace(model, confidence=None)
    if model.base.ordered and len(model.judge.names) == len(other.judge.names):
        return replace(model, confidence=other.confidence)
    proven = dict(zip(other.judge.names, other.confidence.proven, strict=True))
    own = tuple(proven.get(name, False) for name in model.judge.names)
    return replace(model, confidence=replace(other.confidence, proven=own))
