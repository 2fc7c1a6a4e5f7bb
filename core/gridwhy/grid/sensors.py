"""Sensors that have failed: dead, stuck, zero-filled, impossible, flagged, or on a slipping clock.

Each is told from a real event by the rest of the grid, which feels whatever really happens at one place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.grid.pmu.frames import BRIDGED_S, unwrapped, wrapped
from gridwhy.grid.points import Generator, Point
from gridwhy.grid.runs import Run
from gridwhy.grid.smoothing import NO_READING, level, noise, ordinary_step, sustained

LASTING_S = 1.0  # longer than any short circuit stands
OFF_SPEED = 0.05  # of nominal: protection trips a machine before its speed is this far out
OFF_VOLTAGE = 0.5  # of the usual voltage: no bus stays this far out
DEAD_SHARE = 0.02  # of the usual power: about a current input's noise
LIVE_RATIO = 10  # a level this many times the noise is no zero
LEAP_RATIO = 15  # times a signal's large, but ordinary, steps
LEAP_SHARE = {True: 0.03, False: 0.25}  # of the power, in one sample: from a PMU, and from a logger that may be slow
FELT_SHARE = 0.2  # of a real leap in power, that the other places show between them
FELT_RATIO = 5  # times the ordinary step, by which a real leap in power moves its own voltage angle
STUCK_S, STUCK_SAMPLES = 2.0, 12
COARSE_HOLD_S = 8.0  # a PMU may round a magnitude so coarsely that it rightly holds for some seconds
STUCK_DIGITS = 2.5  # a stuck reading flickers by a step or two of its last digit
LIVELIER = 5  # a working sensor ranges at least this much wider than a stuck one
SLIP_DEG_S = 0.15  # redispatch turns neighbouring buses together to within this
SLIP_WINDOW_S, SLIP_WINDOWS = 8.0, 3  # half-overlapping: a step in angle reaches only two
FULL_LOAD_DEG = 40.0  # the most that a place's own full load turns its angle against its neighbours'
WILD_VOLTAGE = 3  # times the usual voltage: not even for one sample
WILD_SPEED = 0.5  # of nominal: a PMU's frequency is not this far out even for one frame
ONLY_NOISE = 4  # times a sensor's noise: a power below it is none
MOST_NOISE = 0.1  # of the usual power: the most that is put down to noise
MOST_LEAPS = 50  # that are looked into
ALWAYS_CALM = 0.9  # of the run: a sensor this often calm has no usual range of its own to go by


@dataclass(frozen=True, eq=False)
class Finding:
    point: str
    signal: str
    what: str  # follows the signal's name: "is stuck"
    where: Array  # for each sample
    failed: bool = True  # False for something real, such as a breaker that opened


class Sensors:
    """Checks each of a run's points against the others."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._block = max(run.samples(STUCK_S), STUCK_SAMPLES)
        self._ranges: dict[str, dict[str, tuple[Array, float, float, float]]] = {}

    def findings(self, point: Point) -> list[Finding]:
        """At most one failure is given, since one failure spoils many signals."""
        real: list[Finding] = []
        for check in (self._flagged, self._voltage, self._speed, self._power, self._stuck, self._clock):
            for finding in check(point):
                if finding.where.any() and not any(one.where[finding.where].all() for one in real):
                    if finding.failed:
                        return [finding]
                    real.append(finding)
        return real

    @cached_property
    def _nominal(self) -> float:
        """The grid's speed, or 0 where speeds are logged as deviations."""
        speeds = [point.speed for point in self.run.points if point.derived != "speed"]
        if not speeds:
            return 0.0
        middle = sorted(speeds, key=lambda speed: abs(level(speed)))[len(speeds) // 2]
        usual = level(middle)
        return usual if abs(usual) * OFF_SPEED > LIVE_RATIO * level(np.abs(middle - usual)) else 0.0

    @cached_property
    def _loads(self) -> dict[str, float]:
        """Each point's usual apparent power, of which a dead stretch does not hide much."""
        return {point.name: level(_apparent(point), 0.95) for point in self.run.points}

    @cached_property
    def _loaded(self) -> bool:
        """Whether power is logged as it is, and not as a deviation about zero."""
        live = [abs(level(p.power)) > LIVE_RATIO * noise(p.power) for p in self.run.points]
        return len(live) == 1 or 2 * sum(live) >= len(live)

    def _flagged(self, point: Point) -> Iterator[Finding]:
        if point.flagged is not None:
            lasting = sustained(point.flagged, self.run.samples(BRIDGED_S))
            yield Finding(point.name, "PMU", "flags its own data as bad", lasting)

    def _voltage(self, point: Point) -> Iterator[Finding]:
        if point.voltage is None:
            return
        lasting, usual = self.run.samples(LASTING_S), level(point.voltage, 0.9)
        yield Finding(point.name, "voltage", "is filled with zeros", point.voltage == 0)
        dead = sustained(point.voltage < 2 * DEAD_SHARE * usual, lasting)
        yield Finding(point.name, "voltage", "is dead", dead | (usual < LIVE_RATIO * noise(point.voltage)))
        off = sustained(np.abs(point.voltage - usual) > OFF_VOLTAGE * usual, lasting) | (
            point.voltage > WILD_VOLTAGE * usual
        )
        yield Finding(point.name, "voltage", "is impossible", off)

    def _speed(self, point: Point) -> Iterator[Finding]:
        if not self._nominal or point.derived == "speed":
            return
        share = np.where(np.abs(point.speed) < NO_READING, point.speed, np.nan) / self._nominal
        dead = np.abs(share) < DEAD_SHARE
        yield Finding(point.name, "speed", "is dead" if share[dead].any() else "is filled with zeros", dead)
        # A PMU's frequency leaps for a few frames at a short circuit. A rotor's speed can't.
        off = sustained(np.abs(share - 1) > OFF_SPEED, self.run.samples(BRIDGED_S) if self.run.from_pmus else 1)
        yield Finding(
            point.name, "speed", "is impossible", off | (self.run.from_pmus & (np.abs(share - 1) > WILD_SPEED))
        )

    def _power(self, point: Point) -> Iterator[Finding]:
        if not self._loaded:
            return
        power = np.where(np.abs(point.power) < NO_READING, point.power, np.nan)
        usual, jitter = self._loads[point.name], noise(power)
        if usual <= ONLY_NOISE * jitter and not np.isnan(power).all():
            if isinstance(point, Generator):
                what = "is dead, unless the machine is off line,"
                yield Finding(point.name, "power", what, np.ones(len(power), dtype=bool))
            return
        nothing = _apparent(point) <= max(DEAD_SHARE * usual, min(ONLY_NOISE * jitter, MOST_NOISE * usual))
        dead = sustained(nothing, self.run.samples(LASTING_S))
        zeros = (power == 0) & ~dead
        if zeros.any() and np.nanmax(np.abs(np.diff(power))[np.diff(zeros)], initial=0) > usual / 2:
            yield Finding(point.name, "power", "is filled with zeros", zeros)
        opened = False
        for first, last in self._leaps(power, LEAP_SHARE[self.run.from_pmus] * usual):
            of_dead = dead[max(first - 1, 0) : last + self.run.samples(BRIDGED_S)].any()
            if self._is_felt(point, first, last):
                opened |= bool(of_dead)
            elif of_dead:
                yield Finding(point.name, "power", "is dead", dead)
            else:
                where = np.isin(np.arange(len(power)), range(first, last))
                yield Finding(point.name, "power", "leaps, with no sign of it elsewhere in the grid,", where)
        if opened:
            yield Finding(point.name, "power", "is nil, as if its breaker were open,", dead, failed=False)

    def _leaps(self, power: Array, least: float) -> list[tuple[int, int]]:
        """Where power moves within a sample further than any rotor could take it, and does not come straight back."""
        steps = np.abs(np.diff(power))
        limit = max(least, LEAP_RATIO * ordinary_step(power))
        reach = self.run.samples(LASTING_S) if self.run.from_pmus else 2  # a current's angle may spike as it wraps
        found = []
        for first, last in spans(steps > limit)[:MOST_LEAPS]:
            before, after = power[max(first - reach, 0) : first + 1], power[last : last + reach + 1]
            if abs(level(after) - level(before)) > limit:
                found.append((int(first) + 1, int(last) + 1))
        return found

    def _is_felt(self, point: Point, first: int, last: int) -> bool:
        before, after = max(first - 2, 0), min(last + 1, len(point.power) - 1)
        size = abs(point.power[last - 1] - point.power[first - 1])
        if self.run.from_pmus:
            turns = wrapped(np.diff(point.angle[max(before - 1, 0) : after + 1]))
            if np.ptp(turns) > FELT_RATIO * ordinary_step(wrapped(np.diff(point.angle))):
                return True
        others = [other.power[after] - other.power[before] for other in self.run.points if other is not point]
        return bool(abs(np.nansum(others)) > FELT_SHARE * size or np.nanmax(np.abs([0, *others])) > FELT_SHARE * size)

    def _stuck(self, point: Point) -> Iterator[Finding]:
        if len(self.run.time) < 2 * self._block:
            return
        for signal in ("angle",) * self.run.from_pmus + ("voltage", "current", "power", "speed"):
            ranges = self._ranges_of(signal)
            if point.name not in ranges:
                continue
            own, digit, jitter, usual = ranges[point.name]
            calm = (own <= STUCK_DIGITS * digit) | (own < jitter)
            if not calm.any():
                continue
            least = np.maximum(own, digit)
            stuck = calm & (usual > LIVELIER * least)
            if peers := [other for name, other in ranges.items() if name != point.name]:
                now = np.median([np.nan_to_num(other[0]) for other in peers], axis=0)
                lively = np.median([np.nan_to_num(other[0]) / (other[3] or 1) for other in peers], axis=0)
                stuck &= lively * usual > LIVELIER * least
                stuck |= calm & (now > 2 * LIVELIER * least) & (calm.mean() > ALWAYS_CALM)
            if self.run.from_pmus and signal == "power":  # a concentrator that hangs holds every point at once
                stuck |= (own == 0) & (np.maximum.accumulate(own > 0) | (not own.any())) & bool(self._loads[point.name])
            if self.run.from_pmus and signal != "angle":
                stuck = sustained(stuck, round(COARSE_HOLD_S / STUCK_S) - 1)
            where = np.zeros(len(self.run.time), dtype=bool)
            where[: len(stuck) * self._block] = np.repeat(stuck, self._block)
            where[len(stuck) * self._block :] = stuck[-1]
            is_reference = signal == "angle" and not np.nan_to_num(point.angle).any()
            what = "is zero, as if the others were measured from it with no frequency," if is_reference else "is stuck"
            yield Finding(point.name, signal, what, where)

    def _ranges_of(self, signal: str) -> dict[str, tuple[Array, float, float, float]]:
        """For each point: the range in each block, the last digit, the noise at first, and the usual range."""
        if signal not in self._ranges:
            self._ranges[signal] = {}
            for point in self.run.points:
                if (values := _logged(point, signal)) is None:
                    continue
                size = level(np.abs(values), 0.95)
                scale = (size or 1.0) if signal in ("voltage", "current") else 1.0
                blocks = values[: len(values) // self._block * self._block].reshape(-1, self._block)
                own = np.ptp(blocks, axis=1) / scale
                steps = np.abs(np.diff(values[:20_000]))
                steps = steps[steps > 4 * np.finfo(values.dtype).eps * size]
                digit, jitter = float(steps.min()) if len(steps) else 0.0, noise(values[: 3 * self._block])
                self._ranges[signal][point.name] = own, digit / scale, jitter / scale, level(own, 0.9)
        return self._ranges[signal]

    def _clock(self, point: Point) -> Iterator[Finding]:
        turning = self._turning
        others = [turning[p.name] for p in self.run.points if p.name in turning and not _same_bus(p, point)]
        if point.name not in turning or len(others) < 2:
            return
        apart = turning[point.name] - np.array(others)
        apart = np.where(np.isnan(apart).all(axis=0), 0, np.where(np.isnan(apart), np.inf, apart))
        nearest = np.take_along_axis(apart, np.abs(apart).argmin(axis=0)[None], axis=0)[0]
        allowed = SLIP_DEG_S + FULL_LOAD_DEG * np.abs(self._slopes(point.power)) / (self._loads[point.name] or np.inf)
        hop, where = self.run.samples(SLIP_WINDOW_S / 2), np.zeros(len(self.run.time), dtype=bool)
        slipping = sustained(nearest > allowed, SLIP_WINDOWS - 1) | sustained(nearest < -allowed, SLIP_WINDOWS - 1)
        for first, last in spans(slipping):
            where[first * hop + hop // 2 : None if last == len(slipping) else (last + 1) * hop] = True
        rate = np.median(np.abs(nearest[slipping])) if slipping.any() else 0
        yield Finding(point.name, "clock", f"slips, turning its angle by {rate:.2g}° a second,", where)

    @cached_property
    def _turning(self) -> dict[str, Array]:
        """Degrees a second, in each window."""
        if not self.run.from_pmus or self.run.duration < SLIP_WINDOW_S * (SLIP_WINDOWS + 1) / 2:
            return {}
        return {p.name: np.degrees(self._slopes(unwrapped(p.angle))) for p in self.run.points}

    def _slopes(self, values: Array) -> Array:
        """Weighted by a Hann window, which an oscillation hardly enters."""
        hop = self.run.samples(SLIP_WINDOW_S / 2)
        steps = np.diff(values)[: (len(values) - 1) // hop * hop].reshape(-1, hop)
        weights = np.hanning(2 * hop) / np.hanning(2 * hop).sum()
        return (steps[:-1] @ weights[:hop] + steps[1:] @ weights[hop:]) * self.run.rate


def _apparent(point: Point) -> Array:
    return np.abs(point.power) if point.reactive is None else np.sqrt(point.power**2 + point.reactive**2)


def _logged(point: Point, signal: str) -> Array | None:
    if signal == "current":
        if point.voltage is None or point.reactive is None:
            return None
        return _apparent(point) / np.where(point.voltage > 0, point.voltage, np.nan)
    return None if point.derived == signal else getattr(point, signal)


def _same_bus(one: Point, other: Point) -> bool:
    return one is other or (bool(one.bus) and one.bus == other.bus) or one.angle is other.angle
