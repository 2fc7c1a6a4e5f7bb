"""One destination's notices, from when they are worded until they have been taken."""

import logging
import time
from dataclasses import dataclass
from enum import IntEnum

from gridwhy.errors import GridwhyError, readable
from gridwhy.workspace.notices import addresses
from gridwhy.workspace.notices.destinations import Destination
from gridwhy.workspace.store.database import Database

FIRST_WAIT, LONGEST_WAIT = 5.0, 900.0  # s before a failed notice is tried again; it doubles each time
MOST_OLD = 50  # notices in an hour of old events, and as many of undated ones. More are an archive, and are summed up
_HOUR = 3600.0
_LULL = 60.0  # s without another old event, after which those held back are summed up
_FEWEST_SUMMED, _MOST_LISTED = 4, 100  # in that summary. Fewer are no archive, and are sent as they are
_LATE = 600.0  # s of waiting, after which a notice says so
_UNSURE = "The server stopped while it was sending this notice, so you may have had it before."
_log = logging.getLogger("gridwhy")


class Age(IntEnum):
    """Of a notice's event, in the order of sending. A relay whose clock is dead may have seen its fault just now."""

    RECENT = 0
    UNDATED = 1
    OLD = 2


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    page: str  # that it links to, from the dashboard's root
    age: Age = Age.RECENT


@dataclass(frozen=True)
class Standing:
    sent: int
    last_sent: float | None
    waiting: int
    reason: str  # why the latest failure failed, while that notice still waits


class Outbox:
    """A notice is "waiting", then "sent"; or "held", then "summed" up with others."""

    def __init__(self, database: Database, destination: Destination) -> None:
        self._database, self._destination = database, destination

    def add(self, notice: Notice) -> None:
        now, number = time.time(), self._destination.id
        lately = "SELECT 1 FROM outbox WHERE destination = ? AND old AND old = ? AND created > ? LIMIT 1 OFFSET ?"
        held = notice.age and self._database.value(lately, (number, notice.age, now - _HOUR, MOST_OLD - 1))
        self._database.rows(
            "INSERT INTO outbox (destination, title, body, page, old, state, created, due)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (number, notice.title, notice.body, notice.page, notice.age, "held" if held else "waiting", now, now),
        )

    def withdraw(self, page: str) -> None:
        """An outdated notice that still waits could otherwise arrive after the one that puts it right."""
        waiting = "destination = ? AND state IN ('waiting', 'held') AND page = ?"
        self._database.rows(f"DELETE FROM outbox WHERE {waiting}", (self._destination.id, page))

    def sum_up(self) -> None:
        own, number = "destination = ? AND state = 'held'", (self._destination.id,)
        first, last, count = self._database.rows(
            f"SELECT min(due), max(due), count(*) FROM outbox WHERE {own}", number
        )[0]
        if not count or (time.time() - last < _LULL and time.time() - first < _HOUR):
            return
        with self._database.transaction():
            if count < _FEWEST_SUMMED:
                self._database.rows(f"UPDATE outbox SET state = 'waiting' WHERE {own}", number)
                return
            held = sorted(
                map(
                    tuple,
                    self._database.rows(f"UPDATE outbox SET state = 'summed' WHERE {own} RETURNING old, title", number),
                )
            )
            lines = ["These came in with many others, and are not dated within the last few days.", ""]
            lines += [title + " (no date)" * (age == Age.UNDATED) for age, title in held[:_MOST_LISTED]]
            lines += [f"And {len(held) - _MOST_LISTED:,} more."] * (len(held) > _MOST_LISTED)
            self.add(Notice(f"Older events have come in: {len(held):,} more", "\n".join(lines), "lines"))

    def is_due(self) -> bool:
        query = "SELECT 1 FROM outbox WHERE destination = ? AND state = 'waiting' AND due <= ? LIMIT 1"
        return bool(self._database.value(query, (self._destination.id, time.time())))

    def send_next(self, site: str) -> bool:
        """Returns whether one was due. `site` is the dashboard's address, as people reach it."""
        due = self._database.rows(
            "SELECT * FROM outbox WHERE destination = ? AND state = 'waiting' AND due <= ?"
            " ORDER BY failures > 0, old, number LIMIT 1",
            (self._destination.id, time.time()),
        )
        if not due:
            return False
        notice, name = due[0], self._destination.name
        waited = time.time() - notice["created"]
        remarks = [f"This notice is late: it has waited {waited / 60:,.0f} minutes to be sent."] * (waited > _LATE)
        body = "\n\n".join([notice["body"], site + notice["page"], *remarks, *[_UNSURE] * notice["unsure"]])
        self._set(notice["number"], unsure=True)
        try:
            addresses.send(self._destination.address, notice["title"], body)
        except Exception as error:
            wait, reason = min(FIRST_WAIT * 2 ** min(notice["failures"], 20), LONGEST_WAIT), str(readable(error))
            failed = {"failures": notice["failures"] + 1, "reason": reason, "unsure": notice["unsure"]}
            self._set(notice["number"], due=time.time() + wait, **failed)
            _log.warning("Notice %d failed (%s): %s Next try in %.0f s.", notice["number"], name, reason, wait)
            return True
        self._set(notice["number"], state="sent", sent=time.time(), reason="")
        _log.info("Notice %d sent (%s): %s", notice["number"], name, notice["title"])
        self.retry()  # it answers
        return True

    def retry(self) -> None:
        """Have those that wait tried at once."""
        with self._database.transaction():
            query = "UPDATE outbox SET due = :now WHERE destination = :id AND state = 'waiting' AND due > :now"
            self._database.rows(query, {"now": time.time(), "id": self._destination.id})

    def send_test(self) -> None:
        """At once, and past the outbox."""
        body = "This is a test. Notices of events will come here in the same way."
        try:
            addresses.send(self._destination.address, "A test from gridwhy", body)
        except GridwhyError as error:
            raise error.about(self._destination.name) from None
        _log.info("Test sent (%s)", self._destination.name)

    def standing(self) -> Standing:
        query = (
            "SELECT count(sent), max(sent), total(state IN ('waiting', 'held')),"
            " (SELECT reason FROM outbox WHERE destination = :id AND state = 'waiting' AND failures ORDER BY due DESC)"
            " FROM outbox WHERE destination = :id"
        )
        sent, last_sent, waiting, reason = self._database.rows(query, {"id": self._destination.id})[0]
        return Standing(sent, last_sent, int(waiting), reason or "")

    def _set(self, number: int, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        with self._database.transaction():
            self._database.rows(f"UPDATE outbox SET {changes} WHERE number = ?", (*columns.values(), number))


@dataclass(frozen=True)
class Posted:
    destination: str
    title: str
    page: str
    state: str
    created: float
    failures: int


def latest(database: Database, most: int) -> list[Posted]:
    query = "SELECT name, title, page, state, created, failures FROM outbox CROSS JOIN destinations ON id = destination"
    return [Posted(*row) for row in database.rows(f"{query} ORDER BY number DESC LIMIT ?", (most,))]
