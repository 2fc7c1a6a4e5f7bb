"""What the commands share: options, output, progress and batches. It loads none of the engine until it is used."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridwhy.errors import Code, GridwhyError
from gridwhy.outcome import STATUS_WORDS
from gridwhy.progress import Progress, silent

if TYPE_CHECKING:
    from gridwhy.workspace.folder import Workspace
    from gridwhy.workspace.store.models import ModelVersion

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace", help="The workspace folder. Default: GRIDWHY_WORKSPACE, else the per-user data folder."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]
TableArgument = Annotated[
    Path, typer.Argument(metavar="TABLE", help="CSV, TSV or xlsx, with one column for each input.")
]
OutOption = Annotated[Path | None, typer.Option(help="Write the table with its verdicts here: .csv or .xlsx.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, max=2**32 - 1, help="The same seed gives the same result.")]

_REMEDIES = {
    Code.CHANNELS: "Use --channels, or `gridwhy lines map`.",
    Code.RATE: "Use --rate.",
    Code.FREQUENCY: "Use --frequency.",
    Code.LAYOUT: "Or say how it is laid out: --header-row, --separator, --time-column, --time-unit.",
    Code.HAND_LABELS: "Use --replace-labels to take the file's.",
    Code.COLUMNS: "Map them with --columns, or once on the Generators page.",
    Code.BASELINE: "`gridwhy grid oscillations` needs none.",
    Code.LAST_ADMINISTRATOR: "Or use --force.",
    Code.INCOMPLETE_ROWS: "Use --skip-incomplete.",
}
_RULED_ROWS = 500  # above this, a table is plain lines: laying it out would take longer than the work


def open_workspace(path: Path | None, *, reading: bool = False) -> "Workspace":
    from gridwhy.workspace.folder import Workspace, to_read
    from gridwhy.workspace.jobs.logs import keep_logs

    workspace = Workspace(to_read(path) if reading else path, with_demo=True)
    keep_logs(workspace.path)
    return workspace


def chosen_model(workspace: "Workspace", role: str, path: Path | None) -> "ModelVersion":
    """The model in that file, which the workspace then keeps; else the one in use, at first the demo's."""
    from gridwhy.workspace import demo

    if path:
        return workspace.models.import_file(demo.ROLES[role].kind, path)
    if version := workspace.models.in_use(role):
        return version
    with progress_bar() as progress:
        return demo.in_use(workspace, role, progress)


def check_out(out: Path, *inputs: Path | None) -> None:
    """Refuse, before the work, to write over a folder or over one of the command's own inputs."""
    if out.is_dir() or out.resolve() in (path.resolve() for path in inputs if path):
        raise GridwhyError(f"{out}: --out would replace a folder or an input file. Give a file name of its own.")


def marked(text: str, simulated: bool) -> str:
    """Simulated data says so wherever it shows."""
    return f"{text} (simulated)" if simulated else text


def say(message: str) -> None:
    """One line on standard error."""
    print(_printable(message), file=sys.stderr)


def with_remedy(message: str, code: Code) -> str:
    """An error as a command says it: with the option that puts it right."""
    return f"{message} {_REMEDIES.get(code, '')}".rstrip()


def failure(file: str, message: str, code: Code) -> dict[str, Any]:
    """A file that can't be used, as a batch lists it."""
    return {"file": file, "error": with_remedy(message, code), "code": code}


def print_json(value: Any) -> None:
    """NaN becomes null, and arrays become lists."""
    import orjson

    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE | orjson.OPT_INDENT_2
    try:
        written = orjson.dumps(value, default=_listed, option=options)
    except TypeError:  # a file's name that is not UTF-8
        text = json.dumps(value, default=_listed, ensure_ascii=False).encode(errors="replace")
        written = orjson.dumps(json.loads(text), option=options)
    typer.echo(written, nl=False)


def _listed(array: Any) -> Any:
    return array.tolist()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    texts = [[_printable(str(cell)) for cell in row] for row in rows]
    if len(texts) > _RULED_ROWS or not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(headings, *texts, strict=True)]
        typer.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in [headings, *texts]))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in texts:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def add_reviews(workspace: "Workspace", results: Sequence[dict[str, Any]]) -> None:
    """Give each result the review that stands on its input, and say where a person's verdict is another."""
    from gridwhy.workspace import answers

    standing, overruled = answers.add_reviews(workspace, results), []
    for result in results:
        if result.get("review") and result["review"]["overrides"]:
            review, verdict = standing[result["decision_id"]]
            place = result.get("file") or f"Decision {result['decision_id']}"
            overruled.append(f"{place}: {review.by} reviewed it as “{review.verdict}”, not “{verdict}”.")
    for line in dict.fromkeys(overruled):
        say(line)


def status_words(answer: dict[str, Any]) -> str:
    """A person's word comes before gridwhy's."""
    if review := answer.get("review"):
        return "Overridden" if review["overrides"] else "Confirmed"
    return STATUS_WORDS[answer["status"]]


def doubts(answer: dict[str, Any]) -> Sequence[str]:
    """Those that no review has settled."""
    return () if answer.get("review") else answer["reasons"]


def finish_batch(
    results: list[dict[str, Any]],
    as_json: bool,
    headings: Sequence[str],
    row: Callable[[dict[str, Any]], Sequence[object]],
) -> None:
    """Print one result for each file. Those with an `error` are reported, and make the exit status 1."""
    good = [result for result in results if "error" not in result]
    if as_json:
        print_json(results)
    elif good:
        print_table(headings, map(row, good))
    for result in results:
        if "error" in result:
            say(result["error"])
    if len(good) < len(results):
        raise typer.Exit(1)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, message: bar.update(task, completed=share, description=_printable(message))


def _printable(text: str) -> str:
    """Users' text with no line break or control code, which a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
