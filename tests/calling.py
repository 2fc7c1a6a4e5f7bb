"""Makes the requests that a browser would, without one: for many visitors at once, and for values no page offers."""

import http.client
import io
import json
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart


def over_http(server):
    """Sends to a `driving.Server` on one kept connection, as a tab does."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)

    def send(method, path, body=None, content_type="application/json"):
        connection.request(method, path, body, {"Content-Type": content_type})
        answer = connection.getresponse()
        return answer.status, answer.read()

    return send


def in_process(workspace):
    from gridwhy_dashboard.server.access import Access
    from gridwhy_dashboard.server.app import create_app

    return through(create_app(workspace, Access()).server.test_client())


def through(client):
    """Sends with a Flask test client, and so with its cookies."""

    def send(method, path, body=None, content_type="application/json"):
        answer = client.open(path, method=method, data=body, content_type=content_type)
        return answer.status_code, answer.data

    return send


def walk(value):
    """Every dict inside a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        if isinstance(item, dict | list):
            yield from walk(item)


@dataclass
class Answer:
    text: str  # all of it, as JSON
    data: dict = field(default_factory=dict)
    drawn: dict = field(default_factory=dict)  # the regions that were drawn again, by id

    @property
    def error(self):
        return self.data.get("error")

    @property
    def broken(self):
        return "Something went wrong" in self.text or "unexpected" in self.text

    @property
    def errors(self):
        notices = [part for part in walk(self.drawn) if part.get("className") == "notice error"]
        return [*filter(None, [self.error]), *(json.dumps(notice["children"]) for notice in notices)]


class Caller:
    """One tab: it has an address, and follows what the server tells it to."""

    def __init__(self, send):
        self.send, self.path, self.query, self.tree = send, "/", {}, None

    @property
    def address(self):
        return f"{self.path}?{urlencode(self.query)}"

    @property
    def regions(self):
        """What each region on the page is called, was given and has read."""
        return [part for part in walk(json.loads(self.tree.rpartition(".")[0])) if "arguments" in part]

    def open(self, address):
        parts = urlsplit(address)
        self.path, self.query, self.tree = parts.path, dict(parse_qsl(parts.query, keep_blank_values=True)), None
        return self.change({})

    def change(self, changes):
        self.query = changed(self.query, changes)
        answer = self.ask(tree=self.tree)
        self.tree = answer.data.get("tree")
        return answer

    def ask(self, **request):
        request = {"path": self.path, "query": self.query} | request
        status, sent = self.send("POST", "/regions", json.dumps(request))
        assert status == 200, (status, request, sent[:300])
        data = json.loads(sent)
        return Answer(sent.decode(), data, data.pop("regions", {}))

    def act(self, action, **fields):
        answer = self.ask(action=action, fields=fields)
        if go := answer.data.get("go"):
            self.query = changed({} if go["path"] else self.query, go["changes"])
            self.path, self.tree = go["path"] or self.path, None
        return answer

    def wait(self, seconds=300):
        """Poll until no job on the page is under way. Returns the page then."""
        deadline = time.monotonic() + seconds
        while self.change({}).data.get("poll"):
            assert time.monotonic() < deadline, f"{self.address} is still busy"
            time.sleep(0.1)
        return self.open(self.address)

    def upload(self, files):
        """Takes contents by name. Gives {"token": ...} or {"error": ...}."""
        sent = MultiDict(("files", FileStorage(io.BytesIO(data), name)) for name, data in files.items())
        boundary, body = encode_multipart(sent)
        return json.loads(self.send("POST", "/upload", body, f'multipart/form-data; boundary="{boundary}"')[1])

    def download(self, name, values):
        return self.send("GET", f"/download/{name}?{urlencode(changed(self.query, values))}")


def changed(query, changes):
    dropped = tuple(name[:-1] for name in changes if name.endswith("*"))
    merged = {name: value for name, value in query.items() if not name.startswith(dropped)} | changes
    return {
        name: str(int(value) if isinstance(value, bool) else value)
        for name, value in merged.items()
        if value is not None
    }
