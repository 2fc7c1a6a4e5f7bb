"""The inbox as events, the worst first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dash import html

from gridwhy.words import capital, counted, significant
from gridwhy.workspace.inbox.choice import SERIOUS, Choice
from gridwhy.workspace.inbox.events import ORDERS, Event, Events, clock
from gridwhy.workspace.inbox.intake import diagnose_again
from gridwhy.workspace.inbox.records import Inbox, Selection
from gridwhy.workspace.inbox.wording import event_doubts, event_headline, gravity_words
from gridwhy_dashboard.features.inbox.listing import LEAVING, overruled, stamp
from gridwhy_dashboard.features.inbox.narrowing import chosen, narrowed_to
from gridwhy_dashboard.ui.controls import link, segments, text_field
from gridwhy_dashboard.ui.jobs import job_panel
from gridwhy_dashboard.ui.layout import (
    STATUS_WORDS,
    badge,
    card,
    empty,
    note,
    review_badge,
    row,
    simulated_badge,
    status_badge,
)
from gridwhy_dashboard.ui.table import paging, sorting, table
from gridwhy_dashboard.ui.view import View, region

_COLUMNS = {
    "worst": "Severity",
    "time": "Time",
    "station": "Station and feeder",
    "fault": "What happened",
    "current": "Current",
    "duration": "Duration",
}
_STATES = {"review": STATUS_WORDS["review"], "accepted": STATUS_WORDS["accepted"], "reviewed": "Reviewed"}
_ROWS = 15


def shows_events(view: View) -> bool:
    """An address that filters or sorts records, or tries a what-if on the first, lists them."""
    of_records = any(map(view.text, ("state", "verdict", "device", "find", "evidence"))) or bool(
        view.prefixed("trust.")
    )
    of_records = of_records or view.text("sort").lstrip("-") not in ("", *ORDERS)
    return view.choice("list", ("events", "records"), "records" if of_records else "events") == "events"


def events_sentence(view: View) -> str:
    events = Events(view.workspace)
    states = events.tally()
    if not states:
        return "Import relay records, and read what happened in each. No training is needed."
    urgent, doubtful = events.count(Choice(state="open", serious=True)), states.get("review", 0)
    each, rows = events.count(Choice(each=True)), sum(states.values())
    said = counted(each, "event") + f", in {counted(rows, 'row')}" * (rows != each)  # a recurring fault has one row
    said += f": {urgent:,} call{'s' * (urgent == 1)} for action"
    said += f", and {doubtful:,} need{'s' * (doubtful == 1)} an engineer's eye." if doubtful else "."
    demo = " These are simulated; import your own records to replace them." * events.demo
    return said + demo


def _order(view: View) -> str:
    return view.choice("sort", [sign + order for order in ORDERS for sign in ("", "-")])


def event_neighbours(view: View, event_id: str) -> tuple[str | None, str | None]:
    """The records that tell the events before and after this one. The queue ends before those that are reviewed."""
    events, choice, order = Events(view.workspace), chosen(view), _order(view)
    own = events.get(event_id)
    if order == "worst" and not own.reviewed:
        choice = replace(choice, state=choice.state or "open")
    return events.neighbours(own, choice, order)


@region
def events_card(view: View) -> Any:
    view.follow("changes")
    events, choice = Events(view.workspace), chosen(view)
    states, unread = events.tally(replace(choice, state="")), Inbox(view.workspace).count(Selection(state="attention"))
    nothing = not states and not events.listed(limit=1)
    aside = note(link(f"{counted(unread, 'record')} with no verdict", "/lines", state="attention")) if unread else None
    if nothing and (records := Inbox(view.workspace).count()) > unread:
        running = [job.key for job in view.workspace.jobs.active() if job.does(diagnose_again)]
        for key in running:
            view.job(key)
        there = link(f"All {records:,} are under Records and classes", list="records")
        return [empty("The records are not analysed yet", note(there)), *(job_panel(view, key) for key in running[:1])]
    if nothing:
        return empty("No event yet", note("Import COMTRADE, SEL .cev or table files, a folder or a .zip."), aside)
    held = {"": f"All {sum(states.values()):,}"} | {
        key: f"{name} {states.get(key, 0):,}" for key, name in _STATES.items() if key in (*states, choice.state)
    }
    hint = {"placeholder": "Station, feeder, fault or file", "width": 240, "bare": True, "also": {"page": None}}
    filters = row(
        segments("show", held, choice.state, label="Status", page=None),
        text_field("search", "Search the events", choice.text, **hint),
        aside,
    )
    counted_in = {"": _STATES, "open": STATUS_WORDS}.get(choice.state, [choice.state])
    total = sum(states.get(state, 0) for state in counted_in)
    start, pager = paging(view, total, _ROWS)
    listed = events.listed(choice, _order(view), start, _ROWS) if total else []
    headings = [*sorting(view, _COLUMNS, "worst")[2], "Status"]
    rows = [events_table(view, listed, headings), pager] if listed else [note("No event matches.")]
    if _order(view) == "worst" and not choice.state and "reviewed" in states:
        rows.append(note("Reviewed events come last, however serious. A review does not mean that it was repaired."))
    return card(narrowed_to(view, choice), filters, *rows)


def events_table(view: View, events: Sequence[Event], headings: Sequence[Any] = (*_COLUMNS.values(), "Status")) -> Any:
    """In the inbox, an event opens with the list's choice and order kept."""
    path = None if view.path == "/lines" else "/lines"
    items = Inbox(view.workspace).held(event.lead for event in events)
    rows = []
    for event in events:
        item = items[event.lead]
        target = {"run": event.id, "record": None} if event.recurring else {"record": event.lead, "run": None}
        told = overruled(event_headline(view.workspace, event), event.corrected)
        size = counted(event.size, "fault" if event.recurring else "record")
        rows.append(
            [
                gravity_badge(event),
                stamp(clock(event.moment)) or "not stated",
                " · ".join(filter(None, (event.station or item.name, event.feeder))),
                [link(told, path, LEAVING | target, tab=None), f" ({size})" * (event.size > 1)],
                amperes(event.current),
                "" if event.duration is None else f"{1000 * event.duration:,.0f} ms",
                [_state_badge(view, event), " ", simulated_badge(item.simulated)],
            ]
        )
    return table(headings, rows, label="Events", numeric=(4, 5))


def gravity_badge(event: Event) -> html.Span:
    return badge(capital(gravity_words(event)), "fault" if event.recurring or event.severity >= SERIOUS else "plain")


def _state_badge(view: View, event: Event) -> html.Span:
    if event.reviewed:
        return badge("Reviewed") if event.recurring else review_badge(overridden=bool(event.corrected))
    why = next(iter(event_doubts(view.workspace, event)), None)
    return html.Span(status_badge(event.state), title=why)


def amperes(current: float | None) -> str:
    if current is None:
        return ""
    return f"{significant(current / 1000, 2)} kA" if current >= 1000 else f"{significant(current, 2)} A"
