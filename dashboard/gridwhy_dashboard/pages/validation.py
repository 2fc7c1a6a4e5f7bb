"""/validation: where each model errs, and how the papers' claims hold up."""

from collections.abc import Callable
from typing import Any

import dash

from gridwhy_dashboard.features.validation import claims, models, tallies
from gridwhy_dashboard.ui.controls import segments
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import View, region

_TABS = {"models": "Where a model errs", "analysis": "The analysis, on real records", "claims": "The papers' claims"}
_DRAWN: dict[str, Callable[[View], Any]] = {"models": models.tab, "analysis": tallies.tab, "claims": claims.tab}


@region
def layout(view: View) -> Any:
    return [heading("Validation", "How often gridwhy is wrong, and whether it knows when it is."), _tab(view)]


@region
def _tab(view: View) -> Any:
    tab = view.choice("tab", _TABS)
    return [
        segments("tab", _TABS, tab, label="Kinds of evidence", tabs=True),
        _DRAWN[tab](view),
    ]


dash.register_page(__name__, path="/validation", name="Validation", order=60)
