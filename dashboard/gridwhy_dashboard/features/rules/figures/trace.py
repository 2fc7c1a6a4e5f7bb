"""One rule decision, step by step: the inputs' matches, the rules that fire, and their combined belief."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

import numpy as np

from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.model import RuleModel
from gridwhy.rules.trace import Match, Trace
from gridwhy.rules.wording import rule_sentence
from gridwhy.words import percent, significant
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure

MOST_RULES = 8  # drawn one by one; weaker ones still count in the combined belief
_TRIANGLES_HEIGHT = 130
_LONGEST_NAME = 64  # characters; hovering gives the whole


def grade_looks(base: RuleBase) -> list[tuple[str, str]]:
    """Each grade's fill, and the colour of text on it."""
    if base.ordered:
        return theme.grade_colours(len(base.grades))
    colours = theme.class_colours(base.grades)
    return [(colours[grade], theme.ON_COLOUR) for grade in base.grades]


def reference_axis(attribute: Attribute, margin: float = 0.5, between: str = "\n") -> dict[str, Any]:
    """An axis with one step for each reference value, named and numbered. Put values on it with `Attribute.place`."""
    names = [significant(v) if 1e3 <= abs(v) < 1e6 else f"{v:.3g}" for v in attribute.references]
    if attribute.scale == "category":
        names = list(attribute.labels)
    elif attribute.labels:
        names = [
            f"{label}{between}{name}" if label else name for label, name in zip(attribute.labels, names, strict=True)
        ]
    steps = list(range(0, len(names), len(names) // 13 + 1))
    ticks = {"tickvals": steps, "ticktext": [names[step] for step in steps], "ticks": "", "ticklabelstandoff": 4}
    title = attribute.title.replace("(σ)", "(× its healthy spread)")
    return axis(title, range=[-margin, len(names) - 1 + margin], showgrid=False, meta=attribute.references, **ticks)


def matches_chart(base: RuleBase, trace: Trace, shown: Sequence[int] = ()) -> Chart:
    read = [(base.axes[at], trace.matches[at]) for at in shown or range(len(base.attributes))]
    count, traces, notes = len(read), [], []
    axes: dict[str, Any] = {}
    step = 1 / (count - 0.4)  # the last panel's labels lie in the margin
    for at, (attribute, match) in enumerate(read):
        own, span = str(at + 1) if at else "", [(count - 1 - at) * step, (count - 0.58 - at) * step]
        traces += [line | {"xaxis": f"x{own}", "yaxis": f"y{own}"} for line in _triangles(attribute, match)]
        axes[f"xaxis{own}"] = reference_axis(attribute, 0.2) | {"anchor": f"y{own}", "title": {"text": ""}}
        axes[f"yaxis{own}"] = axis("Match", anchor=f"x{own}", domain=span, range=[0, 1.08], tickvals=[0, 1])
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": span[1], "xanchor": "left", "yanchor": "bottom"}
        notes.append({"text": _reading(attribute, match), **place})
    drawn = figure(traces, max(count * _TRIANGLES_HEIGHT + 30, 220), showlegend=False, annotations=notes, **axes)
    how = "Each triangle is one reference value. An input matches the two that it lies between."
    return Chart("How the inputs are read", how, drawn)


def _reading(attribute: Attribute, match: Match) -> str:
    shares = ((1 - match.upper_share, match.lower), (match.upper_share, match.lower + 1))
    parts = " + ".join(f"{percent(share)} “{attribute.label(index)}”" for share, index in shares if share > 0)
    beyond = " (past the end)" if match.clamped else ""
    return f"{attribute.name} at {attribute.quantity(match.value)} is {parts}{beyond}"


def _triangles(attribute: Attribute, match: Match) -> list[dict[str, Any]]:
    count = len(attribute.references)

    def outline(peaks: list[int]) -> dict[str, Any]:
        sides = [[step for step in (peak - 1, peak, peak + 1) if 0 <= step < count] for peak in peaks]
        y = [y for peak, side in zip(peaks, sides, strict=True) for y in [*(int(step == peak) for step in side), None]]
        return {"x": [x for side in sides for x in [*side, None]], "y": y, "mode": "lines", "hoverinfo": "skip"}

    shares = {match.lower: 1 - match.upper_share, match.lower + 1: match.upper_share}
    lit = [at for at, share in shares.items() if share > 0]
    return [
        outline([at for at in range(count) if at not in lit])
        | {"name": f"{attribute.name}: other reference values", "line": {"color": theme.NEUTRAL, "width": 1}},
        outline(lit) | {"name": f"{attribute.name}: matched", "line": {"color": theme.BLUE, "width": 2}},
        {
            "name": f"{attribute.name} at {attribute.quantity(match.value)}",
            "x": [match.lower + match.upper_share] * (len(lit) + 2),
            "y": [0, *(shares[at] for at in lit), 1],
            "mode": "lines+markers",
            "line": {"color": theme.INK, "width": 1.5},
            "marker": {"size": [0, *[8] * len(lit), 0], "opacity": 1},
            "hoverinfo": "skip",
        },
    ]


def fired_chart(base: RuleBase, trace: Trace) -> Chart:
    """The lattice of the first two attributes, with the fired rules lit."""
    across, up = base.shape[0], (*base.shape, 1)[1]
    weights = np.zeros((up, across))
    names: dict[tuple[int, int], list[str]] = {}
    for rule in trace.rules:
        column, row = (*base.position(rule.index), 0)[:2]
        weights[row, column] += rule.weight
        names.setdefault((column, row), []).append(rule_sentence(base, rule.index))
    cells = {
        "type": "heatmap",
        "name": "activation weight",
        "z": weights.round(4),
        "zmin": 0,
        "zmax": 1.4 * weights.max(),
    }
    cells |= {
        "colorscale": [[0, theme.BAND], [1e-6, theme.SEQUENTIAL[1][1]], [1, theme.SEQUENTIAL[3][1]]],
        "showscale": False,
    }
    labels = {
        "name": "fired rules",
        "x": [column for column, _ in names],
        "y": [row for _, row in names],
        "text": [percent(weights[row, column].round(9)) for column, row in names],
        "hovertext": ["\n".join(rules[:MOST_RULES]) for rules in names.values()],
        "mode": "text",
        "hoverinfo": "text",
    }
    rows = reference_axis(base.attributes[1], between="  ") if len(base.shape) > 1 else {"visible": False}
    drawn = figure(
        [cells | {"xgap": 3, "ygap": 3, "hoverinfo": "skip"}, labels],
        max(290, min(34 * up + 70, 520)) if up > 1 else 150,
        showlegend=False,
        xaxis=reference_axis(base.attributes[0]),
        yaxis=rows,
    )
    more = " The other inputs are summed over." if len(base.shape) > 2 else ""
    title = f"{len(trace.rules)} of {len(base):,} rules {'apply' if len(trace.rules) > 1 else 'applies'}"
    return Chart(title, f"Only the rules around the input take part, each with the share shown.{more}", drawn)


def beliefs_chart(model: RuleModel, trace: Trace) -> Chart:
    base, rules = model.base, trace.rules[:MOST_RULES]
    places = [*range(len(rules)), len(rules) + 0.1]
    thickness = [0.1 + 0.38 * rule.weight / rules[0].weight for rule in rules] + [0.5]
    rows = np.array([*(rule.beliefs for rule in rules), trace.beliefs])
    said = [base.rule_name(rule.index) for rule in rules] + ["All together"]
    parts = list(zip(base.grades, rows.T, grade_looks(base), strict=True))
    if (rows.sum(axis=1) < 1 - 1e-6).any():
        parts.append(("unassigned", (1 - rows.sum(axis=1)).clip(0), (theme.BAND, theme.INK)))
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "orientation": "h",
            "name": grade,
            "x": shares.round(4),
            "y": places,
            "width": thickness,
            "marker": {"color": fill, "line": {"color": theme.SURFACE, "width": 1}},
            "text": [
                f"{share:.0%}" if share >= 0.1 and size > 0.36 else ""
                for share, size in zip(shares, thickness, strict=True)
            ],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textfont": {"color": ink},
            "hovertext": [f"{text}\n{grade}: {share:.1%}" for text, share in zip(said, shares, strict=True)],
            "hoverinfo": "text",
        }
        for grade, shares, (fill, ink) in parts
    ]
    names = [
        f"{shorten(text, _LONGEST_NAME, placeholder=' …')} ({percent(rule.weight)})"
        for text, rule in zip(said, rules, strict=False)
    ]
    above = {"x": 0, "xanchor": "left", "yanchor": "bottom", "borderpad": 0}
    right = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 6, "font": {"color": theme.MUTED}}
    notes = [
        {"text": text, "y": place, **right} for text, place in zip(_influences(model, trace), places, strict=False)
    ]
    notes += [
        {"text": name, "y": place - size / 2, **above}
        for name, place, size in zip([*names, said[-1]], places, thickness, strict=True)
    ]
    layout: dict[str, Any] = {
        "xaxis": axis("Belief", range=[0, 1], tickformat=".0%", showgrid=False),
        "yaxis": {
            "tickvals": places,
            "ticktext": said,
            "showticklabels": False,
            "range": [places[-1] + 0.4, -0.75],
            "showgrid": False,
        },
    }
    layout["uniformtext"] = {"minsize": 11, "mode": "hide"}
    height = max(40 * len(rules) + 165, 250)
    if base.ordered:
        traces += _score_line(model, trace)
        layout["xaxis"] = {"range": [0, 1], "visible": False}
        layout["yaxis"]["domain"] = [52 / (height - 75), 1]
        reach = [base.utilities[0], base.utilities[-1]]
        layout["xaxis2"] = axis(
            model.target.removeprefix("the "), anchor="y2", range=reach, showgrid=False, showline=True, ticks="outside"
        )
        layout["yaxis2"] = {"anchor": "x2", "domain": [0, 46 / (height - 75)], "range": [0, 1], "visible": False}
    drawn = figure(traces, height, barmode="stack", annotations=notes, margin={"l": 12, "r": 112}, **layout)
    how = "A rule's bar is as thick as its share of the verdict. On the right: the result if that rule were left out."
    how += f" These are the strongest {MOST_RULES} of {len(trace.rules)}." * (len(trace.rules) > MOST_RULES)
    return Chart("What each rule says, and what they come to", how, drawn)


