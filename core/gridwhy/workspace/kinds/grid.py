"""The locator's decision on a generator run."""

import hashlib
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from gridwhy.files import bundles
from gridwhy.files.spool import Stored
from gridwhy.grid.detect import Detection, detect
from gridwhy.grid.oscillations.survey import Survey
from gridwhy.grid.points import REQUIRED, key
from gridwhy.grid.runs import Run
from gridwhy.grid.wording import tidy
from gridwhy.rules.model import RuleModel
from gridwhy.workspace.kinds.base import MODEL, Case, Judges, Kind, Reading, Versions, bundled
from gridwhy.workspace.store.models import Models

RunCase: TypeAlias = Case[Run, RuleModel, Detection]
BASELINE = "baseline"
_BUNDLE = "grid input"


def run_reading(run: Run) -> Reading:
    identity = hashlib.sha256()
    for point in sorted(run.points, key=lambda point: key(point.name)):
        identity.update(key(point.name).encode())
        for signal in REQUIRED:
            identity.update(np.ascontiguousarray(getattr(point, signal)).data)
    known, happened = identity.hexdigest()[:16], run.start if run.start[4:5] == "-" else ""
    return bundled(_BUNDLE, run, known, happened=happened)


def stored_run(data: Stored, name: str) -> Run:
    return replace(bundles.unpack(data, _BUNDLE, Run, name), name=name)


def run_remedy(decision: Detection | Survey) -> str:
    """Confirming a quiet run doesn't mend its sensors."""
    return tidy(decision.advice(in_doubt=False)) if decision.found_fault else decision.outcome.advice


class Runs(Kind[Run, RuleModel, Detection]):
    id = "grid"
    revision = 2

    def reading(self, value: Run, judges: Judges) -> Reading:
        return run_reading(value)

    def unpack(self, data: Stored, name: str) -> Run:
        return stored_run(data, name)

    def decide(self, value: Run, judges: Judges, given: str) -> Detection:
        return detect(value, judges[BASELINE], judges[MODEL])

    def remedy(self, decision: Detection) -> str:
        return run_remedy(decision)

    def in_use(self, models: Models, stored: Versions) -> Versions | None:
        """The baseline in use may be another grid's, so this grid's is the one of its name that was last in use."""
        locator = models.in_use("locator")
        if locator is None:
            return None
        own = stored.get(BASELINE)
        return {MODEL: locator} | ({BASELINE: models.in_use(BASELINE, own.name) or own} if own else {})


KIND = Runs()
