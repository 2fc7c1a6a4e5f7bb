"""The records and runs that watched files have given, and what becomes of one whose file changes."""

import json
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gridwhy.analysis.signature import UNSET_CLOCKS
from gridwhy.errors import GridwhyError
from gridwhy.records.recording import Recording
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.event_rows import AMONG
from gridwhy.workspace.inbox.grouping import ungroup
from gridwhy.workspace.inbox.records import Inbox, Item
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.base import Case
from gridwhy.workspace.notices.telling import succeed
from gridwhy.workspace.watching.folders import Folder
from gridwhy.workspace.watching.ledger import File

_REPLACED, _HIDDEN = 1, 2
# The correlation of two copies of one wave: of which one was mended, and of which one was only scaled.
_ALIKE, _SAME = 0.999, 0.999_999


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
                    self._succeed(held[old], held[record_id])
                    if not held[old].hidden and (held[record_id].judged or not held[old].judged):
                        self._hide(old, True)

    def _succeed(self, old: Item, new: Item) -> None:
        if old.analysis and new.analysis:
            severities = "SELECT count(DISTINCT severity) FROM records WHERE id IN (?, ?)"
            alike = self._database.value(severities, (old.id, new.id)) == 1
            succeed(self._workspace, [old.analysis], new.analysis, alike)

    def has_run(self, file: File, case: Case[Any, Any, Any]) -> bool:
        query = "SELECT 1 FROM watched_inputs WHERE file = ? AND input = ? AND NOT replaced"
        return bool(self._database.value(query, (file.number, kind_of(case.kind).reading(case.input, {}).input)))

    def add_run(self, file: File, path: str, decision_id: str, fellows: Sequence[File]) -> None:
        """It succeeds the runs that began when it does: its file's before it grew, and those of its other parts."""
        new = self._workspace.decisions.get(decision_id)
        own = self._replace(file, path, new.input)
        theirs = "SELECT input FROM watched_inputs WHERE file = ? AND input != ? AND NOT replaced"
        parts = [row[0] for fellow in fellows for row in self._database.rows(theirs, (fellow.number, new.input))]
        same = self._database.rows(
            f"SELECT id FROM decisions WHERE input {AMONG} AND iif(happened = '', verdict = ?,"
            " abs(strftime('%s', happened) - strftime('%s', ?)) <= 1) ORDER BY number",
            (json.dumps(own + parts), new.outcome.verdict, new.happened),
        )
        succeed(self._workspace, [row[0] for row in same], decision_id)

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
    """Every wave is the same as far as both go; or they begin at one instant, and most are alike.

    Neither is enough alone: a clock may stand still, and a small fault leaves most waves as they always are.
    """
    at_once = bool(one.started and one.started == other.started and not one.started.startswith(UNSET_CLOCKS))
    shared = max(min(one.samples, other.samples) - 1, 1)  # a copy may have stopped inside a number
    ours, theirs = ([wave for wave in np.nan_to_num(each.analog[:, :shared]) if np.ptp(wave)] for each in (one, other))
    if not (ours and theirs):
        return at_once
    likeness = np.abs(np.corrcoef(ours, theirs)[: len(ours), len(ours) :]).max(axis=1)
    return bool(likeness.min() > _SAME or (at_once and np.median(likeness) > _ALIKE))
