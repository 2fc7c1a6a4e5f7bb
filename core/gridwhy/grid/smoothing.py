"""Causal filters. Each starts as if the signal had always held its first value."""

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.compiled import kernel


def moving_mean(values: Array, window: int) -> Array:
    sums = np.cumsum(values - values[0])
    sums[window:] -= sums[:-window].copy()
    return sums / window + values[0]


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
