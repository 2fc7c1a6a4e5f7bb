"""The inbox's events, worst first, and people's word on which records belong together."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import product

from gridwhy.analysis.events import Signature
from gridwhy.analysis.recurrence import Recurrence
from gridwhy.analysis.trace import Severity
from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.grouping import RUN, runs_at, ungroup
from gridwhy.workspace.inbox.records import OWN, Inbox, Item, Selection
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import now

ORDERS = {
    "worst": "reviewed {}, -severity {}, -moment {}",
    "time": "moment {}",
    "station": "station COLLATE NOCASE {}, feeder {}",
    "fault": "verdict {}",
    "current": "current {}",
    "duration": "duration {}",
}
_WORDS: dict[float, str] = {
    Severity.NOTHING: "steady",
    Severity.FAULT_ELSEWHERE: "elsewhere",
    Severity.STANDING: "still standing",
}
STATES = ("review", "accepted", "reviewed")
# By the record that tells it. So a recurring fault rises again with each fault that no one has looked at.
_REVIEWED = "lead IN (SELECT input FROM reviews JOIN decisions d USING (input, question) WHERE d.kind = 'analysis')"
_STATE = f"CASE WHEN {_REVIEWED} THEN 'reviewed' WHEN doubtful THEN 'review' ELSE 'accepted' END"
_FIELDS = f"id, run, lead, size, severity, moment, station, feeder, verdict, current, duration, {_STATE} state"


@dataclass(frozen=True)
class Event:
    """One event, or a run of them that is one recurring fault."""

    id: str
    run: str  # the recurring fault that it is part of
    lead: str  # the record that tells it best; of a run, its latest fault
    size: int  # its records; of a run, its events
    severity: float  # as the analysis counts it
    moment: float | None  # seconds since 1970, on the lead's clock
    station: str
    feeder: str
    verdict: str
    current: float | None
    duration: float | None  # seconds
    state: str  # one of STATES

    @property
    def recurring(self) -> bool:
        return self.id.startswith(RUN)

    @property
    def gravity(self) -> str:
        return "recurring" if self.recurring else _WORDS.get(self.severity) or Severity(int(self.severity)).words


def clock(moment: float | None) -> str:
    """As the device's clock showed it."""
    return "" if moment is None else f"{datetime.fromtimestamp(0, UTC) + timedelta(seconds=moment):%Y-%m-%d %H:%M:%S}"


