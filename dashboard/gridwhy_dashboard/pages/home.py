"""/: what needs attention, two faults explained, and how gridwhy did on real records."""

from typing import Any

import dash
from dash import html

from gridwhy.workspace import demo
from gridwhy.workspace.findings import findings
from gridwhy.workspace.trends.counts import Trends
from gridwhy.workspace.trends.headlines import headlines
from gridwhy.workspace.trends.periods import Period
from gridwhy_dashboard.features import tour
from gridwhy_dashboard.features.inbox.intake import import_buttons
from gridwhy_dashboard.features.overview.attention import attention_card, events_chart, numbers
from gridwhy_dashboard.features.overview.examples import generator_fault, line_fault
from gridwhy_dashboard.features.overview.track_record import track_record_card
from gridwhy_dashboard.features.trends.panels import simulated_notice
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import card, columns, heading, row, simulated_badge
from gridwhy_dashboard.ui.view import View, region

_LEAD = "What happened on your grid, how sure we are, and what to do."


@region
def layout(view: View) -> Any:
    if view.text("tour"):
        return tour.layout(view)
    view.follow("changes")
    workspace = view.workspace
    runs = findings(workspace)
    lines = headlines(workspace, demo=False if runs.runs else None)
    bring = [*import_buttons(), link("Upload grid or generator readings", "/grid", look="button", source="runs")]
    touring = link("Take the five-minute tour", "/", look="button", tour=1)

    def examples() -> html.Div:
        return html.Div([line_fault(view), generator_fault(view)], className="showcase")

    if lines.demo and (waiting := demo_panel(view, demo.EVENTS)):
        state = waiting
    else:
        attention, drawn = attention_card(workspace, lines, runs), events_chart(workspace, lines.demo)
        beside = columns(attention, card(chart(drawn, sketch=True)), widths="3fr 2fr") if drawn else attention
        state = [numbers(lines, runs), beside]
    if lines.demo:
        said = html.P([simulated_badge(), html.Strong(" This is the demo. "), "Bring your own records to replace it."])
        opening = html.Div([said, row(*bring)], className="invitation")
        return [heading("Overview", _LEAD, touring), opening, state, examples(), track_record_card()]
    shown = fold(view, "examples", "Two faults explained", examples, lead="From the demo's simulated data.")
    marked = simulated_notice(Trends(workspace, Period(), demo=False))
    return [heading("Overview", _LEAD, *bring), marked, state, track_record_card(), shown, row(touring)]


dash.register_page(__name__, path="/", name="Overview", order=10)
