"""What a line model's sources saw in a record: on its waveform, on its spectrum, and in records like it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.explanation import Explanation
from gridwhy.lines.model.diagnosis import Diagnosis
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure, thinned

HEIGHT = 320
LANE_HEIGHT = 115
POINTS = 500
FLOOR_DB = -90


def _sides(diagnosis: Diagnosis, explanation: Explanation) -> list[tuple[str, str, int]]:
    """The name, colour and sign of evidence for the verdict, and of evidence for the runner-up."""
    colours = theme.class_colours(diagnosis.fusion.classes)
    return [(f"for {name}", colours[name], sign) for name, sign in ((explanation.label, 1), (explanation.rival, -1))]


def waveform_chart(diagnosis: Diagnosis, explanation: Explanation, origin: float = 0.0) -> Chart:
    """Times are counted from `origin`, in seconds on the recording's axis."""
    window, evidence = diagnosis.window, explanation.waveform
    times, edges = 1000 * (window.times - origin), 1000 * (evidence.times - origin)
    tallest, count = max(float(np.abs(evidence.slots).max()), 1e-9), len(evidence.lanes)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {}
    for number, (lane, slots) in enumerate(zip(evidence.lanes, evidence.slots, strict=True)):
        suffix = str(number + 1) if number else ""
        peak = float(np.abs(window.waves[lane]).max()) or 1.0
        for name, colour, sign in _sides(diagnosis, explanation):
            own = sign * slots > 0
            traces.append(
                {
                    "type": "bar",
                    "name": name,
                    "x": ((edges[:-1] + edges[1:]) / 2)[own],
                    "y": slots[own] / tallest * peak,
                    "customdata": slots[own],
                    "width": 0.92 * (edges[1] - edges[0]),
                    "yaxis": f"y{suffix}",
                    "marker": {"color": colour, "opacity": 0.6},
                    "legendgroup": name,
                    "showlegend": own.any() and not any(t["name"] == name and t["showlegend"] for t in traces),
                    "hovertemplate": "%{x:.1f} ms: %{customdata:+.2f} log odds",
                }
            )
        for wave in window.waves[lane]:
            x, y = thinned(times, wave, POINTS)
            ink = theme.INK if len(window.waves[lane]) == 1 else theme.MUTED
            line = {"mode": "lines", "line": {"color": ink, "width": 1}, "hoverinfo": "skip", "showlegend": False}
            traces.append(line | {"name": lane, "x": x.round(3), "y": y.astype(np.float32), "yaxis": f"y{suffix}"})
        domain = [1 - (number + 1) / count + 0.03, 1 - number / count]
        title = lane.replace(" ", "\n") + (f" ({window.units[lane]})" if window.units[lane] else "")
        layout[f"yaxis{suffix}"] = axis(title, domain=domain, range=[-1.05 * peak, 1.05 * peak], nticks=4)
    xaxis = axis("Time (ms)", range=[edges[0], edges[-1]], anchor=f"y{count}" if count > 1 else "y", showgrid=False)
    drawn = figure(traces, max(HEIGHT, LANE_HEIGHT * count), barmode="overlay", showlegend=True, xaxis=xaxis, **layout)
    how = f"As the neural network reads it. Bars above zero speak for {explanation.label}; those below, against."
    return Chart("Which moments tell most", how, drawn)


