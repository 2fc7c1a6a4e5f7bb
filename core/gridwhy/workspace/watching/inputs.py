"""The records and runs that watched files have given, and what becomes of one whose file changes."""

import posixpath
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gridwhy.analysis.signature import UNSET_CLOCKS
from gridwhy.errors import GridwhyError
from gridwhy.records.recording import Recording
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.grouping import ungroup
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.base import Case
from gridwhy.workspace.notices import news
from gridwhy.workspace.watching.folders import Folder
from gridwhy.workspace.watching.ledger import File

_REPLACED, _HIDDEN = 1, 2
_ALIKE = 0.999  # the correlation of two copies of one wave, of which one was scaled or mended


class Inputs:
    """Its changes belong in the transaction that stores the input."""

    def __init__(self, workspace: Workspace, folder: Folder) -> None:
        self._workspace, self._database, self._folder = workspace, workspace.database, folder
        self._inbox = Inbox(workspace)

    def on_disk(self, file: File) -> Path:
        return self._folder.path / file.directory / file.names[0]

    def path_of(self, file: File) -> str:
        """As the inbox shows it: from the folder's own name down."""
        return posixpath.join(self._folder.path.name, file.path)

    def by_path(self) -> dict[str, str]:
        query = "SELECT path, input FROM watched_inputs JOIN watched_files ON number = file"
        return dict(map(tuple, self._database.rows(f"{query} WHERE folder = ? AND NOT replaced", (self._folder.id,))))

    def copy(self, first: int, file: File) -> bool:
        """The file has the bytes of that other one. Returns whether it held something else before."""
        given = self._database.rows("SELECT input FROM watched_inputs WHERE file = ? AND NOT replaced", (first,))
        if len(given) == 1 and self._inbox.held([given[0][0]]):
            self.add_record(file, self.path_of(file), given[0][0])
        return bool(file.stored)

    def add_record(self, file: File, path: str, record_id: str) -> None:
        """An earlier copy of the same happening is hidden. A recorder that uses one name again loses no record."""
        hidden = f"SELECT 1 FROM watched_inputs WHERE file = ? AND input = ? AND replaced = {_HIDDEN}"
        if self._database.value(hidden, (file.number, record_id)):
            self._hide(record_id, False)
        for old in self._replace(file, path, record_id):
            held = self._inbox.held([old, record_id])
            with suppress(GridwhyError):  # a damaged one is left as it is
                if len(held) == 2 and _one_happening(*map(self._inbox.recording, held.values())):
                    news.succeed(self._database, old, record_id)
                    if not held[old].hidden and (held[record_id].judged or not held[old].judged):
                        self._hide(old, True)

    def has_run(self, file: File, case: Case[Any, Any, Any]) -> bool:
        """From a reading that was cut short."""
        if not file.attempts:
            return False
        query = "SELECT 1 FROM watched_inputs WHERE file = ? AND input = ? AND NOT replaced"
        return bool(self._database.value(query, (file.number, kind_of(case.kind).reading(case.input, {}).input)))

    def add_run(self, file: File, path: str, decision_id: str) -> None:
        """A run that has only grown is not told of again."""
        told = "SELECT input, happened, verdict FROM decisions WHERE {} = ? ORDER BY number DESC"
        new = self._database.rows(told.format("id"), (decision_id,))[0]
        for old in self._replace(file, path, new["input"]):
            before = self._database.rows(told.format("input"), (old,))[0]
            if before["happened"] == new["happened"] and (new["happened"] or before["verdict"] == new["verdict"]):
                news.succeed(self._database, old, new["input"])

    def _replace(self, file: File, path: str, identity: str) -> list[str]:
        """Returns what that path held before."""
        given = (file.number, path, identity)
        earlier = self._database.rows(
            f"UPDATE watched_inputs SET replaced = {_REPLACED} WHERE file = ? AND path = ? AND input != ?"
            " AND NOT replaced RETURNING input",
            given,
        )
        self._database.rows("INSERT OR REPLACE INTO watched_inputs VALUES (?, ?, ?, 0)", given)
        return [row[0] for row in earlier]

    def _hide(self, record_id: str, hidden: bool) -> None:
        """The intake places the events when the transaction has ended."""
        self._database.rows("UPDATE records SET hidden = ? WHERE id = ?", (hidden, record_id))
        marked = "UPDATE watched_inputs SET replaced = ? WHERE input = ? AND replaced"
        self._database.rows(marked, (_HIDDEN if hidden else _REPLACED, record_id))
        ungroup(self._database, record_id)


def _one_happening(one: Recording, other: Recording) -> bool:
    """They begin at the same instant, or most of their waves are the same as far as both go."""
    if one.started and one.started == other.started and not one.started.startswith(UNSET_CLOCKS):
        return True
    shared = min(one.samples, other.samples)
    pairs = [np.nan_to_num([a[:shared], b[:shared]]) for a, b in zip(one.analog, other.analog, strict=False)]
    alike = [abs(np.corrcoef(pair)[0, 1]) > _ALIKE for pair in pairs if np.ptp(pair, axis=1).all()]
    return 2 * sum(alike) > len(alike)
