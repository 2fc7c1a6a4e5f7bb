"""The one way a chart is put on a page: titled, captioned, and downloadable as SVG and CSV."""

from typing import Any

from dash import html

from gridwhy_dashboard.ui.controls import browser_component
from gridwhy_dashboard.ui.figure import Chart

# In pixels: a letter; the axes' titles and margins; the least room for the data; and for an annotated plot.
_LETTER, _MARGINS, _DATA, _ANNOTATED = 6, 70, 130, 480
_WIDEST = 700  # past this, Plotly slants the names along an axis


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
    widths = [_ANNOTATED if layout.get("annotations") else 0]
    for name, settings in layout.items():
        if name[1:5] == "axis" and len(ticks := settings.get("ticktext", ())):
            longest = _LETTER * max(len(line) for tick in ticks for line in str(tick).split("\n"))
            widths.append(_MARGINS + (len(ticks) * longest if name[0] == "x" else longest + _DATA))
    return min(max(widths), _WIDEST)


def charts(*drawn: Chart) -> html.Div:
    """Two abreast, but for the wide ones."""
    return html.Div([chart(one) for one in drawn], className="charts")
