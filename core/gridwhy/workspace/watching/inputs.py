"""The records and runs that watched files have given, and which of them a changed file takes the place of."""

import hashlib
import json
import posixpath
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.records.finding import RecordFile
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.event_rows import AMONG
from gridwhy.workspace.inbox.grouping import ungroup
from gridwhy.workspace.inbox.records import Inbox, Item
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.base import Case
from gridwhy.workspace.notices.telling import bearing, succeed
from gridwhy.workspace.watching.carrying import carry_record, carry_run
from gridwhy.workspace.watching.folders import Folder
from gridwhy.workspace.watching.ledger import File
from gridwhy.workspace.watching.likeness import Likeness, compare, continues
from gridwhy.workspace.watching.opened import Opened

_REPLACED, _HIDDEN = 1, 2
_LATEST_FILES = 500  # among which a table's shorter self is looked for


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

    def shorter(self, file: File, table: bytes) -> list[str]:
        """What the table gave before it had grown so far, under whichever name: its writer may have moved it since."""
        latest = "SELECT number FROM watched_files WHERE folder = :folder AND state = 'read' ORDER BY ended DESC"
        rows = self._database.rows(
            f"SELECT size, content, input FROM (SELECT * FROM ({latest} LIMIT {_LATEST_FILES}) UNION SELECT :own)"
            " CROSS JOIN watched_inputs ON file = number WHERE size BETWEEN 1 AND :size - 1 AND NOT replaced"
            " ORDER BY size",
            {"folder": self._folder.id, "own": file.number, "size": len(table)},
        )
        found, hashed, so_far = [], 0, hashlib.sha256()
        for size, content, identity in rows:
            so_far.update(memoryview(table)[hashed:size])
            hashed = size
            found += [identity] * so_far.hexdigest().startswith(content)
        return found

    def stale_half(self, opened: Opened, pair: RecordFile) -> str:
        """The ending of the half that was not written anew, unless the pair is plainly its last record, corrected."""
        file = opened.file
        as_before = "SELECT stale FROM watched_inputs WHERE file = ? AND content = ?"
        for (stale,) in self._database.rows(as_before, (file.number, opened.key)):
            return stale
        last = "SELECT id FROM watched_inputs JOIN records ON id = input WHERE file = ? AND stale = ''"
        if file.stale and (held := self._database.value(f"{last} ORDER BY replaced, number DESC", (file.number,))):
            with suppress(GridwhyError):
                old, new = self._inbox.recording(self._inbox.get(held)), pair.read()
                likeness = compare(old, new)
                # Under the same .cfg, only the very same samples are no other event's.
                same = likeness.at_once and likeness.same if file.stale == ".dat" else continues(old, new)
                if same or old.identity == new.identity:
                    return ""
        return file.stale

    def holds_erased(self, pair: Opened) -> bool:
        """Whether its .dat is that of a record which was erased, whatever its .cfg now says."""
        query = (
            "SELECT 1 FROM watched_inputs WHERE file = ? AND substr(content, 17) = ?"
            " AND NOT EXISTS (SELECT 1 FROM records WHERE id = input)"
        )
        return bool(self._database.value(query, (pair.file.number, _of_dat(pair.key))))

    def copy(self, first: int, opened: Opened) -> bool:
        """The file has the bytes of that other one. Returns whether it held something else before."""
        query = "SELECT input, stale FROM watched_inputs WHERE file = ? AND content = ?"
        given = self._database.rows(query, (first, opened.key))
        if len(given) == 1 and self._inbox.held([given[0]["input"]]):
            opened.stale = given[0]["stale"]
            self.add_record(opened, self.path_of(opened.file), given[0]["input"])
        return bool(opened.file.stored)

    def add_record(self, opened: Opened, path: str, record_id: str) -> None:
        """An earlier version of the same happening gives way. A recorder that uses one name again loses no record."""
        hidden = f"SELECT 1 FROM watched_inputs WHERE file = ? AND input = ? AND replaced = {_HIDDEN}"
        if self._database.value(hidden, (opened.file.number, record_id)):
            self._hide(record_id, False)
            self._workspace.replacements.remove(record_id)
        for before in self._replace(opened, path, record_id):
            held = self._inbox.held([before["input"], record_id])
            with suppress(GridwhyError):  # a damaged one is left as it is
                if len(held) == 2:
                    self._weigh(opened, before, held[before["input"]], held[record_id])

    def _weigh(self, opened: Opened, before: sqlite3.Row, old: Item, new: Item) -> None:
        """Whether the record that the file gave before is another event, or gives way to the new one."""
        if before["stale"]:  # with a new .dat, it stays the only record of those samples until they come again
            if before["stale"] == ".dat" or _of_dat(before["content"]) == _of_dat(opened.key):
                self._give_way(old, new, None)
        elif not opened.stale:
            likeness = compare(*map(self._inbox.recording, (old, new)))
            if opened.size and likeness.same and likeness.added < 0 and old.analysis and not old.reason:
                # The same table is being written again. Its beginning must not stand for the whole.
                marked = "UPDATE watched_inputs SET replaced = (input = ?) WHERE file = ? AND input IN (?, ?)"
                self._database.rows(marked, (new.id, opened.file.number, old.id, new.id))
                self._workspace.replacements.add(new.id, old.id)
                self._hide(new.id, True)
            elif likeness.one_happening or old.id in opened.shorter:
                self._give_way(old, new, likeness)

    def _give_way(self, old: Item, new: Item, likeness: Likeness | None) -> None:
        """With no likeness, the old one was a mixed pair: nothing that was said of it holds for the new one."""
        if (old.judged and not new.judged) or self._workspace.replacements.later(old.id):  # as by a copy of the file
            return
        severities = "SELECT count(DISTINCT severity) FROM records WHERE id IN (?, ?)"
        alike = likeness is not None and self._database.value(severities, (old.id, new.id)) == 1
        if old.analysis and new.analysis:
            same = bearing(self._database, old.id) == bearing(self._database, new.id)
            succeed(self._workspace, [old.analysis], new.analysis, alike and same)
        if likeness and carry_record(self._workspace, old, new, likeness, alike) and old.hidden:
            self._hide(new.id, True)
        self._workspace.replacements.add(old.id, new.id)
        if not old.hidden:
            self._hide(old.id, True)

    def has_run(self, file: File, case: Case[Any, Any, Any]) -> bool:
        query = "SELECT 1 FROM watched_inputs WHERE file = ? AND input = ? AND NOT replaced"
        return bool(self._database.value(query, (file.number, kind_of(case.kind).reading(case.input, {}).input)))

    def add_run(self, opened: Opened, path: str, decision_id: str, fellows: Sequence[File]) -> None:
        """It succeeds the runs that began when it does: its file's before it grew, and those of its other parts."""
        new = self._workspace.decisions.get(decision_id)
        self._workspace.replacements.remove(new.input)
        own = [row["input"] for row in self._replace(opened, path, new.input)]
        theirs = "SELECT input FROM watched_inputs WHERE file = ? AND input != ? AND NOT replaced"
        parts = [row[0] for fellow in fellows for row in self._database.rows(theirs, (fellow.number, new.input))]
        same = self._database.rows(
            f"SELECT id FROM decisions WHERE input {AMONG} AND (input {AMONG} OR iif(happened = '', verdict = ?,"
            " abs(strftime('%s', happened) - strftime('%s', ?)) <= 1)) ORDER BY number",
            (json.dumps(own + parts), json.dumps(opened.shorter), new.outcome.verdict, new.happened),
        )
        succeed(self._workspace, [row[0] for row in same], decision_id)
        for old in {one.input: one for one in (self._workspace.decisions.get(row[0]) for row in same)}.values():
            # One part, read alone, does not stand for the recording that it was read with before.
            covered = fellows or self._database.value(
                "SELECT 1 FROM watched_inputs WHERE input = :input AND substr(path, -length(:name)) = :name", vars(old)
            )
            if covered and (old.happened or old.input in opened.shorter):
                carry_run(self._workspace, old, new)
                self._workspace.replacements.add(old.input, new.input)

    def _replace(self, opened: Opened, path: str, identity: str) -> list[sqlite3.Row]:
        """Returns what that path held before, and what the file held under another name."""
        given = (opened.file.number, path, identity)
        earlier = self._database.rows(
            f"UPDATE watched_inputs SET replaced = {_REPLACED} WHERE (input {AMONG} OR file = ? AND path = ?)"
            " AND input != ? AND NOT replaced RETURNING input, content, stale",
            (json.dumps(opened.shorter), *given),
        )
        added = "INSERT OR REPLACE INTO watched_inputs VALUES (?, ?, ?, 0, ?, ?, ?)"
        self._database.rows(added, (*given, opened.key, opened.size, opened.stale))
        return list({row["input"]: row for row in earlier}.values())

    def _hide(self, record_id: str, hidden: bool) -> None:
        """The intake places the events when the transaction has ended."""
        self._database.rows("UPDATE records SET hidden = ? WHERE id = ?", (hidden, record_id))
        marked = "UPDATE watched_inputs SET replaced = ? WHERE input = ? AND replaced"
        self._database.rows(marked, (_HIDDEN if hidden else _REPLACED, record_id))
        ungroup(self._database, record_id)


def _of_dat(key: str) -> str:
    return key[16:]
