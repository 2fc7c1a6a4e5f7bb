"""Imports, analyses and groups many records by command, then times the inbox on them.

    uv run python tests/benchmarks/many_records.py [COUNT]

The records are the demo's simulated ones, station recorders' and relays', at 200 stations over a year.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from calling import Caller, in_process
from driving import COMMAND
from gridwhy.analysis.register import register_bytes
from gridwhy.analysis.simulation import demo_records
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Events

SITES = 50  # each with the demo's four stations


def write(folder, count):
    recordings, lines = demo_records()
    for number in range(count):
        copy, which = divmod(number, len(recordings))
        one = recordings[which]
        started = datetime.fromisoformat(one.started) + timedelta(hours=13.1234567 * copy)
        moved = replace(one, station=f"{one.station} {copy % SITES}", started=started.isoformat())
        write_comtrade(moved, folder / "records" / f"{number}.cfg")
    rows = [replace(line, station=f"{line.station} {site}") for site in range(SITES) for line in lines]
    (folder / "lines.csv").write_bytes(register_bytes(rows))


def timed(what, work):
    started = time.perf_counter()
    work()
    print(f"{what}: {time.perf_counter() - started:.2f} s", flush=True)


def main(count):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write(folder, count + 1)
        for ending in ("cfg", "dat"):
            (folder / "records" / f"{count}.{ending}").rename(folder / f"one.{ending}")

        def command(*arguments):
            subprocess.run(
                [*COMMAND, "lines", *arguments, "--workspace", "w"], cwd=folder, check=True, capture_output=True
            )

        timed(f"Import, analyse and group {count:,}", lambda: command("import", "records", "--lines", "lines.csv"))
        timed("Analyse one more", lambda: command("analyse", "one.cfg"))
        workspace = Workspace(folder / "w")
        tab, events = Caller(in_process(workspace)), Events(workspace)
        print(f"{events.count():,} lines in the inbox; {workspace.database.path.stat().st_size / 1e6:,.0f} MB")
        tab.open(f"/lines?record={events.listed(limit=2)[1].lead}")
        record = f"/lines?record={events.listed(limit=1)[0].lead}"
        for address in (
            "/lines",
            "/lines?search=hilltop+7",
            "/lines?list=records",
            record,
            "/log",
            "/log?find=riverside",
        ):
            timed(address, lambda address=address: tab.open(address))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
