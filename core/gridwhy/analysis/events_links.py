"""Whether two records show the same event.

Clocks only say which records could: they may be seconds apart, and whole time zones. The waveforms must then agree in a
way that chance would hardly give, and the looser the clocks, the more they must agree.
"""

import math

from gridwhy.analysis.distance import TRANSMISSION
from gridwhy.analysis.signature import BRIEF, Signature
from gridwhy.files.cells import fold

ZONE = 1800.0  # s: time zones, and summer time, differ by multiples of this
DRIFT = 60.0  # s by which two clocks that no one synchronises may differ, beyond that
REACH = 14 * 3600 + DRIFT  # s: no zone lies further from UTC
SAME_LEVEL = 0.12  # of the voltage: the buses of one voltage level lie this near each other
LEAST_RATIO = 1.5  # of a transformer between two levels
SAME_VOLTAGE = 0.03  # of the normal voltage: two VTs on one bus
SAME_CURRENT = 0.1  # of the current: two CTs in one circuit, and two windows that are not quite the same
SAME_POWER = 0.1  # of the power: the two ends of a line, with its losses
TAPPED = 0.6  # the same, where a load is tapped off between them
IDLE = 0.002  # of the fault's power: a smaller flow is lost in the CTs' errors
SAME_LINE = 0.12  # of its reactance: the data that two devices hold for one line
NOTABLE = 0.05  # of the normal voltage: a smaller change is like too many others
SEQUENTIAL = 2.5  # cycles by which the breakers at a line's two ends may differ
_SECONDARY = 500.0  # V: a lower voltage is a secondary one, and says nothing of the level
VT_ERROR = 0.004  # of the normal voltage: two VTs may differ by this much however slight the change
PEAK_ERROR = 2.5  # times SAME_CURRENT: two devices sample and filter a spike differently


def beyond_zones(seconds: float) -> float:
    """What is left of a difference between two clocks, once whole zones are taken out."""
    return (seconds + ZONE / 2) % ZONE - ZONE / 2


def marks(a: Signature, b: Signature) -> tuple[float, float]:
    """The same instant on each record's time axis: the onset, or else the clearing."""
    if (a.onset is None or b.onset is None) and a.cleared is not None and b.cleared is not None:
        return a.cleared, b.cleared
    return a.anchor, b.anchor


def clock_gap(a: Signature, b: Signature) -> float | None:
    """By how much b's clock is ahead, if these are one event. None if either has no date."""
    if a.started is None or b.started is None:
        return None
    mine, theirs = marks(a, b)
    return b.started - a.started + theirs - mine


def phases(signature: Signature) -> str:
    """Empty if they are not known. Earth is left out of a fault between phases, as two devices may differ on it."""
    return (signature.fault or "").removesuffix("G")


def link(a: Signature, b: Signature) -> str:
    """Why the two are one event, as a sentence; empty if they are not."""
    gap = clock_gap(a, b)
    if gap is None or abs(gap) > REACH or abs(beyond_zones(gap)) > DRIFT:
        return ""
    if (a.frequency, a.simulated, a.fault == "none") != (b.frequency, b.simulated, b.fault == "none"):
        return ""
    cycle, blur = 1 / a.frequency, a.blur + b.blur
    sudden = a.onset is not None and b.onset is not None
    if a.fault == "none" and not (sudden and a.nature == b.nature):
        return ""
    in_step = abs(beyond_zones(gap)) <= (blur + cycle / 2 if sudden else SEQUENTIAL * cycle)
    alike = not phases(a) or not phases(b) or phases(a) == phases(b)
    if alike and opposite_ends(a, b, in_step) and _same_wave(a, b, 2 * blur):
        return "They show the same fault from the two ends of a line."
    if a.device == b.device and abs(gap) > blur:
        return ""
    if alike and sudden and (reason := _same_place(a, b, in_step)):
        return reason
    return _from_afar(a, b, alike, sudden) if in_step else ""


