"""Events, the latest first.

A record that joins an event may give it another id and another time. So a reader's pages keep the order of the first
one: an event that has changed since is given as it is now, but in the place that it had then.
"""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeAlias

from gridwhy.analysis.verdicts import FAULT_TYPES, NO_FAULT
from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.answers import Answer, add_reviews
from gridwhy.workspace.feeds.pages import Bookmark, Cursor, Page
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.choice import SERIOUS, Choice
from gridwhy.workspace.inbox.event_rows import AMONG
from gridwhy.workspace.inbox.events import FIELDS, Event, Events
from gridwhy.workspace.inbox.grouping import RUN
from gridwhy.workspace.inbox.wording import event_doubts
from gridwhy.workspace.store.database import Database, stored_json
from gridwhy.workspace.trends.periods import believable

Place: TypeAlias = tuple[float, str]  # an event's moment and id; one with no moment comes last

_OF_AN_EVENT = f"subject = 'event' AND c.id NOT GLOB '{RUN}*'"


def event_page(
    workspace: Workspace, choice: Choice, demo: bool, since: Bookmark | None, after: Cursor | None, size: int
) -> Page:
    database = workspace.database
    with database.snapshot():
        began = after.began if after else Bookmark.now(database)
        source, values = Events(workspace, demo).source(replace(choice, each=True), "time")
        values |= {"since": since.change if since else 0, "began": began.change}
        last = _place(after.rank, after.id) if after else (math.inf, "")
        unchanged = database.rows(
            f"SELECT moment, id FROM {source} AND changed > :since AND changed <= :began"
            f" AND (coalesce(moment, :never), id) < (:moment, :id) ORDER BY moment DESC, id DESC LIMIT {size + 1:d}",
            values | {"never": -math.inf, "moment": last[0], "id": last[1]},
        )
        places = {row["id"]: _place(*row) for row in unchanged}
        if moved := {event: place for event, place in _earlier_places(database, values).items() if place < last}:
            still = database.rows(f"SELECT id FROM {source} AND changed > :began", values)
            places |= {event: moved[event] for (event,) in still if event in moved}
        listed = sorted(places, key=places.__getitem__, reverse=True)
        moment, name = places[listed[size - 1]] if listed[size:] else (0.0, "")
        return Page(
            _told(workspace, listed[:size]),
            Cursor(began, None if moment == -math.inf else moment, name) if name else None,
            began,
            _removed(database, values) if since and not after else [],
        )


def one_event(workspace: Workspace, event_id: str) -> Answer:
    """By its id, an id that it once had, or any of its records' ids."""
    with workspace.database.snapshot():
        if event_id.startswith(RUN):
            raise GridwhyError("That is a recurring fault, not one event. List its events instead.", Code.MISSING)
        return _told(workspace, [Events(workspace).get(event_id).id])[0]


def _place(moment: float | None, event_id: str) -> Place:
    return -math.inf if moment is None else moment, event_id


def _earlier_places(database: Database, values: Answer) -> dict[str, Place]:
    """Of the events that have changed since the first page, by their ids now. Two that became one keep the first."""
    rows = database.rows(
        "SELECT event_id, c.moment, c.id FROM changes c JOIN records USING (id) WHERE c.number IN"
        " (SELECT (SELECT max(number) FROM changes WHERE subject = 'event' AND id = c.id AND number <= :began)"
        f" FROM changes c WHERE number > :began AND {_OF_AN_EVENT})"
        " AND c.number > :since AND NOT gone AND c.demo = :demo",
        values,
    )
    return {event: place for place, event in sorted((_place(*row[1:]), row[0]) for row in rows)}


def _removed(database: Database, values: Answer) -> list[Answer]:
    rows = database.rows(
        "SELECT DISTINCT c.id, nullif(event_id, '') FROM changes c LEFT JOIN replacements ON input = c.id"
        " LEFT JOIN records r ON r.id = coalesce(later, c.id) WHERE gone"
        f" AND c.number > :since AND c.demo = :demo AND {_OF_AN_EVENT} AND c.id NOT IN (SELECT id FROM events)",
        values,
    )
    return [{"id": event, "merged_into": now} for event, now in rows]


def _told(workspace: Workspace, ids: Sequence[str]) -> list[Answer]:
    database, wanted = workspace.database, (json.dumps(ids),)
    records = defaultdict(list)
    query = f"SELECT event_id, id, path, analysis FROM records WHERE event_id {AMONG} ORDER BY number"
    for event, record, file, analysis in database.rows(query, wanted):
        records[event].append({"id": record, "file": file, "decision_id": analysis})
    rows = database.rows(
        f"SELECT e.{FIELDS.replace(', ', ', e.')}, sentence, advice, numbers, e.simulated, e.demo, c.created"
        f" FROM events e JOIN decisions d ON d.id = account JOIN changes c ON c.number = changed WHERE e.id {AMONG}",
        wanted,
    )
    told = {row["id"]: _answer(workspace, row) | {"records": records[row["id"]]} for row in rows}
    add_reviews(workspace, told.values())
    return [told[event] for event in ids]


def _answer(workspace: Workspace, row: sqlite3.Row) -> Answer:
    event, (earliest, latest) = Event(*row[: len(Event.__annotations__)]), believable()
    time = None if event.moment is None else datetime(1970, 1, 1) + timedelta(seconds=event.moment)
    return {
        "id": event.id,
        "time": time and time.isoformat(timespec="milliseconds"),
        "clock_believed": event.moment is not None and earliest <= event.moment < latest,
        "station": event.station or None,
        "feeder": event.feeder or None,
        "fault": event.fault if event.fault in (*FAULT_TYPES, NO_FAULT) else None,
        "cause": event.cause or None,
        "severity": event.gravity,
        "serious": event.severity >= SERIOUS,
        "status": "review" if event.doubtful else "accepted",
        "reasons": list(event_doubts(workspace, event)),
        "verdict": event.corrected or event.verdict,
        "sentence": row["sentence"],
        "advice": row["advice"] or None,
        "current_a": event.current and float(f"{event.current:.4g}"),
        "duration_ms": event.duration and round(1000 * event.duration, 1),
        "distance_km": stored_json(row["numbers"]).get("distance_km"),
        "recurring": event.run or None,
        "simulated": bool(row["simulated"]),
        "demo": bool(row["demo"]),
        "updated": row["created"],
        "decision_id": event.analysis,
    }
