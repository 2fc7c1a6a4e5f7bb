"""The power balance of one generator: what its own motion predicts, and how far its power is from that."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel
from gridwhy.grid.runs import Generator, Run
from gridwhy.grid.smoothing import low_pass, moving_mean

WINDOWS_S = (1.0, 0.25)
SMOOTHING_S = sum(WINDOWS_S)  # how long a step takes to pass through both means
GOVERNOR_LAGS_S = (0.5, 2.0, 6.0)
MOTION_TERMS = 3 + len(GOVERNOR_LAGS_S)  # acceleration, speed, its lags, control
TERMINAL_TERMS = 2  # from a PMU: the second derivatives of P and Q, by which the rotor's angle leads the terminals'
SLOWEST_RESPONSE_S = 15.0  # the time constant of the slowest turbine that still counts as following its set-point


@dataclass(frozen=True, eq=False)
class Balance:
    """Smoothed signals. Angles are left out: they explain power through the network, faulty or not."""

    motion: Array  # (terms, samples)
    power: Array
    setpoint: Array | None


def balance(run: Run, generator: Generator) -> Balance:
    """The generator must have no missing readings."""

    def smooth(values: Array) -> Array:
        for window in WINDOWS_S:
            values = moving_mean(values.astype(float, copy=False), run.samples(window))
        return values

    def midway(values: Array) -> Array:
        """Half a sample back, which is where a difference of two samples belongs."""
        return np.concatenate([values[:1], (values[1:] + values[:-1]) / 2])

    def curvature(values: Array | None) -> Array:
        if values is None:
            return np.zeros(len(run.time))
        return midway(np.pad(np.diff(smooth(values), 2), 1, mode="edge")) * run.rate**2

    smooth_speed = smooth(generator.speed)
    speed = midway(smooth_speed)
    motion = [
        np.diff(smooth_speed, prepend=smooth_speed[0]) * run.rate,
        speed,
        *(low_pass(speed, np.exp(-1 / (lag * run.rate))) for lag in GOVERNOR_LAGS_S),
        *(map(curvature, (generator.power, generator.reactive)) if run.from_pmus else ()),
        np.zeros_like(speed) if generator.control is None else midway(smooth(generator.control)),
    ]
    setpoint = None if generator.setpoint is None else midway(smooth(generator.setpoint))
    return Balance(np.array(motion), midway(smooth(generator.power)), setpoint)


def still_to_follow(mismatch: Array, setpoint: Array, rate: float) -> Array:
    """The part of the mismatch that is only a turbine on its way to a new set-point.

    It grows by no more than the set-point moves, and never grows back: power that retreats is not excused.
    """
    lag = np.zeros(len(mismatch))
    if np.ptp(setpoint) > 0:
        _follow(mismatch, np.diff(setpoint, prepend=setpoint[0]), np.exp(-1 / (SLOWEST_RESPONSE_S * rate)), lag)
    return lag


@kernel
def _follow(mismatch: Array, moves: Array, kept: float, lag: Array) -> None:
    for i in range(1, len(lag)):
        most = kept * lag[i - 1] - moves[i]
        lag[i] = min(max(mismatch[i], min(most, 0.0)), max(most, 0.0))
