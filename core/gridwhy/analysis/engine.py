"""From a record to its analysis."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from gridwhy.analysis import advice, doubts, thresholds, wording
from gridwhy.analysis.asking import Panel
from gridwhy.analysis.criteria import CRITERIA
from gridwhy.analysis.criteria.nature import CLEARED, INTERMITTENT, SELF_CLEARING, STANDING
from gridwhy.analysis.distance import Location, locate
from gridwhy.analysis.faults import walk
from gridwhy.analysis.header import line_in_header, relay_report
from gridwhy.analysis.judging import Finding, Judge, Sign
from gridwhy.analysis.questions import BUS
from gridwhy.analysis.register import Register
from gridwhy.analysis.result import Analysis
from gridwhy.analysis.signature import Signature, signature
from gridwhy.analysis.sweeping import make_way_for
from gridwhy.analysis.trace import Moment, Severity
from gridwhy.analysis.two_ended import locate_from_both_ends
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import Waves
from gridwhy.errors import Code, GridwhyError
from gridwhy.outcome import Outcome
from gridwhy.records.bays import read_bays
from gridwhy.records.recording import Recording
from gridwhy.rules.model import RuleModel
from gridwhy.words import capital

SAG = 0.02  # of the voltage: a dip whose end makes an edge of its own
HOLDS = 2  # cycles: no relay and breaker together take less


def analyse(
    recording: Recording,
    lines: Register | None = None,
    criteria: Mapping[str, RuleModel] | None = None,
    others: Sequence[Signature] = (),
) -> Analysis:
    """What happened in a record. `lines` is the line register; `criteria` are edited rules, by criterion.

    `others` are the signatures of its event's other records: with the line's far end among them, both ends locate it.
    """
    for name, model in (criteria or {}).items():
        if name not in CRITERIA:
            raise GridwhyError(f"There is no criterion {name!r}. Choose from {', '.join(CRITERIA)}.")
        CRITERIA[name].check(model)
    make_way_for(recording.size)
    found = read_bays(recording)
    if all(wave is None for bay in found.bays for wave in (bay.currents, bay.residual, bay.voltages, bay.u0)):
        raise GridwhyError(
            f"{recording.name}: one phase alone can't show what happened. Give all three currents or voltages.",
            Code.CHANNELS,
        )
    return _analyse(Waves(found), lines or Register(), dict(criteria or {}), others, {})


def _analyse(
    waves: Waves,
    lines: Register,
    criteria: dict[str, RuleModel],
    ends: Sequence[Signature],
    trust: Mapping[str, Mapping[str, float]],
) -> Analysis:
    recording, panel = waves.found.recording, Panel(criteria, trust)
    faults, others = walk(Judge(waves, panel, lines.earthing(recording.station, recording.name)))
    analysis = _of_faults(faults, others, lines) if faults else _of_no_fault(others, panel)
    if faults and ends and (both := locate_from_both_ends(dict(enumerate([signature(analysis), *ends]))).get(0)):
        analysis = replace(_of_faults(faults, others, lines, both), alone=analysis)
    again, limits = partial(_analyse, waves, lines, criteria, ends), (*analysis.limits, *waves.found.unread)
    return replace(analysis, relay=relay_report(recording), limits=limits, trust=trust, again=again)


def _of_faults(findings: list[Finding], earlier: list[Sign], lines: Register, both: Location | None = None) -> Analysis:
    first = findings[0]
    view, done, answers = first.view, first.operation, first.answers
    found, bay = view.waves.found, view.bay
    faults = tuple(finding.fault for finding in findings)
    fault = faults[0]
    reclose = done.reclose
    for finding, each in zip(findings[1:], faults[1:], strict=True):
        if not each.on_reclose:
            break
        reclose = "successful" if finding.operation.reclose == "successful" else "failed"

    own = fault.direction != "reverse" and fault.bay != BUS and (fault.bay is not None or len(found.bays) == 1)
    recording = found.recording
    known = lines.find(recording.station, bay.name, recording.name, bay.channels) or line_in_header(recording, bay)
    line = known if own else None
    location = both or locate(fault, found, bay, line, first.earthing)
    numbers = {
        "probability": math.prod(answer.fusion.probability for answer in doubts.deciding(first)),
        "onset_ms": fault.onset and 1000 * fault.onset,
        "cleared_ms": fault.cleared and 1000 * fault.cleared,
        "current_a": fault.current,
        "distance_km": location.km,
    }
    reasons = tuple(
        dict.fromkeys([*doubts.about_a_fault(first, earlier), *doubts.against_the_line(first, known, location)])
    )
    outcome = Outcome(
        wording.verdict(fault),
        wording.fault_sentence(faults, view, done, reclose, location.words, sure=not reasons),
        reasons,
        {name: value for name, value in numbers.items() if value is not None},
        found.recording.simulated,
        heading=wording.fault_heading(fault, answers, done, reasons),
    )
    analysis = Analysis(
        found.recording,
        outcome,
        found,
        bay,
        max(_severity(finding, reclose) for finding in findings),
        answers,
        faults,
        tuple(sorted((moment for finding in findings for moment in _moments(finding)), key=lambda each: each.time)),
        earthing=first.earthing,
        bay=bay.name if fault.bay != BUS and (own or len(found.bays) == 1) else None,
        faulted_channels=tuple(bay.channels) if own else (),
        pickup=done.time("pickup"),
        trip=done.time("trip"),
        opened=done.time("open"),
        reclosed=None if done.closed is None else view.waves.time(done.closed - 0.5),
        reclose=reclose,
        limits=(*wording.limits_of(view, fault), *filter(None, [location.reason])),
        location=location,
        line=line,
    )
    return _advised(analysis, partial(advice.about_faults, analysis, done, any(map(_slow, findings))))


def _advised(analysis: Analysis, advise: Callable[[bool], str]) -> Analysis:
    """`advise` is told whether the verdict is in doubt."""
    outcome = replace(analysis.outcome, advice=advise(bool(analysis.outcome.reasons)))
    return replace(analysis, outcome=outcome, remedy=advise(False))


def _of_no_fault(signs: list[Sign], panel: Panel) -> Analysis:
    """The largest disturbance speaks for the record, unless something was amiss from the start."""
    start, notable = signs[0], _notable(signs[1:])
    chosen, cause = start, panel.answer("cause", start.answer.readings)
    if notable and cause.label not in ("swing", "failed VT"):
        chosen = max(notable, key=lambda sign: doubts.size(sign.view))
        cause = panel.answer("cause", chosen.answer.readings)
    view, asked = chosen.view, chosen.answer
    found, label = view.waves.found, cause.label if asked.label == "no fault" else None
    hidden = list(doubts.hidden_fault(chosen, [start, *notable]))
    reasons = tuple(dict.fromkeys([*doubts.about_no_fault(chosen, cause), *hidden]))
    outcome = Outcome(
        f"No fault: {wording.CAUSES[label]}" if label else "Can't tell",
        wording.cause_sentence(label, view, not (reasons or cause.doubt)),
        reasons,
        {"probability": asked.fusion.probability},
        found.recording.simulated,
        heading=wording.cause_heading(label, view, sure=not reasons),
    )
    words = capital(wording.CAUSES[label]) if label else "A change"
    analysis = Analysis(
        found.recording,
        outcome,
        found,
        view.bay,
        {"steady": Severity.NOTHING, "failed VT": Severity.FAILED_VT}.get(label or "", Severity.DISTURBANCE),
        {"fault": asked, "cause": cause},
        moments=tuple(_change(sign, words if sign is chosen else "A change") for sign in notable),
        cause=label,
        bay=view.bay.name,
        reclose="none" if view.has_currents else None,
        limits=wording.limits_of(view, None),
    )
    return _advised(analysis, partial(advice.about_no_fault, analysis, view))


def _notable(signs: list[Sign]) -> list[Sign]:
    """Those that stand out, but for the end of a sag, which is no second change."""
    found: list[Sign] = []
    for sign in signs:
        view, last = sign.view, found[-1].view if found else None
        ends = (
            last
            and last.dip > SAG
            and last.course.passing
            and abs((last.course.end or 0) - view.disturbance.onset) < view.waves.cycle
        )
        # However faint, a change that holds and is then cut off may be a distant fault and its breaker.
        if (doubts.size(view) > 1 or _holds_and_ends(view)) and not ends:
            found.append(sign)
    return found


def _holds_and_ends(view: View) -> bool:
    end, waves = view.course.end, view.waves
    if end is None or not view.course.passing or view.course.cycles < HOLDS:
        return False
    return any(abs(edge.onset - end) < waves.cycle for edge in waves.edges)


def _change(sign: Sign, words: str) -> Moment:
    return Moment(sign.view.waves.time(sign.view.disturbance.onset), "disturbance", words)


def _slow(finding: Finding) -> bool:
    """Whether the fault went on for too long after the trip."""
    fault, waves = finding.fault, finding.view.waves
    trip = finding.operation.time("trip")
    until = waves.time(waves.count - 1) if fault.cleared is None else fault.cleared
    return trip is not None and (until - trip) * waves.found.frequency > thresholds.SLOW_BREAKER


def _severity(finding: Finding, reclose: str | None) -> Severity:
    fault = finding.fault
    if fault.nature == STANDING and not fault.on_reclose and (fault.direction != "reverse" or not fault.short_circuit):
        return Severity.STANDING
    if reclose == "failed":
        return Severity.FAILED_RECLOSE
    if _slow(finding):
        return Severity.SLOW_BREAKER
    if fault.direction == "reverse":
        return Severity.FAULT_ELSEWHERE
    by_nature = {INTERMITTENT: Severity.INTERMITTENT, SELF_CLEARING: Severity.SELF_CLEARING, CLEARED: Severity.CLEARED}
    return by_nature.get(fault.nature or "", Severity.STANDING if fault.cleared is None else Severity.CLEARED)


def _moments(finding: Finding) -> list[Moment]:
    fault = finding.fault
    moments = list(finding.operation.moments)
    if fault.onset is not None:
        begins = "The fault is back" if fault.on_reclose else "The fault begins"
        moments.append(
            Moment(fault.onset, "onset", f"{begins}: {wording.type_words(fault.type)}" if fault.type else begins)
        )
    moments += [Moment(time, "strike", "It strikes again") for time in fault.strikes[1:]]
    moments += [Moment(time, "evolved", f"It becomes {wording.type_words(kind)}") for time, kind in fault.evolved]
    if fault.cleared is not None:
        moments.append(
            Moment(fault.cleared, "cleared", "It goes out" if fault.nature == SELF_CLEARING else "The fault is cleared")
        )
    return moments
