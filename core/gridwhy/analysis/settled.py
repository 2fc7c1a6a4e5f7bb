"""A fault's settled cycles: after its first transient, and before any pole opens or it becomes another fault."""

from collections.abc import Callable, Sequence

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.disturbance import Disturbance
from gridwhy.analysis.trace import Phasors
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, VOLTS, Edge, sequences

_MOST_WINDOWS = 16
FULL_CURRENT = 0.7  # of the highest: the cycles that give the fault's phasors
SHIFTED_CYCLES = 10  # that are read of an earth fault that only shifts the neutral


class Settled:
    def __init__(self, view: View, end: float | None) -> None:
        waves, event = view.waves, view.disturbance
        last = event.stop if end is None else end - thresholds.POLE_SPREAD * waves.cycle
        if view.shifted:
            last = min(last, event.onset + SHIFTED_CYCLES * waves.cycle)
        length = max(last - event.window_end, 0)
        count = min(int(4 * length / waves.cycle) + 1, _MOST_WINDOWS)
        self.view = view
        self.ends = (event.window_end + np.arange(count) * length / max(count - 1, 1)).astype(np.int64)
        self.cycles = waves.phasors(self.ends)[view.rows].T  # (windows, rows)

    def evolution(
        self, kind: str | None, edges: Sequence[Edge], type_of: Callable[[View], str | None]
    ) -> tuple[tuple[float, str], ...]:
        """When it becomes another type, and which. The cycles from then on are dropped."""
        view, count = self.view, len(self.ends)
        waves, event = view.waves, view.disturbance
        if event.edge is None or kind is None or view.shifted or count < 3:
            return ()
        rows = AMPS if view.course.fed or not view.has_voltages else VOLTS
        shapes = [_shape(changes) for changes in (self.cycles[:, rows] - view.before[rows]).tolist()]
        moved = [max(abs(now - then) for now, then in zip(shape, shapes[0], strict=True)) for shape in shapes]
        for at in (count // 2, count - 1):
            if moved[at] <= thresholds.EVOLVED:
                continue
            later = Disturbance(waves, event.edge, event.stop, int(self.ends[at]))
            if (other := type_of(later.views[event.views.index(view)])) and other != kind:
                first = next(place for place, far in enumerate(moved) if far > thresholds.EVOLVED / 2)
                seen = int(self.ends[first])
                earliest = max(int(self.ends[first - 1]) - waves.window, event.onset)
                turn = next((edge.onset for edge in edges if earliest < edge.onset <= seen), seen - waves.step)
                kept = max(int(self.ends.searchsorted(turn, "right")), 1)
                self.ends, self.cycles = self.ends[:kept], self.cycles[:kept]
                return ((waves.time(turn), other),)
        return ()

    def phasors(self) -> Phasors:
        """Those at full current: a high resistance may flash over, or an infeed be lost."""
        view = self.view
        sizes = np.abs(self.cycles[:, AMPS]).max(axis=1)
        full = sizes >= FULL_CURRENT * sizes.max()
        order = ["ABC".index(letter) for letter in view.bay.phases]
        during, before = self.cycles[full], np.array(view.before)
        return Phasors(
            view.waves.times[self.ends[full] - 1],
            during[:, VOLTS][:, order] if view.has_voltages else None,
            during[:, AMPS][:, order] if view.has_currents else None,
            before[VOLTS][order] if view.has_voltages and not view.blind else None,
            before[AMPS][order] if view.has_currents and view.disturbance.edge else None,
            view.bay.phases,
        )


def _shape(changes: list[complex]) -> tuple[complex, float]:
    zero, positive, negative = sequences(changes)
    return (negative / positive, min(3 * abs(zero / positive), 1)) if positive else (0j, 0.0)
