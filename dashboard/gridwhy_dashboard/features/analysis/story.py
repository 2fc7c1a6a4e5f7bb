"""What happened in a record, in words and pictures."""

from dataclasses import replace

from gridwhy.analysis import QUESTIONS, Analysis
from gridwhy.analysis.header import RelayReport
from gridwhy.analysis.trace import Answer
from gridwhy.analysis.wording import CAUSES, amperes, span
from gridwhy.words import capital, listed
from gridwhy.workspace.kinds.analysis import AnalysisCase
from gridwhy_dashboard.features.analysis.figures.course import timeline_chart, waveforms_chart
from gridwhy_dashboard.features.analysis.figures.feeders import changes_chart, energy_chart, residuals_chart
from gridwhy_dashboard.features.analysis.figures.place import locus_chart, place_chart
from gridwhy_dashboard.features.evidence.figures import masses_chart
from gridwhy_dashboard.features.evidence.story import TRUST, asked_trust, edits
from gridwhy_dashboard.ui.figure import Chart
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Story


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


def key_numbers(analysis: Analysis) -> dict[str, str]:
    """Those that the record tells. Times count from the onset."""
    fault, location = analysis.fault, analysis.location
    if fault is None:
        return {}

    def after(time: float | None) -> str | None:
        return None if time is None or fault.onset is None else span(time - fault.onset)

    distance = None if location.share is None else f"{location.share:.0%}"
    if location.km is not None and location.length_km:
        distance = f"{location.km:.{0 if location.length_km >= 100 else 1 if location.length_km >= 3 else 2}f} km"
    own = analysis.subject.primary and bool(analysis.faulted_channels)
    numbers = {
        "Type": fault.type,
        "Direction": None if fault.bay else capital(fault.direction or ""),
        "Distance": distance,
        "Current": own and fault.short_circuit and fault.current and amperes(fault.current),
        "Residual current": own and not fault.short_circuit and fault.earth_current and amperes(fault.earth_current),
        "U0": fault.shift and f"{fault.shift:.0%}",
        "Strikes": len(fault.strikes) > 1 and str(len(fault.strikes)),
        "Pick-up": after(analysis.pickup),
        "Trip": after(analysis.trip),
        "Cleared": after(fault.cleared),
        "Reclose": {"successful": "Held", "failed": "Failed"}.get(analysis.reclose or ""),
        "Earthing": capital(analysis.earthing or ""),
    }
    return {name: value for name, value in numbers.items() if isinstance(value, str) and value}


def _relay_words(analysis: Analysis) -> str:
    relay = analysis.relay or RelayReport()
    share = "" if relay.share is None else f"{relay.share:.0%} of the line"
    return ", ".join(filter(None, (relay.fault, share if relay.distance_km is None else f"{relay.distance_km:.4g} km")))


def relay_sentence(analysis: Analysis) -> str:
    """The device's own verdict, beside ours."""
    if not (said := _relay_words(analysis)):
        return ""
    theirs, ours = analysis.relay and analysis.relay.fault, analysis.fault and analysis.fault.type
    return f"The device's own report says {said}." + f" That is not the {ours} found here." * bool(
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
                resting.append(f"“{answer_words(answer)}” (the witness {witness})")
                break
    if not resting:
        return "No answer rests on one witness: each stands with any one of them switched off."
    others = " Every other answer stands with any one switched off." * (len(resting) < len(analysis.answers))
    return f"Doubting one witness would undo {listed(resting)}.{others}"


def pictures(analysis: Analysis) -> list[Chart]:
    """Those that this record has, to stand two abreast and equally tall. One that is left over fills its row."""
    makers = (place_chart, locus_chart, residuals_chart, energy_chart, changes_chart, timeline_chart)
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
    why = [replace(chart, wide=False) for chart in pictures(analysis)[:4]]
    surest_last = sorted(analysis.answers.values(), key=lambda answer: (not answer.doubt, answer.fusion.probability))
    for answer in [answer for answer in surest_last if answer.fusion.heard][: 2 if not why else len(why) % 2]:
        drawn = masses_chart(answer.fusion)
        why.append(Chart(QUESTIONS[answer.question].title, drawn.how_to_read, drawn.figure))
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
        why=tuple(why),
        signals=(waveforms_chart(analysis, lane_pixels=72),),
        limits=(*analysis.limits, *wiring),
        facts=key_numbers(analysis) | ({"The device says": own} if (own := _relay_words(analysis)) else {}),
        edits=changed,
    )
