"""The inbox: the records, doubtful ones first."""

from textwrap import shorten
from typing import Any

from dash import html

from gridwhy.lines.model.diagnosis import likelihood
from gridwhy.words import counted
from gridwhy.workspace.inbox import intake
from gridwhy.workspace.inbox.records import ORDERS, Inbox, Item, Selection
from gridwhy_dashboard.features.decisions.review import PLACE
from gridwhy_dashboard.features.inbox.intake import diagnose_again
from gridwhy_dashboard.features.lines.panel import RESET
from gridwhy_dashboard.ui.controls import button, link, segments, select, text_field
from gridwhy_dashboard.ui.layout import (
    STATUS_WORDS,
    badge,
    card,
    empty,
    note,
    notice,
    row,
    simulated_badge,
    status_badge,
)
from gridwhy_dashboard.ui.table import paging, sorting, table
from gridwhy_dashboard.ui.view import View, region

LEAVING = {
    "v.*": None,
    **RESET,
    **dict.fromkeys((*PLACE, "why", "span", "step.*", "decision", "erase", "hidden", "saved")),
}
"""The URL change that drops what belongs to one record."""

_COLUMNS = {
    "path": "Record",
    "doubt": "Status",
    "finding": "What happened",
    "verdict": "Class",
    "probability": "Probability",
    "label": "Label",
    "started": "Recorded",
}
_STATES = {
    "attention": "No verdict",
    "review": STATUS_WORDS["review"],
    "accepted": STATUS_WORDS["accepted"],
    "reviewed": "Reviewed",
}
_ROWS = 10
_MOST_QUESTIONS = 3
_MOST_NAMED = 8
_REASON_LENGTH = 96


def selection(view: View) -> Selection:
    return Selection(
        text=view.text("find"),
        state=view.choice("state", ("", *_STATES, "unlabelled", "hidden")),
        verdict=view.text("verdict"),
        device=view.text("device"),
        order=view.choice("sort", [sign + order for order in ORDERS for sign in ("", "-")]),
    )


def open_questions(view: View) -> list[Any]:
    """What the user can settle for many records at once."""
    inbox, model = Inbox(view.workspace), view.workspace.models.in_use("lines")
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
    if disputed := inbox.disputed():
        names = [
            part for item in disputed[:_MOST_NAMED] for part in (", ", link(item.name, record=item.id, tab="label"))
        ]
        words = "An earlier release left a label that differs from the record's review. Until it is reviewed again, "
        more = f" and {len(disputed) - _MOST_NAMED:,} more" * (len(disputed) > _MOST_NAMED)
        notices.append(notice([words, "training leaves out ", *names[1:], more, "."], "warning"))
    said = ""
    if model and (stale := len(inbox.judged_by_others(model))):
        said = f"“{model.title}” is now in use, and has not judged {counted(stale, 'record')}."
    elif stale := len(inbox.outdated()):
        said = f"{counted(stale, 'record')} still to be analysed with all that is known today."
    if said and not any(job.does(intake.diagnose_again) for job in view.workspace.jobs.active()):
        notices.append(notice(row(html.Span(said), button("Diagnose again", diagnose_again, look="small"))))
    return notices


@region
def inbox_card(view: View) -> Any:
    view.follow("changes")
    inbox, chosen = Inbox(view.workspace), selection(view)
    states = inbox.tally("state")
    hidden = inbox.count(Selection(state="hidden"))
    if not states and not hidden:
        return empty("The inbox is empty", note("Import COMTRADE files, tables of samples, a folder or a .zip."))
    held = {state: f"{name} {states[state]:,}" for state, name in _STATES.items() if state in states}
    held |= {"unlabelled": "Unlabelled"} | ({"hidden": f"Hidden {hidden:,}"} if hidden else {})
    devices = {key: name for key, name, _, _ in inbox.device_list()}
    verdicts = {"": "Any verdict"} | {
        verdict: verdict for verdict in sorted(inbox.tally("finding") | inbox.tally("verdict"))
    }
    restart = {"bare": True, "also": {"page": None}}
    filters = row(
        segments("state", {"": "All"} | held, chosen.state, label="Status", page=None),
        select("verdict", "Verdict", verdicts, chosen.verdict, width=150, **restart),
        select("device", "Device", {"": "Any device"} | devices, chosen.device, width=150, **restart)
        if len(devices) > 1
        else None,
        text_field("find", "Search the inbox", chosen.text, placeholder="Name, label or reason", width=190, **restart),
    )
    total = inbox.count(chosen)
    start, pager = paging(view, total, _ROWS)
    headings = [*sorting(view, _COLUMNS | {"lesson": "Worth labelling"}, "doubt")[2][:-1], "Why"]
    items = inbox.items(chosen, start, _ROWS)
    rows = [_cells(view, item) for item in items]
    # Tables of samples carry no date, and no record has a class or a label on the first day.
    unused = [
        name
        for name in ("finding", "verdict", "probability", "label", "started")
        if not any(getattr(i, name) for i in items)
    ]
    kept = [at for at, name in enumerate([*_COLUMNS, "why"]) if name not in unused]
    headings, *rows = ([cells[at] for at in kept] for cells in (headings, *rows))
    listed = [table(headings, rows, label="Inbox"), pager] if rows else [note("No record matches.")]
    return card(filters, *listed)


