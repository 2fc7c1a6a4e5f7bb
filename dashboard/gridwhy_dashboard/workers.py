"""Worker processes for long jobs, and the Dash background-callback manager that starts them."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import diskcache
import multiprocess
from dash import DiskcacheManager

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs import MOST_WORKERS
from gridwhy.workspace.worker import guarded, run_job, stop_group

_SPAWN = multiprocess.get_context("spawn")  # a fork during a numba compile would hang


class Workers(DiskcacheManager):
    """Starts one worker for each job, however often it is asked. A job ends by its cancel flag, not by the browser."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._alive: set[int] = set()
        self._starting = threading.Lock()
        super().__init__(workspace.cache.handle, expire=60)

    @property
    def handle(self) -> diskcache.Cache:
        return self._workspace.cache.handle

    @handle.setter
    def handle(self, _: diskcache.Cache) -> None:
        """The workspace reopens its cache when that is deleted, so none is held here."""

    def callback(self) -> Callable[[dict[str, Any]], None]:
        """The background callback. It stands here so that a worker need not import the pages."""
        folder = str(self._workspace.path)

        def work(job: dict[str, Any]) -> None:
            run_job(folder, str(job["key"]))

        return work

    def call_job_fn(self, key: str, job_fn: Callable[..., None], args: Any, context: Any) -> int:
        self.start(str(args[0]["key"]), job_fn, key, self._make_progress_key(key), args, context, self.expire)
        return 0  # no process for Dash to poll or kill: pages follow the job by its key

    def terminate_job(self, job: Any) -> None:
        """Leaving the page must not end the work."""

    def start(self, key: str, work: Callable[..., None], *arguments: Any) -> None:
        with self._starting:
            if len(self._alive) >= MOST_WORKERS or not self._workspace.jobs.claim(key):
                return
            process = _SPAWN.Process(target=guarded, args=(os.getpid(), work, arguments))
            try:
                process.start()
            except OSError:
                self._workspace.jobs.abandon(key)
                raise
            self._alive.add(process.pid)
        threading.Thread(target=self._reap, args=(process, key), daemon=True).start()

    def stop_all(self) -> None:
        for process in multiprocess.active_children():
            process.kill()
            stop_group(process.pid)

    def _reap(self, process: Any, key: str) -> None:
        process.join()
        stop_group(process.pid)
        self._alive.discard(process.pid)
        with suppress(GridwhyError):  # a full disk
            self._workspace.jobs.abandon(key)
