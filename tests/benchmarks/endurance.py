"""Kills the server and its workers at random moments, then loads it with ten visitors. It serves on 127.0.0.1 only.

    python tests/benchmarks/endurance.py [--kills 50] [--seconds 60] [--seed 0]

Any loss, orphan, error or mixed-up answer stops it with an AssertionError.
"""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from crash_trials import KILLS, Kills, crowd, stored_rows
from driving import Server
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace


def with_demo(folder):
    workspace = Workspace(folder)
    for role in demo.ROLES:
        demo.in_use(workspace, role)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"kills": 50, "visitors": 10, "seconds": 60, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if asked.kills:
            with Kills(with_demo(Path(scratch, "killed")), asked.seed) as kills:
                for number, kind in enumerate(itertools.islice(itertools.cycle(KILLS), asked.kills), 1):
                    kills.kill(*kind)
                    print(f"kill {number}: {kind[1]}, during {kind[0]}: whole", file=sys.stderr, flush=True)
            for (work, victim), count in sorted(kills.landed.items()):
                print(f"{work:14} {victim:8} {count}")
            print(f"{kills.landed.total()} kills; {len(stored_rows(kills.workspace.path)):,} rows stored, none lost")
        if asked.seconds:
            with Server(with_demo(Path(scratch, "crowded"))) as server:
                times = crowd(server, asked.visitors, asked.seconds)
            assert "Traceback" not in server.log.read_text(), server.log.read_text()
            median, slow = np.percentile(times, [50, 95])
            print(f"{asked.visitors} visitors, {len(times):,} requests, no error, every answer its visitor's own")
            print(f"median {median:.2f} s, 95th percentile {slow:.2f} s")


if __name__ == "__main__":
    main()
