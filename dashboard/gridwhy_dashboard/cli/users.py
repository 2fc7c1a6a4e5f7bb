"""`gridwhy users` and `gridwhy tokens`: who may use the server."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from gridwhy.errors import GridwhyError
from gridwhy.workspace.people import Role
from gridwhy_dashboard.cli.common import JsonOption, WorkspaceOption, open_workspace, print_json, print_table, say

if TYPE_CHECKING:
    from gridwhy.workspace.store.accounts import Accounts

app = typer.Typer(help="The people who may sign in.", no_args_is_help=True)
tokens = typer.Typer(help="The tokens with which programs use the server.", no_args_is_help=True)


class RoleName(StrEnum):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMINISTRATOR = "administrator"


Name = Annotated[str, typer.Argument(help="Letter case doesn't matter.")]
Force = Annotated[bool, typer.Option("--force", help="Even if no administrator is left.")]


@app.command()
def add(
    name: Name,
    role: Annotated[
        RoleName | None, typer.Option(case_sensitive=False, help="Default: administrator for the first, then viewer.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    accounts = open_workspace(workspace).accounts
    first, name = not accounts.exist(), accounts.free_name(name)
    chosen = Role[role.name] if role else Role.ADMINISTRATOR if first else Role.VIEWER
    accounts.add(name, _new_password(), chosen)
    say(f"Added {name} as {chosen}." + " From now on, everyone signs in." * first)
    _warn(accounts)


@app.command("list")
def list_accounts(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """List the accounts."""
    found = open_workspace(workspace, reading=True).accounts.all()
    _list([{"name": one.name, "role": str(one.role), "created": one.created} for one in found], as_json, "account")


@app.command("role")
def set_role(
    name: Name,
    role: Annotated[RoleName, typer.Argument(case_sensitive=False)],
    force: Force = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Give an account another role. It holds at once, also in pages that are open."""
    opened = open_workspace(workspace)
    account = opened.accounts.get(name)
    opened.accounts.set_role(name, Role[role.name], even_the_last=force)
    say(f"{account.name} now has the {role} role." + opened.tokens.warning(account) * (Role[role.name] < account.role))
    _warn(opened.accounts)


@app.command()
def password(name: Name, workspace: WorkspaceOption = None) -> None:
    """Set an account's password, and end its sessions. It is asked for, or read from standard input."""
    accounts = open_workspace(workspace).accounts
    name = accounts.get(name).name
    accounts.set_password(name, _new_password())
    say(f"Set the password of {name}, who is signed out everywhere.")


@app.command()
def remove(name: Name, force: Force = False, workspace: WorkspaceOption = None) -> None:
    """Remove an account, and end its sessions. What it did stays on record."""
    opened = open_workspace(workspace)
    account = opened.accounts.get(name)
    opened.accounts.remove(name, even_the_last=force)
    say(f"Removed {account.name}.{opened.tokens.warning(account)}")
    _warn(opened.accounts)


@tokens.command("add")
def add_token(
    name: Annotated[str, typer.Argument(help="Of the program that will use it, for the audit trail.")],
    role: Annotated[RoleName, typer.Option(case_sensitive=False)] = RoleName.VIEWER,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Make a token, and print it. It can't be shown again."""
    token = open_workspace(workspace).tokens.add(name, Role[role.name])
    if as_json:
        print_json({"name": name, "role": role, "token": token})
    else:
        typer.echo(token)
    say(f"Made a token with the {role} role. Keep it now, and send it as `Authorization: Bearer TOKEN`.")


@tokens.command("list")
def list_tokens(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """List the tokens, by name."""
    held = open_workspace(workspace, reading=True).tokens
    _list([vars(one) | {"role": str(one.role)} for one in held.all()], as_json, "token")
    for token in held.orphans():
        say(f"{token.name} still works, though the account that made it, {token.maker}, has been removed.")


@tokens.command("remove")
def remove_token(name: Name, workspace: WorkspaceOption = None) -> None:
    """Revoke a token, at once."""
    open_workspace(workspace).tokens.revoke(name)
    say(f"Revoked {name}.")


def _new_password() -> str:
    """Never an argument, which others on the machine could read."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    try:
        return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise GridwhyError("The password on standard input is not UTF-8. Send it so, or type it.") from None


def _warn(accounts: "Accounts") -> None:
    if not (roles := [account.role for account in accounts.all()]):
        say("No account is left. Only this machine, GRIDWHY_PASSWORD and tokens can now use the server.")
    elif Role.ADMINISTRATOR not in roles:
        say("There is no administrator, so accounts can be managed only with this command.")


def _list(rows: list[dict[str, str]], as_json: bool, kind: str) -> None:
    if as_json:
        print_json(rows)
    elif rows:
        print_table([heading.capitalize() for heading in rows[0]], [list(row.values()) for row in rows])
    else:
        say(f"There is no {kind}.")
