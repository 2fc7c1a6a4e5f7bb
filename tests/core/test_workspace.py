import io
import logging
import os
import pickle
import sqlite3
from contextlib import closing
from dataclasses import replace

import diskcache
import pytest

from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.outcome import Outcome
from gridwhy.workspace import replay
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs import logs
from gridwhy.workspace.kinds.table import KIND
from gridwhy.workspace.store import log
from gridwhy.workspace.store.decisions import Batch, Entry


def record_row(workspace, row=(12.0, 1.0), name="row 1", outcome=None):
    version = workspace.models.in_use("locator")
    case = KIND.case(name, row, {"model": workspace.models.load(version)})
    return workspace.decisions.record(case, {"model": version}, outcome)


def edited(workspace, threshold):
    return replace(workspace.models.load(workspace.models.in_use("locator")), threshold=threshold)


def test_the_folder_its_backups_and_its_logs_are_private(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logs, "_MOST_BYTES", 100)
    mask = os.umask(0)
    try:
        opened = Workspace(tmp_path / "new")
        logs.keep_logs(opened.path)
        for _ in range(3):
            logging.getLogger("gridwhy").error("One line, and long enough for the log to be renamed after it.")
        opened.close()
        Workspace.back_up(tmp_path / "copy.db", opened.path)
        kept = Workspace.restore(tmp_path / "copy.db", opened.path)
        opened.remembered.put("in use", "so that its -wal file is there")
    finally:
        os.umask(mask)
    written = [*opened.path.iterdir(), *(opened.path / "logs").iterdir()]
    assert {"workspace.db-wal", "gridwhy.log.1", "errors.log"} <= {path.name for path in written}
    assert not [path for path in (opened.path, tmp_path / "copy.db", kept, *written) if path.stat().st_mode & 0o077]


def test_a_newer_or_damaged_workspace_is_refused_and_left_alone(tmp_path):
    path = Workspace(tmp_path / "newer").database.path
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(GridwhyError, match="newer gridwhy"):
        Workspace(path.parent)
    (tmp_path / "workspace.db").write_bytes(b"not a database" * 100)
    with pytest.raises(GridwhyError, match="not a database"):
        Workspace(tmp_path)
    assert (tmp_path / "workspace.db").read_bytes() == b"not a database" * 100


def test_the_same_input_and_model_make_one_decision_each_time_listed(workspace):
    before = workspace.log.count(log.Search())
    assert record_row(workspace) == record_row(workspace, name="a renamed copy") != record_row(workspace, (1.0, 1.0))
    assert workspace.log.count(log.Search()) == before + 3


def test_a_decision_replays_as_identical_after_a_retrain_and_a_restart(workspace):
    decision_id, first = record_row(workspace), workspace.models.in_use("locator")
    workspace.models.approve("locator", workspace.models.save("rules", first.name, edited(workspace, 0.9)))
    reopened = Workspace(workspace.path)
    stored = reopened.decisions.get(decision_id)
    assert stored.model == first
    assert replay.replay(reopened, stored).differences == []
    assert replay.today(reopened, stored).versions["model"].version == first.version + 1


def test_a_replay_says_what_differs(workspace):
    true = workspace.models.load(workspace.models.in_use("locator")).explain((12.0, 1.0)).outcome
    wrong = replace(true, verdict="other", numbers=true.numbers | {"score": -1.0})
    found = replay.replay(workspace, workspace.decisions.get(record_row(workspace, outcome=wrong))).differences
    assert [difference.split(":")[0] for difference in found] == ["verdict", "score"]


def test_an_altered_input_is_noticed(workspace):
    stored = workspace.decisions.get(record_row(workspace))
    workspace.database.rows("UPDATE blobs SET data = ? WHERE hash = ?", (b"[0, 0]", stored.input_hash))
    with pytest.raises(GridwhyError, match="altered"):
        replay.replay(workspace, stored)


