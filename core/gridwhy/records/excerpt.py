"""What is read of a very long record: its ends, its trigger and every change, with as much around them as fits."""

import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.files.waveforms import Waveforms

# Samples × channels, for each of which an analysis takes some 40 bytes: a record that is read whole, and an excerpt.
WHOLE_VALUES, MOST_VALUES = 10_000_000, 3_000_000
_FEWEST_CHANNELS = 6  # an analysis of fewer takes as much for each sample
_BLOCK = 10  # cycles: the record is kept or left out in blocks of this length
_MARGIN = 2  # blocks kept on each side of a change, at the least
_FEWEST_BLOCKS = 10 * (2 * _MARGIN + 1)  # kept however many channels there are
_SAMPLES_AT_ONCE = 1 << 16
# A change counts if it passes all three: times the channel's usual change from cycle to cycle; a share of its peak,
# as much as a frequency 0.1 Hz off gives; and a share of the largest usual peak in its unit, for an unused input.
_OVER_NOISE, _OF_OWN_PEAK, _OF_LARGEST_PEAK = 3.0, 0.0125, 0.001
_TINY = 1e-30


@dataclass(frozen=True)
class Excerpt:
    spans: tuple[slice, ...]  # of the record's samples
    left_out: float = 0.0  # seconds
    strongest: int = 0  # a sample at the largest change, where anything is left out
    doubts: tuple[str, ...] = ()

    def of(self, values: Array) -> Array:
        """The spans of one channel, or of the times, end to end."""
        return np.concatenate([values[span] for span in self.spans])


_known: dict[tuple[object, ...], Excerpt] = {}  # for as long as the samples live: each view of a record asks again


def excerpt(record: Waveforms, usable: Sequence[slice]) -> Excerpt:
    """Of the `usable` spans: all of them, unless they hold too many values."""
    if sum(span.stop - span.start for span in usable) * len(record.channels) <= WHOLE_VALUES:
        return Excerpt(tuple(usable))
    key = (id(record.analog), id(record.times), record.frequency, record.trigger)
    if key not in _known:
        _known[key] = _choose(record, usable)
        for array in (record.analog, record.times):
            weakref.finalize(array, _known.pop, key, None)
    return _known[key]


def _choose(record: Waveforms, usable: Sequence[slice]) -> Excerpt:
    times = record.times
    scanned = [_scan(record, span, piece) for span in usable for piece in _pieces(span)]
    firsts, changes, peaks = (np.concatenate(parts, axis=-1) for parts in zip(*scanned, strict=True))
    sizes = np.diff(firsts, append=usable[-1].stop)
    room = max(int(MOST_VALUES / max(len(record.channels), _FEWEST_CHANNELS) / np.median(sizes)), _FEWEST_BLOCKS)

    strengths = _strengths(record, changes, peaks)
    strongest = int(firsts[strengths.argmax()])
    trigger = int(np.searchsorted(times[firsts], record.trigger or times[0], side="right")) - 1
    strengths[[0, max(trigger, 0), -1]] = np.inf
    centres = np.flatnonzero(strengths > 1)
    crowded = int((_distances(centres, firsts.size) <= _MARGIN).sum()) > room
    if crowded:
        centres = np.sort(np.argsort(-strengths, kind="stable")[: room // (2 * _MARGIN + 1)])
    distances = _distances(centres, firsts.size)
    kept = spans(distances < np.append(np.sort(distances), np.inf)[min(room, firsts.size)])

    edges = np.append(firsts, usable[-1].stop)[kept].tolist()
    parts = [slice(max(start, span.start), min(stop, span.stop)) for start, stop in edges for span in usable]
    parts = [part for part in parts if part.stop > part.start and _seconds(times, [part]) * record.frequency >= 1]
    doubt = "The record is very long and changes too often to be read whole. Export the part that holds the event."
    return Excerpt(tuple(parts), _seconds(times, usable) - _seconds(times, parts), strongest, (doubt,) * crowded)


def _pieces(span: slice) -> list[slice]:
    """The span in even pieces that are scanned at once."""
    count = math.ceil((span.stop - span.start) / _SAMPLES_AT_ONCE)
    edges = np.linspace(span.start, span.stop, count + 1).astype(int).tolist()
    return list(map(slice, edges, edges[1:]))


def _scan(record: Waveforms, span: slice, piece: slice) -> tuple[Array, Array, Array]:
    """Each block's first sample, and by channel its largest change from the cycle before, and its peak."""
    cycle = (piece.stop - piece.start - 1) / _seconds(record.times, [piece]) / record.frequency
    whole, angle = math.ceil(cycle - 1e-9), 2 * math.pi / cycle
    # Along the sine through two samples, which is exact with no whole number of them in a cycle.
    lower, upper = (math.sin(share * angle) / math.sin(angle) for share in (1 - whole + cycle, whole - cycle))
    firsts = np.arange(0, piece.stop - piece.start, _BLOCK * whole)
    start = min(max(piece.start, span.start + whole), piece.stop)
    changes, peaks = np.empty((2, len(record.channels), firsts.size), np.float32)
    change = np.zeros(piece.stop - piece.start)
    for row, wave in enumerate(record.analog):
        before = wave[start - whole : piece.stop - whole + 1]
        change[start - piece.start :] = np.abs(wave[start : piece.stop] - lower * before[:-1] - upper * before[1:])
        changes[row], peaks[row] = np.fmax.reduceat(change, firsts), np.fmax.reduceat(np.abs(wave[piece]), firsts)
    return piece.start + firsts, np.nan_to_num(changes), np.nan_to_num(peaks)


def _strengths(record: Waveforms, changes: Array, peaks: Array) -> Array:
    """Of each block; above 1 where it changes. Each channel's highest and lowest block count too, for a slow drift."""
    usual, units = np.median(peaks, axis=1), np.array([channel.unit for channel in record.channels])
    strengths = np.zeros(changes.shape[1])
    for row, unit in enumerate(units):
        least = max(_OVER_NOISE * np.median(changes[row]), _OF_LARGEST_PEAK * usual[units == unit].max(), _TINY)
        floor = np.maximum(_OF_OWN_PEAK * np.maximum(peaks[row], usual[row]), least)
        own = changes[row].astype(float)
        for block in (peaks[row].argmin(), peaks[row].argmax()):
            own[block] = max(own[block], abs(peaks[row, block] - usual[row]))
        np.maximum(strengths, own / floor, out=strengths)
    return strengths


def _distances(centres: Array, count: int) -> Array:
    """From each block to the nearest of these, among which are the first and the last."""
    blocks = np.arange(count)
    after = np.searchsorted(centres, blocks)
    return np.minimum(centres[after] - blocks, np.abs(blocks - centres[after - 1]))


def _seconds(times: Array, parts: Sequence[slice]) -> float:
    return float(sum(times[part.stop - 1] - times[part.start] for part in parts))
