"""Measures that a protection engineer would take from the waveforms, each with its id and unit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.lines.features.course import NOTICEABLE, TINY, Course
from gridwhy.lines.features.names import KEYS, NAMES
from gridwhy.lines.features.waves import (
    Bursts,
    delayed,
    find_bursts,
    moving_mean,
    moving_rms,
    rms,
    sliding_phasors,
)
from gridwhy.lines.features.window import PHASE_CURRENTS, PHASE_VOLTAGES, RESIDUAL_CURRENT, Window

DIP = 0.1  # of the voltage, as in the power-quality standards
REIGNITION_SAMPLES = 64  # a cycle
RETURNED = 0.15  # of the largest departure
RETIRED = "course."  # how the ids begin that only models of format 1 read
ABNORMAL = 0.15  # for those: a departure of the voltages, per unit
HELD = 0.75  # of the largest departure
SMALL_AMOUNT = 1e-4  # the floor under an amount in amperes or volts
RESPONDS = 0.25  # of its first cycle's peak: where a wave begins to answer the onset
SMALL_PER_UNIT = 0.02  # the same floor, for a voltage in per unit
TRANSIENT_CYCLES = 0.75  # that are left out before a wave's shape is measured
FIRST_STRIKE_CYCLES = 0.25  # that are left out before its reignitions are
NEAR_ZERO = 0.15  # of the peak: an arc that is out carries less
LEAST_SHIFT = 0.05  # of the phase voltage: a rise in U0 that counts as a shift
OVERCURRENT = 1.5  # times the load
DISTURBED = 0.25  # of the largest change from cycle to cycle


@dataclass(frozen=True)
class Measure:
    id: str
    value: float
    unit: str
    floor: float | None = None  # for a measure that spans decades: below this, differences mean nothing

    @property
    def name(self) -> str:
        return NAMES[self.id]

    @property
    def feature(self) -> float:
        """The value as the sources read it."""
        return float(self.value if self.floor is None else np.log10(self.value + self.floor))


def measures(window: Window, course: Course, retired: bool = False) -> dict[str, Measure]:
    """With `retired`, also those that only models of format 1 read."""
    cycle = window.cycle
    bursts = {lane: find_bursts(waves, cycle) for lane, waves in window.waves.items()}
    found: list[Measure] = []
    for lane, waves in window.waves.items():
        if lane == PHASE_VOLTAGES:
            phases = [bursts[own] for own in bursts if len(window.waves[own]) > 1]
            found += _voltage_levels(waves, phases if retired else None, cycle)
            found += _event(course)
        elif lane == PHASE_CURRENTS:
            found += _current_levels(waves, cycle)
        else:
            found += _residual_size(lane, waves[0], window)
            found += _residual_shape(lane, waves[0], window)
        if lane == RESIDUAL_CURRENT:
            found += _reignition(waves[0], window)
        if len(waves) > 1:
            found += _disturbance(lane, waves, cycle)
        found += _strikes(lane, bursts[lane], waves, cycle)
    return {measure.id: measure for measure in found}


def resolved(id_: str, cycle: float) -> bool:
    """Whether so many samples a cycle show what the measure is of. A new model learns only from those."""
    return not id_.startswith(("i0.sudden", "i0.quick")) or cycle >= REIGNITION_SAMPLES


def _percent(id_: str, part: float, whole: float, floor: float | None = None) -> Measure:
    return Measure(id_, float(100 * part / (whole + TINY)), "%", floor)


def _after_onset(wave: Array, window: Window, wait: float = 0.0) -> Array:
    """The wave from `wait` cycles after it first responds to the onset; never less than its last two cycles."""
    opening = np.abs(wave[window.onset : window.onset + round(window.cycle)])
    start = window.onset + int(np.argmax(opening >= RESPONDS * opening.max())) + round(wait * window.cycle)
    return wave[max(0, min(start, wave.size - round(2 * window.cycle))) :]


def _residual_size(lane: str, wave: Array, window: Window) -> Iterator[Measure]:
    """How large 3I0 or U0 is, how fast it comes, and whether it lasts."""
    cycle, unit = window.cycle, window.units[lane]
    fault = _after_onset(wave, window)
    halves = moving_rms(fault, cycle / 2)
    peak, most = float(np.abs(fault).max()), float(halves.max())
    phasors = sliding_phasors(fault, cycle)
    fundamental = np.abs(phasors)
    floor = SMALL_PER_UNIT if unit == "pu" else SMALL_AMOUNT
    yield Measure(f"{KEYS[lane]}.peak", peak, unit, floor)
    yield Measure(f"{KEYS[lane]}.rms_most", most, unit, floor)
    yield Measure(f"{KEYS[lane]}.rms_least", float(halves.min()), unit, floor)
    yield Measure(f"{KEYS[lane]}.end", float(fundamental[-1]), unit, floor)
    yield _percent(f"{KEYS[lane]}.dip", halves.min(), most)
    yield _percent(f"{KEYS[lane]}.end_share", fundamental[-1], fundamental.max())
    yield _percent(f"{KEYS[lane]}.first_half", halves[0], most)
    yield _percent(f"{KEYS[lane]}.first_eighth", np.abs(fault[: round(cycle / 8)]).max(), peak)
    yield _percent(f"{KEYS[lane]}.crest", peak, rms(fault), 1.0)
    yield _percent(f"{KEYS[lane]}.offset", np.abs(moving_mean(fault, cycle)).max(), peak, 2.0)
    now, before = phasors[-round(cycle) :], phasors[: -round(cycle)][-round(cycle) :]
    slip = abs(np.angle(np.vdot(before, now[: before.size]))) / (2 * np.pi)
    yield _percent(f"{KEYS[lane]}.slip", slip, 1.0, 0.3)


def _residual_shape(lane: str, wave: Array, window: Window) -> Iterator[Measure]:
    """How far 3I0 or U0 is from a steady sine once the first transient is over."""
    cycle = window.cycle
    settled = _after_onset(wave, window, wait=TRANSIENT_CYCLES)
    settled = settled - settled.mean()
    size = rms(settled)
    halves = moving_rms(settled, cycle / 2)
    yield _percent(f"{KEYS[lane]}.swing", halves.std(), halves.mean(), 0.5)

    smooth = moving_mean(settled, cycle / 32)  # arcs show below the 16th harmonic, and most noise above it
    now, before = delayed(smooth, cycle)
    yield _percent(f"{KEYS[lane]}.unrepeated", rms(now - before), size, 0.5)
    now, before = delayed(smooth, cycle / 2)
    yield _percent(f"{KEYS[lane]}.asymmetry", rms(now + before), size, 0.5)
    near_zero = np.abs(smooth) < NEAR_ZERO * np.abs(smooth).max()
    starts, ends = spans(near_zero).T
    yield _percent(f"{KEYS[lane]}.near_zero", near_zero.sum(), near_zero.size, 1.0)
    yield Measure(f"{KEYS[lane]}.pause", float((ends - starts).max(initial=0) / cycle), "cycles", 0.02)
    slope = np.abs(np.diff(smooth)) * cycle / (2 * np.pi)
    yield _percent(f"{KEYS[lane]}.slope", slope.max(), np.sqrt(2) * size, 10.0)

    count = max(1, int(settled.size / cycle + 0.01))
    last = settled[-round(count * cycle) :]
    power = np.abs(np.fft.rfft(last * np.hanning(last.size) if count > 1 else last)) ** 2
    harmonics = np.sqrt(power[count::count])
    for name, orders in (("2", [2]), ("3", [3]), ("5", [5]), ("7_15", [7, 9, 11, 13, 15])):
        amount = np.linalg.norm(harmonics[[order - 1 for order in orders if order <= harmonics.size]])
        yield _percent(f"{KEYS[lane]}.h{name}", float(amount), float(np.linalg.norm(harmonics)), 0.1)


def _reignition(wave: Array, window: Window) -> Iterator[Measure]:
    """An arc's current fades out and comes back with a jump. A resistance, even a non-linear one, is symmetrical."""
    cycle = window.cycle
    settled = _after_onset(wave, window, wait=FIRST_STRIKE_CYCLES)
    size = float(np.sqrt(2) * settled.std())
    for name, parts in (("sudden", 96), ("quick", 32)):
        lag = max(1, round(cycle / parts))
        smooth = moving_mean(settled, lag)
        steps = smooth[lag:] - smooth[:-lag]
        gain = steps * np.sign(smooth[lag:] + smooth[:-lag])
        halves = np.arange(0, gain.size - cycle / 2, cycle / 2).astype(int)
        rise, fall = np.maximum.reduceat(np.abs([gain.clip(0), gain.clip(None, 0)]), halves, axis=1).mean(axis=1)
        # A jump is a step beyond both its neighbours, which the corner of a dead zone never is.
        around = np.array([steps[: -4 * lag], steps[4 * lag :]])
        beyond = np.abs(
            steps[2 * lag : -2 * lag] - steps[2 * lag : -2 * lag].clip(around.min(axis=0), around.max(axis=0))
        )
        jump = np.maximum.reduceat(beyond, halves).mean()
        yield _percent(f"i0.{name}_rise", rise, fall, 10.0)
        yield _percent(f"i0.{name}_jump", jump, size, 1.0)
        yield _percent(f"i0.{name}_jump_noise", jump, beyond.mean(), 10.0)


