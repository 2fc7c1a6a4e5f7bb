"""Records that a program sends, to be told what happened in them."""

import zipfile
from typing import Any

from gridwhy import limits
from gridwhy.progress import Progress
from gridwhy.records.finding import Layout
from gridwhy.workspace.answers import analyses
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.store.decisions import Batch

_SMALL_BYTES, _SMALL_FILES = 5 * limits.MEGABYTE, 20


def is_small(workspace: Workspace, upload: str) -> bool:
    """Whether it is sure to be quick and to need little memory. No one can tell that of an archive unread."""
    files = workspace.uploads.files(upload)
    light = len(files) <= _SMALL_FILES and sum(file.stat().st_size for file in files) <= _SMALL_BYTES
    return light and not any(map(zipfile.is_zipfile, files))


@task("Analysing posted records")
def analyse_upload(workspace: Workspace, progress: Progress, upload: str, layout: Layout) -> list[dict[str, Any]]:
    """They are taken in as any import is."""
    folder = workspace.uploads.folder(upload)
    intake = Intake(workspace, None, layout, progress, workers=-1, arrived=True)
    intake.batch = Batch(id=f"{intake.batch.id} {upload}")  # so that erasing a record finds its upload
    return analyses(workspace, intake.files([folder], folder))
