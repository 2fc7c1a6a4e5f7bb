"""A decision made again: by its own models, and by those in use today."""

from typing import Any

from dash import html

from gridwhy.outcome import Outcome
from gridwhy.workspace import replay
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy_dashboard.report.telling import judged_by
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import card, note, notice, row, status_badge, term
from gridwhy_dashboard.ui.view import View, region

_MOST_DIFFERENCES = 12


@region
def replayed(view: View, decision_id: str) -> Any:
    lead = ["A ", term("replay"), " runs the stored input through the stored model again."]
    if not view.flag("replay"):
        return card(row(link("Replay", look="button", replay=1)), title="Replay", lead=lead)
    stored = view.workspace.decisions.get(decision_id)
    again = replay.replay(view.workspace, stored)
    agreed = f"Replayed: identical. The verdict, its status and {len(stored.outcome.numbers)} figures agree."
    result = _both(stored, again) if again.differences else [notice(agreed, "good")]
    return card(*result, html.H3("Today's model"), *_today(view, stored), title="Replay", lead=lead)


def _both(stored: StoredDecision, again: replay.Replay) -> list[Any]:
    cause = f" The engine has been revised since gridwhy {stored.engine} decided this." * again.later_engine
    listed = html.Ul([html.Li(difference) for difference in again.differences[:_MOST_DIFFERENCES]])
    return [
        notice([f"Replayed: different.{cause}", listed], "warning" if again.later_engine else "error"),
        *(html.H3("On record"), *_told(stored.outcome)),
        *(html.H3("Replayed"), *_told(again.outcome)),
    ]


def _today(view: View, stored: StoredDecision) -> list[Any]:
    today = replay.today(view.workspace, stored)
    if today is None:
        return [note("No model that is in use answers this question.")]
    if today.versions == stored.versions:
        return [note("The model that made this decision is still the one in use.")]
    if today.outcome is None:
        return [note(f"{judged_by(today.versions)} can't judge this input. {today.error}")]
    learned = " It learned from this very input, so its verdict here is no test of it." * today.learned_from
    return [*_told(today.outcome), note(f"By {judged_by(today.versions)}.{learned} This is not on record.")]


def _told(outcome: Outcome) -> list[Any]:
    reasons = html.Ul([html.Li(reason) for reason in outcome.reasons], className="reasons") if outcome.reasons else None
    return [row(html.Strong(outcome.headline), status_badge(outcome.status)), html.P(outcome.sentence), reasons]
