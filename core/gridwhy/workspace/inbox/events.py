"""The inbox's events, worst first, and people's word on which records belong together."""

import json
import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import Any

from gridwhy.analysis.events import Signature
from gridwhy.analysis.recurrence import Recurrence
from gridwhy.analysis.trace import Severity
from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.choice import EVERY_EVENT, STATES, Choice
from gridwhy.workspace.inbox.grouping import RUN, runs_at, ungroup
from gridwhy.workspace.inbox.records import Inbox, Item, beside
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import now
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.reviews import Review
from gridwhy.workspace.trends.periods import Period

# Each has an index of its name, so that no page of the list needs sorting.
ORDERS = {
    "worst": ("reviewed", "-severity", "-moment", "id"),
    "time": ("moment", "id"),
    "station": ("station COLLATE NOCASE", "feeder", "id"),
    "fault": ("verdict", "id"),
    "current": ("current", "id"),
    "duration": ("duration", "id"),
}
_WORDS: dict[float, str] = {
    Severity.NOTHING: "steady",
    Severity.FAULT_ELSEWHERE: "elsewhere",
    Severity.STANDING: "still standing",
}
_TALLIED = ("review", "accepted", "reviewed")
# The parts of a choice that an order's index can tell, each with its default.
_IN_INDEX: dict[str, dict[str, Any]] = {"time": {"period": Period(), "undated": False, "fault": "", "serious": None}}
_IN_INDEX["worst"] = _IN_INDEX["time"] | {"state": "", "status": "", "recurring": False}
FIELDS = (
    "id, run, lead, size, severity, moment, station, feeder, verdict, current, duration, doubtful, reviewed,"
    " corrected, fault, cause, analysis, account"
)


