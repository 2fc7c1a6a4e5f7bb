"""The workbench's fields: one rule, one input or the threshold, each checked as it is typed."""

from collections.abc import Callable
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.rules import editing
from gridwhy.rules.editing import Check, RuleEdit
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.words import counted
from gridwhy_dashboard.features.rules.draft import (
    EDITS,
    MAKE_UP,
    MODEL_WIDE,
    Draft,
    chosen_rule,
    read_draft,
    rule_edit,
    slice_controls,
    typed_for,
    written_edit,
)
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.structure_forms import has_fixed_make_up, make_up_forms, value_forms
from gridwhy_dashboard.ui.controls import checkbox, number_field, segments, select, text_field
from gridwhy_dashboard.ui.layout import attributes, note, row, term
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region

WRITTEN = "written"


class _Fields:
    """The fields of one rule or input. Each shows what was typed, or else the saved value."""

    def __init__(self, view: View, version_id: int, key: str) -> None:
        self.typed, self.prefix = typed_for(view, key), f"{EDITS}{key}."
        self.pinned = {"model": version_id}  # so that the edits stay on this version, whatever is approved meanwhile

    def number(self, name: str, label: str, saved: float | None, digits: int = 3, **settings: Any) -> dict[str, Any]:
        shown = self.typed.values.get(name, "" if saved is None else f"{round(saved, digits):.6g}")
        return number_field(self.prefix + name, label, shown, also=self.pinned, **settings)

    def text(self, name: str, label: str, saved: str) -> dict[str, Any]:
        return text_field(self.prefix + name, label, self.typed.values.get(name, saved), also=self.pinned, bare=True)

    def flag(self, name: str, label: str, saved: bool) -> dict[str, Any]:
        return checkbox(self.prefix + name, label, self.typed.flag(name, saved), also=self.pinned)


@region
def fields(view: View, version_id: int) -> Any:
    _, saved = stored(view, version_id)
    draft = read_draft(view, saved)
    model, base = draft.footing, draft.footing.base
    inputs = {f"a{at}": axis.name for at, axis in enumerate(base.axes)}
    rules = {WRITTEN: "As written", "rule": "A cell"} if base.written else {"rule": "A rule"}
    others = {MODEL_WIDE: "Threshold" if base.ordered else "Freedom"}
    others |= {} if has_fixed_make_up(view, saved) else {MAKE_UP: "Add or remove"}
    part = view.text("part")
    if part not in rules | inputs | others:  # also when the input that it names has been removed
        part = "rule" if view.get("rule") and not part else next(iter(rules))
    if part == WRITTEN:
        shown = _written_fields(view, version_id, draft)
    elif part == "rule":
        shown = _rule_fields(view, version_id, draft)
    elif part == MAKE_UP:
        shown = make_up_forms(version_id, base)
    else:
        own = _Fields(view, version_id, draft.key(part))
        problem = next((change.problem for change in draft.changes if change.key == draft.key(part)), "")
        checks = _checks([Check("Values", not problem, problem or "All are in order.")])
        if part == MODEL_WIDE:
            shown = [*_model_fields(own, model), checks]
        else:
            shown = [
                row(select("part", "Input", inputs, part, width=300)),
                *_attribute_fields(own, model, int(part[1:])),
            ]
            shown += [checks, value_forms(version_id, base, int(part[1:]))]
    parts = rules | {part if part in inputs else "a0": "An input"} | others
    return [segments("part", parts, part, label="What to edit"), *shown]


def _checked(model: RuleModel, read: Callable[[], RuleEdit]) -> tuple[RuleEdit | None, list[Check]]:
    try:
        edit = read()
        return edit, [each for each in editing.check(model, edit) if each.name != "Weight" or not each.passed]
    except GridwhyError as error:
        return None, [Check("Numbers", False, str(error))]


