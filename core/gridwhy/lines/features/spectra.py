"""The two ways in which a window becomes a spectrum for the SVM and tiles for the DBN."""

from typing import Protocol

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.features import paper, spectral
from gridwhy.lines.features.window import Framing, Window


class Spectra(Protocol):
    def views(self, window: Window, framing: Framing) -> tuple[dict[str, Array], Array]:
        """The views, and the tiles (lanes x bands x slots) in the order of time."""

    def widths(self, framing: Framing) -> dict[str, int]: ...

    def orders(self, framing: Framing) -> Array:
        """The frequency of each feature of the spectrum, in multiples of the system's; NaN for one that has none."""

    def tile_orders(self, framing: Framing) -> Array:
        """The middle of each band of tiles, likewise."""

    def in_time(self, parts: Array, tiles: Array) -> Array:
        """Values that belong to the tiles as the DBN reads them, put in the order of time."""


class Packets:
    """The paper's: FFT amplitudes, wavelet packets and time statistics, of one signal."""

    def views(self, window: Window, framing: Framing) -> tuple[dict[str, Array], Array]:
        wave = window.waves[framing.lanes[0]][0]
        packets = paper.packet_energies(wave)
        # A short record has coarser bins than the model's.
        spectrum = np.interp(np.fft.rfftfreq(framing.samples), np.fft.rfftfreq(wave.size), paper.fft_amplitudes(wave))
        tiles = np.append(packets, paper.textures(paper.co_occurrence(wave)))
        return {"spectrum": spectrum, "tiles": tiles, "statistics": paper.time_statistics(wave)}, packets[None]

    def widths(self, framing: Framing) -> dict[str, int]:
        tiles = paper.PACKET_BANDS * paper.PACKET_SLOTS + len(paper.TEXTURES)
        return {"spectrum": framing.samples // 2 + 1, "tiles": tiles, "statistics": len(paper.TIME_STATISTICS)}

    def orders(self, framing: Framing) -> Array:
        return np.fft.rfftfreq(framing.samples) * framing.cycle

    def tile_orders(self, framing: Framing) -> Array:
        return (np.arange(paper.PACKET_BANDS) + 0.5) / paper.PACKET_BANDS * framing.cycle / 2

    def in_time(self, parts: Array, tiles: Array) -> Array:
        return parts


class Bands:
    """Band energies and tiles, of every lane."""

    def views(self, window: Window, framing: Framing) -> tuple[dict[str, Array], Array]:
        bands = np.full((len(framing.lanes), spectral.BANDS + 1), np.nan)
        tiles = np.full((len(framing.lanes), spectral.TILE_BANDS, spectral.TILE_SLOTS), np.nan)
        for row, lane in enumerate(framing.lanes):
            if lane in window.waves:
                bands[row], tiles[row] = spectral.bands_and_tiles(window.waves[lane], window.cycle)
        # Sorted over time, the tiles say how much of the record is disturbed, whenever that happens to be.
        return {"spectrum": bands.ravel(), "tiles": np.sort(tiles).ravel()}, tiles

    def widths(self, framing: Framing) -> dict[str, int]:
        lanes = len(framing.lanes)
        return {"spectrum": lanes * (spectral.BANDS + 1), "tiles": lanes * spectral.TILE_BANDS * spectral.TILE_SLOTS}

    def orders(self, framing: Framing) -> Array:
        edges = spectral.band_edges(framing.cycle)
        return np.tile([*(edges[:-1] + edges[1:]) / 2, np.nan], len(framing.lanes))

    def tile_orders(self, framing: Framing) -> Array:
        return spectral.tile_centres(framing.cycle)

    def in_time(self, parts: Array, tiles: Array) -> Array:
        return np.take_along_axis(parts, tiles.argsort().argsort(), axis=-1)
