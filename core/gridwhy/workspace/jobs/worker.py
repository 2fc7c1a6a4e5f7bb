"""Keeps worker processes from outliving their parent, and from taking its memory."""

import os
import signal
import sys
import threading
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

WATCH_SECONDS = 0.5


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


def memory_of(leader: int) -> int:
    """The bytes that a worker and whatever it started have in memory."""
    held = 0
    with suppress(psutil.Error):
        for process in (worker := psutil.Process(leader), *worker.children(recursive=True)):
            with suppress(psutil.Error):
                held += process.memory_info().rss
    return held


def go_first() -> None:
    """If Linux runs out of memory all the same, as in a small container, it ends this process and spares the server."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")


def end() -> NoReturn:
    """End this process and its children at once."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.terminate()
    os._exit(0)


def _watch_parent(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        while parent in (process.pid for process in psutil.Process().parents()):
            time.sleep(WATCH_SECONDS)
    end()
