"""A rule base's decision on one row of a table."""

import json
from typing import TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.files.cells import as_digit, fold
from gridwhy.files.spool import Stored, opened
from gridwhy.outcome import Outcome
from gridwhy.rules.decision import ACT, RuleDecision
from gridwhy.rules.model import RuleModel
from gridwhy.workspace.kinds.base import MODEL, Case, Judges, Kind, Reading, Versions
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.models import Models

RowCase: TypeAlias = Case[Array, RuleModel, RuleDecision]


class Rows(Kind[Array, RuleModel, RuleDecision]):
    id = "table"
    revision = 2

    def reading(self, value: Array, judges: Judges) -> Reading:
        return self.readings(np.asarray(value, dtype=float)[None], judges[MODEL])[0]

    def readings(self, rows: Array, model: RuleModel) -> list[Reading]:
        """A row is known by its named values, in whatever order its columns come."""
        names = _inputs(model)
        heading, order = json.dumps(sorted(names)), np.argsort(names)
        written, known = [json.dumps(row) for row in rows.tolist()], (rows + 0.0).astype(object)
        for column, attribute in zip(known.T, model.base.attributes, strict=True):
            if attribute.scale == "category":  # by name, since its number depends on the model
                column[:] = [fold(attribute.quantity(code)) if code == code else code for code in column]
        return [
            Reading(digest(f"{heading} {ordered}".encode())[:16], row, row.encode())
            for row, ordered in zip(written, known[:, order].tolist(), strict=True)
        ]

    def unpack(self, data: Stored, name: str) -> Array:
        return np.array(json.load(opened(data)), dtype=float)

    def decide(self, value: Array, judges: Judges, given: str) -> RuleDecision:
        return judges[MODEL].explain(value)

    def remedy(self, decision: RuleDecision) -> str:
        return ACT

    def in_use(self, models: Models, stored: Versions) -> Versions | None:
        asked = models.load(stored[MODEL])
        for version in models.all_in_use("rules"):
            model = models.load(version)
            if (_inputs(model), self.topic({MODEL: model})) == (_inputs(asked), self.topic({MODEL: asked})):
                return {MODEL: version}
        return None

    def topic(self, judges: Judges) -> str:
        """What the rules estimate. An expert's table says so by its grades, which training keeps; drafted rules by
        their column, or by the verdicts that are named after it."""
        model = judges[MODEL]
        if not model.drafted:
            return repr(sorted(zip(map(fold, model.expert.grades), model.expert.utilities, strict=True)))
        unnamed = model.target in ("score", "the score")
        return " ".join(sorted(fold(as_digit(name)) for name in model.judge.names)) if unnamed else fold(model.target)

    def verdicts(self, judges: Judges) -> tuple[str, ...]:
        return judges[MODEL].judge.names

    def learned_from(self, value: Array, judges: Judges) -> bool:
        cases = judges[MODEL].training
        return cases is not None and bool((cases.inputs == value).all(axis=1).any())

    def probability(self, outcome: Outcome) -> float | None:
        return outcome.numbers.get(f"belief in {outcome.verdict}")


def _inputs(model: RuleModel) -> list[str]:
    return [fold(attribute.name) for attribute in model.base.attributes]


KIND = Rows()
