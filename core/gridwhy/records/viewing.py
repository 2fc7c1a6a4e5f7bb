"""A record as the viewer shows it: some of its channels, on one side of the transformers, in milliseconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel, Side
from gridwhy.records.channels import CURRENTS, ROLES, VOLTAGES
from gridwhy.records.names import base_unit
from gridwhy.records.phasors import Cycle, cycle_ending, sequence_components, sliding_rms
from gridwhy.records.recording import Recording
from gridwhy.records.signals import signals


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
        return next((roles.index(role) for role in ("Va", "U0", "Ia") if role in roles), 0)

    def sequences(self, cycle: Cycle, phases: Sequence[str]) -> tuple[Array, str]:
        """The zero, positive and negative sequence of the phase currents or voltages, and their unit."""
        at = {trace.role: place for place, trace in enumerate(self.traces)}
        if not all(role in at for role in phases):
            raise GridwhyError(f"They need all of {', '.join(phases)} among the channels shown.")
        units = {self.traces[at[role]].unit for role in phases}
        if len(units) > 1:
            raise GridwhyError("The three phases are in different units.")
        return sequence_components(cycle.phasors[[at[role] for role in phases]]), units.pop()


def by_role(recording: Recording, side: Side, roles: Mapping[str, int] | None = None) -> Display:
    """The channels that have a role, with 3I0 and U0 formed from the phases where the model forms them."""
    if roles is not None:
        recording = recording.with_roles(roles)
    found = {role: (recording.channels[row], recording.analog[row]) for role, row in recording.roles.items()}
    found |= _formed(recording)
    return Display(recording, tuple(_trace(*found[role], role, side) for role in ROLES if role in found))


def by_number(recording: Recording, side: Side, rows: range) -> Display:
    roles = {row: role for role, row in recording.roles.items()}
    traces = (_trace(recording.channels[row], recording.analog[row], roles.get(row, ""), side) for row in rows)
    return Display(recording, tuple(traces))


def changing_status(recording: Recording) -> list[int]:
    """The status channels that change, the earliest first."""
    if not recording.status_names:
        return []
    changed = recording.status != recording.status[:, :1]
    rows = np.flatnonzero(changed.any(axis=1))
    return rows[np.argsort(changed[rows].argmax(axis=1), kind="stable")].tolist()


def _trace(channel: Channel, values: Array, role: str, side: Side) -> Trace:
    converts = channel.ratio is not None and channel.side != "unstated"
    return Trace(channel, role, values * channel.factor(side), side if converts else channel.side)


def _formed(recording: Recording) -> dict[str, tuple[Channel, Array]]:
    try:
        read = signals(recording)
    except GridwhyError:
        return {}
    formed = {}
    for role in read.formed:
        phase = recording.channels[recording.roles[(CURRENTS if role == "I0" else VOLTAGES)[0]]]
        grid = read.start + np.arange(read.samples) / read.rate
        values = np.full(recording.samples, np.nan)
        values[read.span] = np.interp(recording.times[read.span], grid, read.values[role])
        channel = replace(phase, name=f"{'3I0' if role == 'I0' else role} (formed)", phase="N", skew=0.0)
        formed[role] = channel, values / (phase.factor("primary") * base_unit(phase)[1])
    return formed
