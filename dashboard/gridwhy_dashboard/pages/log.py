"""/log: every recorded decision."""

from typing import Any

import dash
from dash import html

from gridwhy.files.export import form_of, table_pieces
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.people import Role
from gridwhy.workspace.store import log
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.decisions import outcome_of
from gridwhy_dashboard.features.inbox.listing import overruled, stamp
from gridwhy_dashboard.ui.controls import date_field, download_link, link, select, text_field
from gridwhy_dashboard.ui.layout import (
    STATUS_WORDS,
    badge,
    card,
    empty,
    heading,
    note,
    review_badge,
    row,
    simulated_badge,
    status_badge,
)
from gridwhy_dashboard.ui.table import paging, sorting, table
from gridwhy_dashboard.ui.view import File, View, download, region

_KINDS = {"": "All", **TITLES}
_STATUSES = {"": "All", **STATUS_WORDS}
_REVIEWS = {
    "": "All",
    "waiting": "Waiting for one",
    "none": "Not reviewed",
    "accepted": "Confirmed by a person",
    "overridden": "Overridden",
}
_COLUMNS = {"time": "Time", "name": "Input", "kind": "Kind", "verdict": "Verdict", "status": "Status"}
_PAGE_SIZE = 25
_VERDICT_LENGTH = 80


@region
def layout(view: View) -> Any:
    record, demo = view.workspace.log, view.flag("demo")
    total = record.count(log.Search(demo=demo))
    apart = (
        link("Your own decisions", "/log", look="quiet") if demo else link("The demo's", "/log", look="quiet", demo=1)
    )
    if not total and not demo:
        ways = row(
            link("Upload a generator run", "/grid", look="button"), link("Import line records", "/lines", look="button")
        )
        nothing = empty("No decision yet", "Each verdict on your data is kept here.", ways)
        return [heading("Decision log", None, apart), nothing]
    waiting = record.waiting()
    lead: list[Any] = [f"{total:,} on record, each with its input and model. "]
    waits = f"{waiting:,} still wait{'s' * (waiting == 1)} for a review"
    lead += (
        ["They are the demo's, and simulated."]
        if demo
        else [link(waits, "/log", review="waiting") if waiting else "None waits for a review", "."]
    )
    exports = [download_link(f"Export {form}", exported, form=form.lower()) for form in ("CSV", "xlsx")]
    return [heading("Decision log", lead, apart, *exports), card(filters(view), results(view))]


@region
def filters(view: View) -> Any:
    first_page = {"page": None}
    return row(
        text_field(
            "find",
            "Search",
            view.text("find"),
            placeholder="Input, verdict, model, reviewer or id",
            width=260,
            also=first_page,
        ),
        select("kind", "Kind", _KINDS, view.text("kind"), also=first_page),
        select("status", "Status", _STATUSES, view.text("status"), also=first_page),
        select("review", "Review", _REVIEWS, view.text("review"), also=first_page),
        date_field("since", "From", view.text("since"), also=first_page),
        date_field("until", "To", view.text("until"), also=first_page),
        link("Not only this table", batch=None, page=None, look="small") if view.text("batch") else None,
        link("Not only the latest decisions", latest=None, page=None, look="small") if view.flag("latest") else None,
    )


@region
def results(view: View) -> Any:
    record, search = view.workspace.log, _search(view)
    total = record.count(search)
    if not total:
        return empty("No decision matches", link("Clear the search", "/log", look="button"))
    sort, descending, headings = sorting(view, _COLUMNS, "-time")
    start, pager = paging(view, total, _PAGE_SIZE)
    rows = record.find(search, sort, descending, start, _PAGE_SIZE)
    return [table([*headings, "Review", "Model"], map(_cells, rows), label="Decisions"), pager]


def _search(view: View) -> log.Search:
    choices = (view.choice("kind", _KINDS), view.choice("status", _STATUSES), view.choice("review", _REVIEWS))
    return log.Search(
        view.text("find"),
        *choices,
        view.text("since"),
        view.text("until"),
        view.text("batch"),
        view.flag("demo"),
        latest=view.flag("latest"),
    )


def _cells(line: log.Line) -> list[Any]:
    found, review = line.row, line.review
    if found["erasure"]:
        return [when(found["created"]), found["name"], TITLES[found["kind"]], log.ERASED, "", found["erasure"], ""]
    overridden = line.review_action == "overridden"
    verdict = outcome_of(found).as_it_stands(reviewed=review is not None)
    name = link(html.Span(found["name"], title=found["path"]), f"/decisions/{found['id']}", {"as": found["number"]})
    return [
        stamp(when(found["created"])),
        [name, " ", simulated_badge(bool(found["simulated"]))],
        TITLES[found["kind"]],
        overruled(verdict, review.verdict[:_VERDICT_LENGTH] if review and overridden else ""),
        badge("Superseded") if found["superseded"] else badge("Reviewed") if review else status_badge(found["status"]),
        [review_badge(overridden=overridden), f" {review.by}"] if review else note("–"),
        f"{line.model.name}, v{line.model.version}" if line.model else "Criteria",
    ]


@download("log-exported", Role.VIEWER)
def exported(view: View) -> File:
    name = f"gridwhy-decisions.{view.choice('form', ('csv', 'xlsx'))}"
    rows = view.workspace.log.export(_search(view), *sorting(view, _COLUMNS, "-time")[:2])
    return File(name, table_pieces(log.COLUMNS, rows, form_of(name)))


dash.register_page(__name__, path="/log", name="Log", order=70)