def training_card(view: View) -> Any:
    inbox, model = Inbox(view.workspace), view.workspace.models.in_use("lines")
    labels = inbox.trainable()
    if not inbox.count():
        return None
    counts = ", ".join(f"{label} {count:,}" for label, count in list(labels.items())[:8])
    lead = f"Labelled so far: {counts}." if labels else "No record has a label yet."
    if len(labels) < 2:
        lead += " Open records to label or review them, or import a labels.csv with them. Training needs two classes."
    if unread := sum(inbox.tally("label").values()) - sum(labels.values()):
        lead += f" {unread:,} more have a label but no verdict, or a review against it, and are left out."
    tools = [link("Retrain from these labels", "/training", tab="lines", source="inbox", look="button")] * (
        len(labels) > 1
    )
    if model and not model.simulated:
        if new := inbox.new_to(view.workspace.models.load(model).training_index.identities):
            lead += f" {counted(new, 'labelled record')} came after the model in use was trained."
        if inbox.count(Selection(state="unlabelled")):
            teaching = {"list": "records", "state": "unlabelled", "sort": "lesson", "page": None}
            tools.insert(0, link("Which to label next", None, teaching, look="button"))
            lead += (
                " The records whose label would teach it most are those that it is least sure of, or finds strangest."
            )
    return card(title="Learn from your records", lead=lead, tools=tools)


def _state_badge(item: Item) -> html.Span:
    if item.reviewed and item.state == "review":
        return badge("Partly reviewed", "warning")
    if item.state in ("accepted", "review"):
        return status_badge(item.state)
    return badge(_STATES[item.state], "error" if item.state == "attention" else "plain")


def standing_verdict(view: View, item: Item, decision_id: str | None) -> Any:
    """The headline of one of its decisions; or a person's verdict, where it overrules that."""
    if not decision_id:
        return ""
    stored = view.workspace.decisions.get(decision_id)
    review = view.workspace.reviews.standing(stored) if item.reviewed else None
    said = stored.outcome.as_it_stands(reviewed=review is not None)
    return overruled(said, review.verdict if review and review.overrules(stored.id, stored.outcome.verdict) else "")


def overruled(verdict: str, correction: str) -> Any:
    return html.Span([html.Strong(correction), " ", html.S(verdict, className="note")]) if correction else verdict


def stamp(time: str) -> list[Any]:
    """In a narrow table it breaks after the date, and not at a hyphen."""
    day, space, rest = time.partition(" ")
    return [html.Span(day, className="unbroken"), space + rest] if time else []


def _cells(view: View, item: Item) -> list[Any]:
    named = standing_verdict(view, item, item.decision if item.verdict else None)
    short = shorten(item.reason.partition(". ")[0].rstrip("."), _REASON_LENGTH, placeholder="…")
    name = link(html.Span(item.name, title=item.path), None, LEAVING, record=item.id)
    return [
        [name, " ", simulated_badge(item.simulated)],
        _state_badge(item),
        standing_verdict(view, item, item.analysis),
        named,
        "" if item.probability is None or not isinstance(named, str) else likelihood(item.probability),
        item.label,
        stamp(item.started[:19].replace("T", " ")),
        html.Span(short, title=item.reason),
    ]
