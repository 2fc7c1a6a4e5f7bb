import io
import random
import re
import zipfile

import pytest

from calling import Caller, in_process
from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from gridwhy_dashboard.server.roles import least_role
from samples import csv, record_files


@pytest.fixture
def client(tmp_path):
    def make(**access):
        opened = Workspace(tmp_path / "w")
        return create_app(opened, Access(**access)).server.test_client()

    return make


@pytest.mark.parametrize("access", [{"host": "0.0.0.0"}, {"host": "::"}, {"public_urls": ("https://grid.example/",)}])
def test_serving_beyond_loopback_needs_a_password(access):
    with pytest.raises(GridwhyError, match="needs a password"):
        Access(**access).check_guarded(accounts=False)
    Access(**access).check_guarded(accounts=True)
    Access(**access, password="p").check_guarded(accounts=False)


@pytest.mark.parametrize(
    "request_line",
    [
        "GET /",
        "GET /log",
        "GET /assets/logo.svg",
        "GET /plotly.js",
        "GET /_dash-layout",
        "GET /download/log-exported",
        "POST /_dash-update-component",
        "POST /regions",
        "POST /upload",
    ],
)
def test_the_password_covers_everything(client, request_line):
    method, path = request_line.split()
    served = client(password="sésame")
    assert served.open(path, method=method).status_code == 401
    assert served.open(path, method=method, auth=("any", "wrong")).status_code == 401
    admitted = served.open(path, method=method, auth=("any", "sésame")).status_code
    assert admitted in ((200,) if method == "GET" else (400, 415))  # the POSTs carry no body


def test_foreign_hosts_and_origins_are_refused(client):
    served = client()
    assert served.get("/", headers={"Host": "127.0.0.1:8050", "Origin": "http://127.0.0.1:8050"}).status_code == 200
    assert served.get("/", headers={"Host": "[::1]:8050"}).status_code == 200
    assert served.get("/", headers={"Host": "other.example"}).status_code == 400
    for origin in ("http://other.example", "http://localhost:9", "null"):
        assert served.post("/upload", headers={"Origin": origin}).status_code == 403
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}
    assert served.get("/download/log-exported", headers=embedded).status_code == 403


def test_a_public_address_is_served_under_its_prefix(client):
    served = client(public_urls=("https://grid.example/why/",), password="p")
    headers = {"Host": "grid.example", "Origin": "https://grid.example"}
    assert '<base href="/why/">' in served.get("/why/log", headers=headers, auth=("", "p")).text


def test_pages_may_run_only_their_own_scripts(client):
    rules = dict(rule.split(" ", 1) for rule in client().get("/").headers["Content-Security-Policy"].split("; "))
    assert rules["default-src"] == "'self'"
    assert all(source == "'self'" or source.startswith("'sha256-") for source in rules["script-src"].split())


def test_an_upload_past_the_limit_is_refused_with_the_reason(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_MB", limits.Limit(1, "MB", "Send less."))
    answer = client().post("/upload", data={"files": (io.BytesIO(bytes(2_000_000)), "big.csv")})
    assert (answer.status_code, answer.json) == (413, {"error": "The upload: 2 MB, over the limit of 1. Send less."})


def test_no_route_is_open_without_the_password(client):
    served = client(password="p")
    rules = list(served.application.url_map.iter_rules())
    assert len(rules) > 8
    for rule in (rule for rule in rules if least_role(served.application, rule.endpoint)):
        for method in rule.methods:
            assert served.open(re.sub("<.*?>", "x", rule.rule), method=method).status_code in (401, 405), rule


@pytest.mark.parametrize("route", ["/assets/", "/download/", "/_dash-component-suites/dash/", "/decisions/", "/"])
def test_no_address_reads_a_file_of_its_own_choosing(client, tmp_path, route):
    served, secret = client(), tmp_path / "secret.js"
    secret.write_text("not for the browser")
    for path in (str(secret), "../" * 20 + str(secret)[1:], ("../" * 20 + str(secret)[1:]).replace("/", "%2F")):
        assert b"not for the browser" not in served.get(route + path).data


def test_an_upload_is_named_only_by_its_token(workspace, tmp_path):
    (tmp_path / "secret.csv").write_text("private,columns\n1,2\n")
    tab = Caller(in_process(workspace))
    for token in (str(tmp_path), "../../..", "."):
        assert "no longer here" in tab.open(f"/training?table={token}").text
        assert "no longer here" in tab.act("inbox-intake-start_import", upload=token).error


def test_archives_and_labels_files_stay_in_their_folder(workspace, tmp_path):
    for name, data in record_files(1, seed=5).items():
        (tmp_path / name).write_bytes(data)
    outside = [str(tmp_path / "5-0.cfg"), "../../../../5-0.cfg"]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name, data in record_files(1, seed=6).items():
            packed.writestr(f"../../../../{name}", data)
    before, tab = set(tmp_path.iterdir()), Caller(in_process(workspace))
    files = {"../../../../a.zip": archive.getvalue(), "labels.csv": csv({"file": outside, "label": ["x", "x"]})}
    tab.act("inbox-intake-start_import", upload=tab.upload(files)["token"])
    result = workspace.jobs.finish(tab.query["job"])
    assert (result.found, result.labelled) == (1, 1)
    assert "is not among the imported files" in result.label_problems[0].reason
    assert set(tmp_path.iterdir()) == before


def test_an_upload_arrives_byte_for_byte_and_mends_a_damaged_copy(workspace):
    tab, chance = Caller(in_process(workspace)), random.Random(0)
    files = {f"bay é/{size}.dat": chance.randbytes(size) + b"\r\n--" for size in (0, 1, 262_000, 1_500_000)}
    files["empty.cfg"] = b""
    token = tab.upload(files)["token"]
    workspace.uploads.files(token)[0].write_bytes(b"spoilt")
    assert tab.upload(files)["token"] == token
    assert {name: (workspace.uploads.folder(token) / name).read_bytes() for name in files} == files


@pytest.mark.parametrize(
    "body", [b"--b\r\n", b'--b\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\ncut off']
)
def test_a_cut_off_upload_is_refused_and_leaves_nothing(client, tmp_path, body):
    answer = client().post("/upload", data=body, content_type="multipart/form-data; boundary=b")
    assert "didn't arrive whole" in answer.json["error"]
    assert not list((tmp_path / "w" / "cache" / "uploads").iterdir())
