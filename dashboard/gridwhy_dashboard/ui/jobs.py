"""A long job on the page: its progress, the way to cancel it, and what happened if it stopped."""

from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.workspace import demo
from gridwhy_dashboard.ui.controls import button
from gridwhy_dashboard.ui.layout import attributes, card, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import View, action, region


@region
def job_panel(view: View, key: str, title: str) -> Any:
    """Nothing once the job is done. While this is on the page, a queued job is started in the background."""
    job = view.job(key, follow=True)
    if job.status == "done":
        return None
    if job.active:
        bar = html.Progress(value=f"{job.share:.3f}", max=1, **attributes(aria_label=title))
        stopping = view.workspace.jobs.cancelling(key)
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
    job = view.workspace.jobs.state(fields.text("key"))
    if job.status == "unknown":
        raise GridwhyError("This run is no longer in the cache. Start it again.")
    if not job.active:
        view.workspace.jobs.submit(job.task, **job.settings)
