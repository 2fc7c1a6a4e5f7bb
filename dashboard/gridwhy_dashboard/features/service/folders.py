"""The watched folders: each one's last file, its backlog and its failures."""

from typing import Any

from dash import html

from gridwhy.workspace.people import Role
from gridwhy.workspace.watching.folders import Folder, Folders
from gridwhy.workspace.watching.ledger import FAILURES, File, Ledger, State
from gridwhy.workspace.watching.watcher import is_running
from gridwhy_dashboard.features.service.times import ago
from gridwhy_dashboard.ui.controls import button, form, submit, text_field
from gridwhy_dashboard.ui.layout import badge, card, details, facts, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_ROWS = 8


def folders_section(view: View) -> list[Any]:
    path = text_field("path", "Folder on the server", placeholder="/mnt/records", required=True, width=420)
    lead = (
        "Records, PMU exports and generator runs that arrive in it, or in its subfolders, are analysed with no page "
        "open. What it holds already is read too, but sends no notice. The folder itself is never changed."
    )
    adding = form(watch, row(path, submit("Watch it")), count=len(Folders(view.workspace).watched()))
    return [_folders(view), card(adding, title="Watch a folder", lead=lead)]


@region
def _folders(view: View) -> Any:
    view.follow("clock")
    return [_folder_card(view, folder) for folder in Folders(view.workspace).watched()]


def _folder_card(view: View, folder: Folder) -> Any:
    ledger = Ledger(view.workspace.database, folder)
    counts = ledger.counts()

    def count(*states: State) -> int:
        return sum(counts.get(state, 0) for state in states)

    last = next(iter(ledger.latest(["read"], 1)), None)
    numbers = {
        "Read": f"{count('read'):,}",
        "Backlog": f"{count('waiting', 'unfinished'):,}",
        "Failures": f"{count(*FAILURES):,}",
        "Last file": [last.path, ", ", ago(last.ended)] if last else "None yet",
    }
    tools = [
        _condition(view, folder),
        button("Try the failures again", read_again, look="small", folder=folder.id) if count("failed") else None,
        button("Stop watching", stop_watching, look="small", folder=folder.id),
    ]
    return card(
        notice(folder.trouble, "warning") if folder.trouble else None,
        facts(numbers),
        _failures(view, folder, ledger, count(*FAILURES)),
        _some(ledger, "unfinished", "Still arriving", count("unfinished")),
        _some(ledger, "passed over", "Passed over, as no record or run", count("passed over")),
        title=html.Span(str(folder.path), className="breakable"),
        lead=None
        if folder.kept
        else "The server was started with it. It is watched until the server is started without it.",
        tools=tools,
    )


def _condition(view: View, folder: Folder) -> html.Span:
    if not is_running(view.workspace):
        return badge("The watcher is not running", "error") if folder.listed else badge("Starting", "info")
    if folder.trouble:
        return badge("Needs attention", "warning")
    return badge("Watching", "good") if folder.listed else badge("Taking a first look", "info")


def _failures(view: View, folder: Folder, ledger: Ledger, count: int) -> list[Any]:
    if not count:
        return []

    def cells(file: File) -> list[Any]:
        text = "Read it as it is" if file.state == "stalled" else "Try again"
        again = button(text, read_again, look="small", folder=folder.id, file=file.number)
        return [html.Span(file.path, className="breakable"), file.reason, ago(file.seen), again]

    start, pager = paging(view, count, _ROWS, f"failures.{folder.id}")
    rows = map(cells, ledger.latest(FAILURES, _ROWS, start))
    listed = table(("File", "Why it is not read", "Last changed", "Remedy"), rows, label=f"Failures in {folder.path}")
    return [listed, pager if count > _ROWS else None]


def _some(ledger: Ledger, state: State, title: str, count: int) -> html.Details | None:
    if not count:
        return None
    rows = [(file.path, file.reason) for file in ledger.latest([state], _ROWS)]
    more = note(f"These are the latest {_ROWS}. The log has the rest.") if count > _ROWS else None
    return details(f"{title}: {count:,}", table(("File", "Why"), rows, label=title), more)


@action(Role.ADMINISTRATOR)
def watch(view: View, fields: Query) -> Go:
    return go(say=f"{Folders(view.workspace).add(fields.text('path'))} is now watched.")


@action(Role.ADMINISTRATOR)
def stop_watching(view: View, fields: Query) -> Go:
    Folders(view.workspace).remove(fields.integer("folder", 0))
    return go(say="It is no longer watched. Its records stay in the inbox.")


@action(Role.ADMINISTRATOR)
def read_again(view: View, fields: Query) -> None:
    folder = Folders(view.workspace).get(fields.integer("folder", 0))
    Ledger(view.workspace.database, folder).retry(fields.integer("file", 0))
