"""Was it a fault, and if not, what? Every grade but "fault" is a cause, and counts as "no fault"."""

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.table import (
    ANY,
    NO_BEFORE,
    NO_CHANGE,
    NO_CURRENTS,
    NO_RESIDUAL,
    NO_U0,
    NO_VOLTAGES,
    NOT_BRIEF,
    TOO_BRIEF,
    Measured,
    criterion,
    flag,
    scale,
)
from gridwhy.analysis.view import NAN, View, degrees_between, rms
from gridwhy.analysis.waves import AMPS, RESIDUAL, SEQUENCES, U0, VOLTS, ratio, sequences

LOAD, VOLTAGE = "× load", "pu"
UNBALANCE = scale("unbalance of the change", "ΔI2 / ΔI1", balanced=0.15, unbalanced=0.35)
HARMONIC = scale("second harmonic", "of the fundamental", low=0.12, high=0.22)
PASSING = flag("comes and goes")
_HAS_EDGE = "There is a sudden change, which other criteria judge."

_UNFED = "No feeder of the station feeds it."
_IN_PHASE = "It is balanced and keeps its angle, as a dip from the supply does."
_UNVOUCHED = "Current goes to earth, and there is no U0 to vouch for it."


def _no_phasors(view: View, currents: bool = False, voltages: bool = False) -> str:
    if currents and not view.has_currents:
        return NO_CURRENTS
    if voltages and not view.has_voltages:
        return NO_VOLTAGES
    if view.disturbance.edge is None or view.brief:
        return TOO_BRIEF if view.disturbance.edge else NO_CHANGE
    return "It builds up over many cycles." if view.gliding else ""


def _recovery(view: View) -> float:
    """How far the voltage steps up when the record's first state ends, if the line was live."""
    end, waves = view.course.end, view.waves
    if end is None or not view.course.passing or max(view.retained) < 0.3:
        return 0.0
    later = waves.track[view.rows[VOLTS], min(waves.after(end + 2 * waves.window), len(waves.ends) - 1)]
    return ratio(abs(sequences(later.tolist())[1]) - abs(sequences(view.during[VOLTS])[1]), view.nominal)