def _influences(model: RuleModel, trace: Trace) -> list[str]:
    top, judge = int(np.argmax(trace.beliefs)), model.judge

    def result(score: float, beliefs: tuple[float, ...]) -> str:
        return judge.score_text(score) if model.base.ordered else f"{beliefs[top]:.0%}"

    texts = [
        "the only rule"
        if rule.score_without is None or rule.beliefs_without is None
        else f"without it: {result(rule.score_without, rule.beliefs_without)}"
        for rule in trace.rules[:MOST_RULES]
    ]
    return [*texts, f"{'score' if model.base.ordered else 'top class'} {result(trace.score, trace.beliefs)}"]


def _score_line(model: RuleModel, trace: Trace) -> list[dict[str, Any]]:
    on = {"xaxis": "x2", "yaxis": "y2", "showlegend": False, "hoverinfo": "skip", "cliponaxis": False}
    low, high = trace.interval
    marks: list[dict[str, Any]] = [
        {
            "name": "score",
            "x": [trace.score],
            "y": [0.16],
            "mode": "markers",
            "marker": {"symbol": "triangle-down", "size": 14, "color": theme.INK},
            "error_x": {"type": "constant", "value": (high - low) / 2, "visible": high > low, "color": theme.INK},
        }
    ]
    if model.threshold is not None:
        marks.append(
            {
                "name": "threshold",
                "x": [model.threshold] * 2,
                "y": [0, 0.6],
                "mode": "lines+text",
                "text": ["", f" {model.verdicts[1]} from {model.threshold:g}"],
                "textposition": "middle right",
                "textfont": {"color": theme.MUTED},
                "line": {"color": theme.FAULT, "width": 2},
            }
        )
    return [mark | on for mark in marks]
