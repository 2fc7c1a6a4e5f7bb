"""A recorded decision on a table's row, with its what-if."""

from typing import Any

from gridwhy_dashboard.components.rule_decision import decision_panel
from gridwhy_dashboard.components.view import View, region
from gridwhy_dashboard.stories.rules import rule_story, what_if


@region
def panel(view: View, decision_id: str) -> Any:
    stored = view.workspace.decisions.case(decision_id)
    case = what_if(stored.model, stored.input, view)
    simulated = view.workspace.decisions.get(decision_id).outcome.simulated
    return decision_panel(view, stored.model, case, rule_story(stored.model, case, simulated=simulated))
