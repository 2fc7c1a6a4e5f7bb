"""The expert table: a rule base as people keep it in a spreadsheet, one row for each rule."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files import bundles, cells
from gridwhy.files.export import Form, table_bytes
from gridwhy.files.tables import Table, fold, read_table
from gridwhy.files.text import read_bytes
from gridwhy.rules.base import TOLERANCE, Attribute, RuleBase
from gridwhy.rules.constraints import Constraints, RuleBounds
from gridwhy.rules.model import RuleModel

ROUNDING = 0.002  # beliefs that sum to this much over 1 were rounded, and are scaled back
CLASS = "class"  # in place of a utility, for grades with no order
_REMARKS = ("rule", "rule no", "rule number", "rule id", "id", "no", "#", "note", "notes", "comment", "comments")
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
    grades = tuple(_name(heading.rpartition("=")[0]) for heading in headings)
    columns = _attribute_columns(table, headings, grades)
    values = [table.complete(column) for column in columns]
    attributes = tuple(_attribute(table, column, value) for column, value in zip(columns, values, strict=True))
    rows = _row_of_each_rule(table, attributes, values)
    beliefs, weights = _beliefs(table, headings)[rows], _weights(table)[rows]
    locked = tuple(np.flatnonzero(_locks(table)[rows]).tolist())
    low, high = (_bounds(table, grades, end)[rows] for end in ("min", "max"))
    bounds = tuple(
        RuleBounds(rule, tuple(np.nan_to_num(low[rule]).tolist()), tuple(np.nan_to_num(high[rule], nan=1).tolist()))
        for rule in np.flatnonzero(np.isfinite(low).any(axis=1) | np.isfinite(high).any(axis=1)).tolist()
    )
    threshold = _constant(table, "threshold")
    try:
        base = RuleBase(attributes, grades, utilities, beliefs, weights, ordered)
        return RuleModel(base, base, Constraints(locked=locked, bounds=bounds), threshold)
    except GridwhyError as error:
        raise error.about(table.name) from None


def to_table(model: RuleModel, form: Form = "csv") -> bytes:
    """The rules that decide, with their names, locks and bounds, as `from_table` reads them."""
    base, constraints = model.base, model.constraints
    places = np.unravel_index(np.arange(len(base)), base.shape)
    columns: dict[str, Any] = {}
    for attribute, place in zip(base.attributes, places, strict=True):
        columns[attribute.title] = np.array(attribute.references)[place]
    columns["weight"] = base.rule_weights
    for grade, utility, beliefs in zip(base.grades, base.utilities, base.beliefs.T, strict=True):
        columns[f"{grade}={str(utility).removesuffix('.0') if base.ordered else CLASS}"] = beliefs
    for attribute, place in zip(base.attributes, places, strict=True):
        if attribute.labels:
            columns[f"{attribute.name} label"] = np.array(attribute.labels)[place]
        if attribute.weight != 1:
            columns[f"{attribute.name} weight"] = np.full(len(base), attribute.weight)
    if constraints.locked:
        columns["locked"] = np.where(np.isin(range(len(base)), constraints.locked), "yes", "")
    if constraints.bounds:
        low, high = np.full((2, *base.beliefs.shape), np.nan)
        for own in constraints.bounds:
            low[own.rule], high[own.rule] = own.low, own.high
        for at, grade in enumerate(base.grades):
            columns[f"{grade} min"], columns[f"{grade} max"] = low[:, at], high[:, at]
    if model.threshold is not None:
        columns["threshold"] = np.full(len(base), model.threshold)
    return table_bytes(columns, form)


def adopt(model: RuleModel, table: RuleModel) -> RuleModel:
    """The table's rules in place of a model's, keeping its verdicts and the cases that test it."""
    names = [[fold(attribute.name) for attribute in each.base.attributes] for each in (model, table)]
    if names[0] != names[1] or model.base.ordered != table.base.ordered:
        wanted = ", ".join(attribute.name for attribute in model.base.attributes)
        raise GridwhyError(f"These rules are about other inputs. This rule base needs, in order: {wanted}.")
    attributes = tuple(
        replace(new, name=old.name, unit=new.unit or old.unit)
        for old, new in zip(model.base.attributes, table.base.attributes, strict=True)
    )
    base = replace(table.base, attributes=attributes)
    return replace(
        model,
        base=base,
        expert=base,
        constraints=replace(model.constraints, locked=table.constraints.locked, bounds=table.constraints.bounds),
        threshold=model.threshold if table.threshold is None else table.threshold,
        drafted=False,
        fired=None if model.training is None else base.fire_counts(model.training.inputs),
        history=None,
        rivals={},
    )


def _name(text: str) -> str:
    """Without the apostrophe that keeps an exported name from being a formula."""
    text = text.strip()
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text


def _grades(table: Table) -> tuple[list[str], tuple[float, ...], bool]:
    """The grades' columns, lowest utility first; their utilities; and whether they have an order."""
    headings = [column for column in table.columns if "=" in _name(column)[1:]]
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


