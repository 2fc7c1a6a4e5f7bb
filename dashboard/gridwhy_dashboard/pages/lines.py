"""/lines: import records, work through the inbox, and look into one record."""

from typing import Any

import dash

from gridwhy.workspace import demo
from gridwhy.workspace.inbox.records import Inbox
from gridwhy_dashboard.features.inbox.events import events_card, events_sentence, shows_events
from gridwhy_dashboard.features.inbox.intake import import_buttons, import_report, watch_warning
from gridwhy_dashboard.features.inbox.listing import inbox_card, open_questions, training_card
from gridwhy_dashboard.features.inbox.narrowing import NARROWING
from gridwhy_dashboard.features.inbox.record import first_record, record_page
from gridwhy_dashboard.features.inbox.recurring import run_page
from gridwhy_dashboard.features.inbox.register import register_page
from gridwhy_dashboard.features.inbox.removing import hidden_notice
from gridwhy_dashboard.features.records.channels import channel_form
from gridwhy_dashboard.ui.controls import link, segments
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import View, region

_LISTS = {"events": "Events", "records": "Records and classes"}
_OF_A_LIST = NARROWING | dict.fromkeys(("state", "verdict", "device", "find", "show", "search", "sort", "page"))


@region
def layout(view: View) -> Any:
    if device := view.text("map"):
        return channel_form(view, device)
    if view.flag("register"):
        return register_page(view)
    if record := view.text("record"):
        return record_page(view, record)
    if decision := view.text("decision"):
        return record_page(view, Inbox(view.workspace).holding(decision))
    if run := view.text("run"):
        return run_page(view, run)
    if job := view.text("job"):
        view.job(job)  # everything below changes when it ends
    if not Inbox(view.workspace).has_own:
        demo_panel(view, demo.EVENTS)  # and when the demo's events are in
    return [
        _top(view),
        hidden_notice(view, view.text("hidden")),
        import_report(view, job) if job else None,
        watch_warning(view),
        _questions(view),
        _lists(view),
    ]


@region
def _top(view: View) -> Any:
    view.follow("changes")
    register = link("Line register", register=1, job=None, look="button")
    return heading("Line faults", events_sentence(view), register, *import_buttons())


@region
def _questions(view: View) -> Any:
    view.follow("changes")
    return open_questions(view)


@region
def _lists(view: View) -> Any:
    inbox, events = Inbox(view.workspace), shows_events(view)
    tabs = segments("list", _LISTS, "events" if events else "records", label="What to list", tabs=True, **_OF_A_LIST)
    if not inbox.has_own and (waiting := demo_panel(view, demo.EVENTS if events else "lines")):
        return [tabs, *waiting]
    if events:
        return [tabs, events_card(view)]
    return [tabs, inbox_card(view), training_card(view), first_record(view)]


dash.register_page(__name__, path="/lines", name="Lines", order=30)
