"""A long job on the page: its progress, the way to cancel it, and what happened if it stopped."""

from collections.abc import Callable
from typing import Any

from dash import html

from gridwhy.workspace import demo
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.jobs.tasks import Task
from gridwhy_dashboard.ui.controls import button
from gridwhy_dashboard.ui.layout import attributes, card, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

Address = Callable[[Job], Go]
_ADDRESSES: dict[str, Address] = {}


def shows(*tasks: Task[Any, Any]) -> Callable[[Address], Address]:
    """Declare where a job of these tasks is shown, so that the list of jobs can link to it."""

    def declare(address: Address) -> Address:
        _ADDRESSES.update({task.name: address for task in tasks})
        return address

    return declare


@shows(demo.build)
def _overview(job: Job) -> Go:
    return go("/")


@region
def job_panel(view: View, key: str, title: str = "") -> Any:
    """Nothing once the job is done."""
    job = view.job(key, follow=True)
    title = title or job.title or "A job"
    if job.status == "done":
        return None
    if job.active:
        bar = html.Progress(value=f"{job.share:.3f}", max=1, **attributes(aria_label=title))
        stopping = job.cancelling
        stop = button("Cancelling" if stopping else "Cancel", cancel, look="small", disabled=stopping, key=key)
        return card(bar, note(f"{job.share:.0%} · {job.message}"), title=title, tools=stop)
    if job.status == "unknown":
        return card(notice("This run is no longer in the cache. Start it again.", "warning"), title=title)
    what = {
        "failed": job.message,
        "cancelled": "Cancelled.",
        "interrupted": "Interrupted: its process or the server stopped before the end. Nothing stored is harmed.",
    }[job.status]
    said = notice(what, "error" if job.status == "failed" else "warning")
    return card(said, row(button("Try again", retry, key=key)), title=title)


def demo_panel(view: View, *roles: str) -> list[Any]:
    """The progress of the demo models that these roles still lack. Empty once all are in use."""
    panels = []
    for part in demo.missing(view.workspace, roles):
        key = demo.ask(view.workspace, part)
        view.job(key)
        panels.append(job_panel(view, key, f"Preparing the demo: {demo.PARTS[part]}"))
    return panels


@action
def cancel(view: View, fields: Query) -> None:
    view.workspace.jobs.cancel(fields.text("key"))


@action
def retry(view: View, fields: Query) -> None:
    view.workspace.jobs.retry(fields.text("key"))
