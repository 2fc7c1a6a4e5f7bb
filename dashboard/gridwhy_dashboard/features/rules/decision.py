"""A rule decision that can be questioned: change an input, and the trace follows."""

from math import isfinite
from typing import Any

from dash import html

from gridwhy.rules.effects import inputs_read
from gridwhy.rules.model import RuleModel
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.rules.story import WHAT_IF, WhatIf
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import link, number_field, select
from gridwhy_dashboard.ui.layout import card, facts, note, row, verdict
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Story
from gridwhy_dashboard.ui.view import View

RESET = {f"{WHAT_IF}*": None}
"""The URL change that drops the what-if. Make it whenever another case is chosen."""


def what_if_controls(query: Query, model: RuleModel, case: WhatIf) -> html.Div:
    """A field for each input, and the buttons that apply the smallest flip and undo all."""
    typed, controls, read = query.prefixed(WHAT_IF), [], set(inputs_read(model.base))
    for at, (attribute, value) in enumerate(zip(model.base.attributes, case.inputs, strict=True)):
        shown = typed.get(str(at), value if isfinite(value) else "")
        if at not in read and isfinite(value):
            continue
        if attribute.scale == "category":
            options = {"": "missing", "-1": "another"} | {str(code): name for code, name in enumerate(attribute.labels)}
            chosen = f"{value:.0f}" if isfinite(value) else ""
            controls.append(select(f"{WHAT_IF}{at}", f"What if {attribute.name}", options, chosen, width=170))
            continue
        field = {"unit": attribute.unit, "width": 170, "invalid": not isfinite(value)}
        controls.append(number_field(f"{WHAT_IF}{at}", f"What if {attribute.name}", shown, **field))
    buttons = []
    if case.flip:
        changes = {f"{WHAT_IF}{at}": new for at, new in enumerate(case.flip.inputs) if new != case.inputs[at]}
        buttons.append(link("Apply the smallest change", None, changes, look="button"))
    if typed:
        buttons.append(link("Back to the real inputs", None, RESET, look="quiet"))
    return html.Div([*controls, *buttons], className="row", style={"alignItems": "flex-end"})


def decision_panel(
    view: View, model: RuleModel, case: WhatIf, story: Story, *more: Any, recorded: str = ""
) -> list[Any]:
    """The verdict with its what-if, then the trace. `more` stands at the end of the verdict's card.

    `recorded` is the decision's id, if it is on record.
    """
    edits = (
        note("Edited: ", "; ".join(f"{name} {change}" for name, change in story.edits.items())) if story.edits else None
    )
    parts = (html.P(story.change), what_if_controls(view, model, case), edits, *more)
    if recorded and not story.edits:
        opening = recorded_verdict(view, recorded, *parts)
    else:
        opening = verdict(story.outcome, *parts, edited=bool(story.edits))
    if not story.why:
        return [opening]
    return [opening, card(charts(*story.why[:2], *story.signals, *story.why[2:]), row(facts(story.facts)))]
