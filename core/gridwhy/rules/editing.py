"""An expert's changes to a model: checking them, making them, and seeing what they do."""

from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules.base import TOLERANCE, Attribute, RuleBase
from gridwhy.rules.constraints import RuleBounds, has_dip
from gridwhy.rules.model import RuleModel

SUM_TOLERANCE = 0.0051  # typed beliefs are rounded; within this of 1 they are scaled to sum to 1


@dataclass(frozen=True)
class RuleEdit:
    """One rule as the expert wants it. It becomes the expert's value too, so later training starts from it."""

    rule: int
    beliefs: tuple[float, ...]
    weight: float
    locked: bool = False
    low: tuple[float, ...] = ()  # its own bounds; none leaves them to the model's freedom
    high: tuple[float, ...] = ()
    incomplete: bool = False  # whether belief is left unassigned on purpose


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    message: str


@dataclass(frozen=True, eq=False)
class Effect:
    """What a change does to the verdicts on the model's cases. The arrays hold case numbers."""

    fixed: Array
    broken: Array
    error_before: float
    error_after: float


def current(model: RuleModel, rule: int) -> RuleEdit:
    """The edit that would change nothing."""
    own = next((own for own in model.constraints.bounds if own.rule == rule), RuleBounds(rule, (), ()))
    beliefs, weight = tuple(model.base.beliefs[rule].tolist()), float(model.base.rule_weights[rule])
    return RuleEdit(
        rule, beliefs, weight, rule in model.constraints.locked, own.low, own.high, sum(beliefs) < 1 - SUM_TOLERANCE
    )


def check(model: RuleModel, edit: RuleEdit) -> tuple[Check, ...]:
    """The edit's sum, shape, bounds and weight. It can be made when all pass."""
    base = model.base
    if not 0 <= edit.rule < len(base) or len(edit.beliefs) != len(base.grades):
        raise GridwhyError("That edit is not for this rule base.")
    if len(edit.low) != len(edit.high) or len(edit.low) not in (0, len(base.grades)):
        raise GridwhyError("Give a lower and an upper bound for each grade, or none.")
    weight = Check("Weight", 1e-9 <= edit.weight <= 1e9, "It must be above 0.")
    return _sum(edit), _shape(base, edit), _bounds(model, edit), weight


def _sum(edit: RuleEdit) -> Check:
    total = sum(edit.beliefs)
    if abs(total - 1) <= SUM_TOLERANCE:
        return Check("Sum", True, "The beliefs sum to 1.")
    if total > 1:
        return Check("Sum", False, f"The beliefs sum to {total:.4g}. Take away {total - 1:.3g}.")
    if edit.incomplete:
        return Check("Sum", True, f"The beliefs sum to {total:.4g}, and the rest is left unassigned.")
    return Check("Sum", False, f"The beliefs sum to {total:.4g}. Add {1 - total:.3g}, or leave the rest unassigned.")


def _shape(base: RuleBase, edit: RuleEdit) -> Check:
    if not base.ordered:
        return Check("Shape", True, "Classes have no order, so any shape will do.")
    for end in range(2, len(edit.beliefs)):
        if has_dip(np.array(edit.beliefs[: end + 1])):
            return Check("Shape", False, f"The beliefs dip at {base.grades[end - 1]}. Give them one peak.")
    return Check("Shape", True, "The beliefs have one peak.")


def _bounds(model: RuleModel, edit: RuleEdit) -> Check:
    base, freedom = model.base, model.constraints.freedom
    lows, highs = edit.low or [0.0] * len(base.grades), edit.high or [1.0] * len(base.grades)
    for grade, low, belief, high in zip(base.grades, lows, edit.beliefs, highs, strict=True):
        if not 0 <= low <= high <= 1:
            return Check("Bounds", False, f"The bounds on {grade} must be in order, and within 0 to 1.")
        if not low <= belief <= high:
            return Check("Bounds", False, f"The belief in {grade} must lie within {low:g} to {high:g}.")
    if not edit.low and np.abs(edit.beliefs - model.expert.beliefs[edit.rule]).max() > freedom + SUM_TOLERANCE:
        return Check("Bounds", True, f"This goes past the freedom of {freedom:g}, so the bounds move with it.")
    return Check("Bounds", True, "Every belief is within its bounds.")


