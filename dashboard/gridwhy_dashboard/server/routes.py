"""The routes beside Dash's own: regions and actions, uploads, downloads and the charting library."""

import tempfile
import threading
from collections.abc import Iterator
from importlib.resources import files

from flask import Flask, Response, abort, jsonify, request, send_file
from plotly.io.json import to_json_plotly
from werkzeug.exceptions import HTTPException
from werkzeug.sansio import multipart

from gridwhy import limits
from gridwhy.errors import Code, GridwhyError, LimitError, readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Role
from gridwhy_dashboard.server.drawing import Drawer
from gridwhy_dashboard.server.roles import needs
from gridwhy_dashboard.ui.view import DOWNLOADS, View

_FRAMING_MB = 100  # the names and boundaries between the most files that one upload may hold
MOST_UPLOAD_BYTES = (limits.UPLOAD_MB.most + _FRAMING_MB) * limits.MEGABYTE
_PIECE_BYTES = 1 << 18
_IN_MEMORY_BYTES = 1 << 23  # a larger download is made on disk, whole, so that an error in it can still be told
MOST_DOWNLOADS = 16  # being made or waiting their turn; each holds one of the server's threads


def add_routes(server: Flask, workspace: Workspace, drawer: Drawer, prefix: str) -> None:
    server.config["MAX_CONTENT_LENGTH"] = 20 * limits.MEGABYTE
    places = threading.Semaphore(MOST_DOWNLOADS)
    turns = {name: threading.Lock() for name in DOWNLOADS}  # at once, they would end no sooner and starve the pages

    @server.post(f"{prefix}regions")
    @needs(Role.VIEWER)
    def regions() -> Response:
        """Not a callback, since Dash tells a page nothing when one fails."""
        return Response(to_json_plotly(drawer.respond(request.get_json())), mimetype="application/json")

    @server.post(f"{prefix}upload")
    @needs(Role.REVIEWER)
    def upload() -> Response | tuple[Response, int]:
        try:
            return jsonify(token=workspace.uploads.receive(sent_files({})))
        except Exception as error:
            return jsonify(error=str(readable(error))), 413 if isinstance(error, LimitError) else 400

    @server.get(f"{prefix}download/<name>")
    @needs(Role.VIEWER)
    def download(name: str) -> Response | tuple[Response, int]:
        if name not in DOWNLOADS:
            abort(404)
        if not places.acquire(blocking=False):
            return jsonify(error="The server is busy with other downloads. Try again in a moment."), 503
        whole = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 (the response closes it)
        try:
            with turns[name]:
                file = DOWNLOADS[name](View(workspace, values=request.args.to_dict()))
                for piece in [file.data] if isinstance(file.data, bytes) else file.data:
                    whole.write(piece)
        except Exception as error:
            whole.close()
            said = readable(error)
            return jsonify(error=str(said)), 403 if said.code == Code.ROLE else 400
        finally:
            places.release()
        called = "".join(c if c.isalnum() or c in " .,-_()" else "_" for c in file.name).lstrip(".")[-120:]
        whole.seek(0)
        return send_file(whole, "application/octet-stream", as_attachment=True, download_name=called)

    @server.get(f"{prefix}plotly.js")
    @needs(Role.VIEWER)
    def plotly() -> Response:
        script = send_file(str(files("plotly") / "package_data" / "plotly.min.js"))
        script.headers["Cache-Control"] = "max-age=31536000"
        return script


def sent_files(fields: dict[str, str]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """One at a time: Flask's `request.files` would hold a whole folder in memory, or in more files than may be open.

    The form's other fields are put into `fields` as they pass.
    """
    request.max_content_length = MOST_UPLOAD_BYTES
    if (request.content_length or 0) >= MOST_UPLOAD_BYTES:
        limits.UPLOAD_MB.check((request.content_length or 0) / limits.MEGABYTE, "The upload")
    events = _form_events()

    def pieces() -> Iterator[bytes]:
        for event in events:
            if isinstance(event, multipart.Data):
                yield event.data
                if not event.more_data:
                    return

    for event in events:
        if isinstance(event, multipart.File):
            yield event.filename, pieces()
        elif isinstance(event, multipart.Field):
            text = b""
            for piece in pieces():
                limits.TEXT.check(
                    len(text := text + piece), f"The form's field {str(event.name)[:40]!r}, which has no file name"
                )
            fields[event.name or ""] = text.decode(errors="replace")
            limits.TEXT.check(sum(map(len, fields)), "The names of the form's fields")


def _form_events() -> Iterator[multipart.Event]:
    decoder = multipart.MultipartDecoder(request.mimetype_params.get("boundary", "").encode(), 4 * _PIECE_BYTES)
    try:
        while not isinstance(event := decoder.next_event(), multipart.Epilogue):
            if isinstance(event, multipart.NeedData):
                decoder.receive_data(request.stream.read(_PIECE_BYTES) or None)
            else:
                yield event
    except UnicodeDecodeError as error:
        raise GridwhyError(
            "A file's name was not sent as UTF-8. Send it so, or under a name in plain letters."
        ) from error
    except (ValueError, HTTPException) as error:
        raise GridwhyError("The upload didn't arrive whole. Nothing was changed. Send it again.") from error
