"""How often each of many small shapes appears in a window: MiniRocket's kernels (Dempster, Schmidt and Webb, 2021).

A kernel has nine evenly spaced taps, three of +2 and six of −1. MiniRocket draws the levels that a kernel's output is
held against from the training records. Here they are fixed shares of the signal, so a record is transformed once for
all folds, and polarity makes no difference.
"""

from functools import lru_cache
from itertools import combinations

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel
from gridwhy.lines.features.course import NOTICEABLE
from gridwhy.lines.features.window import Framing, Window

TAPS = 9
KERNELS = 14  # at each spacing; the 84 are taken in turn
SPACINGS = 6
LEVELS = 4  # each twice the one before
LOWEST, LOWEST_OF_WAVE = 0.25, 1 / 32
OUTLINE_POINTS = 8  # a cycle
OUTLINES = ("size", "departure from the first cycle", "change from the cycle before")
SERIES = ("wave", *OUTLINES)
BLOCK = SPACINGS * KERNELS * 2 * LEVELS  # the features of one series of one lane

_PLUS = np.array(list(combinations(range(TAPS), 3))).reshape(KERNELS, SPACINGS, 3).swapaxes(0, 1).copy()


def shapes(window: Window, framing: Framing) -> Array:
    """Lanes x series x BLOCK, flattened: the root of the share of the time that each level is passed."""
    found = np.full((len(framing.lanes), len(SERIES), BLOCK), np.nan, np.float32)
    step = max(1, round(framing.cycle / OUTLINE_POINTS))
    for row, lane in enumerate(framing.lanes):
        if (waves := window.waves.get(lane)) is not None:
            size = 1.0 if window.units[lane] == "pu" else float(np.abs(waves).max()) or 1.0
            wave, outlines = _series(np.ascontiguousarray(waves), 1 / size, window.cycle, step)
            outlines[1] /= max(outlines[1].max(), NOTICEABLE**0.5)  # so a small step looks like a large one
            _count(wave, _spacings(framing.samples), _PLUS, True, found[row, :1])
            _count(outlines, _spacings(framing.samples // step), _PLUS, False, found[row, 1:])
    return found.ravel()


@lru_cache(maxsize=16)
def _spacings(samples: int) -> Array:
    """From neighbouring samples to taps that span most of the series."""
    return np.geomspace(1, max(samples / (TAPS + 1), 1), SPACINGS).round().astype(np.int64)


@kernel
def _series(waves: Array, scale: float, cycle: float, step: int) -> tuple[Array, Array]:
    """The lane as one wave, and its outlines: the roots of half-cycle amplitudes, after an eighth-cycle's smoothing."""
    channels, samples = waves.shape
    wave, points = np.zeros((1, samples), np.float32), samples // step
    running, powers = np.zeros(samples + 1), np.zeros((3, points))
    for channel in range(channels):
        for at in range(samples):
            value = waves[channel, at] * scale
            running[at + 1] = running[at] + value
            wave[0, at] += value if channels == 1 else 2 * value * value / channels
        for point in range(points):
            now = point * step
            own = (running[now + step] - running[now]) / step
            powers[0, point] += own * own
            for row in (1, 2):
                then = now % cycle if row == 1 or now < cycle else now - cycle
                at = min(int(then), samples - step - 1)
                early, late = running[at + step] - running[at], running[at + step + 1] - running[at + 1]
                powers[row, point] += (own - (early + (then - at) * (late - early)) / step) ** 2
    if channels > 1:
        for at in range(samples):
            wave[0, at] = np.sqrt(wave[0, at])
    half = OUTLINE_POINTS // 2
    outlines = np.zeros((3, points - half + 1), np.float32)
    for row in range(3):
        for point in range(points - half + 1):
            total = 0.0
            for at in range(point, point + half):
                total += powers[row, at]
            outlines[row, point] = np.sqrt(np.sqrt(2 * total / (half * channels)))
    return wave, outlines


@kernel
def _count(series: Array, spacings: Array, plus: Array, unsigned: bool, found: Array) -> None:
    """A wave's levels are unsigned and go twice as far; an outline's rises and falls are counted apart."""
    samples = series.shape[1]
    margin = TAPS // 2 * spacings[-1]
    padded, sums = np.empty(samples + 2 * margin, np.float32), np.empty(samples, np.float32)
    output, three = np.empty(samples, np.float32), np.float32(3)
    for row in range(len(series)):
        for at in range(padded.size):
            padded[at] = series[row, min(max(at - margin, 0), samples - 1)]
        column = 0
        for number in range(SPACINGS):
            spacing = spacings[number]
            first = margin - TAPS // 2 * spacing
            for at in range(samples):
                sums[at] = 0
            for tap in range(TAPS):
                shifted = padded[first + tap * spacing :]
                for at in range(samples):
                    sums[at] += shifted[at]
            for taps in plus[number]:
                a, b = padded[first + taps[0] * spacing :], padded[first + taps[1] * spacing :]
                c = padded[first + taps[2] * spacing :]
                for at in range(samples):
                    output[at] = three * (a[at] + b[at] + c[at]) - sums[at]
                for octave in range(LEVELS):
                    level = np.float32((LOWEST_OF_WAVE if unsigned else LOWEST) * 2**octave)
                    one = other = np.float32(0)
                    if unsigned:
                        high = np.float32(level * 2**LEVELS)
                        for at in range(samples):
                            one += np.float32(abs(output[at]) > level)
                            other += np.float32(abs(output[at]) > high)
                    else:
                        for at in range(samples):
                            one += np.float32(output[at] > level)
                            other += np.float32(output[at] < -level)
                    found[row, column], found[row, column + 1] = np.sqrt(one / samples), np.sqrt(other / samples)
                    column += 2
