"""Deciding on the rows of a user's table, and recording each verdict."""

from collections.abc import Callable

from gridwhy.arrays import Array
from gridwhy.outcome import Outcome
from gridwhy.workspace.cases import pack_input
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.store.decisions import Entry
from gridwhy.workspace.store.models import ModelVersion


def decide_rows(
    workspace: Workspace, version: ModelVersion, inputs: Array, name: Callable[[int], str]
) -> list[tuple[str, Outcome]]:
    """Each row's decision id and outcome. Equal rows share one decision."""
    outcomes = workspace.models.load(version).judge.outcomes(inputs)
    entries = (
        Entry(name(row), pack_input("table", values), outcome)
        for row, (values, outcome) in enumerate(zip(inputs, outcomes, strict=True))
    )
    return list(zip(workspace.decisions.record_all("table", entries, version), outcomes, strict=True))
