"""/validation: where each model errs, and how the papers' claims hold up."""

from typing import Any

from gridwhy_dashboard.features.validation import claims, models
from gridwhy_dashboard.ui.controls import segments
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import Page, View, region

_TABS = {"models": "Where a model errs", "claims": "The papers' claims"}


def layout(view: View) -> Any:
    return [heading("Validation", "How far each model can be trusted, and how the two papers hold up."), _tab(view)]


@region
def _tab(view: View) -> Any:
    tab = view.choice("tab", _TABS)
    return [
        segments("tab", _TABS, tab, label="Kinds of evidence", tabs=True),
        (models if tab == "models" else claims).tab(view),
    ]


PAGE = Page("/validation", "Validation", layout)
