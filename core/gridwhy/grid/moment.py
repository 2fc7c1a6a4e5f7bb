"""One generator at one moment: the rules' trace, what it means in the user's units, and what would change it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.grid.detect import Detection
from gridwhy.grid.scales import power_scale
from gridwhy.grid.scores import HOLD_S
from gridwhy.grid.wording import AGAINST, CLEARLY_ABOVE, gap, times
from gridwhy.rules.decision import RuleDecision
from gridwhy.rules.flip import Flip, smallest_flip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.wording import how_sure


@dataclass(frozen=True, eq=False)
class Moment:
    generator: str
    time: float
    model: RuleModel
    decision: RuleDecision | None  # none where the moment was not judged
    sentence: str
    edited: bool = False  # the inputs are a what-if, not the run's
    flip: Flip | None = None
    change: str = ""  # the flip, as a sentence
    how_sure: str = ""
    faulty: bool = False  # by this moment alone: an alarm must also hold


def telling_moment(detection: Detection, generator: str | None = None) -> tuple[str, float]:
    """When the first alarm was raised or, with none, when a generator came nearest to one."""
    scored = [detection.scores_of(generator)] if generator else detection.scored
    for alarm in detection.alarms:
        if any(alarm.generator == one.generator for one in scored):
            return alarm.generator, alarm.time

    for one in detection.oscillations:
        if one.unit and any(one.source == each.generator for each in scored):
            return one.unit.point, float(detection.run.time[detection.scores_of(one.unit.point).peak[-1]])
    nearest = max(scored, key=lambda one: one.peak)
    return nearest.generator, float(detection.run.time[nearest.peak[-1]])


def explain_moment(
    detection: Detection, generator: str, time: float, what_if: Sequence[float | None] | None = None
) -> Moment:
    one, sample = detection.scores_of(generator), detection.run.index(time)
    name, time = one.generator, float(detection.run.time[sample])
    model = replace(one.model, threshold=one.threshold, verdicts=("healthy", "faulty"))
    at = detection.run.at(time, 2)
    if not np.isfinite(one.score[sample]):
        settling = time <= detection.run.time[0] + detection.settling
        why = (
            f"the first {detection.settling:g} s of a run are left to settle"
            if settling
            else "its readings are in doubt"
        )
        return Moment(name, time, model, None, f"{name} was not judged at {at}: {why}.")

    edited = what_if is not None
    inputs = np.array(what_if if edited else one.inputs[sample], dtype=float)
    signed = inputs[0] if edited or one.mismatch is None else one.mismatch[sample]
    if one.mismatch is not None:
        inputs[0] = abs(inputs[0])  # the rules read its size, whichever way it lies
    decision = model.explain(inputs)
    if decision.trace is None:
        return Moment(name, time, model, None, "There is no score while an input is blank.", edited)
    faulty = decision.trace.score >= one.threshold
    if edited:
        state = f"With these edited inputs {name} would read as {'faulty' if faulty else 'healthy'}"
    elif one.in_alarm(sample):
        state = f"At {at} {name} is in alarm"
    else:
        state = f"At {at} {name} " + (
            f"looks faulty, though not yet for the {HOLD_S:g} s that an alarm needs" if faulty else "looks healthy"
        )

    if one.mismatch is None:
        first, second = (a.quantity(value) for a, value in zip(model.base.attributes, inputs, strict=True))
        ground = f"its angle is {first} and its speed {second}"
        flip = smallest_flip(model, inputs)
        change, sure = flip.sentence if flip else "", how_sure(model, decision.outcome)
    else:
        scale, size = power_scale(detection.run, detection.power_unit, name), inputs[0] * one.sigma
        off = f"{gap(detection.run, detection.power_unit, name, float(np.copysign(size, signed)))} {AGAINST}"
        off = off if faulty else f"right {AGAINST}, to within {scale.said(size)}"
        ground = f"its output {'would be' if edited else 'over the last second is'} {off}"
        flip = smallest_flip(model, inputs, only=0)  # the mismatch is the fault; the swing only qualifies it
        change = sure = ""
        if flip:
            level = scale.said(flip.inputs[0] * one.sigma)
            change, sure = _power_change(name, level, faulty), _beside_level(inputs[0], flip.inputs[0], faulty)
    change = change or "No change of input flips this verdict."
    return Moment(name, time, model, decision, f"{state}: {ground}.", edited, flip, change, sure, faulty)


def _beside_level(size: float, level: float, faulty: bool) -> str:
    if size >= CLEARLY_ABOVE * level > 0 and faulty:
        return f"That gap is {times(size / level)} the alarm level."
    if CLEARLY_ABOVE * size <= level and not faulty:
        return f"That gap is {size / level:.0%} of the alarm level."
    return "That gap is near the alarm level."


def _power_change(name: str, level: str, faulty: bool) -> str:
    if faulty:
        return f"{name} clears if the gap falls below {level}."
    return f"{name} would alarm if the gap stayed above {level} for {HOLD_S:g} s."
