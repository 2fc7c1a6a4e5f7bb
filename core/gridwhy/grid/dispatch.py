"""Telling a loss of power from dispatch, where no set-point is logged: a loss is a step that lasts, dispatch a ramp."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.grid.residual import SMOOTHING_S
from gridwhy.grid.runs import Generator, Run
from gridwhy.grid.smoothing import highest, level, moving_median

STEP_S = 2.0  # a valve closes, and the smoothing follows it, within this time
LASTS_S = 4.0  # the level before and after a step is taken over this long: more than one swing of the slowest mode
AGC_S = 4.0  # AGC moves a unit about this often
TREND_S = 20.0  # a step fills too little of this to move its median slope
LEAST_SIGMA = 0.002  # of a unit's load: the alarm, at about 7 σ, then lies above an AGC move of 1%
FASTEST_RAMP = 0.25 / 60  # of its load for each second: more than a thermal unit is dispatched at
IDLING = 0.25  # of the grid's usual unit
INEXACT = 0.25  # of the power that its motion accounts for: a linear balance may be this far out in a large swing
FOLLOWED = 0.25  # of a loss, at the least, shows in the machine's own power
RAMPS_S = (5.0, 8.0, 12.0, 20.0, 40.0)
RAMP_FIT = 0.7  # of the squared error that the best step leaves: a ramp that leaves less explains a drift better
_COARSE_RATE = 5  # samples a second that a smoothed signal needs


@dataclass(frozen=True, eq=False)
class Steps:
    """A power balance, split into its ramps and its steps."""

    trend: Array  # the sum of its ramps so far
    rest: Array  # what is left of it
    before: Array  # the level of that, just before each moment
    lasting: Array  # its change since then, as far as it goes on to last

    def held(self, sample: int) -> Array:
        """The lasting change, measured from that sample on against the level before it."""
        return np.concatenate([self.lasting[:sample], self.rest[sample:] - self.before[sample]])


def find_steps(balance: Array, rate: float, settled: int) -> Steps:
    """Nothing before the sample `settled` is looked at."""
    stride = max(int(rate / _COARSE_RATE), 1)
    balance = np.concatenate([np.full(settled, balance[settled]), balance[settled:]])
    coarse, pace = balance[::stride], rate / stride

    def samples(seconds: float) -> int:
        return int(np.clip(round(seconds * pace), 1, max(len(coarse) // 3, 1)))

    def fine(values: Array) -> Array:
        return np.interp(np.arange(len(balance)), np.arange(len(coarse)) * stride, values)

    lag, half = samples(AGC_S), samples(LASTS_S / 2)
    slopes = moving_median((coarse[lag:] - coarse[:-lag]) / lag, samples(TREND_S / 2))
    trend = np.cumsum(np.pad(slopes, (lag // 2, lag - lag // 2), mode="edge"))
    middle = moving_median(coarse - trend, half)
    places = np.arange(len(coarse))
    before = fine(middle[np.maximum(places - samples(STEP_S) - half, 0)])
    after = fine(middle[np.minimum(places + half, len(coarse) - 1)])
    rest = balance - fine(trend)
    now, later = rest - before, after - before
    return Steps(fine(trend), rest, before, np.clip(now, np.minimum(later, 0), np.maximum(later, 0)))


def is_slight(steps: Steps, power: Array, balance: Array, rate: float, settled: int) -> Array:
    """For each sample, whether a step there is lost in the swing around it, or hardly shows in the power itself."""
    window, explained = max(round(LASTS_S * rate), 1), power - balance
    reach = highest(explained, window, window - 1) + highest(-explained, window, window - 1)
    around = window // 2, (window - 1) // 2
    size, shown = (highest(np.abs(one.lasting), *around) for one in (steps, find_steps(power, rate, settled)))
    return (size < INEXACT * reach) | (shown < FOLLOWED * size)


def load_of(run: Run, generator: Generator) -> float:
    """What stands for its rating. One that idles, or only supplies reactive power, is not taken to be tiny."""
    reactive = 0.0 if generator.reactive is None else level(generator.reactive)
    return max(float(np.hypot(level(generator.power), reactive)), IDLING * run.usual_power)


def changes(values: Array, rate: float) -> Array:
    """Over the time of a step, along the last axis. A level drops out, and little is left of a ramp."""
    lag = min(max(round(STEP_S * rate), 1), values.shape[-1] - 1)
    return values - np.concatenate([np.repeat(values[..., :1], lag, axis=-1), values[..., :-lag]], axis=-1)


def is_ramp(balance: Array, time: Array, sample: int, load: float) -> bool:
    """Whether the balance came to its level at that sample by a ramp that dispatch could have ordered."""
    near = np.flatnonzero(np.abs(time - time[sample]) <= TREND_S / 2)
    near = near[:: 1 + len(near) // 100]
    moments, values = time[near] - time[sample], balance[near] - balance[near].mean()

    def best(lengths: tuple[float, ...]) -> tuple[float, float]:
        """The least squared error, and the slope that leaves it."""
        begins, length = (grid.ravel() for grid in np.meshgrid(np.arange(-TREND_S, 0.5, 0.25), lengths))
        shapes = np.clip((moments - begins[:, None]) / length[:, None], 0, 1)
        shapes -= shapes.mean(axis=1, keepdims=True)
        sizes = shapes @ values / np.maximum((shapes**2).sum(axis=1), 1e-9)
        errors = values @ values - sizes * (shapes @ values)
        return float(errors.min()), float((sizes / length)[errors.argmin()])

    (step, _), (ramp, slope) = best((SMOOTHING_S, STEP_S, 1.5 * STEP_S)), best(RAMPS_S)
    return ramp < RAMP_FIT * step and abs(slope) <= FASTEST_RAMP * load
