"""Training a stored rule base as a job. The result stays in the cache until someone keeps it."""

from dataclasses import dataclass, replace
from functools import lru_cache

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.progress import Progress, part
from gridwhy.rules import comparison
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import check_trainable, train
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.queue import publish
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.models import ModelVersion

LIVE_POINTS = 100


@dataclass(frozen=True)
class Trained:
    models: dict[str, str]  # by mode: the key of the model in the cache
    curve: list[tuple[float, comparison.Standing]]  # at each freedom


def submit(
    workspace: Workspace,
    version: ModelVersion,
    settings: Settings,
    freedom: float,
    reference_freedom: float | None,
    curve: bool,
) -> str:
    """The key of the job that trains this version on its own cases. What cannot be trained is refused at once."""
    model: RuleModel = workspace.models.load(version)
    if model.training is None:
        raise GridwhyError(f"{version.title} has no cases to train on. Upload a table for it.")
    check_trainable(model.expert, model.training, settings)
    model.constraints.with_freedom(freedom, reference_freedom)  # refuses one out of range
    work = run.given(version.id, settings, freedom, reference_freedom, curve)
    done = workspace.jobs.state(work.key).result(run)
    evicted = done is not None and any(workspace.cache.get(key) is None for key in done.models.values())
    return workspace.jobs.submit(work, again=evicted)


@task("Training the rules")
def run(
    workspace: Workspace,
    progress: Progress,
    model: int,
    settings: Settings,
    freedom: float,
    reference_freedom: float | None,
    curve: bool,
) -> Trained:
    start = workspace.models.load(workspace.models.get(model, "rules"))
    runs = 3 + curve * len(set(comparison.FREEDOMS) - {freedom})
    every = settings.generations // LIVE_POINTS + 1
    trained = train(
        start,
        start.training,
        settings,
        constraints=start.constraints.with_freedom(freedom, reference_freedom),
        held_out=start.held_out,
        progress=part(progress, 0, 1 / runs),
        watch=lambda errors: publish({"every": every, "errors": errors[::every].tolist()}),
    )
    kept = {}
    for mode, result in comparison.in_every_mode(trained, part(progress, 1 / runs, 3 / runs)).items():
        data = bundles.pack("rules", result)
        kept[mode] = digest(data)
        workspace.cache.put(kept[mode], data)
    points = (
        comparison.freedom_curve(trained, comparison.FREEDOMS, reference_freedom, part(progress, 3 / runs, 1))
        if curve
        else {}
    )
    return Trained(kept, list(points.items()))


@lru_cache(maxsize=3)
def trained_model(workspace: Workspace, key: str) -> RuleModel:
    """The model that a finished job's result names."""
    data = workspace.cache.get(key)
    if data is None:
        raise GridwhyError("This run is no longer in the cache. Train again: the same settings give the same rules.")
    return bundles.unpack(data, "rules", RuleModel)


def keep(workspace: Workspace, start: ModelVersion, trained: RuleModel, note: str, name: str = "") -> ModelVersion:
    """Store a run as the next version of the rule base it started from, or under another name."""
    workspace.models.check_new_name(start, name)
    newest = workspace.models.versions("rules", start.name)[0]
    # Other runs from the same rules may have been kept since; only a person's edit must not be written over.
    same_rules = bundles.pack("rules", _starting_point(workspace.models.load(newest))) == bundles.pack(
        "rules", _starting_point(trained)
    )
    based_on = newest.id if same_rules else start.id
    return workspace.models.save("rules", name or start.name, trained, note, based_on=based_on)


def _starting_point(model: RuleModel) -> RuleModel:
    constraints = replace(model.constraints, freedom=0, reference_freedom=0)
    return RuleModel(model.expert, model.expert, constraints, model.threshold)
