"""What a protection engineer would do about an analysis. A record is of the past, so nothing here says how things
stand now, and a verdict that needs review gets precautions, never an all-clear."""

from gridwhy.analysis.criteria.nature import INTERMITTENT, SELF_CLEARING
from gridwhy.analysis.distance import Location
from gridwhy.analysis.protection import Operation
from gridwhy.analysis.questions import BUS
from gridwhy.analysis.result import Analysis
from gridwhy.analysis.trace import Fault, Severity
from gridwhy.analysis.view import View
from gridwhy.analysis.wording import bay_words, lost_phases
from gridwhy.words import capital

DANGER = "a standing earth fault may be a live conductor on the ground"
_CHECK = "Have an engineer check the waveforms"
_LEAVE_OPEN = "If the line is still switched out, leave it so until then."
_STAY_CLEAR = "Treat any fallen conductor as live."
_FOR_A_CAUSE = {
    "steady": "Nothing to do.",
    "switching": "Nothing to do, if the switching was expected.",
    "inrush": "Nothing to do, if a transformer was meant to be switched in.",
    "motor start": "Nothing to do, unless customers complain of dips.",
    "sag": "Nothing to do here. If customers were disturbed, ask the supplying network's operator what happened.",
    "swing": "Tell the system operator, and check that no distance relay tripped on the swing.",
    "failed VT": (
        "Check the voltage transformer (VT) and its fuses today: protection that relies on it may be blocked, or trip "
        "wrongly. If they are sound, look for a broken conductor upstream."
    ),
    "bad sample": "Nothing to do on the network. If it happens again, have the recorder checked.",
}


def about_faults(analysis: Analysis, done: Operation, slow: bool, doubted: bool) -> str:
    """`done` is what protection did about the first fault; `slow` is whether the breaker ever took too long."""
    first, last = analysis.faults[0], analysis.faults[-1]
    uncleared = last.cleared is None and last.nature != INTERMITTENT
    if doubted:
        return _precautions(last, uncleared, opened=done.interrupted or bool(done.poles))
    said, others = [], any(not later.on_reclose for later in analysis.faults[1:])
    if uncleared and not last.short_circuit:
        said.append(_standing(last))
    elif uncleared and not last.on_reclose:
        said.append("The record ends before the fault does: confirm with the control room now that it was cleared.")
    if not (uncleared and last is first and not first.short_circuit):
        said.append(_follow_up(analysis, first, done, settled=not (others or uncleared or slow)))
    if others and not uncleared:
        said.append("Look into the later fault too.")
    if slow:
        said.append("Have the breaker and its trip circuit tested: it was slow to clear.")
    return " ".join(filter(None, said))


def about_no_fault(analysis: Analysis, view: View, doubted: bool) -> str:
    cause = analysis.cause
    if cause == "switching" and lost_phases(view):
        return (
            "Tell the control room now: a broken conductor may lie live on the ground. "
            "Check the breaker's poles, any fuses and the current transformers too."
        )
    if doubted or cause is None:
        also = " Check the voltage transformer (VT) and its fuses too." * (analysis.severity == Severity.FAILED_VT)
        return f"{_CHECK}. Until then, don't rule out a fault.{also}"
    if cause == "steady" and not (view.flowing or view.live):
        return "Nothing to do, if the line was meant to be dead. If not, check the recorder's connections."
    return _FOR_A_CAUSE[cause]


def _precautions(last: Fault, uncleared: bool, opened: bool) -> str:
    if uncleared or last.nature == INTERMITTENT:
        why = "the fault may not have been cleared" if last.short_circuit else DANGER
        return f"{_CHECK} now, and warn the control room: {why}."
    return f"{_CHECK} before a crew is sent. {_LEAVE_OPEN * opened}".strip()


def _standing(fault: Fault) -> str:
    return (
        f"Tell the control room now, unless it is known to be cleared: {DANGER}. "
        f"{_finding(fault) or f'Find it on {_line(fault)}, and isolate it.'} Keep people away from it."
    )


def _finding(fault: Fault) -> str:
    """How to find the line, where the record does not name it."""
    if fault.bay == BUS:
        return "Look at the bus, and at any feeder that is not recorded."
    if fault.direction == "reverse":
        return "Look for the fault in the records of the neighbouring lines."
    return "" if fault.bay or fault.direction else "Find which line it was on, from the station's other records."


def _follow_up(analysis: Analysis, fault: Fault, done: Operation, settled: bool) -> str:
    """`settled` says that the record ends with this fault over, and nothing else amiss."""
    nature = analysis.answers.get("nature")
    settled = settled and not (nature and nature.doubt)
    if fault.direction == "reverse":
        if done.poles:
            return f"Find out why this breaker opened for a fault behind it. {_finding(fault)}"
        if done.cut_off:
            return f"Check that this line has its supply back. {_finding(fault)}"
        return f"{'Nothing to do on this line. ' * settled}{_finding(fault)}"
    if fault.nature == INTERMITTENT:
        where = _finding(fault) or f"Look on {_line(fault)} for a failing cable joint, a cracked insulator or a tree."
        return f"Tell the control room: a fault that keeps striking often turns into a lasting one. {where}"
    if fault.nature == SELF_CLEARING:
        where = "the station" if _finding(fault) else _line(fault)
        watch = f"Watch {where} for more: brief faults that come back often end in a lasting one."
        return f"{'Nothing urgent. ' * settled}{watch}"
    patrol = _patrol(fault, analysis.location)
    if analysis.reclose == "failed":
        search = _finding(fault) or f"{capital(patrol)}."
        return f"The damage is probably lasting: keep the line out until it is found. {search} {_STAY_CLEAR}"
    if _finding(fault):
        return _finding(fault)
    if analysis.reclose == "successful":
        return f"{'Nothing urgent, as the line came back. ' * settled}{capital(patrol)}, for flashover marks or a tree."
    if done.interrupted or done.poles:
        return f"The record doesn't show the line coming back. If it is still out, {patrol} before it is switched in."
    if fault.cleared is None:
        return f"Then {patrol}."
    onward = f", and {patrol}" if analysis.location.between else ", and patrol beyond it"
    return f"Find which breaker, recloser or fuse cleared it{onward}."


def _line(fault: Fault) -> str:
    return bay_words(fault.bay or "the line", "the line of ")


def _patrol(fault: Fault, location: Location) -> str:
    return f"patrol {_line(fault)} {location.between}".strip()
