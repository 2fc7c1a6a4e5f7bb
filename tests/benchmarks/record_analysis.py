"""The record analysis against the answers in ../shared/data: python tests/benchmarks/record_analysis.py [--misses]

The criteria were designed on the development part. `--part aside` scores the rest, and `--part whole` both.
`--ship` writes the figures that the overview and the reports show.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gridwhy import __version__
from gridwhy.analysis import Analysis, analyse
from gridwhy.analysis.register import read_register
from gridwhy.analysis.simulation import Feeder, Network, Protection, Recorder, ShortCircuit, record, simulate
from gridwhy.errors import GridwhyError
from gridwhy.lines.reading import read_recording
from gridwhy.records.sample_table import Layout

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
FIRST_SCORED = "59bcf77"  # the engine as it stood before anyone had opened the records that were set aside


@dataclass(frozen=True)
class DataSet:
    name: str
    folder: str  # where its `file` column starts from
    group: str  # the column by which it is split
    aside: str
    onset_ms: float
    cleared_ms: float
    current: float


FEEDERS = DataSet("feeder-faults", "records", "station", "S03 S04 S09 S12 S14", 3, 5, 0.05)
REAL = DataSet(
    "real-faults",
    ".",
    "event",
    "br200622 br210720 br211030 cn-zh5 keating rte00 rte06 rte10 strathmore wisp2",
    6,
    10,
    0.1,
)


@dataclass(frozen=True)
class Scored:
    truth: dict
    path: Path
    analysis: Analysis | None  # None if the record could not be read
    seconds: float


def analysed(data, part="development", register=False, folder=DATA):
    """Each record of that part, with its row of truth. Only distance may use the register."""
    lines = read_register(folder / data.name / "lines.csv") if register else None
    with (folder / data.name / "truth.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for truth in rows:
        if part != "whole" and (truth[data.group] in data.aside.split()) != (part == "aside"):
            continue
        path = folder / data.name / data.folder / truth["file"]
        try:
            recording = read_recording(path, Layout(frequency=50)) if path.suffix == ".csv" else read_recording(path)
            start = time.process_time()
            yield Scored(truth, path, analyse(recording, lines), time.process_time() - start)
        except GridwhyError as error:
            print(error, file=sys.stderr)
            yield Scored(truth, path, None, 0)


def marks(data, truth, said):
    """Right or wrong, for each measure that this row has an answer to."""

    def near(key, tolerance):
        return said.get(key) is not None and abs(said[key] - float(truth[key])) <= tolerance

    found = {}
    if truth["fault"]:
        found["Type"] = said.get("fault") == truth["fault"]
    if truth.get("recorder") == "station" and truth["feeder"]:
        found["Feeder or bay"] = said.get("feeder") == truth["feeder"]
    if truth.get("faulted_channel"):
        found["Feeder or bay"] = truth["faulted_channel"] in (said.get("faulted_channels") or ())
    if truth["direction"]:
        found["Direction"] = said.get("direction") == truth["direction"]
    confident = said.get("status") == "accepted"
    if confident:
        found["Of the confident, right"] = all(found.values())
    found["Confident"] = confident
    timed = truth["current_a"] or data is REAL
    if truth["onset_ms"]:
        found[f"Onset within {data.onset_ms} ms"] = near("onset_ms", data.onset_ms)
    if truth["cleared_ms"] and timed:
        found[f"Clearing within {data.cleared_ms} ms"] = near("cleared_ms", data.cleared_ms)
    if truth["current_a"]:
        found[f"Current within {data.current:.0%}"] = near("current_a", data.current * float(truth["current_a"]))
    if truth["reclose"] and timed:
        found["Reclose"] = said.get("reclose") == truth["reclose"]
    elif "no reclose before the record ends" in truth.get("basis", ""):
        found["Reclose"] = said.get("reclose") in (None, "none")
    if truth.get("trip_ms"):
        found["Pick-up and trip within 2 ms"] = near("pickup_ms", 2) and near("trip_ms", 2)
    if truth.get("nature") in ("steady", "arcing", "intermittent", "self-clearing"):
        lasting = "cleared" if truth["cleared_ms"] else "standing"
        found["Nature"] = said.get("nature") == {"steady": lasting, "arcing": lasting}.get(
            truth["nature"], truth["nature"]
        )
    return found


def report(data, part, misses):
    totals, seconds = {}, []
    for scored in analysed(data, part):
        said = scored.analysis.summary() if scored.analysis else {}
        found = marks(data, scored.truth, said)
        seconds.append(scored.seconds)
        for measure, right in found.items():
            totals.setdefault(measure, []).append(right)
        if misses and not all(found.values()):
            print(f"{scored.path.name}: {', '.join(measure for measure, right in found.items() if not right)}")
            print("   truth:", *(value for key, value in list(scored.truth.items())[2:] if value and key != "basis"))
            print("   said: ", *(value for key, value in said.items() if value and key != "faulted_channels"))
    print(f"\n{data.name}, {part}: {len(seconds)} records, median {1000 * np.median(seconds):.1f} ms each")
    for measure, rights in sorted(totals.items()):
        print(f"  {measure:30} {sum(rights):4} of {len(rights):3}  {np.mean(rights):6.1%}")


def counts(part):
    """For each data set, the fields of a `track_record.Scoring` that are measured."""
    for data in (FEEDERS, REAL):
        rows = [marks(data, one.truth, one.analysis.summary() if one.analysis else {}) for one in analysed(data, part)]
        wrong = [row for row in rows if not all(row.get(name, True) for name in ("Type", "Feeder or bay", "Direction"))]
        names = sorted({name for row in rows for name in row} - {"Confident", "Of the confident, right"})
        answers = {name: [row[name] for row in rows if name in row] for name in names}
        yield {
            "data": data.name,
            "simulated": data is FEEDERS,
            "version": __version__,
            "records": len(rows),
            "confident": sum(row["Confident"] for row in rows),
            "confident_wrong": sum(row["Confident"] for row in wrong),
            "wrong": len(wrong),
            "measures": {name: [int(sum(right)), len(right)] for name, right in answers.items()},
        }


def ship():
    """The part set aside is scored by the engine of that day, since today's has been worked on with it in view."""
    from gridwhy.analysis.track_record import FILE

    def run(*command, **options):
        return subprocess.check_output(command, cwd=ROOT, **options)

    with tempfile.TemporaryDirectory() as folder:
        run("git", "archive", "--output", f"{folder}/core.tar", FIRST_SCORED, "core")
        shutil.unpack_archive(f"{folder}/core.tar", folder)
        earlier = os.environ | {"PYTHONPATH": f"{folder}/core"}
        first = json.loads(run(sys.executable, __file__, "--part", "aside", "--json", env=earlier))
    scorings = [one | {"unseen": True} for one in first] + [one | {"unseen": False} for one in counts("whole")]
    FILE.write_text("[\n" + ",\n".join(map(json.dumps, scorings)) + "\n]\n", encoding="utf-8")


