"""Who is signed in, for the frame of every page."""

from dash import html

from gridwhy.workspace.people import Known, Role, actor
from gridwhy_dashboard.ui.controls import link


def account_corner() -> html.Div | None:
    """Nothing where nobody signs in."""
    person = actor()
    if person.known == Known.ACCOUNT:
        out = html.Button("Sign out", type="submit", className="button small")
        return html.Div(
            html.Form([link(person.name, "/account"), out], method="post", action="sign-out"), className="account"
        )
    if person.known == Known.UNVERIFIED and not person.may(Role.REVIEWER):  # the shared password, beside accounts
        return html.Div(html.A("Sign in", href="sign-in", className="button small"), className="account")
    return None