@dataclass(frozen=True)
class Event:
    """One event, or a run of them that is one recurring fault."""

    id: str
    run: str  # the recurring fault that it is part of
    lead: str  # the record that tells it, as `event_rows` chooses; of a run, its latest fault
    size: int  # its records; of a run, its events
    severity: float  # as the analysis counts it
    moment: float | None  # seconds since 1970, on its clearest record's clock
    station: str
    feeder: str
    verdict: str
    current: float | None
    duration: float | None  # seconds
    doubtful: bool
    reviewed: bool  # whether a person has reviewed what happened in its lead
    corrected: str  # their verdict, where it overrules this one
    fault: str  # its type, as corrected: see `analysis.verdicts`. A run has none
    cause: str  # its label or its confident class; or what it was, if no fault
    analysis: str | None  # the id of its lead's decision
    account: str | None  # and of the one whose sentence and distance are seen from its station

    @property
    def state(self) -> str:
        return "reviewed" if self.reviewed else "review" if self.doubtful else "accepted"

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
    def __init__(self, workspace: Workspace, demo: bool | None = None) -> None:
        """Unless told which, it lists the demo's events until the user has brought a record."""
        self._workspace, self._database, self._inbox = workspace, workspace.database, Inbox(workspace)
        self.demo = not self._inbox.has_own if demo is None else demo

    def listed(
        self, choice: Choice = EVERY_EVENT, order: str = "worst", offset: int = 0, limit: int = -1
    ) -> list[Event]:
        source, values = self.source(choice, order.lstrip("-"))
        page = f"SELECT rowid FROM {source} ORDER BY {_terms(order)} LIMIT {limit:d} OFFSET {offset:d}"
        query = f"SELECT {FIELDS} FROM events WHERE rowid IN ({page}) ORDER BY {_terms(order)}"
        return [Event(*row) for row in self._database.rows(query, values)]

    def count(self, choice: Choice = EVERY_EVENT) -> int:
        return sum(self.tally(choice).values())

    def tally(self, choice: Choice = EVERY_EVENT) -> dict[str, int]:
        """How many are in each state."""
        source, values = self.source(choice)
        counts = ", ".join(f"count(*) FILTER (WHERE {STATES[state]})" for state in _TALLIED)
        (row,) = self._database.rows(f"SELECT {counts} FROM {source}", values)
        return {state: count for state, count in zip(_TALLIED, row, strict=True) if count}

    def source(self, choice: Choice, order: str = "") -> tuple[str, dict[str, Any]]:
        """The SQL after FROM that gives these events, in the order of an index if one is named; and its values.

        To fetch each row in an index's order takes many times as long as to read the table straight through. So what
        the index can't tell is found first, in one pass.
        """
        tests, values = choice.tests(self._workspace.labels.values() if choice.text else ())
        by_index = replace(choice, each=False, **_IN_INDEX.get(order or "worst", {})) == EVERY_EVENT
        if not by_index and order:
            tests = [f"+rowid IN (SELECT rowid FROM events NOT INDEXED WHERE {' AND '.join([choice.rows, *tests])})"]
        way = f"INDEXED BY events_by_{order or 'worst'}" if by_index or order else "NOT INDEXED"
        where = " AND ".join(["demo = :demo", choice.rows, *tests])
        return f"events {way} WHERE {where}", values | {"demo": self.demo}

    def neighbours(self, event: Event, choice: Choice, order: str) -> tuple[str | None, str | None]:
        """The leads of the events before and after this one. If it has left the list, the first one comes next."""
        with self._database.snapshot():
            source, values = self.source(choice, order.lstrip("-"))
            listed = self._database.value(
                f"SELECT json_group_array(rowid) FROM (SELECT rowid FROM {source} ORDER BY {_terms(order)})", values
            )
            shown = event.id if choice.each else event.run or event.id
            own = self._database.value("SELECT rowid FROM events WHERE id = ?", (shown,))
            near = beside(json.loads(listed), own or 0)
            before, after = (self._database.value("SELECT lead FROM events WHERE rowid = ?", (row,)) for row in near)
        return before, after

    def get(self, event_id: str) -> Event:
        """By its id or any of its records', so that a link holds when more records join it, or one is replaced."""
        record = "coalesce((SELECT later FROM replacements WHERE input = :record), :record)"
        own = f"(SELECT event_id FROM records WHERE id = {record})"
        wanted = f"(SELECT run FROM events WHERE id = {own})" if event_id.startswith(RUN) else own
        query = f"SELECT {FIELDS} FROM events WHERE id = {wanted}"
        for row in self._database.rows(query, {"record": event_id.removeprefix(RUN)}):
            return Event(*row)
        raise GridwhyError(f"The inbox has no event {event_id[:40]!r}. Choose one from the list.", Code.MISSING)

    def records(self, event: Event) -> list[Item]:
        """The one that tells it comes first."""
        return sorted(self._inbox.same_event(self._inbox.get(event.lead)), key=lambda item: item.id != event.lead)

    def review_elsewhere(self, stored: StoredDecision) -> Review | None:
        """For a record's analysis: the review that stands on its event, if that was given on another record."""
        query = (
            "SELECT e.analysis FROM records r JOIN events e ON e.id = event_id"
            " WHERE r.id = ? AND e.reviewed AND lead != r.id"
        )
        lead = stored.kind == "analysis" and self._database.value(query, (stored.input,))
        return self._workspace.reviews.standing(self._workspace.decisions.get(lead)) if lead else None

    def signature(self, record_id: str) -> Signature:
        return Signature.from_json(self._database.value("SELECT signature FROM records WHERE id = ?", (record_id,)))

    def recurrence(self, run: Event) -> Recurrence[str]:
        found = runs_at(self._database, self._inbox.get(run.lead).demo, [run.station])
        return next(one for one in found if RUN + one.id == run.id)

    def nearest(self, event: Event, most: int) -> list[Event]:
        """Other events, the nearest in time first, that someone may want to join to this one."""
        sides = (
            "moment IS NULL ORDER BY id",
            "moment < :moment ORDER BY moment DESC",
            "moment >= :moment ORDER BY moment",
        )
        query = f"SELECT {FIELDS} FROM events WHERE demo = :demo AND id != :id AND fault != ''"
        values = {"demo": self.demo, "id": event.id, "moment": math.inf if event.moment is None else event.moment}
        found = [
            Event(*row) for side in sides for row in self._database.rows(f"{query} AND {side} LIMIT {most:d}", values)
        ]

        def gap(other: Event) -> float:
            if other.moment is None or event.moment is None:
                return 0 if other.moment == event.moment else math.inf
            return abs(other.moment - event.moment)

        return sorted(found, key=gap)[:most]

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


def _terms(order: str) -> str:
    """A leading "-" reverses an order, or one of its terms."""
    terms = ORDERS[order.lstrip("-")]
    return ", ".join(
        f"{term.lstrip('-')} {'ASC' if (term[0] == '-') == (order[0] == '-') else 'DESC'}" for term in terms
    )
