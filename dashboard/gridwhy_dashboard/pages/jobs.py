"""/jobs: the long work that is under way, and what became of the rest."""

from datetime import UTC, datetime
from typing import Any

import dash

from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.ui.controls import button
from gridwhy_dashboard.ui.jobs import cancel, job_link, retry
from gridwhy_dashboard.ui.layout import Tone, badge, card, empty, heading, note
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import View, region

_TONES: dict[str, Tone] = {"running": "info", "done": "good", "failed": "error", "interrupted": "warning"}
_PAGE_SIZE = 25


@region
def layout(view: View) -> Any:
    top = heading("Jobs", "Imports, training and studies, whoever started them. They carry on when a page is closed.")
    if not (jobs := view.recent_jobs()):
        return [top, empty("No job yet", "Each import and each training run will be listed here.")]
    start, pager = paging(view, len(jobs), _PAGE_SIZE)
    rows = map(_cells, jobs[start : start + _PAGE_SIZE])
    listed = table(("Asked for", "By", "Job", "Status", "Detail", ""), rows, label="Jobs")
    return [top, card(listed, pager if len(jobs) > _PAGE_SIZE else None)]


def _cells(job: Job) -> list[Any]:
    said = job.said if job.active else job.message if job.status == "failed" else ""
    text, act = ("Cancel", cancel) if job.active else ("Try again", retry)
    return [
        when(datetime.fromtimestamp(job.asked, UTC).isoformat()),
        job.person.signed,
        job_link(job.title or "A job", job),
        badge(job.status.capitalize(), _TONES.get(job.status, "plain")),
        note(said),
        None if job.status == "done" else button(text, act, look="small", key=job.key),
    ]


dash.register_page(__name__, path="/jobs", name="Jobs", order=90)
