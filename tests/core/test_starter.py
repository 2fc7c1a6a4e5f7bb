"""The ready-made demo is what today's engine makes. If not, run `python -m gridwhy.workspace.starter`."""

import pytest

from gridwhy.workspace import demo, starter
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Inbox


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sql FROM sqlite_master ORDER BY name",
        "SELECT kind, revision, engine, status, verdict, sentence, advice, reasons FROM decisions ORDER BY number",
        "SELECT station, feeder, verdict, size, severity FROM events ORDER BY moment, size, station",
        "SELECT kind, name, note, simulated FROM models ORDER BY id",
        "SELECT key FROM remembered ORDER BY key",
    ],
)
def test_the_starter_is_what_the_engine_makes(query, both):
    shipped, made = ([tuple(row) for row in workspace.database.rows(query)] for workspace in both)
    assert shipped == made
    assert shipped


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("shipped"), with_demo=True), starter.build(tmp_path_factory.mktemp("made"))


def test_the_overview_waits_for_nothing_in_a_new_workspace(both):
    assert not demo.missing(both[0], (demo.EVENTS, demo.RUN, "baseline", "locator"))
    assert not Inbox(both[0]).outdated()


def test_no_two_workspaces_share_a_secret(tmp_path):
    one, other = (Workspace(tmp_path / name, with_demo=True).accounts for name in "ab")
    assert one.cookie_key() == one.cookie_key() != other.cookie_key()


def test_a_workspace_that_is_there_is_not_replaced(tmp_path):
    Workspace(tmp_path).remembered.put("mine", "kept")
    assert Workspace(tmp_path, with_demo=True).remembered.get("mine") == "kept"
