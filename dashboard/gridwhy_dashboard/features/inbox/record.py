"""One record: what happened, its class, its waveforms, and what people have said of it."""

from typing import Any

from dash import html

from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox, Item, Selection
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.features.decisions.handover import report_link
from gridwhy_dashboard.features.decisions.panel import explained_decision, to_review
from gridwhy_dashboard.features.decisions.review import PLACE, review_card
from gridwhy_dashboard.features.decisions.standing import advice_on, recorded_verdict, verdict_in_a_line
from gridwhy_dashboard.features.decisions.versions import version_notice
from gridwhy_dashboard.features.inbox.event import event_overlay, event_tab, recurring_notice
from gridwhy_dashboard.features.inbox.events import event_neighbours, shows_events
from gridwhy_dashboard.features.inbox.labelling import label_card
from gridwhy_dashboard.features.inbox.listing import LEAVING, selection
from gridwhy_dashboard.features.inbox.removing import erasing_card, hidden_notice, removal_buttons
from gridwhy_dashboard.features.lines.panel import panel as class_panel
from gridwhy_dashboard.features.records.viewer import recording_of, viewer
from gridwhy_dashboard.ui.controls import form, link, segments, select, submit
from gridwhy_dashboard.ui.layout import card, details, facts, heading, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_TABS = {
    "happened": "What happened",
    "event": "Event",
    "verdict": "Class",
    "viewer": "Record viewer",
    "label": "Review and label",
}
_MOST_IMPORTS = 20
_FIRST_LOOKED_AT = 50


@region
def record_page(view: View, record_id: str) -> Any:
    inbox = Inbox(view.workspace)
    item = inbox.get(record_id)
    device = inbox.devices.get(item.device)
    place = _place(view, item)
    tools: list[Any] = [link("Inbox", None, LEAVING, record=None, run=None, tab=None, look="button")]
    tools += [link(name.capitalize(), None, LEAVING, record=to, look="button") for name, to in place.items() if to]
    source = "A record from gridwhy's simulator" if item.simulated else device.name
    lead = " · ".join(filter(None, (source, item.started[:23].replace("T", " "))))
    asking = row(html.Span(device.question), link("Map its channels", map=device.key, look="small"))
    return [
        heading(item.name, lead, *tools, _handing_on(view, item.id)),
        version_notice(view, item.id, item.analysis, item.decision),
        hidden_notice(view, item.id),
        notice(asking, "warning") if device.question and (item.verdict or not item.analysis) else None,
        recurring_notice(view, item),
        erasing_card(view, item) if view.flag("erase") else _body(view, item.id, *place.values()),
    ]


def _place(view: View, item: Item) -> dict[str, str]:
    """Its neighbours in the list; after a review, those that it had before, so that one can work down the queue."""
    listed = item.event_id and shows_events(view)
    found = (
        event_neighbours(view, item.id)
        if listed
        else Inbox(view.workspace).neighbours(item.id, selection(view) if not shows_events(view) else Selection())
    )
    return {
        name: (to or "") if view.get(name) is None else view.text(name) for name, to in zip(PLACE, found, strict=True)
    }


@region
def first_record(view: View) -> Any:
    """Under the list of records, so that it opens on a class already explained."""
    inbox = Inbox(view.workspace)
    listed = inbox.items(selection(view), limit=_FIRST_LOOKED_AT)
    for item in [item for item in listed if item.verdict][:1]:
        opening = row(
            html.H2(f"The first class in the list: {item.name}"),
            link("Open this record", record=item.id, tab="verdict", look="button"),
        )
        return [opening, class_panel(view, item.decision or "")]
    return None


def _tabs(item: Item) -> dict[str, str]:
    absent = {"happened": not item.analysis, "event": not item.event_id, "verdict": not item.decision}
    return {tab: title for tab, title in _TABS.items() if not absent.get(tab)}


def _counted(view: View, item: Item) -> dict[str, str]:
    records = len(Inbox(view.workspace).same_event(item))
    return _tabs(item) | ({"event": f"Event ({records} records)"} if records > 1 else {})


def _first_tab(item: Item) -> str:
    """A class from the demo's model comes first only on the simulator's own records."""
    if item.decision and item.verdict and (item.simulated or not item.analysis):
        return "verdict"
    return "happened" if item.analysis else "viewer"


def _tab(view: View, item: Item) -> str:
    """A tab that this record lacks may have been the last one's."""
    asked = view.choice("tab", ("", *_TABS)) or ("verdict" if view.text("decision") == item.decision else "")
    return asked if asked in _tabs(item) else _first_tab(item)


