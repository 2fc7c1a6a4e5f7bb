"""Long work, known by a key of its settings. Its state is in the cache, and a file lock says that it is alive."""

import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import psutil
from filelock import FileLock, Timeout

from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, silent
from gridwhy.workspace.cache import Cache, cache_key
from gridwhy.workspace.tasks import TASKS

SLOTS = max(2, (os.cpu_count() or 2) // 2)  # jobs that may run at once
MOST_WORKERS = SLOTS + 6  # the rest of them wait for a slot
_REPORT_SECONDS = 0.15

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

    def claim(self, key: str) -> bool:
        """True for the one caller that should start a worker for a queued job."""
        with self._lock("desk"):
            job = self.state(key)
            if job.status != "queued" or job.claimed_by:
                return False
            self._store(replace(job, claimed_by=os.getpid()))
            return True

    def abandon(self, key: str) -> None:
        """Note that the worker started for this job has ended, in case it never began."""
        with self._lock("desk"):
            job = self.state(key)
            if job.status == "queued" and job.claimed_by == os.getpid():
                self._store(replace(job, status="interrupted"))

    def cancel(self, key: str) -> None:
        with self._lock("desk"):
            job = self.state(key)
            if job.active:
                self._cache.put(f"cancel {key}", True)
            if job.status == "queued":
                self._store(replace(job, status="cancelled"))

    def state(self, key: str) -> Job:
        job = self._stored(key)
        if job.status == "queued" and job.claimed_by and not psutil.pid_exists(job.claimed_by):
            return replace(job, status="interrupted")
        if job.status == "running":
            with suppress(Timeout), self._lock(key).acquire(blocking=False):
                job = self._stored(key)
                return replace(job, status="interrupted") if job.status == "running" else job
        return job

    def finish(self, key: str, progress: Progress = silent) -> Any:
        """The job's result: do the work here, or follow whoever is already doing it."""
        while (job := self.state(key)).active:
            if job.status == "queued":
                self.run(key, progress)
            else:
                progress(job.share, job.message)
                time.sleep(_REPORT_SECONDS)
        if job.status != "done":
            raise GridwhyError(job.message if job.status == "failed" else f"The work was {job.status}. Try again.")
        return job.result

    def run(self, key: str, progress: Progress = silent) -> None:
        """Do a queued job in this process. Only a success is kept as its result."""
        with suppress(Timeout), self._lock(key).acquire(timeout=2):
            job = self._stored(key)
            if job.status == "queued":
                self._store(self._attempt(replace(job, status="running"), progress))

    def _attempt(self, job: Job, progress: Progress) -> Job:
        reported = 0.0

        def report(share: float, message: str) -> None:
            nonlocal reported
            if time.monotonic() - reported >= _REPORT_SECONDS:
                reported = time.monotonic()
                if self._cache.get(f"cancel {job.key}"):
                    raise _Cancelled
                self._store(replace(job, share=float(share), message=message, live=_live.get()))
                progress(share, message)

        publish(None)
        try:
            self._store(job)
            with self._slot(report):
                result = resolve_name(TASKS[job.task])(self._workspace, report, **job.settings)
        except _Cancelled:
            return replace(job, status="cancelled")
        except GridwhyError as error:
            return replace(job, status="failed", message=str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("The %s job failed", job.task)
            return replace(job, status="failed", message=f"It stopped on an unexpected {type(error).__name__}.")
        return replace(job, status="done", share=1.0, result=result)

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

    def _lock(self, name: str) -> FileLock:
        return FileLock(self._locks / f"{name}.lock")

    def _stored(self, key: str) -> Job:
        stored = self._cache.get(f"job {key}") if re.fullmatch("[0-9a-f]{24}", key) else None
        return Job(**stored) if stored else Job(key, "unknown")

    def _store(self, job: Job) -> None:
        self._cache.put(f"job {job.key}", asdict(job))
