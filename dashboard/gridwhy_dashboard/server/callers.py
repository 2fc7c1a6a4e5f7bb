"""Finds who sent a request: by their token, their session or the shared password."""

import hmac
import ipaddress
import logging
import threading
from collections import deque
from dataclasses import dataclass

from flask import Flask, request, session
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Known, Person, Role
from gridwhy.workspace.store.accounts import Account
from gridwhy.workspace.store.guessing import Guesser, Guesses
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.cookies import Cookies

_MOST_REMEMBERED = 200
_NETWORK_BITS = 64  # one machine may use every IPv6 address of its network
_log = logging.getLogger("gridwhy")


@dataclass
class _Session(UserMixin):
    id: str  # its secret
    account: Account


class Callers:
    def __init__(self, server: Flask, workspace: Workspace, access: Access) -> None:
        self._accounts, self._tokens, self._access = workspace.accounts, workspace.tokens, access
        self._cookies = Cookies(server, self._accounts.cookie_key(), access.prefix, self._over_tls)
        self._guesses, self._in_turn = Guesses(), threading.Lock()
        self._programs: deque[str] = deque(maxlen=_MOST_REMEMBERED)  # that have given the shared password
        self._stale: deque[str] = deque(maxlen=_MOST_REMEMBERED)  # wrong ones, which are no new guess if sent again
        manager = LoginManager(server, add_context_processor=False)
        manager.session_protection = None  # it goes by the address, which changes with the network
        manager.user_loader(lambda secret: (found := self._accounts.in_session(secret)) and _Session(secret, found))

    def identify(self) -> Person:
        """Raises if the request must sign in first, or wait."""
        given = request.authorization
        if given and given.type == "bearer":
            return self._bearer(given.token or "")
        if current_user.is_authenticated:
            return current_user.account.person
        accounts = self._accounts.exist()
        if self._access.password and given and given.type == "basic" and self._is_shared(given.password or ""):
            return Person("", Role.VIEWER if accounts else Role.ADMINISTRATOR, Known.UNVERIFIED)
        if accounts:
            raise GridwhyError("Sign in, or send a token.", Code.SIGN_IN)
        if self._access.password:
            raise GridwhyError("Give this server's password, or send a token.", Code.SIGN_IN)
        if self._access.beyond_loopback:
            raise GridwhyError("This server has no account left. Whoever runs it must add one.", Code.SIGN_IN)
        return Person("", Role.ADMINISTRATOR, Known.UNVERIFIED)

    def sign_in(self, name: str, password: str) -> None:
        named = self._accounts.find(name)
        try:
            account = self._accounts.verify(name, password, self._guesser(named.hash if named else ""))
        except GridwhyError as error:
            if error.code == Code.SIGN_IN:  # an unknown name may be a password in the wrong field
                _log.info("A sign-in as %s from %s failed", named.name if named else "an unknown name", self._from())
            raise
        self.sign_out()
        login_user(_Session(self._accounts.begin_session(account), account))
        session.permanent = True
        self._cookies.remember_browser(account.hash)
        _log.info("%s signed in from %s", account.name, self._from())

    def sign_out(self) -> None:
        if current_user.is_authenticated:
            self._accounts.end_session(current_user.id)
            _log.info("%s signed out", current_user.account.name)
        logout_user()
        session.clear()

    def _bearer(self, secret: str) -> Person:
        """A right token never waits: its 256 bits are past guessing, however fast."""
        if person := self._tokens.bearer(secret):
            return person
        guesser, mark = self._guesser(), self._cookies.mark(f"token {secret}")
        if mark not in self._stale:
            self._guesses.check("token", guesser)
            self._count_wrong("token", guesser, mark)
        raise GridwhyError("That token is not known, or has been revoked.", Code.SIGN_IN)

    def _is_shared(self, given: str) -> bool:
        """A program keeps no cookie, so it is known again by where it is and what it calls itself."""
        password, mark = self._access.password, self._cookies.mark(f"password {given}")
        name = request.authorization.username if request.authorization else ""
        program = self._cookies.mark(f"{self._from()} {name} {request.user_agent}")
        with self._in_turn:
            familiar = program in self._programs
            guesser = self._guesser(password, Guesser(program) if familiar else None)
            if mark in self._stale:
                return False
            self._guesses.check("password", guesser)
            if not hmac.compare_digest(given.encode(errors="replace"), password.encode(errors="replace")):
                self._count_wrong("password", guesser, mark)
                return False
            if not familiar:
                self._programs.append(program)
        self._cookies.remember_browser(password)
        return True

    def _count_wrong(self, secret: str, guesser: Guesser, mark: str) -> None:
        self._guesses.wrong(secret, guesser)
        self._stale.append(mark)
        _log.info("A wrong %s came from %s", secret, self._from())

    def _guesser(self, secret: str = "", known: Guesser | None = None) -> Guesser:
        if secret and (browser := self._cookies.browser_knowing(secret)):
            return Guesser(browser)
        return known or Guesser(_machine(request.remote_addr or ""), self._forwarded())

    def _forwarded(self) -> str:
        """The nearest proxy writes the last address."""
        said = request.headers.get("X-Forwarded-For", "") if self._access.public_urls else ""
        return _machine(said.rpartition(",")[2].strip())

    def _from(self) -> str:
        return self._forwarded() or _machine(request.remote_addr or "")

    def _over_tls(self) -> bool:
        asked = {f"https://{request.host.lower()}", request.headers.get("Origin", "")}
        return any(origin.startswith("https:") for origin in asked & self._access.public_origins)


def _machine(address: str) -> str:
    """The same for all the addresses that one machine can choose among. Empty for what is no address."""
    try:
        found = ipaddress.ip_address(address)
    except ValueError:
        return ""
    found = getattr(found, "ipv4_mapped", None) or found
    if found.is_loopback:
        return "this machine"
    return str(found if found.version == 4 else ipaddress.ip_network((int(found), _NETWORK_BITS), strict=False))
