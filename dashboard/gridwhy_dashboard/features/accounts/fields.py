"""The fields that the forms for accounts and tokens share."""

from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.accounts import SHORTEST_PASSWORD
from gridwhy_dashboard.ui.controls import password_field, select
from gridwhy_dashboard.ui.query import Query

MAY = {
    Role.VIEWER: "looks at everything, tries what-ifs and downloads",
    Role.REVIEWER: "also imports, reviews, labels, edits, trains and puts models in use",
    Role.ADMINISTRATOR: "also manages people and the server, and erases records",
}
_ROLES = {str(role): role for role in Role}


def role_field(chosen: Role = Role.VIEWER) -> Any:
    return select("role", "Role", {name: name.capitalize() for name in _ROLES}, str(chosen))


def chosen_role(fields: Query) -> Role:
    return _ROLES[fields.choice("role", _ROLES)]


def new_password_fields(label: str = "New password") -> list[Any]:
    least = f"{SHORTEST_PASSWORD} characters or more"
    return [
        password_field("password", label, placeholder=least, required=True),
        password_field("again", "Once more", required=True),
    ]


def new_password(fields: Query) -> str:
    if fields.get("password") != fields.get("again"):
        raise GridwhyError("The two passwords differ. Type them again.")
    return fields.get("password") or ""
