"""Lanes of waveforms, stacked on one time axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import lane_domains, thinned

PHASE_COLOURS = {"a": theme.ORANGE, "b": theme.GREEN, "c": theme.BLUE, "0": theme.INK}
_GAP_PIXELS, _MARGINS = 24, {"l": 64, "r": 18, "b": 48}
MOST_POINTS = 1600


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    times: Array
    values: Array
    colour: str
    dash: str = "solid"
    width: float = 1.3
    behind: bool = False  # drawn under the lane's other lines


@dataclass(frozen=True, eq=False)
class Lane:
    title: str
    lines: Sequence[Line]


def stacked(
    lanes: Sequence[Lane], pixels: int | Sequence[int], top: int = 26
) -> tuple[list[dict[str, Any]], dict[str, Any], int]:
    """The traces, the layout and the height. Lane n draws on the y axis `axis_name(n)`."""
    domains, whole = lane_domains([pixels] * len(lanes) if isinstance(pixels, int) else pixels, _GAP_PIXELS)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "margin": _MARGINS | {"t": top}, "hovermode": "x"}
    for place, (lane, (bottom, upper)) in enumerate(zip(lanes, domains, strict=True)):
        number = axis_name(place)[1:]
        drawn = sorted(lane.lines, key=lambda line: not line.behind)
        traces += [_trace(line, number, len(drawn) > 1) | {"legendrank": 1 + line.behind} for line in drawn]
        ticks = {"dtick": _tick_step(lane), "exponentformat": "SI", "automargin": False} if lane.lines else {}
        layout[f"yaxis{number}"] = {"domain": [bottom, upper], "fixedrange": True, **ticks}
        layout[f"legend{number}"] = {
            "orientation": "h",
            "x": 1,
            "xanchor": "right",
            "y": upper + 10 / whole,
            "yanchor": "middle",
            "font": {"size": 11},
            "bgcolor": "rgba(0,0,0,0)",
        }
        corner = {"x": 0, "xref": "paper", "xanchor": "left", "y": upper, "yref": "paper", "yanchor": "bottom"}
        layout["annotations"].append({"text": lane.title, "bgcolor": theme.SURFACE, **corner})
    layout["xaxis"] = {"anchor": axis_name(max(len(lanes) - 1, 0))}
    return traces, layout, whole + top + _MARGINS["b"]


def axis_name(place: int) -> str:
    return f"y{place + 1}" if place else "y"


def _trace(line: Line, number: str, shares: bool) -> dict[str, Any]:
    x, y = thinned(line.times, line.values, MOST_POINTS)
    return {
        "x": np.ascontiguousarray(x),
        "y": y.astype(np.float32),
        "yaxis": f"y{number}",
        "legend": f"legend{number}",
        "name": line.name,
        "showlegend": shares,
        "mode": "lines+markers" if x.size < 40 else "lines",
        "marker": {"size": 4},
        "opacity": 0.8 if shares and x.size < line.times.size else 1,  # dense phases hide each other
        "line": {"color": line.colour, "width": line.width, "dash": line.dash},
        "hovertemplate": "%{y:.4~g}",
    }


def _tick_step(lane: Lane) -> float:
    """A round step that puts two or three ticks on a lane; Plotly's own choice can leave one."""
    values = np.concatenate([[np.nan], *(line.values for line in lane.lines)])
    wanted = float(np.nan_to_num(np.fmax.reduce(values) - np.fmin.reduce(values))) / 2.1 or 1.0
    power = 10 ** np.floor(np.log10(wanted))
    return float(power * max(step for step in (1, 1.5, 2, 3, 4, 5, 6, 8) if step * power <= wanted * 1.001))
