"""Every rule's beliefs before and after training, as small multiples in the rule base's own grid."""

from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.base import RuleBase
from gridwhy.rules.comparison import belief_bounds
from gridwhy.rules.constraints import has_dip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.wording import rule_sentence
from gridwhy.words import listed
from gridwhy_dashboard.features.rules.figures.trace import reference_axis
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure

MOST_ACROSS = 9  # a longer side is cut to the part around the chosen rule
_ROW_HEIGHT, _SMALL_ROW_HEIGHT = 72, 64
_PHONE = 300  # pixels that a chart has there
_LEAST_COLUMN = 72  # pixels; on a narrower screen the lattice scrolls
_FLOOR, _CEILING, _HALF_WIDTH = -0.4, 0.24, 0.42  # the plot's place inside a rule's unit square


def lattice_chart(
    model: RuleModel,
    *,
    chosen: int | None = None,
    around: int = 0,
    rival: RuleBase | None = None,
    domain: tuple[Array, Array] | None = None,
    title: str = "Every rule, before and after training",
    click: dict[str, Any] | None = None,
    compact: bool = False,
) -> Chart:
    """With more than two attributes, the slice through the chosen rule, or else through `around`.

    A click sets `rule`, and all of `click`.
    """
    base, around = model.base, around if chosen is None else chosen
    cells, attributes = _Cells(base, around), base.lattice_of(around).attributes
    low, high = belief_bounds(model)
    trained = model.trained
    tick = int(np.clip((240 if compact else 420) / len(np.unique(cells.x)) / len(base.grades), 4, 14))
    traces = [
        *cells.panels(model, chosen),
        cells.band("allowed", low, high, theme.NEUTRAL, 0.4),
        *([cells.band("still searched", *domain, theme.SKY, 0.5)] if domain else []),
        cells.marks("draft" if model.drafted else "expert", model.expert.beliefs, "line-ew", theme.EXPERT, tick),
        cells.marks(
            "trained" if trained else "belief", base.beliefs, "circle", theme.TRAINED, 7 - 2 * bool(domain), joined=True
        ),
        *([cells.marks("without limits", rival.beliefs, "x-thin", theme.UNCONSTRAINED, 7)] if rival else []),
        *cells.captions(model, rival),
    ]
    if click is not None:
        for trace in traces:
            trace["meta"] = {"click": [{"rule": rule + 1, **click} for rule in trace.get("meta", ())]}
    up: dict[str, Any] = reference_axis(attributes[1]) if attributes[1:] else {"visible": False}
    across: dict[str, Any] = reference_axis(attributes[0]) if attributes else {"visible": False}
    drawn = figure(
        traces,
        max(len(np.unique(cells.y)) * (_SMALL_ROW_HEIGHT if compact else _ROW_HEIGHT) + 100, 230),
        barmode="overlay",
        xaxis=across | {"range": [cells.x.min() - 0.5, cells.x.max() + 0.5]},
        yaxis=up | {"range": [cells.y.min() - 0.5, cells.y.max() + 0.5]},
    )
    beliefs = {"lowest allowed": low, "highest allowed": high, "expert": model.expert.beliefs, "belief": base.beliefs}
    beliefs |= {"domain from": domain[0], "domain to": domain[1]} if domain else {}
    drawn["meta"] = {"rows": cells.rows(beliefs | ({"unconstrained": rival.beliefs} if rival else {}))}
    how = f"Each panel is a rule: how firmly it says {base.grades[0]} (left) up to {base.grades[-1]} (right)."
    if not base.ordered and len(base.grades) > 2:
        how = f"Each panel is a rule: how firmly it says {listed(base.grades)}, from left to right."
    how += " Level beliefs take no side." * isinstance(base, RuleSet)
    how += " Point at one to read it."
    how += " A dip is a contradiction: it backs two answers, but not one between them." * bool(rival and base.ordered)
    if attributes[2:]:
        held = zip(attributes[2:], base.position(around)[2:], strict=True)
        how += f" Shown: the rules where {' and '.join(f'{each.name} is {each.label(at)}' for each, at in held)}."
    if max(base.lattice_of(around).shape[:2], default=0) > MOST_ACROSS:
        how += f" Only the {len(cells.rules)} rules around the chosen one fit."
    return Chart(title, how, drawn, wide=True, least_width=_LEAST_COLUMN * (len(np.unique(cells.x)) + 1))


