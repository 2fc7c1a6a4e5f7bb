"""The real server with a watched folder and a webhook; and imports large enough to be shared among processes."""

import json
import logging
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from calling import Caller, in_process
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox import batch
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.jobs import logs
from gridwhy.workspace.notices.destinations import Destinations
from gridwhy.workspace.watching import watcher
from gridwhy.workspace.watching.folders import Folders
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from listening import Webhook, grouped, put, put_many, until
from utility import Crowd, Utility


@pytest.fixture
def hook():
    with Webhook() as listening:
        yield listening


def test_records_are_read_and_told_once_through_kills_while_people_work(tmp_path, copy_demo, hook):
    put_many(tmp_path / "many", 150)
    with Utility(copy_demo(tmp_path / "served"), tmp_path / "share", hook, people=3) as utility:
        utility.copy_slowly(tmp_path, "Slowgate", -9000, pause=0.3)
        (told,) = hook.taken
        assert f"{utility.server.url}/lines?record=" in told["message"]
        health, body = utility.request("GET", "/health")
        assert (health.status, json.loads(body)["status"]) == (200, "ok")

        (watching,) = [
            one for one in psutil.Process(utility.server.process.pid).children() if "watching" in one.cmdline()[3]
        ]
        watching.kill()  # and the server starts another
        with Crowd(utility, pause=1) as crowd:
            utility.drop(tmp_path / "many")
        assert crowd.times and not crowd.errors
    undisturbed = utility.undisturbed(tmp_path / "undisturbed")
    assert grouped(utility.workspace) == grouped(undisturbed)
    assert utility.count("records WHERE NOT demo") == 151
    assert utility.imported_twice() == 0
    assert utility.count("outbox WHERE page != 'lines'") == utility.count(
        "events WHERE NOT demo AND id NOT LIKE 'run-%'"
    )
    first_times = [one["message"] for one in hook.taken if "may have had it before" not in one["message"]]
    assert len(set(first_times)) == len(first_times)

    logged = (utility.workspace.path / "logs" / "gridwhy.log").read_text(encoding="utf-8")
    for said in ("started at", "Slowgate.cfg: read", "Notice 1 sent", "is started again", "person 1", "stopped"):
        assert said in logged
    assert "/hook" not in logged and not (utility.workspace.path / "logs" / "errors.log").exists()


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Enough records to be shared out, and what one process makes of them."""
    folder = tmp_path_factory.mktemp("archive")
    put_many(folder / "records", batch._FEWEST_TO_SHARE + 5)
    (folder / "records" / "00007.dat").write_bytes(b"cut off")
    Intake(alone := Workspace(folder / "alone")).files([folder / "records"])
    return folder / "records", grouped(alone)


def test_a_large_import_is_shared_among_processes_with_the_same_result(command, archive, tmp_path):
    ran = command("lines", "import", archive[0], "--workers", 2)
    assert (ran.status, grouped(Workspace(tmp_path / "workspace"))) == (1, archive[1])
    assert "305 found, 304 read" in ran.out + ran.err
    assert any("loky" in " ".join(child.cmdline()) for child in psutil.Process().children())


def test_a_large_import_on_a_dask_cluster_has_the_same_result(command, archive, tmp_path):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        ran = command("lines", "import", archive[0], "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 4
    assert (ran.status, grouped(Workspace(tmp_path / "workspace"))) == (1, archive[1])


def test_health_fails_with_a_duty_or_the_database_and_needs_no_password(workspace, tmp_path, monkeypatch):
    server = create_app(workspace, Access(password="secret")).server
    duties = server.config["DUTIES"] = {"jobs": SimpleNamespace(alive=True)}

    def failing():
        answer = server.test_client().get("/health")
        found = [name for name, well in answer.json["checks"].items() if not well]
        assert answer.status_code == (503 if found else 200)
        return found

    monkeypatch.setattr(watcher, "_LATE", 0.5)
    monkeypatch.setattr(watcher, "sys", SimpleNamespace(executable=str(tmp_path / "no python")))
    with watcher.Watcher(workspace) as duties["watcher"]:
        assert failing() == []
        (tmp_path / "share").mkdir()
        Folders(workspace).add(str(tmp_path / "share"))
        assert until(failing) == ["watcher"]
    del duties["watcher"]
    duties["jobs"].alive = False
    assert failing() == ["jobs"]
    if sys.platform != "win32":
        workspace.database.path.unlink()
        assert failing() == ["database", "jobs"]


def test_an_open_inbox_follows_the_workspace_but_not_while_its_visitor_is_occupied(workspace, tmp_path):
    tab = Caller(in_process(workspace))
    assert tab.open("/lines").data["live"]
    assert not tab.ask(tree=tab.tree, polling=True).drawn
    Intake(workspace).files([put(tmp_path / "a.cfg", station="Newcomer")])
    assert not tab.ask(tree=tab.tree, polling=True, occupied=True).drawn
    assert "Newcomer" in tab.ask(tree=tab.tree, polling=True).text


def test_the_page_sets_up_folders_and_notices_and_shows_no_secret(workspace, tmp_path, hook):
    tab = Caller(in_process(workspace))
    (tmp_path / "share").mkdir()
    assert not tab.act("service-folders-watch", path=str(tmp_path / "share")).errors
    assert "Backlog" in tab.open("/service").text
    assert not tab.act("service-notices-add", way="web", address=f"{hook.url}/s3cret", least=7).errors
    mail = {"way": "mail", "server": "127.0.0.1:25", "sender": "a@example.org", "user": "a", "password": "s3cret"}
    assert "not an e-mail address" in tab.act("service-notices-add", to="b@example.org, c", **mail).error
    assert not tab.act("service-notices-add", to="b@example.org; c@example.org", **mail).errors
    assert [one.least for one in Destinations(workspace.database).all()] == [7, 3, 3]
    assert not tab.act("service-notices-send_test", destination=1).errors and len(hook.taken) == 1
    page = tab.open("/service?tab=notices")
    assert "E-mail to c@example.org" in page.text and "s3cret" not in page.text and not page.errors


def test_the_log_has_one_line_for_each_entry_and_is_rotated_by_whichever_process(workspace, monkeypatch):
    monkeypatch.setattr(logs, "_MOST_BYTES", 2000)
    writers = []
    for _ in range(2):
        monkeypatch.setattr(logging.root, "handlers", [])
        logs.keep_logs(workspace.path)
        writers.append(logging.root.handlers)
    for number in range(100):
        logging.root.handlers = writers[number % 2]
        logging.getLogger("gridwhy").info("File %d\nof two lines", number)
    files = list((workspace.path / "logs").glob("gridwhy.log*"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    assert len(files) > 2 and sorted(int(line.split()[4]) for line in lines) == list(range(100))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_manuals_service_unit_is_valid(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "service.md").read_text(encoding="utf-8")
    unit = re.search(r"```ini\n(.*?)```", manual, re.DOTALL)[1].replace(
        "/opt/gridwhy/.venv/bin/gridwhy", sys.executable
    )
    (tmp_path / "gridwhy.service").write_text(unit, encoding="utf-8")
    ran = subprocess.run(["systemd-analyze", "verify", tmp_path / "gridwhy.service"], capture_output=True, text=True)
    assert ran.returncode == 0 and "gridwhy.service" not in ran.stderr, ran.stderr
