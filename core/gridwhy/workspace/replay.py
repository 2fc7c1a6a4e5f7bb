"""Replay: does a stored input, run through its stored model, still give the stored result?"""

import math

from gridwhy.outcome import Outcome
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.models import ModelVersion

TOLERANCE = 1e-5  # single-precision sums differ a little between processors


def differences(stored: Outcome, again: Outcome) -> list[str]:
    """Empty when they are identical. The wording of sentences may change between releases, and is not compared."""
    found = [
        f"{name}: was {before!r}, is now {after!r}"
        for name, before, after in (("verdict", stored.verdict, again.verdict), ("status", stored.status, again.status))
        if before != after
    ]
    for name, was in stored.numbers.items():
        now = again.numbers.get(name, math.nan)
        if not math.isclose(was, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            found.append(f"{name}: was {was:.8g}, is now {now:.8g}")
    return found


def replay(workspace: Workspace, stored: StoredDecision) -> list[str]:
    return differences(stored.outcome, workspace.decisions.run_again(stored).decision.outcome)


def todays_models(workspace: Workspace, stored: StoredDecision) -> tuple[ModelVersion, ModelVersion | None]:
    """The model, and the baseline, that would judge this input today."""
    models = workspace.models
    if stored.kind == "lines":
        return models.in_use("lines") or stored.model, None
    if stored.baseline:  # the baseline in use may be another grid's, so take the newest of this one
        return models.in_use("locator") or stored.model, models.versions("baseline", stored.baseline.name)[0]

    def inputs(version: ModelVersion) -> list[str]:
        return [attribute.name for attribute in models.load(version).base.attributes]

    approved = [version for version in models.all_in_use() if version.kind == "rules"]
    candidates = [*approved, *models.versions("rules", stored.model.name)]
    return next(version for version in candidates if inputs(version) == inputs(stored.model)), None
