"""The devices that records have come from, and which of each one's channels plays which role."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel
from gridwhy.records.recording import Recording, check_roles
from gridwhy.workspace.store.database import Database


@dataclass(frozen=True)
class Device:
    key: str
    name: str
    channels: tuple[Channel, ...]
    question: str  # what the user has yet to settle
    roles: dict[str, int]

    @classmethod
    def of(cls, recording: Recording) -> "Device":
        name = ", ".join(filter(None, (recording.station, recording.device)))
        unnamed = f"Table of {len(recording.channels)} channels"
        question = recording.question if recording.channels else ""
        return cls(recording.device_key, name or unnamed, recording.channels, question, recording.roles)


class Devices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, devices: Iterable[Device]) -> None:
        """Add those that are new."""
        rows = [
            (d.key, d.name, json.dumps([asdict(channel) for channel in d.channels]), d.question, json.dumps(d.roles))
            for d in {device.key: device for device in devices}.values()
        ]
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO devices VALUES (?, ?, ?, ?, ?, 0)", rows)

    def confirm(self, key: str, roles: Mapping[str, int]) -> None:
        """Remember the user's roles for every record of this device."""
        device = self.get(key)
        if not roles:
            raise GridwhyError(f"{device.name}: no channel is chosen. Choose at least one current or voltage.")
        check_roles(roles, len(device.channels), device.name)
        with self._database.transaction() as connection:
            update = "UPDATE devices SET roles = ?, question = '', confirmed = 1 WHERE key = ?"
            connection.execute(update, (json.dumps(roles, sort_keys=True), key))

    def get(self, key: str) -> Device:
        for row in self._database.rows("SELECT * FROM devices WHERE key = ?", (key,)):
            channels = tuple(Channel(**channel) for channel in json.loads(row["channels"]))
            return Device(key, row["name"], channels, row["question"], json.loads(row["roles"]))
        raise GridwhyError(f"This workspace knows no device {key[:40]!r}. Import one of its records first.")

    def mappings(self) -> dict[str, dict[str, int]]:
        """The confirmed roles, by device key."""
        rows = self._database.rows("SELECT key, roles FROM devices WHERE confirmed")
        return {key: json.loads(roles) for key, roles in rows}
