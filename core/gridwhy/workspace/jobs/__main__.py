"""A worker process, as the dispatcher starts it: the workspace's folder, the job's key, and the dispatcher's pid."""

import gc
import sys
import threading
import time
from contextlib import suppress

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.logs import keep_logs
from gridwhy.workspace.jobs.worker import WATCH_SECONDS, end, end_with, go_first

_GRACE_SECONDS = 1.5  # for a cancelled job to stop by itself


def work(folder: str, key: str, parent: str) -> None:
    gc.set_threshold(20_000)  # most of a short job is imports, which leave no garbage
    end_with(int(parent))
    go_first()
    with suppress(GridwhyError):  # the workspace can't be opened: the job then reads as interrupted
        workspace = Workspace(folder)
        keep_logs(workspace.path)
        threading.Thread(target=_watch_cancel, args=(workspace, key), daemon=True).start()
        workspace.jobs.run(key)
    end()


def _watch_cancel(workspace: Workspace, key: str) -> None:
    """A long step reports no progress, so it never sees the flag. Every write is a transaction: ending is safe."""
    while not workspace.jobs.state(key).cancelling:
        time.sleep(WATCH_SECONDS)
    time.sleep(_GRACE_SECONDS)
    end()


if __name__ == "__main__":
    work(*sys.argv[1:])
