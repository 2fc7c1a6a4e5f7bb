"""Scoring a table of the user's own rows, into the log and into a download."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dash import html

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.words import counted, listed
from gridwhy.workspace import rule_rows
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.rules.draft import read_draft
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.ui.controls import TABLE_FILES, download_link, link, upload
from gridwhy_dashboard.ui.jobs import job_panel, shows
from gridwhy_dashboard.ui.layout import card, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

UNSAVED = "A recorded verdict needs a saved version, and there are unsaved edits. Save or discard them first."


@region
def own_rows(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    names = [attribute.name for attribute in model.base.attributes]
    columns = listed(names if len(names) <= 12 else [*names[:10], f"{len(names) - 10} others"])
    lead = f"A table with the columns {columns} comes back with a verdict in each row. Each is recorded in the log."
    if read_draft(view, model).changes:
        back = link("Go to the editor", None, tab="edit")
        return card(notice([f"{UNSAVED} ", back], "warning"), title="Your own rows", lead=lead)
    score = upload("Score a table", score_table, accept=TABLE_FILES, model=version_id)
    key = view.text("scoring")
    done = view.job(key).result(rule_rows.score) if key else None
    shown = []
    if done:
        said = f"Scored {counted(done.rows, 'row')} of {done.name}; {done.doubtful:,} need review."
        shown = [
            html.P(said, className="sentence", role="status"),
            row(
                download_link("Download the table with verdicts", scored, look="primary"),
                link("See them in the log", "/log", look="button", kind="table", batch=done.batch),
            ),
        ]
    own = card(*shown, title="Your own rows", lead=lead, tools=score)
    return [own, job_panel(view, key) if key and not done else None]


@shows(rule_rows.score)
def _address(job: Job) -> Go:
    return go("/rules", model=job.settings["model"], tab="cases", scoring=job.key)


@action(Role.REVIEWER)
def score_table(view: View, fields: Query) -> Go:
    version, model = stored(view, fields.integer("model", 0))
    if read_draft(view, model).changes:
        raise GridwhyError(UNSAVED)
    work = rule_rows.score.given(version.id, fields.text("upload"))
    return go(None, model=version.id, scoring=view.workspace.jobs.submit(work, again=True))


@download("scored-table", Role.VIEWER)
def scored(view: View) -> File:
    done = view.workspace.jobs.state(view.text("scoring")).result(rule_rows.score)
    if done is None:
        raise GridwhyError("That table is no longer here. Score it again.")
    path = view.workspace.uploads.files(done.file)[0]
    return File(path.name, _pieces(path))


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(limits.MEGABYTE), b"")
