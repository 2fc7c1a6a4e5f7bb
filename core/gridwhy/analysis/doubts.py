"""Reasons for review that no criterion holds: about the record itself, and about what else is in it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.nature import CLEARED
from gridwhy.analysis.criteria.phases import CLEAR
from gridwhy.analysis.distance import TRANSMISSION, Location
from gridwhy.analysis.judging import Finding, Sign
from gridwhy.analysis.questions import BUS, EARTH_FAULTS
from gridwhy.analysis.register import Line
from gridwhy.analysis.trace import Answer
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import (
    AMPS,
    CURRENTS,
    IDLE,
    RESIDUAL,
    SEQUENCES,
    U0,
    VOLTAGES,
    VOLTS,
    degrees_between,
    likeness,
    ratio,
    sequences,
)
from gridwhy.analysis.wording import span
from gridwhy.records.bays import Bays
from gridwhy.records.names import base_unit, is_star_point
from gridwhy.records.quality import alternates

_EARLY = "Something changes in the record's first cycle and a half, so there is no healthy cycle to compare with."
FAULT_CYCLES = 1.7  # that a record must hold of a fault
CHANGE_CYCLES = 4  # of a change, to rule a fault out
STEADY_CYCLES = 2  # of steady running, to do so
APART_CYCLES = 2.5  # from the fault, or from the record's start, beyond which a change stands on its own
MIRRORED = 0.9  # likeness of a change to the next cycle's, where both only mirror a spike in the first
NOTABLE_SWING = 0.25  # of the highest current
UNEVEN_LOAD = 0.4  # the least phase's current over the largest's: a healthy cycle is more even
EVENS_OUT = 0.5  # of its unbalance, that a voltage loses when a fault ends
LIVE = 0.5  # of the phase voltage
EARTH_FAULT_START = 0.3  # U0 beyond V2, of the phase voltage: about where earth-fault relays start
HELD_HALF_CYCLES = 10  # for which it must be so high
CARRIES_ALL = 0.8  # of the other feeders' earth current: the faulted one has it all, but for the CTs' errors
VOUCHES = 0.5  # likeness of a residual to the sum of its phases, that shows its sign
THROUGH_THE_LINE = 0.5  # of its impedance: the least that a current from its far end meets, even with series capacitors
MORE_LOAD = thresholds.NOTABLE * thresholds.LEAST_CURRENT  # a rise that shows the current before it to have been load
STEP_COLUMNS = 3  # half cycles that a step takes to pass through a phasor's window
FAINT_DIP = 0.01  # of the phase voltage: twice a class 0.5 transformer's error
ABOVE_NOISE = 6  # times the median step, which is four standard deviations


def deciding(finding: Finding) -> list[Answer]:
    """The answers that the verdict rests on. One phase can only be faulted to earth, unless that is denied."""
    answers = finding.answers
    implied = finding.fault.type in EARTH_FAULTS and answers["earth"].label != CLEAR
    questions = ("fault", "phases", *(() if implied else ("earth",)), "bay", "direction")
    return [answers[question] for question in questions if question in answers]


def about_a_fault(finding: Finding, earlier: Sequence[Sign]) -> Iterator[str]:
    view, fault = finding.view, finding.fault
    yield from (answer.doubt for answer in deciding(finding) if answer.doubt)
    if fault.bay == BUS and not view.shifted and not view.dip > thresholds.BUS_DIP:
        yield "No feeder has the fault ahead of it, yet the voltage stays too high for a fault on the bus."
    if fault.bay == BUS and (unread := _unread_currents(view.waves.found)):
        yield f"Channel {unread[0]} is a current that no bay took, so the fault may be on its feeder. Map it."
    if fault.type is None and "earth" in finding.answers:
        yield "One phase changes but nothing goes to earth, as when a fault is seen through a transformer."
    if fault.type in EARTH_FAULTS and not (view.has_u0 or view.has_residual):
        yield "No channel can show earth, and a fault between two phases looks the same through a transformer."
    yield from _about_the_place(finding)
    like_load = not thresholds.LOAD_ANGLE < abs(view.lag) < 180 - thresholds.LOAD_ANGLE
    shallow = fault.type == "ABC" and view.dip < thresholds.REJECTION
    if fault.onset is None and shallow and like_load and finding.operation.reclose != "failed":
        yield "With no healthy cycle before it, this could also be a heavy load that was thrown off."
    yield from _about_the_record(view, FAULT_CYCLES)
    if _begins_too_early(finding):
        yield _EARLY
    if _unsettled(view):
        yield "The currents were already disturbed before the fault, so there is no healthy cycle to compare with."
    if view.shifted and view.waves.changes_early and view.noise[U0] > thresholds.UNSETTLED * view.peaks[U0]:
        yield "The neutral voltage is unsteady from the record's start, so the fault may have struck before it."
    apart = view.disturbance.onset - APART_CYCLES * view.waves.cycle
    for sign in earlier:
        event = sign.view.disturbance
        if event.edge and event.onset < apart and sign.belief >= thresholds.LIKELY and size(sign.view) > 1:
            yield f"A change {span(view.waves.time(event.onset))} into the record may have been an earlier fault."
        ended = sign.answer.label is None and sign.view.course.passing and sign.view.course.cycles > 1
        if not event.edge and event.onset < apart and (ended or sign.belief >= thresholds.DISSENT):
            yield "The record does not begin healthy, so it may begin in an earlier fault."


def _begins_too_early(finding: Finding) -> bool:
    view = finding.view
    waves, event = view.waves, view.disturbance
    if event.edge is None:  # a short circuit's own current, ahead, needs no comparison
        plain = view.course.fed and not view.shifted and finding.fault.direction != "reverse"
        return waves.changes_early and not plain
    if event.onset > waves.start + APART_CYCLES * waves.cycle:
        return False
    # A spike in the first cycle shows upside down in every later one, as their difference from it.
    again = view.changes[CURRENTS, round(waves.cycle) :][:, : view.pulse]
    return waves.changes_early or likeness(view.changes[CURRENTS, : again.shape[1]], again) > MIRRORED


def _about_the_place(finding: Finding) -> Iterator[str]:
    view, fault, done = finding.view, finding.fault, finding.operation
    if fault.direction == "reverse" and (done.interrupted or done.time("trip") is not None):
        yield "The fault measures behind the relay, yet this bay trips. Look for reversed CTs or a second fault."
    if fault.direction == "reverse" and done.cut_off and view.course.fed:
        yield "The fault measures behind the relay, yet this bay feeds it and then goes dead. Check its CTs' polarity."
    if fault.direction == "reverse" and view.course.fed and view.course.end is None:
        yield "The fault measures behind the relay, but this bay feeds it to the record's end. Check its CTs' polarity."
    if fault.bay == BUS and view.shifted and (name := _unvouched_residual(view)):
        yield f"If channel {name} is reversed, the fault is on its feeder. Its phase currents can't rule that out."
    for bay in view.waves.found.bays:
        dead = [found for found in bay.findings if found.code == "dead" and found.certain]
        if dead and ("I0" not in bay.roles or (view.shifted and bay is view.bay)):
            yield f"{dead[0].sentence} So the current to earth can't be checked."
    if view.loaded and view.has_voltages and fault.direction and not done.interrupted and not view.blind:
        volts, amps = (sequences(view.before[rows])[1] for rows in (VOLTS, AMPS))
        backwards = abs(degrees_between(volts, -amps)) < thresholds.LOAD_ANGLE
        if backwards and (view.shifted or math.sqrt(3) * view.nominal < TRANSMISSION):
            yield "The load flows towards the bus. Unless this bay generates, its CTs are reversed."


def against_the_line(finding: Finding, line: Line | None, location: Location) -> Iterator[str]:
    """Load may flow either way on a transmission line, so only the line's impedance can show its CTs reversed."""
    view, fault, done = finding.view, finding.fault, finding.operation
    if line is None or not (line.has_impedance and view.bay.primary and view.course.fed) or view.blind or view.brief:
        return
    if not view.has_voltages or math.sqrt(3) * view.nominal < TRANSMISSION:
        return
    if fault.direction == "reverse" and abs(view.volts[1]) < THROUGH_THE_LINE * abs(line.z1 * view.amps[1]):
        yield "The fault measures behind the relay, but draws more than this line could bring. Check its CTs' polarity."
    inside = location.range_share is not None and location.range_share[1] < 1
    if inside and fault.nature == CLEARED and not (done.poles or done.interrupted):
        yield "The fault measures on this line, yet its breaker stays closed. Look for reversed CTs or a tapped load."


