"""What became of each watched file, and which are to be read next."""

import json
import logging
import os
import posixpath
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, TypeAlias

from gridwhy.files.text import TABLE_SUFFIXES, storable
from gridwhy.records.finding import is_labels
from gridwhy.workspace.inbox.register import is_register
from gridwhy.workspace.store.database import Database
from gridwhy.workspace.watching.folders import Folder
from gridwhy.workspace.watching.scanning import PAIR, Sighting, stamps_of_pair

# "unfinished" becomes "stalled", which is shown as a failure, when nothing has been added for a while.
State: TypeAlias = Literal["waiting", "unfinished", "stalled", "read", "failed", "passed over", "gone"]
FAILURES: tuple[State, ...] = ("failed", "stalled")

QUIET = 1.0  # s without a change, before a file is read
TABLE_QUIET = 2.0  # a table declares no length
STALLED = 30.0  # s without a change, after which a file that is not whole is a failure
HEAVY = 25_000_000  # in bytes times their cost. More is read by a job, so that the small files behind it don't wait
MOST_ATTEMPTS = 4  # that never end. After the first, a file is read alone
_ATTEMPTS_OUTSIDE_A_JOB = 2
_LONGEST_WAIT = 600.0  # s between two readings of a file that is unfinished, or that keeps growing
FELLOW_QUIET = 10.0  # s in which no table has come beside a PMU's file, before it is read
_FOR_FELLOWS = 60.0  # s that it waits so at the most
_LATE_FELLOW = 3600.0  # s after which a table that was read is no longer taken for a part of a new one's recording
FOR_PARTNER = 120.0  # s that a .cfg or a .dat which was written anew waits for the other to be
_LATE_PARTNER = 3600.0  # s after which a half that comes is no longer taken for the one that was waited for
_NOT_ANEW = "Its {} file is still the earlier one."
_COSTS = dict.fromkeys(TABLE_SUFFIXES, 3) | dict.fromkeys((".zip", ".zic", ".xlsx"), 10)  # of a byte; COMTRADE's is 1
_AT_ONCE = 12  # files in one transaction: few enough for a person's save not to wait
_MOST_TOGETHER, _MOST_WEIGHT_TOGETHER = 200, 1_500_000_000  # tables that may be of one PMU recording
_log = logging.getLogger("gridwhy")


class Turn(IntEnum):
    """A register is needed by the records beside it, and a labels file needs them."""

    REGISTER = 0
    RECORD = 1
    TABLE = 2
    LABELS = 3


@dataclass(frozen=True)
class File:
    number: int
    key: str
    directory: str
    names: tuple[str, ...]
    stamp: str
    weight: int
    turn: Turn
    news: bool  # it came after its folder was added
    state: State
    seen: float
    attempts: int  # readings that began and never ended, before this one
    as_it_is: bool
    content: str  # of what was last read: its key among the records' aliases, a space, and its headers' hashes
    stored: int  # how many of its records have been dealt with
    problems: str  # as JSON
    paired: str  # likewise: the stamps of its .cfg and its .dat, when they were last read as one record's
    reason: str
    ended: float | None

    @property
    def path(self) -> str:
        """Inside its folder, as it is shown."""
        return os.fsencode(posixpath.join(self.directory, self.names[0])).decode(errors="backslashreplace")

    @property
    def stale(self) -> str:
        return _stale_half(self.paired, self.names, self.stamp)


