"""A record's analysis."""

from typing import Any

from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.ui.view import View, region


@region
def panel(view: View, decision_id: str) -> Any:
    return recorded_verdict(view, decision_id)
