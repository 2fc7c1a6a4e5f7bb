"""How a request that is not let in is answered."""

from flask import Response, request

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.store.guessing import WaitError
from gridwhy_dashboard.server.access import Access

_STATUSES = {Code.SIGN_IN: 401, Code.ROLE: 403, Code.LIMIT: 413, Code.WAIT: 429}
_UNAVAILABLE = 503  # the accounts can't be read


def opens_a_page() -> bool:
    """Whether a browser is asking for something to show, and not a script for data."""
    return request.method == "GET" and "text/html" in request.headers.get("Accept", "")


def as_refusal(error: GridwhyError, response: Response) -> Response:
    response.status_code = _STATUSES.get(error.code, _UNAVAILABLE)
    if isinstance(error, WaitError):
        response.headers["Retry-After"] = str(error.seconds)
    return response


def challenge(response: Response, access: Access, *, basic: bool = True) -> Response:
    """Say how to get in. With `basic`, a browser asks for the shared password."""
    if response.status_code == _STATUSES[Code.SIGN_IN]:
        response.headers["WWW-Authenticate"] = f'{"Basic" if basic and access.password else "Bearer"} realm="gridwhy"'
    return response
