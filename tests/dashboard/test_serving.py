"""Lasting addresses, the error log, and what differs on Windows."""

import io
import mimetypes
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

from calling import Caller, in_process
from crash_trials import until
from driving import Server
from gridwhy.errors import Code
from gridwhy.workspace import line_training
from gridwhy.workspace.people import Role
from gridwhy_dashboard.cli.main import main
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from gridwhy_dashboard.server.routes import MOST_DOWNLOADS
from gridwhy_dashboard.ui.view import DOWNLOADS, File, Guarded

DOWNLOADS_OF_THE_FIRST_RELEASE = [
    "grid-runs-export_baseline",
    "grid-simulated_run",
    "handover-report",
    "lines-viewer-samples_csv",
    "log-exported",
    "rules-versions-export",
    "training-lines-export",
    "validation-claims-measurements",
]


def test_the_first_releases_addresses_still_answer(workspace):
    tab = Caller(in_process(workspace))
    for path in ("/", "/grid", "/lines/", "/rules", "/training", "/validation", "/log", "/decisions/0"):
        assert "no such page" not in tab.open(path).text, path
    assert "no such page" in tab.open("/decisions/").text
    assert [name for name in DOWNLOADS_OF_THE_FIRST_RELEASE if tab.download(name, {})[0] == 404] == []


def test_a_job_needs_no_page_and_its_unexpected_error_is_logged(workspace):
    with Server(workspace.path):
        key = workspace.jobs.submit(line_training.run.given({"no such setting": 1}, 20))
        until(lambda: not workspace.jobs.state(key).active, "the job to end")
    assert workspace.jobs.state(key).code is Code.UNEXPECTED
    assert "no such setting" in (workspace.path / "logs" / "errors.log").read_text(encoding="utf-8")


def test_downloads_take_turns_and_too_many_are_refused_at_once(workspace, monkeypatch):
    making, release = [], threading.Event()

    def slow(view):
        making.append(view)
        release.wait(60)
        return File("slow.txt", b"whole")

    monkeypatch.setitem(DOWNLOADS, "slow", Guarded(slow, Role.VIEWER))
    server = create_app(workspace, Access()).server
    with ThreadPoolExecutor(MOST_DOWNLOADS + 1) as pool:
        asked = [pool.submit(server.test_client().get, "/download/slow") for _ in range(MOST_DOWNLOADS + 1)]
        refused = next(as_completed(asked, 60)).result()
        at_once = len(making)
        release.set()
    assert (refused.status_code, at_once) == (503, 1)
    assert [each.result().data for each in asked].count(b"whole") == MOST_DOWNLOADS
    assert server.test_client().get("/download/slow").data == b"whole"


def test_scripts_and_styles_keep_their_types_whatever_the_registry_says(workspace):
    for suffix in (".js", ".css"):
        mimetypes.add_type("text/plain", suffix)
    client = create_app(workspace, Access()).server.test_client()
    page = client.get("/").text
    for opening, kind in (('<script src="', "javascript"), ('<link rel="stylesheet" href="', "css")):
        addresses = [part.partition('"')[0] for part in page.split(opening)[1:]]
        addresses.append(f"/assets/{'1-plot.js' if kind == 'javascript' else '0-theme.css'}")
        assert all(client.get(address).mimetype.endswith(kind) for address in addresses)


def test_a_piped_name_keeps_its_letters(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr("gridwhy_dashboard.cli.main.app", lambda **_: print("Подстанция", end="", flush=True))
    main()
    assert pipe.buffer.getvalue() == "Подстанция".encode()
