"""Any fusion on a page: its two levels, the mosaic, and the sliders of its what-if.

Call these inside a region. A page with several fusions gives each its own `prefix` in the URL.
"""

from typing import Any

import numpy as np
from dash import html

from gridwhy.evidence.fusion import Fusion
from gridwhy_dashboard.features.evidence.figures import fusion_charts, witnesses_chart
from gridwhy_dashboard.features.evidence.story import TRUST, fusion_sentence
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import checkbox, link, segments, slider
from gridwhy_dashboard.ui.layout import note, row, term
from gridwhy_dashboard.ui.query import Query


def reset(prefix: str = TRUST) -> dict[str, Any]:
    """The URL change that drops the what-if."""
    return {f"{prefix}*": None, _step(prefix): None}


def _step(prefix: str) -> str:
    return "step" if prefix == TRUST else f"step.{prefix.rstrip('.')}"


def fusion_levels(query: Query, fusion: Fusion, prefix: str = TRUST) -> list[Any]:
    """The sources within each witness, then the witnesses together. Give it the fusion with the what-if applied."""
    steps = {step.witness: step for step in fusion.steps}
    # A what-if may have removed the step that the address names.
    chosen = steps.get(query.text(_step(prefix))) or fusion.sharpest_step
    stepper = None
    if chosen and len(steps) > 1:
        labels = {name: f"+ {name}" for name in steps}
        first = note(f"Step through the witnesses as they join {chosen.earlier[0]}:")
        stepper = row(first, segments(_step(prefix), labels, chosen.witness, label="Step"))
    within = chart(drawn) if (drawn := witnesses_chart(fusion)) else None
    return [html.P(fusion_sentence(fusion)), within, stepper, charts(*fusion_charts(fusion, chosen))]


def trust_controls(
    query: Query, fusion: Fusion, prefix: str = TRUST, *, result: Any = None, flip: dict[str, float] | None = None
) -> list[Any]:
    """A switch and a slider for each source. Give it the fusion as it was decided.

    It reads the address without judging it, so that the way back is there whatever that holds. `result` shows what
    the what-if comes to, and `flip` holds reliabilities that give another verdict.
    """
    typed, controls = query.prefixed(prefix), []
    for number, (name, own) in enumerate(zip(fusion.sources, fusion.reliabilities, strict=True)):
        silent, on = not np.sum(fusion.opinions[number]) > 0, typed.get(f"on{number}") != "0"
        value: Any = typed.get(str(number), f"{own:.3g}")
        trust = slider(f"{prefix}{number}", f"{name} reliability", value, 0, 1, 0.01, disabled=silent or not on)
        label = f"{name} has nothing to say" if silent else f"Use {name}"
        controls.append(html.Div([checkbox(f"{prefix}on{number}", label, on, disabled=silent), trust]))
    buttons = [link("Back to the model's reliabilities", None, reset(prefix), look="small")] if typed else []
    if flip:
        wanted = reset(prefix) | {f"{prefix}{fusion.sources.index(name)}": level for name, level in flip.items()}
        buttons.append(link("Apply the smallest change of trust that flips it", None, wanted, look="small"))
    lead = html.Strong(["What if a ", term("source"), " had another ", term("reliability"), "?"])
    # What a drag changes comes after the sliders, so that they stay under the pointer.
    return [lead, html.Div(controls, className="trust"), row(result, *buttons)]
