"""The expert table: a rule base as people keep it in a spreadsheet, one row for each rule."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files import bundles, cells
from gridwhy.files.export import Form, plain_text, table_bytes
from gridwhy.files.tables import Table, fold, read_table
from gridwhy.files.text import read_bytes
from gridwhy.rules import sparse
from gridwhy.rules.base import TOLERANCE, Attribute, RuleBase
from gridwhy.rules.constraints import Constraints, RuleBounds
from gridwhy.rules.model import RuleModel
from gridwhy.rules.written import Span, WrittenRule, decided

ROUNDING = 0.002  # beliefs that sum to this much over 1 were rounded, and are scaled back
CLASS = "class"  # in place of a utility, for grades with no order
_REMARKS = (
    *("rule", "rule no", "rule nr", "rule number", "rule id", "rule #", "id", "no", "nr", "n°", "#", "index", "row"),
    *("unnamed: 0", "note", "notes", "comment", "comments"),
)
_Marks: TypeAlias = tuple[bool, tuple[float, ...], tuple[float, ...]]  # a lock, lower bounds and upper bounds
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
    columns = _attribute_columns(table, headings, grades)
    rows = _rule_rows(table, columns, headings)
    attributes, spans = zip(*(_attribute(table, column, rows) for column in columns), strict=True)
    beliefs, weights = _beliefs(table, headings, rows), _weights(table, rows)
    rules = [
        WrittenRule(own, tuple(belief), weight)
        for own, belief, weight in zip(zip(*spans, strict=True), beliefs.tolist(), weights.tolist(), strict=True)
    ]
    _check_repeats(table, rows, attributes, rules)
    locks, threshold = _locks(table)[rows], _constant(table, "threshold")
    low, high = (_bounds(table, grades, end)[rows] for end in ("min", "max"))
    try:
        base = sparse.build(attributes, grades, utilities, rules, ordered)
        return RuleModel(base, base, _constraints(base, rules, locks, low, high), threshold)
    except GridwhyError as error:
        raise error.about(table.name) from None


def _constraints(base: RuleBase, rules: list[WrittenRule], locks: Array, low: Array, high: Array) -> Constraints:
    """A lock holds wherever its rule decides; bounds hold where it decides alone."""
    bounded = np.isfinite(low).any(axis=1) | np.isfinite(high).any(axis=1)
    if not locks.any() and not bounded.any():
        return Constraints()
    places = decided(rules, base.shape)
    alone = np.bincount(np.concatenate(places), minlength=len(base)) == 1
    locked = {rule for row in np.flatnonzero(locks) for rule in places[row].tolist()}
    bounds = [
        RuleBounds(rule, tuple(np.nan_to_num(low[row]).tolist()), tuple(np.nan_to_num(high[row], nan=1).tolist()))
        for row in np.flatnonzero(bounded)
        for rule in places[row][alone[places[row]]].tolist()
    ]
    return Constraints(locked=tuple(sorted(locked)), bounds=tuple(sorted(bounds, key=lambda own: own.rule)))


def to_table(model: RuleModel, form: Form = "csv") -> bytes:
    """The rules that decide, with their names, locks and bounds, as `from_table` reads them."""
    base, constraints = model.base, model.constraints
    rules, marks = _marked_rules(model)
    spans = list(zip(*(rule.spans for rule in rules), strict=True))
    conditions = [[sparse.condition_of(s, a) for s in own] for a, own in zip(base.attributes, spans, strict=True)]
    columns: dict[str, list[Any]] = {}
    for attribute, own in zip(base.attributes, conditions, strict=True):
        columns[attribute.title] = [sparse.cell_of(each) for each in own]
    columns["weight"] = [rule.weight for rule in rules]
    for at, (grade, utility) in enumerate(zip(base.grades, base.utilities, strict=True)):
        heading = f"{grade}={str(utility).removesuffix('.0') if base.ordered else CLASS}"
        columns[heading] = [rule.beliefs[at] for rule in rules]
    for attribute, own, places in zip(base.attributes, conditions, spans, strict=True):
        if base.written and (attribute.labels or sparse.references_for(own) != attribute.references):
            columns[f"{attribute.name} references"] = list(attribute.references)
            if attribute.labels:
                columns[f"{attribute.name} label"] = list(attribute.labels)
        elif attribute.labels:
            columns[f"{attribute.name} label"] = [attribute.labels[span.first] for span in places]
        if attribute.weight != 1:
            columns[f"{attribute.name} weight"] = [attribute.weight] * len(rules)
    if constraints.locked:
        columns["locked"] = ["yes" * locked for locked, _, _ in marks]
    if constraints.bounds:
        for at, grade in enumerate(base.grades):
            columns[f"{grade} min"] = [low[at] if low else None for _, low, _ in marks]
            columns[f"{grade} max"] = [high[at] if high else None for _, _, high in marks]
    if model.threshold is not None:
        columns["threshold"] = [model.threshold] * len(rules)
    length = max(map(len, columns.values()))
    return table_bytes({name: own + [None] * (length - len(own)) for name, own in columns.items()}, form)


def _marked_rules(model: RuleModel) -> tuple[list[WrittenRule], list[_Marks]]:
    """The rows to write, each with its lock and bounds. A combination with marks of its own gets a row of its own."""
    base, locked = model.base, set(model.constraints.locked)
    bounds = {own.rule: (own.low, own.high) for own in model.constraints.bounds}

    def marks(rule: int) -> _Marks:
        return (rule in locked, *bounds.get(rule, ((), ())))

    shared = Counter(rule for own in base.decided for rule in own.tolist())
    apart = {
        rule
        for own in base.decided
        for mixed in [len(set(map(marks, own.tolist()))) > 1]
        for rule in own.tolist()
        if mixed or shared[rule] > 1
    }
    marked = locked | set(bounds)
    rules = sparse.as_written(base, marked & apart | (marked - set(shared)))
    return rules, [marks(int(own[0])) if len(own) else (False, (), ()) for own in decided(rules, base.shape)]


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


def _grades(table: Table) -> tuple[list[str], tuple[float, ...], bool]:
    """The grades' columns, lowest utility first; their utilities; and whether they have an order."""
    headings = [column for column in table.columns if "=" in plain_text(column)[1:]]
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
    names = [plain_text(cells.split_unit(column)[0]) for column in table.columns]
    others |= {fold(f"{name} {kind}") for name in names for kind in ("label", "weight", "references")}
    columns = [c for c in table.columns if not {fold(plain_text(c)), fold(c), fold(c.replace(".", ""))} & others]
    numeric = [c for c in columns if _listing(table, c) or any(map(_holds_a_number, set(table.texts(c))))]
    numeric = [column for column in numeric if not _is_row_number(table, column, numeric)]
    if numeric and (
        len(set(zip(*map(table.texts, numeric), strict=True))) == len(table) or any(_listing(table, c) for c in numeric)
    ):
        columns = numeric  # these tell every rule apart, so columns of words are remarks
    if not columns:
        raise GridwhyError(f"{table.name}: no attribute column. Add one that holds each rule's reference value.")
    limits.ATTRIBUTES.check(len(columns), table.name)
    return columns


