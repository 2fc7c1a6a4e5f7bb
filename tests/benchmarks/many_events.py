"""Times the inbox, the trends, the log and the API with many events stored.

    uv run python tests/benchmarks/many_events.py [COUNT [WORKSPACE]]

The demo's simulated records are analysed once, and their rows are copied to 400 stations over five years, each copy
with ids of its own. gridwhy's own code then makes the events, recurring faults and breaker times of them. One record
in twenty is reviewed. Each address is timed straight after a save, so nothing that was remembered could help.
"""

import hashlib
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from calling import Caller, in_process
from gridwhy.analysis.events import Signature
from gridwhy.analysis.simulation import demo_records
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.workspace.feeds.pages import Bookmark, Cursor
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox import event_rows, grouping
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.store.searching import gathered, searchable
from gridwhy.workspace.trends.headlines import headlines
from gridwhy.workspace.trends.periods import Period
from record_archive import take, write

SITES = 100  # each with the demo's four stations
SECONDS = 5 * 365 * 86_400
TARGET = 0.3


def fill(workspace, count):
    database, chance = workspace.database, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        for one in demo_records()[0]:
            write_comtrade(one, Path(folder, f"{one.name}.cfg"))
        Intake(workspace).files([Path(folder)], Path(folder))
    records = [dict(row) for row in database.rows("SELECT * FROM records")]
    decisions = {row["id"]: dict(row) for row in database.rows("SELECT * FROM decisions")}
    occurrence = dict(database.rows("SELECT * FROM occurrences")[0])
    copies = -(-count // len({row["event_id"] for row in records})) - 1
    newest = max(row["moment"] for row in records)

    def insert(table, row):
        database.rows(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        return database.value("SELECT last_insert_rowid()")

    def copied(record, copy):
        def own(name):
            return hashlib.sha256(f"{name} {copy}".encode()).hexdigest()[:16]

        old, shift = Signature.from_json(record["signature"]), time.time() - newest - SECONDS * (1 - copy / copies)
        station, path = f"{old.station} {copy % SITES}", f"{old.station} {copy % SITES}/{copy} {record['path']}"
        wear = 0.03 * copy / copies * (copy % SITES < 2)
        breaker = old.breaker and old.breaker + chance.uniform(0, 0.01) + wear
        signature = replace(old, station=station, started=old.started + shift, breaker=breaker)
        decision = decisions[record["analysis"]] | {"number": None, "station": station}
        decision |= {name: own(decision[name]) for name in ("id", "key", "input", "question")}
        number, reviewed = insert("decisions", decision), chance.random() < 0.05
        waiting = decision["status"] == "review" and not reviewed
        insert("latest", {"question": decision["question"], "decision": number, "waiting": waiting})
        found = {"search": searchable(path, path, decision["verdict"], decision["id"], station), "path": path}
        insert("occurrences", occurrence | found | {"number": None, "decision": number, "input": decision["input"]})
        if reviewed:
            verdict = chance.choices([decision["verdict"], "Phase B to earth", "Switching"], [8, 1, 1])[0]
            said = {"action": "accepted" if verdict == decision["verdict"] else "overridden", "verdict": verdict}
            said |= {
                "reviewer": "Day shift",
                "known": "account",
                "reason": "",
                "created": decision["created"],
                "search": "day shift",
            }
            insert(
                "reviews",
                {name: decision[name] for name in ("input", "question")} | {"decision": decision["id"]} | said,
            )
        row = record | {"number": None, "id": decision["input"], "event_id": own(record["event_id"]), "path": path}
        row |= {"analysis": decision["id"], "station": station, "moment": signature.moment}
        row |= {"signature": signature.to_json(), "search": gathered(found["search"], record["search"])}
        insert("records", row)
        return row, signature

    database.rows("PRAGMA cache_size = -500000")
    with database.transaction():
        events, signatures = {}, {}
        for copy in range(copies):
            for row, signature in (copied(record, copy) for record in records):
                events.setdefault(row["event_id"], []).append(row)
                signatures[row["id"]] = signature
        event_rows.save_events(database, [], events, signatures)
        grouping.find_runs(database, False, {one.station for one in signatures.values()})
    workspace.close()


def addresses(workspace):
    events = Events(workspace)
    middle, year = events.count() // 30, Period.latest(365, "").first
    record = events.listed(offset=events.count() // 2, limit=1)[0].lead
    place = workspace.database.value("SELECT place FROM breakers")
    inbox = ["", f"page={middle}", "page=99999", "show=accepted&page=999", "search=hilltop+7", "search=nothing"]
    inbox += [f"search=fault+phase&sort=station&page={middle // 2}", f"sort=-current&page={middle}"]
    inbox += [
        f"from={year}&fault=any&serious=1",
        "cause=-&sort=duration&page=999",
        f"place={place}",
        f"breaker={place}",
    ]
    inbox += [f"record={record}&tab=event", "list=records", "list=records&page=5000", "list=records&find=hilltop+7"]
    inbox += ["list=records&state=review&sort=path&page=300", f"list=records&record={record}&tab=event"]
    log = ["", "page=2500", "find=riverside+7", "find=day+shift", "sort=name&page=2500", "sort=-verdict&page=2500"]
    log += [
        "find=day+shift&sort=name&page=100",
        "review=waiting",
        "review=overridden",
        "review=none&status=accepted&page=999",
        "since=2020-01-01&kind=grid",
    ]
    api = ["events", "events?limit=500", "events?since=b0-0", "events?since=2099-01-01", "events?search=hilltop+7"]
    api += [f"events?station=Riverside+7&fault=CG&to={year}", "events?review=overridden", f"events/{record}"]
    api += ["decisions", "decisions?limit=500", "decisions?since=b0-0", "decisions?since=2099-01-01"]
    api += ["decisions?kind=oscillations", "decisions?review=waiting", "decisions?search=riverside+7"]
    return [
        *(f"/lines?{query}" for query in inbox),
        *(f"/trends?{query}" for query in ("", "period=all", "period=30d")),
        *(f"/log?{query}" for query in log),
        *(f"/api/v1/{call}" for call in api),
    ]


def timed(what, work):
    started, used = time.perf_counter(), time.process_time()
    work()
    took = time.perf_counter() - started
    print(f"{took:5.2f} s  (CPU {time.process_time() - used:.2f})  {what}{'  MISSED' * (took > TARGET)}", flush=True)


def main(count, folder):
    workspace = Workspace(folder / "workspace")
    if not Inbox(workspace).has_own:
        fill(workspace, count)
    stored = {table: workspace.database.value(f"SELECT count(*) FROM {table}") for table in ("records", "reviews")}
    events = workspace.database.value("SELECT count(*) FROM events WHERE fault != ''")
    print(f"{events:,} events, {stored}, {workspace.database.path.stat().st_size / 1e6:,.0f} MB")
    send = in_process(workspace)
    tab = Caller(send)

    def fetch(address):
        assert send("GET", address)[0] == 200 if address.startswith("/api") else not tab.open(address).errors, address

    listed = addresses(workspace)
    for address in (
        "/trends?period=30d",
        "/log?demo=1",
        "/lines?list=records&state=hidden",
        *(one for one in listed if "record=" in one),
    ):
        fetch(address)  # loads the engine, as a server does when it starts
    for name, rank in (("events", time.time() - 0.9 * SECONDS), ("decisions", 500)):
        listed.append(f"/api/v1/{name}?cursor={Cursor(Bookmark.now(workspace.database), rank)}")
    for address in listed:
        workspace.remembered.put("benchmark", address)
        timed(address, lambda address=address: fetch(address))
    timed("the overview's numbers", lambda: headlines(workspace))
    timed("the overview", lambda: fetch("/"))
    for name in ("first", "second"):
        file = write(
            folder,
            f"{name} {time.time()}",
            f"{Period.latest(9, '').first}T{time.strftime('%X')}",
            station="Riverside 7",
        )
        timed(f"taking in a {name} new record", lambda file=file: take(workspace, file))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(sys.argv[2] if sys.argv[2:] else scratch))
