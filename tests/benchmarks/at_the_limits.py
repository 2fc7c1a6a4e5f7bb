"""Measures the table of limits in docs/data.md, on Linux.

    python tests/benchmarks/at_the_limits.py [--shares 0.1 1 1.1] [--seconds 600] [WORD ...]

Each case runs at a share of its limit, in a new process with 4 GB of address space. Past 1 it must be refused. A run is
stopped after --seconds of processor time. Words choose the cases whose names hold them.
"""

import argparse
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import large_inputs as large
import numpy as np
import psutil

sys.path.extend([str(Path(__file__).parent / "speed"), str(Path(__file__).parents[1])])

import inputs
from bench import Bench, watching

import pmu_examples
from calling import Caller, over_http
from driving import COMMAND, Server
from gridwhy import limits
from gridwhy.files.tables import read_table
from gridwhy.lines.labels import MOST_LEARNED
from gridwhy.lines.model.settings import MOST_INPUTS
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.grid_runs import recent_decisions

CAP = 4_000_000_000
MB = limits.MEGABYTE
CASES = {}


class Refused(Exception):
    pass


class Trial:
    """One case at one size. It adds up the processor time, and keeps the peak memory, of what it is asked to run."""

    def __init__(self, folder, demo, seconds):
        self.folder, self.most_seconds, self.seconds, self.megabytes = folder, seconds, 0.0, 0.0
        self.workspace = shutil.copytree(demo, folder / "workspace")
        self.remarks = []

    def __truediv__(self, name):
        return self.folder / name

    def _cap(self, pid=0):
        resource.prlimit(pid, resource.RLIMIT_AS, (CAP, CAP))
        resource.prlimit(pid, resource.RLIMIT_CPU, (self.most_seconds, self.most_seconds + 5))

    def run(self, *arguments):
        with (self / "out").open("wb") as out, (self / "errors").open("wb") as errors:
            process = subprocess.Popen(list(map(str, arguments)), stdout=out, stderr=errors, cwd=self.folder)
            self._cap(process.pid)
            with watching(process.pid) as spent:
                _, status, used = os.wait4(process.pid, 0)
        self.seconds, self.megabytes = used.ru_utime + used.ru_stime, spent.megabytes
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            stopped = process.returncode == -signal.SIGXCPU
            raise Refused("stopped, unfinished" if stopped else (self / "errors").read_text().strip()[-150:])
        return self / "out"

    def command(self, *arguments):
        return self.run(*COMMAND, *arguments, "--workspace", self.workspace)

    def python(self, code):
        self.run(sys.executable, "-c", code)

    def page(self, visit):
        """`visit(tab)` uses a server. Its workers count too."""
        with Server(self.workspace) as server:
            self._cap(server.process.pid)
            tab, process = Caller(over_http(server)), psutil.Process(server.process.pid)
            self.another_tab = lambda: Caller(over_http(server))
            tab.open("/")
            before = sum(process.cpu_times()[:4])
            try:
                with watching(process.pid) as spent:
                    visit(tab)
            finally:
                self.seconds, self.megabytes = sum(process.cpu_times()[:4]) - before, spent.megabytes
                own = spent.peaks.pop(process.pid, 0)
                self.remarks.append(f"server {own:,.0f} MB, job {max(spent.peaks.values(), default=0):,.0f} MB")

    def longest_wait(self, what, busy, ask):
        """Asks over and over while `busy()`."""
        waits = [0.0]
        while busy():
            began = time.perf_counter()
            shown(ask())
            waits.append(time.perf_counter() - began)
            time.sleep(0.2)
        self.remarks.append(f"{what} waited up to {max(waits):.2f} s in {len(waits) - 1} tries")


def case(name, most):
    """Registers `measure(trial, size)`. `most` is a limit, or a size that has a target of its own."""
    return lambda measure: CASES.setdefault(name, (most, measure))[1]


def shown(answer):
    if answer.errors or answer.broken:
        raise Refused("".join(answer.errors)[:150] or "the page is broken")
    return answer


def send(tab, action, *paths, **fields):
    sent = tab.upload({path.name: path.read_bytes() for path in paths})
    if "error" in sent:
        raise Refused(sent["error"])
    shown(tab.act(action, upload=sent["token"], **fields))
    return shown(tab.wait(3600))


# Records


def analysed(trial, path):
    return json.loads(trial.command("lines", "analyse", path, "--json").read_text())[0]["decision_id"]


def viewed(trial, path):
    decision = analysed(trial, path)

    def visit(tab):
        shown(tab.open(f"/decisions/{decision}"))
        assert "At the cursors" in shown(tab.open(f"/lines?tab=viewer&decision={decision}")).text
        for change in ({"v.values": "rms"}, {"v.a": 2000}, {"v.zoom": "100,2500"}, {"v.side": "secondary"}):
            shown(tab.change(change))
        assert tab.download("handover-report", {"report_of": decision})[0] == 200

    trial.page(visit)


