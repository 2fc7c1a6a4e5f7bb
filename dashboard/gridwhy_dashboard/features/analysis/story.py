"""What happened in a record, as it is told."""

from gridwhy.workspace.kinds.analysis import AnalysisCase
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Story


def tell(case: AnalysisCase, query: Query) -> Story:
    return Story(case.decision.outcome, "", (), (), case.decision.limits)
