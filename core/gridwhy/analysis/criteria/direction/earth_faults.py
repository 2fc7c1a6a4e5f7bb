"""The direction of an earth fault that only shifts the neutral."""

import math

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.direction.common import FORWARD, GRADES, NOT_SHIFTED, REVERSE
from gridwhy.analysis.criteria.table import (
    ANY,
    BEYOND_LOAD,
    NO_BEFORE,
    NO_CURRENTS,
    NO_RESIDUAL,
    NO_U0,
    Measured,
    criterion,
    flag,
    scale,
)
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import (
    AMPS,
    RESIDUAL,
    U0,
    degrees_between,
    likeness,
    ratio,
    rms,
    sequences,
)

CT_ERRORS = 0.05  # of the phases' change, that is left in the sum of three CTs
LOAD_RESIDUAL = 0.03  # of the load, that its own unbalance puts in the residual
LIKE_A_COIL = 25  # degrees by which I0 lags U0 at a feeder with a coil of its own: at least
LIKE_A_FAULT = 80  # and at most: beyond this, it is the faulted feeder of an isolated network
PHASE_CHANGES = 0.1  # of the load


def _no_residuals(view: View) -> str:
    if not (view.has_residual and view.has_u0):
        return NO_U0 if view.has_residual else NO_RESIDUAL
    if not view.disturbance.main.shifted:
        return NOT_SHIFTED
    least = thresholds.LEAST_RESIDUAL * view.load / 2
    if "I0" in view.bay.formed:  # the three CTs' errors are in their sum
        least += CT_ERRORS * max(view.peaks[AMPS])
    if view.blind:  # and the load's own residual can't be taken out
        least += LOAD_RESIDUAL * view.load
    noise = view.noise[RESIDUAL]
    size = max(view.peaks[RESIDUAL] - 3 * noise, abs(view.settled[RESIDUAL]) - 5 * noise / math.sqrt(view.waves.cycle))
    return "" if size > least else "The residual current hardly changes."


@criterion(
    "charge",
    "Charge against U0 in the first transient",
    "direction",
    "First transient",
    (scale("likeness of ∫i0 and u0", opposite=-0.75, none=-0.3, some=0.6, alike=0.92),),
    GRADES,
    ("opposite", {FORWARD: 0.85}),
    ("alike", {REVERSE: 0.8}),
)
def charge(view: View) -> Measured:
    """A healthy feeder is a capacitor, whose charge follows U0. The faulted one charges all the others, so at first its
    charge runs against U0, before any coil can answer."""
    if why := _no_residuals(view) or (NO_BEFORE if view.blind else ""):
        return why
    count = max(round(view.waves.cycle / 4 + view.waves.lag / 2), 3)
    amps, volts = view.changes[RESIDUAL, :count], view.changes[U0, :count]
    if rms(amps) < 2 * view.noise[RESIDUAL]:
        return "The first transient is lost in noise."
    return (likeness(amps.cumsum() - amps / 2, volts),)


@criterion(
    "energy",
    "Zero-sequence energy",
    "direction",
    "Residual power",
    (
        scale("∫u0·i0", "of the apparent energy", much_given=-0.3, given=-0.12, error=-0.04, slight=0.04, taken=0.12),
        flag("the current is a spike"),
    ),
    GRADES,
    ("much given", ANY, {FORWARD: 0.85}),
    ("given", "no", {FORWARD: 0.85}),
    ("taken", ANY, {REVERSE: 0.8}),
)
def energy(view: View) -> Measured:
    """Only the fault gives energy to the zero sequence. By the first crest of U0 it has charged the network and fed the
    neutral, and a healthy feeder has only taken. The margin is a CT's angle error of 2°, which is more in a spike."""
    if why := _no_residuals(view) or (NO_BEFORE if view.blind else ""):
        return why
    volts = view.changes[U0, : view.pulse + 1 if view.pulse else view.disturbance.first]
    count = int(np.abs(volts).argmax()) + 1
    return (likeness(volts[:count], view.changes[RESIDUAL, :count]), bool(view.pulse or view.spiky))


@criterion(
    "admittance",
    "Residual current against U0, once settled",
    "direction",
    "Residual power",
    (scale("lead of I0 on U0", "°", wrapped=-25, active=0, healthy=55, capacitive=91, doubtful=94, lossy=100),),
    GRADES,
    ("wrapped", {FORWARD: 0.88}),
    ("active", {REVERSE: 0.3}),
    ("healthy to capacitive", {REVERSE: 0.5}),
    ("lossy", {FORWARD: 0.85}),
)
def admittance(view: View) -> Measured:
    """A healthy feeder's I0 leads U0 by just under 90°. The faulted one's lags by 90° in an isolated network (sin φ),
    and holds the neutral's losses where there is a coil or a resistor (wattmetric). With few losses it can look
    healthy."""
    if why := _no_residuals(view):
        return why
    if view.brief or view.restrikes:
        return "The fault does not stay long enough to settle."
    lead = degrees_between(view.settled[RESIDUAL], view.settled[U0])
    if -LIKE_A_FAULT < lead < -LIKE_A_COIL:
        return "The feeder looks like a coil, as where compensation is distributed."
    return (lead + 360 if lead <= -LIKE_A_FAULT else max(lead, 0),)


@criterion(
    "odd-phase",
    "One phase unlike the other two",
    "direction",
    "Phase currents",
    (
        scale("ΔI2", "of ΔI0", alike=0.05, near=0.15, unlike=0.3),
        BEYOND_LOAD,
    ),
    GRADES,
    ("alike", ANY, {REVERSE: 0.5}),
    ("unlike", "fault", {FORWARD: 0.8}),
)
def odd_phase(view: View) -> Measured:
    """U0 drives the same charging current in each phase of a healthy feeder. Only the faulted feeder also carries the
    fault's current, in one phase. This needs no voltage, and no polarity."""
    if not view.has_currents or view.disturbance.edge is None:
        return NO_BEFORE if view.has_currents else NO_CURRENTS
    if not view.disturbance.main.shifted:
        return NOT_SHIFTED
    if view.brief or view.pulse or view.spiky:
        return "The fault's current is a pulse, and the network's ringing is mixed with it."
    zero, positive, negative = map(abs, sequences(view.delta[AMPS]))
    return ratio(negative, zero), ratio(min(positive, negative), view.explained)


@criterion(
    "no-residual",
    "No residual current, though U0 is high",
    "direction",
    "Residual power",
    (scale("peak of 3I0 at full U0", "× load", none=0.005, some=0.015),),
    GRADES,
    ("none", {REVERSE: 0.65}),
)
def no_residual(view: View) -> Measured:
    """The faulted feeder carries the whole network's earth current. A short overhead feeder that is healthy carries too
    little to have an angle."""
    if not (view.has_residual and view.loaded and view.shifted):
        return "It takes a loaded bay, a residual current and a shifted neutral."
    if max(view.peaks[AMPS]) > PHASE_CHANGES * view.load:
        return "A phase current changes, so the other feeders may have no capacitance to speak of."
    return (ratio(view.peaks[RESIDUAL], view.load * min(ratio(view.peaks[U0], view.nominal), 1)),)
