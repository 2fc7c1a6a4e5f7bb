"""The units and the reasons for silence that these criteria share."""

from gridwhy.analysis.criteria.table import (
    NO_CHANGE,
    NO_CURRENTS,
    NO_VOLTAGES,
    TOO_BRIEF,
    flag,
)
from gridwhy.analysis.view import View

LOAD, VOLTAGE = "× load", "pu"
PASSING = flag("comes and goes")
NO_SINE = 0.22  # second harmonic over fundamental: inrush has this much or more
EARTH_SHARE = 0.08  # 3I0 over the phase current's change: more than the CTs' errors give
UNVOUCHED = "Current goes to earth, and there is no U0 to vouch for it."


def no_phasors(view: View, currents: bool = False, voltages: bool = False) -> str:
    if currents and not view.has_currents:
        return NO_CURRENTS
    if voltages and not view.has_voltages:
        return NO_VOLTAGES
    if view.disturbance.edge is None or view.brief:
        return TOO_BRIEF if view.disturbance.edge else NO_CHANGE
    return "It builds up over many cycles." if view.gliding else ""
