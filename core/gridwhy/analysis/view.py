"""One bay's view of one disturbance: the quantities that the criteria read.

Sizes are relative: voltages to the phase voltage, currents to the load. NaN is what the record does not hold.
"""

import cmath
import math
from functools import cached_property

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.course import Course, follow, strikes
from gridwhy.analysis.waves import (
    AMPS,
    RESIDUAL,
    ROOT2,
    SEQUENCES,
    TURN,
    U0,
    VOLTS,
    Edge,
    Waves,
    between,
    ratio,
    sequences,
)
from gridwhy.arrays import Array

NAN = math.nan


def rms(wave: Array) -> float:
    flat = wave.ravel()
    return math.sqrt(float(flat @ flat) / max(flat.size, 1))


def likeness(one: Array, other: Array) -> float:
    """From −1, opposite, to 1, in step."""
    one, other = one.ravel(), other.ravel()
    return ratio(float(one @ other), math.sqrt(float(one @ one) * float(other @ other)))


def degrees_between(one: complex, other: complex) -> float:
    """How far the first leads the second, from −180 to 180."""
    return math.degrees(cmath.phase(one * other.conjugate()))


class Disturbance:
    """What follows one edge, up to the next. Without an edge, it is the state in which the record begins."""

    def __init__(self, waves: Waves, edge: Edge | None, limit: int, window_end: int | None = None) -> None:
        self.waves, self.edge = waves, edge
        self.onset = edge.onset if edge else waves.start
        self.stop = waves.stretch(self.onset).stop
        self.limit = min(limit, self.stop)
        self._window_end = window_end
        self.before = waves.phasors([edge.reference])[:, 0] if edge else np.zeros(len(waves.values), complex)
        # What earlier questions have settled, for the criteria of later ones.
        self.earthing = ""
        self.ahead: list[View] = []  # the bays that have the fault in front of them
        self.behind: list[View] = []
        self.views = [View(self, index) for index in range(len(waves.rows))]

    @cached_property
    def changes(self) -> Array:
        """Every row's first two cycles, less what it would have been."""
        waves = self.waves
        stop = min(self.onset + round(2 * waves.cycle + waves.lag), self.stop)
        if self.edge is None:
            return waves.values[:, self.onset : stop]
        return waves.change(np.arange(len(waves.values)), self.edge.reference, self.onset, stop)

    @cached_property
    def first(self) -> int:
        """The samples in its first cycle, or up to the next edge."""
        return max(min(round(self.waves.cycle + self.waves.lag / 2), self.limit - self.onset), 1)

    @cached_property
    def main(self) -> "View":
        """The bay in which the most changes."""
        return max(self.views, key=lambda view: view.weight) if len(self.views) > 1 else self.views[0]

    @cached_property
    def window_end(self) -> int:
        """Past the first transient if it can be, and before the first pole opens."""
        if self._window_end is not None:
            return self._window_end
        waves, end = self.waves, self.main.course.end
        whole = self.onset + waves.window
        latest = min(self.limit, math.inf if end is None else end - thresholds.POLE_SPREAD * waves.cycle)
        return round(min(max(min(whole + 0.4 * waves.cycle + waves.lag, latest), whole), self.stop))

    @cached_property
    def during(self) -> Array:
        return self.waves.phasors([self.window_end])[:, 0]

    @cached_property
    def transients(self) -> tuple[Array, Array]:
        """The bays' residual currents in the first quarter cycle: each one's likeness to each other, and their
        sizes."""
        count = max(round(self.waves.cycle / 4), 3)
        amps = self.changes[[view.rows[RESIDUAL] for view in self.views], :count].cumsum(axis=1)
        products = amps @ amps.T
        sizes = np.sqrt(products.diagonal())
        return products / np.maximum(np.outer(sizes, sizes), 1e-300), sizes


