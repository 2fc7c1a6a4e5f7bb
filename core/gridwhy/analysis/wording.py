"""An analysis in words. Times in a sentence count from the fault's onset."""

import re
from collections.abc import Mapping, Sequence

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.nature import CLEARED, INTERMITTENT, SELF_CLEARING, STANDING
from gridwhy.analysis.protection import Operation
from gridwhy.analysis.questions import BUS
from gridwhy.analysis.trace import Answer, Fault
from gridwhy.analysis.verdicts import ELSEWHERE
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, RESIDUAL
from gridwhy.words import capital, counted, listed, significant

_STOPS, _GOES_ON, _SWITCHED_OFF, _UNCHANGED = 0.06, 0.5, 0.1, 0.05  # shares of the load before
_LOW_VOLTAGE = 0.9  # of the voltage before
_RUNS_UP = 0.9  # a motor's starting current falls below this share of itself, and a reactor's does not
_EARLIER_RESIDUAL = 0.25  # of the load
_OF_TYPE, _OF_PLACE = {"phases", "earth"}, {"bay", "direction"}  # the questions
_WORTH_NAMING = 0.5  # of belief: a headline does not offer an answer with less
_READS_AS_A_PLACE = re.compile(r"[a-z]{3}|(?i:line|feeder|cable|circuit|bay|bus)")

CAUSES = {
    "steady": "steady running",
    "switching": "switching",
    "inrush": "transformer inrush",
    "motor start": "a motor start",
    "sag": "a sag from elsewhere",
    "swing": "a power swing",
    "failed VT": "a failed VT",
    "bad sample": "a bad sample",
}


def type_words(kind: str | None) -> str:
    """ "CG" is "phase C to earth"."""
    if kind is None:
        return "a fault"
    if kind == "ABC":
        return "a three-phase fault"
    phases = kind.removesuffix("G")
    if phases == kind:
        return f"phase {kind[0]} to phase {kind[1]}"
    return f"phase{'s' * (len(phases) > 1)} {listed(phases)} to earth"


def amperes(value: float, primary: bool = True) -> str:
    if not primary:
        return f"{significant(value, 3)} in the record's own units"
    return (
        f"{significant(value / 1000, 2 if value < 9950 else 3)} kA"
        if value >= 995
        else f"{significant(value, 2 if value < 99.5 else 3)} A"
    )


