"""Criteria for the state in which a record begins, where there is no sudden change to judge."""

import numpy as np

from gridwhy.analysis.criteria.fault.common import VOLTAGE
from gridwhy.analysis.criteria.table import (
    ANY,
    NO_CURRENTS,
    NO_VOLTAGES,
    Measured,
    criterion,
    flag,
    scale,
)
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, RESIDUAL, SEQUENCES, U0, VOLTS, ratio, sequences

_HAS_EDGE = "There is a sudden change, which other criteria judge."
LIVE = 0.3  # of the voltage: with less, the line was dead and not faulted
USUAL_UNBALANCE = 0.25  # I2 / I1 that load may have
DEEP_DIP = 0.3  # of the voltage: only what a balanced dip has beyond this counts, as the normal level is not known
RECOVERS = 0.04  # of the phase voltage: a later step up that steady running does not make
CHANGING = 0.3  # of I1, from the first cycle to the second
SLIGHT_SWING = 0.25  # of the highest current


def _recovery(view: View) -> float:
    """How far the voltage steps up when the record's first state ends, if the line was live."""
    end, waves = view.course.end, view.waves
    if end is None or not view.course.passing or max(view.retained) < LIVE:
        return 0.0
    later = waves.track[view.rows[VOLTS], min(waves.after(end + 2 * waves.window), len(waves.ends) - 1)]
    return ratio(abs(sequences(later.tolist())[1]) - abs(sequences(view.during[VOLTS])[1]), view.nominal)


@criterion(
    "standing-shift",
    "The neutral is shifted from the start",
    "fault",
    "Voltages",
    (scale("U0 beyond V2", VOLTAGE, usual=0.2, high=0.4),),
    ("fault", "steady"),
    ("high", {"fault": 0.85}),
)
def standing_shift(view: View) -> Measured:
    """A coil near resonance can hold U0 at 15%, and earth-fault relays start at about 30%. Unequal dividers and a
    failed VT show as much V2 as U0."""
    if view.disturbance.edge is not None or not view.has_voltages:
        return _HAS_EDGE if view.has_voltages else NO_VOLTAGES
    return (ratio(abs(view.during[U0]) - abs(view.volts[2]), view.nominal),)


@criterion(
    "standing-short",
    "A short circuit from the start",
    "fault",
    "Currents",
    (
        scale("voltage dip", VOLTAGE, none=0.02, slight=0.05, deep=0.15),
        scale("current unbalance", "I2 / I1", usual=USUAL_UNBALANCE, high=0.45),
        scale("current", "× its later level", alike=1.5, high=3),
        flag("it is cut off"),
    ),
    ("fault", "failed VT"),
    ("deep", "high", ANY, ANY, {"fault": 0.8}),
    ("slight", "high", "high", "yes", {"fault": 0.8}),
    ("none", "high", "high", "yes", {"fault": 0.6}),
    ("deep", "usual", "high", "yes", {"fault": 0.8}),
)
def standing_short(view: View) -> Measured:
    """With nothing before it to compare with, a short circuit shows as a low voltage beside a current that is
    unbalanced, or that is later cut off."""
    if view.disturbance.edge is not None or not view.has_currents:
        return _HAS_EDGE if view.has_currents else NO_CURRENTS
    if not view.flowing:
        return "No current flows."
    dip = (
        0.0
        if not view.has_voltages
        else view.dip
        if view.unbalance > USUAL_UNBALANCE
        else max(_recovery(view), view.dip - DEEP_DIP)
    )
    return dip, view.unbalance, ratio(view.step, view.least), view.course.passing


@criterion(
    "standing-dip",
    "A dip from the start",
    "fault",
    "Voltages",
    (scale("later rise in V1", VOLTAGE, slight=0.03, deep=0.08),),
    ("fault", "sag"),
    ("deep", {"fault": 0.7}),
)
def standing_dip(view: View) -> Measured:
    """A voltage that is low at first and then steps back has had a short circuit cleared from it."""
    if view.disturbance.edge is not None or not view.has_voltages:
        return _HAS_EDGE if view.has_voltages else NO_VOLTAGES
    return (_recovery(view),)


@criterion(
    "steady",
    "Steady running",
    "fault",
    "Whole record",
    (
        scale("U0 beyond V2", VOLTAGE, usual=0.1, high=0.2),
        scale("voltage unbalance", "V2 / V1", usual=0.15, high=0.28),
        scale("current unbalance", "I2 or 3I0, over I1", usual=0.35, high=0.7),
        scale("swing in current", "of its highest", slight=SLIGHT_SWING, wide=0.45),
    ),
    ("fault", "steady", "swing", "failed VT"),
    ("usual", "usual", "usual", "slight", {"steady": 0.9}),
    ("usual", "usual", "high", "slight", {"steady": 0.5}),
    ("usual", "usual", "usual", "wide", {"swing": 0.85}),
    ("usual", "high", "usual", ANY, {"failed VT": 0.7}),
)
def steady(view: View) -> Measured:
    """Balanced waveforms with no sudden change are a healthy network's. If the current rises and falls again slowly,
    machines are swinging against each other."""
    if view.disturbance.edge is not None:
        return _HAS_EDGE
    if not (view.has_currents or view.has_voltages):
        return "Residual channels alone don't show that a network is healthy."
    if view.has_voltages and _recovery(view) > RECOVERS:
        return "The voltage is lower than it later becomes."
    waves = view.waves
    columns = slice(0, max(waves.after(view.disturbance.limit), 1))
    track = waves.track[view.rows, columns]
    shift = unbalance = 0.0
    if view.live:
        negative = np.abs(SEQUENCES[1] @ track[VOLTS])
        shift = ratio(float((np.abs(track[U0]) - negative).max()), view.nominal)
        unbalance = ratio(float(negative.max()), view.nominal)
    if not view.flowing:
        return shift, unbalance, 0.0, 0.0
    positive, negative = np.abs(SEQUENCES @ track[AMPS]).max(axis=1).tolist()
    earth = float(np.abs(track[RESIDUAL]).max())
    if (
        track.shape[1] > 2
        and np.abs(track[AMPS, 0] - track[AMPS, 2]).max() > CHANGING * positive
        and view.swing < SLIGHT_SWING
    ):
        return "The first cycle is unlike the next."
    return shift, unbalance, ratio(max(negative, earth), positive), view.swing
