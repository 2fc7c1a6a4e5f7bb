"""The options that every `lines` command takes, for records that don't describe themselves."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridwhy_dashboard.cli import common

if TYPE_CHECKING:
    from gridwhy.workspace.folder import Workspace
    from gridwhy.workspace.inbox.examining import Result

Records = Annotated[
    list[Path],
    typer.Argument(metavar="RECORD_OR_FOLDER...", help="COMTRADE, .cev or table files, folders or .zip archives."),
]
Workers = Annotated[int | None, typer.Option(min=1, max=256, help="Processes for a large batch. Default: one a core.")]
Scheduler = Annotated[str | None, typer.Option(help="Send the work to this Dask scheduler, as in tcp://host:8786.")]
LinesOption = Annotated[
    Path | None, typer.Option("--lines", help="A line register, for distances. The workspace keeps its rows.")
]

_OPTIONS = {
    "channels": (str, "A name for each column, such as Ia,Ib,Ic,In,Va,Vb,Vc; - leaves one out."),
    "rate": (float, "Samples a second."),
    "frequency": (float, "The system frequency, in Hz."),
    "header_row": (int, "The line that names a table's columns, from 1; 0 if none does."),
    "separator": (str, "A table's separator: comma, semicolon, tab, bar or space."),
    "time_column": (str, "The time column's heading, or its number from 1; - if there is none."),
    "time_unit": (str, "The time column's unit: s, ms, us, ns, min or h."),
    "encoding": (str, "The encoding of the records' text, such as windows-1251."),
}


def reads_records(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options in place of its parameter `given`, which receives them as one Layout."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        from gridwhy.records.finding import Layout

        given = Layout.parse(**{name: arguments.pop(name) for name in _OPTIONS})
        command(given=given, **arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [p.replace(kind=keyword) for p in inspect.signature(command).parameters.values() if p.name != "given"]
    added = [inspect.Parameter(name, keyword, default=None, annotation=_option(*how)) for name, how in _OPTIONS.items()]
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run


def _option(kind: type, text: str) -> Any:
    return Annotated[kind | None, typer.Option(help=text, rich_help_panel="For records that don't say so themselves")]


def take_lines(workspace: "Workspace", path: Path | None) -> None:
    from gridwhy.analysis.register import read_register
    from gridwhy.workspace.inbox.register import Lines

    for before, _ in Lines(workspace.database).take(read_register(path)) if path else ():
        common.say(f"The register's row for {before.title} was replaced by the file's.")


def listed(result: "Result", kind: str) -> dict[str, Any]:
    finding = result.findings.get(kind)
    if finding is None:
        error = result.error(kind)
        return common.failure(result.path, str(error), error.code)
    more = {"simulated": result.simulated, "warnings": result.notes, "decision_id": finding.decision_id}
    return {"file": result.path} | finding.fields | more
