"""Sparse rule bases: conditions with "any" and ranges, and combinations that no one wrote."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import floor, inf, isfinite, log10, prod
from typing import Any

import numpy as np

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import fold, tidy
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.written import Span, WrittenRule, spread

EDGE_DIGITS = 3  # a range stops within a thousandth of the gap to the nearest other value
_ANY = ("", "any", "all", "*", "-", "--", "–", "—", "n/a", "ns")
_OPEN = re.compile(r"(<=|>=|<|>|≤|≥)\s*(.+)")
_BETWEEN = (re.compile(r"(.+?)\s*(?:\.{2,3}|\sto\s|[–—~])\s*(.+)"), re.compile(r"(.*?\d)\s*-\s*(.+)"))


@dataclass(frozen=True)
class Condition:
    """What one cell asks of its input."""

    low: float = -inf
    high: float = inf
    strict: bool = False  # its one finite end is left out


def is_any(text: str) -> bool:
    return tidy(text).casefold() in _ANY


def read_condition(text: str, number: Callable[[str], float]) -> Condition:
    """A value, "any", "2 to 5" or "> 5". `number` reads one value, or raises a ValueError that says what is wrong."""
    text = tidy(text)
    if is_any(text):
        return Condition()
    try:
        return Condition(number(text), number(text))
    except ValueError:
        if match := _OPEN.fullmatch(text):
            value, strict = number(match[2]), match[1] in ("<", ">")
            return Condition(-inf, value, strict) if match[1][0] in "<≤" else Condition(value, inf, strict)
        match = _BETWEEN[0].fullmatch(text) or _BETWEEN[1].fullmatch(text)
        if match is None:
            raise
    low, high = number(match[1]), number(match[2])
    if low > high:
        raise ValueError("runs backwards. Put the lower end first")
    return Condition(low, high)


def references_for(conditions: Iterable[Condition]) -> tuple[float, ...]:
    """Every value named, and one a hair from each end of a range, so that the range stops where it says."""
    distinct = set(conditions)
    named = sorted({end for each in distinct for end in (each.low, each.high) if isfinite(end)})
    edges = set()
    for each in distinct:
        for end, outward in ((each.low, -1), (each.high, 1)):
            if each.low < each.high and isfinite(end):
                gap = min((abs(end - other) for other in named if other != end), default=abs(end) or 1.0)
                hair = 10.0 ** (floor(log10(gap)) - EDGE_DIGITS)
                edges.add(float(f"{end + hair * (-outward if each.strict else outward):.15g}"))
    return tuple(sorted({*named, *edges}))


def span_of(condition: Condition, attribute: Attribute) -> Span:
    values = attribute.references
    after, before = (bisect_right, bisect_left) if condition.strict else (bisect_left, bisect_right)
    first = after(values, condition.low) if isfinite(condition.low) else -1
    last = before(values, condition.high) - 1 if isfinite(condition.high) else len(values)
    if max(first, 0) > min(last, len(values) - 1):
        raise GridwhyError(f"{attribute.name}: this rule covers none of its reference values. Add one that it covers.")
    outside = first > 0 if isfinite(condition.low) else last < len(values) - 1
    return Span(first, last, condition.strict and outside)


def condition_of(span: Span, attribute: Attribute) -> Condition:
    values = attribute.references
    low = values[span.first - span.strict] if span.first >= 0 else -inf
    high = values[span.last + span.strict] if span.last < len(values) else inf
    return Condition(low, high, span.strict)


def cell_of(condition: Condition) -> float | str:
    """As `read_condition` reads it."""
    low, high = (repr(end).removesuffix(".0") for end in (condition.low, condition.high))
    if condition.low == condition.high:
        return condition.low
    if isfinite(condition.low) and isfinite(condition.high):
        return f"{low} to {high}"
    if condition == Condition():
        return "any"
    equal = "" if condition.strict else "="
    return f">{equal} {low}" if isfinite(condition.low) else f"<{equal} {high}"


def build(
    attributes: Sequence[Attribute],
    grades: Sequence[str],
    utilities: Sequence[float],
    rules: Sequence[WrittenRule],
    ordered: bool,
) -> RuleBase:
    """The rule base of these rules. One rule for each combination makes a full table, which needs no other form."""
    shape = [len(attribute.references) for attribute in attributes]
    sizes = " × ".join(f"{size} of {attribute.name}" for size, attribute in zip(shape, attributes, strict=True))
    limits.RULES.check(float(prod(shape)), f"The combinations of reference values ({sizes})")
    full = len(rules) == prod(shape) and all(rule.single for rule in rules)
    beliefs, weights = spread(rules, shape)
    written = () if full else tuple(rules)
    return RuleBase(tuple(attributes), tuple(grades), tuple(utilities), beliefs, weights, ordered, written)


def sparse_rules(
    attributes: Sequence[Attribute], grades: Sequence[str] | Mapping[str, float], rules: Iterable[Sequence[Any]]
) -> RuleBase:
    """A rule base written in code. `grades` are classes, or names with their utilities.

    A rule is a cell for each attribute, then its beliefs by grade: `("large", "30 to 60", {"fault": 0.9})`.
    A cell may use the names of reference values.
    """
    written: dict[Any, WrittenRule] = {}
    for count, (*given, beliefs) in enumerate(rules, start=1):
        try:
            if len(given) != len(attributes) or not set(beliefs) <= set(grades):
                raise ValueError(f"give a cell for each attribute, then beliefs in {', '.join(grades)}")
            spans = tuple(
                span_of(read_condition(str(cell), partial(named_value, attribute, float)), attribute)
                for cell, attribute in zip(given, attributes, strict=True)
            )
            rule = WrittenRule(spans, tuple(float(beliefs.get(grade, 0)) for grade in grades))
            if written.setdefault(rule.ends, rule) is not rule:
                raise ValueError("it is repeated")
        except ValueError as why:
            raise GridwhyError(f"Rule {count} {tuple(given)}: {why}") from None
    if not written:
        raise GridwhyError("A rule base needs at least one rule.")
    utilities = list(grades.values()) if isinstance(grades, Mapping) else range(len(grades))
    return build(attributes, list(grades), utilities, list(written.values()), isinstance(grades, Mapping))


def named_value(attribute: Attribute, number: Callable[[str], float], text: str) -> float:
    """The reference value of that name, or else the number."""
    names = [fold(label) for label in attribute.labels]
    return attribute.references[names.index(fold(text))] if fold(text) in names else number(text)


def as_written(base: RuleBase, apart: Iterable[int] = ()) -> list[WrittenRule]:
    """Rules that give this base again: those written, and one for each combination that has changed or is `apart`."""
    own: Iterable[int] = range(len(base))
    if base.written:
        beliefs, weights = spread(base.written, base.shape)
        changed = (beliefs != base.beliefs).any(axis=1) | (weights != base.rule_weights)
        own = sorted({*np.flatnonzero(changed).tolist(), *apart})
    rules = {rule.ends: rule for rule in base.written}
    for rule in (single_rule(base, combination) for combination in own):
        rules[rule.ends] = rule
    return list(rules.values())


def single_rule(base: RuleBase, combination: int) -> WrittenRule:
    spans = tuple(Span(at, at) for at in base.position(combination))
    return WrittenRule(spans, tuple(base.beliefs[combination].tolist()), float(base.rule_weights[combination]))


def rewrite(base: RuleBase, rule: WrittenRule) -> RuleBase:
    """The sparse base with this rule in place of the one for the same condition, or added. The rest stays as it is."""
    rules = {each.ends: each for each in base.written} | {rule.ends: rule}
    changed = replace(base, written=tuple(rules.values()))
    own = changed.decided[list(rules).index(rule.ends)]
    beliefs, weights = base.beliefs.copy(), base.rule_weights.copy()
    beliefs[own], weights[own] = (values[own] for values in spread(changed.written, base.shape))
    return replace(changed, beliefs=beliefs, rule_weights=weights)
