"""Who may reach the server, and what a page may load."""

import hmac
import ipaddress
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, request
from flask_httpauth import HTTPBasicAuth

from gridwhy.errors import GridwhyError
from gridwhy.workspace.people import Known, Person, Role, acting
from gridwhy_dashboard.server.roles import least_role


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    public_urls: tuple[str, ...] = ()
    password: str = ""

    def __post_init__(self) -> None:
        for url in self.public_urls:
            if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", url):
                raise GridwhyError(f"{url!r} is not an address. Write it as https://example.org/gridwhy/.")
        if len({urlsplit(url).path.rstrip("/") for url in self.public_urls}) > 1:
            raise GridwhyError("The public addresses have different paths. Give them all the same one.")
        for name in (self.host, *self._public_names):
            if not _is_loopback(name) and not self.password:
                raise GridwhyError(f"Serving on {name} needs a password. Set GRIDWHY_PASSWORD.")

    @property
    def prefix(self) -> str:
        return (urlsplit(self.public_urls[0]).path.rstrip("/") if self.public_urls else "") + "/"

    @property
    def _public_names(self) -> list[str]:
        return [urlsplit(url).hostname or "" for url in self.public_urls]

    @property
    def host_names(self) -> list[str]:
        own = [] if _is_loopback(self.host) else [socket.gethostname().lower(), *_own_addresses()]
        return ["localhost", "127.0.0.1", "::1", self.host.lower(), *own, *self._public_names]


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _own_addresses() -> list[str]:
    import psutil

    cards = psutil.net_if_addrs().values()
    return [item.address for card in cards for item in card if item.family in (socket.AF_INET, socket.AF_INET6)]


def protect(server: Flask, access: Access, script_hashes: Callable[[], Sequence[str]]) -> None:
    """Guard every route: pages, assets, callbacks, uploads and downloads."""
    names = access.host_names
    public = {"{}://{}".format(*urlsplit(url.lower())[:2]) for url in access.public_urls}
    login = HTTPBasicAuth(realm="gridwhy")
    login.verify_password(lambda _name, given: hmac.compare_digest(given.encode(), access.password.encode()))
    ask_password = login.login_required(lambda: None)

    def admit() -> Response | None:
        own = request.host_url.rstrip("/")
        if urlsplit(own).hostname not in names:  # Flask's TRUSTED_HOSTS can't hold an IPv6 address
            abort(400, "This server doesn't answer to that name. Add it with --public-url.")
        if request.headers.get("Origin", own) not in {own, *public}:
            abort(403, "Requests from other sites are refused.")
        if (
            request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            and request.headers.get("Sec-Fetch-Dest") != "document"
        ):
            abort(403, "Other sites may link to these pages, but not load them.")
        if request.method == "OPTIONS":  # Flask-HTTPAuth would let it pass
            abort(405)
        role = least_role(server, request.endpoint) if request.endpoint else Role.VIEWER
        if role is None:
            return None
        if access.password and (asked := ask_password()):
            return asked
        g.caller, g.acting = Person("", Role.ADMINISTRATOR, Known.UNVERIFIED), ExitStack()
        g.acting.enter_context(acting(g.caller))
        return None

    @server.teardown_request
    def leave(_error: BaseException | None) -> None:
        g.pop("acting", ExitStack()).close()

    server.before_request_funcs.setdefault(None, []).insert(0, admit)

    @server.after_request
    def confine(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = (
            f"default-src 'self'; script-src 'self' {' '.join(script_hashes())}; style-src 'self' 'unsafe-inline'; "
            "img-src 'self' data: blob:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
        )
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response
