"""Bands (where in frequency a lane's energy lies) and tiles (where in frequency and time)."""

from functools import lru_cache

import numpy as np

from gridwhy.arrays import Array

LINEAR_BANDS = 24  # a quarter of the system frequency wide each, up to the 6th harmonic
GEOMETRIC_BANDS = 29
BANDS = LINEAR_BANDS + GEOMETRIC_BANDS
TILE_BANDS = 12
TILE_SLOTS = 16
FLOOR = 1e-8  # of the lane's power: below what any recorder resolves
TINY = 1e-30


def band_edges(cycle: float) -> Array:
    """The bands' edges in multiples of the system frequency, for a window of `cycle` samples a cycle."""
    linear = (np.arange(LINEAR_BANDS) - 0.5).clip(0) / 4
    return np.concatenate([linear, np.geomspace((LINEAR_BANDS - 0.5) / 4, cycle / 2, GEOMETRIC_BANDS + 1)])


def tile_centres(cycle: float) -> Array:
    """The middle of each tile band, in multiples of the system frequency: DC, the fundamental, then geometric."""
    return np.concatenate([[0.0, 1.0], np.geomspace(2.0, 0.4 * cycle, TILE_BANDS - 2)])


def bands_and_tiles(waves: Array, cycle: float) -> tuple[Array, Array]:
    """For one lane (channels x samples): each band's log10 share of the power followed by the log10 power,
    and the tiles' log10 shares of the power, bands x slots in the order of time."""
    samples = waves.shape[1]
    source, taper, length, filters, edges = _plan(samples, cycle)
    spectrum = np.fft.rfft(waves[:, source] * taper, length)
    power = float((waves**2).mean()) + TINY

    running = np.concatenate([[0.0], np.cumsum((spectrum.real**2 + spectrum.imag**2).sum(axis=0))])
    shares = np.diff(np.interp(edges, np.arange(running.size), running)) / (running[-1] + TINY)

    margin = (source.size - samples) // 2
    filtered = np.fft.irfft(spectrum.astype(np.complex64)[:, None] * filters, length)[..., margin : margin + samples]
    slots = np.linspace(0, samples, TILE_SLOTS + 1).round().astype(int)
    tiles = np.add.reduceat((filtered.astype(float) ** 2).mean(axis=0), slots[:-1], axis=1) / np.diff(slots)
    return np.log10(np.append(shares + FLOOR, power)), np.log10(tiles / power + FLOOR)


@lru_cache(maxsize=8)
def _plan(samples: int, cycle: float) -> tuple[Array, Array, int, Array, Array]:
    """The window is continued by a fading copy of its first and last cycle, so a steady wave has no edge to ring."""
    margin = round(cycle)
    source = np.concatenate([np.arange(margin), np.arange(samples), np.arange(samples - margin, samples)])
    fade = np.sin(np.linspace(0, np.pi / 2, margin, endpoint=False)) ** 2
    taper = np.concatenate([fade, np.ones(samples), fade[::-1]])
    length = 256 * -(-source.size // 256)
    orders = np.fft.rfftfreq(length) * cycle
    centres = tile_centres(cycle)
    # Zero-phase filters whose squares sum to one, so the tiles share out the power without moving it in time.
    filters = np.sin(np.pi / 2 * np.array([np.interp(orders, centres, own) for own in np.eye(TILE_BANDS)]))
    edges = band_edges(cycle) * length / cycle + 0.5
    edges[0], edges[-1] = 0.0, orders.size
    return source, taper, length, filters.astype(np.float32), edges
