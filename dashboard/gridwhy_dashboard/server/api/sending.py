"""Answers and errors as JSON on one line."""

from collections.abc import Mapping
from typing import Any

import orjson
from flask import Response

from gridwhy.errors import Code, GridwhyError

_STATUSES = {
    Code.ROLE: 403,
    Code.MISSING: 404,
    Code.CONFLICT: 409,
    Code.LIMIT: 413,
    Code.MEMORY: 413,
    Code.UNEXPECTED: 500,
    Code.WORKSPACE: 503,
}
_REMEDIES = {
    Code.CHANNELS: "Add the parameter channels, or map the device's channels on the Lines page.",
    Code.RATE: "Add the parameter rate.",
    Code.FREQUENCY: "Add the parameter frequency.",
    Code.LAYOUT: "Or say how it is laid out, with header_row, separator, time_column and time_unit.",
}


def json_answer(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    written = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
    return Response(written, status, headers, mimetype="application/json")


def with_remedy(message: str, code: Code) -> str:
    return f"{message} {_REMEDIES.get(code, '')}".rstrip()


def failure(error: GridwhyError, status: int = 400) -> Response:
    """`status` is for a fault in what was sent."""
    told = {"error": with_remedy(str(error), error.code), "code": error.code}
    return json_answer(told, _STATUSES.get(error.code, status))
