"""An expert's changes to a model: checking them, making them, and seeing what they do."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules import sparse
from gridwhy.rules.attribute import LEAST_WEIGHT, MOST_WEIGHT, Attribute
from gridwhy.rules.base import TOLERANCE, RuleBase
from gridwhy.rules.carrying import carried_cases, with_confidence_of
from gridwhy.rules.constraints import RuleBounds, has_dip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet

SUM_TOLERANCE = 0.0051  # typed beliefs are rounded; within this of 1 they are scaled to sum to 1


@dataclass(frozen=True)
class RuleEdit:
    """One rule as the expert wants it. What is changed becomes the expert's value, which training starts from."""

    rule: int
    beliefs: tuple[float, ...]
    weight: float
    locked: bool = False
    low: tuple[float | None, ...] = ()  # its own bounds; None, or none at all, leaves one to the model's freedom
    high: tuple[float | None, ...] = ()
    incomplete: bool = False  # whether belief is left unassigned on purpose


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    message: str


@dataclass(frozen=True, eq=False)
class Effect:
    """What a change does to the verdicts on the model's cases. The arrays hold case numbers."""

    groups: dict[str, Array]  # the cases fixed first; then those broken or, with a threshold, missed and false alarms
    error_before: float
    error_after: float

    @property
    def fixed(self) -> Array:
        return self.groups["fixed"]

    @property
    def broken(self) -> Array:
        return np.sort(np.concatenate(list(self.groups.values())[1:]))


def current(model: RuleModel, rule: int) -> RuleEdit:
    """The edit that would change nothing."""
    own = next((own for own in model.constraints.bounds if own.rule == rule), RuleBounds(rule, (), ()))
    beliefs, weight = tuple(model.base.beliefs[rule].tolist()), float(model.base.rule_weights[rule])
    incomplete = 0 < sum(beliefs) < 1 - SUM_TOLERANCE
    return RuleEdit(rule, beliefs, weight, rule in model.constraints.locked, own.low, own.high, incomplete)


def check(model: RuleModel, edit: RuleEdit) -> tuple[Check, ...]:
    """The edit's sum, shape, bounds and weight. It can be made when all pass."""
    base = model.base
    if not 0 <= edit.rule < len(base) or len(edit.beliefs) != len(base.grades):
        raise GridwhyError("That edit is not for this rule base.")
    if len(edit.low) != len(edit.high) or len(edit.low) not in (0, len(base.grades)):
        raise GridwhyError("Give a lower and an upper bound for each grade, or none.")
    weight = Check("Weight", LEAST_WEIGHT <= edit.weight <= MOST_WEIGHT, "It must be above 0.")
    return _sum(edit), _shape(model, edit), _bounds(model, edit), weight


def anchor(model: RuleModel, edit: RuleEdit) -> tuple[float, ...]:
    """The expert's beliefs once the edit is made: the edit's, unless it leaves the beliefs as they are."""
    kept = edit.beliefs == tuple(model.base.beliefs[edit.rule].tolist())
    return tuple(model.expert.beliefs[edit.rule].tolist()) if kept else edit.beliefs


def _sum(edit: RuleEdit) -> Check:
    total = sum(edit.beliefs)
    if abs(total - 1) <= SUM_TOLERANCE:
        return Check("Sum", True, "The beliefs sum to 1.")
    if total > 1:
        return Check("Sum", False, f"The beliefs sum to {total:.4g}. Take away {total - 1:.3g}.")
    if not any(edit.beliefs):
        return Check("Sum", True, "This rule says nothing yet.")
    if edit.incomplete:
        return Check("Sum", True, f"The beliefs sum to {total:.4g}, and the rest is left unassigned.")
    return Check("Sum", False, f"The beliefs sum to {total:.4g}. Add {1 - total:.3g}, or leave the rest unassigned.")


def _shape(model: RuleModel, edit: RuleEdit) -> Check:
    base = model.base
    if isinstance(base, RuleSet):
        return Check("Shape", True, "This rule is one piece of evidence among others, so any shape will do.")
    if not base.ordered:
        return Check("Shape", True, "Classes have no order, so any shape will do.")
    for end in range(2, len(edit.beliefs)):
        if has_dip(np.array(anchor(model, edit)[: end + 1])):
            return Check("Shape", False, f"The beliefs dip at {base.grades[end - 1]}. Give them one peak.")
    return Check("Shape", True, "The beliefs have one peak.")


