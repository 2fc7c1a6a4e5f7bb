"""Serves the dashboard."""

import ctypes
import logging
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import waitress

from gridwhy import __version__
from gridwhy.errors import GridwhyError
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.intake import afresh
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.jobs.dispatcher import Dispatcher
from gridwhy.workspace.jobs.logs import keep_logs
from gridwhy.workspace.notices.notifier import Notifier
from gridwhy.workspace.people import GRIDWHY, acting
from gridwhy.workspace.watching.folders import Folders
from gridwhy.workspace.watching.watcher import Watcher
from gridwhy_dashboard.server import following
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.api.routes import MOST_HEAVY_CALLS
from gridwhy_dashboard.server.app import create_app, warm_up
from gridwhy_dashboard.server.routes import MOST_DOWNLOADS, MOST_UPLOAD_BYTES
from gridwhy_dashboard.server.screening import screened

USUAL_PORT = 8050
_PAGE_THREADS = 8
_M_ARENA_MAX = -8  # from malloc.h
_log = logging.getLogger("gridwhy")


def serve(
    workspace: Workspace,
    access: Access,
    port: int | None,
    browser: bool,
    say: Callable[[str], None],
    watch: Sequence[Path] = (),
) -> None:
    access.check_guarded(workspace.accounts.exist())
    listener = _listen(access.host, port)
    address, site = _addresses(access, listener.getsockname()[1])
    _share_one_heap()
    keep_logs(workspace.path)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stopping:
        stopping.callback(workspace.close)
        stopping.enter_context(Folders(workspace).given(watch))
        _log.info("gridwhy %s started at %s", __version__, address)
        stopping.callback(_log.info, "gridwhy stopped")
        duties = {
            "jobs": stopping.enter_context(Dispatcher(workspace)),
            "watcher": stopping.enter_context(Watcher(workspace)),
            "notices": stopping.enter_context(Notifier(workspace, site)),
        }
        stopping.callback(following.stop_all)
        first_jobs = demo.submit_missing(workspace, demo.RUN, demo.EVENTS)
        app = create_app(workspace, access)
        app.server.config["DUTIES"] = duties
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            app.server,
            sockets=[listener],
            threads=_PAGE_THREADS + MOST_DOWNLOADS + MOST_HEAVY_CALLS,
            connection_limit=500,
            asyncore_use_poll=True,  # select() fails once a process has 1,024 files open
            ident="gridwhy",
            max_request_body_size=MOST_UPLOAD_BYTES,
        )
        server.channel_class = screened(app.server.extensions["gate"].admits)
        say(f"gridwhy is at {address} (Ctrl+C stops it). Workspace: {workspace.path}")
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        threading.Thread(target=_get_ready, args=(workspace, first_jobs), daemon=True).start()
        server.run()


@acting(GRIDWHY)
def _get_ready(workspace: Workspace, first_jobs: list[str]) -> None:
    """The first page has the cores to itself; the rest of the demo is made while it is being read."""
    with suppress(GridwhyError):  # the pages say what is wrong with the workspace
        while any(workspace.jobs.state(key).active for key in first_jobs):
            time.sleep(0.1)
        warm_up(workspace)
        demo.submit_missing(workspace, "lines", "paper")
        if Inbox(workspace).outdated():  # by an earlier release, or by work that was cut short
            afresh(workspace)


def _addresses(access: Access, port: int) -> tuple[str, str]:
    """The dashboard's address on this machine, and the one that a notice links to."""

    def on(name: str) -> str:
        return f"http://{f'[{name}]' if ':' in name else name}:{port}{access.prefix}"

    everywhere = {"0.0.0.0": "127.0.0.1", "::": "::1"}
    site = on(socket.gethostname() if access.host in everywhere else access.host)
    return on(everywhere.get(access.host, access.host)), next(
        (url.rstrip("/") + "/" for url in access.public_urls), site
    )


def _share_one_heap() -> None:
    """glibc would give each of the server's threads a heap, which keeps the most that it ever held."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise GridwhyError(f"Can't listen on {host}:{port} ({error.strerror}). Choose another --port.") from error
