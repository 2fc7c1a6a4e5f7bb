"""The large numbers, what needs attention, and the events over time."""

from typing import Any

from dash import html

from gridwhy.words import capital, counted
from gridwhy.workspace.findings import Finding, Findings
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.choice import SERIOUS
from gridwhy.workspace.inbox.events import Event, Events, clock
from gridwhy.workspace.inbox.records import Inbox, Selection
from gridwhy.workspace.inbox.wording import event_headline
from gridwhy.workspace.trends.counts import Trends
from gridwhy.workspace.trends.headlines import Headlines
from gridwhy.workspace.trends.periods import Period
from gridwhy_dashboard.features.inbox.events import gravity_badge
from gridwhy_dashboard.features.trends.story import left_out
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.controls import address, link
from gridwhy_dashboard.ui.figure import Chart, axis, figure
from gridwhy_dashboard.ui.layout import Tone, badge, card, headline, headlines, note, row, simulated_badge, status_badge

_MOST_EVENTS = 4
_PERIOD_NAMES = {"week": "%d %b %Y", "month": "%b %Y", "year": "%Y"}
_SERIES = {"Faults": (("serious", "fault"), theme.FAULT), "Other events": (("none", "unclear"), theme.NEUTRAL)}


def numbers(lines: Headlines, runs: Findings) -> html.Dl:
    """Each opens the list that it counts."""
    events = f"of {counted(lines.events, 'event')} {lines.period.words}"
    serious, recurring = {"serious": 1, "show": "open"}, {"recurring": 1, "show": "open"}
    of_lines = [
        _number(lines.faults, "Line faults", events, "plain", {"each": 1, "fault": "any", **lines.period.query}),
        _number(lines.serious, "Call for action", "serious, and not yet signed off", "fault", serious),
        _number(lines.recurring, "Recurring faults", "the same feeder, again and again", "fault", recurring),
        _number(lines.waiting, "Events to review", "where gridwhy is not sure", "warning", {"show": "review"}),
    ]
    judged, own = f"not yet reviewed, of {counted(runs.runs, 'run')} judged", {"source": "runs"}
    of_runs = [
        _number(runs.faulty, "Generator findings", judged, "fault", own, "/grid"),
        _number(runs.waiting, "Runs to review", "where gridwhy is not sure", "warning", own, "/grid"),
    ]
    return headlines(*(of_lines if lines.events or not runs.runs else ()), *(of_runs if runs.runs else ()))


def _number(count: int, name: str, remark: str, tone: Tone, values: dict[str, Any], path: str = "/lines") -> html.Div:
    return headline(f"{count:,}", name, remark, tone=tone if count else "plain", href=address(path, values))


def attention_card(workspace: Workspace, lines: Headlines, runs: Findings) -> html.Section:
    events = [event for event in lines.pressing if event.severity >= SERIOUS or event.recurring or event.doubtful]
    items = [_event(workspace, event) for event in events[:_MOST_EVENTS]] + [_finding(one) for one in runs.pressing]
    rest = [link(f"{counted(lines.waiting, 'event')} to review", "/lines", show="review")] if lines.waiting else []
    if lines.growing:
        rest.append(link(f"{counted(len(lines.growing), 'breaker')} getting slower", "/trends"))
    if not lines.demo and (unread := Inbox(workspace).count(Selection(state="attention"))):
        rest.append(link(f"{counted(unread, 'record')} with no verdict", "/lines", state="attention"))
    calm = None if items or rest else html.P("Nothing does. Whatever was serious or in doubt has been reviewed.")
    every = link("All events", "/lines", look="small") if lines.events else None
    return card(
        html.Ul(items, className="pressing") if items else calm,
        row(*rest) if rest else None,
        title="What needs attention",
        tools=[simulated_badge(lines.demo), every],
    )


def _event(workspace: Workspace, event: Event) -> html.Li:
    stored = workspace.decisions.get(Inbox(workspace).get(event.lead).analysis or "")
    target = {"run": event.id} if event.recurring else {"record": event.lead}
    advice = Events(workspace).recurrence(event).advice if event.recurring else stored.outcome.advice
    place = " · ".join(filter(None, (event.station or stored.name, event.feeder, clock(event.moment)[:-3])))
    marks = [status_badge("review") if event.doubtful else None]
    marks.append(simulated_badge(stored.outcome.simulated and Inbox(workspace).has_own))
    return _item(gravity_badge(event), link(event_headline(workspace, event), "/lines", target), place, marks, advice)


def _finding(finding: Finding) -> html.Li:
    stored, outcome = finding.decision, finding.decision.outcome
    marks = [status_badge("review") if outcome.reasons else None, simulated_badge(outcome.simulated)]
    named = link(capital(outcome.headline), f"/decisions/{stored.id}")
    return _item(badge("Generators", "fault" if finding.fault else "plain"), named, stored.name, marks, outcome.advice)


def _item(gravity: html.Span, named: html.A, place: str, marks: list[Any], advice: str) -> html.Li:
    return html.Li([html.Div(gravity), html.Div([row(named, note(place), *marks), html.P(advice)])])


def events_chart(workspace: Workspace, demo: bool) -> Chart | None:
    trends = Trends(workspace, Period(), demo)
    step, counts = trends.over_time()
    if not counts:
        return None
    names = [f"{period.first:{_PERIOD_NAMES[step]}}".lstrip("0") for period in counts]
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": names,
            "y": [sum(found[sort] for sort in sorts) for found in counts.values()],
            "marker": {"color": colour},
        }
        for name, (sorts, colour) in _SERIES.items()
    ]
    drawn = figure(traces, 250, xaxis=axis("Week from" if step == "week" else capital(step)), yaxis=axis("Events"))
    how = "A fault that several devices recorded counts once."
    how += " These are simulated." * demo + left_out(trends.undated())
    return Chart(f"Events each {step}", how, drawn)