def _voltage_levels(waves: Array, bursts: list[Bursts] | None, cycle: float) -> Iterator[Measure]:
    """Sag and swell, and the state the line is left in: restored, still faulted, switched off or switched on."""
    phasors = sliding_phasors(waves, cycle)
    levels = np.abs(phasors)
    mean = levels.mean(axis=0)
    live = float(mean.max()) + TINY
    change = np.abs(levels - levels[:, :1]).max(axis=0) / live
    unbalance = np.ptp(levels, axis=0) / live
    yield _percent("v.start", mean[0], live)
    yield _percent("v.final", mean[-1], live)
    yield _percent("v.lowest", levels.min(), live)
    yield _percent("v.highest", levels.max(), live)
    yield _percent("v.step_most", change.max(), 1.0, 2.0)
    yield _percent("v.step_end", change[-round(cycle) :].mean(), 1.0, 2.0)
    yield _percent("v.step_share", change[-round(cycle) :].mean(), change.max())
    yield _percent("v.spread_end", unbalance[-round(cycle) :].mean(), 1.0, 2.0)
    yield Measure("v.sag_time", float((change > DIP).sum() / cycle), "cycles")
    # U0 that was not there before, against the line voltages' own angle so that a drifting frequency cancels.
    line = phasors[0] - phasors.mean(axis=0)
    shift = phasors.mean(axis=0) * np.exp(-1j * np.angle(line))
    rise = np.abs(shift - shift[0]) / live
    yield _percent("v.shift_most", rise.max(), 1.0, 2.0)
    yield _percent("v.shift_end", rise[-round(cycle) :].mean(), 1.0, 2.0)
    starts, _ = spans(rise > max(LEAST_SHIFT, 0.5 * rise.max())).T
    yield Measure("v.shifts", float(starts.size), "", 1.0)
    if bursts is not None:
        yield from _course(np.maximum(change, rise), bursts, cycle)


