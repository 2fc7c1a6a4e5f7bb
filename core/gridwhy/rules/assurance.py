"""How far verdicts can be trusted: as held-out cases show it, and after a person has changed the rules."""

from dataclasses import replace
from math import ceil

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.confidence import LEAST_THRESHOLD, Confidence, earn
from gridwhy.rules.carrying import carried_cases
from gridwhy.rules.cases import Cases
from gridwhy.rules.decision import COVERAGE, Margin
from gridwhy.rules.model import Earned, RuleModel

SET_APART = 0.8  # the share of a verdict's own cases that must be surer than half of the others
MOST_TRIED = 5_000


def confidence_from(
    sureness: Array, labels: Array, groups: Array | None, eligible: Array | None, least: float = LEAST_THRESHOLD
) -> Confidence:
    """Where faults are rare, "healthy" is seldom wrong whatever the inputs. So a confident verdict must also keep
    out at least half of the cases that are not its own."""
    found = earn(sureness, labels, groups, eligible, least=least)
    for verdict, sure in enumerate(sureness.T):
        own = labels == verdict
        if found.threshold is None or own.all() or not own.any():
            continue
        if (middle := float(np.median(sure[~own]))) >= found.threshold:
            apart = np.mean(sure[own] > middle) >= SET_APART
            found = earn(sureness, labels, groups, eligible, least=np.nextafter(middle, 2) if apart else np.inf)
    return found


def margin_from(scores: Array, targets: Array) -> Margin:
    misses = np.abs(scores - targets)
    rank = min(ceil(COVERAGE * (len(misses) + 1)), len(misses))  # as in conformal prediction
    explained = 1 - np.mean(misses**2) / max(np.var(targets), 1e-300)
    return Margin(float(np.sort(misses)[rank - 1]), float(explained))


def as_edited(model: RuleModel, tried: bool = True) -> RuleModel:
    """Marked as changed since it earned its confidence, if it has earned any."""
    if model.earned is not None or (model.confidence is None and model.margin is None):
        return model
    return replace(model, earned=Earned(model.confidence.threshold if model.confidence else None, model.margin, tried))


def rechecked(model: RuleModel, before: RuleModel) -> RuleModel:
    """A changed model, tried on the stored cases. The rules have seen those, so they can only make it less sure than
    training left it. With no cases to try it on, nothing shows that what it earned still holds."""
    if (earned := as_edited(before).earned) is None or _decide_alike(model, before):
        return model
    cases = _stored_cases(model, before)
    model = replace(model, earned=replace(earned, tried=cases is not None), cross_check=None)
    if cases is None:
        return model
    judge, beliefs = model.judge, model.base.predict_beliefs(cases.inputs)
    if (sure := model.confidence) is not None:
        sureness, labels = judge.sureness(beliefs), judge.expected(cases.targets)
        found = confidence_from(sureness, labels, None, None, earned.threshold or np.inf)
        sure = replace(sure, threshold=earned.threshold)
        passed = sure.passes(sureness)
        holds = np.array(found.proven)[sureness.argmax(axis=1)[passed]].all()
        if holds and passed.any() and found.threshold == min(sureness[passed].max(axis=1).min(), 1):
            return replace(model, confidence=sure)
        return replace(model, confidence=replace(sure, threshold=found.threshold if holds else None))
    if not model.base.ordered:
        return model
    now = margin_from(model.base.score(beliefs.T), cases.targets)
    was = earned.margin or now
    return replace(model, margin=Margin(max(now.width, was.width), min(now.explained, was.explained)))


def _decide_alike(one: RuleModel, other: RuleModel) -> bool:
    frames = [(each.base.layout, [axis.scale for axis in each.base.axes]) for each in (one, other)]
    return frames[0] == frames[1] and np.allclose(numbers_of(one), numbers_of(other), rtol=1e-9, atol=0)


def numbers_of(model: RuleModel) -> Array:
    """Every number that a verdict depends on, whatever the order of the classes."""
    base = model.base
    inputs = [value for axis in base.axes for value in (*axis.references, axis.weight)]
    beliefs = base.beliefs[:, np.argsort(base.grades)].ravel()
    return np.r_[beliefs, base.rule_weights, inputs, base.utilities, model.threshold is None, model.threshold or 0]


def _stored_cases(model: RuleModel, before: RuleModel) -> Cases | None:
    """The whole ones. An input that has just been added is missing from them all."""
    parts = [
        carried_cases(own.take(own.complete), before.base, model.base, lacking=True)
        for own in (before.training, before.held_out)
        if own is not None and own.complete.any()
    ]
    if not (kept := [own for own in parts if own is not None]):
        return None
    cases = Cases(np.vstack([own.inputs for own in kept]), np.concatenate([own.targets for own in kept]))
    return cases.take(slice(None, None, len(cases) // MOST_TRIED + 1))
