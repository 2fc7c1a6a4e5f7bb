"""Reading COMTRADE, beside the comtrade package, for docs/formats.md: python tests/benchmarks/readers.py"""

import time
import timeit
from functools import partial

import comtrade
import numpy as np
from large_inputs import comtrade_pair

from gridwhy.files.comtrade import parse_comtrade


def side_by_side(*works, rounds=5):
    """Each one's least processor time in ms. They take turns, so that a busy computer slows them alike."""
    timers = [timeit.Timer(work, timer=time.process_time) for work in works]
    calls = [max(int(0.02 / min(timer.repeat(2, 1))), 1) for timer in timers]
    times = [[timer.timeit(count) / count for timer, count in zip(timers, calls, strict=True)] for _ in range(rounds)]
    return 1e3 * np.min(times, axis=0)


def read_by_package(cfg, dat):
    comtrade.Comtrade().read(cfg, dat)


if __name__ == "__main__":
    for rows, analog, status in ((1000, 8, 8), (10_000, 24, 64), (50_000, 8, 0)):
        for kind in ("BINARY", "ASCII"):
            cfg, dat = comtrade_pair(kind, rows, analog, status)
            ours, theirs = side_by_side(
                partial(parse_comtrade, cfg, dat, "a.cfg"),
                partial(read_by_package, cfg.decode(), dat.decode() if kind == "ASCII" else dat),
            )
            print(f"{kind} {rows} x {analog}A {status}D: {ours:.2f} ms, the package {theirs:.1f}: {theirs / ours:.0f}x")
