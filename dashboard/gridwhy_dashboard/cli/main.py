"""The `gridwhy` command."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from gridwhy import __version__
from gridwhy.errors import readable
from gridwhy_dashboard.cli import backups, decisions, grid, lines, notices, rules, sample, users
from gridwhy_dashboard.cli.common import WorkspaceOption, say, with_remedy
from gridwhy_dashboard.cli.reproduce import reproduce
from gridwhy_dashboard.cli.serve import serve

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(serve)
app.add_typer(rules.app, name="rules")
app.add_typer(grid.app, name="grid")
app.add_typer(lines.app, name="lines")
app.add_typer(sample.app, name="sample")
app.add_typer(users.app, name="users")
app.add_typer(users.tokens, name="tokens")
app.add_typer(notices.app, name="notices")
app.command()(reproduce)
for command in (decisions.report, decisions.replay, decisions.log, backups.backup, backups.restore):
    app.command()(command)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    workspace: WorkspaceOption = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Explain power-grid fault decisions. With no command, open the dashboard."""
    if workspace:
        os.environ["GRIDWHY_WORKSPACE"] = str(workspace)
    if version:
        typer.echo(f"gridwhy {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve()


def main() -> None:
    # The matrices are small, and work is spread by process: threads inside the linear algebra only contend.
    for setting in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(setting, "1")
    gc.set_threshold(20_000)  # at the usual 700, a tenth of the start goes on searching new modules for garbage
    for stream in (sys.stdout, sys.stderr):
        # Windows would write a pipe in its code page, which lacks most letters. A console that lacks σ must not fail.
        if isinstance(stream, io.TextIOWrapper):
            piped = not stream.isatty() and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if piped else None, errors="replace")
    try:
        app(prog_name="gridwhy")
    except OSError as error:
        say(str(error))
        sys.exit(1)
    except Exception as error:
        said = readable(error)
        say(with_remedy(str(said), said.code))
        sys.exit(1)
