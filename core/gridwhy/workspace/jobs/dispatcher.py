"""Gives each queued job a worker process, whether or not a page is open."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from filelock import FileLock

from gridwhy.errors import Code, GridwhyError, readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.memory import usable_memory
from gridwhy.workspace.jobs.worker import memory_of, stop_group

SLOTS = max(2, (os.cpu_count() or 2) // 2)  # jobs that may run at once
MOST_BYTES = usable_memory() // 2  # of memory, for all of them together
_LOOK_SECONDS = 1.0  # for jobs that another process has queued
_WEIGH_SECONDS = 0.25


@dataclass
class _Worker:
    key: str
    process: subprocess.Popen[bytes]
    failure: GridwhyError | None = None  # why the dispatcher stopped it


class Dispatcher:
    """Works inside `with`. Its workers end with it, and the jobs still queued wait for the next one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._jobs = workspace, workspace.jobs
        self._workers: dict[threading.Thread, _Worker] = {}  # by the thread that waits for its end
        self._stopping = False
        self._thread = threading.Thread(target=self._dispatch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._jobs.submitted.set()
        self._thread.join()
        for reaper, worker in self._workers.copy().items():
            worker.process.kill()
            reaper.join()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def _dispatch(self) -> None:
        while not self._stopping:
            try:
                self._keep_within_memory()
                for job in self._jobs.active():
                    if job.status == "queued" and len(self._workers) < SLOTS:
                        with suppress(GridwhyError):  # on a full disk the job stays queued, and says why
                            self._start(job.key)
            except Exception as error:
                readable(error, "starting a job")
            self._jobs.submitted.wait(_WEIGH_SECONDS if self._workers else _LOOK_SECONDS)
            self._jobs.submitted.clear()

    def _keep_within_memory(self) -> None:
        """The largest job is stopped, before the system swaps or picks a victim of its own."""
        weighed = [(memory_of(worker.process.pid), worker) for worker in self._workers.copy().values()]
        if sum(size for size, _ in weighed) > MOST_BYTES:
            _, largest = max(weighed, key=lambda pair: pair[0])
            remedy = "Try again when the other jobs have ended." if len(weighed) > 1 else "Work in smaller parts."
            said = f"The job outgrew the {MOST_BYTES / 1e9:.1f} GB of memory that jobs may use here, and was stopped."
            largest.failure = GridwhyError(f"{said} {remedy}", Code.MEMORY)
            largest.process.kill()

    def _start(self, key: str) -> None:
        """A new interpreter, never a fork: a fork during a numba compile would hang."""
        if (claim := self._jobs.claim(key)) is None:
            return
        command = [sys.executable, "-P", "-m", __package__, str(self._workspace.path), key, str(os.getpid())]
        try:
            worker = _Worker(key, subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True))
        except OSError:
            claim.release()
            raise
        reaper = threading.Thread(target=self._reap, args=(worker, claim), daemon=True)
        self._workers[reaper] = worker
        reaper.start()

    def _reap(self, worker: _Worker, claim: FileLock) -> None:
        worker.process.wait()
        stop_group(worker.process.pid)
        if worker.failure:
            self._jobs.fail(worker.key, worker.failure)
        claim.release()
        del self._workers[threading.current_thread()]
        self._jobs.submitted.set()
