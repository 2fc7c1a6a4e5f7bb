"""What every chart shares: its caption, the template, and the way it answers a click.

Every string in a figure is drawn as plain text, with "\\n" for a line break; markup is never obeyed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import orjson

from gridwhy.arrays import Array
from gridwhy_dashboard.ui import theme

Figure: TypeAlias = dict[str, Any]

_AXIS = {
    "gridcolor": theme.LINE,
    "linecolor": theme.NEUTRAL,
    "zeroline": False,
    "automargin": True,
    "ticklabelstandoff": 4,
    "ticklabeloverflow": "allow",  # or Plotly measures every label at every redraw
    "tickfont": {"color": theme.MUTED, "size": 12},
    "title": {"font": {"color": theme.MUTED, "size": 12}, "standoff": 8},
    "exponentformat": "power",
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "var(--font)", "size": 12, "color": theme.INK},
        "paper_bgcolor": theme.SURFACE,
        "plot_bgcolor": theme.SURFACE,
        "colorway": theme.SERIES,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "margin": {"l": 56, "r": 18, "t": 12, "b": 48},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": theme.SURFACE, "bordercolor": theme.NEUTRAL, "font": {"color": theme.INK}},
        "annotationdefaults": {"showarrow": False},
    }
}

NARROW = 280  # pixels: the least width of a plain chart, which then fits a phone whole


@dataclass(frozen=True)
class Chart:
    title: str
    how_to_read: str
    figure: Figure
    wide: bool = False  # takes a whole row, where charts stand two abreast
    least_width: int | None = None  # in pixels, where the usual would not do: on a narrower screen it scrolls

    def still(self, how_to_read: str | None = None) -> "Chart":
        """The same chart, deaf to clicks, for use away from its own page."""
        traces = [trace | {"meta": None} for trace in self.figure["data"]]
        drawn = self.figure | {"data": traces, "layout": self.figure["layout"] | {"meta": {}}}
        return replace(self, figure=drawn, how_to_read=how_to_read or self.how_to_read)

    @property
    def json(self) -> str:
        return orjson.dumps(
            self.figure, default=lambda array: array.tolist(), option=orjson.OPT_SERIALIZE_NUMPY
        ).decode()


def figure(
    traces: list[dict[str, Any]],
    height: int = 280,
    *,
    click: str | None = None,
    zoom: str | None = None,
    opens: str | None = None,
    **layout: Any,
) -> Figure:
    """A Plotly figure as plain data.

    A click on the plot puts its x into the URL parameter named by `click`, and a zoom puts "from,to" into the one
    named by `zoom`. A trace's `meta: {"click": ...}` holds the URL parameters that a click on it sets: one dict, or
    one for each point (a list; for a heat map, a list of lists). They are the page's that `opens` names, if any.
    `meta: {"moves": True}` is for a dot or a diamond, with or without a line to it, that moves over traces which
    don't. It is redrawn without them.

    The CSV download lists the points drawn. Where those are not the data, put its rows in the figure's `meta.rows`.
    """
    behaviour = {
        "meta": {"click": click, "zoom": zoom, "opens": opens},
        "clickanywhere": bool(click),
        "dragmode": "zoom" if zoom or click else False,
    }
    return {"data": traces, "layout": {"template": _TEMPLATE, "height": height, **behaviour, **layout}}


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **settings}


def thinned(times: Array, values: Array, most: int = 1200) -> tuple[Array, Array]:
    """At most about `most` points that keep each stretch's least and greatest value, so that no spike is lost."""
    if len(values) <= most:
        return times, values
    size = -(-2 * len(values) // most)
    blocks = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    extremes = np.stack([blocks.argmin(axis=1), blocks.argmax(axis=1)], axis=1) + size * np.arange(len(blocks))[:, None]
    kept = np.unique(np.append(extremes.clip(max=len(values) - 1), [0, len(values) - 1]))
    return times[kept], values[kept]


def colour_bar(title: str) -> dict[str, Any]:
    heading = {"text": title, "side": "right", "font": {"color": theme.MUTED}}
    return {"title": heading, "thickness": 10, "outlinewidth": 0, "tickfont": {"color": theme.MUTED}}


def upright(start: float, end: float, **style: Any) -> dict[str, Any]:
    """A shape as tall as the plot: a line, where it starts and ends at one x."""
    kind = "line" if start == end else "rect"
    return {"type": kind, "x0": float(start), "x1": float(end), "y0": 0, "y1": 1, "yref": "paper", **style}


def cursor(at: float) -> dict[str, Any]:
    return upright(at, at, line={"color": theme.INK, "width": 1.5})


def lane_domains(heights: Sequence[int], gap: int) -> tuple[list[list[float]], int]:
    """The bottom and top of each of these lanes, stacked downwards, as shares of the plot; and its pixels."""
    whole = max(sum(heights) + gap * (len(heights) - 1), 1)
    tops = (1 - np.cumsum([0, *(height + gap for height in heights)]) / whole).tolist()
    return [[max(top - height / whole, 0), top] for top, height in zip(tops, heights, strict=False)], whole
