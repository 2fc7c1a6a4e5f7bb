"""The trained classifier's decision on a relay record."""

from typing import TypeAlias

from gridwhy.lines.model.diagnosis import Diagnosis
from gridwhy.lines.model.fused import REVISION, LineModel
from gridwhy.records.recording import Recording
from gridwhy.workspace.kinds.base import MODEL, Case, Judges, Versions
from gridwhy.workspace.kinds.records import RecordKind
from gridwhy.workspace.store.models import Models

LineCase: TypeAlias = Case[Recording, LineModel, Diagnosis]


class Classes(RecordKind[LineModel, Diagnosis]):
    id = "lines"
    revision = REVISION
    names_a_class = True

    def decide(self, value: Recording, judges: Judges, given: str) -> Diagnosis:
        return judges[MODEL].diagnose(value)

    def remedy(self, decision: Diagnosis) -> str:
        return decision.remedy

    def in_use(self, models: Models, stored: Versions) -> Versions | None:
        version = models.in_use("lines")
        return {MODEL: version} if version else None

    def verdicts(self, judges: Judges) -> tuple[str, ...]:
        return (*judges[MODEL].classes, "no fault")

    def learned_from(self, value: Recording, judges: Judges) -> bool:
        return judges[MODEL].learned_from(value)


KIND = Classes()