def edit_rule(model: RuleModel, edit: RuleEdit) -> RuleModel:
    for failed in (each for each in check(model, edit) if not each.passed):
        raise GridwhyError(f"Rule R{edit.rule + 1}, {failed.name.lower()}: {failed.message}")
    beliefs = np.array(edit.beliefs)
    if TOLERANCE < abs(beliefs.sum() - 1) <= SUM_TOLERANCE:
        beliefs /= beliefs.sum()

    def changed(base: RuleBase) -> RuleBase:
        rows, weights = base.beliefs.copy(), base.rule_weights.copy()
        rows[edit.rule], weights[edit.rule] = beliefs, edit.weight
        return replace(base, beliefs=rows, rule_weights=weights)

    bounds = [own for own in model.constraints.bounds if own.rule != edit.rule]
    if edit.low:
        low, high = np.minimum(edit.low, beliefs), np.maximum(edit.high, beliefs)
        bounds.append(RuleBounds(edit.rule, tuple(low.tolist()), tuple(high.tolist())))
    locked = set(model.constraints.locked) - {edit.rule} | ({edit.rule} if edit.locked else set())
    constraints = replace(
        model.constraints, locked=tuple(sorted(locked)), bounds=tuple(sorted(bounds, key=lambda b: b.rule))
    )
    return replace(model, base=changed(model.base), expert=changed(model.expert), constraints=constraints)


def edit_attribute(model: RuleModel, index: int, attribute: Attribute) -> RuleModel:
    """New reference values, names and weight for one attribute. The count of values, and so of rules, stays."""
    if not 0 <= index < len(model.base.attributes) or len(attribute.references) != model.base.shape[index]:
        raise GridwhyError("To add or remove a reference value, export the table, change it and import it.")

    def changed(base: RuleBase) -> RuleBase:
        return replace(base, attributes=(*base.attributes[:index], attribute, *base.attributes[index + 1 :]))

    base = changed(model.base)
    fired = model.fired if model.training is None else base.fire_counts(model.training.inputs)
    return replace(model, base=base, expert=changed(model.expert), fired=fired)


def effect(before: RuleModel, after: RuleModel) -> Effect | None:
    """None when there are no cases to try the change on."""
    cases = after.evidence
    if cases is None or len(before.base.attributes) != len(after.base.attributes):
        return None
    was, now = (each.judge.classify(cases.inputs) == each.judge.expected(cases.targets) for each in (before, after))
    return Effect(
        np.flatnonzero(now & ~was), np.flatnonzero(was & ~now), cases.error(before.base), cases.error(after.base)
    )


def differences(before: RuleModel, after: RuleModel) -> list[tuple[str, str, str]]:
    """Each thing that differs between two versions: what it is, what it was and what it is now."""
    if (before.base.shape, before.base.grades) != (after.base.shape, after.base.grades):
        return [("Rules", _facts(before, 3)["Rules"], _facts(after, 3)["Rules"])]
    found: dict[str, tuple[str, str, str]] = {}
    for digits in (3, 9):  # more digits only for what looks the same in few
        old, new = _facts(before, digits), _facts(after, digits)
        for name in old | new:
            if old.get(name) != new.get(name):
                found.setdefault(name, (name, old.get(name, "none"), new.get(name, "none")))
    return list(found.values())


def _facts(model: RuleModel, digits: int) -> dict[str, str]:
    def figures(values: Array | tuple[float, ...]) -> str:
        return ", ".join(f"{round(value, digits):.12g}" for value in values)

    base = model.base
    facts = {
        "Rules": f"{' × '.join(map(str, base.shape))}, with grades {', '.join(base.grades)}",
        "Utilities": figures(base.utilities),
        "Threshold": "none" if model.threshold is None else f"{model.threshold:.12g}",
        "Freedom": f"{model.constraints.freedom:.12g}",
    }
    for attribute in base.attributes:
        facts[f"{attribute.name}: reference values"] = ", ".join(
            f"{value:.{digits + 1}g}" for value in attribute.references
        )
        facts[f"{attribute.name}: names"] = ", ".join(attribute.labels) or "none"
        facts[f"{attribute.name}: weight"] = figures((attribute.weight,))
    for rule, (beliefs, weight) in enumerate(zip(base.beliefs.tolist(), base.rule_weights.tolist(), strict=True)):
        facts[f"R{rule + 1}: beliefs"], facts[f"R{rule + 1}: weight"] = figures(beliefs), figures((weight,))
    facts |= {f"R{rule + 1}: lock": "locked" for rule in model.constraints.locked}
    return facts | {
        f"R{b.rule + 1}: bounds": f"{figures(b.low)} to {figures(b.high)}" for b in model.constraints.bounds
    }
