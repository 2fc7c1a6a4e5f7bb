"""Why the rules judged one moment of a run as they did, and what if it had been otherwise."""

from math import copysign, isfinite
from typing import Any

from dash import html

from gridwhy.grid.detect import Detection
from gridwhy.grid.scales import Scale
from gridwhy_dashboard.features.grid.question import GAP, Questioned
from gridwhy_dashboard.features.rules.decision import fired_rules, input_field, what_if_controls, what_if_row, workings
from gridwhy_dashboard.features.rules.story import WHAT_IF, WhatIf
from gridwhy_dashboard.ui.controls import number_field
from gridwhy_dashboard.ui.layout import badge, card, note, term
from gridwhy_dashboard.ui.query import Query


def why_card(query: Query, detection: Detection, asked: Questioned) -> Any:
    moment, trace = asked.moment, asked.moment.decision and asked.moment.decision.trace
    said: list[Any] = [
        *[badge("What-if: edited input", "info"), " "] * bool(asked.edits),
        f"{moment.sentence} {moment.how_sure} ",
        html.Strong(moment.change),
    ]
    parts: list[Any] = [html.P(said, role="status", className="moment-words")]
    if trace:
        parts += [note(*_reads(asked)), fired_rules(moment.model.base, trace)]
    if asked.gap:
        parts.append(_gap_controls(query, asked, asked.gap))
    elif asked.inputs:
        parts.append(what_if_controls(query, moment.model, asked.inputs, moment.flip))
    nearest = not (detection.found_fault or query.text("generator") or query.text("t"))
    lead = "No generator came nearer to an alarm than this." if nearest and trace else None
    return card(*parts, title=f"Why: {moment.generator} at {detection.run.at(moment.time, 2)}", lead=lead)


def _reads(asked: Questioned) -> list[Any]:
    if not asked.gap:
        return ["The rules read its angle and its speed. These apply:"]
    return [
        "The rules read two things: the gap, which they call ",
        term("mismatch"),
        ", and how much its speed varies, its ",
        term("swing"),
        ". A value between two levels counts partly as each, so all these apply:",
    ]


def _gap_controls(query: Query, asked: Questioned, gap: Scale) -> html.Div:
    typed, (size, swing), flip = query.prefixed(WHAT_IF), asked.inputs, asked.moment.flip
    shown = typed.get(GAP, f"{size * gap.factor:.4g}" if isfinite(size) else "")
    fields = [
        number_field(WHAT_IF + GAP, "What if the gap", shown, unit=gap.unit, width=190, invalid=not isfinite(size)),
        input_field(typed, 1, asked.moment.model.base.attributes[1], swing),
    ]
    change = {WHAT_IF + GAP: f"{copysign(flip.inputs[0], size) * gap.factor:.6g}"} if flip else {}
    return what_if_row(fields, change, edited=bool(typed))


def moment_workings(asked: Questioned) -> Any:
    moment = asked.moment
    if moment.decision is None:
        return note(moment.sentence)
    read = tuple(value or 0.0 for value in moment.decision.inputs)
    return workings(moment.model, WhatIf(read, moment.decision, moment.flip, asked.edits), with_picture=True)
