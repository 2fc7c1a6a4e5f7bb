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
from gridwhy_dashboard.features.rules.story import WhatIf, model_limits, rule_story, what_if
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.story import Story

_MOST_ALARM_FACTS = 3


@dataclass(frozen=True)
class Questioned:
    """The chosen moment, with the address's what-if edits."""

    moment: Moment
    case: WhatIf | None  # none where the moment was not judged
    story: Story | None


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
        return Questioned(moment, None, None)
    case = what_if(moment.model, detection.scores_of(generator).inputs[detection.run.index(time)].tolist(), query)
    if case.edits:
        moment = explain_moment(detection, generator, time, case.inputs)
    case = replace(case, flip=moment.flip)
    return Questioned(moment, case, rule_story(moment.model, case))


def tell(case: RunCase, query: Query) -> Story:
    detection: Detection = case.decision
    asked, outcome = question(detection, query), detection.outcome
    moment, rules = asked.moment, asked.story
    if rules and rules.edits:
        verdict = f"{moment.generator} at {moment.time:.2f} s: {rules.outcome.verdict}"
        reasons = outcome.reasons if moment.decision else rules.outcome.reasons
        outcome = Outcome(verdict, moment.sentence, reasons, rules.outcome.numbers, outcome.simulated)
    return Story(
        outcome=outcome,
        change=moment.change or moment.sentence,
        why=rules.why if rules else (),
        signals=(timeline(detection, moment.generator, moment.time, live=False),),
        limits=(
            *_limits(detection, case.judges.get(BASELINE) if is_locator(case.model) else None),
            *model_limits(case.model),
        ),
        facts=_alarm_facts(detection)
        | {"Explained": f"{moment.generator} at {moment.time:.2f} s"}
        | (rules.facts if rules else {}),
        edits=rules.edits if rules else {},
    )


def _alarm_facts(detection: Detection) -> dict[str, str]:
    return {
        f"{alarm.generator} alarm": f"{alarm.time:.2f} s"
        + ("" if alarm.size is None else f", {'+' * (alarm.size > 0)}{amount(alarm.size, detection.power_unit)}")
        for alarm in detection.alarms[:_MOST_ALARM_FACTS]
    }


def _limits(detection: Detection, baseline: Baseline | None) -> list[str]:
    unjudged = f"The first {detection.settling:g} s of a run are not judged, and an alarm must hold for {HOLD_S:g} s."
    if baseline is None:
        return [
            unjudged,
            "The paper's detector takes a neighbour's fault, or a large load change, for its own generator's.",
        ]
    return [
        unjudged,
        "It sees only faults that upset a generator's power balance. A drifting power meter, or a new set-point that "
        "was not logged, looks the same.",
        f"Its baseline comes from {baseline.seconds:.0f} s of {'simulated ' * baseline.simulated}healthy running.",
    ]