def span(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{max(1000 * seconds, 1):.0f} ms"


def bay_words(name: str, before: str = "") -> str:
    """A code such as W means nothing in a sentence, so it is "bay W", with `before` in front."""
    return name if not name or _READS_AS_A_PLACE.search(name) else f"{before}bay {name}"


def _named(fault: Fault) -> str:
    return "an earth fault" if fault.type is None and fault.shift else type_words(fault.type)


def _described(fault: Fault) -> str:
    """For one who does not know that "phase C to earth" is a fault."""
    if fault.type is None:
        return _named(fault)
    if fault.type == "ABC":
        return "a three-phase short circuit"
    return f"a {'short circuit' if fault.short_circuit else 'fault'} from {type_words(fault.type)}"


def _place(fault: Fault, behind: str) -> str:
    if fault.direction == "reverse":
        return behind
    return "on the bus" if fault.bay == BUS else f"on {bay_words(fault.bay)}" if fault.bay else ""


def _bare(words: str) -> str:
    return words.removeprefix("a ").removeprefix("an ")


def verdict(fault: Fault) -> str:
    """What a reviewer confirms: the type, and the place."""
    return capital(f"{_bare(_named(fault))} {_place(fault, 'behind the relay')}".strip())


def fault_heading(fault: Fault, answers: Mapping[str, Answer], done: Operation, reasons: Sequence[str]) -> str:
    """A reason that belongs to no one question may touch them all. Then only the relay's trip vouches for a fault."""
    place = _place(fault, ELSEWHERE)
    if not reasons:
        return capital(f"{_bare(_described(fault))} {place}".strip()) if fault.type else verdict(fault)
    doubted = {question for question, answer in answers.items() if answer.doubt in reasons}
    general = not set(reasons) <= {answer.doubt for answer in answers.values()}
    if "fault" in doubted:
        return f"A disturbance, possibly a fault {place * (not doubted & _OF_PLACE)}".strip()
    type_known = not (general or doubted & _OF_TYPE)
    place_known = not (general or doubted & _OF_PLACE)
    what = _described(fault) if type_known else "a fault"
    if general and done.time("trip") is None:
        what = "signs of a fault"
    unlikely = {question for question in doubted if answers[question].fusion.belief.max() < _WORTH_NAMING}
    kind = "" if type_known or unlikely & _OF_TYPE or _named(fault) == "a fault" else _named(fault)
    where = "" if place_known or unlikely & _OF_PLACE else place
    possible = f"{kind} {where}".strip()
    unknown = ["type"] * (not type_known and not kind) + ["place"] * bool(doubted & _OF_PLACE and not where)
    parts = [f"{what} {place * place_known}".strip()]
    parts += [f"possibly {possible}"] * bool(possible) + [f"{' and '.join(unknown)} uncertain"] * bool(unknown)
    return capital(", ".join(parts))


def cause_heading(cause: str | None, view: View, sure: bool) -> str:
    if cause == "switching" and (lost := lost_phases(view)):
        return f"Current lost in phase{'s' * (len(lost) > 1)} {listed(lost)}"
    what = "a failed voltage transformer" if cause == "failed VT" else CAUSES.get(cause or "")
    if what is None:
        return "Can't tell whether there was a fault"
    if sure:
        return f"No fault{' on the line' * (cause == 'failed VT')}: {what}"
    return "No fault found, but none ruled out" if cause == "steady" else f"A disturbance, possibly {what}"


def fault_sentence(
    faults: Sequence[Fault], view: View, done: Operation, reclose: str | None, distance: str, *, sure: bool
) -> str:
    fault, name = faults[0], bay_words(view.bay.name)
    what = _described(fault)
    if fault.bay == BUS:
        opening = f"{what} on the bus, or on a feeder that is not recorded"
    elif fault.direction == "reverse":
        opening = f"{what}, {ELSEWHERE} (behind the relay)"
        untouched = not done.interrupted and done.time("trip") is None
        if sure and untouched and all(each.direction == "reverse" for each in faults):
            opening = f"no fault on {name or 'this line'}: {opening}"
    elif fault.direction == "forward" and fault.nature == CLEARED and not done.interrupted:
        opening = f"{what} in the direction of {name}" if name else f"{what}, ahead of the relay"
    elif fault.direction == "forward" or fault.bay:
        name = name or bay_words(fault.bay or "")
        opening = f"{what} on {name}" if name else f"{what}, ahead of the relay"
    else:
        opening = what
    opening = opening if sure else f"it looks most like {opening}"
    parts = [f"{opening}, {distance}" if distance else opening, _size(fault, view)]
    if fault.onset is None:
        parts.append("it was already there in the record's first cycle")
    for time, kind in fault.evolved:
        parts.append(f"{_since(fault, time, 'after')} it became {type_words(kind)}")
    parts.append(_ending(fault, view, done, reclose, sum(each.on_reclose for each in faults)))
    if later := [each for each in faults[1:] if not each.on_reclose]:
        each = later[0]
        place = f" on {bay_words(each.bay)}" if each.bay and each.bay not in (BUS, fault.bay) else ""
        place = place or {"forward": ", ahead of the relay", "reverse": ", behind the relay"}.get(
            each.direction or "", ""
        )
        more = f", and {len(later) - 1} more after that" if len(later) > 1 else ""
        stands = ", and stands at the record's end" if later[-1].nature == STANDING and not more else ""
        parts.append(
            f"another fault followed {_since(fault, each.onset or 0, 'after')}: {_named(each)}{place}{more}{stands}"
        )
    return " ".join(f"{capital(part)}." for part in parts if part)


def _since(fault: Fault, time: float, word: str = "at") -> str:
    return f"{word} {span(time - fault.onset)}" if fault.onset is not None else f"{span(time)} into the record"


def _size(fault: Fault, view: View) -> str:
    primary, own = view.bay.primary, fault.direction != "reverse" and fault.bay != BUS
    if fault.current and own and (view.course.fed or not view.shifted):
        return f"it drew {amperes(fault.current, primary)}"
    if fault.nature in (SELF_CLEARING, INTERMITTENT) and fault.peak and own and primary and view.pulse:
        return f"it drew {amperes(fault.peak)} at the first peak"
    if fault.shift:
        earth = (
            f", with {amperes(fault.earth_current)} of earth current" if fault.earth_current and own and primary else ""
        )
        moved = "is" if fault.onset is None else "rose by"
        return f"the neutral voltage {moved} {fault.shift:.0%} of the phase voltage{earth}"
    return f"the voltage fell by {fault.dip:.0%}" if fault.dip and fault.dip >= 0.01 else ""


def _ending(fault: Fault, view: View, done: Operation, reclose: str | None, failures: int) -> str:
    trip = done.time("trip")
    steps = [] if trip is None else [f"the relay tripped {_since(fault, trip, 'after')}"]
    if fault.nature == INTERMITTENT:
        steps.insert(
            0, f"it struck {counted(len(fault.strikes), 'time')} in {span(fault.strikes[-1] - fault.strikes[0])}"
        )
    elif fault.cleared is None:
        last = "it is still there" if fault.nature == STANDING else "it may still be there"
        steps.append(f"{last} when the record ends")
    elif done.interrupted:
        breaker = f"pole {done.poles}" if len(done.poles) == 1 else "the breaker"
        steps.append(f"{breaker} cleared it {_since(fault, fault.cleared)}")
    elif fault.nature == SELF_CLEARING:
        steps.append(f"it went out by itself {_since(fault, fault.cleared, 'after')}")
    else:
        how = "was cleared elsewhere" if view.loaded and fault.nature == CLEARED else "ended"
        steps.append(f"it {how} {_since(fault, fault.cleared, 'after')}")
    if done.cut_off:
        steps.append("this line lost its supply")
    if done.poles and not done.interrupted:
        steps.append("this breaker then opened")
    if reclose == "successful":
        tries = f"after {counted(failures, 'failed attempt')} " * bool(failures)
        steps.append(f"{tries}the line was switched back in and stayed in")
    elif reclose == "failed":
        when = (
            f"on each of {failures} attempts to switch the line in"
            if failures > 1
            else "when the line was switched in again"
        )
        steps.append(f"the fault came back {when}")
    return f"{', '.join(steps[:-1])}, and {steps[-1]}" if len(steps) > 1 else steps[0]


def lost_phases(view: View) -> list[str]:
    """Those whose current stops while another's goes on."""
    levels = [abs(amps) for amps in view.during[AMPS]]
    if not view.loaded or view.brief or not max(levels) > _GOES_ON * view.load:
        return []
    return sorted(phase for phase, amps in zip(view.bay.phases, levels, strict=True) if amps < _STOPS * view.load)


def cause_sentence(cause: str | None, view: View, sure: bool) -> str:
    """Here times count from the record's start."""
    event = view.disturbance
    at = f"at {span(view.waves.time(event.onset))}"
    primary = view.bay.primary
    level = max(map(abs, view.during[AMPS]))
    place = f" on {bay_words(view.bay.name)}" if view.bay.name and len(event.views) > 1 else ""
    if cause == "switching" and (lost := lost_phases(view)):
        which = f"phase{'s' * (len(lost) > 1)} {listed(lost)}"
        return f"The current in {which}{place} stops {at}: an open pole, a broken conductor or a lost CT."
    if cause == "steady" and not (view.flowing or view.live):
        return "No fault: no phase carries a current or a voltage."
    if cause and not sure:
        return f"No fault was found. {f'The change {at}' if event.edge else 'It'} looks most like {CAUSES[cause]}."
    if cause == "steady":
        load = f", at {amperes(level)}" if view.flowing and primary and len(event.views) == 1 else ""
        return (
            f"No fault: steady running{load}, with {'only slight changes' if view.waves.edges else 'no sudden change'}."
        )
    if cause == "swing":
        return "No fault: the current rises and falls slowly in all three phases, as in a power swing."
    if cause == "failed VT":
        low = [phase for phase, kept in zip(view.bay.phases, view.retained, strict=True) if kept < _LOW_VOLTAGE]
        which = f"phase {listed(sorted(low))}'s voltage" if len(low) == 1 else "the voltage"
        when = f"falls {at}" if event.edge else "is low throughout"
        unmoved = ", and no current changes with it" if view.loaded else ""
        return f"No fault on the line: {which} {when}{unmoved}, as when a voltage transformer fails."
    if cause == "bad sample":
        return f"No fault: a spike {at} leaves no trace in the next samples, so it is a bad sample."
    if cause == "inrush":
        return f"No fault: the inrush of current{place} {at} is that of a transformer being switched in."
    if cause == "motor start":
        what = "a motor starts" if view.course.held < _RUNS_UP else "a motor starts or a reactor is switched in"
        return f"No fault: {what}{place} {at}" + (f", and the current rises to {amperes(level)}." if primary else ".")
    if cause == "sag":
        here = "these feeders" if len(event.views) > 1 else "this line"
        lasts = f" for {span(view.course.cycles / view.waves.found.frequency)}" if view.course.end else ""
        return f"No fault on {here}: the voltage falls by {view.dip:.0%}{lasts} {at}, from the supply side."
    if cause == "switching":
        if view.brief or not view.has_currents or abs(level - view.load) < _UNCHANGED * view.load:
            return f"No fault: a switching transient {at}."
        if level < _SWITCHED_OFF * view.load:
            return f"No fault: the current{place} is switched off {at}" + (
                f", from {amperes(view.load)}." if primary else "."
            )
        if not view.loaded:
            broken = view.waves.sizes[view.rows[AMPS], 0].max() > thresholds.DEAD * level
            how = "is interrupted, and comes back" if broken else "is switched on"
            return f"No fault: the current{place} {how} {at}" + (f", at {amperes(level)}." if primary else ".")
        if view.gliding:
            return f"No fault: the current{place} moves gradually, from {at.removeprefix('at ')} on."
        step = f"from {amperes(view.load)} to {amperes(level)}" if primary else "up" if level > view.load else "down"
        return f"No fault: switching {at} takes the current{place} {step}."
    return (
        f"Something changes {at}, and no check can say what."
        if event.edge
        else "No onset was found, and no check can say that the network is healthy."
    )


def limits_of(view: View, fault: Fault | None) -> tuple[str, ...]:
    """What this record can't tell."""
    found = []
    if not (view.has_currents or view.has_residual):
        found.append(
            "With no currents, it can't tell the feeder, the direction, the current, or whether the line came back."
        )
    if not (view.has_voltages or view.has_u0):
        found.append("With no voltages, it can't tell the direction or the distance, and may miss a weak earth fault.")
    elif not view.has_u0:
        found.append("With only voltages between phases, it can't see the neutral shift.")
    elif not view.has_voltages:
        found.append("With U0 but no phase voltages, it can't tell the faulted phase by voltage, nor the distance.")
    if view.has_currents and not view.bay.primary:
        found.append("The record does not give primary values, so currents are in its own units.")
    if fault is None:
        return tuple(found)
    if fault.onset is None:
        found.append("The fault is there in the first cycle, so its onset is not known.")
    if view.loaded and abs(view.before[RESIDUAL]) > _EARLIER_RESIDUAL * view.load and view.bay.primary:
        earlier = amperes(abs(view.before[RESIDUAL]))
        found.append(f"{earlier} of residual current flowed already, so a weaker fault may have come first.")
    if not view.bay.contacts:
        found.append(
            "The record has no signal from the relay or the breaker, so the times at which they acted are not known."
        )
    if fault.direction == "reverse" and fault.type and not fault.type.endswith("G"):
        found.append("If the fault lies beyond a transformer, its phases there may differ from those seen here.")
    if view.waves.lag:
        found.append("The samples are filtered, so times are good to about a quarter of a cycle.")
    return tuple(found)
