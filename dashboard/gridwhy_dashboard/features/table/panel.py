"""A recorded decision on a table's row, with its what-if."""

from typing import Any

from gridwhy_dashboard.features.rules.decision import decision_panel, workings_fold
from gridwhy_dashboard.features.rules.story import what_if
from gridwhy_dashboard.ui.view import View, region


@region
def panel(view: View, decision_id: str) -> Any:
    stored = view.workspace.decisions.case(decision_id)
    case = what_if(stored.model, stored.input, view)
    simulated = view.workspace.decisions.get(decision_id).outcome.simulated
    return decision_panel(view, stored.model, case, simulated=simulated, recorded=decision_id)


@region
def measures(view: View, decision_id: str) -> Any:
    stored = view.workspace.decisions.case(decision_id)
    return workings_fold(view, stored.model, what_if(stored.model, stored.input, view))
