"""Importing records in the page, and the report on what was found."""

from typing import Any

from dash import html

from gridwhy.errors import Code, GridwhyError
from gridwhy.records.finding import RECORD_SUFFIXES, Layout
from gridwhy.workspace.inbox import intake
from gridwhy.workspace.inbox.intake import Problem, without_name
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.ui.controls import form, link, number_field, submit, text_field, upload
from gridwhy_dashboard.ui.jobs import job_panel, shows
from gridwhy_dashboard.ui.layout import card, details, note, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_ACCEPTED = ",".join(RECORD_SUFFIXES)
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
    Layout.parse(fields.text("channels"), rate, frequency)
    work = intake.import_upload.given(token, model_in_use(view).id, fields.text("channels"), rate, frequency)
    return go("/lines", job=view.workspace.jobs.submit(work, again=True))


@action
def diagnose_again(view: View, fields: Query) -> Go:
    return go("/lines", job=rediagnosis(view))


def rediagnosis(view: View, device: str = "") -> str:
    """Start diagnosing the inbox, or one device's records, afresh. Returns the job's key."""
    return view.workspace.jobs.submit(intake.diagnose_again.given(model_in_use(view).id, device), again=True)


@shows(intake.import_upload, intake.diagnose_again)
def _address(job: Job) -> Go:
    return go("/lines", job=job.key)


@region
def import_report(view: View, key: str) -> Any:
    job = view.job(key)
    importing = "upload" in job.settings
    if job.status != "done":
        return job_panel(view, key)
    if (summary := job.result(intake.import_upload) or job.result(intake.diagnose_again)) is None:
        raise GridwhyError("That job is not an import.")
    problems = summary.problems + summary.label_problems
    start, pager = paging(view, len(problems), _PROBLEMS_AT_ONCE, "problems")
    listed = [
        (link(p.file, record=p.record_id) if p.record_id else p.file, without_name(p.reason, p.file))
        for p in problems[start : start + _PROBLEMS_AT_ONCE]
    ]
    unlisted = summary.found - summary.read - len(summary.problems)
    return card(
        _layout_form(job.settings, problems) if importing and problems else None,
        table(("File", "What it needs"), listed, label="Files that need attention") if problems else None,
        pager if len(problems) > _PROBLEMS_AT_ONCE else None,
        note(f"{unlisted:,} more are not listed. `gridwhy lines import` lists them all.") if unlisted else None,
        title=summary.sentence,
        lead=summary.detail,
        tools=link("Dismiss", job=None, problems=None, look="small"),
    )


def _layout_form(settings: dict[str, Any], problems: list[Problem]) -> html.Details:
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
        opened=any(p.code in (Code.CHANNELS, Code.RATE, Code.FREQUENCY) for p in problems),
    )
