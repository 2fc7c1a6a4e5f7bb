"""The course of an event: its waveforms, and the sequence of events."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridwhy.analysis import Analysis
from gridwhy.analysis.trace import Moment
from gridwhy.arrays import Array
from gridwhy.records.bays import Bay
from gridwhy_dashboard.features.analysis.figures.clock import Clock
from gridwhy_dashboard.features.records.lanes import PHASE_COLOURS, Lane, Line, stacked
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, figure, upright

_FLAGS = {"onset": "Begins", "trip": "Trip", "cleared": "Cleared", "disturbance": "Change"}
_FLAG_WIDTH = 0.09  # of the plot: a flag nearer than this to the last is left out
_FAULT, _RELAY, _BREAKER = (theme.FAULT, "circle"), (theme.BLUE, "diamond"), (theme.GREEN, "square")
_LOOKS = {"pickup": _RELAY, "trip": _RELAY, "reclose": _RELAY, "open": _BREAKER, "close": _BREAKER}
_MOST_ROWS = 12


def scaled_unit(largest: float, unit: str, primary: bool = True) -> tuple[float, str]:
    """What to divide by, and the unit that is then meant."""
    if not primary:
        return 1.0, "as recorded"
    return (1e3, f"k{unit}") if largest >= 2000 else (1.0, unit)


def waveforms_chart(analysis: Analysis, *, whole: bool = False, lane_pixels: int = 104) -> Chart:
    clock, bay = Clock(analysis), analysis.subject
    start, end = clock.whole if whole else clock.near
    span = clock.samples(start, end)
    times = clock.all_ms(analysis.bays.times[span])
    of = f" of {bay.name}" if bay.name and len(analysis.bays.bays) > 1 else ""
    voltages = "U0" if bay.voltages is None else "Voltages" if bay.u0 is None else "Voltages; the neutral's in grey"
    lanes = [
        _lane(f"Currents{of}", "A", bay, times, span, bay.currents, "3I0", bay.residual),
        _lane(voltages, "V", bay, times, span, bay.voltages, "U0", bay.u0),
    ]
    if lanes[0] is None and bay.voltages is not None:  # U0 is then all that tells, so it gets a lane of its own
        lanes = [
            _lane("Voltages", "V", bay, times, span, bay.voltages, "U0", None),
            _lane("U0", "V", bay, times, span, None, "U0", bay.u0),
        ]
    traces, layout, height = stacked([lane for lane in lanes if lane], lane_pixels, top=44)
    if bay.currents is not None:  # one legend serves both lanes, and a second takes long to draw
        traces = [trace | {"showlegend": False} if trace["yaxis"] != "y" else trace for trace in traces]

    shapes, last = [], -np.inf
    for fault in analysis.faults:
        since = start if fault.onset is None else fault.onset
        until = fault.cleared or (fault.strikes[-1] if len(fault.strikes) > 1 else clock.whole[1])
        band = {"fillcolor": theme.FAULT, "opacity": 0.09, "line": {"width": 0}, "layer": "below"}
        shapes.append(upright(clock.ms(since), clock.ms(until), **band))
    flags = [moment for moment in analysis.moments if moment.kind in _FLAGS and start <= moment.time <= end]
    if analysis.reclosed is not None and start <= analysis.reclosed <= end:
        back = [moment for moment in flags if moment.kind == "onset" and abs(moment.time - analysis.reclosed) < 0.02]
        flags = [moment for moment in flags if moment not in back] + [
            Moment(analysis.reclosed, "close", "Switched back in")
        ]
    for moment in sorted(flags, key=lambda moment: moment.time)[:24]:
        at, colour = clock.ms(moment.time), _LOOKS.get(moment.kind, _FAULT)[0]
        shapes.append(upright(at, at, line={"color": colour, "width": 1.2, "dash": "dot"}))
        if moment.time - last > _FLAG_WIDTH * (end - start):
            last, place = moment.time, {"x": at, "y": 1, "yref": "paper", "yanchor": "bottom", "yshift": 20}
            layout["annotations"].append(
                {"text": _FLAGS.get(moment.kind, moment.text), "font": {"weight": 600}, **place}
            )
    layout["xaxis"] |= clock.axis(range=[clock.ms(start), clock.ms(end)])
    how = "What the recorder saw. The shaded stretch is the fault. " * bool(analysis.faults)
    how += "3I0 is the current to earth. " * (bay.residual is not None)
    stated = any(analysis.recording.channels[row].side != "unstated" for row in bay.roles.values())
    how += "Primary values" if bay.primary and stated else "Values as recorded"
    how += ", with the wiring put right." if any(found.certain for found in bay.findings) else "."
    how += " The relay filtered them, so they lag by half a cycle." * analysis.bays.filtered
    return Chart("Waveforms", how, figure(traces, height, shapes=shapes, **layout), wide=True)


def _lane(
    title: str, unit: str, bay: Bay, times: Array, span: slice, phases: Array | None, name: str, residual: Array | None
) -> Lane | None:
    waves = (
        {} if phases is None else dict(sorted(zip(bay.phases, phases[:, span], strict=True), key=lambda pair: pair[0]))
    )
    waves |= {} if residual is None else {name: residual[span]}
    if not waves:
        return None
    size, unit = scaled_unit(max(np.abs(wave).max(initial=0) for wave in waves.values()), unit, bay.primary)
    lines = [
        Line(own, times, wave / size, PHASE_COLOURS[own.lower()])
        if own != name
        else Line(own, times, wave / size, theme.INK if phases is None else theme.NEUTRAL, width=2.2, behind=True)
        for own, wave in waves.items()
    ]
    return Lane(f"{title} ({unit})", lines)


def timeline_chart(analysis: Analysis) -> Chart | None:
    """A row for each step, so that no two labels meet however close their times."""
    clock, rows = Clock(analysis), _rows(analysis.moments)
    if len(rows) < 2 or not analysis.faults:
        return None
    left_out = len(rows) - _MOST_ROWS
    rows = rows[:_MOST_ROWS]
    times = [[clock.ms(moment.time) for moment in row] for row in rows]
    first, last = min(0.0, times[0][0]), max(map(max, times))
    traces: list[dict[str, Any]] = []
    for place, (row, own) in enumerate(zip(rows, times, strict=True)):
        colour, symbol = _LOOKS.get(row[0].kind, _FAULT)
        since = times[place - 1][0] if place else own[0]
        quiet = {"showlegend": False, "hoverinfo": "skip"}
        traces.append(
            {
                "x": [since, own[0]],
                "y": [place] * 2,
                "mode": "lines",
                "line": {"color": theme.NEUTRAL, "width": 9},
                "opacity": 0.45,
                **quiet,
            }
        )
        traces.append(
            {
                "x": own,
                "y": [place] * len(own),
                "name": row[0].text,
                "mode": "markers+text",
                "text": [""] * (len(own) - 1) + [f" {own[-1]:,.0f} ms"],
                "textposition": "middle right",
                "cliponaxis": False,
                "marker": {"color": colour, "symbol": symbol, "size": 10},
                "hovertext": [f"{moment.text}\nBy {moment.channel or 'the waveforms'}" for moment in row],
                "hoverinfo": "x+text",
                "showlegend": False,
            }
        )
    names = [row[0].text + f" ({len(row)} times)" * (len(row) > 1) for row in rows]
    reach = last - first or 1.0
    listed = [["Time (ms)", "Event", "Channel"], *([clock.ms(m.time), m.text, m.channel] for m in analysis.moments)]
    drawn = figure(
        traces,
        max(64 + 28 * len(rows), 170),
        xaxis=clock.axis(range=[first - 0.04 * reach, last + 0.06 * reach]),
        margin={"r": 64},
        yaxis={
            "tickvals": list(range(len(rows))),
            "ticktext": names,
            "range": [len(rows) - 0.5, -0.5],
            "tickfont": {"color": theme.INK},
            "showgrid": False,
        },
    )
    drawn["meta"] = {"rows": listed}
    more = f" The CSV holds {left_out} more." * (left_out > 0)
    how = f"● the fault, ◆ the relay, ■ the breaker. Each bar is the time since the step before.{more}"
    return Chart("Sequence of events", how, drawn)


def _rows(moments: Sequence[Moment]) -> list[list[Moment]]:
    """Strikes that follow on share a row."""
    rows: list[list[Moment]] = []
    for moment in moments:
        if rows and moment.kind == rows[-1][0].kind == "strike":
            rows[-1].append(moment)
        else:
            rows.append([moment])
    return rows
