"""A line record's verdict, and how its sources came to it."""

from dataclasses import replace

import numpy as np

from gridwhy.evidence.fusion import Fusion
from gridwhy.lines.explanation import Explanation, explain
from gridwhy.lines.model.advice import is_fault
from gridwhy.lines.model.diagnosis import Diagnosis
from gridwhy.lines.model.fused import LineModel
from gridwhy.records.viewing import by_role
from gridwhy.words import listed, percent
from gridwhy.workspace.kinds.lines import LineCase
from gridwhy.workspace.store.opened import kept_with
from gridwhy_dashboard.features.evidence.figures import votes_chart
from gridwhy_dashboard.features.evidence.story import asked_trust, edits
from gridwhy_dashboard.features.lines.figures.evidence import waveform_chart
from gridwhy_dashboard.features.records.figures import lanes_chart, surroundings
from gridwhy_dashboard.ui.figure import Chart
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Advice, Story


@kept_with
def explained(diagnosis: Diagnosis, model: LineModel) -> Explanation:
    return explain(model, diagnosis)


def what_if(diagnosis: Diagnosis, query: Query) -> Diagnosis:
    """The diagnosis with the URL's reliabilities in place of the model's."""
    changes = asked_trust(query, diagnosis.fusion)
    return diagnosis.with_reliabilities(changes) if changes else diagnosis


def advice(diagnosis: Diagnosis) -> Advice:
    fault = is_fault(diagnosis.label, diagnosis.finding) and not diagnosis.misfit
    return Advice(diagnosis.agreement, diagnosis.outcome.advice, fault, diagnosis.remedy)


def key_numbers(diagnosis: Diagnosis) -> dict[str, str]:
    fusion, threshold = diagnosis.fusion, diagnosis.acceptance.threshold
    votes = list(fusion.votes.values())
    return {
        "How likely": percent(fusion.probability),
        "Methods that agree": f"{votes.count(fusion.label)} of {len(votes)}",
        "Needed to be confident": "not earned yet" if threshold is None else percent(threshold),
    }


def fusion_numbers(fusion: Fusion) -> dict[str, str]:
    top = fusion.ranking[0]
    return {
        "belief": percent(fusion.belief[top]),
        "plausibility": percent(fusion.plausibility[top]),
        "ignorance": percent(fusion.ignorance),
        "disagreement": percent(fusion.disagreement),
        "conflict": percent(fusion.conflict) if fusion.combinable else "cannot combine",
    }


def own_record(case: LineCase) -> str:
    learned = case.model.learned_from(case.input)
    return "The model learned from this very record, so its verdict here is no test of it." * learned


def model_limits(model: LineModel) -> tuple[str, ...]:
    limits = [
        f"It knows only {listed(model.classes)}. Any other event gets one of these names, and is sent for "
        "review if it looks unfamiliar, the methods disagree, or they are not sure enough.",
        f"It reads {model.framing.cycles:.3g} cycles of {listed(model.framing.lanes)} around the fault's start.",
    ]
    return (*limits, *filter(None, [model.recipe.caveat]), *model.warnings)


def signals_chart(case: LineCase) -> Chart:
    display, window = by_role(case.input, "primary"), case.decision.window
    start, end = display.milliseconds(np.array([window.start, window.end])).tolist()
    drawn = lanes_chart(display, shown=surroundings(display, (start, end)), window=(start, end), lane_pixels=76)
    names = "3I0 is the current to earth, and U0 the neutral's voltage."
    return replace(drawn, how_to_read=f"What the recorder saw. {names} {drawn.how_to_read}")


def tell(case: LineCase, query: Query) -> Story:
    diagnosis = what_if(case.decision, query)
    fusion, explanation = diagnosis.fusion, explained(diagnosis, case.model)
    evidence = waveform_chart(diagnosis, explanation, case.input.trigger or 0.0)
    return Story(
        outcome=diagnosis.outcome,
        change=explanation.outlook,
        why=(votes_chart(fusion), evidence),
        signals=(signals_chart(case),),
        limits=(*filter(None, [own_record(case)]), *model_limits(case.model.for_sampling(diagnosis.window.cycle))),
        facts=key_numbers(diagnosis),
        edits=edits(case.decision.fusion, fusion),
        advice=advice(diagnosis),
    )
