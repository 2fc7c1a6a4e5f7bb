"""A window as each source sees it: one vector of features for each view."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.features.physical import Measure, measures
from gridwhy.lines.features.window import Framing, Window
from gridwhy.lines.recipes import Recipe


@dataclass(frozen=True, eq=False)
class Features:
    views: dict[str, Array]  # NaN where the record lacks a lane
    measures: dict[str, Measure]
    tiles: Array  # lanes x bands x slots, in the order of time: log10 energy


def features(window: Window, framing: Framing, recipe: Recipe, ids: Sequence[str] = ()) -> Features:
    """`ids` are the physical measures that a model reads; left empty, all that the window gives."""
    found = measures(window)
    wanted = [found.get(id_) for id_ in ids or found]
    views, tiles = recipe.spectra.views(window, framing)
    views["measures"] = np.array([measure.value if measure else np.nan for measure in wanted])
    views["physical"] = np.array([measure.feature if measure else np.nan for measure in wanted])
    return Features(views, found, tiles)


def widths(framing: Framing, recipe: Recipe, measured: int) -> dict[str, int]:
    """The length of each view."""
    return recipe.spectra.widths(framing) | {"measures": measured, "physical": measured}
