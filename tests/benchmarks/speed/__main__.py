"""Times gridwhy through the page, the command, Python and HTTP, beside its peers. docs/speed.md gives the method.

uv run python tests/benchmarks/speed [--only NAME ...] [--before REVISION] [--scale 0.1] [--json FILE] [--markdown FILE]
"""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))  # for `driving`

import day_one
import engines
import interactions
import large
import starts
from bench import Bench
from rows import hardware, markdown

MODULES = (starts, interactions, day_one, engines, large)
GROUPS = {group.__name__: group for module in MODULES for group in module.GROUPS}


def main():
    parser = argparse.ArgumentParser(prog="speed", description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", action="extend", choices=GROUPS, metavar="NAME", help=", ".join(GROUPS))
    parser.add_argument("--before", metavar="REVISION", help="time this commit's pages too, turn and turn about")
    parser.add_argument("--seed", type=int, default=2718, help="for every input")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the large inputs' sizes")
    parser.add_argument("--repeats", type=int, default=9, help="of each quick measurement; the median is given")
    parser.add_argument("--json", type=Path, help="write the rows here")
    parser.add_argument("--markdown", type=Path, help="write the tables here, as well as printing them")
    options = parser.parse_args()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that its servers are stopped too
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process compiles its imports again
    rows, failed = [], []
    with tempfile.TemporaryDirectory(prefix="gridwhy-speed-") as scratch, ExitStack() as stack:
        bench = Bench(Path(scratch), options.seed, options.scale, options.repeats, stack, options.before)
        for name in options.only or GROUPS:
            began = time.perf_counter()
            try:
                for row in GROUPS[name](bench):
                    rows.append(row)
                    print(row, file=sys.stderr)
            except Exception:
                failed.append(name)
                traceback.print_exc()
            print(f"[{name}: {time.perf_counter() - began:.0f} s]", file=sys.stderr)

    text = f"{hardware()} Seed {options.seed}, scale {options.scale:g}.\n\n{markdown(rows)}"
    print(text)
    if options.markdown:
        options.markdown.write_text(text, encoding="utf-8")
    if options.json:
        listed = [asdict(row) | {"ratio": row.ratio, "met": row.met} for row in rows]
        whole = {"hardware": hardware(), "seed": options.seed, "scale": options.scale, "failed": failed, "rows": listed}
        options.json.write_text(json.dumps(whole, indent=1, default=lambda scalar: scalar.item()), encoding="utf-8")
    if failed:
        sys.exit(f"These could not be measured: {', '.join(failed)}.")


main()
