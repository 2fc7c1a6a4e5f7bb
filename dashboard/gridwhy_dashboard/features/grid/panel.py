"""A generator run's decision, open to questions. `source` is a stored decision's id, or SIMULATOR."""

from contextlib import suppress
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.grid.detect import Detection, detect_as_paper
from gridwhy.grid.moment import telling_moment
from gridwhy.grid.rulebooks import paper_attributes
from gridwhy.grid.runs import Run
from gridwhy.grid.scores import Alarm
from gridwhy.grid.wording import gap
from gridwhy.outcome import Outcome
from gridwhy.rules.model import RuleModel
from gridwhy.workspace import grid_runs
from gridwhy.workspace.store.opened import kept_with
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.evidence.panel import reset
from gridwhy_dashboard.features.grid.figures import Span, gap_chart, judged_span, timeline, topology
from gridwhy_dashboard.features.grid.question import chosen_moment, edited_verdict, question
from gridwhy_dashboard.features.grid.scenario import read_scenario
from gridwhy_dashboard.features.grid.why import moment_workings, why_card
from gridwhy_dashboard.features.oscillations import panel as swing_panel
from gridwhy_dashboard.features.oscillations import story as swing_story
from gridwhy_dashboard.features.rules.decision import RESET, WORKINGS
from gridwhy_dashboard.features.rules.story import WHAT_IF
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link, number_field, select, slider
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.layout import card, columns, note, row
from gridwhy_dashboard.ui.query import typed_number
from gridwhy_dashboard.ui.story import Advice
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region

SIMULATOR = "simulator"
DETECTORS = {"locator": "Fault locator", "paper": "The paper's detector"}


def detection_of(view: View, source: str) -> Detection:
    workspace = view.workspace
    case = (
        grid_runs.simulated_case(workspace, read_scenario(view))
        if source == SIMULATOR
        else workspace.decisions.case(source)
    )
    if case.kind != "grid":
        raise GridwhyError("That decision is not about a generator run. Open it from the log.")
    if view.path != "/grid" or view.choice("detector", DETECTORS) == "locator":
        return case.decision
    view.job(grid_runs.train_paper_detectors.given().key)
    return as_paper(case.input, grid_runs.paper_detectors(workspace))


@kept_with
def as_paper(run: Run, models: tuple[RuleModel, ...]) -> Detection:
    wanted = {paper_attributes(name)[0] for name in run.names}
    if run.from_pmus or not (own := [model for model in models if model.base.attributes[0].name in wanted]):
        raise GridwhyError(
            "The paper's detector knows only the simulator's G1 to G10. Use the fault locator on this run."
        )
    return detect_as_paper(run, own)


@region
def panel(view: View, decision_id: str) -> Any:
    return [opening(view, decision_id), *explanation(view, decision_id)]


def asked_verdict(view: View, detection: Detection) -> tuple[Outcome | None, Advice]:
    """The outcome of the address's what-if, if it has one; and the advice on whichever is shown."""
    with suppress(GridwhyError):  # the part of the page that holds the wrong value says so
        if view.prefixed(WHAT_IF) and (edited := edited_verdict(detection, question(detection, view))):
            return edited
        if detection.survey and (trusted := swing_story.what_if(detection.survey, view)[0]):
            return trusted, swing_story.advice_on(detection, edited=True)
    return None, swing_story.advice_on(detection)


@region
def opening(view: View, decision_id: str) -> Any:
    edited, advice = asked_verdict(view, detection_of(view, decision_id))
    return recorded_verdict(view, decision_id, way_back(edited), advice=advice, what_if=edited)


def way_back(edited: Outcome | None) -> Any:
    return row(link("Back to the real verdict", None, RESET | reset(), look="small")) if edited else None


@region
def swings(view: View, source: str) -> Any:
    survey = detection_of(view, source).survey
    return swing_panel.explanation(view, survey) if survey and survey.oscillations else None


def explanation(view: View, source: str) -> list[Any]:
    """The pictures of what was found. Where that is only an oscillation, the search for lost power is folded."""
    return [swings(view, source), *([] if _only_swings(detection_of(view, source)) else _lost_power(view, source))]


def _only_swings(detection: Detection) -> bool:
    return bool(detection.oscillations) and not detection.alarms


