"""/training: start, follow, compare and approve training runs of both kinds."""

from typing import Any

import dash

from gridwhy_dashboard.features.lines import training as lines
from gridwhy_dashboard.features.rules.training import start as rules
from gridwhy_dashboard.ui.controls import segments
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import View, region

TABS = {"rules": "Belief rules", "lines": "Line faults"}


@region
def layout(view: View) -> Any:
    tab = view.choice("tab", TABS)
    return [
        heading(
            "Training",
            "Fit a model to data, see how it does on cases it has not seen, and then decide whether to use it.",
        ),
        segments("tab", TABS, tab, label="What to train", tabs=True),
        (rules if tab == "rules" else lines).tab(view),
    ]


dash.register_page(__name__, path="/training", name="Training", order=50)
