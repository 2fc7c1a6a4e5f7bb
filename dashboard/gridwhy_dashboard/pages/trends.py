"""/trends: the events counted by week, feeder, type and cause; breaker times; how often people overrule a verdict."""

from typing import Any

import dash

from gridwhy.workspace import demo
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.trends.counts import Trends
from gridwhy_dashboard.features.trends import figures, panels, story
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import card, empty, heading, note
from gridwhy_dashboard.ui.view import View, region

_MOST_FEEDERS = 10


@region
def layout(view: View) -> Any:
    view.follow("changes")
    events = Events(view.workspace)
    if events.demo and (waiting := demo_panel(view, demo.EVENTS)):
        return [heading("Trends"), *waiting]
    if not events.listed(limit=1):
        what = note("Once relay records are analysed, their events are counted here by week, feeder, type and cause.")
        return [
            heading("Trends"),
            empty("No event to count yet", what, link("Import records", "/lines", look="button")),
        ]
    with view.workspace.database.snapshot():
        return _page(view)


def _page(view: View) -> list[Any]:
    key, period = panels.chosen_period(view)
    trends = Trends(view.workspace, period)
    totals, feeders, undated = trends.totals(), trends.feeders(_MOST_FEEDERS), trends.undated()
    breakers, said, (types, causes) = trends.breakers(), trends.overruled(), trends.types_and_causes()
    drawn = [
        figures.over_time(*trends.over_time(), undated),
        figures.worst_feeders(period, feeders),
        figures.by_type(period, types),
        figures.by_cause(period, causes),
    ]
    drawn = [bars for bars in drawn if bars.bars]
    nothing = empty("No event in this period", link("Show all time", "/trends", period="all", look="button"))
    return [
        heading("Trends", story.opening(period, totals, feeders, breakers)),
        panels.simulated_notice(trends),
        panels.period_picker(view, key),
        panels.numbers(period, totals, breakers, said),
        card(charts(*(bars.chart() for bars in drawn)) if drawn else nothing, panels.undated_note(period, undated)),
        panels.breakers_card(view, trends, breakers),
        panels.reviews_card(view, trends, said),
        fold(view, "tables", "The same counts as tables", lambda: panels.as_tables(drawn)) if drawn else None,
    ]


dash.register_page(__name__, path="/trends", name="Trends", order=35)
