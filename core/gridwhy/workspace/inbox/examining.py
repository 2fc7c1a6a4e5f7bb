"""Reads one record and decides on it. It needs no view of the disk or the workspace, so it can run anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from gridwhy.analysis.events import signature
from gridwhy.analysis.recurrence import BRIEF
from gridwhy.analysis.result import Analysis
from gridwhy.errors import Code, GridwhyError, readable
from gridwhy.files.spool import Stored
from gridwhy.outcome import Outcome
from gridwhy.records.finding import RecordFile
from gridwhy.records.recording import Recording
from gridwhy.records.sample_table import Layout
from gridwhy.workspace.inbox.devices import Device, Settled
from gridwhy.workspace.inbox.layouts import Layouts, to_remember
from gridwhy.workspace.inbox.register import LineData
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.analysis import KIND as ANALYSES
from gridwhy.workspace.kinds.analysis import given_with
from gridwhy.workspace.kinds.base import MODEL, Reading
from gridwhy.workspace.kinds.records import record_reading, unpack_record
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.models import open_model


@dataclass(frozen=True)
class Packed:
    """A recording as the workspace stores it."""

    path: str
    data: Stored
    record_id: str = ""  # where the inbox has it
    classify: bool = False  # even by a model that would otherwise pass it over
    ends: str = ""  # the signatures that give its line's far end


@dataclass(frozen=True)
class Finding:
    """One kind's decision on a record."""

    outcome: Outcome
    fields: dict[str, Any]  # what its command prints
    given: str = ""
    decision_id: str = ""  # once it is stored
    listed: dict[str, Any] = field(default_factory=dict)  # what the inbox keeps of it, by column


@dataclass(frozen=True)
class Result:
    path: str
    errors: dict[str, GridwhyError] = field(default_factory=dict)  # by kind; under "" if it could not be read
    reading: Reading | None = None
    device: Device | None = None
    simulated: bool = False
    notes: tuple[str, ...] = ()
    findings: dict[str, Finding] = field(default_factory=dict)  # by kind
    knowing: str = ""  # its examiner's
    opening: str = ""  # of its file, where the layout that was given is to be remembered
    aliases: tuple[str, ...] = ()  # the hashes of its file and of its samples
    ends: str = ""  # those that it was analysed with

    @property
    def record_id(self) -> str:
        return self.reading.input if self.reading else ""

    def error(self, kind: str = "analysis") -> GridwhyError:
        """Why there is no finding of this kind."""
        return self.errors.get(kind) or next(iter(self.errors.values()), GridwhyError("Not asked for.", Code.INPUT))


Task: TypeAlias = RecordFile | Packed | Result  # a Result is a file that could not even be loaded


@dataclass(frozen=True, eq=False)  # joblib's Dask back end hashes what it calls
class Examiner:
    layout: Layout
    knowing: str  # changes whenever what people have settled does
    layouts: Layouts
    settled: Settled
    lines: LineData
    criteria: Mapping[str, bytes]  # the edited ones, by role
    classifier: bytes | None
    real_too: bool  # whether the classifier is for every record, and not only for those of its own simulator

    def __call__(self, tasks: list[Task]) -> list[Result]:
        return [task if isinstance(task, Result) else self._examine(task) for task in tasks]

    def _examine(self, task: RecordFile | Packed) -> Result:
        name = PurePosixPath(task.path).name
        try:
            read = (
                self.layouts.read(task, self.layout) if isinstance(task, RecordFile) else unpack_record(task.data, name)
            )
            recording = self.settled(read)
            reading = record_reading(recording)
            if isinstance(task, Packed) and task.record_id:
                reading = replace(reading, input=task.record_id)
        except Exception as error:
            return Result(task.path, {"": readable(error, name)})
        result = Result(
            task.path, {}, reading, Device.of(recording), recording.simulated, recording.notes, {}, self.knowing
        )
        if isinstance(task, RecordFile):
            result = replace(result, opening=to_remember(task, self.layout), aliases=(file_key(task), reading.input))
        else:
            result = replace(result, ends=task.ends)
        finders = {"analysis": partial(self._analyse, identity=reading.input, path=task.path, ends=result.ends)}
        asked = self.real_too or (isinstance(task, Packed) and task.classify)
        if self.classifier and (asked or (recording.simulated and recording.roles.keys() <= {"I0", "U0"})):
            finders["lines"] = partial(self._classify)
        for kind, find in finders.items():
            try:
                result.findings[kind] = find(recording)
            except Exception as error:
                result.errors[kind] = readable(error, name)
        return result

    def _analyse(self, recording: Recording, identity: str, path: str, ends: str) -> Finding:
        criteria = {role: _opened("rules", data) for role, data in self.criteria.items()}
        register = self.lines.for_record(recording, identity, path)
        analysis = ANALYSES.decide(recording, criteria, given := given_with(register, ends))
        own = signature(analysis.alone or analysis)
        listed: dict[str, Any] = {"signature": own.to_json(), "moment": own.moment, "brief": own.nature in BRIEF}
        listed |= {"severity": int(analysis.severity), "current": _current(analysis)}
        return Finding(analysis.outcome, analysis.summary(), given, listed=listed)

    def _classify(self, recording: Recording) -> Finding:
        diagnosis = kind_of("lines").decide(recording, {MODEL: _opened("lines", self.classifier)}, "")
        fusion, outcome = diagnosis.fusion, diagnosis.outcome
        told = {"label": outcome.verdict, "status": outcome.status, "reasons": outcome.reasons}
        figures = {
            "sentence": outcome.sentence,
            "advice": outcome.advice,
            "probability": fusion.probability,
            "probabilities": dict(zip(fusion.classes, fusion.probabilities.tolist(), strict=True)),
            "beliefs": dict(zip(fusion.classes, fusion.belief.tolist(), strict=True)),
            "conflict": fusion.conflict,
        }
        return Finding(outcome, told | figures)


def file_key(file: RecordFile) -> str:
    return "".join(digest(content)[:16] for content in file.contents)


def _current(analysis: Analysis) -> float | None:
    """The phase current of a small earth fault is mostly load, and so is that of a fault elsewhere."""
    fault = analysis.fault
    if fault is None or fault.direction == "reverse" or fault.bay == "bus" or not analysis.subject.primary:
        return None
    return fault.current if fault.short_circuit else fault.earth_current


_opened = lru_cache(maxsize=32)(open_model)