class _Cells:
    """All panels share one pair of axes, a unit square each, because Plotly is slow with many subplots."""

    def __init__(self, base: RuleBase, around: int) -> None:
        numbers, centre = np.atleast_1d(base.lattice_of(around).numbers), base.position(around) or (0,)
        sides = [
            np.arange(size)[max(min(at - MOST_ACROSS // 2, size - MOST_ACROSS), 0) :][:MOST_ACROSS]
            for size, at in zip(numbers.shape[:2], centre, strict=False)
        ]
        places = [side.ravel() for side in np.meshgrid(*sides, *centre[2:], indexing="ij")]
        self.base, self.rules = base, numbers[tuple(places)]
        self.x, self.y = places[0], places[1] if len(places) > 1 else np.zeros_like(places[0])
        self.step = 2 * _HALF_WIDTH / len(base.grades)
        self.columns = (self.x[:, None] - _HALF_WIDTH + self.step * (np.arange(len(base.grades)) + 0.5)).round(3)

    def heights(self, beliefs: Array) -> Array:
        return (self.y[:, None] + _FLOOR + (_CEILING - _FLOOR) * beliefs[self.rules]).round(3)

    def rows(self, beliefs: dict[str, Array]) -> list[list[Any]]:
        """A header, then one row for each rule and grade."""
        attributes = self.base.lattice_of(self.rules[0]).attributes
        values = np.stack(list(beliefs.values()), axis=-1).round(4)
        rows: list[list[Any]] = [["rule", *(attribute.title for attribute in attributes), "grade", *beliefs]]
        for rule in self.rules.tolist():
            given = [
                attribute.references[at] for attribute, at in zip(attributes, self.base.position(rule), strict=True)
            ]
            rows += [
                [self.base.rule_name(rule), *given, grade, *values[rule, at].tolist()]
                for at, grade in enumerate(self.base.grades)
            ]
        return rows

    def panels(self, model: RuleModel, chosen: int | None) -> list[dict[str, Any]]:
        idle = np.zeros(len(self.rules), dtype=bool) if model.fired is None else model.fired[self.rules] == 0
        hatch = {"shape": "/", "fgcolor": theme.NEUTRAL, "bgcolor": theme.SURFACE, "solidity": 0.08, "size": 7}
        traces = []
        for name, among, pattern in (("rule", ~idle, {}), ("never applied", idle, hatch)):
            rules = self.rules[among].tolist()
            edge = {
                "color": [theme.BLUE if rule == chosen else theme.LINE for rule in rules],
                "width": [2.5 if rule == chosen else 1 for rule in rules],
            }
            shape = {
                "type": "bar",
                "x": self.x[among],
                "base": self.y[among] - 0.47,
                "y": [0.94] * len(rules),
                "width": 0.96,
            }
            traces.append(
                shape
                | {"name": name, "showlegend": bool(pattern), "legendrank": 2000, "meta": rules}
                | {"marker": {"color": theme.SURFACE, "line": edge, "pattern": pattern}, "hoverinfo": "text"}
                | {"hovertext": [_about(model, rule) for rule in rules]}
            )
        return [trace for trace in traces if trace["meta"]]

    def band(self, name: str, low: Array, high: Array, colour: str, opacity: float) -> dict[str, Any]:
        bottom, top = self.heights(low), self.heights(high)
        ends = np.stack([bottom, top, top, bottom, np.full_like(top, np.nan)], axis=-1)
        sides = self.columns[..., None] + self.step * 0.36 * np.array([-1, -1, 1, 1, np.nan])
        shape = {"x": sides.ravel().round(3), "y": ends.ravel(), "fill": "toself", "mode": "none"}
        return shape | {"name": name, "fillcolor": colour, "opacity": opacity, "hoverinfo": "skip"}

    def marks(
        self, name: str, beliefs: Array, symbol: str, colour: str, size: int, joined: bool = False
    ) -> dict[str, Any]:
        def gapped(values: Array) -> Array:
            return np.column_stack([values, np.full(len(values), np.nan)]).ravel()

        names = map(self.base.rule_name, self.rules.tolist())
        return {
            "name": name,
            "x": gapped(self.columns),
            "y": gapped(self.heights(beliefs)),
            "customdata": gapped(beliefs[self.rules].round(4)),
            "hovertext": [grade and f"{name}\n{grade}" for name in names for grade in (*self.base.grades, "")],
            "hovertemplate": f"%{{hovertext}}: %{{customdata:.0%}} ({name})",
            "mode": "lines+markers" if joined and self.base.ordered else "markers",
            "line": {"color": colour, "width": 1.3},
            "marker": {
                "symbol": symbol,
                "size": size,
                "color": colour,
                "line": {"color": colour, "width": 0 if joined else 1.8},
            },
            "meta": np.repeat(self.rules, len(self.base.grades) + 1).tolist(),
        }

    def captions(self, model: RuleModel, rival: RuleBase | None) -> list[dict[str, Any]]:
        """One word at most, which fits a panel on any screen."""
        shaped = self.base.ordered and not isinstance(self.base, RuleSet)
        dips = (shaped & (has_dip(model.base.beliefs) | has_dip((rival or model.base).beliefs)))[self.rules]
        marked = dips | np.isin(self.rules, model.constraints.locked)
        words = {
            "name": "marks",
            "x": self.x[marked],
            "y": self.y[marked] + 0.36,
            "text": ["▼ dip" if dip else "locked" for dip in dips[marked]],
            "textfont": {"size": 11, "color": [theme.UNCONSTRAINED if dip else theme.MUTED for dip in dips[marked]]},
        }
        return [words | {"mode": "text", "hoverinfo": "skip", "showlegend": False}] if marked.any() else []


def _about(model: RuleModel, rule: int) -> str:
    before, after = (f"{each.rule_weights[rule]:.2g}" for each in (model.expert, model.base))
    used = "" if model.fired is None else f" It applied to {model.fired[rule]:,} training cases."
    return f"{rule_sentence(model.base, rule)}.\nWeight {before if before == after else f'{before} → {after}'}.{used}"


def rule_chart(model: RuleModel, rule: int) -> Chart:
    """One rule alone, before and after training, in front of its bounds."""
    low, high = (bound[rule] for bound in belief_bounds(model))
    bar = {"type": "bar", "x": list(model.base.grades), "hoverinfo": "skip"}
    traces = [bar | {"name": "allowed", "base": low, "y": high - low, "width": 0.86, "marker": {"color": theme.BAND}}]
    for name, base, colour, offset in (
        ("before training", model.expert, theme.MUTED, -0.32),
        ("after training", model.base, theme.TRAINED, 0.02),
    ):
        beliefs = base.beliefs[rule].round(4)
        labels = {"text": [f"{belief:.0%}" for belief in beliefs], "textposition": "outside"}
        traces.append(
            bar | labels | {"name": name, "y": beliefs, "width": 0.3, "offset": offset, "marker": {"color": colour}}
        )
    upward = axis("How firmly it says so", range=[0, 1.08], tickformat=".0%")
    drawn = figure(traces, 340, barmode="overlay", xaxis=axis("then", type="category"), yaxis=upward)
    return Chart(
        model.base.rule_name(rule),
        "The boxes behind the bars are the expert's limits.",
        drawn,
        wide=True,
        least_width=_PHONE,
    )
