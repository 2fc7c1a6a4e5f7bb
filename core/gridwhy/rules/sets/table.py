"""A set of rule bases in an expert table. Each row names the inputs of its rule, and their values."""

from collections.abc import Sequence
from itertools import count, takewhile
from math import prod
from typing import Any

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import is_number
from gridwhy.files.export import plain_text
from gridwhy.files.tables import Table, fold
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.sets.rule_set import Derived, RuleSet
from gridwhy.rules.table_settings import Listed, Row


def is_set(table: Table) -> bool:
    """Whether its rows name their inputs. A single table could have inputs that are called so, but they are numbers."""
    return all(map(table.find, ("input 1", "value 1"))) and not all(map(is_number, table.texts("input 1")))


def condition_columns(base: RuleSet) -> dict[str, list[Any]]:
    rules = [(lattice, position) for lattice in base.lattices for position in np.ndindex(lattice.shape)]
    columns: dict[str, list[Any]] = {"rule base": [lattice.name for lattice, _ in rules]}
    for at in range(max(1, *map(len, base.parts))):
        read = [(lattice.attributes[at], place[at]) if at < len(place) else None for lattice, place in rules]
        columns[f"input {at + 1}"] = [own and own[0].name for own in read]
        columns[f"value {at + 1}"] = [own and _values(own[0])[own[1]] for own in read]
    return columns


def _values(attribute: Attribute) -> Sequence[Any]:
    return attribute.labels if attribute.scale == "category" else attribute.references


def input_rows(base: RuleSet) -> list[Row]:
    rows: list[Row] = [("input", attribute.name, attribute.unit) for attribute in base.attributes]
    for each in base.derived:
        rows.append(("top", each.attribute.name, base.attributes[each.top].name))
        rows += [("bottom", each.attribute.name, base.attributes[at].name) for at in each.bottom]
    read = {at for part in base.parts for at in part}
    for at, axis in enumerate(base.axes):
        if axis.scale == "category":
            rows += [("category", axis.name, label) for label in axis.labels]
            continue
        rows += [("scale", axis.name, "log")] * (axis.scale == "log")
        rows += [("reference value", axis.name, value) for value in axis.references if at not in read]
        named = zip(axis.references, axis.labels, strict=False)
        rows += [("name", axis.name, f"{value!r} = {label}") for value, label in named if label]
    return rows


def read_set(
    table: Table, rows: list[int], listed: Listed, answers: tuple[Any, ...], beliefs: Array, weights: Array
) -> tuple[RuleSet, list[int]]:
    """The set, and the number of each row's rule. `answers` are the grades, their utilities and whether in order."""
    places = takewhile(lambda at: table.find(f"input {at}") is not None, count(1))
    columns = [(table.texts(f"input {at}"), table.texts(f"value {at}")) for at in places]
    conditions = [
        {plain_text(names[row]): plain_text(given[row]) for names, given in columns if names[row]} for row in rows
    ]
    derived = listed.subjects("top")
    named = dict.fromkeys([*listed.subjects("input"), *(name for each in conditions for name in each)])
    names = [*(name for name in named if name not in derived), *derived]
    asked = {name: {r: each[name] for r, each in zip(rows, conditions, strict=True) if name in each} for name in names}
    axes, steps = zip(*(_axis(name, asked[name], listed) for name in names), strict=True) if names else ((), ())
    parts: dict[frozenset[str], tuple[int, ...]] = {frozenset(): ()}
    for each in conditions:
        parts.setdefault(frozenset(each), tuple(map(names.index, each)))
    sizes = [prod(len(axes[at].references) for at in part) for part in parts.values()]
    limits.RULES.check(float(sum(sizes)), table.name)
    starts, numbers = dict(zip(parts, np.cumsum([0, *sizes]).tolist(), strict=False)), dict[int, int]()
    for row, each in zip(rows, conditions, strict=True):
        rule = 0
        for at in parts[frozenset(each)]:
            rule = rule * len(axes[at].references) + steps[at][row]
        if numbers.setdefault(starts[frozenset(each)] + rule, row) != row:
            raise GridwhyError(f"{table.place(row)}: this rule is repeated. Keep one.")
    all_beliefs, all_weights = np.zeros((sum(sizes), beliefs.shape[1])), np.ones(sum(sizes))
    all_beliefs[list(numbers)], all_weights[list(numbers)] = beliefs, weights
    measured = len(names) - len(derived)
    try:
        worked_out = tuple(_derived(axis, names[:measured], listed) for axis in axes[measured:])
        grades, utilities, ordered = answers
        arrays = (all_beliefs, all_weights)
        found = RuleSet(
            axes[:measured], grades, utilities, *arrays, ordered, parts=(*parts.values(),), derived=worked_out
        )
    except GridwhyError as error:
        raise error.about(table.name) from None
    return found, list(numbers)


def _derived(attribute: Attribute, measured: list[str], listed: Listed) -> Derived:
    terms = [listed.text("top", attribute.name), *listed.texts("bottom", attribute.name)]
    if len(terms) < 2 or not set(terms) <= set(measured):
        raise GridwhyError(f"{attribute.name}: its top and its bottom must each name a listed input.")
    return Derived(attribute, measured.index(terms[0]), tuple(map(measured.index, terms[1:])))


def _axis(name: str, asked: dict[int, str], listed: Listed) -> tuple[Attribute, dict[int, int]]:
    """One input, and the step along it of each row that reads it."""
    unit = listed.text("input", name)
    try:
        if categories := listed.texts("category", name):
            spelt = {fold(text): text for text in reversed([*categories, *asked.values()])}
            order = list(dict.fromkeys(map(fold, [*categories, *asked.values()])))
            made = Attribute(name, tuple(range(len(order))), tuple(spelt[key] for key in order), unit, scale="category")
            return made, {row: order.index(fold(text)) for row, text in asked.items()}
    except GridwhyError as error:
        raise error.about(listed.table.name) from None
    values = {row: listed.read(text, row) for row, text in asked.items()}
    references = sorted(set(values.values()) or listed.numbers("reference value", name))
    names = {
        listed.read(text.partition("=")[0].strip(), row): text.partition("=")[2].strip()
        for row, of, text in listed.rows.get("name", ())
        if of == name
    }
    labels = tuple(names.get(value, "") for value in references) if names else ()
    try:
        log = fold(listed.text("scale", name)) == "log"
        made = Attribute(name, tuple(references), labels, unit, scale="log" if log else "linear")
    except GridwhyError as error:
        raise error.about(listed.table.name) from None
    return made, {row: references.index(value) for row, value in values.items()}
