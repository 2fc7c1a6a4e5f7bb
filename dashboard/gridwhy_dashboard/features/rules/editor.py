"""The expert's workbench: see at once what the edits do, and save them as a version."""

from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.rules import editing
from gridwhy.rules.model import RuleModel
from gridwhy.words import counted
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.rules import editor_fields
from gridwhy_dashboard.features.rules.draft import (
    EDITS,
    Change,
    Draft,
    chosen_rule,
    read_draft,
)
from gridwhy_dashboard.features.rules.editor_fields import WRITTEN
from gridwhy_dashboard.features.rules.figures.lattice import lattice_chart
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.structure_forms import check_role
from gridwhy_dashboard.features.rules.training.words import cases_named, cost_of_change
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import form, link, submit, text_field
from gridwhy_dashboard.ui.layout import card, columns, note, notice, row, stack
from gridwhy_dashboard.ui.query import Query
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
    left = html.Div([card(editor_fields.fields(view, version_id)), keeping], className="stack editor")
    right = stack(card(effects(view, version_id)), card(lattice(view, version_id)))
    return columns(left, right, widths="440px 1fr")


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
        link(f"{'✗ ' if change.problem else ''}{change.name}", None, _showing(change), look="small")
        for change in draft.changes
    ]
    undo = link("Undo", None, draft.changes[-1].undo, look="small")
    problems = [notice(f"Not applied. {change.problem}", "error") for change in draft.changes if change.problem]
    tools = row(note("Unsaved:"), *edited, undo, link("Discard all", None, {f"{EDITS}*": None}, look="quiet"))
    costs = [notice(each, "warning") for each in cost_of_change(saved, draft.model)]
    return [moved_on, *_effect(saved, draft), *costs, *problems, tools]


def _showing(change: Change) -> dict[str, Any]:
    kind, number = change.part[:1], change.part[1:]
    places = {"r": {"part": "rule", "rule": number}, "w": {"part": WRITTEN, "written": number}}
    return places[kind] if kind in places and number.isdecimal() else {"part": change.part}


def _effect(saved: RuleModel, draft: Draft) -> list[Any]:
    effect = editing.effect(saved, draft.model)
    if effect is None:
        said = "This rule base has no cases to try the edits on. Give it a table on the Training page."
        unfit = "The stored cases don't fit both the saved rules and these, so the two can't be compared."
        return [html.P(unfit if saved.evidence else said, className="sentence")]
    counts = [f"{len(numbers):,} {name}" for name, numbers in effect.groups.items()]
    counts[0] = f"{counted(len(effect.fixed), 'case')} fixed"
    change = (
        f" On {cases_named(draft.model)}, the error goes from {effect.error_before:.4g} to {effect.error_after:.4g}."
    )
    lists = [
        row(
            note(f"{name.capitalize()}:"),
            *(
                link(f"Case {number + 1}", None, {"if.*": None}, tab="cases", case=number)
                for number in numbers[:MOST_LINKS].tolist()
            ),
            link(f"all {len(numbers):,}", None, tab="cases", among=name, page=None)
            if len(numbers) > MOST_LINKS
            else None,
        )
        for name, numbers in effect.groups.items()
        if len(numbers)
    ]
    return [html.P([html.B(f"{', '.join(counts)}."), change], className="sentence"), *lists]


@region
def lattice(view: View, version_id: int) -> Any:
    _, saved = stored(view, version_id)
    draft = read_draft(view, saved)
    model, rule = draft.model, chosen_rule(view, draft.footing)
    return chart(
        lattice_chart(model, chosen=rule, title="Click a rule to edit it", click={"part": "rule"}, compact=True)
    )


@action(Role.REVIEWER)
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
    if name == version.name:
        check_role(view, saved, draft.model)
    view.workspace.models.check_new_name(version, name)
    kept = view.workspace.models.save("rules", name, draft.model, fields.text("note"), based_on=version.id)
    return go(
        None, {f"{EDITS}*": None}, model=kept.id, tab="versions", say=f"Saved as {kept.title}. It is not yet in use."
    )
