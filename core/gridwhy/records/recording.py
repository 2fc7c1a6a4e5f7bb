"""A line record: its waveforms, and which channel plays which role."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.records.channels import ALL_ROLES, ROLES, Circuit, recognise
from gridwhy.records.corrections import Correction, check_corrections, rewiring
from gridwhy.records.guessing import by_waveform
from gridwhy.records.quality import alternates, is_magnitude
from gridwhy.words import listed


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording(Waveforms):
    roles: dict[str, int] = field(default_factory=dict)  # role -> row of `analog`; I0 is the residual current, 3I0
    question: str = ""  # why the roles are a guess; empty when they are sure or the user gave them
    corrections: tuple[Correction, ...] = ()  # to the wiring, as a person confirmed; `analog` stays as recorded

    def __post_init__(self) -> None:
        super().__post_init__()
        check_roles(self.roles, len(self.channels), self.name)
        check_corrections(self.corrections, len(self.channels), self.name)

    @classmethod
    def recognised(cls, waveforms: Waveforms) -> "Recording":
        """With the roles that the channels' units, names and phases suggest: those of the first bay in service."""
        found = recognise(waveforms.channels)
        if len(found.bays) > 1:
            found = replace(found, bays=_in_service(waveforms, found.bays))
        roles = {
            role: row
            for role, row in found.roles.items()
            if not (role.endswith("0") and is_magnitude(waveforms.analog[row], waveforms.times))
        }
        guessed = by_waveform(waveforms, roles)
        if not guessed:
            return cls(**vars(waveforms), roles=roles, question=found.question)
        names = listed([waveforms.channels[row].name for row in guessed.values()])
        question = f"{names} name no phase. They are balanced, so were taken as A, B and C in the file's order."
        return cls(**vars(waveforms), roles=roles | guessed, question=question)

    @classmethod
    def of(
        cls,
        name: str,
        values: Mapping[str, Array],
        *,
        rate: float,
        frequency: float = 50.0,
        simulated: bool = False,
        trigger: float | None = None,
    ) -> "Recording":
        """From evenly sampled arrays by role, in primary amperes and volts."""
        analog = np.array(list(values.values()), dtype=float)
        return cls(
            name=name,
            times=np.arange(analog.shape[-1]) / rate,
            channels=tuple(_channel_for(role) for role in values),
            analog=analog,
            frequency=float(frequency),
            trigger=trigger,
            simulated=simulated,
            roles={role: row for row, role in enumerate(values)},
        )

    def with_roles(self, roles: Mapping[str, int]) -> "Recording":
        """With the roles that the user chose."""
        return replace(self, roles={role: roles[role] for role in sorted(roles)}, question="")

    def with_corrections(self, corrections: Iterable[Correction]) -> "Recording":
        """With these corrections in place of those that it had."""
        return replace(self, corrections=tuple(corrections))

    def rewired(self, more: Iterable[Correction] = ()) -> "Recording":
        """With its corrections, and these, worked into its samples. An ignored channel loses its role."""
        wired = rewiring([*self.corrections, *more])
        if not wired:
            return self
        analog = self.analog.astype(float)
        for row, (source, factor) in wired.items():
            analog[row] = self.analog[source] * (factor or 1.0)
        channels, roles = self.described(wired)
        settled = tuple(found for found in self.corrections if found["action"] in ("keep", "acb"))
        return replace(self, analog=analog, channels=channels, roles=roles, corrections=settled)

    def described(self, wired: Mapping[int, tuple[int, float]]) -> tuple[tuple[Channel, ...], dict[str, int]]:
        """Its channels and roles after a `rewiring`."""
        channels = list(self.channels)
        for row, (source, _) in wired.items():
            own = self.channels[row]
            channels[row] = replace(self.channels[source], name=own.name, phase=own.phase, circuit=own.circuit)
        return tuple(channels), {role: row for role, row in self.roles.items() if wired.get(row, (row, 1.0))[1]}

    @property
    def identity(self) -> str:
        """From the samples alone, so it holds under another file name, rate, mapping or release."""
        whole = hashlib.sha256(f"{self.station} {self.started}".encode())
        for array in (self.analog, self.status):
            whole.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return whole.hexdigest()[:16]

    @property
    def device_key(self) -> str:
        """The same for every record that one device writes with one list of channels."""
        described = [self.station, self.device, [(c.name, c.unit, c.phase, c.circuit) for c in self.channels]]
        return hashlib.sha256(repr(described).encode()).hexdigest()[:12]


def _in_service(waveforms: Waveforms, bays: tuple[Circuit, ...]) -> tuple[Circuit, ...]:
    """Without the spare ones. The choice is the device's, so a bay is not chosen for being the faulted one."""
    live = []
    for bay in bays:
        rows = bay.sets[0].rows
        if len(rows) == 1 or any(alternates(waveforms.analog[row], waveforms.times) for row in rows):
            live.append(bay)
    return tuple(live) or bays


def check_roles(roles: Mapping[str, int], channels: int, name: str) -> None:
    for role, row in roles.items():
        if role not in ALL_ROLES:
            raise GridwhyError(f"{name}: {role!r} is no channel role. Use {', '.join(ROLES)}.")
        if not 0 <= row < channels:
            raise GridwhyError(f"{name}: {role} is given channel {row + 1}, of {channels}. Choose one that it has.")
    if len(set(roles.values())) < len(roles):
        raise GridwhyError(f"{name}: one channel is given two roles. Give each role a channel of its own.")


def _channel_for(role: str) -> Channel:
    return Channel(
        name="3I0" if role == "I0" else role,
        unit="A" if role.startswith("I") else "V",
        phase="N" if role.endswith("0") else role[-1].upper(),
        side="primary",
    )
