"""Criteria that read a sudden change in the currents."""

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.fault.common import EARTH_SHARE, LOAD, NO_SINE, PASSING, UNVOUCHED, VOLTAGE, no_phasors
from gridwhy.analysis.criteria.table import (
    ANY,
    NO_BEFORE,
    NO_CHANGE,
    NO_CURRENTS,
    NO_RESIDUAL,
    NOT_BRIEF,
    Measured,
    criterion,
    flag,
    scale,
)
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, NAN, RESIDUAL, ratio, rms

UNBALANCE = scale("unbalance of the change", "ΔI2 / ΔI1", balanced=0.15, unbalanced=0.35)
HARMONIC = scale("second harmonic", "of the fundamental", low=0.12, high=NO_SINE)
DIED_AWAY = 0.6  # of its highest: a starting motor's current has fallen below this by the record's end
ORDINARY_DIP = 0.1  # of the voltage: taken for a three-phase fault's where the record can't show it
LINE_LAG = 50  # degrees: more than a load's current lags by
LOOP = 0.2  # of its peak: a pulse that reverses by more has made another loop
MOTOR_RISE = 0.15  # of the load: a smaller step is not worth telling from a motor's
MOTOR_LAG = 60  # degrees, at least, by which a starting motor's current lags
MOST_MOTOR_LAG = 100  # degrees
LOAD_OFF = 0.5  # of the load: a fall that shows it being switched off
VOLTAGE_GOES = 0.1  # of the voltage
INRUSH_CYCLES = 3  # that inrush lasts for, at least
FADED = 0.4  # of the first cycle's change: inrush keeps more in the second
INRUSH_SHIFT = 0.05  # of the phase voltage: inrush moves the neutral by less


def _dies_away(view: View) -> bool:
    return view.course.held < DIED_AWAY and not view.course.abrupt


def _energised(view: View) -> bool:
    """A circuit that was off takes current, and keeps it: there is no load to call that high against."""
    return not view.loaded and not view.course.passing


@criterion(
    "overcurrent",
    "Unbalanced overcurrent",
    "fault",
    "Currents",
    (scale("rise", LOAD, slight=0.5, high=1.5), UNBALANCE, HARMONIC),
    ("fault", "switching"),
    ("high", "unbalanced", "low", {"fault": 0.9}),
)
def overcurrent(view: View) -> Measured:
    """Load comes on in all three phases. A clean sine of twice the load in one or two is a short circuit."""
    if why := no_phasors(view, currents=True):
        return why
    return "The bay carried no load before." if _energised(view) else (view.rise, view.unbalance, view.harmonic)


@criterion(
    "three-phase-current",
    "Balanced overcurrent",
    "fault",
    "Currents",
    (
        scale("rise", LOAD, none=0.05, some=0.15, slight=1, high=2, huge=6),
        scale("voltage dip", VOLTAGE, none=0.005, slight=0.02, shallow=0.2, deep=0.35),
        scale("its end", dies_away=-1, lasts=0, cut_off=1),
        scale("lag", "°", load=40, motor=60),
    ),
    ("fault", "motor start", "switching"),
    ("high to huge", "deep", "lasts", ANY, {"fault": 0.9}),
    ("high to huge", "slight to deep", "cut off", ANY, {"fault": 0.85}),
    ("high to huge", "none", "cut off", ANY, {"switching": 0.6}),
    ("some to huge", ANY, "dies away", ANY, {"motor start": 0.85}),
    ("high to huge", "none to shallow", "lasts", "motor", {"motor start": 0.6}),
    ("some to slight", "none to shallow", "lasts", "motor", {"motor start": 0.85}),
    ("high", "none to shallow", "lasts", "load", {"switching": 0.6}),
    ("huge", "none to slight", "lasts", "load", {"switching": 0.6}),
    ("huge", "shallow", "lasts", "load", {"fault": 0.7}),
)
def three_phase_current(view: View) -> Measured:
    """A motor draws about six times its load at a low power factor, pulls the voltage down by a fifth at most, and lets
    go gradually. A three-phase fault is cut off."""
    if why := no_phasors(view, currents=True):
        return why
    if view.unbalance > thresholds.BALANCED:
        return "The change is unbalanced."
    course = view.course
    end = 1 if course.passing else -1 if _dies_away(view) else 0
    # Where the dip can't be known, it is taken to be an ordinary one: on a loaded feeder, or with a line's lag.
    unknown = (view.loaded and not view.has_voltages) or (view.blind and view.lag > LINE_LAG)
    return view.rise, view.dip if view.dip > ORDINARY_DIP or not unknown else ORDINARY_DIP, end, view.lag


