"""A record's waveforms on one even time axis, and their phasors cycle by cycle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise, starmap

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array, steps_of
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.waveforms import Waveforms
from gridwhy.records.excerpt import Excerpt, excerpt

FEWEST_PER_CYCLE = 4  # samples; slower channels hold RMS values or trends, not waveforms
SLOWEST_RATE = 100.0  # Hz; below two samples a cycle there is no waveform
_JITTER = 0.002  # cycles, or under a degree: by so much a time stamp may be rounded, and its sample left where it is
_LEAST_SKEW = 0.0003  # cycles, a tenth of a degree


@dataclass(frozen=True, eq=False)
class Sampled:
    """Waveforms at one rate."""

    rate: float  # Hz
    frequency: float  # the system's, in Hz

    @property
    def cycle(self) -> float:
        """Samples in a cycle."""
        return self.rate / self.frequency


@dataclass(frozen=True, eq=False)
class Grid(Sampled):
    """Every stretch that is read of a record, end to end."""

    times: Array  # seconds from the record's first sample; they jump between stretches
    stretches: tuple[slice, ...]
    excerpt: Excerpt
    native: bool  # whether the record's own samples need no resampling

    def sampled(self, record: Waveforms, rows: Sequence[int]) -> Array:
        """These channels on the grid, as recorded. Missing values are bridged, and each channel's skew taken out."""
        times, even = self.excerpt.of(record.times), np.empty((len(rows), self.times.size))
        between = lru_cache(maxsize=1)(lambda skew: self._between(times, skew))
        for place, row in enumerate(rows):
            wave = self.excerpt.of(record.analog[row])
            if not np.isfinite(wave.sum()):
                known = np.isfinite(wave)
                wave = np.interp(times, times[known], wave[known]) if known.any() else np.zeros(wave.size)
            skew = record.channels[row].skew
            skew = skew if abs(skew) * self.frequency > _LEAST_SKEW else 0.0
            even[place] = wave if self.native and not skew else between(skew)(wave)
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

    def _between(self, times: Array, skew: float) -> Callable[[Array], Array]:
        """Along the sine through each two samples: a straight line would cut the crests of a slowly sampled wave."""
        wanted = self.times - skew
        after = np.clip(np.searchsorted(times, wanted), 1, times.size - 1)
        share = np.clip((wanted - times[after - 1]) / (times[after] - times[after - 1]), 0, 1)
        arc = np.minimum(2 * np.pi * self.frequency * (times[after] - times[after - 1]), 2.0)
        first, second = np.sin(arc * (1 - share)) / np.sin(arc), np.sin(arc * share) / np.sin(arc)
        return lambda wave: wave[after - 1] * first + wave[after] * second


def too_slow(times: Array, frequency: float) -> Array:
    """For each step between samples, whether it is too long to show a waveform."""
    slow = np.empty(max(times.size - 1, 0), bool)
    for part, steps in steps_of(times):
        slow[part] = steps > 1.05 / FEWEST_PER_CYCLE / frequency
    return slow


def fast_spans(record: Waveforms) -> list[slice]:
    """The unbroken stretches of a cycle or more that are sampled fast enough to show a waveform."""
    if not record.frequency:
        if 0 < record.rate < SLOWEST_RATE:
            raise GridwhyError(
                f"{record.name}: its times put the samples {1 / record.rate:,.4g} s apart, too far to show a waveform. "
                "If they count samples or another unit, give the rate or the unit. Or export the waveform record."
            )
        raise GridwhyError(
            f"{record.name}: it states no system frequency. Give it, or check its rate of {record.rate:,.6g} Hz.",
            Code.FREQUENCY,
        )
    times = record.times
    breaks = np.flatnonzero(too_slow(times, record.frequency)) + 1
    starts, ends = np.append(0, breaks), np.append(breaks, times.size)
    long = (times[ends - 1] - times[starts]) * record.frequency >= 1
    if not long.any():
        cause = "is sampled too slowly to show a waveform" if breaks.size else "is shorter than one cycle"
        raise GridwhyError(f"{record.name}: it {cause}. Export the device's waveform record of the whole event.")
    return [slice(start, end) for start, end in zip(starts[long].tolist(), ends[long].tolist(), strict=True)]


def even_grid(record: Waveforms) -> Grid:
    usable = fast_spans(record)
    read = excerpt(record, usable)
    parts = [record.times[span] for span in read.spans]
    step = (parts[0][-1] - parts[0][0]) / (parts[0].size - 1)
    even = [part[0] + step * np.arange(part.size) for part in parts]
    jitter = min(_JITTER / record.frequency, 0.75 * step)
    native = len(usable) == 1 and all(np.abs(own - its).max() < jitter for own, its in zip(parts, even, strict=True))
    if not native:
        steps = np.sort(np.concatenate([np.diff(part) for part in parts]))
        fastest = steps[np.searchsorted(steps.cumsum()[:-1], 1 / record.frequency)]  # held for a cycle
        step = steps[(steps > 0.7 * fastest) & (steps < 1.4 * fastest)].mean()  # stamps are rounded, so the mean
        counts = [int((part[-1] - part[0]) / step + 1e-3) + 1 for part in parts]
        limits.SAMPLES.check(sum(counts) * len(record.channels), record.name)
        even = [part[0] + step * np.arange(count) for part, count in zip(parts, counts, strict=True)]
    stretches = tuple(starmap(slice, pairwise(accumulate(map(len, even), initial=0))))
    return Grid(round(float(1 / step), 6), record.frequency, np.concatenate(even), stretches, read, native)
