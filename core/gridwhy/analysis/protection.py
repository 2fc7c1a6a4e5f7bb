"""What protection did about one fault: pick-up, trip, each pole's opening, and the reclose."""

import math
from dataclasses import dataclass

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.course import last_change
from gridwhy.analysis.trace import Kind, Moment
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import AMPS, ROOT2, SEQUENCES, U0, VOLTS
from gridwhy.arrays import Array
from gridwhy.words import listed

_CONTACT_WORDS: dict[Kind, str] = {
    "pickup": "The relay picks up",
    "trip": "The relay trips",
    "open": "The breaker's contact shows it open",
    "reclose": "The recloser gives its command",
    "close": "The breaker's contact shows it closed",
}

EARLY_CONTACT = 0.25  # cycles by which a status channel may lead the onset
LATE_CONTACT = 6  # cycles by which it may trail the fault's end
DEAD_BUS = 0.5  # of the phase voltage
NO_CURRENT = 0.003  # of the fault's current: an unloaded bay's pole that carries less is open
CHARGING_CURRENT = 0.002  # of the fault's current: an unloaded bay's pole that carries more has closed
FLOWS_AGAIN = 1.5  # times what the open pole reads
SHIFT_RETURNS = 0.5  # of the first fault's U0
CURRENT_RETURNS = 0.4  # of the first fault's current above the load
TRIPS_AGAIN = 20  # half cycles after a reclose, within which a second opening is a trip
OPEN_AGAIN = 0.02  # of the current after the reclose
INRUSH_HARMONIC = 0.12  # second harmonic over fundamental
DIES_AWAY = 0.3  # of its last level: inrush stays above this for the next cycles, and a cleared fault does not
FEWEST_AFTER = 6  # half cycles after a reclose that it takes to see one


@dataclass(frozen=True)
class Operation:
    """Times are in seconds, and `closed` and `returned` in samples."""

    moments: tuple[Moment, ...] = ()
    poles: str = ""  # those that the currents show open
    interrupted: bool = False  # this bay's breaker ended the fault
    closed: int | None = None  # when current flows again
    returned: int | None = None  # when the fault is back after that
    reclose: str | None = None
    cut_off: bool = False  # a breaker elsewhere took this bay's supply with the fault

    def time(self, kind: Kind) -> float | None:
        """When a status channel first shows it."""
        return next((moment.time for moment in self.moments if moment.kind == kind and moment.channel), None)


def operation(view: View, end: float | None, forward: bool) -> Operation:
    waves, onset = view.waves, view.disturbance.onset
    start = waves.time(onset) - (EARLY_CONTACT + waves.lag / waves.cycle) / waves.found.frequency
    stop = math.inf if end is None else waves.time(end) + LATE_CONTACT / waves.found.frequency
    moments = _contacts(view, ("pickup", "trip", "open"), start, stop)
    by_contact = any(moment.kind == "open" for moment in moments)
    if end is None or not view.has_currents:
        return Operation(
            tuple(moments), interrupted=by_contact and end is not None, reclose="none" if view.has_currents else None
        )
    column, dead = _dead_poles(view, end)
    # A bay that did not feed the fault, and has lost its voltage too, has lost its supply and not opened.
    cut_off = bool(dead) and waves.sizes[view.rows[VOLTS], column].max() < DEAD_BUS * view.nominal
    if not dead or (cut_off and not (forward or by_contact)):
        return Operation(tuple(moments), interrupted=by_contact, reclose="none", cut_off=cut_off)

    letters = "".join(sorted(view.bay.phases[pole] for pole in dead))
    settled = int(waves.ends[column])
    zeros = {view.bay.phases[pole]: last_change(waves, view.rows[pole : pole + 1], onset, settled) for pole in dead}
    if view.loaded:
        moments += [Moment(waves.time(zero), "open", f"Pole {pole} interrupts") for pole, zero in zeros.items()]
    interrupted = min(zeros.values()) < end + waves.cycle
    opened = waves.time(max(zeros.values()))
    closing = _contacts(view, ("reclose", "close"), opened, math.inf)
    closed = _closing(view, column, dead)
    if closed is None and (contact := next((each for each in closing if each.kind == "close"), None)):
        closed = min(waves.sample(contact.time), waves.count - 1)
    if closed is None:
        return Operation((*moments, *closing), letters, interrupted, reclose="none")
    pause = 1000 * (waves.time(closed) - opened)
    poles = f"Pole {listed(letters)} recloses" if len(dead) == 1 else "The breaker recloses"
    moments += [*closing, Moment(waves.time(closed - 0.5), "reclose", f"{poles}, after {pause:,.0f} ms")]
    returned = _return(view, closed, dead)
    seen = waves.count - closed > 2 * waves.cycle
    reclose = "failed" if returned is not None else "successful" if seen else None
    return Operation(tuple(moments), letters, interrupted, closed, returned, reclose)


