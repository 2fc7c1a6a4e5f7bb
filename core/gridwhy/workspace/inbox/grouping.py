"""Keeps the inbox's events up to date: which records are of one event, and which events are one recurring fault."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping

from gridwhy.analysis.events import REACH, Signature, group
from gridwhy.analysis.recurrence import Level, Recurrence, recurrences
from gridwhy.analysis.trace import Severity
from gridwhy.analysis.two_ended import locate_from_both_ends
from gridwhy.files.cells import fold
from gridwhy.workspace.store.database import Database

RUN = "run-"  # how a recurring fault's id begins
# The demo's labelled records are for the classifier: they have no station and no time.
LISTED = "signature != '' AND NOT hidden AND NOT (demo AND station = '')"
_RUN_SEVERITY = {
    Level.WATCH: Severity.SELF_CLEARING + 0.5,
    Level.WARNING: Severity.INTERMITTENT + 0.3,
    Level.URGENT: Severity.INTERMITTENT + 0.6,
    Level.FAILED: Severity.INTERMITTENT + 0.9,
}
_OVERRIDDEN = (
    "SELECT input FROM (SELECT input, action, max(r.number) FROM reviews r JOIN decisions d USING (input, question)"
    " WHERE d.kind = 'analysis' GROUP BY input) WHERE action = 'overridden'"
)
_AMONG = "IN (SELECT value FROM json_each(?))"


def regroup(database: Database) -> list[str]:
    """Place every record that is new or has changed. Returns those whose line's other end has come, gone or changed.

    Only the records near them in time are looked at again, so the cost does not grow with the archive.
    """
    with database.transaction() as connection:
        moved = []
        for demo in (False, True):
            if rows := _near_the_changed(database, demo):
                moved += _place(connection, rows)
                _find_runs(database, demo, {row["station"] for row in rows})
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
        events = f"SELECT event_id FROM records WHERE id {_AMONG} AND event_id != ''"
        fellows = database.rows(f"SELECT id FROM records WHERE event_id IN ({events})", (json.dumps(list(ids)),))
        ids.update([row[0] for row in fellows], *(pair for pair in pairs if not ids.isdisjoint(pair)))
    return database.rows(
        "SELECT id, demo, station, started, moment, signature, severity, finding, reason, current, ends, event_id,"
        f" {LISTED} AS listed, id IN ({_OVERRIDDEN}) AS overridden FROM records WHERE id {_AMONG} AND demo = ?",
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


def _place(connection: sqlite3.Connection, rows: list[sqlite3.Row]) -> list[str]:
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
    connection.executemany("DELETE FROM events WHERE id = ?", [(row["event_id"],) for row in rows])
    connection.executemany(
        "UPDATE records SET event_id = ?, ends = ? WHERE id = ?",
        [(event_of.get(row["id"], ""), ends.get(row["id"], ""), row["id"]) for row in rows],
    )
    connection.executemany(
        "INSERT OR REPLACE INTO events VALUES (?, ?, '', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [_event(event, [listed[key] for key in members], signatures) for event, members in events.items()],
    )
    moved = [row["id"] for row in rows if row["ends"] != ends.get(row["id"], "")]
    connection.execute(f"UPDATE records SET analyser = '' WHERE id {_AMONG}", (json.dumps(moved),))
    return moved


def _event(event: str, members: list[sqlite3.Row], signatures: Mapping[str, Signature]) -> tuple[object, ...]:
    """It is told by the record that saw it best, and is as grave as the gravest. It is in doubt if that one is, or
    if two records are sure of different faults."""

    def telling(row: sqlite3.Row) -> tuple[object, ...]:
        own = signatures[row["id"]]
        on_its_line = own.fault not in ("none", None) and own.direction != "reverse"
        return on_its_line, own.accepted, row["severity"], bool(own.place), row["current"] or 0, row["id"]

    lead = max(members, key=telling)
    standing = [row for row in members if row is lead or not row["overridden"]]
    own, seen = signatures[lead["id"]], [signatures[row["id"]] for row in standing]
    faults = {one.fault for one in seen if one.accepted and one.direction == "forward" and one.station == own.station}
    return (
        *(event, lead["demo"], lead["id"], len(members), max(row["severity"] for row in standing)),
        *(not own.accepted or len(faults) > 1, own.moment, lead["station"]),
        *("bus" if own.direction == "bus" else own.bay, lead["finding"], lead["current"], own.lasted),
    )


def runs_at(database: Database, demo: bool, stations: Iterable[str]) -> list[Recurrence[str]]:
    """The recurring faults at these stations, the worst first. A fault that a person has overridden is of none."""
    wanted = set(map(fold, stations))
    names = [name for (name,) in database.rows("SELECT DISTINCT station FROM records") if fold(name) in wanted]
    # Only a station that has had brief faults can have a run of them.
    brief = f"SELECT station FROM records WHERE station {_AMONG} AND brief GROUP BY 1"
    rows = database.rows(
        f"SELECT id, event_id, signature FROM records WHERE station IN ({brief}) AND demo = ? AND {LISTED}"
        f" AND id NOT IN ({_OVERRIDDEN})",
        (json.dumps(names), demo),
    )
    return recurrences({row[0]: Signature.from_json(row[2]) for row in rows}, {row[0]: row[1] for row in rows})


def _find_runs(database: Database, demo: bool, stations: set[str]) -> None:
    wanted = set(map(fold, stations))
    for run, station in database.rows(f"SELECT id, station FROM events WHERE id GLOB '{RUN}*' AND demo = ?", (demo,)):
        if fold(station) in wanted:
            database.rows("DELETE FROM events WHERE id = ?", (run,))
            database.rows("UPDATE events SET run = '' WHERE run = ?", (run,))
    for found in runs_at(database, demo, stations):
        last, phases = found.occurrences[-1], f" on phase {found.phases}" * bool(found.phases)
        database.rows(
            "INSERT OR REPLACE INTO events VALUES (?, ?, '', ?, ?, ?, 0, ?, ?, ?, ?, NULL, NULL)",
            (
                *(RUN + found.id, demo, last.record, len(found.events), _RUN_SEVERITY[found.level], last.moment),
                *(found.station, found.bay, f"Recurring fault{phases}: {found.level.words}"),
            ),
        )
        database.rows(f"UPDATE events SET run = ? WHERE id {_AMONG}", (RUN + found.id, json.dumps(found.events)))
