"""Finding the stretches in which a run swings at one frequency, and measuring how each behaves in time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridwhy.arrays import Array, spans
from gridwhy.grid.oscillations.spectra import (
    FLOOR_BINS,
    Channel,
    envelope,
    floor_at,
    gain,
    spectrogram,
    window_starts,
)
from gridwhy.grid.runs import Run

WINDOWS_S = (16.0, 40.0, 120.0)  # each serves the frequencies that are too slow for the one before
LEAST_CYCLES = 4  # in a window, for a line to stand clear of zero frequency
SHORTEST_S = 8.0
HIGHEST_SHARE = 0.45  # of the frame rate
LEAST_SIZE = 0.001  # of a place's apparent power, peak to peak: a tenth of a PMU's permitted error
LEAST_PROMINENCE = 6.0  # times the spectrum beside it; noise alone reaches 4
LATE_RISE = 16.0  # times the usual amplitude at that frequency
MOST_EPISODES, MOST_SIGNALS = 40, 16
SMOOTHING_S, SMOOTHING_CYCLES = 5.0, 3.0  # the least that an envelope is measured over
EPISODE_LEVEL = 1 / 3  # of its usual amplitude, below which it has ended
KEPT = 0.9  # a swing holds while it keeps this share of its amplitude
NO_DAMPING, SLOW_FALL = 0.002, 0.01  # a ratio, and a share each second: a fall below both is no natural decay
DRIFTING, DRIFT_SEEN = 0.2, 100.0  # a line this far above the noise scatters this much only if its frequency drifts
AT_FULL_SIZE = 0.8  # of its peak: where a drifting frequency is read
CONTEXT_S = 40.0
SAME_HZ = 0.04  # two episodes this near in frequency are one
SAME_SHARE = 0.1  # the same for slow swings, as a share of the frequency
IDLE_PLACE = 0.1  # of the usual place's power: what stands for the load of one that has next to none
GROWS = 1.5  # times its early amplitude, that a swing which runs away reaches
FASTER = 1.1  # times its earlier growth, that its later growth then is
FOOT = 0.2  # of its usual amplitude: where a slow climb is traced back from
ABOVE_STIRRING = 1.5  # times the amplitude before it, which that foot must clear
HIGHEST_FOOT = 0.35  # of its usual amplitude: from higher up, the climb is too short to trace
SIDE_HZ = 0.3  # of spectrum to each side that a steady line is measured against


@dataclass(frozen=True, eq=False)
class Episode:
    hertz: float
    start: float | None  # None if it was there from the first sample
    end: float | None  # None if it lasts to the last
    steady: slice  # the samples over which it is best measured
    hold: float  # the most seconds for which it keeps its amplitude
    life: float  # the seconds for which it stands out
    damping: float  # the ratio that its decay after its peak amounts to; negative if it grows
    decay_fit: float  # the share of that stretch's changes in amplitude that one exponential explains
    prominence: float  # times the spectrum beside it, over the steady stretch
    rise: float  # times the amplitude outside the episode; NaN if the record holds no such time
    wander: float  # the scatter of its amplitude and phase about a steady sine, as a share of its amplitude
    runs_away: bool  # it grows ever faster, where a resonance grows ever slower
    peak: slice  # the samples around its largest amplitude
    point: str  # the place that shows it most clearly
    surge: float  # its largest amplitude, as a multiple of that in the calmest quarter of the time around it
    struck: float | None  # when it rose to that amplitude; None if that was before the first sample
    cut_off: bool  # the recording ends while it is at full size


@dataclass(frozen=True, eq=False)
class _Peaks:
    """Spectral peaks, one for each row."""

    first: Array  # sample
    last: Array
    hertz: Array
    width: Array  # Hz between the spectrum's bins
    prominence: Array
    signal: Array  # an index into the list of signals


def slowest(run: Run) -> float:
    """The lowest frequency that a run is long enough to show."""
    return LEAST_CYCLES / max(_windows(run))


def _windows(run: Run) -> list[float]:
    return sorted({min(seconds, max(0.7 * run.duration, min(run.duration, SHORTEST_S))) for seconds in WINDOWS_S})


def find_episodes(run: Run, channels: Sequence[Channel], settling: float = 0.0) -> list[Episode]:
    """The clearest first."""
    signals = [(channel, name) for channel in channels for name in channel.powers]
    if run.duration - settling < SHORTEST_S or not signals:
        return []
    skipped = run.samples(settling) if settling else 0
    peaks = _scan(run, signals, skipped)
    waiting = np.ones(len(peaks.hertz), dtype=bool)
    episodes: list[Episode] = []
    for _ in range(MOST_EPISODES):
        if not waiting.any():
            break
        best = int(np.where(waiting, peaks.prominence, 0).argmax())
        alike = np.abs(peaks.hertz - peaks.hertz[best]) <= np.maximum(peaks.width, peaks.width[best])
        here = alike & (peaks.first < peaks.last[best]) & (peaks.last > peaks.first[best])
        order = peaks.signal[here][np.argsort(-peaks.prominence[here], kind="stable")]
        chosen = [signals[at] for at in list(dict.fromkeys(order.tolist()))[:MOST_SIGNALS]]
        episode = _measure(run, chosen, float(peaks.hertz[best]), (peaks.first[best], peaks.last[best]), skipped)
        first, last = _extent(run, episode)
        waiting &= ~(here | alike & (peaks.first < last) & (peaks.last > first))
        if not any(_same(run, episode, other) for other in episodes):
            episodes.append(episode)
    return episodes


def _extent(run: Run, episode: Episode) -> tuple[int, int]:
    return (
        0 if episode.start is None else run.index(episode.start),
        len(run.time) if episode.end is None else run.index(episode.end),
    )


def _same(run: Run, one: Episode, other: Episode) -> bool:
    """A weak peak on the skirt of a strong line is drawn to that line when its frequency is refined."""
    (first, last), (begins, ends) = _extent(run, one), _extent(run, other)
    return abs(one.hertz - other.hertz) < min(SAME_HZ, SAME_SHARE * other.hertz) and first < ends and begins < last


def _scan(run: Run, signals: Sequence[tuple[Channel, str]], skipped: int) -> _Peaks:
    usual_load = float(np.median([channel.load for channel, _ in signals]))
    found = []
    for number, (channel, name) in enumerate(signals):
        steps, highest = channel.steps(name, slice(skipped, None)), HIGHEST_SHARE * run.rate
        assert steps is not None
        for seconds in _windows(run):
            # Slow swings need few samples: sums of steps are the steps of a slower logger.
            stride = max(int(run.rate / (8 * highest)), 1)
            coarse = steps[: len(steps) // stride * stride].reshape(-1, stride).sum(axis=1) if stride > 1 else steps
            window = min(run.samples(seconds) // stride, len(coarse))
            hop = max(window // (4 if len(coarse) < 12 * window else 2), 1)
            width = run.rate / stride / window
            low, high = LEAST_CYCLES, min(int(highest / width), window // 2 - 1)
            if high < low:
                continue
            spectra = spectrogram(coarse, window, hop)[:, : high + FLOOR_BINS + 1]
            inner = spectra[:, low : high + 1]
            least = LEAST_SIZE / 2 * max(channel.load, IDLE_PLACE * usual_load)
            large = inner > least * gain(np.arange(low, high + 1) * width, run.rate / stride).astype(np.float32)
            large &= (inner >= spectra[:, low - 1 : high]) & (inner > spectra[:, low + 1 : high + 2])
            rows, bins = np.nonzero(large)
            bins += low
            prominence = spectra[rows, bins] / floor_at(spectra, rows, bins)
            # A swing that the end cuts short makes no sharp line, but it towers over what came before.
            final = rows == len(spectra) - 1
            earlier = np.sort(spectra[:, bins[final]], axis=0)[(len(spectra) - 1) // 2]
            kept = prominence > LEAST_PROMINENCE
            kept[final] |= spectra[-1, bins[final]] > LATE_RISE * earlier
            rows, bins = rows[kept], bins[kept]
            below, at, above = (spectra[rows, bins + side] for side in (-1, 0, 1))
            offset = 2 * (above - below) / (below + 2 * at + above)  # exact for a Hann window
            first = window_starts(len(coarse), window, hop)[rows] * stride + skipped
            rest = np.broadcast_arrays(
                first + window * stride, (bins + offset) * width, width, prominence[kept], number
            )
            found.append([first, *rest])
            highest = (LEAST_CYCLES + 1) * width
    return _Peaks(*(np.concatenate(part) for part in zip(*found, strict=True))) if found else _Peaks(*np.zeros((6, 0)))


def _measure(
    run: Run, signals: Sequence[tuple[Channel, str]], hertz: float, seen: tuple[int, int], skipped: int
) -> Episode:
    window = min(run.samples(max(SMOOTHING_S, SMOOTHING_CYCLES / hertz)), (len(run.time) - skipped) // 2)
    hop, context = max(window // 16, 1), max(run.samples(CONTEXT_S), 4 * window)
    reach = context
    while True:
        span = slice(max(seen[0] - reach, skipped), min(seen[1] + reach, len(run.time)))
        steps = np.array([channel.steps(name, span) for channel, name in signals])
        phasors = envelope(steps, hertz, run.rate, window, hop)
        centres = span.start + window // 2 + hop * np.arange(phasors.shape[1])
        # Over many places at once, two modes of different shape don't beat against each other.
        size = np.linalg.norm(phasors, axis=0)
        inside = np.flatnonzero(np.abs(centres - sum(seen) / 2) <= max((seen[1] - seen[0]) / 4, window / 2 + hop))
        anchor = int(inside[np.argsort(size[inside])[len(inside) // 2]])
        first, last = _stretch_around(size > EPISODE_LEVEL * size[anchor], anchor, window // hop)
        cut_short = (first * hop < context / 2 and span.start > skipped) or (
            (len(size) - last) * hop < context / 2 and span.stop < len(run.time)
        )
        if not cut_short:
            break
        reach *= 4

    width = max(window // hop, 1)
    allowed = min(SLOW_FALL, 2 * np.pi * hertz * NO_DAMPING) * hop / run.rate
    began, held = _plateau(size[first:last] * np.exp(np.minimum(allowed * np.arange(last - first), 50)), width // 2)
    plateau = slice(first + began, first + began + held + 1)
    peak = first + int(size[first:last].argmax())
    lasts = held * hop > window
    measured = plateau if lasts else slice(peak, max(last, peak + 2))
    ends = centres[measured][[0, -1]]
    steady = slice(max(int(ends[0]) - window // 2, span.start), min(int(ends[1]) + window // 2, span.stop))
    decay, fit = _decay(size[peak:last], width // 2)
    outside = np.concatenate([size[: max(first - width // 2, 0)], size[last + width :]])
    usual = float(np.median(size[measured]) if lasts else size[peak])
    faded = first + int(np.flatnonzero(size[first:last] >= min(usual, size[anchor]) / 2)[-1])
    prominence = _prominence(steps[:, steady.start - span.start : steady.stop - span.start], hertz, run)
    clearest = int(prominence.argmax())
    turn, wander = _steady_sine(phasors[clearest, measured][held // 5 if lasts else 0 :])
    if lasts and wander > DRIFTING and prominence[clearest] > DRIFT_SEEN:
        full = slice(*_stretch_around(size > AT_FULL_SIZE * size[peak], peak, 0))
        turn = _steady_sine(phasors[clearest, full])[0] if full.stop - full.start > 2 * width else turn
    hertz += turn * run.rate / hop
    onset = _onset(size, first, plateau.stop if lasts else peak + 1, usual, width)
    lower = np.flatnonzero(size[:peak] < size[peak] / 2)
    return Episode(
        hertz=hertz,
        start=None if onset is None else float(run.time[centres[onset]]),
        end=float(run.time[centres[faded]]) if last < len(size) else None,
        steady=steady,
        hold=held * hop / run.rate,
        life=(last - first) * hop / run.rate,
        damping=decay * run.rate / hop / (2 * np.pi * hertz),
        decay_fit=fit,
        prominence=float(prominence.max()),
        rise=usual / float(np.median(outside)) if len(outside) > width // 4 and outside.any() else np.nan,
        wander=wander,
        runs_away=lasts and _runs_away(size[plateau]),
        peak=slice(int(centres[peak]) - window // 2, int(centres[peak]) + window // 2),
        point=signals[clearest][0].point.name,
        surge=float(size[peak] / (np.quantile(size, 0.25) or np.inf)),
        struck=float(run.time[centres[lower[-1] + 1]]) if len(lower) else None,
        cut_off=span.stop == len(run.time) and bool(size[-1] > AT_FULL_SIZE * size[peak]),
    )


def _stretch_around(flags: Array, anchor: int, bridged: int) -> tuple[int, int]:
    """A forced swing near a mode beats at first, so a brief dip does not end it."""
    flags = flags.copy()
    flags[anchor] = True
    for first, last in spans(~flags):
        flags[first:last] = first > 0 and last < len(flags) and last - first < bridged // 2
    return next((int(first), int(last)) for first, last in spans(flags) if first <= anchor < last)


def _plateau(size: Array, width: int) -> tuple[int, int]:
    """Where the longest stretch begins at whose end the amplitude is still KEPT of what it was, and its length."""
    width = max(min(width, len(size)), 1)
    reached = sliding_window_view(np.pad(size, (0, width), mode="edge"), width + 1).max(axis=1)
    sums = np.concatenate([[0], np.cumsum(size)])
    means = (sums[width:] - sums[:-width]) / width
    best_later = np.maximum.accumulate(means[::-1])  # rising, from the end backwards
    ends = len(means) - 1 - np.searchsorted(best_later, KEPT * reached) + width - 1
    lengths = np.where(KEPT * reached <= best_later[-1], ends - np.arange(len(size)), 0)
    began = int(lengths.argmax())
    return began, max(int(lengths[began]), 0)


def _runs_away(size: Array) -> bool:
    early, middle, late = (float(np.median(part)) for part in np.array_split(size, 3))
    return late > GROWS * early and late - middle > FASTER * (middle - early) > 0


def _decay(size: Array, skipped: int) -> tuple[float, float]:
    """The fall of ln(amplitude) for each step, and how well a straight line fits it. Large amplitudes count most."""
    size = size[min(skipped // 2, max(len(size) - 4, 0)) :]
    if len(size) < 4:
        return 0.0, 0.0
    steps, logs = np.arange(len(size)), np.log(size)
    slope, offset = np.polyfit(steps, logs, 1, w=size)
    left = np.average((logs - slope * steps - offset) ** 2, weights=size**2)
    whole = np.average((logs - np.average(logs, weights=size**2)) ** 2, weights=size**2)
    return float(-slope), float(1 - left / whole) if whole else 0.0


def _onset(size: Array, first: int, last: int, usual: float, width: int) -> int | None:
    """A sudden start is where the envelope is half way up. A resonance builds slowly, and is traced back."""
    half = first + int(np.argmax(size[first:] >= usual / 2))
    # The grid's own swings may have reached that level earlier: take the crossing next to the one step that fits best.
    gained = np.cumsum(np.minimum(size[:last], usual) - usual / 2)
    half = max(half, min(int(gained.argmin()) + 1, last - 1))
    if not first and half <= width // 2:
        return None
    before = float(np.median(size[: first or half]))
    low = max(FOOT * usual, ABOVE_STIRRING * before)
    if low > HIGHEST_FOOT * usual or not len(below := np.flatnonzero(size[:half] < low)):
        return half
    climb = max(half - int(below[-1]) - 0.2 * width, 0)  # less what the smoothing takes
    return max(round(half - climb * 0.5 / (0.5 - low / usual) * 0.8), 0)


def _prominence(steps: Array, hertz: float, run: Run) -> Array:
    window = min(steps.shape[1], run.samples(max(30.0, 8 / hertz)))
    width = run.rate / window
    reach, at = max(FLOOR_BINS, round(min(SIDE_HZ, hertz) / width)), round(2 * hertz / width)
    ratios = []
    for one in steps:
        spectrum = np.median(spectrogram(one, window, max(window // 2, 1), 2), axis=0)[None]
        at = min(at, spectrum.shape[1] - 2)
        floor = floor_at(spectrum, np.zeros(1, dtype=int), np.array([at]), 2 * reach)[0]
        ratios.append(spectrum[0, max(at - 1, 0) : at + 2].max() / floor)
    return np.array(ratios)


def _steady_sine(phasors: Array) -> tuple[float, float]:
    """The turns for each step of the sine that best fits one signal's complex amplitude, and the scatter about it."""
    length = max(64 * len(phasors), 4096)
    fits = np.abs(np.fft.fft(phasors, length)) / len(phasors)
    scatter = np.sqrt(max(np.mean(np.abs(phasors) ** 2) / (fits.max() ** 2 or 1) - 1, 0))
    return float(np.fft.fftfreq(length)[fits.argmax()]), float(scatter)
