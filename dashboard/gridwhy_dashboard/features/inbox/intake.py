"""Importing records in the page, and the report on what was found."""

from typing import Any

from dash import html

from gridwhy.errors import Code, GridwhyError
from gridwhy.records.finding import Layout
from gridwhy.workspace.inbox.intake import without_name
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.ui.controls import TABLE_FILES, form, link, number_field, submit, text_field, upload
from gridwhy_dashboard.ui.jobs import job_panel
from gridwhy_dashboard.ui.layout import card, details, note, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_ACCEPTED = f".cfg,.dat,.cff,.zip,{TABLE_FILES}"
_PROBLEMS_AT_ONCE = 7


def import_buttons() -> list[Any]:
    return [
        upload("Import files or a .zip", start_import, accept=_ACCEPTED, many=True, look="primary"),
        upload("Import a folder", start_import, many=True, folder=True),
    ]


def model_in_use(view: View) -> ModelVersion:
    version = view.workspace.models.in_use("lines")
    if version is None:
        raise GridwhyError("No line model is in use yet. Wait for the demo's, or train one.")
    return version


@action
def start_import(view: View, fields: Query) -> Go:
    view.workspace.uploads.folder(token := fields.text("upload"))
    rate, frequency = (fields.number(name, 0) if fields.text(name) else None for name in ("rate", "frequency"))
    said = {"channels": fields.text("channels"), "rate": rate, "frequency": frequency}
    Layout.parse(fields.text("channels"), rate, frequency)
    job = view.workspace.jobs.submit("import records", again=True, upload=token, model=model_in_use(view).id, **said)
    return go("/lines", job=job)


@action
def diagnose_again(view: View, fields: Query) -> Go:
    return go("/lines", job=rediagnosis(view))


def rediagnosis(view: View, device: str = "") -> str:
    """Start diagnosing the inbox, or one device's records, afresh. Returns the job's key."""
    return view.workspace.jobs.submit("diagnose inbox", again=True, model=model_in_use(view).id, device=device)


@region
def import_report(view: View, key: str) -> Any:
    job = view.job(key)
    importing = "upload" in job.settings
    if job.status != "done":
        return job_panel(view, key, "Importing records" if importing else "Diagnosing the records again")
    if job.task not in ("import records", "diagnose inbox"):
        raise GridwhyError("That job is not an import.")
    problems = job.result["problems"] + job.result["label_problems"]
    start, pager = paging(view, len(problems), _PROBLEMS_AT_ONCE, "problems")
    listed = [
        (link(p["file"], record=p["record_id"]) if p["record_id"] else p["file"], without_name(p["reason"], p["file"]))
        for p in problems[start : start + _PROBLEMS_AT_ONCE]
    ]
    unlisted = job.result["found"] - job.result["read"] - len(job.result["problems"])
    return card(
        _layout_form(job.settings, problems) if importing and problems else None,
        table(("File", "What it needs"), listed, label="Files that need attention") if problems else None,
        pager if len(problems) > _PROBLEMS_AT_ONCE else None,
        note(f"{unlisted:,} more are not listed. `gridwhy lines import` lists them all.") if unlisted else None,
        title=job.result["sentence"],
        lead=job.result["detail"],
        tools=link("Dismiss", job=None, problems=None, look="small"),
    )


def _layout_form(settings: dict[str, Any], problems: list[dict[str, str]]) -> html.Details:
    fields = row(
        text_field("channels", "Columns", settings["channels"], placeholder="Ia,Ib,Ic,In,Va,Vb,Vc", width=280),
        number_field("rate", "Sampling rate", settings["rate"], unit="Hz"),
        number_field("frequency", "System frequency", settings["frequency"], unit="Hz", width=170),
        submit("Import again"),
    )
    return details(
        "Tables of samples without a header or a time column",
        note(
            "Say what their columns are, in order; - leaves one out. Files that describe themselves are not affected."
        ),
        form(start_import, fields, upload=settings["upload"]),
        opened=any(p["code"] in (Code.CHANNELS, Code.RATE, Code.FREQUENCY) for p in problems),
    )
