"""Searching and exporting the decision record: one line for each time that an input was judged."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.store import reviews
from gridwhy.workspace.store.database import Database, stored_json
from gridwhy.workspace.store.models import Models, ModelVersion
from gridwhy.workspace.store.reviews import Review
from gridwhy.workspace.store.searching import searchable, words

SORTS = {
    "time": "o.number",
    "name": "o.path COLLATE NOCASE {0}, o.row",
    "kind": "o.kind",
    "verdict": "d.verdict COLLATE NOCASE",
    "status": "d.status",
}
ERASED = "Samples erased"
# Of the occurrence `o`: its record is hidden, or its samples are erased.
WITHDRAWN = (
    "(o.input IN (SELECT id FROM records WHERE hidden)"
    " OR o.input IN (SELECT input FROM occurrences WHERE erasure != '')"
    " AND (SELECT length(data) = 0 FROM blobs WHERE hash = (SELECT reading FROM decisions WHERE number = o.decision)))"
)
_FROM = "occurrences o LEFT JOIN decisions d ON d.number = o.decision"
_WAITING = (
    "SELECT decision FROM latest WHERE waiting AND decision NOT IN"
    " (SELECT number FROM decisions WHERE input IN (SELECT id FROM records WHERE hidden))"
)
_OTHER = "SELECT 1 FROM occurrences p WHERE p.input = o.input AND p.decision = o.decision AND +p.demo = o.demo"
_LAST = f"NOT EXISTS ({_OTHER} AND p.number > o.number)"
_STANDING = f"{reviews.LATEST} AND NOT {reviews.LAPSED}"
_REVIEW_FIELDS = ", ".join(f"r.{name} AS r_{name}" for name in reviews.FIELDS.split(", "))


@dataclass(frozen=True)
class Search:
    """What is left empty doesn't narrow the search."""

    text: str = ""  # every word is in the name, path, station, verdict, id, model or a review
    kind: str = ""
    status: str = ""
    review: str = ""  # "waiting", "none", "accepted" or "overridden"
    since: str = ""  # YYYY-MM-DD, in UTC
    until: str = ""
    batch: str = ""  # one import or scoring
    demo: bool = False  # the demo's records, in place of the user's
    input: str = ""
    latest: bool = False  # only the decision that now answers each question, at the last time that it was given
    once: bool = False  # each decision only at its first time, and none whose record is hidden or erased
    before: int | None = None  # an occurrence's number
    changed: tuple[int, int] | None = None  # its input was reviewed, hidden or judged after this change and occurrence


@dataclass(frozen=True)
class Line:
    row: sqlite3.Row
    model: ModelVersion | None
    review: Review | None  # the one that stands on its input

    @property
    def review_action(self) -> str | None:
        """What the review makes of this verdict."""
        if self.review is None:
            return None
        return "overridden" if self.review.overrules(self.row["id"], self.row["verdict"]) else "accepted"


