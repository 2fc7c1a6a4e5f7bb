"""One generator at one moment: the rules' trace, what it means in the user's units, and what would change it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.grid.detect import Detection
from gridwhy.grid.scores import HOLD_S
from gridwhy.grid.wording import amount, imbalance
from gridwhy.rules.decision import RuleDecision
from gridwhy.rules.flip import Flip, smallest_flip
from gridwhy.rules.model import RuleModel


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
    signed = inputs[0] if edited and inputs[0] < 0 else one.mismatch[sample] if one.mismatch is not None else 0.0
    if one.mismatch is not None:
        inputs[0] = abs(inputs[0])  # the rules read its size, whichever way it lies
    decision = model.explain(inputs)
    if decision.trace is None:
        return Moment(name, time, model, None, "There is no score while an input is blank.", edited)
    score = decision.trace.score
    faulty = score >= one.threshold
    if edited:
        state = f"With these edited inputs {name} would read as {'faulty' if faulty else 'healthy'}"
    elif one.in_alarm(sample):
        state = f"At {at} {name} is in alarm"
    else:
        state = f"At {at} {name} " + (f"looks faulty, but not yet for {HOLD_S:g} s" if faulty else "looks healthy")

    if one.mismatch is None:
        first, second = (a.quantity(value) for a, value in zip(model.base.attributes, inputs, strict=True))
        ground = f"its angle is {first} and its speed {second}"
        flip = smallest_flip(model, inputs)
        change = flip.sentence if flip else ""
    else:
        mismatch = float(np.copysign(inputs[0] * one.sigma, signed))
        ground = (
            f"over the last second it delivered {imbalance(mismatch, detection.power_unit)}. "
            f"That is {amount(inputs[0])} times its healthy spread, σ"
        )
        flip = smallest_flip(model, inputs, only=0)  # the mismatch is the fault; the swing only qualifies it
        change = _power_change(name, flip, faulty, one.sigma, detection.power_unit) if flip else ""
    side = "at or above" if faulty else "below"
    # A score is given to as many decimals as it takes to show its side of the threshold.
    decimals = next((n for n in range(2, 7) if (round(score, n) >= one.threshold) == faulty), 7)
    sentence = f"{state}: {ground}. The rules score it {score:.{decimals}f}, {side} the threshold of {one.threshold:g}."
    return Moment(
        name, time, model, decision, sentence, edited, flip, change or "No change of input flips this verdict."
    )


def _power_change(name: str, flip: Flip, faulty: bool, sigma: float, unit: str) -> str:
    limit = f"{amount(flip.inputs[0] * sigma, unit)} ({flip.inputs[0]:g} σ)"
    if faulty:
        return f"{name} clears if its mismatch falls below {limit}."
    return f"{name} would alarm if its mismatch stayed above {limit} for {HOLD_S:g} s."
