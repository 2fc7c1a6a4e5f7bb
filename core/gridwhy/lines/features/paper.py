"""The paper's features of one wave: time statistics, FFT amplitudes, wavelet packets and co-occurrence."""

import numpy as np

from gridwhy.arrays import Array

TIME_STATISTICS = ("maximum", "minimum", "range", "variance", "RMS", "kurtosis")
TEXTURES = ("contrast", "dissimilarity", "homogeneity", "energy", "entropy", "correlation")
PACKET_LEVEL = 5
PACKET_BANDS = 2**PACKET_LEVEL
PACKET_SLOTS = 8
LEVELS = 200
TINY = 1e-30


def time_statistics(wave: Array) -> Array:
    """Equations 1 to 6. The variance divides by N − 1; the kurtosis divides by N, and is not the excess."""
    squares = (wave - wave.mean()) ** 2
    kurtosis = (squares**2).mean() / (squares.mean() ** 2 + TINY)
    return np.array([wave.max(), wave.min(), np.ptp(wave), wave.var(ddof=1), np.sqrt((wave**2).mean()), kurtosis])


def fft_amplitudes(wave: Array) -> Array:
    """Equation 7, scaled so that a sine reads as its peak. Bin k lies at k / duration hertz."""
    amplitudes = 2 * np.abs(np.fft.rfft(wave)) / wave.size
    amplitudes[0] /= 2
    if wave.size % 2 == 0:
        amplitudes[-1] /= 2
    return amplitudes


def packet_energies(wave: Array) -> Array:
    """The log10 energy of the db4 wavelet packets: 32 equal bands, lowest first, by 8 slots of time."""
    import pywt

    nodes = np.pad(wave, (0, -wave.size % PACKET_BANDS), mode="edge")[None]
    for _ in range(PACKET_LEVEL):
        halves = np.stack(pywt.dwt(nodes, "db4", mode="periodization"), axis=1)
        halves[1::2] = halves[1::2, ::-1]  # decimation mirrors the spectrum of every other band
        nodes = halves.reshape(2 * len(nodes), -1)
    # Repeating each coefficient once for every slot lets any number of them be shared out equally.
    shared = np.repeat(nodes**2, PACKET_SLOTS, axis=1).reshape(PACKET_BANDS, PACKET_SLOTS, -1)
    energies = shared.sum(axis=2) / PACKET_SLOTS
    return np.log10(energies + 1e-12 * energies.sum() + TINY)


def co_occurrence(wave: Array) -> Array:
    """How often a sample at one of 200 levels (the row) is followed by one at another. The counts sum to N − 1."""
    levels = np.minimum(np.floor(LEVELS / 2 * (wave / (np.abs(wave).max() or 1.0) + 1)), LEVELS - 1).astype(int)
    return np.bincount(levels[:-1] * LEVELS + levels[1:], minlength=LEVELS**2).reshape(LEVELS, LEVELS)


def textures(counts: Array) -> Array:
    """Haralick's summaries of a co-occurrence matrix, in the order of TEXTURES."""
    rows, columns = np.nonzero(counts)
    share = counts[rows, columns] / counts.sum()
    step = rows - columns
    down, across = rows - share @ rows, columns - share @ columns
    correlation = share @ (down * across) / np.sqrt((share @ down**2) * (share @ across**2) + TINY)
    spread = [share @ step**2, share @ np.abs(step), share @ (1 / (1 + step**2))]
    return np.array([*spread, share @ share, -share @ np.log2(share), correlation])