def _contacts(view: View, kinds: tuple[Kind, ...], start: float, stop: float) -> list[Moment]:
    """The first of each kind in that time."""
    first: dict[Kind, tuple[float, str]] = {}
    for contact in view.bay.contacts:
        changes: dict[str, tuple[float, ...]] = {contact.kind: contact.rises}
        if contact.kind in ("closed", "open"):
            closes, opens = (contact.rises, contact.falls)[:: 1 if contact.kind == "closed" else -1]
            changes = {"close": closes, "open": opens}
        for kind in kinds:
            time = next((time for time in changes.get(kind, ()) if start <= time <= stop), None)
            if time is not None and (kind not in first or time < first[kind][0]):
                first[kind] = time, contact.name
    return [Moment(time, kind, _CONTACT_WORDS[kind], name) for kind, (time, name) in first.items()]


def _dead_poles(view: View, end: float) -> tuple[int, list[int]]:
    """A column of the track soon after the fault, and the poles that carry nothing in it."""
    waves = view.waves
    first = min(waves.after(end + thresholds.POLE_SPREAD * waves.cycle + waves.window + waves.lag), len(waves.ends) - 1)
    if waves.ends[first] - waves.window < end - 1:
        return first, []
    sizes = waves.sizes[view.rows[AMPS], first : first + 10]
    nothing = NO_CURRENT * max(view.highest[AMPS]) if view.course.fed else 0.0
    floors = [max(thresholds.DEAD * abs(load) * view.loaded, nothing * (not view.loaded)) for load in view.before[AMPS]]
    dead = sizes < np.array(floors)[:, None]
    at = int(dead.sum(axis=0).argmax())
    return first + at, np.flatnonzero(dead[:, at]).tolist()


def _load(view: View) -> float:
    """In a record that begins with all three phases faulted, no phase shows it."""
    return (
        0.0
        if view.disturbance.edge is None and view.unbalance < thresholds.BALANCED and not view.shifted
        else view.load
    )


def _closing(view: View, column: int, dead: list[int]) -> int | None:
    """The sample at which current flows again in a pole that was open. A line's charging current is enough."""
    waves, rows = view.waves, view.rows[dead]
    sizes = waves.sizes[rows, column:].max(axis=0)
    least = max(
        thresholds.SUDDEN * float(sizes[:6].min()),
        FLOWS_AGAIN * float(sizes[0]),
        thresholds.DEAD * _load(view),
        0.0 if view.loaded else CHARGING_CURRENT * max(view.highest[AMPS]),
    )
    flowing = sizes > least
    flowing[:-2] &= flowing[2:]
    if not flowing.any():
        return None
    stop = int(waves.ends[column + int(flowing.argmax())])
    start = max(stop - waves.window - waves.step, waves.stretch(stop - 1).start)
    wave = np.abs(waves.values[rows, start:stop] - waves.values[rows, start, None]).max(axis=0)
    return start + int((wave > min(ROOT2 * least, 0.5 * wave.max())).argmax())


def _return(view: View, closed: int, dead: list[int]) -> int | None:
    """When the fault is back: much of its current flows again, or an unbalanced overcurrent; the neutral shifts again;
    or the breaker trips at once."""
    waves = view.waves
    first, stop = waves.after(closed), waves.after(waves.sample(waves.time(closed) + thresholds.RECLAIM))
    sizes = waves.sizes[view.rows[AMPS], first:stop].max(axis=0)
    if view.shifted:
        back = waves.sizes[view.rows[U0], first:stop] > SHIFT_RETURNS * view.shift * view.nominal
        back[:-4] &= back[4:]
    else:
        load = _load(view)
        back = sizes > load + max(CURRENT_RETURNS * (max(map(abs, view.during[AMPS])) - load), thresholds.FED * load)
        back[:-1] &= back[1:]
        if not back.any() and view.loaded:  # it may come back weaker, but load never comes back in one or two phases
            positive, negative = np.abs(SEQUENCES @ waves.track[view.rows[AMPS], first:stop])
            uneven = (sizes > thresholds.WEAKER_FAULT * load) & (negative > thresholds.BALANCED * positive)
            back[:-3] = uneven[:-3] & uneven[1:-2] & uneven[2:-1] & uneven[3:]
        if back.any() and _is_inrush(view, first + np.flatnonzero(back)):
            back[:] = False
    if back.any():
        return max(int(waves.ends[first + int(back.argmax())]) - waves.window, closed) if back.argmax() > 2 else closed
    again = waves.sizes[view.rows[dead], first : min(first + TRIPS_AGAIN, stop)].max(axis=0)
    return (
        closed
        if again.size > FEWEST_AFTER and again.max() > view.load and again[-1] < OPEN_AGAIN * again.max()
        else None
    )


def _is_inrush(view: View, columns: Array) -> bool:
    """It is as large as a fault's current, but is no sine, and dies away."""
    waves, rows = view.waves, view.rows[AMPS]
    sizes = waves.sizes[rows].max(axis=0)
    second = np.abs(waves.phasors(waves.ends[columns], 2)[rows]).max(axis=0)
    return bool(
        (second > INRUSH_HARMONIC * sizes[columns]).all()
        and sizes[columns[-1] :][:5].min() > DIES_AWAY * sizes[columns[-1]]
    )
