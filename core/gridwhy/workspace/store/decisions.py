"""The decision record: every verdict on a user's data, and its reviews. Both are only ever added to."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from gridwhy import __version__, limits
from gridwhy.errors import GridwhyError
from gridwhy.files.text import storable
from gridwhy.outcome import Outcome
from gridwhy.workspace.cases import Case, Kind, decide, pack_input, unpack_input
from gridwhy.workspace.store.database import Database, digest, now
from gridwhy.workspace.store.models import Models, ModelVersion


@dataclass(frozen=True)
class Entry:
    """A decision ready to be recorded; `data` is from `pack_input`."""

    name: str
    data: bytes
    outcome: Outcome


@dataclass(frozen=True)
class Review:
    action: Literal["accepted", "overridden"]
    verdict: str
    reviewer: str
    reason: str
    created: str


@dataclass(frozen=True)
class StoredDecision:
    id: str
    kind: Kind
    name: str
    created: str
    input_hash: str
    model: ModelVersion
    baseline: ModelVersion | None
    engine: str
    outcome: Outcome


class Decisions:
    def __init__(self, database: Database, models: Models) -> None:
        self._database, self._models = database, models
        self._cases = lru_cache(maxsize=4)(lambda decision_id: self.run_again(self.get(decision_id)))

    def record(
        self,
        kind: Kind,
        name: str,
        value: Any,
        outcome: Outcome,
        model: ModelVersion,
        baseline: ModelVersion | None = None,
    ) -> str:
        """Store one decision, and return its id. The same input and model always have the same id."""
        return self.record_all(kind, [Entry(name, pack_input(kind, value), outcome)], model, baseline)[0]

    def record_all(
        self, kind: Kind, entries: Iterable[Entry], model: ModelVersion, baseline: ModelVersion | None = None
    ) -> list[str]:
        """Store many decisions of one model, in one transaction."""
        judged_by = f"{model.hash} {baseline.hash if baseline else ''}"
        shared = (kind, now(), model.id, baseline.id if baseline else None, __version__)
        blobs, rows = {}, []
        for entry in entries:
            key, outcome = digest(entry.data), entry.outcome
            blobs[key] = entry.data
            decision_id = digest(f"{kind} {key} {judged_by}".encode())[:16]
            told = (
                outcome.verdict,
                outcome.sentence,
                json.dumps(outcome.reasons),
                json.dumps(outcome.numbers, default=float),
            )
            rows.append(
                (decision_id, storable(entry.name), key, outcome.status, bool(outcome.simulated), *told, *shared)
            )
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())
            connection.executemany(
                "INSERT INTO decisions (id, name, input, status, simulated, verdict, sentence, reasons, numbers, kind,"
                f" created, model, baseline, engine) VALUES ({', '.join('?' * 14)}) ON CONFLICT (id) DO NOTHING",
                rows,
            )
        return [row[0] for row in rows]

    def get(self, decision_id: str) -> StoredDecision:
        rows = self._database.rows("SELECT * FROM decisions WHERE id = ?", (decision_id.strip().lower(),))
        if not rows:
            raise GridwhyError(f"This workspace has no decision {decision_id[:40]!r}. Look for it in the log.")
        row = rows[0]
        reasons, numbers = tuple(json.loads(row["reasons"])), json.loads(row["numbers"])
        return StoredDecision(
            id=row["id"],
            kind=row["kind"],
            name=row["name"],
            created=row["created"],
            input_hash=row["input"],
            model=self._models.get(row["model"]),
            baseline=self._models.get(row["baseline"]) if row["baseline"] else None,
            engine=row["engine"],
            outcome=Outcome(row["verdict"], row["sentence"], reasons, numbers, bool(row["simulated"])),
        )

    def case(self, decision_id: str) -> Case:
        """A stored decision with its whole trace. Recent ones stay in memory."""
        return self._cases(decision_id)

    def run_again(
        self, stored: StoredDecision, model: ModelVersion | None = None, baseline: ModelVersion | None = None
    ) -> Case:
        """Decide the stored input afresh, by the stored model unless another is given."""
        value = unpack_input(stored.kind, self._database.fetch(stored.input_hash), stored.name)
        baseline = baseline or stored.baseline
        judge = self._models.load(model or stored.model)
        return decide(stored.kind, stored.name, value, judge, self._models.load(baseline) if baseline else None)

    def review(self, decision_id: str, reviewer: str, reason: str = "", override: str | None = None) -> None:
        """Accept the verdict, or override it with another. Saying the same thing twice in a row adds nothing."""
        stored, reviewer, reason = self.get(decision_id), reviewer.strip(), reason.strip()
        verdict = stored.outcome.verdict if override is None else override.strip()
        limits.TEXT.check(max(map(len, (reviewer, reason, verdict))), "The review")
        if not reviewer:
            raise GridwhyError("A review needs your name.")
        if override is not None and not (verdict and reason):
            raise GridwhyError("An override needs the right verdict and a reason.")
        said = ("accepted" if override is None else "overridden", verdict, reviewer, reason)
        with self._database.transaction() as connection:
            if said not in [(r.action, r.verdict, r.reviewer, r.reason) for r in self.reviews(stored.id)[-1:]]:
                connection.execute("INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?)", (stored.id, *said, now()))

    def reviews(self, decision_id: str) -> list[Review]:
        """Oldest first."""
        query = "SELECT action, verdict, reviewer, reason, created FROM reviews WHERE decision = ? ORDER BY number"
        return [Review(*row) for row in self._database.rows(query, (decision_id,))]