class Events:
    def __init__(self, workspace: Workspace) -> None:
        self._database, self._inbox = workspace.database, Inbox(workspace)

    def listed(
        self, text: str = "", state: str = "", order: str = "worst", offset: int = 0, limit: int = -1
    ) -> list[Event]:
        where, values = self._where(text, state)
        terms = ORDERS[order.lstrip("-")].replace("{}", "DESC" if order.startswith("-") else "ASC")
        rows = self._database.rows(
            f"SELECT {_FIELDS}, {_REVIEWED} reviewed FROM events WHERE {where} ORDER BY {terms}, id LIMIT ? OFFSET ?",
            [*values, limit, offset],
        )
        return [Event(*row[:-1]) for row in rows]

    def count(self, text: str = "", state: str = "") -> int:
        where, values = self._where(text, state)
        return self._database.value(f"SELECT count(*) FROM events WHERE {where}", values)

    def tally(self) -> dict[str, int]:
        """How many are in each state."""
        return dict(
            map(
                tuple, self._database.rows(f"SELECT {_STATE}, count(*) FROM events WHERE {OWN} AND run = '' GROUP BY 1")
            )
        )

    def unseen(self, least: Severity) -> int:
        """How many of at least this severity no one has reviewed."""
        query = f"SELECT count(*) FROM events WHERE {OWN} AND run = '' AND severity >= ? AND NOT {_REVIEWED}"
        return self._database.value(query, (least,))

    def _where(self, text: str, state: str) -> tuple[str, list[str | int]]:
        tests = [OWN, "run = ''"]
        values: list[str | int] = []
        if text:
            where, values = self._inbox.where(Selection(text))
            found = f"SELECT event_id FROM records WHERE {where}"
            tests.append(f"id IN (SELECT iif(run = '', id, run) FROM events WHERE id IN ({found}))")
        if state:
            tests.append(f"{_STATE} = ?")
            values.append(state)
        return " AND ".join(tests), values

    def get(self, event_id: str) -> Event:
        """By its id or any of its records', so that a link holds when more records join it."""
        own = "(SELECT event_id FROM records WHERE id = :record)"
        wanted = f"(SELECT run FROM events WHERE id = {own})" if event_id.startswith(RUN) else own
        query = f"SELECT {_FIELDS} FROM events WHERE id = {wanted}"
        for row in self._database.rows(query, {"record": event_id.removeprefix(RUN)}):
            return Event(*row)
        raise GridwhyError(f"The inbox has no event {event_id[:40]!r}. Choose one from the list.")

    def records(self, event: Event) -> list[Item]:
        """The one that tells it best comes first."""
        return sorted(self._inbox.same_event(self._inbox.get(event.lead)), key=lambda item: item.id != event.lead)

    def signature(self, record_id: str) -> Signature:
        return Signature.from_json(self._database.value("SELECT signature FROM records WHERE id = ?", (record_id,)))

    def recurrence(self, run: Event) -> Recurrence[str]:
        found = runs_at(self._database, self._inbox.get(run.lead).demo, [run.station])
        return next(one for one in found if RUN + one.id == run.id)

    def runs_of(self, event_ids: Iterable[str]) -> dict[str, str]:
        """The recurring fault of each of these events that is part of one."""
        query = "SELECT id, run FROM events WHERE run != '' AND id IN (SELECT value FROM json_each(?))"
        return dict(map(tuple, self._database.rows(query, (json.dumps(list(event_ids)),))))

    def nearest(self, event: Event, most: int) -> list[Event]:
        """Other events, the nearest in time first, that someone may want to join to this one."""
        query = (
            f"SELECT {_FIELDS} FROM events WHERE {OWN} AND id != ? AND id NOT GLOB '{RUN}*'"
            " ORDER BY moment IS NULL != ?, abs(moment - ?), id LIMIT ?"
        )
        return [Event(*row) for row in self._database.rows(query, (event.id, event.moment is None, event.moment, most))]

    def joined_by_hand(self, one: str, other: str) -> bool:
        query = "SELECT together FROM pairs WHERE one = ? AND other = ?"
        return bool(self._database.value(query, sorted((one, other))))

    def join(self, one: str, other: str) -> None:
        """Make two events one. The caller then lets the intake place their records."""
        with self._database.transaction():
            these, those = [[item.id for item in self.records(self.get(event))] for event in (one, other)]
            if these == those or one.startswith(RUN) or other.startswith(RUN):
                raise GridwhyError("Choose another event to join to this one.")
            self._say(these, those, together=True)

    def split(self, record_id: str) -> None:
        """Take a record out of its event, into one of its own."""
        with self._database.transaction():
            others = [item.id for item in self.records(self.get(record_id)) if item.id != record_id]
            if not others:
                raise GridwhyError("It is the only record of its event.")
            self._say([record_id], others, together=False)

    def _say(self, these: list[str], those: list[str], together: bool) -> None:
        for pair in product(these, those):
            self._database.rows("INSERT OR REPLACE INTO pairs VALUES (?, ?, ?, ?)", (*sorted(pair), together, now()))
        one, other = (trail.record_path(self._database, ids[0]) for ids in (these, those))
        what, detail = ("Joined events", f"With {other}") if together else ("Split an event", f"From {other}")
        trail.note(self._database, what, one, detail, about=f"record {these[0]}")
        for record_id in (these[0], those[0]):
            ungroup(self._database, record_id)
