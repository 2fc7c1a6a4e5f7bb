"""/trail: who changed what, and when."""

from typing import Any

import dash
from dash import html

from gridwhy import limits
from gridwhy.files.export import table_pieces
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.trail import Change
from gridwhy_dashboard.ui.controls import download_link, link, text_field
from gridwhy_dashboard.ui.layout import card, empty, heading, note, row
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import File, View, download, region

_PAGE_SIZE = 25
_COLUMNS = ("time", "person", "known", "what", "subject", "detail")


@region
def layout(view: View) -> Any:
    top = heading(
        "Audit trail", "Who changed what, and when. No entry is ever changed.", download_link("Export CSV", exported)
    )
    return [top, card(search(view), results(view))]


@region
def search(view: View) -> Any:
    hint = "Person, change, record, model or day"
    return row(text_field("find", "Search", view.text("find"), placeholder=hint, width=320, also={"page": None}))


@region
def results(view: View) -> Any:
    trail, find = view.workspace.trail, view.text("find")
    if not (total := trail.count(find)):
        return empty("Nothing matches" if find else "No change yet")
    start, pager = paging(view, total, _PAGE_SIZE)
    rows = [
        [html.Span(when(one.created), className="unbroken"), one.by, one.what, _subject(view, one), note(one.detail)]
        for one in trail.search(find, start, _PAGE_SIZE)
    ]
    return [table(("Time", "Who", "Did", "To", "Detail"), rows, label="Audit trail"), pager]


def _subject(view: View, change: Change) -> Any:
    """A link, where it has a page."""
    kind, _, key = change.about.partition(" ")
    if kind == "decision":
        return link(change.subject, f"/decisions/{key}")
    if kind == "record":
        return link(change.subject, "/lines", record=key)
    if kind == "model" and view.workspace.models.get(int(key)).kind == "rules":
        return link(change.subject, "/rules", model=key, tab="versions")
    return change.subject


@download("audit-trail", Role.VIEWER)
def exported(view: View) -> File:
    trail, find = view.workspace.trail, view.text("find")
    limits.EXPORTED_ROWS.check(trail.count(find), "The export")
    rows = ([one.created, one.person, str(one.known), one.what, one.subject, one.detail] for one in trail.search(find))
    return File("gridwhy-audit-trail.csv", table_pieces(_COLUMNS, rows))


dash.register_page(__name__, path="/trail", name="Audit trail", order=93, menu="admin")
