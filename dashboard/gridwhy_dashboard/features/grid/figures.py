"""A generator run's charts: the gap, trajectories over an alarm strip, and the topology."""

from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.grid.detect import Detection
from gridwhy.grid.scales import motion_scale
from gridwhy.grid.scores import GeneratorScores
from gridwhy.grid.simulation import GENERATORS
from gridwhy.grid.wording import short_names
from gridwhy_dashboard.features.oscillations.figures import time_title
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, cursor, figure, lane_domains, thinned

Span = tuple[float, float]
Lit = dict[str, dict[str, Any]]  # the generators that stand out, each with its line

_LANE_PIXELS, _GAP_PIXELS, _MARGINS = 68, 24, {"l": 60, "r": 12, "t": 20, "b": 40}
_POINTS, _BACKGROUND_POINTS, _COLUMNS = 900, 3600, 360
_DASHES = ("solid", "dot", "dashdot", "longdash")
_GAP_HEIGHT = 280
_FAINT = {"color": theme.NEUTRAL, "width": 0.9}
_RING_MOST = 16


def judged_span(detection: Detection) -> Span:
    """A start-up swing would dwarf everything after it."""
    time = detection.run.time
    return float(time[0] + detection.settling), float(time[-1])


def gap_chart(
    detection: Detection, chosen: str, at: float | None, shown: Span | None = None, *, live: bool = True
) -> Chart:
    """What the verdict rests on, as one line for each generator. With `live`, it answers clicks and zooms."""
    run, shown, own = detection.run, shown or judged_span(detection), detection.scores_of(chosen)
    span, lit = _samples(detection, shown), _lit(detection, chosen)
    if own.mismatch is None:
        title, upward, levels = "How faulty each generator looks", "Fault score", [own.threshold]
        signals, how = {one.generator: one.score[span] for one in detection.scored}, ""
    else:
        scale, level = detection.power_scales[chosen], own.least_fault
        title, upward = "How far each generator's output is from what it should be", f"Gap ({scale.unit})"
        signals, levels = _gaps(detection, span), [side * level * scale.factor for side in (1, -1) if level]
        how = "A healthy generator's gap stays near zero. Each has an alarm level of its own. "
    traces = _lane(run.time[span], signals, lit, 0, upward) + _legend(lit, others=len(signals) > len(lit))
    if levels:
        ends = {"x": [*shown, None] * len(levels), "y": [y for level in levels for y in (level, level, None)]}
        line = {"mode": "lines", "line": {"color": theme.MUTED, "width": 1, "dash": "dash"}, "hoverinfo": "skip"}
        traces.append(ends | line | {"name": f"{short_names([chosen], 24)[0]}'s usual alarm level"})
    drawn = figure(
        traces,
        _GAP_HEIGHT,
        click="t" if live else None,
        zoom="zoom" if live else None,
        xaxis=axis(time_title(run), range=list(shown), exponentformat="none", separatethousands=False),
        yaxis=axis(upward, fixedrange=True, exponentformat="none"),
        margin={"l": 56, "r": 12, "t": 28, "b": 44},
        legend={"itemclick": False, "itemdoubleclick": False},
        shapes=_cursors(at, shown),
    )
    return Chart(title, how + _handling(at, live), drawn, wide=True)


def _samples(detection: Detection, shown: Span) -> slice:
    first, last = np.searchsorted(detection.run.time, shown)
    return slice(min(max(first - 1, 0), len(detection.run.time) - 2), max(last + 1, 2))


def _gaps(detection: Detection, span: slice) -> dict[str, Array]:
    scales = detection.power_scales
    return {
        one.generator: one.mismatch[span] * scales[one.generator].factor
        for one in detection.scored
        if one.mismatch is not None
    }


def _lit(detection: Detection, chosen: str) -> Lit:
    """The chosen generator, and those at fault. Only they have the colour of faults; dashes tell them apart."""
    sources = [one.unit.point for one in detection.oscillations if one.unit]
    faulty = [*sources, *(alarm.generator for alarm in detection.alarms)]
    return {
        name: {
            "color": theme.FAULT if name in faulty else theme.BLUE,
            "width": 2 if name == chosen else 1.3,
            "dash": dash,
        }
        for name, dash in zip(dict.fromkeys([chosen, *faulty]), _DASHES, strict=False)
    }


def _cursors(at: float | None, shown: Span) -> list[dict[str, Any]]:
    return [cursor(at)] if at is not None and shown[0] <= at <= shown[1] else []


def _handling(at: float | None, live: bool) -> str:
    if live:
        return "Click a moment to explain it. Drag to zoom."
    return "" if at is None else "The upright line marks the moment explained."


