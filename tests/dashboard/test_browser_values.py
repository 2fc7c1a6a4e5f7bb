"""Follows every link, field, form and download that the pages offer, and spoils one value at a time.

With THOROUGH=1 in the environment it tries five times as many values.
"""

import json
import os
from collections import deque
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import dash
import pytest

from calling import Caller, changed, in_process, through, walk
from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Role
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from gridwhy_dashboard.ui.view import ACTIONS, DOWNLOADS
from samples import fill

SPOILT = [None, "", "-1", "1e300", "4000000000", "x,y"]
if os.environ.get("THOROUGH"):
    SPOILT += ["0", "0.5", "1", "2", "7", "nan", "inf", "-1e300", "1e-300", "9" * 30, "9" * 5000, "x" * 5000, "²", "\0"]
    SPOILT += ["../../x", "1,1", "5,1", "nan,nan", "-1e300,1e300", "1e9,2e9", "0,1e-12", ",", "a9", "r0", "%", "0.0.0"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, copy_demo):
    """What a crawl finds: for each parameter, action and download, one address at which it is in use."""
    workspace = Workspace(copy_demo(tmp_path_factory.mktemp("values") / "workspace"))
    tab = Caller(in_process(workspace))
    addresses, strangers = fill(workspace, tab)
    found = SimpleNamespace(workspace=workspace, tab=tab, strangers=strangers, parameters={}, actions={}, downloads={})
    waiting, seen, found.addresses = deque(addresses), set(), []
    while waiting:
        answer = tab.open(waiting.popleft())
        assert not answer.broken, tab.address
        found.addresses.append(tab.address)
        for address, novelty in _note(answer, tab, found):
            if novelty not in seen:
                seen.add(novelty)
                waiting.append(address)
    return found


def _note(answer, tab, found):
    """Yields the addresses that the page leads to, each with what would be new about it."""
    parts, page = list(walk(answer.drawn)), tab.path.split("/")[1]
    for node in tab.regions:
        for source, name, _ in node["read"]:
            if source in ("value", "prefixed"):
                found.parameters.setdefault((page, _general(name + "0" * (source == "prefixed"))), (tab.address, name))
    for part in parts:
        if part.get("type") == "Field":
            name = part["props"]["name"]
            if "." in name:
                found.parameters.setdefault((page, _general(name)), (tab.address, name))
        if "data-action" in part or "action" in part:
            inputs = [field for field in walk(part) if "kind" in field and "name" in field]
            fields = {field["name"]: field["value"] or "x" * field.get("required", 0) for field in inputs}
            for values in [inner["data-values"] for inner in walk(part) if "data-values" in inner]:
                fields |= json.loads(values)
            fields |= part["values"] | {"upload": found.strangers[0]} if "action" in part else {}
            found.actions.setdefault(part.get("data-action") or part["action"], (tab.address, fields))
        elif "data-download" in part:
            name, values = part["href"].rpartition("/")[2], json.loads(part["data-download"])
            found.downloads.setdefault((name, page), (tab.address, values))
        elif "href" in part:
            target = urlsplit(part["href"][1:])
            changes = json.loads(part["data-set"]) if "data-set" in part else dict(parse_qsl(target.query))
            path, query = (tab.path, tab.query) if "data-set" in part else (target.path, {})
            words = {(name, value if str(value).isalpha() or name == "tour" else "") for name, value in changes.items()}
            yield f"{path}?{urlencode(changed(query, changes))}", (path.split("/")[1], frozenset(words))


def _general(name):
    return "".join(character for character in name if not character.isdigit())


def spoilt(site, value):
    """Where a value is an id, those of other things are tried too."""
    return [*SPOILT, *(site.strangers if len(str(value)) in (16, 24) else ())]


