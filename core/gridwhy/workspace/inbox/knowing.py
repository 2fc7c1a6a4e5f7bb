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

_OF_THE_TABLE = {"channels", "header_row", "separator", "time_column"}  # what may change its rows and columns
_OF_ONE_READING = ("name", "notes", "doubts", "question", "roles", "corrections")


def as_first_known(workspace: Workspace, result: Result) -> Result:
    """Under the id that its file got the first time, though it may now be read with other columns or another name."""
    if result.reading is None:
        return result
    database = workspace.database
    known = (database.value("SELECT input FROM aliases WHERE key = ?", (key,)) for key in result.aliases)
    first = next(filter(None, known), None) or _in_format_1(workspace, result) or result.record_id
    for key in result.aliases:
        database.rows("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (key, first))
    return (
        result
        if first == result.record_id
        else replace(result, reading=replace(result.reading, input=first), knowing="")
    )


def _in_format_1(workspace: Workspace, result: Result) -> str | None:
    """That format kept no hash of a file, so the record is known by its name and its waves.

    If its station is now read otherwise, its device has another key too, and takes over the mapping that it had.
    """
    database, inbox = workspace.database, Inbox(workspace)
    named = "SELECT input FROM occurrences WHERE batch = '' AND name = ?"
    earlier = [row[0] for row in database.rows(named, (storable(posixpath.basename(result.path)),))]
    if not (earlier and result.reading and result.device) or result.record_id in earlier:
        return None
    new = unpack_record(result.reading.data, "")
    for item in inbox.held(earlier).values():
        with suppress(GridwhyError):  # one that is damaged
            old = inbox.recording(item)
            fewer, more = sorted((_waves(old), _waves(new)), key=len)
            if fewer and fewer <= more:
                if np.array_equal(old.analog, new.analog, equal_nan=True):
                    inbox.devices.succeed(item.device, result.device)
                return item.id
    return None


def _waves(recording: Recording) -> set[bytes]:
    return {wave.tobytes() for wave in recording.analog if np.ptp(wave)}


def said_in(layout: Layout) -> set[str]:
    """The names of what the user gave."""
    return {one.name for one in fields(layout) if getattr(layout, one.name) != one.default}


def informed(new: Recording, old: Recording, said: set[str], said_before: set[str]) -> Recording:
    """A new reading of a record, with all that the old one knew and that nothing has put right since."""
    standing = said_before - said
    if old.samples != new.samples or len(old.channels) != len(new.channels):
        if said_before & _OF_THE_TABLE and not said & _OF_THE_TABLE:
            return old
        standing -= {"channels"} if old.samples == new.samples else standing
        old = replace(new, times=old.times if standing else new.times, frequency=old.frequency)
    empty = {name: value for name, value in vars(new).items() if isinstance(value, str | tuple | float | None)}
    kept: dict[str, Any] = {
        name: getattr(old, name) for name, value in empty.items() if not value and name not in _OF_ONE_READING
    }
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
