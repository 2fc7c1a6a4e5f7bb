"""The call that takes records. A large post is analysed by a job, in a process whose memory is capped."""

import threading
import time
from typing import Any

from flask import Response, abort, request, url_for

from gridwhy import limits
from gridwhy.errors import Code, GridwhyError
from gridwhy.progress import silent
from gridwhy.records.sample_table import Layout
from gridwhy.workspace.answers import Answer
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.posting import analyse_upload, is_small
from gridwhy.workspace.people import Role
from gridwhy_dashboard.layout_options import LAYOUT_OPTIONS
from gridwhy_dashboard.server.api.calls import Call, parameter, read_parameters
from gridwhy_dashboard.server.api.sending import failure, json_answer, with_remedy
from gridwhy_dashboard.server.routes import sent_files

_WAIT = {"wait": parameter("Seconds to wait for a job's end.", "integer", minimum=0, maximum=300, default=60)}
_OPTIONS = _WAIT | {
    name: parameter(text, {str: "string", float: "number"}[kind])
    if kind is not int
    else parameter(text, "integer", minimum=0, maximum=limits.SHEET_ROWS.most)
    for name, (kind, text) in LAYOUT_OPTIONS.items()
}
_LOOK_SECONDS = 0.1
_UNUSABLE = 422
_turn = threading.Lock()  # at once, small posts would end no sooner, and would starve the pages


def post_records(workspace: Workspace, **_in_the_address: Any) -> Response:
    """Its parameters may be fields of the form too."""
    if request.mimetype != "multipart/form-data":
        abort(415, "Send the record's files as multipart/form-data, as `curl -F file=@a.cfg -F file=@a.dat` does.")
    fields: dict[str, str] = {}
    upload = workspace.uploads.receive(sent_files(fields))
    given = read_parameters(_OPTIONS, [*request.args.items(), *fields.items()])
    wait, layout = given.pop("wait"), Layout.parse(**given)
    if not is_small(workspace, upload):
        return job_answer(workspace, workspace.jobs.submit(analyse_upload.given(upload, layout), again=True), wait)
    with _turn:
        return _analysed(analyse_upload.function(workspace, silent, upload, layout))


def job_answer(workspace: Workspace, job_id: str, wait: int) -> Response:
    deadline = time.monotonic() + wait
    while (job := workspace.jobs.state(job_id)).active and job.does(analyse_upload) and time.monotonic() < deadline:
        time.sleep(_LOOK_SECONDS)
    if job.status == "unknown" or not job.does(analyse_upload):
        raise GridwhyError(f"There is no job {job_id[:40]!r}, or no longer. Post the records again.", Code.MISSING)
    if job.active:
        address = url_for(f".{job_answer.__name__}", job_id=job.key)
        told = {"job": address, "status": job.status, "share": job.share, "message": job.message}
        return json_answer(told, 202, {"Location": address})
    if job.status == "failed":
        return failure(GridwhyError(job.message, job.code), _UNUSABLE)
    if job.status != "done":
        raise GridwhyError(f"The job was {job.status}. Post the records again: none is stored twice.", Code.CONFLICT)
    return _analysed(job.output)


def _analysed(answers: list[Answer]) -> Response:
    """One bad file doesn't stop the rest. If none could be used, the first one's error is the answer."""
    if all("error" in answer for answer in answers):
        return failure(GridwhyError(answers[0]["error"], Code(answers[0]["code"])), _UNUSABLE)
    return json_answer(
        [one | {"error": with_remedy(one["error"], one["code"])} if "error" in one else one for one in answers]
    )


CALLS = (
    Call(
        *("POST", "/records", "Post records, and get their analysis", post_records, "Analyses", _OPTIONS),
        role=Role.REVIEWER,
        heavy=True,
        may_wait=True,
    ),
    Call(
        "GET",
        "/jobs/{job_id}",
        "Fetch a large post's analysis",
        job_answer,
        "Analyses",
        _WAIT,
        heavy=True,
        may_wait=True,
    ),
)
