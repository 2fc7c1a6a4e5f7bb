"""Signing in, sessions, tokens, slowed guessing and the commands."""

import http.client
import io
import json
import re
import socket
import sqlite3
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest
import werkzeug.security

from calling import Caller, through
from driving import Server
from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Role, acting
from gridwhy.workspace.store import guessing
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app

RIGHT = "a long phrase"
PAGE = {"Accept": "text/html"}
PROXIED = {"public_urls": ("http://localhost/",)}


@pytest.fixture
def team(tmp_path, monkeypatch):
    quick = partial(werkzeug.security.generate_password_hash, method="scrypt:256:8:1")
    monkeypatch.setattr(werkzeug.security, "generate_password_hash", quick)
    workspace = Workspace(tmp_path / "workspace")
    for name, role in (("ada", Role.ADMINISTRATOR), ("René", Role.REVIEWER), ("vic", Role.VIEWER)):
        workspace.accounts.add(name, RIGHT, role)
    return workspace


@pytest.fixture
def clock(monkeypatch):
    """Stands still until a test moves it."""
    now = [1000.0]
    monkeypatch.setattr(guessing, "monotonic", lambda: now[0])
    return now


@pytest.fixture
def users(command, monkeypatch):
    def run(*arguments, typed=RIGHT + "\n"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        return command("users", *arguments)

    return run


def served(workspace, **access):
    return create_app(workspace, Access(**access)).server


def sign_in(client, name, password=RIGHT, at="/sign-in", **more):
    return client.post(at, data={"name": name, "password": password, "next": more.pop("next", "")}, **more)


def signed_in(server, name):
    client = server.test_client()
    assert sign_in(client, name).status_code == 303
    return client


def status(client, **more):
    return client.get("/_dash-layout", **more).status_code


def test_a_visitor_is_sent_to_sign_in_and_then_back(team):
    client = served(team).test_client()
    sent = client.get("/log?find=a%20b&kind=lines", headers=PAGE, follow_redirects=True)
    wanted = re.search('name="next" value="(.*?)"', sent.text)[1].replace("&amp;", "&")
    wrong, unknown = sign_in(client, "ada", "not the phrase"), sign_in(client, "adx")
    assert (wrong.status_code, wrong.text, status(client)) == (401, unknown.text.replace('"adx"', '"ada"'), 401)
    assert sign_in(client, " RENE\u0301 ", next=wanted).location == "/log?find=a%20b&kind=lines"
    assert '"René"' in json.dumps(client.get("/_dash-layout").json, ensure_ascii=False)


def test_a_sign_in_leads_nowhere_else(team):
    for prefix in ("/", "/why/"):
        client = served(team, public_urls=(f"http://localhost{prefix}",)).test_client()
        elsewhere = ["//other.example", "/\\other.example", "https://other.example/", "/\t/other.example", "x:y"]
        elsewhere += [f"{prefix}..//other.example", f"{prefix}%2e%2e/other", f"{prefix}a\r\nSet-Cookie: b=c"]
        for wanted in elsewhere:
            assert sign_in(client, "ada", at=f"{prefix}sign-in", next=wanted).location == prefix


def test_cookies_are_safe(team):
    server = served(team, public_urls=("https://grid.example/why/",))
    for host, secure in (("grid.example", True), ("127.0.0.1:8050", False)):
        sent = sign_in(server.test_client(), "ada", at="/why/sign-in", headers={"Host": host})
        cookies = sent.headers.getlist("Set-Cookie")
        assert len(cookies) == 2
        for cookie in cookies:
            marks = set(cookie.split("; "))
            assert ({"HttpOnly", "SameSite=Lax", "Path=/why/"} <= marks, "Secure" in marks) == (True, secure)
    foreign = sign_in(server.test_client(), "ada", at="/why/sign-in", headers={"Origin": "https://other.example"})
    assert foreign.status_code == 403


@pytest.mark.parametrize("end", ["sign-out", "password", "removal", "age", "restore"])
def test_a_session_outlives_a_restart_until_it_is_ended(team, users, monkeypatch, tmp_path, end):
    first = served(team)
    client, name = signed_in(first, "vic"), first.config["SESSION_COOKIE_NAME"]
    copy = served(Workspace(team.path)).test_client()
    copy.set_cookie(name, client.get_cookie(name).value)
    assert status(copy) == 200
    if end == "sign-out":
        client.post("/sign-out")
    elif end == "password":
        users("password", "vic")
    elif end == "removal":
        users("remove", "vic")
        users("add", "vic")
    elif end == "age":
        team.database.rows("UPDATE sessions SET ends = ?", (time.time() - 1,))
    else:
        Workspace.back_up(tmp_path / "copy.db", team.path)
        Workspace.restore(tmp_path / "copy.db", tmp_path / "restored")
        copy = served(Workspace(tmp_path / "restored")).test_client()
        copy.set_cookie(name, client.get_cookie(name).value)
    assert status(copy) == 401


def test_a_role_change_reaches_a_page_that_is_open(team, users):
    users("role", "vic", "administrator")
    tab = Caller(through(signed_in(served(team), "vic")))
    assert "René" in tab.open("/people").text
    users("role", "vic", "viewer")
    assert "needs the administrator role" in tab.change({}).errors[0]
    assert "needs the administrator role" in tab.act("accounts-people-set_role", name="vic", role="reviewer").error


def test_one_changes_ones_own_password(team):
    server = served(team)
    here, elsewhere = signed_in(server, "vic"), signed_in(server, "vic")
    change = partial(Caller(through(here)).act, "account-change_password", password=" new phrase ")
    assert "not your present" in change(present="a guess", again=" new phrase ").error
    assert "differ" in change(present=RIGHT, again="new phrase").error
    assert not change(present=RIGHT, again=" new phrase ", name="ada").error
    assert (status(here), status(elsewhere), sign_in(here, "vic").status_code) == (401, 401, 401)
    assert (sign_in(here, "vic", " new phrase ").status_code, sign_in(here, "ada").status_code) == (303, 303)


def test_no_password_is_hashed_once_one_is_in(team, monkeypatch):
    client = signed_in(served(team), "vic")
    monkeypatch.setattr(werkzeug.security, "_hash_internal", None)
    assert status(client) == 200


def test_guessing_an_accounts_password_is_slowed_and_locks_no_one_else_out(team, clock):
    server = served(team)
    adas, guesser = signed_in(server, "ada"), server.test_client()
    for name in ("ada", "nobody"):
        answers = [sign_in(guesser, name, f"guess {n}") for n in range(40)]
        assert [each.status_code for each in answers] == [401] * 5 + [429] * 35
    assert (answers[-1].headers["Retry-After"], sign_in(guesser, "ada").status_code) == ("1", 429)
    assert status(adas) == 200
    adas.post("/sign-out")
    assert sign_in(adas, "ada").status_code == 303  # her own browser, at the same address
    signed_in(server, "vic")
    heard = 0
    for second in range(300):
        clock[0] += 1
        heard += sign_in(guesser, "ada", f"guess {second}").status_code == 401
    assert heard == 9  # after 1, 3, 7, 15, 31, 63, 123, 183 and 243 s
    clock[0] += 60
    assert sign_in(guesser, "ada").status_code == 303


def test_guesses_sent_all_at_once_are_counted_too(team, clock):
    server = served(team)
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda n: sign_in(server.test_client(), "ada", f"guess {n}").status_code, range(48)))
    assert answers.count(401) in (5, 6)  # two are hashed at a time


