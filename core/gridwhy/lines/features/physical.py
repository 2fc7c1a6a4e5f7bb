"""Measures that a protection engineer would take from the waveforms, each with its name and unit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.features.window import PHASE_CURRENTS, PHASE_VOLTAGES, Window

TINY = 1e-12
SMALL_AMOUNT = 1e-4  # the floor under an amount in amperes or volts


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    unit: str
    floor: float | None = None  # for a measure that spans decades: below this, differences mean nothing

    @property
    def feature(self) -> float:
        """The value as the sources read it."""
        return float(self.value if self.floor is None else np.log10(self.value + self.floor))


def measures(window: Window) -> dict[str, Measure]:
    found: list[Measure] = []
    for lane, waves in window.waves.items():
        if lane == PHASE_VOLTAGES:
            found += _voltage_levels(waves, window.cycle)
        elif lane == PHASE_CURRENTS:
            found += _current_levels(waves, window.cycle)
        else:
            found += _residual_size(lane, waves[0], window)
            found += _residual_shape(lane, waves[0], window)
        if len(waves) > 1:
            found += _disturbance(lane, waves, window.cycle)
        found += _strikes(lane, waves, window.cycle)
    return {measure.name: measure for measure in found}


def _percent(name: str, part: float, whole: float, floor: float | None = None) -> Measure:
    return Measure(name, float(100 * part / (whole + TINY)), "%", floor)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.vdot(values, values) / values.size))


def _moving_mean(values: Array, length: float) -> Array:
    """The mean of every stretch of `length` samples, along the last axis."""
    count = int(np.clip(round(length), 1, values.shape[-1]))
    running = np.cumsum(values, axis=-1)
    sums = running[..., count - 1 :].copy()
    sums[..., 1:] -= running[..., :-count]
    return sums / count


def _moving_rms(values: Array, length: float) -> Array:
    return np.sqrt(_moving_mean(values**2, length).clip(0))


def _phasors(waves: Array, cycle: float) -> Array:
    """The fundamental's peak and angle over a sliding cycle."""
    return 2 * _moving_mean(waves * np.exp(-2j * np.pi / cycle * np.arange(waves.shape[-1])), cycle)


def _delayed(waves: Array, delay: float) -> tuple[Array, Array]:
    """The waves from `delay` samples on, and what they were that long before."""
    whole, part = int(delay), delay % 1
    count = waves.shape[-1] - whole - 1
    return waves[..., whole + 1 :], (1 - part) * waves[..., 1 : count + 1] + part * waves[..., :count]


