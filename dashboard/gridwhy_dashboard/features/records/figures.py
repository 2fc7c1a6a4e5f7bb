"""The record viewer's charts: analog and status lanes on one time axis, phasors, and harmonics."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from gridwhy.arrays import Array, pieces
from gridwhy.records.channels import BETWEEN
from gridwhy.records.phasors import Cycle
from gridwhy.records.viewing import Display, Trace
from gridwhy_dashboard.features.records.lanes import MOST_POINTS, PHASE_COLOURS, Lane, Line, axis_name, stacked
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, cursor, figure, thinned, upright

_STATUS_PIXELS = 20
_MOST_SHADED = 50
_LONGEST_NAME = 28  # of a status channel, in the margin
_MOST_EDGES = 2000  # of one status channel


def lanes_chart(
    display: Display,
    *,
    title: str = "Waveforms",
    status_rows: Sequence[int] = (),
    shown: tuple[float, float] | None = None,
    window: tuple[float, float] | None = None,
    cursors: Mapping[str, float] | None = None,
    lane_pixels: int = 96,
    click: str | None = None,
    zoom: str | None = None,
) -> Chart:
    """`shown`, `window` and `cursors` are in the display's milliseconds."""
    shown = shown or display.ends
    span = display.between(*shown)
    lanes = [_lane(list(group), display, span) for _, group in groupby(display.traces, _lane_key)]
    heights = [lane_pixels] * len(lanes)
    if status_rows:
        lanes.append(Lane("Status (filled where 1)", []))
        heights.append(_STATUS_PIXELS * len(status_rows))
    traces, layout, height = stacked(lanes, heights)
    if status_rows:
        yaxis, names = axis_name(len(lanes) - 1), [display.recording.status_names[row] for row in status_rows]
        traces += _status_traces(display, status_rows, span, yaxis)
        cut = [name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}" for name in names]
        ticks = {"tickvals": list(range(len(names))), "ticktext": cut, "tickfont": {"size": 11}, "showgrid": False}
        layout[f"yaxis{yaxis[1:]}"] |= ticks | {"range": [len(names) - 0.5, -0.5]}

    shapes = []
    read = "" if window is None else "The model read all of this."
    if window and min(window[1], shown[1]) - max(window[0], shown[0]) < 0.98 * (shown[1] - shown[0]):
        read = "The shaded stretch is what the model read."
        shapes.append(upright(*window, fillcolor=theme.BAND, line={"width": 0}, layer="below"))
    slow = [(start, end) for start, end in display.slow_stretches() if start < shown[1] and end > shown[0]]
    for start, end in slow[:_MOST_SHADED]:
        shapes.append(upright(start, end, fillcolor=theme.NEUTRAL, opacity=0.2, line={"width": 0}))
    if display.recording.trigger is not None:
        shapes.append(upright(0, 0, line={"color": theme.MUTED, "width": 1, "dash": "dot"}))
    for name, at in (cursors or {}).items():
        if shown[0] <= at <= shown[1]:
            shapes.append(cursor(at))
            flag = {"bgcolor": theme.INK, "font": {"color": theme.SURFACE, "size": 11}, "borderpad": 2}
            flag["xanchor"] = "right" if name == "A" else "left"  # so that neither hides the other
            layout["annotations"].append({"text": name, "x": at, "y": 1, "yref": "paper", "yanchor": "top", **flag})

    origin = "the first sample" if display.recording.trigger is None else "the trigger"
    layout["xaxis"] |= axis(f"Time from {origin} (ms)", range=list(shown), exponentformat="none")
    drawn = figure(traces, height, click=click, zoom=zoom, shapes=shapes, **layout)
    how = [
        read,
        "Grey stretches are sampled too slowly to show a waveform." * bool(slow),
        "Click to move the cursor." * bool(click),
    ]
    how += ["Drag to zoom; double-click to zoom out." * bool(zoom)]
    return Chart(title, " ".join(filter(None, how)) or "Each lane has its own scale.", drawn, wide=True)


def surroundings(display: Display, window: tuple[float, float]) -> tuple[float, float] | None:
    """The window with half its length on each side; None if the record is hardly longer than that."""
    (first, last), length = display.ends, window[1] - window[0]
    if last - first < 3 * length:
        return None
    return max(window[0] - length / 2, first), min(window[1] + length / 2, last)


