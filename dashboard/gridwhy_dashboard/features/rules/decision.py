"""A rule decision that can be questioned: change an input, and the trace follows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

from dash import html

from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.effects import inputs_read
from gridwhy.rules.flip import Flip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.trace import Trace
from gridwhy.rules.wording import rule_sentence
from gridwhy.words import counted, percent
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.rules import story
from gridwhy_dashboard.features.rules.figures.fused import reasons
from gridwhy_dashboard.features.rules.story import WHAT_IF, WhatIf
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import link, number_field, select
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.layout import card, columns, facts, note, stack, verdict
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import View

RESET = {f"{WHAT_IF}*": None}
"""The URL change that drops the what-if. Make it whenever another case is chosen."""

WORKINGS = "How the rules worked it out"
MOST_LISTED = 4


def input_field(typed: Mapping[str, str], at: int, attribute: Attribute, value: float) -> Any:
    name, label = f"{WHAT_IF}{at}", f"What if {attribute.name}"
    if attribute.scale == "category":
        options = {"": "missing", "-1": "another"} | {str(code): text for code, text in enumerate(attribute.labels)}
        return select(name, label, options, f"{value:.0f}" if isfinite(value) else "", width=190)
    shown = typed.get(str(at), value if isfinite(value) else "")
    return number_field(name, label, shown, unit=attribute.unit, width=190, invalid=not isfinite(value))


def what_if_row(fields: list[Any], smallest_change: Mapping[str, Any], *, edited: bool) -> html.Div:
    buttons = [
        link("Apply the smallest change", None, smallest_change, look="button") if smallest_change else None,
        link("Back to the real inputs", None, RESET, look="quiet") if edited else None,
    ]
    return html.Div([*fields, *buttons], className="row", style={"alignItems": "flex-end"})


def what_if_controls(query: Query, model: RuleModel, inputs: Sequence[float], flip: Flip | None) -> html.Div:
    """A field for each input, and the buttons that apply the smallest flip and undo all."""
    typed, read = query.prefixed(WHAT_IF), set(inputs_read(model.base))
    fields = [
        input_field(typed, at, attribute, value)
        for at, (attribute, value) in enumerate(zip(model.base.attributes, inputs, strict=True))
        if at in read or not isfinite(value)
    ]
    changes = {f"{WHAT_IF}{at}": new for at, new in enumerate(flip.inputs if flip else ()) if new != inputs[at]}
    return what_if_row(fields, changes, edited=bool(typed))


def fired_rules(base: RuleBase, trace: Trace) -> html.Ol:
    """The strongest, as sentences. In a set each rule base speaks for itself, so a rule's weight is only its fit."""
    fused = isinstance(base, RuleSet)
    rules = [(rule_sentence(base, rule.index), rule.weight) for rule in trace.rules if rule.index or not fused]
    return _ranked(rules, "fits this case" if fused else "of this verdict", "weaker rule")


def _grounds(model: RuleModel, trace: Trace) -> html.Ol:
    if isinstance(model.base, RuleSet):
        return _ranked(reasons(model, model.base, trace), "of the evidence", "lesser reason")
    return fired_rules(model.base, trace)


def _ranked(sentences: list[tuple[str, float]], meaning: str, lesser: str) -> html.Ol:
    items = [
        html.Li([html.Span(f"{said}."), html.Small(f"{percent(share)} {meaning}")], style={"--share": f"{share:.0%}"})
        for said, share in sentences[:MOST_LISTED]
    ]
    if rest := sentences[MOST_LISTED:]:
        items.append(html.Li(f"And {counted(len(rest), lesser)}.", className="note"))
    return html.Ol(items, className="fired-rules")


def workings(model: RuleModel, case: WhatIf, *, with_picture: bool = False) -> list[Any]:
    pictured = story.picture(model, case) if with_picture else None
    drawn = filter(None, (*story.steps(model, case), *story.readings(model, case), pictured))
    trace = case.decision.trace if isinstance(model.base, RuleSet) else None  # a single table's are in view already
    return [trace and fired_rules(model.base, trace), charts(*drawn), facts(story.measures(model, case))]


def decision_panel(
    view: View,
    model: RuleModel,
    case: WhatIf,
    *more: Any,
    simulated: bool,
    recorded: str = "",
    case_link: str | None = None,
) -> list[Any]:
    """The verdict, then why with its what-if. `more` stands at the end of the verdict's card.

    `recorded` is the decision's id, if it is on record.
    """
    outcome, advice = replace(case.decision.outcome, simulated=simulated), story.advice_on(model, case)
    if case.edits:
        edits = note("Edited: ", "; ".join(f"{name} {change}" for name, change in case.edits.items()))
        opening = verdict(outcome, edits, *more, advice=advice, edited=True)
    elif recorded:
        opening = recorded_verdict(view, recorded, *more, advice=advice)
    else:
        opening = verdict(outcome, *more, advice=advice)
    asking = [html.P(html.Strong(story.change(model, case))), what_if_controls(view, model, case.inputs, case.flip)]
    if (trace := case.decision.trace) is None or (drawn := story.picture(model, case, case_link)) is None:
        return [opening, card(*asking, title="Why")]
    return [opening, card(columns(stack(_grounds(model, trace), *asking), chart(drawn)), title="Why")]


def workings_fold(view: View, model: RuleModel, case: WhatIf) -> Any:
    return fold(view, "workings", WORKINGS, lambda: workings(model, case)) if case.decision.trace else None
