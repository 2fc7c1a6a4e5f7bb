"""One bay's view of one disturbance: the quantities that the criteria read.

Sizes are relative: voltages to the phase voltage, currents to the load. NaN is what the record does not hold.
"""

import cmath
import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gridwhy.analysis import neutral, pulses, thresholds
from gridwhy.analysis.course import Course, follow
from gridwhy.analysis.waves import (
    AMPS,
    CURRENTS,
    FEWEST_SAMPLES,
    NAN,
    RESIDUAL,
    ROOT2,
    SEQUENCES,
    TURN,
    U0,
    VOLTAGES,
    VOLTS,
    between,
    degrees_between,
    ratio,
    rms,
    sequences,
)
from gridwhy.arrays import Array

if TYPE_CHECKING:
    from gridwhy.analysis.disturbance import Disturbance

STANDING_U0 = 30  # times a healthy network's U0, which is about the phase voltage
GLIDING_UNBALANCE = 0.35  # ΔI2 / ΔI1: rotors and controllers move the three phases alike
FEWEST_GLIDING = 5  # half cycles that it takes to see a current glide
BRIEF_CYCLES = 1.25  # after which a brief event has left only what lasts
NOTHING = 1e-3  # of a channel's highest: below it there is no waveform
FUNDAMENTAL = 0.6  # of a cycle's RMS: noise has less of it at the system's frequency
DIVIDER_CLASS = 0.005  # of the voltage: the error of a class 0.5 transformer
WORST_DIVIDERS = 0.3  # of the voltage: the most that unequal dividers are allowed
DIVIDER_MARGIN = 1.5  # times the unbalance that they show when healthy
SLIGHT_CHANGE = 0.1  # of the load: a smaller error in the cycle before does no harm
LOAD_ANSWER = 0.5  # ΔI / ΔV that load is taken to give
LOAD_WANDER = 0.001  # of the load, that it changes by of itself
CT_LEAK = 0.02  # of ΔI0, that unequal CTs turn into the other sequences
COIL_CYCLES = 8  # in which a coil's transient dies down


