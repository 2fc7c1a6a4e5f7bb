"""A window as each source sees it: one vector of features for each view."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.features import paper, spectral
from gridwhy.lines.features.physical import Measure, measures
from gridwhy.lines.features.window import Framing, Window
from gridwhy.lines.model.settings import Method

View: TypeAlias = Literal["spectrum", "tiles", "statistics", "physical", "measures"]
"""`measures` are in engineering units, and `physical` is the same with logarithms taken where they span decades."""


@dataclass(frozen=True, eq=False)
class Features:
    views: dict[str, Array]  # NaN where the record lacks a lane
    measures: dict[str, Measure]
    tiles: Array  # lanes x bands x slots, in the order of time: log10 energy


def features(window: Window, framing: Framing, method: Method, names: Sequence[str] = ()) -> Features:
    """`names` are the physical measures that a model reads; left empty, all that the window gives."""
    found = measures(window)
    wanted = [found.get(name) for name in names or found]
    views, tiles = _paper_views(window, framing) if method == "paper" else _best_views(window, framing)
    views["measures"] = np.array([measure.value if measure else np.nan for measure in wanted])
    views["physical"] = np.array([measure.feature if measure else np.nan for measure in wanted])
    return Features(views, found, tiles)


def widths(framing: Framing, method: Method, measured: int) -> dict[str, int]:
    """The length of each view."""
    if method == "paper":
        tiles = paper.PACKET_BANDS * paper.PACKET_SLOTS + len(paper.TEXTURES)
        own = {"spectrum": framing.samples // 2 + 1, "tiles": tiles, "statistics": len(paper.TIME_STATISTICS)}
    else:
        lanes = len(framing.lanes)
        own = {"spectrum": lanes * (spectral.BANDS + 1), "tiles": lanes * spectral.TILE_BANDS * spectral.TILE_SLOTS}
    return own | {"measures": measured, "physical": measured}


def _paper_views(window: Window, framing: Framing) -> tuple[dict[str, Array], Array]:
    wave = window.waves[framing.lanes[0]][0]
    packets = paper.packet_energies(wave)
    # A short record has coarser bins than the model's.
    spectrum = np.interp(np.fft.rfftfreq(framing.samples), np.fft.rfftfreq(wave.size), paper.fft_amplitudes(wave))
    tiles = np.append(packets, paper.textures(paper.co_occurrence(wave)))
    return {"spectrum": spectrum, "tiles": tiles, "statistics": paper.time_statistics(wave)}, packets[None]


def _best_views(window: Window, framing: Framing) -> tuple[dict[str, Array], Array]:
    bands = np.full((len(framing.lanes), spectral.BANDS + 1), np.nan)
    tiles = np.full((len(framing.lanes), spectral.TILE_BANDS, spectral.TILE_SLOTS), np.nan)
    for row, lane in enumerate(framing.lanes):
        if lane in window.waves:
            bands[row], tiles[row] = spectral.bands_and_tiles(window.waves[lane], window.cycle)
    # Sorted over time, the tiles say how much of the record is disturbed, whenever that happens to be.
    return {"spectrum": bands.ravel(), "tiles": np.sort(tiles).ravel()}, tiles
