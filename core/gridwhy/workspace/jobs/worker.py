"""What runs inside a job's own process, and what keeps such processes from outliving their parent."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

import psutil

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.queue import Jobs

_WATCH_SECONDS = 0.5
_GRACE_SECONDS = 1.5  # for a cancelled job to stop by itself


def run_job(request: Mapping[str, Any], folder: str) -> None:
    """Do the job whose key a page asked for."""
    with suppress(GridwhyError):  # the workspace can't be opened: the job then reads as interrupted
        jobs = Workspace(folder).jobs
        threading.Thread(target=_watch_cancel, args=(jobs, request["key"]), daemon=True).start()
        jobs.run(request["key"])


def guarded(parent: int, work: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    """Do the work in a process group of its own, which ends with the work or with the parent."""
    if sys.platform != "win32":
        os.setpgrp()
    end_with(parent)
    work(*arguments)
    _end()


def tethered(**settings: Any) -> AbstractContextManager[Any]:
    """Inside this, joblib's processes end with this one, even if it is killed."""
    import joblib

    return joblib.parallel_config("loky", initializer=end_with, initargs=(os.getpid(),), **settings)


def end_with(parent: int) -> None:
    """End this process, and its own children, when that one is gone. Ctrl+C is left to that one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_watch_parent, args=(parent,), daemon=True).start()


def stop_group(leader: int) -> None:
    """End a worker and whatever it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _watch_parent(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        while parent in (process.pid for process in psutil.Process().parents()):
            time.sleep(_WATCH_SECONDS)
    _end()


def _watch_cancel(jobs: Jobs, key: str) -> None:
    """A long step reports no progress, so it never sees the flag. Every write is a transaction: ending is safe."""
    while not jobs.cancelling(key):
        time.sleep(_WATCH_SECONDS)
    time.sleep(_GRACE_SECONDS)
    _end()


def _end() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.terminate()
    os._exit(0)
