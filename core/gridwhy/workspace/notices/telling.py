"""Weighs what is new, and words one notice for each event that a destination has chosen and has not been told of."""

import json
import logging
import re
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from gridwhy.errors import readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.event_rows import AMONG
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.grouping import RUN
from gridwhy.workspace.notices import wording
from gridwhy.workspace.notices.destinations import Destination, Destinations
from gridwhy.workspace.notices.outbox import Notice, Outbox
from gridwhy.workspace.store.database import Database
from gridwhy.workspace.store.decisions import StoredDecision

_AT_ONCE = 25  # in one transaction
_GOES_ON = 900  # s between the starts of two exports, within which a like oscillation in both is one
_HERTZ = re.compile(r"[\d.]+ Hz")


@dataclass(frozen=True)
class _Happening:
    inputs: Sequence[str]
    chosen_by: Callable[[Destination], bool]
    notice: Callable[[], Notice]


def weigh_news(workspace: Workspace) -> bool:
    """Put notices in the outbox, and note in the same transaction who is told. Returns whether there was any news."""
    database = workspace.database
    if not database.value("SELECT 1 FROM news WHERE pending LIMIT 1"):
        return False
    with database.transaction():
        destinations = Destinations(database).all()
        for identity, decision_id in database.rows(
            "SELECT input, decision FROM news WHERE pending LIMIT ?", (_AT_ONCE,)
        ):
            database.rows("UPDATE news SET pending = 0 WHERE input = ?", (identity,))
            try:
                one = _of_run(workspace, identity, decision_id) if decision_id else _of_record(workspace, identity)
                if one:
                    _tell(workspace, one, destinations)
            except Exception as error:  # one that is damaged must not hold up all the others
                if isinstance(error.__cause__, sqlite3.Error):  # a full disk: it is all tried again
                    raise
                logging.getLogger("gridwhy").warning("No notice could be worded of %s: %s", identity, readable(error))
    return True


def succeed(workspace: Workspace, old: Sequence[str], new: str, alike: bool = True) -> None:
    """The new decision is on a better copy of what the old ones were on. Who was told of those hears only of a change.

    It belongs in the transaction that stores the new one. `alike` is false for a change that the verdicts don't show.
    """
    database, after = workspace.database, workspace.decisions.get(new)
    severity = database.value("SELECT severity FROM records WHERE id = ?", (after.input,)) or 0
    heard = [(before, _told(database, [before.input])) for before in map(workspace.decisions.get, old)]
    for destination in Destinations(database).all():
        if known := [before for before, told in heard if destination.id in told]:
            if not (alike and _gist(after) in map(_gist, known)):
                outbox = Outbox(database, destination)
                for before in known:
                    outbox.withdraw(wording.page_of(before))
                outbox.add(wording.of_correction(known[-1], after, severity))
            database.rows("INSERT OR IGNORE INTO told VALUES (?, ?)", (after.input, destination.id))


def bearing(database: Database, record_id: str) -> tuple[object, ...]:
    """What a notice tells of a record, and its verdict may not show: how severe it is, and on which feeder."""
    query = "SELECT severity, json_extract(nullif(signature, ''), '$.bay') FROM records WHERE id = ?"
    return tuple(value for row in database.rows(query, (record_id,)) for value in row)


def _gist(stored: StoredDecision) -> tuple[str, bool]:
    """An oscillation's frequency wanders."""
    return _HERTZ.sub("", stored.outcome.verdict), bool(stored.outcome.reasons)


def _told(database: Database, inputs: Sequence[str]) -> set[int]:
    return {row[0] for row in database.rows(f"SELECT destination FROM told WHERE input {AMONG}", (json.dumps(inputs),))}


def _tell(workspace: Workspace, happening: _Happening, destinations: Sequence[Destination]) -> None:
    database, inputs = workspace.database, (json.dumps(happening.inputs),)
    told = _told(database, happening.inputs)
    audience = database.value(f"SELECT max(audience) FROM news WHERE input {AMONG}", inputs)
    for destination in destinations:
        if destination.id not in told and destination.id <= audience and happening.chosen_by(destination):
            Outbox(database, destination).add(happening.notice())
            told.add(destination.id)
    for number in told:
        database.rows("INSERT OR IGNORE INTO told SELECT value, ? FROM json_each(?)", (number, *inputs))


def _of_record(workspace: Workspace, record_id: str) -> _Happening | None:
    """A fault that keeps coming back is as grave as its run."""
    query = "SELECT id FROM records WHERE event_id = (SELECT event_id FROM records WHERE id = ? AND event_id != '')"
    if not (members := [row[0] for row in workspace.database.rows(query, (record_id,))]):
        return None
    events = Events(workspace)
    event = events.get(record_id)
    run = events.get(RUN + record_id) if event.run else None
    severity = max(event.severity, run.severity if run else 0)
    return _Happening(members, lambda one: severity >= one.least, partial(wording.of_event, workspace, event, run))


def _of_run(workspace: Workspace, identity: str, decision_id: str) -> _Happening | None:
    """An oscillation that goes on from one export to the next is one event."""
    if workspace.replacements.later(identity):
        return None
    stored, inputs = workspace.decisions.get(decision_id), [identity]
    if _HERTZ.search(stored.outcome.verdict):
        near = workspace.database.rows(
            "SELECT d.id FROM news CROSS JOIN decisions d ON d.id = news.decision WHERE news.decision IS NOT NULL"
            " AND abs(strftime('%s', happened) - strftime('%s', ?)) <= ?",
            (stored.happened, _GOES_ON),
        )
        others = (workspace.decisions.get(row[0]) for row in near)
        inputs += [other.input for other in others if _gist(other) == _gist(stored)]
    return _Happening(inputs, lambda one: one.generators, partial(wording.of_run, stored))