def test_reviews_are_only_ever_added_to(workspace):
    reviews, stored = workspace.reviews, workspace.decisions.get(record_row(workspace))
    for reviewer, reason, override in (("", "", None), ("Night shift", "", "healthy"), ("Night shift", "why", "")):
        with pytest.raises(GridwhyError, match="needs"):
            reviews.add(stored, reviewer, reason, override)
    for _ in range(12):
        reviews.add(stored, "Night shift")
    reviews.add(stored, "Day shift", "Meter test", "healthy")
    assert [review.action for review in reviews.of(stored)] == ["accepted", "overridden"]
    for change in ("DELETE FROM reviews", "UPDATE decisions SET verdict = ''", "UPDATE models SET note = ''"):
        with pytest.raises(sqlite3.IntegrityError, match="only ever added"):
            workspace.database.rows(change)


def test_two_editors_do_not_overwrite_each_other(workspace):
    start = workspace.models.in_use("locator")
    first = workspace.models.save("rules", start.name, edited(workspace, 0.6), based_on=start.id)
    with pytest.raises(ConflictError, match="while you were editing"):
        Workspace(workspace.path).models.save("rules", start.name, edited(workspace, 0.7), based_on=start.id)
    assert workspace.models.versions("rules", start.name) == [first, start]


def test_a_full_disk_changes_nothing_and_a_retry_works(workspace):
    database, version = workspace.database, workspace.models.in_use("locator")
    entries = [
        Entry(
            f"row {n}", KIND.reading([n, 0], workspace.models.load_all({"model": version})), Outcome("ok", "", (), {})
        )
        for n in range(3000)
    ]
    before = workspace.log.count(log.Search())
    database.rows(f"PRAGMA max_page_count = {database.rows('PRAGMA page_count')[0][0] + 5}")
    with pytest.raises(GridwhyError, match=r"full\). Nothing is half saved"):
        workspace.decisions.record_all(KIND, entries, {"model": version}, Batch())
    assert workspace.log.count(log.Search()) == before
    database.rows("PRAGMA max_page_count = 1000000")
    workspace.decisions.record_all(KIND, entries, {"model": version}, Batch())
    assert workspace.log.count(log.Search()) == before + 3000


def test_the_log_is_searched_filtered_and_exported(workspace):
    first, second = record_row(workspace, name="=bay 100%"), record_row(workspace, (1.0, 1.0), "bay 1000")
    workspace.reviews.add(workspace.decisions.get(second), "Day shift")
    workspace.reviews.add(workspace.decisions.get(second), "Day shift", "Meter test", "odd")

    def found(**search):
        return [line.row["id"] for line in workspace.log.find(log.Search(kind="table", **search))]

    assert found() == found(since="2020-01-01", until=workspace.decisions.get(second).created[:10]) == [second, first]
    assert found(text="100%") == found(review="none") == [first]
    assert found(text="METER") == found(review="overridden") == [second]
    assert found(review="accepted") == found(until="2020-01-01") == found(text="' OR 1 --") == []
    header, lines = log.COLUMNS, workspace.log.export(log.Search(kind="table"))
    rows = [(line[header.index("input")], line[header.index("reviewed_verdict")]) for line in lines]
    assert rows == [("bay 1000", "odd"), ("=bay 100%", None)]


def test_the_cache_never_unpickles(tmp_path, monkeypatch):
    cache = Workspace(tmp_path).cache
    cache.put("json", {"a": [1]})
    cache.put("large", b"x" * 100_000)
    with diskcache.Cache(str(cache.folder)) as plain:
        plain["pickled"] = {"a": 1}
    monkeypatch.setattr(pickle, "load", lambda *_: pytest.fail("unpickled"))
    assert [cache.get(key) for key in ("json", "large", "pickled")] == [{"a": [1]}, b"x" * 100_000, None]


def test_uploads_stay_in_their_folder(tmp_path):
    uploads = Workspace(tmp_path / "w").uploads
    names = ["../../../../up.csv", "/etc/root.csv", "C:\\data\\win.csv", "bay/a.cfg"]
    token = uploads.receive([(name, io.BytesIO(b"1")) for name in names])
    kept = [path.relative_to(uploads.folder(token)).as_posix() for path in uploads.files(token)]
    assert kept == ["C_/data/win.csv", "bay/a.cfg", "etc/root.csv", "up.csv"]
    for forged in ("..", "/etc", f"{token}/.."):
        with pytest.raises(GridwhyError, match="no longer here"):
            uploads.files(forged)
