"""The HTTP API. Every answer that these tests get is checked against the OpenAPI description."""

import http.client
import io
import json
import re
import zipfile
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import numpy as np
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from calling import Caller, in_process
from driving import Server
from gridwhy.analysis.register import Register
from gridwhy.grid.demo import FAULT
from gridwhy.grid.simulation import simulate
from gridwhy.workspace import grid_runs
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox import erasing
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.inbox.register import Lines
from gridwhy.workspace.people import Role
from gridwhy_dashboard.cli.lines_options import in_words
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.api import routes
from gridwhy_dashboard.server.app import create_app
from listening import FAR, examples, put
from record_archive import review, take, write
from record_files import ground_fault, write_record


def closed(schema):
    """So that a field which the description leaves out fails too."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: closed(part) for key, part in schema.items()} | (
        {"additionalProperties": False} if "required" in schema else {}
    )


class Client:
    def __init__(self, workspace, access=None):
        access = access or Access()
        self.server = create_app(workspace, access).server
        self.http, self.root = self.server.test_client(), f"{access.prefix}api/v1"
        self.description = self.http.get(f"{self.root}/openapi.json").json

    def ask(self, address, status=200, method="get", **sent):
        address = address if address.startswith(self.root) else self.root + address
        answer = self.http.open(address, method=method, **sent)
        assert answer.status_code == status, answer.text[:400]
        path, paths = urlsplit(address).path.removeprefix(self.root), self.description["paths"]
        (call,) = [calls[method] for one, calls in paths.items() if re.fullmatch(re.sub("{.*}", "[^/]+", one), path)]
        schema = call["responses"][str(status)]["content"][answer.mimetype]["schema"]
        body = answer.json if answer.is_json else answer.text
        Draft202012Validator(schema | {"components": closed(self.description["components"])}).validate(body)
        assert not answer.is_json or answer.text.count("\n") == 1
        return body

    def post(self, files, status=200, query="", **fields):
        named = {f"part{at}": (io.BytesIO(data), name) for at, (name, data) in enumerate(files.items())}
        return self.ask(f"/records{query}", status, "post", data=named | fields, content_type="multipart/form-data")

    def every(self, address, between=lambda: None):
        items = []
        while address:
            page = self.ask(address)
            items, address = items + page["items"], page["next"]
            between()
        return items


def contents(cfg):
    return {path.name: path.read_bytes() for path in (cfg, cfg.with_suffix(".dat"))}


def files_of(events):
    return [sorted(record["file"].rpartition("/")[2][:-4] for record in event["records"]) for event in events]


@pytest.fixture
def fresh(tmp_path):
    return Workspace(tmp_path / "served")


@pytest.fixture
def api(fresh):
    return Client(fresh)


@pytest.fixture
def week(fresh, tmp_path):
    """A fault on each of six days, and two with no clock."""
    days = [write(tmp_path, f"day{day}", f"2026-03-0{day}T10:00:00", ("AG", "BC")[day % 2]) for day in range(1, 7)]
    unset = [write(tmp_path, f"unset{count}", "1970-01-01T00:00:00", "CG") for count in (1, 2)]
    return take(fresh, *days, *unset)


def test_the_description_is_valid_and_holds_every_route(api):
    validate(api.description)
    served = {
        (rule.rule.removeprefix(api.root).replace("<", "{").replace(">", "}"), method.lower())
        for rule in api.server.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith(api.root)
    }
    assert served == {(path, method) for path, calls in api.description["paths"].items() for method in calls}


def test_a_post_gives_what_the_command_prints_and_makes_no_twin(api, tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cfg = write(tmp_path, "one", "2026-03-16T14:32:07", "BG")
    (posted,) = api.post(contents(cfg))
    assert [posted] == command("lines", "analyse", "one.cfg", "--json").json()
    first = api.ask("/events")
    assert api.post(contents(cfg)) == [posted]
    assert api.ask(f"/events?since={first['bookmark']}")["items"] == []
    (event,), (decision,) = api.every("/events"), api.every("/decisions")
    assert (event["id"], event["station"], event["fault"], event["status"]) == (
        *(posted["event"], "Riverside", "BG", "accepted"),
    )
    assert event["time"].startswith("2026-03-16T14:32:07.") and event == api.ask(f"/events/{event['id']}")
    assert decision == api.ask(f"/decisions/{posted['decision_id']}")
    assert api.ask(f"/decisions/{decision['id']}/findings").items() <= posted.items()
    assert decision["id"] in api.ask(f"/events/{event['id']}/report")


def test_a_table_takes_its_reading_options_from_the_address_or_the_form(api):
    table = io.BytesIO()
    np.savetxt(
        table, np.column_stack([*ground_fault()[1].values()]), delimiter=",", header="Ia,Ib,Ic,Va,Vb,Vc", comments=""
    )
    files = {"a.csv": table.getvalue()}
    refused = api.post(files, 422)
    assert refused["code"] == "rate" and "parameter rate" in refused["error"]
    (asked,), (typed,) = api.post(files, query="?rate=4000"), api.post(files, rate="4000")
    assert asked["decision_id"] == typed["decision_id"] and asked["fault"] == "AG"
    assert "no parameter 'rat'" in api.post(files, 400, rat="4000")["error"]


def test_one_bad_file_stops_no_other_and_an_archive_is_left_to_a_job(api, fresh, tmp_path):
    files = contents(write(tmp_path, "one", "2026-03-16T14:32:07")) | {"two.cfg": b"nonsense"}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    job = api.post({"all.zip": packed.getvalue()}, 202, wait="0")["job"]
    assert api.ask(f"{job}?wait=0", 202)["status"] == "queued" and not api.every("/events")
    fresh.jobs.finish(job.rpartition("/")[2])
    for answers in (api.ask(job), api.post(files)):
        assert sorted(answer.get("fault") or answer["code"] for answer in answers) == ["AG", "input"]


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/events?limit=0", 400, "between 1 and 500"),
        ("/events?staton=Riverside", 400, "no parameter 'staton'"),
        ("/events?fault=AG&fault=BG", 400, "twice"),
        ("/events?to=", 400, "leave it out"),
        ("/events?from=March", 400, "YYYY-MM-DD"),
        ("/events?from=2026-03-02&to=2026-03-01", 400, "Swap"),
        ("/events?since=yesterday", 400, "no bookmark"),
        ("/events?since=b99-99", 409, "restore"),
        ("/decisions?cursor=7", 400, "next page"),
        ("/decisions?demo=perhaps", 400, "true"),
        ("/events/0123", 404, "no event"),
        ("/decisions/0123/report", 404, "no decision"),
        ("/jobs/0123", 404, "no job"),
    ],
)
def test_a_wrong_request_is_told_why(api, address, status, said):
    assert said in api.ask(address, status)["error"]


def test_what_is_no_call_or_no_upload_gets_json_too(api, monkeypatch, fresh):
    assert "multipart" in api.ask("/records", 415, "post", json={})["error"]
    assert "No file" in api.post({}, 400, rate="50")["error"]
    for method, path, status in (("get", "/nowhere", 404), ("delete", "/events", 405), ("get", "/records", 405)):
        answer = api.http.open(api.root + path, method=method)
        assert (answer.status_code, set(answer.json)) == (status, {"error", "code"})
    assert answer.headers["Allow"] == "POST"
    monkeypatch.setattr(routes, "MOST_HEAVY_CALLS", 0)
    busy = Client(fresh)
    assert "busy" in busy.post({"a.cfg": b""}, 503)["error"] and busy.ask("/events")["items"] == []


def test_pages_go_from_the_latest_to_those_with_no_clock_under_a_path_prefix(fresh, week):
    api = Client(fresh, Access(public_urls=("http://localhost/grid/why/",)))
    assert api.description["servers"] == [{"url": "/grid/why/api/v1"}]
    for limit in (1, 3, 8):
        events = api.every(f"/events?limit={limit}")
        assert [one["time"] and one["time"][8:10] for one in events] == ["06", "05", "04", "03", "02", "01", None, None]
        assert len({one["id"] for one in events}) == 8
        assert [one["input"] for one in api.every(f"/decisions?limit={limit}")] == week[::-1]
    assert files_of(api.every("/events?fault=phase-phase&from=2026-03-02&station=RIVERSIDE&limit=1")) == [
        *(["day5"], ["day3"])
    ]
    assert files_of(api.every("/events?search=day4")) == [["day4"]]
    assert api.every("/events?station=Hilltop") == api.every("/decisions?kind=grid") == []


@pytest.mark.parametrize("after_page", [1, 3, 5])
def test_no_event_is_skipped_or_repeated_while_others_arrive_move_and_merge(api, fresh, week, tmp_path, after_page):
    pages = []

    def arrive():
        pages.append(None)
        if len(pages) == after_page:
            take(
                fresh,
                write(tmp_path, "old", "2026-03-02T22:00:00", "ABC"),
                write(tmp_path, "new", "2026-04-01T08:00:00"),
            )
            Events(fresh).join(week[0], week[5])  # the last of the list with the first
            Events(fresh).join(week[3], week[6])  # one with a clock, and one without
            Intake(fresh).place()

    given = api.every("/events?limit=1", arrive)
    now = [Events(fresh).get(one["id"]).id for one in given]
    assert sorted(now) == sorted({Events(fresh).get(record).id for record in week}) and len(now) == 6


def test_a_poller_hears_of_an_old_clock_a_review_a_merge_and_a_removal(api, fresh, week, tmp_path):
    marks = {name: api.ask(f"/{name}?limit=1")["bookmark"] for name in ("events", "decisions")}

    def poll(name="events"):
        page = api.ask(f"/{name}?since={marks[name]}")
        marks[name] = page["bookmark"]
        return page["items"], page["removed"]

    assert poll() == poll("decisions") == ([], [])
    (old,) = take(fresh, write(tmp_path, "old", "2026-03-02T22:00:00", "ABC"))
    assert files_of(poll()[0]) == [["old"]] and [one["input"] for one in poll("decisions")[0]] == [old]

    review(fresh, Inbox(fresh).get(week[1]).analysis, "Phase C to earth")
    (event,), (decision,) = poll()[0], poll("decisions")[0]
    assert (event["fault"], event["verdict"], event["advice"]) == ("CG", "Phase C to earth", None)
    assert event["review"] == decision["review"] and event["review"]["overrides"]
    assert api.every("/events?review=overridden") == [event] and api.every("/decisions?review=overridden") == [decision]
    Inbox(fresh).label(week[2], "tree", "")
    assert [one["cause"] for one in poll()[0]] == ["tree"]

    kept, merged = sorted(week[3:5])
    Events(fresh).join(kept, merged)
    Intake(fresh).place()
    (event,), removed = poll()
    assert removed == [{"id": merged, "merged_into": kept}] and api.ask(f"/events/{merged}") == event

    analyses = [Inbox(fresh).get(record).analysis for record in (week[0], old)]
    Inbox(fresh).hide(week[0])
    erasing.erase(fresh, old, "Ana")
    for name, ids in (("events", [week[0], old]), ("decisions", analyses)):
        items, removed = poll(name)
        assert items == [] and {one["id"] for one in removed} == set(ids)
        assert not {one["id"] for one in api.every(f"/{name}")} & set(ids)
        assert all(api.ask(f"/{name}/{one}{part}", 404) for one in ids for part in ("", "/report"))
    Inbox(fresh).hide(week[0], False)
    assert files_of(poll()[0]) == [["day1"]] and [one["id"] for one in poll("decisions")[0]] == analyses[:1]


def test_since_a_time_counts_from_when_it_was_stored(api, week):
    now = datetime.now(UTC)
    earlier, later = now - timedelta(minutes=5), now + timedelta(minutes=5)
    for name in ("events", "decisions"):
        assert len(api.every(f"/{name}?since={earlier:%Y-%m-%dT%H:%M:%SZ}")) == 8
        assert len(api.every(f"/{name}?since={later:%Y-%m-%dT%H:%M:%S}+02:00")) == 8
        assert api.every(f"/{name}?since={later:%Y-%m-%dT%H:%M:%S}") == []


def test_the_demo_is_given_only_when_asked_for_and_a_runs_findings_are_reached(workspace):
    api = Client(workspace)
    assert api.every("/events") == api.every("/decisions") == []
    events = api.every("/events?demo=true")
    assert all(one["simulated"] and one["demo"] for one in events)
    run_id = next(one["recurring"] for one in events if one["recurring"])
    assert len(api.every(f"/events?demo=true&recurring={run_id}")) == Events(workspace).get(run_id).size
    assert {one["kind"] for one in api.every("/decisions?demo=true")} >= {"analysis", "lines"}

    run = simulate(FAULT)
    grid_runs.survey_run(workspace, run, "run.csv")
    (survey,) = api.every("/decisions?kind=oscillations")
    assert api.ask(f"/decisions/{survey['id']}/findings")["verdict"] == survey["verdict"]
    grid_runs.judge_run(workspace, run, "run.csv", *grid_runs.simulator_models(workspace)[::-1])
    (decision,) = api.every("/decisions?kind=grid")
    alarms = api.ask(f"/decisions/{decision['id']}/findings")["alarms"]
    assert alarms and all(alarm["generator"] in decision["verdict"] for alarm in alarms)


def test_a_token_reads_or_posts_as_its_role_allows(api, fresh, tmp_path):
    files = contents(write(tmp_path, "one", "2026-03-16T14:32:07"))
    fresh.accounts.add("ana", "a long password", Role.ADMINISTRATOR)
    assert api.ask("/events", 401) and api.post(files, 401)
    api.http.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {fresh.tokens.add('wall display', Role.VIEWER)}"
    assert api.post(files, 403) and api.every("/events") == []
    api.http.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {fresh.tokens.add('collector', Role.REVIEWER)}"
    assert api.post(files)[0]["event"] == api.every("/events")[0]["id"]


def test_a_post_past_the_limit_is_refused_on_its_headers(workspace):
    with Server(workspace.path) as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
        sent = {"Content-Length": "900000000", "Content-Type": "multipart/form-data; boundary=b"}
        connection.request("POST", "/api/v1/records", headers=sent)
        answer = connection.getresponse()
        assert (answer.status, json.loads(answer.read())["code"]) == (413, "limit")


def test_a_review_of_any_record_that_saw_the_fault_stands_on_its_event(api, fresh, tmp_path):
    when = "2026-03-02T10:00:00"
    records = take(fresh, write(tmp_path, "relay", when), write(tmp_path, "recorder", when, whole=True))
    (event,) = api.every("/events")
    (other,) = [one for one in event["records"] if one["decision_id"] != event["decision_id"]]
    review(fresh, other["decision_id"], "Phase B to earth")
    assert [(one["fault"], one["review"]["overrides"]) for one in api.every("/events")] == [("BG", True)]

    tab = Caller(in_process(fresh))
    assert "reviewed another record of this event" in tab.open(f"/decisions/{event['decision_id']}").text
    sent = {"decision": event["decision_id"], "reviewer": "Ben", "choice": "accept"}
    assert "after you opened it" in tab.act("decisions-review-add_review", **sent, seen_of_event=0).error
    assert not tab.act("decisions-review-add_review", **sent, seen_of_event=1).error
    assert [(one["fault"], one["review"]["reviewer"]) for one in api.every("/events")] == [("AG", "Ben")]
    Inbox(fresh).hide(next(record for record in records if record != other["id"]))
    assert [one["fault"] for one in api.every("/events")] == ["BG"]


@pytest.mark.parametrize("whole", [False, True])
def test_a_review_outlasts_the_arrival_of_another_record(api, fresh, tmp_path, whole):
    when = "2026-03-02T10:00:00"
    (first,) = take(fresh, write(tmp_path, f"whole {whole}", when, whole=whole))
    review(fresh, Inbox(fresh).get(first).analysis, "No fault: a relay test")
    take(fresh, write(tmp_path, f"whole {not whole}", when, whole=not whole))
    assert [(len(one["records"]), one["fault"]) for one in api.every("/events")] == [(2, "none")]


def test_a_poll_brings_a_second_review_that_agrees_with_the_first(api, fresh, week):
    analysis = Inbox(fresh).get(week[0]).analysis
    review(fresh, analysis)
    bookmark = api.ask("/events")["bookmark"]
    fresh.reviews.add(fresh.decisions.get(analysis), "Ben")
    Inbox(fresh).reviewed(week[0])
    assert [one["review"]["reviewer"] for one in api.every(f"/events?since={bookmark}")] == ["Ben"]


def test_every_answer_gives_the_advice_that_holds_after_a_review(api, fresh, tmp_path):
    waves = ground_fault()[1]
    files = contents(write_record(tmp_path / "frozen.cfg", waves | {"Vc": 0 * waves["Vc"]}))
    (doubtful,) = api.post(files)
    decision = doubtful["decision_id"]

    def advice():
        asked = (f"/events/{doubtful['event']}", f"/decisions/{decision}", f"/decisions/{decision}/findings")
        (said,) = {one["advice"] for one in (*map(api.ask, asked), *api.post(files))}
        return said

    assert (doubtful["status"], advice()) == ("review", doubtful["advice"])
    review(fresh, decision)
    assert advice() != doubtful["advice"] and advice() in Caller(in_process(fresh)).open(f"/decisions/{decision}").text
    assert advice() in in_words(api.post(files)[0])
    review(fresh, decision, "No fault")
    assert advice() is None


@pytest.mark.parametrize("verdict", [None, "Phase B to earth"])
def test_a_review_of_the_far_end_moves_no_event(api, fresh, tmp_path, verdict):
    Lines(fresh.database).take(Register(examples()[1]))
    Intake(fresh).files([put(tmp_path / "near.cfg"), put(tmp_path / "far.cfg", FAR)])
    where = ("station", "feeder", "time", "current_a", "duration_ms", "distance_km", "sentence")
    (before,), place = api.every("/events"), fresh.database.value("SELECT place FROM events WHERE NOT demo")
    (other,) = [one for one in before["records"] if one["decision_id"] != before["decision_id"]]
    review(fresh, other["decision_id"], verdict)
    (after,) = api.every("/events")
    assert (after["verdict"], after["review"]["reviewer"]) == (verdict or before["verdict"], "Ana")
    assert [after[name] for name in where] == [before[name] for name in where] and before["distance_km"]
    assert fresh.database.value("SELECT place FROM events WHERE NOT demo") == place