USES = {
    "lines info": lambda trial, path: trial.command("lines", "info", path),
    "lines analyse": lambda trial, path: trial.command("lines", "analyse", path),
    "lines import": lambda trial, path: trial.command("lines", "import", path),
    "viewer and report": viewed,
}


def record(kind, channels, use, trial, values):
    rows = values // (channels + 2 * (kind == "ASCII"))
    USES[use](trial, large.comtrade(trial / "a", kind, rows, channels))


for use in USES:
    case(f"Idle: {use}", 12_000)(partial(record, "BINARY", 6, use))
    for channels in (6, 99):
        case(f"50 million values in {channels} channels: {use}", 50_000_000)(partial(record, "BINARY", channels, use))
    for channels in (1, 2, 3):
        case(f"Few channels: {channels}, {use}", 48_000_000)(partial(record, "BINARY", channels, use))
for kind, channels in (("BINARY", 6), ("FLOAT32", 5000), ("ASCII", 24)):
    case(f"Values: COMTRADE {kind}, {channels} channels", limits.SAMPLES)(
        partial(record, kind, channels, "lines import")
    )
for columns in (2, limits.COLUMNS.most):
    case(f"Values: CSV, {columns} columns", limits.SAMPLES)(
        lambda trial, values, n=columns: trial.command("lines", "info", large.samples(trial / "a.csv", values // n, n))
    )


@case("Eight reports at once", 50_000_000)
def reports(trial, values):
    asked = {"report_of": analysed(trial, large.comtrade(trial / "a", "BINARY", values // 6, 6))}

    def visit(tab):
        with ThreadPoolExecutor(8) as pool:
            made = [pool.submit(trial.another_tab().download, "handover-report", asked) for _ in range(8)]
            trial.longest_wait("the front page", lambda: not all(one.done() for one in made), lambda: tab.open("/"))
        trial.remarks.append(f"{[one.result()[0] for one in made].count(200)} made")

    trial.page(visit)


@case("Four people open four records", 50_000_000)
def crowd(trial, values):
    decisions = [analysed(trial, large.comtrade(trial / "a", "BINARY", values // 6 - n, 6)) for n in range(4)]

    def visit(tab):
        with ThreadPoolExecutor(4) as pool:
            pages = [pool.submit(trial.another_tab().open, f"/lines?tab=viewer&decision={one}") for one in decisions]
            trial.longest_wait("the front page", lambda: not all(one.done() for one in pages), lambda: tab.open("/"))
        assert all("At the cursors" in shown(one.result()).text for one in pages)

    trial.page(visit)


@case("File: CSV with dates", limits.FILE_MB)
def dated(trial, megabytes):
    trial.command("lines", "info", large.dated_samples(trial / "a.csv", megabytes * MB))


@case("Upload: COMTRADE, imported in the page", limits.UPLOAD_MB)
def uploaded(trial, megabytes):
    for name, channels in (("a", 6), ("b", 9)):
        large.comtrade(trial / name, "BINARY32", (megabytes * MB // 2 - 10_000) // (8 + 4 * channels), channels)
    trial.page(lambda tab: send(tab, "inbox-intake-start_import", *trial.folder.glob("[ab].*")))


@case("SEL event report", limits.EVENT_REPORT_VALUES)
def event_report(trial, values):
    trial.command("lines", "info", large.event_report(trial / "a.cev", values))


@case("Workbook", limits.SPREADSHEET_MB)
def workbook(trial, megabytes):
    trial.command("lines", "info", large.workbook(trial / "a.xlsx", megabytes * MB))


@case("Archive", limits.UNPACKED_MB)
def archive(trial, megabytes):
    pair = large.comtrade_pair("BINARY", 2_400_000, 16, 0)
    trial.command("lines", "info", large.archive(trial / "a.zip", megabytes * MB // len(pair[1]), *pair))


@case("Files: listed", limits.FILES)
def files(trial, count):
    path = large.archive(trial / "a.zip", count // 2, b"", b"")
    trial.python(f"import pathlib, gridwhy.records.finding as f; f.find_records([pathlib.Path({path.name!r})])")


@case("Bytes in a line", limits.LINE_BYTES)
def long_lines(trial, size):
    (trial / "a.csv").write_text("time,Ia,remark\n" + "".join(f"{n},{n % 3},{'x' * (size - 10)}\n" for n in range(20)))
    trial.command("lines", "info", trial / "a.csv")


# Generators


def long_run(trial, seconds):
    folder = inputs.generator_runs(0, seconds)
    trial.command("grid", "calibrate", folder / "healthy.csv", "--out", "baseline", "--use")
    return folder / "run.csv"


@case("An hour of 50 generators: grid detect", 3600)
def detected(trial, seconds):
    assert inputs.FAULTY in trial.command("grid", "detect", long_run(trial, seconds)).read_text()


@case("An hour of 50 generators: the page", 3600)
def detected_in_page(trial, seconds):
    run = long_run(trial, seconds)

    def visit(tab):
        tab.open("/grid?source=runs")
        send(tab, "grid-runs-start_detection", run)
        decision = recent_decisions(Workspace(trial.workspace), 1)[0].id
        assert f"{inputs.FAULTY} faulty" in shown(tab.open(f"/grid?source=runs&decision={decision}")).text

    trial.page(visit)


@case("Values: a run of 50 generators", limits.SAMPLES)
def longest_run(trial, values):
    healthy = read_table(long_run(trial, 360).with_name("healthy.csv"))
    block = np.column_stack([healthy.numbers(column) for column in healthy.columns[1:]]).round(4)
    rows = values // len(healthy.columns)
    trial.command(
        "grid", "detect", large.timed_table(trial / "a.csv", ["time (ms)", *healthy.columns[1:]], block, rows, 20)
    )


@case("Values: a PMU export of 50 generators", limits.SAMPLES)
def longest_export(trial, values):
    stretch = pmu_examples.wide(*pmu_examples.readings(seconds=100, count=50))  # in which the angles make whole turns
    header, block = ["Time (us)", *stretch.columns[1:]], stretch.to_numpy()[:, 1:]
    trial.command("grid", "oscillations", large.timed_table(trial / "a.csv", header, block, values // 251, 33_333))


# Tables and rules

TRAIN = ("rules", "train", "--target", "y", "--out", "model")


@case("Values: a table to draft rules from, 10 columns", limits.SAMPLES)
def drafted(trial, values):
    trial.command(*TRAIN, large.cases(trial / "a.csv", values // 10, 9))


@case("A table in the Training page", limits.PAGE_FILE_MB)
def table_in_page(trial, megabytes):
    path = large.cases(trial / "a.csv", megabytes * MB // 30, 4)

    def visit(tab):
        send(tab, "rules-training-table-receive", path, into="table")
        shown(tab.act("rules-training-table-use_table"))
        shown(tab.wait(3600))

    trial.page(visit)


@case("A workbook in the Training page", limits.PAGE_ZIP_MB)
def workbook_in_page(trial, megabytes):
    path = large.workbook(trial / "a.xlsx", megabytes * MB)
    trial.page(lambda tab: send(tab, "rules-training-table-receive", path, into="table"))


@case("Rules: 10 attributes and 50 grades, scoring 1,000 rows", limits.RULES)
def rules(trial, count):
    shape = (count // 2**9, *[2] * (limits.ATTRIBUTES.most - 1))
    model = large.expert_table(trial / "rules.csv", shape, limits.GRADES.most)
    trial.command("rules", "predict", large.cases(trial / "a.csv", 1000, len(shape)), "--model", model)


def trained(trial, shape, grades, generations, cases=1000):
    rules = large.expert_table(trial / "rules.csv", shape, grades)
    trial.command(
        *TRAIN, large.cases(trial / "a.csv", cases, len(shape)), "--rules", rules, "--generations", generations
    )


@case("Rules to train: 10 ordered grades, 20 generations", limits.TRAINED_RULES)
def trained_rules(trial, count):
    trained(trial, (count // 50, 50), limits.ORDERED_GRADES.most, 20)


@case("Generations: 9 rules", limits.GENERATIONS)
def generations(trial, count):
    trained(trial, (3, 3), 3, count)


@case("Parameters × generations: 2,500 rules", limits.SEARCH_HISTORY)
def history(trial, values):
    trained(trial, (50, 50), 3, values // 10_200, cases=50)


@case("Rules in a set: 300 rule bases", limits.FUSED_RULES)
def rule_set(trial, count):
    rules = large.rule_set(trial / "rules.csv", (count - 1) // 20, 20)
    trial.command(*TRAIN, large.cases(trial / "a.csv", 2000, (count - 1) // 20), "--rules", rules)


@case("Reference values, categories and classes of a draft", limits.CATEGORIES)
def categories(trial, count):
    path = large.cases(trial / "a.csv", 5000, 3, classes=count, categories=count)
    trial.command(*TRAIN, path, "--kind", "classes", "--references", count)


@case("Classifiers to fuse: 10,000 rows", limits.CLASSIFIERS)
def classifiers(trial, count):
    trial.command("rules", "fuse", large.probabilities(trial / "a.csv", 10_000, count), "--target", "truth")


@case("JSON in a model file", limits.MODEL_INDEX_MB)
def model_index(trial, megabytes):
    from gridwhy.files import bundles

    bundles.save(trial / "model", "lists", [[]] * (megabytes * MB // 4 - 20))  # what takes most memory for its size
    trial.python("from gridwhy.files import bundles; bundles.load('model', 'lists', list[list[int]])")


@case("Rows of the log: exported as xlsx", limits.EXPORTED_ROWS)
def exported(trial, count):
    rules = large.expert_table(trial / "rules.csv", (3, 3, 3), 3)
    trial.command("rules", "predict", large.cases(trial / "a.csv", count, 3), "--model", rules, "--out", "scored.csv")
    scoring = trial.megabytes
    trial.command("log", "--out", "log.xlsx")
    trial.megabytes = max(scoring, trial.megabytes)


@case("Rows of the log: scored in the page, and exported as CSV", limits.EXPORTED_ROWS)
def scored_in_page(trial, count):
    workspace = Workspace(trial.workspace)
    model, decision = (
        workspace.models.in_use("locator"),
        analysed(trial, large.comtrade(trial / "b", "BINARY", 2000, 6)),
    )
    names = [attribute.name for attribute in workspace.models.load(model).base.attributes]
    path = large.table(trial / "a.csv", names, np.random.default_rng(0).uniform(0, 9, (count - 100, 2)).round(4))

    def visit(tab):
        tab.open("/rules?tab=cases")
        shown(
            tab.act(
                "rules-scoring-score_table", model=model.id, upload=tab.upload({"a.csv": path.read_bytes()})["token"]
            )
        )
        review = {"decision": decision, "choice": "override", "other": "None", "reviewer": "A", "reason": "Seen"}
        save = partial(trial.another_tab().act, "decisions-review-add_review", **review)
        trial.longest_wait("a review", lambda: workspace.jobs.state(tab.query["scoring"]).active, save)
        status, rows = trial.another_tab().download("log-exported", {"form": "csv"})
        assert status == 200 and rows.count(b"\n") > count - 100

    trial.page(visit)


@case("Rows of a workbook that is written", limits.SHEET_ROWS)
def sheet(trial, count):
    trial.python(f"from gridwhy.files.export import *; write_table(Path('a.xlsx'), 'a', ([n] for n in range({count})))")


# Line models and studies


def line_model(trial, count, *options):
    trial.command("lines", "train", inputs.records(0, count) / "records/labels.csv", "--out", "model", *options)


@case("Labelled records", limits.TRAINING_RECORDS)
def labelled(trial, count):
    """Up to 10,000 different records, under as many names as are needed."""
    folder = inputs.records(2718, 10_000 if count > 1000 else 1000) / "records"
    rows = (folder / "labels.csv").read_text().splitlines()[1:]
    for copy in range(count // len(rows) + 1):
        (trial / str(copy)).symlink_to(folder)
    listed = (f"{n // len(rows)}/{rows[n % len(rows)]}\n" for n in range(count))
    (trial / "labels.csv").write_text("file,label\n" + "".join(listed))
    model = trial / "model"
    trial.command("lines", "train", "labels.csv", "--out", model, "--use")


@case("Large labelled records: 6 channels of 10,000 samples", MOST_LEARNED)
def large_labelled(trial, count):
    trial.command("lines", "train", large.labelled_records(trial.folder, count, 10_000), "--out", "model")


@case("Classes of a line model: 300 records", limits.LINE_CLASSES)
def line_classes(trial, count):
    paths = sorted(inputs.records(0, 300).glob("records/*.cfg"))
    (trial / "labels.csv").write_text("file,label\n" + "".join(f"{p},c{n % count}\n" for n, p in enumerate(paths)))
    trial.command("lines", "train", "labels.csv", "--out", "model")


@case("Weights of a DBN: 20 records", limits.DBN_WEIGHTS)
def weights(trial, count):
    line_model(trial, 20, "--layers", count // MOST_INPUTS)


@case("Seeds", limits.SEEDS)
def seeds(trial, count):
    trial.command("reproduce", "--seeds", count)


def main(scratch):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 1, 1.1])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--demo", type=Path, help="a workspace with the demo built, to save building one")
    asked = parser.parse_args()
    demo = asked.demo or Bench(scratch, 0, 1, 1, ExitStack()).workspace()
    for name, (most, measure) in CASES.items():
        stated = isinstance(most, limits.Limit)
        if asked.words and not any(word in name for word in asked.words):
            continue
        for share in (share for share in asked.shares if stated or share <= 1):
            size, said = round(share * (most.most if stated else most)), ""
            with tempfile.TemporaryDirectory() as folder:
                try:
                    measure(trial := Trial(Path(folder), demo, asked.seconds), size)
                    said = "NOT REFUSED" if share > 1 else "; ".join(trial.remarks)
                except Refused as why:
                    said = why
            print(f"{name} | {size:,} | {trial.megabytes:,.0f} MB, {trial.seconds:.1f} s | {said}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
