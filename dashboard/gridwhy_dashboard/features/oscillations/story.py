"""A search for oscillations, told through the one that the address chooses."""

from dataclasses import replace

from gridwhy.evidence.fusion import Fusion
from gridwhy.grid.detect import Detection
from gridwhy.grid.oscillations.criteria import QUESTIONS
from gridwhy.grid.oscillations.episodes import LEAST_SIZE
from gridwhy.grid.oscillations.judging import Verdict
from gridwhy.grid.oscillations.result import Oscillation
from gridwhy.grid.oscillations.survey import Survey
from gridwhy.grid.oscillations.wording import swing_of
from gridwhy.grid.wording import tidy
from gridwhy.outcome import Outcome
from gridwhy.workspace.kinds.grid import run_remedy
from gridwhy.workspace.kinds.oscillations import SurveyCase
from gridwhy_dashboard.features.evidence.story import TRUST, asked_trust, edits, fusion_sentence
from gridwhy_dashboard.features.oscillations import figures
from gridwhy_dashboard.features.rules.story import ONLY_A_WHAT_IF
from gridwhy_dashboard.ui.figure import Chart
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Advice, Story

CHOSEN = "oscillation"
LIMITS = (
    f"An oscillation is missed if it is under {LEAST_SIZE:.1%} of the power at every measured place, or no larger than "
    "the grid's own swings at its frequency.",
    "Only a unit with a meter of its own (a PMU) can be named. For any other source, energy flow gives a "
    "direction, which can mislead for a slow exciter oscillation or a converter.",
)


def chosen(survey: Survey, query: Query) -> Oscillation | None:
    if not survey.oscillations:
        return None
    return survey.oscillations[min(query.integer(CHOSEN, 1, 1), len(survey.oscillations)) - 1]


def prefix(question: str) -> str:
    return f"{TRUST}{question}."


def trusted(verdict: Verdict, query: Query) -> Fusion | None:
    """Its fusion, with the address's what-if."""
    fusion = verdict.fusion
    return fusion and fusion.with_reliabilities(asked_trust(query, fusion, prefix(verdict.question)))


def advice_on(decision: Detection | Survey, *, edited: bool = False) -> Advice:
    if edited:
        return Advice("The methods are trusted as you have set them.", ONLY_A_WHAT_IF)
    return Advice(decision.how_sure, decision.outcome.advice, decision.found_fault, run_remedy(decision))


def what_if(survey: Survey, query: Query) -> tuple[Outcome | None, dict[str, str]]:
    """What the question that the address edits comes to, and the edits."""
    one = chosen(survey, query)
    for verdict in one.verdicts if one else ():
        if verdict.fusion and (fusion := trusted(verdict, query)) and (changes := edits(verdict.fusion, fusion)):
            answer = tidy(f"{QUESTIONS[verdict.question]} {fusion.label if fusion.heard else 'No answer'}")
            said = tidy(fusion_sentence(fusion))
            return replace(
                survey.outcome, verdict=answer, sentence=said, advice=ONLY_A_WHAT_IF, heading=answer
            ), changes
    return None, {}


def flow_charts(survey: Survey, one: Oscillation) -> list[Chart]:
    """The most telling first."""
    flows = [figures.energy(survey, one, lines=lines) for lines in ((False,) if one.unit else (True, False))]
    return list(filter(None, flows))


def spectral_charts(survey: Survey, one: Oscillation | None) -> list[Chart]:
    return [figures.spectrum(survey, one), *([figures.mode_shape(one)] if one else [])] if survey.channels else []


def facts(survey: Survey, one: Oscillation | None) -> dict[str, str]:
    run, unit = survey.run, survey.power_unit
    if one is None:
        return {
            f"Ring-down at {ring.episode.hertz:.2f} Hz": f"{ring.episode.damping:.1%} damping"
            for ring in survey.ringdowns
        }
    episode = one.swing.episode
    said = {
        "Frequency": f"{one.hertz:.2f} Hz",
        "Began": "before the recording" if episode.start is None else run.at(episode.start, 0),
        "Ended": "still going" if episode.end is None else run.at(episode.end, 0),
        "Largest swing": tidy(f"{swing_of(run, one.largest, unit)} at {one.largest.point}"),
    }
    if one.unit:
        said["Source"] = tidy(one.unit.point)
    if one.harmonics:
        said["Harmonics"] = ", ".join(f"{hertz:.2f}" for hertz in one.harmonics) + " Hz"
    return said


def _change(one: Oscillation | None) -> str:
    if one is None:
        return "A swing would count as sustained if it kept its size for about 15 s, as a sharp line in the spectrum."
    if one.unit is None:
        return "A meter (PMU) on the units near where the energy enters would show which of them gives it out."
    return tidy(f"{one.source} would be cleared if it took in energy and resisted the voltage, as the other units do.")


def survey_story(survey: Survey, decision: Detection | Survey, query: Query) -> Story:
    one, (edited, changes) = chosen(survey, query), what_if(survey, query)
    return Story(
        outcome=edited or decision.outcome,
        advice=advice_on(decision, edited=bool(edited)),
        change=_change(one),
        why=(*(flow_charts(survey, one) if one else ()), *spectral_charts(survey, one)),
        signals=(figures.signals(survey, one),) if survey.channels else (),
        limits=LIMITS,
        facts=facts(survey, one),
        edits=changes,
    )


def tell(case: SurveyCase, query: Query) -> Story:
    story = survey_story(case.decision, case.decision, query)
    return replace(story, limits=(*story.limits, "Lost power was not looked for: that needs a baseline."))
