"""A decision on a generator run, told through one generator at one moment."""

from dataclasses import replace

from gridwhy.grid.baseline import Baseline
from gridwhy.grid.detect import Detection, is_locator
from gridwhy.grid.scales import power_scale
from gridwhy.grid.scores import HOLD_S
from gridwhy.workspace.kinds.grid import BASELINE, RunCase
from gridwhy_dashboard.features.grid.figures import gap_chart, timeline
from gridwhy_dashboard.features.grid.question import edited_verdict, question
from gridwhy_dashboard.features.oscillations.story import LIMITS, advice_on, survey_story
from gridwhy_dashboard.features.rules.figures.trace import beliefs_chart
from gridwhy_dashboard.features.rules.story import training_limits
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Story

_MOST_ALARM_FACTS = 2


def tell(case: RunCase, query: Query) -> Story:
    detection: Detection = case.decision
    asked, survey = question(detection, query), detection.survey
    moment, edited = asked.moment, edited_verdict(detection, asked)
    baseline = case.judges.get(BASELINE) if is_locator(case.model) else None
    on_swings = (LIMITS if survey.oscillations else LIMITS[:1]) if survey else ()
    limits = (*_limits(detection, baseline), *on_swings, *training_limits(case.model))
    swings = survey_story(survey, detection, query) if survey and survey.oscillations else None
    if swings and not edited and (swings.edits or not detection.alarms):
        return replace(swings, limits=limits)
    outcome, advice = edited or (detection.outcome, advice_on(detection))
    trace = moment.decision and moment.decision.trace
    return Story(
        outcome=outcome,
        advice=advice,
        change=moment.change or moment.sentence,
        why=(
            *([beliefs_chart(moment.model, trace)] if trace else []),
            *(swings.why[:1] if swings else ()),
            timeline(detection, moment.generator, moment.time, live=False),
        ),
        signals=(gap_chart(detection, moment.generator, moment.time, live=False),),
        limits=limits,
        facts=_alarm_facts(detection) | {"Explained": f"{moment.generator} at {detection.run.at(moment.time, 2)}"},
        edits=asked.edits,
    )


def _alarm_facts(detection: Detection) -> dict[str, str]:
    run, facts = detection.run, {}
    for alarm in detection.alarms[:_MOST_ALARM_FACTS]:
        if alarm.size is not None:
            side, scale = "low" if alarm.size < 0 else "high", power_scale(run, detection.power_unit, alarm.generator)
            facts[f"{alarm.generator}'s output is too {side} by"] = scale.said(abs(alarm.size))
        facts[f"{alarm.generator} alarmed at"] = run.at(alarm.time, 2)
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
