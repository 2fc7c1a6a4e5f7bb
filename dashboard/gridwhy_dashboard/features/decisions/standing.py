"""The opening of a recorded decision: the verdict as it stands."""

from typing import Any

from dash import html

from gridwhy.outcome import Outcome
from gridwhy_dashboard.report.telling import standing
from gridwhy_dashboard.ui.layout import review_badge, simulated_badge, verdict, verdict_block
from gridwhy_dashboard.ui.story import Advice
from gridwhy_dashboard.ui.view import View


def recorded_verdict(
    view: View,
    decision_id: str,
    *more: Any,
    advice: Advice | None = None,
    what_if: Outcome | None = None,
    heading: str = "",
) -> html.Section:
    """A person's review, if there is one; else the verdict and sentence on record; but a what-if's own, during one."""
    if what_if:
        return verdict(what_if, *more, advice=advice, edited=True, heading=heading)
    stored = view.workspace.decisions.get(decision_id)
    if (review := view.workspace.reviews.standing(stored)) is None:
        return verdict(stored.outcome, *more, advice=advice, heading=heading)
    said = standing(stored, review)
    kept = None if said.overridden else advice
    return verdict_block(
        said.verdict,
        [review_badge(review.by, overridden=said.overridden), simulated_badge(stored.outcome.simulated)],
        said.sentence,
        *more,
        sure=said.remark,
        action=kept and kept.action,
        look="overridden" if said.overridden else "confirmed",
        fault=bool(kept and kept.fault),
    )
