"""Who may reach the server, and what a page may load."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, jsonify, request
from werkzeug import Response as AnyResponse
from werkzeug.exceptions import HTTPException

from gridwhy import limits
from gridwhy.errors import Code, GridwhyError, LimitError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Known, Person, Role, acting
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.callers import Callers
from gridwhy_dashboard.server.refusals import as_refusal, challenge, opens_a_page
from gridwhy_dashboard.server.roles import least_role
from gridwhy_dashboard.server.sign_in import SCRIPT_HASH, add_sign_in, to_sign_in

SMALL_BYTES = 64_000  # the most that anyone may send, signed in or not
_ANYONE = Person("", Role.VIEWER, Known.UNVERIFIED)  # acts in a route that is open to all


class Gate:
    """Stands before every route: pages, assets, callbacks, uploads and downloads."""

    def __init__(self, server: Flask, workspace: Workspace, access: Access) -> None:
        self._server, self._accounts, self._access = server, workspace.accounts, access
        self._names, self._callers = access.host_names, Callers(server, workspace, access)
        add_sign_in(server, self._callers, workspace.accounts, access)
        server.before_request_funcs.setdefault(None, []).insert(0, self._enter)
        server.teardown_request(lambda _error: g.pop("acting", ExitStack()).close())

    def admits(self, environ: dict[str, Any]) -> bool:
        """From a request's headers alone."""
        with self._server.request_context(environ):
            try:
                self._admitted()
            except (GridwhyError, HTTPException):
                return False
            return True

    def _enter(self) -> AnyResponse | None:
        try:
            g.caller, g.acting = self._admitted(), ExitStack()
        except GridwhyError as error:
            return self._refuse(error)
        g.acting.enter_context(acting(g.caller))
        return None

    def _admitted(self) -> Person:
        self._check_site()
        role = least_role(self._server, request.endpoint) if request.endpoint else Role.VIEWER
        person = self._callers.identify() if role else _ANYONE
        person.require(role or Role.VIEWER)
        if not (role and role >= Role.REVIEWER):  # those routes take uploads, and set their own limit
            most = self._server.config["MAX_CONTENT_LENGTH"] if role else SMALL_BYTES
            if (request.content_length or 0) > most:
                raise LimitError(f"This address takes at most {most / limits.MEGABYTE:g} MB. Send less.")
        return person

    def _check_site(self) -> None:
        own = request.host_url.rstrip("/")
        if urlsplit(own).hostname not in self._names:  # Flask's TRUSTED_HOSTS can't hold an IPv6 address
            abort(400, "This server doesn't answer to that name. Add it with --public-url.")
        if request.headers.get("Origin", own) not in {own, *self._access.public_origins}:
            abort(403, "Requests from other sites are refused.")
        if (
            request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            and request.headers.get("Sec-Fetch-Dest") != "document"
        ):
            abort(403, "Other sites may link to these pages, but not load them.")
        if request.method == "OPTIONS":
            abort(405)

    def _refuse(self, error: GridwhyError) -> AnyResponse:
        """A person is sent to sign in, or told in plain text. A program, or a page's script, gets JSON."""
        accounts = error.code == Code.SIGN_IN and self._accounts.exist()
        if opens_a_page() and not request.path.startswith(f"{self._access.prefix}api/"):
            if accounts:
                return to_sign_in(self._access)
            said = Response(str(error), mimetype="text/plain")
        elif request.headers.get("Sec-Fetch-Dest") == "script":  # of any other type, the browser reports a fault
            said = Response(mimetype="text/javascript")
        else:
            said = jsonify(error=str(error), code=error.code)
        # An open page asks for an account's password itself, so the browser must not ask for the shared one.
        return challenge(as_refusal(error, said), self._access, basic=not (accounts and request.referrer))


def confine_pages(server: Flask, script_hashes: Callable[[], Sequence[str]]) -> None:
    @server.after_request
    def confine(response: Response) -> Response:
        scripts = " ".join([*script_hashes(), SCRIPT_HASH])
        response.headers["Content-Security-Policy"] = (
            f"default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; "
            "img-src 'self' data: blob:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
        )
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers.setdefault("Cache-Control", "no-store")  # or Back would show it after a sign-out
        return response
