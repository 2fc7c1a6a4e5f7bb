"""The calls that list and fetch events and decisions."""

from typing import Any
from urllib.parse import urlencode

from flask import Response, request

from gridwhy.workspace.answers import Answer
from gridwhy.workspace.feeds.decisions import decision_page, findings, one_decision
from gridwhy.workspace.feeds.events import event_page, one_event
from gridwhy.workspace.feeds.pages import Bookmark, Cursor, Page
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.choice import NO_CAUSE, REVIEWS, STATUSES, TYPES, Choice
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.store.log import Search
from gridwhy_dashboard.features.inbox.narrowing import typed_period
from gridwhy_dashboard.report.document import render
from gridwhy_dashboard.server.api.calls import Call, parameter
from gridwhy_dashboard.ui.query import Query

_LISTING = {
    "limit": parameter("The most items on a page.", "integer", minimum=1, maximum=500, default=50),
    "cursor": parameter("A place in the list. It comes in the address of the next page."),
    "since": parameter(
        "Only what gridwhy stored or changed after an earlier answer's bookmark, or from an ISO 8601 time (UTC unless "
        "it has an offset). The device's clock plays no part."
    ),
    "demo": parameter("The demo's simulated items, in place of your own.", "boolean", default=False),
    "search": parameter("Words that must all be found in it.", default=""),
    "status": parameter("Whether gridwhy was confident (accepted) or not (review).", enum=list(STATUSES)),
}
_OF_EVENTS = _LISTING | {
    "from": parameter("The first day, on the device's clock.", format="date"),
    "to": parameter("The last day, on the device's clock.", format="date"),
    "station": parameter("Its station's name, whatever the case of its letters."),
    "feeder": parameter("Its feeder's name, likewise."),
    "fault": parameter("Its type, or a family of types. A review's correction counts.", enum=list(TYPES)),
    "cause": parameter(f"Its cause, or {NO_CAUSE} for those with none."),
    "serious": parameter("Whether something is still wrong.", "boolean"),
    "review": parameter("What a person made of it.", enum=list(REVIEWS)),
    "recurring": parameter("The id of a recurring fault, for its events."),
}
_OF_DECISIONS = _LISTING | {
    "from": parameter("The first day on which it was made, in UTC.", format="date"),
    "to": parameter("The last such day.", format="date"),
    "kind": parameter("grid and oscillations are generator runs and PMU exports.", enum=list(TITLES)),
    "review": parameter("What a person made of it, or waiting for those that need one.", enum=[*REVIEWS, "waiting"]),
}


def list_events(workspace: Workspace, **given: Any) -> Answer:
    texts: Answer = {name: given[name] or "" for name in ("status", "review", "fault", "cause", "station", "feeder")}
    choice = Choice(
        given["search"],
        period=typed_period(Query(given)),
        serious=given["serious"],
        run=given["recurring"] or "",
        **texts,
    )
    return _listed(event_page(workspace, choice, given["demo"], *_place(workspace, given)))


def list_decisions(workspace: Workspace, **given: Any) -> Answer:
    days, review = typed_period(Query(given)).query, "accepted" if given["review"] == "confirmed" else given["review"]
    search = Search(
        *(given["search"], given["kind"] or "", given["status"] or "", review or ""),
        since=days.get("from", ""),
        until=days.get("to", ""),
        demo=given["demo"],
    )
    return _listed(decision_page(workspace, search, *_place(workspace, given)))


def _place(workspace: Workspace, given: dict[str, Any]) -> tuple[Bookmark | None, Cursor | None, int]:
    since = Bookmark.read(workspace.database, given["since"]) if given["since"] else None
    return since, Cursor.read(workspace.database, given["cursor"]) if given["cursor"] else None, given["limit"]


def _listed(page: Page) -> Answer:
    """The next page's address has no host, which a proxy in front may call otherwise."""
    onward = page.next and f"{request.path}?{urlencode(request.args.to_dict() | {'cursor': page.next})}"
    return {"items": page.items, "next": onward, "bookmark": str(page.bookmark), "removed": page.removed}


def report(workspace: Workspace, decision_id: str) -> Response:
    known = one_decision(workspace, decision_id)["id"]
    saved_as = {"Content-Disposition": f"attachment; filename=gridwhy-decision-{known}.html"}
    return Response(render(workspace, known), mimetype="text/html", headers=saved_as)


def event_report(workspace: Workspace, event_id: str) -> Response:
    return report(workspace, one_event(workspace, event_id)["decision_id"])


CALLS = (
    Call("GET", "/events", "List events, the latest first", list_events, "Events", _OF_EVENTS),
    Call("GET", "/events/{event_id}", "Fetch an event, by any id that it has had", one_event, "Event"),
    Call("GET", "/events/{event_id}/report", "Fetch the report of an event", event_report, "", heavy=True),
    Call("GET", "/decisions", "List decisions, the newest first", list_decisions, "Decisions", _OF_DECISIONS),
    Call("GET", "/decisions/{decision_id}", "Fetch a decision", one_decision, "Decision"),
    Call("GET", "/decisions/{decision_id}/findings", "Fetch a decision's findings", findings, "Findings", heavy=True),
    Call("GET", "/decisions/{decision_id}/report", "Fetch the report of a decision", report, "", heavy=True),
)
