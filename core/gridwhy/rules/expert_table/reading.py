"""From an expert table to a model."""

from collections.abc import Sequence
from math import isinf, isnan
from pathlib import Path

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files import bundles, cells
from gridwhy.files.export import plain_text
from gridwhy.files.tables import Table, fold, read_table
from gridwhy.files.text import read_bytes
from gridwhy.rules import sparse, table_settings
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import TOLERANCE, RuleBase
from gridwhy.rules.constraints import Constraints, RuleBounds
from gridwhy.rules.expert_table.headings import CLASS, FIRED, FREE, INPUT
from gridwhy.rules.expert_table.inputs import input_columns, read_input
from gridwhy.rules.expert_table.values import constant, exact_numbers
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets import table as set_table
from gridwhy.rules.table_settings import Listed
from gridwhy.rules.written import WrittenRule, decided

ROUNDING = 0.002  # beliefs that sum to this much over 1 were rounded, and are scaled back
_YES, _NO = ("yes", "y", "true", "1", "1.0", "x"), ("", "no", "n", "false", "0", "0.0")


def read_model(path: Path | str) -> RuleModel:
    """A model from a model file or from an expert table."""
    data = read_bytes(path)
    if bundles.is_bundle(data):
        return bundles.unpack(data, "rules", RuleModel, Path(path).name)
    return from_table(read_table(path, expect=("weight",)))


def read_rules(path: Path | str) -> RuleBase:
    """The rule base in an expert table or a model file."""
    return read_model(path).base


def from_table(table: Table) -> RuleModel:
    limits.RULES.check(len(table), table.name)
    headings, utilities, ordered = _grades(table)
    grades = tuple(plain_text(heading.rpartition("=")[0]) for heading in headings)
    fused, listed = set_table.is_set(table), Listed(table)
    columns = ["input 1"] if fused else input_columns(table, headings, grades)
    rows = _rule_rows(table, columns, headings)
    base: RuleBase
    if fused:
        beliefs, weights = _beliefs(table, headings, rows), _weights(table, rows)
        base, numbers = set_table.read_set(table, rows, listed, (grades, utilities, ordered), beliefs, weights)
        places = [np.array([number]) for number in numbers]
    else:
        attributes, spans = zip(*(read_input(table, column, rows) for column in columns), strict=True)
        beliefs, weights = _beliefs(table, headings, rows), _weights(table, rows)
        rules = [
            WrittenRule(own, tuple(belief), weight)
            for own, belief, weight in zip(zip(*spans, strict=True), beliefs.tolist(), weights.tolist(), strict=True)
        ]
        _check_repeats(table, rows, attributes, rules)
        try:
            base = sparse.build(attributes, grades, utilities, rules, ordered)
        except GridwhyError as error:
            raise error.about(table.name) from None
        places = decided(rules, base.shape)
    locks, threshold = _locks(table)[rows], constant(table, "threshold")
    low, high = (_bounds(table, listed, grades, end)[rows] for end in ("min", "max"))
    fired = None
    if table.find(FIRED):
        fired = np.zeros(len(base), dtype=np.int64)
        for own, count in zip(places, np.nan_to_num(table.numbers(FIRED)[rows]).clip(0, 1e15), strict=True):
            fired[own] = count
    try:
        model = RuleModel(base, base, _constraints(base, places, locks, low, high), threshold, fired=fired)
        return table_settings.applied(model, listed)
    except GridwhyError as error:
        raise (error if str(error).startswith(table.name) else error.about(table.name)) from None


def _constraints(base: RuleBase, places: list[Array], locks: Array, low: Array, high: Array) -> Constraints:
    """A lock holds wherever its rule decides; bounds hold where it decides alone."""

    def ends(given: Array, blank: float) -> tuple[float | None, ...]:
        return tuple(None if isinf(end) else blank if isnan(end) else end for end in given.tolist())

    alone = np.bincount(np.concatenate(places), minlength=len(base)) == 1
    locked = {rule for row in np.flatnonzero(locks) for rule in places[row].tolist()}
    bounds = [
        RuleBounds(rule, ends(low[row], 0.0), ends(high[row], 1.0))
        for row in np.flatnonzero(~np.isnan(np.hstack([low, high])).all(axis=1))
        for rule in places[row][alone[places[row]]].tolist()
    ]
    return Constraints(locked=tuple(sorted(locked)), bounds=tuple(sorted(bounds, key=lambda own: own.rule)))


