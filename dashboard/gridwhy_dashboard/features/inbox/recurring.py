"""A recurring fault: the early warning, with its trend."""

from collections import Counter
from typing import Any

from gridwhy.analysis.recurrence import Level, Recurrence
from gridwhy.errors import GridwhyError
from gridwhy.words import capital, listed
from gridwhy.workspace.inbox.events import Events, clock
from gridwhy.workspace.inbox.records import Inbox
from gridwhy_dashboard.features.inbox.events import events_table
from gridwhy_dashboard.report.telling import on_record
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.figure import Chart, axis, figure
from gridwhy_dashboard.ui.layout import badge, card, heading, simulated_badge, verdict_block
from gridwhy_dashboard.ui.table import paging
from gridwhy_dashboard.ui.view import View, region

_ROWS = 15
_LOOKS = {
    "confirmed": "a person has confirmed {}",
    "accepted": "gridwhy is confident of {}",
    "review": "{} must still be reviewed",
    "overridden": "a person has overridden {}",
}


@region
def run_page(view: View, run_id: str) -> Any:
    events = Events(view.workspace)
    event = events.get(run_id)
    if not event.recurring:
        raise GridwhyError("That is no recurring fault. Choose one from the list.")
    run = events.recurrence(event)
    marks = [
        badge(capital(run.level.words), "fault" if run.level >= Level.URGENT else "plain"),
        badge(capital(run.trend)) if run.trend else None,
        simulated_badge(Inbox(view.workspace).get(event.lead).simulated),
    ]
    title, sure = event.verdict.partition(":")[0], _sureness(view, run)
    faults = [*run.occurrences, *filter(None, [run.failure])][::-1]
    start, pager = paging(view, len(faults), _ROWS, "faults")
    rows = events_table(view, [events.get(one.record) for one in faults[start : start + _ROWS]])
    place = " · ".join(filter(None, (run.station, run.bay)))
    return [
        heading("Recurring fault", place, link("Inbox", run=None, faults=None, look="button")),
        verdict_block(title, marks, run.sentence, sure=sure, action=run.advice, fault=True),
        card(charts(*trend_charts(run))),
        card(rows, pager if len(faults) > _ROWS else None, title="Its faults, the latest first"),
    ]


def _sureness(view: View, run: Recurrence[str]) -> str:
    """How the verdicts on its faults stand."""
    workspace, looks = view.workspace, Counter[str]()
    for item in Inbox(workspace).held(one.record for one in run.occurrences).values():
        stored = workspace.decisions.get(item.analysis or "")
        looks[on_record(workspace, stored).look] += 1
    said = [words.format(looks[look]) for look, words in _LOOKS.items() if looks[look]]
    return f"Of the {looks.total()} faults, {listed(said)}. That they share one cause is likely, but not proven."


def trend_charts(run: Recurrence[str]) -> list[Chart]:
    times = [clock(one.moment) for one in run.occurrences]
    clicks = {"click": [{"record": one.record, "run": None} for one in run.occurrences]}
    marks = {"x": times, "meta": clicks, "marker": {"color": theme.FAULT, "size": 9}, "line": {"color": theme.FAULT}}
    when = axis("Time, on the device's clock", type="date")
    count = marks | {"y": list(range(1, len(times) + 1)), "mode": "lines+markers", "name": "Faults so far"}
    count["line"] = {"color": theme.FAULT, "shape": "hv"}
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
