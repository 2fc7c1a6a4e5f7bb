"""Criteria that read a sudden change in the voltages."""

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.fault.common import NO_SINE, PASSING, VOLTAGE, no_phasors
from gridwhy.analysis.criteria.table import (
    ANY,
    NO_BEFORE,
    NO_CHANGE,
    NO_U0,
    Measured,
    criterion,
    scale,
)
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, NAN, VOLTS, degrees_between, ratio, rms, sequences

_UNFED = "No feeder of the station feeds it."
_IN_PHASE = "It is balanced and keeps its angle, as a dip from the supply does."
UNKNOWN_SHARE = 0.4  # ΔV2 / ΔU0, between the rule's two values: stands in where the record has U0 alone
DEAD_LINE = 0.97  # of the voltage: a dip this deep leaves nothing to measure
CLOSED_ON_FAULT = 0.3  # of the record's highest current
SUPPLY_OFF = 0.75  # of the load: a fall that shows its supply gone
FEWEST_FEEDERS = 3  # that make a record a whole station's
NOT_TO_EARTH = 0.1  # the rise in U0 over the dip, in a dip from the supply
DRAWS_MORE = 0.1  # of the load: a rise that shows a bay to feed the dip
EVEN_DIP = 0.15  # ΔV2 / ΔV1: a dip from the supply is more balanced
VT_TAKES = 0.3  # of the voltage: a failure that is common to all three VTs takes more, and a tap changer less
CURRENTS_ANSWER = 0.3  # ΔI / ΔV: with less, the currents did not notice the change
CLEAR_CHANGE = 0.15  # of the load: a change large enough to show its harmonics
LONGEST_CYCLES = 60  # that a distant fault stands for before it is cleared
SPIKES_A_CYCLE = 8  # a burst so brief that more would fit in a cycle is a spike, and no loop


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
    return view.shift, view.line_share if view.has_voltages else UNKNOWN_SHARE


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
    if why := no_phasors(view, voltages=True):
        return why
    if view.blind:  # a line that is closed on to a fault carries its highest current
        if view.dip > DEAD_LINE or view.step < CLOSED_ON_FAULT * max(view.highest[AMPS]):
            return NO_BEFORE
        return view.dip, 1, _voltage_unbalance(view), view.course.passing
    if not view.loaded:
        return "There is no load current to vouch for it."
    if view.rise > 1 and _voltage_unbalance(view) < thresholds.BALANCED and not view.course.passing:
        return "This bay's own current causes it."
    if _is_unfed(view) or _impedance_angle(view) < thresholds.SAME_ANGLE:
        return _UNFED if _is_unfed(view) else _IN_PHASE
    if view.rise < -SUPPLY_OFF and _voltage_unbalance(view) < thresholds.BALANCED and view.course.end is None:
        return "The supply is switched off."
    if (
        view.answer < thresholds.FOLLOWS
        and _voltage_unbalance(view) < EVEN_DIP
        and view.dip < VT_TAKES
        and not view.course.passing
    ):
        return "No current notices it, but three VTs don't each lose the same small part of their voltage."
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
    if why := no_phasors(view, currents=True, voltages=True):
        return why
    return (view.dip,) if _is_unfed(view) else "It takes three loaded feeders, none of which draws more."


def _is_unfed(view: View) -> bool:
    views = view.disturbance.views
    if (
        len(views) < FEWEST_FEEDERS
        or view.blind
        or view.dip > thresholds.BUS_DIP
        or view.shift > NOT_TO_EARTH * view.dip
        or view.answer < thresholds.FOLLOWS
    ):
        return False
    return all(each.loaded and -SUPPLY_OFF < each.rise < DRAWS_MORE for each in views)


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
    if why := no_phasors(view, currents=True, voltages=True):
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
    if _voltage_unbalance(view) > EVEN_DIP or not all(
        each.loaded and each.rise < DRAWS_MORE and each.answer < thresholds.PASSIVE for each in view.disturbance.views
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
    if why := no_phasors(view, voltages=True):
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
    if not view.brief or view.shifted or view.burst < view.waves.cycle / SPIKES_A_CYCLE:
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
    if why := no_phasors(view, voltages=True):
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
    if why := no_phasors(view, voltages=True):
        return why
    if not view.course.passing or view.blind or view.answer < CURRENTS_ANSWER:
        return "It does not come and go in the currents and the voltages alike."
    if _is_unfed(view) or (view.change > CLEAR_CHANGE and view.harmonic > NO_SINE):
        return _UNFED if _is_unfed(view) else "The current is no sine."
    if _impedance_angle(view) < thresholds.SAME_ANGLE:
        return _IN_PHASE
    size = max(view.moved, ratio(abs(view.volts[0]), view.nominal))
    return size, view.course.cycles if view.course.cycles < LONGEST_CYCLES else 0