def _shown_decision(view: View, item: Item) -> str | None:
    tab = _tab(view, item)
    return (
        item.decision if (tab if tab in ("verdict", "happened") else _first_tab(item)) == "verdict" else item.analysis
    )


@region
def _handing_on(view: View, record_id: str) -> Any:
    item = Inbox(view.workspace).get(record_id)
    if not (decision := _shown_decision(view, item)):
        return None
    explained = _tab(view, item) in ("happened", "verdict") and not view.flag("erase")
    opening = link("Open the decision", f"/decisions/{decision}", look="button")
    return row(opening, to_review() if explained else None, report_link(decision))


@region
def _body(view: View, record_id: str, before: str, after: str) -> Any:
    item, place = Inbox(view.workspace).get(record_id), dict(zip(PLACE, (before, after), strict=True))
    tab = _tab(view, item)
    top = [
        None if item.judged else notice(f"No verdict. {item.reason}", "warning"),
        _other_verdict(view, item, tab),
        segments("tab", _counted(view, item), tab, label="Views of the record", tabs=True, **{"trust.*": None}),
    ]
    if tab == "viewer":
        return [*top, viewer(view, item.id), event_overlay(view, item), _about(view, item)]
    if tab == "event":
        return [*top, *event_tab(view, item)]
    if tab != "label" and (decision := _shown_decision(view, item)):
        earlier = view.workspace.decisions.get(decision).input_hash != item.reading
        top += [notice("This was decided before the record was read as it is now.", "warning")] * earlier
        return [*top, *explained_decision(view, decision, review_card(view, decision, **place))]
    reviewed = [(item.analysis, "Review what happened"), (item.decision, "Review the class")]
    parts = [
        part
        for decision, title in (reviewed[::-1] if _first_tab(item) == "verdict" else reviewed)
        if decision
        for part in (
            recorded_verdict(view, decision, advice=advice_on(view, decision)),
            review_card(view, decision, title, **place),
        )
    ]
    return [*top, *parts, label_card(view, item, **place), _about(view, item)]


def _other_verdict(view: View, item: Item, tab: str) -> Any:
    """In one line, the record's decision that the tab doesn't show."""
    others = {"happened": ("Class", item.decision), "verdict": ("What happened", item.analysis)}
    title, decision = others.get(tab, ("", None))
    if decision is None:
        return None
    if decision == item.decision and not item.verdict:
        stored = view.workspace.decisions.get(decision)
        if view.workspace.reviews.standing(stored) is None:
            return None
    return row(note(f"{title}:"), verdict_in_a_line(view, decision))


def _about(view: View, item: Item) -> Any:
    recording, workspace = recording_of(view, item), view.workspace
    described = {
        "Samples": f"{recording.samples:,}",
        "Length": f"{1000 * recording.duration:,.1f} ms",
        "Sampling rate": f"{recording.rate:,.0f} Hz",
        "System frequency": f"{recording.frequency:g} Hz" if recording.frequency else "not stated",
        "Channels": f"{len(recording.channels)} analog, {len(recording.status_names)} status",
        "File": item.path,
    }
    models = {version.id: version.title for version in workspace.models.newest("lines")}
    judge = workspace.decisions.get(item.decision).model if item.decision else None
    models |= {judge.id: judge.title} if judge else {}
    again = row(select("model", "Model", models, judge.id if judge else ""), submit("Diagnose with it", look="button"))
    seen = [html.Li(note(f"{one.path}, {when(one.created)}")) for one in workspace.decisions.occurrences(item.id)]
    return card(
        facts(described),
        *(note(remark) for remark in (*recording.doubts, *recording.notes)),
        details(f"Imported or judged {len(seen):,} times", html.Ol(seen[::-1][:_MOST_IMPORTS], className="history"))
        if len(seen) > 1
        else None,
        form(diagnose_with, again, record=item.id) if item.judged and len(models) > bool(judge) else None,
        row(
            link("Map this device's channels", map=item.device, look="button") if recording.channels else None,
            *removal_buttons(item),
        ),
        title="About this record",
    )


@action(Role.REVIEWER)
def diagnose_with(view: View, fields: Query) -> Go:
    model = view.workspace.models.get(fields.integer("model", 0), "lines")
    (result,) = Intake(view.workspace, model).again([Inbox(view.workspace).get(fields.text("record"))])
    if "lines" not in result.findings:
        raise result.error("lines")
    return go(None, LEAVING, record=result.record_id, tab="verdict", say=f"Diagnosed with {model.title}.")
