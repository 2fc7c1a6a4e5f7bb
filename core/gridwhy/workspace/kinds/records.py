"""What the kinds that judge a relay record share: one stored reading serves them all."""

from dataclasses import replace

from gridwhy.files import bundles
from gridwhy.files.spool import Stored
from gridwhy.records.recording import Recording
from gridwhy.workspace.kinds.base import Decision, Judges, Kind, Model, Reading, bundled

BUNDLE = "lines input"


def record_reading(recording: Recording) -> Reading:
    return bundled(BUNDLE, recording, recording.identity, recording.station, recording.started)


def unpack_record(data: Stored, name: str) -> Recording:
    return replace(bundles.unpack(data, BUNDLE, Recording, name), name=name)


class RecordKind(Kind[Recording, Model, Decision]):
    def reading(self, value: Recording, judges: Judges) -> Reading:
        return record_reading(value)

    def unpack(self, data: Stored, name: str) -> Recording:
        return unpack_record(data, name)
