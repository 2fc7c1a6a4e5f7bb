"""Input past each limit is refused, by command and by page, in processes whose memory and time are capped."""

import http.client
import io
import json
import os
import sqlite3
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from calling import Caller, in_process, over_http
from crash_trials import stored_rows
from driving import COMMAND, Server
from gridwhy import limits
from gridwhy.progress import silent
from gridwhy.workspace import rule_rows
from gridwhy.workspace.store import opened
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from record_files import config, text_rows
from samples import class_table, csv, generator_run, record_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
MEGABYTE = 1_000_000
OVER = "over the limit"
TRAIN = "rules train --out model --target state "


def cap(pid, seconds):
    psutil.Process(pid).rlimit(psutil.RLIMIT_AS, (1500 * MEGABYTE,) * 2)
    psutil.Process(pid).rlimit(psutil.RLIMIT_CPU, (seconds,) * 2)


def zipped(members, declared=None):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        if declared:
            archive.filelist[-1].file_size = declared
    return data.getvalue()


def model_declaring(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    index = {"format": 1, "kind": "rules", "arrays": 1, "content": {}}
    return zipped({"gridwhy.json": json.dumps(index), "0.npy": header.getvalue()})


def record(**changed):
    return zipped({"a.cfg": config(**changed), "a.dat": text_rows()})


# Each file's name, how to make it, what reads it, and what the refusal says.
FILES = {
    "endless.csv": (lambda: b"1 " * 50 * MEGABYTE, "table", OVER),
    "long.csv": (lambda: b"a,b,c,state\n" + b"1,2,3,4\r" * (limits.SAMPLES.most // 4 + 500_000), "table", OVER),
    "wide.csv": (lambda: csv({f"c{number}": [1, 2] for number in range(6000)}), "table", OVER),
    "cell.csv": (lambda: b'a,low=0,high=1\n"' + b"x" * 200_000 + b'",1\n1,2\n', "rules", "cell.csv"),
    "sheet.xlsx": (lambda: zipped({"xl/worksheets/sheet1.xml": b" " * 201 * MEGABYTE}), "table", OVER),
    "rules.csv": (
        lambda: csv({**{f"a{n}": range(40) for n in range(9)}, "low=0": [1] * 40, "high=1": [0] * 40}),
        "rules",
        OVER,
    ),
    "array.gridwhy": (lambda: model_declaring((10**12,)), "rules", "damaged"),
    "index.gridwhy": (lambda: zipped({"gridwhy.json": b"[" + b"[]," * 40 * MEGABYTE + b"0]"}), "rules", OVER),
    "unpacked.zip": (lambda: zipped({"a.csv": b"1"}, declared=3000 * MEGABYTE), "records", OVER),
    "samples.zip": (lambda: record(rates="1\n1000,2000000000"), "records", "cut off"),
    "line.zip": (lambda: zipped({"a.cfg": config(), "a.dat": b"1," * 20 * MEGABYTE}), "records", OVER),
    "channels.zip": (lambda: record(counts="2000000002,2000000000A,2D"), "records", OVER),
}
COMMANDS = {"table": TRAIN, "rules": "rules predict table.csv --model ", "records": "lines diagnose "}
ACTIONS = {
    "table": "rules-training-table-receive",
    "rules": "rules-import_rules",
    "records": "inbox-intake-start_import",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, copy_demo):
    made = tmp_path_factory.mktemp("limits")
    for name, data in (record_files(8) | {"table.csv": class_table()}).items():
        (made / name).write_bytes(data)
    for name, (make, _, _) in FILES.items():
        (made / name).write_bytes(make())
    with (made / "huge.csv").open("wb") as sparse:
        sparse.truncate(3000 * MEGABYTE)
    before = stored_rows(copy_demo(made / "workspace"))
    yield made
    assert stored_rows(made / "workspace") == before
    assert not (made / "model").exists()
    for name in (*FILES, "huge.csv"):
        (made / name).unlink()


@pytest.fixture(scope="module")
def served(folder):
    with Server(folder / "workspace") as server:
        cap(server.process.pid, 60)
        yield server


@pytest.mark.parametrize(
    ("line", "said"),
    [
        *((COMMANDS[reader] + name, said) for name, (_, reader, said) in FILES.items()),
        (TRAIN + "huge.csv", OVER),
        (TRAIN + "table.csv --generations 1000000000", OVER),
        (TRAIN + "table.csv --references 1000000", OVER),
        ("lines train labels.csv --out model --layers 1000000,1000000", OVER),
        ("lines simulate --out model --count 1000000000", OVER),
        ("grid simulate --out model --duration 1e12", "uration"),
        ("reproduce --seeds 1000000000", OVER),
    ],
)
def test_a_command_refuses(folder, line, said):
    arguments = [*COMMAND, *line.split(), "--workspace", "workspace"]
    with subprocess.Popen(arguments, cwd=folder, stderr=subprocess.PIPE, text=True) as command:
        cap(command.pid, 15)
        message = command.communicate()[1]
    assert command.returncode in (1, 2)
    assert said in message.splitlines()[-1]
    assert "Traceback" not in message


@pytest.mark.parametrize("name", FILES)
def test_a_page_refuses_a_file(folder, served, name):
    tab, (_, reader, said) = Caller(over_http(served)), FILES[name]
    answer = tab.act(ACTIONS[reader], upload=tab.upload({name: (folder / name).read_bytes()})["token"])
    assert said in (answer.error or tab.wait().text)


@pytest.mark.parametrize(
    ("action", "fields", "said"),
    [
        ("lines-training-start", {"records": 10**9}, OVER),
        ("lines-training-start", {"layers": "1000000, 1000000"}, OVER),
        ("lines-training-start", {"seed": 10**30}, "must be between"),
    ],
)
def test_a_page_refuses_a_setting(served, action, fields, said):
    assert said in Caller(over_http(served)).act(action, **fields).error


@pytest.mark.parametrize("action", [ACTIONS["table"], ACTIONS["rules"], "inbox-register-import_register"])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_the_server_reads_no_large_file_itself(served, action, name):
    rows = b"a,b\n" + b"1,2\n" * 6_500_000
    tab, data = Caller(over_http(served)), rows if name == "a.csv" else zipped({"sheet.xml": rows * 4})
    assert "for a page to read" in tab.act(action, upload=tab.upload({name: data})["token"]).error


def test_an_upload_that_declares_too_much_is_refused_before_it_is_sent(served):
    connection = http.client.HTTPConnection("127.0.0.1", served.port)
    connection.request("POST", "/upload", headers={"Content-Length": str(10**10)})
    assert connection.getresponse().status == 413


def test_file_names_in_another_code_page_are_stored_and_shown(workspace, command, tmp_path):
    name = str(tmp_path / os.fsdecode(b"caf\xe9"))
    files = record_files(1) | {".csv": generator_run("abrupt", 1), ".txt": class_table()}
    for given, data in files.items():
        Path(f"{name}.{given.rpartition('.')[2]}").write_bytes(data)
    for line in (
        f"grid detect {name}.csv",
        f"lines import {name}.cfg",
        f"rules train {name}.txt --target state --generations 2 --out {name}.model",
        f"rules predict {name}.txt --model {name}.model",
    ):
        assert command(*line.split()).status == 0
        assert command(*line.split(), "--json").json()
    assert "caf?.csv" in Caller(in_process(workspace)).open("/log?kind=grid").text


def test_an_upload_with_no_password_is_refused_before_any_of_it_is_read(workspace):
    body = io.BytesIO(bytes(1000))
    client = create_app(workspace, Access(password="sesame")).server.test_client()
    answer = client.post("/upload", input_stream=body, content_type="multipart/form-data; boundary=x")
    assert (answer.status_code, body.tell()) == (401, 0)


def scoring(workspace, rows):
    """The arguments of the job that scores so many rows."""
    locator = workspace.models.in_use("locator")
    names = [attribute.name for attribute in workspace.models.load(locator).base.attributes]
    table = csv(dict(zip(names, np.random.default_rng(rows).uniform(0, 9, (2, rows)).round(4), strict=True)))
    return locator.id, workspace.uploads.receive([("a.csv", [table])])


def test_a_table_is_scored_in_batches_between_which_others_can_save(workspace):
    logged = {}

    def progress(share, message):
        with closing(sqlite3.connect(workspace.path / "workspace.db", timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            logged[share] = other.execute("SELECT count(*) FROM occurrences WHERE path = 'a.csv'").fetchone()[0]

    rule_rows.score.function(workspace, progress, *scoring(workspace, 5000))
    assert logged == {0: 0, 0.4: 2000, 0.8: 4000, 1: 5000}


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_logs_export_takes_no_more_memory_for_more_rows(workspace, monkeypatch):
    monkeypatch.setattr("gridwhy.files.export._ROWS_AT_ONCE", 100)
    monkeypatch.setattr("gridwhy_dashboard.server.routes._IN_MEMORY_BYTES", 10_000)
    client, peaks = create_app(workspace, Access()).server.test_client(), []

    def lines():
        return sum(piece.count(b"\n") for piece in client.get("/download/log-exported", buffered=False).response)

    lines()
    for rows, total in ((1000, 1001), (4000, 5001)):
        rule_rows.score.function(workspace, silent, *scoring(workspace, rows))
        count, peak = peak_of(lines)
        assert count == total
        peaks.append(peak)
    assert peaks[1] < 1.3 * peaks[0]


def test_no_page_keeps_a_large_input_open_after_its_visit(workspace, monkeypatch):
    """With room for one, whatever held on to it would keep the next from opening."""
    for name, value in {"MOST_IN_MEMORY": 1000, "ROOM": 1, "_PATIENCE_S": 1, "_LOOK_AGAIN_S": 0.01}.items():
        monkeypatch.setattr(opened, name, value)
    tab = Caller(in_process(workspace))
    latest = "SELECT id FROM decisions WHERE kind = ? LIMIT 1"
    for kind in ("lines", "grid", "analysis", "lines"):
        decision = workspace.database.value(latest, (kind,))
        addresses = [f"/decisions/{decision}", f"/lines?tab=viewer&decision={decision}"]
        for address in addresses[: 1 + (kind in ("lines", "analysis"))]:
            assert not tab.open(address).errors
        assert tab.download("handover-report", {"report_of": decision})[0] == 200
