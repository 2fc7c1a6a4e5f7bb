"""The papers' figures beside ours."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from gridwhy.studies.claims import Estimate, Finding, Measure, Surface
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, colour_bar, figure

Row: TypeAlias = tuple[Measure, Estimate]

_HOW = "The dot is our mean, with its 95% interval; the faint marks are the seeds."


def measures_chart(title: str, rows: Sequence[Row]) -> Chart:
    """The rows share a unit."""
    places, unit = list(range(len(rows))), rows[0][0].unit
    above = [0 if found.high is None else found.high - found.mean for _, found in rows]
    below = [0 if found.low is None else found.mean - found.low for _, found in rows]
    traces: list[dict[str, Any]] = [
        {
            "name": "one seed",
            "x": [value for _, found in rows for value in found.seeds],
            "y": [place for place, (_, found) in enumerate(rows) for _ in found.seeds],
            "mode": "markers",
            "marker": {"symbol": "line-ns", "size": 11, "line": {"color": theme.NEUTRAL, "width": 1}},
            "hoverinfo": "x",
        },
        {
            "name": "our measurement",
            "x": [found.mean for _, found in rows],
            "y": places,
            "error_x": {"array": above, "arrayminus": below, "color": theme.BLUE, "width": 0, "thickness": 3},
            "mode": "markers",
            "marker": {"color": theme.BLUE, "size": 9},
            "hovertext": [f"{measure.label}: {found.text(measure.digits, unit)}" for measure, found in rows],
            "hoverinfo": "text",
        },
    ]
    if any(measure.paper is not None for measure, _ in rows):
        diamond = {"symbol": "diamond-open", "size": 11, "color": theme.RED, "line": {"width": 2}}
        printed = {"x": [measure.paper for measure, _ in rows], "y": places, "hovertemplate": "the paper: %{x}"}
        traces.append({"name": "the paper", "mode": "markers", "marker": diamond, **printed})
    labels = {"tickvals": places, "ticktext": [measure.label for measure, _ in rows], "ticklabelstandoff": 8}
    yaxis = {"range": [len(rows) - 0.5, -0.5], **labels}
    drawn = figure(traces, 100 + 26 * max(len(rows), 2), xaxis=axis("Per cent" if unit == "%" else unit), yaxis=yaxis)
    listed = ([one.label, unit, one.paper, found.mean, found.low, found.high, len(found.seeds)] for one, found in rows)
    drawn["meta"] = {"rows": [["Measure", "Unit", "The paper", "Mean (simulated)", "Low", "High", "Seeds"], *listed]}
    return Chart(title, _HOW, drawn)


def finding_charts(finding: Finding) -> list[Chart]:
    by_unit: dict[str, list[Row]] = {}
    for row in zip(finding.claim.measures, finding.estimates, strict=True):
        by_unit.setdefault(row[0].unit, []).append(row)
    return [measures_chart(f"Our measurement ({unit})", rows) for unit, rows in by_unit.items()]


def overview_chart(findings: Sequence[Finding], title: str) -> Chart | None:
    """Every measure for which the paper prints a percentage, once."""
    rows: dict[str, Row] = {}
    for finding in findings:
        for measure, found in zip(finding.claim.measures, finding.estimates, strict=True):
            if measure.unit == "%" and measure.paper is not None:
                label = finding.claim.title if len(finding.estimates) == 1 else measure.label
                rows.setdefault(measure.key, (Measure(measure.key, label, "%", measure.paper), found))
    return measures_chart(title, list(rows.values())) if rows else None


def surface_chart(surface: Surface) -> Chart:
    heat = {
        "type": "heatmap",
        "name": surface.title,
        "x": surface.x,
        "y": surface.y,
        "z": surface.values.round(2),
        "colorscale": theme.SEQUENTIAL,
        "colorbar": colour_bar(surface.unit),
        "hovertemplate": f"{surface.x_title} %{{x}}, {surface.y_title} %{{y}}: %{{z}} {surface.unit}",
    }
    marks = [
        {
            "name": name,
            "x": [x],
            "y": [y],
            "mode": "markers",
            "marker": {"symbol": symbol, "size": 12, "color": theme.ORANGE, "line": {"color": theme.INK, "width": 1}},
            "hoverinfo": "name",
        }
        for (name, (x, y)), symbol in zip(surface.marks.items(), ("diamond", "circle", "square"), strict=False)
    ]
    drawn = figure([heat, *marks], 340, showlegend=True, xaxis=axis(surface.x_title), yaxis=axis(surface.y_title))
    return Chart(surface.title, "The mean over the seeds. A stronger colour is a higher value.", drawn)
