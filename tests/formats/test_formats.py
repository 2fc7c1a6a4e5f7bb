"""What an earlier release stored opens, whole, in this one. The examples are all simulated."""

import tarfile
from pathlib import Path

import pytest

from gridwhy.files import bundles
from gridwhy.workspace import replay
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.store import database, log
from gridwhy_dashboard.report.document import render

EXAMPLES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=EXAMPLES, ids=lambda path: path.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return Workspace(tmp_path / "stored")


def test_the_present_format_has_its_example():
    assert f"workspace-{database.FORMAT}-models-{bundles.FORMAT}.tar.xz" in [path.name for path in EXAMPLES]


def test_a_stored_workspace_has_todays_tables(stored, tmp_path):
    schema = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    assert list(map(tuple, stored.database.rows(schema))) == list(
        map(tuple, Workspace(tmp_path / "new").database.rows(schema))
    )


def test_every_stored_decision_replays_and_reports(stored):
    decisions = [stored.decisions.get(row["id"]) for row in log.find(stored.database, log.Search())]
    assert [decision.kind for decision in decisions] == ["lines", "lines", "grid", "table", "table"]
    for decision in decisions:
        assert replay.replay(stored, decision) == []
        assert decision.input_hash in render(stored, decision.id)
    assert [review.reason for review in stored.decisions.reviews(decisions[0].id)] == ["Found on patrol"]
    assert [item.label for item in Inbox(stored).items()] == ["arcing"]


@pytest.mark.parametrize("kind", ["rules", "baseline", "lines"])
def test_a_model_file_opens(stored, tmp_path, kind):
    models = Workspace(tmp_path / "new").models
    opened = models.load(models.import_file(kind, stored.path / f"{kind}.gridwhy"))
    kept = stored.models.load(stored.models.versions(kind, kind)[0])
    assert bundles.pack(kind, opened) == bundles.pack(kind, kept)
