"""How sources were fused: the two levels, the mosaic, each witness's share, and the rules side by side."""

from collections.abc import Collection, Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.fusion import Fusion, Step
from gridwhy.evidence.masses import conjunctive, discount, pignistic
from gridwhy.words import percent
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import NARROW, Chart, axis, figure, upright

HEIGHT = 350
IGNORANCE, CONFLICT = "ignorance", "conflict"
_EDGE = {"color": theme.SURFACE, "width": 1}
_HATCHED = {
    "color": theme.SURFACE,
    "line": {"color": theme.NEUTRAL, "width": 1},
    "pattern": {"shape": "/", "size": 7, "solidity": 0.16, "fgcolor": theme.NEUTRAL, "bgcolor": theme.SURFACE},
}
_RULE = {"color": theme.NEUTRAL, "width": 1}
_APART = 0.35  # of a row: between the methods and their result
_SHORT_ANSWER, _LETTER_PIXELS = 6, 14  # a longer one needs room, whether it is written in its bar or beside it
_READS = {  # what the line model's witnesses look at
    "Spectrum": "the wave's frequencies",
    "Measures": "its size and timing",
    "Shapes": "its outline",
    "Analysis": "the network's physics",
}
_INSIDE = {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0, "hoverinfo": "text"}


def _parts(classes: Sequence[str]) -> list[dict[str, Any]]:
    """How each class, then ignorance, then conflict is drawn as bars."""
    colours = theme.class_colours(classes)
    looks = [(name, {"color": colours[name], "line": _EDGE}, theme.ON_COLOUR) for name in classes]
    looks += [(IGNORANCE, {"color": theme.NEUTRAL, "line": _EDGE}, theme.INK), (CONFLICT, _HATCHED, theme.INK)]
    return [
        {"type": "bar", "name": name, "marker": marker, "textfont": {"color": ink}, **_INSIDE}
        for name, marker, ink in looks
    ]


def joined(step: Step) -> str:
    return " + ".join(step.earlier)


def votes_chart(fusion: Fusion, *, by_belief: bool = False) -> Chart:
    """The fusion for one who is no engineer: each witness's answer and how sure it is, then theirs together.

    `by_belief` is for a verdict whose own words count ignorance for no answer.
    """
    votes = fusion.votes
    rows = [
        (name, votes[name], float((masses if by_belief else pignistic(masses))[fusion.classes.index(votes[name])]))
        for name, masses in zip(fusion.witnesses, fusion.witness_masses, strict=True)
        if name in votes
    ]
    together = bool(rows) and fusion.combinable
    names = ["\n".join(filter(None, (name, _READS.get(name)))) for name, _, _ in rows] + ["Together"]
    places = [*range(len(rows)), len(rows) + _APART]
    rows += [("Together", fusion.label, float(fusion.belief.max()) if by_belief else fusion.probability)] * together
    agree = [together and label == fusion.label for _, label, _ in rows]
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "How sure",
        "x": [share for _, _, share in rows],
        "y": places[: len(rows)],
        "width": 0.72,
        "marker": {"color": [theme.BLUE if same else theme.NEUTRAL for same in agree]},
        "text": [f"{label}, {percent(share)}" for _, label, share in rows],
        "textposition": "auto",
        "insidetextanchor": "start",
        "insidetextfont": {"color": [theme.ON_COLOUR if same else theme.INK for same in agree], "size": 14},
        "outsidetextfont": {"color": theme.INK, "size": 14},
        "hoverinfo": "skip",
    }
    rule = places[-1] - (1 + _APART) / 2
    drawn = figure(
        [bars],
        max(60 + 44 * len(places), 180),
        showlegend=False,
        xaxis=axis("How sure it is of that answer", range=[0, 1], tickformat=".0%"),
        yaxis=axis(tickvals=places, ticktext=names, range=[places[-1] + 0.5, -0.5], showgrid=False)
        | {"tickfont": {"color": theme.INK}},
        shapes=[{"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": rule, "y1": rule, "line": _RULE}],
    )
    drawn["meta"] = {"rows": [["Method", "Answer", "Belief" if by_belief else "Probability"], *map(list, rows)]}
    how = "Each method gives its own answer. " + (
        "They agree, which makes the result surer."
        if all(agree)
        else "Blue bars back the joint answer; grey ones don't."
    )
    how = "Only one method has an answer." if len(votes) == 1 else how
    least = NARROW + _LETTER_PIXELS * max([0, *(len(label) - _SHORT_ANSWER for _, label, _ in rows)])
    return Chart(
        "What each method says", how if together else "They come to no answer together.", drawn, least_width=least
    )


