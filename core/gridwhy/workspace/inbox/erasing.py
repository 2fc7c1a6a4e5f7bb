"""Erasing a record's samples for good, and its earlier versions'. Verdicts and reviews stay in the log."""

import json
from dataclasses import dataclass
from pathlib import Path

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.words import listed
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.event_rows import AMONG
from gridwhy.workspace.inbox.records import Inbox, Item
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.kinds.records import unpack_record
from gridwhy.workspace.people import Role, actor
from gridwhy.workspace.store import backups, trail
from gridwhy.workspace.store.database import now
from gridwhy.workspace.store.models import ModelVersion
from gridwhy.workspace.store.searching import searchable

_READERS_WAIT_MS = 10_000


@dataclass(frozen=True)
class Remains:
    """What erasing a record does not reach."""

    models: list[ModelVersion]  # that learned from it, and hold its thinned waveform
    backups: list[Path]  # in the workspace's own folder

    @property
    def sentences(self) -> list[str]:
        said = []
        if self.models:
            titles = listed([f"“{version.title}”" for version in self.models])
            said.append(f"A thinned copy of its waveform stays in {titles}, which learned from it.")
        if self.backups:
            names = listed([f"{backups.FOLDER}/{path.name}" for path in self.backups])
            said.append(f"It may also be in the workspace's {names}; delete what you no longer need.")
        return said


def remains(workspace: Workspace, item: Item) -> Remains:
    database, models, kind = workspace.database, workspace.models, kind_of("lines")
    versions = json.dumps([item.id, *workspace.replacements.earlier(item.id)])
    stored = database.rows(f"SELECT data FROM readings JOIN blobs ON hash = blob WHERE input {AMONG}", (versions,))
    recordings = [unpack_record(row[0], item.name) for row in stored if row[0]]
    holding = [
        version
        for version in models.versions("lines")
        if any(kind.learned_from(recording, {MODEL: models.load(version)}) for recording in recordings)
    ]
    return Remains(holding, sorted((workspace.path / backups.FOLDER).glob("*.db")))


def erase(workspace: Workspace, record_id: str, who: str, reason: str = "") -> str:
    """Returns the note that it leaves in the log. `who` is a typed name, which counts where nobody is signed in."""
    database, item = workspace.database, Inbox(workspace).get(record_id)
    limits.TEXT.check(max(len(who), len(reason)), "The name or reason")
    if not (person := actor().signing(who)).name:
        raise GridwhyError("Erasing a record needs your name.")
    if item.demo:
        raise GridwhyError("The demo's records are simulated, and the tour needs them. Hide it instead.")
    why = f": {reason.strip().rstrip('.')}" * bool(reason.strip())
    note = " ".join([f"{person.signed} erased this record's samples{why}.", *remains(workspace, item).sentences])
    with database.transaction(Role.ADMINISTRATOR) as connection:
        erased = [*Inbox(workspace).held(workspace.replacements.earlier(item.id)).values(), item]
        for one in erased:
            workspace.replacements.remove(one.id)
        Inbox(workspace).hide(item.id)  # which takes it out of its event
        for statement in (
            "DELETE FROM records WHERE id = ?",
            "UPDATE blobs SET data = x'' WHERE hash IN (SELECT blob FROM readings WHERE input = ?)",
            "UPDATE latest SET waiting = 0 WHERE question IN (SELECT question FROM decisions WHERE input = ?)",
        ):
            connection.executemany(statement, [(one.id,) for one in erased])
        connection.executemany(
            "INSERT INTO occurrences VALUES (NULL, '', 0, 'lines', ?, NULL, ?, ?, ?, ?, NULL, ?)",
            [(now(), one.id, searchable(one.path, note), one.name, one.path, note) for one in erased],
        )
        trail.note(database, "Erased a record", item.path, reason.strip(), typed=person.name)
    database.settle(_READERS_WAIT_MS)  # until then the old pages are still in the file
    for one in erased:
        for (batch,) in database.rows("SELECT DISTINCT batch FROM occurrences WHERE input = ?", (one.id,)):
            workspace.uploads.discard(batch.partition(" ")[2])
    return note
