"""A stored decision's review: its history, and the form that adds to it."""

from collections.abc import Sequence
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.ui.controls import form, select, submit, text_field
from gridwhy_dashboard.ui.layout import badge, card, note, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go


def review_card(view: View, decision_id: str, verdicts: Sequence[str] = ()) -> html.Section:
    """`verdicts` are those that an override may choose; with none, the reviewer writes one."""
    decisions = view.workspace.decisions
    history: list[Any] = [
        html.Li(
            [
                row(
                    badge(review.action.capitalize(), "good" if review.action == "accepted" else "warning"),
                    html.Strong(review.verdict),
                    note(f"{review.reviewer}, {when(review.created)}"),
                ),
                html.P(review.reason) if review.reason else None,
            ]
        )
        for review in decisions.reviews(decision_id)
    ]
    right = (
        select("verdict", "Right verdict, to override", {"": "Choose…"} | {verdict: verdict for verdict in verdicts})
        if verdicts
        else text_field("verdict", "Right verdict, to override")
    )
    fields = form(
        add_review,
        html.Button(type="submit", disabled=True, hidden=True),  # a review is final, so Enter in a field sends none
        row(text_field("reviewer", "Your name", required=True), right, text_field("reason", "Reason", width=320)),
        row(submit("Accept", choice="accept"), submit("Override", look="button", choice="override")),
        decision=decision_id,
    )
    fresh = html.Div(fields, id=f"review-{decision_id}-{len(history)}")  # a new id empties it
    lead = "Reviews are only ever added to: the verdict and earlier reviews stay as they were."
    return card(html.Ol(history, className="history") if history else None, fresh, title="Review", lead=lead)


@action
def add_review(view: View, fields: Query) -> Go:
    decisions, decision_id = view.workspace.decisions, fields.text("decision")
    overriding = fields.choice("choice", ("accept", "override")) == "override"
    if not overriding and fields.text("verdict") not in ("", decisions.get(decision_id).outcome.verdict):
        raise GridwhyError("You gave another verdict. Press Override, or clear it to accept.")
    override = fields.text("verdict") if overriding else None
    decisions.review(decision_id, fields.text("reviewer"), fields.text("reason"), override)
    return go(say="Review added.")
