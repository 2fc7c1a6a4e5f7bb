"""Deciding on the rows of a user's table, and recording each verdict."""

from collections.abc import Iterator

from gridwhy.arrays import Array
from gridwhy.files.tables import Table
from gridwhy.outcome import Outcome
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.kinds.table import KIND
from gridwhy.workspace.store.decisions import Batch, Entry
from gridwhy.workspace.store.models import ModelVersion

_ROWS_AT_ONCE = 5_000  # in one transaction, so that no one else's save waits long


def decide_rows(
    workspace: Workspace, version: ModelVersion, table: Table, inputs: Array, batch: Batch, path: str = ""
) -> Iterator[tuple[str, Outcome]]:
    """Each row's decision id and outcome, once it is stored. Equal rows share a decision, and each is in the log."""
    model = workspace.models.load(version)
    for start in range(0, len(inputs), _ROWS_AT_ONCE):
        rows = inputs[start : start + _ROWS_AT_ONCE]
        outcomes = model.judge.outcomes(rows)
        entries = [
            Entry(table.place(at), reading, outcome, path or table.name, table.line(at))
            for at, (reading, outcome) in enumerate(zip(KIND.readings(rows, model), outcomes, strict=True), start)
        ]
        yield from zip(workspace.decisions.record_all(KIND, entries, {MODEL: version}, batch), outcomes, strict=True)
