"""What happened in a relay record. Its models are the criteria that someone has edited; the rest are the engine's."""

import json
from functools import lru_cache
from typing import TypeAlias

from gridwhy.analysis import CRITERIA, REVISION, Analysis, analyse
from gridwhy.analysis.events import Signature
from gridwhy.analysis.register import Line, Register
from gridwhy.records.recording import Recording
from gridwhy.rules.model import RuleModel
from gridwhy.workspace.kinds.base import Case, Judges, Versions
from gridwhy.workspace.kinds.records import RecordKind
from gridwhy.workspace.store.models import Models

AnalysisCase: TypeAlias = Case[Recording, RuleModel, Analysis]


def role_of_criterion(criterion_id: str) -> str:
    return f"criterion {criterion_id}"


def given_with(register: Register, ends: str = "") -> str:
    """What is stored with a decision: the register's rows for it, and the signatures that give its line's far end."""
    given = {"lines": [vars(line) for line in register.lines], "chosen": register.chosen and vars(register.chosen)}
    given["ends"] = json.loads(ends or "[]")
    return json.dumps({name: value for name, value in given.items() if value}) if any(given.values()) else ""


@lru_cache(maxsize=64)
def _given(given: str) -> tuple[Register, list[Signature]]:
    held = json.loads(given or "{}")
    chosen = Line(**held["chosen"]) if "chosen" in held else None
    register = Register(tuple(Line(**line) for line in held.get("lines", ())), chosen=chosen)
    return register, [Signature.from_json(end) for end in held.get("ends", ())]


class Analyses(RecordKind[RuleModel, Analysis]):
    id = "analysis"
    revision = REVISION

    def decide(self, value: Recording, judges: Judges, given: str) -> Analysis:
        criteria = {name: judges[role] for name in CRITERIA if (role := role_of_criterion(name)) in judges}
        register, ends = _given(given)
        return analyse(value, register, criteria, ends)

    def remedy(self, decision: Analysis) -> str:
        return decision.remedy

    def in_use(self, models: Models, stored: Versions) -> Versions:
        used = {role: version for role in map(role_of_criterion, CRITERIA) if (version := models.in_use(role))}
        shipped = {version.fingerprint for role in used if (version := models.in_use(f"demo {role}"))}
        return {role: version for role, version in used.items() if version.fingerprint not in shipped}


KIND = Analyses()
