"""Every route, page, action, download and callback, for each role and for nobody; and who is on record."""

import json
import re
import sqlite3
from dataclasses import replace
from types import SimpleNamespace

import dash
import pytest

from calling import Caller, through, walk
from gridwhy.analysis import CRITERIA
from gridwhy.errors import GridwhyError
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.notices.destinations import Destinations
from gridwhy.workspace.people import Role, acting
from gridwhy.workspace.store import trail
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from gridwhy_dashboard.server.roles import least_role
from gridwhy_dashboard.ui.view import ACTIONS, DOWNLOADS, File
from samples import record_files

OPEN_TO_ALL = {"/sign-in", "/sign-out", "/health"}
POSTED_BY_VIEWERS = {"/regions", "/_dash-update-component", "/api/<path:_rest>"}  # the last only says "no such call"
NAMES = {Role.VIEWER: "vic", Role.REVIEWER: "rena", Role.ADMINISTRATOR: "ada"}
REFUSED = "role, and you have the"


@pytest.fixture(scope="module")
def site(tmp_path_factory, copy_demo):
    workspace = Workspace(copy_demo(tmp_path_factory.mktemp("roles") / "workspace"))
    app = create_app(workspace, Access())
    clients = {role: app.server.test_client() for role in (None, *Role)}
    for role, name in NAMES.items():
        workspace.accounts.add(name, "a long phrase", role)
        clients[role].post("/sign-in", data={"name": name, "password": "a long phrase"})
    tabs = {role: Caller(through(clients[role])) for role in Role}
    return SimpleNamespace(workspace=workspace, app=app, clients=clients, tabs=tabs)


def test_every_route_checks_its_role(site):
    server = site.app.server
    tokens = {role: {"Authorization": f"Bearer {site.workspace.tokens.add(str(role), role)}"} for role in Role}
    for rule in server.url_map.iter_rules():
        least, path = least_role(server, rule.endpoint), re.sub("<.*?>", "x", rule.rule)
        assert (least is None) == (rule.rule in OPEN_TO_ALL), rule
        assert least != Role.VIEWER or rule.rule in POSTED_BY_VIEWERS or rule.methods <= {"GET", "HEAD", "OPTIONS"}
        for method in rule.methods - {"OPTIONS"} if least else ():
            assert site.clients[None].open(path, method=method).status_code == 401, rule
            for role in Role:
                in_person = site.clients[role].open(path, method=method)
                by_token = site.clients[None].open(path, method=method, headers=tokens[role])
                refusals = {answer.status_code for answer in (in_person, by_token)} & {401, 403}
                assert refusals == ({403} if role < least else set()), (rule, role)


def test_a_route_that_declares_no_role_serves_no_one(tmp_path):
    server = create_app(Workspace(tmp_path / "w"), Access()).server
    server.get("/forgotten")(lambda: "for anyone")
    assert server.test_client().get("/forgotten").status_code == 500


def test_every_action_and_download_checks_its_role(site, monkeypatch):
    assert [name for name, action in ACTIONS.items() if action.role == Role.VIEWER] == ["account-change_password"]
    guarded = [name for name in ACTIONS if name.startswith("accounts-")] + ["inbox-removing-erase"]
    assert {ACTIONS[name].role for name in guarded} == {Role.ADMINISTRATOR}
    ran = []
    for name, action in ACTIONS.items():
        monkeypatch.setitem(ACTIONS, name, replace(action, function=lambda view, _: ran.append(view.person.role)))
        assert site.clients[None].post("/regions", json={"path": "/", "query": {}, "action": name}).status_code == 401
        refused = [role for role in Role if REFUSED in (site.tabs[role].ask(action=name, fields={}).error or "")]
        assert (refused + ran, min(ran)) == (list(Role), action.role), name
        ran.clear()
    for name, download in DOWNLOADS.items():
        for least in {download.role, Role.ADMINISTRATOR}:
            monkeypatch.setitem(DOWNLOADS, name, replace(download, function=lambda _: File("a", b""), role=least))
            found = [client.get(f"/download/{name}").status_code for client in site.clients.values()]
            assert found == [401, *(200 if role >= least else 403 for role in Role)], name


