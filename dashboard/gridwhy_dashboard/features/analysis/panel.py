"""An analysis that can be checked: the verdict, the pictures, what the record can't tell, and why."""

from functools import partial
from typing import Any

from dash import html

from gridwhy.analysis import Analysis
from gridwhy.words import counted, significant
from gridwhy_dashboard.features.analysis import story
from gridwhy_dashboard.features.analysis.figures.clock import Clock
from gridwhy_dashboard.features.analysis.figures.course import waveforms_chart
from gridwhy_dashboard.features.analysis.links import register_link
from gridwhy_dashboard.features.analysis.why import analysis_of, why
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.evidence.story import TRUST
from gridwhy_dashboard.features.records.wiring import wiring_card
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import link, segments
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.layout import card, columns, details, facts, note, row, stack
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region


@region
def panel(view: View, decision_id: str) -> Any:
    return [_opening(view, decision_id), _pictures(view, decision_id)]


@region
def measures(view: View, decision_id: str) -> Any:
    analysis = view.workspace.decisions.case(decision_id).decision
    findings, asked = analysis.bays.findings, bool(view.text("why") or view.prefixed(TRUST))
    wiring = f"{counted(len(findings), 'finding')} on the wiring" if findings else "The wiring checks found nothing"
    detail, reasons, cautions = (partial(draw, view, decision_id) for draw in (_detail, why, _cautions))
    folds = [
        fold(view, "why", "Why gridwhy says so", reasons, lead="Each question, and what its checks read", opened=asked),
        fold(view, "limits", "Limits and wiring", cautions, lead=wiring, opened=not all(f.certain for f in findings)),
    ]
    lead = "The sequence of events, the distance and the feeders"
    return [fold(view, "detail", "The engineer's detail", detail, lead=lead) if analysis.faults else None, *folds]


@region
def _opening(view: View, decision_id: str) -> Any:
    analysis = analysis_of(view, decision_id)
    numbers, relay = story.key_numbers(analysis), story.relay_sentence(analysis)
    return recorded_verdict(
        view,
        decision_id,
        facts(numbers, large=True) if numbers else None,
        note(relay) if relay else None,
        row(link("Drop the what-if", None, {f"{TRUST}*": None}, look="button")) if analysis.trust else None,
        advice=story.advice(analysis),
        what_if=analysis.outcome if analysis.trust else None,
    )


@region
def _pictures(view: View, decision_id: str) -> Any:
    analysis = analysis_of(view, decision_id)
    waves, beside = _waveforms(view, decision_id), story.picture(analysis)
    unregistered = any("line register" in limit for limit in analysis.limits)
    register = register_link("Add this line to the register", decision_id)
    return card(
        columns(chart(beside), stack(waves), widths="2fr 3fr") if beside else waves,
        row(note("For a distance, gridwhy needs the line's data."), register) if unregistered else None,
    )


@region
def _waveforms(view: View, decision_id: str) -> Any:
    analysis = analysis_of(view, decision_id)
    clock, spans = Clock(analysis), {"near": "The fault" if analysis.faults else "Close up", "whole": "Whole record"}
    span = view.choice("span", spans)
    switch = row(segments("span", spans, span, label="The stretch to show")) if clock.near != clock.whole else None
    return [chart(waveforms_chart(analysis, whole=span == "whole", lane_pixels=96)), switch]


@region
def _detail(view: View, decision_id: str) -> Any:
    analysis = analysis_of(view, decision_id)
    return [facts(story.other_numbers(analysis)), charts(*story.pictures(analysis)), _distance(analysis, decision_id)]


def _distance(analysis: Analysis, decision_id: str) -> Any:
    location, line = analysis.location, analysis.line
    if not location.methods or line is None:
        return None
    whole, unit = (location.length_km, "km") if location.length_km else (100.0, "%")
    methods = [[each.name, each.about, f"{each.share * whole:.2f}"] for each in location.methods]
    spreads = [
        [each.cause, f"± {significant(each.share * whole, 2)}"] for each in location.spreads if each.share > 5e-4
    ]
    source = "the record's own header" if line.source == "header" else "the line register"
    ohms = location.resistance_ohm
    seen = (
        "" if ohms is None else f" From this end, the fault's resistance is about {significant(round(ohms, 1), 2)} Ω."
    )
    return details(
        "How the distance and its range were found",
        row(note(f"The line's data come from {source}.{seen}"), register_link("Open the line register", decision_id)),
        columns(
            table(["Method", "What it assumes", f"Distance ({unit})"], methods, label="The methods", numeric=[2]),
            table(["What widens the range", unit], spreads, label="The range", numeric=[1]),
        ),
    )


@region
def _cautions(view: View, decision_id: str) -> Any:
    analysis = analysis_of(view, decision_id)
    wiring = wiring_card(view, analysis.recording, analysis.bays.findings, "happened")
    if not analysis.limits:
        return wiring
    limits = card(html.Ul([html.Li(limit) for limit in analysis.limits]), title="What this record can't tell")
    return columns(limits, wiring)
