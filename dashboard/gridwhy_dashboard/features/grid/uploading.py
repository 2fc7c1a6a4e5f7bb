"""Starting the work on uploaded runs."""

from typing import Any

from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.jobs.tasks import Work
from gridwhy.workspace.uploads import unpacked_size
from gridwhy_dashboard.features.grid.scenario import AFRESH
from gridwhy_dashboard.ui.view import Go, View, go

_AT_ONCE_BYTES = 10_000_000  # less than this is done before a worker could have started


def start(view: View, work: Work[Any]) -> Job:
    jobs, files = view.workspace.jobs, view.workspace.uploads.files(work.settings["upload"])
    at_once = sum(map(unpacked_size, files)) < _AT_ONCE_BYTES
    (jobs.do if at_once else jobs.submit)(work, again=True)
    return jobs.state(work.key)


def judge(view: View, upload: str) -> Go:
    baseline, model = (demo.in_use(view.workspace, role).id for role in ("baseline", "locator"))
    job = start(view, grid_runs.judge_upload.given(upload, baseline=baseline, model=model))
    return go(None, AFRESH, source="runs", job=job.key, decision=only_decision_of(job), results=None, detector=None)


def only_decision_of(job: Job) -> str | None:
    """An upload of one run opens that run, without a list."""
    files = job.result(grid_runs.judge_upload) or []
    return (files[0].decision or None) if len(files) == 1 else None
