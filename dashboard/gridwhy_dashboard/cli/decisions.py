"""`gridwhy report`, `replay` and `log`: recorded decisions."""

from pathlib import Path
from typing import Annotated

import typer

from gridwhy.errors import GridwhyError
from gridwhy.outcome import STATUS_WORDS
from gridwhy_dashboard.cli.common import JsonOption, WorkspaceOption, open_workspace, print_json, say

DecisionId = Annotated[str, typer.Argument(help="As a command printed it, or as the log shows it.")]


def report(
    decision_id: DecisionId,
    out: Annotated[Path, typer.Option(help="The HTML file to write.")],
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a decision's report: one HTML file that opens offline."""
    from gridwhy.files.text import write_atomic
    from gridwhy_dashboard.report.document import render

    write_atomic(out, render(open_workspace(workspace, reading=True), decision_id).encode())
    if as_json:
        print_json({"decision_id": decision_id, "report": str(out)})
    say(f"Wrote {out}")


def replay(decision_id: DecisionId, as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Run a decision's stored input through its stored model. The exit status is 1 if the result differs."""
    from gridwhy.workspace import replay

    opened = open_workspace(workspace, reading=True)
    stored = opened.decisions.get(decision_id)
    again = replay.replay(opened, stored)
    both = {"recorded": stored.outcome, "replayed": again.outcome}
    if as_json:
        told = {
            name: {"verdict": one.verdict, "status": one.status, "sentence": one.sentence, "reasons": one.reasons}
            for name, one in both.items()
        }
        found = {"identical": not again.differences, "differences": again.differences}
        print_json({"decision_id": decision_id, **found, "engine_revised": again.later_engine, **told})
    else:
        typer.echo("\n".join(again.differences) or "identical")
        if again.differences and again.later_engine:
            say(f"The engine has been revised since gridwhy {stored.engine} decided this.")
        for name, one in both.items() if again.differences else ():
            say(f"{name.capitalize()}: {one.headline} ({STATUS_WORDS[one.status].lower()}). {one.sentence}")
    raise typer.Exit(bool(again.differences))


def log(
    out: Annotated[Path, typer.Option(help="The .csv or .xlsx file to write.")],
    find: Annotated[
        str, typer.Option(help="Only those with these words in their name, verdict, model, id or review.")
    ] = "",
    since: Annotated[str, typer.Option(help="The first day, as YYYY-MM-DD.")] = "",
    until: Annotated[str, typer.Option(help="The last day.")] = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Export the decision log."""
    from gridwhy.files.export import write_table
    from gridwhy.workspace.store.log import COLUMNS, Search

    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise GridwhyError(f"{out.name}: the log is written as a table. End the name in .csv or .xlsx.")
    rows = open_workspace(workspace, reading=True).log.export(Search(find, since=since, until=until))
    write_table(out, COLUMNS, rows)
    say(f"Wrote {out}")