def _motions(detection: Detection, span: slice) -> dict[str, dict[str, Array]]:
    run, lanes = detection.run, {}
    if run.from_pmus:
        scales = detection.power_scales
        powers = {one.name: one.power[span] * scales[one.name].factor for one in run.generators}
        lanes[f"Power ({scales[run.names[0]].unit})"] = powers
    for signal, title in ({"speed": "Frequency"} if run.from_pmus else {"angle": "Angle", "speed": "Speed"}).items():
        scale = motion_scale(run, signal)
        lanes[f"{title} ({scale.unit})"] = {g.name: getattr(g, signal)[span] * scale.factor for g in run.generators}
    return lanes


def timeline(
    detection: Detection, chosen: str, at: float | None, shown: Span | None = None, *, live: bool = True
) -> Chart:
    """Two signals as they were measured, over each generator's alarm strip."""
    run, shown = detection.run, shown or judged_span(detection)
    span, lit = _samples(detection, shown), _lit(detection, chosen)
    lanes = _motions(detection, span)
    rows = len(detection.scored)
    heights = [_LANE_PIXELS] * len(lanes) + [max(rows * (14 if rows <= 24 else 12), 22)]
    domains, whole = lane_domains(heights, _GAP_PIXELS)

    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {}
    for place, domain in enumerate(domains):
        layout[f"yaxis{place + 1}"] = {"domain": domain, "fixedrange": True, "nticks": 4, "exponentformat": "none"}
    for place, (title, signals) in enumerate(lanes.items()):
        traces += _lane(run.time[span], signals, lit, place, title)
    strip = f"y{len(heights)}"
    traces += [*_strip(detection, span, strip), *_legend(lit, others=len(run.names) > len(lit))]
    layout["yaxis"] = layout.pop("yaxis1")
    layout[f"yaxis{len(heights)}"] |= {
        "range": [rows - 0.5, -0.5],
        "tickvals": list(range(rows)),
        "ticktext": short_names([one.generator for one in detection.scored], 18),
        "tickfont": {"size": 11},
        "showgrid": False,
    }
    titles = [*lanes, "Fault score (blue: healthy; bar: alarm; blank: not judged)"]
    labels = [
        {
            "text": title,
            "bgcolor": theme.SURFACE,
            "x": 0,
            "xref": "paper",
            "xanchor": "left",
            "y": top,
            "yref": "paper",
            "yanchor": "bottom",
        }
        for title, (_, top) in zip(titles, domains, strict=True)
    ]
    drawn = figure(
        traces,
        whole + _MARGINS["t"] + _MARGINS["b"],
        click="t" if live else None,
        zoom="zoom" if live else None,
        xaxis=axis(time_title(run), range=list(shown), anchor=strip, exponentformat="none", separatethousands=False),
        margin=_MARGINS,
        legend={"x": 1, "xanchor": "right", "y": 1, "font": {"size": 11}, "itemclick": False, "itemdoubleclick": False},
        shapes=_cursors(at, shown),
        annotations=labels,
        hoverdistance=-1,
        **layout,
    )
    return Chart("Trajectories and alarms", f"One line for each generator. {_handling(at, live)}", drawn, wide=True)


