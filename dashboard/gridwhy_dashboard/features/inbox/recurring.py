"""A recurring fault: the early warning, with its trend."""

from typing import Any

from dash import html

from gridwhy.analysis.recurrence import Level, Recurrence
from gridwhy.errors import GridwhyError
from gridwhy.words import capital
from gridwhy.workspace.inbox.events import Events, clock
from gridwhy.workspace.inbox.records import Inbox
from gridwhy_dashboard.features.inbox.events import events_table
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.figure import Chart, axis, figure
from gridwhy_dashboard.ui.layout import badge, card, heading, row, simulated_badge
from gridwhy_dashboard.ui.table import paging
from gridwhy_dashboard.ui.view import View, region

_ROWS = 15


@region
def run_page(view: View, run_id: str) -> Any:
    events = Events(view.workspace)
    event = events.get(run_id)
    if not event.recurring:
        raise GridwhyError("That is no recurring fault. Choose one from the list.")
    run = events.recurrence(event)
    marks = [
        badge(capital(run.level.words), "error" if run.level >= Level.URGENT else "warning"),
        badge(capital(run.trend)) if run.trend else None,
        simulated_badge(Inbox(view.workspace).get(event.lead).simulated),
    ]
    opening = [
        row(html.H2(event.verdict.partition(":")[0], className="verdict-name"), *marks),
        html.P(run.sentence, className="sentence"),
    ]
    faults = [*run.occurrences, *filter(None, [run.failure])][::-1]
    start, pager = paging(view, len(faults), _ROWS, "faults")
    listed = events_table(view, [events.get(one.record) for one in faults[start : start + _ROWS]])
    place = " · ".join(filter(None, (run.station, run.bay)))
    return [
        heading("Recurring fault", place, link("Inbox", run=None, faults=None, look="button")),
        html.Section([*opening, html.P([html.Strong("What to do. "), run.advice])], className="card verdict review"),
        card(charts(*trend_charts(run))),
        card(listed, pager if len(faults) > _ROWS else None, title="Its faults, the latest first"),
    ]


def trend_charts(run: Recurrence[str]) -> list[Chart]:
    times = [clock(one.moment) for one in run.occurrences]
    clicks = {"click": [{"record": one.record, "run": None} for one in run.occurrences]}
    marks = {"x": times, "meta": clicks, "marker": {"color": theme.ORANGE, "size": 9}, "line": {"color": theme.ORANGE}}
    when = axis("Time, on the device's clock", type="date")
    count = marks | {"y": list(range(1, len(times) + 1)), "mode": "lines+markers", "name": "Faults so far"}
    count["line"] = {"color": theme.ORANGE, "shape": "hv"}
    drawn = [
        Chart(
            "How often it comes back",
            "The steeper the steps, the more often. Click a fault to open it.",
            figure([count], 240, xaxis=when, yaxis=axis("Faults so far", rangemode="tozero"), showlegend=False),
        )
    ]
    if any(one.peak for one in run.occurrences):
        peaks = marks | {"y": [one.peak for one in run.occurrences], "mode": "markers", "name": "Peak current"}
        drawn.append(
            Chart(
                "How strong each one was",
                "A rising current means that the damage is growing.",
                figure([peaks], 240, xaxis=when, yaxis=axis("Peak current (A)", rangemode="tozero"), showlegend=False),
            )
        )
    return drawn
