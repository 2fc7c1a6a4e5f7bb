"""What happened in a relay record. Its models are the criteria that someone has edited; the rest are the engine's."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import TypeAlias

from gridwhy.analysis import CRITERIA, REVISION, Analysis, analyse
from gridwhy.analysis.register import Line, Register
from gridwhy.records.recording import Recording
from gridwhy.rules.model import RuleModel
from gridwhy.workspace.kinds.base import Case, Judges, Versions
from gridwhy.workspace.kinds.records import RecordKind
from gridwhy.workspace.store.models import Models

AnalysisCase: TypeAlias = Case[Recording, RuleModel, Analysis]


def role_of_criterion(criterion_id: str) -> str:
    return f"criterion {criterion_id}"


def given_lines(lines: Sequence[Line]) -> str:
    """The register's rows, as they are stored with a decision."""
    return json.dumps([asdict(line) for line in lines]) if lines else ""


class Analyses(RecordKind[RuleModel, Analysis]):
    id = "analysis"
    revision = REVISION

    def decide(self, value: Recording, judges: Judges, given: str) -> Analysis:
        criteria = {name: judges[role] for name in CRITERIA if (role := role_of_criterion(name)) in judges}
        return analyse(value, Register(tuple(Line(**line) for line in json.loads(given or "[]"))), criteria)

    def in_use(self, models: Models, stored: Versions) -> Versions:
        roles = map(role_of_criterion, CRITERIA)
        return {role: used for role in roles if (used := models.in_use(role)) and used != models.in_use(f"demo {role}")}


KIND = Analyses()