def _unvouched_residual(view: View) -> str:
    """The faulted feeder carries all the others' earth current, so with its CT reversed it passes for the longest
    healthy one. Only the sum of its phases can tell the two apart."""
    event = view.disturbance
    sizes = event.transients[1]
    largest = event.views[int(sizes.argmax())]
    if event.edge is None or "I0" not in largest.bay.roles or sizes.max() < CARRIES_ALL * (sizes.sum() - sizes.max()):
        return ""
    first = largest.changes[:, : event.first]
    vouched = likeness(first[RESIDUAL], first[AMPS].sum(axis=0)) > VOUCHES
    return "" if vouched else view.waves.found.recording.channels[largest.bay.roles["I0"]].name


def about_no_fault(chosen: Sign, cause: Answer) -> Iterator[str]:
    """Which harmless cause it was needs no review. A failed VT needs someone's hands."""
    if doubt := chosen.answer.doubt or (cause.doubt if cause.label in (None, "failed VT") else ""):
        yield doubt
    yield from _about_the_record(chosen.view, CHANGE_CYCLES if chosen.view.disturbance.edge else STEADY_CYCLES)


def hidden_fault(chosen: Sign, signs: Sequence[Sign]) -> Iterator[str]:
    """Signs of a fault that no criterion could judge. The first of `signs` is the record's first cycle."""
    for sign in signs:
        if sign is not chosen and (sign.answer.doubt or sign.answer.label == "fault"):
            event = sign.view.disturbance
            at = span(event.waves.time(event.onset))
            yield f"The change at {at} is not explained." if event.edge else "The record does not begin healthy."
    start = signs[0].view
    waves = start.waves
    if waves.changes_early:
        yield _EARLY
    if len(signs) > 1 and _heals(signs[1].view):
        at = span(waves.time(signs[1].view.disturbance.onset))
        yield f"The voltages recover at {at}, so the record may begin in a fault that ends there."
    even = start.flowing and start.live and start.unbalance < thresholds.BALANCED and len(signs) == 1
    if even and thresholds.LINE_ANGLE < start.lag < thresholds.REACTOR_ANGLE:
        yield f"The current lags by {start.lag:.0f}° throughout, as a three-phase fault's does."
    if not start.has_voltages and start.flowing and not any(sign.view.rise > MORE_LOAD for sign in signs[1:]):
        yield "With no voltages, a steady current may be a three-phase fault's, and a fault nearby may not show."
    yield from _creeping_shift(start)
    yield from _dip_in_noise(start)
    trips = [
        (time, each.name)
        for bay in waves.found.bays
        for each in bay.contacts
        if each.kind == "trip"
        for time in each.rises
    ]
    if trips:
        time, name = min(trips)
        yield f"{name} shows a trip at {span(time)}, though no fault was found."


