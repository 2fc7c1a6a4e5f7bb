"""The expert's workbench: edit a rule or an input, see at once what it does, and save a version."""

from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.rules import editing
from gridwhy.rules.editing import Check
from gridwhy.rules.model import RuleModel
from gridwhy.words import counted
from gridwhy_dashboard.features.rules.draft import (
    EDITS,
    MODEL_WIDE,
    Draft,
    chosen_rule,
    read_draft,
    rule_edit,
    slice_controls,
    typed_for,
)
from gridwhy_dashboard.features.rules.figures.lattice import lattice_chart
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.training.words import cases_named
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import checkbox, form, link, number_field, segments, submit, text_field
from gridwhy_dashboard.ui.layout import attributes, card, columns, note, notice, row, stack, term
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

MOST_LINKS = 12


@region
def tab(view: View, version_id: int) -> Any:
    version, _ = stored(view, version_id)
    saving = form(
        save,
        text_field("note", "What changed, and why", required=True),
        row(
            text_field("name", "Rule base's name", version.name, width=200, required=True),
            submit("Save as a new version"),
        ),
        model=version_id,
    )
    keeping = card(saving, title="Keep the edits", lead="Every earlier version stays.")
    left = html.Div([card(fields(view, version_id)), keeping], className="stack editor")
    right = stack(card(effects(view, version_id)), card(lattice(view, version_id)))
    return columns(left, right, widths="440px 1fr")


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
    _, model = stored(view, version_id)
    inputs = {f"a{at}": attribute.name for at, attribute in enumerate(model.base.attributes)}
    parts = {"rule": "A rule", **inputs, MODEL_WIDE: "Threshold"}
    part = view.choice("part", parts)
    if part == "rule":
        shown = _rule_fields(view, version_id, model)
    else:
        own = _Fields(view, version_id, part)
        problem = next((change.problem for change in read_draft(view, model).changes if change.key == part), "")
        shown = _model_fields(own, model) if part == MODEL_WIDE else _attribute_fields(own, model, int(part[1:]))
        shown.append(_checks([Check("Values", not problem, problem or "All are in order.")]))
    return [segments("part", parts, part, label="What to edit"), *shown]


def _rule_fields(view: View, version_id: int, model: RuleModel) -> list[Any]:
    rule = chosen_rule(view, model)
    own, saved, freedom = (
        _Fields(view, version_id, f"r{rule + 1}"),
        editing.current(model, rule),
        model.constraints.freedom,
    )
    try:
        edit = rule_edit(model, rule, own.typed)
        checks = [each for each in editing.check(model, edit) if each.name != "Weight" or not each.passed]
    except GridwhyError as error:
        edit, checks = saved, [Check("Numbers", False, str(error))]
    rows, anchor = [], edit.beliefs if own.typed.values else model.expert.beliefs[rule]
    for at, grade in enumerate(model.base.grades):
        low, high = (f"{min(max(anchor[at] + reach, 0), 1):.2g}" for reach in (-freedom, freedom))
        rows.append(
            [
                grade,
                own.number(f"b{at}", f"Belief in {grade}", saved.beliefs[at], bare=True),
                own.number(
                    f"low{at}",
                    f"Lower bound on {grade}",
                    saved.low[at] if saved.low else None,
                    bare=True,
                    placeholder=low,
                ),
                own.number(
                    f"high{at}",
                    f"Upper bound on {grade}",
                    saved.high[at] if saved.high else None,
                    bare=True,
                    placeholder=high,
                ),
            ]
        )
    flags: list[Any] = [
        own.flag("locked", "Lock it in training", saved.locked),
        own.flag("incomplete", "Leave some unassigned", saved.incomplete),
    ]
    return [
        row(*slice_controls(model, rule)),
        table(
            [f"then R{rule + 1} says", "Belief", "Lower bound", "Upper bound"],
            rows,
            label="The rule's beliefs and bounds",
        ),
        _checks(checks),
        row(own.number("weight", "Rule weight", saved.weight, width=90), html.Div(flags)),
        note(
            "A blank bound follows the ",
            term("freedom"),
            f", {freedom:g}. Later training starts from what you set here.",
        ),
    ]


def _attribute_fields(own: _Fields, model: RuleModel, index: int) -> list[Any]:
    attribute = model.base.attributes[index]
    rows = [
        [
            own.number(f"v{at}", f"Reference value {at + 1}", value, 99, bare=True, width=120),
            own.text(f"n{at}", f"Name of reference value {at + 1}", attribute.labels[at] if attribute.labels else ""),
        ]
        for at, value in enumerate(attribute.references)
    ]
    return [
        table([attribute.title, "Name"], rows, label="Reference values"),
        own.number("weight", "Attribute weight", attribute.weight),
        note(
            "To add or remove a ", term("reference value"), ", export the table from Versions, change it and import it."
        ),
    ]


