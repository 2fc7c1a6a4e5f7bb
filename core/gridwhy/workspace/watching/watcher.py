"""Keeps the watcher's process running while any folder is watched. No file can then take the server down with it."""

import logging
import os
import subprocess
import sys
import time
from pathlib import Path

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs import dispatcher
from gridwhy.workspace.jobs.background import Background
from gridwhy.workspace.jobs.worker import memory_of
from gridwhy.workspace.watching.folders import Folders

_LATE = 30.0  # s without a pulse, after which the watcher counts as dead
_HUNG = 180.0  # and after which it is replaced
_BETWEEN_STARTS = 3.0  # s
_log = logging.getLogger("gridwhy")


def pulse_file(workspace: Workspace) -> Path:
    return workspace.path / "locks" / "watcher.pulse"


def silence(workspace: Workspace) -> float:
    """The seconds since a watcher of this workspace last showed that it runs."""
    try:
        return time.time() - pulse_file(workspace).stat().st_mtime
    except OSError:
        return float("inf")


def is_running(workspace: Workspace) -> bool:
    return silence(workspace) < _LATE


class Watcher(Background):
    subject, pause = "watching folders", 0.25

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._process: subprocess.Popen[bytes] | None = None
        self._started = float("-inf")
        self._idle = time.monotonic()  # when there was last nothing to watch

    @property
    def alive(self) -> bool:
        return super().alive and (time.monotonic() - self._idle < _LATE or is_running(self._workspace))

    def step(self) -> None:
        age = time.monotonic() - self._started
        if not Folders(self._workspace).watched():
            self._idle = time.monotonic()
            self.finish()
        elif self._process is None:
            if age > _BETWEEN_STARTS:
                command = [sys.executable, "-P", "-m", __package__, str(self._workspace.path), str(os.getpid())]
                self._started = time.monotonic()
                self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
        elif why := self._fault(self._process, age):
            _log.warning("The watcher %s, and is started again", why)
            self.finish()

    def finish(self) -> None:
        """Every write of its is a transaction, so ending it is safe."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _fault(self, process: subprocess.Popen[bytes], age: float) -> str:
        if process.poll() is not None:
            return f"ended with status {process.returncode}"
        if memory_of(process.pid) > dispatcher.MOST_BYTES:
            return "outgrew its memory"
        return "hangs" if min(age, silence(self._workspace)) > _HUNG else ""
