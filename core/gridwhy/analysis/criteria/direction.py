"""Which way, at each bay? In a record of several bays the same readings choose the faulted one."""

import cmath
import math

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.table import (
    ANY,
    BEYOND_LOAD,
    NO_BEFORE,
    NO_CURRENTS,
    NO_RESIDUAL,
    NO_U0,
    NO_VOLTAGES,
    TOO_BRIEF,
    Measured,
    criterion,
    flag,
    scale,
)
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import (
    AMPS,
    CURRENTS,
    FEWEST_SAMPLES,
    IDLE,
    RESIDUAL,
    U0,
    VOLTS,
    degrees_between,
    likeness,
    ratio,
    rms,
    sequences,
)

FORWARD, REVERSE = GRADES = ("forward", "reverse")
_SOURCE = cmath.exp(1j * math.radians(55))  # between a cable network's impedance angle and a transformer's
_ANGLE = scale("angle off the source's", "°", ahead=60, across=90, behind=115)
_ANSWER = scale("the currents' answer", "ΔI / ΔV", load=1.3, fault=2.5)
_SIZE = scale("voltage change", "pu", noise=0.002, clear=0.008)
_SEQUENCE_RULES = (("ahead", "fault", "clear", {FORWARD: 0.88}), ("behind", ANY, "clear", {REVERSE: 0.88}))
_NOT_SHIFTED = "It is a short circuit, and more than the neutral moves."
SEQUENCE_SHOWS = 0.2  # negative over positive sequence: with less, the other sequences are too small to read
RESISTIVE = 65  # degrees: the negative-sequence impedance of a load has less
EARTH_CURRENT = 0.05  # ΔI0 over the largest phase's change, in a short circuit to earth
EARTH_VOLTAGE = 0.18  # ΔU0 over ΔV2, in the same
READABLE_I0 = 0.1  # of the load
READABLE_VOLTAGE = 0.03  # of what it was: with less left, its angle means nothing
CT_ERRORS = 0.05  # of the phases' change, that is left in the sum of three CTs
LOAD_RESIDUAL = 0.03  # of the load, that its own unbalance puts in the residual
LIKE_A_COIL = 25  # degrees by which I0 lags U0 at a feeder with a coil of its own: at least
LIKE_A_FAULT = 80  # and at most: beyond this, it is the faulted feeder of an isolated network
PHASE_CHANGES = 0.1  # of the load
CARRIES_THE_FAULT = 0.7  # of the largest bay's change
READABLE_CHANGE = 0.5  # of the least residual change: a smaller change in a sequence current has no angle


def _no_impedance(view: View) -> str:
    if not (view.has_currents and view.has_voltages):
        return NO_VOLTAGES if view.has_currents else NO_CURRENTS
    if view.brief or view.disturbance.main.shifted:
        return TOO_BRIEF if view.brief else "Only the neutral moves."
    return "" if view.loaded or view.flowing else "The bay carries no current."


def _impedance(view: View, sequence: int) -> tuple[float, ...] | str:
    volts, amps = view.volts[sequence], view.amps[sequence]
    if abs(amps) < READABLE_CHANGE * thresholds.LEAST_RESIDUAL * view.load:
        return "The current hardly changes."
    size = ratio(abs(volts), view.nominal)
    answer = ratio(abs(amps), view.load * size)
    if sequence:
        size -= view.mismatch * ratio(abs(view.volts[0]), view.nominal)
    return abs(degrees_between(-volts, amps * _SOURCE)), answer, size


@criterion(
    "positive-impedance",
    "Angle of ΔV1 / ΔI1",
    "direction",
    "Phasors",
    (_ANGLE, _ANSWER, _SIZE),
    GRADES,
    *_SEQUENCE_RULES,
)
def positive_impedance(view: View) -> Measured:
    """For a fault ahead, −ΔV / ΔI is the source behind the relay; for one behind, it is minus the line and load ahead.
    An unloaded cable looks like a source, so forward also needs more current than load would draw."""
    return _no_impedance(view) or (NO_BEFORE if view.blind else _impedance(view, 1))


