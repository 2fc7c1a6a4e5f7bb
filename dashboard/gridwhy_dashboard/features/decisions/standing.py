"""The opening of a recorded decision: the verdict as it stands."""

from typing import Any

from dash import html

from gridwhy.outcome import Outcome
from gridwhy_dashboard.report.telling import standing
from gridwhy_dashboard.ui.layout import badge, note, row, simulated_badge, verdict
from gridwhy_dashboard.ui.view import View


def recorded_verdict(
    view: View, decision_id: str, *more: Any, what_if: Outcome | None = None, heading: str = ""
) -> html.Section:
    """A person's review, if there is one; else the verdict and sentence on record; but a what-if's own, during one."""
    if what_if:
        return verdict(what_if, *more, edited=True, heading=heading)
    stored = view.workspace.decisions.get(decision_id)
    if (review := view.workspace.reviews.standing(stored)) is None:
        return verdict(stored.outcome, *more, heading=heading)
    said = standing(stored, review)
    title = html.H2(said.verdict, className="verdict-name")
    marks = badge(said.mark, "info" if said.overridden else "good"), simulated_badge(stored.outcome.simulated)
    return html.Section(
        [row(title, *marks), html.P(said.sentence, className="sentence"), note(said.remark), *more],
        className=f"card verdict {'overridden' if said.overridden else 'accepted'}",
    )
