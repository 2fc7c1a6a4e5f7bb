"""Walking through a record: which of its disturbances are faults, and which of those are one."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.nature import INTERMITTENT, SELF_CLEARING, Ending
from gridwhy.analysis.disturbance import Disturbance
from gridwhy.analysis.judging import Finding, Judge, Sign
from gridwhy.analysis.waves import AMPS, VOLTS, Waves

START_WINDOWS = 1.5  # that the record's first state is measured over
DISTURBED_START_WINDOWS = 2.2  # the same, past a change that comes too early for an edge
UNEVEN = 0.5  # the least phase's current over the largest's: load is more even than this
SAME_MOMENT = 1.5  # cycles: a change so near a fault's end, or a reclose, belongs to it
SHORT_CIRCUIT_DIP = 0.1  # of the voltage between phases, which an earth fault that only shifts the neutral leaves alone
SHORT_CIRCUIT_RISE = 2  # times the load


def walk(judge: Judge) -> tuple[list[Finding], list[Sign]]:
    """The faults in time order, and what came before the first. With no fault, that starts with the first cycle."""
    faults: list[Finding] = []
    others: list[Sign] = []
    for event in _disturbances(judge):
        if faults and not _is_new(event, faults[-1]):
            continue
        sign = judge.sign(event)
        # A standing unbalance may be the instruments', so a faint sign in the first cycle hides nothing later.
        faint = event.edge is None and sign.belief < thresholds.DISSENT
        swings = not faults and _is_part_of_a_swing(sign, others)
        if sign.answer.label != "fault" or faint or swings or (faults and sign.answer.doubt):
            others += [] if faults else [sign]
            continue
        finding = judge.fault(sign)
        if faults and finding.view.brief and finding.answers["phases"].doubt:
            continue  # the network still rings from the fault before
        if faults and faults[0].unsure:  # a sure fault takes the place of a doubtful one
            others.append(Sign(faults[0].view, faults[0].answers["fault"]))
            faults = []
        faults.append(finding)
        while (onset := finding.operation.returned) is not None and onset + judge.waves.window < judge.waves.count:
            faults.append(finding := judge.on_reclose(finding, onset))
    if not faults and (not others or others[0].view.disturbance.edge):
        others.insert(0, judge.sign(_start(judge)))
    joined = faults[:1]
    for finding in faults[1:]:
        joined[-1:] = _joined(joined[-1], finding, judge)
    return joined, others


def _disturbances(judge: Judge) -> Iterator[Disturbance]:
    if not judge.edges or _begins_disturbed(judge.waves):
        yield _start(judge)
    yield from judge.disturbances()


def _start(judge: Judge) -> Disturbance:
    waves = judge.waves
    limit = min(judge.edges[0].onset if judge.edges else waves.count, waves.stretches[0].stop)
    length = max(
        min(
            round((DISTURBED_START_WINDOWS if waves.changes_early else START_WINDOWS) * waves.window),
            limit - waves.start,
        ),
        waves.window,
    )
    return Disturbance(waves, None, limit, waves.start + length)


def _begins_disturbed(waves: Waves) -> bool:
    """Whether the first cycle is worth a question of its own."""
    if waves.changes_early:
        return True
    first, highest = waves.sizes[:, 0].tolist(), waves.highest.tolist()
    for rows in map(np.ndarray.tolist, waves.rows):
        volts, amps = [first[row] for row in rows[VOLTS]], [first[row] for row in rows[AMPS]]
        best = max(*volts, min(highest[row] for row in rows[VOLTS]))
        if min(volts) < (1 - thresholds.RECOVERY) * best or min(amps) < UNEVEN * max(amps):
            return True
    return False


def _is_part_of_a_swing(sign: Sign, earlier: list[Sign]) -> bool:
    """Balanced currents that were swinging already have no still cycle to measure a fault against."""
    view = sign.view
    moving = view.unsettled or max(view.noise[VOLTS]) > thresholds.UNSETTLED * max(view.peaks[VOLTS])
    if view.disturbance.edge is None or not (view.unbalance < thresholds.BALANCED and moving):
        return False
    return any(
        each.view.unbalance < thresholds.BALANCED
        and each.view.swing > thresholds.SWINGING
        and each.answer.label != "fault"
        for each in earlier
    )


def _is_new(event: Disturbance, last: Finding) -> bool:
    """While one fault stands or its breaker is open, only a short circuit that it does not explain is another."""
    end, done, near = math.inf if last.end is None else last.end, last.operation, SAME_MOMENT * event.waves.cycle
    if last.unsure:
        return abs(event.onset - end) > near or event.main.weight > 2 * last.view.weight
    if event.onset > (end if not done.poles else done.closed or math.inf) + near:
        return True
    view = event.main
    if last.view.shifted and not last.view.course.fed:
        return (
            not view.shifted
            and not (view.pulse or view.brief)
            and (view.moved > SHORT_CIRCUIT_DIP or view.rise > SHORT_CIRCUIT_RISE)
        )
    if last.fault.direction == "reverse" and not last.view.course.fed and view.course.fed and event.onset < end - near:
        return True  # this bay did not feed the first, so a second has struck ahead of it
    return view.bay is not last.view.bay and view.course.fed and event.onset > end


def _joined(earlier: Finding, later: Finding, judge: Judge) -> list[Finding]:
    """A fault that grows out of another is the same fault, and so are brief ones that recur on one phase."""
    first, then = earlier.fault, later.fault
    if then.on_reclose or then.onset is None or (first.bay, first.direction) != (then.bay, then.direction):
        return [earlier, later]
    if first.type == then.type and {first.nature, then.nature} <= {SELF_CLEARING, INTERMITTENT}:
        strikes = tuple(sorted({*first.strikes, *then.strikes}))
        cycles = (strikes[-1] - strikes[0]) * judge.waves.found.frequency
        spacing = cycles / max(len(strikes) - 1, 1)
        nature = judge.panel.ask(
            "nature", Ending(cycles, True, 0, False, first.short_circuit, len(strikes), spacing, True)
        )
        fault = replace(first, nature=nature.label, strikes=strikes, cleared=None, current=None)
        return [replace(earlier, fault=fault, answers={**earlier.answers, "nature": nature}, end=later.end)]
    if earlier.end is not None and later.view.disturbance.onset > earlier.end + SAME_MOMENT * later.view.waves.cycle:
        return [earlier, later]
    if then.type in (first.type, None):
        fault = replace(then, type=first.type, onset=first.onset, evolved=first.evolved + then.evolved)
    else:
        evolved = (*first.evolved, (then.onset, str(then.type)), *then.evolved)
        fault = replace(first, cleared=then.cleared, nature=then.nature, evolved=evolved)
    return [replace(earlier, fault=fault, operation=later.operation, end=later.end)]