@criterion(
    "negative-impedance",
    "Angle of ΔV2 / ΔI2",
    "direction",
    "Phasors",
    (_ANGLE, _ANSWER, _SIZE, flag("it is plainly resistive")),
    GRADES,
    ("ahead", "fault", "clear", ANY, {FORWARD: 0.88}),
    ("ahead", "load", "clear", "yes", {FORWARD: 0.7}),
    ("behind", ANY, "clear", ANY, {REVERSE: 0.88}),
)
def negative_impedance(view: View) -> Measured:
    """The same in the negative sequence, which only the fault drives, so swings don't disturb it. At an end with no
    source, the load behind the relay shows as a resistance, which no cable ahead could."""
    if why := _no_impedance(view):
        return why
    if abs(view.volts[2]) < SEQUENCE_SHOWS * abs(view.volts[1]) and view.unbalance < SEQUENCE_SHOWS:
        return "The fault is balanced."
    found = _impedance(view, 2)
    return found if isinstance(found, str) else (*found, abs(degrees_between(-view.volts[2], view.amps[2])) < RESISTIVE)


@criterion(
    "zero-impedance", "Angle of ΔU0 / ΔI0", "direction", "Phasors", (_ANGLE, _ANSWER, _SIZE), GRADES, *_SEQUENCE_RULES
)
def zero_impedance(view: View) -> Measured:
    """The same in the zero sequence of an earthed network. It serves at a weak end, where a transformer's neutral is
    the only source."""
    if why := _no_impedance(view):
        return why
    if abs(view.amps[0]) < EARTH_CURRENT * view.step or abs(view.volts[0]) < EARTH_VOLTAGE * abs(view.volts[2]):
        return "It is no short circuit to earth."
    if view.neutral_moves or abs(view.amps[0]) < READABLE_I0 * view.load or view.unbalance < SEQUENCE_SHOWS:
        return "The residual current is too small."
    return _impedance(view, 0)


@criterion(
    "seen-impedance",
    "Angle of V1 / I1, with no cycle before",
    "direction",
    "Phasors",
    (_ANGLE, scale("current", "× its least", load=1.5, fault=3)),
    GRADES,
    ("ahead", "fault", {FORWARD: 0.8}),
    ("behind", "fault", {REVERSE: 0.8}),
)
def seen_impedance(view: View) -> Measured:
    """A three-phase fault ahead draws a current that lags what is left of the voltage, by the line's angle."""
    if why := _no_impedance(view):
        return why
    if not view.blind or view.unbalance > thresholds.BALANCED or max(view.retained) < READABLE_VOLTAGE:
        return "It is for a balanced fault that has no healthy cycle before it, and some voltage left."
    volts, amps = (sequences(view.during[rows])[1] for rows in (VOLTS, AMPS))
    return abs(degrees_between(volts, amps * _SOURCE)), ratio(abs(amps), view.least)


@criterion(
    "own-breaker",
    "This bay's breaker ends it",
    "direction",
    "Protection",
    (
        scale("current left", "of the load", none=0.05, some=0.2),
        scale("voltage left", "pu", dead=0.3, live=0.6),
        flag("its relay trips"),
    ),
    GRADES,
    ("none", "live", ANY, {FORWARD: 0.6}),
    ("none", "dead", "yes", {FORWARD: 0.6}),
)
def own_breaker(view: View) -> Measured:
    """Protection opens the faulted line's breaker. If the fault's current stops here and the load with it, the fault
    was probably ahead, unless the bus was cleared."""
    waves, end = view.waves, view.course.end if view is view.disturbance.main else None
    if end is None or not (view.course.fed and view.has_voltages) or end + 2 * waves.window > view.disturbance.horizon:
        return "This bay is not seen to feed the fault and then stop."
    after = waves.sizes[view.rows, min(waves.after(end + 1.5 * waves.window + waves.lag), len(waves.ends) - 1)].tolist()
    start, stop = waves.time(view.disturbance.onset), waves.time(end)
    trips = any(start <= time <= stop for each in view.bay.contacts if each.kind == "trip" for time in each.rises)
    return ratio(min(after[AMPS]), max(view.load, IDLE * view.step)), ratio(max(after[VOLTS]), view.nominal), trips