def _attribute_columns(table: Table, headings: list[str], grades: tuple[str, ...]) -> list[str]:
    others = {fold(name) for name in ("weight", "rule weight", "locked", "threshold", *_REMARKS, *headings)}
    others |= {fold(f"{grade} {end}") for grade in grades for end in ("min", "max")}
    names = [_name(cells.split_unit(column)[0]) for column in table.columns]
    others |= {fold(f"{name} {kind}") for name in names for kind in ("label", "weight")}
    columns = [column for column in table.columns if fold(_name(column)) not in others and fold(column) not in others]
    numeric = [column for column in columns if any(map(cells.is_number, table.texts(column)))]
    if numeric and len(set(zip(*map(table.texts, numeric), strict=True))) == len(table):
        columns = numeric  # these tell every rule apart, so columns of words are remarks
    if not columns:
        raise GridwhyError(f"{table.name}: no attribute column. Add one that holds each rule's reference value.")
    limits.ATTRIBUTES.check(len(columns), table.name)
    return columns


def _attribute(table: Table, column: str, values: Array) -> Attribute:
    written = cells.split_unit(column)[0]
    references, rows, places = np.unique(values, return_index=True, return_inverse=True)
    labels: tuple[str, ...] = ()
    if table.find(f"{written} label"):
        texts = table.texts(f"{written} label")
        labels = tuple(_name(texts[row]) for row in rows)
        for row, (text, place) in enumerate(zip(texts, places, strict=True)):
            if fold(_name(text)) != fold(labels[place]):
                raise GridwhyError(f"{table.place(row)}: {column} {values[row]:g} has two names. Keep one.")
    weight = _constant(table, f"{written} weight")
    try:
        return Attribute(_name(written), tuple(references), labels, table.unit(column), 1 if weight is None else weight)
    except GridwhyError as error:
        raise GridwhyError(f"{table.name}, column {error}") from None


def _row_of_each_rule(table: Table, attributes: tuple[Attribute, ...], values: list[Array]) -> Array:
    shape = [len(attribute.references) for attribute in attributes]
    sizes = " × ".join(f"{size} of {attribute.name}" for size, attribute in zip(shape, attributes, strict=True))
    limits.RULES.check(np.prod(shape, dtype=float), f"{table.name} (reference values: {sizes})")
    rules = np.ravel_multi_index(
        [np.searchsorted(a.references, v) for a, v in zip(attributes, values, strict=True)], shape
    )

    def condition(rule: int) -> str:
        pairs = zip(attributes, np.unravel_index(rule, shape), strict=True)
        return " and ".join(f"{attribute.name} {attribute.references[at]:g}" for attribute, at in pairs)

    counts = np.bincount(rules, minlength=np.prod(shape))
    if counts.max() > 1:
        again = np.flatnonzero(rules == counts.argmax())[1]
        raise GridwhyError(f"{table.place(again)}: the rule for {condition(rules[again])} is repeated. Keep one.")
    if counts.min() == 0:
        raise GridwhyError(
            f"{table.name}: the rule for {condition(int(counts.argmin()))} is missing. "
            f"Give one for each of the {len(counts)} combinations of reference values ({sizes})."
        )
    return np.argsort(rules)


def _beliefs(table: Table, headings: list[str]) -> Array:
    written = np.column_stack([table.numbers(heading) for heading in headings])
    beliefs = np.nan_to_num(written)
    sums = beliefs.sum(axis=1)
    for wrong, remedy in (
        ((beliefs < 0).any(axis=1), "a belief is negative. Give each a value from 0 to 1."),
        (sums > 1 + ROUNDING, "the beliefs sum to {:g}. Make them sum to 1."),
        (np.isnan(written).any(axis=1) & (sums < 1 - ROUNDING), "a belief is missing. Fill it in, with 0 for none."),
    ):
        if wrong.any():
            raise GridwhyError(f"{table.place(wrong.argmax())}: {remedy.format(sums[wrong.argmax()])}")
    return beliefs / np.where(sums > 1 + TOLERANCE, sums, 1)[:, None]


def _weights(table: Table) -> Array:
    column = table.find("weight") or table.find("rule weight")
    weights = np.ones(len(table)) if column is None else table.complete(column)
    if (weights <= 0).any():
        raise GridwhyError(f"{table.place(int(weights.argmin()))}: the rule's weight must be above 0.")
    return weights


def _locks(table: Table) -> Array:
    marks = [fold(text) for text in table.texts("locked")] if table.find("locked") else [""] * len(table)
    for row, mark in enumerate(marks):
        if mark not in _YES + _NO:
            raise GridwhyError(f"{table.place(row)}, column 'locked': write yes, or leave the cell empty.")
    return np.isin(marks, _YES)


def _bounds(table: Table, grades: tuple[str, ...], end: str) -> Array:
    columns = (table.find(f"{grade} {end}") or table.find(f"'{grade} {end}") for grade in grades)
    return np.column_stack([table.numbers(column) if column else np.full(len(table), np.nan) for column in columns])


def _constant(table: Table, name: str) -> float | None:
    """The one value of a column that is the same for every rule, if the table gives it."""
    values = table.numbers(name) if table.find(name) else np.empty(0)
    given = np.unique(values[np.isfinite(values)])
    if len(given) > 1:
        raise GridwhyError(f"{table.name}, column {name!r}: it holds for the whole rule base. Give one value.")
    return float(given[0]) if len(given) else None
