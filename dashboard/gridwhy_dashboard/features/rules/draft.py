"""The expert's unsaved edits. They live in the address, as typed: "e.r18.b0" is R18's belief in the first grade.

So they survive a reload, can be sent as a link, and touch no one else's view.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.rules import editing
from gridwhy.rules.base import Attribute
from gridwhy.rules.editing import RuleEdit
from gridwhy.rules.model import RuleModel
from gridwhy_dashboard.ui.controls import select
from gridwhy_dashboard.ui.query import Query, typed_number

EDITS = "e."
MODEL_WIDE = "model"


@dataclass(frozen=True)
class Change:
    key: str  # "r18", "a0" or "model"
    name: str
    problem: str  # why it can't be made; empty if it has been

    @property
    def undo(self) -> dict[str, None]:
        return {f"{EDITS}{self.key}.*": None}


@dataclass(frozen=True)
class Draft:
    model: RuleModel  # with every change that can be made
    changes: tuple[Change, ...]  # in the order they were begun


def typed_for(query: Query, key: str) -> Query:
    return Query(query.prefixed(f"{EDITS}{key}."))


def read_draft(query: Query, saved: RuleModel) -> Draft:
    model, changes = saved, []
    for key in dict.fromkeys(name.partition(".")[0] for name in query.prefixed(EDITS)):
        name, problem = key[:40], ""
        try:
            name = _name(saved, key)
            model = _changed(model, key, typed_for(query, key))
        except GridwhyError as error:
            problem = str(error)
        changes.append(Change(key, name, problem))
    return Draft(model, tuple(changes))


def _name(model: RuleModel, key: str) -> str:
    if key == MODEL_WIDE:
        return "Threshold and freedom"
    if re.fullmatch(r"r[0-9]{1,6}", key) and 1 <= int(key[1:]) <= len(model.base):
        return key.upper()
    if re.fullmatch(r"a[0-9]", key) and int(key[1:]) < len(model.base.attributes):
        return model.base.attributes[int(key[1:])].name
    raise GridwhyError("This edit is not for this rule base. Undo it.")


def _changed(model: RuleModel, key: str, typed: Query) -> RuleModel:
    if key == MODEL_WIDE:
        threshold = model.threshold
        if typed.get("threshold") is not None and (typed.text("threshold") or threshold is not None):
            threshold = typed_number(typed.text("threshold"), "Threshold")
        freedom = typed.number("freedom", model.constraints.freedom, 0, 1)
        return replace(model, threshold=threshold, constraints=replace(model.constraints, freedom=freedom))
    if key[0] == "r":
        return editing.edit_rule(model, rule_edit(model, int(key[1:]) - 1, typed))
    return editing.edit_attribute(model, int(key[1:]), _attribute(model.base.attributes[int(key[1:])], typed))


def _number(typed: Query, name: str, label: str, saved: float) -> float:
    return saved if typed.get(name) is None else typed_number(typed.text(name), label)


def rule_edit(model: RuleModel, rule: int, typed: Query) -> RuleEdit:
    """The saved rule, with what has been typed over it. A bound left blank is the one that the freedom gives."""
    saved, grades, freedom = editing.current(model, rule), model.base.grades, model.constraints.freedom
    beliefs = tuple(
        _number(typed, f"b{at}", f"Belief in {grade}", saved.beliefs[at]) for at, grade in enumerate(grades)
    )
    ends, own = [], False
    for end, kept, reach in (("low", saved.low, -freedom), ("high", saved.high, freedom)):
        texts = [typed.values.get(f"{end}{at}", repr(kept[at]) if kept else "").strip() for at in range(len(grades))]
        own |= any(texts)
        ends.append(
            tuple(
                typed_number(text, f"The bound on {grade}") if text else min(max(belief + reach, 0), 1)
                for text, grade, belief in zip(texts, grades, beliefs, strict=True)
            )
        )
    low, high = ends if own else ((), ())
    weight = _number(typed, "weight", "Rule weight", saved.weight)
    return RuleEdit(
        rule, beliefs, weight, typed.flag("locked", saved.locked), low, high, typed.flag("incomplete", saved.incomplete)
    )


def _attribute(saved: Attribute, typed: Query) -> Attribute:
    places = range(len(saved.references))
    references = tuple(_number(typed, f"v{at}", f"Reference value {at + 1}", saved.references[at]) for at in places)
    labels = [
        (saved.labels or [""] * len(places))[at] if typed.get(f"n{at}") is None else typed.text(f"n{at}")
        for at in places
    ]
    named = (
        tuple(label or f"{value:.4g}" for label, value in zip(labels, references, strict=True)) if any(labels) else ()
    )
    return replace(
        saved, references=references, labels=named, weight=_number(typed, "weight", "Attribute weight", saved.weight)
    )


def chosen_rule(query: Query, model: RuleModel) -> int:
    """The one in the address, or else the one that fired most."""
    return query.integer("rule", 1 if model.fired is None else int(model.fired.argmax()) + 1, 1, len(model.base)) - 1


def slice_controls(model: RuleModel, rule: int, first: int = 0) -> list[dict[str, Any]]:
    """For each attribute from `first` on, a list that moves to the rule at another of its reference values."""
    base, controls = model.base, []
    for at, attribute in list(enumerate(base.attributes))[first:]:
        options = {other + 1: attribute.label(place) for place, other in enumerate(base.along(rule, at))}
        controls.append(
            select("rule", f"{'If' if at == 0 else 'and'} {attribute.name} is", options, rule + 1, width=170)
        )
    return controls
