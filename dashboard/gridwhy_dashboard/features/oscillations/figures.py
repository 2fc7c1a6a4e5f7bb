"""An oscillation's charts: the spectrum over time, energy flow beside swing, the mode shape, and the signals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridwhy.grid.oscillations.flows import Flow
from gridwhy.grid.oscillations.result import Oscillation
from gridwhy.grid.oscillations.spectra import Channel, spectrum_over_time
from gridwhy.grid.oscillations.survey import Survey
from gridwhy.grid.runs import Run
from gridwhy.grid.scales import Scale, power_scale
from gridwhy.grid.simulation import START_UP_S
from gridwhy.grid.smoothing import level
from gridwhy.grid.wording import short_names, tidy
from gridwhy.words import significant
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, colour_bar, figure, thinned, upright

_MOST_UNITS, _MOST_LINES, _MOST_ARROWS, _NAMED_ARROWS = 10, 6, 24, 5
_USUAL_TOP_HZ, _DECADES = 2.5, 2.5


def time_title(run: Run) -> str:
    """The axis stays in seconds, which addresses and the JSON share. Its title ties that to the clock."""
    if not run.start:
        return "Time (s)"
    day = f" on {run.start[:10]}" * (run.start[4:5] == "-")
    return f"Time (s after {run.clock(0, 3)}{day})"


def _shown(survey: Survey, one: Oscillation | None) -> tuple[Channel, str]:
    """The signal that swings most."""
    flow = one.largest if one else survey.ringdowns[0].largest if survey.ringdowns else None
    if flow is None:
        return max(survey.channels, key=lambda channel: channel.load), "power"
    return _channel(survey, flow), "reactive" if (flow.reactive_swing or 0) > flow.swing else "power"


def _scale(survey: Survey, signal: str = "power") -> Scale:
    scale = power_scale(survey.run, survey.power_unit)
    return scale if signal == "power" else scale.reactive


def _channel(survey: Survey, flow: Flow) -> Channel:
    return next(channel for channel in survey.channels if channel.point.name == flow.point)


def spectrum(survey: Survey, one: Oscillation | None) -> Chart:
    channel, signal = _shown(survey, one)
    found = [it.hertz for it in survey.oscillations] or [1.0]
    times, hertz, sizes = spectrum_over_time(channel, signal, max(_USUAL_TOP_HZ, 1.3 * max(found)), min(found))
    scale = _scale(survey, signal)
    sizes, unit = sizes * scale.factor, scale.unit
    top = float(np.log10(sizes.max() or 1))
    ticks = np.arange(np.ceil(top - _DECADES), top + 0.01)
    heat = {
        "type": "heatmap",
        "name": f"log10 of the swing ({unit} peak to peak)",
        "x": times.round(2),
        "y": hertz.round(3),
        "z": np.log10(np.maximum(sizes.T, 10 ** (top - _DECADES))).round(2).tolist(),
        "zsmooth": "best",
        "colorscale": theme.SEQUENTIAL,
        "colorbar": colour_bar(f"{unit}, peak to peak")
        | {"tickvals": ticks, "ticktext": [significant(10**tick) for tick in ticks]},
        "hovertemplate": "%{y:.2f} Hz at %{x:.0f} s<extra></extra>",
    }
    marks = [
        {
            "x": float(times[0]),
            "y": it.hertz,
            "text": f"{it.hertz:.2f} Hz",
            "xanchor": "left",
            "bgcolor": theme.SURFACE,
        }
        for it in survey.oscillations
    ]
    drawn = figure([heat], 270, xaxis=axis(time_title(survey.run)), yaxis=axis("Frequency (Hz)"), annotations=marks)
    what = f"{tidy(channel.point.name)}'s {'reactive ' * (signal == 'reactive')}power"
    return Chart(
        "Spectrum over time", f"Of {what}. A band that stays is sustained; one that fades is a ring-down.", drawn
    )


def _telling(flows: Sequence[Flow], most: int, always: Sequence[str | None]) -> list[Flow]:
    """Those with most energy either way, those that swing most, and those that the verdict names."""
    by_energy = sorted(flows, key=lambda flow: -abs(flow.energy))
    by_swing = sorted(flows, key=lambda flow: -flow.swing)
    first = [*(flow for flow in flows if flow.point in always), *by_swing[:2], *by_energy]
    return sorted(list(dict.fromkeys(first))[:most], key=lambda flow: -flow.energy)


def energy(survey: Survey, one: Oscillation, *, lines: bool = False) -> Chart | None:
    every = [flow for flow in one.swing.flows if flow.is_unit != lines]
    flows = _telling(every, _MOST_LINES if lines else _MOST_UNITS, [one.source, one.beyond])
    if not flows:
        return None
    scale, rows = _scale(survey), list(range(len(flows)))
    whole = max(abs(flow.energy) for flow in one.swing.flows) or 1.0
    names = [tidy(flow.point) for flow in flows]
    named = [flow.point in (one.source, one.beyond) for flow in flows]
    bar = {"type": "bar", "orientation": "h", "y": rows, "hovertext": names}
    traces: list[dict[str, Any]] = [
        bar
        | {
            "name": "Energy flow (% of the largest)",
            "x": [round(100 * flow.energy / whole, 1) for flow in flows],
            "marker": {"color": [theme.FAULT if blamed else theme.NEUTRAL for blamed in named]},
            "showlegend": False,
            "hovertemplate": "%{hovertext}: %{x}%<extra></extra>",
        }
    ]
    swings = {f"Active ({scale.unit})": [flow.swing * scale.factor for flow in flows]}
    if any(flow.reactive_swing is not None for flow in flows):
        swings[f"Reactive ({scale.reactive.unit})"] = [(flow.reactive_swing or 0) * scale.factor for flow in flows]
    for (name, sizes), colour in zip(swings.items(), (theme.BLUE, theme.ORANGE), strict=False):
        hover = "%{hovertext}: %{x:.3~g}<extra></extra>"
        traces.append(
            bar | {"name": name, "x": sizes, "xaxis": "x2", "marker": {"color": colour}, "hovertemplate": hover}
        )
    labels = [f"▶ {name}" if blamed else name for name, blamed in zip(short_names(names, 30), named, strict=True)]
    sides = "← into its bus | into the line →" if lines else "← soaks up | feeds →"
    drawn = figure(
        traces,
        max(22 * len(flows), 70) + 94,
        xaxis=axis(f"{sides}\n(% of the largest)", domain=[0, 0.56], range=[-105, 105], zeroline=True),
        xaxis2=axis("Swing,\npeak to peak", domain=[0.62, 1], anchor="y"),
        yaxis={"tickvals": rows, "ticktext": labels, "range": [len(rows) - 0.5, -0.5], "showgrid": False},
        legend={"x": 1, "xanchor": "right"},
        margin={"l": 40, "r": 12, "t": 28, "b": 58},
    )
    some = f" The {len(flows)} of {len(every)} that matter most." * (len(flows) < len(every))
    if lines:
        return Chart("Energy flow on the lines", f"Energy flows away from the source.{some}", drawn, wide=True)
    how = "The source feeds energy into the swing, and most others soak it up. It need not swing most."
    if one.unit and one.swing.share(one.unit, "energy") < 0.1:
        how = "Energy flow can miss an exciter: this one shows by its reactive swing, in step with its voltage."
    return Chart("Which unit drives it", how + some, drawn, wide=True)


def mode_shape(one: Oscillation) -> Chart:
    places = one.swing.units if len(one.swing.units) > 3 else one.swing.flows
    flows = sorted(places, key=lambda flow: (flow is not one.unit, -flow.motion))[:_MOST_ARROWS]
    most = max(flow.motion for flow in flows) or 1.0
    tips = np.array([flow.motion / most * np.exp(1j * np.radians(flow.phase)) for flow in flows]).round(3)
    names = short_names([tidy(flow.point) for flow in flows], 16)
    labelled: list[int] = []
    for at, tip in enumerate(tips):
        if len(labelled) < _NAMED_ARROWS and all(abs(tip - tips[other]) > 0.4 for other in labelled):
            labelled.append(at)
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 61)).round(3)
    rim = {"x": circle.real.copy(), "y": circle.imag.copy(), "line": {"color": theme.LINE}, "hoverinfo": "skip"}
    traces: list[dict[str, Any]] = [rim | {"mode": "lines", "name": "The largest motion"}]
    for at, (flow, tip) in reversed(list(enumerate(zip(flows, tips, strict=True)))):
        colour = theme.FAULT if flow is one.unit else theme.BLUE
        traces.append(
            {
                "name": tidy(flow.point),
                "x": [0, float(tip.real)],
                "y": [0, float(tip.imag)],
                "mode": "lines+markers+text",
                "text": ["", (names[at] + " (source)" * (flow is one.unit)) * (at in labelled)],
                "textposition": "top center" if tip.imag >= 0 else "bottom center",
                "line": {"color": colour, "width": 2.5 if flow is one.unit else 1},
                "marker": {"size": [0, 7], "color": colour},
                "cliponaxis": False,
                "hovertemplate": f"%{{fullData.name}}: {flow.motion / most:.0%} at {flow.phase:.0f}°<extra></extra>",
            }
        )
    frame = {"range": [-1.2, 1.2], "visible": False, "fixedrange": True}
    margin = {"l": 8, "r": 8, "t": 8, "b": 8}
    drawn = figure(traces, 270, xaxis=frame, yaxis=frame | {"scaleanchor": "x"}, showlegend=False, margin=margin)
    return Chart("Mode shape", "Each line is one place's motion. Opposite lines swing against each other.", drawn)


def signals(survey: Survey, one: Oscillation | None) -> Chart:
    run, (channel, signal) = survey.run, _shown(survey, one)
    shown = [(channel, signal, theme.BLUE)]
    if one and one.unit:
        own = _channel(survey, one.unit), "reactive" if one.control == "exciter" else "power"
        shown = [*(shown if own != (channel, signal) else []), (*own, theme.FAULT)]
    traces, since = [], run.samples(START_UP_S) * (run.simulated and not run.from_pmus)  # a start-up dwarfs the rest
    for each, name, colour in shown:
        values = np.where(each.doubtful, np.nan, getattr(each.point, name))[since:]
        x, y = thinned(run.time[since:], (values - level(values)) * _scale(survey, name).factor, 1800)
        title = f"{tidy(each.point.name)}, {'reactive ' * (name == 'reactive')}power"
        traces.append({"name": title, "x": x, "y": y, "mode": "lines", "line": {"color": colour, "width": 1}})
    shapes, how = [], "Power, above and below its usual level."
    if one:
        first, last = run.time[[one.swing.episode.steady.start, one.swing.episode.steady.stop - 1]]
        shapes.append(upright(first, last, fillcolor=theme.BAND, line={"width": 0}, layer="below"))
        how += " The oscillation was measured over the shaded stretch."
    units = dict.fromkeys(_scale(survey, name).unit for _, name, _ in shown)
    axes: dict[str, Any] = {"xaxis": axis(time_title(run)), "yaxis": axis(f"Change ({', '.join(units)})")}
    drawn = figure(traces, 230, shapes=shapes, showlegend=True, margin={"l": 56, "r": 12, "t": 28, "b": 44}, **axes)
    return Chart("The swing itself", how, drawn, wide=True)
