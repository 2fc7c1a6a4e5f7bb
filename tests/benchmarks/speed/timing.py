"""Timing inside a child process. It needs only the standard library, so the peers' environment runs it too."""

import json
import statistics
import sys
import time


def timed(work, repeats=1):
    """The median seconds, and the last result. Repeated work is first run once untimed, to compile and warm it."""
    if repeats > 1:
        work()
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), result


def answer(functions):
    """Call the function that the command line names, and print its result."""
    result = functions[sys.argv[1]](*json.loads(sys.argv[2]))
    print(json.dumps(result, default=lambda array: array.tolist()))
