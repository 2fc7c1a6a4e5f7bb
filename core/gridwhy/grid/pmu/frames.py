"""One steady axis of frames for columns whose frames were dropped, repeated or sent out of order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array, spans
from gridwhy.errors import GridwhyError

BRIDGED_S = 0.25  # a network loses a few frames now and then; a quarter of the fastest swing hides no event
SLOWEST_RATE = 4.0  # frames a second; below it, machines' swings of up to 2 Hz alias
_OFF_BEAT = 0.3  # of a frame: time stamps are rounded, but by less than this


@dataclass(frozen=True)
class Frames:
    first: float  # seconds
    rate: float
    count: int

    @property
    def time(self) -> Array:
        return np.arange(self.count) / self.rate

    def places(self, seconds: Array) -> Array:
        return np.rint((seconds - self.first) * self.rate).astype(np.intp)

    def spread(self, places: Array, values: Array) -> Array:
        """NaN where a frame is missing. Of a frame that came twice, a reading is kept before a blank."""
        out = np.full(self.count, np.nan, dtype=values.dtype)
        known = ~np.isnan(values)
        if known.all():
            out[places] = values
        else:
            out[places[known]] = values[known]
        return out


def find_frames(name: str, times: Sequence[Array], columns: int) -> Frames:
    """The axis of the fastest of these columns of time, from the first frame of any to the last."""
    rate = max(_rate(name, seconds) for seconds in times)
    first, last = min(seconds.min() for seconds in times), max(seconds.max() for seconds in times)
    if rate < SLOWEST_RATE:
        raise GridwhyError(
            f"{name}: it has {rate:.3g} frame{'s' * (rate != 1)} a second, too few to show a machine's swings. "
            "Export 10 or more, with time in seconds or as a clock time."
        )
    count = round((last - first) * rate) + 1
    if count > 10 * max(map(len, times)):
        raise GridwhyError(
            f"{name}: its frames are spread over {last - first:,.0f} s, with most of that time missing. "
            "Give one recording at a time, and check for a wrong time stamp."
        )
    limits.SAMPLES.check(count * columns, name)
    return Frames(float(first), rate, count)


def _rate(name: str, seconds: Array) -> float:
    distinct = np.unique(seconds)
    if len(distinct) < 3 or len(seconds) > 3 * len(distinct):
        raise GridwhyError(
            f"{name}: its time stamps don't tell its frames apart. Export them with fractions of a second."
        )
    steps = np.diff(distinct)
    usual = np.median(steps)
    rate = float(1 / steps[np.abs(steps - usual) < 0.5 * usual + 1e-9].mean()) if usual in steps else float(1 / usual)
    for candidate in (float(round(rate)), rate):
        beats = np.exp(2j * np.pi * (distinct - distinct[0]) * candidate)
        if candidate and np.quantile(np.abs(np.angle(beats / beats.mean())), 0.95) < 2 * np.pi * _OFF_BEAT:
            return candidate
    raise GridwhyError(f"{name}: its frames don't come at a steady rate. Export raw frames, without compression.")


def bridge(values: Array, longest: int, *, wraps: bool = False) -> Array:
    """Fill stretches of up to `longest` missing frames by straight lines, in place. Angles go the short way round."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    gaps = spans(missing)
    gaps = gaps[(gaps[:, 1] - gaps[:, 0] <= longest) & (gaps[:, 1] - gaps[:, 0] < len(values))]
    lengths = gaps[:, 1] - gaps[:, 0]
    before = values[np.where(gaps[:, 0] > 0, gaps[:, 0] - 1, gaps[:, 1])]
    after = values[np.where(gaps[:, 1] < len(values), gaps[:, 1], gaps[:, 0] - 1)]
    rise = wrapped(after - before) if wraps else after - before
    for step in range(lengths.max(initial=0)):
        open_ = lengths > step
        values[gaps[open_, 0] + step] = (before + rise * (step + 1) / (lengths + 1))[open_]
    return values


def wrapped(angle: Array) -> Array:
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))


def unwrapped(angle: Array) -> Array:
    """In double precision, and across missing readings."""
    out = angle.astype(float)
    known = slice(None) if not np.isnan(out).any() else ~np.isnan(out)
    kept = out[known]
    kept[1:] -= 2 * np.pi * np.cumsum(np.rint(np.diff(kept) / (2 * np.pi)))
    out[known] = kept
    return out
