"""Which phases, and to earth? Phases are named here by their order of rotation."""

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
    Named,
    criterion,
    flag,
    scale,
)
from gridwhy.analysis.questions import PAIRS, PHASES
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, NAN, RESIDUAL, U0, VOLTS, degrees_between, ratio, rms, sequences
from gridwhy.arrays import Array

ONE, TWO, THREE = COUNTS = ("one phase", "two phases", "three phases")
EARTH, CLEAR = GRADES = ("to earth", "clear of earth")
NO_EARTH = 0.06  # ΔU0 over ΔV2: the dividers' errors alone give this much
_OFF_AXIS = scale("angle off one phase's axis", "°", one_phase=20, two_phases=40)
_LEAST_PAIR = scale("least pair", "of the largest", none=0.2, half=0.4, most=0.6, all=0.8)
_SHIFTED = "Only the neutral moves."
PHASES_ALIKE = 0.15  # ΔI2 / ΔI0, below which a feeder only carries its own charging current
RINGING_PAIR = 0.3  # the least pair's change over the largest's: a strike on one phase gives less
TO_EARTH = 0.08  # I0 and I2 over the largest phase's change, in a short circuit to earth
RAISED = 1.2  # of what it was: a healthy phase's voltage that an earth fault has lifted
LOW = 0.7  # of what it was: a faulted phase's voltage
BETWEEN_PHASES = 0.15  # ΔU0 / ΔV2, in a fault that is clear of earth
SINE_SHARE = 0.5  # of U0's peak, that its phasor has if it is a sine
STANDING_U0 = 0.15  # of the phase voltage, that a coil near resonance can hold with no fault
FULL_SHIFT = 0.75  # of the phase voltage
USUAL_LAG = 32  # degrees: the middle of the 120° in which −U0 may follow its phase
JUMP_BEGINS = 0.2  # of U0's first jump
STRIKING_CYCLES = 6  # over which the strikes are read


def _by_sequences(positive: complex, negative: complex, strength: float) -> Named:
    """The negative sequence leads the positive by 0° for A to earth, 60° for A–B, 120° for B to earth, and so on."""
    angle = degrees_between(negative, positive)
    one, two = round(angle / 120), round((angle - 180) / 120)
    values = ratio(abs(negative), abs(positive)), abs(angle - 120 * one), strength
    return Named(values, (PHASES[one % 3], PAIRS[two % 3], "ABC"))


def _pair_sizes(changes: Array) -> list[float]:
    pairs = changes[[1, 2, 0]] - changes[[2, 0, 1]]
    return np.sqrt((pairs * pairs).sum(axis=1)).tolist()


def _by_pairs(sizes: list[float], strength: float) -> Named:
    least, _, most = sorted(sizes)
    return Named((ratio(least, most), strength), (PHASES[sizes.index(least)], PAIRS[sizes.index(most)], "ABC"))


@criterion(
    "current-sequences",
    "Angle between ΔI2 and ΔI1",
    "phases",
    "Currents",
    (
        scale("unbalance", "ΔI2 / ΔI1", balanced=0.17, unbalanced=0.33),
        _OFF_AXIS,
        BEYOND_LOAD,
    ),
    COUNTS,
    ("balanced", ANY, "fault", {THREE: 0.9}),
    ("unbalanced", "one phase", "fault", {ONE: 0.9}),
    ("unbalanced", "two phases", "fault", {TWO: 0.9}),
)
def current_sequences(view: View) -> Measured:
    """Both sequences share out through the network alike, so the angle between their changes is the fault's own,
    whatever the load or the fault's resistance. Current that only follows the voltage is no witness."""
    if not view.has_currents or view.brief:
        return TOO_BRIEF if view.has_currents else NO_CURRENTS
    if view.disturbance.edge is None:  # then the load is in it, which matters little beside a large current
        load = max(view.least, view.load if view.unbalance > thresholds.BALANCED else 0)
        return NO_BEFORE if view.shifted else _by_sequences(view.amps[1], view.amps[2], ratio(view.step, 2 * load))
    if view.shifted and abs(view.amps[2]) < PHASES_ALIKE * abs(view.amps[0]):
        return "The three phases change alike, as on a healthy feeder."
    change = max(abs(view.amps[1]), abs(view.amps[2])) if not view.shifted else min(map(abs, view.amps[1:]))
    return _by_sequences(view.amps[1], view.amps[2], ratio(change, view.explained))