def test_every_page_checks_its_role_and_the_menu_offers_no_other(site):
    closed = {page["path"]: page["role"] for page in dash.page_registry.values() if "role" in page}
    assert closed["/people"] == Role.ADMINISTRATOR
    for role in Role:
        frame = site.clients[role].get("/_dash-layout").json
        for path, least in closed.items():
            assert (REFUSED in site.tabs[role].open(path).text) == (role < least)
            assert (f".{path}" in [part.get("href") for part in walk(frame)]) == (role >= least)


def test_no_secret_reaches_a_reviewer(site):
    workspace, client = site.workspace, site.clients[Role.REVIEWER]
    destination = Destinations(workspace.database).add("json://127.0.0.1/hush-hush")  # nothing here sends to it
    token = workspace.tokens.add("secret keeper", Role.VIEWER)
    hashes = "SELECT hash FROM accounts UNION SELECT hash FROM tokens UNION SELECT hash FROM sessions"
    secrets = ["hush-hush", token, *(row[0] for row in workspace.database.rows(hashes))]
    paths = [rule.rule for rule in site.app.server.url_map.iter_rules() if "GET" in rule.methods and not rule.arguments]
    seen = [client.get(path).data for path in [*paths, *(f"/download/{name}" for name in DOWNLOADS)]]
    seen += [site.tabs[Role.REVIEWER].open(page["path"]).text.encode() for page in dash.page_registry.values()]
    Destinations(workspace.database).remove(destination.id)
    assert any(b"secret keeper" in one for one in seen)  # its name is in the trail
    assert not [secret for secret in secrets for one in seen if secret.encode() in one]


def test_an_administrators_page_is_not_drawn_for_another_who_has_its_tree(site):
    site.tabs[Role.ADMINISTRATOR].open("/people")
    answer = site.tabs[Role.VIEWER].ask(
        path="/people", query={"account": "ada"}, tree=site.tabs[Role.ADMINISTRATOR].tree
    )
    assert (REFUSED in answer.text, "rena" in answer.text) == (True, False)


def test_no_callback_runs_for_nobody_and_none_lets_a_viewer_cancel_a_job(site):
    jobs, viewer = site.workspace.jobs, site.clients[Role.VIEWER]
    key = jobs.submit(demo.build.given("paper"), again=True)
    callbacks = [one for one in viewer.get("/_dash-dependencies").json if not one["clientside_function"]]
    assert "job-cancel.id" in [one["output"] for one in callbacks]
    for one in callbacks:
        asked = {"output": one["output"], "inputs": [each | {"value": 1} for each in one["inputs"]]}
        assert site.clients[None].post("/_dash-update-component", json=asked).status_code == 401
        if one["output"] == "job-cancel.id":
            asked["outputs"] = {"id": "job-cancel", "property": "id"}
            assert viewer.post(f"/_dash-update-component?cancelJob={key}", json=asked).status_code in (200, 204)
    assert REFUSED in site.tabs[Role.VIEWER].act("jobs-cancel", key=key).error
    assert jobs.state(key).status == "queued"
    site.tabs[Role.REVIEWER].act("jobs-cancel", key=key)
    assert jobs.state(key).status == "cancelled"


def test_the_engine_refuses_a_viewer_by_whichever_way_they_come(site):
    workspace = site.workspace
    for change in (
        lambda: workspace.remembered.put("a", "b"),
        lambda: workspace.jobs.submit(demo.build.given("grid"), again=True),
        lambda: workspace.jobs.cancel("0" * 24),
        lambda: workspace.accounts.set_password("ada", "another phrase"),
    ):
        with acting(workspace.accounts.get("vic").person), pytest.raises(GridwhyError, match=REFUSED):
            change()


