"""A line verdict that can be questioned: the fusion with its what-if, and what each source saw."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from dash import html

from gridwhy.evidence.fusion import Fusion
from gridwhy.lines.features import paper
from gridwhy.lines.features.names import quantity
from gridwhy.lines.features.spectra import Packets
from gridwhy.lines.model.diagnosis import Diagnosis
from gridwhy.rules.model import RuleModel
from gridwhy.words import capital, listed, percent
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.evidence.figures import interval_chart, rules_chart, shares_chart, votes_chart
from gridwhy_dashboard.features.evidence.panel import fusion_levels, reset, trust_controls
from gridwhy_dashboard.features.lines import story
from gridwhy_dashboard.features.lines.figures.evidence import similar_chart, spectrum_chart, waveform_chart
from gridwhy_dashboard.features.lines.figures.features import co_occurrence_chart, packets_chart
from gridwhy_dashboard.features.rules.figures.trace import beliefs_chart
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import segments
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.glossary import TERMS
from gridwhy_dashboard.ui.layout import badge, card, columns, facts, note, row, status_badge, term
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region

RESET = reset()
"""The URL change that drops the what-if. Make it whenever another record is chosen."""

_SIGNS = 6


@region
def panel(view: View, decision_id: str) -> Any:
    waves = chart(story.signals_chart(view.workspace.decisions.case(decision_id)))
    trust = fold(view, "what-if", "What if a method were trusted less?", partial(_what_if, view, decision_id))
    return [_opening(view, decision_id), card(columns(waves, _votes(view, decision_id)), trust)]


@region
def measures(view: View, decision_id: str) -> Any:
    return [
        fold(view, name, title, partial(draw, view, decision_id), lead=lead)
        for name, (title, lead, draw) in _FOLDS.items()
    ]


def _fusing(view: View, decision_id: str) -> Any:
    fusion = view.workspace.decisions.case(decision_id).decision.fusion
    fused = [name for name, reliability in zip(fusion.sources, fusion.reliabilities, strict=True) if reliability]
    sources = [part for name in fused for part in (", ", term(name) if name in TERMS else name)][1:]
    sources[-2:-1] = [" and "] * (len(fused) > 1)
    lead = [*sources, " each give an opinion. Those that read the same thing are one method, or ", term("witness")]
    return [note(*lead, ", and ", term("Dempster's rule"), " combines the witnesses."), _mosaic(view, decision_id)]


def _diagnosis(view: View, decision_id: str) -> Diagnosis:
    return story.what_if(view.workspace.decisions.case(decision_id).decision, view)


@region
def _opening(view: View, decision_id: str) -> Any:
    diagnosis = _diagnosis(view, decision_id)
    caution = note(said) if (said := story.own_record(view.workspace.decisions.case(decision_id))) else None
    what_if = diagnosis.outcome if diagnosis.edited else None
    return recorded_verdict(view, decision_id, caution, advice=story.advice(diagnosis), what_if=what_if)


@region
def _votes(view: View, decision_id: str) -> Any:
    return chart(votes_chart(_diagnosis(view, decision_id).fusion))


@region
def _mosaic(view: View, decision_id: str) -> Any:
    return fusion_levels(view, _diagnosis(view, decision_id).fusion)


@region
def _what_if(view: View, decision_id: str) -> Any:
    case = view.workspace.decisions.case(decision_id)
    changes = story.explained(case.decision, case.model).changes
    flip = next((change.reliabilities for change in changes if change.reliabilities), None)
    fusion = case.decision.fusion
    made_of = [
        f"“{name}” is made of {listed([fusion.sources[one] for one in members])}."
        for name in fusion.witnesses
        if len(members := fusion.members(name)) > 1
    ]
    lead = note(" ".join(["Slide a source's reliability down, or switch it off, and watch the verdict.", *made_of]))
    return [lead, *trust_controls(view, fusion, result=_result(view, decision_id), flip=flip)[1:]]


@region
def _result(view: View, decision_id: str) -> Any:
    diagnosis = _diagnosis(view, decision_id)
    if not diagnosis.edited:
        return None
    fusion = diagnosis.fusion
    said = f"{fusion.label}, {percent(fusion.probability)}" if fusion.combinable and fusion.heard else "no verdict"
    return row(badge("What-if: edited", "info"), html.Strong(said, role="status"), status_badge(diagnosis.status))


@region
def _weighing(view: View, decision_id: str) -> Any:
    diagnosis = _diagnosis(view, decision_id)
    fusion = diagnosis.fusion
    numbers = {term(name, capital(name)): value for name, value in story.fusion_numbers(fusion).items()}
    return [
        row(html.P(diagnosis.acceptance.promise()), badge("What-if: edited", "info") if diagnosis.edited else None),
        facts({"Probability": percent(fusion.probability)} | numbers),
        charts(shares_chart(fusion), interval_chart(fusion, diagnosis.acceptance.threshold)),
        columns(chart(rules_chart(fusion)), _sources_table(fusion)),
    ]


def _sources_table(fusion: Fusion) -> Any:
    rows = []
    for number, (name, posterior) in enumerate(zip(fusion.sources, fusion.opinions, strict=True)):
        silent = np.isnan(posterior).any()
        says = "nothing" if silent else fusion.classes[posterior.argmax()]
        figures = (f"{fusion.reliabilities[number]:.2g}" if fusion.reliabilities[number] else "not fused",)
        rows.append([name, fusion.witness_of[number], says, "–" if silent else percent(posterior.max()), *figures])
    headings = ["Source", "Witness", "Says", "Probability", "Reliability"]
    return table(headings, rows, label="What each source says", numeric=(3, 4))


@region
def _seen(view: View, decision_id: str) -> Any:
    case = view.workspace.decisions.case(decision_id)
    diagnosis, explanation = case.decision, story.explained(case.decision, case.model)
    origin, rule = case.input.trigger or 0.0, explanation.rule
    rows = [
        [sign.name, *(quantity(value, sign.unit) for value in (sign.value, sign.usual, sign.rival_usual))]
        for sign in diagnosis.signs[:_SIGNS]
    ]
    headings = ["Telling measure", "This record", f"Usual for {explanation.label}", f"Usual for {explanation.rival}"]
    signs = table(headings, rows, label="The most telling measures", numeric=(1, 2, 3)) if rows else None
    if rule:
        fired = chart(beliefs_chart(RuleModel(rule.base, rule.base), rule.trace))
        words = [html.P([html.Strong("The rule that fits best. "), rule.sentence]), columns(fired, signs)]
    return [
        html.P([html.Strong("What tells most. "), diagnosis.telling]) if diagnosis.telling else None,
        html.P([html.Strong("What would change it. "), explanation.outlook]),
        charts(waveform_chart(diagnosis, explanation, origin), spectrum_chart(diagnosis, explanation)),
        *(words if rule else [signs]),
        chart(similar_chart(diagnosis, explanation)),
    ]


@region
def _pictures(view: View, decision_id: str) -> Any:
    case = view.workspace.decisions.case(decision_id)
    window = case.decision.window
    lanes = [lane for lane, waves in window.waves.items() if len(waves) == 1] or list(window.waves)
    lane = view.text("lane") if view.text("lane") in lanes else lanes[0]
    wave, unit = window.waves[lane][0], window.units[lane]
    units = (unit, unit, unit, unit and f"{unit}²", unit, "")
    statistics = zip(paper.TIME_STATISTICS, paper.time_statistics(wave), units, strict=True)
    textures = zip(paper.TEXTURES, paper.textures(paper.co_occurrence(wave)), strict=True)
    numbers = {name: quantity(value, own) for name, value, own in statistics}
    numbers |= {name: quantity(value, "") for name, value in textures}
    read = (
        "This model reads them."
        if isinstance(case.model.recipe.spectra, Packets)
        else "This model reads other features."
    )
    return [
        row(note(read), segments("lane", lanes, lane, label="Signal") if len(lanes) > 1 else None),
        charts(packets_chart(window, lane, case.input.trigger or 0.0), co_occurrence_chart(window, lane)),
        facts({capital(name): value for name, value in numbers.items()}),
    ]


_FOLDS: dict[str, tuple[str, str, Callable[[View, str], Any]]] = {
    "seen": ("What the methods saw", "The telling measures, the spectrum, and similar records", _seen),
    "fusion": ("How the methods were combined", "Where they agree and conflict, step by step", _fusing),
    "weighing": ("How sure it is, in figures", "Each method's share in the verdict", _weighing),
    "features": ("The paper's features", "Wavelet packets, co-occurrence and six time statistics", _pictures),
}
