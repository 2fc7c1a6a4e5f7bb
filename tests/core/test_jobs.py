import random
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace

import diskcache
import psutil
import pytest

from crash_trials import until as waited
from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs import dispatcher
from gridwhy.workspace.jobs import queue as jobs
from gridwhy.workspace.jobs.memory import usable_memory
from gridwhy.workspace.jobs.tasks import task


@dataclass(frozen=True)
class Echo:
    value: int
    code: Code = Code.RATE


@task("Testing")
def echo(workspace, progress, value: int) -> Echo:
    """Counts its runs, and waits to be let go."""
    workspace.runs.append(value)
    if value < 0 and len(workspace.runs) == 1:
        raise GridwhyError("No good.", Code.CHANNELS)
    while not workspace.release.wait(0.01):
        jobs.publish([value])
        progress(0.5, "Half way")
    return Echo(value)


@pytest.fixture
def desk(tmp_path):
    opened = Workspace(tmp_path / "w")
    opened.runs, opened.release = [], threading.Event()
    yield opened
    opened.release.set()


def start(desk, value):
    def finish():
        with suppress(GridwhyError):
            desk.jobs.finish(key)

    key = desk.jobs.submit(echo.given(value))
    threading.Thread(target=finish, daemon=True).start()
    return key


def until(desk, key, **wanted):
    for _ in range(2000):
        job = desk.jobs.state(key)
        if all(getattr(job, name) == value for name, value in wanted.items()):
            return job
        time.sleep(0.01)
    pytest.fail(f"{job} never became {wanted}")


def test_twelve_requests_run_once_and_the_result_is_kept_with_its_type(desk):
    (key,) = {start(desk, 1) for _ in range(12)}
    assert until(desk, key, message="Half way").live == [1]
    assert [job.title for job in desk.jobs.active()] == ["Testing"]
    desk.release.set()
    assert desk.jobs.finish(key) == desk.jobs.do(echo.given(value=1)) == Echo(1)
    assert desk.runs == [1]
    job = Workspace(desk.path).jobs.state(key)
    assert job.result(echo).code is Code.RATE
    assert job.result(demo.build) is None
    assert not desk.jobs.active()


def test_a_failure_keeps_its_code_and_is_not_cached(desk):
    desk.release.set()
    with pytest.raises(GridwhyError, match="No good") as raised:
        desk.jobs.do(echo.given(-1))
    (listed,) = desk.jobs.recent()
    assert (listed.status, listed.code, raised.value.code) == ("failed", Code.CHANNELS, Code.CHANNELS)
    desk.jobs.retry(listed.key)
    assert desk.jobs.finish(listed.key) == Echo(-1)


def test_a_cancelled_job_stops_and_can_be_tried_again(desk):
    key = start(desk, 1)
    until(desk, key, message="Half way")
    desk.jobs.cancel(key)
    until(desk, key, status="cancelled")
    desk.jobs.cancel(key)
    assert [change.subject for change in desk.trail.search("cancelled")] == [desk.jobs.state(key).title]
    desk.release.set()
    assert desk.jobs.do(echo.given(1)) == Echo(1)


def test_the_dispatcher_runs_jobs_in_turn_with_no_page_open(desk, monkeypatch):
    monkeypatch.setattr(dispatcher, "SLOTS", 1)
    keys = [desk.jobs.submit(grid_runs.calibrate_upload.given("gone", name, "")) for name in "ab"]
    with dispatcher.Dispatcher(desk):
        until(desk, keys[0], status="running")
        assert desk.jobs.state(keys[1]).status == "queued"
        waited(lambda: not desk.jobs.active(), "both to end")
    assert all("no longer here" in desk.jobs.state(key).message for key in keys)


def test_the_job_that_outgrows_memory_fails_alone_and_says_so(desk, monkeypatch):
    large, small = (desk.jobs.submit(grid_runs.calibrate_upload.given("gone", name, "")) for name in "ab")

    def memory_of(pid):
        with suppress(psutil.Error):
            return dispatcher.MOST_BYTES + 1 if large in psutil.Process(pid).cmdline() else 1
        return 0

    monkeypatch.setattr(dispatcher, "memory_of", memory_of)
    with dispatcher.Dispatcher(desk):
        waited(lambda: not desk.jobs.active(), "both to end")
    assert (desk.jobs.state(large).status, desk.jobs.state(large).code) == ("failed", Code.MEMORY)
    assert "GB of memory" in desk.jobs.state(large).message
    assert "no longer here" in desk.jobs.state(small).message


@pytest.mark.parametrize(
    ("groups", "files", "most"),
    [
        ("0::/", {"memory.max": "2000000"}, 2_000_000),  # a container
        ("0::/a/b", {"a/memory.max": "3000000", "a/b/memory.max": "max"}, 3_000_000),  # a service in a limited slice
        ("5:cpu:/x\n4:memory:/docker/1", {"memory/memory.limit_in_bytes": "4000000"}, 4_000_000),  # version 1
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, None),
        (None, {}, None),  # not Linux
    ],
)
def test_a_containers_limit_counts_as_the_memory(tmp_path, groups, files, most):
    for name, text in (files | ({"cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_memory(tmp_path / "cgroup", tmp_path) == (most or psutil.virtual_memory().total)


def test_a_workers_memory_counts_what_it_started():
    holding = "held = b'x' * 100_000_000; print(flush=True); input()"
    starting = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {holding!r}])"
    with subprocess.Popen([sys.executable, "-c", starting], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        held = dispatcher.memory_of(parent.pid)
        parent.communicate(b"\n")
    assert 100e6 < held < 200e6


def test_progress_does_not_wait_for_a_save(desk):
    with desk.database.transaction():
        until(desk, start(desk, 1), message="Half way")


@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_bytes(b"other" * 999)])
def test_a_job_outlives_its_state_and_its_cache_and_is_not_started_twice(desk, harm):
    key = start(desk, 1)
    until(desk, key, message="Half way")
    shutil.rmtree(desk.cache.folder)
    harm(desk.path / "jobs.db")
    assert desk.jobs.state(desk.jobs.submit(echo.given(1))).status == "running"
    desk.release.set()
    assert until(desk, key, status="done").result(echo) == Echo(1)
    assert desk.runs == [1]


def test_a_claim_whose_holder_is_gone_reads_as_interrupted_or_names_the_full_disk(desk, monkeypatch):
    first, second = (desk.jobs.submit(echo.given(value)) for value in (1, 2))
    claim = desk.jobs.claim(first)
    assert desk.jobs.claim(first) is None
    assert desk.jobs.state(first).status == "running"
    claim.release()
    assert desk.jobs.state(first).status == "interrupted"
    desk.jobs.claim(second).release()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert "disk is full" in desk.jobs.state(second).message


def test_forgetting_leaves_no_result_upload_or_name_and_no_file_is_held_open(desk):
    desk.release.set()
    desk.jobs.do(echo.given(918273645))
    desk.uploads.receive([("a.csv", [b"918273645"])])
    assert not [file for file in psutil.Process().open_files() if str(desk.cache.folder) in file.path]
    desk.jobs.forget()
    assert not [file for file in desk.path.rglob("*") if file.is_file() and b"918273645" in file.read_bytes()]
    assert desk.jobs.do(echo.given(1)) == Echo(1)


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
    with diskcache.Cache(desk.cache.folder) as usual:
        usual.set("planted", Trap(tmp_path / "sprung"))
    assert desk.cache.get("planted") is None
    assert not (tmp_path / "sprung").exists()
    with diskcache.Cache(desk.cache.folder) as usual:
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
