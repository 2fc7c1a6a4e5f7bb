"""A server with a watched folder, a webhook and twenty people at work.

    uv run python tests/benchmarks/unattended.py [RECORDS] [--idle-files 100000]

The records are the demo's simulated ones, at many stations. Each person asks for a page every 3 s, on average.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from gridwhy.workspace import demo, line_training
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.watching.scanning import Scanner
from listening import Webhook, grouped, put_many, until
from utility import Crowd, Utility

PEOPLE, PAUSE, COPIES, LOOK = 20, 3.0, 3, 0.4


def slow_copies(utility, scratch, name, first):
    times = [utility.copy_slowly(scratch, f"{name} {n}", -9000 - 100 * (first + n), 0.5) for n in range(COPIES)]
    listed, told = np.max(times, axis=0)
    print(f"A slow copy, {name.lower()}: in the API after {listed:.1f} s, told after {told:.1f} s (worst of {COPIES})")


def served(scratch, count):
    workspace = Workspace(scratch / "served")
    for part in demo.missing(workspace):
        workspace.jobs.do(demo.build.given(part))
    put_many(scratch / "many", count)
    with Webhook() as hook, Utility(workspace.path, scratch / "share", hook, PEOPLE) as utility:
        slow_copies(utility, scratch, "Alone", 0)
        key = workspace.jobs.submit(line_training.run.given({}, simulated=5000))
        until(lambda: workspace.jobs.state(key).share)
        slow_copies(utility, scratch, "Beside training", COPIES)
        assert workspace.jobs.state(key).active, "the training ended too soon"
        workspace.jobs.cancel(key)
        with Crowd(utility, PAUSE) as crowd:
            began = time.monotonic()
            utility.drop(scratch / "many")
            print(f"{count:,} records at once, with two kills: {time.monotonic() - began:.0f} s")
    undisturbed = utility.undisturbed(scratch / "undisturbed", workers=-1)
    events = utility.count("events WHERE NOT demo AND id NOT LIKE 'run-%'")
    print(f"Records: {utility.count('records WHERE NOT demo'):,}; imported twice: {utility.imported_twice()}")
    print(f"Events: {events:,}; the same as an undisturbed import: {grouped(workspace) == grouped(undisturbed)}")
    worded, messages = utility.count("outbox WHERE page != 'lines'"), [one["message"] for one in hook.taken]
    print(f"Notices worded: {worded:,}; messages: {len(messages):,}; alike: {len(messages) - len(set(messages))}")
    by_page = defaultdict(list)
    for seconds, page in crowd.times:
        by_page["all"].append(seconds)
        by_page[page].append(seconds)
    for page, times in by_page.items():
        print(f"  {page}: {len(times)} requests, median {np.median(times):.2f} s, 95% {np.quantile(times, 0.95):.2f} s")
    print(f"{PEOPLE} people: {crowd.reviews} reviews, {len(crowd.errors)} errors", *crowd.errors[:3])


def idle(folder, files):
    """In 200 subfolders. Only the looking is timed: nothing is read."""
    for number in range(files):
        (inner := folder / str(number // 2 % 200)).mkdir(parents=True, exist_ok=True)
        (inner / f"{number // 2}.{('cfg', 'dat')[number % 2]}").touch()
    scanner = Scanner(folder, {}, folder / "workspace")
    while not scanner.has_seen_all:
        scanner.look([])
    time.sleep(4)
    scanner.look([])
    rounds = []
    for change in (b"1", b"12"):  # the second waits for a whole round
        (folder / "0" / "0.dat").write_bytes(change)
        began, looks = time.process_time(), 1
        while not scanner.look([]):
            looks += 1
        rounds.append((looks, (time.process_time() - began) / looks))
    looks, each = rounds[-1]
    print(f"{files:,} idle files: {each / (each + LOOK):.1%} of a core; a round takes {looks * (each + LOOK):.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("records", type=int, nargs="?", default=2000)
    parser.add_argument("--idle-files", type=int, default=100_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.records:
            served(Path(scratch), given.records)
        if given.idle_files:
            idle(Path(scratch, "idle"), given.idle_files)