@criterion(
    "first-half-cycle",
    "Voltage against current in the first half cycle",
    "direction",
    "First transient",
    (scale("likeness of Δv and the drop of Δi", opposite=-0.6, none=-0.2, some=0.2, alike=0.6), _ANSWER, _SIZE),
    GRADES,
    ("opposite", "fault", "clear", {FORWARD: 0.8}),
    ("alike", ANY, "clear", {REVERSE: 0.8}),
)
def first_half_cycle(view: View) -> Measured:
    """A fault ahead draws current and pulls the voltage down; one behind pulls both down. The waveforms show this
    before a phasor can, and before a CT saturates."""
    if not (view.has_currents and view.has_voltages) or view.blind:
        return NO_CURRENTS if not view.has_currents else NO_BEFORE if view.has_voltages else NO_VOLTAGES
    if view.shifted or view.waves.cycle < FEWEST_SAMPLES:
        return "Only the neutral moves." if view.shifted else "The samples are too far apart."
    if not (view.loaded or view.flowing or view.pulse):
        return "The bay carries no current."
    count = round(view.waves.cycle / 2 + view.waves.lag / 2)
    amps, volts = view.changes[AMPS, :count], view.changes[VOLTS, :count]
    amps, volts = amps - amps.sum(axis=0) / 3, volts - volts.sum(axis=0) / 3
    turn = 2 * math.pi / view.waves.cycle
    drop = _SOURCE.imag * amps + _SOURCE.real * turn * (amps.cumsum(axis=1) - amps / 2)
    size = ratio(rms(volts), view.nominal)
    return likeness(volts.cumsum(axis=1) - volts / 2, drop), ratio(rms(amps), view.load * size), size / 2


def _no_residuals(view: View) -> str:
    if not (view.has_residual and view.has_u0):
        return NO_U0 if view.has_residual else NO_RESIDUAL
    if not view.disturbance.main.shifted:
        return _NOT_SHIFTED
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
        return _NOT_SHIFTED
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


@criterion(
    "largest-current",
    "The largest change in current",
    "bay",
    "Comparison of bays",
    (
        scale("over the next bay's", "×", alike=1.15, larger=1.6),
        scale("of the largest of all", "", small=0.2, large=0.5),
        BEYOND_LOAD,
    ),
    GRADES,
    ("larger", "large", "fault", {FORWARD: 0.85}),
)
def largest_current(view: View) -> Measured:
    """Every source feeds the faulted line, so it carries more than any other. Bays that feed the bus are left out."""
    event = view.disturbance
    if event.main.shifted and not event.main.course.fed:
        return "An earth fault's current is too small here: a long healthy feeder may carry more."
    if view in event.behind:
        return "This bay feeds the fault."
    rivals = [other.weight for other in event.views if other is not view and other not in event.behind]
    strength = ratio(max(view.peaks[CURRENTS]), 2 * view.explained)
    return ratio(view.weight, max(rivals, default=0)), ratio(view.weight, event.main.weight), strength


@criterion(
    "past-the-incomer",
    "The same current in two bays",
    "bay",
    "Comparison of bays",
    (
        scale("difference from the other's change", "of its own", same=0.2, other=0.35),
        scale("the other's load", "× its own", alike=1.15, larger=1.5),
    ),
    GRADES,
    ("same", "larger", {FORWARD: 0.85}),
)
def past_the_incomer(view: View) -> Measured:
    """An incomer passes a feeder's fault current too, and if its CTs look into the bus it also has the fault ahead. It
    is the one that carried the other feeders' load as well."""
    event = view.disturbance
    rivals = [other for other in event.views if other is not view and other not in event.behind]
    if not rivals or view in event.behind or view.weight < CARRIES_THE_FAULT * event.main.weight or not view.course.fed:
        return "It is not one of two bays that carry the fault's current."
    rival = max(rivals, key=lambda other: other.weight)
    own, other = (each.changes[AMPS, : event.first] for each in (view, rival))
    return ratio(rms(own - other), rms(own)), ratio(rival.load, view.load)


@criterion(
    "against-the-others",
    "First transient against the other feeders'",
    "bay",
    "First transient",
    (
        scale("likeness to the others", opposite=-0.75, none=-0.4),
        scale("size", "of the largest other", small=0.7, large=1),
    ),
    GRADES,
    ("opposite", "large", {FORWARD: 0.85}),
)
def against_the_others(view: View) -> Measured:
    """The charging currents of all the healthy feeders return through the faulted one, so its first transient is the
    largest, and opposite to each of theirs. It takes three feeders to tell which is the odd one."""
    event = view.disturbance
    others = [other for other in event.views if other is not view and other.has_residual]
    if len(others) < 2 or not view.has_residual or event.edge is None:
        return "It takes the residual currents of three feeders."
    if event.main.has_u0 and not event.main.shifted:
        return _NOT_SHIFTED
    likenesses, sizes = event.transients
    own, rest = event.views.index(view), [event.views.index(other) for other in others]
    return float(np.mean(likenesses[own, rest])), ratio(float(sizes[own]), float(sizes[rest].max()))