@criterion(
    "earth-current",
    "Current to earth",
    "fault",
    "Currents",
    (scale("rise in 3I0", LOAD, slight=0.3, high=0.9), scale("rise", LOAD, none=0.02, some=0.15), HARMONIC),
    ("fault", "switching"),
    ("high", "some", "low", {"fault": 0.85}),
)
def earth_current(view: View) -> Measured:
    """A residual current as large as the load has gone to earth, unless a pole has opened: then no phase rises."""
    if why := no_phasors(view, currents=True):
        return why
    return "The bay carried no load before." if _energised(view) else (view.earth_rise, view.rise, view.harmonic)


@criterion(
    "pulse",
    "A pulse of current",
    "fault",
    "Currents",
    (
        scale("peak", LOAD, slight=0.4, high=1.2),
        scale("width", "cycles", spike=0.05, pulse=0.11),
        scale("share to earth", "3I0 / I", none=0.1, clear=0.25),
        scale("swings", "reversals", one_way=1, two_loops=2, rings=3),
        scale("lasting change", LOAD, none=0.1, some=0.25),
    ),
    ("fault", "switching"),
    ("high", "pulse", "clear", "one way to two loops", ANY, {"fault": 0.9}),
    ("high", "pulse", "none", "one way", "none", {"fault": 0.65}),
    (ANY, "pulse", "none", "rings", ANY, {"switching": 0.85}),
)
def pulse(view: View) -> Measured:
    """An arc that clears itself passes a loop or two of current, nearly always to earth. Switching rings, and a surge
    is gone long before a current zero."""
    if not view.has_currents or view.disturbance.edge is None:
        return NO_CHANGE if view.has_currents else NO_CURRENTS
    if not view.burst:
        return NOT_BRIEF
    if not view.loaded and view.has_voltages and view.blind:
        return NO_BEFORE
    peaks = view.peaks
    peak = max(peaks[AMPS])
    wave = view.changes[peaks.index(peak), : view.burst]
    signs = wave[np.abs(wave) > LOOP * peak] > 0
    reversals = int(np.count_nonzero(signs[1:] != signs[:-1]))
    return ratio(peak, view.load), (signs.size - 1) / view.waves.cycle, view.earth_share, reversals, view.lasting


@criterion(
    "load-step",
    "A step in load",
    "fault",
    "Currents",
    (
        scale("rise", LOAD, slight=0.1, modest=1.2, high=2.2),
        scale("voltage dip", VOLTAGE, slight=0.06, deep=0.12),
        scale("rise in U0", VOLTAGE, none=0.015, some=0.04),
        scale("rise in 3I0", LOAD, slight=0.2, high=0.4),
        HARMONIC,
    ),
    ("fault", "switching"),
    ("slight", "slight", "none", "slight", ANY, {"switching": 0.8}),
    ("modest", "slight", "none", "slight", "low", {"switching": 0.9}),
)
def load_step(view: View) -> Measured:
    """Switching leaves a lasting change of the load's own order, hardly moves the voltage, and sends nothing to
    earth."""
    if why := no_phasors(view, currents=True):
        return why
    if view.course.passing:
        return "It comes and goes."
    if not view.has_u0 and view.earth_share > EARTH_SHARE:
        return UNVOUCHED
    if (
        view.rise > MOTOR_RISE
        and view.unbalance <= thresholds.BALANCED
        and (_dies_away(view) or (MOTOR_LAG < view.lag < MOST_MOTOR_LAG and view.rise < 1))
    ):
        return "It dies away, or lags as a motor's current does."
    dip, shift = view.dip if view.has_voltages else 0.0, view.shift if view.has_u0 else 0.0
    earth = view.earth_rise if view.has_residual else 0.0
    if _energised(view):
        return (
            0.0 if view.unbalance < thresholds.BALANCED else NAN,
            dip,
            shift,
            ratio(abs(view.delta[RESIDUAL]), view.step),
            view.harmonic,
        )
    return view.rise * (1 + 2 * min(view.unbalance, 1)), dip, shift, earth, view.harmonic


