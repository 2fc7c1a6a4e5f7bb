"""The Dash background callback that follows a training run.

It only watches. The dispatcher's worker does the training, so that a reload loses nothing and twelve clicks train once.
"""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from typing import Any

import diskcache
import multiprocess
from dash import ClientsideFunction, Dash, DiskcacheManager, Input, Output
from plotly.io.json import to_json_plotly

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.cache import PlainDisk
from gridwhy.workspace.jobs.worker import end_with

STORES = ("follow", "unfollow", "job-step", "followed")
_LOOK_SECONDS = 0.1
_LONGEST_SECONDS = 60  # then a page that is still open asks again, and a closed one leaves no process behind


class _ComponentDisk(PlainDisk):
    """Any page's background callback may return components or figures."""

    def as_json(self, value: Any) -> str:
        return to_json_plotly(value)


def manager(workspace: Workspace) -> DiskcacheManager:
    """Its cache only carries messages between live processes, so it lies with the locks, which no one deletes."""
    multiprocess.set_start_method("spawn", force=True)  # a fork would inherit the server's socket and its locks
    folder = workspace.path / "locks" / "callbacks"
    try:
        cache = diskcache.Cache(str(folder), disk=_ComponentDisk, sqlite_synchronous=0)
    except sqlite3.DatabaseError:
        shutil.rmtree(folder)
        cache = diskcache.Cache(str(folder), disk=_ComponentDisk, sqlite_synchronous=0)
    return DiskcacheManager(cache, expire=600)


def add_callbacks(app: Dash, workspace: Workspace) -> None:
    folder, server = str(workspace.path), os.getpid()

    @app.callback(
        Output("followed", "data"),
        Input("follow", "data"),
        background=True,
        progress=[Output("job-bar", "value"), Output("job-message", "children"), Output("job-step", "data")],
        cancel=[Input("job-cancel", "n_clicks"), Input("unfollow", "data")],
        interval=200,
        prevent_initial_call=True,
    )
    def follow(set_progress: Callable[[Any], None], asked: dict[str, Any]) -> dict[str, Any]:
        end_with(server)
        jobs, until, said = Workspace(folder).jobs, time.monotonic() + _LONGEST_SECONDS, None
        while (job := jobs.state(str(asked["key"]))).active and time.monotonic() < until:
            if said != (said := job.said):
                set_progress((f"{job.share:.3f}", said, time.time()))
            time.sleep(_LOOK_SECONDS)
        return asked | {"status": job.status}

    for store, function in (("job-step", "stepped"), ("followed", "followed")):
        app.clientside_callback(
            ClientsideFunction("gridwhy", function), Input(store, "data"), prevent_initial_call=True
        )


def stop_all() -> None:
    """End every background callback's process."""
    for process in multiprocess.active_children():
        process.kill()
