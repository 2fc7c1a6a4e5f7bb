"""Gives each queued job a worker process, whether or not a page is open."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Self

from filelock import FileLock

from gridwhy.errors import GridwhyError, readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.worker import stop_group

SLOTS = max(2, (os.cpu_count() or 2) // 2)  # jobs that may run at once
_LOOK_SECONDS = 1.0  # for jobs that another process has queued


class Dispatcher:
    """Works inside `with`. Its workers end with it, and the jobs still queued wait for the next one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._jobs = workspace, workspace.jobs
        self._workers: dict[subprocess.Popen[bytes], threading.Thread] = {}
        self._stopping = False
        self._thread = threading.Thread(target=self._dispatch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._jobs.submitted.set()
        self._thread.join()
        for worker, reaper in self._workers.copy().items():
            worker.kill()
            reaper.join()

    def _dispatch(self) -> None:
        while not self._stopping:
            try:
                for job in self._jobs.active():
                    if job.status == "queued" and len(self._workers) < SLOTS:
                        with suppress(GridwhyError):  # on a full disk the job stays queued, and says why
                            self._start(job.key)
            except Exception as error:
                readable(error, "starting a job")
            self._jobs.submitted.wait(_LOOK_SECONDS)
            self._jobs.submitted.clear()

    def _start(self, key: str) -> None:
        """A new interpreter, never a fork: a fork during a numba compile would hang."""
        if (claim := self._jobs.claim(key)) is None:
            return
        command = [sys.executable, "-P", "-m", __package__, str(self._workspace.path), key, str(os.getpid())]
        try:
            worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        except OSError:
            claim.release()
            raise
        reaper = self._workers[worker] = threading.Thread(target=self._reap, args=(worker, claim), daemon=True)
        reaper.start()

    def _reap(self, worker: subprocess.Popen[bytes], claim: FileLock) -> None:
        worker.wait()
        stop_group(worker.pid)
        claim.release()
        del self._workers[worker]
        self._jobs.submitted.set()
