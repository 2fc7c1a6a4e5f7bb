"""What happened in a record, in words and pictures."""

from dataclasses import replace

from gridwhy.analysis import QUESTIONS, Analysis
from gridwhy.analysis.criteria.nature import STANDING
from gridwhy.analysis.header import RelayReport
from gridwhy.analysis.trace import Answer, Fault, Severity
from gridwhy.analysis.wording import CAUSES, amperes, span, type_words
from gridwhy.words import capital, listed, objecting
from gridwhy.workspace.kinds.analysis import AnalysisCase
from gridwhy_dashboard.features.analysis.figures.course import timeline_chart, waveforms_chart
from gridwhy_dashboard.features.analysis.figures.feeders import changes_chart, energy_chart, residuals_chart
from gridwhy_dashboard.features.analysis.figures.place import locus_chart, patrol_chart, place_chart
from gridwhy_dashboard.features.evidence.figures import votes_chart
from gridwhy_dashboard.features.evidence.story import TRUST, asked_trust, edits
from gridwhy_dashboard.ui.figure import Chart
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Advice, Story

SPEAKS = 0.1  # the least belief that counts as a criterion's having an opinion
_DECIDING = ("fault", "phases", "earth", "bay", "direction")


def prefix(question: str) -> str:
    """Of that question's what-if in the URL."""
    return f"{TRUST}{question}."


def what_if(analysis: Analysis, query: Query) -> Analysis:
    """With the URL's reliabilities. One question's what-if can raise another question, or drop one."""
    for question in QUESTIONS:
        if question in analysis.answers:
            changes = asked_trust(query, analysis.answers[question].fusion, prefix(question))
            analysis = analysis.with_reliabilities(question, changes) if changes else analysis
    return analysis


def advice(analysis: Analysis) -> Advice:
    fault = bool(analysis.faults) or analysis.severity == Severity.FAILED_VT
    return Advice(_agreement(analysis), analysis.outcome.advice, fault, analysis.remedy)


def votes(answer: Answer) -> tuple[int, int]:
    """How many criteria are for the answer, and how many have an opinion."""
    fusion = answer.fusion
    said = [fusion.classes[masses[:-1].argmax()] for masses in fusion.source_masses if masses[:-1].max() >= SPEAKS]
    return said.count(answer.label or ""), len(said)


def _agreement(analysis: Analysis) -> str:
    """Over the questions that the verdict rests on."""
    counts = [votes(answer) for question, answer in analysis.answers.items() if question in _DECIDING]
    agree, heard = (sum(column) for column in zip(*counts, strict=True))
    if not agree:
        return ""
    said = objecting(heard - agree, heard, "check")  # they answer different questions, so they can't be said to agree
    if analysis.outcome.reasons:
        return f"{said}, but a doubt remains:" if agree == heard else f"{said}."
    return f"{said}, {'and' if agree == heard else 'but'} the evidence for it is strong."


def key_numbers(analysis: Analysis) -> dict[str, str]:
    """The few that anyone would ask for, where the record tells them."""
    fault, location = analysis.fault, analysis.location
    if fault is None:
        return {}
    own = analysis.subject.primary and bool(analysis.faulted_channels)
    return _told(
        {
            "From this station": location.place,
            "Fault current": own and fault.short_circuit and fault.current and amperes(fault.current),
            "Earth current": own and not fault.short_circuit and fault.earth_current and amperes(fault.earth_current),
            "Times it struck": len(fault.strikes) > 1 and str(len(fault.strikes)),
            "Relay tripped after": _after(fault, analysis.trip),
            "First cleared after" if analysis.reclose == "failed" else "It lasted": _after(fault, fault.cleared),
            "At the record's end": fault.nature == STANDING and "Still there",
            "Line switched back in": {"successful": "It held", "failed": "It failed"}.get(analysis.reclose or ""),
        }
    )


def other_numbers(analysis: Analysis) -> dict[str, str]:
    """An engineer's."""
    if (fault := analysis.fault) is None:
        return {}
    return _told(
        {
            "Type": fault.type,
            "Direction": None if fault.bay else capital(fault.direction or ""),
            "U0": fault.shift and f"{fault.shift:.0%}",
            "Pick-up": _after(fault, analysis.pickup),
            "Earthing": capital(analysis.earthing or ""),
        }
    )


