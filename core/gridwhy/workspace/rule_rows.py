"""Deciding on the rows of a user's table, and recording each verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gridwhy.arrays import Array
from gridwhy.files.export import form_of
from gridwhy.files.tables import Table, read_table
from gridwhy.outcome import Outcome
from gridwhy.progress import Progress
from gridwhy.rules.dataset import read_inputs
from gridwhy.rules.model import RuleModel
from gridwhy.rules.scoring import returned, verdict_columns
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.kinds.table import KIND
from gridwhy.workspace.store.decisions import Batch, Entry
from gridwhy.workspace.store.models import ModelVersion

_ROWS_AT_ONCE = 2_000  # in one transaction, so that no one else's save waits long


def decide_rows(
    workspace: Workspace, version: ModelVersion, table: Table, inputs: Array, batch: Batch, path: str = ""
) -> Iterator[list[tuple[str, Outcome]]]:
    """Some rows' decision ids and outcomes at a time, once stored. Equal rows share a decision; each is in the log."""
    model = workspace.models.load(version)
    for start in range(0, len(inputs), _ROWS_AT_ONCE):
        rows = inputs[start : start + _ROWS_AT_ONCE]
        outcomes = model.judge.outcomes(rows)
        entries = [
            Entry(table.place(at), reading, outcome, path or table.name, table.line(at))
            for at, (reading, outcome) in enumerate(zip(KIND.readings(rows, model), outcomes, strict=True), start)
        ]
        yield list(zip(workspace.decisions.record_all(KIND, entries, {MODEL: version}, batch), outcomes, strict=True))


def added_columns(model: RuleModel, decided: list[tuple[str, Outcome]]) -> dict[str, list[Any]]:
    return verdict_columns(model, [outcome for _, outcome in decided]) | {"decision": [key for key, _ in decided]}


@dataclass
class Scored:
    name: str
    batch: str
    rows: int = 0
    doubtful: int = 0
    file: str = ""  # the token under which the returned table is kept, beside the uploads


@task("Scoring a table")
def score(workspace: Workspace, progress: Progress, model: int, upload: str) -> Scored:
    version, path = workspace.models.get(model, "rules"), workspace.uploads.files(upload)[0]
    rules, batch = workspace.models.load(version), Batch()
    progress(0, f"Reading {path.name}")
    table = read_table(path, expect=[attribute.name for attribute in rules.base.attributes])
    inputs, scored = read_inputs(table, rules.base), Scored(table.name, batch.id)

    def batches() -> Iterator[dict[str, list[Any]]]:
        for decided in decide_rows(workspace, version, table, inputs, batch):
            scored.rows += len(decided)
            scored.doubtful += sum(outcome.status == "review" for _, outcome in decided)
            progress(scored.rows / len(table), f"{scored.rows:,} of {len(table):,} rows")
            yield added_columns(rules, decided)

    form = form_of(path)
    scored.file = workspace.uploads.receive([(f"{path.stem} scored.{form}", returned(table, batches(), form))])
    return scored
