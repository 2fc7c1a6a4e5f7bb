"""Faults of the measurement, not of the line: gaps, a frozen sensor, a clipped peak."""

import numpy as np

from gridwhy.arrays import Array, steps_of

GAP_STEPS = 2.5  # a rounded time stamp can make a step twice the usual one
_POWER_FREQUENCIES = (50.0, 60.0)  # Hz


def flaw(wave: Array, cycle: float) -> str:
    """What is wrong with one channel, as the end of a sentence; empty if nothing. `cycle` is in samples."""
    missing = np.count_nonzero(~np.isfinite(wave))
    if missing:
        return f"lacks {missing:,} of its {wave.size:,} values"
    low, high = wave.min(), wave.max()
    if low == high:
        return "never changes, as if it were not connected"
    starts = np.flatnonzero(np.diff(wave, prepend=np.nan) != 0)
    lengths = np.diff(starts, append=wave.size)
    levels = wave[starts]
    resolution = np.abs(np.diff(levels)).min()
    # A level near zero is an open breaker, and one within a few steps of it is a quiet channel's offset.
    stuck = (lengths > cycle) & (np.abs(levels) > max(0.1 * max(high, -low), 8 * resolution))
    if stuck.any():
        return f"is frozen for {lengths[stuck].max() / cycle:.1f} cycles"
    # Rounding flattens a smooth crest too, but one run-length away such a crest has fallen by few steps.
    flat = (lengths >= 3) & ((levels == high) | (levels == low)) & (np.abs(levels) > 0.5 * max(high, -low))
    start, length, level = starts[flat], lengths[flat], levels[flat]
    before, after = wave[np.maximum(start - length, 0)], wave[np.minimum(start + 2 * length - 1, wave.size - 1)]
    if (np.minimum(np.abs(before - level), np.abs(after - level)) > 25 * resolution).any():
        return "is clipped at its peaks"
    return ""


def gaps(times: Array) -> Array:
    """The samples after which others are missing. A change of rate is no gap: its step is like a neighbour."""
    least, found = shortest_step(times), [np.empty(0, int)]
    for part, steps in steps_of(times):
        long = part.start + np.flatnonzero(steps > GAP_STEPS * least)
        before, own, after = np.diff(times.take(long + np.arange(-1, 3)[:, None], mode="clip"), axis=0)
        found.append(long[own > GAP_STEPS * np.maximum(before, after)])
    return np.concatenate(found)


def shortest_step(times: Array) -> float:
    return float(min((steps.min() for _, steps in steps_of(times)), default=np.inf))


def main_frequency(wave: Array, rate: float) -> float:
    """The frequency, in Hz, of the sine that makes up most of the first tenth of a second; 0 if none does."""
    wave = wave[: max(round(0.1 * rate), 8)]
    wave = wave - wave.mean()
    size = 1 << (8 * wave.size).bit_length()
    spectrum = np.abs(np.fft.rfft(wave, size))
    line = int(spectrum.argmax())
    dominant = 2 * spectrum[line] ** 2 > 0.8 * wave.size * (wave @ wave)
    return line * rate / size if dominant and line * wave.size > 2 * size else 0.0  # and runs two whole cycles


def wrong_frequency(wave: Array, rate: float, frequency: float) -> list[str]:
    """The doubt, if it alternates at another frequency than the one stated."""
    seen = main_frequency(wave, rate)
    wrong = seen and abs(seen / frequency - 1) > 0.1
    return [f"It alternates at {seen:.0f} Hz, not {frequency:g}: check the rate and frequency."] if wrong else []


def alternates(wave: Array, times: Array) -> bool:
    """Whether a power frequency makes up much of its liveliest tenth of a second, as it doesn't of noise or a trend."""
    wave = wave if np.isfinite(wave.mean()) else np.nan_to_num(wave)
    middle = wave.mean()
    liveliest = max(sorted((wave.argmin(), wave.argmax())), key=lambda at: abs(wave[at] - middle))
    start, stop = np.searchsorted(times, times[liveliest] + np.array([-0.04, 0.06]))
    thinned = slice(start, stop, max((stop - start) // 200, 1))
    wave, times = wave[thinned] - wave[thinned].mean(), times[thinned]
    if wave.size < 8 or not np.ptp(wave):
        return False
    lines = np.abs(np.exp(np.outer(_POWER_FREQUENCIES, -2j * np.pi * times)) @ wave)
    return bool(2 * lines.max() ** 2 > max(0.15, 12 / wave.size) * wave.size * (wave @ wave))


def is_magnitude(wave: Array, times: Array) -> bool:
    """Whether it is a size that the relay computed, and no waveform: it never changes sign or alternates."""
    low, high = np.fmin.reduce(wave), np.fmax.reduce(wave)
    return bool(0 <= low <= high > 0) and not alternates(wave, times)
