"""A mail server and a web server on loopback, to be sent notices; and records to send them about."""

import email
import email.policy
import json
import socket
import threading
import time
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gridwhy.analysis.simulation.demo import demo_records
from gridwhy.files.comtrade_writer import write_comtrade

NEAR, FAR = "Northgate line fault, near end", "Southgate line fault, far end"


class Webhook:
    """`taken` holds what it has answered with 200, and `tried` every request's path."""

    def __init__(self):
        self.taken, self.tried, self.status, self.answering = [], [], 200, threading.Event()
        self.answering.set()
        self.headers = {}
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.tried.append(self.path)
                if hook.status == 200:
                    hook.taken.append(sent)
                hook.answering.wait()
                self.send_response(hook.status)
                for name, value in hook.headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()


class Mail:
    """With a `login`, it takes only that user and password. `security` is passed to aiosmtpd."""

    def __init__(self, login=None, **security):
        from aiosmtpd.controller import Controller
        from aiosmtpd.smtp import AuthResult

        def authenticate(_server, _session, _envelope, _mechanism, given):
            return AuthResult(success=(given.login.decode(), given.password.decode()) == login, handled=False)

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        guard = {"authenticator": authenticate, "auth_required": True, "auth_require_tls": False} if login else {}
        self._controller = Controller(self, "127.0.0.1", port, server_hostname="localhost", **guard, **security)
        self.server, self.taken = f"127.0.0.1:{port}", []

    async def handle_DATA(self, _server, _session, envelope):
        self.taken.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()


@cache
def examples():
    """The demo's simulated records by name, and their lines."""
    recordings, lines = demo_records()
    return {one.name: one for one in recordings}, lines


def put(path, name=NEAR, hours=0.0, **changes):
    """Write that record, as of so many hours later."""
    one = examples()[0][name]
    started = (datetime.fromisoformat(one.started) + timedelta(hours=hours)).isoformat()
    write_comtrade(replace(one, **{"started": started} | changes), path)
    return path


def put_many(folder, count):
    """The demo's records again and again, each time at other stations and on another day."""
    names = list(examples()[0])
    for number in range(count):
        copy, name = number // len(names), names[number % len(names)]
        station = f"{examples()[0][name].station} {copy % 50}"
        put(folder / f"{number:05}.cfg", name, 31.1234567 * copy, station=station)


def until(reached, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := reached()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.03)
    return value


def grouped(workspace):
    """Each event's records with their verdicts, to compare two workspaces."""
    query = "SELECT event_id, id, finding, severity FROM records WHERE NOT demo AND NOT hidden"
    events = "SELECT id, run, lead, size, severity, verdict FROM events WHERE NOT demo"
    return [sorted(map(tuple, workspace.database.rows(one))) for one in (query, events)]
