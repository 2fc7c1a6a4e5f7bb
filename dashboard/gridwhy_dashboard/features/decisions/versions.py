"""What a page says above a verdict, of its input's other versions and its event's other records."""

from typing import Any

from dash import html

from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.report.telling import REPLACED, overruled_elsewhere
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import notice, row
from gridwhy_dashboard.ui.view import View


def version_notice(view: View, identity: str, *decision_ids: str | None) -> Any:
    """That a later version has taken its place; or what people said of an earlier one or of its event, not of this."""
    workspace = view.workspace
    if later := workspace.replacements.later(identity):
        return notice(row(html.Span(REPLACED), _opening(view, "Open the later version", later)), "warning")
    decided = [workspace.decisions.get(one) for one in decision_ids if one]
    reviews = list(filter(None, map(workspace.reviews.unrenewed, decided)))
    rows = [
        row(
            html.Span(review.of_earlier_version),
            link("See that version", f"/decisions/{review.decision}", look="small"),
        )
        for review in reviews
    ]
    for review, said in filter(None, (overruled_elsewhere(workspace, stored) for stored in decided)):
        rows.append(row(html.Span(said), link("See that review", f"/decisions/{review.decision}", look="small")))
    if not workspace.labels.history(identity):
        labels = [
            (label, one) for one in workspace.replacements.earlier(identity) if (label := workspace.labels.get(one))
        ]
        for label, one in sorted(labels, key=lambda each: each[0].number)[-1:]:
            if label.value and label.value not in [review.verdict for review in reviews]:
                said = f"An earlier version of this file was labelled “{label.value}” ({label.whose}) on"
                said += f" {when(label.created)}. It has changed, so label it again."
                rows.append(row(html.Span(said), _opening(view, "See that version", one)))
    return notice(rows, "warning") if rows else None


def _opening(view: View, words: str, identity: str) -> Any:
    if Inbox(view.workspace).held([identity]):
        return link(words, "/lines", record=identity, look="small")
    decision = view.workspace.decisions.latest_on(identity)
    return link(words, f"/decisions/{decision}", look="small") if decision else None