def test_guessing_the_shared_password_is_slowed_and_spares_those_who_know_it(tmp_path, clock):
    server = served(Workspace(tmp_path / "w"), password=RIGHT, **PROXIED)
    browser, program, other = server.test_client(), *(server.test_client(use_cookies=False) for _ in range(2))
    assert (status(browser, auth=("me", RIGHT)), status(program, auth=("nightly", RIGHT))) == (200, 200)
    assert {status(other, auth=("", "last year's")) for _ in range(20)} == {401}  # one guess, however often sent
    assert [status(other, auth=("", f"guess {n}")) for n in range(9)] == [401] * 4 + [429] * 5
    assert {status(other, auth=(f"name {n}", f"more {n}")) for n in range(9)} == {429}
    assert status(other, auth=("", RIGHT)) == status(other, auth=("new", RIGHT)) == 429
    assert (status(browser, auth=("", RIGHT)), status(program, auth=("nightly", RIGHT))) == (200, 200)
    assert status(other, auth=("new", RIGHT), headers={"X-Forwarded-For": "192.0.2.1"}) == 200


def test_made_up_addresses_gain_a_guesser_little(tmp_path, clock):
    client = served(Workspace(tmp_path / "w"), password=RIGHT, **PROXIED).test_client()
    answers = [status(client, auth=("", f"guess {n}"), headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(50)]
    assert answers == [401] * 30 + [429] * 20


def test_the_shared_password_only_looks_beside_accounts(team):
    client = served(team, password=RIGHT).test_client()
    assert status(client, headers={"Authorization": f"Bearer {RIGHT}"}) == 401
    assert (status(client, auth=("ada", RIGHT)), client.post("/upload", auth=("ada", RIGHT)).status_code) == (200, 403)
    assert client.get("/", headers=PAGE).location == "/sign-in"
    for path, headers in (("/sign-in?shared=1", PAGE), ("/download/log-exported", {})):
        assert client.get(path, headers=headers).headers["WWW-Authenticate"].startswith("Basic")


def test_a_token_is_shown_once_kept_hashed_and_revoked_at_once(team, command, clock):
    made = command("tokens", "add", "historian", "--role", "reviewer").out.strip()
    client, bearer = served(team).test_client(), lambda token: {"Authorization": f"Bearer {token}"}
    assert [status(client, headers=bearer(f"{made}{n}")) for n in range(7)] == [401] * 5 + [429] * 2
    assert status(client, headers=bearer(made)) == 200
    listed = command("tokens", "list", "--json")
    assert [(one["name"], one["role"]) for one in listed.json()] == [("historian", "reviewer")]
    tab = Caller(through(signed_in(served(team), "ada")))
    said = tab.open("/people") and tab.act("accounts-tokens-add", name="wall", role="viewer")
    (second,) = re.findall(r"gridwhy_[\w-]{43}", tab.open(tab.address).text)
    assert (status(client, headers=bearer(second)), second in tab.open(tab.address).text + said.text) == (200, False)
    stored = "\n".join(sqlite3.connect(team.database.path).iterdump()) + listed.out
    assert not [secret for secret in (made, second, RIGHT) if secret in stored]
    command("tokens", "remove", "Historian")
    clock[0] += 60
    assert status(client, headers=bearer(made)) == 401


def test_the_commands_manage_accounts(users):
    assert "as administrator" in users("add", "ada").err
    assert users("add", "Ben Ode", "--role", "reviewer", typed="\ufeffpass phrase \r\n").status == 0
    for refused, why in (
        (users("add", "ADA"), "already"),
        (users("add", "cy", typed="short\n"), "at least 8"),
        (users("add", "cy", typed=""), "at least 8"),
        (users("add", "ada (token)"), "can't be a name"),
        (users("add", "Gridwhy"), "by itself"),
        (users("password", "cy"), "no account"),
        (users("role", "ada", "viewer"), "last administrator"),
        (users("remove", "ada"), "--force"),
    ):
        assert (refused.status, why in refused.err, refused.err.count("\n")) == (1, True, 1), refused.err
    listed = users("list", "--json").json()
    assert [list(one.values())[:2] for one in listed] == [["ada", "administrator"], ["Ben Ode", "reviewer"]]
    assert set(listed[0]) == {"name", "role", "created"}
    workspace = Workspace()
    assert workspace.accounts.verify("ben ode", "pass phrase ", guessing.Guesser("")).hash.startswith("scrypt:32768")
    added = workspace.trail.search("account")
    assert {change.by for change in added} == {f"{psutil.Process().username()} (system user)"}


def test_two_administrators_cannot_remove_each_other(team):
    team.accounts.set_role("vic", Role.ADMINISTRATOR)
    with ThreadPoolExecutor(2) as pool:
        errors = [each.exception() for each in [pool.submit(team.accounts.remove, name) for name in ("ada", "vic")]]
    assert sum(isinstance(error, GridwhyError) for error in errors) == 1


@pytest.mark.parametrize("access", [{}, {"host": "0.0.0.0"}, {"public_urls": ("https://grid.example/",)}])
def test_removing_the_last_account_opens_only_a_server_on_loopback(team, users, access):
    client = served(team, **access).test_client()
    for name in ("vic", "rené", "ada"):
        assert status(client) == 401
        assert users("remove", name, "--force").status == 0
    assert status(client) == (401 if access else 200)
    assert client.get("/sign-in").status_code == (401 if access else 303)


def test_a_large_body_is_refused_before_it_is_sent(workspace):
    workspace.accounts.add("ada", RIGHT, Role.ADMINISTRATOR)
    viewer, reviewer = ({"Authorization": f"Bearer {workspace.tokens.add(str(r), r)}"} for r in list(Role)[:2])

    def answer(path, headers, body=b""):
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
            lines = [f"POST {path} HTTP/1.1", "Host: localhost", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
            connection.sendall("\r\n".join(lines).encode() + body)
            return int(connection.makefile("rb").readline().split()[1])

    with Server(workspace.path, env={"GRIDWHY_PASSWORD": RIGHT}) as server:
        large = {"Content-Length": 150_000_000}
        assert answer("/upload", large) == answer("/upload", large | {"Expect": "100-continue"}) == 401
        assert answer("/upload", large | viewer) == 403
        assert answer("/regions", large | viewer) == answer("/sign-in", large) == 413
        assert answer("/upload", {"Transfer-Encoding": "chunked"}, b"8f0d180\r\n" + bytes(100_000)) == 401
        assert answer("/upload", large | reviewer | {"Expect": "100-continue"}) == 100

        # A client that sends it all before it listens still hears why.
        with pytest.raises(urllib.error.HTTPError, match="401"):
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(f"{server.url}/upload", bytes(150_000_000))

        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        opening = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.dat"\r\n\r\n'
        pieces = [opening, bytes(1_000_000), b"\r\n--b--\r\n"]
        for body in (b"".join(pieces), iter(pieces)):
            connection.request("POST", "/upload", body, reviewer | {"Content-Type": "multipart/form-data; boundary=b"})
            (kept,) = workspace.uploads.files(json.load(connection.getresponse())["token"])
            assert kept.stat().st_size == 1_000_000
    assert "Traceback" not in server.log.read_text()


def test_tokens_that_outlive_their_maker_are_named(team, users, command):
    team.accounts.set_role("vic", Role.ADMINISTRATOR)
    team.tokens.add("wall", Role.VIEWER)
    with acting(team.accounts.get("vic").person):
        team.tokens.add("historian", Role.REVIEWER)
    tab, named = Caller(through(signed_in(served(team), "ada"))), "historian (reviewer)."
    assert named in tab.open("/people?account=vic&removing=1").text
    assert "Account removed" not in tab.open("/people").text
    assert named in users("role", "vic", "viewer").err and named in users("remove", "VIC").err
    team.database.rows("UPDATE tokens SET created = '2020-01-01T00:00:00Z'")
    users("add", "vic")  # someone else, later
    assert [token.name for token in team.tokens.orphans()] == ["historian"]
    assert "historian still works" in command("tokens", "list").err and "Account removed" in tab.open("/people").text
