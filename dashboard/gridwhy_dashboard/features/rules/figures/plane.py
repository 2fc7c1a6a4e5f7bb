"""The whole model at a glance: its score over two attributes, with the data and the threshold on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.flip import Flip
from gridwhy.rules.model import RuleModel
from gridwhy_dashboard.features.rules.figures.trace import reference_axis
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure

HEIGHT = 290
POINTS = 32  # along each side
MOST_CASES = 100
_MARGIN = 0.12  # of a step, so that marks on the last reference value are whole

Placer: TypeAlias = Callable[..., dict[str, Any]]


def plane_chart(
    model: RuleModel,
    inputs: Sequence[float] | None = None,
    flip: Flip | None = None,
    *,
    axes: tuple[int, int] = (0, 1),
    case_link: str | None = None,
) -> Chart:
    """Further attributes are held at `inputs`. With `case_link`, a click on a case sets that URL parameter."""
    base, attributes = model.base, model.base.attributes
    shown, flat = (list(axes), False) if len(attributes) > 1 else ([0], True)
    sides = [np.linspace(-_MARGIN, base.shape[at] - 1 + _MARGIN, POINTS).round(3) for at in shown]
    held = [np.median(attribute.references) for attribute in attributes] if inputs is None else inputs
    points = np.tile(np.array(held, dtype=float), (POINTS ** len(shown), 1))
    for at, side in zip(shown, np.meshgrid(*sides), strict=True):
        points[:, at] = attributes[at].value_at(side.ravel())

    def place(rows: Array, heights: Array | None = None) -> dict[str, Any]:
        places = [attributes[at].place(rows[:, at]).round(3) for at in shown]
        texts = [", ".join(f"{attributes[at].name} {attributes[at].quantity(row[at])}" for at in shown) for row in rows]
        levels = places[-1] if not flat else _levels(model, rows) if heights is None else heights
        return {"x": places[0], "y": levels, "hovertext": texts, "hoverinfo": "text"}

    traces = [_curve(model, sides[0], points)] if flat else _surface(model, sides, points)
    traces += _cases(model, place, case_link) if len(attributes) <= 2 else []
    traces += [] if inputs is None else _marks(place, inputs, flip)
    across, up = (reference_axis(replace(attributes[at], labels=()), _MARGIN) for at in (shown[0], shown[-1]))
    drawn = figure(traces, HEIGHT, xaxis=across, yaxis=axis(model.target) if flat else up, showlegend=True)
    if flat and model.threshold is not None:
        line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": model.threshold, "y1": model.threshold}
        drawn["layout"]["shapes"] = [line | {"line": {"color": theme.FAULT, "dash": "dash"}}]
    how = f"{'The curve' if flat else 'Colour'} is the {'score' if base.ordered else 'likeliest class'}"
    how += f", and “{model.verdicts[1]}” begins at the line. " if model.threshold is not None else ". "
    how += "The large dot is this case." * (inputs is not None) + " Other inputs are held as in this case." * (
        len(attributes) > 2
    )
    return Chart("This case among the others" if inputs is not None else "The whole model at a glance", how, drawn)


def _cases(model: RuleModel, place: Placer, case_link: str | None) -> list[dict[str, Any]]:
    cases, traces = model.evidence, []
    if cases is None:
        return []
    numbers = np.random.default_rng(0).permutation(len(cases))[:MOST_CASES]
    truths = model.judge.expected(cases.targets[numbers])
    for truth in np.unique(truths).tolist():
        own = numbers[truths == truth]
        clicks = [{case_link: number, "if.*": None} for number in own.tolist()]
        traces.append(
            {
                "name": f"{'truly ' * (model.threshold is not None)}{model.judge.names[truth]}",
                **place(cases.inputs[own], cases.targets[own]),
                "mode": "markers",
                "marker": {"symbol": _symbol(truth), "size": 5.5, "color": theme.INK, "opacity": 0.65},
                "meta": {"click": clicks} if case_link else {},
            }
        )
    return traces


def _levels(model: RuleModel, points: Array) -> Array:
    return model.base.predict(points) if model.base.ordered else model.judge.classify(points)


def _symbol(truth: int) -> str:
    return ("circle-open", "x", "triangle-up-open", "square", "diamond-open", "star")[truth % 6]


def _curve(model: RuleModel, side: Array, points: Array) -> dict[str, Any]:
    return {
        "name": model.target,
        "x": side,
        "y": _levels(model, points),
        "mode": "lines",
        "line": {"color": theme.BLUE},
    }


def _surface(model: RuleModel, sides: list[Array], points: Array) -> list[dict[str, Any]]:
    base, low, high = model.base, model.base.utilities[0], model.base.utilities[-1]
    levels = _levels(model, points).reshape(POINTS, POINTS).round(3 - int(np.floor(np.log10(high - low))))
    bar = {"thickness": 10, "outlinewidth": 0, "tickfont": {"color": theme.MUTED}, "xpad": 4}
    surface = {
        "name": model.target,
        "x": sides[0],
        "y": sides[1],
        "z": levels,
        "hoverinfo": "skip",
        "showlegend": False,
    }
    if not base.ordered:
        colours, count = theme.class_colours(base.grades), len(base.grades)
        steps = [[(at + end) / count, colours[grade]] for at, grade in enumerate(base.grades) for end in (0, 1)]
        bar |= {"tickvals": list(range(count)), "ticktext": list(base.grades)}
        classes = {"colorscale": steps, "zmin": -0.5, "zmax": count - 0.5, "opacity": 0.55, "colorbar": bar}
        return [surface | classes | {"type": "heatmap"}]
    # Smoothed by the browser: Plotly's own smoothing, which a filled contour has too, works out every pixel.
    scores = surface | {"type": "heatmap", "zsmooth": "fast", "zmin": low, "zmax": high, "colorbar": bar}
    if model.threshold is None:
        return [scores | {"colorscale": theme.SEQUENTIAL, "opacity": 0.7}]
    bar["tickvals"] = [low, model.threshold, high]
    threshold = {
        "type": "contour",
        "name": "threshold",
        "autocontour": False,
        "contours": {"coloring": "none", "start": model.threshold, "end": model.threshold, "size": high - low},
        "line": {"color": theme.INK, "width": 2},
    }
    return [scores | {"colorscale": theme.FAULT_SCALE}, surface | threshold]


def _marks(place: Placer, inputs: Sequence[float], flip: Flip | None) -> list[dict[str, Any]]:
    ring = {"color": theme.SURFACE, "width": 2}
    marks = []
    if flip is not None:
        marks.append(
            {
                "name": "nearest other verdict",
                "meta": {"moves": True},
                **place(np.array([inputs, flip.inputs])),
                "mode": "lines+markers",
                "line": {"color": theme.VIOLET, "width": 2, "dash": "dot"},
                "marker": {"symbol": "diamond", "size": 15, "color": theme.VIOLET, "line": ring},
            }
        )
    marker = {"size": 15, "color": theme.BLUE, "line": ring}
    return [
        *marks,
        {
            "name": "this case",
            "meta": {"moves": True},
            **place(np.array([inputs])),
            "mode": "markers",
            "marker": marker,
        },
    ]
