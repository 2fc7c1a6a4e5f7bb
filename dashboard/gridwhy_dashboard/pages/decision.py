"""/decisions/<id>: one recorded decision, its explanation, its review and its replay."""

from typing import Any

import dash
from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.workspace import replay
from gridwhy.workspace.cases import KIND_NAMES
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy_dashboard.features.decisions.handover import report_link
from gridwhy_dashboard.features.decisions.review import review_card
from gridwhy_dashboard.features.grid import panel as grid_panel
from gridwhy_dashboard.features.lines import panel as line_panel
from gridwhy_dashboard.features.table import panel as table_panel
from gridwhy_dashboard.report.telling import provenance
from gridwhy_dashboard.ui.controls import jump, link
from gridwhy_dashboard.ui.layout import (
    card,
    columns,
    empty,
    heading,
    note,
    notice,
    row,
    status_badge,
    term,
)
from gridwhy_dashboard.ui.view import View, region

_PANELS = {"table": table_panel.panel, "grid": grid_panel.panel, "lines": line_panel.panel}


@region
def layout(view: View) -> Any:
    decisions = view.workspace.decisions
    try:
        stored = decisions.get(view.path.rstrip("/").rpartition("/")[2])
    except GridwhyError as error:
        return empty("No such decision", str(error), link("Open the log", "/log", look="primary"))
    lead = f"{KIND_NAMES[stored.kind]}, judged on {when(stored.created)} by {stored.model.title}."
    onward = jump("Review, record and replay", "review")
    return [
        heading(stored.name, lead, link("All decisions", "/log", look="button"), onward, report_link(stored.id)),
        *cautions(view, stored),
        _PANELS[stored.kind](view, stored.id),
        html.Div(review_card(view, stored.id, _verdicts(view, stored)), id="review", tabIndex=-1),
        columns(card(_listed(provenance(stored)), title="On record"), replayed(view, stored.id)),
    ]


def cautions(view: View, stored: StoredDecision) -> list[Any]:
    """What a reader must know before the explanation: an override, or a trace that no longer matches the record."""
    decisions, said = view.workspace.decisions, []
    for review in decisions.reviews(stored.id)[-1:]:
        if review.action == "overridden":
            said.append(f"{review.reviewer} overrode this verdict with “{review.verdict}”: {review.reason}")
    if replay.differences(stored.outcome, decisions.case(stored.id).decision.outcome):
        said.append(
            f"On record: “{stored.outcome.verdict}” ({stored.outcome.status}). {stored.outcome.sentence} "
            "The explanation below is a replay, which differs."
        )
    return [notice(text, "warning") for text in said]


def _listed(values: dict[str, str]) -> html.Dl:
    return html.Dl(
        [part for name, value in values.items() for part in (html.Dt(name), html.Dd(value))], className="provenance"
    )


def _verdicts(view: View, stored: StoredDecision) -> tuple[str, ...]:
    return tuple(view.workspace.models.load(stored.model).classes) if stored.kind == "lines" else ()


@region
def replayed(view: View, decision_id: str) -> Any:
    lead = ["A ", term("replay"), " runs the stored input through the stored model again."]
    if not view.flag("replay"):
        return card(row(link("Replay", look="button", replay=1)), title="Replay", lead=lead)
    stored = view.workspace.decisions.get(decision_id)
    found = replay.replay(view.workspace, stored)
    result = (
        notice(["Replayed: different.", html.Ul([html.Li(difference) for difference in found[:12]])], "error")
        if found
        else notice(
            f"Replayed: identical. The verdict, its status and {len(stored.outcome.numbers)} figures agree.", "good"
        )
    )
    return card(result, html.H3("Today's model"), *_today(view, stored), title="Replay", lead=lead)


def _today(view: View, stored: StoredDecision) -> list[Any]:
    model, baseline = replay.todays_models(view.workspace, stored)
    if (model, baseline) == (stored.model, stored.baseline):
        return [note("The model that made this decision is still the one in use.")]
    named = model.title + (f", with the baseline {baseline.title}" if baseline else "")
    try:
        outcome = view.workspace.decisions.run_again(stored, model, baseline).decision.outcome
    except GridwhyError as error:
        return [note(f"{named} can't judge this input. {error}")]
    return [
        row(html.Strong(outcome.verdict), status_badge(outcome.status)),
        html.P(outcome.sentence),
        note(f"By {named}. This is not on record."),
    ]


dash.register_page(__name__, path_template="/decisions/<decision_id>", name="Decision")
