"""Where: the place on the line, and the impedance that a distance relay would see."""

from typing import Any

import numpy as np

from gridwhy.analysis import Analysis
from gridwhy.analysis.distance import Location, impedance_locus
from gridwhy.analysis.questions import BUS
from gridwhy_dashboard.features.analysis.figures.clock import Clock
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import NARROW, Chart, axis, figure

_QUIET = {"showlegend": False, "hoverinfo": "skip"}


def patrol_chart(analysis: Analysis) -> Chart | None:
    """The line alone, with the stretch to patrol."""
    location = analysis.location
    if location.share is None or location.range_share is None:
        return None
    whole, unit = _length(location)
    at, (low, high) = location.share * whole, (share * whole for share in location.range_share)
    ends: dict[str, Any] = {"tickvals": [0, whole], "ticktext": ["This\nstation", f"Far end\n{whole:.4g} {unit}"]}
    drawn = figure(
        _line(whole, low, high, at, -0.17),
        190,
        xaxis=axis(
            range=[-0.1 * whole, 1.1 * whole], tickfont={"color": theme.INK}, automargin=False, showgrid=False, **ends
        ),
        yaxis={"visible": False, "range": [0.15, -1]},
        margin={"l": 12},
        annotations=[_label(location.place, at, whole, -0.28, 22)],
    )
    places = {"The fault": at, "Patrol from": low, "Patrol to": high, "The far end": whole}
    drawn["meta"] = {"rows": [["Place", f"Distance ({unit})"], *map(list, places.items())]}
    how = f"Look first on the thick stretch, {location.between}. It is an estimate: the fault can lie outside it."
    return Chart("Where the fault is", how, drawn, least_width=NARROW)


def _length(location: Location) -> tuple[float, str]:
    return (location.length_km, "km") if location.length_km else (100.0, "%")


def _line(whole: float, low: float, high: float, at: float, above: float) -> list[dict[str, Any]]:
    ends = {"symbol": "line-ns", "size": 26, "line": {"color": theme.INK, "width": 5}}
    line = {"mode": "lines+markers", "line": {"color": theme.INK, "width": 3}, "marker": ends}
    pointer = {"mode": "markers", "marker": {"symbol": "triangle-down", "size": 15, "color": theme.FAULT}}
    stretch = {"mode": "lines", "line": {"color": theme.FAULT, "width": 11}}
    return [
        {"x": [0, whole], "y": [0, 0], "name": "The line", **line, **_QUIET},
        {"x": [low, high], "y": [0, 0], "name": "Range", **stretch, **_QUIET},
        {"x": [at], "y": [above], "name": "The fault", **pointer, **_QUIET},
    ]


def _label(text: str, at: float, whole: float, above: float, size: int) -> dict[str, Any]:
    side = "left" if at < 0.15 * whole else "right" if at > 0.85 * whole else "center"
    font = {"size": size, "weight": 700}
    return {"text": text, "x": at, "y": above, "yanchor": "bottom", "xanchor": side, "font": font}