class View:
    def __init__(self, disturbance: Disturbance, index: int) -> None:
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
        level = abs(sequences(self.before[VOLTS])[1])
        # With no healthy cycle to compare with, changes mean nothing: the record begins faulted, or the line is dead.
        self.blind = disturbance.edge is None or level < 2 * thresholds.DEAD * max(self.highest[VOLTS])
        self.nominal = self._nominal() if self.blind or not self.has_voltages else level

    def _nominal(self) -> float:
        """The phase voltage, by the best that it holds for two cycles. With U0 alone, a standing U0 is a few per cent
        of it."""
        if not self.has_voltages:
            return max(self.highest[U0], 30 * abs(self.before[U0]))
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
        first = self.changes[:4, : self.disturbance.first]
        return math.sqrt(float((first * first).sum(axis=1).max())) * (self.nominal if self.has_voltages else 1.0)

    @cached_property
    def line_share(self) -> float:
        """The change between the phase voltages over the change in U0: ΔV2 / ΔU0, for any waveform."""
        if not (self.has_voltages and self.has_u0):
            return NAN
        changes = [now - then * (not self.blind) for now, then in zip(self.first, self.before, strict=True)]
        zero, positive, negative = sequences(changes[VOLTS])
        share = ratio(
            max(abs(negative), abs(positive) * (not self.blind)), abs(changes[U0] if self.bay.between_phases else zero)
        )
        if self.blind:
            return share
        volts = self.changes[VOLTS, : self.disturbance.first]
        common = volts.sum(axis=0) / 3
        neutral = self.changes[U0, : common.size] if self.bay.between_phases else common
        waveforms = ratio(rms(volts - common) / ROOT2, rms(neutral))
        return min(waveforms, share) if abs(zero) > 0.5 * rms(neutral) else waveforms  # ringing inflates the first

    @cached_property
    def shift(self) -> float:
        """How far U0 rises. Through a high resistance that takes many cycles; after a strike it may be a steady
        charge."""
        if not self.has_u0:
            return NAN
        waves, event = self.waves, self.disturbance
        columns = slice(waves.after(event.onset), waves.after(min(event.limit, event.onset + 12 * waves.cycle)))
        track = waves.track[self.rows[U0], columns]
        grown = np.minimum(np.abs(track - self.before[U0]), 3 * np.abs(track)).max(initial=0)
        first = np.sort(np.abs(self.changes[U0, : event.first]))
        held = min(first[first.size // 2], 3 * rms(waves.values[self.rows[U0], event.onset : event.onset + first.size]))
        return ratio(max(float(grown), float(held)), self.nominal)

    @cached_property
    def first(self) -> list[complex]:
        """The phasors of its first cycle."""
        waves, event = self.waves, self.disturbance
        end = min(event.onset + waves.window + round(waves.lag / 2), event.stop)
        return waves.phasors([end])[self.rows, 0].tolist()

    @cached_property
    def neutral_moves(self) -> bool:
        limit = thresholds.NEUTRAL_SHIFT + self.mismatch / 2
        if self.disturbance.edge is None and self.load > 0.8 * max(map(abs, self.first[AMPS])) > 0:
            limit *= 2  # the currents are even, so it is no short circuit, and the dividers' errors are not known
        return self.shift > 3 * thresholds.LEAST_VOLTAGE and not self.line_share > limit

    @cached_property
    def shifted(self) -> bool:
        """Whether the neutral moves and little else does: one phase to earth, in a network not solidly earthed.

        Two phases to earth move it too, but they also drive a short circuit's current from one to the other.
        """
        if not self.neutral_moves or self.pulse:
            return self.neutral_moves
        changes = [now - then for now, then in zip(self.first, self.before, strict=True)]
        zero, _, negative = map(abs, sequences(changes[AMPS]))
        if self.blind:
            sagged = self.has_voltages and 1 - ratio(
                max(map(abs, between(self.first[VOLTS]))), math.sqrt(3) * self.nominal
            )
            return not negative > max(thresholds.FED * self.load, 2 * zero) and sagged < self.shift
        if negative > max(thresholds.FED * self.load, 2 * zero) and self.loaded:
            _, positive, negative_phasor = sequences(changes[AMPS])
            return abs(math.remainder(degrees_between(negative_phasor, positive), 120)) < 30
        zero_volts, positive, negative_phasor = sequences(changes[VOLTS])
        if abs(negative_phasor) <= thresholds.LEAST_VOLTAGE * self.nominal + self.mismatch * abs(zero_volts):
            return True
        halfway = abs(changes[U0]) < 0.65 * self.nominal  # two phases to earth shift it by half at most
        return not halfway or abs(math.remainder(degrees_between(negative_phasor, positive), 120)) < 35

    @cached_property
    def struck(self) -> bool:
        """A strike that shifts the neutral and goes out. One that stayed would hold its phase near earth, or U0
        steady."""
        if not (self.shifted and self.pulse and self.has_voltages):
            return False
        start = self.waves.after(self.disturbance.onset + self.waves.window)
        later = np.abs(self.waves.track[self.rows[U0], start : start + 10] - self.before[U0])
        held = later.size == 10 and later.min() > 0.9 * later.max() > 0.5 * self.peaks[U0]
        return min(map(abs, self.first[VOLTS])) > 0.5 * self.nominal and not held

    @cached_property
    def course(self) -> Course:
        return follow(self)

    @cached_property
    def pulse(self) -> int:
        """The samples of the first pulse of current, if the current then pauses; else 0."""
        if self.disturbance.edge is None or self.waves.lag:
            return 0
        rows = slice(0, 4) if self.has_residual or self.has_currents else slice(4, 8)
        size = np.abs(self.changes[rows]).max(axis=0)
        above = np.flatnonzero(size > thresholds.PULSE_FLOOR * size[: self.disturbance.first].max()).tolist()
        gap = thresholds.PULSE_GAP * self.waves.cycle
        stops = [*above[1:], size.size]
        if self.disturbance.limit < self.disturbance.stop:
            stops[-1] = max(stops[-1], self.disturbance.limit - self.disturbance.onset)
        last = next((at for at, later in zip(above, stops, strict=False) if later - at > gap), None)
        if last is None or last >= 1.1 * self.waves.cycle:
            return 0
        volts = self.changes[VOLTS] - self.changes[VOLTS].sum(axis=0) / 3
        pause = rms(volts[:, last + 1 + round(gap / 4) : last + 1 + round(gap)])
        slight = size[: last + 1].max() < ROOT2 * self.load
        least = 1.5 * (thresholds.LEAST_VOLTAGE * self.nominal + max(self.noise[VOLTS]))
        if (
            pause > (least if slight else max(0.04 * self.nominal, 0.5 * rms(volts[:, : last + 1])))
            and not self.neutral_moves
        ):
            return 0  # the voltage stays down, so the pulse was only this bay's capacitance
        again = self.changes[rows, round(self.waves.cycle) :][:, : last + 1]
        once = self.changes[rows, : again.shape[1]]
        periodic = again.size and likeness(once, again) > 0.8 and rms(again) > 0.5 * rms(once)
        return 0 if periodic and not self.neutral_moves else last + 1

    @cached_property
    def burst(self) -> int:
        """The samples of that pulse, or of anything else that is over within a cycle; else 0."""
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
        if not self.has_currents or event.edge is None or stop - start < 5 or self.unbalance > 0.35:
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
        return ratio(rms(self.changes[AMPS, round(1.25 * self.waves.cycle) :]), self.load)

    @cached_property
    def earth_share(self) -> float:
        """The residual current's peak change, over the phases'."""
        return ratio(self.peaks[RESIDUAL], max(self.peaks[AMPS]))

    @cached_property
    def spiky(self) -> bool:
        """Whether the earth current goes on in spikes with nothing between, as an arc's that keeps going out."""
        main, waves = self.disturbance.main, self.waves
        if main is not self:
            return main.spiky
        start = self.disturbance.onset + round(waves.cycle)
        end = math.inf if self.course.brief else self.course.end or math.inf
        stop = round(min(start + 4 * waves.cycle, self.disturbance.stop, end - waves.cycle))
        if not (self.shifted and self.has_residual) or stop - start < waves.cycle:
            return False
        size = np.sort(np.abs(waves.values[self.rows[RESIDUAL], start:stop]))
        return bool(
            size[size.size // 2] < thresholds.SPIKY * rms(size) and size[-1] > 0.2 * ROOT2 * self.peaks[RESIDUAL]
        )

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
            before = [*before[:4], healthy, healthy / TURN, healthy * TURN, 0j]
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
        if size <= 1e-3 * max(self.highest[rows]):
            return False
        cycle = self.waves.values[self.rows[rows], end - round(self.waves.cycle) : end]
        return size > 0.6 * rms(cycle - cycle.sum(axis=1, keepdims=True) / cycle.shape[1])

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
        if not self.has_currents or waves.lag or waves.cycle < 7:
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
        return 0.005 + (0.0 if self.blind else min(1.5 * shown, 0.3))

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
        return max(self.noise[AMPS]) > thresholds.UNSETTLED * max(self.peaks[AMPS]) > 0.1 * self.load

    @property
    def lag(self) -> float:
        """Of the change in current behind the voltage, in degrees."""
        return degrees_between(sequences(self.during[VOLTS])[1], self.amps[1]) if self.has_voltages else NAN

    @cached_property
    def explained(self) -> float:
        """The change in current, in amperes, that load following the voltage, noise and the CTs' errors could give."""
        follows = self.moved if self.has_voltages and not self.blind else 0.0
        noise = 3 * max(self.noise[AMPS]) / math.sqrt(self.waves.cycle)
        return self.load * (0.5 * follows + 0.001) + noise + 0.02 * abs(self.amps[0])

    @cached_property
    def strikes(self) -> list[int]:
        """A fault that holds steadily until it is cut off has struck once, whatever jolts follow."""
        course, cycle = self.course, self.waves.cycle
        found = strikes(self, self.disturbance.stop)
        if course.end is None or not course.abrupt or course.cycles < 2:
            return found
        return found if self.spiky or any(found[0] < strike < course.end - cycle for strike in found) else found[:1]

    @cached_property
    def restrikes(self) -> bool:
        """Whether the fault goes out and strikes again, at longer intervals than a steady arc's."""
        main = self.disturbance.main
        found = main.strikes
        return main.spiky or (len(found) > 1 and (found[-1] - found[0]) / (len(found) - 1) > 0.8 * self.waves.cycle)

    @cached_property
    def settled(self) -> list[complex]:
        """The changes some cycles on, when a coil's transient has died down."""
        waves, event, end = self.waves, self.disturbance, self.disturbance.main.course.end
        latest = min(event.limit, event.onset + 8 * waves.cycle, math.inf if end is None else end - waves.cycle)
        if latest <= event.window_end:
            return self.delta
        return (waves.track[self.rows, waves.after(latest) - 1] - event.before[self.rows]).tolist()
