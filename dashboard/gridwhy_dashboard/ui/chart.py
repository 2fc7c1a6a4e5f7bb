"""The one way a chart is put on a page: titled, captioned, and downloadable as SVG and CSV."""

from typing import Any

from dash import html

from gridwhy_dashboard.ui.controls import browser_component
from gridwhy_dashboard.ui.figure import Chart

_PLAIN_WIDTH, _NAMED_WIDTH, _WIDE_WIDTH = 0, 440, 600


def chart(drawn: Chart, *, sketch: bool = False) -> Any:
    """A chart whose figure is unchanged is not plotted again when its region is redrawn.

    A `sketch` doesn't wait for Plotly to load. It draws only lines or stacked bars, and is deaf to clicks.
    """
    sizes = {
        "height": drawn.figure["layout"]["height"],
        "least": 0 if sketch else _least_width(drawn),
        "wide": drawn.wide,
    }
    told = {"title": drawn.title, "how": drawn.how_to_read, "figure": drawn.json}
    return browser_component("Chart", **told, **sizes, sketch=sketch, key="sketch" if sketch else None)


def _least_width(drawn: Chart) -> int:
    """In pixels. Plotly thins out numbered ticks as a plot narrows, but lets words overprint."""
    if drawn.least_width is not None:
        return drawn.least_width
    layout = drawn.figure["layout"]
    worded = layout.get("annotations") or any("ticktext" in layout[name] for name in layout if name[1:5] == "axis")
    if not (worded or any(trace.get("text") is not None or trace.get("orientation") for trace in drawn.figure["data"])):
        return _PLAIN_WIDTH
    return _WIDE_WIDTH if drawn.wide else _NAMED_WIDTH


def charts(*drawn: Chart) -> html.Div:
    """Two abreast, but for the wide ones."""
    return html.Div([chart(one) for one in drawn], className="charts")