def opposite_ends(a: Signature, b: Signature, in_step: bool = False) -> bool:
    """Both feed a short circuit or pass it on, at one voltage level, and what one sent before it the other received.

    A tapped load or a wrong ratio upsets that balance, so on a transmission line opposite flows will do, if the clocks
    are in step or both ends place the fault on one line.
    """
    if not (a.short_circuit and b.short_circuit and a.power and b.power and _level(a, b) == "same"):
        return False
    if a.line and b.line and not (_near(a.line[1], b.line[1], SAME_LINE) and _same_length_of_line(a, b)):
        return False
    least = IDLE * min((each.volts or 0) * max(each.added) for each in (a, b))
    idle = min(abs(a.power), abs(b.power)) < least
    balanced = not idle and _near(a.power, -b.power, SAME_POWER, least)
    if "reverse" in (a.direction, b.direction):
        return balanced and a.direction != b.direction and _same_current(a, b, 2 * SAME_CURRENT)
    if a.place and b.place and abs(a.place[0] + b.place[0] - 1) > 2 * (a.place[1] + b.place[1]) + SAME_LINE:
        return False
    opposite = a.power * b.power < 0 and _near(a.power, -b.power, TAPPED)
    unloaded = max(abs(a.power), abs(b.power)) < 2 * least
    return balanced or (_is_high(a, b) and (in_step or bool(a.place and b.place)) and (opposite or unloaded))


def _same_length_of_line(a: Signature, b: Signature) -> bool:
    return not a.line[2] or not b.line[2] or _near(a.line[2], b.line[2], SAME_LINE / 3)


def _same_place(a: Signature, b: Signature, in_step: bool) -> str:
    """On one bus, or one behind the other in one circuit."""
    blur, cycle, level = a.blur + b.blur, 1 / a.frequency, _level(a, b)
    one_station = _one_station(a, b)
    # Behind a fault, its end shows only in the voltage's recovery, which may be slow.
    behind = (a.direction == "reverse") != (b.direction == "reverse")
    timed = _same_length(a, b, blur + cycle * (3 if behind and one_station else 0.5 if behind or one_station else 0))
    brief = a.nature in BRIEF and b.nature in BRIEF
    if timed is False or level == "other" or not _same_wave(a, b, blur):
        return ""
    current = _same_current(a, b, SAME_CURRENT)
    if brief and a.peak and b.peak:  # a strike is too short for a phasor
        current = _near(a.peak, b.peak, PEAK_ERROR * SAME_CURRENT) and _near(a.load or 0, b.load or 0, SAME_CURRENT / 2)
    if a.added and b.added and not current and a.direction == b.direction != "reverse":
        return ""  # each has a fault of its own
    if {a.direction, b.direction} == {"bus", "forward"}:
        return ""
    if a.sag and b.sag:
        change = max(abs(1 - share) for share in a.sag + b.sag)
        apart = max(abs(mine - theirs) for mine, theirs in zip(a.sag, b.sag, strict=True))
        one_bus = apart <= min(SAME_VOLTAGE * max(*a.sag, 1), VT_ERROR + change / 4)
        one_bus &= level == "unknown" or _near(a.volts or 0, b.volts or 0, SAME_VOLTAGE)
        if one_bus and current and _near(a.load or 0, b.load or 0, SAME_CURRENT / 2, 0.002 * max(a.added, default=0)):
            return "They show the same voltages and currents."
        if one_bus and change > NOTABLE and (one_station or (timed and _is_high(a, b))):
            return "They show the same voltages, on one bus."
        if one_bus and one_station and in_step and brief and behind and a.strikes == b.strikes:
            return "They show the same brief fault, on one bus."
        if not (in_step and timed and a.short_circuit and current and _downstream(a, b)):
            return ""
    if current and timed and (one_station or in_step):
        return "The same fault current passes both, for the same time."
    if one_station and timed and in_step and phases(a) == phases(b) and not (a.added and b.added and a.sag and b.sag):
        return "They show the same fault at one station, at the same time and for as long."
    return ""


def _downstream(a: Signature, b: Signature) -> bool:
    """In one circuit, the one that carries less load lies nearer the fault, and so dips further."""
    further, nearer = sorted((a, b), key=lambda each: min(each.sag), reverse=True)
    if not (_same_current(a, b, SAME_CURRENT / 3) and _near(a.volts or 0, b.volts or 0, 2 * SAME_VOLTAGE)):
        return False
    return (nearer.load or 0) < (further.load or 0) and (nearer.volts or 0) < (further.volts or 0)


