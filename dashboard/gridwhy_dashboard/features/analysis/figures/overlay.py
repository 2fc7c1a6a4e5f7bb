"""The records of one event, laid over each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.analysis import Analysis
from gridwhy.arrays import Array
from gridwhy.records.bays import Bay
from gridwhy_dashboard.features.analysis.figures.clock import Clock
from gridwhy_dashboard.features.analysis.figures.course import scaled_unit
from gridwhy_dashboard.features.records.lanes import Lane, Line, stacked
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, figure

RESIDUAL = "0"
_LEGEND_LETTERS = 96  # that fit on one line


@dataclass(frozen=True)
class Laid:
    name: str
    analysis: Analysis
    offset: float  # seconds to add to its times, to lay it over the first


def overlay_chart(records: Sequence[Laid], phase: str, shown: tuple[float, float] | None, zoom: str) -> Chart:
    """One phase, or the residuals. `shown` is in the first record's milliseconds, and `zoom` its URL parameter."""
    clock = Clock(records[0].analysis)
    start, end = shown or map(clock.ms, clock.near)
    names = ("3I0", "U0") if phase == RESIDUAL else (f"Phase {phase} current", f"Phase {phase} voltage")
    room = _LEGEND_LETTERS // len(records)
    labels = [one.name if len(one.name) <= room else f"…{one.name[1 - room :]}" for one in records]
    lanes = []
    for quantity, (name, unit) in enumerate(zip(names, "AV", strict=True)):
        drawn = []
        for place, laid in enumerate(records):
            times, wave = (
                clock.all_ms(laid.analysis.bays.times + laid.offset),
                _waves(laid.analysis.subject, phase)[quantity],
            )
            span = slice(*times.searchsorted([start, end]))
            if wave is not None and span.stop > span.start:
                drawn.append((place, times[span], wave[span]))
        if drawn:
            size, unit = scaled_unit(max(np.abs(wave).max() for _, _, wave in drawn), unit)
            lines = [
                Line(labels[at], times, wave / size, theme.SERIES[at], theme.DASHES[at % 4], 1.5)
                for at, times, wave in drawn
            ]
            lanes.append(Lane(f"{name} ({unit})", lines))
    traces, layout, height = stacked(lanes, 150)
    layout["xaxis"] |= clock.axis(range=[start, end])
    traces = [trace | {"showlegend": True} for trace in traces]
    how = "Each record's faulted bay, on this record's time axis. Drag to zoom; double-click to go back."
    return Chart("The event's records, overlaid", how, figure(traces, height, zoom=zoom, **layout), wide=True)


def _waves(bay: Bay, phase: str) -> tuple[Array | None, Array | None]:
    if phase == RESIDUAL:
        return bay.residual, bay.u0
    row = bay.phases.index(phase)
    return None if bay.currents is None else bay.currents[row], None if bay.voltages is None else bay.voltages[row]