def simulated(seeds=range(6000, 6400)):
    """Random networks from gridwhy's own simulator, with poor instruments. These seeds played no part in the design."""
    sys.path.append(str(Path(__file__).parents[1]))
    import random_networks

    totals = {}
    for case in [*map(random_networks.awkward, seeds), *map(random_networks.transmission, seeds[:100])]:
        said, truth = analyse(case.recording()).summary(), case.truth
        right = all(said[key] == truth[key] for key in ("fault", "feeder", "direction") if truth.get(key))
        sag = getattr(case.simulation.incident, "kind", "") == "sag" and case.recorder.bay
        group = "Sags seen from one bay" if sag else "Transmission" if case.recorder.bay == "L1" else "Distribution"
        totals.setdefault(group, []).append((right, said["status"] == "accepted"))
    _print_totals("Simulated", totals)


def spoilt():
    """Both data sets, whole, with each record spoilt in one way. An answer that is withheld is not wrong."""
    sys.path.append(str(Path(__file__).parents[1]))
    import spoiling

    totals = {}
    for data in (FEEDERS, REAL):
        for scored in analysed(data, "whole"):
            if scored.analysis is None:
                continue
            whole, truth = scored.analysis.recording, scored.truth
            ways = {
                "Every CT reversed": partial(spoiling.reversed_cts, whole),
                "Currents alone": partial(spoiling.currents_alone, whole),
                "Noise of 2%": partial(spoiling.with_noise, whole, 0.02, 1),
            }
            for cycles in (-1, 0.25, 1) if truth["onset_ms"] else ():
                start = float(truth["onset_ms"]) / 1000 + cycles / whole.frequency
                if start + 0.5 / whole.frequency < float(truth["cleared_ms"] or "inf") / 1000:
                    ways[f"Begins {cycles:g} cycles into the fault"] = partial(spoiling.begun_at, whole, start)
            for way, spoil in ways.items():
                try:
                    said = analyse(spoil()).summary()
                except GridwhyError:
                    continue
                found = marks(data, truth, said)
                answers = {"Type": "fault", "Feeder or bay": "feeder", "Direction": "direction"}
                right = all(found.get(name, True) or said[key] is None for name, key in answers.items())
                totals.setdefault(way, []).append((right, found["Confident"]))
    _print_totals("Spoilt", totals)


def _print_totals(title, totals):
    print(f"\n{title}: records, right, confident, confident and wrong")
    for group, rows in sorted(totals.items()):
        right, confident = np.array(rows).T
        print(f"  {group:34} {len(rows):4} {right.sum():4} {confident.sum():4} {(confident & ~right).sum():4}")


def speed():
    """Simulated records of one second at 64 samples a cycle, each with a fault and a failed reclose."""
    feeders = tuple(Feeder(f"F{number}", 3 + number / 4, load_mva=1) for number in range(1, 25))
    fault = ShortCircuit("CG", "F4", 2, protection=Protection(dead_time=0.3))
    simulation = simulate(Network("Large", 20, "solid", feeders), fault, 1.0)
    print()
    for bay in ("F4", ""):
        recording = record(simulation, Recorder(bay), "timed")
        seconds = min(timeit.repeat(partial(analyse, recording), timer=time.process_time, number=1, repeat=20))
        print(f"{len(recording.channels)} channels: {1000 * seconds:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("development", "aside", "whole"), default="development")
    parser.add_argument("--misses", action="store_true", help="list each record with a wrong or doubtful answer")
    parser.add_argument("--json", action="store_true", help="print only the counts")
    parser.add_argument("--ship", action="store_true", help="write the engine's track_record.json")
    options = parser.parse_args()
    if options.ship:
        ship()
    elif options.json:
        print(json.dumps(list(counts(options.part))))
    else:
        for data in (FEEDERS, REAL):
            report(data, options.part, options.misses)
        spoilt()
        simulated()
        speed()