class Log:
    def __init__(self, database: Database, models: Models) -> None:
        self._database, self._models = database, models

    def count(self, search: Search) -> int:
        where, values = self._where(search)
        return self._database.value(f"SELECT count(*) FROM {_narrow(where)} WHERE {where}", values)

    def last_change(self) -> str:
        """Differs after every import, decision, review, label and change to an event."""
        latest = (f"(SELECT max(number) FROM {table})" for table in ("occurrences", "changes", "labels"))
        return repr(tuple(self._database.rows(f"SELECT {', '.join(latest)}")[0]))

    def waiting(self) -> int:
        """How many of the user's inputs have a latest verdict that needs a review, and have none."""
        return self._database.value(f"SELECT count(*) FROM ({_WAITING})")

    def reviewed(self, search: Search, but: str) -> Counter[tuple[str, str | None, str]]:
        """The latest decisions with a review, by kind, by what it makes of them and by status; but for one kind."""
        where, values = self._where(replace(search, latest=True))
        inputs = "SELECT r.input FROM reviews r JOIN decisions d ON d.id = r.decision WHERE d.kind != :but"
        lines = self._lines(f"{where} AND o.kind != :but AND o.input IN ({inputs})", values | {"but": but})
        return Counter((line.row["kind"], line.review_action, line.row["status"]) for line in lines if line.review)

    def find(
        self, search: Search, sort: str = "time", descending: bool = True, start: int = 0, size: int = -1
    ) -> Iterator[Line]:
        where, values = self._where(search)
        direction = "DESC" if descending else "ASC"
        order = f"ORDER BY {SORTS[sort].format(direction)} {direction}, o.number {direction}"
        if size >= 0:
            page = (
                f"SELECT o.number FROM {_narrow(where + order)} WHERE {where} {order} LIMIT {size:d} OFFSET {start:d}"
            )
            where = f"o.number IN ({page})"
        return self._lines(f"{where} {order}", values)

    def _lines(self, where: str, values: dict[str, Any]) -> Iterator[Line]:
        rows = self._database.each(
            "SELECT o.number, o.kind, o.created, o.name, o.path, o.row, o.erasure, d.id, d.status, d.verdict,"
            " d.probability, d.simulated, d.station, d.happened, d.reading, d.judges, d.sentence, d.reasons,"
            " o.input, d.advice, d.heading, d.numbers,"
            " (SELECT id FROM decisions WHERE number = nullif(latest.decision, d.number)) AS superseded,"
            f" {_REVIEW_FIELDS} FROM {_FROM}"
            f" LEFT JOIN latest ON latest.question = d.question LEFT JOIN reviews r ON {_STANDING}"
            f" WHERE {where}",
            values,
        )
        for row in rows:
            review = Review(*row[-len(Review.__annotations__) :]) if row["r_number"] else None
            yield Line(row, self._models.judges(row["judges"]).get(MODEL) if row["judges"] else None, review)

    def export(self, search: Search, sort: str = "time", descending: bool = True) -> Iterator[tuple[Any, ...]]:
        """The rows of a table with `COLUMNS`, read as they are asked for."""
        limits.EXPORTED_ROWS.check(self.count(search), "The export")
        return (tuple(cell(line) for cell in _CELLS.values()) for line in self.find(search, sort, descending))

    def _where(self, search: Search) -> tuple[str, dict[str, Any]]:
        conditions = {
            "kind": "o.kind = :kind",
            "status": "d.status = :status",
            "since": "o.created >= :since",
            "until": "o.created <= :until || 'T24'",
            "batch": "o.batch = :batch",
            "input": "o.input = :input",
            "changed": "(+o.number > :occurrence OR +o.input IN (SELECT input FROM occurrences"
            " WHERE number > :occurrence"
            " UNION ALL SELECT id FROM changes WHERE number > :change AND subject = 'input'))",
        }
        tests = [sql for name, sql in conditions.items() if getattr(search, name)]
        tests += ["o.demo = :demo", "(o.decision IS NOT NULL OR o.erasure != '')"]
        values = vars(search) | {"since": _day(search.since), "until": _day(search.until)}
        values |= dict(zip(("change", "occurrence"), search.changed or (0, 0), strict=True))
        tests += ["o.number < :before"] * (search.before is not None)
        if search.review:
            tests.append(self._reviewed(search, values))
        for number, word in enumerate(words(search.text)):
            values[f"word{number}"] = word
            tests.append(self._holding(word, f":word{number}"))
        if search.latest:
            tests.append(f"d.number = (SELECT decision FROM latest WHERE question = d.question) AND {_LAST}")
        if search.once:
            tests.append(f"o.erasure = '' AND NOT EXISTS ({_OTHER} AND p.number < o.number) AND NOT {WITHDRAWN}")
        return " AND ".join(tests), values

    def _reviewed(self, search: Search, values: dict[str, Any]) -> str:
        wanted = search.review
        if wanted == "none":
            return f"NOT EXISTS (SELECT 1 FROM reviews r WHERE {_STANDING})"
        if wanted == "waiting":
            return f"o.decision IN ({_WAITING})" + f" AND {_LAST}" * (not search.once)
        rows = self._database.rows(
            f"SELECT d.number, d.id, d.verdict, {_REVIEW_FIELDS} FROM decisions d JOIN reviews r"
            f" ON {_STANDING} WHERE d.input IN (SELECT input FROM reviews)"
        )
        chosen = [row[0] for row in rows if Review(*row[3:]).overrules(*row[1:3]) == (wanted == "overridden")]
        values["reviewed"] = json.dumps(chosen)
        return "o.decision IN (SELECT value FROM json_each(:reviewed))"

    def _holding(self, word: str, parameter: str) -> str:
        """The reviews and the models are few, so they are searched first."""
        places = [f"instr(o.search, {parameter})"]
        if self._database.value("SELECT 1 FROM reviews WHERE instr(search, ?)", (word,)):
            reviewed = "SELECT seen.number FROM reviews r JOIN decisions seen USING (input, question)"
            places.append(f"o.decision IN ({reviewed} WHERE instr(r.search, {parameter}))")
        named = [
            str(number)
            for (number,) in self._database.rows("SELECT id FROM judges")
            if word in searchable(*(f"{one.title} v{one.version}" for one in self._models.judges(number).values()))
        ]
        if named:
            places.append(f"d.judges IN ({', '.join(named)})")
        return f"({' OR '.join(places)})"