def _grades(table: Table) -> tuple[list[str], tuple[float, ...], bool]:
    """The grades' columns, lowest utility first; their utilities; and whether they have an order."""
    headings = [column for column in table.columns if "=" in plain_text(column)[1:] and not column.startswith(INPUT)]
    if len(headings) < 2:
        raise GridwhyError(
            f"{table.name}: an expert table needs two or more grade columns, headed NAME=UTILITY, such as 'high=1'."
        )
    texts = [heading.rpartition("=")[2].strip() for heading in headings]
    if all(fold(text) == CLASS for text in texts):
        return headings, tuple(range(len(headings))), False
    utilities = []
    for heading, text in zip(headings, texts, strict=True):
        try:
            utilities.append(cells.number(text, {"," if "," in text else "."}))
        except ValueError:
            raise GridwhyError(f"{table.name}, column {heading!r}: the utility after '=' must be a number.") from None
    order = np.argsort(utilities, kind="stable")
    return [headings[at] for at in order], tuple(utilities[at] for at in order), True


def _rule_rows(table: Table, columns: list[str], headings: list[str]) -> list[int]:
    """All rows but those that only carry on a list of reference values."""
    given = zip(*map(table.texts, columns + headings), strict=True)
    rows = [row for row, texts in enumerate(given) if any(texts)]
    if not rows:
        raise GridwhyError(f"{table.name}: it holds no rule. Add a row with its beliefs.")
    return rows


def _check_repeats(table: Table, rows: list[int], attributes: Sequence[Attribute], rules: list[WrittenRule]) -> None:
    seen = set()
    for row, rule in zip(rows, rules, strict=True):
        if rule.ends in seen:
            pairs = zip(attributes, rule.spans, strict=True)
            condition = " and ".join(f"{attribute.name} {attribute.within(span) or 'any'}" for attribute, span in pairs)
            raise GridwhyError(f"{table.place(row)}: the rule for {condition} is repeated. Keep one.")
        seen.add(rule.ends)


def _beliefs(table: Table, headings: list[str], rows: list[int]) -> Array:
    written = np.column_stack([exact_numbers(table, heading) for heading in headings])[rows]
    beliefs = np.nan_to_num(written)
    sums = beliefs.sum(axis=1)
    for wrong, remedy in (
        ((beliefs < 0).any(axis=1), "a belief is negative. Give each a value from 0 to 1."),
        (sums > 1 + ROUNDING, "the beliefs sum to {:g}. Make them sum to 1."),
        (np.isnan(written).any(axis=1) & (sums < 1 - ROUNDING), "a belief is missing. Fill it in, with 0 for none."),
    ):
        if wrong.any():
            raise GridwhyError(f"{table.place(rows[wrong.argmax()])}: {remedy.format(sums[wrong.argmax()])}")
    return beliefs / np.where(sums > 1 + TOLERANCE, sums, 1)[:, None]


def _weights(table: Table, rows: list[int]) -> Array:
    column = table.find("weight") or table.find("rule weight")
    weights = np.ones(len(rows)) if column is None else exact_numbers(table, column)[rows]
    if not (weights > 0).all():
        raise GridwhyError(f"{table.place(rows[(weights > 0).argmin()])}: the rule's weight must be a number above 0.")
    return weights


def _locks(table: Table) -> Array:
    marks = [fold(text) for text in table.texts("locked")] if table.find("locked") else [""] * len(table)
    for row, mark in enumerate(marks):
        if mark not in _YES + _NO:
            raise GridwhyError(f"{table.place(row)}, column 'locked': write yes, or leave the cell empty.")
    return np.isin(marks, _YES)


def _bounds(table: Table, listed: Listed, grades: tuple[str, ...], end: str) -> Array:
    """NaN where a cell is blank, and infinite where it leaves the bound to the freedom."""
    ends = np.full((len(table), len(grades)), np.nan)
    for at, grade in enumerate(grades):
        column = table.find(f"{grade} {end}") or table.find(f"'{grade} {end}")
        for row, text in enumerate(table.texts(column) if column else ()):
            if text not in cells.MISSING:
                ends[row, at] = np.inf if fold(text) == FREE else listed.read(text, row)
    return ends
