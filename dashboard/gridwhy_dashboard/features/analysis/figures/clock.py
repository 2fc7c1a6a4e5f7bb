"""The time axis of an analysis. As in its sentence, times count from the fault's onset, where there is one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridwhy.analysis import Analysis
from gridwhy.arrays import Array
from gridwhy_dashboard.ui.figure import axis

_BEFORE, _AFTER, _MOST = 3, 4, 30  # cycles shown about a fault, and the most that still read as waves


@dataclass(frozen=True)
class Clock:
    analysis: Analysis

    @property
    def onset(self) -> float | None:
        return self.analysis.fault.onset if self.analysis.fault else None

    def ms(self, seconds: float) -> float:
        return round(1000 * (seconds - (self.onset or 0.0)), 3)

    def all_ms(self, seconds: Array) -> Array:
        return np.round(1000 * (seconds - (self.onset or 0.0)), 3)

    def axis(self, **settings: Any) -> dict[str, Any]:
        origin = "the first sample" if self.onset is None else "the fault's onset"
        return axis(f"Time from {origin} (ms)", exponentformat="none", **settings)

    @property
    def whole(self) -> tuple[float, float]:
        times = self.analysis.bays.times
        return float(times[0]), float(times[-1])

    @property
    def near(self) -> tuple[float, float]:
        """The seconds about the first fault or change; the whole record, if that is hardly longer."""
        analysis, (first, last) = self.analysis, self.whole
        cycle, fault = 1 / analysis.bays.frequency, analysis.fault
        start = next((moment.time for moment in analysis.moments), first) if fault is None else fault.onset or first
        end = start + 8 * cycle
        if fault and (fault.cleared or fault.strikes):
            end = min(max(fault.cleared or 0.0, *fault.strikes, start), start + 2 * _MOST * cycle)
        start, end = max(start - _BEFORE * cycle, first), min(end + _AFTER * cycle, last)
        return self.whole if last - first < max(1.3 * (end - start), _MOST * cycle) else (start, end)

    def samples(self, start: float, end: float) -> slice:
        return slice(*self.analysis.bays.times.searchsorted([start, end + 1e-9]))
