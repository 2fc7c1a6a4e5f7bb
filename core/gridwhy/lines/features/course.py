"""The course of an event: when something strikes, how far the signals move, and what is left at the window's end."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.lines.features.waves import delayed, sharpness, sliding_phasors
from gridwhy.lines.features.window import PHASE_CURRENTS, PHASE_VOLTAGES, RESIDUAL_CURRENT, RESIDUAL_VOLTAGE, Window

TINY = 1e-12
NOTICEABLE = 0.03  # of the signal: the most sensitive setting of a neutral-displacement relay
LEAST_DAMPING = 0.02  # a cycle. Left alone, U0 loses π times the network's damping, and that is seldom under 1%
TREND_CYCLES = 4
STANDS_OUT = 3.0  # times the usual sharpness
WEAKEST_STRIKE = 0.1  # of the strongest
_TURN = np.exp(2j * np.pi / 3 * np.arange(3))
LEAST_NOISE = 1e-3  # of a lane's peak: what stands for the noise of a lane that has none


@dataclass(frozen=True, eq=False)
class Course:
    """Of the lane that tells most. Series are over a sliding cycle, as shares of its largest balanced fundamental."""

    lane: str
    cycle: float  # samples
    levels: Array  # channels x samples: the size of each fundamental
    balanced: Array  # the size of the positive sequence; of the one channel, in a lane of one
    moved: Array  # channels x samples: how far each phasor is from its first cycle
    unrest: Array  # how far the phasors are from a cycle before
    strikes: Array  # the sudden edges in any lane, in cycles from the window's start
    cycles: float  # the window's length

    @property
    def departure(self) -> Array:
        return self.moved.max(axis=0)

    @property
    def left(self) -> float:
        """The departure in the last cycle."""
        return float(self.departure[-1])

    @property
    def decay(self) -> float:
        """The share of the departure that each of the last few cycles has taken away."""
        departure = self.departure
        back = min(round(TREND_CYCLES * self.cycle), departure.size - 1 - self.risen)
        if back < self.cycle / 2:
            return 0.0
        return float(1 - ((departure[-1] + TINY) / (departure[-1 - back] + TINY)) ** (self.cycle / back))

    @property
    def held(self) -> bool:
        """Whether the window ends with a departure that is not dying away."""
        return self.left > NOTICEABLE and self.decay < LEAST_DAMPING

    @property
    def risen(self) -> int:
        """The sample of the series by which the departure has had a cycle to settle from first being half its most."""
        departure = self.departure
        return min(int(np.argmax(departure >= 0.5 * departure.max())) + round(self.cycle), departure.size - 1)


def course(window: Window) -> Course:
    cycle = window.cycle
    lane = next(
        one for one in (PHASE_VOLTAGES, RESIDUAL_VOLTAGE, RESIDUAL_CURRENT, PHASE_CURRENTS) if one in window.waves
    )
    phasors = sliding_phasors(window.waves[lane], cycle)
    if len(phasors) == 3:
        # Against the phases' own rotation, so that a drifting frequency is no departure.
        turning = max(_TURN @ phasors, _TURN.conj() @ phasors, key=lambda sequence: np.abs(sequence).sum())
        phasors, balanced = phasors * np.exp(-1j * np.angle(turning)), np.abs(turning) / 3
    else:
        phasors, balanced = np.abs(phasors), np.abs(phasors[0])
    phasors, balanced = (one / (balanced.max() + TINY) for one in (phasors, balanced))
    now, before = delayed(phasors, min(cycle, phasors.shape[1] - 2))
    moved, unrest = np.abs(phasors - phasors[:, :1]), np.abs(now - before).max(axis=0)
    return Course(lane, cycle, np.abs(phasors), balanced, moved, unrest, _strikes(window), window.samples / cycle)


def suddenness(waves: Array, cycle: float) -> Array:
    """For each sample, the sharpness that the cycle before did not have: a rectifier's notches repeat, a strike not."""
    own, (now, before) = sharpness(waves, cycle), delayed(waves, cycle)
    fresh = sharpness(now - before, cycle)
    # The first cycle has none before it, and is held against the one after.
    own = np.minimum(own, np.append(np.resize(fresh, own.size - fresh.size), fresh))
    lost = waves.shape[1] - own.size
    return np.pad(own, (lost // 2, lost - lost // 2), "edge")


def _strikes(window: Window) -> Array:
    """Each lane counts by how far it stands above its own noise."""
    total = np.zeros(window.samples)
    for waves in window.waves.values():
        sudden = suddenness(waves, window.cycle)
        total += sudden / (np.median(sudden) + LEAST_NOISE * np.abs(waves).max() + TINY) / len(window.waves)
    rim = round(window.cycle / 4)  # where resampling rings
    total[:rim] = total[-rim:] = 0
    starts, ends = spans(total > max(STANDS_OUT, WEAKEST_STRIKE * total.max())).T
    apart = np.append(True, starts[1:] - ends[:-1] >= window.cycle / 4)[: starts.size]
    return starts[apart] / window.cycle
