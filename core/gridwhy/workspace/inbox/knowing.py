"""Joining a new reading of a record to what the inbox already knows of it."""

import posixpath
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.files.text import storable
from gridwhy.records.recording import Recording
from gridwhy.records.sample_table import Layout
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.examining import Result
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.kinds.records import record_reading, unpack_record

_OF_ONE_READING = ("name", "notes", "doubts", "question", "roles", "corrections")


def as_first_known(workspace: Workspace, result: Result) -> Result:
    """Under the id that format 1 gave it, where that release read its station or its date otherwise.

    Its device then has another key too, and takes over the mapping that it had.
    """
    if result.reading is None or result.device is None:
        return result
    database, inbox = workspace.database, Inbox(workspace)
    named = "SELECT input FROM occurrences WHERE batch = '' AND name = ? AND input != ?"
    earlier = [row[0] for row in database.rows(named, (storable(posixpath.basename(result.path)), result.record_id))]
    if not earlier or database.value("SELECT 1 FROM readings WHERE input = ?", (result.record_id,)):
        return result
    new = unpack_record(result.reading.data, "")
    for item in inbox.held(earlier).values():
        with suppress(GridwhyError):  # one that is damaged
            old = inbox.recording(item)
            if np.array_equal(old.analog, new.analog, equal_nan=True) and np.array_equal(old.status, new.status):
                inbox.devices.succeed(item.device, result.device)
                return replace(result, reading=replace(result.reading, input=item.id), knowing="")
    return result


def said_in(layout: Layout) -> set[str]:
    """The names of what the user gave."""
    return {one.name for one in fields(layout) if getattr(layout, one.name) != one.default}


def informed(new: Recording, old: Recording, said: set[str], said_before: set[str]) -> Recording:
    """A new reading of a record, with all that the old one knew and that nothing has put right since."""
    empty = {name: value for name, value in vars(new).items() if isinstance(value, str | tuple | float | None)}
    kept: dict[str, Any] = {
        name: getattr(old, name) for name, value in empty.items() if not value and name not in _OF_ONE_READING
    }
    standing = said_before - said
    if "channels" in standing or ("channels" not in said and len(new.roles) < len(old.roles)):
        kept |= {"channels": old.channels, "roles": old.roles, "question": old.question}
    if standing & {"rate", "time_column", "time_unit"} and not said & {"rate", "time_column", "time_unit"}:
        kept |= {"times": old.times, "frequency": new.frequency if "frequency" in said else old.frequency}
    if "frequency" in standing:
        kept["frequency"] = old.frequency
    merged = replace(new, **kept)
    # What reading it had to assume is told as it was, if nothing else is new.
    as_before = replace(merged, notes=old.notes)
    return as_before if record_reading(as_before).fingerprint == record_reading(old).fingerprint else merged
