"""Importing records in the page, and the report on what was found."""

from typing import Any

from dash import html

from gridwhy.errors import Code, GridwhyError
from gridwhy.records.finding import RECORD_SUFFIXES, Layout
from gridwhy.words import counted
from gridwhy.workspace.inbox import intake
from gridwhy.workspace.inbox.summary import Problem, Summary, without_name
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.jobs.tasks import Work
from gridwhy.workspace.people import Role
from gridwhy.workspace.watching.folders import Folders
from gridwhy.workspace.watching.ledger import Ledger
from gridwhy_dashboard.features.inbox.layout import ASKING, first_lines, layout_fields, typed_layout
from gridwhy_dashboard.ui.controls import button, form, link, submit, upload
from gridwhy_dashboard.ui.jobs import job_panel, shows
from gridwhy_dashboard.ui.layout import card, details, note, notice, row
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


@region
def watch_warning(view: View) -> Any:
    """Whoever relies on the inbox should know when records are not reaching it."""
    if not (folders := Folders(view.workspace).watched()):
        return None
    view.follow("clock")
    failed = sum(Ledger(view.workspace.database, folder).failures() for folder in folders)
    said = [f"The watched folder “{folder.path.name}” needs attention." for folder in folders if folder.trouble]
    said += [f"{counted(failed, 'file')} in a watched folder could not be read."] * bool(failed)
    way = link("See why", "/service") if view.person.may(Role.ADMINISTRATOR) else "An administrator can see why."
    return notice([" ".join(said), " ", way], "warning") if said else None


@action(Role.REVIEWER)
def start_import(view: View, fields: Query) -> Go:
    view.workspace.uploads.folder(token := fields.text("upload"))
    work = intake.import_upload.given(token, typed_layout(fields))
    return go("/lines", job=view.workspace.jobs.submit(work, again=True))


@action(Role.REVIEWER)
def diagnose_again(view: View, fields: Query) -> Go:
    return go("/lines", job=intake.afresh(view.workspace))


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
    problems = summary.problems + summary.label_problems + summary.kept_labels
    start, pager = paging(view, len(problems), _PROBLEMS_AT_ONCE, "problems")
    listed = [
        (link(p.file, record=p.record_id) if p.record_id else p.file, without_name(p.reason, p.file))
        for p in problems[start : start + _PROBLEMS_AT_ONCE]
    ]
    unlisted = summary.found - summary.read - len(summary.problems)
    return card(
        table(("File", "What it needs"), listed, label="Files that need attention") if problems else None,
        pager if len(problems) > _PROBLEMS_AT_ONCE else None,
        note(f"{unlisted:,} more are not listed. `gridwhy lines import` lists them all.") if unlisted else None,
        row(button("Take the file's labels in place of those set by hand", replace_labels, look="small", job=key))
        if any(problem.code == Code.HAND_LABELS for problem in problems)
        else None,
        _layout_form(view, job.settings, summary.problems) if importing else None,
        _repeats(view, summary) if summary.repeats else None,
        title=summary.sentence,
        lead=summary.detail,
        tools=link("Dismiss", job=None, problems=None, look="small"),
    )


def _repeats(view: View, summary: Summary) -> html.Details:
    start, pager = paging(view, len(summary.repeats), _PROBLEMS_AT_ONCE, "repeats")
    rows = [
        (
            one.file,
            [link(one.first_file, record=one.record_id), " (hidden)" * one.hidden, one.change and f". {one.change}"],
        )
        for one in summary.repeats[start : start + _PROBLEMS_AT_ONCE]
    ]
    return details(
        "Which were already in the inbox",
        table(("File", "Has the samples of"), rows, label="Files that were already in the inbox"),
        pager if len(summary.repeats) > _PROBLEMS_AT_ONCE else None,
        opened=start > 0 or len(summary.repeats) <= _PROBLEMS_AT_ONCE or bool(summary.repeats[0].change),
    )


@action(Role.REVIEWER)
def replace_labels(view: View, fields: Query) -> Go:
    job = view.workspace.jobs.state(fields.text("job"))
    if not job.does(intake.import_upload):
        raise GridwhyError("That import is no longer here. Import the files again.")
    work = Work(intake.import_upload, job.settings | {"overrule_labels": True})
    return go("/lines", job=view.workspace.jobs.submit(work, again=True))


def _layout_form(view: View, settings: dict[str, Any], problems: list[Problem]) -> html.Details:
    said, asking = Layout(**settings["layout"]), [problem for problem in problems if problem.code in ASKING]
    shown = [line for problem in asking[:1] for line in first_lines(view, settings["upload"], problem, said)]
    return details(
        "Say how the files are laid out" if problems else "Were names or columns misread?",
        note(
            "Give only what is wrong or missing. Columns are named in order, and - leaves one out. All but the rate "
            "and the frequency is remembered for files that begin with the same words."
        ),
        *shown,
        form(start_import, *layout_fields(said), row(submit("Import again")), upload=settings["upload"]),
        opened=bool(asking),
    )
