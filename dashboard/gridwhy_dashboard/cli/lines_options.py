"""The options that every `lines` command takes, for records that don't describe themselves."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridwhy_dashboard.cli import common
from gridwhy_dashboard.layout_options import LAYOUT_OPTIONS

if TYPE_CHECKING:
    from gridwhy.workspace.folder import Workspace

Records = Annotated[
    list[Path],
    typer.Argument(metavar="RECORD_OR_FOLDER...", help="COMTRADE, .cev or table files, folders or .zip archives."),
]
Workers = Annotated[int | None, typer.Option(min=1, max=256, help="Processes for a large batch. Default: one a core.")]
Scheduler = Annotated[str | None, typer.Option(help="Send the work to this Dask scheduler, as in tcp://host:8786.")]
LinesOption = Annotated[
    Path | None, typer.Option("--lines", help="A line register, for distances. The workspace keeps its rows.")
]


def reads_records(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options in place of its parameter `given`, which receives them as one Layout."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        from gridwhy.records.finding import Layout

        given = Layout.parse(**{name: arguments.pop(name) for name in LAYOUT_OPTIONS})
        command(given=given, **arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [p.replace(kind=keyword) for p in inspect.signature(command).parameters.values() if p.name != "given"]
    added = [
        inspect.Parameter(name, keyword, default=None, annotation=_option(*how)) for name, how in LAYOUT_OPTIONS.items()
    ]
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


def with_remedy(answer: dict[str, Any]) -> dict[str, Any]:
    return common.failure(answer["file"], answer["error"], answer["code"]) if "error" in answer else answer


def in_words(answer: dict[str, Any]) -> str:
    """What happened, any doubts, and what to do."""
    review = answer.get("review")
    if review and review["overrides"]:
        return f"A reviewer found it to be “{review['verdict']}”. gridwhy had said: {answer['sentence']}"
    return " ".join(filter(None, [answer["sentence"], *common.doubts(answer), answer["advice"]]))
