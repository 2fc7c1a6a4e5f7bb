"""One generator's rule inputs and scores over a run, and the alarm that they raise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.grid.residual import SMOOTHING_S
from gridwhy.grid.runs import Run
from gridwhy.grid.smoothing import level, sustained
from gridwhy.rules.base import TOLERANCE
from gridwhy.rules.model import RuleModel

LONG_SAMPLES = 100_000  # a longer run keeps its swing to three digits
HOLD_S = 0.3  # for which the score must stay up before an alarm is raised
USUAL_SIGMAS = 4.0  # healthy mismatch stays below this
LOOKS_HEALTHY = 0.1  # the share of the time before an alarm for which a standing mismatch may look healthy


@dataclass(frozen=True, eq=False)
class GeneratorScores:
    generator: str
    model: RuleModel
    measures: Array  # (inputs, samples): what the rule base was given, besides the mismatch
    score: Array  # NaN where nothing was judged
    hold: int  # samples that the score must stay up for
    mismatch: Array | None = None  # signed, in the run's power unit; the paper's detector has none
    sigma: float = 0.0  # the healthy mismatch's standard deviation, in that unit
    by_steps: bool = False  # it follows dispatch, so its mismatch is only what steps and lasts
    strayed: bool = False  # it drifts or wavers in a way that its healthy runs did not
    ramped: bool = False  # a change of its power was put down to dispatch

    @property
    def inputs(self) -> Array:
        """(samples, 2): all that the rule base was given."""
        return _inputs(self.measures, self.mismatch, self.sigma)

    @property
    def threshold(self) -> float:
        """The model's own, or else half way up its grades, as for a bare rule table."""
        utilities = self.model.base.utilities
        return (utilities[0] + utilities[-1]) / 2 if self.model.threshold is None else self.model.threshold

    @cached_property
    def alarmed(self) -> Array:
        """The (first, one past the last) sample of each stretch in alarm."""
        high = spans(self.score >= self.threshold)
        return high[high[:, 1] - high[:, 0] > self.hold] + [self.hold, 0]

    @cached_property
    def peak(self) -> tuple[float, float, int]:
        """Its highest score, the largest first input among the samples that have it, and that sample."""
        score = np.nan_to_num(self.score, nan=-np.inf)
        highest = np.flatnonzero(score == score.max())
        first = self.inputs[:, 0]
        sample = int(highest[first[highest].argmax()])
        return float(score[sample]), float(first[sample]), sample

    @property
    def unsettled(self) -> bool:
        """Whether belief that incomplete rules leave unassigned could raise an alarm, or take it away."""
        base = self.model.base
        if base.beliefs.sum(axis=1).min() > 1 - TOLERANCE:
            return False
        reach = base.reach(1 - base.predict_beliefs(self.inputs).sum(axis=1))
        least, most = (sustained(self.score + sign * reach >= self.threshold, self.hold).any() for sign in (-1, 1))
        return bool(least != most)

    @property
    def least_fault(self) -> float | None:
        """The smallest lasting mismatch that would have raised an alarm, at the swing that was usual in this run."""
        judged = np.isfinite(self.score)
        if self.mismatch is None or not judged.any():
            return None
        sigmas = np.linspace(0, self.model.base.attributes[0].references[-1], 401)
        scores = self.model.base.predict(np.column_stack([sigmas, np.full(401, level(self.inputs[judged, 1]))]))
        return (
            float(sigmas[np.argmax(scores >= self.threshold)] * self.sigma) if scores.max() >= self.threshold else None
        )

    def moved_to(self, room: Array) -> "GeneratorScores":
        """With a locator's arrays copied into one item of `room_for`."""
        room["measures"], room["score"], room["mismatch"] = self.measures, self.score, self.mismatch
        return replace(self, measures=room["measures"], score=room["score"], mismatch=room["mismatch"])

    def in_alarm(self, sample: int) -> bool:
        return bool(((self.alarmed[:, 0] <= sample) & (sample < self.alarmed[:, 1])).any())


def score_generator(
    run: Run,
    name: str,
    measures: Sequence[Array],
    skipped: Array,
    model: RuleModel,
    mismatch: Array | None = None,
    sigma: float = 0,
) -> GeneratorScores:
    """Single precision halves what a long run holds. The rules score the rounded inputs, so traces agree with them."""
    kind = np.float32 if mismatch is None else _swing_type(run)
    rounded = np.minimum(measures, np.finfo(kind).max).astype(kind)
    mismatch = None if mismatch is None else mismatch.astype(np.float32)
    score = np.where(skipped, np.nan, model.base.predict(_inputs(rounded, mismatch, sigma))).astype(np.float32)
    return GeneratorScores(name, model, rounded, score, run.samples(HOLD_S), mismatch, sigma)


def room_for(run: Run) -> Array:
    """One block for every generator's scores. Scattered among arrays that come and go, they would take far more."""
    samples = len(run.time)
    fields = [("score", np.float32, samples), ("mismatch", np.float32, samples)]
    return np.empty(len(run.names), np.dtype([*fields, ("measures", _swing_type(run), (1, samples))], align=True))


def _swing_type(run: Run) -> type[np.floating[Any]]:
    return np.float16 if len(run.time) > LONG_SAMPLES else np.float32


def _inputs(measures: Array, mismatch: Array | None, sigma: float) -> Array:
    return np.column_stack([*([] if mismatch is None else [np.abs(mismatch) / np.float32(sigma)]), *measures])


@dataclass(frozen=True)
class Alarm:
    generator: str
    time: float  # when it was raised, in the run's seconds
    onset: float | None  # when the fault itself is estimated to have begun
    cleared: float | None  # none if it was still up at the end of the run
    size: float | None  # the median mismatch in the run's power unit: negative where power was lost
    sigmas: float | None  # the same, in healthy standard deviations
    standing: bool  # it was there from the start, so it may be a new set-point rather than a fault


def alarm(run: Run, one: GeneratorScores) -> Alarm | None:
    if not len(one.alarmed):
        return None
    raised, ended = int(one.alarmed[0, 0]), int(one.alarmed[-1, 1])
    judged = np.flatnonzero(np.isfinite(one.score))
    time, cleared = float(run.time[raised]), float(run.time[ended]) if ended <= judged[-1] else None
    if one.mismatch is None:
        return Alarm(one.generator, time, None, cleared, None, None, standing=False)

    smoothing = run.samples(SMOOTHING_S)
    up = np.concatenate([np.arange(first, last) for first, last in one.alarmed])
    full = up[up >= raised - one.hold + smoothing]  # once the smoothing has caught up
    size = float(np.median(one.mismatch[full]) if len(full) else max(one.mismatch[up], key=abs))
    sign = np.sign(one.mismatch[raised])
    opening = sign * one.mismatch[judged[judged <= raised]]
    standing = bool(raised <= judged[0] + one.hold or np.quantile(opening, LOOKS_HEALTHY) > USUAL_SIGMAS * one.sigma)

    # A step reaches half its height half a smoothing time after it happens.
    around = np.arange(max(raised - one.hold - smoothing, 0), min(raised + smoothing, len(run.time)))
    rise = sign * one.mismatch[around]
    half_way = run.time[around[np.argmax(rise >= rise.max() / 2)]]
    onset = None if standing else float(min(half_way - SMOOTHING_S / 2, run.time[raised - one.hold]))
    return Alarm(one.generator, time, onset, cleared, size, abs(size) / one.sigma, standing)
