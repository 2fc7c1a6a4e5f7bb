"""/validation: where each model errs, and how the papers' claims hold up."""

from typing import Any

import dash

from gridwhy_dashboard.features.validation import claims, models
from gridwhy_dashboard.ui.controls import segments
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import View, region

_TABS = {"models": "Where a model errs", "claims": "The papers' claims"}


@region
def layout(view: View) -> Any:
    return [heading("Validation", "How far each model can be trusted, and how the two papers hold up."), _tab(view)]


@region
def _tab(view: View) -> Any:
    tab = view.choice("tab", _TABS)
    return [
        segments("tab", _TABS, tab, label="Kinds of evidence", tabs=True),
        (models if tab == "models" else claims).tab(view),
    ]


dash.register_page(__name__, path="/validation", name="Validation", order=60)