def _lost_power(view: View, source: str) -> list[Any]:
    return [card(gaps(view, source), moment_picker(view, source)), why(view, source)]


@region
def measures(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    survey, swung = detection.survey, []
    if survey:
        swung = swing_panel.folds(view, survey) if survey.oscillations else [swing_panel.ring_downs(view, survey)]
    if _only_swings(detection):
        lead = "No generator raised that alarm."
        swung.append(fold(view, "power", "The search for lost power", lambda: _lost_power(view, source), lead=lead))

    def signals() -> list[Any]:
        return [columns(trajectories(view, source), grid_map(view, source), widths="1fr 224px"), alarm_table(detection)]

    return [
        *swung,
        fold(view, "signals", "Every generator's signals and alarms", signals),
        fold(view, "workings", WORKINGS, lambda: workings(view, source)),
    ]


@region
def why(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    return why_card(view, detection, question(detection, view))


@region
def workings(view: View, source: str) -> Any:
    return moment_workings(question(detection_of(view, source), view))


@region
def gaps(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    return chart(gap_chart(detection, *_drawn_moment(detection, view), _zoom(view)))


@region
def trajectories(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    return chart(timeline(detection, *_drawn_moment(detection, view), _zoom(view)))


def _drawn_moment(detection: Detection, view: View) -> tuple[str, float]:
    """The charts and the picker outlive a wrong address, since they are the way to another moment."""
    try:
        return chosen_moment(detection, view)
    except GridwhyError:
        return telling_moment(detection)


def _zoom(view: View) -> Span | None:
    if not (typed := view.text("zoom")):
        return None
    ends = sorted(typed_number(end, "Zoom") for end in typed.split(","))
    return (ends[0], ends[-1]) if ends[0] < ends[-1] else None


@region
def grid_map(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    return chart(topology(detection, *_drawn_moment(detection, view)))


@region
def moment_picker(view: View, source: str) -> Any:
    """The keyboard's way to what a click on the charts does."""
    detection = detection_of(view, source)
    generator, time = _drawn_moment(detection, view)
    start, end = _zoom(view) or judged_span(detection)
    step = max(float(f"{(end - start) / 200:.0e}"), round(1 / detection.run.rate, 4))
    names = [one.generator for one in detection.scored]
    first, last, reach = detection.run.time[0], detection.run.time[-1], (end - start) / 6
    closer = link("Zoom in on this moment", zoom=f"{max(time - reach, first):.10g},{min(time + reach, last):.10g}")
    wider = (
        link("Back to the judged stretch", zoom=None)
        if _zoom(view)
        else link("Show the start-up too", zoom=f"{first},{last}")
    )
    stepping = {"also": RESET | {"generator": generator}, "bare": True, "width": 220}
    controls = [
        select("generator", "Generator", names, generator, also=RESET | {"t": time}, width=120),
        number_field("t", "Moment", f"{round(time, 4):.14g}", unit="s", also=RESET, lazy=True, width=104),
        slider("t", "Step through time", time, round(start, 2), round(end, 2), step, **stepping),
        note(closer, " · ", wider),
    ]
    return html.Div(controls, className="row", style={"alignItems": "flex-end"})


def alarm_table(detection: Detection) -> Any:
    if not detection.alarms:
        return None
    run = detection.run

    def seconds(time: float | None, otherwise: str) -> str:
        return otherwise if time is None else run.at(time, 2)

    def sizes(alarm: Alarm) -> list[str]:
        if alarm.size is None:
            return []
        size = gap(run, detection.power_unit, alarm.generator, alarm.size)
        return [seconds(alarm.onset, "from the start"), size, f"{alarm.sigmas:.0f}"]

    rows = [
        [
            link(alarm.generator, None, RESET, generator=alarm.generator, t=alarm.time),
            seconds(alarm.time, ""),
            seconds(alarm.cleared, "still up"),
            *sizes(alarm),
        ]
        for alarm in detection.alarms
    ]
    headings = ["Generator", "Alarm raised", "Cleared", "Fault began", "Output, typically", "Times its healthy scatter"]
    return table(headings[: len(rows[0])], rows, label="Alarms", numeric=range(1, 6))
