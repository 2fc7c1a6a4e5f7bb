"""A rule base as a sortable table, each rule with a small picture of its beliefs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from dash import html

from gridwhy.rules.base import RuleBase
from gridwhy.rules.comparison import at_bound, belief_bounds, drift, outside_bounds
from gridwhy.rules.constraints import has_dip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.wording import conclusion
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import attributes, badge
from gridwhy_dashboard.ui.table import paging, sorting, table
from gridwhy_dashboard.ui.view import View

PAGE_SIZE = 10


def written_table(view: View, base: RuleBase, version_id: int) -> list[Any]:
    """A sparse table's own rows, each linked to its editor."""
    start, pager = paging(view, len(base.written), PAGE_SIZE, "written_page")
    rows = [
        [
            link(
                f"If {base.written_condition(rule)}",
                "/rules",
                model=version_id,
                tab="edit",
                part="written",
                written=at + 1,
            ),
            conclusion(base, rule.beliefs),
            f"{rule.weight:.2f}",
            f"{len(base.decided[at]):,}",
        ]
        for at, rule in list(enumerate(base.written))[start : start + PAGE_SIZE]
    ]
    listing = table(["Rule", "Then", "Weight", "Combinations"], rows, label="Written rules", numeric=(2, 3))
    return [listing, pager if len(base.written) > PAGE_SIZE else None]


def rule_table(view: View, model: RuleModel, version_id: int | None, among: slice = slice(None)) -> list[Any]:
    """With a version, each rule links to its editor."""
    base, pressed, outside = model.base, at_bound(model), outside_bounds(model)
    shaped, numbers = base.ordered and not isinstance(base, RuleSet), np.arange(len(base))[among]
    moved = drift(model.expert.beliefs, base.beliefs)
    fired = np.zeros(len(base), dtype=int) if model.fired is None else model.fired
    keys = {
        "rule": np.arange(len(base)),
        "moved": moved,
        "weight": base.rule_weights,
        "fired": fired,
        "bound": pressed + 2 * outside,
    }
    names = {
        "rule": "Rule",
        "moved": "Belief moved",
        "weight": "Weight",
        "fired": "Cases it applied to",
        "bound": "Marks",
    }
    column, descending, sortable = sorting(view, names, "-moved" if moved.any() else "rule")
    start, pager = paging(view, len(numbers), PAGE_SIZE)
    ranks = np.argsort(keys[column][among] * (-1.0 if descending else 1.0), kind="stable")
    order = numbers[ranks][start : start + PAGE_SIZE].tolist()
    low, high = belief_bounds(model)
    rows = []
    for rule in order:
        before, after = (f"{each.rule_weights[rule]:.2f}" for each in (model.expert, base))
        marks = [
            badge("Locked", "info") if rule in model.constraints.locked else None,
            badge("At its limit") if pressed[rule] else None,
            badge("Outside its limits", "error") if outside[rule] else None,
            badge("Never applied") if model.fired is not None and not fired[rule] else None,
            badge("Contradicts itself", "error") if shaped and has_dip(base.beliefs[rule]) else None,
        ]
        name = base.rule_name(rule)
        rows.append(
            [
                link(name, "/rules", model=version_id, tab="edit", part="rule", rule=rule + 1) if version_id else name,
                conclusion(base, base.beliefs[rule]),
                _glyph(zip(low[rule], high[rule], model.expert.beliefs[rule], base.beliefs[rule], strict=True)),
                f"{moved[rule]:.0%}",
                before if before == after else f"{before} → {after}",
                "" if model.fired is None else f"{fired[rule]:,}",
                [mark for mark in marks if mark is not None],
            ]
        )
    headings = [sortable[0], "Then", "Beliefs", *sortable[1:]]
    return [table(headings, rows, label="Rules", numeric=(3, 4, 5)), pager]


def _glyph(grades: Iterable[tuple[float, float, float, float]]) -> html.Span:
    names = ("--low", "--high", "--expert", "--trained")
    marks = [html.I(style={name: f"{value:.0%}" for name, value in zip(names, grade, strict=True)}) for grade in grades]
    return html.Span(marks, className="rule-glyph", **attributes(aria_hidden="true"))
