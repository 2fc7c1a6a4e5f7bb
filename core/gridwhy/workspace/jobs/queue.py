"""Long work, known by a key of its settings. Its state is in the cache, and a file lock says that it is alive."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from filelock import FileLock, Timeout

from gridwhy.errors import GridwhyError, readable
from gridwhy.progress import Progress, silent
from gridwhy.workspace.jobs.cache import Cache, cache_key
from gridwhy.workspace.jobs.tasks import TASKS

SLOTS = max(2, (os.cpu_count() or 2) // 2)  # jobs that may run at once
MOST_WORKERS = SLOTS + 6  # the rest of them wait for a slot
_REPORT_SECONDS = 0.15
_FULL_DISK_BYTES = 200_000
_KEY = re.compile("[0-9a-f]{24}")

_live: ContextVar[Any] = ContextVar("live", default=None)


@dataclass(frozen=True)
class Job:
    key: str
    status: Literal["queued", "running", "done", "failed", "cancelled", "interrupted", "unknown"]
    task: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    share: float = 0.0
    message: str = ""
    live: Any = None  # what the task last published
    result: Any = None
    claimed_by: int | None = None  # the process that is starting a worker for it

    @property
    def active(self) -> bool:
        return self.status in ("queued", "running")


class _Cancelled(BaseException):
    """Not an Exception, so that a task's own handlers let it pass."""


def publish(data: Any) -> None:
    """From inside a task: JSON, such as the error curve so far, to go out with the next progress report."""
    _live.set(data)


class Jobs:
    def __init__(self, workspace: object, cache: Cache, locks: Path) -> None:
        self._workspace, self._cache, self._locks = workspace, cache, locks

    def key(self, task: str, **settings: Any) -> str:
        return cache_key(task, settings)

    def submit(self, task: str, *, again: bool = False, **settings: Any) -> str:
        """Ask for work, unless it is under way or, without `again`, already done."""
        key = self.key(task, **settings)
        with self._lock("desk"):
            job = self.state(key)
            if not job.active and (again or job.status != "done"):
                self._cache.put(f"cancel {key}", False)
                self._store(Job(key, "queued", task, settings, message="Starting"))
        return key

    def claim(self, key: str) -> FileLock | None:
        """For the one caller that should start a worker for a queued job: a lock, to release when the worker ends."""
        with self._lock("desk"), self._lock("probe"):
            job = self._stored(key)
            if job.status != "queued" or job.claimed_by:
                return None
            claim = self._lock(f"{key}-claim")
            try:
                claim.acquire(blocking=False)
            except Timeout:  # the worker of the last attempt is still on its way out
                return None
            try:
                self._store(replace(job, claimed_by=os.getpid()))
            except GridwhyError:
                claim.release()
                raise
            return claim

    def cancel(self, key: str) -> None:
        with self._lock("desk"):
            job = self.state(key)
            if job.active:
                self._cache.put(f"cancel {key}", True)
            if job.status == "queued":
                self._store(replace(job, status="cancelled"))

    def cancelling(self, key: str) -> bool:
        return bool(self._cache.get(f"cancel {key}"))

    def state(self, key: str) -> Job:
        job = self._stored(key)
        if job.status == "unknown" and _KEY.fullmatch(key) and self._held(key):
            return replace(job, status="running", message="Working")  # its cache is gone, and it will report again
        if job.active and (job.claimed_by or job.status == "running"):
            if self._held(key if job.status == "running" else f"{key}-claim"):
                return job
            if (latest := self._stored(key)) != job:
                return latest
            return replace(job, status="cancelled") if self.cancelling(key) else self._interrupted(job)
        if job.status == "queued" and self._disk_full():
            return replace(job, message="Waiting for free space on the workspace's disk")
        return job

    def finish(self, key: str, progress: Progress = silent) -> Any:
        """The job's result: do the work here at once, or follow whoever is already doing it."""
        while (job := self.state(key)).active:
            if job.status == "queued":
                job = self.run(key, progress, in_turn=False) or job
                if not job.active:
                    break
            else:
                progress(job.share, job.message)
                time.sleep(_REPORT_SECONDS)
        if job.status != "done":
            raise GridwhyError(job.message if job.status == "failed" else f"The work was {job.status}. Try again.")
        return job.result

    def run(self, key: str, progress: Progress = silent, *, in_turn: bool = True) -> Job | None:
        """Do a queued job in this process, `in_turn` with the others. None if someone else has it."""
        with suppress(Timeout), self._lock(key).acquire(timeout=2):
            job = self._stored(key)
            if job.status == "queued":
                job = self._attempt(replace(job, status="running"), progress, in_turn)
                self._note(job)
                return job
        return None

    def _attempt(self, job: Job, progress: Progress, in_turn: bool) -> Job:
        reported = 0.0

        def report(share: float, message: str) -> None:
            nonlocal reported
            if time.monotonic() - reported >= _REPORT_SECONDS:
                if self.cancelling(job.key):
                    raise _Cancelled
                self._note(replace(job, share=float(share), message=message, live=_live.get()))
                progress(share, message)
                reported = time.monotonic()

        publish(None)
        try:
            self._store(job)
            with self._slot(report) if in_turn else nullcontext():
                result = resolve_name(TASKS[job.task])(self._workspace, report, **job.settings)
        except _Cancelled:
            return replace(job, status="cancelled")
        except Exception as error:
            return replace(job, status="failed", message=str(readable(error)))
        return replace(job, status="done", share=1.0, result=result)

    def _interrupted(self, job: Job) -> Job:
        if self._disk_full():  # so it could not even say that it failed
            return replace(job, status="failed", message="The workspace's disk is full. Free some space, then retry.")
        return replace(job, status="interrupted")

    def _disk_full(self) -> bool:
        return shutil.disk_usage(self._locks.parent).free < _FULL_DISK_BYTES

    @contextmanager
    def _slot(self, report: Progress) -> Iterator[None]:
        while True:
            for number in range(SLOTS):
                try:
                    held = self._lock(f"slot-{number}").acquire(blocking=False)
                except Timeout:
                    continue
                with held:
                    yield
                return
            report(0, "Waiting for another job to finish")
            time.sleep(_REPORT_SECONDS)

    def _held(self, name: str) -> bool:
        """One caller looks at a time, since looking takes the lock for a moment."""
        if not (self._locks / f"{name}.lock").exists():
            return False
        with self._lock("probe"), suppress(Timeout), self._lock(name).acquire(blocking=False):
            return False
        return True

    def _lock(self, name: str) -> FileLock:
        return FileLock(self._locks / f"{name}.lock", thread_local=False, poll_interval=0.005)

    def _stored(self, key: str) -> Job:
        stored = self._cache.get(f"job {key}") if _KEY.fullmatch(key) else None
        return Job(**stored) if stored else Job(key, "unknown")

    def _store(self, job: Job) -> None:
        self._cache.put(f"job {job.key}", vars(job))

    def _note(self, job: Job) -> None:
        """A cache that can't be written must not undo the work itself."""
        with suppress(GridwhyError):
            self._store(job)