@criterion(
    "current-pairs",
    "Changes between the phase currents",
    "phases",
    "Currents",
    (
        _LEAST_PAIR,
        BEYOND_LOAD,
    ),
    COUNTS,
    ("none", "fault", {ONE: 0.85}),
    ("half to most", "fault", {TWO: 0.6}),
    ("all", "fault", {THREE: 0.5}),
)
def current_pairs(view: View) -> Measured:
    """A fault on one phase changes the other two alike, so their difference stays still. Between two phases the least
    difference is half the largest. This needs no phasor, so it serves for a single strike."""
    if not view.has_currents or not view.burst:
        return "The current is no brief pulse." if view.has_currents else NO_CURRENTS
    sizes = _pair_sizes(view.changes[AMPS, : view.burst])
    if view.shifted and min(sizes) > RINGING_PAIR * max(sizes):
        return "The network's own ringing hides the fault's current."
    follows = ratio(max(_pair_sizes(view.changes[VOLTS, : view.burst])), view.nominal) if view.has_voltages else 0.0
    noise = thresholds.LEAST_CURRENT * math.sqrt(view.burst)
    return _by_pairs(sizes, ratio(max(sizes), view.load * (follows + noise)))


@criterion(
    "earth-sequences",
    "Angle between I2 and I0",
    "phases",
    "Currents",
    (
        scale("angle off a phase's axis", "°", near=30, far=50),
        scale("that phase's current", "of the largest other", least=0.6, alike=1, largest=1.4),
    ),
    COUNTS,
    ("near", "largest", {ONE: 0.85}),
    ("near", "least", {TWO: 0.85}),
)
def earth_sequences(view: View) -> Measured:
    """I2 and I0 are in step, referred to the one faulted phase or to the one healthy phase. Load has neither, so this
    needs no cycle before the fault."""
    if not view.has_currents or view.brief:
        return TOO_BRIEF if view.has_currents else NO_CURRENTS
    zero, _, negative = view.amps
    if view.shifted or min(abs(zero), abs(negative)) < TO_EARTH * view.step or view.rise < thresholds.FED:
        return "This bay carries no short-circuit current to earth."
    angle = degrees_between(zero, negative)
    axis = round(angle / 120)
    sizes = [abs(change) for change in view.delta[AMPS]]
    own = sizes.pop(axis % 3)
    return Named((abs(angle - 120 * axis), ratio(own, max(sizes))), (PHASES[axis % 3], PAIRS[axis % 3], "ABC"))


@criterion(
    "voltage-sequences",
    "Angle between ΔV2 and ΔV1",
    "phases",
    "Voltages between phases",
    (
        scale("unbalance", "ΔV2 / ΔV1", balanced=0.17, unbalanced=0.33),
        _OFF_AXIS,
        scale("voltage change", "pu", noise=0.003, clear=0.015),
    ),
    COUNTS,
    ("balanced", ANY, "clear", {THREE: 0.85}),
    ("unbalanced", "one phase", "clear", {ONE: 0.85}),
    ("unbalanced", "two phases", "clear", {TWO: 0.85}),
)
def voltage_sequences(view: View) -> Measured:
    """The fault's currents drop these voltages across the source, so they keep the currents' angle, in front of the
    relay or behind it."""
    if not view.has_voltages or view.brief or view.blind:
        return NO_VOLTAGES if not view.has_voltages else TOO_BRIEF if view.brief else NO_BEFORE
    if view.shifted:
        return _SHIFTED
    # Dividers that differ turn a share of U0 into the other sequences.
    size = view.moved - view.mismatch * ratio(abs(view.volts[0]), view.nominal)
    return _by_sequences(view.volts[1], view.volts[2], size)


@criterion(
    "voltage-pairs",
    "Changes between the phase voltages",
    "phases",
    "Voltages between phases",
    (
        _LEAST_PAIR,
        scale("voltage change", "pu", noise=0.01, clear=0.04),
    ),
    COUNTS,
    ("none", "clear", {ONE: 0.8}),
    ("half to most", "clear", {TWO: 0.5}),
)
def voltage_pairs(view: View) -> Measured:
    """The voltage between the two healthy phases does not notice a strike on the third."""
    if not view.has_voltages or not view.brief or view.blind or view.shifted:
        return NO_VOLTAGES if not view.has_voltages else _SHIFTED if view.shifted else "It is no brief short circuit."
    count = view.burst or view.disturbance.first
    sizes = _pair_sizes(view.changes[VOLTS, :count])
    return _by_pairs(sizes, ratio(max(sizes), view.nominal * math.sqrt(3 * count)))


