"""/account: one's own role and password."""

from typing import Any

import dash

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.people import Known, Role
from gridwhy.workspace.store.guessing import Guesser
from gridwhy_dashboard.features.accounts.fields import MAY, new_password, new_password_fields
from gridwhy_dashboard.ui.controls import form, link, password_field, submit
from gridwhy_dashboard.ui.layout import card, empty, heading, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region


@region
def layout(view: View) -> Any:
    person = view.person
    if person.known != Known.ACCOUNT:
        way = link("People", "/people", look="button") if person.may(Role.ADMINISTRATOR) else None
        return [heading("Your account"), empty("You are not signed in to an account", way)]
    may = "; ".join(said for role, said in MAY.items() if person.may(role))
    present = password_field("present", "Present password", required=True)
    fields = row(present, *new_password_fields(), submit("Change the password"))
    return [
        heading(
            person.name,
            f"Your role is {person.role}: one who {may}.",
            link("You in the audit trail", "/trail", look="button", find=person.name),
        ),
        card(
            form(change_password, fields, after=view.text("changed")),
            title="Password",
            lead="Changing it signs you out everywhere, here too.",
        ),
    ]


@action(Role.VIEWER)
def change_password(view: View, fields: Query) -> Go:
    accounts, name, new = view.workspace.accounts, view.person.name, new_password(fields)
    if view.person.known != Known.ACCOUNT:
        raise GridwhyError("You are not signed in to an account, so you have no password to change.")
    try:
        accounts.verify(name, fields.get("present") or "", Guesser("signed in"))
    except GridwhyError as error:
        raise (GridwhyError("That is not your present password.") if error.code == Code.SIGN_IN else error) from None
    accounts.set_password(name, new)
    return go(changed=view.integer("changed", 0) + 1, say="Your password is changed. Sign in with the new one.")


dash.register_page(__name__, path="/account", name="Your account", in_menu=False)