@criterion(
    "residual-alone",
    "A residual current, with no U0 to ask",
    "fault",
    "Currents",
    (scale("peak of 3I0", LOAD, noise=0.004, clear=0.012), scale("share to earth", "3I0 / I", none=0.15, clear=0.4)),
    ("fault", "switching"),
    ("clear", "clear", {"fault": 0.6}),
)
def residual_alone(view: View) -> Measured:
    """Where the neutral is isolated or compensated, an earth fault draws a few per cent of the load. So does a small
    single-phase load on four wires, which only U0 could rule out."""
    if view.has_u0 or not view.has_residual or view.disturbance.edge is None:
        return "There is a U0 to ask." if view.has_u0 else NO_CHANGE if view.has_residual else NO_RESIDUAL
    if not view.brief and view.rise < -LOAD_OFF:
        return "The load is switched off."
    return ratio(view.peaks[RESIDUAL], view.load), view.earth_share


@criterion(
    "gliding",
    "A change that builds up slowly",
    "fault",
    "Currents",
    (scale("swing in current", "of its highest", slight=0.1, wide=0.25),),
    ("fault", "swing", "switching"),
    ("slight", {"switching": 0.8}),
    ("wide", {"swing": 0.85}),
)
def gliding(view: View) -> Measured:
    """A balanced current that grows from cycle to cycle follows rotors or a controller. If it turns back, it is a
    swing."""
    return (view.swing,) if view.gliding else "It comes all at once, or is unbalanced."


@criterion(
    "open-pole",
    "A pole is open",
    "fault",
    "Currents",
    (
        scale("current left in the least phase", "of the load", none=0.02, some=0.06),
        scale("rise", LOAD, slight=0.3, more=0.8),
    ),
    ("fault", "switching"),
    ("none", "slight", {"switching": 0.7}),
)
def open_pole(view: View) -> Measured:
    """A fault elsewhere leaves some current in every phase. None at all is an open pole, a broken conductor, a lost
    supply or a CT that is cut off."""
    if why := no_phasors(view, currents=True):
        return why
    if not view.loaded:
        return "The bay carried no load before."
    return min(map(ratio, map(abs, view.during[AMPS]), map(abs, view.before[AMPS]))), view.rise


@criterion(
    "opening",
    "A breaker opens",
    "fault",
    "Currents",
    (
        scale("current left", "of the load", none=0.12, some=0.25),
        scale("current in its first cycle", LOAD, load=1.1, more=1.5),
        flag("the voltage goes and comes back"),
    ),
    ("fault", "switching"),
    ("none", "load", "no", {"switching": 0.9}),
)
def opening(view: View) -> Measured:
    """The load stops, with no more than the load before it, and stays off."""
    if why := no_phasors(view, currents=True):
        return why
    if not view.loaded:
        return "The bay carried no load before."
    left, first = (max(map(abs, phasors[AMPS])) / view.load for phasors in (view.during, view.first))
    return left, first, view.course.passing and view.dip > VOLTAGE_GOES


@criterion(
    "inrush",
    "Magnetising inrush",
    "fault",
    "Harmonics",
    (
        HARMONIC,
        scale("change", LOAD, slight=0.05, clear=0.15),
        scale("voltage dip", VOLTAGE, slight=0.12, large=0.25),
        PASSING,
    ),
    ("fault", "inrush"),
    ("high", "clear", "slight", "no", {"inrush": 0.9}),
    ("high", "clear", "slight", "yes", {"inrush": 0.5}),
)
def inrush(view: View) -> Measured:
    """A saturated core draws current in one half of each cycle, for many cycles, so the second harmonic stays above
    15%. A saturated CT does so too, but under a fault that pulls the voltage down and is soon cut off."""
    if not view.has_currents or view.disturbance.edge is None:
        return NO_CHANGE if view.has_currents else NO_CURRENTS
    if view.brief or (view.course.end is not None and view.course.cycles < INRUSH_CYCLES):
        return "It does not last."
    cycle = round(view.waves.cycle)
    if rms(view.changes[AMPS, cycle:]) < FADED * rms(view.changes[AMPS, :cycle]):
        return "It fades within a cycle."
    if view.shifted and view.shift > INRUSH_SHIFT:
        return "The neutral has shifted."
    return view.harmonic, view.change, view.dip if view.has_voltages else 0.0, view.course.passing
