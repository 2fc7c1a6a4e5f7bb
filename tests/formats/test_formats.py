"""What an earlier release stored opens, whole, in this one. The examples are all simulated."""

import json
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from calling import Caller, in_process
from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.workspace import replay
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.examining import Packed
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.records import record_reading
from gridwhy.workspace.store import migrations
from gridwhy.workspace.store.log import Search
from gridwhy_dashboard.report.document import render

HERE = Path(__file__).parent
EXAMPLES = sorted(HERE.glob("*.tar.xz"))


def unpacked(example, folder):
    with tarfile.open(example) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(params=EXAMPLES, ids=lambda path: path.name)
def stored(request, tmp_path):
    return Workspace(unpacked(request.param, tmp_path / "stored"))


def test_the_present_format_has_its_example():
    assert f"workspace-{migrations.FORMAT}-models-{bundles.FORMAT}.tar.xz" in [path.name for path in EXAMPLES]


def test_a_stored_workspace_has_todays_tables(stored, tmp_path):
    schema = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    assert list(map(tuple, stored.database.rows(schema))) == list(
        map(tuple, Workspace(tmp_path / "new").database.rows(schema))
    )


def test_every_stored_decision_replays_and_reports(stored):
    decisions = [stored.decisions.get(line.row["id"]) for line in stored.log.find(Search())]
    assert {decision.kind for decision in decisions} >= {"lines", "grid", "table"}
    for decision in decisions:
        again = replay.replay(stored, decision)
        assert not again.differences or again.later_engine
        assert decision.input_hash in render(stored, decision.id)
    assert [review.reason for review in stored.reviews.of(decisions[0])] == ["Found on patrol"]
    assert [item.label for item in Inbox(stored).items()] == ["arcing"]


@pytest.mark.parametrize("kind", ["rules", "baseline", "lines"])
def test_a_model_file_opens_as_the_version_that_is_stored(stored, kind):
    versions = stored.models.versions(kind)
    assert stored.models.import_file(kind, stored.path / f"{kind}.gridwhy") == stored.models.versions(kind, kind)[0]
    assert stored.models.versions(kind) == versions


@pytest.fixture
def format_1(tmp_path):
    """The folder, with reviews of all three kinds added as 0.1.0 added them; and its decisions and reviews."""
    folder = unpacked(HERE / "workspace-1-models-1.tar.xz", tmp_path / "old")
    with closing(sqlite3.connect(folder / "workspace.db")) as database, database:
        database.row_factory = sqlite3.Row
        decisions = [dict(row) for row in database.execute("SELECT * FROM decisions ORDER BY number")]
        for decision in decisions[:-1]:
            said = ("accepted", decision["verdict"]) if decision["number"] == 1 else ("overridden", "Arcing")
            database.execute(
                "INSERT INTO reviews VALUES (NULL, ?, ?, ?, 'Müller', ?, '2026-03-01T10:00:00Z')",
                (decision["id"], *said, f"Checked {decision['kind']}"),
            )
        database.execute("UPDATE records SET event = 'Storm'")
        reviews = [dict(row) for row in database.execute("SELECT * FROM reviews ORDER BY number")]
    return folder, decisions, reviews


def assert_whole(workspace, decisions, reviews):
    tab = Caller(in_process(workspace))
    for old in decisions:
        kept = workspace.decisions.get(old["id"])
        outcome = kept.outcome
        assert (kept.name, kept.created, kept.input_hash, kept.model.id) == (
            *(old["name"], old["created"], old["input"], old["model"]),
        )
        assert (outcome.verdict, outcome.status, outcome.sentence) == (old["verdict"], old["status"], old["sentence"])
        assert (list(outcome.reasons), outcome.numbers) == (json.loads(old["reasons"]), json.loads(old["numbers"]))
        own = [{name: vars(review)[name] for name in reviews[0]} for review in workspace.reviews.of(kept)]
        assert all(review in own for review in reviews if review["decision"] == old["id"])
        page = tab.open(f"/decisions/{old['id']}?replay=1")
        assert not page.errors
        assert json.dumps(old["sentence"])[1:-1] in json.dumps(page.drawn)
    assert workspace.log.count(Search(text="MULLER checked")) == len(decisions)