def _narrow(clauses: str) -> str:
    """The least that can be read to answer this SQL. A decision's row is long, so it is read from an index."""
    straight = " NOT INDEXED" * ("o.search" in clauses)  # a search is quickest straight through the table
    joined = " LEFT JOIN decisions d INDEXED BY decisions_listed ON d.number = o.decision"
    return f"occurrences o{straight}" + joined * bool(re.search(r"\bd\.", clauses))


def _day(text: str) -> str:
    try:
        return text and date.fromisoformat(text).isoformat()
    except ValueError:
        raise GridwhyError(f"{text[:40]!r} is not a date. Write it as YYYY-MM-DD.") from None


_CELLS: dict[str, Callable[[Line], Any]] = {
    "decision_id": lambda line: line.row["id"],
    "time_utc": lambda line: line.row["created"],
    "kind": lambda line: TITLES[line.row["kind"]],
    "input": lambda line: line.row["name"],
    "simulated": lambda line: "yes" if line.row["simulated"] else "no",
    "verdict": lambda line: ERASED if line.row["erasure"] else line.row["verdict"],
    "status": lambda line: line.row["status"],
    "reasons": lambda line: " ".join(stored_json(line.row["reasons"] or "[]")),
    "explanation": lambda line: line.row["erasure"] or line.row["sentence"],
    "model": lambda line: line.model and line.model.name,
    "model_version": lambda line: line.model and line.model.version,
    "model_sha256": lambda line: line.model and line.model.hash,
    "input_sha256": lambda line: line.row["reading"],
    "review": lambda line: line.review_action,
    "reviewed_verdict": lambda line: line.review and line.review.verdict,
    "reviewer": lambda line: line.review and line.review.reviewer,
    "review_reason": lambda line: line.review and line.review.reason,
    "reviewed_utc": lambda line: line.review and line.review.created,
    "event_time": lambda line: line.row["happened"],
    "station": lambda line: line.row["station"],
    "probability": lambda line: line.row["probability"],
    "path": lambda line: line.row["path"],
    "row": lambda line: line.row["row"],
    "superseded": lambda line: "yes" if line.row["superseded"] else "no",
    "reviewer_known": lambda line: line.review and line.review.known,
}
COLUMNS = tuple(_CELLS)
