"""Kills and crowds, on a real server on loopback. The suite runs a little of each, and the endurance script more."""

import hashlib
import itertools
import json
import random
import sqlite3
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException

import psutil

from calling import Caller, over_http
from driving import COMMAND, Server
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Inbox, Selection
from gridwhy.workspace.replay import replay
from samples import record_files

KILLS = [
    ("import", "worker"),
    ("saving", "server"),
    ("line training", "server"),
    ("command", "command"),
    ("rule training", "worker"),
    ("import", "server"),
    ("line training", "worker"),
    ("saving", "server"),
    ("rule training", "server"),
    ("import", "both"),
]
RECORDS = 220  # in each import: enough for several transactions
KEPT = ("models", "approvals", "decisions", "reviews")


def until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return found


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if lives(process)]


def workers_of(server):
    def works(process):
        with suppress(psutil.NoSuchProcess):
            return "gridwhy.workspace.jobs" in process.cmdline()

    return [child for child in psutil.Process(server.process.pid).children() if works(child)]


def stored_rows(folder):
    """Checks that the workspace is whole, by SQLite alone. Returns the rows that must never be lost or changed."""
    with closing(sqlite3.connect(folder / "workspace.db")) as database:
        database.execute("BEGIN")
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        assert all(hashlib.sha256(data).hexdigest() == key for key, data in database.execute("SELECT * FROM blobs"))
        unused = "SELECT hash FROM blobs EXCEPT SELECT hash FROM models EXCEPT SELECT reading FROM decisions"
        assert not database.execute(f"{unused} EXCEPT SELECT blob FROM readings").fetchall()
        unlisted = "SELECT input FROM decisions WHERE kind = 'lines' EXCEPT SELECT id FROM records"
        assert not database.execute(unlisted).fetchall()
        return {(table, row) for table in KEPT for row in database.execute(f"SELECT * FROM {table}")}


class Kills:
    """Starts work, kills it at a random moment, checks all that is stored, and does the work again."""

    def __init__(self, folder, seed=0):
        self.workspace, self.random, self.numbers = Workspace(folder), random.Random(seed), itertools.count(1)
        self.seconds = {"saving": 0.5}  # how long each kind of work last took
        self.landed = Counter()  # the kills that found the work unfinished
        self._serve()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.__exit__()

    def kill(self, work, victim):
        """Until a kill lands before the work's end."""
        landed = self.landed.total()
        while self.landed.total() == landed:
            before = stored_rows(self.workspace.path)
            moment = self.random.uniform(0, self.seconds.get(work, 1.5))
            trial = {"saving": self._saving, "command": self._command}.get(work, self._job)
            self.landed[work, victim] += trial(work, victim, moment, next(self.numbers))
            assert before <= stored_rows(self.workspace.path), "something stored was lost or changed"
            newest = self.workspace.database.rows("SELECT id FROM decisions ORDER BY number DESC LIMIT 1")[0][0]
            assert not replay(self.workspace, self.workspace.decisions.get(newest)).differences

    def _serve(self):
        self.server = Server(self.workspace.path)
        self.tab = Caller(over_http(self.server))

    def _strike(self, victim):
        server, workers = psutil.Process(self.server.process.pid), workers_of(self.server)
        doomed = workers if victim == "worker" else server.children(recursive=True)
        for process in {"worker": workers, "server": [server], "both": [server, *workers]}[victim]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not alive(doomed), "the orphans to end", 20)
        assert "Traceback" not in self.server.log.read_text(), self.server.log.read_text()
        if victim != "worker":
            self.server.process.wait()
            self._serve()

    def _records(self):
        return self.workspace.database.rows("SELECT count(*) FROM records WHERE decision IS NOT NULL")[0][0]

    def _job(self, work, victim, moment, number):
        tab, records, models = self.tab, self._records(), len(self.workspace.models.versions("lines"))
        tab.open("/training?tab=lines")
        if work == "import":
            tab.act("inbox-intake-start_import", upload=tab.upload(record_files(RECORDS, number))["token"])
        elif work == "line training":
            tab.act("lines-training-start", records=40, seed=number, layers=16)
        else:
            tab.act(
                "rules-training-start-start",
                model=self.workspace.models.in_use("paper").id,
                seed=number,
                generations=300,
            )
        address, key = tab.address, tab.query[{"import": "job", "line training": "line_job"}.get(work, "run")]
        until(lambda: self.workspace.jobs.state(key).status != "queued", "the job to start")
        time.sleep(moment)
        self._strike(victim)

        stored_rows(self.workspace.path)
        self.tab.open(address)
        landed = "Interrupted" in self.tab.wait().text
        assert self.workspace.jobs.state(key).status == ("interrupted" if landed else "done")
        if landed:
            started = time.monotonic()
            self.tab.act("jobs-retry", key=key)
            assert not self.tab.wait().errors
            self.seconds[work] = time.monotonic() - started
        else:
            self.seconds[work] = moment
        assert self.workspace.jobs.state(key).status == "done"
        assert self._records() - records == RECORDS * (work == "import")
        assert len(self.workspace.models.versions("lines")) - models == (work == "line training")
        return landed

    def _command(self, work, victim, moment, number):
        folder, records = self.workspace.path.with_name(f"records-{number}"), self._records()
        folder.mkdir()
        for name, data in record_files(2 * RECORDS, number).items():  # so many that it spreads them over processes
            (folder / name).write_bytes(data)
        arguments = [*COMMAND, "lines", "import", folder, "--workers", "2", "--workspace", self.workspace.path]
        command = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(moment)
        command.suspend()  # so that it starts no more children while they are listed
        children = command.children(recursive=True)
        command.kill()
        landed = command.wait() != 0
        until(lambda: not alive(children), "the orphans to end", 20)
        stored_rows(self.workspace.path)
        started = time.monotonic()
        subprocess.run(arguments, check=True, capture_output=True)
        self.seconds[work] = time.monotonic() - started
        assert self._records() - records == 2 * RECORDS
        return landed

    def _saving(self, work, victim, moment, number):
        models, decisions = self.workspace.models, self.workspace.decisions
        name, decision = models.in_use("paper").name, Inbox(self.workspace).items(Selection(), limit=1)[0].analysis
        confirmed = {"versions": [], "reviews": []}

        def save(tab, note):
            tab.query = {"e.r1.weight": str(round(self.random.uniform(0.1, 0.9), 9))}
            saved = tab.act("rules-editor-save", model=models.versions("rules", name)[0].id, name=name, note=note)
            assert not saved.error, saved.error
            confirmed["versions"].append(note)
            reviewed = tab.act("decisions-review-add_review", decision=decision, reviewer="A tester", reason=note)
            assert not reviewed.error, reviewed.error
            confirmed["reviews"].append(note)

        def keep_saving(tab):
            with suppress(OSError, HTTPException):
                for step in itertools.count():
                    save(tab, f"Edit {number}.{step}")

        save(self.tab, f"Before {number}")
        with ThreadPoolExecutor(1) as pool:
            saving = pool.submit(keep_saving, self.tab)
            time.sleep(moment)
            self._strike(victim)
            saving.result()
        save(self.tab, f"After {number}")
        assert set(confirmed["versions"]) <= {version.note for version in models.versions("rules", name)}
        assert set(confirmed["reviews"]) <= {
            review.reason for review in self.workspace.reviews.of(decisions.get(decision))
        }
        assert all(models.load(version) for version in models.versions("rules", name)[:3])
        return True


