"""Reasons for review that no criterion holds: about the record itself, and about what else is in it."""

from collections.abc import Iterator, Sequence

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.phases import CLEAR
from gridwhy.analysis.judging import Finding, Sign
from gridwhy.analysis.questions import BUS
from gridwhy.analysis.trace import Answer
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, RESIDUAL, VOLTS, ratio, sequences
from gridwhy.analysis.wording import span
from gridwhy.records.bays import Bays
from gridwhy.records.names import base_unit, is_star_point
from gridwhy.records.quality import alternates


def deciding(finding: Finding) -> list[Answer]:
    """The answers that the verdict rests on. One phase can only be faulted to earth, unless that is denied."""
    answers = finding.answers
    implied = finding.fault.type in ("AG", "BG", "CG") and answers["earth"].label != CLEAR
    questions = ("fault", "phases", *(() if implied else ("earth",)), "bay", "direction")
    return [answers[question] for question in questions if question in answers]


def about_a_fault(finding: Finding, earlier: Sequence[Sign]) -> Iterator[str]:
    view, fault = finding.view, finding.fault
    yield from (answer.doubt for answer in deciding(finding) if answer.doubt)
    if fault.bay == BUS and not view.shifted and not view.dip > 0.6:
        yield "No feeder has the fault ahead of it, yet the voltage stays too high for a fault on the bus."
    if fault.bay == BUS and (unread := _unread_currents(view.waves.found)):
        yield f"Channel {unread[0]} is a current that no bay took, so the fault may be on its feeder. Map it."
    if fault.type is None and "earth" in finding.answers:
        yield "One phase changes but nothing goes to earth, as when a fault is seen through a transformer."
    yield from _about_the_record(view, 1.7)
    if _unsettled(view):
        yield "The currents were already disturbed before the fault, so there is no healthy cycle to compare with."
    apart = view.disturbance.onset - 2.5 * view.waves.cycle
    for sign in earlier:
        event = sign.view.disturbance
        if event.edge and event.onset < apart and sign.belief >= thresholds.LIKELY and size(sign.view) > 1:
            yield f"The change at {span(view.waves.time(event.onset))} may have been an earlier fault."


def about_no_fault(chosen: Sign, cause: Answer, signs: Sequence[Sign]) -> Iterator[str]:
    """Which harmless cause it was needs no review. A failed VT needs someone's hands."""
    if doubt := chosen.answer.doubt or (cause.doubt if cause.label in (None, "failed VT") else ""):
        yield doubt
    yield from _about_the_record(chosen.view, 4 if chosen.view.disturbance.edge else 2)
    for sign in signs:
        if sign is not chosen and sign.answer.doubt:
            event = sign.view.disturbance
            at = span(event.waves.time(event.onset))
            yield f"The change at {at} is not explained." if event.edge else "The record does not begin healthy."


def size(view: View) -> float:
    """How far a disturbance stands above what a healthy network does all day; 1 is where it starts to."""
    load = max(view.load, 0.02 * max(view.highest[AMPS]))
    volts = max(ratio(max(view.peaks[4:]), view.nominal), view.shift if view.has_u0 else 0) / thresholds.LEAST_VOLTAGE
    amps = ratio(max(view.peaks[:4]), load) / thresholds.LEAST_CURRENT if view.has_currents else 0.0
    earth = 0.0 if view.has_u0 else ratio(view.peaks[RESIDUAL], load) / thresholds.LEAST_RESIDUAL
    return max(max(volts, amps) / thresholds.NOTABLE, earth, view.swing / 0.25 if view.gliding else 0.0)


def _about_the_record(view: View, cycles_needed: float) -> Iterator[str]:
    waves, event = view.waves, view.disturbance
    yield from waves.found.doubts_for(view.bay)
    phases = (view.before if event.edge else view.during)[VOLTS if view.has_voltages else AMPS]
    _, positive, negative = map(abs, sequences(phases))
    if negative > 2 * positive and (negative > 0.5 * view.nominal and view.live if view.has_voltages else view.loaded):
        yield "The phases seem to rotate the other way from how they were read."
    if (cycles := (event.stop - event.onset) / waves.cycle) < cycles_needed:
        yield f"The record is too short: it holds only {cycles:.1f} cycles of what happened."


def _unread_currents(found: Bays) -> list[str]:
    """A feeder that was not recognised looks just like a fault on the bus."""
    recording, taken = found.recording, {name for bay in found.bays for name in bay.channels}
    return [
        channel.name
        for channel, wave in zip(recording.channels, recording.analog, strict=True)
        if base_unit(channel)[0] == "I"
        and channel.name not in taken
        and not is_star_point(f"{channel.name} {channel.circuit}")
        and alternates(wave, recording.times)
    ]


def _unsettled(view: View) -> bool:
    """The cycle before was changing, or was itself a fault's whose end this is."""
    if view.shifted or not view.loaded:
        return False
    changing = max(view.noise[AMPS]) > thresholds.UNSETTLED * max(view.peaks[AMPS]) > 0.1 * view.load
    return changing or (min(map(abs, view.before[AMPS])) < 0.4 * view.load and view.rise < thresholds.FED)
