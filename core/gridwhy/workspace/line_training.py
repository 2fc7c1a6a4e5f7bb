"""Training a line model as a job. Each run is kept as a version, and is used only once someone approves it."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.lines.features.examples import check_classes
from gridwhy.lines.labels import MOST_LEARNED
from gridwhy.lines.model.fused import KIND, LineModel
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.simulate import simulate
from gridwhy.lines.training import train
from gridwhy.progress import Progress, part
from gridwhy.studies.line_evaluation import held_out
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.jobs.cache import cache_key
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.store.models import ModelVersion

ROLE = "lines"
FEWEST_SIMULATED = 20


def submit(workspace: Workspace, settings: Settings, simulated: int | None) -> str:
    """The key of the job that trains on so many simulated records or, with None, on the inbox's labelled ones."""
    if simulated is None:
        inbox = Inbox(workspace)
        check_classes(inbox.trainable())
        return workspace.jobs.submit(run.given(asdict(settings), labels=inbox.labels_key()))
    limits.TRAINING_RECORDS.check(simulated, "The simulation")
    if simulated < FEWEST_SIMULATED:
        raise GridwhyError(
            f"{simulated} records are too few to learn four classes. Ask for {FEWEST_SIMULATED} or more."
        )
    return workspace.jobs.submit(run.given(asdict(settings), simulated))


@task("Training the line model")
def run(
    workspace: Workspace, progress: Progress, settings: dict[str, Any], simulated: int = 0, labels: str = ""
) -> int:
    """Gives the id of the new version."""
    chosen = Settings(**settings)
    if simulated:
        progress(0, "Simulating records")
        name = "Simulated feeder"
        model = train(*simulate(min(simulated, MOST_LEARNED), chosen.seed), None, chosen, part(progress, 0.05, 1))
    else:
        inbox = Inbox(workspace)
        read = inbox.labelled(part(progress, 0, 0.1))
        if inbox.labels_key() != labels:
            raise GridwhyError("The labels have changed since this run was asked for. Press Train again.")
        name = "Inbox labels"
        model = train(read.recordings, read.labels, read.groups, chosen, part(progress, 0.1, 1))
        if read.sampling:
            model = replace(model, warnings=(read.sampling, *model.warnings))
    name += chosen.recipe.suffix
    return workspace.models.adopt(KIND, name, model, f"Trained on {len(model.training_index.names):,} records").id


def summary(workspace: Workspace, version: ModelVersion) -> dict[str, Any]:
    """A version's out-of-fold figures, for comparing runs without opening each model."""
    key = cache_key("line summary", version.hash)
    if found := workspace.cache.get(key):
        return found
    model: LineModel = workspace.models.load(version)
    tested = held_out(model)
    found = asdict(tested.scores) | {
        "method": model.method,
        "records": len(tested.names),
        "accepted_share": tested.accepted_share,
        "accepted_accuracy": tested.accepted_accuracy,
    }
    with suppress(GridwhyError):  # the page can be read on a full disk too
        workspace.cache.put(key, found)
    return found
