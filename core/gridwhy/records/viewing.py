"""A record as the viewer shows it: some of its channels, on one side of the transformers, in milliseconds."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel, Side
from gridwhy.records.bays import mapped_bay
from gridwhy.records.channels import ALL_ROLES, CURRENTS, VOLTAGES
from gridwhy.records.contacts import meaning
from gridwhy.records.corrections import Correction, rewiring
from gridwhy.records.filtering import true_scale
from gridwhy.records.names import base_unit
from gridwhy.records.phasors import Cycle, cycle_ending, sequence_components, sliding_rms
from gridwhy.records.quality import alternates
from gridwhy.records.recording import Recording
from gridwhy.records.sampling import too_slow
from gridwhy.records.wiring.finding import Finding

_TELLING_ORDER = ("trip", "closed", "breaker", "pickup", "reclose", "open")


@dataclass(frozen=True, eq=False)
class Trace:
    channel: Channel
    role: str  # empty for a channel that has none
    read: Callable[[slice], Array]  # its values at these samples, worked out on request: a record may be very long
    side: Side  # of its values: the one asked for, if the file says enough to convert

    def at(self, sample: int) -> float:
        return float(self.read(slice(sample, sample + 1))[0])

    @property
    def unit(self) -> str:
        """The unit with its side, never the one without the other."""
        side = "as recorded" if self.side == "unstated" else self.side
        return f"{self.channel.unit}, {side}" if self.channel.unit else side


@dataclass(frozen=True, eq=False)
class Display:
    recording: Recording
    traces: tuple[Trace, ...]
    phases: str = "ABC"  # in order of rotation
    findings: tuple[Finding, ...] = ()  # about the wiring; the traces allow for the certain ones

    @property
    def whole(self) -> slice:
        return slice(0, self.recording.samples)

    @property
    def ends(self) -> tuple[float, float]:
        """The times of the first sample and the last."""
        return self.time_of(0), self.time_of(-1)

    def times(self, span: slice) -> Array:
        """Milliseconds from the trigger, or from the first sample where there is none."""
        return self.milliseconds(self.recording.times[span])

    def time_of(self, sample: int) -> float:
        return float(self.milliseconds(self.recording.times[sample]))

    def milliseconds(self, seconds: Array | float) -> Array:
        return np.round(1000 * (np.asarray(seconds) - (self.recording.trigger or 0.0)), 6)

    def sample_at(self, milliseconds: float) -> int:
        near = self.between(milliseconds, milliseconds)
        return near.start + int(np.abs(self.times(near) - milliseconds).argmin())

    def between(self, start: float, end: float) -> slice:
        """The samples that draw this stretch, with one beyond each end."""
        samples = range(self.recording.samples)
        first, last = (bisect_left(samples, time, key=self.time_of) for time in (start, end))
        return slice(max(first - 1, 0), min(last + 1, len(samples)))

    def slow_stretches(self) -> list[tuple[float, float]]:
        """Where the samples are too far apart to show a waveform."""
        if not self.recording.frequency:
            return []
        edges = spans(too_slow(self.recording.times, self.recording.frequency))
        return [(start, end) for start, end in self.milliseconds(self.recording.times[edges]).tolist()]

    def as_rms(self) -> "Display":
        return replace(self, traces=tuple(replace(t, read=partial(self._rms, t)) for t in self.traces))

    def _rms(self, trace: Trace, span: slice) -> Array:
        wide = self._with_cycle_before(span)
        rms = sliding_rms(self.recording.times[wide], trace.read(wide), self.recording.frequency)
        return rms[span.start - wide.start :]

    def _with_cycle_before(self, span: slice) -> slice:
        times, frequency = self.recording.times, self.recording.frequency
        earlier = int(times.searchsorted(times[span.start] - 1 / frequency)) - 2 if frequency else span.start
        return slice(max(earlier, 0), span.stop)

    def cycle(self, sample: int) -> Cycle:
        """The cycle that ends at this sample, with angles from phase A's voltage, or else from `reference`."""
        if not self.traces:
            raise GridwhyError("The record has status channels only.")
        span = self._with_cycle_before(slice(sample, sample + 1))
        times, waves = self.recording.times[span], np.array([trace.read(span) for trace in self.traces])
        skews = np.array([trace.channel.skew for trace in self.traces])
        cycle = cycle_ending(times[-1], times, waves, self.recording.frequency, skews)
        turn = np.nan_to_num(np.angle(cycle.phasors[self.reference]))
        return replace(cycle, harmonics=cycle.harmonics * np.exp(-1j * turn * np.arange(cycle.harmonics.shape[1])))

    @property
    def reference(self) -> int:
        """The trace that angles are measured from."""
        roles = [trace.role for trace in self.traces]
        return next((roles.index(role) for role in ("Va", "Vab", "U0", "Ia") if role in roles), 0)

    def sequences(self, cycle: Cycle, phases: Sequence[str]) -> tuple[Array, str]:
        """The zero, positive and negative sequence of the phase currents or voltages, and their unit."""
        at = {trace.role: place for place, trace in enumerate(self.traces)}
        if not all(role in at for role in phases):
            raise GridwhyError(f"They need all of {', '.join(phases)} among the channels shown.")
        units = {self.traces[at[role]].unit for role in phases}
        if len(units) > 1:
            raise GridwhyError("The three phases are in different units.")
        turning = [at[phases["ABC".index(phase)]] for phase in self.phases]
        return sequence_components(cycle.phasors[turning]), units.pop()