def _from_afar(a: Signature, b: Signature, alike: bool, sudden: bool) -> str:
    """A fault on the transmission network shows at many stations, and any fault on both sides of a transformer."""
    through_transformer = _level(a, b) == "other"
    one_station = _one_station(a, b)
    if a.fault == "none" or not (_is_high(a, b) or (through_transformer and one_station)):
        return ""
    both_forward = a.direction == b.direction == "forward"
    if not alike and (both_forward or not through_transformer):
        return ""
    if both_forward and not one_station and (through_transformer or not _in_series(a, b)):
        return ""
    if not sudden:
        return "The same fault is cleared at the same instant." if alike and a.cleared and b.cleared else ""
    timed = _same_length(a, b, a.blur + b.blur + (0.5 if both_forward else 1) / a.frequency)
    if timed is False or (through_transformer and not (timed and _through_transformer(a, b))):
        return ""
    if not through_transformer and not _same_wave(a, b, 2 * (a.blur + b.blur)):
        return ""
    return "The same fault begins at the same instant, and lasts as long."


def _through_transformer(a: Signature, b: Signature) -> bool:
    """A fault on the higher level dips the lower one about as much. One on the lower level draws its power through."""
    if not (a.sag and b.sag):
        return False
    high, low = sorted((a, b), key=lambda each: each.volts or 0, reverse=True)
    if (high.volts or 0) < LEAST_RATIO * (low.volts or 0):
        return False
    above, below = (1 - (sum(share**2 for share in each.sag) / 3) ** 0.5 for each in (high, low))
    if low.direction == "reverse":
        return above > NOTABLE and above / 3 < below < above + SAME_VOLTAGE and _is_high(a, b)
    if high.place and sum(high.place) < 1:
        return False  # the fault is on its own line
    drawn = [(each.volts or 0) * math.hypot(*each.added) for each in (high, low)]
    return (
        high.direction == "forward"
        and low.short_circuit
        and above < below
        and _near(drawn[0], drawn[1], 2 * SAME_CURRENT)
    )


def _in_series(a: Signature, b: Signature) -> bool:
    """Whether two that both look towards a fault can be seeing the same one: only one line can hold it."""
    if a.place and b.place and max(a.place[0], b.place[0]) < 1:
        return bool(a.line and b.line) and _near(a.line[1], b.line[1], SAME_LINE / 10)
    if not (a.sag and b.sag and a.added and b.added):
        return True
    further, nearer = sorted((a, b), key=lambda each: min(each.sag), reverse=True)
    return max(further.added) <= max(nearer.added) * (1 + SAME_CURRENT)


def _near(one: float, other: float, share: float, least: float = 0.0) -> bool:
    return abs(one - other) <= share * max(abs(one), abs(other)) + least


def _level(a: Signature, b: Signature) -> str:
    if not a.volts or not b.volts or min(a.volts, b.volts) < _SECONDARY:
        return "unknown"
    return "same" if _near(a.volts, b.volts, SAME_LEVEL) else "other"


def _one_station(a: Signature, b: Signature) -> bool:
    return bool(a.station) and fold(a.station) == fold(b.station)


def _is_high(a: Signature, b: Signature) -> bool:
    return max(a.volts or 0, b.volts or 0) * 3**0.5 > TRANSMISSION


def _same_length(a: Signature, b: Signature, seconds: float) -> bool | None:
    """None where either record ends first."""
    return None if a.lasted is None or b.lasted is None else abs(a.lasted - b.lasted) <= seconds


def _same_wave(a: Signature, b: Signature, seconds: float) -> bool:
    """Whether it began at the same point on the wave, which needs no clock. True where either has no voltage."""
    return a.wave is None or b.wave is None or abs((a.wave - b.wave + 180) % 360 - 180) <= 360 * a.frequency * seconds


def _same_current(a: Signature, b: Signature, share: float) -> bool:
    if not a.added or not b.added:
        return False
    most = max(a.added + b.added)
    return all(abs(mine - theirs) <= share * most for mine, theirs in zip(a.added, b.added, strict=True))