def _runs(active: Array) -> tuple[Array, Array]:
    """Where each run of true values starts and ends."""
    edges = np.flatnonzero(np.diff(active, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _after_onset(wave: Array, window: Window, wait: float = 0.0) -> Array:
    """The wave from `wait` cycles after the onset; never less than its last two cycles."""
    return wave[max(0, min(round(window.onset + wait * window.cycle), wave.size - round(2 * window.cycle))) :]


def _residual_size(lane: str, wave: Array, window: Window) -> Iterator[Measure]:
    """How large 3I0 or U0 is, how fast it comes, and whether it lasts."""
    cycle, unit = window.cycle, window.units[lane]
    fault = _after_onset(wave, window)
    halves = _moving_rms(fault, cycle / 2)
    peak, most = float(np.abs(fault).max()), float(halves.max())
    phasors = _phasors(fault, cycle)
    fundamental = np.abs(phasors)
    floor = 0.02 if unit == "pu" else SMALL_AMOUNT
    yield Measure(f"{lane} peak", peak, unit, floor)
    yield Measure(f"{lane} largest half-cycle RMS", most, unit, floor)
    yield Measure(f"{lane} least half-cycle RMS", float(halves.min()), unit, floor)
    yield Measure(f"{lane} fundamental at the end", float(fundamental[-1]), unit, floor)
    yield _percent(f"{lane} least half cycle against the largest", halves.min(), most)
    yield _percent(f"{lane} fundamental left at the end", fundamental[-1], fundamental.max())
    yield _percent(f"{lane} first half cycle against the largest", halves[0], most)
    yield _percent(f"{lane} first eighth of a cycle against the peak", np.abs(fault[: round(cycle / 8)]).max(), peak)
    yield _percent(f"{lane} peak against the RMS", peak, _rms(fault), 1.0)
    yield _percent(f"{lane} largest offset against the peak", np.abs(_moving_mean(fault, cycle)).max(), peak, 2.0)
    now, before = phasors[-round(cycle) :], phasors[: -round(cycle)][-round(cycle) :]
    slip = abs(np.angle(np.vdot(before, now[: before.size]))) / (2 * np.pi)
    yield _percent(f"{lane} frequency slip at the end", slip, 1.0, 0.3)


def _residual_shape(lane: str, wave: Array, window: Window) -> Iterator[Measure]:
    """How far 3I0 or U0 is from a steady sine once the first transient is over."""
    cycle = window.cycle
    settled = _after_onset(wave, window, wait=0.75)
    settled = settled - settled.mean()
    size = _rms(settled)
    halves = _moving_rms(settled, cycle / 2)
    yield _percent(f"{lane} swing of the half-cycle RMS", halves.std(), halves.mean(), 0.5)

    smooth = _moving_mean(settled, cycle / 32)  # arcs show below the 16th harmonic, and most noise above it
    now, before = _delayed(smooth, cycle)
    yield _percent(f"{lane} change from cycle to cycle", _rms(now - before), size, 0.5)
    now, before = _delayed(smooth, cycle / 2)
    yield _percent(f"{lane} difference between half cycles", _rms(now + before), size, 0.5)
    near_zero = np.abs(smooth) < 0.15 * np.abs(smooth).max()
    starts, ends = _runs(near_zero)
    yield _percent(f"{lane} time near zero", near_zero.sum(), near_zero.size, 1.0)
    yield Measure(f"{lane} longest pause", float((ends - starts).max(initial=0) / cycle), "cycles", 0.02)
    slope = np.abs(np.diff(smooth)) * cycle / (2 * np.pi)
    yield _percent(f"{lane} steepest slope against a sine's", slope.max(), np.sqrt(2) * size, 10.0)

    count = max(1, int(settled.size / cycle + 0.01))
    last = settled[-round(count * cycle) :]
    power = np.abs(np.fft.rfft(last * np.hanning(last.size) if count > 1 else last)) ** 2
    harmonics = np.sqrt(power[count::count])
    for name, orders in (("2nd", [2]), ("3rd", [3]), ("5th", [5]), ("7th to 15th", [7, 9, 11, 13, 15])):
        amount = np.linalg.norm(harmonics[[order - 1 for order in orders if order <= harmonics.size]])
        yield _percent(f"{lane} {name} harmonic", float(amount), np.linalg.norm(harmonics), 0.1)


def _voltage_levels(waves: Array, cycle: float) -> Iterator[Measure]:
    """Sag and swell, and the state the line is left in: restored, still faulted, switched off or switched on."""
    phasors = _phasors(waves, cycle)
    levels = np.abs(phasors)
    mean = levels.mean(axis=0)
    live = float(mean.max()) + TINY
    change = np.abs(levels - levels[:, :1]).max(axis=0) / live
    unbalance = np.ptp(levels, axis=0) / live
    yield _percent("voltage at the start", mean[0], live)
    yield _percent("voltage at the end", mean[-1], live)
    yield _percent("lowest phase voltage", levels.min(), live)
    yield _percent("highest phase voltage", levels.max(), live)
    yield _percent("largest voltage change", change.max(), 1.0, 2.0)
    yield _percent("voltage change left at the end", change[-round(cycle) :].mean(), 1.0, 2.0)
    yield _percent("share of the voltage change that lasts", change[-round(cycle) :].mean(), change.max())
    yield _percent("voltage unbalance at the end", unbalance[-round(cycle) :].mean(), 1.0, 2.0)
    yield Measure("time of sag or swell", float((change > 0.1).sum() / cycle), "cycles")
    # U0 that was not there before, against the line voltages' own angle so that a drifting frequency cancels.
    line = phasors[0] - phasors.mean(axis=0)
    shift = phasors.mean(axis=0) * np.exp(-1j * np.angle(line))
    rise = np.abs(shift - shift[0]) / live
    yield _percent("largest rise of U0", rise.max(), 1.0, 2.0)
    yield _percent("rise of U0 left at the end", rise[-round(cycle) :].mean(), 1.0, 2.0)
    starts, _ = _runs(rise > max(0.05, 0.5 * rise.max()))
    yield Measure("times that U0 rises", float(starts.size), "", 1.0)


def _current_levels(waves: Array, cycle: float) -> Iterator[Measure]:
    """Overcurrent, and whether load flows before and after."""
    levels = np.abs(_phasors(waves, cycle))
    mean, highest = levels.mean(axis=0), levels.max(axis=0)
    load = max(mean[0], mean[-1])
    yield _percent("load current at the start", mean[0], load)
    yield _percent("load current at the end", mean[-1], load)
    yield _percent("largest phase current against the load", highest.max(), load, 1.0)
    yield _percent("phase current peak against the load", np.abs(waves).max(), load, 1.0)
    yield Measure("time of overcurrent", float((highest > 1.5 * max(highest[0], highest[-1])).sum() / cycle), "cycles")


def _disturbance(lane: str, waves: Array, cycle: float) -> Iterator[Measure]:
    """For how long one cycle of the phases differs from the one before."""
    now, before = _delayed(waves, cycle)
    change = np.sqrt(_moving_mean(((now - before) ** 2).mean(axis=0), cycle / 2).clip(0))
    size, most = float(np.sqrt(_moving_mean((waves**2).mean(axis=0), cycle).max())), float(change.max())
    disturbed = np.flatnonzero(change >= 0.25 * most)
    yield _percent(f"largest cycle-to-cycle change in the {lane}", most, size, 1.0)
    yield _percent(f"usual cycle-to-cycle change in the {lane}", float(np.median(change)), size, 0.5)
    yield _percent(f"final cycle-to-cycle change in the {lane}", change[-round(2 * cycle) :].mean(), size, 0.5)
    yield Measure(f"time for which the {lane} are disturbed", float(disturbed.size / cycle), "cycles", 0.5)
    yield Measure(f"span of the disturbance in the {lane}", float(np.ptp(disturbed) / cycle), "cycles", 0.5)


def _strikes(lane: str, waves: Array, cycle: float) -> Iterator[Measure]:
    """Bursts of high frequency: an arc gives one each time it strikes."""
    step = max(1, round(cycle / 64))
    smooth = _moving_mean(waves, step)
    # This second difference is zero for a sine at the system frequency, whatever its size.
    sharp = (
        smooth[:, 2 * step :] - 2 * np.cos(2 * np.pi * step / cycle) * smooth[:, step:-step] + smooth[:, : -2 * step]
    )
    envelope = np.sqrt(_moving_mean((sharp**2).sum(axis=0), cycle / 8).clip(0))
    background, strongest = float(np.median(envelope)), float(envelope.max())
    starts, ends = _runs(envelope > max(3 * background, 0.08 * strongest))
    count = starts.size - int((starts[1:] - ends[:-1] < cycle / 4).sum())
    span = (ends[-1] - starts[0]) / cycle if count else 0.0
    at = int(envelope.argmax())
    elsewhere = np.concatenate([envelope[: max(0, at - round(cycle))], envelope[at + round(cycle) :], [0.0]])
    yield Measure(f"number of strikes in the {lane}", float(count), "", 1.0)
    yield Measure(f"span of the strikes in the {lane}", float(span), "cycles", 0.5)
    yield _percent(f"strongest strike in the {lane} against the peak", strongest, np.abs(waves).max(), 0.1)
    yield _percent(f"noise in the {lane} against the strongest strike", background, strongest, 0.1)
    yield _percent(f"second strike in the {lane} against the strongest", elsewhere.max(), strongest, 1.0)
    yield _percent(f"second strike in the {lane} against the noise", elsewhere.max(), background, 10.0)
