"""The watcher's process, as the server starts it: the workspace's folder, and the server's pid.

Each folder has a thread, so that a share which hangs holds up no other.
"""

import gc
import logging
import sys
import threading
import time
from contextlib import suppress

import psutil
from filelock import FileLock

from gridwhy.errors import GridwhyError, readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.intake import Intake, afresh
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.jobs.logs import keep_logs
from gridwhy.workspace.jobs.worker import end, end_with, go_first
from gridwhy.workspace.people import GRIDWHY, acting
from gridwhy.workspace.watching.folders import Folders
from gridwhy.workspace.watching.following import Follower
from gridwhy.workspace.watching.watcher import pulse_file

_LOOK_SECONDS = 0.4
_AFTER_AN_ERROR = 10.0  # s
_SILENT_SHARE = 20.0  # s for one look, after which the folder is shown as not answering
_STUCK = 120.0  # s for a few small files, after which this process makes way for another
_NICENESS = 5  # the pages come first


def watch(path: str, server: str) -> None:
    gc.set_threshold(20_000)
    end_with(int(server))
    go_first()
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))
    workspace = Workspace(path)
    keep_logs(workspace.path)
    followers: dict[int, Follower] = {}
    with FileLock(workspace.path / "locks" / "watcher.lock"):  # another server of this workspace may have one
        threading.Thread(target=_get_ready, args=(workspace,), daemon=True).start()
        while True:
            with suppress(GridwhyError, OSError):  # a full disk: the pulse then stops
                _oversee(workspace, followers)
                pulse_file(workspace).touch()
            time.sleep(_LOOK_SECONDS)


@acting(GRIDWHY)
def _get_ready(workspace: Workspace) -> None:
    with suppress(GridwhyError):  # each folder's status says what is wrong with the workspace
        intake = Intake(workspace)
        intake.place()  # what the last watcher stored, and had not yet placed in events
        if Inbox(workspace).outdated():
            afresh(workspace)
        while not intake.warm_up():  # a new workspace has the demo's records in a moment
            time.sleep(1)


def _oversee(workspace: Workspace, followers: dict[int, Follower]) -> None:
    folders, now = {folder.id: folder for folder in Folders(workspace).watched()}, time.monotonic()
    for follower in followers.copy().values():
        if follower.folder.id not in folders:
            follower.stopping.set()
    for new in folders.keys() - followers.keys():
        followers[new] = Follower(workspace, folders[new])
        threading.Thread(target=_follow, args=(followers[new], followers), daemon=True).start()
    for follower in list(followers.values()):
        if now - (follower.looking_since or now) > _SILENT_SHARE:
            follower.say("It doesn't answer. Its files will be read when it does.")
        if now - (follower.reading_since or now) > _STUCK:
            logging.getLogger("gridwhy").warning(
                "%s: reading is stuck, so the watcher starts again", follower.folder.path
            )
            end()


def _follow(follower: Follower, followers: dict[int, Follower]) -> None:
    logging.getLogger("gridwhy").info("Watching %s", follower.folder.path)
    wait = 0.0
    with acting(GRIDWHY):
        while not follower.stopping.wait(wait):
            try:
                wait = 0.0 if follower.step() else _LOOK_SECONDS
            except Exception as error:
                wait = _AFTER_AN_ERROR
                with suppress(GridwhyError):
                    follower.say(str(readable(error)))
    del followers[follower.folder.id]


if __name__ == "__main__":
    watch(*sys.argv[1:])