def _after(fault: Fault, time: float | None) -> str | None:
    return None if time is None or fault.onset is None else span(time - fault.onset)


def _told(numbers: dict[str, object]) -> dict[str, str]:
    return {name: value for name, value in numbers.items() if isinstance(value, str) and value}


def _relay_words(analysis: Analysis) -> str:
    relay = analysis.relay or RelayReport()
    share = "" if relay.share is None else f"{relay.share:.0%} of the line"
    place = share if relay.distance_km is None else f"{relay.distance_km:.4g} km"
    return ", ".join(filter(None, (relay.fault and type_words(relay.fault), place)))


def relay_sentence(analysis: Analysis) -> str:
    """The device's own verdict, beside ours."""
    if not (said := _relay_words(analysis)):
        return ""
    theirs, ours = analysis.relay and analysis.relay.fault, analysis.fault and analysis.fault.type
    return f"The device's own report says {said}." + " That is not the type found here." * bool(
        theirs and ours and theirs != ours
    )


def answer_words(answer: Answer) -> str:
    if answer.label is None:
        return "Can't tell"
    return answer.label if answer.question == "bay" else capital(CAUSES.get(answer.label, answer.label))


def outlook(analysis: Analysis) -> str:
    """Which answers rest on one witness."""
    resting = []
    for answer in analysis.answers.values():
        fusion = answer.fusion
        for place in fusion.heard_witnesses if answer.label else ():
            witness = fusion.witnesses[place]
            without = fusion.with_reliabilities({fusion.sources[source]: 0.0 for source in fusion.members(witness)})
            if answer.label not in without.votes.values() or without.label != answer.label:
                resting.append(f"“{QUESTIONS[answer.question].title}”")
                break
    if not resting:
        return "No answer rests on one method alone."
    several = len(resting) > 1
    return f"The answer{'s' * several} to {listed(resting)} {'each rest' if several else 'rests'} on one method alone."


def picture(analysis: Analysis) -> Chart | None:
    """The one that says most at a glance: where on the line, or else which feeder."""
    return patrol_chart(analysis) or changes_chart(analysis)


def pictures(analysis: Analysis) -> list[Chart]:
    """An engineer's, to stand two abreast and equally tall. One that is left over fills its row."""
    changes = [changes_chart] * bool(analysis.location.place)  # else it is the first picture
    makers = (timeline_chart, place_chart, locus_chart, residuals_chart, energy_chart, *changes)
    drawn = [chart for make in makers if (chart := make(analysis))]
    rows = [drawn[at : at + 2] for at in range(0, len(drawn), 2)]
    return [_fitted(chart, row) for row in rows for chart in row]


def _fitted(chart: Chart, row: list[Chart]) -> Chart:
    layout = chart.figure["layout"]
    height = max(other.figure["layout"]["height"] for other in row)
    return replace(chart, figure=chart.figure | {"layout": layout | {"height": height}}, wide=len(row) == 1)


def tell(case: AnalysisCase, query: Query) -> Story:
    original = case.decision
    analysis = what_if(original, query)
    why = [chart for chart in (picture(analysis), timeline_chart(analysis)) if chart]
    least_sure = min(analysis.answers.values(), key=lambda answer: (not answer.doubt, answer.fusion.probability))
    if least_sure.fusion.heard and (least_sure.doubt or len(why) < 2):
        why.insert(
            1, replace(votes_chart(least_sure.fusion, by_belief=True), title=QUESTIONS[least_sure.question].title)
        )
    changed = {
        f"{name} ({QUESTIONS[question].title})": change
        for question in analysis.trust
        if question in original.answers and question in analysis.answers
        for name, change in edits(original.answers[question].fusion, analysis.answers[question].fusion).items()
    }
    wiring = [f"Allowed for: {found.sentence}" for found in analysis.subject.findings if found.certain]
    return Story(
        outcome=analysis.outcome,
        change=outlook(analysis),
        why=tuple(replace(chart, wide=False) for chart in why),
        signals=(waveforms_chart(analysis, lane_pixels=96),),
        limits=(*analysis.limits, *wiring),
        facts=key_numbers(analysis)
        | other_numbers(analysis)
        | ({"The device says": own} if (own := _relay_words(analysis)) else {}),
        edits=changed,
        technical=frozenset(other_numbers(analysis)),
        advice=advice(analysis),
    )
