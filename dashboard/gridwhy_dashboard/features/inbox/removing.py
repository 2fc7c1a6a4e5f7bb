"""Taking a record out of the inbox: hiding it, which can be undone, or erasing its samples, which can't."""

from typing import Any

from dash import html

from gridwhy.workspace.inbox import erasing
from gridwhy.workspace.inbox.records import Inbox, Item
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.decisions.review import name_field
from gridwhy_dashboard.ui.controls import button, form, link, submit, text_field
from gridwhy_dashboard.ui.layout import card, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go


def removal_buttons(item: Item) -> list[Any]:
    return [
        None if item.hidden else button("Hide from the inbox", hide, record=item.id),
        None if item.demo else link("Erase…", erase=1, look="button"),
    ]


def hidden_notice(view: View, record_id: str) -> Any:
    for item in Inbox(view.workspace).held([record_id]).values():
        if view.workspace.replacements.later(item.id):
            said = "It is hidden, so that the event counts once. Bring it back only if it shows another event."
            return notice(row(html.Span(said), button("Keep both", show, look="small", record=item.id)))
        if item.hidden:
            said = f"{item.name} is hidden from the inbox and from training. Its label and reviews are kept."
            return notice(row(html.Span(said), button("Undo", show, look="small", record=item.id)))
    return None


def erasing_card(view: View, item: Item) -> Any:
    """Asks again, and says what will be left."""
    return card(
        html.P(
            "Its samples are overwritten in the workspace, and can't be brought back without its file. Its verdicts, "
            "reviews and label stay in the log, with a note that you erased it, but can no longer be explained or "
            "replayed. Your own files, and backups that you have made, are not touched."
        ),
        *(notice(said, "warning") for said in erasing.remains(view.workspace, item).sentences),
        form(
            erase,
            html.Button(type="submit", disabled=True, hidden=True),  # so that Enter in a field erases nothing
            row(name_field(view, "who"), text_field("reason", "Reason", width=320)),
            row(submit("Erase it for good"), link("Keep it", erase=None, look="button")),
            record=item.id,
        ),
        title=f"Erase {item.name}?",
    )


@action(Role.REVIEWER)
def hide(view: View, fields: Query) -> Go:
    Inbox(view.workspace).hide(fields.text("record"))
    return go(None, {"v.*": None}, record=None, decision=None, tab=None, hidden=fields.text("record"))


@action(Role.REVIEWER)
def show(view: View, fields: Query) -> Go:
    Inbox(view.workspace).hide(fields.text("record"), False)
    return go(hidden=None, say="It is back in the inbox.")


@action(Role.ADMINISTRATOR)
def erase(view: View, fields: Query) -> Go:
    return go(
        "/lines", say=erasing.erase(view.workspace, fields.text("record"), fields.text("who"), fields.text("reason"))
    )