def _current_levels(waves: Array, cycle: float) -> Iterator[Measure]:
    """Overcurrent, and whether load flows before and after."""
    levels = np.abs(sliding_phasors(waves, cycle))
    mean, highest = levels.mean(axis=0), levels.max(axis=0)
    load = max(mean[0], mean[-1])
    yield _percent("i.start", mean[0], load)
    yield _percent("i.final", mean[-1], load)
    yield _percent("i.most", highest.max(), load, 1.0)
    yield _percent("i.spike", np.abs(waves).max(), load, 1.0)
    yield Measure("i.over_time", float((highest > OVERCURRENT * max(highest[0], highest[-1])).sum() / cycle), "cycles")


def _disturbance(lane: str, waves: Array, cycle: float) -> Iterator[Measure]:
    """For how long one cycle of the phases differs from the one before."""
    now, before = delayed(waves, cycle)
    change = np.sqrt(moving_mean(((now - before) ** 2).mean(axis=0), cycle / 2).clip(0))
    size, most = float(np.sqrt(moving_mean((waves**2).mean(axis=0), cycle).max())), float(change.max())
    disturbed = np.flatnonzero(change >= DISTURBED * most)
    yield _percent(f"{KEYS[lane]}.change_most", most, size, 1.0)
    yield _percent(f"{KEYS[lane]}.change_usual", float(np.median(change)), size, 0.5)
    yield _percent(f"{KEYS[lane]}.change_end", change[-round(2 * cycle) :].mean(), size, 0.5)
    yield Measure(f"{KEYS[lane]}.changing", float(disturbed.size / cycle), "cycles", 0.5)
    yield Measure(f"{KEYS[lane]}.change_span", float(np.ptp(disturbed) / cycle), "cycles", 0.5)


