"""One record: its verdict together with its waveforms, the evidence, the review and the label."""

from typing import Any

from dash import html

from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox, Item, Selection
from gridwhy_dashboard.features.decisions.handover import report_link
from gridwhy_dashboard.features.decisions.review import review_card
from gridwhy_dashboard.features.inbox.listing import selection
from gridwhy_dashboard.features.lines.panel import RESET, panel, short_panel
from gridwhy_dashboard.features.lines.story import signals_chart
from gridwhy_dashboard.features.records.viewer import recording_of, viewer
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import button, form, link, segments, select, submit, text_field
from gridwhy_dashboard.ui.layout import card, columns, facts, heading, note, notice, row, verdict
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_TABS = {"verdict": "Verdict and evidence", "viewer": "Record viewer", "label": "Review and label"}
_LEAVING = {"v.*": None, **RESET}  # what belongs to one record


@region
def record_page(view: View, record_id: str) -> Any:
    inbox = Inbox(view.workspace)
    item = inbox.get(record_id)
    device = inbox.devices.get(item.device)
    steps = zip(("Previous", "Next"), inbox.neighbours(item.id, selection(view)), strict=True)
    tools: list[Any] = [link("Inbox", None, _LEAVING, record=None, decision=None, tab=None, look="button")]
    tools += [link(text, None, _LEAVING, record=other, look="button") for text, other in steps if other]
    if item.decision:
        tools += [link("Open the decision", f"/decisions/{item.decision}", look="button"), report_link(item.decision)]
    source = "A record from gridwhy's simulator" if item.simulated else device.name
    lead = " · ".join(filter(None, (source, item.started[:23])))
    asking = row(html.Span(device.question), link("Map its channels", map=device.key, look="small"))
    return [
        heading(item.name, lead, *tools),
        notice(asking, "warning") if device.question else None,
        _body(view, item.id),
    ]


@region
def first_record(view: View) -> Any:
    """Under the inbox, so that the page opens on a record already explained."""
    inbox = Inbox(view.workspace)
    for item in inbox.items(offset=inbox.count(Selection(state="attention")), limit=1):
        opening = link("Open this record", record=item.id, look="button")
        return [
            row(html.H2(f"The first verdict in the inbox: {item.name}"), opening),
            short_panel(view, item.decision or ""),
        ]
    return None


@region
def _body(view: View, record_id: str) -> Any:
    item = Inbox(view.workspace).get(record_id)
    if not item.decision:
        return [notice(f"No verdict. {item.reason}", "warning"), viewer(view, item.id), _about(view, item)]
    tab = view.choice("tab", _TABS)
    tabs = segments("tab", _TABS, tab, label="Views of the record", tabs=True)
    if tab == "viewer":
        return [tabs, viewer(view, item.id), _about(view, item)]
    case, classes = view.workspace.decisions.case(item.decision), _classes(view, item.decision)
    review = review_card(view, item.decision, classes)
    if tab == "verdict":
        return [tabs, panel(view, item.decision), review]
    waves = card(chart(signals_chart(case)))
    return [tabs, verdict(case.decision.outcome), columns(review, _label(item, classes)), waves, _about(view, item)]


def _classes(view: View, decision: str) -> list[str]:
    """The model's classes, and any other that the user has labelled with."""
    known = view.workspace.decisions.case(decision).model.classes
    return list(dict.fromkeys([*known, *Inbox(view.workspace).tally("label")]))


def _label(item: Item, classes: list[str]) -> Any:
    fields = row(
        select("label", "Class", {"": "No label"} | {name: name for name in classes}, item.label),
        text_field("new", "Or a new class"),
        text_field("event", "Event, if other records are of the same one", item.event, width=320),
    )
    lead = "What this record really is. Retraining learns from labels; a review sets one too."
    return card(form(save_label, fields, row(submit("Save label")), record=item.id), title="Label", lead=lead)


def _about(view: View, item: Item) -> Any:
    recording = recording_of(view, item)
    described = {
        "Samples": f"{recording.samples:,}",
        "Length": f"{1000 * recording.duration:,.1f} ms",
        "Sampling rate": f"{recording.rate:,.0f} Hz",
        "System frequency": f"{recording.frequency:g} Hz" if recording.frequency else "not stated",
        "Channels": f"{len(recording.channels)} analog, {len(recording.status_names)} status",
        "File": item.path,
    }
    models = {version.id: version.title for version in view.workspace.models.newest("lines")}
    judge = view.workspace.decisions.get(item.decision).model if item.decision else None
    models |= {judge.id: judge.title} if judge else {}
    again = row(select("model", "Model", models, judge.id if judge else ""), submit("Diagnose with it", look="button"))
    return card(
        facts(described),
        *(note(remark) for remark in (*recording.doubts, *recording.notes)),
        form(diagnose_with, again, record=item.id) if judge and len(models) > 1 else None,
        row(
            link("Map this device's channels", map=item.device, look="button") if recording.channels else None,
            button("Remove from the inbox", remove, record=item.id),
        ),
        title="About this record",
    )


@action
def save_label(view: View, fields: Query) -> Go:
    label = fields.text("new") or fields.text("label")
    Inbox(view.workspace).label([(fields.text("record"), label, fields.text("event"))])
    return go(say=f"Labelled {label}." if label else "The label was taken off.")


@action
def diagnose_with(view: View, fields: Query) -> Go:
    model = view.workspace.models.get(fields.integer("model", 0), "lines")
    Intake(view.workspace, model).again([Inbox(view.workspace).get(fields.text("record"))])
    return go(None, _LEAVING, say=f"Diagnosed with {model.title}.")


@action
def remove(view: View, fields: Query) -> Go:
    Inbox(view.workspace).remove(fields.text("record"))
    return go("/lines", say="Removed from the inbox. Its decisions stay in the log.")
