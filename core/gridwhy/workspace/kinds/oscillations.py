"""The search for oscillations in a run, which needs no model."""

from typing import TypeAlias

from gridwhy.files.spool import Stored
from gridwhy.grid.oscillations.survey import Survey, find_oscillations
from gridwhy.grid.runs import Run
from gridwhy.workspace.kinds.base import Case, Judges, Kind, Reading, Versions
from gridwhy.workspace.kinds.grid import run_reading, run_remedy, stored_run
from gridwhy.workspace.store.models import Models

SurveyCase: TypeAlias = Case[Run, None, Survey]


class Surveys(Kind[Run, None, Survey]):
    id = "oscillations"
    revision = 1

    def reading(self, value: Run, judges: Judges) -> Reading:
        return run_reading(value)

    def unpack(self, data: Stored, name: str) -> Run:
        return stored_run(data, name)

    def decide(self, value: Run, judges: Judges, given: str) -> Survey:
        return find_oscillations(value)

    def remedy(self, decision: Survey) -> str:
        return run_remedy(decision)

    def in_use(self, models: Models, stored: Versions) -> Versions | None:
        return {}


KIND = Surveys()
