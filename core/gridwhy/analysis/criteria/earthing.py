"""How is the network earthed? Only a fault from one phase to earth shows it."""

import numpy as np

from gridwhy.analysis.criteria.table import ANY, NO_U0, Measured, criterion, scale
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import RESIDUAL, U0, degrees_between, ratio

SOLID, RESISTOR, ISOLATED, COMPENSATED = GRADES = ("solid", "resistor", "isolated", "compensated")
AFTERMATH = 1.4  # windows after the fault's end, at which the neutral is read
AFTERMATH_NEEDED = 1.5  # windows that the record must go on for


@criterion(
    "earthing-voltages",
    "U0 against the change between phases",
    "earthing",
    "Voltages",
    (scale("change between phases", "ΔV2 / ΔU0", small=0.2, large=0.33),),
    GRADES,
    ("large", {SOLID: 0.85}),
)
def earthing_voltages(view: View) -> Measured:
    """The ratio is Z1 / Z0. A network is effectively earthed when Z0 is at most three times Z1."""
    if not (view.has_voltages and view.has_u0):
        return NO_U0
    return (view.line_share - view.mismatch,)


@criterion(
    "earthing-admittance",
    "The faulted feeder's I0 against U0",
    "earthing",
    "Residual power",
    (
        scale("lead of −I0 on U0", "°", coil=-50, lagging=-25, active=30, leading=60, capacitive=80),
        scale("3I0 at full U0", "× load", small=0.6, large=1.5),
    ),
    GRADES,
    ("coil", "small", {COMPENSATED: 0.8}),
    ("lagging to active", "small", {COMPENSATED: 0.6}),
    ("lagging to active", "large", {RESISTOR: 0.8}),
    ("leading", "large", {RESISTOR: 0.4}),
    ("capacitive", ANY, {ISOLATED: 0.8}),
)
def earthing_admittance(view: View) -> Measured:
    """The faulted feeder's residual current feeds the rest of the network and the neutral. That is capacitive with
    nothing on the neutral, in phase and large with a resistor, and lagging or small with a coil."""
    if not (view.shifted and view.has_residual and view in view.disturbance.ahead):
        return "It needs the faulted feeder's residual current, and a shifted neutral."
    if view.brief or view.restrikes:
        return "The fault does not stay long enough to settle."
    amps, volts = view.settled[RESIDUAL], view.settled[U0]
    return degrees_between(-amps, volts), ratio(abs(amps) * view.nominal, abs(volts) * view.load)


@criterion(
    "earthing-aftermath",
    "U0 after the fault goes out",
    "earthing",
    "Aftermath",
    (
        scale("U0 that rings on", "of its peak", none=0.15, much=0.35),
        scale("U0 that stays as a charge", "of its peak", none=0.15, much=0.35),
    ),
    GRADES,
    ("much", "none", {COMPENSATED: 0.8}),
    ("none", "much", {ISOLATED: 0.7}),
    ("none", "none", {RESISTOR: 0.8}),
)
def earthing_aftermath(view: View) -> Measured:
    """A coil and the network's capacitance ring on near the system's frequency. With nothing on the neutral the charge
    stays. A resistor drains it within a cycle."""
    waves, end = view.waves, view.course.end
    if (
        not view.shifted
        or end is None
        or end + AFTERMATH_NEEDED * waves.window > view.disturbance.horizon
        or view.blind
    ):
        return "The record does not show the neutral after the fault."
    stop = round(end + AFTERMATH * waves.window)
    cycle = round(waves.cycle)
    after = waves.values[view.rows[U0], stop - cycle : min(stop + 3 * cycle, view.disturbance.horizon)]
    charges = after[: after.size // cycle * cycle].reshape(-1, cycle).mean(axis=1)
    peak = max(view.shift * view.nominal, view.peaks[U0])
    ringing = abs(waves.phasors([stop])[view.rows[U0], 0] - view.before[U0])
    return ratio(ringing, peak), ratio(float(np.abs(charges).max()), peak)
