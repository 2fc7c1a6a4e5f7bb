"""Keeps the inbox's events up to date: which records are of one event, and which events are one recurring fault."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from gridwhy.analysis.events import REACH, Signature, group
from gridwhy.analysis.recurrence import Recurrence, recurrences
from gridwhy.analysis.two_ended import locate_from_both_ends
from gridwhy.files.cells import fold
from gridwhy.workspace.inbox.event_rows import AMONG, run_row, save_events, save_rows
from gridwhy.workspace.store.database import Database

RUN = "run-"  # how a recurring fault's id begins
# The demo's labelled records are for the classifier: they have no station and no time.
LISTED = "signature != '' AND NOT hidden AND NOT (demo AND station = '')"
_OVERRIDDEN = (
    "(SELECT action FROM reviews r JOIN decisions d ON d.id = r.decision WHERE r.input = records.id"
    " AND d.kind = 'analysis' ORDER BY r.number DESC) IS 'overridden'"
    " OR EXISTS (SELECT 1 FROM events e WHERE e.id = records.event_id AND corrected != '')"
)
# Each found by one step in an index, where DISTINCT would read all of it.
_STATIONS = (
    "WITH RECURSIVE known(name) AS (SELECT min(station) FROM records UNION ALL"
    " SELECT (SELECT min(station) FROM records WHERE station > name) FROM known WHERE name IS NOT NULL)"
    " SELECT name FROM known WHERE name IS NOT NULL"
)


def regroup(database: Database) -> list[str]:
    """Place every record that is new or has changed. Returns those whose line's other end has come, gone or changed.

    Only the records near them in time are looked at again, so the cost does not grow with the archive.
    """
    with database.transaction() as connection:
        moved = []
        for demo in (False, True):
            if rows := _near_the_changed(database, demo):
                far_ends, stations = _place(database, connection, rows)
                moved += far_ends
                find_runs(database, demo, stations)
        connection.execute("UPDATE records SET grouped = 1 WHERE NOT grouped")
    return moved


def ungroup(database: Database, record_id: str) -> None:
    """Before a record changes or goes: it, and the others of its event, are to be placed again."""
    database.rows(
        "UPDATE records SET grouped = 0 WHERE id = :id"
        " OR event_id != '' AND event_id = (SELECT event_id FROM records WHERE id = :id)",
        {"id": record_id},
    )


def _near_the_changed(database: Database, demo: bool) -> list[sqlite3.Row]:
    changed = database.rows("SELECT id, moment FROM records WHERE NOT grouped AND demo = ?", (demo,))
    ids = {row["id"] for row in changed}
    for start, end in _spans(sorted(row["moment"] for row in changed if row["moment"] is not None)):
        ids.update(row[0] for row in database.rows("SELECT id FROM records WHERE moment BETWEEN ? AND ?", (start, end)))
    pairs, count = database.rows("SELECT one, other FROM pairs WHERE together"), 0
    while len(ids) > count:  # and whatever they are, or are to be, of one event with
        count = len(ids)
        events = f"SELECT event_id FROM records WHERE id {AMONG} AND event_id != ''"
        fellows = database.rows(f"SELECT id FROM records WHERE event_id IN ({events})", (json.dumps(list(ids)),))
        ids.update([row[0] for row in fellows], *(pair for pair in pairs if not ids.isdisjoint(pair)))
    return database.rows(
        "SELECT id, demo, grouped, station, moment, signature, severity, finding, reason, current, ends, event_id,"
        " analysis, search,"
        f" {LISTED} AS listed FROM records WHERE id {AMONG} AND +demo = ?",
        (json.dumps(list(ids)), demo),
    )


def _spans(moments: Iterable[float]) -> list[list[float]]:
    spans: list[list[float]] = []
    for moment in moments:
        if spans and moment - REACH <= spans[-1][1]:
            spans[-1][1] = moment + REACH
        else:
            spans.append([moment - REACH, moment + REACH])
    return spans


def _place(database: Database, connection: sqlite3.Connection, rows: list[sqlite3.Row]) -> tuple[list[str], set[str]]:
    """Returns the records whose line's other end has changed, and the stations of the events that have."""
    listed = {row["id"]: row for row in rows if row["listed"]}
    signatures = {key: Signature.from_json(row["signature"]) for key, row in listed.items()}
    said = connection.execute("SELECT one, other, together FROM pairs").fetchall()
    event_of = group(signatures, *([(a, b) for a, b, together in said if together == kind] for kind in (1, 0)))
    events = defaultdict(list)
    for key, event in event_of.items():
        events[event].append(key)
    ends: dict[str, str] = {}
    for members in events.values():
        for key in locate_from_both_ends({key: signatures[key] for key in members}) if members[1:] else ():
            ends[key] = json.dumps([listed[other]["signature"] for other in sorted(members) if other != key])
    connection.executemany(
        "UPDATE records SET event_id = :event, ends = :ends WHERE id = :id AND (event_id, ends) != (:event, :ends)",
        [{"event": event_of.get(row["id"], ""), "ends": ends.get(row["id"], ""), "id": row["id"]} for row in rows],
    )
    moved = [row["id"] for row in rows if row["ends"] != ends.get(row["id"], "")]
    connection.execute(f"UPDATE records SET analyser = '' WHERE id {AMONG}", (json.dumps(moved),))
    changed = [row for row in rows if not row["grouped"] or row["event_id"] != event_of.get(row["id"], "")]
    touched = {event for row in changed for event in (row["event_id"], event_of.get(row["id"], ""))}
    placed = {event: [listed[key] for key in sorted(events[event])] for event in events if event in touched}
    save_events(database, [row["event_id"] for row in rows if row["event_id"] in touched], placed, signatures)
    return moved, {row["station"] for row in rows if touched & {row["event_id"], event_of.get(row["id"], "")}}


def runs_at(database: Database, demo: bool, stations: Iterable[str]) -> list[Recurrence[str]]:
    """The recurring faults at these stations, the worst first. A fault that a person has overridden is of none."""
    wanted = set(map(fold, stations))
    names = [name for (name,) in database.rows(_STATIONS) if fold(name) in wanted]
    # Only a station that has had brief faults can have a run of them.
    brief = f"SELECT station FROM records WHERE station {AMONG} AND brief GROUP BY 1"
    rows = database.rows(
        f"SELECT id, event_id, signature FROM records WHERE station IN ({brief}) AND +demo = ? AND {LISTED}"
        f" AND NOT ({_OVERRIDDEN})",
        (json.dumps(names), demo),
    )
    return recurrences({row[0]: Signature.from_json(row[2]) for row in rows}, {row[0]: row[1] for row in rows})


def find_runs(database: Database, demo: bool, stations: set[str]) -> None:
    wanted = set(map(fold, stations))
    held = database.rows(f"SELECT id, station FROM events WHERE id GLOB '{RUN}*' AND +demo = ?", (demo,))
    before = [run for run, station in held if fold(station) in wanted]
    found = {RUN + run.id: run for run in runs_at(database, demo, stations)}
    save_rows(database, before, [run_row(database, name, demo, run) for name, run in found.items()])
    members = database.rows(f"SELECT id FROM events WHERE run != '' AND run {AMONG}", (json.dumps(before),))
    run_of = {row[0]: "" for row in members} | {event: name for name, run in found.items() for event in run.events}
    with database.transaction() as connection:
        connection.executemany(
            "UPDATE events SET run = :run WHERE id = :id AND run != :run",
            [{"id": event, "run": run} for event, run in run_of.items()],
        )
