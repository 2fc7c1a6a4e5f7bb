"""Prints the figures on PMU exports in docs/results-generators.md.

python tests/benchmarks/pmu.py FOLDER [RUN...]   scores a folder of healthy/, runs/ and truth.csv
python tests/benchmarks/pmu.py --hour            times the commands on an hour of 100 PMUs
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import gridwhy
from gridwhy.grid import demo

sys.path.insert(0, str(Path(__file__).parents[1]))
from pmu_examples import export, sine, step


def is_right(truth, detection):
    """The unit, and nothing else; and apart from that, its control."""
    named = set(truth.generators.split(";")) - {""}
    alarms, swings = {alarm.generator for alarm in detection.alarms}, detection.oscillations
    if truth.kind in ("healthy", "loss"):
        return alarms == named and not swings
    if truth.kind == "sensor":
        return not alarms and not swings and {said.partition("'")[0] for said in detection.outcome.reasons} == named
    wanted = None if truth.kind == "unmetered" else truth.generators
    found = [(one.source, abs(one.hertz - float(truth.frequency_hz)) < 0.02) for one in swings]
    return not alarms and found == [(wanted, True)]


def score(folder, only):
    baseline = gridwhy.calibrate([gridwhy.read_run(path) for path in sorted((folder / "healthy").iterdir())])
    locator, rows, errors = demo.build().locator, [], defaultdict(list)
    for truth in pd.read_csv(folder / "truth.csv", dtype=str).fillna("").itertuples():
        if only and truth.file not in only:
            continue
        run = gridwhy.read_run(folder / "runs" / truth.file)
        detection = gridwhy.detect(run, baseline, locator)
        # A run that lacks one of the baseline's units always needs review, so the search alone gives its status.
        outcome = detection.survey.outcome if truth.kind == "unmetered" else detection.outcome
        right, sure = is_right(truth, detection), outcome.status == "accepted"
        control = right and [one.control for one in detection.oscillations] == [truth.kind]
        wrong = not right or (truth.kind in ("governor", "exciter") and not control)
        rows.append((truth.kind, 1, right, control, sure, sure and wrong))
        if wrong or (not sure and truth.kind not in ("sensor", "unmetered")):
            print(truth.file, truth.kind, truth.generators, truth.size, "→", outcome.verdict, *outcome.reasons[:1])
        if right and truth.kind == "loss":
            sizes = dict(zip(truth.generators.split(";"), truth.size.split(";"), strict=True))
            errors["Loss: size, % of the true one"] += [
                -100 * a.size / float(sizes[a.generator]) for a in detection.alarms
            ]
            errors["Loss: delay, s"] += [alarm.time - float(truth.onset_s) for alarm in detection.alarms]
        elif right and detection.oscillations:
            errors["Oscillation: error of start, s"].append(
                detection.summary()["oscillations"][0]["start"] - float(truth.onset_s)
            )
    columns = ["kind", "runs", "right", "control right", "confident", "confident and wrong"]
    print(pd.DataFrame(rows, columns=columns).groupby("kind").sum().to_string())
    for name, values in errors.items():
        print(f"{name}: least, median, most", np.quantile(values, [0, 0.5, 1]).round(1))


def timed(*arguments):
    began = time.perf_counter()
    command = [sys.executable, "-m", "gridwhy_dashboard", "grid", *map(str, arguments), "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    said = json.loads(process.stdout.read())
    used = os.wait4(process.pid, 0)[2]
    seconds = f"{time.perf_counter() - began:.1f} s ({used.ru_utime + used.ru_stime:.1f} s of processor)"
    return f"{seconds}, {used.ru_maxrss / 1000:.0f} MB: {said[0].get('verdict') if isinstance(said, list) else ''}"


def hour(folder):
    """The files are made by another process, since a child's peak memory starts from its parent's."""
    if not (folder / "hour.csv").exists():
        subprocess.run([sys.executable, __file__, "--make", folder], check=True)
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["GRIDWHY_WORKSPACE"] = workspace
        timed("calibrate", folder / "healthy.csv", "--out", folder / "baseline", "--use")
        timed("detect", folder / "healthy.csv")  # builds the demo's locator
        print(f"{(folder / 'hour.csv').stat().st_size / 1e6:.0f} MB of CSV")
        print("oscillations:", timed("oscillations", folder / "hour.csv"))
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["GRIDWHY_WORKSPACE"] = workspace
        timed("detect", folder / "healthy.csv", "--baseline", folder / "baseline")
        print("detect:", timed("detect", folder / "hour.csv", "--baseline", folder / "baseline"))


if __name__ == "__main__":
    if sys.argv[1] == "--make":
        export(Path(sys.argv[2], "healthy.csv"), 1, count=100, seconds=120, load=step(0.01))
        faults = {7: sine(0.02, 0.7, 900, 2400), 40: step(-0.06, 3000)}
        export(Path(sys.argv[2], "hour.csv"), 2, count=100, seconds=3600, turbine=faults)
    elif sys.argv[1] == "--hour":
        with tempfile.TemporaryDirectory() as scratch:
            hour(Path(sys.argv[2] if sys.argv[2:] else scratch))
    else:
        score(Path(sys.argv[1]), sys.argv[2:])
