"""The lattice of all rules, and their table."""

from typing import Any

from dash import html

from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.words import counted
from gridwhy_dashboard.features.rules.draft import chosen_rule, slice_controls
from gridwhy_dashboard.features.rules.figures.lattice import lattice_chart
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.runs import moments_and_runs, purpose
from gridwhy_dashboard.features.rules.table import rule_table, written_table
from gridwhy_dashboard.features.rules.training.words import fidelity, gain, to_check
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import checkbox, link
from gridwhy_dashboard.ui.layout import card, details, row
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region


@region
def tab(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    sentence = html.P(f"{gain(model)} {fidelity(model)}", className="sentence")
    lead = to_check(model) if model.history else None
    grid, rules = lattice(view, version_id), card(listing(view, version_id), title="Rule by rule", lead=lead)
    if model.base.written:
        lead = "A rule that lies wholly inside another overrides it. Where none speaks, a case needs review."
        first = card(sentence, *written_table(view, model.base, version_id), title="As written", lead=lead)
        return [first, card(grid), _moved_references(model), rules]
    return [
        card(purpose(view, model), sentence, grid),
        moments_and_runs(view, version_id),
        _moved_references(model),
        rules,
    ]


def _moved_references(model: RuleModel) -> Any:
    rows = [
        [after.title, after.labels[at] if after.labels else "", f"{was:.4g}", f"{now:.4g}"]
        for before, after in zip(model.expert.axes, model.base.axes, strict=True)
        for at, (was, now) in enumerate(zip(before.references, after.references, strict=True))
        if was != now
    ]
    listing = table(["Input", "Name", "Before", "After"], rows, label="Moved reference values", numeric=(2, 3))
    return (
        card(details(f"Training moved {counted(len(rows), 'reference value')}", listing, opened=True)) if rows else None
    )


@region
def lattice(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    rival, rule = model.rivals.get("unconstrained"), chosen_rule(view, model)
    shown = view.flag("unconstrained")
    title = "Every rule, before and after training" if model.history else "Every rule"
    if isinstance(model.base, RuleSet):
        title = f"The rules on {model.base.lattice_of(rule).name}" if rule else "What is believed before any input"
    drawn = lattice_chart(
        model,
        chosen=rule if view.get("rule") else None,
        around=rule,
        rival=rival if shown else None,
        title=title,
        click={"tab": "edit", "part": "rule"},
    )
    controls = row(
        *slice_controls(model, rule, first=2),
        checkbox("unconstrained", "Show the result without limits", shown) if rival else None,
        link(
            "See the training run"
            if model.history
            else "Train these rules again"
            if model.trained
            else "Train these rules",
            "/training",
            look="small",
            model=version_id,
        ),
    )
    return [controls, chart(drawn)]


@region
def listing(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    fused = isinstance(model.base, RuleSet)
    return rule_table(view, model, version_id, model.base.lattice_of(chosen_rule(view, model) if fused else 0).rules)
