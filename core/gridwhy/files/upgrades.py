"""Brings a stored file of an earlier format up to today's, one format at a time.

A step works on the file's plain JSON and arrays, never on today's classes, so it stays right when they change.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from gridwhy.arrays import Array

Step: TypeAlias = Callable[[dict[str, Any], list[Array]], None]
"""Changes a file's content in place. In the content, an array is its number in the list."""

# Format 1 knew a line measure by its wording. @ stands for a lane.
_LANE_IDS = {"3I0": "i0", "U0": "u0", "phase voltages": "v", "phase currents": "i"}
_MEASURE_IDS = {
    "@ peak": "@.peak",
    "@ largest half-cycle RMS": "@.rms_most",
    "@ least half-cycle RMS": "@.rms_least",
    "@ fundamental at the end": "@.end",
    "@ least half cycle against the largest": "@.dip",
    "@ fundamental left at the end": "@.end_share",
    "@ first half cycle against the largest": "@.first_half",
    "@ first eighth of a cycle against the peak": "@.first_eighth",
    "@ peak against the RMS": "@.crest",
    "@ largest offset against the peak": "@.offset",
    "@ frequency slip at the end": "@.slip",
    "@ swing of the half-cycle RMS": "@.swing",
    "@ change from cycle to cycle": "@.unrepeated",
    "@ difference between half cycles": "@.asymmetry",
    "@ time near zero": "@.near_zero",
    "@ longest pause": "@.pause",
    "@ steepest slope against a sine's": "@.slope",
    "@ 2nd harmonic": "@.h2",
    "@ 3rd harmonic": "@.h3",
    "@ 5th harmonic": "@.h5",
    "@ 7th to 15th harmonic": "@.h7_15",
    "@ sudden rise against its sudden fall": "@.sudden_rise",
    "@ sudden jump in each half cycle against its size": "@.sudden_jump",
    "@ sudden jump in each half cycle against the noise": "@.sudden_jump_noise",
    "@ quick rise against its quick fall": "@.quick_rise",
    "@ quick jump in each half cycle against its size": "@.quick_jump",
    "@ quick jump in each half cycle against the noise": "@.quick_jump_noise",
    "number of strikes in the @": "@.bursts",
    "span of the strikes in the @": "@.burst_span",
    "strongest strike in the @ against the peak": "@.sharpest",
    "noise in the @ against the strongest strike": "@.noise",
    "second strike in the @ against the strongest": "@.second",
    "second strike in the @ against the noise": "@.second_noise",
    "largest cycle-to-cycle change in the @": "@.change_most",
    "usual cycle-to-cycle change in the @": "@.change_usual",
    "final cycle-to-cycle change in the @": "@.change_end",
    "time for which the @ are disturbed": "@.changing",
    "span of the disturbance in the @": "@.change_span",
    "voltage at the start": "v.start",
    "voltage at the end": "v.final",
    "lowest phase voltage": "v.lowest",
    "highest phase voltage": "v.highest",
    "largest voltage change": "v.step_most",
    "voltage change left at the end": "v.step_end",
    "share of the voltage change that lasts": "v.step_share",
    "voltage unbalance at the end": "v.spread_end",
    "time of sag or swell": "v.sag_time",
    "largest rise of U0": "v.shift_most",
    "rise of U0 left at the end": "v.shift_end",
    "number of rises of U0": "v.shifts",
    "load current at the start": "i.start",
    "load current at the end": "i.final",
    "largest phase current against the load": "i.most",
    "phase current peak against the load": "i.spike",
    "time of overcurrent": "i.over_time",
    "duration of the fault": "course.span",
    "longest return to normal": "course.calm_longest",
    "time at normal after the onset": "course.calm_time",
    "least departure from normal after the onset": "course.least",
    "usual departure from normal against the largest": "course.usual",
    "departure from normal that is held to the end": "course.held",
}


def _line_model_2(model: dict[str, Any], arrays: list[Array]) -> None:
    ids = {
        name.replace("@", lane): id_.replace("@", key)
        for name, id_ in _MEASURE_IDS.items()
        for lane, key in _LANE_IDS.items()
    }
    model["measures"] = [ids[name] for name in model["measures"]]
    model["training_index"] = model.pop("memory")
    del model["acceptance"]  # now worked out from the held-out predictions


# For each format after the first, the step that leads to it for each kind of file that it changed.
STEPS: tuple[Mapping[str, Step], ...] = ({"lines": _line_model_2},)
FORMAT = 1 + len(STEPS)


def upgrade(kind: str, content: dict[str, Any], arrays: list[Array], format_: int) -> None:
    for steps in STEPS[format_ - 1 :]:
        if kind in steps:
            steps[kind](content, arrays)
