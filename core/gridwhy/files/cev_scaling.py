"""What a SEL event report doesn't say of itself: whether its samples are filtered, and how they are scaled."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gridwhy.arrays import Array

_RAW_FROM = 16  # samples a cycle; slower reports are the filtered ones
_SCALE_TOLERANCE = 1.15  # under the fourth root of 2, so that no ratio fits both scales


def is_rms_scaled(
    currents: Mapping[str, Array], stated: Mapping[str, float], marked: int | None, per_cycle: int
) -> bool | None:
    """Whether a wave's peak is its RMS value, by the largest RMS current in the summary; None if that can't tell.

    The relay measured that current over the cycle that ends at the marked row.
    """
    phase = max(stated, key=lambda key: stated[key], default=None)
    if per_cycle < _RAW_FROM or phase is None or not stated[phase] or currents[phase].size < per_cycle:
        return None
    turns = np.exp(2j * np.pi * np.arange(per_cycle) / per_cycle)
    peaks = np.abs(np.convolve(np.nan_to_num(currents[phase]), turns, "valid")) * 2 / per_cycle
    ratio = (peaks.max() if marked is None else peaks[max(marked - per_cycle + 1, 0)]) / stated[phase]
    fitting = (scaled for scaled, peak in ((True, 1.0), (False, math.sqrt(2))) if _is_near(ratio, peak))
    return next(fitting, None)


def is_filtered(currents: Sequence[Array], per_cycle: int) -> bool:
    """Whether the currents have passed a one-cycle filter, which spreads every change over a cycle.

    A sine's next sample follows from its last two. A raw current misses that by up to sin(step) of its peak where it
    starts or stops, and by step² under a full offset; a filtered one by 2/N of the former at most.
    """
    waves = np.nan_to_num(np.array(currents))
    if per_cycle < _RAW_FROM or waves.size == 0 or waves.shape[1] < 3:
        return per_cycle < _RAW_FROM
    step = 2 * math.pi / per_cycle
    miss = np.abs(waves[:, 2:] + waves[:, :-2] - 2 * math.cos(step) * waves[:, 1:-1]).max()
    rounding = 2.0 if (waves == waves.round()).all() else 0.2
    return bool(miss - rounding < 3 / per_cycle * math.sin(step) * np.abs(waves).max())


def _is_near(ratio: float, wanted: float) -> bool:
    return wanted / _SCALE_TOLERANCE < ratio < wanted * _SCALE_TOLERANCE
