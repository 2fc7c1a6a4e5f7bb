"""What runs inside a job's own process."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from gridwhy.workspace.folder import Workspace


def run_job(folder: str, key: str) -> None:
    Workspace(folder).jobs.run(key)


def guarded(parent: int, work: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    """Do the work in a process group of its own, which ends with the work or with the parent."""
    if sys.platform != "win32":
        os.setpgrp()
    end_with(parent)
    work(*arguments)
    _end()


def end_with(parent: int) -> None:
    """End this process, and its own children, when that one is gone."""
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def stop_group(leader: int) -> None:
    """End a worker and whatever it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _watch(parent: int) -> None:
    while parent in (process.pid for process in psutil.Process().parents()):
        time.sleep(0.5)
    _end()


def _end() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.terminate()
    os._exit(0)
