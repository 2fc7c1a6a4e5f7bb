"""Filters, and a signal's usual figures. A causal filter starts as if the signal had always held its first value."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridwhy.arrays import Array, spans
from gridwhy.compiled import kernel

NO_READING = 1e20  # loggers write numbers past this where they have none
STEP_SAMPLES = 20_000  # enough to take a typical step from
LEVEL_SAMPLES = 2_000


def moving_mean(values: Array, window: int) -> Array:
    sums = np.cumsum(values - values[0])
    sums[window:] -= sums[:-window].copy()
    return sums / window + values[0]


def moving_median(values: Array, reach: int) -> Array:
    """Of this many samples to each side, mirrored at the ends."""
    windows = sliding_window_view(np.pad(values, reach, mode="reflect"), 2 * reach + 1)
    return np.sort(windows)[:, reach].copy()


def highest(values: Array, before: int, after: int) -> Array:
    """The largest value from this many samples before each to this many after."""
    most, covered, window = np.pad(values, (before, after), mode="edge"), 1, before + after + 1
    while covered < window:
        shift = min(covered, window - covered)
        most, covered = np.maximum(most[:-shift], most[shift:]), covered + shift
    return most


def low_pass(values: Array, kept: float) -> Array:
    """First-order lag: each output is `kept` of the last output, and the rest of the new input."""
    out = np.array(values, dtype=float)
    _lag(out, kept)
    return out


@kernel
def _lag(values: Array, kept: float) -> None:
    for i in range(1, len(values)):
        values[i] += kept * (values[i - 1] - values[i])


def linger(flags: Array, samples: int) -> Array:
    """Keep each true flag up for this many samples more."""
    counts = np.cumsum(flags)
    counts[samples + 1 :] -= counts[: -samples - 1].copy()
    return counts > 0


def sustained(flags: Array, samples: int) -> Array:
    """Only the stretches of true flags that last longer than this many samples."""
    kept = np.zeros(len(flags), dtype=bool)
    stretches = spans(flags)
    for first, last in stretches[stretches[:, 1] - stretches[:, 0] > samples]:
        kept[first:last] = True
    return kept


def level(values: Array, quantile: float = 0.5) -> float:
    """The median of the readings, or another quantile; 0 if there are none."""
    some = values[:: 1 + len(values) // LEVEL_SAMPLES]
    some = np.sort(some[np.abs(some) < NO_READING])
    return float(some[round(quantile * (len(some) - 1))]) if len(some) else 0.0


def ordinary_step(values: Array) -> float:
    """A large, but ordinary, change from one sample to the next."""
    stride = 1 + len(values) // STEP_SAMPLES
    return float(np.quantile(np.nan_to_num(np.abs(values[1::stride] - values[:-1:stride])), 0.98))


def noise(values: Array) -> float:
    """A sensor's white noise (sd), from its third differences, which smooth motion hardly enters."""
    if len(values) < 4:
        return 0.0
    sizes = np.abs(np.diff(values, 3))[:: 1 + len(values) // STEP_SAMPLES]
    # Nine in ten normal values lie within 1.645 sd, and a third difference has 20 times the variance.
    return float(np.quantile(np.nan_to_num(sizes), 0.9) / (1.645 * np.sqrt(20)))
