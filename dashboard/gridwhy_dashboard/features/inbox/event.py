"""One record's event: its other records, and joining and splitting."""

from typing import Any

from gridwhy.analysis import events as matching
from gridwhy.words import capital, counted
from gridwhy.workspace.inbox.choice import Choice
from gridwhy.workspace.inbox.events import Event, Events, clock
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox, Item
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.analysis.overlay import overlay
from gridwhy_dashboard.features.decisions.standing import advice_on, recorded_verdict
from gridwhy_dashboard.features.inbox.listing import LEAVING, standing_verdict
from gridwhy_dashboard.ui.controls import button, form, link, select, submit, text_field
from gridwhy_dashboard.ui.layout import card, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_OFFERED = 30


def recurring_notice(view: View, item: Item) -> Any:
    events = Events(view.workspace)
    if not item.event_id or not (run := events.get(item.id).run):
        return None
    opening = link("See the trend", None, LEAVING, run=run, record=None, tab=None, look="small")
    return notice(
        row(f"This fault keeps coming back. {events.recurrence(events.get(run)).sentence}", opening), "warning"
    )


def event_tab(view: View, item: Item) -> list[Any]:
    events = Events(view.workspace)
    members = events.records(events.get(item.id))
    rows = [
        [
            member.name if member.id == item.id else link(member.name, None, LEAVING, record=member.id),
            member.started[:23].replace("T", " "),
            standing_verdict(view, member, member.analysis),
            _why(events, member, members),
            button("Split it off", split, look="small", record=member.id) if members[1:] else None,
        ]
        for member in members
    ]
    listed = table(
        ("Record", "Its clock", "What it saw", "Why it is here", "Not this event?"), rows, label="Records of this event"
    )
    lead = "The records of one event are located together, and are never split between training and testing."
    return [
        _verdict(view, members),
        card(listed, _joining(view, item.id), title=f"This event has {counted(len(members), 'record')}", lead=lead),
        event_overlay(view, item),
    ]


def _verdict(view: View, members: list[Item]) -> Any:
    """That of the record which tells the event."""
    lead = members[0]
    if not lead.analysis:
        return None
    which = "the last reviewed" if Events(view.workspace).get(lead.id).reviewed else "the clearest"
    told = note(f"As told by “{lead.name}”, {which} of its {len(members)} records.") if members[1:] else None
    return recorded_verdict(view, lead.analysis, told, advice=advice_on(view, lead.analysis))


def event_overlay(view: View, item: Item) -> Any:
    others = [other.id for other in Inbox(view.workspace).same_event(item) if other.id != item.id]
    return overlay(view, item.id, *others) if others else None


def _why(events: Events, member: Item, members: list[Item]) -> str:
    if member is members[0]:
        return "It tells the event." if members[1:] else "No other record matches it."
    others = [other.id for other in members if other is not member]
    if any(events.joined_by_hand(member.id, other) for other in others):
        return "Someone joined it."
    own = events.signature(member.id)
    return next(filter(None, (matching.link(own, events.signature(other)) for other in others)), "")


@region
def _joining(view: View, record_id: str) -> Any:
    events, wanted = Events(view.workspace), view.text("v.join")
    own = events.get(record_id)
    found = events.listed(Choice(wanted), limit=_OFFERED) if wanted else events.nearest(own, _OFFERED)
    leads = Inbox(view.workspace).held(event.lead for event in found)
    options = {
        event.id: _named(event, leads[event.lead]) for event in found if event.id != own.id and not event.recurring
    }
    choose = row(
        select("other", "Another event that is the same one", {"": "Choose…"} | options, width=560),
        submit("Join them", look="button"),
    )
    search = text_field("v.join", "Or search for it", wanted, placeholder="Station, fault or file", width=220)
    return row(form(join, choose, record=record_id) if options else note("There is no other event to join."), search)


def _named(event: Event, lead: Item) -> str:
    return " · ".join(filter(None, (clock(event.moment), event.station, capital(event.verdict), lead.name)))


@action(Role.REVIEWER)
def join(view: View, fields: Query) -> Go:
    Events(view.workspace).join(fields.text("record"), fields.text("other"))
    Intake(view.workspace).place()
    return go(None, {"v.*": None}, say="They are now one event.")


@action(Role.REVIEWER)
def split(view: View, fields: Query) -> Go:
    Events(view.workspace).split(fields.text("record"))
    Intake(view.workspace).place()
    return go(say="It is now an event of its own. Join it again to undo this.")
