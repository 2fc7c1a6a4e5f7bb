"""The guided tour: one simulated generator, judged throughout by the demo's fault locator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dash import html

from gridwhy.grid.baseline import Baseline
from gridwhy.grid.demo import FAULT, OSCILLATION
from gridwhy.grid.detect import Detection
from gridwhy.grid.moment import Moment, explain_moment, telling_moment
from gridwhy.grid.oscillations.wording import agreement_on_source
from gridwhy.grid.scores import HOLD_S
from gridwhy.grid.simulation import Scenario, mean_fault
from gridwhy.grid.trial import tried_runs
from gridwhy.rules.comparison import AT_BOUND, standing
from gridwhy.rules.model import RuleModel
from gridwhy.rules.parameters import Layout
from gridwhy.rules.trace import Trace
from gridwhy.words import counted
from gridwhy.workspace import demo
from gridwhy.workspace.grid_runs import judged_scenario
from gridwhy_dashboard.features.evidence.figures import votes_chart
from gridwhy_dashboard.features.grid.figures import gap_chart, timeline
from gridwhy_dashboard.features.oscillations.figures import energy
from gridwhy_dashboard.features.rules.decision import fired_rules
from gridwhy_dashboard.features.rules.figures.lattice import rule_chart
from gridwhy_dashboard.features.rules.figures.search import closing_chart
from gridwhy_dashboard.features.rules.runs import on_moments, on_runs
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link, segments
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import card, columns, note, row, simulated_badge, stack, term
from gridwhy_dashboard.ui.view import View

WATCHED = FAULT.generators[0]
_AROUND_ALARM_S = 1.5
_FAINT_FAULTS = (0.1, 0.05, 0.02, 0.01)  # times the tour's fault; the first that raises no alarm is shown


@dataclass(frozen=True)
class Step:
    title: str
    paragraphs: list[Any]
    pictures: list[Any]
    onward: html.A


@dataclass(frozen=True)
class Subject:
    """The one model that every step shows."""

    version: int
    model: RuleModel
    baseline: Baseline

    def judge(self, scenario: Scenario) -> Detection:
        return judged_scenario(scenario, self.model, self.baseline).decision

    def alarm(self) -> tuple[Moment, Trace]:
        detection = self.judge(FAULT)
        moment = explain_moment(detection, *telling_moment(detection, WATCHED))
        assert moment.decision and moment.decision.trace
        return moment, moment.decision.trace

    def rule(self) -> int:
        """The one that did most to raise the alarm."""
        return self.alarm()[1].rules[0].index

    def grade(self) -> int:
        """The one that training raised most in that rule."""
        rule = self.rule()
        return int(np.argmax(self.model.base.beliefs[rule] - self.model.expert.beliefs[rule]))


def _healthy(subject: Subject) -> Step:
    detection = subject.judge(replace(FAULT, fault="healthy"))
    words = [
        "From a generator's speed and controls, gridwhy knows how much power it should be giving. It learns this from "
        "healthy running, and then watches the gap between that and what the generator does give.",
        f"Here are {len(detection.scored)} generators. We will follow {WATCHED}, drawn in colour.",
        html.Strong(detection.outcome.sentence),
    ]
    drawn = chart(gap_chart(detection, WATCHED, None, live=False))
    return Step("A healthy grid", words, [drawn], link("Change the scenario", "/grid", fault="healthy"))


def _fault(subject: Subject) -> Step:
    detection = subject.judge(FAULT)
    words = [
        f"The same ten generators, but {WATCHED} develops a small fault at {FAULT.onset:g} s. In the angles and "
        "speeds it is hard to tell from the others. In the gap it stands out.",
        html.Strong(detection.outcome.sentence),
        detection.how_sure,
        detection.outcome.advice,
    ]
    drawn = [chart(draw(detection, WATCHED, None, live=False)) for draw in (gap_chart, timeline)]
    return Step("A fault begins", words, drawn, link("Explore this run", "/grid"))


def _why(subject: Subject) -> Step:
    moment, trace = subject.alarm()
    words = [
        [
            f"The alarm comes from {subject.model.base.size} that anyone can read. They look at the gap, or ",
            term("mismatch"),
            f", and at how much {WATCHED}'s speed varies, its ",
            term("swing"),
            f". At the moment of the alarm, {len(trace.rules)} of them apply.",
        ],
        html.Strong(moment.sentence),
        f"The alarm came once the gap had stayed too wide for {HOLD_S:g} s. {moment.change}",
    ]
    around = moment.time - _AROUND_ALARM_S, moment.time + _AROUND_ALARM_S
    drawn = chart(gap_chart(subject.judge(FAULT), WATCHED, moment.time, around, live=False))
    return Step(
        "Why it alarmed", words, [fired_rules(subject.model.base, trace), drawn], link("Try a what-if", "/grid")
    )


def _one_rule(subject: Subject) -> Step:
    model, rule = subject.model, subject.rule()
    kept, free = standing(model, model.base), standing(model, model.rivals["unconstrained"])
    grade = subject.grade()
    before, after = (base.beliefs[rule, grade] for base in (model.expert, model.base))
    words = [
        "The rules start as an expert's table. The computer then adjusts them to examples, which is called training, "
        "but only as far as the expert allows.",
        f"This rule did most to raise the alarm: “{model.base.rule_name(rule)}”. The mismatch is the gap.",
        html.Strong(
            f"Training raised this rule's vote for “{model.base.grades[grade]}” from {before:.0%} to {after:.0%}."
        ),
        f"Without the limits, training is right on {free.accuracy:.1%} of test moments, against "
        f"{kept.accuracy:.1%} with them. But {counted(free.dips, 'rule')} then contradict themselves, where with the "
        f"limits {kept.dips or 'none'} do. Such a rule backs two answers but not the one between them, so no engineer "
        "could vouch for it. That is why gridwhy keeps the limits.",
    ]
    onward = link("Open all the rules", "/rules", model=subject.version, rule=rule + 1)
    return Step("One rule, before and after", words, [chart(rule_chart(model, rule))], onward)


def _search(subject: Subject) -> Step:
    model, rule = subject.model, subject.rule()
    history, base = model.history, model.base
    assert history is not None
    grade = subject.grade()
    parameter, last = Layout.of(base).rule(rule)[grade], history.settings.generations
    first, final = (" to ".join(f"{end[parameter]:.0%}" for end in history.domain(step)) for step in (0, last))
    best = history.best[-1, parameter]
    at_limit = bool(best > history.bounds[1, parameter] - AT_BOUND)
    words = [
        f"Take one number of that rule: how firmly it says “{base.grades[grade]}”. Training tries many values, keeps "
        "the best, and narrows its search around them. It never looks outside the expert's limits.",
        html.Strong(
            f"It began by searching from {first}, and ended by searching from {final}. "
            f"It settled on {best:.0%}{', the most that the expert allows' * at_limit}."
        ),
        f"Over all {last} rounds, the error on its examples fell by {1 - history.error[-1] / history.error[0]:.0%}.",
    ]
    onward = link("Replay the training", "/training", model=subject.version, parameter=parameter)
    return Step("The search closes in", words, [chart(closing_chart(model, history, parameter))], onward)


def _witnesses(subject: Subject) -> Step:
    detection = subject.judge(OSCILLATION)
    one, survey = detection.oscillations[0], detection.survey
    source = one.verdicts[1].fusion
    assert source and survey
    words = [
        [
            f"Suppose that {WATCHED} fails another way, and sets the whole grid swinging. Which generator is to blame? "
            "The trained rules don't answer that. gridwhy asks fixed methods from physics, its ",
            term("witness", "witnesses"),
            ".",
        ],
        "Here “energy” asks which generator feeds the swing, and “size” asks which swings far more than the others. "
        "Where witnesses agree, their joint answer is firmer than either alone.",
        html.Strong(detection.outcome.sentence),
        agreement_on_source(one),
        detection.outcome.advice,
    ]
    drawn = [chart(each) for each in (votes_chart(source), energy(survey, one)) if each]
    return Step(
        "Witnesses are weighed together", words, drawn, link("Explore this oscillation", "/grid", fault="oscillation")
    )


def _errors(subject: Subject) -> Step:
    faint = (replace(FAULT, amplitude=amplitude) for amplitude in _FAINT_FAULTS)
    missed = next(scenario for scenario in faint if not subject.judge(scenario).alarms)
    detection = subject.judge(missed)
    size = detection.power_scales[WATCHED].said(mean_fault(missed, WATCHED), 2)
    words = [
        html.Strong(
            f"It misses faults that are too small. Here {WATCHED}'s is only {size}, and no alarm is raised: the "
            f"verdict is “{detection.outcome.verdict}”."
        ),
        f"{on_moments(subject.model)} A missed moment need not be a missed fault: the alarm may only come later.",
        on_runs(tried_runs(subject.model, subject.baseline)),
    ]
    drawn = chart(gap_chart(detection, WATCHED, None, live=False))
    return Step("Where it errs", words, [drawn], link("Open its errors", "/validation", model=subject.version))


_STEPS: dict[str, Callable[[Subject], Step]] = {
    "Healthy": _healthy,
    "Fault": _fault,
    "Why": _why,
    "One rule": _one_rule,
    "The search": _search,
    "Witnesses": _witnesses,
    "Errors": _errors,
}


def _subject(view: View) -> Subject:
    locator, baseline = (demo.original(view.workspace, role) for role in ("locator", "baseline"))
    assert locator and baseline  # the tour waits for the demo
    return Subject(locator.id, *map(view.workspace.models.load, (locator, baseline)))


def layout(view: View) -> Any:
    number, last = view.integer("tour", 1, 1, len(_STEPS)), len(_STEPS)
    names = {place: f"{place}. {name}" for place, name in enumerate(_STEPS, 1)}
    buttons = row(
        link("Back", None, look="button", tour=number - 1 or None),
        link("Next" if number < last else "Finish", None, look="primary", tour=number + 1 if number < last else None),
    )
    top = html.Div([segments("tour", names, number, label="Steps of the tour"), buttons], className="pager")
    if waiting := demo_panel(view, "locator", "baseline"):
        return [top, *waiting]
    step = list(_STEPS.values())[number - 1](_subject(view))
    words = html.Div(
        [
            note(f"Step {number} of {last}"),
            html.H1(step.title),
            *map(html.P, step.paragraphs),
            row(step.onward, simulated_badge()),
        ],
        className="narration",
    )
    return [top, card(columns(words, stack(*step.pictures), widths="2fr 3fr"))]
