"""The expert table: a rule base as people keep it in a spreadsheet, one row for each rule."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import isinf, isnan, prod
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
from gridwhy.rules import sparse, table_settings
from gridwhy.rules.assurance import as_edited, rechecked
from gridwhy.rules.base import TOLERANCE, Attribute, RuleBase
from gridwhy.rules.carrying import with_confidence_of, with_grades, with_rules
from gridwhy.rules.constraints import Constraints, RuleBounds
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets import table as set_table
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.table_settings import Listed
from gridwhy.rules.written import Span, WrittenRule, decided

ROUNDING = 0.002  # beliefs that sum to this much over 1 were rounded, and are scaled back
CLASS = "class"  # in place of a utility, for grades with no order
FREE = "freedom"  # in place of a bound, leaves it to the freedom
INPUT = "input:"  # opens the heading of an input whose name would mean something else
FIRED = "training cases"
_REMARKS = (
    *("rule", "rule no", "rule nr", "rule number", "rule id", "rule #", "id", "no", "nr", "n°", "#", "index", "row"),
    *("unnamed: 0", "note", "notes", "comment", "comments"),
)
_Marks: TypeAlias = tuple[bool, tuple[float | None, ...], tuple[float | None, ...]]  # a lock, lower and upper bounds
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
    columns = ["input 1"] if fused else _attribute_columns(table, headings, grades)
    rows = _rule_rows(table, columns, headings)
    base: RuleBase
    if fused:
        beliefs, weights = _beliefs(table, headings, rows), _weights(table, rows)
        base, numbers = set_table.read_set(table, rows, listed, (grades, utilities, ordered), beliefs, weights)
        places = [np.array([number]) for number in numbers]
    else:
        attributes, spans = zip(*(_attribute(table, column, rows) for column in columns), strict=True)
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
    locks, threshold = _locks(table)[rows], _constant(table, "threshold")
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


def to_table(model: RuleModel, form: Form = "csv") -> bytes:
    """The rules that decide, with their names, locks, bounds and settings, as `from_table` reads them."""
    base, constraints, settings = model.base, _holding(model), table_settings.rows_of(model)
    rules, marks = _marked_rules(base, constraints)
    about: dict[str, list[Any]]
    if isinstance(base, RuleSet):
        columns, about, settings = set_table.condition_columns(base), {}, set_table.input_rows(base) + settings
    else:
        columns, about = _condition_columns(base, rules)
    columns["weight"] = [rule.weight for rule in rules]
    for at, (grade, utility) in enumerate(zip(base.grades, base.utilities, strict=True)):
        heading = f"{grade}={str(utility).removesuffix('.0') if base.ordered else CLASS}"
        columns[heading] = [rule.beliefs[at] for rule in rules]
    columns |= about
    if constraints.locked:
        columns["locked"] = ["yes" * locked for locked, _, _ in marks]
    for at, grade in enumerate(base.grades if constraints.bounds else ()):
        for side, end in enumerate(("min", "max")):
            given = [own[side][at : at + 1] for _, *own in marks]
            columns[f"{grade} {end}"] = [(FREE if own[0] is None else own[0]) if own else None for own in given]
    if model.threshold is not None:
        columns["threshold"] = [model.threshold] * len(rules)
    if model.drafted and model.fired is not None and not base.written:
        columns[FIRED] = model.fired.tolist()
    columns |= dict(zip(table_settings.COLUMNS, map(list, zip(*settings, strict=True)), strict=False))
    length = max(map(len, columns.values()))
    return table_bytes({name: own + [None] * (length - len(own)) for name, own in columns.items()}, form)


def _holding(model: RuleModel) -> Constraints:
    """The model's constraints, with each bound widened to hold the belief that is written beside it."""

    def widened(ends: tuple[float | None, ...], rule: int, further: Any) -> tuple[float | None, ...]:
        pairs = zip(ends, model.base.beliefs[rule].tolist(), strict=True)
        return tuple(None if end is None else further(end, belief) for end, belief in pairs)

    bounds = model.constraints.bounds
    held = (RuleBounds(b.rule, widened(b.low, b.rule, min), widened(b.high, b.rule, max)) for b in bounds)
    return replace(model.constraints, bounds=tuple(held))


def _condition_columns(base: RuleBase, rules: list[WrittenRule]) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
    """Each input's column; and the columns with its names, its weight and its reference values."""
    columns: dict[str, list[Any]] = {}
    about: dict[str, list[Any]] = {}
    taken = _other_columns([attribute.name for attribute in base.attributes], base.grades)
    for at, attribute in enumerate(base.attributes):
        name, spans = attribute.name, [rule.spans[at] for rule in rules]
        name = f"{INPUT} {name}" if {fold(name), fold(name.replace(".", ""))} & taken or "=" in name else name
        conditions = [sparse.condition_of(span, attribute) for span in spans]
        columns[replace(attribute, name=name).title] = [sparse.cell_of(each) for each in conditions]
        if base.written and (attribute.labels or sparse.references_for(conditions) != attribute.references):
            about[f"{name} references"] = list(attribute.references)
            if attribute.labels:
                about[f"{name} label"] = list(attribute.labels)
        elif attribute.labels:
            about[f"{name} label"] = [attribute.labels[span.first] for span in spans]
        if attribute.weight != 1:
            about[f"{name} weight"] = [attribute.weight] * len(rules)
    return columns, about


