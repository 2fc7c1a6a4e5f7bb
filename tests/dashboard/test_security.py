import io

import pytest

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy_dashboard.app import create_app
from gridwhy_dashboard.security import Access
from gridwhy_dashboard.workers import Workers


@pytest.fixture
def client(tmp_path):
    def make(**access):
        opened = Workspace(tmp_path / "w")
        return create_app(opened, Access(**access), Workers(opened)).server.test_client()

    return make


@pytest.mark.parametrize("access", [{"host": "0.0.0.0"}, {"host": "::"}, {"public_urls": ("https://grid.example/",)}])
def test_serving_beyond_loopback_needs_a_password(access):
    with pytest.raises(GridwhyError, match="needs a password"):
        Access(**access)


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
    assert (answer.status_code, answer.json) == (400, {"error": "The upload: 2 MB, over the limit of 1. Send less."})
