"""/grid: generator faults, in a simulated scenario or in the user's own runs."""

from typing import Any

import dash
from dash import html

from gridwhy.files.export import table_bytes
from gridwhy.grid.detect import Detection
from gridwhy.grid.runs import run_table
from gridwhy.grid.simulation import GENERATORS, Scenario, mean_fault, simulate
from gridwhy.grid.wording import listing
from gridwhy.workspace import grid_runs
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.kinds import oscillations
from gridwhy.workspace.kinds.grid import BASELINE
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.decisions.handover import report_link
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.grid.panel import (
    DETECTORS,
    SIMULATOR,
    asked_verdict,
    detection_of,
    explanation,
    measures,
    way_back,
)
from gridwhy_dashboard.features.grid.runs import baseline_card, job_report, only_decision, runs_card
from gridwhy_dashboard.features.grid.scenario import AFRESH, SCENARIOS, read_scenario, scenario_controls
from gridwhy_dashboard.features.oscillations import panel as swing_panel
from gridwhy_dashboard.features.oscillations.story import advice_on, what_if
from gridwhy_dashboard.ui.controls import button, download_link, link, segments
from gridwhy_dashboard.ui.jobs import demo_panel, job_panel, shows
from gridwhy_dashboard.ui.layout import card, columns, empty, heading, note, row, stack, term, verdict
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
        controls = html.Div([scenario_controls(view), hand_over()], className="stack scenario")
        return columns(controls, result(view, SIMULATOR), widths="284px 1fr")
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
        "Find faults in your own generators",
        html.P(
            [
                "Upload a ",
                term("PMU"),
                " export to find oscillations and their source. To find lost power too, first "
                "calibrate on a few healthy runs. No machine constants are needed.",
            ]
        ),
        note(
            "An export holds time, and each generator's voltage and current phasors, or its P and Q, with frequency: "
            "in one table, or in several files or a zip. A simulator's run holds time, then NAME_angle, NAME_speed "
            "and NAME_power for each generator."
        ),
        download_link("Download a simulated example", simulated_run),
    )


@region
def result(view: View, source: str) -> Any:
    if source != SIMULATOR and view.workspace.decisions.get(source).kind == oscillations.KIND.id:
        return searched(view, source)
    return [opening(view, source), *explanation(view, source), measures(view, source)]


@region
def searched(view: View, decision_id: str) -> Any:
    survey = view.workspace.decisions.case(decision_id).decision
    edited = what_if(survey, view)[0]
    unchecked = note("Lost power was not looked for. For that, calibrate on healthy exports of this grid.")
    more = _handing_on(view, decision_id), unchecked, way_back(edited)
    advice = advice_on(survey, edited=bool(edited))
    return [
        recorded_verdict(view, decision_id, *more, advice=advice, what_if=edited),
        *swing_panel.explanation(view, survey),
        *swing_panel.folds(view, survey),
    ]


def _handing_on(view: View, decision_id: str) -> Any:
    stored = view.workspace.decisions.get(decision_id)
    against = f", against {own.title}" if (own := stored.versions.get(BASELINE)) else ""
    review = link("Review or replay", f"/decisions/{decision_id}", look="small")
    return row(review, report_link(decision_id, "small"), note(stored.name + against))


@region
def opening(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    (edited, advice), as_paper = asked_verdict(view, detection), view.choice("detector", DETECTORS) == "paper"
    if source != SIMULATOR and not as_paper:
        return recorded_verdict(
            view, source, _handing_on(view, source), way_back(edited), advice=advice, what_if=edited
        )
    about = _truth(read_scenario(view), detection) if source == SIMULATOR else view.workspace.decisions.get(source).name
    others = other_detectors(view) if as_paper and len(detection.scored) < len(GENERATORS) else None
    return verdict(
        edited or detection.outcome, row(note(about)), others, way_back(edited), advice=advice, edited=bool(edited)
    )


def _truth(scenario: Scenario, detection: Detection) -> str:
    if not scenario.faulty:
        return "What was simulated: every generator is healthy."
    what = SCENARIOS[scenario.fault][1].format(scenario.frequency)
    said = f"What was simulated: {what} begins on {listing(scenario.faulty)} at {scenario.onset:g} s."
    missed = [name for name in scenario.faulty if name not in {alarm.generator for alarm in detection.alarms}]
    if not missed or detection.oscillations or detection.misfit or detection.survey is None:
        return said
    if scenario.fault == "oscillation":
        return f"{said} It is too small, or too brief, to stand out."
    name = missed[0]
    scale = detection.power_scales[name]
    size, least = scale.said(mean_fault(scenario, name)), scale.said(detection.scores_of(name).least_fault or 0)
    return f"{said} It averages {size} on {name}, and this run could have shown one of about {least} or more there."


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


@action(Role.REVIEWER)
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


@action(Role.REVIEWER)
def record(view: View, fields: Query) -> Go:
    return go(f"/decisions/{grid_runs.record_simulated(view.workspace, read_scenario(view))}")


@download("grid-simulated_run", Role.VIEWER)
def simulated_run(view: View) -> File:
    scenario = read_scenario(view)
    return File(f"simulated-{scenario.fault}-{scenario.seed}.csv", table_bytes(run_table(simulate(scenario))))


dash.register_page(__name__, path="/grid", name="Generators", order=20)
