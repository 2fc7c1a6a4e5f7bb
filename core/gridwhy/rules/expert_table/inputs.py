"""Which columns of an expert table are inputs, and what each rule asks of them."""

import re
from contextlib import suppress
from math import prod

import numpy as np

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files import cells
from gridwhy.files.export import plain_text
from gridwhy.files.tables import Table, fold
from gridwhy.rules import sparse, table_settings
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.expert_table.headings import INPUT, other_columns
from gridwhy.rules.expert_table.values import constant, exact_numbers
from gridwhy.rules.written import Span


def input_columns(table: Table, headings: list[str], grades: tuple[str, ...]) -> list[str]:
    names = [plain_text(cells.split_unit(column)[0]) for column in table.columns]
    others = other_columns(names, grades) | set(map(fold, headings))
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


def _conditions(table: Table, column: str, rows: list[int], names: dict[str, float]) -> list[sparse.Condition]:
    with suppress(GridwhyError):
        values = exact_numbers(table, column)[rows]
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


def read_input(table: Table, column: str, rows: list[int]) -> tuple[Attribute, list[Span]]:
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
    weight = constant(table, f"{written} weight")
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