class Ledger:
    def __init__(self, database: Database, folder: Folder) -> None:
        self._database, self._folder = database, folder

    def stamps(self) -> dict[str, str]:
        rows = self._database.each("SELECT key, stamp FROM watched_files WHERE folder = ?", (self._folder.id,))
        return {os.fsdecode(key): stamp for key, stamp in rows}

    def unfinished(self) -> list[str]:
        """The keys of those that may change at any moment."""
        query = "SELECT key FROM watched_files WHERE folder = ? AND due > ? ORDER BY due"
        return [os.fsdecode(key) for (key,) in self._database.rows(query, (self._folder.id, time.time()))]

    def note(self, sightings: Iterable[Sighting], listed: bool) -> None:
        """What is known of a file that has gone is kept: its share may come back."""
        with self._database.transaction():
            for one in sightings:
                before = next(iter(self._select("key = ?", os.fsencode(one.key))), None)
                if one.names:
                    back = before and before.state == "gone"
                    self._note(one, before, (listed and not back) or one.changed >= self._folder.added)
                elif before and before.state != "read":
                    self._set(before, stamp="", state="gone", due=None)

    def _note(self, one: Sighting, before: File | None, news: bool) -> None:
        name, now = one.names[0], time.time()
        if before and before.stamp == one.stamp:  # its share is back
            return
        turn, weight = _turn(name), one.size * _COSTS.get(posixpath.splitext(name)[1].lower(), 1)
        row = {"folder": self._folder.id, "key": os.fsencode(one.key), "directory": os.fsencode(one.directory)}
        row |= {"names": os.fsencode("/".join(one.names)), "stamp": one.stamp, "weight": weight, "turn": turn}
        quiet = TABLE_QUIET if name.lower().endswith(TABLE_SUFFIXES) else QUIET
        lately = before and before.stored and now - (before.ended or 0) < 2 * _LONGEST_WAIT
        if turn == Turn.TABLE and before and lately and weight > before.weight:
            # A log that is added to all day would be stored anew at every pause, so the pause must be ever longer.
            readings = self._database.value("SELECT count(*) FROM watched_inputs WHERE file = ?", (before.number,))
            quiet = min(quiet * 2 ** min(max(readings - 1, 0), 20), _LONGEST_WAIT)
        paired = before.paired if before else "{}"
        if before and before.state in ("read", "failed") and now - (before.ended or now) > _LATE_PARTNER:
            paired = _paired(before)
        stale = _stale_half(paired, one.names, one.stamp)
        row["paired"] = paired
        row |= (
            {"state": "unfinished", "reason": _NOT_ANEW.format(stale)} if stale else {"state": "waiting", "reason": ""}
        )
        self._database.rows(
            "INSERT INTO watched_files (folder, key, directory, names, stamp, weight, in_a_job, turn, news, state,"
            " seen, due) VALUES (:folder, :key, :directory, :names, :stamp, :weight, :heavy, :turn, :news, 'waiting',"
            " :now, :due)"
            " ON CONFLICT DO UPDATE SET names = :names, stamp = :stamp, weight = :weight, news = news OR :news,"
            " paired = :paired,"
            " in_a_job = :heavy, state = :state, reason = :reason, seen = :now, due = :due, attempts = 0, as_it_is = 0",
            row | {"heavy": weight > HEAVY, "news": news, "now": now, "due": now + (FOR_PARTNER if stale else quiet)},
        )

    def is_due(self, in_a_job: bool) -> bool:
        query = "SELECT 1 FROM watched_files WHERE folder = ? AND due <= ? AND +in_a_job = ? LIMIT 1"
        return bool(self._database.value(query, (self._folder.id, time.time(), in_a_job)))

    def take(self, in_a_job: bool) -> list[File]:
        """The files to read next, the latest first: a new record does not wait behind an archive.

        That they were taken is saved first, so that a file which ends the reader is not taken for ever.
        """
        if not self.is_due(in_a_job):
            return []
        taken = []
        with self._database.transaction():
            for file in self._next(in_a_job):
                if file.attempts >= MOST_ATTEMPTS:
                    said = "Reading it stopped the reader each time. It may need more memory than there is."
                    self.fail(file, said)
                elif file.attempts >= _ATTEMPTS_OUTSIDE_A_JOB and not in_a_job:
                    self._set(file, in_a_job=True)
                else:
                    self._set(file, attempts=file.attempts + 1, taken=time.time())
                    taken.append(file)
        return taken

    def _next(self, in_a_job: bool) -> list[File]:
        due = self._due(in_a_job)
        if not due or due[0].attempts:
            return due[:1]
        if due[0].turn != Turn.TABLE:
            alike = [file for file in due if file.turn == due[0].turn and not file.attempts]
            return _within(alike, HEAVY)
        # Tables of one directory are read together, in a job if any of them needs one.
        beside = self._select(
            f"due <= ? AND directory = ? AND +turn = {Turn.TABLE:d} AND NOT attempts ORDER BY +key LIMIT ?",
            *(time.time() + QUIET, os.fsencode(due[0].directory), _MOST_TOGETHER),
        )
        if in_a_job or sum(file.weight for file in beside) <= HEAVY:
            return _within(beside, _MOST_WEIGHT_TOGETHER)
        for file in beside:
            self._set(file, in_a_job=True)
        return []

    def _due(self, in_a_job: bool) -> list[File]:
        order = f"turn != {Turn.REGISTER:d}, turn = {Turn.LABELS:d}, news DESC, seen DESC, key"
        where = f"due IS NOT NULL AND +due <= ? AND in_a_job = ? ORDER BY {order} LIMIT ?"
        return self._select(where, time.time(), in_a_job, _AT_ONCE)

    def longest_reading(self, in_a_job: bool) -> float:
        """For how many seconds the files that are being read have been."""
        query = "SELECT max(taken) FROM watched_files WHERE folder = ? AND due IS NOT NULL AND attempts"
        taken = self._database.value(f"{query} AND in_a_job = ?", (self._folder.id, in_a_job))
        return time.time() - taken if taken else 0.0

    def advance(self, file: File, content: str, stored: int, problems: Sequence[str]) -> None:
        """In the transaction that stores some of its records."""
        self._database.rows(
            "UPDATE watched_files SET content = ?, stored = ?, problems = ?, attempts = min(attempts, 1), taken = ?"
            " WHERE number = ?",
            (content, stored, json.dumps(problems), time.time(), file.number),
        )

    def end(self, file: File, state: State, reason: str = "", due: float | None = None) -> None:
        """In the transaction that stores its result. If it has changed meanwhile, it stays to be read again."""
        with self._database.transaction():
            self._set(file, state=state, reason=storable(reason), due=due, ended=time.time(), attempts=0, taken=None)
        if state in FAILURES and (state, reason) != (file.state, file.reason):
            _log.warning("%s: %s", self._folder.path / file.path, reason)
        elif state in ("read", "passed over") and (file.turn != Turn.LABELS or file.state == "waiting"):
            _log.info("%s: %s%s", self._folder.path / file.path, state, reason and f". {reason}")

    def pair(self, file: File) -> None:
        """Its .cfg and .dat were read as one record's. That holds even if they have changed meanwhile."""
        self._database.rows("UPDATE watched_files SET paired = ? WHERE number = ?", (_paired(file), file.number))

    def fail(self, file: File, reason: str) -> None:
        """Nothing of what it holds now has been read."""
        with self._database.transaction():
            self._set(file, content="")
            self.end(file, "failed", reason)

    def put_off(self, file: File, reason: str) -> None:
        """It is not whole, or can't be opened. It is tried again when it changes, and ever more rarely if not."""
        idle = time.time() - file.seen
        wait = min(max(idle / 2, QUIET), _LONGEST_WAIT if idle >= STALLED else STALLED - idle)
        self.end(file, "stalled" if idle >= STALLED else "unfinished", reason, time.time() + wait)

    def await_fellows(self, files: Sequence[File]) -> bool:
        """Put these tables off, if others are still coming beside them that may be of their recording."""
        now = time.time()
        latest = max(one.seen for one in self._beside(files[0], "due IS NOT NULL") or files)
        until = min(latest + FELLOW_QUIET, min(file.seen for file in files) + _FOR_FELLOWS)
        if until > now:
            self.hold(files, until)
        return until > now

    def read_before(self, files: Sequence[File]) -> list[File]:
        """The tables beside these that had been read, not long ago, when these came."""
        came = max(file.seen for file in files)
        return self._beside(
            files[0], "state IN ('read', 'failed') AND ended BETWEEN ? AND ?", came - _LATE_FELLOW, came
        )

    def hold(self, files: Sequence[File], until: float) -> None:
        """Have them read afresh, and together."""
        with self._database.transaction():
            for file in files:
                self._set(file, content="")
                self.end(file, "unfinished", "Other parts of its recording may still be on their way.", until)

    def _beside(self, file: File, where: str, *values: object) -> list[File]:
        where += f" AND directory = ? AND +turn = {Turn.TABLE:d} ORDER BY +seen DESC LIMIT ?"
        return self._select(where, *values, os.fsencode(file.directory), _MOST_TOGETHER)

    def has_read(self, content: str, file: File) -> int | None:
        """The number of another file whose very bytes have been read."""
        query = "SELECT number FROM watched_files WHERE content = ? AND state = 'read' AND stored AND number != ?"
        return self._database.value(query, (content, file.number))

    def label_again(self, files: Sequence[File]) -> None:
        """Have the labels files beside or above these read again, as they may name them."""
        for labels in self._select(f"turn = {Turn.LABELS:d} AND due IS NULL AND state != 'gone'"):
            if any(f"{file.directory}/".startswith(f"{labels.directory}/".lstrip("/")) for file in files):
                self._set(labels, due=time.time())

    def retry(self, number: int = 0) -> None:
        """Read a failure again, as it is by now. With no number, all but those that are not whole."""
        chosen = "number = :number AND state IN ('failed', 'stalled')" if number else "state = 'failed'"
        with self._database.transaction():
            self._database.rows(
                "UPDATE watched_files SET as_it_is = state = 'stalled', state = 'waiting', due = :now, attempts = 0,"
                f" content = '' WHERE folder = :folder AND {chosen}",
                {"now": time.time(), "folder": self._folder.id, "number": number},
            )

    def retry_tables(self) -> None:
        """Those that could not be understood."""
        self._database.rows(
            "UPDATE watched_files SET state = 'waiting', due = ?, attempts = 0, content = ''"
            f" WHERE folder = ? AND state IN ('failed', 'passed over') AND +turn = {Turn.TABLE:d}",
            (time.time(), self._folder.id),
        )

    def dealt_with(self) -> list[File]:
        """The failures whose record has since been given a verdict, or been hidden or erased."""
        return self._select(
            "state = 'failed' AND EXISTS (SELECT 1 FROM aliases a LEFT JOIN records r ON r.id = a.input"
            " WHERE a.key = substr(content, 1, instr(content, ' ') - 1)"
            " AND (r.id IS NULL OR r.hidden OR r.analysis IS NOT NULL OR r.decision IS NOT NULL))"
        )

    def counts(self) -> dict[State, int]:
        query = "SELECT state, count(*) FROM watched_files WHERE folder = ? GROUP BY 1"
        return dict(map(tuple, self._database.rows(query, (self._folder.id,))))

    def failures(self) -> int:
        query = f"SELECT count(*) FROM watched_files WHERE folder = ? AND state IN {FAILURES}"
        return self._database.value(query, (self._folder.id,))

    def latest(self, states: Sequence[State], most: int, offset: int = 0) -> list[File]:
        where = f"state IN ({', '.join('?' * len(states))}) ORDER BY ended DESC LIMIT ? OFFSET ?"
        return self._select(where, *states, most, offset)

    def _set(self, file: File, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        query = f"UPDATE watched_files SET {changes} WHERE number = ? AND stamp = ?"
        self._database.rows(query, (*columns.values(), file.number, file.stamp))

    def _select(self, where: str, *values: object) -> list[File]:
        rows = self._database.rows(
            f"SELECT * FROM watched_files WHERE folder = ? AND {where}", (self._folder.id, *values)
        )
        return list(map(_file, rows))


def _file(row: sqlite3.Row) -> File:
    given: dict[str, Any] = {name: row[name] for name in File.__dataclass_fields__}
    given |= {"key": os.fsdecode(row["key"]), "directory": os.fsdecode(row["directory"]), "turn": Turn(row["turn"])}
    given["names"] = tuple(os.fsdecode(row["names"]).split("/"))
    return File(**given)


def _paired(file: File) -> str:
    return json.dumps(stamps_of_pair(file.names, file.stamp))


def _stale_half(paired: str, names: Sequence[str], stamp: str) -> str:
    """The ending of the one of a .cfg and its .dat that alone is as it was when they were last a pair.

    A relay's next record is often as long as its last, so one's .cfg and the other's .dat would pass for a record.
    """
    old, new = json.loads(paired), stamps_of_pair(names, stamp)
    kept = [end for end in old if old[end] == new.get(end)]
    return kept[0] if len(kept) == 1 and len(old) == len(PAIR) else ""


def _turn(name: str) -> Turn:
    if not name.lower().endswith(TABLE_SUFFIXES):
        return Turn.RECORD
    return Turn.REGISTER if is_register(name) else Turn.LABELS if is_labels(name) else Turn.TABLE


def _within(files: list[File], weight: int) -> list[File]:
    """The first, and as many more as that weight allows."""
    for count, file in enumerate(files):
        if (weight := weight - file.weight) < 0 and count:
            return files[:count]
    return files
