"""Searching and exporting the decision record."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import date
from typing import Any

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files.export import Form, table_bytes
from gridwhy.workspace.cases import KIND_NAMES
from gridwhy.workspace.store.database import Database, containing

SORTS = {"time": "d.number", "name": "d.name", "kind": "d.kind", "verdict": "d.verdict", "status": "d.status"}
_LATEST_REVIEWS = "SELECT decision, action, max(number) FROM reviews GROUP BY decision"
_ROWS = """
    SELECT d.*, m.name AS model_name, m.version, m.hash AS model_hash,
           r.action, r.verdict AS reviewed_verdict, r.reviewer, r.reason, r.created AS reviewed
    FROM decisions d JOIN models m ON m.id = d.model
    LEFT JOIN reviews r ON r.number = (SELECT max(number) FROM reviews WHERE decision = d.id)
"""


@dataclass(frozen=True)
class Search:
    """What is left empty doesn't narrow the search."""

    text: str = ""  # in the name, the verdict, the id, or a review
    kind: str = ""
    status: str = ""
    review: str = ""  # "none", "accepted" or "overridden"
    since: str = ""  # YYYY-MM-DD, in UTC
    until: str = ""

    def where(self) -> tuple[str, dict[str, str]]:
        conditions = {
            "kind": "d.kind = :kind",
            "status": "d.status = :status",
            "since": "d.created >= :since",
            "until": "d.created <= :until || 'T24'",
            "review": "d.id NOT IN (SELECT decision FROM reviews)"
            if self.review == "none"
            else f"d.id IN (SELECT decision FROM ({_LATEST_REVIEWS}) WHERE action = :review)",
            "text": "(d.name || ' ' || d.verdict || ' ' || d.id LIKE :text ESCAPE '!' OR d.id IN (SELECT decision FROM"
            " reviews WHERE reviewer || ' ' || verdict || ' ' || reason LIKE :text ESCAPE '!'))",
        }
        values = vars(self) | {"text": containing(self.text), "since": _day(self.since), "until": _day(self.until)}
        return " AND ".join(["1", *(sql for name, sql in conditions.items() if getattr(self, name))]), values


def _day(text: str) -> str:
    try:
        return text and date.fromisoformat(text).isoformat()
    except ValueError:
        raise GridwhyError(f"{text[:40]!r} is not a date. Write it as YYYY-MM-DD.") from None


def count(database: Database, search: Search) -> int:
    where, values = search.where()
    return database.rows(f"SELECT count(*) FROM decisions d WHERE {where}", values)[0][0]


def find(
    database: Database, search: Search, sort: str = "time", descending: bool = True, start: int = 0, size: int = -1
) -> list[sqlite3.Row]:
    """Matching decisions, each with its model and its latest review."""
    where, values = search.where()
    direction = "DESC" if descending else "ASC"
    order = f"ORDER BY {SORTS[sort]} {direction}, d.number {direction}"
    chosen = f"SELECT d.number FROM decisions d WHERE {where} {order} LIMIT {size:d} OFFSET {start:d}"
    return database.rows(f"{_ROWS} WHERE d.number IN ({chosen}) {order}", values)


def export(database: Database, search: Search, form: Form) -> bytes:
    limits.EXPORTED_ROWS.check(count(database, search), "The export")
    rows = find(database, search)

    def column(name: str) -> list[Any]:
        return [row[name] for row in rows]

    columns = {
        "decision_id": column("id"),
        "time_utc": column("created"),
        "kind": [KIND_NAMES[kind] for kind in column("kind")],
        "input": column("name"),
        "simulated": ["yes" if simulated else "no" for simulated in column("simulated")],
        "verdict": column("verdict"),
        "status": column("status"),
        "reasons": [" ".join(json.loads(reasons)) for reasons in column("reasons")],
        "explanation": column("sentence"),
        "model": column("model_name"),
        "model_version": column("version"),
        "model_sha256": column("model_hash"),
        "input_sha256": column("input"),
        "review": column("action"),
        "reviewed_verdict": column("reviewed_verdict"),
        "reviewer": column("reviewer"),
        "review_reason": column("reason"),
        "reviewed_utc": column("reviewed"),
    }
    return table_bytes(columns, form)
