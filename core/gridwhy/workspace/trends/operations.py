"""Each breaker's times from the trip to the clearing, kept up to date with the events."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gridwhy.analysis.breakers import LATEST, growth
from gridwhy.workspace.store.database import Database
from gridwhy.workspace.trends.periods import believable


class Operation(NamedTuple):
    event: str
    place: str  # the breaker's feeder
    demo: bool
    record: str
    moment: float
    seconds: float


def save_operations(database: Database, events: Sequence[str], operations: Iterable[Operation]) -> None:
    """These are all that the events now hold. One that several devices recorded counts once."""
    earliest, latest = believable()
    new = set({(one.event, one.place): one for one in operations if earliest <= one.moment < latest}.values())
    query = "SELECT * FROM operations WHERE event IN (SELECT value FROM json_each(?))"
    old = {Operation(*row) for row in database.rows(query, (json.dumps(events),))}
    with database.transaction() as connection:
        connection.executemany("DELETE FROM operations WHERE event = ? AND place = ?", [one[:2] for one in old - new])
        connection.executemany("INSERT INTO operations VALUES (?, ?, ?, ?, ?, ?)", new - old)
        for demo, place in {(one.demo, one.place) for one in old ^ new}:
            assess_breaker(database, demo, place)


def assess_breaker(database: Database, demo: bool, place: str) -> None:
    database.rows("DELETE FROM breakers WHERE demo = ? AND place = ?", (demo, place))
    if latest := latest_operations(database, demo, place):
        found = growth([one.seconds for one in latest])
        row = (demo, place, latest[-1].record, found.operations, found.early, found.late, found.chance)
        database.rows("INSERT INTO breakers VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def latest_operations(database: Database, demo: bool, place: str) -> list[Operation]:
    """Those that the test looks at, the oldest first."""
    query = "SELECT * FROM operations WHERE demo = ? AND place = ? ORDER BY moment DESC LIMIT ?"
    return [Operation(*row) for row in reversed(database.rows(query, (demo, place, LATEST)))]
