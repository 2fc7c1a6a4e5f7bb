"""The direction of a short circuit, from the voltage that its current costs."""

import cmath
import math

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.direction.common import FORWARD, GRADES, REVERSE
from gridwhy.analysis.criteria.table import (
    ANY,
    NO_BEFORE,
    NO_CURRENTS,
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
    FEWEST_SAMPLES,
    IDLE,
    VOLTS,
    degrees_between,
    likeness,
    ratio,
    rms,
    sequences,
)

_SOURCE = cmath.exp(1j * math.radians(55))  # between a cable network's impedance angle and a transformer's
_ANGLE = scale("angle off the source's", "°", ahead=60, across=90, behind=115)
_ANSWER = scale("the currents' answer", "ΔI / ΔV", load=1.3, fault=2.5)
_SIZE = scale("voltage change", "pu", noise=0.002, clear=0.008)
_SEQUENCE_RULES = (("ahead", "fault", "clear", {FORWARD: 0.88}), ("behind", ANY, "clear", {REVERSE: 0.88}))
SEQUENCE_SHOWS = 0.2  # negative over positive sequence: with less, the other sequences are too small to read
RESISTIVE = 65  # degrees: the negative-sequence impedance of a load has less
EARTH_CURRENT = 0.05  # ΔI0 over the largest phase's change, in a short circuit to earth
EARTH_VOLTAGE = 0.18  # ΔU0 over ΔV2, in the same
READABLE_I0 = 0.1  # of the load
READABLE_VOLTAGE = 0.03  # of what it was: with less left, its angle means nothing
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
