"""The decision record: every verdict on a user's data, and each time that it was given. Both are only added to."""

import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gridwhy import __version__
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.text import storable
from gridwhy.outcome import Outcome
from gridwhy.workspace.kinds import TITLES, kind_of
from gridwhy.workspace.kinds.base import MODEL, Case, Kind, Reading, Versions
from gridwhy.workspace.people import GRIDWHY, actor
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database, digest, now, stored_json
from gridwhy.workspace.store.models import Models, ModelVersion
from gridwhy.workspace.store.opened import Opened
from gridwhy.workspace.store.searching import searchable


@dataclass(frozen=True)
class Batch:
    """One import or scoring, which may be stored in several transactions."""

    demo: bool = False
    repeats: bool = True  # whether a decision that already stands counts as another occurrence
    id: str = field(default_factory=lambda: secrets.token_hex(6))


@dataclass(frozen=True)
class Entry:
    """An input as it came this time, ready to be recorded."""

    name: str
    reading: Reading
    outcome: Outcome | None  # None if it could not be judged
    path: str = ""  # its file, where that is not its name
    row: int | None = None  # its line in that file
    given: str = ""


@dataclass(frozen=True)
class Occurrence:
    number: int
    name: str
    path: str
    created: str


@dataclass(frozen=True)
class StoredDecision:
    id: str
    kind: str
    revision: int
    name: str  # the input's, when it was last judged so
    created: str
    input: str  # the input's identity
    question: str  # what all the decisions share that answer the same thing about it
    input_hash: str  # of the reading that was judged
    versions: Versions
    given: str
    engine: str
    outcome: Outcome
    successor: str | None  # the decision that has since answered its question
    erased: bool  # whether its input's samples are gone
    station: str  # empty where the input names none
    happened: str  # on the device's clock; likewise

    @property
    def model(self) -> ModelVersion | None:
        return self.versions.get(MODEL)


def question_of(identity: str, kind: str, topic: str) -> str:
    return digest(f"{identity} {kind} {topic}".encode())[:16]


def content_key(kind: str, revision: int, reading: Reading, versions: Versions, given: str, outcome: Outcome) -> str:
    """The verdict is part of it, so that an engine which decides otherwise is heard even at the same revision."""
    models = [(role, versions[role].fingerprint) for role in sorted(versions)]
    said = f"{outcome.verdict} {outcome.status} {bool(outcome.simulated)}"
    return digest(storable(f"{kind} {revision} {reading.fingerprint} {models} {given} {said}").encode())[:16]


def outcome_of(row: Any) -> Outcome:
    """From a row that has the decisions table's columns."""
    reasons, numbers = tuple(stored_json(row["reasons"])), stored_json(row["numbers"])
    verdict, sentence, simulated = row["verdict"], row["sentence"], bool(row["simulated"])
    return Outcome(verdict, sentence, reasons, numbers, simulated, row["advice"], row["heading"])


