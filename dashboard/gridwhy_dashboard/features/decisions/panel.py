"""Any kind of recorded decision, explained by its own feature's panel."""

from importlib import import_module
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.outcome import STATUS_WORDS
from gridwhy.workspace import replay
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.ui.controls import jump
from gridwhy_dashboard.ui.layout import notice
from gridwhy_dashboard.ui.view import View

_REVIEW = "review"


def to_review() -> html.Button:
    """For the top of a page that shows an `explained_decision`."""
    return jump("Review", _REVIEW)


def explained_decision(view: View, decision_id: str, review: Any) -> list[Any]:
    """The verdict and its picture, then `review`, then the measures.

    The record stands even where its explanation can't be made again, or comes out otherwise.
    """
    decisions = view.workspace.decisions
    stored, review = decisions.get(decision_id), html.Div(review, id=_REVIEW, tabIndex=-1)
    try:
        again = decisions.case(stored.id).decision.outcome
    except GridwhyError as error:
        return [recorded_verdict(view, stored.id), notice(f"It can't be explained again. {error}", "warning"), review]
    feature = import_module(f"gridwhy_dashboard.features.{stored.kind}.panel")
    drawn = [feature.panel(view, stored.id), review, feature.measures(view, stored.id)]
    if replay.differences(stored.outcome, again):
        status = STATUS_WORDS[again.status].lower()
        said = [
            html.Strong("This gridwhy does not come to the recorded result. "),
            f"The verdict below is the one on record, but the charts and figures are today's, which say "
            f"“{again.headline}” ({status}). {again.sentence} {' '.join(again.reasons)}",
        ]
        return [notice(said, "warning"), *drawn]
    return drawn