def _bounds(model: RuleModel, edit: RuleEdit) -> Check:
    base, freedom, blank = model.base, model.constraints.freedom, [None] * len(model.base.grades)
    columns = (base.grades, edit.low or blank, edit.beliefs, anchor(model, edit), edit.high or blank)
    beyond = False
    for at, (grade, lowest, belief, expert, highest) in enumerate(zip(*columns, strict=True)):
        low, high = 0 if lowest is None else lowest, 1 if highest is None else highest
        if not 0 <= low <= high <= 1:
            return Check("Bounds", False, f"The bounds on {grade} must be in order, and within 0 to 1.")
        if not low <= belief <= high:
            return Check("Bounds", False, f"The belief in {grade} must lie within {low:g} to {high:g}.")
        if not low <= expert <= high:
            return Check("Bounds", False, f"The bounds on {grade} must also hold the expert's belief, {expert:.3g}.")
        step = belief - model.expert.beliefs[edit.rule, at]
        beyond |= abs(step) > freedom + SUM_TOLERANCE and (highest if step > 0 else lowest) is None
    if beyond and anchor(model, edit) != edit.beliefs:
        return Check("Bounds", True, f"Training took it past the present freedom of {freedom:g}. Train again.")
    if beyond and model.expert.beliefs[edit.rule].any():
        return Check("Bounds", True, f"This goes past the freedom of {freedom:g}, so the bounds move with it.")
    return Check("Bounds", True, "Every belief is within its bounds.")


def _typed_beliefs(model: RuleModel, edit: RuleEdit, name: str) -> Array:
    for failed in (each for each in check(model, edit) if not each.passed):
        raise GridwhyError(f"{name}, {failed.name.lower()}: {failed.message}")
    beliefs = np.array(edit.beliefs)
    return beliefs / beliefs.sum() if TOLERANCE < abs(beliefs.sum() - 1) <= SUM_TOLERANCE else beliefs


def edit_rule(model: RuleModel, edit: RuleEdit) -> RuleModel:
    beliefs = _typed_beliefs(model, edit, f"The rule “{model.base.rule_name(edit.rule)}”")
    was = current(model, edit.rule)

    def changed(base: RuleBase) -> RuleBase:
        rows, weights = base.beliefs.copy(), base.rule_weights.copy()
        if edit.beliefs != was.beliefs:
            rows[edit.rule] = beliefs
        if edit.weight != was.weight:
            weights[edit.rule] = edit.weight
        return replace(base, beliefs=rows, rule_weights=weights)

    def holding(ends: tuple[float | None, ...], further: Callable[[float, float], float]) -> tuple[float | None, ...]:
        return tuple(
            None if end is None else further(end, own) for end, own in zip(ends, beliefs.tolist(), strict=True)
        )

    bounds = [own for own in model.constraints.bounds if own.rule != edit.rule]
    if any(end is not None for end in (*edit.low, *edit.high)):
        bounds.append(RuleBounds(edit.rule, holding(edit.low, min), holding(edit.high, max)))
    locked = set(model.constraints.locked) - {edit.rule} | ({edit.rule} if edit.locked else set())
    constraints = replace(
        model.constraints, locked=tuple(sorted(locked)), bounds=tuple(sorted(bounds, key=lambda b: b.rule))
    )
    checked = model.cross_check if (edit.beliefs, edit.weight) == (was.beliefs, was.weight) else None
    base, expert = changed(model.base), changed(model.expert)
    return replace(model, base=base, expert=expert, constraints=constraints, cross_check=checked)


def edit_written(model: RuleModel, at: int, beliefs: tuple[float, ...], weight: float, incomplete: bool) -> RuleModel:
    """Change one rule of a sparse table as it was written, and so every combination that it decides."""
    rule, plain = model.base.written[at], RuleModel(model.base, model.base)
    typed = _typed_beliefs(plain, RuleEdit(0, beliefs, weight, incomplete=incomplete), f"Written rule {at + 1}")
    if (beliefs, weight) == (rule.beliefs, rule.weight):
        return model
    rule = replace(rule, beliefs=tuple(typed.tolist()), weight=weight)
    base, expert = (sparse.rewrite(each, rule) for each in (model.base, model.expert))
    return replace(model, base=base, expert=expert, cross_check=None)


def edit_attribute(model: RuleModel, index: int, attribute: Attribute) -> RuleModel:
    """New reference values, names and weight for one input. The expert's other numbers stay as they are."""
    if not 0 <= index < len(model.base.axes) or len(attribute.references) != len(model.base.axes[index].references):
        raise GridwhyError("That edit is not for this rule base.")
    shown, own = model.base.axes[index], model.expert.axes[index]
    references = np.where(np.equal(attribute.references, shown.references), own.references, attribute.references)
    expert = replace(
        attribute,
        references=tuple(references) if (np.diff(references) > 0).all() else attribute.references,
        weight=own.weight if attribute.weight == shown.weight else attribute.weight,
    )
    base = _with_axis(model.base, index, attribute)
    fired = model.fired if model.training is None else base.fire_counts(model.training.inputs)
    if replace(attribute, labels=shown.labels) == shown:
        return replace(model, base=base, expert=_with_axis(model.expert, index, expert))
    return replace(model, base=base, expert=_with_axis(model.expert, index, expert), fired=fired, cross_check=None)


