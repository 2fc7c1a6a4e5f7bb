"""Changes of a model's make-up, as they are typed: inputs, reference values, grades and rule bases."""

import re
from collections.abc import Callable, Sequence

from gridwhy.errors import GridwhyError
from gridwhy.files import cells
from gridwhy.rules import reshaping
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.model import RuleModel
from gridwhy_dashboard.ui.query import Query, typed_number

Changed = tuple[RuleModel, str]  # the model, and a name for the change


def typed_list(text: str) -> list[str]:
    """Split at semicolons if there are any, which leaves decimal commas whole; else at commas."""
    parts = [part.strip() for part in re.split(";" if ";" in text else ",", text) if part.strip()]
    return text.split() if len(parts) == 1 and all(map(cells.is_number, text.split())) else parts


def typed_attribute(name: str, values: str) -> Attribute:
    """Values are numbers, each perhaps named as in "low = 5"; or else words, which are categories."""
    if not name:
        raise GridwhyError("Give the input a name, as its column is headed.")
    name, unit = cells.split_unit(name)
    parts = [part.rpartition("=") for part in typed_list(values)]
    if parts and not any(cells.is_number(value) for *_, value in parts):
        return Attribute(name, tuple(range(len(parts))), tuple(value for *_, value in parts), scale="category")
    named = sorted((typed_number(value, f"{name}, a reference value"), label.strip()) for label, _, value in parts)
    labels = tuple(label for _, label in named) if any(label for _, label in named) else ()
    return Attribute(name, tuple(value for value, _ in named), labels, unit)


def _place(typed: Query, name: str, among: Sequence[object]) -> int:
    return typed.integer(name, 0, 0, len(among) - 1)


def _add_value(model: RuleModel, typed: Query) -> Changed:
    axis = model.base.axes[at := _place(typed, "input", model.base.axes)]
    value = 0.0 if axis.scale == "category" else typed_number(typed.text("value"), "The new reference value")
    added = reshaping.add_reference(model, at, value, typed.text("name"))
    return added, f"+ {axis.name} {typed.text('name') or axis.quantity(value)}"


def _remove_value(model: RuleModel, typed: Query) -> Changed:
    axis = model.base.axes[at := _place(typed, "input", model.base.axes)]
    step = _place(typed, "value", axis.references)
    return reshaping.remove_reference(model, at, step), f"− {axis.name} {axis.label(step)}"


def _add_input(model: RuleModel, typed: Query) -> Changed:
    attribute = typed_attribute(typed.text("name"), typed.text("values"))
    return reshaping.add_input(model, attribute), f"+ {attribute.name}"


def _remove_input(model: RuleModel, typed: Query) -> Changed:
    at = _place(typed, "input", model.base.axes)
    return reshaping.remove_input(model, at), f"− {model.base.axes[at].name}"


def _add_quotient(model: RuleModel, typed: Query) -> Changed:
    measured = model.base.attributes
    top = _place(typed, "top", measured)
    alike = [at for at, each in enumerate(measured) if each.scale != "category" and each.unit == measured[top].unit]
    bottom = alike if typed.text("bottom") == "sum" else [_place(typed, "bottom", measured)]
    added = reshaping.add_quotient(model, top, bottom)
    return added, f"+ {added.base.axes[-1].name}"


def _add_base(model: RuleModel, typed: Query) -> Changed:
    axes = [_place(typed, name, model.base.axes) for name in ("first", "second") if name == "first" or typed.text(name)]
    added = reshaping.add_rule_base(model, axes)
    return added, f"+ rules on {added.base.lattices[-1].name}"


def _remove_base(model: RuleModel, typed: Query) -> Changed:
    part = _place(typed, "base", model.base.lattices)
    return reshaping.remove_rule_base(model, part), f"− rules on {model.base.lattices[part].name}"


def _add_grade(model: RuleModel, typed: Query) -> Changed:
    utility = typed_number(typed.text("utility"), "The utility") if model.base.ordered else None
    return reshaping.add_grade(model, typed.text("name"), utility), f"+ {typed.text('name')}"


def _remove_grade(model: RuleModel, typed: Query) -> Changed:
    at = _place(typed, "grade", model.base.grades)
    return reshaping.remove_grade(model, at), f"− {model.base.grades[at]}"


CHANGES: dict[str, Callable[[RuleModel, Query], Changed]] = {
    "add-value": _add_value,
    "remove-value": _remove_value,
    "add-input": _add_input,
    "remove-input": _remove_input,
    "add-quotient": _add_quotient,
    "add-base": _add_base,
    "remove-base": _remove_base,
    "add-grade": _add_grade,
    "remove-grade": _remove_grade,
}


def restructured(model: RuleModel, typed: Query) -> Changed:
    return CHANGES[typed.choice("change", CHANGES)](model, typed)