class Decisions:
    def __init__(self, database: Database, models: Models) -> None:
        self._database, self._models = database, models
        self.opened = Opened(database)

    def record(
        self, case: Case[Any, Any, Any], versions: Versions, outcome: Outcome | None = None, path: str = ""
    ) -> str:
        """Store one decision, and return its id."""
        kind = kind_of(case.kind)
        entry = Entry(case.name, kind.reading(case.input, case.judges), outcome or case.decision.outcome, path)
        return self.record_all(kind, [entry], versions, Batch())[0]

    def record_all(
        self, kind: Kind[Any, Any, Any], entries: Sequence[Entry], versions: Versions, batch: Batch
    ) -> list[str]:
        """Store an occurrence of each entry, in one transaction, and its decision if that is new.

        Returns the decisions' ids: empty for an entry without an outcome.
        """
        topic = kind.topic(self._models.load_all(versions))
        shared: dict[str, Any] = {"kind": kind.id, "revision": kind.revision, "engine": __version__, "batch": batch.id}
        rows = [shared | _row(kind, entry, versions, topic) for entry in entries]
        with self._database.transaction() as connection:
            stamp = {"judges": self._models.judges_id(versions), "created": now(), "demo": batch.demo}
            self._database.keep({entry.reading.hash: entry.reading.data for entry in entries})
            decided = [row for row in rows if row["key"]]
            self._keep_earlier_ids(decided)
            for row in rows:
                row |= stamp
                said = row.get("verdict", ""), row.get("heading", "")
                row["search"] = searchable(row["name"], row["path"], *said, row["id"], row["station"])
            connection.executemany(
                "INSERT INTO decisions VALUES (NULL, :id, :key, :kind, :revision, :input, :question, :status, :verdict,"
                " :probability, :simulated, :station, :happened, :created, :reading, :judges, :engine, :given,"
                " :sentence, :reasons, :numbers, :advice, :heading) ON CONFLICT (id) DO NOTHING",
                decided,
            )
            connection.executemany(
                "INSERT INTO occurrences VALUES (NULL, :batch, :demo, :kind, :created,"
                " (SELECT number FROM decisions WHERE id = :id), :input, :search, :name, :path, :row, '')",
                rows if batch.repeats else [row for row in decided if not self._stands(row["id"])],
            )
            connection.executemany(
                "INSERT OR REPLACE INTO latest SELECT question, number, NOT :demo AND iif("
                "EXISTS (SELECT 1 FROM reviews WHERE question = :question),"
                " EXISTS (SELECT 1 FROM lapsed WHERE decision = :id), status = 'review') FROM decisions WHERE id = :id",
                decided,
            )
            if rows and batch.repeats and actor() != GRIDWHY:
                more = f" and {len(rows) - 1:,} more" * (len(rows) > 1)
                about = f"decision {decided[0]['id']}" if len(rows) == len(decided) == 1 else ""
                trail.note(self._database, "Had input judged", entries[0].name + more, TITLES[kind.id], about=about)
        return [row["id"] for row in rows]

    def _stands(self, decision_id: str) -> bool:
        query = "SELECT 1 FROM decisions JOIN latest USING (question) WHERE id = ? AND decision = number"
        return bool(self._database.value(query, (decision_id,)))

    def _keep_earlier_ids(self, rows: Iterable[dict[str, Any]]) -> None:
        """A decision that was stored under an id of an earlier format goes on under that id."""
        if self._database.value("SELECT 1 FROM decisions WHERE key != id LIMIT 1"):
            for row in rows:
                earlier = "SELECT id FROM decisions WHERE key = :key AND key != id"
                row["id"] = self._database.value(earlier, row) or row["id"]

    def get(self, decision_id: str) -> StoredDecision:
        rows = self._database.rows(
            "SELECT d.*, nullif(newer.id, d.id) AS successor,"
            " (SELECT length(data) = 0 FROM blobs WHERE hash = d.reading) AS erased,"
            " (SELECT name FROM occurrences WHERE input = d.input AND decision = d.number ORDER BY number DESC) AS name"
            " FROM decisions d JOIN latest USING (question) JOIN decisions newer ON newer.number = latest.decision"
            " WHERE d.id = ?",
            (decision_id.strip().lower(),),
        )
        if not rows:
            raise GridwhyError(
                f"This workspace has no decision {decision_id[:40]!r}. Look for it in the log.", Code.MISSING
            )
        row = rows[0]
        as_stored = ("id", "kind", "revision", "name", "created", "input", "question", "given", "engine", "successor")
        return StoredDecision(
            **{name: row[name] for name in as_stored},
            station=row["station"],
            happened=row["happened"],
            input_hash=row["reading"],
            versions=self._models.judges(row["judges"]),
            outcome=outcome_of(row),
            erased=bool(row["erased"]),
        )

    def latest_on(self, identity: str) -> str | None:
        """The id of the last decision that was made on an input."""
        return self._database.value("SELECT id FROM decisions WHERE input = ? ORDER BY number DESC", (identity,))

    def occurrences(self, identity: str, decision_id: str | None = None) -> list[Occurrence]:
        """Each time that an input came in, oldest first; or only those that ended in this decision."""
        rows = self._database.rows(
            "SELECT min(number), name, path, created FROM occurrences WHERE input = :input AND erasure = ''"
            " AND (:id IS NULL OR decision = (SELECT number FROM decisions WHERE id = :id))"
            " GROUP BY batch, name, path, row ORDER BY 1",
            {"input": identity, "id": decision_id},
        )
        return [Occurrence(*row) for row in rows]

    def case(self, decision_id: str) -> Case[Any, Any, Any]:
        """A stored decision with its whole trace. Recent ones stay in memory."""
        stored = self.get(decision_id)
        return self.opened.kept(stored.input_hash, (stored.id, stored.name), lambda: self.run_again(stored))

    def run_again(self, stored: StoredDecision, versions: Versions | None = None) -> Case[Any, Any, Any]:
        """Decide the stored input afresh, by the stored models unless others are given."""
        kind = kind_of(stored.kind)
        value = self.opened.input(stored.input_hash, stored.name, kind.unpack)
        judges = self._models.load_all(stored.versions if versions is None else versions)
        return kind.case(stored.name, value, judges, stored.given)


def _row(kind: Kind[Any, Any, Any], entry: Entry, versions: Versions, topic: str) -> dict[str, Any]:
    reading, outcome = entry.reading, entry.outcome
    key = content_key(kind.id, kind.revision, reading, versions, entry.given, outcome) if outcome else ""
    row = {
        "id": key,
        "key": key,
        "input": reading.input,
        "reading": reading.hash,
        "name": storable(entry.name),
        "path": storable(entry.path or entry.name),
        "row": entry.row,
        "station": reading.station,
    }
    if outcome is None:
        return row
    return row | {
        "question": question_of(reading.input, kind.id, topic),
        "happened": reading.happened,
        "given": entry.given,
        "status": outcome.status,
        "verdict": outcome.verdict,
        "probability": kind.probability(outcome),
        "simulated": bool(outcome.simulated),
        "sentence": outcome.sentence,
        "advice": outcome.advice,
        "heading": outcome.heading,
        "reasons": json.dumps(outcome.reasons),
        "numbers": json.dumps(outcome.numbers, default=float),
    }
