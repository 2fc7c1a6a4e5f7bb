"""The opening of a recorded decision: the verdict as it stands."""

from contextlib import suppress
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.outcome import STATUS_WORDS, Outcome
from gridwhy_dashboard.report.telling import Standing, on_record, tell
from gridwhy_dashboard.ui.layout import review_badge, row, simulated_badge, status_badge, verdict, verdict_block
from gridwhy_dashboard.ui.story import Advice
from gridwhy_dashboard.ui.view import View


def recorded_verdict(
    view: View, decision_id: str, *more: Any, advice: Advice | None = None, what_if: Outcome | None = None
) -> html.Section:
    """A person's review, if there is one; else the verdict and sentence on record; but a what-if's own, during one."""
    stored = view.workspace.decisions.get(decision_id)
    if what_if:
        return verdict(what_if, *more, advice=advice, edited=True)
    said = on_record(view.workspace, stored, advice)
    reasons = html.Ul([html.Li(reason) for reason in said.reasons], className="reasons") if said.reasons else None
    return verdict_block(
        said.verdict,
        [_mark(said), simulated_badge(stored.outcome.simulated)],
        said.happened,
        *more,
        sure=[part for part in (said.sure, reasons) if part],
        action=said.action or None,
        look=said.look,
        fault=said.fault,
    )


def advice_on(view: View, decision_id: str) -> Advice | None:
    """For a verdict that stands away from its panel. None where the decision can't be made again."""
    with suppress(GridwhyError):
        return tell(view.workspace.decisions.case(decision_id)).advice
    return None


def verdict_in_a_line(view: View, decision_id: str) -> html.Div:
    stored = view.workspace.decisions.get(decision_id)
    said = on_record(view.workspace, stored)
    return row(html.Strong(said.verdict), _mark(said))


def _mark(said: Standing) -> html.Span:
    if said.look in STATUS_WORDS:
        return status_badge(said.look)
    return review_badge(said.by, overridden=said.look == "overridden")
