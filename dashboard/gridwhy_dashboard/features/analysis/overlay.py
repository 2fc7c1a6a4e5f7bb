"""The records of one event on one time axis, whatever their clocks say."""

from typing import Any

from gridwhy.analysis.events import offset
from gridwhy.analysis.events_links import clock_gap
from gridwhy.analysis.signature import signature
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.store.opened import together
from gridwhy_dashboard.features.analysis.figures.overlay import RESIDUAL, Laid, overlay_chart
from gridwhy_dashboard.features.decisions.standing import verdict_in_a_line
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link, segments
from gridwhy_dashboard.ui.layout import card, note
from gridwhy_dashboard.ui.query import typed_number
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region

_MOST = 6
_PHASES = {"A": "Phase A", "B": "Phase B", "C": "Phase C", RESIDUAL: "Residual"}


@region
def overlay(view: View, *record_ids: str) -> Any:
    """The others are laid over the first. Nothing, unless two of them have been analysed."""
    held = Inbox(view.workspace).held(record_ids)
    items = [held[one] for one in record_ids if one in held and held[one].analysis]
    if len(items) < 2:
        return None
    cases = together(view.workspace.decisions.case, [item.analysis or "" for item in items[:_MOST]])
    if (drawn := len(cases)) < 2:
        return note("The server has no room just now to lay the event's other records over this one.")
    analyses = [case.decision for case in cases]
    first, *_ = signatures = [signature(analysis) for analysis in analyses]
    laid, rows = [], []
    for item, analysis, own in zip(items, analyses, signatures, strict=False):
        laid.append(Laid(item.name, analysis, offset(first, own)))
        place = ", ".join(filter(None, (analysis.recording.station, analysis.subject.name)))
        name = item.name if own is first else link(item.name, "/lines", record=item.id, tab="viewer")
        said = verdict_in_a_line(view, item.analysis or "")
        rows.append([name, place, said, "" if own is first else _gap(clock_gap(first, own))])
    fault = analyses[0].fault
    usual = RESIDUAL if fault and not fault.short_circuit else fault.type[0] if fault and fault.type else "A"
    phase = view.choice("v.phase", _PHASES, usual)
    ends = sorted(typed_number(end, "The zoom") for end in view.text("v.over").split(",") if end)
    shown = (ends[0], ends[1]) if len(set(ends)) == 2 else None
    return card(
        chart(overlay_chart(laid, phase, shown, "v.over")),
        table(
            ["Record", "Where", "Verdict", "Its clock, against this one"],
            rows,
            label="The event's records",
            numeric=[3],
        ),
        note(f"{len(items) - drawn} more are not drawn.") if len(items) > drawn else None,
        title="The same event, in other records",
        lead="They are aligned by their clocks where those agree, and else by the fault itself.",
        tools=segments("v.phase", _PHASES, phase, label="What to overlay"),
    )


def _gap(seconds: float | None) -> str:
    if seconds is None:
        return "not stated"
    size = abs(seconds)
    if size < 0.0005:
        return "agrees"
    amount = f"{1000 * size:.0f} ms" if size < 1 else f"{size:.1f} s" if size < 1800 else f"{size / 3600:.3g} h"
    return f"{amount} {'ahead' if seconds > 0 else 'behind'}"