def mosaic_chart(fusion: Fusion, step: Step) -> Chart:
    count, names = len(fusion.classes), (*fusion.classes, IGNORANCE)
    across, up = step.before, step.added
    middles, bottoms = np.cumsum(across) - across / 2, np.cumsum(up) - up
    columns, rows = np.indices((count + 1, count + 1)).reshape(2, -1)
    # A cell goes to the class that both sides allow, to ignorance if both are unsure, and else to conflict.
    goes_to = np.where((columns == rows) | (np.maximum(columns, rows) == count), np.minimum(columns, rows), count + 1)
    traces = []
    for number, part in enumerate(_parts(fusion.classes)):
        own = (goes_to == number) & (across[columns] * up[rows] > 0)
        if not own.any():
            continue
        column, row = columns[own], rows[own]
        areas = across[column] * up[row]
        roomy = (across[column] > 0.09) & (up[row] > 0.08)
        traces.append(
            part
            | {
                "x": middles[column],
                "width": across[column],
                "y": up[row],
                "base": bottoms[row],
                "customdata": areas,
                "text": [percent(area) if fits else "" for area, fits in zip(areas, roomy, strict=True)],
                "hovertext": [
                    f"{joined(step)}: {names[i]} {percent(across[i])}\n{step.witness}: {names[j]} {percent(up[j])}\n"
                    f"{percent(area)} goes to {part['name']}"
                    for i, j, area in zip(column, row, areas, strict=True)
                ],
            }
        )

    def side(title: str, masses: Array, least: float, letters: int) -> dict[str, Any]:
        shown = np.flatnonzero(masses >= least)
        room = np.maximum(letters * masses, 12).astype(int)
        labels = [f"{fill(names[i], room[i], break_long_words=False)}\n{percent(masses[i])}" for i in shown]
        ticks = {"tickvals": (np.cumsum(masses) - masses / 2)[shown], "ticktext": labels, "tickangle": 0}
        return axis(f"Mass from {title}", range=[0, 1], showgrid=False, **ticks)

    drawn = figure(
        traces,
        HEIGHT,
        barmode="overlay",
        showlegend=True,
        xaxis=side(joined(step), across, 0.15, 55),
        yaxis=side(step.witness, up, 0.14, 0),
    )
    title = f"{joined(step)} against {step.witness}: conflict {percent(step.conflict)}"
    how = "Width is one side's opinion, height the other's. Colour is agreement; hatching is conflict, K."
    if (steps := len(fusion.steps)) > 1:
        how += f" This is step {len(step.earlier)} of {steps}; over them all, K is {percent(fusion.conflict)}."
    return Chart(title, how, drawn)


def _stacked(
    classes: Sequence[str], rows: Mapping[str, Array], height: int, faded: Collection[str] = ()
) -> dict[str, Any]:
    """One bar for each row of masses; what a row lacks of 1 is conflict. The `faded` rows are drawn faintly."""
    masses = np.array(list(rows.values()))
    masses = np.column_stack([masses, (1 - masses.sum(axis=1)).round(12).clip(0)])
    solid = [name not in faded for name in rows]
    traces = [
        part
        | {
            "orientation": "h",
            "x": shares,
            "y": list(rows),
            "marker": part["marker"] | {"opacity": np.where(solid, 1, 0.4)},
            "textfont": {"color": [part["textfont"]["color"] if strong else theme.INK for strong in solid]},
            "text": [_bar_label(part["name"], share) for share in shares],
            "hovertext": [f"{row}\n{part['name']}: {percent(share)}" for row, share in zip(rows, shares, strict=True)],
        }
        for part, shares in zip(_parts(classes), masses.T, strict=True)
        if shares.any()
    ]
    return figure(
        traces,
        height,
        barmode="stack",
        bargap=0.25,
        showlegend=True,
        xaxis=axis("Mass", range=[0, 1], tickformat=".0%", showgrid=False),
        yaxis={"type": "category", "autorange": "reversed", "showgrid": False, "ticksuffix": " "},
    )


def _bar_label(name: str, share: float) -> str:
    if share < 0.1:
        return ""
    return f"{name} {percent(share)}" if share > 0.018 * (len(name) + 6) else percent(share)


def witnesses_chart(fusion: Fusion) -> Chart | None:
    """The first level. None where every witness is one source, and there is nothing to combine."""
    rows, sources = {}, []
    for number in fusion.heard_witnesses:
        name = fusion.witnesses[number]
        heard = [index for index in fusion.members(name) if index in fusion.heard]
        if len(heard) == 1:
            only = fusion.sources[heard[0]]
            rows[name if only == name else f"{name} ({only})"] = fusion.witness_masses[number]
        else:
            sources += [fusion.sources[index] for index in heard]
            rows |= {fusion.sources[index]: fusion.source_masses[index] for index in heard}
            rows[f"{name}, as one"] = fusion.witness_masses[number]
    if not sources:
        return None
    how = (
        "Sources that read the same thing (faint) count once: their witness takes the most that any gives each answer."
    )
    return Chart("First, within each witness", how, _stacked(fusion.classes, rows, 110 + 28 * len(rows), sources))