@criterion(
    "low-voltage",
    "Which voltages are low",
    "phases",
    "Voltages to earth",
    (
        scale("lowest", "pu", low=0.55, normal=0.8),
        scale("middle", "pu", low=0.7, normal=0.88),
        scale("highest", "pu", low=0.7, normal=0.88),
    ),
    COUNTS,
    ("low", "normal", "normal", {ONE: 0.8}),
    ("low", "low", "normal", {TWO: 0.8}),
    ("low", "low", "low", {THREE: 0.8}),
)
def low_voltage(view: View) -> Measured:
    """A phase that has lost half its voltage is faulted. Through a high resistance the lowest is often a healthy one,
    so a shallow dip says nothing."""
    if not (view.has_voltages and view.has_u0) or view.brief:
        return TOO_BRIEF if view.brief else NO_U0
    if view.spiky or (view.neutral_moves and not view.shifted):
        return (
            "The fault keeps going out." if view.spiky else "The neutral's shift is mixed with a short circuit's dip."
        )
    kept = view.retained
    order = sorted(kept)
    if order[2] > RAISED and LOW < order[1] < 1:
        return "One voltage is high and the next is not, which fits one phase or two."
    if order[1] > LOW and not view.shifted and abs(view.volts[0]) < BETWEEN_PHASES * abs(view.volts[2]):
        return "The fault is between phases, and turns their voltages more than it lowers them."
    return Named(tuple(order), (PHASES[kept.index(order[0])], PAIRS[kept.index(order[2])], "ABC"))


@criterion(
    "neutral-angle",
    "The phase that U0 moves against",
    "phases",
    "Voltages to earth",
    (
        scale(
            "lag of −U0 behind that phase", "°", too_early=-28, early=-18, prompt=35, late=55, latest=88, too_late=92
        ),
        scale("size of U0", "of cos(lag)", small=0.45, full=0.7),
    ),
    COUNTS,
    ("early to prompt", ANY, {ONE: 0.88}),
    ("late to latest", "full", {ONE: 0.88}),
    ("late to latest", "small", {ONE: 0.4}),
)
def neutral_angle(view: View) -> Measured:
    """The faulted phase pulls the neutral towards minus its own voltage. In the first cycle a coil or a resistor
    follows at once; capacitance alone lags by up to 90°, and then U0 is the cosine of that lag."""
    if not (view.has_voltages and view.shifted):
        return "More than the neutral moves." if view.has_voltages and view.has_u0 else NO_U0
    if view.brief or view.blind:
        return NO_BEFORE if view.blind else TOO_BRIEF
    first = view.first
    neutral, source = first[U0] - view.before[U0], sequences(first[VOLTS])[1]
    if (view.pulse and abs(neutral) < SINE_SHARE * view.peaks[U0]) or (view.spiky and view.shift > FULL_SHIFT):
        return "The fault strikes and goes out, and U0 is no sine."
    lag = degrees_between(source, -neutral)
    phase = round((lag - USUAL_LAG) / 120)
    lag -= 120 * phase
    size = ratio(abs(neutral), abs(source) * max(math.cos(math.radians(lag)), 0.05))
    return Named((lag, size), (PHASES[phase % 3], "", ""))


@criterion(
    "first-strike",
    "The phase that a strike discharges",
    "phases",
    "Voltages to earth",
    (
        scale("that phase's voltage", "of its peak", low=0.55, crest=0.85),
        scale("rise in U0", "pu", slight=0.02, clear=0.06),
    ),
    COUNTS,
    ("crest", "clear", {ONE: 0.7}),
)
def first_strike(view: View) -> Measured:
    """Insulation breaks down near the crest of its own voltage, and U0 then jumps the other way."""
    if not (view.has_voltages and view.shifted and (view.pulse or view.brief or view.spiky)) or view.blind:
        return "It is no strike that shifts the neutral."
    waves, onset = view.waves, view.disturbance.onset
    neutral = view.changes[U0, : max(round(waves.cycle / 4), 3)]
    jump = float(neutral[np.abs(neutral).argmax()])
    start = int((neutral * jump > JUMP_BEGINS * jump**2).argmax())  # a recorder's filter may ring ahead of it
    turn = cmath.exp(2j * math.pi * waves.found.rate / waves.cycle * waves.time(onset + start - 0.5))
    against = [-math.copysign(1, jump) * ratio((each * turn).real, abs(each)) for each in view.before[VOLTS]]
    return Named((max(against), view.shift), (PHASES[against.index(max(against))], "", ""))


