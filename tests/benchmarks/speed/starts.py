"""From the command to the first chart."""

import time
from statistics import median

import inputs
from bench import run, watching
from pages import rest, until
from rows import Row

from driving import COMMAND, Server

BOTH_FAULTS = "document.querySelectorAll('.showcase > .region:has(.sketch .trace)').length === 2 && Date.now()"
LIVE = "!document.querySelector('#first-paint') && Date.now()"  # Dash has replaced the overview's still copy


def _first_chart(visitor, url, began, process):
    """Seconds to it and until the page takes clicks, the callbacks that it made, and the server's memory then."""
    visitor.page.goto(url, wait_until="commit")
    drawn = until(visitor.page, "window.stopwatch?.firstChart()") / 1000
    live = until(visitor.page, LIVE) / 1000
    with watching(process.pid) as spent:
        rest(visitor.page)
    return drawn - began, live - began, visitor.page.evaluate("stopwatch.callbacks"), spent.megabytes


def _start(bench, serve):
    with bench.tab() as visitor:
        began = time.time()
        with serve() as server:
            return _first_chart(visitor, server.url, began, server.process)


def _peer_start(bench, *arguments):
    with bench.tab() as visitor:
        began = time.time()
        with bench.peer_server(*arguments) as (process, url):
            return _first_chart(visitor, url, began, process)


def _very_first_start(bench):
    """An empty workspace, and no compiled kernel. Seconds to both faults."""
    with bench.tab() as visitor:
        began = time.time()
        with Server(bench.folder() / "workspace", env={"NUMBA_CACHE_DIR": str(bench.folder())}) as server:
            visitor.page.goto(server.url, wait_until="commit")
            return until(visitor.page, BOTH_FAULTS) / 1000 - began


def start(bench):
    cases, saved = inputs.detector_cases(bench, "G3") / "arrays.npz", bench.folder() / "explainer.joblib"
    releases = list(bench.releases())

    def turn(*arguments):
        return [_peer_start(bench, cases, *arguments), *(_start(bench, serve) for serve in releases)]

    turn(saved)  # each reads its libraries from disk once, untimed
    medians = [list(map(median, zip(*runs, strict=True))) for runs in zip(turn(), turn(), turn(), strict=True)]
    (theirs, _, peer_callbacks, _), (ours, live, callbacks, _) = medians[:2]
    before, _, callbacks_before, _ = medians[2] if bench.before else [None] * 4
    note = f"explainerdashboard, 800 rows; from an explainer that it saved, {_peer_start(bench, cases, saved)[0]:.1f} s"
    yield Row("Command to first chart, demo built", "page", ours, peer=theirs, before=before, times=4, note=note)
    yield Row("Command to the page taking clicks", "page", live, peer=theirs, before=before)
    yield Row("Callbacks at page load", "page", callbacks, "", peer=peer_callbacks, before=callbacks_before, most=6)
    explained, note = _very_first_start(bench), "An empty workspace, and no compiled kernel"
    yield Row("The very first start, to both faults explained", "page", explained, peer=theirs, times=2, note=note)


def command_help(bench):
    yield Row("`gridwhy --help`", "command", median(run(*COMMAND, "--help").seconds for _ in range(5)), most=0.3)


GROUPS = (start, command_help)
