"""A run's oscillations, open to questions. Call `explanation` inside a region."""

import math
from typing import Any

from dash import html

from gridwhy.analysis.trace import Reading
from gridwhy.grid.oscillations.criteria import CRITERIA, QUESTIONS
from gridwhy.grid.oscillations.judging import Verdict
from gridwhy.grid.oscillations.result import Oscillation
from gridwhy.grid.oscillations.survey import Survey
from gridwhy.grid.oscillations.wording import POOR_DAMPING, SPEAKS, swing_of
from gridwhy.grid.wording import tidy
from gridwhy.rules.wording import conclusion
from gridwhy.words import capital, percent, significant
from gridwhy_dashboard.features.decisions.standing import recorded_verdict
from gridwhy_dashboard.features.evidence.panel import fusion_levels, reset, trust_controls
from gridwhy_dashboard.features.evidence.story import TRUST
from gridwhy_dashboard.features.oscillations import figures, story
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import link, segments
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.layout import badge, card, details, facts, note, row, term
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region

_ASKED = "Is it sustained, which unit drives it, and by which control?"


@region
def panel(view: View, decision_id: str) -> Any:
    survey: Survey = view.workspace.decisions.case(decision_id).decision
    edited = story.what_if(survey, view)[0]
    opening = recorded_verdict(view, decision_id, advice=story.advice_on(survey, edited=bool(edited)), what_if=edited)
    return [opening, *explanation(view, survey)]


@region
def measures(view: View, decision_id: str) -> Any:
    return folds(view, view.workspace.decisions.case(decision_id).decision)


def explanation(view: View, survey: Survey) -> list[Any]:
    if not survey.channels:
        return []
    if (one := story.chosen(survey, view)) is None:
        return [card(charts(figures.signals(survey, None)))]
    names = {order: f"{it.hertz:.2f} Hz" for order, it in enumerate(survey.oscillations, 1)}
    order = survey.oscillations.index(one) + 1
    choice = segments(story.CHOSEN, names, order, label="Oscillation", **reset()) if len(names) > 1 else None
    drawn = charts(figures.signals(survey, one), *story.flow_charts(survey, one)[:1])
    return [card(drawn, title=f"The {one.hertz:.2f} Hz oscillation", tools=choice)]


def folds(view: View, survey: Survey) -> list[Any]:
    if not survey.channels:
        return []
    one, asked = story.chosen(survey, view), bool(view.text("why") or view.prefixed(TRUST))

    def spectrum() -> list[Any]:
        flows = story.flow_charts(survey, one)[1:] if one else []
        return [facts(story.facts(survey, one)), charts(*flows, *story.spectral_charts(survey, one))]

    return [
        fold(view, "methods", "The methods behind it", lambda: _why(view, one), lead=_ASKED, opened=asked)
        if one
        else None,
        fold(view, "spectrum", "The spectrum and the measures", spectrum),
        ring_downs(view, survey),
    ]


def ring_downs(view: View, survey: Survey) -> Any:
    rows = [
        [
            f"{one.episode.hertz:.2f}",
            row(f"{one.episode.damping:.1%}", badge("Poor", "warning") if one.episode.damping < POOR_DAMPING else None),
            "before the recording" if one.episode.start is None else survey.run.at(one.episode.start, 0),
            tidy(f"{swing_of(survey.run, one.largest, survey.power_unit)} at {one.largest.point}"),
        ]
        for one in survey.ringdowns
    ]
    headings = ["Frequency (Hz)", "Damping", "Began", "Largest swing, peak to peak"]
    lead = "Swings that a disturbance set off, and that died away. They are no fault."
    return (
        fold(view, "rings", "Ring-downs", lambda: table(headings, rows, label="Ring-downs"), lead=lead)
        if rows
        else None
    )


def _why(view: View, one: Oscillation) -> Any:
    verdicts = {verdict.question: verdict for verdict in one.verdicts}
    asked = view.text("why") if view.text("why") in verdicts else ""
    rows = [
        [
            link(QUESTIONS[question], None, reset(), why=None if question == asked else question),
            html.Strong(capital(tidy(verdict.label or "the recording can't tell"))),
            percent(verdict.probability) if verdict.label else "–",
        ]
        for question, verdict in verdicts.items()
    ]
    headings = ["Question (click for the reasons)", "Answer", "Probability"]
    current = list(verdicts).index(asked) if asked else None
    lead: list[Any] = [
        "Each method is made of checks. Each check is a small ",
        term("belief rule base"),
        ", and ",
        term("Dempster's rule"),
        " fuses them.",
    ]
    return [
        note(*lead),
        table(headings, rows, label="The oscillation's questions", numeric=[2], current=current),
        *(_reasons(view, verdicts[asked]) if asked else []),
    ]


def _reasons(view: View, verdict: Verdict) -> list[Any]:
    rows = [[CRITERIA[one.criterion].title, _read(one), _says(one)] for one in verdict.readings]
    parts = [table(["Check", "What it reads", "It says"], rows, label="The checks")]
    if verdict.fusion and (fusion := story.trusted(verdict, view)):
        prefix = story.prefix(verdict.question)
        controls = trust_controls(view, verdict.fusion, prefix)[1:]
        parts += fusion_levels(view, fusion, prefix)
        parts.append(details("What if a check were trusted less?", *controls, opened=bool(view.prefixed(prefix))))
    return parts


def _read(reading: Reading) -> Any:
    base = reading.model.base
    measured = [
        f"{attribute.name}: {significant(round(value, 3) + 0, 2)} {attribute.unit}".replace(" °", "°").rstrip()
        for attribute, value in zip(base.attributes, reading.values, strict=False)
        if not math.isnan(value)
    ]
    rules = [
        html.Li(f"If {base.written_condition(rule)}, then {conclusion(base, rule.beliefs)}.")
        for rule in base.written
        if any(rule.beliefs)
    ]
    scales = [
        f"{each.name}: "
        + ", ".join(f"{label} {value:g}" for label, value in zip(each.labels, each.references, strict=True))
        for each in base.attributes
    ]
    return html.Div(
        [
            html.P(reading.silence or f"{capital('; '.join(measured))}."),
            note(CRITERIA[reading.criterion].reason),
            details("Its rules", html.Ul(rules), note(f"{capital('; '.join(scales))}.")),
        ]
    )


def _says(reading: Reading) -> str:
    if (belief := max(reading.beliefs, default=0)) < SPEAKS:
        return "Nothing"
    return tidy(f"{capital(reading.meanings[reading.beliefs.index(belief)])}, {percent(belief)}")
