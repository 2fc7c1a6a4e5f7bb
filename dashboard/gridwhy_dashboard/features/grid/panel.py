"""A generator run's decision, open to questions. `source` is a stored decision's id, or SIMULATOR."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.grid.detect import Detection, detect_as_paper
from gridwhy.grid.moment import explain_moment, telling_moment
from gridwhy.grid.rulebooks import paper_attributes
from gridwhy.grid.runs import Run
from gridwhy.grid.wording import amount
from gridwhy.outcome import Outcome
from gridwhy.rules.model import RuleModel
from gridwhy.workspace import grid_runs
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.evidence.panel import reset
from gridwhy_dashboard.features.grid.figures import Span, judged_span, timeline, topology
from gridwhy_dashboard.features.grid.scenario import read_scenario
from gridwhy_dashboard.features.grid.story import chosen_moment, edited_outcome, question
from gridwhy_dashboard.features.oscillations import panel as swing_panel
from gridwhy_dashboard.features.oscillations import story as swing_story
from gridwhy_dashboard.features.rules.decision import RESET, what_if_controls
from gridwhy_dashboard.features.rules.story import WHAT_IF
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import link, number_field, select, slider
from gridwhy_dashboard.ui.layout import badge, card, columns, facts, note, notice, row, stack, term
from gridwhy_dashboard.ui.query import typed_number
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


@lru_cache(maxsize=2)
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


def what_if_outcome(view: View, detection: Detection) -> Outcome | None:
    with suppress(GridwhyError):  # the part of the page that holds the wrong value says so
        if view.prefixed(WHAT_IF):
            return edited_outcome(detection, question(detection, view))
        if detection.survey:
            return swing_story.what_if(detection.survey, view)[0]
    return None


@region
def opening(view: View, decision_id: str) -> Any:
    edited = what_if_outcome(view, detection_of(view, decision_id))
    return recorded_verdict(view, decision_id, way_back(edited), what_if=edited)


def way_back(edited: Outcome | None) -> Any:
    return row(link("Back to the real verdict", None, RESET | reset(), look="small")) if edited else None


@region
def swings(view: View, source: str) -> Any:
    survey = detection_of(view, source).survey
    return swing_panel.explanation(view, survey) if survey and survey.oscillations else None


def explanation(view: View, source: str) -> list[Any]:
    beside = stack(grid_map(view, source), moment_picker(view, source))
    pictures = card(
        moment_words(view, source),
        columns(trajectories(view, source), beside, widths="1fr 224px"),
        title="Lost power" if detection_of(view, source).oscillations else None,
    )
    detection = detection_of(view, source)
    rings = swing_panel.ring_downs(detection.survey) if detection.survey and not detection.oscillations else None
    return [swings(view, source), pictures, trace(view, source), alarm_table(detection), rings]


@region
def moment_words(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    moment = explain_moment(detection, *chosen_moment(detection, view))
    return html.P([moment.sentence, " ", html.Strong(moment.change)], role="status", className="moment-words")


@region
def trajectories(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    zoom, time = _zoom(view), detection.run.time
    whole = link("Show the start-up too", zoom=f"{time[0]},{time[-1]}")
    back = link("Back to the judged stretch", zoom=None)
    generator, moment = _drawn_moment(detection, view)
    start, end = zoom or judged_span(detection)
    reach = (end - start) / 6
    closer = link(
        "Zoom in on this moment", zoom=f"{max(moment - reach, time[0]):.10g},{min(moment + reach, time[-1]):.10g}"
    )
    return [chart(timeline(detection, generator, moment, zoom)), note(closer, " · ", back if zoom else whole)]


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
    return [
        row(
            select("generator", "Generator", names, generator, also=RESET | {"t": time}, width=104),
            number_field("t", "Moment", f"{round(time, 4):.14g}", unit="s", also=RESET, lazy=True, width=104),
        ),
        slider(
            "t",
            "Step through time",
            time,
            round(start, 2),
            round(end, 2),
            step,
            also=RESET | {"generator": generator},
            bare=True,
        ),
    ]


@region
def trace(view: View, source: str) -> Any:
    detection = detection_of(view, source)
    try:
        asked = question(detection, view)
        moment, story = asked.moment, asked.story()
    except GridwhyError:  # `moment_words` says what is wrong
        return None
    if asked.case is None or story is None:
        return None
    edited = [html.Strong(moment.sentence), " ", moment.change]
    reads = (
        [term("mismatch"), " and ", term("swing")] if detection.scored[0].mismatch is not None else ["angle and speed"]
    )
    return card(
        what_if_controls(view, moment.model, asked.case),
        notice([badge("What-if: edited input", "info"), " ", *edited]) if story.edits else None,
        charts(*story.why[:2], *story.signals, *story.why[2:]),
        facts(story.facts),
        title=f"Why: {moment.generator} at {detection.run.at(moment.time, 2)}",
        lead=html.Span(
            ["A ", term("belief rule base"), " reads its ", *reads, ". Change either, and the trace follows."]
        ),
    )


def alarm_table(detection: Detection) -> Any:
    if not detection.alarms:
        return None

    def seconds(time: float | None, otherwise: str) -> str:
        return otherwise if time is None else detection.run.at(time, 2)

    rows = [
        [
            link(alarm.generator, None, RESET, generator=alarm.generator, t=alarm.time),
            seconds(alarm.time, ""),
            seconds(alarm.cleared, "still up"),
            *(
                []
                if alarm.size is None
                else [seconds(alarm.onset, "from the start"), amount(alarm.size), f"{alarm.sigmas:.0f}"]
            ),
        ]
        for alarm in detection.alarms
    ]
    headings = [
        "Generator",
        "Raised",
        "Cleared",
        "Estimated onset",
        f"Median mismatch ({detection.power_unit})",
        "Median mismatch (σ)",
    ]
    return card(table(headings[: len(rows[0])], rows, label="Alarms", numeric=range(1, 6)), title="Alarms")
