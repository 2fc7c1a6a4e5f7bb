"""What people see when work is repeated, reloaded, killed or short of disk."""

import shutil
import signal
import sys

import psutil
import pytest

from crash_trials import alive, stored_rows, until, workers_of
from driving import Server, Visitor

LONG_RUN = "/training?tab=lines&lines.records=20000"


def running(tab):
    tab.page.get_by_text("· Simulating records").wait_for()


def test_one_job_serves_twelve_clicks_two_browsers_and_a_reload_then_survives_its_worker(browser, server, visitor):
    other = Visitor(browser, server.url)
    for tab in (visitor, other):
        tab.open(LONG_RUN).get_by_role("button", name="Train", exact=True).click(click_count=12)
        running(tab)
    visitor.page.reload()
    running(visitor)
    (worker,) = workers_of(server)

    worker.kill()
    for tab in (visitor, other):
        tab.page.get_by_text("Interrupted: its process").wait_for()
    other.click("Try again")
    running(other)
    other.click("Cancel")
    other.page.get_by_text("Cancelled.").wait_for()
    until(lambda: not workers_of(server), "the cancelled worker to end", 20)
    other.context.close()
    assert not other.problems


def test_an_open_page_outlives_its_server(browser, workspace):
    with Server(workspace.path) as first:
        tab = Visitor(browser, first.url)
        tab.open(LONG_RUN)
        tab.click("Train")
        running(tab)
        children = psutil.Process(first.process.pid).children(recursive=True)
        first.process.kill()
        tab.page.get_by_text("The server can't be reached").wait_for()
        until(lambda: not alive(children), "the orphans to end", 20)
    with Server(workspace.path, port=first.port) as second:
        tab.page.get_by_text("Interrupted: its process").wait_for()
        assert "can't be reached" not in tab.text
        tab.click("Try again")
        running(tab)
        children = psutil.Process(second.process.pid).children(recursive=True)
        second.process.send_signal(signal.SIGINT)
        second.process.wait(20)
        until(lambda: not alive(children), "the workers to end", 20)
    assert "Traceback" not in second.log.read_text()
    tab.context.close()


@pytest.mark.parametrize("harm", ["deleted", "overwritten", "emptied"])
def test_training_works_after_the_cache_is_harmed(server, visitor, harm):
    def train():
        visitor.open("/training")
        visitor.fill("Generations", "5")
        visitor.click("Train")
        visitor.page.get_by_role("slider", name="Generation").wait_for()

    train()
    if harm == "deleted":
        shutil.rmtree(server.workspace / "cache")
    for file in (server.workspace / "cache").rglob("*.*"):
        file.write_bytes(b"not what was here" * 500 * (harm == "overwritten"))
    visitor.page.reload()
    visitor.page.get_by_text("no longer in the cache").wait_for()
    train()


def save_edit(tab, note):
    tab.fill("What changed, and why", note)
    tab.click("Save as a new version")


def test_the_second_of_two_editors_keeps_both_edits(browser, server, visitor):
    other = Visitor(browser, server.url)
    for tab, rule in ((visitor, 1), (other, 2)):
        tab.open(f"/rules?tab=edit&rule={rule}")
        tab.fill("Rule weight", f"0.{rule}23")
    save_edit(visitor, "First")
    save_edit(other, "Second")
    assert "while you were editing" in other.text
    other.click("Carry the edits over to version 2")
    save_edit(other, "Second")
    assert "version 3" in other.text
    exported = other.download("Export CSV").path().read_text(encoding="utf-8-sig")
    assert "0.123" in exported
    assert "0.223" in exported
    other.context.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process's files")
def test_a_save_on_a_full_disk_is_refused_and_can_be_made_again(browser, workspace):
    with Server(workspace.path) as server:
        tab, process, before = (
            Visitor(browser, server.url),
            psutil.Process(server.process.pid),
            stored_rows(workspace.path),
        )
        tab.open("/rules?tab=edit")
        tab.fill("Rule weight", "0.5")
        usual = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (5000, usual[1]))
        save_edit(tab, "Halved")
        assert "free space" in tab.text
        assert stored_rows(workspace.path) == before
        process.rlimit(psutil.RLIMIT_FSIZE, usual)
        tab.click("Save as a new version")
        assert "Saved as" in tab.text
        assert "Halved" in tab.text
    tab.context.close()


def test_an_upload_past_the_limit_is_refused_in_the_page(visitor, tmp_path):
    with (tmp_path / "huge.zip").open("wb") as sparse:
        sparse.truncate(600_000_000)
    visitor.open("/lines")
    visitor.upload("Import files or a .zip", tmp_path / "huge.zip")
    assert "600 MB, over the limit of 500" in visitor.text
