"""The sign-in page. It is whole in itself, since nothing else is served before a sign-in."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from urllib.parse import quote, urlencode

from flask import Flask, Response, make_response, redirect, render_template_string, request
from werkzeug import Response as AnyResponse

from gridwhy.errors import GridwhyError
from gridwhy.workspace.store.accounts import Accounts
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.callers import Callers
from gridwhy_dashboard.server.refusals import as_refusal, challenge, opens_a_page
from gridwhy_dashboard.server.roles import needs

_STYLES = ("0-theme.css", "1-frame.css", "2-pieces.css", "3-controls.css", "6-accounts.css")
_THEME = (
    "document.documentElement.dataset.theme = "
    'localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")'
)
SCRIPT_HASH = f"'sha256-{base64.b64encode(hashlib.sha256(_THEME.encode()).digest()).decode()}'"


def to_sign_in(access: Access) -> AnyResponse:
    """And then back to the page that was asked for."""
    wanted = f"{quote(request.path)}?{request.query_string.decode(errors='replace')}".rstrip("?")
    return redirect(f"{access.prefix}sign-in" + f"?{urlencode({'next': wanted})}" * (wanted != access.prefix))


def add_sign_in(server: Flask, callers: Callers, accounts: Accounts, access: Access) -> None:
    def page(said: str = "") -> Response:
        values = {"prefix": access.prefix, "next": _own_address(request.values.get("next", ""), access.prefix)}
        values |= {"said": said, "name": request.form.get("name", ""), "theme": _THEME}
        return make_response(render_template_string(**_parts(), **values, shared=bool(access.password)))

    @server.route(f"{access.prefix}sign-in", methods=["GET", "POST"])
    @needs(None)
    def sign_in() -> AnyResponse:
        onward = redirect(_own_address(request.values.get("next", ""), access.prefix), 303)
        if not accounts.exist() or "shared" in request.args:
            try:
                callers.identify()
            except GridwhyError as error:
                said = as_refusal(error, Response(str(error), mimetype="text/plain"))
                return challenge(said, access, basic=opens_a_page())
            return onward
        if request.method != "POST":
            return page()
        try:
            callers.sign_in(request.form.get("name", ""), request.form.get("password", ""))
        except GridwhyError as error:
            return as_refusal(error, page(str(error)))
        return onward

    @server.post(f"{access.prefix}sign-out")
    @needs(None)
    def sign_out() -> AnyResponse:
        try:
            callers.sign_out()
        except GridwhyError as error:
            return as_refusal(error, page(f"You are still signed in. {error}"))
        return redirect(f"{access.prefix}sign-in", 303)


def _own_address(wanted: str, prefix: str) -> str:
    """Only a plain path of this server: a browser takes "//host" and "/\\host" for another site."""
    plain = re.fullmatch(r"(/[\w~%+,=@:-][\w.~%+,=@:-]*)*/?(\?[!-~]*)?", wanted, re.ASCII)
    return wanted if plain and wanted.startswith(prefix) and "%2e" not in wanted.partition("?")[0].lower() else prefix


@cache
def _parts() -> dict[str, str]:
    assets = files("gridwhy_assets")
    return {
        "source": (files(__package__) / "sign_in.html").read_text("utf-8"),
        "styles": "\n".join((assets / name).read_text("utf-8") for name in _STYLES),
        "logo": f"data:image/svg+xml,{quote((assets / 'logo.svg').read_text('utf-8'))}",
    }
