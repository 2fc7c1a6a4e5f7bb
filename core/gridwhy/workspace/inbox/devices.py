"""The devices that records have come from, and what people have settled about each."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel
from gridwhy.records.corrections import Correction, check_corrections, describe
from gridwhy.records.recording import Recording, check_roles
from gridwhy.records.sample_table import Layout
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database, stored_json


@dataclass(frozen=True)
class Device:
    key: str
    name: str
    channels: tuple[Channel, ...]
    question: str  # what the user has yet to settle
    roles: dict[str, int]
    confirmed: bool = False  # whether a person chose the roles
    frequency: float | None = None  # where a person gave it
    corrections: tuple[Correction, ...] = ()  # of its wiring, which a person confirmed

    @classmethod
    def of(cls, recording: Recording) -> "Device":
        name = ", ".join(filter(None, (recording.station, recording.device)))
        unnamed = f"Table of {len(recording.channels)} channels"
        question = recording.question if recording.channels else ""
        return cls(recording.device_key, name or unnamed, recording.channels, question, recording.roles)


@dataclass(frozen=True)
class Settled:
    """Reads any record as people have said that its device's records are to be read."""

    devices: Mapping[str, Device] = field(default_factory=dict)

    def __call__(self, recording: Recording) -> Recording:
        device = self.devices.get(recording.device_key) if self.devices else None
        if device is None:
            return recording.with_corrections(()) if recording.corrections else recording
        recording = recording.with_corrections(device.corrections)
        if device.frequency:
            recording = replace(recording, frequency=device.frequency)
        return recording.with_roles(device.roles) if device.confirmed else recording


class Devices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, devices: Iterable[Device]) -> None:
        """Add those that are new. What no one has confirmed follows the latest reading."""
        rows = [
            (d.key, d.name, json.dumps([vars(channel) for channel in d.channels]), d.question, json.dumps(d.roles))
            for d in {device.key: device for device in devices}.values()
        ]
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO devices (key, name, channels, question, roles, confirmed) VALUES (?, ?, ?, ?, ?, 0)"
                " ON CONFLICT DO UPDATE SET question = excluded.question, roles = excluded.roles WHERE NOT confirmed",
                rows,
            )

    def confirm(self, key: str, roles: Mapping[str, int], frequency: float | None = None) -> None:
        """Remember the user's roles, and the system's frequency if it is given, for every record of this device."""
        device = self.get(key)
        if not roles:
            raise GridwhyError(f"{device.name}: no channel is chosen. Choose at least one current or voltage.")
        check_roles(roles, len(device.channels), device.name)
        Layout(frequency=frequency)  # refuses one that can't be right
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE devices SET roles = ?, question = '', confirmed = 1, frequency = coalesce(?, frequency)"
                " WHERE key = ?",
                (json.dumps(roles, sort_keys=True), frequency, key),
            )
            said = [f"{role}: {device.channels[at].name}" for role, at in roles.items()]
            said += [f"{frequency:g} Hz"] if frequency else []
            trail.note(self._database, "Mapped channels", device.name, ", ".join(said))
            self._changed(key)

    def correct(self, key: str, corrections: Iterable[Correction]) -> None:
        """Remember these corrections of its wiring, in place of those that it had."""
        with self._database.transaction() as connection:
            device, corrections = self.get(key), list(corrections)
            check_corrections(corrections, len(device.channels), device.name)
            listed = json.dumps(corrections, sort_keys=True)
            connection.execute("UPDATE devices SET corrections = ? WHERE key = ?", (listed, key))
            said = "; ".join(describe(one, device.channels) for one in corrections) or "None"
            trail.note(self._database, "Set wiring corrections", device.name, said)
            self._changed(key)

    def succeed(self, key: str, device: Device) -> None:
        """The same device under a new key keeps its mapping, unless it has been given another."""
        self.note([device])
        if (old := self.get(key)).confirmed and not self.get(device.key).confirmed:
            self.confirm(device.key, old.roles, old.frequency)

    def get(self, key: str) -> Device:
        for device in self._select("key = ?", key):
            return device
        raise GridwhyError(f"This workspace knows no device {key[:40]!r}. Import one of its records first.")

    def settled(self) -> Settled:
        return Settled({device.key: device for device in self._select("confirmed OR corrections != '[]'")})

    def _changed(self, key: str) -> None:
        self._database.rows("UPDATE records SET analyser = '' WHERE device = ?", (key,))

    def _select(self, where: str, *values: str) -> list[Device]:
        return [
            Device(
                *(row["key"], row["name"], tuple(Channel(**channel) for channel in stored_json(row["channels"]))),
                *(row["question"], stored_json(row["roles"]), bool(row["confirmed"]), row["frequency"]),
                tuple(stored_json(row["corrections"])),
            )
            for row in self._database.rows(f"SELECT * FROM devices WHERE {where}", values)
        ]
