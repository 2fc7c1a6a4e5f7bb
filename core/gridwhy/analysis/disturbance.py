"""One disturbance in a record, as all of its bays share it."""

import math
from functools import cached_property

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import (
    RESIDUAL,
    Edge,
    Waves,
)
from gridwhy.arrays import Array

FIRST_TRANSIENT = 0.4  # cycles that are left out before the fault's phasors are taken


class Disturbance:
    """What follows one edge, up to the next. Without an edge, it is the state in which the record begins."""

    def __init__(self, waves: Waves, edge: Edge | None, limit: int, window_end: int | None = None) -> None:
        self.waves, self.edge = waves, edge
        self.onset = edge.onset if edge else waves.start
        self.stop = waves.stretch(self.onset).stop
        self.horizon = waves.count if waves.found.excerpt.left_out else self.stop  # it is followed over steady parts
        self.limit = min(limit, self.stop)
        self._window_end = window_end
        self.before: Array = waves.phasors([edge.reference])[:, 0] if edge else np.zeros(len(waves.values), complex)
        # What earlier questions have settled, for the criteria of later ones.
        self.earthing = ""
        self.ahead: list[View] = []  # the bays that have the fault in front of them
        self.behind: list[View] = []
        self.views = [View(self, index) for index in range(len(waves.rows))]

    @cached_property
    def changes(self) -> Array:
        """Every row's first two cycles, less what it would have been."""
        waves = self.waves
        stop = min(self.onset + round(2 * waves.cycle + waves.lag), self.stop)
        if self.edge is None:
            return waves.values[:, self.onset : stop]
        return waves.change(np.arange(len(waves.values)), self.edge.reference, self.onset, stop)

    @cached_property
    def first(self) -> int:
        """The samples in its first cycle, or up to the next edge."""
        return max(min(round(self.waves.cycle + self.waves.lag / 2), self.limit - self.onset), 1)

    @cached_property
    def main(self) -> View:
        """The bay in which the most changes."""
        return max(self.views, key=lambda view: view.weight) if len(self.views) > 1 else self.views[0]

    @cached_property
    def window_end(self) -> int:
        """Past the first transient if it can be, and before the first pole opens."""
        if self._window_end is not None:
            return self._window_end
        waves, end = self.waves, self.main.course.end
        whole = self.onset + waves.window
        latest = min(self.limit, math.inf if end is None else end - thresholds.POLE_SPREAD * waves.cycle)
        return round(min(max(min(whole + FIRST_TRANSIENT * waves.cycle + waves.lag, latest), whole), self.stop))

    @cached_property
    def during(self) -> Array:
        return self.waves.phasors([self.window_end])[:, 0]

    @cached_property
    def transients(self) -> tuple[Array, Array]:
        """The bays' residual currents in the first quarter cycle: each one's likeness to each other, and their
        sizes."""
        count = max(round(self.waves.cycle / 4), 3)
        amps = self.changes[[view.rows[RESIDUAL] for view in self.views], :count].cumsum(axis=1)
        products = amps @ amps.T
        sizes = np.sqrt(products.diagonal())
        return products / np.maximum(np.outer(sizes, sizes), 1e-300), sizes