def _written_fields(view: View, version_id: int, draft: Draft) -> list[Any]:
    base = draft.footing.base
    at = min(view.integer("written", 1, 1), len(base.written)) - 1
    own, saved = _Fields(view, version_id, draft.key(f"w{at + 1}")), written_edit(draft.footing, at, Query())
    _, checks = _checked(RuleModel(base, base), lambda: written_edit(draft.footing, at, own.typed))
    conditions = {n: f"If {base.written_condition(rule)}" for n, rule in enumerate(base.written, start=1)}
    rows = [
        [grade, own.number(f"b{place}", f"Belief in {grade}", saved.beliefs[place], bare=True)]
        for place, grade in enumerate(base.grades)
    ]
    return [
        row(select("written", "Written rule", conditions, at + 1, width=390)),
        note(
            f"If {base.written_condition(base.written[at])}. ",
            f"It decides {counted(len(base.decided[at]), 'combination')}.",
        ),
        table(["then", "Belief"], rows, label="The rule's beliefs"),
        _checks([each for each in checks if each.name != "Bounds" or not each.passed]),
        row(
            own.number("weight", "Rule weight", saved.weight, width=90),
            own.flag("incomplete", "Leave some unassigned", saved.incomplete),
        ),
    ]


def _rule_fields(view: View, version_id: int, draft: Draft) -> list[Any]:
    model = draft.footing
    rule, freedom = chosen_rule(view, model), draft.model.constraints.freedom
    own, saved = _Fields(view, version_id, draft.key(f"r{rule + 1}")), editing.current(model, rule)
    edit, checks = _checked(model, lambda: rule_edit(model, rule, own.typed))
    rows, anchor = [], editing.anchor(model, edit or saved)
    for at, grade in enumerate(model.base.grades):
        cells = [grade, own.number(f"b{at}", f"Belief in {grade}", saved.beliefs[at], bare=True)]
        for end, word, kept, reach in (("low", "Lower", saved.low, -freedom), ("high", "Upper", saved.high, freedom)):
            usual, label = (
                f"{min(max(anchor[at] + reach, 0), 1):.2f}".rstrip("0").rstrip("."),
                f"{word} bound on {grade}",
            )
            cells.append(
                own.number(f"{end}{at}", label, kept[at] if kept else None, bare=True, placeholder=usual or "0")
            )
        rows.append(cells)
    flags: list[Any] = [
        own.flag("locked", "Lock it in training", saved.locked),
        own.flag("incomplete", "Leave some unassigned", saved.incomplete),
    ]
    return [
        row(*slice_controls(model, rule)),
        table(
            ["then", "Belief", "Lower bound", "Upper bound"],
            rows,
            label="The rule's beliefs and bounds",
        ),
        _checks(checks),
        row(own.number("weight", "Rule weight", saved.weight, width=90), html.Div(flags)),
        note(
            "A blank bound follows the ",
            term("freedom"),
            f", {freedom:g}. Later training starts from the beliefs that you change here.",
        ),
    ]


def _attribute_fields(own: _Fields, model: RuleModel, index: int) -> list[Any]:
    attribute, expert = model.base.axes[index], model.expert.axes[index]
    labels = attribute.labels or [""] * len(attribute.references)
    if attribute.scale == "category":
        names = [[own.text(f"n{at}", f"Name of category {at + 1}", label)] for at, label in enumerate(labels)]
        return [table(["Category"], names, label="Categories")]
    moved = expert.references != attribute.references
    rows = [
        [
            own.number(f"v{at}", f"Reference value {at + 1}", value, 99, bare=True, width=120),
            own.text(f"n{at}", f"Name of reference value {at + 1}", labels[at]),
            *[f"{expert.references[at]:.6g}"] * moved,
        ]
        for at, value in enumerate(attribute.references)
    ]
    return [
        table([attribute.title, "Name", *["Before training"] * moved], rows, label="Reference values"),
        own.flag("log", "Read it on a log scale", attribute.scale == "log")
        if isinstance(model.base, RuleSet)
        else own.number("weight", "Attribute weight", attribute.weight),
    ]


def _model_fields(own: _Fields, model: RuleModel) -> list[Any]:
    hint = f"A score at or above it is {model.verdicts[1]}. Left blank, the verdict is the nearest grade."
    threshold = own.number("threshold", "Threshold", model.threshold, 99, hint=hint, width=300)
    return [
        threshold if model.base.ordered else None,
        own.number(
            "freedom", "Freedom", model.constraints.freedom, hint="How far training may move a belief.", width=300
        ),
    ]


def _checks(checks: list[Check]) -> html.Ul:
    items = [
        html.Li(
            [html.B(f"{'✗ ' * (not each.passed)}{each.name}. "), each.message],
            className="passed" if each.passed else "failed",
        )
        for each in checks
    ]
    return html.Ul(items, className="checks", **attributes(aria_live="polite"))