def spectrum_chart(diagnosis: Diagnosis, explanation: Explanation) -> Chart:
    evidence = explanation.spectrum
    edges = np.array([min(evidence.frequencies[1], evidence.edges[1] / 2), *evidence.edges[1:]])
    traces: list[dict[str, Any]] = []
    for name, colour, sign in _sides(diagnosis, explanation):
        own = np.flatnonzero(sign * evidence.bands > 0)
        low, high, value = edges[own] * 1.02, edges[own + 1] / 1.02, evidence.bands[own]
        corners = {
            "x": np.column_stack([low, low, high, high, low * np.nan]).ravel(),
            "y": np.outer(value, [0, 1, 1, 0, np.nan]).ravel(),
        }
        filled = {"mode": "none", "fill": "toself", "fillcolor": colour, "opacity": 0.75, "hoverinfo": "skip"}
        traces.append({"name": name, "yaxis": "y2", **corners, **filled})
    spans = zip(evidence.edges, evidence.edges[1:], evidence.bands, strict=False)
    traces.append(
        {
            "name": "Shapley value (log odds)",
            "x": np.sqrt(edges[:-1] * edges[1:]),
            "y": evidence.bands.clip(0),
            "customdata": evidence.bands,
            "yaxis": "y2",
            "mode": "text",
            "text": [f"{value:+.2f}" for value in evidence.bands],
            "textposition": "top center",
            "textfont": {"size": 11},
            "hovertext": [f"{low:,.0f} to {high:,.0f} Hz: {value:+.3f} log odds" for low, high, value in spans],
            "hoverinfo": "text",
            "cliponaxis": False,
            "showlegend": False,
        }
    )
    # On a logarithmic axis the high bins crowd together: each stretch of them is drawn as its largest.
    starts = np.unique(np.geomspace(1, len(evidence.frequencies) - 1, POINTS // 2).astype(int))
    for number, (lane, amplitudes) in enumerate(evidence.amplitudes.items()):
        peaks = np.maximum.reduceat(amplitudes, starts) / (amplitudes.max() or 1.0)
        line = {"color": (theme.INK, theme.NEUTRAL)[number % 2], "width": 1.2, "dash": theme.DASHES[number // 2 * 2]}
        traces.append(
            {
                "name": lane,
                "x": evidence.frequencies[starts].round(1),
                "y": (20 * np.log10(peaks.clip(10 ** (FLOOR_DB / 20)))).round(1),
                "mode": "lines",
                "line": line,
                "visible": number < 2 or "legendonly",
                "hovertemplate": "%{x:,.0f} Hz: %{y:.0f} dB",
            }
        )
    reach = max(float(np.abs(evidence.bands).max()), 0.05)
    span = [min(evidence.bands.min(), 0) - 0.1 * reach, max(evidence.bands.max(), 0) + 0.45 * reach]
    ticks = [step * 10**power for power in range(5) for step in (1, 2, 5)]
    drawn = figure(
        traces,
        max(HEIGHT, LANE_HEIGHT * len(evidence.amplitudes)),
        xaxis=axis("Frequency (Hz)", type="log", range=np.log10(edges[[0, -1]]), tickvals=ticks, tickformat="~s"),
        yaxis=axis("dB from peak", domain=[0, 0.56], nticks=5),
        yaxis2=axis("Log odds", domain=[0.62, 1], range=span, zeroline=True, zerolinecolor=theme.NEUTRAL, nticks=3),
    )
    size = f" The signals' overall size adds {evidence.size:+.2f}." if abs(evidence.size) >= 0.005 else ""
    how = f"Each band's exact share (its Shapley value): above zero, it speaks for {explanation.label}.{size}"
    return Chart("The SVM's evidence, on the spectrum", how, drawn)


@dataclass(frozen=True)
class Sketch:
    title: str
    colour: str
    lanes: Mapping[str, Array]


def sketches_chart(title: str, how: str, times: Array, unit: str, sketches: Sequence[Sketch]) -> Chart:
    """One row for each record and one column for each lane, every wave scaled to its own peak."""
    lanes = list(sketches[0].lanes)
    traces = []
    layout: dict[str, Any] = {}
    for column, lane in enumerate(lanes):
        suffix = str(column + 1) if column else ""
        domain = [column / len(lanes) + 0.015 * column, (column + 1) / len(lanes) - 0.015 * (len(lanes) - 1 - column)]
        layout[f"xaxis{suffix}"] = axis(f"{lane}, time in the window ({unit})", domain=domain, anchor="y")
        for row, sketch in enumerate(sketches):
            peak = float(np.abs(sketch.lanes[lane]).max())
            traces.append(
                {
                    "name": f"{sketch.title}, {lane}",
                    "x0": 0,
                    "dx": float(times[1]),
                    "y": (0.45 * sketch.lanes[lane] / (peak or 1.0) - row).astype(float).round(3),
                    "xaxis": f"x{suffix}",
                    "mode": "lines",
                    "line": {"color": sketch.colour, "width": 1.2},
                    "hovertext": f"{sketch.title}\n{lane} peaks at {peak:,.4g}",
                    "hoverinfo": "text",
                }
            )
    yaxis = {"tickvals": -np.arange(len(sketches)), "ticktext": [sketch.title for sketch in sketches]}
    yaxis |= {"range": [0.5 - len(sketches), 0.5], "ticklabelstandoff": 8}
    drawn = figure(traces, max(62 * len(sketches), 120) + 56, showlegend=False, yaxis=yaxis, **layout)
    return Chart(title, how, drawn, wide=True)


def similar_chart(diagnosis: Diagnosis, explanation: Explanation) -> Chart:
    colours = theme.class_colours(diagnosis.fusion.classes)
    sketches = [Sketch("This record", theme.INK, explanation.sketch)] + [
        Sketch(f"{one.label}\n{one.name[-28:]}, distance {one.distance:.2f}", colours[one.label], one.sketch)
        for one in explanation.similar
    ]
    how = "The nearest, and the runner-up's nearest; a distance above 1 is far. Each wave is scaled to its peak."
    return sketches_chart("The most similar labelled records", how, 1000 * explanation.sketch_times, "ms", sketches)
