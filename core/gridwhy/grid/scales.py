"""A run's signals in the units that people read: MW, Hz and degrees, wherever the run's own units allow."""

from dataclasses import dataclass

import numpy as np

from gridwhy.files.units import find_unit
from gridwhy.grid.dynamics import BASE_MVA
from gridwhy.grid.runs import SIMULATED_UNITS, Run
from gridwhy.grid.simulation import GENERATORS
from gridwhy.words import significant

UNKNOWN_UNIT = "power units"
OF_OUTPUT = "% of its output"
OPENING_S = 5.0  # a place's output is that of the run's first seconds, before a later fault can change it
STEADY_SHARE = 0.25  # of its highest: a power that stays above this is an output, and no deviation about zero
_MOST_SAMPLES = 2000


@dataclass(frozen=True)
class Scale:
    factor: float  # times a logged value
    unit: str

    def said(self, value: float, digits: int = 3) -> str:
        return f"{significant(value * self.factor, digits)}{' ' * (self.unit[0] != '%')}{self.unit}"

    @property
    def reactive(self) -> "Scale":
        return Scale(self.factor, "MVAr" if self.unit == "MW" else f"{self.unit} (reactive)")


def power_scale(run: Run, unit: str, place: str | None = None) -> Scale:
    """MW, if the unit is known. If not, a share of that place's own output; and failing that, as logged."""
    if run.simulated and unit == SIMULATED_UNITS["power"] and set(run.names) <= set(GENERATORS):
        return Scale(BASE_MVA, "MW")
    if (known := find_unit(unit)) and known.quantity == "power":
        return Scale(known.scale / 1e6, "MW")
    output = _output(run, place) if place else None
    return Scale(100 / output, OF_OUTPUT) if output else Scale(1, unit or UNKNOWN_UNIT)


def _output(run: Run, place: str) -> float | None:
    power = next(point.power for point in run.points if point.name == place)
    opening, whole = power[: run.samples(OPENING_S)], power[:: 1 + len(power) // _MOST_SAMPLES]
    if not (np.isfinite(opening).any() and np.isfinite(whole).any()):
        return None
    low, high = sorted(np.nanpercentile(whole, [5, 95]), key=abs)
    return abs(float(np.nanmedian(opening))) if low * high > STEADY_SHARE * high**2 else None


def motion_scale(run: Run, signal: str) -> Scale:
    """For "angle" or "speed". A speed in pu becomes a percentage, since the run doesn't say if 1 is 50 or 60 Hz."""
    unit = run.units.get(signal, "")
    known = {"rad": Scale(180 / np.pi, "°"), "rad/s": Scale(0.5 / np.pi, "Hz"), "pu": Scale(100, "% of rated")}
    return known.get(unit.casefold(), Scale(1, unit or "as logged"))