def test_a_format_1_workspace_opens_whole_and_is_backed_up_first(format_1):
    folder, decisions, reviews = format_1
    workspace = Workspace(folder)
    assert_whole(workspace, decisions, reviews)
    assert {decision["kind"] for decision in decisions} == {"table", "grid", "lines"}
    (item,) = Inbox(workspace).items()
    assert (item.state, item.label.lower(), item.event, item.decision) == (
        "reviewed",
        "arcing",
        "Storm",
        decisions[-1]["id"],
    )
    (backup,) = (folder / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        assert database.execute("SELECT count(*) FROM reviews").fetchone() == (len(reviews),)


def test_old_inputs_judged_again_keep_their_reviews_and_unrevised_kinds_their_ids(format_1):
    folder, decisions, _ = format_1
    workspace = Workspace(folder)
    for old in decisions:
        kept = workspace.decisions.get(old["id"])
        again = workspace.decisions.get(workspace.decisions.record(workspace.decisions.run_again(kept), kept.versions))
        assert (again.id == kept.id) == (kind_of(kept.kind).revision == 1)
        assert workspace.reviews.of(again) == workspace.reviews.of(kept) != []
    inbox = Inbox(workspace)
    assert inbox.outdated() == [inbox.items()[0].id]
    Intake(workspace).again(inbox.items())
    assert (inbox.outdated(), inbox.items()[0].reviewed) == ([], True)


@pytest.mark.parametrize("step", ["_decisions", "_records"])
def test_a_kill_in_the_middle_of_a_migration_loses_nothing(format_1, step):
    folder, decisions, reviews = format_1
    script = (
        "import os, sys; from gridwhy.workspace.store.migrations import format_2 as step;"
        f"whole = step.{step}; step.{step} = lambda *given: (whole(*given), os._exit(9));"
        "from gridwhy.workspace.folder import Workspace; Workspace(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, folder], check=False).returncode == 9
    with closing(sqlite3.connect(folder / "workspace.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    assert_whole(Workspace(folder), decisions, reviews)


def test_a_damaged_input_or_model_does_not_stop_the_rest(format_1):
    folder, decisions, _ = format_1
    with closing(sqlite3.connect(folder / "workspace.db")) as database, database:
        database.execute("UPDATE blobs SET data = 'x' WHERE hash = ?", (decisions[-1]["input"],))
        database.execute("UPDATE blobs SET data = 'x' WHERE hash = (SELECT hash FROM models WHERE id = 1)")
    workspace = Workspace(folder)
    tab = Caller(in_process(workspace))
    for old in (decisions[0], decisions[-1]):
        text = tab.open(f"/decisions/{old['id']}").text
        assert "missing or altered" in text
        assert "Checked" in text


def test_a_record_whose_station_is_now_read_otherwise_keeps_its_review_and_its_mapping(format_1):
    workspace = Workspace(format_1[0])
    inbox = Inbox(workspace)
    (old,) = inbox.items()
    inbox.devices.confirm(old.device, {"I0": 0})
    reread = replace(inbox.recording(old), station="Терминал 69")
    for _ in range(2):
        Intake(workspace).run([Packed(old.path, record_reading(reread).data)], 1)
        Intake(workspace).again(inbox.items())
        (item,) = inbox.items()
        assert (item.id, item.reviewed, item.label) == (old.id, True, old.label)
        assert (inbox.recording(item).station, inbox.recording(item).roles) == ("Терминал 69", {"I0": 0})


@pytest.mark.parametrize("label", ["tree", ""])
def test_a_label_that_was_changed_after_a_review_stays_as_it_was_left(format_1, label):
    with closing(sqlite3.connect(format_1[0] / "workspace.db")) as database, database:
        database.execute("UPDATE records SET label = ?", (label,))
    workspace = Workspace(format_1[0])
    inbox = Inbox(workspace)
    (item,) = inbox.items()
    assert (item.label, inbox.disputed(), inbox.trainable()) == (label, [item] * bool(label), {})
    workspace.reviews.add(workspace.decisions.get(item.decision), "Ana", "Settled", "tree")
    assert (inbox.disputed(), inbox.trainable()) == ([], {"tree": 1})


def test_a_workspace_is_not_upgraded_under_the_release_that_is_serving_it(format_1):
    with closing(sqlite3.connect(format_1[0] / "workspace.db")) as serving:
        serving.execute("PRAGMA journal_mode = WAL")
        serving.execute("SELECT count(*) FROM reviews").fetchall()
        with pytest.raises(GridwhyError, match="An earlier gridwhy is using"):
            Workspace(format_1[0])
        assert serving.execute("PRAGMA user_version").fetchone() == (1,)