def _creeping_shift(view: View) -> Iterator[str]:
    """An earth fault that grows slowly has no sudden change to be judged at."""
    if not (view.has_voltages and view.live):
        return
    waves = view.waves
    positive, negative = np.abs(SEQUENCES @ waves.track[view.rows[VOLTS]])
    shift = (np.abs(waves.track[view.rows[U0]]) - negative) * (positive > LIVE * view.nominal) / view.nominal
    if np.count_nonzero(shift > EARTH_FAULT_START) >= HELD_HALF_CYCLES:
        at = span(waves.time(int(waves.ends[shift.argmax()])))
        yield f"The neutral voltage is {shift.max():.0%} of the phase voltage at {at}, though no fault was found."


def _dip_in_noise(view: View) -> Iterator[str]:
    """Noise can hide a faint dip from the samples, but not from their phasors."""
    waves = view.waves
    if not (view.has_voltages and view.live):
        return
    positive, negative = np.abs(SEQUENCES @ waves.track[view.rows[VOLTS]]) / view.nominal
    lowest = positive - negative  # the least that any voltage between phases can be
    steps = lowest[STEP_COLUMNS:] - lowest[:-STEP_COLUMNS]
    if not steps.size:
        return
    least = max(FAINT_DIP, ABOVE_NOISE * float(np.median(np.abs(steps))))
    unseen = steps[: max(waves.after(view.disturbance.limit) - STEP_COLUMNS, 0)]  # before the first sudden change
    falls, rises = np.flatnonzero(unseen < -least), np.flatnonzero(steps > least)
    if falls.size and rises.size and rises[-1] > falls[0]:
        at = span(waves.time(int(waves.ends[falls[0] + 1])))
        yield f"The voltage dips by {-unseen.min():.0%} at about {at} and comes back, as a distant fault would make it."


def _heals(view: View) -> bool:
    """Whether a live network's voltage steps well up, or loses most of its unbalance, for good."""
    if view.blind or not view.has_voltages or view.course.passing or not view.live:
        return False
    (_, positive, negative), (_, later, left) = (
        map(abs, sequences(each[VOLTS])) for each in (view.before, view.during)
    )
    evens = negative - left > max(thresholds.LEAST_VOLTAGE * view.nominal, EVENS_OUT * negative)
    most = thresholds.RAPID_CHANGE if view.loaded and view.rise < thresholds.DEAD - 1 else thresholds.RECOVERY
    return evens or later - positive > most * view.nominal


def size(view: View) -> float:
    """How far a disturbance stands above what a healthy network does all day; 1 is where it starts to."""
    load = max(view.load, IDLE * max(view.highest[AMPS]))
    volts = (
        max(ratio(max(view.peaks[VOLTAGES]), view.nominal), view.shift if view.has_u0 else 0) / thresholds.LEAST_VOLTAGE
    )
    amps = ratio(max(view.peaks[CURRENTS]), load) / thresholds.LEAST_CURRENT if view.has_currents else 0.0
    earth = 0.0 if view.has_u0 else ratio(view.peaks[RESIDUAL], load) / thresholds.LEAST_RESIDUAL
    return max(max(volts, amps) / thresholds.NOTABLE, earth, view.swing / NOTABLE_SWING if view.gliding else 0.0)


def _about_the_record(view: View, cycles_needed: float) -> Iterator[str]:
    waves, event = view.waves, view.disturbance
    yield from waves.found.doubts_for(view.bay)
    phases = (view.before if event.edge else view.during)[VOLTS if view.has_voltages else AMPS]
    _, positive, negative = map(abs, sequences(phases))
    if negative > 2 * positive and (negative > LIVE * view.nominal and view.live if view.has_voltages else view.loaded):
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
    return view.unsettled or (min(map(abs, view.before[AMPS])) < UNEVEN_LOAD * view.load and view.rise < thresholds.FED)
