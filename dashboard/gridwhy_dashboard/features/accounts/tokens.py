"""The list of tokens, and the forms that make and revoke one."""

from typing import Any

from dash import html

from gridwhy.workspace.people import Person, Role
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.features.accounts.fields import chosen_role, role_field
from gridwhy_dashboard.ui.controls import button, form, link, submit, text_field
from gridwhy_dashboard.ui.layout import badge, card, notice, row, stack
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import Go, View, action, go

# A new token waits here for the one drawing that shows it: in the address, it would stay in the browser's history.
_UNSHOWN: dict[tuple[Person, str], str] = {}


def tokens_card(view: View) -> Any:
    tokens, made, revoking = view.workspace.tokens.all(), view.text("made"), view.text("revoking")
    orphans = view.workspace.tokens.orphans()
    rows = [
        [
            *(one.name, str(one.role).capitalize()),
            [f"{when(one.created)}, by {one.maker} ", badge("Account removed", "warning") if one in orphans else None],
            row(button("Revoke it now", revoke, look="small", name=one.name), link("Keep", revoking=None))
            if one.name == revoking
            else link("Revoke…", revoking=one.name, look="small"),
        ]
        for one in tokens
    ]
    secret = _UNSHOWN.pop((view.person, made), None)
    said = html.Span(f"This is the token for {made}. Copy it now: it can't be shown again.")
    fields = row(text_field("name", "Program", required=True), role_field(), submit("Make a token", look="button"))
    return card(
        table(["Name", "Role", "Made", ""], rows, label="Tokens") if tokens else None,
        notice(stack(said, html.Code(secret, className="token")), "good") if secret else None,
        form(add, fields, after=len(tokens)),
        title="Tokens",
        lead="A program sends its token in the header “Authorization: Bearer TOKEN”, and acts under the token's name.",
    )


@action(Role.ADMINISTRATOR)
def add(view: View, fields: Query) -> Go:
    name = fields.text("name")
    _UNSHOWN[view.person, name] = view.workspace.tokens.add(name, chosen_role(fields))
    return go(made=name, revoking=None)


@action(Role.ADMINISTRATOR)
def revoke(view: View, fields: Query) -> Go:
    view.workspace.tokens.revoke(name := fields.text("name"))
    return go(revoking=None, say=f"Revoked {name}.")
