"""What needs no training, through every interface: one relay record, its report, and a PMU export."""

import json
import time
from functools import partial
from statistics import median
from urllib.request import Request, urlopen

from pages import finish
from rows import Row
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from driving import Server


def _ask(request):
    began = time.perf_counter()
    with urlopen(request) as answer:
        body = answer.read()
    return time.perf_counter() - began, body


def _post(url, record):
    with record.open("rb") as cfg, record.with_suffix(".dat").open("rb") as dat:
        files = {"cfg": FileStorage(cfg, record.name), "dat": FileStorage(dat, f"{record.stem}.dat")}
        boundary, body = encode_multipart(files)
    return _ask(Request(f"{url}/api/v1/records", body, {"Content-Type": f"multipart/form-data; boundary={boundary}"}))


def _uploading(bench, path, button, *files):
    with bench.dashboard(path=path) as visitor:
        began = time.perf_counter()
        visitor.upload(button, *files)
        finish(visitor)
        return time.perf_counter() - began


def one_record(bench):
    bench.command("sample", "records", "--out", folder := bench.folder() / "sample")
    records, work = sorted(folder.glob("records/**/*.cfg")), "Read and analyse one relay record"
    yield Row(work, "Python", bench.call("analyse_records", records).seconds)
    yield Row(work, "command", median(bench.command("lines", "analyse", one).seconds for one in records[:3]))
    pair = records[0], records[0].with_suffix(".dat")
    yield Row(work, "page", _uploading(bench, "/lines", "Import files or a .zip", *pair))
    workspace = bench.workspace()
    with Server(workspace) as server:
        posted = list(map(partial(_post, server.url), records))
        yield Row(work, "HTTP", median(seconds for seconds, _ in posted), note=f"The first takes {posted[0][0]:.1f} s")
        ids = [item["id"] for item in json.loads(_ask(f"{server.url}/api/v1/decisions")[1])["items"]]
        yield Row("Its report", "HTTP", median(_ask(f"{server.url}/api/v1/decisions/{one}/report")[0] for one in ids))
    out = bench.folder() / "report.html"
    yield Row("Its report", "command", bench.command("report", ids[0], "--out", out, workspace=workspace).seconds)


def pmu_export(bench):
    bench.command("sample", "pmu", "--out", export := bench.folder() / "export.csv")
    work = "Find the oscillation in the sample PMU export"
    yield Row(work, "Python", bench.call("survey_export", export, bench.repeats).seconds)
    yield Row(work, "command", bench.command("grid", "oscillations", export).seconds)
    yield Row(work, "page", _uploading(bench, "/grid?source=runs", "Upload runs", export))


GROUPS = (one_record, pmu_export)
