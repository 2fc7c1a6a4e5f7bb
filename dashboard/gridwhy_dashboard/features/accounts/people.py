"""The list of accounts, and the forms with which an administrator changes it."""

from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.accounts import Account
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.features.accounts.fields import MAY, chosen_role, new_password, new_password_fields, role_field
from gridwhy_dashboard.ui.controls import button, form, link, submit, text_field
from gridwhy_dashboard.ui.layout import badge, card, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import Go, View, action, go


def people_cards(view: View) -> list[Any]:
    if not (accounts := view.workspace.accounts.all()):
        said = "Nobody signs in yet. The first account is an administrator's, and from then on everyone signs in."
        return [card(_adding(0), title="Accounts", lead=said)]
    chosen = view.workspace.accounts.find(view.text("account"))
    rows = [
        [
            [one.name, " ", badge("You", "info") if one.person == view.person else None],
            str(one.role).capitalize(),
            when(one.created),
            link("Change…", account=one.name, removing=None, look="small"),
        ]
        for one in accounts
    ]
    listing = table(
        ["Name", "Role", "Added", ""], rows, label="Accounts", current=accounts.index(chosen) if chosen else None
    )
    roles = " ".join(f"{'An' if role == Role.ADMINISTRATOR else 'A'} {role} {may}." for role, may in MAY.items())
    return [
        _changing(view, chosen) if chosen else None,
        card(listing, _adding(len(accounts)), title="Accounts", lead=roles),
    ]


def _adding(count: int) -> Any:
    role = role_field() if count else None
    fields = [text_field("name", "Name", required=True), role, *new_password_fields("Password")]
    return form(add, row(*fields, submit("Add the account")), after=count)


def _changing(view: View, account: Account) -> Any:
    name, tokens = account.name, view.workspace.tokens.warning(account)
    removal = row(link("Remove…", removing=1, look="button"))
    if view.flag("removing"):
        said = html.Span(f"{name} will be signed out, and can't sign in again. What they did stays on record.{tokens}")
        removal = notice(row(said, button(f"Remove {name}", remove, name=name), link("Keep", removing=None)), "warning")
    return card(
        notice(f"A new role holds at once. A new password signs {name} out everywhere.{tokens}", "plain"),
        form(set_role, row(role_field(account.role), submit("Change the role", look="button")), name=name),
        form(set_password, row(*new_password_fields(), submit("Set the password", look="button")), name=name),
        removal,
        title=name,
        tools=link("Close", account=None, removing=None, look="small"),
    )


@action(Role.ADMINISTRATOR)
def add(view: View, fields: Query) -> Go:
    accounts = view.workspace.accounts
    first = not accounts.exist()
    if fields.get("role") is None and not first:
        raise GridwhyError("Someone has just added the first account. Choose a role for this one.")
    added = accounts.add(
        fields.text("name"), new_password(fields), Role.ADMINISTRATOR if first else chosen_role(fields)
    )
    return go(say=f"Added {added.name} as {added.role}.")


@action(Role.ADMINISTRATOR)
def set_role(view: View, fields: Query) -> Go:
    view.workspace.accounts.set_role(name := fields.text("name"), role := chosen_role(fields))
    return go(account=None, say=f"{name} now has the {role} role.")


@action(Role.ADMINISTRATOR)
def set_password(view: View, fields: Query) -> Go:
    view.workspace.accounts.set_password(name := fields.text("name"), new_password(fields))
    return go(account=None, say=f"Set the password of {name}, who is signed out everywhere.")


@action(Role.ADMINISTRATOR)
def remove(view: View, fields: Query) -> Go:
    view.workspace.accounts.remove(name := fields.text("name"))
    return go(account=None, removing=None, say=f"Removed {name}.")
