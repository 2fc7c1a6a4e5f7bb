"""/: one generator fault and one line fault, explained."""

from typing import Any

import dash
from dash import html

from gridwhy.workspace import demo
from gridwhy_dashboard.features import tour
from gridwhy_dashboard.features.tour import generator_case, line_case
from gridwhy_dashboard.report.telling import tell
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.figure import Chart
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import columns, heading, notice, row, simulated_badge, stack, term, verdict
from gridwhy_dashboard.ui.story import Story
from gridwhy_dashboard.ui.view import View, region

_NEXT: tuple[tuple[str, dict[str, str], str, str], ...] = (
    (
        "/grid",
        {"source": "runs"},
        "Locate faults in your generators",
        "Calibrate on a few healthy runs, then upload the rest.",
    ),
    (
        "/lines",
        {},
        "Read your relay records",
        "Import a folder. No training is needed, and the worst come first.",
    ),
    ("/rules", {}, "Put the expert in charge", "Edit a rule, and see at once which cases it fixes and breaks."),
    ("/validation", {}, "Check the evidence", "Where each model errs, and which of the papers' claims hold."),
)


@region
def layout(view: View) -> Any:
    if view.text("tour"):
        return tour.layout(view)
    ways = [
        html.Div([html.H3(link(title, path, values)), html.P(text, className="note")], className="card")
        for path, values, title, text in _NEXT
    ]
    return [
        heading(
            "Why did the system decide that?",
            "Simulated faults, each with its verdict, its reason, and what would change it.",
            link("Take the five-minute tour", "/", look="primary", tour=1),
        ),
        relay_record(view),
        html.Div([generator_fault(view), line_fault(view)], className="showcase"),
        columns(*ways),
    ]


@region
def relay_record(view: View) -> Any:
    if waiting := demo_panel(view, demo.EVENTS):
        return waiting
    stored = view.workspace.decisions.get(demo.told_event(view.workspace))
    return notice(
        row(
            html.Span([html.Strong("From a relay's record, with no training: "), stored.outcome.sentence]),
            simulated_badge(),
            link("See why", f"/decisions/{stored.id}", look="small"),
        )
    )


@region
def generator_fault(view: View) -> Any:
    if waiting := demo_panel(view, "locator"):
        return waiting
    story = tell(generator_case(view))
    method = ["Generator fault, judged by a ", term("belief rule base")]
    forced = link("See a forced oscillation", "/grid", look="button", fault="oscillation")
    onward = row(link("Explore this run", "/grid", look="button"), forced)
    return _example(method, story, [story.signals[0], story.why[0]], onward)


@region
def line_fault(view: View) -> Any:
    if waiting := demo_panel(view, "lines"):
        return waiting
    decision_id, case = line_case(view)
    story = tell(case)
    method = ["Line fault, judged by fusing ", term("source", "several sources")]
    onward = link("Explore this record", f"/decisions/{decision_id}", look="button")
    return _example(method, story, [story.signals[0], story.why[1]], onward)


def _example(method: list[Any], story: Story, drawn: list[Chart], onward: Any) -> Any:
    change = html.P([html.Strong("What would change it. "), story.change])
    return [html.P(method, className="kicker"), verdict(story.outcome, change, stack(*map(chart, drawn)), row(onward))]


dash.register_page(__name__, path="/", name="Overview", order=10)
