"""Which feeder: the residual currents against U0, their energy, and each bay's change in current."""

from typing import Any

import numpy as np

from gridwhy.analysis import Analysis
from gridwhy.analysis.wording import amperes
from gridwhy.arrays import Array
from gridwhy.records.bays import Bay
from gridwhy_dashboard.features.analysis.figures.clock import Clock
from gridwhy_dashboard.features.analysis.figures.course import scaled_unit
from gridwhy_dashboard.features.records.lanes import Lane, Line, stacked
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure, thinned

_HEALTHY = (theme.BLUE, theme.GREEN, theme.SKY, theme.VIOLET, theme.PINK)
_MOST_BAYS = 12


def residuals_chart(analysis: Analysis) -> Chart | None:
    bays, u0 = _residual_bays(analysis), analysis.subject.u0
    if not bays or u0 is None:
        return None
    clock, span = Clock(analysis), _cycles(analysis, -0.5, 2.5)
    times = clock.all_ms(analysis.bays.times[span])
    amps = max(np.abs(residual[span]).max() for _, residual in bays)
    (volt, volts), (amp, unit) = scaled_unit(np.abs(u0[span]).max(), "V"), scaled_unit(amps, "A", bays[0][0].primary)
    lines = [
        Line(name, times, bays[at][1][span] / amp, colour, width=width)
        for at, name, colour, width in _looks(analysis, bays)
    ]
    lanes = [Lane(f"U0 ({volts})", [Line("U0", times, u0[span] / volt, theme.INK)]), Lane(f"3I0 ({unit})", lines)]
    traces, layout, height = stacked(lanes, [70, 150])
    layout["xaxis"] |= clock.axis(range=[times[0], times[-1]])
    how = "As U0 first moves, a healthy feeder's current goes the same way, and the faulted one's the other way."
    return Chart("Residual currents against U0", how, figure(traces, height, **layout))


def energy_chart(analysis: Analysis) -> Chart | None:
    bays, u0 = _residual_bays(analysis), analysis.subject.u0
    if not bays or u0 is None or not analysis.fault or analysis.fault.short_circuit:
        return None
    clock, span = Clock(analysis), _cycles(analysis, 0, 6)
    energies = [np.cumsum(_change(analysis, u0, span) * _change(analysis, wave, span)) for _, wave in bays]
    size, unit = scaled_unit(np.abs(energies).max() / analysis.bays.rate, "J", bays[0][0].primary)
    traces = []
    for at, name, colour, width in _looks(analysis, bays):
        x, y = thinned(clock.all_ms(analysis.bays.times[span]), energies[at] / analysis.bays.rate / size, 600)
        traces.append({"x": x, "y": y, "name": name, "mode": "lines", "line": {"color": colour, "width": width}})
    zero = {"zeroline": True, "zerolinecolor": theme.NEUTRAL}
    drawn = figure(traces, 312, xaxis=clock.axis(), yaxis=axis(f"∫ u0 · 3i0 dt ({unit})", **zero), showlegend=True)
    how = "The fault is the source of the zero sequence: its feeder gives energy out, and healthy ones take it in."
    return Chart("Zero-sequence energy", how, drawn)


def changes_chart(analysis: Analysis) -> Chart | None:
    fault = analysis.fault
    bays = [(bay, bay.currents) for bay in analysis.bays.bays if bay.currents is not None]
    if len(bays) < 2 or not fault or not fault.short_circuit:
        return None
    span = _cycles(analysis, 0, 2)
    sizes = [(bay, max(float(np.abs(_change(analysis, wave, span)).max()) for wave in waves)) for bay, waves in bays]
    sizes = sorted(sizes, key=lambda pair: -pair[1])[:_MOST_BAYS]
    size, unit = scaled_unit(sizes[0][1], "A", analysis.subject.primary)
    bars: dict[str, Any] = {
        "type": "bar",
        "orientation": "h",
        "x": [change / size for _, change in sizes],
        "y": list(range(len(sizes))),
        "text": [amperes(change) if bay.primary else f"{change:.3g}" for bay, change in sizes],
        "textposition": "outside",
        "hoverinfo": "skip",
        "marker": {"color": [theme.FAULT if _faulted(analysis, bay) else theme.NEUTRAL for bay, _ in sizes]},
    }
    names = {"tickvals": bars["y"], "ticktext": [_name(analysis, bay) for bay, _ in sizes], "showgrid": False}
    drawn = figure(
        [bars],
        max(64 + 34 * len(sizes), 170),
        xaxis=axis(f"Largest change, at its peak ({unit})", range=[0, 1.2 * sizes[0][1] / size or 1]),
        yaxis=names | {"autorange": "reversed", "tickfont": {"color": theme.INK}},
        bargap=0.4,
    )
    return Chart(
        "Each bay's change in current", "In the fault's first two cycles. The faulted bay carries the most.", drawn
    )


def _residual_bays(analysis: Analysis) -> list[tuple[Bay, Array]]:
    """Those on the same voltages, where the residual currents are what tell the feeder or the direction."""
    fault = analysis.fault
    if fault is None or fault.short_circuit:
        return []
    shared = [bay for bay in analysis.bays.bays if bay.u0 is analysis.subject.u0]
    shared.sort(key=lambda bay: not _faulted(analysis, bay))
    return [(bay, bay.residual) for bay in shared[:_MOST_BAYS] if bay.residual is not None]


def _faulted(analysis: Analysis, bay: Bay) -> bool:
    return bay is analysis.subject and bool(analysis.faulted_channels)


def _name(analysis: Analysis, bay: Bay) -> str:
    return (bay.name or "This bay") + " (faulted)" * _faulted(analysis, bay)


def _looks(analysis: Analysis, bays: list[tuple[Bay, Array]]) -> list[tuple[int, str, str, float]]:
    """Each one's place, name, colour and width."""
    return [
        (at, _name(analysis, bay), *((theme.FAULT, 2.2) if _faulted(analysis, bay) else (_HEALTHY[at % 5], 1.2)))
        for at, (bay, _) in enumerate(bays)
    ]


def _cycles(analysis: Analysis, first: float, last: float) -> slice:
    """From the onset."""
    clock, cycle = Clock(analysis), 1 / analysis.bays.frequency
    start = clock.whole[0] if clock.onset is None else clock.onset
    return clock.samples(start + first * cycle, start + last * cycle)


def _change(analysis: Analysis, wave: Array, span: slice) -> Array:
    """Less what the last healthy cycle would have repeated."""
    cycle = analysis.bays.cycle
    since = span.start - 1.25 * cycle
    if since < 0:
        return wave[span]
    earlier = since + (np.arange(span.start, span.stop) - since) % cycle
    return wave[span] - np.interp(earlier, np.arange(span.start), wave[: span.start])
