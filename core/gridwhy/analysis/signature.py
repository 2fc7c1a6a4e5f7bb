"""The little that is kept of an analysis to match it with other records, so that no waveform need be loaded."""

import cmath
import math
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np
import orjson

from gridwhy.analysis import distance_loops as loops
from gridwhy.analysis.distance import CAPACITOR
from gridwhy.analysis.result import Analysis
from gridwhy.analysis.trace import Fault
from gridwhy.arrays import Array
from gridwhy.records.bays import Bay, Bays
from gridwhy.records.phasors import sequence_components

ONSET_ERROR = 0.001  # s, beyond a sample's length and a filter's lag
BRIEF = ("self-clearing", "intermittent")
MOST_WINDOWS = 12
LONGEST_WINDOW = 1.5  # cycles: a cycle's samples that span more have a gap in them
UNSET_CLOCKS = ("1970-01-01", "1980-01-01", "2000-01-01")


@dataclass(frozen=True)
class Signature:
    """Times are in seconds from the first sample; values are RMS. What the record can't tell is None, or empty."""

    station: str = ""
    device: str = ""  # its key
    bay: str = ""
    frequency: float = 0.0
    started: float | None = None  # seconds since 1970 on the device's clock
    utc_offset: float | None = None  # by which that clock says that it is ahead
    trigger: float | None = None
    simulated: bool = False
    accepted: bool = False

    fault: str | None = None  # its type, or "none"
    nature: str | None = None
    direction: str | None = None  # "bus" for a fault on the bus
    short_circuit: bool = False
    onset: float | None = None  # of the fault, or of what else happened
    cleared: float | None = None
    blur: float = 0.0  # how far off those two may be
    strikes: int = 0
    peak: float | None = None  # instantaneous amperes
    breaker: float | None = None  # from the relay's trip to the clearing

    volts: float | None = None  # to earth, before the onset
    wave: float | None = None  # degrees through phase A's cycle at the onset
    sag: tuple[float, ...] = ()  # phases A, B and C soon after it, as shares of their own voltage before
    load: float | None = None  # amperes before the onset
    power: float | None = None  # W a phase, into the line
    added: tuple[float, ...] = ()  # the amperes by which phases A, B and C change

    # For locating from both ends. A window is its time, then the fault's own volts and its amps in and across them.
    windows: tuple[tuple[float, ...], ...] = ()
    line: tuple[float, ...] = ()  # R1, X1, and the length or 0
    place: tuple[float, ...] = ()  # this end's share of the line, and how far off that may be
    capacitor: bool = False

    @property
    def anchor(self) -> float:
        """The onset, or else the best time that the record has for what happened."""
        return next((time for time in (self.onset, self.cleared, self.trigger) if time is not None), 0.0)

    @property
    def moment(self) -> float | None:
        """The anchor in seconds since 1970, on the device's clock."""
        return None if self.started is None else self.started + self.anchor

    @property
    def lasted(self) -> float | None:
        return None if self.onset is None or self.cleared is None else self.cleared - self.onset

    def to_json(self) -> str:
        return orjson.dumps(self, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        values = {name: value for name, value in orjson.loads(text).items() if name in _FIELDS}
        values["windows"] = map(tuple, values.get("windows", ()))
        for name in ("sag", "added", "windows", "line", "place"):
            values[name] = tuple(values.get(name, ()))
        return cls(**values)


_FIELDS = frozenset(field.name for field in fields(Signature))


def signature(analysis: Analysis) -> Signature:
    record, bays, bay, line = analysis.recording, analysis.bays, analysis.subject, analysis.line
    disturbed = next((moment.time for moment in analysis.moments if moment.kind == "disturbance"), None)
    fault = analysis.fault or Fault("none", disturbed, nature=analysis.cause, short_circuit=False)
    location = analysis.location
    reach = math.hypot(*(spread.share for spread in location.spreads))
    return Signature(
        station=record.station,
        device=record.device_key,
        bay=bay.name,
        frequency=record.frequency,
        started=_seconds(record.started),
        utc_offset=record.utc_offset,
        trigger=record.trigger,
        simulated=record.simulated,
        accepted=not analysis.outcome.reasons,
        fault=fault.type,
        nature=fault.nature,
        direction="bus" if fault.bay == "bus" else fault.direction or ("forward" if fault.bay else None),
        short_circuit=fault.short_circuit,
        onset=fault.onset,
        cleared=fault.cleared,
        blur=ONSET_ERROR + 1 / bays.rate + bays.lag / 2,
        strikes=len(fault.strikes),
        peak=fault.peak,
        breaker=_breaker_time(fault, analysis.trip),
        windows=_windows(fault),
        line=(line.z1.real, line.z1.imag, line.length_km or 0.0) if line and line.has_impedance else (),
        place=tuple(value for method in location.methods if method.chosen for value in (method.share, reach)),
        capacitor=any(spread.cause == CAPACITOR for spread in location.spreads),
        **_levels(fault, bays, bay),
    )


def _breaker_time(fault: Fault, trip: float | None) -> float | None:
    """A fault that went out by itself, or lay behind the relay, says nothing of this bay's breaker."""
    if trip is None or fault.cleared is None or fault.nature != "cleared" or fault.direction == "reverse":
        return None
    return fault.cleared - trip if fault.cleared > trip else None


def _seconds(started: str) -> float | None:
    with suppress(ValueError):
        if not started.startswith(UNSET_CLOCKS):
            return datetime.fromisoformat(started).replace(tzinfo=UTC).timestamp()
    return None


def _phasors(bays: Bays, waves: Array | None, end: float, origin: float) -> Array:
    """Of the cycle that ends then, with angles taken at `origin`. Empty where the record does not hold that cycle."""
    stop, size = int(bays.times.searchsorted(end)), math.ceil(bays.cycle)
    if waves is None or stop < size or bays.times[stop - 1] - bays.times[stop - size] > LONGEST_WINDOW / bays.frequency:
        return np.empty(0, dtype=complex)
    angles = 2 * np.pi * bays.frequency * (bays.times[stop - size : stop] - origin)
    basis = np.array([np.cos(angles), -np.sin(angles), np.ones(size)])
    fitted = np.linalg.solve(basis @ basis.T, basis @ waves[:, stop - size : stop].T)
    return (fitted[0] + 1j * fitted[1]) / math.sqrt(2)


def _levels(fault: Fault, bays: Bays, bay: Bay) -> dict[str, Any]:
    """The voltages and currents just before the onset, and in the cycle from half a cycle after it."""
    cycle, named = 1 / bays.frequency, [bay.phases.index(phase) for phase in "ABC"]
    if fault.onset is None:
        volts = _phasors(bays, bay.voltages, bays.times[0] + 1.3 * cycle, 0.0)
        return {"volts": float(np.abs(volts).max())} if volts.size else {}
    origin = fault.onset  # a relay's filter delays a change, but turns no steady wave
    ends = (origin - cycle / 8, origin + bays.lag + 1.5 * cycle)
    (volts, dipped), (load, amps) = (
        [_phasors(bays, waves, end, origin) for end in ends] for waves in (bay.voltages, bay.currents)
    )
    levels: dict[str, Any] = {}
    if volts.size and dipped.size and np.abs(volts).min() > 0:
        positive = sequence_components(volts)[1]
        levels["volts"], levels["wave"] = float(abs(positive)), math.degrees(cmath.phase(positive))
        levels["sag"] = tuple(np.abs(dipped / volts)[named].round(4).tolist())
    if load.size and amps.size:
        levels["load"], levels["added"] = (
            float(np.abs(load).mean()),
            tuple(np.abs(amps - load)[named].round(3).tolist()),
        )
        if levels.get("volts"):
            levels["power"] = float((volts @ load.conj()).real / 3)
    return levels


def _windows(fault: Fault) -> tuple[tuple[float, ...], ...]:
    """The negative sequence, or for three phases the positive, less what flowed before."""
    phasors = fault.phasors
    if not (fault.short_circuit and fault.type and phasors) or phasors.voltages is None or phasors.currents is None:
        return ()
    kept = np.unique(np.linspace(0, len(phasors.times) - 1, min(len(phasors.times), MOST_WINDOWS)).astype(int))
    during = np.array([phasors.voltages[kept], phasors.currents[kept]])
    if phasors.voltages_before is not None and phasors.currents_before is not None:
        during -= np.array([phasors.voltages_before, phasors.currents_before])[:, None]
    elif fault.type == "ABC":
        return ()
    volts, amps = (loops.sequences(each, "ABC", phasors.rotation)[1 if fault.type == "ABC" else 2] for each in during)
    amps = amps * np.exp(-1j * np.angle(volts))
    return tuple(
        map(tuple, np.column_stack([phasors.times[kept], np.abs(volts), amps.real, amps.imag]).round(4).tolist())
    )