def _model_fields(own: _Fields, model: RuleModel) -> list[Any]:
    hint = f"A score at or above it is {model.verdicts[1]}."
    threshold = own.number(
        "threshold", "Threshold", model.threshold, 99, hint=hint, width=300, disabled=not model.base.ordered
    )
    return [
        threshold,
        own.number(
            "freedom", "Freedom", model.constraints.freedom, hint="How far training may move a belief.", width=300
        ),
    ]


def _checks(checks: list[Check]) -> html.Ul:
    items = [
        html.Li(
            [html.B(f"{'✓' if each.passed else '✗'} {each.name}. "), each.message],
            className="passed" if each.passed else "failed",
        )
        for each in checks
    ]
    return html.Ul(items, className="checks", **attributes(aria_live="polite"))


@region
def effects(view: View, version_id: int) -> Any:
    version, saved = stored(view, version_id)
    draft, newest = read_draft(view, saved), view.workspace.models.versions("rules", version.name)[0]
    moved_on = None
    if newest != version:
        onto = link(f"Carry the edits over to version {newest.version}", None, model=newest.id)
        moved_on = notice([f"Version {newest.version} is newer than this one. ", onto], "warning")
    if not draft.changes:
        where = f" Each is tried at once on {cases_named(saved)}." if saved.evidence else ""
        return [
            moved_on,
            html.P(f"No edits yet. Click a rule below, or change a number on the left.{where}", className="sentence"),
        ]
    edited = [
        link(f"{'✗ ' if change.problem else ''}{change.name}", None, _showing(change.key), look="small")
        for change in draft.changes
    ]
    undo = link("Undo", None, draft.changes[-1].undo, look="small")
    problems = [notice(f"Not applied. {change.problem}", "error") for change in draft.changes if change.problem]
    tools = row(note("Unsaved:"), *edited, undo, link("Discard all", None, {f"{EDITS}*": None}, look="quiet"))
    return [moved_on, *_effect(saved, draft), *problems, tools]


def _showing(key: str) -> dict[str, Any]:
    return {"part": None, "rule": key[1:]} if key.startswith("r") else {"part": key}


def _effect(saved: RuleModel, draft: Draft) -> list[Any]:
    model, cases = draft.model, saved.evidence
    effect = editing.effect(saved, model)
    if effect is None or cases is None:
        return [
            html.P(
                "This rule base has no cases to try the edits on. Give it a table on the Training page.",
                className="sentence",
            )
        ]
    groups = {"fixed": effect.fixed, "broken": effect.broken}
    if model.threshold is not None:
        alarming = model.judge.expected(cases.targets[effect.broken]) == 1
        groups = {
            "fixed": effect.fixed,
            "newly missed": effect.broken[alarming],
            "newly a false alarm": effect.broken[~alarming],
        }
    counts = [f"{len(numbers):,} {name}" for name, numbers in groups.items()]
    counts[0] = f"{counted(len(effect.fixed), 'case')} fixed"
    change = f" On {cases_named(saved)}, the error goes from {effect.error_before:.4g} to {effect.error_after:.4g}."
    lists = [
        row(
            note(f"{name.capitalize()}:"),
            *(
                link(f"Case {number + 1}", None, {"if.*": None}, tab="cases", case=number)
                for number in numbers[:MOST_LINKS].tolist()
            ),
            link(f"all {len(numbers):,}", None, tab="cases", among="changed") if len(numbers) > MOST_LINKS else None,
        )
        for name, numbers in groups.items()
        if len(numbers)
    ]
    return [html.P([html.B(f"{', '.join(counts)}."), change], className="sentence"), *lists]


@region
def lattice(view: View, version_id: int) -> Any:
    _, saved = stored(view, version_id)
    model, rule = read_draft(view, saved).model, chosen_rule(view, saved)
    return chart(lattice_chart(model, chosen=rule, title="Click a rule to edit it", click={"part": None}, compact=True))


@action
def save(view: View, fields: Query) -> Go:
    version, saved = stored(view, fields.integer("model", 0))
    draft, name = read_draft(view, saved), fields.text("name")
    for change in draft.changes:
        if change.problem:
            raise GridwhyError(f"Nothing was saved. {change.problem}")
    if name == version.name and not editing.differences(saved, draft.model):
        raise GridwhyError("Nothing has changed, so there is nothing to save.")
    if not fields.text("note"):
        raise GridwhyError("Say in the note what changed, and why.")
    view.workspace.models.check_new_name(version, name)
    kept = view.workspace.models.save("rules", name, draft.model, fields.text("note"), based_on=version.id)
    return go(
        None, {f"{EDITS}*": None}, model=kept.id, tab="versions", say=f"Saved as {kept.title}. It is not yet in use."
    )
