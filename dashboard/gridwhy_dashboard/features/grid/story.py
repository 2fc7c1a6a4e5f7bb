"""A decision on a generator run, told through one generator at one moment."""

from dataclasses import dataclass, replace

from gridwhy.grid.baseline import Baseline
from gridwhy.grid.detect import Detection, is_locator
from gridwhy.grid.moment import Moment, explain_moment, telling_moment
from gridwhy.grid.scores import HOLD_S
from gridwhy.grid.wording import amount
from gridwhy.outcome import Outcome
from gridwhy.workspace.kinds.grid import BASELINE, RunCase
from gridwhy_dashboard.features.grid.figures import timeline
from gridwhy_dashboard.features.oscillations.story import LIMITS, survey_story
from gridwhy_dashboard.features.rules.story import WhatIf, model_limits, rule_story, what_if
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.story import Story

_MOST_ALARM_FACTS = 3


@dataclass(frozen=True)
class Questioned:
    """The chosen moment, with the address's what-if edits."""

    moment: Moment
    case: WhatIf | None  # none where the moment was not judged

    def story(self) -> Story | None:
        return rule_story(self.moment.model, self.case) if self.case else None


def chosen_moment(detection: Detection, query: Query) -> tuple[str, float]:
    """The address's generator and time; those that it leaves out are the most telling ones."""
    generator, time = telling_moment(detection, query.text("generator") or None)
    if typed := query.text("t"):
        time = float(detection.run.time[detection.run.index(typed_number(typed, "The moment"))])
    return generator, time


def question(detection: Detection, query: Query) -> Questioned:
    generator, time = chosen_moment(detection, query)
    moment = explain_moment(detection, generator, time)
    if moment.decision is None:
        return Questioned(moment, None)
    case = what_if(moment.model, detection.scores_of(generator).inputs[detection.run.index(time)].tolist(), query)
    if case.edits:
        moment = explain_moment(detection, generator, time, case.inputs)
        if moment.decision and detection.scores_of(generator).mismatch is not None:
            # The rules read a mismatch's size, whichever way it lies.
            case = replace(case, inputs=(abs(case.inputs[0]), *case.inputs[1:]), decision=moment.decision)
    return Questioned(moment, replace(case, flip=moment.flip))


def edited_outcome(detection: Detection, asked: Questioned) -> Outcome | None:
    """What the moment would read as, during a what-if."""
    moment, case, outcome = asked.moment, asked.case, detection.outcome
    if not (case and case.edits):
        return None
    told = (moment.decision or case.decision).outcome
    verdict = f"{moment.generator} at {detection.run.at(moment.time, 2)}: {told.verdict}"
    reasons = outcome.reasons if moment.decision else told.reasons
    return Outcome(verdict, moment.sentence, reasons, told.numbers, outcome.simulated)


def tell(case: RunCase, query: Query) -> Story:
    detection: Detection = case.decision
    asked, survey = question(detection, query), detection.survey
    moment, rules, edited = asked.moment, asked.story(), edited_outcome(detection, asked)
    baseline = case.judges.get(BASELINE) if is_locator(case.model) else None
    limits = (*_limits(detection, baseline), *(LIMITS if survey else ()), *model_limits(case.model))
    swings = survey_story(survey, detection.outcome, query) if survey and survey.oscillations else None
    if swings and not edited and (swings.edits or not detection.alarms):
        return replace(swings, limits=limits)
    at = detection.run.at(moment.time, 2)
    return Story(
        outcome=edited or detection.outcome,
        change=moment.change or moment.sentence,
        why=(*(rules.why if rules else ()), *(swings.why[:1] if swings else ())),
        signals=(timeline(detection, moment.generator, moment.time, live=False),),
        limits=limits,
        facts=_alarm_facts(detection) | {"Explained": f"{moment.generator} at {at}"} | (rules.facts if rules else {}),
        edits=rules.edits if rules else {},
    )


def _alarm_facts(detection: Detection) -> dict[str, str]:
    facts = {}
    for alarm in detection.alarms[:_MOST_ALARM_FACTS]:
        facts[f"{alarm.generator} alarmed at"] = detection.run.at(alarm.time, 2)
        if alarm.size is not None:
            size = f"{'+' * (alarm.size > 0)}{amount(alarm.size, detection.power_unit)}"
            facts[f"{alarm.generator}'s median mismatch while in alarm"] = size
    return facts


def _limits(detection: Detection, baseline: Baseline | None) -> list[str]:
    unjudged = f"The first {detection.settling:g} s of a run are not judged, and an alarm must hold for {HOLD_S:g} s."
    if baseline is None:
        return [
            unjudged,
            "The paper's detector takes a neighbour's fault, or a large load change, for its own generator's.",
        ]
    return [
        unjudged,
        "It sees only faults that upset a generator's power balance. A step of set-point that was not logged looks the "
        "same. Without set-points, a slow loss can't be told from dispatch, and raises no alarm.",
        f"Its baseline comes from {baseline.seconds:.0f} s of {'simulated ' * baseline.simulated}healthy running.",
    ]