class View:
    def __init__(self, disturbance: "Disturbance", index: int) -> None:
        waves = disturbance.waves
        self.disturbance, self.waves, self.rows = disturbance, waves, waves.rows[index]
        self.bay = bay = waves.found.bays[index]
        self.has_currents, self.has_residual = bay.currents is not None, bay.residual is not None
        self.has_voltages, self.has_u0 = bay.voltages is not None, bay.u0 is not None
        self.before: list[complex] = disturbance.before[self.rows].tolist()
        self.highest: list[float] = waves.highest[self.rows].tolist()
        # With no cycle before, the least phase stands for the load.
        self.load = (
            max(map(abs, self.before[AMPS])) if disturbance.edge else float(waves.sizes[self.rows[AMPS], 0].min())
        )
        # The rows that show a pulse best.
        self.telling = CURRENTS if self.has_residual or self.has_currents else VOLTAGES
        level = abs(sequences(self.before[VOLTS])[1])
        # With no healthy cycle to compare with, changes mean nothing: the record begins faulted, or the line is dead.
        self.blind = disturbance.edge is None or level < 2 * thresholds.DEAD * max(self.highest[VOLTS])
        self.nominal = self._nominal() if self.blind or not self.has_voltages else level

    def _nominal(self) -> float:
        """The phase voltage, by the best that it holds for two cycles. With U0 alone, a standing U0 is a few per cent
        of it."""
        if not self.has_voltages:
            return max(self.highest[U0], STANDING_U0 * abs(self.before[U0]))
        volts = self.waves.track[self.rows[VOLTS]]
        positive = np.abs(SEQUENCES @ volts).max(axis=0)
        held = np.minimum(positive[3:], positive[:-3]).max(initial=0)
        at = (
            min(self.waves.after(self.disturbance.onset + self.waves.window), positive.size - 1)
            if self.disturbance.edge
            else 0
        )
        return max(float(held), max(map(abs, between(volts[:, at].tolist()))) / math.sqrt(3))

    # Waveforms

    @cached_property
    def changes(self) -> Array:
        return self.disturbance.changes[self.rows]

    @cached_property
    def peaks(self) -> list[float]:
        """Each row's largest change in the first cycle, as the RMS of a sine that high."""
        return (np.abs(self.changes[:, : self.disturbance.first]).max(axis=1) / ROOT2).tolist()

    @cached_property
    def weight(self) -> float:
        """The change in current, as a power where there are voltages, so that voltage levels compare."""
        first = self.changes[CURRENTS, : self.disturbance.first]
        return math.sqrt(float((first * first).sum(axis=1).max())) * (self.nominal if self.has_voltages else 1.0)

    @cached_property
    def first(self) -> list[complex]:
        """The phasors of its first cycle."""
        waves, event = self.waves, self.disturbance
        end = min(event.onset + waves.window + round(waves.lag / 2), event.stop)
        return waves.phasors([end])[self.rows, 0].tolist()

    @cached_property
    def line_share(self) -> float:
        return neutral.line_share(self)

    @cached_property
    def shift(self) -> float:
        return neutral.shift(self)

    @cached_property
    def neutral_moves(self) -> bool:
        return neutral.moves(self)

    @cached_property
    def shifted(self) -> bool:
        return neutral.shifted(self)

    @cached_property
    def struck(self) -> bool:
        return neutral.struck(self)

    @cached_property
    def course(self) -> Course:
        return follow(self)

    @cached_property
    def pulse(self) -> int:
        return pulses.first_pulse(self)

    @cached_property
    def spiky(self) -> bool:
        return pulses.spiky(self)

    @cached_property
    def strikes(self) -> list[int]:
        return pulses.strikes(self)

    @cached_property
    def burst(self) -> int:
        """The samples of the first pulse, or of anything else that is over within a cycle; else 0."""
        course = self.disturbance.main.course
        if self.pulse or self.shifted or not course.brief or course.end is None or self.disturbance.edge is None:
            return self.pulse
        return math.ceil(course.end - self.disturbance.onset)

    @cached_property
    def gliding(self) -> bool:
        """Whether the current moves on, cycle after cycle, as fast as it began. A fault's comes all at once."""
        waves, event = self.waves, self.disturbance
        start = waves.after(event.onset + waves.window + waves.lag)
        stop = min(start + 8, waves.after(event.limit))
        if (
            not self.has_currents
            or event.edge is None
            or stop - start < FEWEST_GLIDING
            or self.unbalance > GLIDING_UNBALANCE
        ):
            return False
        positive = (SEQUENCES[0] @ waves.track[self.rows[AMPS], start:stop]).tolist()
        least = min(abs(later - now) for now, later in zip(positive, positive[2:], strict=False))
        return least > thresholds.GLIDING * abs(positive[0] - sequences(self.before[AMPS])[1])

    @cached_property
    def swing(self) -> float:
        """How far the current both rises and falls before the next edge, over its highest."""
        waves, event = self.waves, self.disturbance
        start = waves.after(event.onset)
        size = np.abs(SEQUENCES[0] @ waves.track[self.rows[AMPS], start : max(waves.after(event.limit), start + 1)])
        rises, falls = size - np.minimum.accumulate(size), np.maximum.accumulate(size) - size
        return ratio(float(min(rises.max(), falls.max())), float(size.max()))

    @cached_property
    def least(self) -> float:
        """The least current that the bay carries in any cycle."""
        return float(self.waves.sizes[self.rows[AMPS]].max(axis=0).min())

    @cached_property
    def lasting(self) -> float:
        """The change in the phase currents that is left in the second cycle."""
        return ratio(rms(self.changes[AMPS, round(BRIEF_CYCLES * self.waves.cycle) :]), self.load)

    @cached_property
    def earth_share(self) -> float:
        """The residual current's peak change, over the phases'."""
        return ratio(self.peaks[RESIDUAL], max(self.peaks[AMPS]))

    @property
    def brief(self) -> bool:
        """Too short for a phasor."""
        return self.disturbance.main.course.brief

    # Phasors

    @cached_property
    def during(self) -> list[complex]:
        return self.disturbance.during[self.rows].tolist()

    @cached_property
    def delta(self) -> list[complex]:
        before = self.before
        if self.blind:
            positive = sequences(self.during[VOLTS])[1]
            healthy = self.nominal * cmath.exp(1j * cmath.phase(positive)) * self.has_voltages
            before = [*before[CURRENTS], healthy, healthy / TURN, healthy * TURN, 0j]
        return [now - then for now, then in zip(self.during, before, strict=True)]

    @cached_property
    def amps(self) -> tuple[complex, complex, complex]:
        """The changes in I0, I1 and I2."""
        return (self.delta[RESIDUAL] / 3, *sequences(self.delta[AMPS])[1:])

    @cached_property
    def volts(self) -> tuple[complex, complex, complex]:
        """The changes in U0, V1 and V2."""
        return (self.delta[U0], *sequences(self.delta[VOLTS])[1:])

    @cached_property
    def step(self) -> float:
        """The largest change in a phase current, in amperes."""
        return max(map(abs, self.delta[AMPS]))

    @cached_property
    def change(self) -> float:
        return ratio(self.step, self.load) if self.has_currents else NAN

    @cached_property
    def rise(self) -> float:
        """The largest rise in a phase current."""
        rises = [abs(now) - abs(then) for now, then in zip(self.during[AMPS], self.before[AMPS], strict=True)]
        return ratio(max(rises), self.load) if self.has_currents else NAN

    @cached_property
    def unbalance(self) -> float:
        return ratio(max(abs(self.amps[0]), abs(self.amps[2])), abs(self.amps[1])) if self.has_currents else NAN

    @cached_property
    def earth_rise(self) -> float:
        if not (self.has_currents and self.has_residual):
            return NAN
        return ratio(min(abs(self.delta[RESIDUAL]), abs(self.during[RESIDUAL])), self.load)

    @cached_property
    def retained(self) -> list[float]:
        """Each phase's voltage to earth, over what it was."""
        before = [now - change for now, change in zip(self.during[VOLTS], self.delta[VOLTS], strict=True)]
        return [ratio(abs(now), abs(then)) for now, then in zip(self.during[VOLTS], before, strict=True)]

    @cached_property
    def dip(self) -> float:
        """The deepest fall in a voltage, leaving out what a shift of the neutral alone does."""
        if not self.has_voltages:
            return NAN
        pairs = zip(between(self.during[VOLTS]), between(self.delta[VOLTS]), strict=True)
        kept = [ratio(abs(now), abs(now - change)) for now, change in pairs]
        return max(1 - min(kept if self.shifted else kept + self.retained), 0)

    @cached_property
    def moved(self) -> float:
        """The largest change between two phase voltages, in size or in angle."""
        return (
            ratio(max(map(abs, between(self.delta[VOLTS]))), math.sqrt(3) * self.nominal) if self.has_voltages else NAN
        )

    def _alternates(self, rows: slice, phasors: list[complex], end: int) -> bool:
        """Whether the cycle before `end` is a waveform, and not the noise of an open circuit."""
        size = max(map(abs, phasors[rows]))
        if size <= NOTHING * max(self.highest[rows]):
            return False
        cycle = self.waves.values[self.rows[rows], end - round(self.waves.cycle) : end]
        return size > FUNDAMENTAL * rms(cycle - cycle.sum(axis=1, keepdims=True) / cycle.shape[1])

    @cached_property
    def loaded(self) -> bool:
        """Whether it carried current before."""
        edge = self.disturbance.edge
        return edge is not None and self._alternates(AMPS, self.before, edge.reference)

    @cached_property
    def flowing(self) -> bool:
        return self._alternates(AMPS, self.during, self.disturbance.window_end)

    @cached_property
    def live(self) -> bool:
        return self._alternates(VOLTS, self.during, self.disturbance.window_end)

    @cached_property
    def answer(self) -> float:
        """The relative change in current over that in voltage. A passive load gives about 1, a fault ahead far more."""
        return ratio(self.change, self.moved) if self.has_voltages and self.loaded else NAN

    @cached_property
    def harmonic(self) -> float:
        """The second harmonic's share of the change in current: the least of the first cycles, as a CT recovers."""
        waves, event = self.waves, self.disturbance
        if not self.has_currents or waves.lag or waves.cycle < FEWEST_SAMPLES:
            return 0.0
        end = self.course.end
        latest = max(
            min(event.limit, math.inf if end is None else end - thresholds.POLE_SPREAD * waves.cycle), event.window_end
        )
        ends = [round(min(event.window_end + cycles * waves.cycle, latest)) for cycles in (0, 1, 2)]
        rows = self.rows[AMPS]
        second = waves.phasors([*ends, event.edge.reference if event.edge else ends[0]], 2)[rows]
        second = np.abs(second[:, :3] - second[:, 3:] * (event.edge is not None))
        first = np.abs(waves.phasors(ends)[rows] - event.before[rows, None])
        return min(map(ratio, second.max(axis=0).tolist(), first.max(axis=0).tolist()))

    @cached_property
    def mismatch(self) -> float:
        """How far the voltage dividers may differ: by their class, or by the unbalance that they show when healthy."""
        zero, positive, negative = map(abs, sequences(self.before[VOLTS]))
        shown = ratio(negative + zero * ("U0" in self.bay.formed), positive)
        return DIVIDER_CLASS + (0.0 if self.blind else min(DIVIDER_MARGIN * shown, WORST_DIVIDERS))

    @cached_property
    def noise(self) -> list[float]:
        """Each row's RMS change from one cycle to the next, just before the disturbance."""
        edge, waves = self.disturbance.edge, self.waves
        start = 0 if edge is None else edge.reference - round(waves.cycle / 2)
        if edge is None or start - waves.cycle < waves.stretch(edge.onset).start:
            return [0.0] * 8
        changes = waves.change(self.rows, start, start, edge.reference)
        return np.sqrt((changes * changes).sum(axis=1) / changes.shape[1]).tolist()

    @property
    def unsettled(self) -> bool:
        """Whether the currents were changing already in the cycle before."""
        return max(self.noise[AMPS]) > thresholds.UNSETTLED * max(self.peaks[AMPS]) > SLIGHT_CHANGE * self.load

    @property
    def lag(self) -> float:
        """Of the change in current behind the voltage, in degrees."""
        return degrees_between(sequences(self.during[VOLTS])[1], self.amps[1]) if self.has_voltages else NAN

    @cached_property
    def explained(self) -> float:
        """The change in current, in amperes, that load following the voltage, noise and the CTs' errors could give."""
        follows = self.moved if self.has_voltages and not self.blind else 0.0
        noise = 3 * max(self.noise[AMPS]) / math.sqrt(self.waves.cycle)
        return self.load * (LOAD_ANSWER * follows + LOAD_WANDER) + noise + CT_LEAK * abs(self.amps[0])

    @cached_property
    def restrikes(self) -> bool:
        """Whether the fault goes out and strikes again, at longer intervals than a steady arc's."""
        main = self.disturbance.main
        found = main.strikes
        return main.spiky or (
            len(found) > 1 and (found[-1] - found[0]) / (len(found) - 1) > thresholds.RESTRIKE * self.waves.cycle
        )

    @cached_property
    def settled(self) -> list[complex]:
        """The changes some cycles on, when a coil's transient has died down."""
        waves, event, end = self.waves, self.disturbance, self.disturbance.main.course.end
        latest = min(
            event.limit, event.onset + COIL_CYCLES * waves.cycle, math.inf if end is None else end - waves.cycle
        )
        if latest <= event.window_end:
            return self.delta
        return (waves.track[self.rows, waves.after(latest) - 1] - event.before[self.rows]).tolist()
