"""A utility's server with a watched folder, a webhook and people at work: for a quick test, and for a benchmark."""

import http.client
import json
import random
import threading
import time
from contextlib import suppress
from urllib.parse import urlencode

import psutil

from calling import Caller
from driving import Server
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.notices.destinations import Destinations
from gridwhy.workspace.people import Role
from listening import put, until
from record_archive import review

PASSWORD = "a long enough phrase"


class Utility:
    def __init__(self, workspace, share, hook, people=0):
        self.workspace, self.share, self.hook = Workspace(workspace), share, hook
        self.names = [f"person {number}" for number in range(people)]
        for number, name in enumerate(self.names):
            self.workspace.accounts.add(name, PASSWORD, Role.REVIEWER if number else Role.ADMINISTRATOR)
        self._token = self.workspace.tokens.add("monitor", Role.VIEWER)
        Destinations(self.workspace.database).add(hook.url, 0)
        share.mkdir(exist_ok=True)
        self.lives, self.server = 0, None
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.__exit__()

    def start(self):
        self.server = Server(
            self.workspace.path, "--watch", str(self.share), port=self.server.port if self.server else 0
        )
        self.lives += 1

    def kill(self):
        """The server and its watcher at one stroke, as a power cut would."""
        self.lives += 1
        server = psutil.Process(self.server.process.pid)
        for process in [server, *server.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.server.process.wait()

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=120)
        try:
            connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
            answer = connection.getresponse()
            return answer, answer.read()
        finally:
            connection.close()

    def events(self, query=""):
        _, body = self.request("GET", f"/api/v1/events{query}", Authorization=f"Bearer {self._token}")
        return json.loads(body)["items"]

    def count(self, query):
        return self.workspace.database.value(f"SELECT count(*) FROM {query}")

    def undisturbed(self, folder, workers=1):
        """The same files in one import. It gets the same reviews, since a reviewed record leads its event."""
        Intake(workspace := Workspace(folder), workers=workers).files([self.share])
        for (record,) in self.workspace.database.rows("SELECT input FROM reviews ORDER BY number"):
            review(workspace, Inbox(workspace).get(record).analysis)
        return workspace

    def imported_twice(self):
        """A new analysis, as from both ends, is another decision. A second import would repeat one."""
        return self.count("(SELECT 1 FROM occurrences WHERE NOT demo GROUP BY decision HAVING count(*) > 1)")

    def copy_slowly(self, scratch, name, hours, pause):
        """In five parts. Returns the seconds from the last byte until it is in the API, and until it is told."""
        source, told = put(scratch / f"{name}.cfg", hours=hours, station=name), len(self.hook.taken)
        data = source.with_suffix(".dat").read_bytes()
        (self.share / source.name).write_bytes(source.read_bytes())
        with (self.share / f"{name}.dat").open("wb", buffering=0) as copy:
            for part in range(5):
                time.sleep(pause)
                assert len(self.hook.taken) == told
                copy.write(data[part * len(data) // 5 : (part + 1) * len(data) // 5])
        last = time.monotonic()
        until(lambda: any(event["station"] == name for event in self.events()))
        listed = time.monotonic() - last
        until(lambda: any(notice["title"].startswith(name) for notice in self.hook.taken))
        return listed, time.monotonic() - last

    def drop(self, source):
        """All its files at once. The server is killed when a quarter of the records are in, and at a half."""
        before, count = self.count("records WHERE NOT demo"), len(list(source.glob("*.cfg")))
        source.rename(self.share / source.name)
        for share in (0.25, 0.5):
            until(lambda: self.count("records WHERE NOT demo") - before >= share * count, 1800)  # noqa: B023
            self.kill()
            assert self.count("watched_files WHERE state != 'read'"), "it was all read before the kill"
            self.start()
        for unfinished in (
            "watched_files WHERE state != 'read'",
            "records WHERE NOT demo AND (NOT grouped OR analyser = '')",
            "news WHERE pending",
            "outbox WHERE state = 'waiting'",
        ):
            until(lambda: not self.count(unfinished), 1800)  # noqa: B023


class Crowd:
    """Signed-in people who open pages, leave them open, and review. `times` are of what they asked for."""

    def __init__(self, utility, pause):
        self.utility, self.pause, self.times, self.errors, self.reviews = utility, pause, [], [], 0
        self._done = threading.Event()
        self._threads = [
            threading.Thread(target=self._work, args=(self._sign_in(name), name)) for name in utility.names
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _sign_in(self, name):
        form = urlencode({"name": name, "password": PASSWORD})
        answer, _ = self.utility.request("POST", "/sign-in", form, Content_Type="application/x-www-form-urlencoded")
        cookie = "; ".join(one.partition(";")[0] for one in answer.headers.get_all("Set-Cookie"))

        def send(method, path, body):
            answer, data = self.utility.request(method, path, body, Content_Type="application/json", Cookie=cookie)
            return answer.status, data

        return Caller(send)

    def _work(self, tab, name):
        chance = random.Random(name)
        while not self._done.wait(chance.uniform(0, 2 * self.pause)):
            life = self.utility.lives
            try:
                self._step(tab, chance, name)
            except Exception as error:
                if life % 2 and life == self.utility.lives:  # the server was up all the while
                    self.errors.append(repr(error))

    def _step(self, tab, chance, name):
        if tab.tree:
            polled = tab.ask(tree=tab.tree, polling=True)
            self.errors += polled.errors
        own = "SELECT id, analysis FROM records WHERE NOT demo AND analysis IS NOT NULL AND number % ? = ?"
        records = self.utility.workspace.database.rows(own, (len(self._threads), self.utility.names.index(name)))
        record = chance.choice(records) if records else None
        pages = ["/lines", "/lines", "/lines?search=north", "/log", "/", "/trends"]
        address = chance.choice(pages + [f"/lines?record={record['id']}"] * 2 if record else pages)
        began = time.perf_counter()
        self.errors += tab.open(address).errors
        self.times.append((time.perf_counter() - began, address.partition("=")[0]))
        if "record=" in address and not self.utility.count(f"reviews WHERE input = '{record['id']}'"):
            began = time.perf_counter()
            done = tab.act("decisions-review-add_review", decision=record["analysis"], choice="accept")
            self.times.append((time.perf_counter() - began, "a review"))
            self.errors += done.errors
            self.reviews += not done.errors
