"""A rule base's decision on one row of inputs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite, nan

from gridwhy.errors import GridwhyError
from gridwhy.rules.decision import ACT, RuleDecision
from gridwhy.rules.flip import Flip, smallest_flip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.wording import how_sure
from gridwhy_dashboard.features.rules.figures.fused import fused_chart, shares_chart, strongest_matches
from gridwhy_dashboard.features.rules.figures.plane import plane_chart
from gridwhy_dashboard.features.rules.figures.trace import beliefs_chart, fired_chart, matches_chart
from gridwhy_dashboard.features.rules.training.words import promise
from gridwhy_dashboard.ui.figure import Chart
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.story import Advice, Story

WHAT_IF = "if."  # the URL parameter "if.0" holds the first input's what-if value
ONLY_A_WHAT_IF = "Nothing: this is a what-if, and not what was measured."


@dataclass(frozen=True)
class WhatIf:
    """The decision on a case's inputs, with the URL's edits in place of its own."""

    inputs: tuple[float, ...]  # NaN for one that is missing, blank or not a number
    decision: RuleDecision
    flip: Flip | None
    edits: dict[str, str]


def typed_inputs(
    model: RuleModel, inputs: Iterable[float], typed: Mapping[str, str]
) -> tuple[list[float], dict[str, str]]:
    """The inputs with what was typed over them, and each change in words."""
    values, edits = [float(value) for value in inputs], {}
    for at, attribute in enumerate(model.base.attributes):
        if str(at) in typed:
            before, values[at] = values[at], nan
            with suppress(GridwhyError):
                values[at] = typed_number(typed[str(at)], attribute.name)
            if values[at] != before:
                edits[attribute.name] = " → ".join(
                    attribute.quantity(v) if isfinite(v) else "missing" for v in (before, values[at])
                )
    return values, edits


def what_if(model: RuleModel, inputs: Iterable[float], query: Query) -> WhatIf:
    values, edits = typed_inputs(model, inputs, query.prefixed(WHAT_IF))
    return WhatIf(tuple(values), model.explain(values), smallest_flip(model, values), edits)


def rule_story(model: RuleModel, case: WhatIf) -> Story:
    advice = advice_on(model, case)
    return Story(
        outcome=replace(case.decision.outcome, advice=advice.action),
        advice=advice,
        change=change(model, case),
        why=tuple(filter(None, (picture(model, case), *steps(model, case)))),
        signals=readings(model, case),
        limits=model_limits(model),
        facts=measures(model, case),
        edits=case.edits,
    )


def advice_on(model: RuleModel, case: WhatIf) -> Advice:
    """Only an expert's threshold says which answer is the bad one."""
    outcome = case.decision.outcome
    fault = model.threshold is not None and not model.drafted and outcome.verdict == model.verdicts[1]
    return Advice(how_sure(model, outcome), ONLY_A_WHAT_IF if case.edits else outcome.advice, fault, ACT)


def change(model: RuleModel, case: WhatIf) -> str:
    if case.decision.trace is None:
        return "Give every input, and the rules can decide."
    if not all(map(isfinite, case.inputs)):
        return "The rule bases that lack an input stay silent."
    if case.flip:
        return case.flip.sentence
    tried = "change of one input" if isinstance(model.base, RuleSet) else "input that was searched"
    return f"No {tried} gives another verdict."


def picture(model: RuleModel, case: WhatIf, case_link: str | None = None) -> Chart | None:
    """The one chart that says most."""
    if (trace := case.decision.trace) is None:
        return None
    if isinstance(model.base, RuleSet):
        return shares_chart(model, model.base, trace)
    return plane_chart(model, case.inputs, case.flip, axes=_telling_axes(model, case), case_link=case_link)


def steps(model: RuleModel, case: WhatIf) -> tuple[Chart, ...]:
    """From the rules that apply to their combined belief."""
    if (trace := case.decision.trace) is None:
        return ()
    if isinstance(model.base, RuleSet):
        return (fused_chart(model.base, trace),)
    return beliefs_chart(model, trace), fired_chart(model.base, trace)


def readings(model: RuleModel, case: WhatIf) -> tuple[Chart, ...]:
    if (trace := case.decision.trace) is None:
        return ()
    if isinstance(model.base, RuleSet):
        return strongest_matches(model.base, trace)
    return (matches_chart(model.base, trace),)


def measures(model: RuleModel, case: WhatIf) -> dict[str, str]:
    base, trace = model.base, case.decision.trace
    if trace is None:
        return {}
    scored = base.ordered and "score" in case.decision.outcome.numbers
    facts = {"Score": model.judge.score_text(trace.score)} if scored else {}
    if model.threshold is not None:
        facts["Threshold"] = f"{model.threshold:g}"
    if trace.unassigned:
        facts["Left undecided"] = f"{trace.unassigned:.1%}"
        if scored:
            facts["Score could be"] = f"{trace.interval[0]:.3g} to {trace.interval[1]:.3g}"
    return facts


def _telling_axes(model: RuleModel, case: WhatIf) -> tuple[int, int]:
    """The two inputs that the flip changes most."""
    changes = zip(model.base.attributes, case.inputs, case.flip.inputs if case.flip else case.inputs, strict=True)
    sizes = [abs(new - old) / (each.references[-1] - each.references[0]) for each, old, new in changes]
    chosen = sorted(sorted(range(len(sizes)), key=lambda at: -sizes[at])[:2])
    return chosen[0], chosen[-1]


def model_limits(model: RuleModel) -> tuple[str, ...]:
    ranges = ", ".join(
        f"{attribute.name} from {low:.3g} to {attribute.quantity(high)}"
        if attribute.scale != "category"
        else f"{len(attribute.labels)} categories of {attribute.name}"
        for attribute, (low, high) in zip(model.base.attributes, model.known_range, strict=True)
    )
    limits = [f"It knows {ranges}. An input beyond the last reference value is read as that value."]
    if model.fired is not None and (model.fired == 0).any():
        limits.append(f"No training case reached {(model.fired == 0).sum()} of its {len(model.base)} rules.")
    return (*limits, *training_limits(model))


def training_limits(model: RuleModel) -> tuple[str, ...]:
    limits = []
    if model.simulated:
        limits.append("It was trained on simulated data only.")
    if model.drafted:
        limits.append("Its starting rules were drafted from data, not written by an expert.")
    if not model.trained:
        limits.append("These rules have not been trained.")
    elif model.history and model.history.settings.mode == "unconstrained":
        limits.append("It was trained without the expert's limits, so a rule may contradict the expert.")
    if promise(model):
        limits.append(promise(model))
    elif model.held_out is None:
        limits.append("It has not been tested on held-out cases.")
    return tuple(limits)