def masses_chart(fusion: Fusion) -> Chart:
    rows = {fusion.witnesses[index]: fusion.witness_masses[index] for index in fusion.heard_witnesses}
    rows["Before rescaling"] = conjunctive(fusion.witness_masses)
    if fusion.combinable:
        rows["Fused"] = fusion.masses
    beside = {
        f"{name} (not fused)": discount(opinion)
        for index, (name, opinion) in enumerate(zip(fusion.sources, fusion.opinions, strict=True))
        if index not in fusion.heard and opinion.sum() > 0
    }
    how = "Each witness keeps its reliable share. Dempster's rule drops the conflict, and rescales the rest."
    return Chart("Each witness, and the result", how, _stacked(fusion.classes, rows | beside, HEIGHT, beside))


def fusion_charts(fusion: Fusion, step: Step | None = None) -> tuple[Chart, ...]:
    """The mosaic of a step, by default the sharpest, and the bars. A witness alone has no mosaic."""
    step = step or fusion.sharpest_step
    return (mosaic_chart(fusion, step), masses_chart(fusion)) if step else (masses_chart(fusion),)


def rules_chart(fusion: Fusion) -> Chart:
    rows = fusion.by_rule
    if not fusion.combinable:
        rows = {"Dempster: cannot combine": np.zeros_like(rows.pop("Dempster"))} | rows
    how = "Dempster drops the conflict, Yager counts it as ignorance, and Murphy averages the witnesses first."
    return Chart("Three rules of combination", how, _stacked(fusion.classes, rows, 220))


def shares_chart(fusion: Fusion) -> Chart:
    label, rival = (fusion.classes[index] for index in fusion.ranking[:2])
    colours = theme.class_colours(fusion.classes)
    shares = np.append(fusion.shares, fusion.shares.sum())
    trace = {
        "type": "bar",
        "orientation": "h",
        "name": f"ln plausibility of {label} over {rival}",
        "x": shares,
        "y": [*fusion.witnesses, "Together"],
        "marker": {"color": [colours[label if share >= 0 else rival] for share in shares[:-1]] + [theme.INK]},
        "text": [f"{share:+.2f}" if abs(share) >= 0.005 else "no effect" for share in shares],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertemplate": "%{y}: %{x:+.3f}",
    }
    reach = max(np.abs(shares).max(), 0.5)
    span = [min(shares.min(), 0) - 0.3 * reach, max(shares.max(), 0) + 0.3 * reach]
    drawn = figure(
        [trace],
        240,
        xaxis=axis(f"← {rival}  ·  log odds  ·  {label} →", range=span, zeroline=True, zerolinecolor=theme.MUTED),
        yaxis={"type": "category", "autorange": "reversed", "showgrid": False, "ticksuffix": " "},
    )
    how = f"How far each witness moves the odds of {label} against {rival}. The bars add up; +0.69 doubles the odds."
    return Chart("Each witness's share in the verdict", how, drawn)


def interval_chart(fusion: Fusion, threshold: float | None) -> Chart:
    order = list(fusion.ranking)
    names, colours = [fusion.classes[index] for index in order], theme.class_colours(fusion.classes)
    bars = {"type": "bar", "orientation": "h", "y": names, "hovertemplate": "%{y}: %{x:.1%}"}
    traces: list[dict[str, Any]] = [
        bars | {"name": "belief", "x": fusion.belief[order], "marker": {"color": [colours[n] for n in names]}},
        bars | {"name": IGNORANCE, "x": [fusion.ignorance] * len(names), "marker": {"color": theme.NEUTRAL}},
        {
            "name": "probability",
            "x": fusion.probabilities[order],
            "y": names,
            "mode": "markers+text",
            "marker": {"symbol": "line-ns", "size": 22, "line": {"color": theme.INK, "width": 2}},
            "text": [f" {percent(share)}" for share in fusion.probabilities[order]],
            "textposition": "middle right",
            "cliponaxis": False,
            "hovertemplate": "%{y}: probability %{x:.1%}",
        },
    ]
    layout: dict[str, Any] = {}
    if threshold is not None:
        layout["shapes"] = [upright(threshold, threshold, line={"color": theme.MUTED, "dash": "dot", "width": 1.5})]
        label = {"x": threshold, "yref": "paper", "y": 0, "xanchor": "right", "yanchor": "bottom"}
        layout["annotations"] = [
            label | {"text": f"confident from {percent(threshold)} ", "font": {"color": theme.MUTED}}
        ]
    drawn = figure(
        traces,
        max(240, 26 * len(names)),
        barmode="stack",
        bargap=0.45,
        showlegend=False,
        margin={"r": 64},
        xaxis=axis("Belief", range=[0, 1], tickformat=".0%"),
        yaxis={"type": "category", "autorange": "reversed", "showgrid": False, "ticksuffix": " "},
        **layout,
    )
    how = "Colour is belief. With the grey ignorance it makes the plausibility. The tick is the probability."
    return Chart("Belief and plausibility", how, drawn)
