"""What is kept of each event for listing and counting. A row is written only where it changes, which is logged."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from gridwhy.analysis.events import Signature
from gridwhy.analysis.questions import BUS
from gridwhy.analysis.recurrence import Level, Recurrence
from gridwhy.analysis.register import bay_key
from gridwhy.analysis.trace import Severity
from gridwhy.analysis.verdicts import NO_FAULT, OTHER, UNKNOWN, UNTYPED, Verdict, read_verdict
from gridwhy.files.cells import fold
from gridwhy.workspace.store.database import Database
from gridwhy.workspace.store.reviews import Review, latest_reviews
from gridwhy.workspace.store.searching import gathered
from gridwhy.workspace.trends.operations import Operation, save_operations

Row: TypeAlias = dict[str, Any]

AMONG = "IN (SELECT value FROM json_each(?))"
_RUN_SEVERITY = {
    Level.WATCH: Severity.SELF_CLEARING + 0.5,
    Level.WARNING: Severity.INTERMITTENT + 0.3,
    Level.URGENT: Severity.INTERMITTENT + 0.6,
    Level.FAILED: Severity.INTERMITTENT + 0.9,
}


def save_events(
    database: Database,
    before: Sequence[str],
    events: Mapping[str, list[sqlite3.Row]],
    signatures: Mapping[str, Signature],
) -> None:
    """These events, each with its records, take the place of those in `before`."""
    records = [row for members in events.values() for row in members]
    standing, lapsed = latest_reviews(database, (row["analysis"] for row in records))
    reviews = {row["id"]: standing[row["analysis"]] for row in records if row["analysis"] in standing}
    corrected = {
        row["id"]: review.verdict
        for row in records
        if (review := reviews.get(row["id"])) and review.overrules(row["analysis"], row["finding"])
    }
    query = f"SELECT later FROM unrenewed WHERE later {AMONG} AND kind = 'analysis'"
    asked = {row[0] for row in database.rows(query, (json.dumps([row["id"] for row in records]),))}
    asked |= {row["id"] for row in records if row["analysis"] in lapsed}
    rows = [_event(event, members, signatures, reviews, corrected, asked) for event, members in events.items()]
    save_rows(database, before, rows)
    named = "(SELECT named FROM causes WHERE id = events.id)"
    database.rows(f"UPDATE events SET cause = {named} WHERE id {AMONG} AND cause != {named}", (json.dumps([*events]),))
    operations = [
        Operation(event, _place(own, own.bay), row["demo"], row["id"], own.moment, own.breaker)
        for event, members in events.items()
        for row in members
        if (own := signatures[row["id"]]).breaker and own.moment is not None and row["id"] not in corrected
        if (own.accepted or row["id"] in reviews) and _place(own, own.bay)
    ]
    save_operations(database, [*before, *events], operations)


def save_rows(database: Database, before: Sequence[str], rows: Sequence[Row]) -> None:
    """Rows that all have the same columns take the place of those in `before`."""
    with database.transaction() as connection:
        gone = set(before) - {row["id"] for row in rows}
        connection.execute(f"DELETE FROM events WHERE id {AMONG}", (json.dumps(sorted(gone)),))
        if rows:
            names, values = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
            changing = [name for name in rows[0] if name != "id"]
            old, new = ", ".join(changing), ", ".join(f":{name}" for name in changing)
            connection.executemany(
                f"INSERT INTO events ({names}) VALUES ({values}) ON CONFLICT (id) DO UPDATE"
                f" SET run = iif(demo = :demo, run, ''), ({old}) = ({new}) WHERE ({old}) IS NOT ({new})",
                rows,
            )


def run_row(database: Database, name: str, demo: bool, run: Recurrence[str]) -> Row:
    """It is reviewed when its last fault is. So it rises again with each fault that no one has looked at."""
    last, phases = run.occurrences[-1], f" on phase {run.phases}" * bool(run.phases)
    verdict = f"Recurring fault{phases}: {run.level.words}"
    reviewed = "SELECT reviewed FROM events WHERE id = (SELECT event_id FROM records WHERE id = ?)"
    searched = database.rows(f"SELECT search FROM events WHERE id {AMONG}", (json.dumps(run.events),))
    return {
        "id": name,
        "demo": demo,
        "lead": last.record,
        "size": len(run.events),
        "severity": _RUN_SEVERITY[run.level],
        "doubtful": False,
        "reviewed": bool(database.value(reviewed, (last.record,))),
        "moment": last.moment,
        "station": run.station,
        "feeder": run.bay,
        "verdict": verdict,
        "search": gathered(verdict, *(row[0] for row in searched)),
    }


def _clearest_and_lead(
    members: list[sqlite3.Row], signatures: Mapping[str, Signature], reviews: Mapping[str, Review]
) -> tuple[sqlite3.Row, sqlite3.Row]:
    """The record that saw the event best; and the one reviewed last, of those that saw as much, or else the same.

    So a review stands when a clearer record comes. But "no fault here", said of a bystander, dismisses no fault.
    """

    def on_its_line(row: sqlite3.Row) -> bool:
        own = signatures[row["id"]]
        return own.fault not in (NO_FAULT, None) and own.direction != "reverse"

    def telling(row: sqlite3.Row) -> tuple[object, ...]:
        own = signatures[row["id"]]
        return on_its_line(row), own.accepted, row["severity"], bool(own.place), row["current"] or 0, row["id"]

    def saw(row: sqlite3.Row) -> tuple[bool, bool]:
        review = reviews.get(row["id"])
        said_so = review is not None and read_verdict(review.verdict).fault not in (NO_FAULT, OTHER)
        return on_its_line(row), said_so or signatures[row["id"]].fault != NO_FAULT

    best = max(members, key=telling)
    reviewed = [row for row in members if row["id"] in reviews and saw(row) >= saw(best)]
    # One that was carried over to a later version has a new number, and its old time.
    return best, max(reviewed, key=lambda row: (reviews[row["id"]].created, reviews[row["id"]].number), default=best)


def _event(
    event: str,
    members: list[sqlite3.Row],
    signatures: Mapping[str, Signature],
    reviews: Mapping[str, Review],
    corrected: Mapping[str, str],
    asked_again: set[str],
) -> Row:
    """Its lead says what happened, and its clearest record where and when, so that no review moves it.

    It is as grave as its gravest record. It is in doubt if the lead is, if two records are sure of different faults,
    or if a review was lost with a record's earlier version.
    """
    best, lead = _clearest_and_lead(members, signatures, reviews)
    review = reviews.get(lead["id"])
    standing = [row for row in members if row is lead or row["id"] not in corrected]
    own, told, seen = signatures[best["id"]], signatures[lead["id"]], [signatures[row["id"]] for row in standing]
    faults = {one.fault for one in seen if one.accepted and one.direction == "forward" and one.station == own.station}
    said, severity = _found(told), max(row["severity"] for row in standing)
    if correction := corrected.get(lead["id"], ""):
        said = _corrected(said, read_verdict(correction), lead["finding"])
        severity = _corrected_severity(severity, said)
    if said.place == _found(told).place or fold(told.station) != fold(own.station):
        said = replace(said, place=_found(own).place)
    on_a_feeder = said.fault not in (NO_FAULT, UNKNOWN, OTHER) and not said.behind
    return {
        "id": event,
        "demo": lead["demo"],
        "lead": lead["id"],
        "size": len(members),
        "severity": severity,
        "doubtful": not told.accepted
        or len(faults) > 1
        or (not review and any(r["id"] in asked_again for r in members)),
        "reviewed": review is not None,
        "moment": own.moment,
        "station": best["station"],
        "feeder": said.place,
        "place": _place(own, said.place) if on_a_feeder else "",
        "verdict": lead["finding"],
        "corrected": correction,
        "fault": said.fault,
        "found_cause": said.cause,
        "current": best["current"],
        "duration": own.lasted,
        "analysis": lead["analysis"],
        "account": (best if told.fault == own.fault else lead)["analysis"],
        "simulated": own.simulated,
        "members": " ".join(f"{row['id']}:{row['analysis']}" for row in members)
        + (f" {review.number}" if review else ""),
        "search": gathered(correction, *(row["search"] for row in members)),
    }


def _found(own: Signature) -> Verdict:
    feeder = BUS if own.direction == BUS else own.bay
    if own.fault == NO_FAULT:
        return Verdict(NO_FAULT if own.nature else UNKNOWN, own.nature or "", feeder)
    return Verdict(own.fault or UNTYPED, "", feeder, own.direction == "reverse")


def _corrected(found: Verdict, said: Verdict, finding: str) -> Verdict:
    """What follows a person's "on" is a feeder only where the analysis had several to choose from."""
    placed = bool(said.place) and " on " in finding
    return Verdict(
        said.fault, said.cause, said.place if placed else found.place, said.behind or (found.behind and not said.place)
    )


def _corrected_severity(severity: int, said: Verdict) -> int:
    if said.fault == NO_FAULT:
        return Severity.FAILED_VT if said.cause == "failed VT" else Severity.DISTURBANCE
    return severity if said.fault == OTHER or said.behind else max(severity, Severity.CLEARED)


def _place(own: Signature, feeder: str) -> str:
    """What all the spellings of one feeder share. A device that names no bay stands for its own.

    Records that name neither station nor bay may come from anywhere, so they are no feeder's.
    """
    if not (own.station or feeder):
        return ""
    return f"{fold(own.station) or own.device}/{bay_key(feeder) or own.device}"
