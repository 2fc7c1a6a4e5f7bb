"""What the neutral does in a disturbance: how far it shifts, and whether little else moves with it."""

import math
from typing import TYPE_CHECKING

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.waves import AMPS, NAN, ROOT2, U0, VOLTS, between, degrees_between, ratio, rms, sequences
from gridwhy.arrays import Array

if TYPE_CHECKING:
    from gridwhy.analysis.view import View

MOSTLY_SINE = 0.5  # of U0's RMS: with this much at the system's frequency, its phasor can be believed
GROWING_CYCLES = 12  # for which U0 is followed, as through a high resistance it grows slowly
EVEN_CURRENTS = 0.8  # the least phase's current over the largest's, where no short circuit draws on them
HALFWAY = 0.65  # of the phase voltage: a shift that two phases to earth can't reach
CURRENT_AXIS = 30  # degrees by which ΔI2 against ΔI1 may lie off one phase's axis
VOLTAGE_AXIS = 35  # the same for ΔV2 against ΔV1
HELD_COLUMNS = 10  # half cycles for which U0 must hold, if the fault stayed
HELD_LEVEL = 0.9  # of its highest in that time
HELD_PEAK = 0.5  # of its first peak
LET_GO = 4  # times faster than at first that U0 falls, when the fault that held it goes
NEAR_EARTH = 0.5  # of the phase voltage: a fault that stayed holds its phase below this


def line_share(view: "View") -> float:
    """The change between the phase voltages over the change in U0: ΔV2 / ΔU0, for any waveform."""
    if not (view.has_voltages and view.has_u0):
        return NAN
    changes = [now - then * (not view.blind) for now, then in zip(view.first, view.before, strict=True)]
    zero, positive, negative = sequences(changes[VOLTS])
    share = ratio(
        max(abs(negative), abs(positive) * (not view.blind)), abs(changes[U0] if view.bay.between_phases else zero)
    )
    if view.blind:
        return share
    volts = view.changes[VOLTS, : view.disturbance.first]
    common = volts.sum(axis=0) / 3
    neutral = view.changes[U0, : common.size] if view.bay.between_phases else common
    waveforms = ratio(rms(volts - common) / ROOT2, rms(neutral))
    return min(waveforms, share) if abs(zero) > MOSTLY_SINE * rms(neutral) else waveforms  # ringing inflates the first


def shift(view: "View") -> float:
    """How far U0 rises. Through a high resistance that takes many cycles; after a strike it may be a steady
    charge."""
    if not view.has_u0:
        return NAN
    waves, event = view.waves, view.disturbance
    columns = slice(waves.after(event.onset), waves.after(min(event.limit, event.onset + GROWING_CYCLES * waves.cycle)))
    track = waves.track[view.rows[U0], columns]
    grown = np.minimum(np.abs(track - view.before[U0]), 3 * np.abs(track)).max(initial=0)
    first = np.sort(np.abs(view.changes[U0, : event.first]))
    held = min(first[first.size // 2], 3 * rms(waves.values[view.rows[U0], event.onset : event.onset + first.size]))
    return ratio(max(float(grown), float(held)), view.nominal)


def moves(view: "View") -> bool:
    limit = thresholds.NEUTRAL_SHIFT + view.mismatch / 2
    if view.disturbance.edge is None and view.load > EVEN_CURRENTS * max(map(abs, view.first[AMPS])) > 0:
        limit *= 2  # the currents are even, so it is no short circuit, and the dividers' errors are not known
    return view.shift > 3 * thresholds.LEAST_VOLTAGE and not view.line_share > limit


def shifted(view: "View") -> bool:
    """Whether the neutral moves and little else does: one phase to earth, in a network not solidly earthed.

    Two phases to earth move it too, but they also drive a short circuit's current from one to the other.
    """
    if not view.neutral_moves or view.pulse:
        return view.neutral_moves
    changes = [now - then for now, then in zip(view.first, view.before, strict=True)]
    zero, _, negative = map(abs, sequences(changes[AMPS]))
    if view.blind:
        sagged = view.has_voltages and 1 - ratio(max(map(abs, between(view.first[VOLTS]))), math.sqrt(3) * view.nominal)
        return not negative > max(thresholds.FED * view.load, 2 * zero) and sagged < view.shift
    if negative > max(thresholds.FED * view.load, 2 * zero) and view.loaded:
        _, positive, negative_phasor = sequences(changes[AMPS])
        return abs(math.remainder(degrees_between(negative_phasor, positive), 120)) < CURRENT_AXIS
    zero_volts, positive, negative_phasor = sequences(changes[VOLTS])
    if abs(negative_phasor) <= thresholds.LEAST_VOLTAGE * view.nominal + view.mismatch * abs(zero_volts):
        return True
    halfway = abs(changes[U0]) < HALFWAY * view.nominal  # two phases to earth shift it by half at most
    return not halfway or abs(math.remainder(degrees_between(negative_phasor, positive), 120)) < VOLTAGE_AXIS


def struck(view: "View") -> bool:
    """A strike that shifts the neutral and goes out. One that stayed would hold its phase near earth, or U0
    steady."""
    if not (view.shifted and view.pulse and view.has_voltages):
        return False
    start = view.waves.after(view.disturbance.onset + view.waves.window)
    later = np.abs(view.waves.track[view.rows[U0], start : start + HELD_COLUMNS] - view.before[U0])
    held = later.max(initial=0) * HELD_LEVEL > HELD_PEAK * view.peaks[U0] and _is_driven(later)
    return min(map(abs, view.first[VOLTS])) > NEAR_EARTH * view.nominal and not held


def _is_driven(sizes: Array) -> bool:
    """A neutral that is left to itself loses the same share in each half cycle. A fault holds it up, for good or
    until it is let go."""
    if sizes.size == HELD_COLUMNS and sizes.min() > HELD_LEVEL * sizes.max():
        return True
    lost = (1 - sizes[1:] / np.maximum(sizes[:-1], 1e-300))[sizes[:-1] > HELD_PEAK * sizes[0]]
    return lost.size > 1 and bool(lost.max() > max(LET_GO * abs(lost[0]), 1 - HELD_LEVEL))
