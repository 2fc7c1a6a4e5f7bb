"""The expert's unsaved edits. They live in the address, as typed: "e.r18.b0" is the 18th rule's first belief.

So they survive a reload, can be sent as a link, and touch no one else's view. A change of make-up, "e.s_1", renumbers
the rules, so it opens a new stage: the edits after it are "e.r18_1" and so on.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.rules import editing
from gridwhy.rules.assurance import rechecked
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.editing import RuleEdit
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy_dashboard.features.rules.structure import restructured
from gridwhy_dashboard.ui.controls import select
from gridwhy_dashboard.ui.query import Query, typed_number

EDITS = "e."
MODEL_WIDE = "model"
MAKE_UP = "s"


@dataclass(frozen=True)
class Change:
    key: str  # its part, then any stage: "r18", "w2", "a0_1", "model" or "s_1"
    name: str
    problem: str  # why it can't be made; empty if it has been

    @property
    def part(self) -> str:
        return self.key.partition("_")[0]

    @property
    def undo(self) -> dict[str, None]:
        return {f"{EDITS}{self.key}.*": None}


@dataclass(frozen=True)
class Draft:
    model: RuleModel  # with every change that can be made
    changes: tuple[Change, ...]  # in the order they were begun
    footing: RuleModel  # as it was when the present stage began
    stage: int

    def key(self, part: str) -> str:
        return f"{part}_{self.stage}" if self.stage else part


def typed_for(query: Query, key: str) -> Query:
    return Query(query.prefixed(f"{EDITS}{key}."))


def _stage(key: str) -> int:
    found = re.search(r"_([0-9]{1,4})$", key)
    return int(found[1]) if found else 0


def read_draft(query: Query, saved: RuleModel) -> Draft:
    model, footing, stage, changes = saved, saved, 0, []
    keys = dict.fromkeys(name.partition(".")[0] for name in query.prefixed(EDITS))
    for key in sorted(keys, key=lambda key: (_stage(key), not key.startswith(f"{MAKE_UP}_"))):
        part, name, problem = key.partition("_")[0], key[:40], ""
        try:
            if _stage(key) != stage + (part == MAKE_UP):
                raise GridwhyError("This edit follows one that could not be made. Undo it.")
            if part == MAKE_UP:
                model, name = restructured(model, typed_for(query, key))
                footing, stage = model, stage + 1
            else:
                name = _name(model, part)
                model = _changed(model, footing, part, typed_for(query, key))
        except GridwhyError as error:
            problem = str(error)
        changes.append(Change(key, name, problem))
    return Draft(rechecked(model, saved) if changes else model, tuple(changes), footing, stage)


def _name(model: RuleModel, part: str) -> str:
    if part == MODEL_WIDE:
        return "Threshold and freedom"
    if found := re.fullmatch(r"([rwa])([0-9]{1,6})", part):
        kind, number, base = found[1], int(found[2]), model.base
        if kind == "a" and number < len(base.axes):
            return base.axes[number].name
        if kind != "a" and 1 <= number <= len(base if kind == "r" else base.written):
            return (
                base.rule_name(number - 1) if kind == "r" else f"If {base.written_condition(base.written[number - 1])}"
            )
    raise GridwhyError("This edit is not for this rule base. Undo it.")


def _changed(model: RuleModel, footing: RuleModel, part: str, typed: Query) -> RuleModel:
    if part == MODEL_WIDE:
        threshold = model.threshold
        if typed.get("threshold") is not None:
            threshold = typed_number(typed.text("threshold"), "Threshold") if typed.text("threshold") else None
        return editing.edit_settings(model, threshold, typed.number("freedom", model.constraints.freedom, 0, 1))
    number = int(part[1:])
    if part[0] == "r":
        return editing.edit_rule(model, rule_edit(model, number - 1, typed))
    if part[0] == "w":
        edit = written_edit(footing, number - 1, typed)
        return editing.edit_written(model, number - 1, edit.beliefs, edit.weight, edit.incomplete)
    return editing.edit_attribute(model, number, _attribute(model.base.axes[number], typed))


def _number(typed: Query, name: str, label: str, saved: float) -> float:
    return saved if typed.get(name) is None else typed_number(typed.text(name), label)


def _typed_over(saved: RuleEdit, grades: tuple[str, ...], typed: Query) -> RuleEdit:
    beliefs = (_number(typed, f"b{at}", f"Belief in {grade}", saved.beliefs[at]) for at, grade in enumerate(grades))
    weight, incomplete = (
        _number(typed, "weight", "Rule weight", saved.weight),
        typed.flag("incomplete", saved.incomplete),
    )
    return replace(saved, beliefs=tuple(beliefs), weight=weight, incomplete=incomplete)


def rule_edit(model: RuleModel, rule: int, typed: Query) -> RuleEdit:
    """The saved rule, with what has been typed over it. A bound left blank goes on following the freedom."""
    saved, grades = editing.current(model, rule), model.base.grades

    def bounds(end: str, kept: tuple[float | None, ...]) -> tuple[float | None, ...]:
        found = list(kept or [None] * len(grades))
        for at, grade in enumerate(grades):
            if typed.get(f"{end}{at}") is not None:
                text = typed.text(f"{end}{at}")
                found[at] = typed_number(text, f"The bound on {grade}") if text else None
        return tuple(found)

    low, high, locked = bounds("low", saved.low), bounds("high", saved.high), typed.flag("locked", saved.locked)
    return replace(_typed_over(saved, grades, typed), low=low, high=high, locked=locked)


def written_edit(model: RuleModel, at: int, typed: Query) -> RuleEdit:
    rule = model.base.written[at]
    saved = RuleEdit(0, rule.beliefs, rule.weight, incomplete=sum(rule.beliefs) < 1 - editing.SUM_TOLERANCE)
    return _typed_over(saved, model.base.grades, typed)


def _attribute(saved: Attribute, typed: Query) -> Attribute:
    places = range(len(saved.references))
    references = tuple(_number(typed, f"v{at}", f"Reference value {at + 1}", saved.references[at]) for at in places)
    labels = tuple(
        (saved.labels or [""] * len(places))[at] if typed.get(f"n{at}") is None else typed.text(f"n{at}")
        for at in places
    )
    scale = saved.scale if saved.scale == "category" else "log" if typed.flag("log", saved.scale == "log") else "linear"
    weight = _number(typed, "weight", "Attribute weight", saved.weight)
    return replace(saved, references=references, labels=labels if any(labels) else (), weight=weight, scale=scale)


def chosen_rule(query: Query, model: RuleModel) -> int:
    """The one in the address, or else the one that fired most: in a set, of its first rule base."""
    among = model.base.lattices[min(1, len(model.base.lattices) - 1)].rules
    usual = among.start + (0 if model.fired is None else int(model.fired[among].argmax()))
    return min(query.integer("rule", usual + 1, 1), len(model.base)) - 1


def slice_controls(model: RuleModel, rule: int, first: int = 0) -> list[dict[str, Any]]:
    """In a set, a list of its rule bases. Then, for each input from `first` on, a list that moves along it."""
    base, lattice, controls = model.base, model.base.lattice_of(rule), []
    if isinstance(base, RuleSet):
        bases = {(rule if each is lattice else each.rules.start) + 1: each.name for each in base.lattices}
        controls.append(select("rule", "Small rule base", bases, rule + 1, width=350, also={"page": None}))
    for at, attribute in list(enumerate(lattice.attributes))[first:]:
        options = {other + 1: attribute.label(place) for place, other in enumerate(base.along(rule, at))}
        controls.append(
            select("rule", f"{'If' if at == 0 else 'and'} {attribute.name} is", options, rule + 1, width=170)
        )
    return controls
