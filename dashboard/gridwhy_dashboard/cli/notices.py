"""`gridwhy notices`: who is told of events, by e-mail or webhook."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.cli.common import JsonOption, WorkspaceOption, open_workspace, print_json, print_table, say

if TYPE_CHECKING:
    from gridwhy.workspace.notices.destinations import Destination

app = typer.Typer(help="Notices by e-mail or webhook. The server sends them.", no_args_is_help=True)
Number = Annotated[int, typer.Argument(help="The destination's number, from `gridwhy notices list`.")]
_SEVERITY = (
    "The least severe line event to tell of: all, cleared, intermittent, slow-breaker, standing, none, and so on."
)
_GENERATORS = "Tell of generator alarms and oscillations."


@app.command()
def add(
    address: Annotated[
        str, typer.Argument(help="A webhook's https://… address, or one of Apprise's. With -, it is read from input.")
    ],
    severity: Annotated[str, typer.Option(help=_SEVERITY)] = "cleared",
    generators: Annotated[bool, typer.Option(help=_GENERATORS)] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a destination. It is told of the events that come from now on."""
    from gridwhy.workspace.notices.destinations import Destinations

    typed = sys.stdin.readline() if address == "-" else address
    _say(Destinations(open_workspace(workspace).database).add(typed, _least(severity), generators))


@app.command("list")
def list_all(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Show the destinations, what waits for each, and why."""
    from gridwhy.workspace.notices.destinations import Destinations
    from gridwhy.workspace.notices.outbox import Outbox

    database, listed = open_workspace(workspace, reading=True).database, []
    for one in Destinations(database).all():
        standing = Outbox(database, one).standing()
        told = {"number": one.id, "destination": one.name, "told_of": one.told_of}
        listed.append(told | {"sent": standing.sent, "waiting": standing.waiting, "failure": standing.reason})
    if as_json:
        print_json(listed)
    else:
        headings = ("Number", "Destination", "Told of", "Sent", "Waiting", "Failure")
        print_table(headings, [list(row.values()) for row in listed])


@app.command()
def change(
    number: Number,
    severity: Annotated[str | None, typer.Option(help=_SEVERITY)] = None,
    generators: Annotated[bool | None, typer.Option("--generators/--no-generators", help=_GENERATORS)] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Change what a destination is told of."""
    from gridwhy.workspace.notices.destinations import Destinations

    destinations = Destinations(open_workspace(workspace).database)
    old = destinations.get(number)
    least = old.least if severity is None else _least(severity)
    _say(destinations.choose(number, least, old.generators if generators is None else generators))


@app.command()
def test(number: Number, workspace: WorkspaceOption = None) -> None:
    """Send a test to a destination, now."""
    from gridwhy.workspace.notices.destinations import Destinations
    from gridwhy.workspace.notices.outbox import Outbox

    database = open_workspace(workspace).database
    Outbox(database, Destinations(database).get(number)).send_test()
    say("The test was sent.")


@app.command()
def remove(number: Number, workspace: WorkspaceOption = None) -> None:
    """Remove a destination, and the notices that wait for it."""
    from gridwhy.workspace.notices.destinations import Destinations

    say(f"Removed: {Destinations(open_workspace(workspace).database).remove(number).name}.")


def _least(typed: str) -> int:
    from gridwhy.analysis.trace import Severity
    from gridwhy.workspace.notices.destinations import NEVER

    named = {"all": 0, **{one.name.lower().replace("_", "-"): int(one) for one in Severity if one}, "none": NEVER}
    if typed.lower() not in named:
        raise GridwhyError(f"{typed[:40]!r} is no severity. Choose one of {', '.join(named)}.")
    return named[typed.lower()]


def _say(destination: "Destination") -> None:
    say(f"Destination {destination.id}: {destination.name}. {destination.told_of}")
