"""A rule base's decision on one row of inputs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite, nan

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.outcome import Outcome
from gridwhy.rules.decision import RuleDecision
from gridwhy.rules.flip import Flip, smallest_flip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.trace import Trace
from gridwhy.words import percent
from gridwhy_dashboard.features.rules.figures.fused import fused_chart, shares_chart, strongest_matches
from gridwhy_dashboard.features.rules.figures.plane import plane_chart
from gridwhy_dashboard.features.rules.figures.trace import beliefs_chart, fired_chart, matches_chart
from gridwhy_dashboard.features.rules.training.words import promise
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.story import Story

WHAT_IF = "if."  # the URL parameter "if.0" holds the first input's what-if value


@dataclass(frozen=True)
class WhatIf:
    """The decision on a case's inputs, with the URL's edits in place of its own."""

    inputs: tuple[float, ...]  # NaN for one that is missing, blank or not a number
    decision: RuleDecision
    flip: Flip | None
    edits: dict[str, str]


def what_if(model: RuleModel, inputs: Iterable[float], query: Query) -> WhatIf:
    values, edits, typed = [float(value) for value in inputs], {}, query.prefixed(WHAT_IF)
    for at, attribute in enumerate(model.base.attributes):
        if str(at) in typed:
            before, values[at] = values[at], nan
            with suppress(GridwhyError):
                values[at] = typed_number(typed[str(at)], attribute.name)
            if values[at] != before:
                edits[attribute.name] = " → ".join(
                    attribute.quantity(v) if isfinite(v) else "missing" for v in (before, values[at])
                )
    return WhatIf(tuple(values), model.explain(values), smallest_flip(model, values), edits)


def rule_story(model: RuleModel, case: WhatIf, *, simulated: bool = False, case_link: str | None = None) -> Story:
    outcome, trace = replace(case.decision.outcome, simulated=simulated), case.decision.trace
    if trace is None:
        return Story(
            outcome, "Give every input, and the rules can decide.", (), (), model_limits(model), edits=case.edits
        )
    base, strongest = model.base, trace.rules[0]
    facts = {"Score": model.judge.score_text(trace.score)} if base.ordered else {}
    if model.threshold is not None:
        facts["Threshold"] = f"{model.threshold:g}"
    if trace.unassigned:
        facts["Unassigned belief"] = f"{trace.unassigned:.1%}"
        if base.ordered:
            facts["Score could be"] = f"{trace.interval[0]:.3g} to {trace.interval[1]:.3g}"
    if isinstance(base, RuleSet):
        return _fused_story(model, base, case, outcome, trace)
    facts[f"Strongest rule, R{strongest.index + 1} ({strongest.weight:.0%})"] = f"If {base.condition(strongest.index)}"
    plane = plane_chart(model, case.inputs, case.flip, axes=_telling_axes(model, case), case_link=case_link)
    return Story(
        outcome=outcome,
        change=case.flip.sentence if case.flip else "No input that was searched gives another verdict.",
        why=(beliefs_chart(model, trace), plane, fired_chart(base, trace)),
        signals=(matches_chart(base, trace),),
        limits=model_limits(model),
        facts=facts,
        edits=case.edits,
    )


def _fused_story(model: RuleModel, base: RuleSet, case: WhatIf, outcome: Outcome, trace: Trace) -> Story:
    facts = {"Score": model.judge.score_text(trace.score)} if base.ordered and "score" in outcome.numbers else {}
    top = int(np.argmax(trace.beliefs))
    for fired in [fired for fired in trace.rules if fired.index][:3]:
        if fired.score_without is not None and fired.beliefs_without is not None:
            without = (
                model.judge.score_text(fired.score_without) if base.ordered else percent(fired.beliefs_without[top])
            )
            name = f"R{fired.index + 1}, matched {percent(fired.weight)}; without it, {without}"
            facts[name] = f"If {base.condition(fired.index)}"
    change = case.flip.sentence if case.flip else "No change of one input gives another verdict."
    return Story(
        outcome=outcome,
        change=change if all(map(isfinite, case.inputs)) else "The rule bases that lack an input stay silent.",
        why=(shares_chart(model, base, trace), fused_chart(base, trace)),
        signals=strongest_matches(base, trace),
        limits=model_limits(model),
        facts=facts,
        edits=case.edits,
    )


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
    if model.simulated:
        limits.append("It was trained on simulated data only.")
    if model.drafted:
        limits.append("Its starting rules were drafted from data, not written by an expert.")
    if not model.trained:
        limits.append("These rules have not been trained.")
    elif model.history and model.history.settings.mode == "unconstrained":
        limits.append("It was trained without the expert's bounds, so a rule may contradict the expert.")
    if model.fired is not None and (model.fired == 0).any():
        limits.append(f"No training case reached {(model.fired == 0).sum()} of its {len(model.base)} rules.")
    if promise(model):
        limits.append(promise(model))
    elif model.held_out is None:
        limits.append("It has not been tested on held-out cases.")
    return tuple(limits)