def _dies_away(view: View) -> bool:
    return view.course.held < 0.6 and not view.course.abrupt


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
    if why := _no_phasors(view, currents=True):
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
    if why := _no_phasors(view, currents=True):
        return why
    if view.unbalance > thresholds.BALANCED:
        return "The change is unbalanced."
    course = view.course
    end = 1 if course.passing else -1 if _dies_away(view) else 0
    # Where the dip can't be known, it is taken to be an ordinary one: on a loaded feeder, or with a line's lag.
    unknown = (view.loaded and not view.has_voltages) or (view.blind and view.lag > 50)
    return view.rise, view.dip if view.dip > 0.1 or not unknown else 0.1, end, view.lag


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
    if why := _no_phasors(view, currents=True):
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
    signs = wave[np.abs(wave) > 0.2 * peak] > 0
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
    if why := _no_phasors(view, currents=True):
        return why
    if view.course.passing:
        return "It comes and goes."
    if not view.has_u0 and view.earth_share > 0.08:
        return _UNVOUCHED
    if (
        view.rise > 0.15
        and view.unbalance <= thresholds.BALANCED
        and (_dies_away(view) or (60 < view.lag < 100 and view.rise < 1))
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
    if not view.brief and view.rise < -0.5:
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
    if why := _no_phasors(view, currents=True):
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
    if why := _no_phasors(view, currents=True):
        return why
    if not view.loaded:
        return "The bay carried no load before."
    left, first = (max(map(abs, phasors[AMPS])) / view.load for phasors in (view.during, view.first))
    return left, first, view.course.passing and view.dip > 0.1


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
    if view.brief or (view.course.end is not None and view.course.cycles < 3):
        return "It does not last."
    cycle = round(view.waves.cycle)
    if rms(view.changes[AMPS, cycle:]) < 0.4 * rms(view.changes[AMPS, :cycle]):
        return "It fades within a cycle."
    if view.shifted and view.shift > 0.05:
        return "The neutral has shifted."
    return view.harmonic, view.change, view.dip if view.has_voltages else 0.0, view.course.passing


@criterion(
    "neutral-shift",
    "The neutral shifts",
    "fault",
    "Voltages",
    (
        scale("rise in U0", VOLTAGE, slight=0.03, high=0.09),
        scale("change between phases", "ΔV2 / ΔU0", small=0.3, alike=0.6),
    ),
    ("fault", "failed VT"),
    ("high", "small", {"fault": 0.92}),
)
def neutral_shift(view: View) -> Measured:
    """Only a path to earth moves all three phases together. A healthy network's U0 is a few per cent, and a failed VT
    moves one phase alone."""
    if not view.has_u0 or view.disturbance.edge is None:
        return NO_CHANGE if view.has_u0 else NO_U0
    return view.shift, view.line_share if view.has_voltages else 0.4


@criterion(
    "voltage-dip",
    "The voltage dips",
    "fault",
    "Voltages",
    (
        scale("voltage dip", VOLTAGE, slight=0.04, deep=0.11),
        scale("the currents' answer", "ΔI / ΔV", none=0.15, some=0.35),
        scale("unbalance of the dip", "ΔV2 / ΔV1", balanced=0.15, unbalanced=0.35),
        PASSING,
    ),
    ("fault", "sag", "failed VT"),
    ("deep", "none", ANY, "no", {"failed VT": 0.9}),
    ("deep", "some", "unbalanced", ANY, {"fault": 0.85}),
    ("deep", "some", "balanced", "yes", {"fault": 0.85}),
    ("deep", "some", "balanced", "no", {"sag": 0.6}),
)
def voltage_dip(view: View) -> Measured:
    """A dip of a tenth that is unbalanced, or that comes and goes, is a short circuit somewhere. If no current notices
    it, it is not in the network but in the VT."""
    if why := _no_phasors(view, voltages=True):
        return why
    if view.blind:  # a line that is closed on to a fault carries its highest current
        if view.dip > 0.97 or view.step < 0.3 * max(view.highest[AMPS]):
            return NO_BEFORE
        return view.dip, 1, _voltage_unbalance(view), view.course.passing
    if not view.loaded:
        return "There is no load current to vouch for it."
    if view.rise > 1 and _voltage_unbalance(view) < thresholds.BALANCED and not view.course.passing:
        return "This bay's own current causes it."
    if _is_unfed(view) or _impedance_angle(view) < thresholds.SAME_ANGLE:
        return _UNFED if _is_unfed(view) else _IN_PHASE
    if view.rise < -0.75 and _voltage_unbalance(view) < thresholds.BALANCED and view.course.end is None:
        return "The supply is switched off."
    return view.dip, view.answer, _voltage_unbalance(view), view.course.passing


@criterion(
    "unfed-dip",
    "A dip that no feeder feeds",
    "fault",
    "Voltages",
    (scale("voltage dip", VOLTAGE, none=0.01, slight=0.03),),
    ("fault", "sag"),
    ("slight", {"sag": 0.8}),
)
def unfed_dip(view: View) -> Measured:
    """If none of a station's feeders draws more, nothing goes to earth, and too much voltage is left for a fault on the
    bus, the dip comes from the supply."""
    if why := _no_phasors(view, currents=True, voltages=True):
        return why
    return (view.dip,) if _is_unfed(view) else "It takes three loaded feeders, none of which draws more."


def _is_unfed(view: View) -> bool:
    views = view.disturbance.views
    if (
        len(views) < 3
        or view.blind
        or view.dip > thresholds.BUS_DIP
        or view.shift > 0.1 * view.dip
        or view.answer < thresholds.FOLLOWS
    ):
        return False
    return all(each.loaded and -0.75 < each.rise < 0.1 for each in views)


@criterion(
    "supply-dip",
    "A balanced dip that keeps its angle",
    "fault",
    "Voltages",
    (
        scale("voltage dip", VOLTAGE, slight=0.04, deep=0.09),
        scale("angle between what is left and what is lost", "°", none=3, some=thresholds.SAME_ANGLE),
    ),
    ("fault", "sag"),
    ("deep", "none", {"sag": 0.8}),
    ("deep", "some", {"fault": 0.5}),
    ("slight", ANY, {"sag": 0.4}),
)
def supply_dip(view: View) -> Measured:
    """A three-phase fault divides the voltage between the source and the way to the fault. A feeder has more resistance
    than its transformer, so a fault on one turns the voltage as it falls. A dip from the grid above does not."""
    if why := _no_phasors(view, currents=True, voltages=True):
        return why
    angle = _impedance_angle(view)
    if angle < thresholds.SAME_ANGLE:
        return view.dip, angle
    return "It is no passing balanced dip that keeps its angle, and that the load only follows."


def _impedance_angle(view: View) -> float:
    """Between the source and the way to a balanced fault that no bay feeds. A bus fault leaves too little to tell."""
    if (
        view.blind
        or view.shifted
        or not (view.course.passing and 0 < view.dip < thresholds.BUS_DIP and view.answer > thresholds.FOLLOWS)
    ):
        return NAN
    if _voltage_unbalance(view) > 0.15 or not all(
        each.loaded and each.rise < 0.1 and each.answer < thresholds.PASSIVE for each in view.disturbance.views
    ):
        return NAN
    return abs(degrees_between(sequences(view.during[VOLTS])[1], -view.volts[1]))


@criterion(
    "voltage-alone",
    "The voltage dips, with no load to ask",
    "fault",
    "Voltages",
    (
        scale("voltage dip", VOLTAGE, slight=0.04, deep=0.11),
        scale("change in the next phase", "of the largest", none=0.015, some=0.05),
        scale("voltage left", VOLTAGE, none=0.05, some=0.15),
        PASSING,
    ),
    ("fault", "sag", "failed VT", "switching"),
    ("deep", ANY, "some", "yes", {"fault": 0.85}),
    ("deep", ANY, "none", "yes", {"switching": 0.4}),
    ("deep", "none", ANY, "no", {"failed VT": 0.65}),
    ("deep", "some", "some", "no", {"fault": 0.6}),
    ("deep", "some", "none", "no", {"switching": 0.6}),
)
def voltage_alone(view: View) -> Measured:
    """Protection ends a short circuit, and its dip with it. A blown fuse takes one phase for good, and leaves the
    others just as they were. No voltage at all may be a dead short, or only a supply that is off."""
    if why := _no_phasors(view, voltages=True):
        return why
    if view.loaded or view.blind or (view.flowing and not view.course.passing):
        return NO_BEFORE if view.blind else "There is a current to ask."
    _, middle, largest = sorted(map(abs, view.delta[VOLTS]))
    return view.dip, ratio(middle, largest), max(view.retained), view.course.passing


def _voltage_unbalance(view: View) -> float:
    return ratio(max(abs(view.volts[0]), abs(view.volts[2])), abs(view.volts[1]))


@criterion(
    "brief-dip",
    "A notch in one voltage",
    "fault",
    "Voltages",
    (
        scale("fall over its first cycle", VOLTAGE, slight=0.008, clear=0.03),
        scale("change between phases", "ΔV2 / ΔU0", to_earth=3, clear_of_earth=6),
        scale("fundamental", "of the change's RMS", little=0.3, much=0.5),
    ),
    ("fault", "switching"),
    ("clear", "to earth", "much", {"fault": 0.75}),
)
def brief_dip(view: View) -> Measured:
    """A loop of current to earth, here or on a neighbour, takes a piece out of one phase's voltage. Ringing gives back
    what it takes."""
    if not (view.has_voltages and view.has_u0) or view.blind:
        return NO_BEFORE if view.has_voltages and view.has_u0 else NO_U0
    if not view.brief or view.shifted or view.burst < view.waves.cycle / 8:
        return "It is no loop of short-circuit current."
    falls = [abs(then) - abs(now) for now, then in zip(view.first[VOLTS], view.before[VOLTS], strict=True)]
    phase = VOLTS.start + falls.index(max(falls))
    whole = rms(view.changes[phase, : view.disturbance.first])
    return max(falls) / view.nominal, view.line_share, ratio(abs(view.first[phase] - view.before[phase]), whole)


@criterion(
    "slight-change",
    "A slight change in voltage, with no load to ask",
    "fault",
    "Voltages",
    (scale("voltage change", VOLTAGE, slight=0.04, large=0.08), scale("rise in U0", VOLTAGE, none=0.015, some=0.04)),
    ("fault", "switching"),
    ("slight", "none", {"switching": 0.8}),
)
def slight_change(view: View) -> Measured:
    """Taps, capacitors and load move the voltage by a few per cent, for good, and leave the neutral alone."""
    if why := _no_phasors(view, voltages=True):
        return why
    if view.loaded or view.flowing or view.blind or view.course.passing:
        return "There is a current to ask, or the change does not last."
    return view.moved, view.shift if view.has_u0 else 0.0


@criterion(
    "passing-change",
    "A slight change that comes and goes",
    "fault",
    "Voltages",
    (scale("voltage change", VOLTAGE, noise=0.003, clear=0.01), scale("duration", "cycles", transient=1.2, held=2)),
    ("fault", "sag"),
    ("clear", "held", {"fault": 0.65}),
)
def passing_change(view: View) -> Measured:
    """A change that holds for some cycles and is then cut off is what a distant fault and its breaker leave."""
    if why := _no_phasors(view, voltages=True):
        return why
    if not view.course.passing or view.blind or view.answer < 0.3:
        return "It does not come and go in the currents and the voltages alike."
    if _is_unfed(view) or (view.change > 0.15 and view.harmonic > 0.22):
        return _UNFED if _is_unfed(view) else "The current is no sine."
    if _impedance_angle(view) < thresholds.SAME_ANGLE:
        return _IN_PHASE
    size = max(view.moved, ratio(abs(view.volts[0]), view.nominal))
    return size, view.course.cycles if view.course.cycles < 60 else 0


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
    if not view.has_u0 and view.earth_share > 0.08:
        return _UNVOUCHED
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
    scales = np.array([view.load or max(view.highest[:4]) or 1.0] * 4 + [view.nominal or 1.0] * 4)
    size = (np.abs(view.changes[:, : round(0.9 * view.waves.cycle)]) / scales[:, None]).max(axis=0)
    at = int(size.argmax())
    high = size > 0.3 * size[at]
    left = max(rms(size[at + 2 : at + 6]), 2 * rms(size[~high]))
    return int(high.sum()), ratio(left, float(size[at])), view.has_u0 or view.has_voltages


@criterion(
    "relay",
    "The relay's own view",
    "fault",
    "Contacts",
    (flag("picks up or trips"),),
    ("fault", "switching"),
    ("yes", {"fault": 0.5}),
)
def relay(view: View) -> Measured:
    """A relay that picks up after a sudden change has probably seen a fault. One that does not may be set not to."""
    rises = [time for each in view.bay.contacts if each.kind in ("pickup", "trip") for time in each.rises]
    if not rises or view.disturbance.edge is None:
        return NO_CHANGE if rises else "No status channel shows a pick-up or a trip."
    start, stop = view.waves.time(view.disturbance.onset), view.waves.time(view.disturbance.limit)
    return (any(start <= time <= stop for time in rises),)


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
        scale("current unbalance", "I2 / I1", usual=0.25, high=0.45),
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
    dip = 0.0 if not view.has_voltages else view.dip if view.unbalance > 0.25 else max(_recovery(view), view.dip - 0.3)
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
        scale("swing in current", "of its highest", slight=0.25, wide=0.45),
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
    if view.has_voltages and _recovery(view) > 0.04:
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
    if track.shape[1] > 2 and np.abs(track[AMPS, 0] - track[AMPS, 2]).max() > 0.3 * positive and view.swing < 0.25:
        return "The first cycle is unlike the next."
    return shift, unbalance, ratio(max(negative, earth), positive), view.swing