def phasor_chart(display: Display, cycle: Cycle) -> Chart:
    sizes = np.nan_to_num(np.abs(cycle.phasors))
    turn = np.linspace(0, 2 * np.pi, 73)
    ring = {"mode": "lines", "line": {"color": theme.LINE, "width": 1}, "hoverinfo": "skip", "showlegend": False}
    traces = [
        {"x": np.cos(turn), "y": np.sin(turn), **ring},
        {"x": [-1, 1, None, 0, 0], "y": [0, 0, None, -1, 1], **ring},
    ]
    for place, (trace, phasor) in enumerate(zip(display.traces, cycle.phasors, strict=True)):
        largest = max(size for size, other in zip(sizes, display.traces, strict=True) if _kind(other) == _kind(trace))
        if not sizes[place]:
            continue
        tip, current = phasor / largest, trace.role.startswith("I")
        colour = PHASE_COLOURS.get(trace.role[1:2], theme.SERIES[place % len(theme.SERIES)])
        traces.append(
            {
                "x": [0.0, float(tip.real)],
                "y": [0.0, float(tip.imag)],
                "name": trace.channel.name,
                "mode": "lines+markers+text",
                "text": ["", trace.role if sizes[place] > 0.15 * largest else ""],
                "textposition": f"{'bottom' if current else 'top'} {'right' if tip.real >= 0 else 'left'}",
                "line": {"color": colour, "width": 2, "dash": "dot" if current else "solid"},
                "marker": {"symbol": "arrow", "angleref": "previous", "size": [0, 11]},
                "hovertemplate": f"{sizes[place]:.4g} at {np.degrees(np.angle(phasor)):.1f}°",
            }
        )
    frame = {"range": [-1.25, 1.25], "visible": False}
    reference = display.traces[display.reference].channel.name
    return Chart(
        "Phasors",
        f"Angles are from {reference}. Currents are dotted; the largest current and voltage reach the ring.",
        figure(
            traces,
            300,
            xaxis=frame,
            yaxis=frame | {"scaleanchor": "x"},
            legend={"orientation": "v", "x": 1, "y": 0.5, "yanchor": "middle"},
            margin={"l": 4, "r": 4, "t": 4, "b": 4},
        ),
    )


def harmonics_chart(trace: Trace, harmonics: Array, distortion: float) -> Chart:
    sizes = np.abs(harmonics)
    bars = {
        "type": "bar",
        "name": trace.channel.name,
        "x": np.arange(sizes.size),
        "y": sizes,
        "marker": {"color": theme.BLUE},
    }
    total = f" Total harmonic distortion is {distortion:.1%}." if np.isfinite(distortion) else ""
    return Chart(
        f"Harmonics of {trace.channel.name}",
        f"Order 0 is the mean, and 1 the system frequency.{total}",
        figure(
            [bars],
            300,
            xaxis=axis("Harmonic order", dtick=1 if sizes.size < 14 else 2),
            yaxis=axis(f"RMS ({trace.unit})", exponentformat="SI"),
        ),
    )


def _kind(trace: Trace) -> tuple[str, str]:
    return trace.role.startswith("I") * "current", trace.unit


def _lane_key(trace: Trace) -> object:
    """The three phases share a lane; every other channel has its own."""
    return _kind(trace) if trace.role[1:2] in ("a", "b", "c") else id(trace)


def _lane(traces: Sequence[Trace], display: Display, span: slice) -> Lane:
    first = traces[0]
    name = {"I": "Phase currents", "V": "Phase voltages"}[first.role[0]] if len(traces) > 1 else first.channel.name
    name = "Voltages between phases" if first.role in BETWEEN and len(traces) > 1 else name
    lines = [
        Line(t.channel.name, *_points(t, display, span), PHASE_COLOURS.get(t.role[1:2], theme.BLUE)) for t in traces
    ]
    return Lane(f"{name} ({first.unit})".replace(") (", "; "), lines)


def _points(trace: Trace, display: Display, span: slice) -> tuple[Array, Array]:
    """A long stretch is thinned a piece at a time, and once more when it is drawn."""
    parts = [thinned(display.recording.times[part], trace.read(part), 4 * MOST_POINTS) for part in pieces(span)]
    seconds, values = map(np.concatenate, zip(*parts, strict=True))
    return display.milliseconds(seconds), values


def _status_traces(display: Display, rows: Sequence[int], span: slice, yaxis: str) -> list[dict[str, Any]]:
    seconds, traces = display.recording.times[span], []
    for place, row in enumerate(rows):
        states = display.recording.status[row, span]
        edges = np.unique(np.r_[0, np.flatnonzero(np.diff(states)) + 1, states.size - 1])
        x, y = thinned(display.milliseconds(seconds[edges]), states[edges].astype(float), _MOST_EDGES)
        shared = {"x": x, "yaxis": yaxis, "mode": "lines", "showlegend": False, "hoverinfo": "skip"}
        line = {"color": theme.SKY, "width": 1, "shape": "hv"}
        name = display.recording.status_names[row]
        traces.append(shared | {"y": np.full(x.size, place + 0.4), "line": {"width": 0}, "name": f"{name}, low"})
        traces.append(shared | {"y": place + 0.4 - 0.8 * y, "line": line, "fill": "tonexty", "name": name})
    return traces
