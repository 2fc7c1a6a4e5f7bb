"""`gridwhy report`, `replay` and `log`: recorded decisions."""

from pathlib import Path
from typing import Annotated

import typer

from gridwhy.errors import GridwhyError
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

    write_atomic(out, render(open_workspace(workspace), decision_id).encode())
    if as_json:
        print_json({"decision_id": decision_id, "report": str(out)})
    say(f"Wrote {out}")


def replay(decision_id: DecisionId, as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Run a decision's stored input through its stored model. The exit status is 1 if the result differs."""
    from gridwhy.workspace import replay

    opened = open_workspace(workspace)
    found = replay.replay(opened, opened.decisions.get(decision_id))
    if as_json:
        print_json({"decision_id": decision_id, "identical": not found, "differences": found})
    else:
        typer.echo("\n".join(found) or "identical")
    raise typer.Exit(bool(found))


def log(
    out: Annotated[Path, typer.Option(help="The .csv or .xlsx file to write.")],
    find: Annotated[str, typer.Option(help="Only those with this text in their name, verdict, id or review.")] = "",
    since: Annotated[str, typer.Option(help="The first day, as YYYY-MM-DD.")] = "",
    until: Annotated[str, typer.Option(help="The last day.")] = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Export the decision log."""
    from gridwhy.files.export import form_of
    from gridwhy.files.text import write_atomic
    from gridwhy.workspace.store.log import Search, export

    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise GridwhyError(f"{out.name}: the log is written as a table. End the name in .csv or .xlsx.")
    search, database = Search(find, since=since, until=until), open_workspace(workspace).database
    write_atomic(out, export(database, search, form_of(out)))
    say(f"Wrote {out}")
