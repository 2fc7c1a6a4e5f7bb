"""Worker processes for long jobs, and the Dash background-callback manager that starts them."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import multiprocess
from dash import DiskcacheManager
from dash.background_callback.managers import BaseBackgroundCallbackManager
from filelock import FileLock

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.queue import MOST_WORKERS
from gridwhy.workspace.jobs.worker import guarded, run_job, stop_group

_SPAWN = multiprocess.get_context("spawn")  # a fork during a numba compile would hang


class Workers(DiskcacheManager):
    """Starts one worker for each job, however often it is asked. A job ends by its cancel flag, not by the browser.

    A job keeps its own progress and result in the workspace's diskcache, under a key that outlives the page. Dash
    reads that cache through the workspace too, so that a deleted or damaged one is a miss here as well.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._alive: set[int] = set()
        self._starting = threading.Lock()
        self.handle = workspace.cache
        BaseBackgroundCallbackManager.__init__(self, cache_by=None)

    def callback(self) -> Callable[..., None]:
        """The background callback. It is the engine's own, so that a worker imports neither Dash nor the pages."""
        return run_job

    def make_job_fn(self, fn: Callable[..., None], progress: Any, key: Any = None) -> Callable[..., None]:
        return fn

    def call_job_fn(self, key: str, job_fn: Callable[..., None], args: Any, context: Any) -> int:
        if isinstance(args[0], dict):
            self.start(str(args[0].get("key")), job_fn)
        return 0  # no process for Dash to poll or kill: pages follow the job by its key

    def terminate_job(self, job: Any) -> None:
        """Leaving the page must not end the work."""

    def get_or_create_signing_secret(self, generate: Callable[[], bytes]) -> bytes:
        return generate()

    def start(self, key: str, work: Callable[..., None] = run_job) -> None:
        """Nothing happens while too many are alive, or the disk is full: the job stays queued, and is asked again."""
        with self._starting, suppress(GridwhyError):
            claim = self._workspace.jobs.claim(key) if len(self._alive) < MOST_WORKERS else None
            if claim is None:
                return
            arguments = ({"key": key}, str(self._workspace.path))
            process = _SPAWN.Process(target=guarded, args=(os.getpid(), work, arguments))
            try:
                process.start()
            except OSError:
                claim.release()
                raise
            self._alive.add(process.pid)
            threading.Thread(target=self._reap, args=(process, claim), daemon=True).start()

    def stop_all(self) -> None:
        for process in multiprocess.active_children():
            process.kill()
            stop_group(process.pid)

    def _reap(self, process: Any, claim: FileLock) -> None:
        process.join()
        stop_group(process.pid)
        self._alive.discard(process.pid)
        claim.release()
