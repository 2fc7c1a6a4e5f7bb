"""Any kind of recorded decision, explained by its own feature's panel."""

from pkgutil import resolve_name
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.workspace import replay
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.ui.layout import notice
from gridwhy_dashboard.ui.view import View


def explained_decision(view: View, decision_id: str) -> list[Any]:
    """The record stands even where its explanation can't be made again, or comes out otherwise."""
    decisions = view.workspace.decisions
    stored = decisions.get(decision_id)
    try:
        again = decisions.case(stored.id).decision.outcome
    except GridwhyError as error:
        return [recorded_verdict(view, stored.id), notice(f"It can't be explained again. {error}", "warning")]
    drawn = [resolve_name(f"gridwhy_dashboard.features.{stored.kind}.panel:panel")(view, stored.id)]
    if replay.differences(stored.outcome, again):
        status = "needs review" if again.reasons else "accepted"
        said = [
            html.Strong("This gridwhy does not come to the recorded result. "),
            f"The verdict below is the one on record, but the charts are today's, which say “{again.verdict}” "
            f"({status}). {again.sentence} {' '.join(again.reasons)}",
        ]
        return [notice(said, "warning"), *drawn]
    return drawn