@criterion(
    "held-to-earth",
    "The phase that is at earth while current flows",
    "phases",
    "Voltages to earth",
    (
        scale("its voltage then", "of the next lowest", low=0.5, alike=0.75),
        scale("rise in U0", "pu", part=0.5, full=0.75),
    ),
    COUNTS,
    ("low", "full", {ONE: 0.85}),
)
def held_to_earth(view: View) -> Measured:
    """An arc that keeps going out leaves no phasor to read. But each time that it conducts, it pulls its own phase to
    earth and lifts the other two."""
    if not (view.has_voltages and view.has_residual and view.spiky):
        return "The earth current does not come in spikes."
    waves, event = view.waves, view.disturbance
    samples = waves.values[view.rows, event.onset : min(event.onset + round(STRIKING_CYCLES * waves.cycle), event.stop)]
    sizes = np.sqrt(samples[VOLTS] ** 2 @ samples[RESIDUAL] ** 2).tolist()
    lowest, second, _ = sorted(sizes)
    return Named((ratio(lowest, second), view.shift), (PHASES[sizes.index(lowest)], "", ""))


@criterion(
    "residual-current",
    "Residual current",
    "earth",
    "Currents",
    (
        scale("3I0", "of the largest change", none=0.04, clear=0.12),
        scale("its distortion", "of its RMS", sine=0.45, distorted=0.7),
        flag("the network is known to pass earth current"),
    ),
    GRADES,
    ("clear", "sine", ANY, {EARTH: 0.9}),
    ("none", ANY, "yes", {CLEAR: 0.85}),
    ("none", ANY, "no", {CLEAR: 0.3}),
)
def residual_current(view: View) -> Measured:
    """What leaves by the phases and does not come back by them has gone to earth. A saturated CT gives a false
    residual, which is no sine; an unearthed network gives hardly any."""
    if not (view.has_currents and view.has_residual):
        return NO_RESIDUAL
    earthed = view.disturbance.earthing in ("solid", "resistor")
    if view.brief:
        return ratio(view.peaks[RESIDUAL], max(view.peaks[AMPS])), 0.0, earthed
    if view.loaded and view.change < thresholds.LEAST_CURRENT:
        return "This bay's currents hardly change."
    end, size = view.disturbance.window_end, abs(view.delta[RESIDUAL])
    wave = view.waves.values[view.rows[RESIDUAL], end - round(view.waves.cycle) : end]
    whole = rms(wave - wave.sum() / wave.size)
    distortion = math.sqrt(max(1 - ratio(abs(view.during[RESIDUAL]), whole) ** 2, 0))
    return ratio(size, view.step), distortion, earthed and view.rise > thresholds.FED


@criterion(
    "residual-voltage",
    "Residual voltage",
    "earth",
    "Voltages",
    (scale("ΔU0", "of ΔV2", none=NO_EARTH, clear=0.18),),
    GRADES,
    ("none", {CLEAR: 0.85}),
    ("clear", {EARTH: 0.9}),
)
def residual_voltage(view: View) -> Measured:
    """A fault between phases leaves the neutral where it was. With earth in it, U0 is of the order of V2 or more,
    however the network is earthed."""
    if not view.has_u0:
        return NO_U0
    if not view.has_voltages:
        return (1.0 if view.shifted else NAN,)
    if view.brief or view.shifted:
        return (ratio(1, view.line_share),)
    if view.moved < thresholds.LEAST_VOLTAGE:
        return "The voltages hardly change."
    noise = 3 * view.noise[U0] / math.sqrt(view.waves.cycle)
    if NO_EARTH * abs(view.volts[2]) < abs(view.volts[0]) < noise:
        return "The change in U0 is lost in noise."
    if (
        view.disturbance.edge is None
        and NO_EARTH * abs(view.volts[2]) < abs(view.volts[0]) < STANDING_U0 * view.nominal
    ):
        return "A healthy network may hold as much U0, and there is no healthy cycle to show whether this one does."
    return (ratio(abs(view.volts[0]), abs(view.volts[2])) - view.mismatch,)
