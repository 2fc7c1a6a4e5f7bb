"""The whole model at a glance: its score over two attributes, with the data and the threshold on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.flip import Flip
from gridwhy.rules.model import RuleModel
from gridwhy_dashboard import theme
from gridwhy_dashboard.figures.base import Chart, axis, figure

POINTS = 44  # along each side
MOST_CASES = 160
_MARGIN = 0.03


def plane_chart(
    model: RuleModel,
    inputs: Sequence[float] | None = None,
    flip: Flip | None = None,
    *,
    axes: tuple[int, int] = (0, 1),
    case_link: str | None = None,
    height: int = 290,
) -> Chart:
    """Further attributes are held at `inputs`. With `case_link`, a click on a case sets that URL parameter."""
    base = model.base
    ends = np.array([(attribute.references[0], attribute.references[-1]) for attribute in base.attributes])
    held = ends.mean(axis=1) if inputs is None else np.array(inputs)
    shown = list(axes[: len(ends)]) if len(ends) > 1 else [0]
    sides = [np.linspace(*(ends[at] + np.ptp(ends[at]) * np.array([-_MARGIN, _MARGIN])), POINTS) for at in shown]
    points = np.tile(held, (POINTS ** len(shown), 1))
    points[:, shown] = np.column_stack([side.ravel() for side in np.meshgrid(*sides)])

    def place(rows: Array, heights: Array | None = None) -> dict[str, Array]:
        """Inputs past the last reference value are drawn there, as the model reads them."""
        read = rows.clip(ends[:, 0], ends[:, 1])
        if len(shown) > 1:
            return {"x": read[:, shown[0]], "y": read[:, shown[1]]}
        return {"x": read[:, 0], "y": _levels(model, rows) if heights is None else heights}

    traces = [_surface(model, sides, points) if len(shown) > 1 else _curve(model, sides[0], points)]
    cases = model.evidence if len(ends) <= 2 else None
    if cases is not None:
        numbers = np.random.default_rng(0).permutation(len(cases))[:MOST_CASES]
        truths = model.judge.expected(cases.targets[numbers])
        for truth in np.unique(truths).tolist():
            own = numbers[truths == truth]
            traces.append(
                {
                    "name": f"truly {model.judge.names[truth]}",
                    **place(cases.inputs[own], cases.targets[own]),
                    "mode": "markers",
                    "marker": {"symbol": _symbol(truth), "size": 5, "color": theme.INK, "opacity": 0.6},
                    "hovertemplate": "%{x:.4g}, %{y:.4g}",
                    "meta": {"click": [{case_link: number, "if.*": None} for number in own.tolist()]}
                    if case_link
                    else {},
                }
            )
    traces += _marks(place, inputs, flip)
    across, up = base.attributes[shown[0]], base.attributes[shown[-1]]
    vertical = axis(up.title, range=sides[-1][[0, -1]].tolist()) if len(shown) > 1 else axis(model.target)
    drawn = figure(
        traces, height, xaxis=axis(across.title, range=sides[0][[0, -1]].tolist()), yaxis=vertical, showlegend=True
    )
    if len(shown) == 1 and model.threshold is not None:
        line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": model.threshold, "y1": model.threshold}
        drawn["layout"]["shapes"] = [line | {"line": {"color": theme.FAULT, "dash": "dash"}}]
    how = f"{'Colour' if len(shown) > 1 else 'The curve'} is the {'score' if base.ordered else 'likeliest class'} for any input"
    how += ", and the verdict changes at the line." if model.threshold is not None else "."
    how += " The other inputs are held at this case's." if len(ends) > 2 else ""
    return Chart("The whole model at a glance", how, drawn)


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


def _surface(model: RuleModel, sides: list[Array], points: Array) -> dict[str, Any]:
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
        return surface | {
            "type": "heatmap",
            "colorscale": steps,
            "zmin": -0.5,
            "zmax": count - 0.5,
            "opacity": 0.55,
            "colorbar": bar,
        }
    surface |= {"zmin": low, "zmax": high, "colorbar": bar}
    if model.threshold is None:
        return surface | {"type": "heatmap", "zsmooth": "best", "colorscale": theme.SEQUENTIAL, "opacity": 0.7}
    contours = {"coloring": "heatmap", "start": model.threshold, "end": model.threshold, "size": high - low}
    line = {"color": theme.INK, "width": 2}
    return surface | {
        "type": "contour",
        "colorscale": theme.FAULT_SCALE,
        "autocontour": False,
        "contours": contours,
        "line": line,
    }


def _marks(place: Any, inputs: Sequence[float] | None, flip: Flip | None) -> list[dict[str, Any]]:
    if inputs is None:
        return []
    ring = {"color": theme.SURFACE, "width": 2}
    marks = []
    if flip is not None:
        marks.append(
            {
                "name": f"nearest {flip.verdict}",
                **place(np.array([inputs, flip.inputs])),
                "mode": "lines+markers",
                "line": {"color": theme.VIOLET, "width": 2, "dash": "dot"},
                "marker": {"symbol": "diamond", "size": 11, "color": theme.VIOLET, "line": ring},
                "hoverinfo": "name",
            }
        )
    marker = {"size": 15, "color": theme.BLUE, "line": ring}
    return [
        *marks,
        {"name": "this case", **place(np.array([inputs])), "mode": "markers", "marker": marker, "hoverinfo": "name"},
    ]