def crowd(server, visitors, seconds):
    """Visitors who never pause, each with selections of its own, while a training job runs.

    Every answer must equal the one that the same request got when its visitor was alone. Returns the answers' times.
    """
    workspace = Workspace(server.workspace)
    items, paper = Inbox(workspace).items(Selection()), workspace.models.in_use("paper").id

    def round_of(tab, number):
        item = items[number]
        yield tab.open(f"/grid?seed={number}&t={10 + number / 2}")
        yield tab.change({"if.0": number / 10})
        yield tab.open(f"/lines?record={item.id}")
        yield tab.open(f"/rules?tab=cases&case={number}")
        yield tab.open(f"/rules?tab=edit&rule=1&e.r1.weight={(number + 1) / 100}")
        yield tab.open(f"/decisions/{item.decision}")
        yield tab.open(f"/log?demo=1&find={item.decision}")

    def answers(tab, number):
        for answer in round_of(tab, number):
            assert not answer.errors, (tab.address, answer.errors)
            yield json.dumps(answer.drawn)
        yield tab.download("log-exported", {})
        yield tab.upload({"mine.csv": f"visitor\n{number}\n".encode()})["token"]

    tabs = [Caller(over_http(server)) for _ in range(visitors)]
    alone = [list(answers(tab, number)) for number, tab in enumerate(tabs)]
    for number, step in enumerate(zip(*alone, strict=True)):
        assert len(set(step)) == visitors, f"two selections look the same at step {number}: {step[0][:200]}"

    trainer, seeds = Caller(over_http(server)), itertools.count()

    def train():
        assert not trainer.act(
            "rules-training-start-start", model=paper, seed=next(seeds), generations=10_000, curve=1
        ).error
        trainer.change({})

    def visit(number):
        times = []
        while not times or time.monotonic() < end:
            started = time.monotonic()
            for answer, expected in zip(answers(tabs[number], number), alone[number], strict=True):
                assert answer == expected, f"visitor {number} got another answer at {tabs[number].address}"
                times.append(time.monotonic() - started)
                started = time.monotonic()
        return times

    train()
    until(lambda: workspace.jobs.state(trainer.query["run"]).live, "the training to begin")
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(visitors) as pool:
        visits = [pool.submit(visit, number) for number in range(visitors)]
        while not all(each.done() for each in visits):
            answer = trainer.change({})
            assert not answer.errors, answer.errors
            if not answer.data["poll"]:
                assert workspace.jobs.state(trainer.query["run"]).status == "done"
                train()
            time.sleep(0.25)
    trainer.act("jobs-cancel", key=trainer.query["run"])
    return [taken for each in visits for taken in each.result()]
