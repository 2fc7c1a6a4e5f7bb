"""Small operations on evenly sampled waves. Time is the last axis, and `cycle` is in samples."""

from typing import NamedTuple

import numpy as np

from gridwhy.arrays import Array, spans

ABOVE_NOISE = 3  # times the usual sharpness, that a burst reaches
WEAKEST_BURST = 0.08  # of the strongest


class Bursts(NamedTuple):
    """Bursts of high frequency: an arc gives one each time it strikes."""

    envelope: Array
    noise: float
    starts: Array
    ends: Array


def rms(values: Array) -> float:
    return float(np.sqrt(np.vdot(values, values) / values.size))


def moving_mean(values: Array, length: float) -> Array:
    """The mean of every stretch of `length` samples, along the last axis."""
    count = int(np.clip(round(length), 1, values.shape[-1]))
    running = np.cumsum(values, axis=-1)
    sums = running[..., count - 1 :].copy()
    sums[..., 1:] -= running[..., :-count]
    return sums / count


def moving_rms(values: Array, length: float) -> Array:
    return np.sqrt(moving_mean(values**2, length).clip(0))


def sliding_phasors(waves: Array, cycle: float) -> Array:
    """The fundamental's peak and angle over a sliding cycle."""
    return 2 * moving_mean(waves * np.exp(-2j * np.pi / cycle * np.arange(waves.shape[-1])), cycle)


def delayed(waves: Array, delay: float) -> tuple[Array, Array]:
    """The waves from `delay` samples on, and what they were that long before."""
    whole, part = int(delay), delay % 1
    count = waves.shape[-1] - whole - 1
    return waves[..., whole + 1 :], (1 - part) * waves[..., 1 : count + 1] + part * waves[..., :count]


def sharpness(waves: Array, cycle: float) -> Array:
    """The size of what is faster than the fundamental, over a sliding eighth of a cycle."""
    step = max(1, round(cycle / 64))
    smooth = moving_mean(waves, step)
    # This second difference is zero for a sine at the system frequency, whatever its size.
    middle = 2 * np.cos(2 * np.pi * step / cycle) * smooth[:, step:-step]
    sharp = smooth[:, 2 * step :] - middle + smooth[:, : -2 * step]
    return np.sqrt(moving_mean((sharp**2).sum(axis=0), cycle / 8).clip(0))


def find_bursts(waves: Array, cycle: float) -> Bursts:
    envelope = sharpness(waves, cycle)
    noise = float(np.median(envelope))
    return Bursts(envelope, noise, *spans(envelope > max(ABOVE_NOISE * noise, WEAKEST_BURST * envelope.max())).T)
