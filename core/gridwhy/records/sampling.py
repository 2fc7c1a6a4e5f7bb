"""A record's waveforms on one even time axis, and their phasors cycle by cycle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.waveforms import Waveforms

FEWEST_PER_CYCLE = 4  # samples; slower channels hold RMS values or trends, not waveforms
_JITTER = 0.002  # cycles, or under a degree: by so much a time stamp may be rounded, and its sample left where it is
_LEAST_SKEW = 0.0003  # cycles, a tenth of a degree


@dataclass(frozen=True, eq=False)
class Grid:
    """Every stretch that shows a waveform, end to end, at one rate."""

    rate: float  # Hz
    frequency: float
    times: Array  # seconds from the record's first sample; they jump between stretches
    stretches: tuple[slice, ...]
    native: slice | None  # the record's own samples, where they need no resampling

    @property
    def cycle(self) -> float:
        return self.rate / self.frequency

    def sampled(self, record: Waveforms, rows: Sequence[int]) -> Array:
        """These channels on the grid, as recorded. Missing values are bridged, and each channel's skew taken out."""
        waves = record.analog[rows].astype(float, copy=False)
        for place in np.flatnonzero(~np.isfinite(waves.sum(axis=1))).tolist():
            known = np.isfinite(waves[place])
            waves[place] = np.interp(record.times, record.times[known], waves[place, known]) if known.any() else 0.0
        even = self._between(record.times, waves, 0.0) if self.native is None else waves[:, self.native]
        for place, row in enumerate(rows):
            if abs(skew := record.channels[row].skew) * self.frequency > _LEAST_SKEW:
                even[place] = self._between(record.times, waves[place : place + 1], skew)[0]
        return even

    def phasors(self, waves: Array) -> Array:
        """(channels, cycles) RMS phasors of whole cycles that follow on. Angles are of a cosine at time 0."""
        length, parts = round(self.cycle), []
        angles = 2 * np.pi * np.arange(length) / self.cycle
        fit = np.array([np.cos(angles), -np.sin(angles), np.ones(length)])
        fit = np.linalg.solve(fit @ fit.T, fit)[:2].T / np.sqrt(2)  # exact with no whole number of samples in a cycle
        for stretch in self.stretches:
            count = (stretch.stop - stretch.start) // length
            whole = slice(stretch.start, stretch.start + count * length)
            fitted = (waves[:, whole].reshape(len(waves), count, length) @ fit).view(complex)[..., 0]
            parts.append(fitted * np.exp(-2j * np.pi * self.frequency * self.times[whole][::length]))
        return np.concatenate(parts, axis=1)

    def cycle_of(self, waves: Array, number: int) -> Array:
        """The samples behind one column of `phasors`."""
        length = round(self.cycle)
        for stretch in self.stretches:
            count = (stretch.stop - stretch.start) // length
            if number < count:
                break
            number -= count
        return waves[..., stretch.start + number * length : stretch.start + (number + 1) * length]

    def _between(self, times: Array, waves: Array, skew: float) -> Array:
        """Along the sine through each two samples: a straight line would cut the crests of a slowly sampled wave."""
        wanted = self.times - skew
        after = np.clip(np.searchsorted(times, wanted), 1, times.size - 1)
        share = np.clip((wanted - times[after - 1]) / (times[after] - times[after - 1]), 0, 1)
        arc = np.minimum(2 * np.pi * self.frequency * (times[after] - times[after - 1]), 2.0)
        first, second = np.sin(arc * (1 - share)) / np.sin(arc), np.sin(arc * share) / np.sin(arc)
        return waves.take(after - 1, axis=1) * first + waves.take(after, axis=1) * second


def too_slow(times: Array, frequency: float) -> Array:
    """For each step between samples, whether it is too long to show a waveform."""
    return np.diff(times) > 1.05 / FEWEST_PER_CYCLE / frequency


def fast_spans(record: Waveforms) -> list[slice]:
    """The unbroken stretches of a cycle or more that are sampled fast enough to show a waveform."""
    if not record.frequency:
        raise GridwhyError(f"{record.name}: it states no system frequency. Give it.", Code.FREQUENCY)
    times = record.times
    breaks = np.flatnonzero(too_slow(times, record.frequency)) + 1
    starts, ends = np.append(0, breaks), np.append(breaks, times.size)
    long = (times[ends - 1] - times[starts]) * record.frequency >= 1
    if not long.any():
        cause = "is sampled too slowly to show a waveform" if breaks.size else "is shorter than one cycle"
        raise GridwhyError(f"{record.name}: it {cause}. Export the device's waveform record of the whole event.")
    return [slice(start, end) for start, end in zip(starts[long].tolist(), ends[long].tolist(), strict=True)]


def even_grid(record: Waveforms) -> Grid:
    spans = fast_spans(record)
    first = record.times[spans[0]]
    step = (first[-1] - first[0]) / (first.size - 1)
    even = first[0] + step * np.arange(first.size)
    if len(spans) == 1 and np.abs(first - even).max() < min(_JITTER / record.frequency, 0.75 * step):
        return Grid(round(float(1 / step), 6), record.frequency, even, (slice(0, first.size),), spans[0])
    steps = np.sort(np.concatenate([np.diff(record.times[span]) for span in spans]))
    fastest = steps[np.searchsorted(steps.cumsum()[:-1], 1 / record.frequency)]  # held for a cycle
    step = steps[(steps > 0.7 * fastest) & (steps < 1.4 * fastest)].mean()  # stamps are rounded, so the mean
    ends = [(record.times[span.start], record.times[span.stop - 1]) for span in spans]
    counts = [int((end - start) / step + 1e-3) + 1 for start, end in ends]
    limits.SAMPLES.check(sum(counts) * len(record.channels), record.name)
    times = np.concatenate([start + step * np.arange(count) for (start, _), count in zip(ends, counts, strict=True)])
    stops = np.cumsum(counts).tolist()
    stretches = tuple(slice(stop - count, stop) for stop, count in zip(stops, counts, strict=True))
    return Grid(round(float(1 / step), 6), record.frequency, times, stretches, None)
