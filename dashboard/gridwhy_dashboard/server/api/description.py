"""The OpenAPI description, made from the calls that are served."""

import re
from collections.abc import Iterable

from gridwhy import __version__
from gridwhy_dashboard.server.api.calls import Call, Schema
from gridwhy_dashboard.server.api.schemas import SCHEMAS, named

_ERRORS = {
    400: "A parameter is wrong.",
    401: "A token is needed, or this one is not known.",
    403: "The token's role does not allow this.",
    404: "There is no such thing, or its record is hidden or erased.",
    409: "The bookmark or cursor is not this workspace's, or the job was stopped.",
    413: "What was sent is past a limit.",
    429: "Too many wrong passwords. Wait as Retry-After says.",
    503: "The server is busy, or can't use its workspace.",
}
_OF_POSTS = {415: "The body is not multipart/form-data.", 422: "None of the files could be used."}
_FILES = {
    "type": "object",
    "description": "A record's files, under any field names. The parameters may be fields too.",
    "properties": {"file": {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}},
}


def describe(calls: Iterable[Call], address: str) -> Schema:
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "gridwhy",
            "version": __version__,
            "summary": "Events, decisions and the analysis of records",
        },
        "servers": [{"url": address}],
        "security": [{"token": []}, {}],
        "paths": {call.path: {call.method.lower(): _operation(call)} for call in calls},
        "components": {"schemas": SCHEMAS, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(call: Call) -> Schema:
    ids = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", call.path)
    ]
    asked = [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in call.parameters.items()
    ]
    page = {"description": "One file that opens offline.", "content": {"text/html": {"schema": {"type": "string"}}}}
    responses = {200: _json("The answer.", call.gives) if call.gives else page}
    responses |= {202: _json("The job is still under way. Ask at its address.", "Job")} if call.may_wait else {}
    responses |= {
        status: _json(why, "Error") for status, why in (_ERRORS | (_OF_POSTS if call.may_wait else {})).items()
    }
    body = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FILES}}}}
    return {
        "operationId": call.answer.__name__,
        "summary": call.summary,
        "description": f"Needs the role of {call.role}, or a higher one.",
        "parameters": [*ids, *asked],
        "responses": {str(status): response for status, response in responses.items()},
    } | (body if call.method == "POST" else {})


def _json(description: str, schema: str) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": named(schema)}}}
