"""The events of a period, counted. Each count comes with the choice that lists exactly those events."""

import time
from collections import Counter
from dataclasses import dataclass

from gridwhy.analysis import breakers
from gridwhy.analysis.breakers import Growth
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.choice import SERIOUS, TYPES, Choice
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.trends.operations import Operation, latest_operations
from gridwhy.workspace.trends.periods import Period, Step, day_of, divided

_FAULT = f"fault IN {TYPES['any']}"
# How each week's events are divided: the SQL, and the same as a choice.
SORTS = {
    "serious": (f"{_FAULT} AND severity >= {SERIOUS:d}", Choice(fault="any", serious=True)),
    "fault": (f"{_FAULT} AND severity < {SERIOUS:d}", Choice(fault="any", serious=False)),
    "none": ("fault = 'none'", Choice(fault="none")),
    "unclear": (f"fault IN {TYPES['unclear']}", Choice(fault="unclear")),
}


@dataclass(frozen=True)
class Feeder:
    place: str
    name: str
    faults: int
    serious: int


@dataclass(frozen=True)
class Breaker:
    place: str
    name: str
    growth: Growth


@dataclass(frozen=True)
class Breakers:
    timed: int  # those with any operation on record
    tested: int  # those with enough of them
    growing: list[Breaker]  # the largest rise first


@dataclass(frozen=True)
class Overruled:
    reviewed: int = 0
    overruled: int = 0
    confident: int = 0  # of the reviewed, those that gridwhy was confident of
    confident_overruled: int = 0

    @property
    def share(self) -> float | None:
        return self.overruled / self.reviewed if self.reviewed else None


class Trends:
    def __init__(self, workspace: Workspace, period: Period, demo: bool | None = None) -> None:
        self.period, self._events, self._database = period, Events(workspace, demo), workspace.database
        self.demo = self._events.demo
        start, end = period.moments
        self._values = {"demo": self.demo, "start": start, "end": end}
        self._within = "demo = :demo" + " AND moment >= :start AND moment < :end" * period.bounded

    def totals(self) -> dict[str, int]:
        """How many events there are of each of the SORTS."""
        return self._sorted(self.period)

    def undated(self) -> int:
        """How many events, of any period, have no clock that can be believed."""
        return self._events.count(Choice(undated=True, each=True))

    def simulated(self) -> int:
        """How many of the period's events are told by a simulated record."""
        query = f"SELECT count(*) FROM events INDEXED BY events_simulated WHERE {self._within} AND simulated"
        return self._database.value(query, self._values)

    def span(self) -> tuple[float, float] | None:
        """The moments of the period's first event and of its last, on clocks that can be believed."""
        dated = "FROM events WHERE demo = :demo AND moment >= :start AND moment < :end"
        first, last = (self._database.value(f"SELECT {end}(moment) {dated}", self._values) for end in ("min", "max"))
        return None if first is None else (first, last)

    def over_time(self) -> tuple[Step, dict[Period, dict[str, int]]]:
        """From the period's first event to its last, or to the ends that it has, but not past today."""
        if not (span := self.span()):
            return "week", {}
        first, last = span
        until = max(last, min(self._values["end"] - 1, time.time())) if self.period.bounded else last
        step, parts = divided(day_of(self._values["start"] if self.period.first else first), day_of(until))
        return step, {part: self._sorted(part) for part in parts}

    def _sorted(self, period: Period) -> dict[str, int]:
        counts = ", ".join(f"count(*) FILTER (WHERE {test})" for test, _ in SORTS.values())
        source, values = self._events.source(Choice(period=period, each=True), "time")
        return dict(zip(SORTS, self._database.rows(f"SELECT {counts} FROM {source}", values)[0], strict=True))

    def types_and_causes(self) -> tuple[Counter[str], Counter[str]]:
        """How many events have each type, and each cause."""
        rows = self._database.rows(
            "SELECT fault, cause, count(*) FROM events INDEXED BY events_by_cause"
            f" WHERE {self._within} AND fault != '' GROUP BY fault, cause",
            self._values,
        )
        types, causes = Counter[str](), Counter[str]()
        for fault, cause, count in rows:
            types[fault] += count
            causes[cause] += count
        return types, causes

    def feeders(self, most: int) -> list[Feeder]:
        """Those that had the most faults. A fault behind a relay is not its feeder's."""
        rows = self._database.rows(
            f"SELECT place, count(*), sum(severity >= {SERIOUS:d}) FROM events INDEXED BY events_by_place"
            f" WHERE {self._within} AND place != '' GROUP BY place ORDER BY 2 DESC, 3 DESC, 1 LIMIT {most:d}",
            self._values,
        )
        return [Feeder(place, self.name_of(place), *counts) for place, *counts in rows]

    def name_of(self, place: str) -> str:
        """A feeder, as its latest fault or operation spells it."""
        rows = self._database.rows(
            "SELECT station, feeder, lead FROM (SELECT * FROM events WHERE demo = :demo AND place = :place"
            " AND place != '' ORDER BY moment DESC LIMIT 1) UNION ALL SELECT station, json_extract(signature, '$.bay'),"
            " id FROM records WHERE id = (SELECT record FROM breakers WHERE demo = :demo AND place = :place)",
            {"demo": self.demo, "place": place},
        )
        for station, feeder, record in rows[:1]:
            device = "SELECT name FROM devices WHERE key = (SELECT device FROM records WHERE id = ?)"
            return " · ".join(filter(None, (station, feeder))) if feeder else self._database.value(device, (record,))
        return place

    def breakers(self) -> Breakers:
        """By each one's latest operations, whatever the period: a breaker operates too seldom for less."""
        rows = self._database.rows(
            "SELECT place, operations, early, late, chance FROM breakers WHERE demo = ?", (self.demo,)
        )
        tested = {row[0]: Growth(*row[1:]) for row in rows if row["chance"] is not None}
        found = [
            Breaker(place, self.name_of(place), growth)
            for (place, growth), grows in zip(tested.items(), breakers.growing([*tested.values()]), strict=True)
            if grows
        ]
        return Breakers(len(rows), len(tested), sorted(found, key=lambda one: one.growth.early - one.growth.late))

    def operations(self, place: str) -> list[Operation]:
        return latest_operations(self._database, self.demo, place)

    def overruled(self) -> Overruled:
        """Of the events whose account of what happened a person has reviewed."""
        (row,) = self._database.rows(
            "SELECT count(*), count(*) FILTER (WHERE corrected != ''), count(*) FILTER (WHERE NOT doubtful),"
            " count(*) FILTER (WHERE corrected != '' AND NOT doubtful) FROM events INDEXED BY events_reviewed"
            f" WHERE {self._within} AND reviewed AND fault != ''",
            self._values,
        )
        return Overruled(*row)
