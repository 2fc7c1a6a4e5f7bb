"""The demo's line fault and its generator fault, in plain words and one picture each."""

from typing import Any

import numpy as np
from dash import html

from gridwhy.arrays import Array
from gridwhy.records.recording import Recording
from gridwhy.workspace import demo
from gridwhy.workspace.kinds.records import unpack_record
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.records.lanes import PHASE_COLOURS
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.figure import Chart, axis, figure, upright
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import row
from gridwhy_dashboard.ui.story import Advice
from gridwhy_dashboard.ui.view import View, region

_HEIGHT = 200
_AROUND_MS = 60  # of the record, on either side of the fault


@region
def line_fault(view: View) -> Any:
    if waiting := demo_panel(view, demo.EVENTS):
        return waiting
    stored = view.workspace.decisions.get(demo.told_event(view.workspace))
    record = unpack_record(view.workspace.database.fetch(stored.input_hash), stored.name)
    drawn = _currents(record, stored.outcome.numbers)
    onward = link("Explore this record", f"/decisions/{stored.id}", look="button")
    return _example(view, "A line fault, read from a relay's record", stored, drawn, onward)


@region
def generator_fault(view: View) -> Any:
    if waiting := demo_panel(view, demo.RUN):
        return waiting
    stored = view.workspace.decisions.get(demo.told_run(view.workspace))
    drawn = _mismatches(*demo.told_mismatch(view.workspace), stored.outcome.numbers)
    forced = link("See a forced oscillation", "/grid", look="button", fault="oscillation")
    onward = [link("Explore this run", "/grid", look="button"), forced]
    return _example(view, "A generator fault, found among ten machines", stored, drawn, *onward)


def _example(view: View, kicker: str, stored: StoredDecision, drawn: Chart, *onward: Any) -> list[Any]:
    sure = "" if stored.outcome.reasons else "gridwhy found no reason to doubt it."
    advice = Advice(sure, stored.outcome.advice, fault=True)
    told = recorded_verdict(view, stored.id, chart(drawn, sketch=True), row(*onward), advice=advice)
    return [html.P(kicker, className="kicker"), told]


def _currents(record: Recording, numbers: dict[str, float]) -> Chart:
    times, lasted = 1000 * record.times - numbers["onset_ms"], numbers["cleared_ms"] - numbers["onset_ms"]
    shown = (times >= -_AROUND_MS) & (times <= lasted + _AROUND_MS)
    traces = [
        _line(f"Phase {phase.upper()}", times[shown], record.analog[record.roles[f"I{phase}"], shown] / 1000, colour)
        for phase, colour in PHASE_COLOURS.items()
        if phase.isalpha()
    ]
    across, up = axis("Time from the fault's start (ms)"), axis("Current (kA)")
    drawn = figure(traces, _HEIGHT, xaxis=across, yaxis=up, shapes=[_stretch(0, lasted, "Fault")])
    return Chart("The current in the line", "One phase's current leaps, until the breaker cuts it off.", drawn)


def _mismatches(times: list[float], mismatches: dict[str, list[float]], numbers: dict[str, float]) -> Chart:
    faulty, alarm = next((name, numbers[key]) for name in mismatches if (key := f"{name} alarm (s)") in numbers)
    others = [[*values, np.nan] for name, values in mismatches.items() if name != faulty]
    traces = [
        _line("The others", np.tile([*times, np.nan], len(others)), np.ravel(others), theme.NEUTRAL, 1),
        _line(faulty, np.array(times), np.array(mismatches[faulty]), theme.FAULT, 2.5),
    ]
    shapes = [_stretch(alarm, times[-1], "Alarm")]
    drawn = figure(traces, _HEIGHT, xaxis=axis("Time (s)"), yaxis=axis("Gap (MW)"), shapes=shapes)
    how = f"A healthy generator's line stays near zero. {faulty}'s climbs away."
    return Chart("How far each generator's output is from what it should be", how, drawn)


def _line(name: str, x: Array, y: Array, colour: str, width: float = 1.8) -> dict[str, Any]:
    return {"name": name, "x": x.round(2), "y": y.round(3), "line": {"color": colour, "width": width}}


def _stretch(start: float, end: float, name: str) -> dict[str, Any]:
    return upright(start, end, fillcolor=theme.FAULT_WASH, label={"text": name, "font": {"color": theme.FAULT}})
