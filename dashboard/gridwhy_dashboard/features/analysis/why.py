"""Why each question got its answer: the criteria in sentences, the fusion, and its what-if."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from dash import html

from gridwhy.analysis import CRITERIA, QUESTIONS, Analysis
from gridwhy.analysis.trace import Answer, Reading
from gridwhy.words import capital, percent, significant
from gridwhy_dashboard.features.analysis import story
from gridwhy_dashboard.features.analysis.links import criterion_link
from gridwhy_dashboard.features.evidence.figures import votes_chart
from gridwhy_dashboard.features.evidence.panel import fusion_levels, trust_controls
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.layout import badge, card, details, note, notice, row, status_badge, term
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View, region


def analysis_of(view: View, decision_id: str) -> Analysis:
    return story.what_if(view.workspace.decisions.case(decision_id).decision, view)


@region
def why(view: View, decision_id: str) -> Any:
    chosen = view.choice("why", ("", *QUESTIONS))
    lead = ["Each check, or criterion, is a small ", term("belief rule base"), ", and ", term("Dempster's rule")]
    parts = [note(*lead, " combines what they say."), _questions(view, decision_id, chosen)]
    if chosen:
        closing = link("Close", why=None, look="small")
        inside = _criteria(view, decision_id, chosen), _trust(view, decision_id, chosen)
        parts.append(card(*inside, title=QUESTIONS[chosen].title, tools=closing))
    return parts


@region
def _questions(view: View, decision_id: str, chosen: str) -> Any:
    asked, rows = analysis_of(view, decision_id).answers, []
    answers = {question: asked[question] for question in QUESTIONS if question in asked}
    for question, answer in answers.items():
        fusion = answer.fusion
        belief = percent(fusion.belief[fusion.classes.index(answer.label)]) if answer.label else "–"
        said = row(
            html.Strong(story.answer_words(answer)),
            badge("In doubt", "warning") if answer.doubt and answer.label else None,
        )
        rows.append([link(QUESTIONS[question].title, why=question), said, _agreement(answer), belief])
    current = list(answers).index(chosen) if chosen in answers else None
    headings = ["Question (click for the reasons)", "Answer", "Checks", term("belief", "Belief")]
    return table(headings, rows, label="The questions and their answers", numeric=[3], current=current)


def _agreement(answer: Answer) -> str:
    agree, heard = story.votes(answer)
    if not heard or not answer.label:
        return "None is sure" if heard else "None applies"
    if agree == heard:
        return {1: "One applies", 2: "Both agree"}.get(agree, f"All {agree} agree")
    return f"{agree} of {heard} agree"


@region
def _criteria(view: View, decision_id: str, question: str) -> Any:
    analysis = analysis_of(view, decision_id)
    if question not in analysis.answers:
        return note("This question does not arise for this record.")
    answer = analysis.answers[question]
    readings = [each for each in answer.readings if question != "bay" or each.subject == analysis.subject.name]
    speaking = sorted(
        (each for each in readings if max(each.beliefs, default=0) >= story.SPEAKS), key=lambda r: -max(r.beliefs)
    )
    quiet = [each for each in readings if each not in speaking]
    rows = [[_named(each), CRITERIA[each.criterion].witness, _sentence(each), _says(each)] for each in speaking]
    reads = f"What it reads on {analysis.subject.name}" if question == "bay" else "What it reads"
    headings = ["Criterion (opens its rules)", term("witness", "Witness"), reads, "It says"]
    silent = [[criterion_link(each.criterion), each.silence or _sentence(each)] for each in quiet]
    count = "One criterion has" if len(quiet) == 1 else f"{len(quiet)} criteria have"
    return [
        notice(answer.doubt, "warning") if answer.doubt else None,
        _by_bay(answer) if question == "bay" else None,
        table(headings, rows, label="The criteria that apply", numeric=[3]) if rows else None,
        details(f"{count} nothing to say", table(["Criterion", "Why not"], silent, label="The other criteria"))
        if quiet
        else None,
        chart(votes_chart(answer.fusion, by_belief=True)) if answer.fusion.heard else None,
        fold(view, "fusion", "How the methods were combined", partial(_fusion, view, decision_id, question)),
    ]


@region
def _fusion(view: View, decision_id: str, question: str) -> Any:
    answer = analysis_of(view, decision_id).answers.get(question)
    return answer and fusion_levels(view, answer.fusion, story.prefix(question))


def _named(reading: Reading) -> Any:
    return html.Span(criterion_link(reading.criterion), className="unbroken")


def _sentence(reading: Reading) -> Any:
    """What it measured, the rule that spoke loudest, and the physics behind that."""
    base = reading.model.base
    measured = [
        f"{attribute.name}: {_value(attribute, value)}"
        for attribute, value in zip(base.attributes, reading.values, strict=True)
        if not math.isnan(value)
    ]
    said = f"{capital('; '.join(measured))}. " if measured else ""
    if max(reading.beliefs) < story.SPEAKS:
        return f"{said}No rule speaks for that."
    grade = reading.beliefs.index(max(reading.beliefs))
    known = [
        attribute.references[0] if math.isnan(v) else v
        for attribute, v in zip(base.attributes, reading.values, strict=True)
    ]
    fired = trace.rules if (trace := reading.model.explain(known).trace) else ()
    rule = max(fired, key=lambda each: each.weight * each.beliefs[grade]).index
    authors = base.authors(rule)
    condition = base.written_condition(base.written[authors[0]]) if authors else base.condition(rule)
    return html.Div(
        [html.P(f"{said}If {condition}, then {base.grades[grade]}."), note(CRITERIA[reading.criterion].reason)]
    )


def _value(attribute: Any, value: float) -> str:
    if attribute.labels == ("no", "yes"):
        return attribute.labels[value > 0.5]
    size = (
        "over 1,000"
        if value > 1000 and attribute.references[-1] < 100
        else significant(round(value, 4) + 0, 3 if abs(value) >= 100 else 2)
    )
    return f"{size.replace('-', '−')}{' ' * (attribute.unit not in ('', '°', '%'))}{attribute.unit}"


def _says(reading: Reading) -> str:
    if max(reading.beliefs, default=0) < story.SPEAKS:
        return "–"
    belief = max(reading.beliefs)
    return f"{capital(reading.meanings[reading.beliefs.index(belief)])}, {percent(belief)}"


def _by_bay(answer: Answer) -> Any:
    """Which way each criterion puts the fault, from each bay."""
    bays: Sequence[str] = answer.fusion.classes[:-1]
    said = {(each.criterion, each.subject): _says(each) for each in answer.readings}
    rows = [
        [CRITERIA[name].title, *(said.get((name, bay), "–") for bay in bays)]
        for name in dict.fromkeys(name for name, _ in said)
    ]
    return table(
        ["Seen from", *bays], [cells for cells in rows if set(cells[1:]) != {"–"}], label="Each bay's direction"
    )


@region
def _trust(view: View, decision_id: str, question: str) -> Any:
    answers = view.workspace.decisions.case(decision_id).decision.answers
    if question not in answers:
        return None
    controls = trust_controls(view, answers[question].fusion, story.prefix(question), result=_result(view, decision_id))
    return details(
        "What if a check were trusted less?", *controls[1:], opened=bool(view.prefixed(story.prefix(question)))
    )


@region
def _result(view: View, decision_id: str) -> Any:
    analysis = analysis_of(view, decision_id)
    if not analysis.trust:
        return None
    outcome = analysis.outcome
    return row(
        badge("What-if: edited", "info"), html.Strong(outcome.headline, role="status"), status_badge(outcome.status)
    )
