"""The one way a chart is put on a page: titled, captioned, and downloadable as SVG and CSV."""

from typing import Any

from dash import html

from gridwhy_dashboard.ui.controls import browser_component
from gridwhy_dashboard.ui.figure import Chart


def chart(drawn: Chart) -> Any:
    """A chart whose figure is unchanged is not plotted again when its region is redrawn."""
    height = drawn.figure["layout"]["height"]
    return browser_component(
        "Chart", title=drawn.title, how=drawn.how_to_read, figure=drawn.json, height=height, wide=drawn.wide
    )


def charts(*drawn: Chart) -> html.Div:
    """Two abreast, but for the wide ones."""
    return html.Div([chart(one) for one in drawn], className="charts")
