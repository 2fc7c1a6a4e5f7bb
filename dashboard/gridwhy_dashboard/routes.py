"""Files in and out: uploads, downloads and the charting library."""

import io
from importlib.resources import files

from flask import Flask, Response, abort, jsonify, request, send_file

from gridwhy import limits
from gridwhy.workspace.folder import Workspace
from gridwhy_dashboard.components.view import DOWNLOADS, View, explained


def add_routes(server: Flask, workspace: Workspace, prefix: str) -> None:
    server.config["MAX_CONTENT_LENGTH"] = 20 * limits.MEGABYTE

    @server.post(f"{prefix}upload")
    def upload() -> Response | tuple[Response, int]:
        request.max_content_length = (limits.UPLOAD_MB.most + 100) * limits.MEGABYTE
        request.max_form_parts = limits.FILES.most + 1
        try:
            sent = request.files.getlist("files")
            size = sum(file.stream.seek(0, io.SEEK_END) for file in sent)
            limits.UPLOAD_MB.check(size / limits.MEGABYTE, "The upload")
            for file in sent:
                file.stream.seek(0)
            return jsonify(token=workspace.uploads.receive([(file.filename or "", file.stream) for file in sent]))
        except Exception as error:
            return jsonify(error=explained(error)), 400

    @server.get(f"{prefix}download/<name>")
    def download(name: str) -> Response | tuple[Response, int]:
        if name not in DOWNLOADS:
            abort(404)
        try:
            file = DOWNLOADS[name](View(workspace, values=request.args.to_dict()))
        except Exception as error:
            return jsonify(error=explained(error)), 400
        called = "".join(c if c.isalnum() or c in " .,-_()" else "_" for c in file.name).lstrip(".")[-120:]
        return send_file(io.BytesIO(file.data), "application/octet-stream", as_attachment=True, download_name=called)

    @server.get(f"{prefix}plotly.js")
    def plotly() -> Response:
        return send_file(str(files("plotly") / "package_data" / "plotly.min.js"), max_age=31_536_000)
