"""A run's signals as changes from frame to frame, and their amplitudes at a frequency.

Differences drop the level, the dispatch and the turning of the angles, and leave every signal's phase against the
others as it was.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridwhy.arrays import Array
from gridwhy.grid.pmu.frames import wrapped
from gridwhy.grid.points import Point
from gridwhy.grid.runs import Run
from gridwhy.grid.smoothing import level

SPIKE_RATIO, SURROUNDINGS_S = 8, 3.0  # such a step is a short circuit, a switching, or a wrapped angle
FLOOR_BINS, FLOOR_QUANTILE = 7, 0.4  # a line is measured against the spectrum this far to each side
SHOWN_WINDOW_S, SHOWN_TIMES, SHOWN_FREQUENCIES = 8.0, 240, 120
PART_S = 30.0  # a real oscillation's frequency wanders, so longer stretches are measured in parts


@dataclass(frozen=True, eq=False)
class Channel:
    """One point, with its failed readings bridged."""

    run: Run
    point: Point
    doubtful: Array

    @cached_property
    def load(self) -> float:
        """Its usual apparent power."""
        reactive = 0.0 if self.point.reactive is None else level(np.abs(self.point.reactive))
        return float(np.hypot(level(np.abs(self.point.power)), reactive))

    @property
    def powers(self) -> tuple[str, ...]:
        return ("power",) if self.point.reactive is None else ("power", "reactive")

    def steps(self, signal: str, span: slice = slice(None)) -> Array | None:
        """Of `voltage`, relative ones. A generator run's angles may be in any unit, so its speed stands for them."""
        logged = getattr(self.point, "speed" if signal == "angle" and not self.run.from_pmus else signal)
        if logged is None:
            return None
        first, last, _ = span.indices(len(logged))
        values = logged[first - 1 : last] if first else np.concatenate([logged[:1], logged[:last]])
        if signal != "angle":
            steps = np.diff(values) / ((level(logged) or 1.0) if signal == "voltage" else 1.0)
        elif self.run.from_pmus:
            steps = wrapped(np.diff(values))
        else:
            steps = ((values[1:] + values[:-1]) / 2 - level(logged)) / self.run.rate
        steps = (steps - level(steps)).astype(np.float32)
        steps[_spikes(steps, round(self.run.rate * SURROUNDINGS_S)) | self.run.after_gap[first:last]] = 0
        return steps


def _spikes(steps: Array, block: int) -> Array:
    """Steps far larger than most of those around them. An oscillation's are not, however suddenly it begins."""
    sizes, block = np.abs(steps), max(min(block, len(steps)), 1)
    usual = np.partition(sizes[: len(sizes) // block * block].reshape(-1, block), 3 * block // 4)[:, 3 * block // 4]
    padded = np.pad(usual, (1, 2), mode="edge")
    limit = SPIKE_RATIO * np.maximum(np.maximum(padded[:-2], padded[2:]), padded[1:-1])
    # A coarse sensor rests between the steps of its last digit, and those are its signal.
    return sizes > np.repeat(np.where(limit > 0, limit, np.inf), block)[: len(sizes)]


def gain(hertz: Array | float, rate: float) -> Array:
    """What taking differences does to an amplitude."""
    return 2 * np.sin(np.pi * np.asarray(hertz) / rate)


def spectrogram(steps: Array, window: int, hop: int, padding: int = 1) -> Array:
    """(windows, frequencies): the amplitudes of the steps. The last window ends with the signal."""
    taper = np.hanning(window).astype(np.float32)
    parts = sliding_window_view(steps, window)[window_starts(len(steps), window, hop)]
    return np.abs(np.fft.rfft(parts * (2 * taper / taper.sum()), padding * window))


def spectrum_over_time(channel: Channel, signal: str, top: float, lowest: float) -> tuple[Array, Array, Array]:
    """Times, frequencies up to `top`, and the swing at each, peak to peak, with windows fit for `lowest`."""
    run, steps = channel.run, channel.steps(signal)
    assert steps is not None
    window = min(run.samples(max(SHOWN_WINDOW_S, 3 / lowest)), len(steps) // 2)
    hop = max(window // 8, len(steps) // SHOWN_TIMES, 1)
    hertz = np.fft.rfftfreq(2 * window, 1 / run.rate)
    kept = np.flatnonzero((hertz >= 1.5 * run.rate / window) & (hertz <= top))
    sizes = 2 * spectrogram(steps, window, hop, 2)[:, kept] / gain(hertz[kept], run.rate)
    rows = np.arange(0, len(kept), 1 + len(kept) // SHOWN_FREQUENCIES)
    times = run.time[window_starts(len(steps), window, hop) + window // 2]
    return times, hertz[kept][rows], np.maximum.reduceat(sizes, rows, axis=1)


def window_starts(length: int, window: int, hop: int) -> Array:
    return np.linspace(0, length - window, -(-(length - window) // hop) + 1).round().astype(int)


def floor_at(spectra: Array, rows: Array, bins: Array, reach: int = FLOOR_BINS) -> Array:
    around = np.clip(bins[:, None] + np.arange(-reach, reach + 1), None, spectra.shape[1] - 1)
    near = np.sort(spectra[rows[:, None], np.abs(around)], axis=1)
    return near[:, round(FLOOR_QUANTILE * 2 * reach)] + np.finfo(np.float32).tiny ** 0.5


def envelope(steps: Array, hertz: float, rate: float, window: int, hop: int) -> Array:
    """(signals, windows): the complex amplitude of each signal's steps, in Hann windows that start `hop` apart."""
    taper = np.hanning(window)
    turn = 2 * np.pi * hertz / rate
    wave = 2 * taper / taper.sum() * np.exp(-1j * turn * np.arange(window))
    basis = np.column_stack([wave.real, wave.imag]).astype(np.float32)
    parts = np.array([sliding_window_view(one, window)[::hop] @ basis for one in steps])
    return (parts[..., 0] + 1j * parts[..., 1]) * np.exp(-1j * turn * hop * np.arange(parts.shape[1]))
