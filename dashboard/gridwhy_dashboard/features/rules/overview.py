"""The lattice of all rules, and their table."""

from typing import Any

from dash import html

from gridwhy_dashboard.features.rules.draft import chosen_rule, slice_controls
from gridwhy_dashboard.features.rules.figures.lattice import lattice_chart
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.table import rule_table
from gridwhy_dashboard.features.rules.training.words import fidelity, gain, to_check
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import checkbox, link
from gridwhy_dashboard.ui.layout import card, row
from gridwhy_dashboard.ui.view import View, region


@region
def tab(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    sentence = html.P(f"{gain(model)} {fidelity(model)}", className="sentence")
    lead = to_check(model) if model.history else None
    return [card(sentence, lattice(view, version_id)), card(listing(view, version_id), title="Rule by rule", lead=lead)]


@region
def lattice(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    rival, rule = model.rivals.get("unconstrained"), chosen_rule(view, model)
    shown = view.flag("unconstrained")
    title = "Every rule, before and after training" if model.history else "Every rule"
    drawn = lattice_chart(
        model,
        chosen=rule if view.get("rule") else None,
        rival=rival if shown else None,
        title=title,
        click={"tab": "edit"},
    )
    controls = row(
        checkbox("unconstrained", "Show the unconstrained result", shown) if rival else None,
        link(
            "See the training run" if model.history else "Train these rules",
            "/training",
            look="small",
            model=version_id,
        ),
        *slice_controls(model, rule, first=2),
    )
    return [controls, chart(drawn)]


@region
def listing(view: View, version_id: int) -> Any:
    return rule_table(view, stored(view, version_id)[1], version_id)
