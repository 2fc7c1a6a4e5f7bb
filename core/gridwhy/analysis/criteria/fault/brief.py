"""Criteria for events that are too brief for a phasor: transients, ringing and bad samples."""

import numpy as np

from gridwhy.analysis.criteria.fault.common import EARTH_SHARE, LOAD, UNVOUCHED, VOLTAGE
from gridwhy.analysis.criteria.table import (
    ANY,
    NO_CHANGE,
    NO_CURRENTS,
    NOT_BRIEF,
    Measured,
    criterion,
    flag,
    scale,
)
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, CURRENTS, NAN, RESIDUAL, U0, ratio, rms

SPIKE_CYCLES = 0.9  # that are searched: short of the next cycle, where the spike's echo lies
SPIKE_WIDTH = 0.3  # of its height: the samples above this are the spike


@criterion(
    "transient",
    "A passing transient",
    "fault",
    "Voltages",
    (
        scale("peak of U0", VOLTAGE, none=0.02, some=0.06),
        scale("peak of 3I0", LOAD, none=0.05, some=0.2),
        scale("dip over its first cycle", VOLTAGE, slight=0.05, large=0.1),
        scale("peak current", LOAD, modest=1.2, high=2.5),
        scale("lasting change", LOAD, none=0.1, some=0.25, modest=4, large=7),
    ),
    ("fault", "switching"),
    ("none", "none", "slight", "modest", "none", {"switching": 0.8}),
    ("none", "none", "slight", ANY, "some to modest", {"switching": 0.85}),
)
def transient(view: View) -> Measured:
    """A brief disturbance that stays between the phases and leaves little behind is switching, here or nearby."""
    if view.disturbance.edge is None or not view.brief:
        return NOT_BRIEF if view.disturbance.edge else NO_CHANGE
    if not view.has_u0 and view.earth_share > EARTH_SHARE:
        return UNVOUCHED
    peaks = view.peaks
    return (
        ratio(peaks[U0], view.nominal),
        ratio(peaks[RESIDUAL], view.load) if view.loaded else 0.0 if view.has_u0 else NAN,
        view.moved if view.has_voltages else 0.0,
        ratio(max(peaks[AMPS]), view.load) if view.loaded else 0.0,
        view.lasting if view.loaded else 0.0,
    )


@criterion(
    "ringing",
    "Ringing between the phases",
    "fault",
    "Harmonics",
    (
        scale("fundamental", "of the change's RMS", little=0.55, most=0.8),
        scale("rise in U0", VOLTAGE, none=0.03, some=0.08),
        scale("duration", "cycles", short=2.5, long=4),
    ),
    ("fault", "switching"),
    ("little", "none", "short", {"switching": 0.65}),
)
def ringing(view: View) -> Measured:
    """A fault's current is at the system's frequency. A short ring at another, with the neutral still, is the network's
    own answer to a capacitor or a cable being switched."""
    if not view.has_currents or view.disturbance.edge is None:
        return NO_CHANGE if view.has_currents else NO_CURRENTS
    if (view.pulse and view.pulse < view.waves.cycle / 2) or view.course.end is None:
        return "It is a single pulse, or it lasts."
    changes = [abs(now - then) ** 2 for now, then in zip(view.first[AMPS], view.before[AMPS], strict=True)]
    whole = rms(view.changes[AMPS, : view.disturbance.first])
    return ratio((sum(changes) / 3) ** 0.5, whole), view.shift, view.course.cycles


@criterion(
    "bad-sample",
    "A bad sample",
    "fault",
    "Samples",
    (
        scale("width", "samples", spike=2, pulse=4),
        scale("what it leaves", "of the spike", nothing=0.1, something=0.25),
        flag("the record has voltages"),
    ),
    ("fault", "bad sample"),
    ("spike", "nothing", "yes", {"bad sample": 0.9}),
    ("spike", "nothing", "no", {"bad sample": 0.7}),
)
def bad_sample(view: View) -> Measured:
    """A network has inductance and capacitance, so whatever strikes it leaves a trace in the next samples."""
    if view.disturbance.edge is None or view.waves.lag:
        return NO_CHANGE if view.disturbance.edge is None else "The samples are filtered."
    scales = np.array([view.load or max(view.highest[CURRENTS]) or 1.0] * 4 + [view.nominal or 1.0] * 4)
    size = (np.abs(view.changes[:, : round(SPIKE_CYCLES * view.waves.cycle)]) / scales[:, None]).max(axis=0)
    at = int(size.argmax())
    high = size > SPIKE_WIDTH * size[at]
    left = max(rms(size[at + 2 : at + 6]), 2 * rms(size[~high]))
    return int(high.sum()), ratio(left, float(size[at])), view.has_u0 or view.has_voltages
