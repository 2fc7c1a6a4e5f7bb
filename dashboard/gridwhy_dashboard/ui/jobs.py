"""A long job on the page: its progress, the way to cancel it, and what happened if it stopped."""

from collections.abc import Callable
from typing import Any

from dash import html

from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.jobs.tasks import Task
from gridwhy.workspace.people import Role
from gridwhy_dashboard.ui.controls import button, link
from gridwhy_dashboard.ui.layout import attributes, card, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

Address = Callable[[Job], Go]
_ADDRESSES: dict[str, Address] = {}
_IN_BACKGROUND: set[str] = set()
_MOST_RUNNING = 4


def shows(*tasks: Task[Any, Any], in_background: bool = False) -> Callable[[Address], Address]:
    """Declare where a job of these tasks is shown, so that every page and the list of jobs can link to it.

    `in_background` has a background callback follow it there. That takes a process, so it is for long work.
    """

    def declare(address: Address) -> Address:
        _ADDRESSES.update({task.name: address for task in tasks})
        _IN_BACKGROUND.update(task.name for task in tasks if in_background)
        return address

    return declare


@shows(demo.build)
def _overview(job: Job) -> Go:
    return go("/")


def job_link(text: Any, job: Job) -> html.A:
    where = _ADDRESSES[job.task](job) if job.task in _ADDRESSES else go("/jobs")
    return link(text, where.path, where.changes)


def running_now(workspace: Workspace) -> list[Any]:
    """For the corner of every page. Nobody asked for the demo, so only a page that waits for it tells of it."""
    jobs = [job for job in workspace.jobs.active() if not job.does(demo.build)]
    shown = jobs[: _MOST_RUNNING - (len(jobs) > _MOST_RUNNING)]
    links = [
        job_link([html.Span(job.title), html.B("waiting" if job.status == "queued" else f"{job.share:.0%}")], job)
        for job in shown
    ]
    return [*links, link(f"and {len(jobs) - len(shown)} more", "/jobs")] if jobs != shown else links


@region
def job_panel(view: View, key: str, title: str = "") -> Any:
    """Nothing once the job is done."""
    job = view.job(key)
    title = title or job.title or "A job"
    if job.status == "done":
        return None
    if job.active:
        return _under_way(view, job, title)
    if job.status == "unknown":
        return card(notice("This run is no longer in the cache. Start it again.", "warning"), title=title)
    what = {
        "failed": job.message,
        "cancelled": "Cancelled.",
        "interrupted": "Interrupted: its process or the server stopped before the end. Nothing stored is harmed.",
    }[job.status]
    said = notice(what, "error" if job.status == "failed" else "warning")
    return card(said, row(button("Try again", retry, key=key)), title=title)


def _under_way(view: View, job: Job, title: str) -> Any:
    bar: Any = html.Progress(value=f"{job.share:.3f}", max=1, **attributes(aria_label=title))
    said: Any = note(job.said)
    stop: Any = button(
        "Cancelling" if job.cancelling else "Cancel", cancel, look="small", disabled=job.cancelling, key=job.key
    )
    if job.task in _IN_BACKGROUND:
        view.follow_in_background(job.key)
        bar.id, said.id, stop.id = "job-bar", "job-message", "job-cancel"
    else:
        view.job(job.key, follow=True)
    return card(bar, said, title=title, tools=stop)


def demo_panel(view: View, *roles: str) -> list[Any]:
    """The progress of the demo models that these roles still lack. Empty once all are in use."""
    panels = []
    for part in demo.missing(view.workspace, roles):
        key = demo.ask(view.workspace, part)
        view.job(key)
        panels.append(job_panel(view, key, f"Building the example: {demo.PARTS[part]}"))
    return panels


@action(Role.REVIEWER)
def cancel(view: View, fields: Query) -> None:
    view.workspace.jobs.cancel(fields.text("key"))


@action(Role.REVIEWER)
def retry(view: View, fields: Query) -> None:
    view.workspace.jobs.retry(fields.text("key"))