def _with_axis(base: RuleBase, index: int, attribute: Attribute) -> RuleBase:
    if isinstance(base, RuleSet) and (at := index - len(base.attributes)) >= 0:
        derived = (*base.derived[:at], replace(base.derived[at], attribute=attribute), *base.derived[at + 1 :])
        return replace(base, derived=derived)
    return replace(base, attributes=(*base.attributes[:index], attribute, *base.attributes[index + 1 :]))


def edit_settings(model: RuleModel, threshold: float | None, freedom: float) -> RuleModel:
    changed = replace(model, constraints=replace(model.constraints, freedom=freedom))
    if threshold == model.threshold:
        return changed
    return with_confidence_of(replace(changed, threshold=threshold, confidence=None), model)


def effect(before: RuleModel, after: RuleModel) -> Effect | None:
    """None when there are no cases that both can be tried on."""
    cases = after.evidence
    earlier = carried_cases(cases, after.base, before.base)
    if earlier is None and (kept := carried_cases(before.evidence, before.base, after.base)) is not None:
        cases, earlier = kept, before.evidence  # an input has been removed
    if cases is None or earlier is None or len(earlier) != len(cases):
        return None
    was, now = (
        each.judge.classify(own.inputs) == each.judge.expected(own.targets)
        for each, own in ((before, earlier), (after, cases))
    )
    flags = {"fixed": now & ~was, "broken": was & ~now}
    if after.threshold is not None:
        alarming, broken = after.judge.expected(cases.targets) == 1, flags.pop("broken")
        flags |= {"newly missed": broken & alarming, "newly a false alarm": broken & ~alarming}
    groups = {name: np.flatnonzero(own) for name, own in flags.items()}
    return Effect(groups, earlier.error(before.base), cases.error(after.base))


def differences(before: RuleModel, after: RuleModel) -> list[tuple[str, str, str]]:
    """Each thing that differs between two versions: what it is, what it was and what it is now."""
    found: dict[str, tuple[str, str, str]] = {}
    alike = before.base.layout == after.base.layout  # or else their rules no longer correspond
    names = list(map(after.base.rule_name, range(len(after.base)))) if alike else []
    for digits in (3, 9):  # more digits only for what looks the same in few
        old, new = _facts(before, digits, names), _facts(after, digits, names)
        for name in old | new:
            if old.get(name) != new.get(name):
                found.setdefault(name, (name, old.get(name, "none"), new.get(name, "none")))
    return list(found.values())


def _facts(model: RuleModel, digits: int, names: list[str]) -> dict[str, str]:
    def figures(values: Iterable[float | None]) -> str:
        return ", ".join("free" if value is None else f"{round(value, digits):.12g}" for value in values)

    base = model.base
    facts = {
        "Rules": base.size,
        "Grades": ", ".join(base.grades),
        "Threshold": "none" if model.threshold is None else f"{model.threshold:.12g}",
        "Freedom": f"{model.constraints.freedom:.12g}",
    }
    facts |= {"Utilities": figures(base.utilities)} if base.ordered else {}
    facts |= {f"Rule base on {each.name}": " × ".join(map(str, each.shape)) for each in base.lattices[1:]}
    for axis in base.axes:
        facts[f"{axis.name}: reference values"] = ", ".join(f"{value:.{digits + 1}g}" for value in axis.references)
        facts[f"{axis.name}: names"] = ", ".join(label or "–" for label in axis.labels) or "none"
        facts[f"{axis.name}: weight"], facts[f"{axis.name}: scale"] = figures((axis.weight,)), axis.scale
    if not names:
        return facts
    for rule, (beliefs, weight) in enumerate(zip(base.beliefs.tolist(), base.rule_weights.tolist(), strict=True)):
        facts[f"{names[rule]}: beliefs"], facts[f"{names[rule]}: weight"] = figures(beliefs), figures((weight,))
    facts |= {f"{names[rule]}: lock": "locked" for rule in model.constraints.locked}
    return facts | {
        f"{names[b.rule]}: bounds": f"{figures(b.low)} to {figures(b.high)}" for b in model.constraints.bounds
    }
