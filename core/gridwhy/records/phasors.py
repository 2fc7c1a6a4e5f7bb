"""What a protection engineer measures on a waveform: RMS, phasors, harmonics and sequence components."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.records.sampling import FEWEST_PER_CYCLE, too_slow

HIGHEST_HARMONIC = 25
_TURN = np.exp(2j * np.pi / 3)
FORTESCUE = np.array([[1, 1, 1], [1, _TURN, _TURN**2], [1, _TURN**2, _TURN]]) / 3


@dataclass(frozen=True, eq=False)
class Cycle:
    """One cycle of some channels, as harmonics."""

    harmonics: Array  # (channels, orders) complex RMS phasors; order 0 is the mean. Angles are of a cosine at time 0.
    rms: Array  # (channels,)

    @property
    def phasors(self) -> Array:
        return self.harmonics[:, 1]

    @property
    def distortion(self) -> Array:
        """Total harmonic distortion, as a share of the fundamental; NaN where there is none."""
        fundamental = np.abs(self.phasors)
        rest = np.linalg.norm(self.harmonics[:, 2:], axis=1)
        return rest / np.where(fundamental > 1e-9 * self.rms, fundamental, np.nan)


def check_sampling(frequency: float, rate: float) -> None:
    """Refuse, with the reason, where a cycle can't be measured."""
    if not frequency:
        raise GridwhyError("The record states no system frequency.")
    if rate < 0.95 * FEWEST_PER_CYCLE * frequency:
        raise GridwhyError("The samples are too far apart to show a waveform.")


def cycle_ending(at: float, times: Array, waves: Array, frequency: float, skews: Array | float = 0.0) -> Cycle:
    """Fit harmonics to the cycle that ends at `at`. Unlike a DFT, this needs no whole number of samples in a cycle."""
    check_sampling(frequency, np.inf)
    end = int(np.searchsorted(times, at + 1e-9, side="right"))
    start = int(np.searchsorted(times, times[max(end - 1, 0)] - 1 / frequency + 1e-9))
    if start == 0:
        raise GridwhyError("There is less than one cycle before the cursor.")
    window = times[start:end]
    rate = 1 / np.diff(times[start - 1 : end]).max()
    check_sampling(frequency, rate)
    orders = np.arange(1, min(HIGHEST_HARMONIC, int((rate / frequency - 0.99) / 2)) + 1)
    angles = 2 * np.pi * frequency * np.outer(window, orders)
    basis = np.column_stack([np.ones(window.size), np.cos(angles), -np.sin(angles)])
    fitted = waves[:, start:end] @ np.linalg.pinv(basis).T  # a gap spoils its own channel only
    phasors = (fitted[:, 1 : 1 + orders.size] + 1j * fitted[:, 1 + orders.size :]) / np.sqrt(2)
    phasors *= np.exp(-2j * np.pi * frequency * np.outer(skews, orders))
    harmonics = np.column_stack([fitted[:, 0], phasors])
    beyond = ((waves[:, start:end] - fitted @ basis.T) ** 2).mean(axis=1)
    return Cycle(harmonics, np.sqrt((np.abs(harmonics) ** 2).sum(axis=1) + beyond))


def sequence_components(phasors: Array) -> Array:
    """The zero, positive and negative sequence of the phasors of phases A, B and C."""
    return FORTESCUE @ phasors


def sliding_rms(times: Array, wave: Array, frequency: float) -> Array:
    """True RMS over the cycle that ends at each sample; NaN in the first cycle, and for a cycle after a gap
    or a stretch that is sampled too slowly to show a waveform.
    """
    earlier = times - 1 / frequency

    def mean_over_cycle(values: Array) -> Array:
        area = np.append(0, np.cumsum(np.diff(times) * (values[1:] + values[:-1]) / 2))
        return (area - np.interp(earlier, times, area)) * frequency

    gaps = np.isnan(wave)
    rms = np.sqrt(np.maximum(mean_over_cycle(np.where(gaps, 0, wave) ** 2), 0))
    if gaps.any():
        rms[mean_over_cycle(gaps.astype(float)) > 1e-9] = np.nan
    slow = np.append(0, np.cumsum(too_slow(times, frequency)))
    rms[slow > slow[np.maximum(np.searchsorted(times, earlier + 1e-9) - 1, 0)]] = np.nan
    rms[earlier < times[0] - 1e-9] = np.nan
    return rms
