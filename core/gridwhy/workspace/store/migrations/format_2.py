"""Format 2 hangs reviews and labels on the input, and tells occurrences from decisions."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.outcome import Outcome
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.base import MODEL, Judges, Reading
from gridwhy.workspace.store.database import Database, now, stored_json
from gridwhy.workspace.store.decisions import content_key, question_of
from gridwhy.workspace.store.models import Models, ModelVersion
from gridwhy.workspace.store.searching import searchable

_DEMO_RECORDS = 24


def carry_over(database: Database) -> None:
    """An input or a model that is damaged keeps its rows, under its hash: replay says what is wrong with it."""
    models = Models(database)
    for row in database.rows("SELECT id FROM models"):
        version = models.get(row["id"])
        fingerprint = version.hash
        with suppress(GridwhyError):
            fingerprint = bundles.fingerprint(models.load(version))
        database.rows("UPDATE models SET fingerprint = ? WHERE id = ?", (fingerprint, version.id))
    _decisions(database, models, _record_readings(database))
    _reviews(database)
    _records(database)
    for table in ("records_1", "reviews_1", "decisions_1"):
        database.rows(f"DROP TABLE {table}")


def _record_readings(database: Database) -> dict[str, Reading]:
    """By their hashes. Some are in no other table, their records having left the inbox without a verdict."""
    found = {}
    for (key,) in database.rows(
        "SELECT hash FROM blobs EXCEPT SELECT hash FROM models"
        " EXCEPT SELECT input FROM decisions_1 WHERE kind != 'lines'"
    ):
        known = database.value("SELECT id FROM records_1 WHERE input = ?", (key,))
        found[key] = _reading(database, "lines", key, dict, known)
        database.rows("INSERT INTO readings VALUES (?, ?)", (found[key].input, key))
    return found


def _reading(database: Database, kind_id: str, key: str, judges: Callable[[], Judges], known: str | None) -> Reading:
    kind = kind_of(kind_id)
    try:
        read = kind.reading(kind.unpack(database.fetch(key), ""), judges())
    except GridwhyError:
        return Reading(known or key[:16], key, b"")
    return Reading(read.input, read.fingerprint, b"", read.station, read.happened)


def _decisions(database: Database, models: Models, records: dict[str, Reading]) -> None:
    demo_model = models.in_use("demo lines")
    first = "SELECT id FROM decisions_1 WHERE model = ? AND simulated ORDER BY number LIMIT ?"
    demo = {row[0] for row in database.rows(first, (demo_model and demo_model.id, _DEMO_RECORDS))}
    paths = {row["id"]: row for row in database.rows("SELECT id, path, demo FROM records_1")}

    @cache
    def judged_by(kind: str, model: int, baseline: int | None) -> tuple[int, dict[str, ModelVersion], str]:
        versions = {MODEL: models.get(model)} | ({"baseline": models.get(baseline)} if baseline else {})
        topic = versions[MODEL].hash
        with suppress(GridwhyError):
            topic = kind_of(kind).topic(models.load_all(versions))
        return models.judges_id(versions), versions, topic

    for old in database.each("SELECT * FROM decisions_1 ORDER BY number"):
        judges, versions, topic = judged_by(old["kind"], old["model"], old["baseline"])
        reading = records.get(old["input"]) or _reading(
            database, old["kind"], old["input"], partial(models.load_all, versions), None
        )
        record = paths.get(reading.input)
        path = record["path"] if record and record["path"].rpartition("/")[2] == old["name"] else old["name"]
        _decision(
            database, old, reading, judges, versions, topic, path, record["demo"] if record else old["id"] in demo
        )


def _decision(
    database: Database,
    old: sqlite3.Row,
    reading: Reading,
    judges: int,
    versions: dict[str, ModelVersion],
    topic: str,
    path: str,
    demo: bool,
) -> None:
    outcome = Outcome(old["verdict"], "", stored_json(old["reasons"]), stored_json(old["numbers"]), old["simulated"])
    file, _, line = old["name"].rpartition(", line ")
    placed = old["kind"] == "table" and line.isdecimal()
    values = dict(old) | {
        "key": content_key(old["kind"], 1, reading, versions, "", outcome),
        "identity": reading.input,
        "question": question_of(reading.input, old["kind"], topic),
        "probability": kind_of(old["kind"]).probability(outcome),
        "station": reading.station,
        "happened": reading.happened,
        "judges": judges,
        "demo": demo,
        "path": file if placed else path,
        "row": int(line) if placed else None,
        "search": searchable(old["name"], path, old["verdict"], old["id"], reading.station),
    }
    for statement in (
        "INSERT INTO decisions VALUES (:number, :id, :key, :kind, 1, :identity, :question, :status, :verdict,"
        " :probability, :simulated, :station, :happened, :created, :input, :judges, :engine, '', :sentence, :reasons,"
        " :numbers, '', iif(:verdict IN ('no verdict', 'no alarm, but in doubt'), :verdict, ''))",
        "INSERT INTO occurrences VALUES (:number, '', :demo, :kind, :created, :number, :identity, :search, :name,"
        " :path, :row, '')",
        "INSERT OR REPLACE INTO latest VALUES (:question, :number, :status = 'review' AND NOT :demo)",
    ):
        database.rows(statement, values)


def _reviews(database: Database) -> None:
    for old in database.rows("SELECT * FROM reviews_1 ORDER BY number"):
        database.rows(
            "INSERT INTO reviews SELECT :number, input, question, id, :action, :verdict, :reviewer, :reason, :created,"
            " :search, 'unverified' FROM decisions WHERE id = :decision",
            dict(old) | {"search": searchable(old["reviewer"], old["verdict"], old["reason"])},
        )


def _records(database: Database) -> None:
    """Format 1 kept one label, and not who gave it. It stands as it was left, also against a review."""
    from gridwhy.lines.labels import same_spelling

    records = database.rows("SELECT * FROM records_1 ORDER BY number")
    reviews = database.rows(
        "SELECT r.* FROM reviews r JOIN decisions d ON d.id = r.decision WHERE kind = 'lines' ORDER BY r.number"
    )
    spelt = same_spelling([*(old["label"] for old in records), *(review["verdict"] for review in reviews)])
    reviewed = {review["input"]: label for review, label in zip(reviews, spelt[len(records) :], strict=True)}
    label = "INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?)"
    for review, said in zip(reviews, spelt[len(records) :], strict=True):
        database.rows(label, (review["input"], "label", said, "review", review["reviewer"], review["created"]))
    for old, said in zip(records, spelt, strict=False):
        database.rows(
            "INSERT INTO records (number, id, path, device, started, simulated, demo, reading, decision, verdict,"
            " probability, reason, search, classifier) VALUES (:number, :id, :path, :device, :started, :simulated,"
            " :demo, :input, :decision, :verdict, :probability, :reason, :search, coalesce((SELECT fingerprint"
            " FROM models JOIN decisions_1 d ON model = models.id WHERE d.id = :decision), ''))",
            dict(old) | {"search": searchable(old["path"], old["reason"])},
        )
        for field, value, before in (("label", said, reviewed.get(old["id"], "")), ("event", old["event"], "")):
            if value != before:
                database.rows(label, (old["id"], field, value, "file" if old["demo"] else "earlier", "", now()))
    database.rows(  # a record's verdict could go back to an earlier decision's
        "INSERT OR REPLACE INTO latest SELECT question, d.number, status = 'review' AND NOT demo"
        " FROM records r JOIN decisions d ON d.id = r.decision"
    )
    database.rows("UPDATE latest SET waiting = 0 WHERE question IN (SELECT question FROM reviews)")