def _lane(time: Array, signals: dict[str, Array], lit: Lit, place: int, title: str) -> list[dict[str, Any]]:
    """The lit generators in colour, over all the others as one grey trace, which is many times faster to draw."""
    shared = {"yaxis": f"y{place + 1}" if place else "y", "mode": "lines", "showlegend": False}
    traces = []
    if others := [values for name, values in signals.items() if name not in lit]:
        pieces = [_points(time, values, max(_BACKGROUND_POINTS // len(others), 120)) for values in others]
        x, y = (np.concatenate([np.append(piece[k], np.nan) for piece in pieces]) for k in (0, 1))
        traces.append(
            shared
            | {
                "x": x,
                "y": y.astype(np.float32),
                "name": f"The others: {title}",
                "line": _FAINT,
                "hoverinfo": "skip",
            }
        )
    for name, line in reversed(lit.items()):
        if name in signals:
            x, y = _points(time, signals[name], _POINTS)
            told = {"name": f"{name}: {title}", "line": line, "meta": {"click": _choose(name)}}
            hover = "%{fullData.name}: %{y:.5~g} at %{x:.2f} s<extra></extra>"
            traces.append(shared | told | {"x": x, "y": y.astype(np.float32), "hovertemplate": hover})
    return traces


def _legend(lit: Lit, *, others: bool) -> list[dict[str, Any]]:
    """Empty lines stand in it, since the real ones are named for their signals too."""
    lines = list(zip(short_names(list(lit), 24), lit.values(), strict=True))
    lines += [("The others", _FAINT)] * others
    return [{"name": name, "x": [None], "y": [None], "mode": "lines", "line": line} for name, line in lines]


def _points(time: Array, values: Array, most: int) -> tuple[Array, Array]:
    """Thinned, with the line broken where the run has a gap."""
    x, y = thinned(time, values, most)
    steps = np.diff(x)
    breaks = np.flatnonzero(steps > 6 * steps.mean()) + 1
    return np.insert(x, breaks, x[breaks]), np.insert(y, breaks, np.nan)


def _strip(detection: Detection, span: slice, yaxis: str) -> list[dict[str, Any]]:
    """Each cell shows the highest score in its stretch, and a click on it goes to its middle."""
    time, scored = detection.run.time, detection.scored
    edges = np.linspace(time[span][0], time[span][-1], min(_COLUMNS, len(time[span])) + 1)
    starts = np.searchsorted(time[span], edges[:-1])
    scores = np.array([np.fmax.reduceat(one.score[span], starts) for one in scored]).round(2)
    heat = {
        "type": "heatmap",
        "name": "Fault score",
        "x": ((edges[1:] + edges[:-1]) / 2).round(4),
        "z": scores,
        "yaxis": yaxis,
        "colorscale": theme.FAULT_SCALE,
        "zmin": scored[0].model.base.utilities[0],
        "zmax": scored[0].model.base.utilities[-1],
        "showscale": False,
        "ygap": 1,
        "hovertemplate": "Score %{z:.2f} at %{x:.2f} s",
        "meta": {"click": [_choose(one.generator) for one in scored]},
    }
    ends = [
        (time[first], time[last - 1], row)
        for row, one in enumerate(scored)
        for first, last in one.alarmed[(one.alarmed[:, 1] > span.start) & (one.alarmed[:, 0] < span.stop)][:_COLUMNS]
    ]
    bars = {
        "name": "In alarm",
        "x": [x for first, last, _ in ends for x in (float(first), float(last), None)],
        "y": [y for *_, row in ends for y in (row, row, None)],
        "yaxis": yaxis,
        "mode": "lines",
        "line": {"color": theme.INK, "width": 3},
        "showlegend": False,
        "hoverinfo": "skip",
    }
    return [heat, bars]


def _choose(generator: str) -> dict[str, Any]:
    """A what-if belongs to the moment that it was made on."""
    return {"generator": generator, "if.*": None}


def topology(detection: Detection, chosen: str, at: float) -> Chart:
    """The simulator's controllers are linked in a ring. A run's file says nothing of links, so none are drawn."""
    run, scored, sample = detection.run, detection.scored, detection.run.index(at)
    count, linked = len(run.names), run.simulated and run.names == GENERATORS
    if count <= _RING_MOST:
        turn = 2 * np.pi * np.arange(count) / count
        x, y, height = np.sin(turn).round(3), np.cos(turn).round(3), 230
    else:
        y, x = np.divmod(np.arange(count), 6)
        x, y, height = x / 2.5 - 1, 1 - 2 * y / y.max(), 44 * int(y.max() + 1)
    by_name = {one.generator: one for one in scored}
    states = [_state(by_name.get(name), sample) for name in run.names]
    scores = np.array([score for score, _ in states])
    alarmed = [state == "in alarm" for _, state in states]
    nodes = {
        "name": "Fault score",
        "x": x,
        "y": y,
        "mode": "markers+text",
        "text": short_names(run.names, 5),
        "textfont": {"size": 11, "color": [theme.ON_COLOUR if score > 0.75 else theme.INK for score in scores]},
        "customdata": scores.round(3),
        "hovertext": [f"{name}: {state}" for name, (_, state) in zip(run.names, states, strict=True)],
        "hoverinfo": "text",
        "marker": {
            "size": 34 if count <= 12 else 28,
            "symbol": ["diamond" if up else "circle" for up in alarmed],
            "color": np.nan_to_num(scores),
            "opacity": np.where(np.isnan(scores), 0.3, 1),
            "colorscale": theme.FAULT_SCALE,
            "cmin": 0,
            "cmax": 1,
            "line": {
                "color": [theme.BLUE if name == chosen else theme.NEUTRAL for name in run.names],
                "width": [3 if name == chosen else 1 for name in run.names],
            },
        },
        "cliponaxis": False,
        "meta": {"click": [_choose(name) if name in by_name else None for name in run.names]},
    }
    ring = {"x": np.append(x, x[0]), "y": np.append(y, y[0]), "mode": "lines", "hoverinfo": "skip", "name": "Links"}
    frame = {"range": [-1.25, 1.25], "visible": False, "fixedrange": True}
    drawn = figure(
        [ring | {"line": {"color": theme.NEUTRAL, "width": 1.5}}, nodes] if linked else [nodes],
        height,
        xaxis=frame,
        yaxis=frame | ({"scaleanchor": "x"} if count <= _RING_MOST else {}),
        margin={"l": 4, "r": 4, "t": 4, "b": 4},
        showlegend=False,
    )
    return Chart(f"At {run.at(at, 2)}", "The warmer the colour, the likelier a fault; a diamond is an alarm.", drawn)


def _state(one: GeneratorScores | None, sample: int) -> tuple[float, str]:
    if one is None or np.isnan(score := float(one.score[sample])):
        return np.nan, "not judged"
    return score, "in alarm" if one.in_alarm(sample) else f"score {score:.2f}"
