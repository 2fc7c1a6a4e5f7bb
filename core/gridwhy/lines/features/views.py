"""A window as each source sees it: one vector of features for each view."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.features import shapes
from gridwhy.lines.features.course import Course, course
from gridwhy.lines.features.physical import RETIRED, Measure, measures
from gridwhy.lines.features.window import Framing, Window
from gridwhy.lines.recipes import Recipe


@dataclass(frozen=True, eq=False)
class Features:
    views: dict[str, Array]  # NaN where the record lacks a lane
    measures: dict[str, Measure]
    tiles: Array  # lanes x bands x slots, in the order of time: log10 energy
    course: Course


def features(window: Window, framing: Framing, recipe: Recipe, ids: Sequence[str] = ()) -> Features:
    """`ids` are the physical measures that a model reads; left empty, all that the window gives."""
    event = course(window)
    found = measures(window, event, retired=any(id_.startswith(RETIRED) for id_ in ids))
    wanted = [found.get(id_) for id_ in ids or found]
    views, tiles = recipe.spectra.views(window, framing)
    views["measures"] = np.array([measure.value if measure else np.nan for measure in wanted])
    views["physical"] = np.array([measure.feature if measure else np.nan for measure in wanted])
    if any(one.view == "shapes" for one in recipe.sources):
        views["shapes"] = shapes.shapes(window, framing).astype(np.float16)
    return Features(views, found, tiles, event)


def widths(framing: Framing, recipe: Recipe, measured: int) -> dict[str, int]:
    """The length of each view."""
    own = {"measures": measured, "physical": measured, "finding": 1}
    return recipe.spectra.widths(framing) | own | {"shapes": len(framing.lanes) * len(shapes.SERIES) * shapes.BLOCK}
