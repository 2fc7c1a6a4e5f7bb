"""The whole model: how well it does, which inputs matter, and what each one does."""

from functools import lru_cache
from typing import Any

from dash import html

from gridwhy.rules import effects
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.words import listed, percent
from gridwhy_dashboard.features.rules.figures.effects import effect_chart, importance_chart
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.training.words import checked_on, gain, promise
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import card, columns, note, row, stack
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import View, region

EFFECTS_SHOWN = 4
BASES_SHOWN = 8

_importance = lru_cache(maxsize=8)(effects.importance)
_effect = lru_cache(maxsize=64)(effects.effect_of)


@region
def tab(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    importance, names = _importance(model), [attribute.name for attribute in model.base.attributes]
    leading = [names[at] for at, size in list(importance.items())[:3] if size > 0]
    said = f"{listed(leading)} {'matter' if leading[1:] else 'matters'} most." if leading else "No input matters yet."
    unread = [name for at, name in enumerate(names) if at not in importance]
    left_out = listed(unread if len(unread) <= 8 else [*unread[:7], f"{len(unread) - 7} others"]) if unread else ""
    ranking = chart(importance_chart(model, importance))
    return [
        card(
            html.P(f"{said} {gain(model)}", className="sentence"),
            note(checked_on(model) if model.held_out else "", " ", promise(model)),
            columns(ranking, stack(rule_bases(view, version_id))) if isinstance(model.base, RuleSet) else ranking,
            note(f"No rule base reads {left_out}.") if unread else None,
            row(link("See it beside simpler models", "/validation", look="small", tab="models", model=version_id))
            if model.evidence
            else None,
        ),
        card(curves(view, version_id), title="What each input does", lead="The inputs that matter most come first."),
    ]


@region
def rule_bases(view: View, version_id: int) -> Any:
    model = stored(view, version_id)[1]
    if not isinstance(base := model.base, RuleSet):
        return None
    weights = effects.part_weights(model, base)
    order = sorted(range(1, len(weights)), key=lambda part: -weights[part])
    start, pager = paging(view, len(order), BASES_SHOWN, "bases")
    rows = [
        [
            link(lattice.name, "/rules", model=version_id, tab="lattice", rule=lattice.rules.start + 1),
            " × ".join(map(str, lattice.shape)),
            percent(weights[part]),
        ]
        for part in order[start : start + BASES_SHOWN]
        for lattice in [base.lattices[part]]
    ]
    listing = table(["Rule base", "Rules", "Share of the evidence"], rows, label="Rule bases", numeric=(1, 2))
    return [listing, pager if len(order) > BASES_SHOWN else None]


@region
def curves(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    inputs = list(_importance(model))
    start, pager = paging(view, len(inputs), EFFECTS_SHOWN, "effects")
    shown = [_effect(model, at) for at in inputs[start : start + EFFECTS_SHOWN]]
    reach = _reach(model, [*shown, *(_effect(model, at) for at in inputs[:1])])
    return [charts(*(effect_chart(model, each, reach) for each in shown)), pager if inputs[EFFECTS_SHOWN:] else None]


def _reach(model: RuleModel, found: list[effects.InputEffect]) -> tuple[float, float]:
    if not model.base.ordered or not found:
        return -0.03, 1.03
    low, high = min(each.answers.min() for each in found), max(each.answers.max() for each in found)
    room = 0.08 * (high - low) or 0.5
    return float(low - room), float(high + room)
