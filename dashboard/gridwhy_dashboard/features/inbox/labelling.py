"""A record's label: what it really is, for training."""

from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.files.cells import class_key
from gridwhy.workspace.inbox.records import Inbox, Item
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.features.decisions.review import choices, saved
from gridwhy_dashboard.ui.controls import form, select, submit, text_field
from gridwhy_dashboard.ui.layout import card, note, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action


def label_card(view: View, item: Item, **place: str | None) -> Any:
    workspace = view.workspace
    known = choices(workspace, workspace.decisions.get(item.decision)) if item.verdict and item.decision else []
    classes = {class_key(name): name for name in [*known, *workspace.labels.values(), item.label] if name}.values()
    fields = row(
        select("label", "Class", {"": "No label"} | {name: name for name in classes}, item.label),
        text_field("new", "Or a new class"),
        text_field("event", "Group, if other records must not be split from it in training", item.event, width=380),
    )
    shown = {"shown_label": item.label, "shown_event": item.event}
    history = [
        html.Li(note(f"{f'“{label.value}”' if label.value else 'No label'}, {label.whose}, {when(label.created)}"))
        for label in reversed(workspace.labels.history(item.id))
    ]
    return card(
        html.Div(
            form(save_label, fields, row(submit("Save label")), record=item.id, **shown, **place),
            key=f"{item.id} {view.text('saved')}",  # a new key empties it
        ),
        html.Ol(history, className="history") if history else None,
        title="Label",
        lead="What this record really is. Training learns from labels; a review of its class sets one too.",
    )


@action(Role.REVIEWER)
def save_label(view: View, fields: Query) -> Go:
    inbox, chosen, new = Inbox(view.workspace), fields.text("label"), fields.text("new")
    item = inbox.get(fields.text("record"))
    shown = fields.text("shown_label"), fields.text("shown_event")
    seen = (item.label, item.event) if fields.get("shown_label") is None else shown
    if new and chosen and class_key(chosen) not in (class_key(new), class_key(seen[0])):
        raise GridwhyError(f"You chose “{chosen}” and wrote “{new}”. Clear one of them.")
    inbox.label(item.id, new or chosen, fields.text("event"), seen)
    label = inbox.get(item.id).label
    return saved(view, fields, f"Labelled {label}." if label else "It has no label.")