def place_chart(analysis: Analysis) -> Chart | None:
    location, relay = analysis.location, analysis.relay
    if location.share is None or location.range_share is None:
        return None
    whole, unit = _length(location)
    digits = 0 if whole >= 100 else 1 if whole >= 3 else 2
    at, (low, high) = location.share * whole, (share * whole for share in location.range_share)
    others = {f"{method.name}{' (used)' * method.chosen}": method.share * whole for method in location.methods}
    looks = [(theme.FAULT if method.chosen else theme.MUTED, "circle") for method in location.methods]
    theirs = relay.distance_km if relay and location.length_km else None
    if theirs is None and relay and relay.share is not None:
        theirs = relay.share * whole
    if theirs is not None:
        others["The relay's own"] = theirs
        looks.append((theme.BLUE, "diamond"))
    shown = np.clip(list(others.values()), -0.06 * whole, 1.06 * whole)
    traces = [
        *_line(whole, low, high, at, -0.3),
        {
            "x": shown,
            "y": np.arange(len(others)) + 1.3,
            "name": "Methods",
            "mode": "markers+text",
            "text": [f"  {place:.{digits}f} {unit}  " for place in others.values()],
            "textposition": ["middle left" if place > 0.75 * whole else "middle right" for place in shown],
            "marker": {"color": [colour for colour, _ in looks], "symbol": [symbol for _, symbol in looks], "size": 9},
            **_QUIET,
        },
    ]
    band = {"type": "rect", "x0": low, "x1": high, "y0": 0, "y1": len(others) + 0.8, "layer": "below"}
    drawn = figure(
        traces,
        132 + 26 * len(others),
        xaxis=axis(f"From this end of the line ({unit})", range=[-0.08 * whole, 1.08 * whole]),
        yaxis={
            "tickvals": [0, *(np.arange(len(others)) + 1.3).tolist()],
            "ticktext": [f"The line, {whole:.4g} km" if location.length_km else "The line", *others],
            "range": [len(others) + 0.8, -1.6],
            "showgrid": False,
            "tickfont": {"color": theme.INK},
        },
        shapes=[band | {"fillcolor": theme.FAULT, "opacity": 0.12, "line": {"width": 0}}],
        annotations=[_label(location.place, at, whole, -0.6, 15)],
    )
    drawn["meta"] = {"rows": [["Method", f"Distance ({unit})"], *map(list, others.items())]}
    how = "The band is the range to patrol. Under the line, each method's own figure."
    return Chart("The place on the line", how, drawn)


def locus_chart(analysis: Analysis) -> Chart | None:
    fault = analysis.fault
    if fault is None or not fault.short_circuit or fault.direction == "reverse" or fault.bay == BUS:
        return None
    locus = impedance_locus(fault, analysis.bays, analysis.subject, analysis.line)
    if locus is None or not locus.ohms.size or not analysis.subject.primary:
        return None
    settled = locus.ohms[locus.settled] if locus.settled.any() else locus.ohms[-1:]
    points = np.array([0, locus.line or 0, *settled])
    margin = 0.25 * max(np.ptp(points.real), np.ptp(points.imag)) or 1.0
    traces: list[dict[str, Any]] = [
        {
            "x": locus.ohms.real,
            "y": locus.ohms.imag,
            "name": "From load into the fault",
            "mode": "lines+markers",
            "line": {"color": theme.BLUE, "width": 1.2},
            "marker": {"size": 4},
            "customdata": Clock(analysis).all_ms(locus.times),
            "hovertemplate": "%{customdata:.0f} ms: R %{x:.3~g} Ω, X %{y:.3~g} Ω",
        },
        {
            "x": settled.real,
            "y": settled.imag,
            "name": "Settled",
            "mode": "markers",
            "marker": {"color": theme.BLUE, "size": 8},
        },
    ]
    if locus.line is not None:
        ends = {"symbol": "square", "size": 7}
        line = {"x": [0, locus.line.real], "y": [0, locus.line.imag], "line": {"color": theme.INK, "width": 3}}
        traces.insert(0, line | {"name": "The line", "mode": "lines+markers", "marker": ends})
    if locus.fault is not None:
        marker = {"color": theme.FAULT, "size": 12, "symbol": "x"}
        traces.append(
            {"x": [locus.fault.real], "y": [locus.fault.imag], "name": "The fault", "mode": "markers", "marker": marker}
        )
    cross = {"zeroline": True, "zerolinecolor": theme.NEUTRAL}
    drawn = figure(
        traces,
        300,
        xaxis=axis("Resistance (Ω)", range=[points.real.min() - margin, points.real.max() + margin], **cross),
        yaxis=axis(
            "Reactance (Ω)", range=[points.imag.min() - margin, points.imag.max() + margin], scaleanchor="x", **cross
        ),
    )
    how = "It settles at the height of the fault; fault resistance moves it to the right."
    return Chart(f"Impedance of the loop {locus.loop}", how, drawn)