def stored(workspace):
    """Each table's rows, as a hash. SQLite's own count of changes also moves at a checkpoint, which changes nothing."""
    rows = workspace.database.rows
    tables = [name for (name,) in rows("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {name: hash(tuple(map(tuple, rows(f"SELECT * FROM {name}")))) for name in tables}


def test_a_viewer_sees_every_page_and_changes_nothing(site):
    workspace, token = site.workspace, site.workspace.tokens.add("wall", Role.VIEWER)
    client = create_app(workspace, Access()).server.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    tab, hashed = Caller(through(client)), workspace.database.value("SELECT hash FROM tokens")
    closed = tuple(page["path"] for page in dash.page_registry.values() if "role" in page)
    before = stored(workspace), workspace.jobs.recent()
    for address in site.addresses:
        answer = tab.open(address)
        assert any("you have the viewer role" in said for said in answer.errors) == address.startswith(closed)
        assert hashed not in answer.text
        assert not [part for part in walk(answer.drawn) if "data-action" in part and "Fieldset" not in str(part)]
    for (name, _), (address, values) in site.downloads.items():
        tab.open(address)
        status, body = tab.download(name, values)
        assert (status == 403, hashed.encode() in body) == (False, False), name
    assert (stored(workspace), workspace.jobs.recent()) == before


def test_no_parameter_breaks_a_page(site):
    tab, broken = site.tab, []
    assert len(site.parameters) > 60
    for address, name in site.parameters.values():
        tab.open(address)
        for value in spoilt(site, tab.query.get(name, "0" * 24 if name.endswith(("job", "run")) else "")):
            if tab.change({name: value}).broken:
                broken.append((address, name, value and value[:30]))
    assert not broken


def test_no_value_breaks_a_download(site):
    tab, broken = site.tab, []
    for (name, _), (address, values) in site.downloads.items():
        tab.open(address)
        for field, usual in values.items():
            for value in spoilt(site, usual):
                status, body = tab.download(name, values | {field: value})
                if status != 200 and "Something went wrong" in json.loads(body)["error"]:
                    broken.append((name, field, value and value[:30]))
    tab.open("/log")
    for name in DOWNLOADS:
        status, body = tab.download(name, {})
        assert status == 200 or "Something went wrong" not in json.loads(body)["error"], name
    assert not broken


def test_no_field_breaks_an_action(site):
    tab, broken = site.tab, []
    assert len(site.actions) > 20
    for action in sorted(ACTIONS, key=lambda name: "remove" in name):
        address, fields = site.actions.get(action, ("/", {"key": site.strangers[1], "model": 1, "newest": 1}))
        tab.open(address)
        trials = [fields | {name: value} for name, usual in fields.items() for value in spoilt(site, usual)]
        for sent in [{}, *trials]:
            if tab.ask(action=action, fields=sent).broken:
                broken.append((action, {name: str(value)[:30] for name, value in sent.items()}))
        tab.query = {}
        if tab.ask(action=action, fields=fields).broken:
            broken.append((action, "with no parameters in the address"))
    assert not broken


@pytest.mark.parametrize("content", [b"", b"\0\xff" * 99, b"PK\3\4", b"a,b\n", b"a,b\nnan,inf\n", b"t\n1\n1\n"])
def test_no_file_breaks_an_upload(site, content):
    tab = site.tab
    token = tab.upload({"odd.csv": content})["token"]
    for action, (address, fields) in site.actions.items():
        if "upload" in fields:
            tab.open(address)
            assert not tab.act(action, **fields | {"upload": token}).broken, action
            if "job" in tab.query:
                with suppress(GridwhyError):
                    site.workspace.jobs.finish(tab.query["job"])
            assert not tab.open(tab.address).broken, action


@pytest.mark.parametrize("arguments", [[], [None], [-1], [10**30], ["x"], [[]], [1] * 9])
def test_a_region_is_drawn_only_with_the_arguments_that_the_server_gave_it(site, arguments):
    tab = site.tab
    tab.open("/rules?tab=versions")
    regions = tab.regions
    for node in regions[1:]:
        node.update(arguments=arguments, read=[["value", "tab", "was another"]])
    tab.tree = f"{json.dumps(regions[0])}.{tab.tree.rpartition('.')[2]}"
    answer = tab.change({})
    assert not answer.errors
    assert "Export xlsx" in answer.text


@pytest.mark.parametrize(
    "sent",
    [
        {"action": "no-such-action", "fields": {}},
        {"action": ["x"]},
        {"action": "jobs-cancel", "fields": None},
        {"query": ["x"]},
        {"query": {"find": "\ud800"}, "path": "/log"},
        {"path": "/decisions/\ud800"},
        {"path": None},
        {"tree": 1},
        {"tree": "é"},
    ],
)
def test_a_malformed_request_gets_a_plain_answer(site, sent):
    site.tab.open("/log")
    assert not site.tab.ask(**sent).broken
