"""An input's reviews, and the form that adds one."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dash import html

from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.files.cells import class_key
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.reviews import Review
from gridwhy_dashboard.report.telling import another_records
from gridwhy_dashboard.ui.controls import checkbox, form, link, select, submit, text_field
from gridwhy_dashboard.ui.layout import card, details, note, notice, review_badge, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_WHAT_IFS = ("if.", "trust.")  # how every what-if's parameters begin
PLACE = ("previous", "next")  # in a list, which a review may reorder


def review_card(view: View, decision_id: str, title: str = "Review", **place: str | None) -> html.Section:
    """`place` names the neighbours in a list, to stay in the address once the review is added."""
    workspace = view.workspace
    stored = workspace.decisions.get(decision_id)
    reviews = workspace.reviews.of(stored)
    others = [review for review in workspace.reviews.on(stored.input) if review not in reviews]
    verdicts = choices(workspace, stored)
    right = [
        select("verdict", "Right verdict, to override", {"": "Choose…"} | {verdict: verdict for verdict in verdicts}),
        text_field("other", "Or another"),
    ]
    label, of_event = workspace.reviews.label_against(stored), Events(workspace).review_elsewhere(stored)
    fields = form(
        add_review,
        html.Button(type="submit", disabled=True, hidden=True),  # a review is final, so Enter in a field sends none
        row(
            name_field(view, "reviewer"),
            *(right if verdicts else [text_field("verdict", "Right verdict, to override", width=260)]),
            text_field("reason", "Reason", width=320),
        ),
        label
        and checkbox(
            "relabel",
            f"On accepting, replace the label “{label.value}” ({label.whose}) with “{stored.outcome.verdict}”",
            False,
        ),
        _buttons(view, stored.id),
        decision=stored.id,
        label=label.number if label else 0,
        seen=reviews[-1].number if reviews else 0,
        seen_of_event=of_event.number if of_event else 0,
        **place,
    )
    return card(
        notice([f"{another_records(of_event)}. ", link("See that review", f"/decisions/{of_event.decision}")])
        if of_event
        else None,
        _history(reviews, stored) if reviews else None,
        html.Div(fields, key=f"{stored.id} {view.text('saved')}"),  # a new key empties it
        details("Reviews of this input on other questions", _history(others, stored)) if others else None,
        title=title,
        lead="For an engineer: confirm the verdict, or correct it. That goes on record and takes it off the list of "
        "what needs attention. It sends no crew, so pass on any action first.",
    )


def name_field(view: View, name: str) -> Any:
    """Only where nobody signs in."""
    return None if view.person.signed_in else text_field(name, "Your name", required=True)


def choices(workspace: Workspace, stored: StoredDecision) -> list[str]:
    """The model's verdicts and, where they are classes, the user's own; each once, in the user's spelling."""
    kind = kind_of(stored.kind)
    verdicts: list[str] = []
    with suppress(GridwhyError):  # a model that can't be opened must not stand in the way of a review
        verdicts += kind.verdicts(workspace.models.load_all(stored.versions))
    verdicts += workspace.labels.values() if kind.names_a_class else []
    return list({class_key(verdict): verdict for verdict in verdicts}.values())


def _history(reviews: Sequence[Review], stored: StoredDecision) -> html.Ol:
    """The newest first."""
    items = [
        html.Li(
            [
                row(
                    review_badge(overridden=review.action != "accepted"),
                    html.Strong(review.verdict),
                    note(f"{review.by}, {when(review.created)}"),
                    link("on another decision", f"/decisions/{review.decision}")
                    if review.decision != stored.id
                    else None,
                ),
                html.P(review.reason) if review.reason else None,
            ]
        )
        for review in reversed(reviews)
    ]
    return html.Ol(items, className="history")


def _in_what_if(query: Query) -> bool:
    return any(map(query.prefixed, _WHAT_IFS))


@region
def _buttons(view: View, decision_id: str) -> Any:
    editing, verdict = _in_what_if(view), view.workspace.decisions.get(decision_id).outcome.verdict
    buttons = row(
        submit("Accept", disabled=editing, choice="accept"),
        submit("Override", look="button", choice="override"),
        None if editing else note(f"Accept confirms “{verdict}”."),
    )
    leave = link("Leave the what-if", None, {f"{prefix}*": None for prefix in _WHAT_IFS})
    said = notice([f"A what-if is on the screen, but the recorded verdict is “{verdict}”. ", leave, " to accept it."])
    return [said if editing else None, buttons]


@action(Role.REVIEWER)
def add_review(view: View, fields: Query) -> Go:
    workspace = view.workspace
    stored = workspace.decisions.get(fields.text("decision"))
    given = list({class_key(text): text for text in (fields.text("other"), fields.text("verdict")) if text}.values())
    if len(given) > 1:
        raise GridwhyError(f"You chose “{given[1]}” and wrote “{given[0]}”. Clear one of them.")
    override: str | None = next(iter(given), "")
    if fields.choice("choice", ("accept", "override")) == "accept":
        if _in_what_if(view):
            raise GridwhyError("A what-if is on the screen, and is not what would be accepted. Leave it first.")
        if override and class_key(override) != class_key(stored.outcome.verdict):
            raise GridwhyError("You gave another verdict. Press Override, or clear it to accept.")
        override = None
    of_event = Events(workspace).review_elsewhere(stored)
    if of_event and of_event.number > fields.integer("seen_of_event", of_event.number):
        raise ConflictError(
            f"{another_records(of_event)}, after you opened it. Yours is not saved. Send it again if it should stand."
        )
    before = workspace.labels.get(stored.input)
    seen = None if fields.get("seen") is None else fields.integer("seen", 0)
    workspace.reviews.add(
        stored,
        fields.text("reviewer"),
        fields.text("reason"),
        override,
        seen=seen,
        relabel=fields.integer("label", 0) * fields.flag("relabel"),
    )
    Inbox(workspace).reviewed(stored.input)
    after = workspace.labels.get(stored.input)
    relabelled = before and after and before.value and before.value != after.value
    said = f" The label was “{before.value}”, and is now “{after.value}”." if before and after and relabelled else ""
    return saved(view, fields, f"Review added.{said}")


def saved(view: View, fields: Query, say: str) -> Go:
    """Empties the page's forms, and keeps its place in a list."""
    place = {name: fields.get(name) for name in PLACE if fields.get(name) is not None}
    return go(None, place, saved=view.integer("saved", 0) + 1, say=say)
