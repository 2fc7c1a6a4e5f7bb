"""A record as the viewer shows it: some of its channels, on one side of the transformers, in milliseconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel, Side
from gridwhy.records.bays import mapped_bay
from gridwhy.records.channels import ALL_ROLES, CURRENTS, VOLTAGES
from gridwhy.records.contacts import meaning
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
    values: Array
    side: Side  # of `values`: the one asked for, if the file says enough to convert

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
    def times(self) -> Array:
        """Milliseconds from the trigger, or from the first sample where there is none."""
        return self.milliseconds(self.recording.times)

    def milliseconds(self, seconds: Array | float) -> Array:
        return np.round(1000 * (np.asarray(seconds) - (self.recording.trigger or 0.0)), 6)

    def sample_at(self, milliseconds: float) -> int:
        return int(np.abs(self.times - milliseconds).argmin())

    def between(self, start: float, end: float) -> slice:
        """The samples that draw this stretch, with one beyond each end."""
        first, last = np.searchsorted(self.times, [start, end])
        return slice(max(int(first) - 1, 0), int(last) + 1)

    def slow_stretches(self) -> list[tuple[float, float]]:
        """Where the samples are too far apart to show a waveform."""
        if not self.recording.frequency:
            return []
        edges = np.flatnonzero(np.diff(too_slow(self.recording.times, self.recording.frequency), prepend=0, append=0))
        return [(start, end) for start, end in self.times[edges].reshape(-1, 2).tolist()]

    def as_rms(self) -> "Display":
        times, frequency = self.recording.times, self.recording.frequency
        return replace(
            self, traces=tuple(replace(t, values=sliding_rms(times, t.values, frequency)) for t in self.traces)
        )

    def cycle(self, sample: int) -> Cycle:
        """The cycle that ends at this sample, with angles from phase A's voltage, or else from `reference`."""
        if not self.traces:
            raise GridwhyError("The record has status channels only.")
        times = self.recording.times
        waves = np.array([trace.values[: sample + 1] for trace in self.traces])
        skews = np.array([trace.channel.skew for trace in self.traces])
        cycle = cycle_ending(times[sample], times[: sample + 1], waves, self.recording.frequency, skews)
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
    wired, scale = recording.rewired(found.correction for found in findings if found.certain), true_scale(recording)
    traces = {
        role: _trace(_marked(recording, wired, row), scale * wired.analog[row], role, side)
        for role, row in wired.roles.items()
    }
    for role, parts in (("I0", CURRENTS), ("U0", VOLTAGES)):
        if all(part in traces for part in parts) and (role not in traces or not np.ptp(traces[role].values)):
            traces[role] = _formed(role, [traces[part] for part in parts])
    shown = sorted(traces, key=lambda role: (role == "U0", ALL_ROLES.index(role)))
    return Display(recording, tuple(traces[role] for role in shown), phases, findings)


def by_number(recording: Recording, side: Side, rows: range) -> Display:
    """These channels, with the corrections that a person confirmed."""
    wired, scale = recording.rewired(), true_scale(recording)
    roles, traces = {row: role for role, row in wired.roles.items()}, []
    for row in rows:
        wave = wired.analog[row]
        scaled = scale != 1 and base_unit(wired.channels[row])[0] and (row in roles or alternates(wave, wired.times))
        traces.append(
            _trace(_marked(recording, wired, row), scale * wave if scaled else wave, roles.get(row, ""), side)
        )
    return Display(recording, tuple(traces))


def changing_status(recording: Recording) -> list[int]:
    """The status channels that change. Trips, breaker positions, pick-ups and reclosing take turns to come first."""
    if not recording.status_names:
        return []
    changed = recording.status != recording.status[:, :1]
    rows = np.flatnonzero(changed.any(axis=1))
    rows = rows[np.argsort(changed[rows].argmax(axis=1), kind="stable")].tolist()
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


def _marked(recording: Recording, wired: Recording, row: int) -> Channel:
    channel = wired.channels[row]
    same = wired is recording or np.array_equal(wired.analog[row], recording.analog[row], equal_nan=True)
    return channel if same else replace(channel, name=f"{channel.name} (corrected)")


def _trace(channel: Channel, values: Array, role: str, side: Side) -> Trace:
    converts = channel.ratio is not None and channel.side != "unstated"
    return Trace(channel, role, values * channel.factor(side), side if converts else channel.side)


def _formed(role: str, phases: Sequence[Trace]) -> Trace:
    """From the very phases that are shown, so that it agrees with their zero sequence."""
    first = phases[0]
    total = sum(trace.values * (base_unit(trace.channel)[1] / base_unit(first.channel)[1]) for trace in phases)
    channel = replace(first.channel, name="3I0 (formed)" if role == "I0" else "U0 (formed)", phase="N")
    return Trace(channel, role, np.asarray(total) / (1 if role == "I0" else 3), first.side)