def _holds_a_number(text: str) -> bool:
    try:
        return sparse.read_condition(plain_text(text), _any_number) != sparse.Condition()
    except ValueError:
        return False


def _any_number(text: str) -> float:
    if not cells.is_number(text):
        raise ValueError(text)
    return 0.0


def _is_row_number(table: Table, column: str, columns: list[str]) -> bool:
    """A column that counts the rows, if it has no heading, or if the others make a full table without it."""
    texts, others = table.texts(column), [table.texts(other) for other in columns if other != column]
    if not others or set(texts) not in ({str(row + first) for row in range(len(texts))} for first in (0, 1)):
        return False
    full = len(others) > 1 and prod(len(set(other)) for other in others) == len(set(zip(*others, strict=True)))
    return full or column.isdigit()


def _listing(table: Table, column: str) -> str | None:
    """The column that lists this attribute's reference values, where the table has one."""
    return table.find(f"{cells.split_unit(column)[0]} references")


def _rule_rows(table: Table, columns: list[str], headings: list[str]) -> list[int]:
    """All rows but those that only carry on a list of reference values."""
    given = zip(*map(table.texts, columns + headings), strict=True)
    rows = [row for row, texts in enumerate(given) if any(texts)]
    if not rows:
        raise GridwhyError(f"{table.name}: it holds no rule. Add a row with its beliefs.")
    return rows


