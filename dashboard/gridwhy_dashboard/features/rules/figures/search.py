"""A training run: its error, its search domain, and the price of the expert's bounds."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.comparison import Standing, drift
from gridwhy.rules.history import History
from gridwhy.rules.model import RuleModel
from gridwhy.rules.parameters import Layout, describe
from gridwhy.words import capital
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, cursor, figure

MOST_GENERATIONS = 200  # drawn in a line; the heat map has half as many
FIRST_GENERATIONS = 15
MOST_RULES = 60
_LINE: dict[str, Any] = {"mode": "lines", "hovertemplate": "generation %{x}: %{y:.4g}"}


def error_name(model: RuleModel) -> str:
    return "mean squared error" if model.base.ordered else "Brier score"


def search_chart(model: RuleModel, history: History, parameter: int, generation: int) -> Chart:
    last = history.settings.generations
    steps = np.unique(np.linspace(0, last, MOST_GENERATIONS + 1).round().astype(int))
    line = _LINE | {"x": steps}
    traces = [line | {"name": "training error", "y": history.error[steps], "line": {"color": theme.GREEN}}]
    if history.held_out_error is not None:
        held_out = {"name": "held-out error", "y": history.held_out_error[steps]}
        traces.append(line | held_out | {"line": {"color": theme.ORANGE, "dash": "dash"}})

    traces += [trace | {"yaxis": "y2"} for trace in _one_number(history, parameter, steps)]
    traces.append(_movement(model, history, np.unique(np.append(steps[::2], last))))
    name = {
        "text": shorten(describe(model.base, parameter), 70, placeholder=" …"),
        "xref": "paper",
        "yref": "paper",
        "x": 0,
        "y": 0.67,
    }
    drawn = figure(
        traces,
        520,
        click="generation",
        xaxis=axis("Generation", anchor="y3", range=[0, last]),
        yaxis=axis("Error", domain=[0.74, 1]),
        yaxis2=axis("Value", domain=[0.41, 0.67]),
        yaxis3=axis("Each rule", domain=[0, 0.37], type="category", autorange="reversed", showticklabels=False),
        shapes=[cursor(generation)],
        annotations=[name | {"xanchor": "left", "yanchor": "bottom", "font": {"weight": 600}}],
    )
    drawn["layout"]["dragmode"] = False
    how = "The error; one number inside its bounds; and each rule's movement (click one to follow it)."
    return Chart("The search, generation by generation", how, drawn)


def closing_chart(model: RuleModel, history: History, parameter: int) -> Chart:
    """One belief alone, as its search domain closes in. Most of that is done in the first rounds."""
    last = min(history.settings.generations, FIRST_GENERATIONS)
    drawn = figure(
        _one_number(history, parameter, np.arange(last + 1)),
        340,
        xaxis=axis("Round of training", range=[0, last]),
        yaxis=axis("How firmly it says so", tickformat=".0%"),
    )
    how = f"The first {last} rounds. Grey is what the expert allows, and blue is where training is still looking."
    return Chart(describe(model.base, parameter), how, drawn, wide=True)


def _one_number(history: History, parameter: int, steps: Array) -> list[dict[str, Any]]:
    def ribbon(name: str, low: Any, high: Any, colour: str, opacity: float) -> dict[str, Any]:
        edges = np.concatenate([np.broadcast_to(low, steps.shape), np.broadcast_to(high, steps.shape)[::-1]])
        shape = {"x": np.concatenate([steps, steps[::-1]]), "y": edges, "fill": "toself", "mode": "none"}
        return shape | {"name": name, "fillcolor": colour, "opacity": opacity, "hoverinfo": "skip"}

    (low, high), (lows, highs) = history.bounds[:, parameter], history.domain(steps)
    start = {"x": steps[[0, -1]], "y": [history.best[0, parameter]] * 2, "name": "expert's value"}
    best = {"x": steps, "y": history.best[steps, parameter], "name": "best value"}
    return [
        ribbon("allowed", low, high, theme.NEUTRAL, 0.35),
        ribbon("still searched", lows[:, parameter], highs[:, parameter], theme.SKY, 0.5),
        _LINE | start | {"line": {"color": theme.EXPERT, "dash": "dot", "width": 1.5}},
        _LINE | best | {"line": {"color": theme.TRAINED}},
    ]


def _movement(model: RuleModel, history: History, steps: Any) -> dict[str, Any]:
    layout = Layout.of(model.base)
    beliefs = layout.rule_beliefs(history.best[steps])
    moved = drift(beliefs[0], beliefs).T
    rules = np.sort(np.argsort(-moved[:, -1], kind="stable")[:MOST_RULES])
    grades = np.abs(beliefs[-1] - beliefs[0]).argmax(axis=1)
    bar = {"len": 0.37, "y": 0, "yanchor": "bottom", "ypad": 0, "thickness": 10, "outlinewidth": 0, "tickformat": ".0%"}
    return {
        "type": "heatmap",
        "name": "belief moved",
        "x": steps,
        "y": [model.base.rule_name(rule) for rule in rules.tolist()],
        "z": moved[rules].round(3),
        "zmin": 0,
        "colorscale": theme.SEQUENTIAL,
        "colorbar": bar | {"title": {"text": "belief moved", "side": "right"}},
        "hovertemplate": "%{y}, generation %{x}: %{z:.0%} moved",
        "yaxis": "y3",
        "meta": {"click": [{"parameter": layout.rule(rule)[grades[rule]]} for rule in rules.tolist()]},
    }


def live_chart(errors: Sequence[float], every: int, generations: int) -> Chart:
    line = {
        "name": "training error",
        "x": np.arange(len(errors)) * every,
        "y": errors,
        "mode": "lines",
        "line": {"color": theme.GREEN},
    }
    drawn = figure([line], 220, xaxis=axis("Generation", range=[0, generations]), yaxis=axis("Training error"))
    return Chart(
        "The error so far", "The best rules found up to each generation, on the training cases.", drawn, wide=True
    )


def runs_chart(standings: dict[str, Standing], error: str) -> Chart:
    colours = {"Without limits": theme.UNCONSTRAINED, "Expert": theme.NEUTRAL, "Draft": theme.NEUTRAL}
    bars: dict[str, Any] = {"type": "bar", "orientation": "h", "y": list(standings), "hoverinfo": "skip"}
    bars |= {"marker": {"color": [colours.get(name, theme.TRAINED) for name in standings]}}
    errors, drifts = ([getattr(result, name) for result in standings.values()] for name in ("error", "drift"))
    drawn = figure(
        [bars | {"name": error, "x": errors}, bars | {"name": "belief moved", "x": drifts, "xaxis": "x2"}],
        190,
        showlegend=False,
        yaxis={"autorange": "reversed", "ticklabelstandoff": 6},
        xaxis=axis(capital(error), domain=[0, 0.46]),
        xaxis2=axis("Belief moved", domain=[0.54, 1], tickformat=".0%"),
    )
    return Chart(
        "The runs side by side", "Shorter is better in both: less error, and less drift from the start.", drawn
    )


def price_chart(model: RuleModel, curve: dict[float, Standing]) -> Chart:
    freedoms, chosen = list(curve), model.constraints.freedom
    sizes = [13 if freedom == chosen else 7 for freedom in freedoms]
    line = {
        "x": freedoms,
        "mode": "lines+markers+text",
        "textposition": "top center",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    errors, drifts = [result.error for result in curve.values()], [result.drift for result in curve.values()]
    name = f"{'held-out' if model.held_out else 'training'} error"
    traces = [
        line | {"name": name, "y": errors, "text": [f"{error:.3g}" for error in errors]},
        line | {"name": "belief moved", "y": drifts, "text": [f"{moved:.0%}" for moved in drifts], "yaxis": "y2"},
    ]
    for trace, colour in zip(traces, (theme.ORANGE, theme.TRAINED), strict=True):
        trace |= {"line": {"color": colour}, "marker": {"size": sizes, "opacity": 1}}
    drawn = figure(
        traces,
        330,
        showlegend=False,
        xaxis=axis("Freedom (0 keeps the expert's beliefs)", anchor="y2", range=[-0.06, 1.06], tickvals=freedoms),
        yaxis=axis(capital(name), domain=[0.48, 1], range=[0, 1.25 * max(errors)]),
        yaxis2=axis("Belief moved", domain=[0, 0.38], range=[0, 1.4 * max(*drifts, 0.01)], tickformat=".0%"),
    )
    how = "The same training at each freedom: its error, and how far the rules drift. Large dots are this run."
    return Chart("The price of trusting the expert", how, drawn)
