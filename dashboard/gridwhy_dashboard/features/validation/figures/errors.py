"""Where a model errs: its confusion matrix, its calibration, and what referring doubtful cases buys."""

from textwrap import fill
from typing import Any

import numpy as np

from gridwhy.studies.validation import Trial
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure, thinned

HEIGHT = 300


def confusion_chart(trial: Trial, by: str, chosen: tuple[int | None, int | None] = (None, None)) -> Chart:
    counts, places = trial.confusion(by), list(range(len(trial.classes)))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = {
        "type": "heatmap",
        "name": "share of the true class",
        "x": places,
        "y": places,
        "z": shares.round(4),
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "colorscale": theme.SEQUENTIAL,
        "showscale": False,
        "text": [[f"{count:,}" for count in row] for row in counts],
        "texttemplate": "%{text}",
        "textfont": {"size": 14 if len(places) < 9 else 10},
        "hovertext": [
            [f"{truth}, called {said}: {count:,}" for said, count in zip(trial.classes, row, strict=True)]
            for truth, row in zip(trial.classes, counts, strict=True)
        ],
        "hoverinfo": "text",
        "meta": {"click": [[{"truth": t, "said": s, "case": None, "page": None} for s in places] for t in places]},
    }
    shapes = []
    truth, said = chosen
    if truth is not None and said is not None:
        corners = {"x0": said - 0.48, "x1": said + 0.48, "y0": truth - 0.48, "y1": truth + 0.48}
        shapes.append({"type": "rect", **corners, "line": {"color": theme.ORANGE, "width": 3}})
    ticks = {"tickvals": places, "ticktext": [fill(name, 13) for name in trial.classes], "showgrid": False}
    drawn = figure(
        [cells],
        max(HEIGHT + 30, 32 * len(places)),
        xaxis=axis("What it was called", **ticks),
        yaxis=axis("What it really was", autorange="reversed", **ticks),
        shapes=shapes,
    )
    named = ([truth, *row] for truth, row in zip(trial.classes, counts.tolist(), strict=True))
    drawn["meta"] = {"rows": [["Truth", *(f"Called {name}" for name in trial.classes)], *named]}
    title = "What it was, and what it was called" + f": {by}" * (by != trial.own)
    return Chart(title, "The diagonal is right; the other cells are errors. Click one to open its cases.", drawn)


def calibration_chart(trial: Trial) -> Chart:
    found = trial.calibration
    low, high = (min(*found.stated, *found.observed), max(*found.stated, *found.observed)) if trial.scored else (0, 1)
    traces: list[dict[str, Any]] = [
        {
            "name": "perfect",
            "x": [low, high],
            "y": [low, high],
            "mode": "lines",
            "line": {"color": theme.NEUTRAL, "dash": "dot"},
            "hoverinfo": "skip",
        },
        {
            "name": "cases",
            "x": found.stated,
            "y": found.observed,
            "customdata": found.counts,
            "mode": "markers",
            "marker": {"color": theme.BLUE, "size": 6 + 18 * np.sqrt(found.counts / found.counts.max())},
            "cliponaxis": False,
            "hovertemplate": "%{customdata:,} cases: stated %{x:.3g}, observed %{y:.3g}",
        },
    ]
    if trial.scored:
        name = trial.scored.removeprefix("the ")
        xaxis, yaxis = axis(f"{name}, by the model"), axis(f"{name}, true mean")
        how = f"On the dotted line, a score means what it says. The mean gap is {found.error:.2g}."
    else:
        share: dict[str, Any] = {"tickformat": ".0%", "range": [-0.03, 1.05]}
        xaxis, yaxis = axis("How sure it said it was", **share), axis("Verdicts that were right", **share)
        how = f"Below the dotted line, the model is too sure. The mean gap is {100 * found.error:.1f} points."
    drawn = figure(traces, HEIGHT, showlegend=False, xaxis=xaxis, yaxis=yaxis)
    return Chart("Is it as sure as it should be?", f"{how} A larger dot holds more cases.", drawn)


def referral_chart(trial: Trial) -> Chart:
    referred, accuracy = thinned(*trial.referral, 400)
    hover = "%{x:.1%} referred: %{y:.1%} of the rest right"
    traces: list[dict[str, Any]] = [
        {
            "name": "least sure first",
            "x": referred.round(4),
            "y": accuracy.round(4),
            "mode": "lines",
            "line": {"color": theme.BLUE, "shape": "hv"},
            "hovertemplate": hover,
        }
    ]
    if trial.accepted.any():
        traces.append(
            {
                "name": "as the model is set",
                "x": [1 - trial.accepted.mean()],
                "y": [trial.right[trial.accepted].mean()],
                "mode": "markers",
                "marker": {"color": theme.ORANGE, "size": 12, "symbol": "diamond"},
                "cliponaxis": False,
                "hovertemplate": hover,
            }
        )
    lowest = min(float(np.min(trace["y"])) for trace in traces)
    margin = max(0.1 * (1 - lowest), 0.0002)
    drawn = figure(
        traces,
        HEIGHT,
        showlegend=True,
        xaxis=axis("Cases sent for review", range=[0, 1], tickformat=".0%"),
        yaxis=axis("Right, of the rest", range=[lowest - margin, 1 + margin], tickformat=".1~%"),
    )
    return Chart("What review buys", "The more of the least sure cases a person checks, the better the rest.", drawn)