def test_a_viewer_reads_every_criterion_and_stores_none(site):
    tab, before = site.tabs[Role.VIEWER], site.workspace.models.versions("rules")
    for name in CRITERIA:
        page = tab.open(f"/rules?criterion={name}")
        (rules,) = [part["rows"] for part in walk(page.drawn) if part.get("label") == "Rules"]
        assert (page.errors, len(rules) > 1) == ([], True), name
    assert site.workspace.models.versions("rules") == before
    site.tabs[Role.REVIEWER].open(tab.address)
    assert "Versions" in tab.open(tab.address).text


def test_controls_that_a_role_cannot_use_are_disabled_with_the_reason(site):
    address = f"/decisions/{demo.told_event(site.workspace)}"
    for role, refused in ((Role.VIEWER, True), (Role.REVIEWER, False)):
        page = site.tabs[role].open(address)
        assert ("Fieldset" in page.text, REFUSED in page.text, "Your name" in page.text) == (refused, refused, False)
        assert ('"Upload"' in site.tabs[role].open("/lines").text) != refused


def test_changes_are_on_record_under_the_sessions_name_and_a_job_acts_for_who_began_it(site):
    workspace, tab = site.workspace, site.tabs[Role.REVIEWER]
    before = workspace.trail.count()
    tab.act("inbox-intake-start_import", upload=tab.upload(record_files(2))["token"])
    workspace.jobs.finish(tab.query["job"])
    one, other = Inbox(workspace).of_device("")
    line = {"station": "North", "length_km": 9, "r1_ohm": 1, "x1_ohm": 3, "r0_ohm": 3, "x0_ohm": 9}
    for action, fields in {
        "decisions-review-add_review": {"decision": one.analysis, "choice": "accept", "reviewer": "ada"},
        "inbox-labelling-save_label": {"record": one.id, "new": "tree"},
        "inbox-event-join": {"record": one.id, "other": other.id},
        "inbox-event-split": {"record": one.id},
        "inbox-register-save_line": line,
        "records-channels-save_roles": {"device": one.device, "I0": 0, "V0": 1},
        "lines-training-approve": {"model": workspace.models.in_use("lines-paper").id},
        "inbox-removing-hide": {"record": other.id},
    }.items():
        assert not tab.act(action, **fields).error, action
    made = list(workspace.trail.search())[: -before or None]
    assert {change.by for change in made} == {"rena"}
    assert {change.what for change in made} == {
        *("Had input judged", "Confirmed a verdict", "Set a record's label", "Joined events", "Split an event"),
        *("Saved a line", "Mapped channels", "Put a model in use", "Hid a record", "Took labels from a file"),
    }
    assert workspace.reviews.standing(workspace.decisions.get(one.analysis)).by == "rena"
    assert workspace.labels.get(one.id).whose == "set by rena"
    assert "put in use by rena" in tab.open("/training?tab=lines").text

    said = site.tabs[Role.ADMINISTRATOR].act("inbox-removing-erase", record=other.id, who="rena", reason="=private")
    assert said.data["go"]["say"].startswith("ada erased")
    viewer = site.tabs[Role.VIEWER]
    found = viewer.open("/trail?find=ERASED+ada").text
    assert (other.path in found, "rena" in found) == (True, False)
    assert ",ada,account,Erased a record," in viewer.download("audit-trail", {})[1].decode()


def test_a_typed_name_is_unverified_and_the_trail_stands_or_falls_with_the_change(workspace):
    decision = demo.told_event(workspace)
    tab = Caller(through(create_app(workspace, Access()).server.test_client()))
    tab.act("decisions-review-add_review", decision=decision, choice="accept", reviewer="Day shift")
    assert next(workspace.trail.search()).by == "Day shift (name not verified)"
    assert "Day shift (name not verified)" in json.dumps(tab.open(f"/decisions/{decision}").drawn)
    before = workspace.trail.count()
    with pytest.raises(ZeroDivisionError), workspace.database.transaction():
        trail.note(workspace.database, "Did", "something")
        raise ZeroDivisionError
    assert workspace.trail.count() == before
    for statement in ("DELETE FROM trail", "UPDATE trail SET person = 'another'"):
        with pytest.raises(sqlite3.IntegrityError, match="only ever added to"):
            workspace.database.rows(statement)