def _strikes(lane: str, bursts: Bursts, waves: Array, cycle: float) -> Iterator[Measure]:
    envelope, noise, starts, ends = bursts
    count = starts.size - int((starts[1:] - ends[:-1] < cycle / 4).sum())
    span = (ends[-1] - starts[0]) / cycle if count else 0.0
    at, strongest = int(envelope.argmax()), envelope.max()
    second = np.concatenate([envelope[: max(0, at - round(cycle))], envelope[at + round(cycle) :], [0.0]]).max()
    yield Measure(f"{KEYS[lane]}.bursts", float(count), "", 1.0)
    yield Measure(f"{KEYS[lane]}.burst_span", float(span), "cycles", 0.5)
    yield _percent(f"{KEYS[lane]}.sharpest", strongest, np.abs(waves).max(), 0.1)
    yield _percent(f"{KEYS[lane]}.noise", noise, strongest, 0.1)
    yield _percent(f"{KEYS[lane]}.second", second, strongest, 1.0)
    yield _percent(f"{KEYS[lane]}.second_noise", second, noise, 10.0)


def _event(course: Course) -> Iterator[Measure]:
    """A fault that clears itself leaves the voltages as they began, or ringing down to that. One that does not holds
    them away, or keeps striking."""
    departure, unrest, strikes = course.departure, course.unrest, course.strikes
    after, most = departure[course.risen :], max(float(departure.max()), NOTICEABLE)
    span = float(np.ptp(strikes)) if strikes.size else 0.0
    began = float(strikes[0]) if strikes.size else course.risen / course.cycle
    yield Measure("event.duration", course.cycles - began if course.held else span, "cycles", 1.0)
    yield Measure("event.edges", float(strikes.size), "", 1.0)
    yield Measure("event.span", span, "cycles", 1.0)
    yield _percent("event.left", course.left, 1.0, 2.0)
    yield _percent("event.least", after.min(), 1.0, 2.0)
    yield _percent("event.left_share", course.left, most)
    yield _percent("event.usual_share", float(np.median(after)), most)
    yield _percent("event.least_share", after.min(), most)
    calm = np.diff(spans(after < max(NOTICEABLE, RETURNED * most))) / course.cycle
    yield Measure("event.back_longest", float(calm.max(initial=0)), "cycles", 1.0)
    yield Measure("event.back_time", float(calm.sum()), "cycles", 1.0)
    dip = 1 - course.balanced / (course.balanced[0] + TINY)
    yield _percent("event.dip", dip.max(), 1.0, 1.0)
    yield _percent("event.dip_mean", dip.clip(0).mean(), 1.0, 0.5)
    yield Measure("event.dip_time", float((dip > DIP).sum() / course.cycle), "cycles", 0.5)
    usual, most = float(np.median(unrest)), max(float(unrest.max()), NOTICEABLE)
    yield _percent("event.unrest_usual", usual, 1.0, 0.5)
    yield _percent("event.unrest_least", unrest[min(course.risen, unrest.size - 1) :].min(), 1.0, 0.5)
    yield _percent("event.unrest_end", unrest[-round(3 * course.cycle) :].max(), 1.0, 1.0)
    yield _percent("event.unrest_share", usual, most)
    yield _percent("event.unrest_late", unrest[unrest.size // 2 :].max(), most)


def _course(departure: Array, bursts: list[Bursts], cycle: float) -> Iterator[Measure]:
    """The course of the event as models of format 1 learned it."""
    most, span = float(departure.max()), round(cycle)
    strikes = [(one.starts[0], one.ends[-1]) for one in bursts if one.starts.size]
    began = int(np.argmax(departure >= 0.5 * most))
    first, last = min((start for start, _ in strikes), default=began), max((end for _, end in strikes), default=began)
    left = float(departure[-span:].mean())
    held = left > ABNORMAL and left > HELD * most
    duration = (departure.size + span - min(first, began) if held else last - first) / cycle
    after = departure[min(min(first, began) + 2 * span, departure.size - 1) :]
    starts, ends = spans(after < max(ABNORMAL / 2, RETURNED * most)).T
    yield Measure("course.span", float(duration), "cycles", 1.0)
    yield Measure("course.calm_longest", float((ends - starts).max(initial=0) / cycle), "cycles", 1.0)
    yield Measure("course.calm_time", float((ends - starts).sum() / cycle), "cycles", 1.0)
    yield _percent("course.least", after.min(), 1.0, 2.0)
    yield _percent("course.usual", float(np.median(after)), most)
    yield _percent("course.held", left * held, 1.0, 10.0)
