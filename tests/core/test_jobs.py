import random
import shutil
import threading
import time
from types import SimpleNamespace

import diskcache
import pytest

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs import queue as jobs
from gridwhy.workspace.jobs import tasks


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A workspace whose "test" task counts its runs, and waits to be let go."""
    opened = Workspace(tmp_path / "w")
    opened.runs, opened.release = [], threading.Event()

    def task(workspace, progress, value):
        opened.runs.append(value)
        if value == "bad" and len(opened.runs) == 1:
            raise GridwhyError("No good.")
        while not opened.release.wait(0.01):
            jobs.publish([value])
            progress(0.5, "Half way")
        return value

    monkeypatch.setattr(tasks, "test_task", task, raising=False)
    monkeypatch.setitem(tasks.TASKS, "test", "gridwhy.workspace.jobs.tasks:test_task")
    yield opened
    opened.release.set()


def start(desk, value):
    key = desk.jobs.submit("test", value=value)
    threading.Thread(target=desk.jobs.run, args=(key,), daemon=True).start()
    return key


def until(desk, key, **wanted):
    for _ in range(2000):
        job = desk.jobs.state(key)
        if all(getattr(job, name) == value for name, value in wanted.items()):
            return job
        time.sleep(0.01)
    pytest.fail(f"{job} never became {wanted}")


def test_twelve_requests_run_once_and_the_result_is_kept(desk):
    keys = {desk.jobs.submit("test", value=1) for _ in range(12)}
    claims = [desk.jobs.claim(*keys) for _ in range(3)]
    assert [claim is not None for claim in claims] == [True, False, False]
    assert {start(desk, 1) for _ in range(12)} == keys
    assert until(desk, *keys, message="Half way").live == [1]
    desk.release.set()
    assert desk.jobs.finish(*keys) == desk.jobs.finish(desk.jobs.submit("test", value=1)) == 1
    assert desk.runs == [1]


def test_a_failure_is_not_cached(desk):
    desk.release.set()
    with pytest.raises(GridwhyError, match="No good"):
        desk.jobs.finish(desk.jobs.submit("test", value="bad"))
    assert desk.jobs.finish(desk.jobs.submit("test", value="bad")) == "bad"


def test_a_cancelled_job_stops_and_can_be_tried_again(desk):
    key = start(desk, 1)
    until(desk, key, message="Half way")
    desk.jobs.cancel(key)
    until(desk, key, status="cancelled")
    desk.release.set()
    assert desk.jobs.finish(desk.jobs.submit("test", value=1)) == 1


def test_a_job_waits_for_a_slot(desk, monkeypatch):
    monkeypatch.setattr(jobs, "SLOTS", 1)
    until(desk, start(desk, 1), message="Half way")
    second = start(desk, 2)
    until(desk, second, message="Waiting for another job to finish")
    assert desk.runs == [1]
    desk.release.set()
    assert desk.jobs.finish(second) == 2


def test_a_job_outlives_its_cache(desk):
    key = start(desk, 1)
    until(desk, key, message="Half way")
    shutil.rmtree(desk.cache.folder, ignore_errors=True)
    until(desk, key, status="running")
    desk.release.set()
    assert Workspace(desk.path).jobs.finish(key) == 1


def test_a_job_whose_cache_is_gone_is_not_started_twice(desk, monkeypatch):
    key = start(desk, 1)
    until(desk, key, message="Half way")
    monkeypatch.setattr(jobs, "_REPORT_SECONDS", 1e6)
    shutil.rmtree(desk.cache.folder, ignore_errors=True)
    assert desk.jobs.state(desk.jobs.submit("test", value=1)).status == "running"
    desk.release.set()
    assert until(desk, key, status="done").result == 1
    assert desk.runs == [1]


def test_a_claim_whose_holder_is_gone_reads_as_interrupted_or_names_the_full_disk(desk, monkeypatch):
    key = desk.jobs.submit("test", value=1)
    claim = desk.jobs.claim(key)
    assert desk.jobs.state(key).status == "queued"
    claim.release()
    assert desk.jobs.state(key).status == "interrupted"
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert "disk is full" in desk.jobs.state(key).message


def test_work_done_on_the_spot_does_not_wait_for_a_slot(desk, monkeypatch):
    monkeypatch.setattr(jobs, "SLOTS", 0)
    desk.release.set()
    assert desk.jobs.finish(desk.jobs.submit("test", value=1)) == 1


@pytest.mark.parametrize("seed", range(24))
def test_a_damaged_cache_gives_the_value_or_a_miss_and_mends_itself(desk, seed):
    chance = random.Random(seed)
    values = {f"key {size}": chance.randbytes(size) for size in (10, 3000, 9000, 50_000)}
    for key, value in values.items():
        desk.cache.put(key, value)
    for file in desk.cache.folder.rglob("*.*"):
        data = file.read_bytes()
        at = chance.randrange(len(data) + 1) * (seed % 3 > 0)
        file.write_bytes(data[:at] + (chance.randbytes(5000) + data[at + 5000 :]) * (seed % 2))
    for cache in (desk.cache, Workspace(desk.path).cache)[:: 1 if seed < 12 else -1]:
        assert all(cache.get(key) in (value, None) for key, value in values.items())
        for key, value in values.items():
            cache.put(key, value)
            assert cache.get(key) == value


class Trap:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return self.mark.touch, ()


def test_a_pickle_planted_in_the_cache_is_never_loaded(desk, tmp_path):
    with diskcache.Cache(desk.cache.handle.directory) as usual:
        usual.set("planted", Trap(tmp_path / "sprung"))
        assert desk.cache.get("planted") is None
        assert not (tmp_path / "sprung").exists()
        usual.get("planted")
    assert (tmp_path / "sprung").exists()


def test_the_cache_can_still_be_read_after_a_write_found_no_room(desk):
    resource = pytest.importorskip("resource")
    desk.cache.put("kept", [1])
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        with pytest.raises(GridwhyError, match="free disk space"):
            desk.cache.put("more", [2])
        kept = desk.cache.get("kept")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert kept == [1]
