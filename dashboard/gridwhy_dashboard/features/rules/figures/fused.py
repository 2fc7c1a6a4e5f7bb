"""One decision of a set of rule bases: what each one adds to the verdict, and what they come to."""

from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.trace import Trace
from gridwhy.words import percent
from gridwhy_dashboard.features.rules.figures.trace import grade_looks, matches_chart
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure

MOST_BARS = 9
STRONGEST = 12.0  # log odds; a rule that rules a grade out is drawn no longer than this
_QUIET = {"showgrid": False, "autorange": "reversed"}


def _shares(base: RuleSet, trace: Trace) -> tuple[Array, Array]:
    """Each rule base's term, and the rule bases in the order of their size."""
    rows = np.array([[match.value for match in trace.matches[: len(base.attributes)]]])
    shares = base.shares(rows, np.array([trace.beliefs]))[:, 0]
    return shares, 1 + np.argsort(-np.abs(shares[1:]), kind="stable")


def _sides(model: RuleModel, base: RuleSet, trace: Trace) -> tuple[str, str]:
    """What a positive term speaks for, and what a negative one does."""
    contrast = base.contrast(np.array([trace.beliefs]))[0]
    if base.ordered and len(base.grades) > 2:
        toward, against = ("a higher score", "a lower score")[:: 1 if contrast[-1] > 0 else -1]
    else:
        answers = model.judge.names if len(base.grades) == 2 else base.grades
        toward, against = answers[int(contrast.argmax())], answers[int(contrast.argmin())]
    return toward, against


def reasons(model: RuleModel, base: RuleSet, trace: Trace) -> list[tuple[str, float]]:
    """What each rule base speaks for, with its share of the evidence; the weightiest first."""
    (shares, order), sides = _shares(base, trace), _sides(model, base, trace)
    sizes = np.minimum(np.abs(shares), STRONGEST)
    return [
        (
            f"If {_reading(base, trace, part)}, that speaks for “{sides[int(shares[part] < 0)]}”",
            sizes[part] / sizes[1:].sum(),
        )
        for part in order
        if sizes[part]
    ]


def shares_chart(model: RuleModel, base: RuleSet, trace: Trace) -> Chart:
    shares, order = _shares(base, trace)
    shown, rest = (order, order[:0]) if len(order) <= MOST_BARS + 1 else (order[:MOST_BARS], order[MOST_BARS:])
    names = [base.lattices[0].name, *(_reading(base, trace, part) for part in shown)]
    values = [shares[0], *shares[shown]]
    if len(rest):
        names, values = [*names, f"{len(rest)} other rule bases"], [*values, shares[rest].sum()]
    toward, against = _sides(model, base, trace)
    lengths = np.clip(values, -STRONGEST, STRONGEST).round(3)
    traces = [
        {"type": "bar", "orientation": "h", "name": f"for {name}", "y": np.flatnonzero(side), "x": lengths[side]}
        | {"marker": {"color": colour}, "text": [_odds(value) for value in np.array(values)[side]], "width": 0.7}
        | {"textposition": "auto", "cliponaxis": False, "hoverinfo": "name+text"}
        | {"insidetextfont": {"color": theme.ON_COLOUR}}
        for name, side, colour in ((toward, lengths >= 0, theme.BLUE), (against, lengths < 0, theme.ORANGE))
    ]
    layout: dict[str, Any] = {
        "xaxis": axis(
            f"← for {against} | for {toward} →", showticklabels=False, zeroline=True, zerolinecolor=theme.NEUTRAL
        ),
        "yaxis": {"tickvals": list(range(len(names))), "ticktext": names, **_QUIET},
    }
    drawn = figure(traces, max(26 * len(names) + 100, 250), barmode="overlay", showlegend=True, **layout)
    odds = f"the odds of {toward} against {against}"
    how = f"Each bar multiplies {odds}, or divides them. Together they give {_odds(sum(values))}, exactly."
    return Chart("What speaks for it, and against", how, drawn)


def _odds(evidence: float) -> str:
    size = np.exp(min(abs(evidence), 100))
    factor = "∞" if abs(evidence) > 100 else f"{size:,.0f}" if 10 <= size < 1e7 else f"{size:.2g}"
    return f"{'×' if evidence >= 0 else '÷'}{factor}"


def _reading(base: RuleSet, trace: Trace, part: int) -> str:
    read = ((base.axes[at], trace.matches[at].value) for at in base.parts[part])
    words = (f"{a.name[:28]} is {a.quantity(float(f'{v:.3g}')) if np.isfinite(v) else 'missing'}" for a, v in read)
    return " and ".join(words)


def fused_chart(base: RuleSet, trace: Trace) -> Chart:
    names, beliefs = list(base.grades), list(trace.beliefs)
    colours = [fill for fill, _ in grade_looks(base)]
    if base.ordered and len(names) > 2:
        names = [f"{name} ({utility:.3g})" for name, utility in zip(names, base.utilities, strict=True)]
    if trace.unassigned:
        names, beliefs, colours = [*names, "unassigned"], [*beliefs, trace.unassigned], [*colours, theme.NEUTRAL]
    places = list(range(len(names)))
    bars = {"type": "bar", "orientation": "h", "y": places, "x": beliefs, "marker": {"color": colours}, "width": 0.6}
    bars |= {"name": "belief", "text": list(map(percent, beliefs)), "textposition": "outside", "hoverinfo": "text"}
    layout: dict[str, Any] = {
        "xaxis": axis("Belief", range=[0, 1.14], tickvals=[0, 0.25, 0.5, 0.75, 1], tickformat=".0%"),
        "yaxis": {"tickvals": places, "ticktext": names, **_QUIET},
    }
    how = "The rule bases' beliefs multiplied together and rescaled, which is Dempster's rule."
    return Chart("What they come to", how, figure([bars], max(26 * len(names) + 100, 250), showlegend=False, **layout))


def strongest_matches(base: RuleSet, trace: Trace) -> tuple[Chart, ...]:
    """How the two inputs that weigh most are read; nothing if all are missing."""
    read = (at for part in _shares(base, trace)[1] for at in base.parts[part])
    known = [at for at in dict.fromkeys(read) if not np.isnan(base.axes[at].place(trace.matches[at].value))]
    return (matches_chart(base, trace, known[:2]),) if known else ()
