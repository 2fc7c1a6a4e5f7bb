"""The story of a recorded decision on a table's row."""

from gridwhy.workspace.kinds.table import RowCase
from gridwhy_dashboard.features.rules.story import rule_story, what_if
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Story


def tell(case: RowCase, query: Query) -> Story:
    return rule_story(case.model, what_if(case.model, case.input, query))