def _marked_rules(base: RuleBase, constraints: Constraints) -> tuple[list[WrittenRule], list[_Marks]]:
    """The rows to write, each with its lock and bounds. A combination with marks of its own gets a row of its own."""
    locked, bounds = set(constraints.locked), {own.rule: (own.low, own.high) for own in constraints.bounds}

    def marks(rule: int) -> _Marks:
        return (rule in locked, *bounds.get(rule, ((), ())))

    if not base.written:
        return [sparse.single_rule(base, rule) for rule in range(len(base))], list(map(marks, range(len(base))))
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
    old, base = model.base, table.base
    known = {fold(attribute.name): attribute for attribute in old.attributes}
    if list(known) != [fold(attribute.name) for attribute in base.attributes] or old.ordered != base.ordered:
        wanted = ", ".join(attribute.name for attribute in old.attributes)
        raise GridwhyError(f"These rules are about other inputs. This rule base needs, in order: {wanted}.")
    attributes = tuple(
        replace(new, name=was.name, unit=new.unit or was.unit)
        for was, new in zip(old.attributes, base.attributes, strict=True)
    )
    base, constraints = replace(base, attributes=attributes), table.constraints
    if not base.ordered:  # classes keep their places and their spelling, whatever the order of the columns
        places = {fold(grade): at for at, grade in enumerate(old.grades)}
        order = sorted(range(len(base.grades)), key=lambda at: places.get(fold(base.grades[at]), len(places)))
        spelt = [old.grades[places[fold(grade)]] if fold(grade) in places else grade for grade in base.grades]
        base, constraints = with_grades(replace(base, grades=tuple(spelt)), constraints, order)
    constraints = replace(model.constraints, locked=constraints.locked, bounds=constraints.bounds)
    adopted = with_rules(
        model, base, base, constraints, model.threshold if table.threshold is None else table.threshold
    )
    adopted = replace(adopted, drafted=table.drafted, tuned=False)
    own = table.earned is None or as_edited(model).earned is None  # whether the table's confidence is the better guide
    if own and as_edited(table).earned is not None and set(table.judge.names) == set(adopted.judge.names):
        adopted = replace(with_confidence_of(adopted, table), margin=table.margin, earned=table.earned)
        return adopted if table.earned is None else rechecked(adopted, replace(model, earned=table.earned))
    return rechecked(adopted, model)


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


def _other_columns(names: Sequence[str], grades: Sequence[str]) -> set[str]:
    """The headings that are no input's."""
    others = ["weight", "rule weight", "locked", "threshold", FIRED, *table_settings.COLUMNS, *_REMARKS]
    others += [f"{grade} {end}" for grade in grades for end in ("min", "max")]
    others += [f"{name} {kind}" for name in names for kind in ("label", "weight", "references")]
    return set(map(fold, others))


def _attribute_columns(table: Table, headings: list[str], grades: tuple[str, ...]) -> list[str]:
    names = [plain_text(cells.split_unit(column)[0]) for column in table.columns]
    others = _other_columns(names, grades) | set(map(fold, headings))
    if not table_settings.has_settings(table):
        others -= set(map(fold, table_settings.COLUMNS))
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
        values = _exact(table, column)[rows]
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
        conditions = _conditions(table, column, rows, {fold(label): v for v, label in labels.items() if label})
        references = tuple(sorted(set(values.values())))
    else:
        conditions = _conditions(table, column, rows, {})
        labels = _labels(table, column, {r: c.low for r, c in zip(rows, conditions, strict=True) if c.low == c.high})
        references = sparse.references_for(conditions)
    names = tuple(labels.get(value, "") for value in references) if any(labels.values()) else ()
    weight = _constant(table, f"{written} weight")
    try:
        attribute = Attribute(
            plain_text(written).removeprefix(INPUT).strip(),
            references,
            names,
            table.unit(column),
            1 if weight is None else weight,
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
    written = np.column_stack([_exact(table, heading) for heading in headings])[rows]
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


def _exact(table: Table, column: str) -> Array:
    """To the last digit, which the table's fast reader may miss."""
    values = table.numbers(column).copy()
    for row, text in enumerate(table.texts(column)):
        with suppress(ValueError):
            values[row] = (
                exact if abs((exact := float(text)) - values[row]) <= 1e-9 * abs(exact) + 1e-15 else values[row]
            )
    return values


def _weights(table: Table, rows: list[int]) -> Array:
    column = table.find("weight") or table.find("rule weight")
    weights = np.ones(len(rows)) if column is None else _exact(table, column)[rows]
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


def _constant(table: Table, name: str) -> float | None:
    """The one value of a column that is the same for every rule, if the table gives it."""
    values = table.numbers(name) if table.find(name) else np.empty(0)
    given = np.unique(values[np.isfinite(values)])
    if len(given) > 1:
        raise GridwhyError(f"{table.name}, column {name!r}: it holds for the whole rule base. Give one value.")
    return float(given[0]) if len(given) else None
