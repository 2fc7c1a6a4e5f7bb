"""Where an analysis leads on to."""

from typing import Any

from gridwhy.analysis import CRITERIA
from gridwhy_dashboard.ui.controls import link


def criterion_link(criterion_id: str) -> Any:
    return link(CRITERIA[criterion_id].title, "/rules", criterion=criterion_id)


def register_link(text: str, decision_id: str) -> Any:
    """It opens on that decision's line."""
    return link(text, "/lines", register=1, decision=decision_id, look="small")