def _conditions(table: Table, column: str, rows: list[int], names: dict[str, float]) -> list[sparse.Condition]:
    with suppress(GridwhyError):
        values = table.numbers(column)[rows]
        if np.isfinite(values).all():
            return [sparse.Condition(value, value) for value in values.tolist()]
    written = {text for other in table.columns for text in table.texts(other)}
    marks = cells.decimal_marks(part for text in written for part in re.findall(r"\d+(?:[.,]\d+)*", text))

    def number(text: str) -> float:
        value = names[fold(text)] if fold(text) in names else cells.number(text, marks)
        if not np.isfinite(value):
            raise ValueError("is not a number. Give a value, a range such as '2 to 5', or 'any'")
        return value

    conditions, texts = [], table.texts(column)
    for row in rows:
        try:
            conditions.append(sparse.read_condition(plain_text(texts[row]), number))
        except ValueError as why:
            raise GridwhyError(f"{table.place(row)}, column {column!r}: {texts[row][:40]!r} {why}.") from None
    return conditions


def _attribute(table: Table, column: str, rows: list[int]) -> tuple[Attribute, list[Span]]:
    """The attribute of one column, and what each rule asks of it."""
    written, listing = cells.split_unit(column)[0], _listing(table, column)
    if listing:
        values = {row: value for row, value in enumerate(table.numbers(listing).tolist()) if np.isfinite(value)}
        labels = _labels(table, column, values)
        conditions = _conditions(table, column, rows, {fold(label): value for value, label in labels.items()})
        references = tuple(sorted(set(values.values())))
    else:
        conditions = _conditions(table, column, rows, {})
        labels = _labels(table, column, {r: c.low for r, c in zip(rows, conditions, strict=True) if c.low == c.high})
        references = sparse.references_for(conditions)
    names = tuple(labels.get(value, f"{value:.12g}") for value in references) if labels else ()
    weight = _constant(table, f"{written} weight")
    try:
        attribute = Attribute(
            plain_text(written), references, names, table.unit(column), 1 if weight is None else weight
        )
        spans = {each: sparse.span_of(each, attribute) for each in set(conditions)}
    except GridwhyError as error:
        raise GridwhyError(f"{table.name}, column {error}") from None
    return attribute, [spans[each] for each in conditions]


def _labels(table: Table, column: str, values: dict[int, float]) -> dict[float, str]:
    """The name that stands beside each of these values, which are given by row."""
    labels: dict[float, str] = {}
    if naming := table.find(f"{cells.split_unit(column)[0]} label"):
        texts = table.texts(naming)
        for row, value in values.items():
            if fold(labels.setdefault(value, plain_text(texts[row]))) != fold(plain_text(texts[row])):
                raise GridwhyError(f"{table.place(row)}: {column} {value:g} has two names. Keep one.")
    return labels


def _check_repeats(table: Table, rows: list[int], attributes: Sequence[Attribute], rules: list[WrittenRule]) -> None:
    seen = set()
    for row, rule in zip(rows, rules, strict=True):
        if rule.ends in seen:
            pairs = zip(attributes, rule.spans, strict=True)
            condition = " and ".join(f"{attribute.name} {attribute.within(span) or 'any'}" for attribute, span in pairs)
            raise GridwhyError(f"{table.place(row)}: the rule for {condition} is repeated. Keep one.")
        seen.add(rule.ends)


def _beliefs(table: Table, headings: list[str], rows: list[int]) -> Array:
    written = np.column_stack([table.numbers(heading) for heading in headings])[rows]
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
    weights = np.ones(len(rows)) if column is None else table.numbers(column)[rows]
    if not (weights > 0).all():
        raise GridwhyError(f"{table.place(rows[(weights > 0).argmin()])}: the rule's weight must be a number above 0.")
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
