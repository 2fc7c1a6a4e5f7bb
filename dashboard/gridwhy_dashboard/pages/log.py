"""/log: every recorded decision."""

import sqlite3
from typing import Any

import dash

from gridwhy.files.export import form_of
from gridwhy.workspace.cases import KIND_NAMES
from gridwhy.workspace.store import log
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.ui.controls import date_field, download_link, link, select, text_field
from gridwhy_dashboard.ui.layout import badge, card, empty, heading, note, row, simulated_badge, status_badge
from gridwhy_dashboard.ui.table import paging, sorting, table
from gridwhy_dashboard.ui.view import File, View, download, region

_KINDS = {"": "All", **KIND_NAMES}
_STATUSES = {"": "All", "review": "Needs review", "accepted": "Accepted"}
_REVIEWS = {"": "All", "none": "Not reviewed", "accepted": "Accepted by a person", "overridden": "Overridden"}
_COLUMNS = {"time": "Time", "name": "Input", "kind": "Kind", "verdict": "Verdict", "status": "Status"}
_PAGE_SIZE = 25


@region
def layout(view: View) -> Any:
    database = view.workspace.database
    total = log.count(database, log.Search())
    if not total:
        ways = row(
            link("Upload a generator run", "/grid", look="button"), link("Import line records", "/lines", look="button")
        )
        return [heading("Decision log"), empty("No decision yet", "Each verdict on your data is kept here.", ways)]
    waiting = log.count(database, log.Search(status="review", review="none"))
    lead = f"{total:,} on record, each with its input and model. {waiting:,} of them still wait for a review."
    exports = [download_link(f"Export {form}", exported, form=form.lower()) for form in ("CSV", "xlsx")]
    return [heading("Decision log", lead, *exports), card(filters(view), results(view))]


@region
def filters(view: View) -> Any:
    first_page = {"page": None}
    return row(
        text_field(
            "find",
            "Search",
            view.text("find"),
            placeholder="Input, verdict, reviewer or id",
            width=260,
            also=first_page,
        ),
        select("kind", "Kind", _KINDS, view.text("kind"), also=first_page),
        select("status", "Status", _STATUSES, view.text("status"), also=first_page),
        select("review", "Review", _REVIEWS, view.text("review"), also=first_page),
        date_field("since", "From", view.text("since"), also=first_page),
        date_field("until", "To", view.text("until"), also=first_page),
    )


@region
def results(view: View) -> Any:
    database, search = view.workspace.database, _search(view)
    total = log.count(database, search)
    if not total:
        return empty("No decision matches", link("Clear the search", "/log", look="button"))
    sort, descending, headings = sorting(view, _COLUMNS, "-time")
    start, pager = paging(view, total, _PAGE_SIZE)
    rows = log.find(database, search, sort, descending, start, _PAGE_SIZE)
    return [table([*headings, "Review", "Model"], map(_cells, rows), label="Decisions"), pager]


def _search(view: View) -> log.Search:
    choices = (view.choice("kind", _KINDS), view.choice("status", _STATUSES), view.choice("review", _REVIEWS))
    return log.Search(view.text("find"), *choices, view.text("since"), view.text("until"))


def _cells(found: sqlite3.Row) -> list[Any]:
    review: Any = note("–")
    if found["action"]:
        overridden = found["action"] == "overridden"
        mark = (
            badge(f"Overridden: {found['reviewed_verdict'][:40]}", "error") if overridden else badge("Agreed", "good")
        )
        review = [mark, f" {found['reviewer']}"]
    return [
        when(found["created"]),
        [link(found["name"], f"/decisions/{found['id']}"), " ", simulated_badge(bool(found["simulated"]))],
        KIND_NAMES[found["kind"]],
        found["verdict"],
        status_badge(found["status"]),
        review,
        f"{found['model_name']}, v{found['version']}",
    ]


@download("log-exported")
def exported(view: View) -> File:
    name = f"gridwhy-decisions.{view.choice('form', ('csv', 'xlsx'))}"
    return File(name, log.export(view.workspace.database, _search(view), form_of(name)))


dash.register_page(__name__, path="/log", name="Log", order=70)
