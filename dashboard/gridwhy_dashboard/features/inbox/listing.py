"""The inbox: the records, doubtful ones first."""

from textwrap import shorten
from typing import Any

from dash import html

from gridwhy.lines.model.diagnosis import likelihood
from gridwhy.words import counted
from gridwhy.workspace.inbox.records import ORDERS, Inbox, Item, Selection
from gridwhy_dashboard.features.inbox.intake import diagnose_again, model_in_use
from gridwhy_dashboard.features.lines.panel import RESET
from gridwhy_dashboard.ui.controls import button, link, segments, select, text_field
from gridwhy_dashboard.ui.layout import badge, card, empty, note, notice, row, simulated_badge, status_badge
from gridwhy_dashboard.ui.table import paging, sorting, table
from gridwhy_dashboard.ui.view import View, region

_COLUMNS = {
    "path": "Record",
    "doubt": "Status",
    "verdict": "Verdict",
    "probability": "Probability",
    "label": "Label",
    "started": "Recorded",
}
_STATES = {"attention": "No verdict", "review": "Needs review", "accepted": "Accepted", "reviewed": "Reviewed"}
_ROWS = 10
_MOST_QUESTIONS = 3
_REASON_LENGTH = 96


def inbox_sentence(inbox: Inbox) -> str:
    states = inbox.tally("state")
    total, doubtful = sum(states.values()), states.get("review", 0) + states.get("attention", 0)
    if not total:
        return "Import relay records to get a verdict on each, with the reasons."
    looks = f"{doubtful:,} of {total:,} records need{'s' if doubtful == 1 else ''} an engineer's eye"
    if inbox.items(limit=1)[0].demo:
        return f"{looks}. These are simulated; import your own COMTRADE files or tables to replace them."
    return f"{looks}; the most doubtful come first." if doubtful else "No record is waiting for review."


def selection(view: View) -> Selection:
    return Selection(
        text=view.text("find"),
        state=view.choice("state", ("", *_STATES, "unlabelled")),
        verdict=view.text("verdict"),
        device=view.text("device"),
        order=view.choice("sort", [sign + order for order in ORDERS for sign in ("", "-")]),
    )


def open_questions(view: View) -> list[Any]:
    """What the user can settle for many records at once."""
    inbox, model = Inbox(view.workspace), model_in_use(view)
    asking = [
        (name, f"{held:,}", question, link("Map its channels", map=key, look="small"))
        for key, name, question, held in inbox.device_list()
        if question
    ]
    notices: list[Any] = []
    if asking:
        start, pager = paging(view, len(asking), _MOST_QUESTIONS, "devices")
        listed = table(
            ("Device", "Records", "Why", "Answer"),
            asking[start : start + _MOST_QUESTIONS],
            label="Devices",
            numeric=[1],
        )
        title = (
            f"{len(asking):,} devices need their channels mapped"
            if asking[1:]
            else "A device needs its channels mapped"
        )
        notices.append(
            card(
                listed,
                pager if len(asking) > _MOST_QUESTIONS else None,
                title=title,
                lead="Answer once for each device. Until then its records need review.",
            )
        )
    if stale := inbox.judged_by_others(model.id):
        said = f"“{model.title}” is now in use, but another model judged {counted(stale, 'record')}."
        notices.append(notice(row(html.Span(said), button("Diagnose again", diagnose_again, look="small"))))
    return notices


@region
def inbox_card(view: View) -> Any:
    inbox, chosen = Inbox(view.workspace), selection(view)
    states = inbox.tally("state")
    if not states:
        return empty("The inbox is empty", note("Import COMTRADE files, tables of samples, a folder or a .zip."))
    held = {state: f"{name} {states[state]:,}" for state, name in _STATES.items() if state in states}
    devices = {key: name for key, name, _, _ in inbox.device_list()}
    verdicts = {"": "Any verdict"} | {verdict: verdict for verdict in sorted(inbox.tally("verdict"))}
    restart = {"bare": True, "also": {"page": None}}
    filters = row(
        segments("state", {"": "All"} | held | {"unlabelled": "Unlabelled"}, chosen.state, label="Status", page=None),
        select("verdict", "Verdict", verdicts, chosen.verdict, width=150, **restart),
        select("device", "Device", {"": "Any device"} | devices, chosen.device, width=150, **restart)
        if len(devices) > 1
        else None,
        text_field("find", "Search the inbox", chosen.text, placeholder="Name, label or reason", width=190, **restart),
    )
    total = inbox.count(chosen)
    start, pager = paging(view, total, _ROWS)
    headings = [*sorting(view, _COLUMNS, "doubt")[2], "Why"]
    items = inbox.items(chosen, start, _ROWS)
    rows = [_cells(item) for item in items]
    if not any(item.started for item in items):  # tables of samples carry no date
        for cells in (headings, *rows):
            del cells[list(_COLUMNS).index("started")]
    listed = [table(headings, rows, label="Inbox", numeric=[3]), pager] if rows else [note("No record matches.")]
    return card(filters, *listed, title="Inbox")


def training_card(inbox: Inbox, urgent: bool) -> Any:
    labels = inbox.tally("label")
    if not inbox.count():
        return None
    counts = ", ".join(f"{label} {count:,}" for label, count in list(labels.items())[:8])
    lead = f"Labelled so far: {counts}." if labels else "No record has a label yet."
    if len(labels) < 2:
        lead += " Open records to label or review them, or import a labels.csv with them. Training needs two classes."
    if urgent:
        lead = f"The model in use knows only simulated faults, so it sends every real record for review. {lead}"
    train = link(
        "Retrain from these labels", "/training", tab="lines", source="inbox", look="primary" if urgent else "button"
    )
    return card(title="Learn from your records", lead=lead, tools=train if len(labels) > 1 else None)


def _state_badge(item: Item) -> html.Span:
    if item.state in ("accepted", "review"):
        return status_badge(item.state)
    return badge(_STATES[item.state], "error" if item.state == "attention" else "info")


def _cells(item: Item) -> list[Any]:
    short = shorten(item.reason.partition(". ")[0].rstrip("."), _REASON_LENGTH, placeholder="…")
    name = link(html.Span(item.name, title=item.path), None, RESET, record=item.id)
    return [
        html.Span([name, " ", simulated_badge()], className="unbroken") if item.simulated else name,
        _state_badge(item),
        item.verdict,
        "" if item.probability is None else likelihood(item.probability),
        item.label,
        html.Span(item.started[:19], className="unbroken"),
        html.Span(short, title=item.reason),
    ]
