"""The two cookies: the session, and the mark of a browser that has given the right password before."""

import hmac
import secrets
from collections.abc import Callable
from datetime import timedelta

from flask import Flask, Response, after_this_request, request
from flask.sessions import SecureCookieSessionInterface
from itsdangerous import BadData, URLSafeTimedSerializer

from gridwhy.workspace.store.accounts import SESSION_DAYS

_KNOWN_FOR = timedelta(days=365)
_MOST_MARKS = 20  # people who share a browser


class Cookies(SecureCookieSessionInterface):
    """Signed with the workspace's key, so that they outlive a restart. The app's own key is new at each start."""

    def __init__(self, server: Flask, key: bytes, path: str, over_tls: Callable[[], bool]) -> None:
        self._key, self._path, self._over_tls = key, path, over_tls
        self._known = URLSafeTimedSerializer(key, "known")
        self._name = f"gridwhy-{self.mark('')[:8]}"  # a browser would mix up two servers on one machine
        server.session_interface = self
        server.config.update(
            SESSION_COOKIE_NAME=self._name,
            SESSION_COOKIE_PATH=path,
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_REFRESH_EACH_REQUEST=False,
            PERMANENT_SESSION_LIFETIME=timedelta(days=SESSION_DAYS),
        )

    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer:
        return URLSafeTimedSerializer(self._key, self.salt, self.serializer)

    def get_cookie_secure(self, app: Flask) -> bool:
        return self._over_tls()

    def mark(self, secret: str) -> str:
        """Stands for a secret, and tells nothing of it."""
        return hmac.new(self._key, secret.encode(errors="replace"), "sha256").hexdigest()[:16]

    def browser_knowing(self, secret: str) -> str | None:
        """This browser's id, if it has given that secret before. It opens nothing: it only has its own count."""
        return self._marks().get(self.mark(secret))

    def remember_browser(self, secret: str) -> None:
        if self.browser_knowing(secret):
            return
        marks = [*self._marks().items(), (self.mark(secret), secrets.token_hex(8))][-_MOST_MARKS:]

        @after_this_request
        def send(response: Response) -> Response:
            response.set_cookie(
                *(f"{self._name}-known", self._known.dumps(marks), _KNOWN_FOR),
                path=self._path,
                secure=self._over_tls(),
                httponly=True,
                samesite="Lax",
            )
            return response

    def _marks(self) -> dict[str, str]:
        try:
            return dict(self._known.loads(request.cookies.get(f"{self._name}-known", "")))
        except BadData:
            return {}
