"""/grid: generator faults, in a simulated scenario or in the user's own runs."""

from typing import Any

import dash
from dash import html

from gridwhy.files.export import table_bytes
from gridwhy.grid.runs import run_table
from gridwhy.grid.simulation import GENERATORS, Scenario, simulate
from gridwhy.grid.wording import listing
from gridwhy.workspace import grid_runs
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.kinds.grid import BASELINE
from gridwhy_dashboard.features.decisions.handover import report_link
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.grid.panel import DETECTORS, SIMULATOR, detection_of, explanation
from gridwhy_dashboard.features.grid.runs import baseline_card, job_report, only_decision, runs_card
from gridwhy_dashboard.features.grid.scenario import AFRESH, read_scenario, scenario_controls
from gridwhy_dashboard.ui.controls import button, download_link, link, segments
from gridwhy_dashboard.ui.jobs import demo_panel, job_panel, shows
from gridwhy_dashboard.ui.layout import card, columns, empty, heading, note, row, stack, verdict
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

_SOURCES = {SIMULATOR: "Simulator", "runs": "Your runs"}
_OTHER_DETECTOR: dict[str, Any] = {"generator": None, "if.*": None}  # the time and the zoom stay


@region
def layout(view: View) -> Any:
    return [heading("Generator faults", "Which generator is faulty, since when, and why.", switches(view)), body(view)]


def _source(view: View) -> str:
    return view.choice("source", _SOURCES, "runs" if view.text("decision") else SIMULATOR)


@region
def switches(view: View) -> Any:
    detector = view.choice("detector", DETECTORS)
    return row(
        segments("source", _SOURCES, _source(view), label="Where the run comes from", **AFRESH),
        segments("detector", DETECTORS, detector, label="Detector", **_OTHER_DETECTOR),
    )


@region
def body(view: View) -> Any:
    if waiting := demo_panel(view, "locator", "baseline", "paper"):
        return waiting
    if _source(view) == SIMULATOR:
        return columns(stack(scenario_controls(view), hand_over()), result(view, SIMULATOR), widths="284px 1fr")
    return columns(
        stack(baseline_card(view), runs_card(view)), stack(job_report(view), chosen_run(view)), widths="284px 1fr"
    )


@region
def chosen_run(view: View) -> Any:
    if decision_id := view.text("decision") or only_decision(view):
        return result(view, decision_id)
    if view.text("job"):
        return None
    return empty(
        "Locate faults in your own generators",
        html.P(
            "First calibrate on a few healthy runs, then upload the runs to judge. No machine constants are needed."
        ),
        note(
            "A run is a CSV or xlsx table: time in seconds, then NAME_angle, NAME_speed and NAME_power for each "
            "generator, and NAME_control and NAME_setpoint where you log them. Any steady rate and any units will do."
        ),
        download_link("Download a simulated example", simulated_run),
    )


@region
def result(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    as_paper = view.choice("detector", DETECTORS) == "paper"
    if source == SIMULATOR:
        about = row(note(_truth(read_scenario(view))))
    else:
        stored = view.workspace.decisions.get(source)
        against = f", against {own.title}" if (own := stored.versions.get(BASELINE)) and not as_paper else ""
        hand_on = (
            []
            if as_paper
            else [link("Review or replay", f"/decisions/{source}", look="small"), report_link(source, "small")]
        )
        about = row(*hand_on, note(stored.name + against))
    others = other_detectors(view) if as_paper and len(detection.scored) < len(GENERATORS) else None
    unrecorded = as_paper or source == SIMULATOR
    opening = verdict(detection.outcome, about, others) if unrecorded else recorded_verdict(view, source, about)
    return [opening, *explanation(view, source)]


def _truth(scenario: Scenario) -> str:
    if not scenario.faulty:
        return "In truth, every generator is healthy."
    return f"In truth, an {scenario.fault} fault begins on {listing(scenario.faulty)} at {scenario.onset:g} s."


@region
def other_detectors(view: View) -> Any:
    key = grid_runs.train_paper_detectors.given().key
    if view.job(key).status not in ("unknown", "done"):
        return job_panel(view, key, "Training the other nine detectors")
    if len(grid_runs.paper_detectors(view.workspace)) < len(GENERATORS):
        return row(button("Train one for each of the other generators", train_detectors, look="small"))
    return None


@shows(grid_runs.train_paper_detectors)
def _address(job: Job) -> Go:
    return go("/grid", detector="paper")


@action
def train_detectors(view: View, fields: Query) -> None:
    view.workspace.jobs.submit(grid_runs.train_paper_detectors.given(), again=True)


def hand_over() -> Any:
    return card(
        row(
            button("Record and report", record, look="small"),
            download_link("Download the run", simulated_run, look="small"),
        ),
        note("A simulated run enters the log only if you record it. The locator's verdict is the one recorded."),
    )


@action
def record(view: View, fields: Query) -> Go:
    return go(f"/decisions/{grid_runs.record_simulated(view.workspace, read_scenario(view))}")


@download("grid-simulated_run")
def simulated_run(view: View) -> File:
    scenario = read_scenario(view)
    return File(f"simulated-{scenario.fault}-{scenario.seed}.csv", table_bytes(run_table(simulate(scenario))))


dash.register_page(__name__, path="/grid", name="Generators", order=20)
