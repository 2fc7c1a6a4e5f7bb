"""What the record viewer measures at its cursors: values, phasors, harmonics and sequence components."""

from typing import Any

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.records.channels import CURRENTS, VOLTAGES
from gridwhy.records.phasors import Cycle
from gridwhy.records.viewing import Display
from gridwhy_dashboard.features.records.figures import harmonics_chart, phasor_chart
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import select
from gridwhy_dashboard.ui.layout import card, columns, empty, note
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View


def measurements(
    view: View, display: Display, cycle: Cycle | GridwhyError, cursors: dict[str, int], moving: str
) -> list[Any]:
    headings = ["Channel", "Unit", "At A", "At B"]
    rows = [[t.channel.name, t.unit, *(reading(t.at(at)) for at in cursors.values())] for t in display.traces]
    if isinstance(cycle, GridwhyError):
        values = card(table(headings, rows, label="Values at the cursors", numeric=[2, 3]), title="At the cursors")
        return [values, empty("No phasors, sequence components or harmonics here", note(str(cycle)))]
    for cells, rms, phasor, distortion in zip(rows, cycle.rms, cycle.phasors, cycle.distortion, strict=True):
        cells += [reading(rms), *_polar(phasor), f"{distortion:.1%}" if np.isfinite(distortion) else "–"]
    names = {str(place): trace.channel.name for place, trace in enumerate(display.traces)}
    usual = next((place for place, trace in enumerate(display.traces) if trace.role == "I0"), 0)
    of = int(view.choice("v.of", names, str(usual)))
    return [
        card(
            table(
                [*headings, "RMS", "Fundamental", "Angle", "THD"],
                rows,
                label="Values at the cursors",
                numeric=range(2, 8),
            ),
            title="At the cursors",
            lead=f"RMS, phasors and harmonics are of the cycle that ends at cursor {moving.upper()}.",
            tools=select("v.of", "Harmonics of", names, of),
        ),
        card(
            charts(
                phasor_chart(display, cycle),
                harmonics_chart(display.traces[of], cycle.harmonics[of], cycle.distortion[of]),
            )
        ),
        columns(_sequences(display, cycle, "Current", CURRENTS), _sequences(display, cycle, "Voltage", VOLTAGES)),
    ]


def _sequences(display: Display, cycle: Cycle, quantity: str, phases: tuple[str, ...]) -> Any:
    title = f"{quantity} sequence components"
    try:
        components, unit = display.sequences(cycle, phases)
    except GridwhyError as error:
        return empty(f"No {title.lower()}", note(str(error)))
    lead = "In A-C-B rotation." if display.phases == "ACB" else None
    rows = [(name, *_polar(part)) for name, part in zip(("Zero", "Positive", "Negative"), components, strict=True)]
    return card(
        table(("Sequence", f"RMS ({unit})", "Angle"), rows, label=title, numeric=[1, 2]), title=title, lead=lead
    )


def _polar(phasor: complex) -> tuple[str, str]:
    return reading(abs(phasor)), f"{round(np.degrees(np.angle(phasor)), 1) + 0:.1f}°" if abs(phasor) > 1e-9 else "–"


def reading(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e4 else f"{round(value, 9) + 0:,.4g}"
