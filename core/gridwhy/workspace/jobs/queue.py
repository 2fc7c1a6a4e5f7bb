"""Long work, known by a key of its settings. Whoever does a job holds its file lock, which says that it is alive."""

import re
import shutil
import threading
import time
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gridwhy.errors import Code, GridwhyError, readable
from gridwhy.progress import Progress, silent
from gridwhy.workspace.jobs import tasks
from gridwhy.workspace.jobs.cache import Cache
from gridwhy.workspace.jobs.state import Job, States
from gridwhy.workspace.jobs.tasks import Result, Work
from gridwhy.workspace.people import Role, acting, actor
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database

_REPORT_SECONDS = 0.15
_FULL_DISK_BYTES = 200_000
_KEY = re.compile("[0-9a-f]{24}")

_live: ContextVar[Any] = ContextVar("live", default=None)


class _Cancelled(BaseException):
    """Not an Exception, so that a task's own handlers let it pass."""


def publish(data: Any) -> None:
    """From inside a task: JSON, such as the error curve so far, to go out with the next progress report."""
    _live.set(data)


class Jobs:
    def __init__(self, workspace: object, database: Database, cache: Cache, locks: Path) -> None:
        self._workspace, self._database, self._cache, self._locks = workspace, database, cache, locks
        self._states = States(locks.with_name("jobs.db"))
        self._desk = FileLock(locks / "desk.lock", poll_interval=0.005)  # held to queue, claim or cancel a job
        self.submitted = threading.Event()  # wakes a dispatcher in this process

    def submit(self, work: Work[Any], *, again: bool = False) -> str:
        """Queue work for the server, unless it is under way or, without `again`, already done. Returns its key."""
        with self._desk:
            self._queue(work, again)
        self.submitted.set()
        return work.key

    def do(self, work: Work[Result], progress: Progress = silent, *, again: bool = False) -> Result:
        """Do the work here and now, or follow whoever is already doing it. Its failure is raised."""
        with self._desk:
            self._queue(work, again)
            claim = self._claim(work.key)
        return work.task.read(self._see_through(work.key, claim, progress).output)

    def finish(self, key: str, progress: Progress = silent) -> Any:
        """As `do`, for a job that has been submitted."""
        job = self._see_through(key, None, progress)
        return tasks.named(job.task).read(job.output)

    def retry(self, key: str) -> None:
        job = self.state(key)
        if not job.task:
            raise GridwhyError("This run is no longer in the cache. Start it again.")
        self.submit(Work(tasks.named(job.task), job.settings))

    def cancel(self, key: str) -> None:
        actor().require(Role.REVIEWER)
        with self._desk:
            job = self._states.get(key)
            self._states.cancel(key)
        if job.active and not job.cancelling:  # noted afterwards, so that a job can be stopped on a full disk
            trail.note(self._database, "Cancelled a job", job.title, f"Started by {job.person.signed}")

    def state(self, key: str) -> Job:
        """A job whose result has left the cache is "unknown", as is one that was never asked for."""
        if not _KEY.fullmatch(key):
            return Job(key, "unknown")
        job = self._checked(self._states.get(key))
        if job.status != "done":
            return job
        kept = self._cache.get(f"result {key}")
        return replace(job, output=kept[0]) if kept else replace(job, status="unknown")

    def active(self) -> list[Job]:
        """Those that wait or run, the oldest first."""
        return [job for job in map(self._checked, self._states.active()) if job.active]

    def recent(self) -> list[Job]:
        """The newest first, without their results."""
        return [self._checked(job) for job in self._states.recent()]

    def forget(self) -> None:
        """Delete every cached result and upload, and all trace of the jobs that have ended."""
        self._cache.clear()
        self.active()
        self._states.forget()

    def claim(self, key: str) -> FileLock | None:
        """For the one caller that gets a queued job: its lock, to hold until `run` has ended in whichever process."""
        with self._desk:
            return self._claim(key)

    def run(self, key: str, progress: Progress = silent) -> Job:
        """Do a job that has been claimed."""
        job, reported = self._states.get(key), 0.0

        def report(share: float, message: str) -> None:
            nonlocal reported
            if time.monotonic() - reported >= _REPORT_SECONDS:
                if self._states.get(key).cancelling:
                    raise _Cancelled
                self._note(replace(job, share=float(share), message=message, live=_live.get()))
                progress(share, message)
                reported = time.monotonic()

        publish(None)
        try:
            with acting(job.person):
                output = tasks.named(job.task).run(self._workspace, report, job.settings)
        except _Cancelled:
            return self._note(replace(job, status="cancelled"))
        except Exception as error:
            return self._note(_failed(job, readable(error)))
        done = replace(job, status="done", share=1.0, message="", output=output)
        try:
            self._cache.put(f"result {key}", [output])
        except GridwhyError as error:
            self._note(_failed(job, error))
            return done  # whoever waits in this process still gets it
        return self._note(done)

    def fail(self, key: str, error: GridwhyError) -> None:
        """For the holder of a claim, whose worker was stopped before it could say why."""
        if (job := self._states.get(key)).status == "running":
            self._note(_failed(job, error))

    def _queue(self, work: Work[Any], again: bool) -> None:
        job = self.state(work.key)
        if not job.active and (again or job.status != "done"):
            actor().require(Role.REVIEWER)
            job = Job(work.key, "queued", work.task.name, work.task.title, work.settings, time.time(), person=actor())
            self._states.begin(replace(job, message="Waiting its turn"))

    def _claim(self, key: str) -> FileLock | None:
        job, lock = self._states.get(key), self._lock(key)
        if job.status != "queued":
            return None
        try:
            lock.acquire(blocking=False)
        except Timeout:  # the last attempt is still on its way out
            return None
        try:
            self._states.update(replace(job, status="running", message="Starting"))
        except GridwhyError:
            lock.release()
            raise
        return lock

    def _see_through(self, key: str, claim: FileLock | None, progress: Progress) -> Job:
        while not claim and (job := self.state(key)).active:
            if not (claim := self.claim(key)):
                progress(job.share, job.message)
                time.sleep(_REPORT_SECONDS)
        if claim:
            try:
                job = self.run(key, progress)
            finally:
                claim.release()
        if job.status == "failed":
            raise GridwhyError(job.message, job.code)
        if job.status != "done":
            raise GridwhyError(f"The work was {job.status}. Try again.")
        return job

    def _checked(self, job: Job) -> Job:
        """The job as its lock shows it to be."""
        if job.status == "queued" and self._disk_full():
            return replace(job, message="Waiting for free space on the workspace's disk")
        if job.status == "unknown" and self._held(job.key):
            return replace(job, status="running", message="Working")  # its state is gone, and it will report again
        if job.status != "running" or self._held(job.key):
            return job
        with self._desk:
            job = self._states.get(job.key)
            if job.status != "running" or self._held(job.key):
                return job
            if self._disk_full() and not job.cancelling:  # so it could not even say that it failed
                said = "The workspace's disk is full. Free some space, then retry."
                return self._note(_failed(job, GridwhyError(said, Code.WORKSPACE)))
            return self._note(replace(job, status="cancelled" if job.cancelling else "interrupted"))

    def _note(self, job: Job) -> Job:
        """A state that can't be written must not undo the work itself."""
        with suppress(GridwhyError):
            self._states.update(job)
        return job

    def _disk_full(self) -> bool:
        return shutil.disk_usage(self._locks.parent).free < _FULL_DISK_BYTES

    def _held(self, key: str) -> bool:
        """One caller looks at a time, since looking takes the lock for a moment."""
        if not (self._locks / f"{key}.lock").exists():
            return False
        with self._desk, suppress(Timeout), self._lock(key).acquire(blocking=False):
            return False
        return True

    def _lock(self, key: str) -> FileLock:
        return FileLock(self._locks / f"{key}.lock", thread_local=False)


def _failed(job: Job, error: GridwhyError) -> Job:
    return replace(job, status="failed", message=str(error), code=error.code)
