"""How long a disturbance lasts, how it ends, and whether it strikes again."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.waves import AMPS, CURRENTS, RESIDUAL, SEQUENCES, U0, VOLTS, Waves
from gridwhy.arrays import Array

if TYPE_CHECKING:
    from gridwhy.analysis.view import View

ABOVE_LOAD = 1.5  # times the load: a current that falls below this is no longer a fault's
HALF_GONE = 0.5  # of its highest: a current this low has gone, if the voltage is back too
CUT_OFF = 2.5  # times by which the level falls within an abrupt end
RINGING = 0.15  # of its highest: U0 that is still this high just after the end is ringing down
PLATEAU = 0.93  # of its highest: U0 stays above this while the fault burns
FAULTED_PHASE = 0.5  # of the largest phase's change: the phases that time the end
OWN_LEVEL = 0.3  # of the highest level: what is reached before the next edge, if the course is this disturbance's
SEARCHED_CYCLES = 4.5  # before the settled one, in which the last change is sought
MOVING_ROW = 0.4  # of the largest row's change: a row that moves less does not time it
STILL_MOVING = 0.12  # of the peak change: below it, the change is over
FILTER_DELAY = 0.75  # of the time that a step takes through a relay's filter, by which the end shows late


@dataclass(frozen=True)
class Course:
    end: float | None  # in samples; None if it outlasts the record
    cycles: float  # how long it is seen to last
    abrupt: bool = False  # it is cut off, and does not die away
    brief: bool = False
    fed: bool = False  # it is timed by the current that this bay feeds to it
    held: float = 1.0  # its level when last seen, over its highest
    passing: bool = False  # it comes and goes abruptly, as a fault that is cleared does


def follow(view: "View") -> Course:
    waves, event = view.waves, view.disturbance
    if view.pulse and (view.struck or not view.shifted):
        return _pulse(view)
    columns = slice(waves.after(event.onset), waves.after(event.horizon))
    ends = waves.ends[columns]
    if ends.size < 2:
        return Course(None, (event.stop - event.onset) / waves.cycle, brief=True)
    track, sizes = waves.track[view.rows, columns], waves.sizes[view.rows, columns]
    before = np.array(view.before)[:, None]
    whole = min(int(ends.searchsorted(event.onset + waves.window + waves.lag)), ends.size - 1)

    # A current is a fault's only while it is neither the load as it was, nor nothing.
    amps = np.minimum(sizes[CURRENTS], np.abs(track[CURRENTS] - before[CURRENTS]))
    current = amps[AMPS].max(axis=0) if view.has_currents else amps[RESIDUAL]
    grown = float((sizes[AMPS, whole] - np.abs(before[AMPS, 0])).max())
    if event.edge is None:
        grown -= view.load if view.shifted else view.least
    earthed = event.edge and not view.shifted and 3 * grown > amps[RESIDUAL, whole] > thresholds.FED / 2 * view.load
    fed = (
        view.has_currents and bool(grown > thresholds.FED * view.load or earthed) and not (view.shifted and view.pulse)
    )
    voltage = _voltage_level(view, track, sizes, before)
    if not fed and event.edge:  # then a current that stops has changed for good
        current = np.abs(track[CURRENTS] - before[CURRENTS]).max(axis=0)
    if fed or voltage is None:
        level, rows = current, AMPS if view.has_currents else slice(RESIDUAL, RESIDUAL + 1)
        load = view.load if event.edge else view.least
        highest = np.maximum.accumulate(level)
        floor = np.clip(ABOVE_LOAD * load, thresholds.GONE_SURELY * highest, thresholds.GONE * highest)
        gone = _first_lasting(level < floor, whole)
        if voltage is not None and not view.blind:
            back = _first_lasting(voltage < thresholds.GONE * np.maximum.accumulate(voltage), whole)
            if back is not None and (gone is None or back + 2 < gone) and level[back] < HALF_GONE * highest[back]:
                gone = back
    else:
        level, rows = voltage, slice(U0, U0 + 1) if view.shifted or not view.has_voltages else VOLTS
        highest = np.maximum.accumulate(level)
        gone = _first_lasting(level < thresholds.GONE * highest, whole)
        flowing = sizes[AMPS].max(axis=0)
        if view.loaded and flowing[min(whole + 1, ends.size - 1)] > 2 * thresholds.DEAD * view.load:
            opened = _first_lasting(flowing < thresholds.DEAD * view.load, whole)
            if opened is not None and (gone is None or opened + 2 < gone):
                gone, level, rows, highest = opened, flowing, AMPS, np.maximum.accumulate(flowing)
    if gone is None:
        held = float(level[-2:].mean() / (highest[-1] or 1))
        return Course(None, waves.cycles(event.onset, event.horizon), fed=fed, held=held, brief=False)

    recent = level[max(gone - round(2 * thresholds.ABRUPT + waves.lag / waves.step), 0) : gone + 2]
    abrupt = bool(recent.max() > CUT_OFF * recent[-1])
    if view.shifted and not fed and level[min(gone + 1, ends.size - 1)] > RINGING * highest[gone]:
        abrupt = False  # the neutral rings down, so the fault went when its voltage began to fall
        plateau = int(np.flatnonzero(level[: gone + 1] >= PLATEAU * highest[gone])[-1])
        end = max(float(ends[plateau] - waves.window), event.onset + max(view.pulse, 1))
    elif abrupt:
        settled = int(ends[min(gone + 1, ends.size - 1)])
        timed = view.rows[rows]
        if fed and gone - 3 >= whole:  # the healthy phases' load is not the fault's current
            timed = timed[amps[AMPS, gone - 3] >= FAULTED_PHASE * amps[AMPS, gone - 3].max()]
        end = last_change(waves, timed, event.onset, settled, between_phases=rows == VOLTS)
    else:
        end = float(ends[gone] - waves.window / 2)
    cycles = waves.cycles(event.onset, end)
    own = (
        level[: max(int(ends.searchsorted(event.limit, "right")), 1)].max() > OWN_LEVEL * highest[gone]
    )  # not a later edge's
    passing = abrupt and bool(own) and cycles < thresholds.PASSING * waves.found.frequency
    return Course(end, cycles, abrupt, cycles < 1 and not waves.lag, fed, float(level[gone] / highest[gone]), passing)


def _pulse(view: "View") -> Course:
    waves, onset = view.waves, view.disturbance.onset
    rows = view.telling
    size = np.abs(view.changes[rows]).max(axis=0)
    end = onset + _run_down(size, view.pulse - 1, waves.cycle)
    return Course(end, (end - onset) / waves.cycle, True, True, view.has_currents, 0.0, True)


def _voltage_level(view: "View", track: Array, sizes: Array, before: Array) -> Array | None:
    """By sizes and unbalance alone, so that a drifting angle does not count."""
    if not (view.has_u0 or view.has_voltages):
        return None
    if view.shifted or not view.has_voltages:
        return np.minimum(np.abs(track[U0] - before[U0]), sizes[U0] + 0.02 * abs(before[U0, 0]))
    positive, negative = SEQUENCES @ track[VOLTS]
    fall = view.nominal - np.abs(positive)
    unbalance = np.abs(negative - SEQUENCES[1] @ before[VOLTS] * (not view.blind))
    level = np.maximum(fall if view.blind or fall[:3].sum() > 0 else -fall, unbalance)
    return level if level[:4].max() > thresholds.LEAST_VOLTAGE * view.nominal or not view.has_currents else None


def _first_lasting(flags: Array, start: int) -> int | None:
    """The first column from which the flag holds for a cycle, or to the end."""
    lasting = flags.copy()
    lasting[:-1] &= flags[1:]
    lasting[:-2] &= flags[2:]
    found = int(lasting[start:].argmax()) + start
    return found if lasting[found] else None


def last_change(waves: Waves, rows: Array, onset: int, settled: int, between_phases: bool = False) -> float:
    """The last moment at which these rows differ from their cycle that ends at `settled`."""
    cycle = round(waves.cycle)
    start = max(onset, settled - round(SEARCHED_CYCLES * cycle + waves.lag))
    changes = waves.change(rows, settled, start, min(settled + cycle // 2, waves.stretch(settled - 1).stop))
    changes = np.abs(changes - changes.sum(axis=0) / 3 if between_phases else changes)
    peaks = changes.max(axis=1)
    size = changes[peaks >= MOVING_ROW * peaks.max()].max(axis=0)
    noise = size[settled - start :].max(initial=0)
    floor = min(max(STILL_MOVING * peaks.max(), 2 * noise), 0.5 * peaks.max())
    above = np.flatnonzero(size[: settled - start] >= floor)
    last = int(above[-1]) if above.size else 0
    return max(start + _run_down(size, last, waves.cycle) - FILTER_DELAY * waves.lag, onset + 1)


def _run_down(size: Array, last: int, cycle: float) -> float:
    """Where a flank that falls through `last` would reach zero."""
    if last + 1 >= size.size:
        return last + 1.0
    reach = max(round(cycle / 32), 1)
    slope = max(size[last] - size[last + 1], (size[max(last - reach, 0)] - size[last]) / reach)
    return last + min(float(size[last] / slope) if slope > 0 else 1.0, max(cycle / 8, 1))