def by_role(recording: Recording, side: Side, roles: Mapping[str, int] | None = None) -> Display:
    """The channels that have a role, with their wiring put right, and 3I0 and U0 formed where none is read."""
    if roles is not None:
        recording = recording.with_roles(roles)
    try:
        bay = mapped_bay(recording)
        phases, findings = bay.phases, bay.findings
    except GridwhyError:  # no waveform to check, but its samples can still be shown
        phases, findings = "ABC", ()
    wired = _Wired.of(recording, (found.correction for found in findings if found.certain))
    scale = true_scale(recording)
    traces = {role: wired.trace(row, scale, side) for role, row in wired.roles.items()}
    for role, parts in (("I0", CURRENTS), ("U0", VOLTAGES)):
        if all(part in traces for part in parts) and (role not in traces or not np.ptp(wired.wave(wired.roles[role]))):
            traces[role] = _formed(role, [traces[part] for part in parts])
    shown = sorted(traces, key=lambda role: (role == "U0", ALL_ROLES.index(role)))
    return Display(recording, tuple(traces[role] for role in shown), phases, findings)


def by_number(recording: Recording, side: Side, rows: range) -> Display:
    """These channels, with the corrections that a person confirmed."""
    wired, scale, traces = _Wired.of(recording), true_scale(recording), []
    for row in rows:
        scaled = scale != 1 and bool(base_unit(wired.channels[row])[0])
        scaled = scaled and (row in wired.roles.values() or alternates(wired.wave(row), recording.times))
        traces.append(wired.trace(row, scale if scaled else 1.0, side))
    return Display(recording, tuple(traces))


def changing_status(recording: Recording) -> list[int]:
    """The status channels that change. Trips, breaker positions, pick-ups and reclosing take turns to come first."""
    if not recording.status_names:
        return []
    rows = np.flatnonzero(np.ptp(recording.status, axis=1)).tolist()
    rows.sort(key=lambda row: (recording.status[row] != recording.status[row, 0]).argmax())
    meant = {row: found for row in rows if (found := meaning(recording.status_names[row]))}
    kinds = [
        sorted(
            (row for row in meant if meant[row].kind == kind),
            key=lambda row: (not meant[row].main, meant[row].pole > ""),
        )
        for kind in _TELLING_ORDER
    ]
    turns = {row: turn for kind in kinds for turn, row in enumerate(kind)}
    return [*sorted(turns, key=lambda row: turns[row] // 3), *(row for row in rows if row not in turns)]


@dataclass(frozen=True, eq=False)
class _Wired:
    """A record with its wiring put right, but with no copy of its samples."""

    recording: Recording
    sources: dict[int, tuple[int, float]]  # its `rewiring`
    channels: tuple[Channel, ...]
    roles: dict[str, int]

    @classmethod
    def of(cls, recording: Recording, more: Iterable[Correction] = ()) -> "_Wired":
        sources = rewiring([*recording.corrections, *more])
        return cls(recording, sources, *recording.described(sources))

    def wave(self, row: int) -> Array:
        """The recorded samples that this channel is read from."""
        return self.recording.analog[self.sources.get(row, (row, 1.0))[0]]

    def trace(self, row: int, scale: float, side: Side) -> Trace:
        source, factor = self.sources.get(row, (row, 1.0))
        channel, wave, factor = self.channels[row], self.wave(row), factor or 1.0
        if (source, factor) != (row, 1.0):
            channel = replace(channel, name=f"{channel.name} (corrected)")
        role = next((role for role, its in self.roles.items() if its == row), "")
        gain = factor * scale * channel.factor(side)
        converts = channel.ratio is not None and channel.side != "unstated"
        return Trace(channel, role, lambda span: gain * wave[span], side if converts else channel.side)


def _formed(role: str, phases: Sequence[Trace]) -> Trace:
    """From the very phases that are shown, so that it agrees with their zero sequence."""
    first = phases[0]
    gains = [base_unit(trace.channel)[1] / base_unit(first.channel)[1] / (1 if role == "I0" else 3) for trace in phases]

    def read(span: slice) -> Array:
        return np.asarray(sum(gain * trace.read(span) for gain, trace in zip(gains, phases, strict=True)))

    channel = replace(first.channel, name="3I0 (formed)" if role == "I0" else "U0 (formed)", phase="N")
    return Trace(channel, role, read, first.side)
