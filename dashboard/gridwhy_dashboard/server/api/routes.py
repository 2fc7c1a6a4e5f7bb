"""Serves the declared calls under /api/v1."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from flask import Blueprint, Flask, Response, abort, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, ServiceUnavailable

from gridwhy.errors import Code, GridwhyError, readable
from gridwhy.workspace.answers import Answer
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Role
from gridwhy_dashboard.server.api import posting, reading
from gridwhy_dashboard.server.api.calls import Call, read_parameters
from gridwhy_dashboard.server.api.description import describe
from gridwhy_dashboard.server.api.sending import failure, json_answer
from gridwhy_dashboard.server.roles import needs

MOST_HEAVY_CALLS = 16  # under way or waiting their turn; each holds one of the server's threads
_RETRY_SECONDS = 2
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_CODES = {404: Code.MISSING, 413: Code.LIMIT, 503: Code.BUSY}


def description(_workspace: Workspace) -> Answer:
    return describe(CALLS, request.path.removesuffix("/openapi.json"))


CALLS = (*reading.CALLS, *posting.CALLS, Call("GET", "/openapi.json", "Fetch this description", description, "OpenAPI"))


def add_api(server: Flask, workspace: Workspace, prefix: str) -> None:
    api, places = Blueprint("api", __name__, url_prefix=f"{prefix}api"), threading.Semaphore(MOST_HEAVY_CALLS)

    def route(call: Call) -> Callable[..., Response]:
        @needs(call.role)
        def answer(**ids: str) -> Response:
            given = read_parameters(call.parameters, request.args.items(multi=True))
            with ExitStack() as held:
                if call.heavy:
                    if not places.acquire(blocking=False):
                        raise ServiceUnavailable("The server is busy. Try again in a moment.", None, _RETRY_SECONDS)
                    held.callback(places.release)
                told = call.answer(workspace, **ids, **given)
            return told if isinstance(told, Response) else json_answer(told)

        return answer

    for call in CALLS:
        rule = "/v1" + call.path.replace("{", "<").replace("}", ">")
        api.add_url_rule(rule, call.answer.__name__, route(call), methods=[call.method])

    @api.route("/<path:_rest>", methods=_METHODS)
    @needs(Role.VIEWER)
    def unknown(_rest: str) -> Response:
        """Dash would answer with a page."""
        known = server.url_map.bind("")
        if allowed := [one for one in _METHODS if known.match(request.path, one)[0] != request.endpoint]:
            raise MethodNotAllowed(allowed, f"This address takes {allowed[0]}.")
        abort(404, f"There is no such call. {prefix}api/v1/openapi.json lists them.")

    api.register_error_handler(Exception, _refusal)
    server.register_blueprint(api)


def _refusal(error: Any) -> Response:
    if not isinstance(error, HTTPException):
        return failure(readable(error))
    answer = failure(GridwhyError(error.description or error.name, _CODES.get(error.code or 0)))
    answer.status_code = error.code or answer.status_code
    answer.headers.extend([header for header in error.get_headers() if header[0] != "Content-Type"])
    return answer
